"""The type of a pandas column of objects, as a note holds it. See docs/python-tables.md.

The objects never pass through Arrow or numpy, whose conversions round, truncate and merge them.
"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import GenericAlias, NoneType
from typing import Any, TypeAlias
from uuid import UUID

from combcrypt import _versions
from combcrypt._objects import plain

ObjectType: TypeAlias = dict[str, Any]

# A class comes before the one that it extends.
_LEAVES = {
    kind.__name__: kind
    for kind in (str, bytes, bool, int, float, Decimal, datetime, date, time, timedelta, UUID)
}
# Those of Arrow's two widths. A tighter one would show the size of the largest value.
_PRECISIONS = (38, 76)
_ARRAY_DTYPE = re.compile(r"[<>|][biufmM]\d+(\[\w+\])?|[OUS]")


def describe(column: str, values: list[Any]) -> ObjectType:
    """The one type of `values`, or a TypeError if they would not come back equal."""
    kinds = set(map(type, values))
    if not kinds <= {*_LEAVES.values(), list, tuple, dict, NoneType}:
        ndarray = sys.modules["numpy"].ndarray
        values = [value if isinstance(value, ndarray) else plain(value) for value in values]
        kinds = set(map(type, values))
    kind = _only(column, set(map(_class_name, kinds - {NoneType})) or {"bytes"})
    present = (value for value in values if value is not None)
    return {"class": kind, **_details(column, kind, present)}


def _class_name(kind: type) -> str:
    if issubclass(kind, bytearray | memoryview):
        return "bytes"
    known = (*_LEAVES.values(), list, tuple, dict, sys.modules["numpy"].ndarray)
    return next((base for base in known if issubclass(kind, base)), kind).__name__


def _only(column: str, kinds: set[str], of: str = "") -> str:
    if len(kinds) > 1:
        listed = of + " and ".join(sorted(kinds))
        raise TypeError(
            f"column {column!r} holds {listed}, but it can be restored to only one type"
        )
    return next(iter(kinds))


def _details(column: str, kind: str, present: Iterator[Any]) -> dict[str, Any]:
    if kind in _LEAVES and kind not in ("Decimal", "datetime", "timedelta"):
        return {}
    values = list(present)
    match kind:
        case "Decimal":
            return _decimal_details(column, values)
        case "datetime" | "timedelta":
            return _time_details(column, kind, values)
        case "dict":
            return {"fields": _fields(column, values)}
        case "list" | "tuple" | "ndarray":
            details = {"dtype": _array_dtype(column, values)} if kind == "ndarray" else {}
            return {**details, "item": describe(column, [item for row in values for item in row])}
    raise TypeError(f"column {column!r} holds {kind}, which cannot be restored")


def _decimal_details(column: str, values: list[Any]) -> dict[str, Any]:
    scale = max(0, *(-value.as_tuple().exponent for value in values))
    digits = scale + max([0, *(value.adjusted() + 1 for value in values if value)])
    for precision in _PRECISIONS:
        if digits <= precision:
            return {"precision": precision, "scale": scale}
    raise TypeError(f"the decimals of column {column!r} need over {precision} digits at one scale")


def _time_details(column: str, kind: str, values: list[Any]) -> dict[str, Any]:
    part = "nanosecond" if kind == "datetime" else "nanoseconds"
    if any(getattr(value, part, 0) for value in values):
        raise TypeError(
            f"column {column!r} holds objects with nanoseconds, which {kind} lacks; "
            f"give it a dtype such as {kind}64[ns], or an ArrowDtype"
        )
    if kind == "timedelta":
        return {}
    zones = {"naive" if value.utcoffset() is None else "aware" for value in values}
    return {"aware": _only(column, zones, "datetimes that are ") == "aware"}


def _fields(column: str, rows: list[Any]) -> dict[str, ObjectType]:
    by_name = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            by_name[name].append(value)
    if not all(isinstance(name, str) for name in by_name):
        raise TypeError(f"column {column!r} holds a dict with a key that is not a str")
    return {name: describe(column, values) for name, values in by_name.items()}


def _array_dtype(column: str, arrays: list[Any]) -> str:
    if any(type(array) is not sys.modules["numpy"].ndarray or array.ndim != 1 for array in arrays):
        raise TypeError(f"column {column!r} holds an array that is not plain and of one dimension")
    dtypes = {array.dtype for array in arrays}
    name = _only(column, {d.kind if d.kind in "OUS" else d.str for d in dtypes}, "arrays of ")
    if not _ARRAY_DTYPE.fullmatch(name):
        raise TypeError(f"column {column!r} holds arrays of {name}, which cannot be restored")
    return name


def dtype_of(noted: object, as_objects: bool) -> object:
    """The `dtype` for `decrypt`, of a list or else of an Arrow or Polars column."""
    match noted:
        case {"class": "list" | "tuple", "item": item}:
            return GenericAlias(list, dtype_of(item, as_objects))
        case {"class": "ndarray", "dtype": str(name), "item": item} if _ARRAY_DTYPE.fullmatch(name):
            return GenericAlias(list, dtype_of(item, as_objects))
        case {"class": "dict", "fields": dict(fields)}:
            return {name: dtype_of(field, as_objects) for name, field in fields.items()}
        case {"class": "Decimal", "precision": int(precision), "scale": int(scale)}:
            if precision in _PRECISIONS and 0 <= scale <= precision:
                width = "decimal128" if precision == _PRECISIONS[0] else "decimal256"
                return Decimal if as_objects else getattr(_pyarrow(), width)(precision, scale)
        case {"class": "datetime", "aware": True} if not as_objects:
            return _pyarrow().timestamp("us", "UTC")
        case {"class": str(name)} if name != "Decimal":
            return _LEAVES[name]
    raise ValueError("not a type of objects")


def _pyarrow() -> Any:
    _versions.require("pyarrow", "this column's type")
    return sys.modules["pyarrow"]


def restore(values: list[Any], noted: ObjectType) -> list[Any]:
    """Gives decrypted rows what a ciphertext lacks: their kind of sequence, and their scale."""
    if noted["class"] in _LEAVES and noted["class"] != "Decimal":
        return values
    return [_restored(value, noted) for value in values]


def _restored(value: Any, noted: ObjectType) -> object:
    if value is None:
        return None
    match noted["class"]:
        case "Decimal":
            # As text, since arithmetic would round to the context's precision.
            return Decimal(f"{value:.{max(noted['scale'], -value.as_tuple().exponent)}f}")
        case "dict":
            return {name: _restored(item, noted["fields"][name]) for name, item in value.items()}
        case "list":
            return restore(list(value), noted["item"])
        case "tuple":
            return tuple(restore(value, noted["item"]))
        case "ndarray":
            return _array(restore(value, noted["item"]), noted["dtype"])
    return value


def _array(items: list[Any], dtype: str) -> Any:
    numpy = sys.modules["numpy"]
    has_no_null = numpy.dtype(dtype).kind not in "mM"
    if dtype == "O" or (has_no_null and any(item is None for item in items)):
        return numpy.fromiter(items, object, len(items))
    return numpy.array(items, dtype)
