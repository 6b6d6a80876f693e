"""Encrypts columns of a table, with each value bound to its column and its row."""

from __future__ import annotations

import base64
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from combcrypt import _table_notes
from combcrypt._adapters import Binding, objects_of
from combcrypt._cobblestone import Cobblestone
from combcrypt._columns import Encoding, OnError
from combcrypt._errors import RowError
from combcrypt._fernet import Fernet
from combcrypt._keys import Aead
from combcrypt._keyset import Keyset
from combcrypt._objects import type_name
from combcrypt._table_kinds import Change, View, view_of
from combcrypt._table_notes import Categories, Note, dtype_of
from combcrypt.hazmat import Cipher, CtrHmac, JweCbcHmac

TableT = TypeVar("TableT")
EncryptingKey: TypeAlias = Keyset | Aead | Cobblestone | Fernet | Cipher | CtrHmac | JweCbcHmac
Names: TypeAlias = str | Iterable[str]


def encrypt_table(
    table: TableT,
    key: EncryptingKey,
    *,
    columns: Names,
    bind: Names | None = None,
    encoding: Encoding = None,
    threads: int = 1,
) -> TableT:
    """Returns a pyarrow, Polars or pandas table with `columns` encrypted.

    Each value is bound to its column's name and to its row's values in the `bind` columns, which
    should identify the row and must not be null. Moved anywhere else, it no longer decrypts.
    `Fernet` and `hazmat.Cipher` have no associated data, so they bind nothing and refuse `bind`.

    The types, `bind` and `encoding` are noted in the table's metadata, which Polars does not have.
    """
    view = view_of(table)
    names, bound = _names("columns", columns, view.names), _bind_names(view, bind)
    key = _key_for(view, key)
    if not names:
        raise ValueError("columns is empty, so nothing would be encrypted")
    notes = _notes(view, None)
    for name in [*names, *bound]:
        if name in notes:
            raise ValueError(f"column {name!r} is already encrypted")
    for name in names:
        if name in bound or any(name in note.bind for note in notes.values()):
            raise ValueError(f"column {name!r} cannot be encrypted, as values are bound to it")

    changes = {}
    for name in names:
        options = {"encoding": encoding, "threads": threads}
        sealed = _run(key, "encrypt", view, name, view.column(name), bound, **options)
        noted = view.noted_type(name)
        if (categories := view.categories(name)) and not key._has_key_column:
            noted |= _seal_categories(key, name, categories)
        changes[name] = Change(sealed, Note(bound, encoding, noted), {})
    result: TableT = view.changed(changes)
    return result


def decrypt_table(
    table: TableT,
    key: EncryptingKey,
    *,
    columns: Names | None = None,
    bind: Names | None = None,
    schema: Any = None,
    encoding: Encoding = None,
    on_error: OnError = "raise",
    threads: int = 1,
) -> TableT:
    """Reverses `encrypt_table`, for all encrypted columns or for `columns`.

    Where the metadata was dropped, as in Polars, pass what was passed to `encrypt_table`, and the
    plaintext's types as `schema`: a pyarrow or Polars schema, or a mapping from names to dtypes.
    Or pass only the encrypted table's pyarrow schema, which holds the metadata.

    Metadata is not authenticated. Name the `columns` if someone else could have changed the table,
    so that one replaced by plaintext is an error. A changed or moved value raises `RowError`;
    with `on_error="null"`, it becomes null.
    """
    view = view_of(table)
    key = _key_for(view, key)
    notes, dtypes = _notes(view, schema), _dtypes(schema)
    if columns is None:
        _require_noted_columns(view, schema)
    if columns is None and not notes:
        raise ValueError(
            "the table has no metadata from encrypt_table; pass columns, bind and schema, "
            "or the pyarrow schema of the encrypted table as schema"
        )

    changes = {}
    for name in _names("columns", notes if columns is None else columns, view.names):
        note = notes.get(name, Note([], None, {}))
        if name not in dtypes and name not in notes:
            raise ValueError(f"column {name!r} has no metadata, so schema must give its type")
        restored = {} if name in dtypes else note.type
        as_objects = view.restores_objects(restored)
        values = objects_of(view.column(name)) if as_objects else view.column(name)
        options = {
            "dtype": dtypes[name] if name in dtypes else dtype_of(name, note.type, as_objects),
            "encoding": encoding or note.encoding,
            "on_error": on_error,
            "threads": threads,
        }
        bound = _bind_names(view, note.bind if bind is None else bind)
        opened = _run(key, "decrypt", view, name, values, bound, **options)
        changes[name] = Change(opened, None, restored, _open_categories(key, name, restored))
    result: TableT = view.changed(changes)
    return result


