"""One view of a table, whether it is of pyarrow, Polars or pandas.

A view never changes the caller's table.
"""

from __future__ import annotations

import json
import sys
from abc import ABC, abstractmethod
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from combcrypt import _table_notes, _versions
from combcrypt._objects import type_name
from combcrypt._table_notes import KEY, Note

# More would bloat the metadata, and are seldom meant as categories.
_MAX_CATEGORIES = 4096
# What a pandas column of objects can hold. A class comes before the one that it extends.
_PYTHON_TYPES = {
    kind.__name__: kind
    for kind in (str, bytes, bool, int, float, Decimal, datetime, date, time, timedelta, UUID)
}


class Categories(NamedTuple):
    """What a categorical or dictionary column may hold, in order."""

    values: list[Any]
    ordered: bool


class Change(NamedTuple):
    """A column's new values. With a note they are encrypted, and without one they are not."""

    values: Any
    note: Note | None
    # When decrypting, the type that was noted.
    restored: dict[str, Any]
    categories: Categories | None = None


class View(ABC):
    def __init__(self, table: Any, names: list[Any], notes: dict[str, Any]) -> None:
        self.table = table
        self.names = names
        self.notes = notes

    @abstractmethod
    def column(self, name: str) -> Any:
        """The column of a name that occurs once."""

    def bind_names(self) -> list[Any]:
        return self.names

    @abstractmethod
    def plaintext(self, name: str) -> tuple[Any, dict[str, Any]]:
        """A column to encrypt, and its type for the note."""

    def categories(self, name: str) -> Categories | None:
        """The categories of a column, if it has some that can be noted."""
        return None

    @abstractmethod
    def changed(self, changes: dict[str, Change]) -> Any:
        """A new table."""


def view_of(table: object) -> View:
    for package, classes, view in (
        ("pyarrow", ("Table", "RecordBatch"), _Arrow),
        ("polars", ("DataFrame", "LazyFrame"), _Polars),
        ("pandas", ("DataFrame",), _Pandas),
    ):
        if any(isinstance(table, getattr(sys.modules.get(package), c, ())) for c in classes):
            _versions.require(package)
            return view(table)
    raise TypeError(
        f"table must be a pyarrow Table, or a Polars or pandas DataFrame, not {type_name(table)}"
    )


def noted_dtype(column: str, noted: dict[str, Any]) -> object:
    """A note's type, as the `dtype` of `decrypt`."""
    try:
        if "arrow" in noted:
            return _table_notes.read_arrow_type(noted["arrow"])
        if "python" in noted:
            return _PYTHON_TYPES[noted["python"]]
        name = noted["pandas"]
        _versions.require("pandas", f"the type of column {column!r}")
        return sys.modules["pandas"].api.types.pandas_dtype(name)
    except (LookupError, OSError, TypeError, ValueError):
        raise _table_notes.damaged(column) from None


