"""Column functions for PySpark 3.5 or later: Arrow UDFs from 4.1, and pandas UDFs before.

Each keyed function takes `load_key`, a function that makes the key. Spark sends that function
to the executors, where each task calls it once. So the key is in no query plan or log, and if
the function reads it on the executor, it does not pass through the driver either:

    def load_key():
        return combcrypt.Keyset.from_tink(Path("/run/secrets/keyset.json").read_bytes())

    frame.select(combcrypt.spark.encrypt("email", load_key, aad="user_id"))

For a key in each row, name a column as `key_column`. `load_key` is then called for each batch,
with that column's values: `lambda keys: combcrypt.Aead("aes-256-gcm", keys)`.

As everywhere in PySpark, a str is a column's name. Spark must know the type of a result before
it sees the input, so an array, a map or a struct needs its plaintext's type as `dtype`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import combcrypt
from combcrypt import Keyset, Mac, _versions
from combcrypt._columns import Encoding, OnError
from combcrypt._engines import run_batch, token_lists
from combcrypt._objects import type_name
from combcrypt._tables import EncryptingKey

_versions.require("pyspark", __name__)
_versions.require("pyarrow", __name__)

from pyspark.sql import Column, SparkSession, functions, types  # noqa: E402
from pyspark.sql.pandas.functions import pandas_udf  # noqa: E402
from pyspark.sql.pandas.types import to_arrow_type  # noqa: E402

from combcrypt import _spark_pandas  # noqa: E402

__all__ = ["decrypt", "encrypt", "hash", "key_ids", "reencrypt", "sign", "tokens", "verify"]

_LoadCipher: TypeAlias = Callable[..., EncryptingKey]
_LoadMac: TypeAlias = Callable[..., Keyset | Mac]


def encrypt(
    column: Column | str,
    load_key: _LoadCipher,
    *,
    aad: Column | str | None = None,
    key_column: Column | str | None = None,
    dtype: types.DataType | str | None = None,
    encoding: Encoding = None,
    deterministic: bool = False,
) -> Column:
    """The key's `encrypt`. Spark's `aes_decrypt` opens what a single GCM, CBC or ECB key writes.

    Spark is told that the result is random, so that it never computes one row twice in a query.
    For SIV, pass `deterministic=True`: Spark can then push filters past the call, and join on it.
    The driver never loads the key, so it cannot tell; the executors check the claim.
    """
    columns = {"column": column, "aad": aad, "key": key_column}
    result_type = _with_leaves(dtype, _stored_type(encoding))
    return _keyed("encrypt", result_type, load_key, columns, deterministic, encoding=encoding)


def decrypt(
    column: Column | str,
    load_key: _LoadCipher,
    *,
    aad: Column | str | None = None,
    key_column: Column | str | None = None,
    dtype: types.DataType | str | None = None,
    encoding: Encoding = None,
    on_error: OnError = "raise",
) -> Column:
    """The key's `decrypt`, giving binary or `dtype`, such as "string" or "decimal(12,2)".

    A bad row fails the query or, with `on_error="null"`, becomes null.
    """
    columns = {"column": column, "aad": aad, "key": key_column}
    result_type = types.BinaryType() if dtype is None else _parsed(dtype)
    options = {
        "dtype": None if dtype is None else _arrow_type(result_type),
        "encoding": encoding,
        "on_error": on_error,
    }
    return _keyed("decrypt", result_type, load_key, columns, True, **options)


def reencrypt(
    column: Column | str,
    load_key: Callable[[], Keyset],
    *,
    aad: Column | str | None = None,
    dtype: types.DataType | str | None = None,
    encoding: Encoding = None,
    on_error: OnError = "raise",
    deterministic: bool = False,
) -> Column:
    """The keyset's `reencrypt`. `deterministic` is as in `encrypt`."""
    result_type = _with_leaves(dtype, _stored_type(encoding))
    columns, options = {"column": column, "aad": aad}, {"encoding": encoding, "on_error": on_error}
    return _keyed("reencrypt", result_type, load_key, columns, deterministic, **options)


def sign(
    column: Column | str,
    load_key: _LoadMac,
    *,
    key_column: Column | str | None = None,
    dtype: types.DataType | str | None = None,
    encoding: Encoding = None,
) -> Column:
    """The key's `sign`."""
    columns = {"column": column, "key": key_column}
    result_type = _with_leaves(dtype, _stored_type(encoding))
    return _keyed("sign", result_type, load_key, columns, True, encoding=encoding)


def verify(
    column: Column | str,
    load_key: _LoadMac,
    *,
    tags: Column | str,
    key_column: Column | str | None = None,
    dtype: types.DataType | str | None = None,
    encoding: Encoding = None,
) -> Column:
    """The key's `verify`."""
    columns = {"column": column, "tags": tags, "key": key_column}
    result_type = _with_leaves(dtype, types.BooleanType())
    return _keyed("verify", result_type, load_key, columns, True, encoding=encoding)


