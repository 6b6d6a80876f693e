"""Each library's types, in the terms that the extension takes.

Those are: for a leaf, a format string of Arrow's C data interface or the name of a Python class;
for a list, a list of one description; and for a struct, a dict of them.
"""

from __future__ import annotations

import sys
from typing import Any, TypeAlias, get_args, get_origin

from combcrypt._objects import MapEntry, is_a, type_name

Description: TypeAlias = "str | list[Description] | dict[str, Description]"

_FORMATS = {
    **{f"int{8 << at}": letter for at, letter in enumerate("csil")},
    **{f"uint{8 << at}": letter for at, letter in enumerate("CSIL")},
    **dict.fromkeys(["float16", "halffloat"], "e"),
    **dict.fromkeys(["float32", "float"], "f"),
    **dict.fromkeys(["float64", "double"], "g"),
    **dict.fromkeys(["bool", "boolean"], "b"),
    **dict.fromkeys(["string", "large_string", "string_view", "categorical", "enum"], "u"),
    **dict.fromkeys(["binary", "large_binary", "binary_view", "null"], "z"),
    **dict.fromkeys(["date", "date32[day]"], "tdD"),
    "date64[ms]": "tdm",
    "time": "ttn",
    "month_day_nano_interval": "tin",
}
_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}

# For Python's classes: what a column holds them as, and what a list does.
_CLASSES = {
    "builtins.bytes": ("z", "z"),
    "builtins.str": ("u", "u"),
    "builtins.bool": ("b", "b"),
    "builtins.int": ("l", "int"),
    "builtins.float": ("g", "g"),
    "decimal.Decimal": (None, "Decimal"),
    "datetime.date": ("tdD", "tdD"),
    "datetime.time": ("ttu", "ttu"),
    "datetime.datetime": ("tsu:", "datetime"),
    "datetime.timedelta": ("tDu", "timedelta"),
    "uuid.UUID": ("w:16", "UUID"),
}


def class_name(dtype: object) -> str | None:
    """The name of `dtype`, if it is one of the classes that a value can have."""
    name = f"{dtype.__module__}.{dtype.__name__}" if type(dtype) is type else None
    return name if name in _CLASSES else None


def is_polars(dtype: object) -> bool:
    polars = sys.modules.get("polars")
    if not polars:
        return False
    return issubclass(dtype if isinstance(dtype, type) else type(dtype), polars.DataType)


def describe(dtype: Any, as_objects: bool) -> Description:
    if name := class_name(dtype):
        if described := _CLASSES[name][as_objects]:
            return described
        raise TypeError("a column of decimals needs a dtype with a precision and a scale")
    if get_origin(dtype) is list:
        return [describe(get_args(dtype)[0], as_objects)]
    if isinstance(dtype, dict):
        return {name: describe(field, as_objects) for name, field in dtype.items()}
    if is_a(dtype, "pyarrow", "DataType"):
        return _of_arrow(dtype, as_objects)
    if is_polars(dtype):
        return _of_polars(dtype, as_objects)
    if is_a(dtype, "pandas.api.extensions", "ExtensionDtype"):
        return _of_pandas(dtype, as_objects)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(dtype, type) and issubclass(dtype, numpy.generic):
        dtype = numpy.dtype(dtype)
    if is_a(dtype, "numpy", "dtype"):
        return _of_numpy(dtype)
    given = dtype.__name__ if isinstance(dtype, type) else type_name(dtype)
    raise TypeError(
        "dtype must be a class such as int or str, or a type of pyarrow, Polars, numpy or pandas, "
        f"not {given}"
    )


def _named(name: str, dtype: object) -> str:
    if name not in _FORMATS:
        raise TypeError(f"values cannot be decrypted to {dtype}; name the type that they have")
    return _FORMATS[name]


def _timestamp(unit: str, zone: object) -> str:
    return f"ts{_UNITS[unit]}:{zone or ''}"


def _of_arrow(dtype: Any, as_objects: bool) -> Description:
    pyarrow = sys.modules["pyarrow"]
    types = pyarrow.types
    if isinstance(dtype, pyarrow.BaseExtensionType):
        if as_objects and dtype.extension_name == "arrow.uuid":
            return "UUID"
        is_bool = dtype.extension_name == "arrow.bool8"
        return "b" if is_bool else _of_arrow(dtype.storage_type, as_objects)
    if types.is_dictionary(dtype):
        return _of_arrow(dtype.value_type, as_objects)
    if types.is_map(dtype):
        parts = {"key": dtype.key_type, "value": dtype.item_type}
        return [MapEntry({name: _of_arrow(part, as_objects) for name, part in parts.items()})]
    if types.is_list(dtype) or types.is_large_list(dtype) or types.is_fixed_size_list(dtype):
        return [_of_arrow(dtype.value_type, as_objects)]
    if types.is_struct(dtype):
        return {field.name: _of_arrow(field.type, as_objects) for field in dtype}
    if types.is_decimal(dtype):
        return f"d:{dtype.precision},{dtype.scale},{dtype.bit_width}"
    if types.is_fixed_size_binary(dtype):
        return f"w:{dtype.byte_width}"
    if types.is_timestamp(dtype):
        return _timestamp(dtype.unit, dtype.tz)
    if types.is_time(dtype) or types.is_duration(dtype):
        return ("tt" if types.is_time(dtype) else "tD") + _UNITS[dtype.unit]
    return _named(str(dtype), dtype)


def _of_polars(dtype: Any, as_objects: bool) -> Description:
    polars = sys.modules["polars"]
    name = dtype.base_type().__name__.lower()
    if isinstance(dtype, type) and name in ("datetime", "duration", "decimal"):
        dtype = dtype()
    if isinstance(dtype, polars.List | polars.Array):
        return [_of_polars(dtype.inner, as_objects)]
    if isinstance(dtype, polars.Struct):
        return {field.name: _of_polars(field.dtype, as_objects) for field in dtype.fields}
    if is_a(dtype, "polars", "Map"):
        return [{part: _of_polars(getattr(dtype, part), as_objects) for part in ("key", "value")}]
    if is_a(dtype, "polars", "BaseExtension"):
        return _of_polars(dtype.ext_storage(), as_objects)
    if name == "datetime":
        return _timestamp(dtype.time_unit, dtype.time_zone)
    if name == "duration":
        return "tD" + _UNITS[dtype.time_unit]
    if name == "decimal":
        return f"d:{dtype.precision or 38},{dtype.scale}"
    return "int" if as_objects and name in ("int128", "uint128") else _named(name, dtype)


def _of_pandas(dtype: Any, as_objects: bool) -> Description:
    pandas = sys.modules["pandas"]
    if isinstance(dtype, pandas.ArrowDtype):
        return _of_arrow(dtype.pyarrow_dtype, as_objects)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return _timestamp(dtype.unit, "UTC")
    if isinstance(dtype, pandas.StringDtype):
        return "u"
    if isinstance(dtype, pandas.CategoricalDtype):
        names = dtype.categories
        if names is None or not len(names):
            return "u"
        return describe(type(names[0]) if names.dtype == object else names.dtype, as_objects)
    return _named(dtype.name.lower(), dtype)


def _of_numpy(dtype: Any) -> str:
    unit = sys.modules["numpy"].datetime_data(dtype)[0] if dtype.kind in "mM" else None
    if unit in _UNITS:
        return _timestamp(unit, None) if dtype.kind == "M" else "tD" + _UNITS[unit]
    return {"U": "u", "S": "z"}.get(dtype.kind) or _named(dtype.name, dtype)
