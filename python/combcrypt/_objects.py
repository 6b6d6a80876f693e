"""Rows that are Python's objects: other libraries' scalars, and lists and dicts."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from combcrypt._errors import RowError

Place = tuple[str | int, ...]
# How deep lists and structs may lie within each other. The extension has the same limit.
MAX_DEPTH = 64


class MapEntry(dict[str, Any]):
    """The types of a map's `key` and `value`. As an object, an entry may be a pair."""


def is_a(value: object, module: str, name: str) -> bool:
    """As `isinstance`, without importing the module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def type_name(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def plain(value: Any) -> object:
    """What a value of numpy, pandas or pyarrow stands for. Any other is returned as it is."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if is_a(value, "pyarrow", "Scalar"):
        return value.as_py()
    if is_a(value, "numpy", "ndarray") and value.ndim:
        return list(value)
    if not is_a(value, "numpy", "generic"):
        return value
    item = value.item()
    if value.dtype.kind in "mM" and isinstance(item, int):
        # numpy gives a bare number for a time that Python's classes cannot hold.
        if not pandas:
            return _in_microseconds(value)
        return (pandas.Timestamp if value.dtype.kind == "M" else pandas.Timedelta)(value)
    return value if is_a(item, "numpy", "generic") else item


def _in_microseconds(time: Any) -> object:
    coarse = time.astype(f"{time.dtype.kind}8[us]")
    return coarse.item() if coarse == time and not isinstance(coarse.item(), int) else time


@dataclass
class Leaves:
    """The leaves of nested rows that are to become one type."""

    values: list[object] = field(default_factory=list)
    tags: list[object] = field(default_factory=list)
    owners: array[int] = field(default_factory=lambda: array("Q"))
    places: list[Place] = field(default_factory=list)
    results: Iterator[object] = field(default_factory=lambda: iter(()))


class Flattened:
    """Nested rows as one flat column for each type in `dtype`, which is as `_dtypes` gives it."""

    def __init__(self, rows: list[Any], tags: list[Any] | None, dtype: object) -> None:
        self.by_type: dict[str | None, Leaves] = {}
        self._shapes = [
            self._add(value, tags[row] if tags else None, dtype, row, ())
            for row, value in enumerate(rows)
        ]

    def _add(self, value: Any, tag: Any, dtype: Any, row: int, place: Place) -> object:
        """Returns the shape of `value`, with each leaf replaced by the column that it joins."""
        if len(place) > MAX_DEPTH:
            raise ValueError(f"row {row} of column is nested more than {MAX_DEPTH} deep")
        value, tag = plain(value), plain(tag)
        if value is None:
            return None
        if not isinstance(value, dict | list | tuple):
            if isinstance(dtype, dict | list):
                raise RowError(row, "the value lacks a list or a field that dtype has")
            leaves = self.by_type.get(dtype) or self.by_type.setdefault(dtype, Leaves())
            leaves.values.append(value)
            leaves.tags.append(tag)
            leaves.owners.append(row)
            leaves.places.append(place)
            return leaves

        steps = _steps(value)
        if tag is not None and _steps(tag) != steps:
            raise RowError(row, "the value and its tags differ in shape")
        is_pair = isinstance(dtype, MapEntry) and steps == range(2)
        shapes = {
            step: self._add(
                value[step], tag and tag[step], _step_into(dtype, name, row), row, (*place, name)
            )
            for step, name in zip(steps, dtype if is_pair else steps, strict=True)
        }
        if isinstance(value, dict):
            return shapes
        return list(shapes.values()) if isinstance(value, list) else tuple(shapes.values())

    def rebuild(self) -> list[Any]:
        """The rows again, from the `results` of each column."""

        def fill(shape: Any) -> object:
            if isinstance(shape, Leaves):
                return next(shape.results)
            if isinstance(shape, dict):
                return {name: fill(item) for name, item in shape.items()}
            return None if shape is None else type(shape)(map(fill, shape))

        return [fill(shape) for shape in self._shapes]


def _steps(value: object) -> Any:
    if isinstance(value, dict):
        return value.keys()
    return range(len(value)) if isinstance(value, list | tuple) else None


def _step_into(dtype: Any, step: object, row: int) -> object:
    if isinstance(dtype, list) and isinstance(step, int):
        return dtype[0]
    if isinstance(dtype, dict) and step in dtype:
        return dtype[step]
    if isinstance(dtype, dict | list):
        raise RowError(row, "the value has a list or a field that dtype lacks")
    return dtype
