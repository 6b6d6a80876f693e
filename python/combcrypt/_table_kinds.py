"""One view of a table, whether it is of pyarrow, Polars or pandas.

A view never changes the caller's table.
"""

from __future__ import annotations

import json
import sys
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from combcrypt import _pandas_types, _table_notes, _versions
from combcrypt._adapters import is_expression
from combcrypt._objects import type_name
from combcrypt._table_notes import KEY, Categories, Note

# More would bloat the metadata, and are seldom meant as categories.
_MAX_CATEGORIES = 4096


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

    def key_column(self, column: object) -> object:
        """A key's column, in the form that goes with the columns of this table."""
        return column

    @abstractmethod
    def noted_type(self, name: str) -> dict[str, Any]:
        """A column's type, for its note."""

    def restores_objects(self, noted: dict[str, Any]) -> bool:
        """Whether `changed` takes the plaintexts of this type as a list."""
        return False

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


class _Arrow(View):
    """A note is in its field's metadata, so it follows the column through selections and files."""

    def __init__(self, table: Any) -> None:
        super().__init__(table, table.schema.names, _table_notes.in_schema(table.schema))

    def column(self, name: str) -> Any:
        return self.table.column(name)

    def noted_type(self, name: str) -> dict[str, Any]:
        noted = _table_notes.describe_arrow_type(self.table.schema.field(name).type)
        if hint := _pandas_hints(self.table.schema)[1].get(name):
            noted["to_pandas"] = {part: hint.get(part) for part in _HINT_FOR_OBJECTS}
        return noted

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
        self._is_lazy = isinstance(table, sys.modules["polars"].LazyFrame)

    def column(self, name: str) -> Any:
        if not self._is_lazy:
            return self.table.get_column(name)
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise ValueError(
                f"a lazy frame reads the name {name!r} as a pattern; "
                "rename the column, or collect the frame first"
            )
        return sys.modules["polars"].col(name)

    def key_column(self, column: Any) -> object:
        if self._is_lazy or not is_expression(column):
            return column
        # Unlike `select`, this repeats a literal for each row.
        return self.table.with_columns(column.alias(KEY)).get_column(KEY)

    def noted_type(self, name: str) -> dict[str, Any]:
        return {}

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

    def noted_type(self, name: str) -> dict[str, Any]:
        return _pandas_types.describe(name, self.column(name))

    def restores_objects(self, noted: dict[str, Any]) -> bool:
        return "python" in noted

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
            table[name] = _pandas_types.restore(values, table.index, restored, categories)
            if note is not None:
                attrs[KEY] = _table_notes.in_attrs(attrs) | {name: note.to_json()}
        table.attrs = attrs
        return table
