"""From the caller's kind of column to what the extension reads, and back.

No data library is imported here: if the caller has passed one of its objects, it is loaded.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from combcrypt import _dtypes, _versions
from combcrypt._native import Output
from combcrypt._objects import MAX_DEPTH, is_a, type_name

# The pandas types for results that Python's classes name. `None` lets pandas choose.
_PANDAS_TYPES = {
    "builtins.bool": "boolean",
    "builtins.int": "Int64",
    "builtins.float": "float64",
    "builtins.str": None,
    "datetime.datetime": None,
    "datetime.timedelta": None,
}


class Snapshot(NamedTuple):
    """A column that has been through `rows_of` already."""

    rows: object


class Binding(NamedTuple):
    """Several values or columns as one `aad`, in which a null is an error.

    Each leaf of a nested value is also bound to its place in the row.
    """

    parts: tuple[object, ...]


class Unique(NamedTuple):
    """An expression whose value may not be repeated to fill a column, such as that of a nonce."""

    rows: object


def is_expression(value: object) -> bool:
    return is_a(value, "polars", "Expr")


def is_column(value: object) -> bool:
    return isinstance(value, list | Snapshot) or _library_of(value) is not None


def _library_of(column: object) -> str | None:
    if is_a(column, "pyarrow", "Array") or is_a(column, "pyarrow", "ChunkedArray"):
        return "pyarrow"
    return next((name for name in ("polars", "pandas") if is_a(column, name, "Series")), None)


def rows_of(name: str, column: Any) -> object:
    """A tuple of rows, an object that exports Arrow capsules, or a list of such chunks."""
    if isinstance(column, list):
        return tuple(column)
    if isinstance(column, Snapshot):
        return column.rows
    if library := _library_of(column):
        _versions.require(library)
    match library:
        case "pyarrow":
            return _arrow_rows(column)
        case "polars":
            return _polars_rows(column)
        case "pandas":
            return _pandas_rows(column)
    raise TypeError(
        f"{name} must be a list, a pyarrow array, or a Polars or pandas Series, "
        f"not {type_name(column)}"
    )


def _limit_depth(dtype: Any, parts_of: Callable[[Any], list[Any]]) -> None:
    """Arrow's libraries recurse on a type, and a deep one would overflow their stack."""
    level = [dtype]
    for _ in range(MAX_DEPTH + 1):
        if not (level := [part for each in level for part in parts_of(each)]):
            return
    raise ValueError(f"a column's type is nested more than {MAX_DEPTH} deep")


def _arrow_parts(dtype: Any) -> list[Any]:
    if dtype.num_fields:
        return [dtype.field(at).type for at in range(dtype.num_fields)]
    return [getattr(dtype, it) for it in ("storage_type", "value_type") if hasattr(dtype, it)]


def _polars_parts(dtype: Any) -> list[Any]:
    polars = sys.modules["polars"]
    if isinstance(dtype, polars.Struct):
        return [field.dtype for field in dtype.fields]
    return [dtype.inner] if isinstance(dtype, polars.List | polars.Array) else []


def _arrow_rows(column: Any) -> object:
    _limit_depth(column.type, _arrow_parts)
    try:
        # Arrow's C interface carries no sizes of buffers, so only pyarrow can check them.
        column.validate()
    except sys.modules["pyarrow"].ArrowInvalid as error:
        raise ValueError(f"cannot read the Arrow data: {error}") from None
    if hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__"):
        return column
    # Before pyarrow 16, only the chunks can be exported.
    return column.chunks or [sys.modules["pyarrow"].nulls(0, column.type)]


def _polars_rows(series: Any) -> object:
    _limit_depth(series.dtype, _polars_parts)
    if _needs_objects(series.dtype):
        return tuple(series.to_list())
    exportable = _exportable(series.dtype)
    series = series if exportable == series.dtype else series.cast(exportable)
    if _mislabels_exports() and any(
        leaf.is_temporal() or leaf.is_decimal() for leaf in _leaf_types(exportable)
    ):
        _versions.require("pyarrow", f"with this version of Polars, a column of {series.dtype}")
        return _arrow_rows(series.to_arrow())
    return series


def _mislabels_exports() -> bool:
    """Whether Polars exports dates, decimals and categories as the integers that store them."""
    return _versions.numbers(sys.modules["polars"].__version__) < (1, 33, 1)


def _leaf_types(dtype: Any) -> list[Any]:
    return [leaf for part in _polars_parts(dtype) for leaf in _leaf_types(part)] or [dtype]