def _run(
    key: EncryptingKey,
    method: str,
    view: View,
    name: str,
    values: Any,
    bound: list[str],
    **options: Any,
) -> Any:
    if key._takes_aad:
        options["aad"] = Binding((name, *map(view.column, bound)))
    elif bound:
        raise ValueError(f"{key.algorithm} has no associated data, so it cannot bind a value")
    else:
        key = key._refusing_nulls()
    try:
        return getattr(key, method)(values, **options)
    except RowError as error:
        raise RowError(error.row, f"column {name!r}: {error.reason}") from None
    except TypeError as error:
        raise TypeError(f"cannot {method} column {name!r}: {error}") from None


def _seal_categories(key: Any, name: str, categories: Categories) -> dict[str, Any]:
    """Categories are values, so a note holds them encrypted."""
    if any(value is None for value in categories.values):
        return {}
    sealed = key.encrypt(categories.values, **_category_aad(key, name, len(categories.values)))
    texts = [base64.b64encode(value).decode() for value in sealed]
    return {"categories": texts, "ordered": categories.ordered}


def _open_categories(key: Any, name: str, noted: dict[str, Any]) -> Categories | None:
    """None if they do not open, as after their key was disabled. No value depends on them."""
    if "categories" not in noted or key._has_key_column:
        return None
    try:
        sealed = [base64.b64decode(text) for text in noted["categories"]]
    except (TypeError, ValueError):
        raise _table_notes.damaged(name) from None
    aad = _category_aad(key, name, len(sealed))
    values = key.decrypt(sealed, dtype=dtype_of(name, noted, True), on_error="null", **aad)
    if any(value is None for value in values):
        return None
    return Categories(values, noted.get("ordered") is True)


def _category_aad(key: EncryptingKey, name: str, count: int) -> dict[str, object]:
    """No cell has this, since a column's name is never the one byte ff."""
    return {"aad": Binding((b"\xff", name, [*range(count)]))} if key._takes_aad else {}


def _key_for(view: View, key: object) -> EncryptingKey:
    if not isinstance(key, EncryptingKey) or key._signs:
        given = "a key that signs" if hasattr(key, "_signs") else type_name(key)
        raise TypeError(f"key must be a Keyset or another key that encrypts, not {given}")
    return key._with_columns({name: view.key_column(rows) for name, rows in key._keys.items()})


def _bind_names(view: View, bind: Names | None) -> list[str]:
    return [] if bind is None else _names("bind", bind, view.bind_names())


def _names(argument: str, given: Names, present: list[Any]) -> list[str]:
    if argument == "bind" and isinstance(given, set | frozenset):
        raise TypeError("bind must be a list, not a set, since its order matters")
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    named, counts = Counter(map(str, names)), Counter(present)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"{argument} must hold names of columns, not {type_name(name)}")
        if named[name] > 1:
            raise ValueError(f"{argument} names {name!r} twice")
        if counts[name] != 1:
            problem = "several columns" if counts[name] else "no column"
            raise ValueError(f"{argument} names {name!r}, but the table has {problem} of that name")
    return names


def _notes(view: View, schema: object) -> dict[str, Note]:
    """The notes of the columns that are still in the table."""
    found = _all_notes(view, schema)
    return {name: Note.from_json(name, found[name]) for name in view.names if name in found}


def _all_notes(view: View, schema: object) -> dict[str, Any]:
    return view.notes | (_table_notes.in_schema(schema) if _is_arrow(schema) else {})


def _require_noted_columns(view: View, schema: object) -> None:
    """A renamed column looks like a dropped one, and would be left encrypted unnoticed."""
    present = set(view.names)
    for name in _all_notes(view, schema):
        if name not in present:
            raise ValueError(
                f"the encrypted column {name!r} is missing; if it was renamed or made the index, "
                "undo that, and if it was dropped, name the others as columns"
            )


def _dtypes(schema: Any) -> Mapping[str, object]:
    """The plaintext types that `schema` gives."""
    if _is_arrow(schema):
        encrypted = _table_notes.in_schema(schema)
        return {field.name: field.type for field in schema if field.name not in encrypted}
    if schema is not None and not hasattr(schema, "items"):
        raise TypeError(f"schema must map names of columns to types, not be {type_name(schema)}")
    return {} if schema is None else dict(schema.items())


def _is_arrow(schema: object) -> bool:
    return isinstance(schema, getattr(sys.modules.get("pyarrow"), "Schema", ()))
