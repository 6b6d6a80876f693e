import duckdb
from combcrypt import Mac
from combcrypt._columns import Encoding, OnError
from combcrypt._tables import EncryptingKey

def register(connection: duckdb.DuckDBPyConnection, key: EncryptingKey | Mac, name: str, *, encoding: Encoding = None, on_error: OnError = 'raise', decimal_scale: int = 18) -> list[str]: ...
