"""The type of a pandas column as a note holds it, and the way back to that type."""

from __future__ import annotations

import sys
from datetime import timedelta
from typing import Any

from combcrypt import _dtypes, _object_types, _table_notes
from combcrypt._adapters import objects_of
from combcrypt._table_notes import Categories


def describe(column: str, series: Any) -> dict[str, Any]:
    """Raises a TypeError for a column that `decrypt_table` could not restore."""
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        noted = describe(column, dtype.categories.to_series())
        if "item" in noted.get("python", {}):
            raise TypeError(f"the categories of column {column!r} are not single values")
        return noted | {"category": True}
    if isinstance(dtype, pandas.ArrowDtype):
        return _table_notes.describe_arrow_type(dtype.pyarrow_dtype)
    if pandas.api.types.is_object_dtype(dtype):
        return {"python": _object_types.describe(column, objects_of(series))}
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return {"pandas": f"datetime64[{dtype.unit}, {_zone_name(column, dtype.tz)}]"}
    try:
        _dtypes.describe(dtype, as_objects=True)
    except TypeError:
        raise TypeError(f"column {column!r} cannot be restored to {dtype}; convert it") from None
    # The name of a string type leaves out its storage.
    return {"pandas": f"string[{dtype.storage}]" if dtype.name == "string" else dtype.name}


def _zone_name(column: str, zone: Any) -> str:
    """A name that means the same on any machine. A fixed zone's own, such as CET, may not."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = zone.utcoffset(None)
    if offset is None or offset % timedelta(minutes=1):
        raise TypeError(
            f"the time zone of column {column!r} has no name that can be stored; "
            'convert it first, as in .dt.tz_convert("Europe/Paris")'
        )
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def restore(values: Any, index: Any, noted: dict[str, Any], categories: Categories | None) -> Any:
    """A column of the noted type. `values` are a list if it held objects, or else a Series."""
    pandas, series = sys.modules["pandas"], values
    names = None if categories is None else categories.values
    if objects := noted.get("python"):
        series = pandas.Series(_object_types.restore(values, objects), index, object)
        names = names and _object_types.restore(names, objects)
    if not noted.get("category"):
        return series
    series = series.astype("category")
    dtype = noted.get("pandas", object)
    found = series.cat.categories.astype(dtype)
    series = series.cat.rename_categories(found)
    if categories is None:
        return series
    known = pandas.Index(names, dtype=dtype)
    return (
        series.cat.set_categories(known, categories.ordered) if found.isin(known).all() else series
    )
