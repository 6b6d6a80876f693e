"""What `encrypt_table` notes beside a column, so that `decrypt_table` can restore it.

A note is JSON. It shows no value of the column, and it is not authenticated.
"""

from __future__ import annotations

import base64
import json
import sys
from typing import Any, NamedTuple

from combcrypt import _object_types, _versions

# The key of a note in an Arrow field's metadata, and of all notes in a pandas frame's `attrs`.
KEY = "combcrypt"
_VERSION = 1


class Categories(NamedTuple):
    """What a categorical or dictionary column may hold, in order."""

    values: list[Any]
    ordered: bool


class Note(NamedTuple):
    bind: list[str]
    encoding: str | None
    # The plaintext's type, as one of "arrow", "pandas" and "python". See docs/python-tables.md.
    type: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {"version": _VERSION, **self._asdict()}

    @classmethod
    def from_json(cls, column: str, fields: Any) -> Note:
        match fields:
            case {"version": 1, "bind": list(bind), "encoding": str() | None, "type": dict(kind)}:
                if all(isinstance(name, str) for name in bind):
                    return cls(bind, fields["encoding"], kind)
            case {"version": int(version)} if version > _VERSION:
                raise ValueError(f"column {column!r} was encrypted by a later version of combcrypt")
        raise damaged(column)


def damaged(column: str) -> ValueError:
    return ValueError(f"the metadata of column {column!r} is damaged")


def in_schema(schema: Any) -> dict[str, Any]:
    """The notes in a pyarrow schema, by column, also if pandas wrote its file."""
    attrs = _loads((schema.metadata or {}).get(b"PANDAS_ATTRS", b"{}"))
    notes = in_attrs(attrs) if isinstance(attrs, dict) else {}
    for field in schema:
        if text := (field.metadata or {}).get(KEY.encode()):
            notes[field.name] = _loads(text)
    return notes


def in_attrs(attrs: dict[Any, Any]) -> dict[str, Any]:
    notes = attrs.get(KEY)
    return dict(notes) if isinstance(notes, dict) else {}


def describe_arrow_type(arrow_type: Any) -> dict[str, Any]:
    import pyarrow as pa

    if pa.types.is_dictionary(arrow_type):
        # An order means nothing without the categories, so it is noted with them.
        arrow_type = pa.dictionary(arrow_type.index_type, arrow_type.value_type)
    message = pa.schema([("", arrow_type)]).serialize()
    return {"arrow": base64.b64encode(message.to_pybytes()).decode()}


def dtype_of(column: str, noted: dict[str, Any], as_objects: bool) -> object:
    """A note's type, as the `dtype` of `decrypt`. `as_objects` says that it is given a list."""
    try:
        if "python" in noted:
            return _object_types.dtype_of(noted["python"], as_objects)
        if "arrow" in noted:
            return _read_arrow_type(noted["arrow"])
        name = noted["pandas"]
        _versions.require("pandas", f"the type of column {column!r}")
        return sys.modules["pandas"].api.types.pandas_dtype(name)
    except (LookupError, OSError, RecursionError, TypeError, ValueError):
        raise damaged(column) from None


def _read_arrow_type(text: str) -> Any:
    _versions.require("pyarrow", "this column's type")
    import pyarrow as pa

    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text))).field(0).type


def _loads(text: bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
