"""SQL functions for DuckDB. The key stays in Python, out of the SQL text and the database.

    combcrypt.duckdb.register(db, keys, "pii")
    db.sql("SELECT pii_encrypt(email, id) FROM customers")

Each function is a temporary macro around an Arrow UDF. The macro tells the UDF the SQL type of
each argument, because DuckDB hands a UUID over as text, and a HUGEINT as a decimal.
"""

from __future__ import annotations

import re
import uuid
from functools import cache
from typing import Any

from combcrypt import Mac, _versions
from combcrypt._columns import Encoding, OnError
from combcrypt._engines import run_batch
from combcrypt._objects import type_name
from combcrypt._tables import EncryptingKey

_versions.require("duckdb", __name__)
_versions.require("pyarrow", __name__)

import duckdb  # noqa: E402
import pyarrow as pa  # noqa: E402

from combcrypt._duckdb_functions import Function, functions_of  # noqa: E402

__all__ = ["register"]

# What a UDF gets for each argument of its macro: the value, its type, and its exact form.
_ARGUMENT = """{0}, typeof({0}), CASE
    WHEN typeof({0}) = 'UUID' THEN unhex(replace({0}::VARCHAR, '-', ''))
    WHEN typeof({0}) IN ('HUGEINT', 'UHUGEINT', 'BIGNUM', 'VARINT')
    THEN encode({0}::VARCHAR) END"""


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
    Each cursor and each other connection needs a call of its own.
    """
    if not isinstance(key, EncryptingKey | Mac):
        raise TypeError(f"key must be one of combcrypt's keys, not {type_name(key)}")
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("name must be ASCII letters, digits and underscores, and no digit first")
    if not isinstance(decimal_scale, int) or not 0 <= decimal_scale <= 38:
        raise ValueError(f"decimal_scale must be 0 to 38, not {decimal_scale!r}")
    if key._has_key_column:
        raise ValueError("DuckDB reorders rows, so it cannot use a column with a key for each row")

    functions = functions_of(key, encoding, on_error, decimal_scale)
    for function in functions:
        # A wrong option fails here, and not in a query.
        function.run(**dict.fromkeys(function.forms[0], pa.array([], pa.binary())))

    _remove(connection, name.lower())
    return [_create(connection, name.lower(), function) for function in functions]


def _create(connection: duckdb.DuckDBPyConnection, name: str, function: Function) -> str:
    macro = f"{name}_{function.name}"
    # A macro belongs to one connection, but all connections to a database share the names of UDFs.
    udf = f"{_udf_start(name)}{function.name}${uuid.uuid4().hex}"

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
    """Removes what this connection registered earlier, so that nothing uses the old key."""
    query = """SELECT DISTINCT function_name, regexp_extract(macro_definition, $udf)
        FROM duckdb_functions()
        WHERE database_name = 'temp' AND regexp_matches(macro_definition, $udf)"""
    pattern = re.escape(_udf_start(name)) + r"\w+\$[0-9a-f]{32}"
    for macro, udf in connection.execute(query, {"udf": pattern}).fetchall():
        connection.remove_function(udf)
        connection.execute(f'DROP MACRO IF EXISTS temp."{macro}"')


def _exact(values: Any, sql_types: Any, exact: Any) -> Any:
    """The values in the Arrow type that other engines give them."""
    sql_type = sql_types[0].as_py() if len(sql_types) else ""
    if sql_type == "UUID":
        return exact
    if sql_type == "BOOLEAN" and values.type == pa.int8():  # Older versions, when lossless.
        return values.cast(pa.bool_())
    if sql_type in ("HUGEINT", "UHUGEINT", "BIGNUM", "VARINT"):  # VARINT is BIGNUM's old name.
        try:
            return exact.cast(pa.string()).cast(pa.int64())
        except pa.ArrowInvalid:
            raise ValueError(f"a {sql_type} must fit in a BIGINT, or be cast") from None
    # Names of fields are quoted or followed by a space, and values of enums are quoted.
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", sql_type)
    if lossy := re.search(
        r"\b(U?HUGEINT|BIGNUM|VARINT|BIT|TIME WITH TIME ZONE)\b(?! \w)", unquoted
    ):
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
