"""Tink's `Keyset` and `EncryptedKeyset` messages, in JSON and in binary.

Keys stay opaque here, so a disabled key of any type is written back as it was read.
No error shows any part of the input, which is secret.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

from combcrypt import _protobuf

MAX_KEYS = 10_000
MAX_BYTES = 8 << 20
# A key has two JSON objects. Each takes up to 30 times its length in memory.
_MAX_BRACKETS = 20 * MAX_KEYS
TOO_MANY_KEYS = f"a keyset holds at most {MAX_KEYS} keys"


class Status(IntEnum):
    ENABLED = 1
    DISABLED = 2
    DESTROYED = 3


class Prefix(IntEnum):
    TINK = 1
    LEGACY = 2
    RAW = 3
    CRUNCHY = 4


class MaterialType(IntEnum):
    UNKNOWN_KEYMATERIAL = 0
    SYMMETRIC = 1
    ASYMMETRIC_PRIVATE = 2
    ASYMMETRIC_PUBLIC = 3
    REMOTE = 4


class Entry(NamedTuple):
    """A key of a keyset. A destroyed one may have no type and no value."""

    key_id: int
    status: Status
    prefix: Prefix
    type_url: str
    value: bytes
    material_type: MaterialType = MaterialType.SYMMETRIC

    def __repr__(self) -> str:
        return f"<key {self.key_id}>"


class Contents(NamedTuple):
    primary_id: int
    entries: tuple[Entry, ...]


_E = TypeVar("_E", bound=IntEnum)
_T = TypeVar("_T")

# The tags of fields 1, 2 and 3. None can begin JSON text, in any encoding.
_BINARY_STARTS = (b"\x08", b"\x12", b"\x1a")


def read(data: bytes, unwrap: Callable[[bytes], bytes] | None) -> Contents:
    """Reads a keyset. `unwrap` decrypts one that is wrapped."""
    if not data:
        raise ValueError("the keyset is empty")
    if len(data) > MAX_BYTES:
        raise ValueError(f"a keyset has at most {MAX_BYTES >> 20} MiB; this has {len(data)} bytes")
    is_binary = data.startswith(_BINARY_STARTS)
    if unwrap is None:
        return _parsed(_read_binary if is_binary else _read_json, data)
    wrapped = _parsed(_read_wrapped_binary if is_binary else _read_wrapped_json, data)
    return _parsed(_read_binary, unwrap(wrapped))


def write(contents: Contents, wrap: Callable[[bytes], bytes] | None) -> str:
    """Writes a keyset as JSON. `wrap` encrypts it."""
    if wrap is None:
        keys = [_key_data_json(entry) | _key_json(entry) for entry in contents.entries]
        document: object = {"primaryKeyId": contents.primary_id, "key": keys}
    else:
        infos = [{"typeUrl": entry.type_url} | _key_json(entry) for entry in contents.entries]
        document = {
            "encryptedKeyset": base64.b64encode(wrap(_write_binary(contents))).decode(),
            "keysetInfo": {"primaryKeyId": contents.primary_id, "keyInfo": infos},
        }
    return json.dumps(document, indent=2)


def _parsed(parse: Callable[[bytes], _T], data: bytes) -> _T:
    try:
        return parse(data)
    except _protobuf.TooManyFields:
        problem = f"it has too many fields; {TOO_MANY_KEYS}"
    except json.JSONDecodeError as error:
        problem = (
            f"it is not binary, and as JSON it fails at line {error.lineno}, column {error.colno}"
        )
        if error.pos == 0:
            problem += "; pass the keyset itself, not its file's name or its base64"
    except UnicodeError:
        problem = "it has text that is not valid Unicode"
    except RecursionError:
        problem = "its JSON is nested too deeply"
    except ValueError as error:
        problem = str(error)
    # Raised out here, it has no context. The errors of json and of codecs hold the whole input.
    raise ValueError(f"cannot read the keyset: {problem}")


def _read_binary(data: bytes) -> Contents:
    keyset = _protobuf.Message(data, MAX_KEYS + 1)
    if not keyset.integer(1) and (keyset.repeated(3) or _is_one_opaque_key(keyset)):
        raise ValueError("it is wrapped or damaged; a wrapped keyset needs wrapping_key")
    entries = tuple(_read_binary_key(key) for key in keyset.repeated(2))
    return Contents(keyset.integer(1), entries)


def _is_one_opaque_key(keyset: _protobuf.Message) -> bool:
    """An `EncryptedKeyset` has its ciphertext in the field where a `Keyset` has its keys."""
    return len(keyset.repeated(2)) == 1 and b"type.googleapis.com/" not in keyset.string(2)


def _read_binary_key(data: bytes) -> Entry:
    key = _protobuf.Message(data)
    key_data = key.message(1)
    return Entry(
        key.integer(3),
        _member(Status, "status", key.integer(2)),
        _member(Prefix, "outputPrefixType", key.integer(4)),
        key_data.string(1).decode(),
        key_data.string(2),
        _member(MaterialType, "keyMaterialType", key_data.integer(3)),
    )


def _read_wrapped_binary(data: bytes) -> bytes:
    message = _protobuf.Message(data, MAX_KEYS + 1)
    if message.integer(1):
        raise ValueError("it is not wrapped, but wrapping_key was given")
    return message.string(2)


def _write_binary(contents: Contents) -> bytes:
    def key(entry: Entry) -> bytes:
        key_data = _protobuf.write(
            (1, entry.type_url.encode()), (2, entry.value), (3, entry.material_type)
        )
        return _protobuf.write(
            (1, key_data), (2, entry.status), (3, entry.key_id), (4, entry.prefix)
        )

    return _protobuf.write((1, contents.primary_id), *((2, key(e)) for e in contents.entries))


def _read_json(data: bytes) -> Contents:
    keyset = _load(data)
    if "encryptedkeyset" in keyset:
        raise ValueError("it is wrapped, so it needs wrapping_key")
    keys = _field(keyset, "key", list, [])
    if len(keys) > MAX_KEYS:
        raise ValueError(TOO_MANY_KEYS)
    return Contents(_key_id(keyset, "primaryKeyId"), tuple(_read_json_key(key) for key in keys))


def _read_json_key(key: object) -> Entry:
    if not isinstance(key, dict):
        raise ValueError("a key is not a JSON object")
    key_data = _field(key, "keyData", dict, {})
    return Entry(
        _key_id(key, "keyId"),
        _json_member(Status, key, "status"),
        _json_member(Prefix, key, "outputPrefixType"),
        _field(key_data, "typeUrl", str, "").encode().decode(),  # Refuses lone surrogates.
        _base64(key_data, "value"),
        _json_member(MaterialType, key_data, "keyMaterialType"),
    )


def _read_wrapped_json(data: bytes) -> bytes:
    message = _load(data)
    if "encryptedkeyset" not in message:
        raise ValueError("it is not wrapped, but wrapping_key was given")
    return _base64(message, "encryptedKeyset")


def _key_json(entry: Entry) -> dict[str, object]:
    return {
        "status": entry.status.name,
        "keyId": entry.key_id,
        "outputPrefixType": entry.prefix.name,
    }


def _key_data_json(entry: Entry) -> dict[str, object]:
    key_data = {
        "typeUrl": entry.type_url,
        "value": base64.b64encode(entry.value).decode(),
        "keyMaterialType": entry.material_type.name,
    }
    return {"keyData": key_data} if entry.type_url or entry.value else {}


def _load(data: bytes) -> dict[str, Any]:
    """The top object. Names are folded, since `keyId` may also be written `key_id`."""

    def folded(pairs: list[tuple[str, object]]) -> dict[str, object]:
        fields = {name.replace("_", "").lower(): value for name, value in pairs}
        if len(fields) != len(pairs):
            raise ValueError("a JSON object names one field twice")
        return fields

    if data.count(b"{") + data.count(b"[") > _MAX_BRACKETS:
        raise ValueError(f"it has too many objects and arrays; {TOO_MANY_KEYS}")
    document = json.loads(data, object_pairs_hook=folded)
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def _field(fields: dict[str, Any], name: str, kind: Any, default: object) -> Any:
    value = fields.get(name.lower())
    if value is None:
        return default
    if not isinstance(value, kind) or isinstance(value, bool):
        raise ValueError(f"{name} has the wrong JSON type")
    return value


def _key_id(fields: dict[str, Any], name: str) -> int:
    value = _field(fields, name, int | str, 0)
    if isinstance(value, str) and value.isdecimal() and len(value) <= 10:
        value = int(value)
    # Tink for Java used to write ids as signed numbers.
    if not isinstance(value, int) or not -(2**31) <= value < 2**32:
        raise ValueError(f"{name} is not a number of 32 bits")
    return value % 2**32


def _base64(fields: dict[str, Any], name: str) -> bytes:
    """The JSON form of protobuf allows either alphabet, with or without padding."""
    text = _field(fields, name, str, "")
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise ValueError(f"{name} is not base64") from None


def _json_member(enum: type[_E], fields: dict[str, Any], name: str) -> _E:
    return _member(enum, name, _field(fields, name, int | str, 0))


def _member(enum: type[_E], name: str, value: int | str) -> _E:
    wanted = value.upper() if isinstance(value, str) else value
    for member in enum:
        if wanted in (member.name, member.value):
            return member
    raise ValueError(f"a key's {name} is not one of {', '.join(enum.__members__)}")