def _needs_objects(dtype: Any) -> bool:
    """Whether a Polars type has a part that Arrow has no type for."""
    # An Object column would export its pointers as if they were bytes.
    names = {leaf.base_type().__name__ for leaf in _leaf_types(dtype)}
    return not names.isdisjoint({"Object", "Int128", "UInt128"})


def _exportable(dtype: Any) -> Any:
    """The type to cast to, so that Polars' export follows the Arrow format."""
    polars = sys.modules["polars"]
    if isinstance(dtype, polars.List):
        return polars.List(_exportable(dtype.inner))
    if isinstance(dtype, polars.Array):
        return polars.Array(_exportable(dtype.inner), dtype.size)
    if isinstance(dtype, polars.Struct):
        return polars.Struct({field.name: _exportable(field.dtype) for field in dtype.fields})
    if dtype == polars.Null:
        return polars.Binary  # It would have a buffer that the format does not allow.
    if dtype in (polars.Categorical, polars.Enum) and _mislabels_exports():
        return polars.String
    return dtype


def _pandas_rows(series: Any) -> object:
    if _holds_arrow(series):
        _versions.require("pyarrow")
        return _arrow_rows(series.array.__arrow_array__())
    is_numeric = series.dtype.kind in "biufmM" and not is_a(series.dtype, "pandas", "SparseDtype")
    if is_numeric and _can_use_pyarrow():
        array = sys.modules["pyarrow"].array(series, from_pandas=True)
        # pandas calls a column that has no values a column of floats, whatever it was meant for.
        return _arrow_rows(array) if array.null_count < len(array) else (None,) * len(array)
    return tuple(objects_of(series))


def _can_use_pyarrow() -> bool:
    """Whether a recent pyarrow is loaded. With it, pandas' numbers need not become objects."""
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and hasattr(pyarrow.Array, "__arrow_c_array__")


def _holds_arrow(series: Any) -> bool:
    return isinstance(series.array, sys.modules["pandas"].arrays.ArrowExtensionArray)


def objects_of(column: Any) -> list[Any]:
    """The rows of a column as Python's objects."""
    match _library_of(column):
        case "pyarrow":
            column = column.to_pylist()
        case "polars":
            column = column.to_list()
        case "pandas" if _holds_arrow(column):
            column = column.array.__arrow_array__().to_pylist()
        case "pandas":
            column = column.astype(object).to_numpy(dtype=object, na_value=None).tolist()
    rows: list[Any] = column
    return rows