def key_ids(
    column: Column | str, load_key: Callable[[], Keyset], *, encoding: Encoding = None
) -> Column:
    """The keyset's `key_ids`."""
    return _keyed(
        "key_ids", types.LongType(), load_key, {"column": column}, True, encoding=encoding
    )


def tokens(
    column: Column | str,
    load_key: Callable[[], Keyset],
    *,
    aad: Column | str | None = None,
    encoding: Encoding = None,
) -> Column:
    """The keyset's `tokens`, as an array in each row, with the primary key's first."""
    columns, result_type = {"column": column, "aad": aad}, types.ArrayType(_stored_type(encoding))
    return _keyed("tokens", result_type, load_key, columns, True, encoding=encoding)


def hash(
    algorithm: str,
    column: Column | str,
    *,
    hex: bool = False,
    dtype: types.DataType | str | None = None,
    encoding: Encoding = None,
) -> Column:
    """`combcrypt.hash`."""
    digest = partial(combcrypt.hash, algorithm, hex=hex, encoding=encoding)
    digest([])  # A wrong name fails here, and not on an executor.
    result_type = _with_leaves(dtype, _stored_type("hex" if hex else encoding))
    return _udf("hash", result_type, digest, [column], deterministic=True)


def _keyed(
    method: str,
    result_type: types.DataType,
    load_key: Callable[..., object],
    columns: dict[str, Column | str | None],
    deterministic: bool,
    /,
    **options: object,
) -> Column:
    if not callable(load_key):
        raise TypeError(f"load_key must be a function that makes a key, not {type_name(load_key)}")
    given = {name: column for name, column in columns.items() if column is not None}
    names = list(given)
    loaded: list[object] = []

    def run(*arrays: Any) -> Any:
        arguments = dict(zip(names, arrays, strict=True))
        if "key" in arguments:
            loaded[:] = [load_key(arguments.pop("key"))]
        elif not loaded:
            loaded.append(load_key())
        return run_batch(method, _method(loaded[0], method, deterministic), arguments | options)

    return _udf(method, result_type, run, list(given.values()), deterministic)


def _method(key: Any, name: str, deterministic: bool) -> Callable[..., Any]:
    if isinstance(key, str | bytes) or not hasattr(key, name):
        raise TypeError(f"load_key must return a key that has {name}, not {type_name(key)}")
    if name.endswith("encrypt") and deterministic and not key._deterministic:
        raise ValueError(f"deterministic=True, but {key.algorithm} draws a nonce for each row")
    return partial(token_lists, key) if name == "tokens" else getattr(key, name)


def _udf(
    name: str,
    result_type: types.DataType,
    function: Callable[..., Any],
    columns: list[Column | str],
    deterministic: bool,
) -> Column:
    expected = _arrow_type(result_type)

    def checked(*arrays: Any) -> Any:
        result = function(*arrays)
        if result.type.num_fields != expected.num_fields:
            raise TypeError(f"{name} needs the type of an array, a map or a struct as dtype")
        return result

    def call(make: Any, run: Any, run_type: types.DataType, arguments: list[Any]) -> Column:
        # Spark would choose the kind of UDF from annotations, and a lambda has none.
        plain = lambda *values: run(*values)  # noqa: E731
        plain.__name__ = f"combcrypt_{name}"
        udf = make(plain, run_type)
        result: Column = (udf if deterministic else udf.asNondeterministic())(*arguments)
        return result

    if hasattr(functions, "arrow_udf"):
        return call(functions.arrow_udf, checked, result_type, columns)
    _versions.require("pandas", __name__)
    return _spark_pandas.apply(partial(call, pandas_udf), checked, result_type, columns)


def _arrow_type(kind: types.DataType) -> Any:
    """Newer versions must be told a time zone for timestamps, and older ones assume UTC."""
    takes_zone = "timezone" in inspect.signature(to_arrow_type).parameters
    return to_arrow_type(kind, timezone="UTC") if takes_zone else to_arrow_type(kind)


def _stored_type(encoding: Encoding) -> types.DataType:
    combcrypt.hash("sha256", [], encoding=encoding)  # Checks the name on the driver.
    return types.StringType() if encoding else types.BinaryType()


def _parsed(dtype: types.DataType | str) -> types.DataType:
    if not isinstance(dtype, types.DataType | str):
        raise TypeError(f"dtype must be a Spark type or its name, not {type_name(dtype)}")
    # A cast also turns varchar into string, and works under Spark Connect.
    typed = SparkSession.active().range(0).select(functions.lit(None).cast(dtype))
    return typed.schema[0].dataType


def _with_leaves(dtype: types.DataType | str | None, leaf: types.DataType) -> types.DataType:
    """The type of a result: that of the input, with each leaf replaced."""

    def replaced(kind: types.DataType) -> types.DataType:
        if isinstance(kind, types.ArrayType):
            return types.ArrayType(replaced(kind.elementType))
        if isinstance(kind, types.MapType):
            return types.MapType(replaced(kind.keyType), replaced(kind.valueType))
        if isinstance(kind, types.StructType):
            return types.StructType([types.StructField(f.name, replaced(f.dataType)) for f in kind])
        return leaf

    return leaf if dtype is None else replaced(_parsed(dtype))