class _Arrow(View):
    """A note is in its field's metadata, so it follows the column through selections and files."""

    def __init__(self, table: Any) -> None:
        super().__init__(table, table.schema.names, _table_notes.in_schema(table.schema))

    def column(self, name: str) -> Any:
        return self.table.column(name)

    def plaintext(self, name: str) -> tuple[Any, dict[str, Any]]:
        noted = _table_notes.describe_arrow_type(self.table.schema.field(name).type)
        if hint := _pandas_hints(self.table.schema)[1].get(name):
            noted["to_pandas"] = {part: hint.get(part) for part in _HINT_FOR_OBJECTS}
        return self.column(name), noted

    def categories(self, name: str) -> Categories | None:
        pyarrow, column = sys.modules["pyarrow"], self.column(name)
        if not pyarrow.types.is_dictionary(column.type):
            return None
        chunks = getattr(column, "chunks", [column])
        # Chunks that differ have no one list to restore.
        if not chunks or any(chunk.dictionary != chunks[0].dictionary for chunk in chunks[1:]):
            return None
        return _few(chunks[0].dictionary, column.type.ordered)

    def changed(self, changes: dict[str, Change]) -> Any:
        schema, columns = self.table.schema, self.table.columns
        fields, metadata = list(schema), dict(schema.metadata or {})
        pandas_metadata, hints = _pandas_hints(schema)
        for name, (values, note, restored, categories) in changes.items():
            at = schema.get_field_index(name)
            values = values if categories is None else _with_dictionary(values, categories)
            columns[at], fields[at] = values, _changed_field(fields[at], values, note)
            hint = restored.get("to_pandas") if note is None else _HINT_FOR_OBJECTS
            if name in hints:
                hints[name].update(hint if isinstance(hint, dict) else _HINT_FOR_OBJECTS)
        if hints:
            _forget(pandas_metadata.get("attributes"), changes)
            metadata[b"pandas"] = json.dumps(pandas_metadata).encode()
        if KEY.encode() in metadata.get(b"PANDAS_ATTRS", b""):
            attrs = json.loads(metadata[b"PANDAS_ATTRS"])
            _forget(attrs, changes)
            metadata[b"PANDAS_ATTRS"] = json.dumps(attrs).encode()
        schema = sys.modules["pyarrow"].schema(fields, metadata or None)
        return type(self.table).from_arrays(columns, schema=schema)


def _few(values: Any, ordered: bool) -> Categories | None:
    return Categories(values.tolist(), ordered) if len(values) <= _MAX_CATEGORIES else None


def _with_dictionary(column: Any, categories: Categories) -> Any:
    """`column` over these categories, unless it has other values, as rows added later may."""
    import pyarrow as pa
    import pyarrow.compute as pc

    array: Any = column.chunk(0) if isinstance(column, pa.ChunkedArray) else column
    if not pa.types.is_dictionary(array.type):
        return column
    dictionary = pa.array(categories.values, array.type.value_type)
    places: Any = pc.index_in(array.dictionary, value_set=dictionary)
    if places.null_count:
        return column
    indices = places.take(array.indices).cast(array.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, dictionary, ordered=categories.ordered)


# A table that came from pandas says which dtypes to convert back to. Ciphertexts fit none of them.
_HINT_FOR_OBJECTS = {"pandas_type": "object", "numpy_type": "object", "metadata": None}


def _pandas_hints(schema: Any) -> tuple[Any, dict[str, Any]]:
    whole = schema.pandas_metadata or {}
    return whole, {hint.get("field_name"): hint for hint in whole.get("columns", [])}


def _changed_field(field: Any, values: Any, note: Note | None) -> Any:
    # Polars lists the values of an Enum under such a key.
    ours = (b"_PL_", KEY.encode())
    metadata = {k: v for k, v in (field.metadata or {}).items() if not k.startswith(ours)}
    if note is not None:
        metadata[KEY.encode()] = json.dumps(note.to_json())
    nullable = field.nullable or values.null_count > 0
    return sys.modules["pyarrow"].field(field.name, values.type, nullable, metadata or None)


def _forget(attrs: Any, changes: dict[str, Change]) -> None:
    """Takes the notes of changed columns out of a pandas frame's `attrs`."""
    if isinstance(attrs, dict) and KEY in attrs:
        attrs[KEY] = {
            n: note for n, note in _table_notes.in_attrs(attrs).items() if n not in changes
        }
        if not attrs[KEY]:
            del attrs[KEY]


class _Polars(View):
    """Polars has no place for a note. The columns of a lazy frame are expressions."""

    def __init__(self, table: Any) -> None:
        super().__init__(table, table.collect_schema().names(), {})

    def column(self, name: str) -> Any:
        polars = sys.modules["polars"]
        if isinstance(self.table, polars.LazyFrame):
            return polars.col(name)
        return self.table.get_column(name)

    def plaintext(self, name: str) -> tuple[Any, dict[str, Any]]:
        return self.column(name), {}

    def changed(self, changes: dict[str, Change]) -> Any:
        return self.table.with_columns(change.values for change in changes.values())


