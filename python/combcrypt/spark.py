"""Column functions for PySpark 4.1 or later, built on Arrow UDFs.

Each keyed function takes `load_key`, a function that makes the key. Spark sends that function
to the executors, where each task calls it once. So the key is in no query plan or log, and if
the function reads it on the executor, it does not pass through the driver either:

    def load_key():
        return combcrypt.Aead("aes-256-gcm", Path("/run/secrets/column-key").read_bytes())

    frame.select(combcrypt.spark.encrypt("email", load_key, aad="user_id"))

As everywhere in PySpark, a str is a column's name. Columns must be strings or binary.
"""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]

import combcrypt
from combcrypt import Aead, Fernet, Mac, RowError
from combcrypt._columns import OnError
from combcrypt._objects import type_name
from combcrypt.hazmat import Cipher, JweCbcHmac

__all__ = ["decrypt", "encrypt", "hash", "sign", "verify"]


def encrypt(
    column: Column | str,
    load_key: Callable[[], Aead | Fernet | Cipher | JweCbcHmac],
    *,
    aad: Column | str | None = None,
) -> Column:
    """The key's `encrypt`. With GCM, CBC or ECB, Spark's `aes_decrypt` opens the result.

    Spark is told that the result is random, so that it never computes one row twice in a query.
    """
    return _keyed("encrypt", "binary", load_key, {"column": column, "aad": aad})


def decrypt(
    column: Column | str,
    load_key: Callable[[], Aead | Fernet | Cipher | JweCbcHmac],
    *,
    aad: Column | str | None = None,
    on_error: OnError = "raise",
) -> Column:
    """The key's `decrypt`. A bad row fails the query or, with `on_error="null"`, becomes null."""
    columns = {"column": column, "aad": aad}
    return _keyed("decrypt", "binary", load_key, columns, on_error=on_error)


def sign(column: Column | str, load_key: Callable[[], Mac]) -> Column:
    """The key's `sign`."""
    return _keyed("sign", "binary", load_key, {"column": column})


def verify(column: Column | str, load_key: Callable[[], Mac], *, tags: Column | str) -> Column:
    """The key's `verify`."""
    return _keyed("verify", "boolean", load_key, {"column": column, "tags": tags})


def hash(algorithm: str, column: Column | str, *, hex: bool = False) -> Column:
    """`combcrypt.hash`."""
    combcrypt.hash(algorithm, [])  # A wrong name fails here, and not on an executor.

    def digest(values: pa.Array) -> pa.Array:  # type: ignore[type-arg]
        return combcrypt.hash(algorithm, values, hex=hex)

    return _udf("hash", "string" if hex else "binary", digest, [column])


def _keyed(
    method: str,
    result_type: str,
    load_key: Callable[[], object],
    columns: dict[str, Column | str | None],
    **options: object,
) -> Column:
    if not callable(load_key):
        raise TypeError(f"load_key must be a function that makes a key, not {type_name(load_key)}")
    given = {name: column for name, column in columns.items() if column is not None}
    names = list(given)
    loaded: list[object] = []

    def run(*arrays: pa.Array) -> pa.Array:  # type: ignore[type-arg]
        if not loaded:
            loaded.append(load_key())
        arguments = dict(zip(names, arrays, strict=True))
        try:
            result: pa.Array[Any] = getattr(loaded[0], method)(**arguments, **options)
        except RowError as error:
            # A position within one of Spark's batches would mislead.
            raise ValueError(f"cannot {method} a row: {error.reason}") from None
        return result

    return _udf(method, result_type, run, list(given.values()))


def _udf(
    name: str, result_type: str, function: Callable[..., Any], columns: list[Column | str]
) -> Column:
    function.__name__ = f"combcrypt_{name}"
    udf = arrow_udf(function, result_type)
    result: Column = (udf.asNondeterministic() if name == "encrypt" else udf)(*columns)
    return result
