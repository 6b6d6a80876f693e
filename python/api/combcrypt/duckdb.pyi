import duckdb
from collections.abc import Callable
from combcrypt import Mac
from combcrypt._columns import Encoding, OnError
from combcrypt._tables import EncryptingKey
from typing import Any, NamedTuple

class _Function(NamedTuple):
    name: str
    result_type: str
    run: Callable[..., Any]
    forms: list[tuple[str, ...]]
    is_random: bool
    finish: str

def register(connection: duckdb.DuckDBPyConnection, key: EncryptingKey | Mac, name: str, *, encoding: Encoding = None, on_error: OnError = 'raise', decimal_scale: int = 18) -> list[str]: ...