class _Pandas(View):
    """The notes are in `attrs`, which pandas keeps through most operations and through Parquet."""

    def __init__(self, table: Any) -> None:
        super().__init__(table, list(table.columns), _table_notes.in_attrs(table.attrs))

    def bind_names(self) -> list[Any]:
        return self.names + [name for name in self.table.index.names if name not in self.names]

    def column(self, name: str) -> Any:
        if name in self.names:
            return self.table[name]
        return self.table.index.get_level_values(name).to_series()

    def plaintext(self, name: str) -> tuple[Any, dict[str, Any]]:
        series = self.column(name)
        if not isinstance(series.dtype, sys.modules["pandas"].CategoricalDtype):
            return _describe_series(name, series)
        categories = series.cat.categories.to_series()
        return series, _describe_series(name, categories)[1] | {"category": True}

    def categories(self, name: str) -> Categories | None:
        dtype = self.column(name).dtype
        if not isinstance(dtype, sys.modules["pandas"].CategoricalDtype):
            return None
        return _few(dtype.categories, bool(dtype.ordered))

    def changed(self, changes: dict[str, Change]) -> Any:
        table = self.table.copy(deep=False)
        attrs = dict(table.attrs)
        _forget(attrs, changes)
        for name, (values, note, restored, categories) in changes.items():
            table[name] = _restore_series(values, restored, categories)
            if note is not None:
                attrs[KEY] = _table_notes.in_attrs(attrs) | {name: note.to_json()}
        table.attrs = attrs
        return table


def _describe_series(name: str, series: Any) -> tuple[Any, dict[str, Any]]:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, pandas.ArrowDtype):
        return series, _table_notes.describe_arrow_type(dtype.pyarrow_dtype)
    if not pandas.api.types.is_object_dtype(dtype):
        # Only the name of a string type leaves something out.
        full_name = f"string[{dtype.storage}]" if dtype.name == "string" else dtype.name
        return series, {"pandas": full_name}

    values = series.dropna()
    classes = {_python_type(kind) for kind in set(map(type, values.to_numpy()))} or {"bytes"}
    if len(classes) > 1:
        listed = " and ".join(sorted(classes))
        raise TypeError(f"column {name!r} holds {listed}, but it can be restored to only one type")
    [only] = classes
    if only == "datetime" and values.iloc[0].tzinfo is not None:
        return series, {"pandas": "datetime64[us, UTC]", "objects": True}
    if only != "containers":
        return series, {"python": only, "objects": True}
    _versions.require("pyarrow", "a column of lists or dicts")
    try:
        nested = sys.modules["pyarrow"].array(series, from_pandas=True)
    except (TypeError, ValueError, OverflowError):
        # pyarrow's message would show the value.
        raise TypeError(f"the lists or dicts of column {name!r} are not of one type") from None
    backed = pandas.Series(pandas.arrays.ArrowExtensionArray(nested), index=series.index)
    return backed, _table_notes.describe_arrow_type(nested.type) | {"objects": True}


def _python_type(kind: type) -> str:
    if issubclass(kind, list | dict | sys.modules["numpy"].ndarray):
        return "containers"
    if issubclass(kind, bytearray | memoryview):
        return "bytes"
    names = (name for name, known in _PYTHON_TYPES.items() if issubclass(kind, known))
    return next(names, kind.__name__)


def _restore_series(series: Any, noted: dict[str, Any], categories: Categories | None) -> Any:
    if noted.get("objects") and series.dtype != object:
        values = series.to_numpy(dtype=object, na_value=None)
        series = sys.modules["pandas"].Series(values, index=series.index, dtype=object)
    if not noted.get("category"):
        return series
    series = series.astype("category")
    dtype = noted.get("pandas", object)
    found = series.cat.categories.astype(dtype)
    series = series.cat.rename_categories(found)
    if categories is None:
        return series
    known = sys.modules["pandas"].Index(categories.values, dtype=dtype)
    return (
        series.cat.set_categories(known, categories.ordered) if found.isin(known).all() else series
    )
