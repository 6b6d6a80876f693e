"""Which SQL functions a key has in DuckDB. `duckdb.py` adds them to a connection."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from combcrypt._columns import Encoding, OnError
from combcrypt._engines import token_lists
from combcrypt._keyset import Keyset

# The end of a decrypting function's name, with the type of its result in SQL and in Arrow.
_PLAINTEXT_TYPES: dict[str, tuple[str, Any]] = {
    "": ("BLOB", None),
    "_varchar": ("VARCHAR", pa.string()),
    "_boolean": ("BOOLEAN", pa.bool_()),
    "_bigint": ("BIGINT", pa.int64()),
    "_ubigint": ("UBIGINT", pa.uint64()),
    "_double": ("DOUBLE", pa.float64()),
    "_date": ("DATE", pa.date32()),
    "_time": ("TIME", pa.time64("us")),
    "_timestamp": ("TIMESTAMP", pa.timestamp("us")),
    "_timestamp_ns": ("TIMESTAMP_NS", pa.timestamp("ns")),
    "_timestamptz": ("TIMESTAMPTZ", pa.timestamp("us", "UTC")),
    "_interval": ("INTERVAL", pa.duration("us")),
}


class Function(NamedTuple):
    name: str
    result_type: str
    run: Callable[..., Any]
    # The parameters of each form in which it can be called. They are the method's own.
    forms: list[tuple[str, ...]]
    is_random: bool = False
    # What the macro does with the UDF's result.
    finish: str = "{}"


def functions_of(
    key: Any, encoding: Encoding, on_error: OnError, decimal_scale: int
) -> list[Function]:
    if key._signs:
        functions = list(_mac_functions(key, encoding))
    else:
        functions = list(_cipher_functions(key, encoding, on_error, decimal_scale))
    if isinstance(key, Keyset):
        functions += _keyset_functions(key, encoding, on_error)
    return functions


def _stored_type(encoding: Encoding) -> str:
    return "VARCHAR" if encoding else "BLOB"


def _forms(key: Any) -> list[tuple[str, ...]]:
    return [("column",), ("column", "aad")] if key._takes_aad else [("column",)]


def _mac_functions(key: Any, encoding: Encoding) -> Iterator[Function]:
    yield Function(
        "sign", _stored_type(encoding), partial(key.sign, encoding=encoding), _forms(key)
    )
    yield Function(
        "verify", "BOOLEAN", partial(key.verify, encoding=encoding), [("column", "tags")]
    )


def _cipher_functions(
    key: Any, encoding: Encoding, on_error: OnError, scale: int
) -> Iterator[Function]:
    encrypt = partial(key.encrypt, encoding=encoding)
    yield Function("encrypt", _stored_type(encoding), encrypt, _forms(key), not key._deterministic)
    decrypt = partial(key.decrypt, encoding=encoding, on_error=on_error)
    decimal = f"DECIMAL(38, {int(scale)})", pa.decimal128(38, scale)
    for end, (sql_type, dtype) in (_PLAINTEXT_TYPES | {"_decimal": decimal}).items():
        yield Function(f"decrypt{end}", sql_type, partial(decrypt, dtype=dtype), _forms(key))
    as_uuid = partial(decrypt, dtype=pa.binary(16))
    yield Function("decrypt_uuid", "BLOB", as_uuid, _forms(key), finish="hex({})::UUID")


def _keyset_functions(key: Keyset, encoding: Encoding, on_error: OnError) -> Iterator[Function]:
    stored = _stored_type(encoding)
    yield Function("key_ids", "BIGINT", partial(key.key_ids, encoding=encoding), [("column",)])
    if not key._signs:
        reencrypt = partial(key.reencrypt, encoding=encoding, on_error=on_error)
        yield Function("reencrypt", stored, reencrypt, _forms(key), not key._deterministic)
    if key._deterministic:
        tokens = partial(token_lists, key, encoding=encoding)
        yield Function("tokens", f"{stored}[]", tokens, _forms(key))