class Result:
    """Builds a result of the same kind as `column`, and of the type `dtype` if there is one."""

    def __init__(self, column: Any, dtype: Any) -> None:
        self._column, self._library = column, _library_of(column)
        self._class = _dtypes.class_name(dtype)
        if self._library == "pandas":
            pandas = sys.modules["pandas"]
            if is_a(dtype, "pyarrow", "DataType"):
                dtype = pandas.ArrowDtype(dtype)
            elif isinstance(dtype, str | type) and not self._class and not _dtypes.is_polars(dtype):
                dtype = pandas.api.types.pandas_dtype(dtype)
        self.dtype = dtype
        self.as_objects = self._wants_objects()

    def _wants_objects(self) -> bool:
        if self._library == "pandas":
            if self._is_pandas_type():
                return not _can_use_pyarrow()
            return self._class == "decimal.Decimal" or not _holds_arrow(self._column)
        if self._library == "polars":
            return _dtypes.is_polars(self.dtype) and _needs_objects(self.dtype)
        return self._library is None

    def _is_pandas_type(self) -> bool:
        extension = is_a(self.dtype, "pandas.api.extensions", "ExtensionDtype")
        return extension or is_a(self.dtype, "numpy", "dtype")

    def of_output(self, output: Output) -> Any:
        if self.as_objects:
            return self._of_objects(output.to_list(), output.pandas_type)
        if self._library == "polars":
            series = sys.modules["polars"].Series(output).alias(self._column.name)
            is_other = _dtypes.is_polars(self.dtype) and series.dtype != self.dtype
            return _polars_cast(series, self.dtype) if is_other else series
        pyarrow = sys.modules["pyarrow"]
        array = pyarrow.array(output)
        if self._class == "uuid.UUID" and hasattr(pyarrow, "uuid") and not array.type.num_fields:
            array = array.cast(pyarrow.uuid())
        arrow_type = getattr(self.dtype, "pyarrow_dtype", self.dtype)
        if isinstance(arrow_type, pyarrow.DataType):
            array = _arrow_cast(array, arrow_type)
        elif self._library == "pandas" and self._is_pandas_type():
            return self._series(_to_pandas(array, self._pandas_type(array.null_count > 0)))
        if self._library == "pandas":
            return self._series(sys.modules["pandas"].arrays.ArrowExtensionArray(array))
        return array if isinstance(self._column, pyarrow.Array) else pyarrow.chunked_array([array])

    def of_nested(self, rows: list[Any]) -> Any:
        """For rows that are lists or dicts."""
        if self._library == "pandas" and not is_a(self.dtype, "pandas", "ArrowDtype"):
            return self._series(rows, object)
        return self._of_objects(rows, "object")

    def _of_objects(self, values: list[Any], pandas_type: str) -> Any:
        match self._library:
            case "polars":
                dtype = self.dtype if _dtypes.is_polars(self.dtype) else None
                return sys.modules["polars"].Series(self._column.name, values, dtype)
            case "pandas" if self._is_pandas_type():
                return self._series(values, self._pandas_type(None in values))
            case "pandas":
                return self._series(values, _PANDAS_TYPES.get(self._class or "", pandas_type))
            case "pyarrow":
                pyarrow = sys.modules["pyarrow"]
                array = pyarrow.array(values)
                is_array = isinstance(self._column, pyarrow.Array)
                return array if is_array else pyarrow.chunked_array([array])
        return values

    def _pandas_type(self, has_nulls: bool) -> Any:
        """numpy's integers and booleans have no null, so pandas' own stand in where one occurs."""
        if has_nulls and is_a(self.dtype, "numpy", "dtype") and self.dtype.kind in "biu":
            return sys.modules["pandas"].array(sys.modules["numpy"].empty(0, self.dtype)).dtype
        return self.dtype

    def _series(self, values: Any, dtype: object = None) -> Any:
        index, name = self._column.index, self._column.name
        return sys.modules["pandas"].Series(values, index, dtype, name, copy=False)


def _to_pandas(array: Any, dtype: Any) -> Any:
    if hasattr(dtype, "__from_arrow__"):
        return dtype.__from_arrow__(array)
    return array.to_pandas(integer_object_nulls=True).astype(dtype).array


def _polars_cast(series: Any, dtype: Any) -> Any:
    if is_a(dtype, "polars", "BaseExtension"):
        return series.cast(dtype.ext_storage()).ext.to(dtype)
    return series.cast(dtype)


def _arrow_cast(array: Any, dtype: Any) -> Any:
    """As `cast`, which lacks some of the ways from a plain array, above all in older versions."""
    pyarrow = sys.modules["pyarrow"]
    types = pyarrow.types
    if array.type == dtype and not dtype.num_fields:
        return array
    if types.is_null(dtype) and array.null_count == len(array):
        return pyarrow.nulls(len(array))
    if isinstance(dtype, pyarrow.BaseExtensionType):
        return pyarrow.ExtensionArray.from_storage(dtype, _arrow_cast(array, dtype.storage_type))
    if types.is_dictionary(dtype):
        encoded = array.dictionary_encode()
        indices, values = encoded.indices.cast(dtype.index_type), encoded.dictionary
        values = _arrow_cast(values, dtype.value_type)
        return pyarrow.DictionaryArray.from_arrays(indices, values, ordered=dtype.ordered)
    if dtype.id != array.type.id or not dtype.num_fields:
        return array.cast(dtype)
    # The extension's arrays have no offset, so their own buffers serve with other children.
    if types.is_struct(dtype):
        missing = [field.name for field in dtype if array.type.get_field_index(field.name) < 0]
        if missing:
            raise TypeError(f"dtype has the field {missing[0]!r}, which the column lacks")
        children = [_arrow_cast(array.field(field.name), field.type) for field in dtype]
    elif types.is_map(dtype):
        parts = _arrow_cast(array.keys, dtype.key_type), _arrow_cast(array.items, dtype.item_type)
        children = [pyarrow.StructArray.from_arrays(parts, fields=list(dtype.field(0).type))]
    elif types.is_fixed_size_list(dtype) and dtype.list_size != array.type.list_size:
        raise TypeError(f"dtype has lists of {dtype.list_size}, which the column's are not")
    else:
        children = [_arrow_cast(array.values, dtype.value_type)]
    buffers = array.buffers()[: dtype.num_buffers]
    return pyarrow.Array.from_buffers(dtype, len(array), buffers, children=children)
