from collections.abc import Iterable
from combcrypt._cobblestone import Cobblestone
from combcrypt._columns import Encoding, OnError
from combcrypt._fernet import Fernet
from combcrypt._keys import Aead
from combcrypt._keyset import Keyset
from combcrypt.hazmat import Cipher, CtrHmac, JweCbcHmac
from typing import Any, TypeAlias, TypeVar

TableT = TypeVar('TableT')
EncryptingKey: TypeAlias = Keyset | Aead | Cobblestone | Fernet | Cipher | CtrHmac | JweCbcHmac
Names: TypeAlias = str | Iterable[str]

def encrypt_table(table: TableT, key: EncryptingKey, *, columns: Names, bind: Names | None = None, encoding: Encoding = None, threads: int = 1) -> TableT: ...
def decrypt_table(table: TableT, key: EncryptingKey, *, columns: Names | None = None, bind: Names | None = None, schema: Any = None, encoding: Encoding = None, on_error: OnError = 'raise', threads: int = 1) -> TableT: ...
