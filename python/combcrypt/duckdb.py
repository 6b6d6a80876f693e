"""SQL functions for DuckDB. The key stays in Python, out of the SQL text and the database.

    combcrypt.duckdb.register(db, keys, "pii")
    db.sql("SELECT pii_encrypt(email, id) FROM customers")

Each function is a temporary macro around an Arrow UDF. The macro tells the UDF the SQL type of
each argument, because DuckDB hands a UUID over as text, and a HUGEINT as a decimal.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from combcrypt import Keyset, Mac, _versions
from combcrypt._columns import Encoding, OnError
from combcrypt._engines import run_batch, token_lists
from combcrypt._objects import type_name
from combcrypt._tables import EncryptingKey

_versions.require("duckdb", __name__)
_versions.require("pyarrow", __name__)

import duckdb  # noqa: E402
import pyarrow as pa  # noqa: E402

__all__ = ["register"]

# What a UDF gets for each argument of its macro: the value, its type, and its exact form.
_ARGUMENT = """{0}, typeof({0}), CASE
    WHEN typeof({0}) = 'UUID' THEN unhex(replace({0}::VARCHAR, '-', ''))
    WHEN typeof({0}) IN ('HUGEINT', 'UHUGEINT') THEN encode({0}::VARCHAR) END"""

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


class _Function(NamedTuple):
    name: str
    result_type: str
    run: Callable[..., Any]
    # The parameters of each form in which it can be called. They are the method's own.
    forms: list[tuple[str, ...]]
    is_random: bool = False
    # What the macro does with the UDF's result.
    finish: str = "{}"


def register(
    connection: duckdb.DuckDBPyConnection,
    key: EncryptingKey | Mac,
    name: str,
    *,
    encoding: Encoding = None,
    on_error: OnError = "raise",
    decimal_scale: int = 18,
) -> list[str]:
    """Adds the key's methods to `connection` as `{name}_encrypt` and so on, and lists their names.

    They take a value and an optional `aad`, of any type; `{name}_verify` takes a value and its tag.
    `{name}_decrypt` gives a BLOB, and `{name}_decrypt_varchar`, `_bigint`, `_date` and others give
    that type. `{name}_decrypt_decimal` gives DECIMAL(38, `decimal_scale`).

    With `encoding`, ciphertexts and tags are text. With `on_error="null"`, a row that does not
    decrypt is NULL, and the query goes on. Registering a name again replaces its key.
    """
    if not isinstance(key, EncryptingKey | Mac):
        raise TypeError(f"key must be one of combcrypt's keys, not {type_name(key)}")
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("name must be ASCII letters, digits and underscores, and no digit first")
    if not isinstance(decimal_scale, int) or not 0 <= decimal_scale <= 38:
        raise ValueError(f"decimal_scale must be 0 to 38, not {decimal_scale!r}")
    if key._has_key_column:
        raise ValueError("DuckDB reorders rows, so it cannot use a column with a key for each row")

    if key._signs:
        functions = list(_mac_functions(key, encoding))
    else:
        functions = list(_cipher_functions(key, encoding, on_error, decimal_scale))
    if isinstance(key, Keyset):
        functions += _keyset_functions(key, encoding, on_error)
    for function in functions:
        # A wrong option fails here, and not in a query.
        function.run(**dict.fromkeys(function.forms[0], pa.array([], pa.binary())))

    _remove(connection, name.lower())
    return [_create(connection, name.lower(), function) for function in functions]


def _stored_type(encoding: Encoding) -> str:
    return "VARCHAR" if encoding else "BLOB"


def _forms(key: Any) -> list[tuple[str, ...]]:
    return [("column",), ("column", "aad")] if key._takes_aad else [("column",)]


def _mac_functions(key: Any, encoding: Encoding) -> Iterator[_Function]:
    yield _Function(
        "sign", _stored_type(encoding), partial(key.sign, encoding=encoding), _forms(key)
    )
    yield _Function(
        "verify", "BOOLEAN", partial(key.verify, encoding=encoding), [("column", "tags")]
    )


def _cipher_functions(
    key: Any, encoding: Encoding, on_error: OnError, scale: int
) -> Iterator[_Function]:
    encrypt = partial(key.encrypt, encoding=encoding)
    yield _Function("encrypt", _stored_type(encoding), encrypt, _forms(key), not key._deterministic)
    decrypt = partial(key.decrypt, encoding=encoding, on_error=on_error)
    decimal = f"DECIMAL(38, {int(scale)})", pa.decimal128(38, scale)
    for end, (sql_type, dtype) in (_PLAINTEXT_TYPES | {"_decimal": decimal}).items():
        yield _Function(f"decrypt{end}", sql_type, partial(decrypt, dtype=dtype), _forms(key))
    as_uuid = partial(decrypt, dtype=pa.binary(16))
    yield _Function("decrypt_uuid", "BLOB", as_uuid, _forms(key), finish="hex({})::UUID")


def _keyset_functions(key: Keyset, encoding: Encoding, on_error: OnError) -> Iterator[_Function]:
    stored = _stored_type(encoding)
    yield _Function("key_id", "BIGINT", partial(key.key_ids, encoding=encoding), [("column",)])
    if not key._signs:
        reencrypt = partial(key.reencrypt, encoding=encoding, on_error=on_error)
        yield _Function("reencrypt", stored, reencrypt, _forms(key), not key._deterministic)
    if key._deterministic:
        tokens = partial(token_lists, key, encoding=encoding)
        yield _Function("tokens", f"{stored}[]", tokens, _forms(key))


def _create(connection: duckdb.DuckDBPyConnection, name: str, function: _Function) -> str:
    macro, udf = f"{name}_{function.name}", _udf_start(name) + function.name

    def run(*arrays: Any) -> Any:
        columns = [_exact(*arrays[at : at + 3]) for at in range(0, len(arrays), 3)]
        if pa.types.is_nested(columns[0].type):
            raise TypeError(f"{macro} takes single values; apply it to each field or element")
        arguments = dict(zip(function.forms[-1], columns, strict=False))
        return run_batch(function.name.partition("_")[0], function.run, arguments)

    options: dict[str, Any] = {
        "type": "arrow",
        # Lets a null reach the key, which warns if it loses a value, and lets a result be null.
        "null_handling": "special",
        # Otherwise a constant is encrypted once for all rows.
        "side_effects": function.is_random,
    }
    connection.create_function(udf, run, None, connection.sqltype(function.result_type), **options)

    def overload(form: tuple[str, ...]) -> str:
        names = ["value" if each == "column" else each for each in form]
        call = f"{udf}({', '.join(map(_ARGUMENT.format, names))})"
        return f"({', '.join(names)}) AS {function.finish.format(call)}"

    overloads = ", ".join(map(overload, function.forms))
    connection.execute(f"CREATE OR REPLACE TEMPORARY MACRO {macro}{overloads}")
    return macro


def _udf_start(name: str) -> str:
    # No name has a dollar sign, so none of these begins another.
    return f"combcrypt${name}$"


def _remove(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    """Removes what an earlier call registered, so that nothing is left that uses the old key."""
    query = (
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE starts_with(function_name, ?)"
    )
    for (udf,) in connection.execute(query, [_udf_start(name)]).fetchall():
        connection.remove_function(udf)
        connection.execute(f'DROP MACRO IF EXISTS temp."{name}_{udf.rpartition("$")[2]}"')


def _exact(values: Any, sql_types: Any, exact: Any) -> Any:
    """The values in the Arrow type that other engines give them."""
    sql_type = sql_types[0].as_py() if len(sql_types) else ""
    if sql_type == "UUID":
        return exact
    if sql_type == "BOOLEAN" and values.type == pa.int8():  # Older versions, when lossless.
        return values.cast(pa.bool_())
    if sql_type in ("HUGEINT", "UHUGEINT"):
        try:
            return exact.cast(pa.string()).cast(pa.int64())
        except pa.ArrowInvalid:
            raise ValueError(f"a {sql_type} must fit in a BIGINT, or be cast") from None
    # Names of fields are quoted or followed by a space, and values of enums are quoted.
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", sql_type)
    if lossy := re.search(r"\b(U?HUGEINT|TIME WITH TIME ZONE)(?! \w)", unquoted):
        raise TypeError(f"cast the {lossy[1]} in {sql_type} to another type first")
    if re.search(r"\bUUID\b", unquoted):
        with _lossless().cursor() as cursor:
            typed = duckdb.ColumnExpression("v").cast(cursor.sqltype(sql_type))
            return pa.table(cursor.from_arrow(pa.table({"v": values})).select(typed)).column(0)
    return values


@cache
def _lossless() -> duckdb.DuckDBPyConnection:
    """A database of our own, since the setting would change all of the caller's Arrow results."""
    return duckdb.connect(config={"arrow_lossless_conversion": True, "threads": 1})
