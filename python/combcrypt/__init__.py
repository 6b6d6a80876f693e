"""Encrypts, authenticates and hashes whole columns, with the rows side by side in vector lanes.

    >>> import combcrypt
    >>> keys = combcrypt.Keyset.generate()
    >>> sealed = keys.encrypt(["alice", None], aad=[1, 2])
    >>> keys.decrypt(sealed, aad=[1, 2], dtype=str)
    ['alice', None]

A column is a list, a pyarrow array, a Polars or pandas Series, or a Polars expression, and a
result is of the same kind. It holds bytes, text, numbers, dates or times, or lists or structs of
them. A row with a null in any argument gives a null. `encrypt_table` takes whole tables.
Every call releases the GIL, and `threads` spreads a large column over cores.
"""

from combcrypt import _native, hazmat
from combcrypt._cobblestone import Cobblestone
from combcrypt._errors import RowError
from combcrypt._fernet import Fernet
from combcrypt._hash import hash
from combcrypt._kdf import hkdf, hkdf_expand, hkdf_extract, pbkdf2
from combcrypt._keys import Aead, Mac
from combcrypt._keyset import Keyset
from combcrypt._tables import decrypt_table, encrypt_table

__all__ = [
    "Aead",
    "Cobblestone",
    "Fernet",
    "Keyset",
    "Mac",
    "RowError",
    "decrypt_table",
    "encrypt_table",
    "hash",
    "hazmat",
    "hkdf",
    "hkdf_expand",
    "hkdf_extract",
    "pbkdf2",
]
__version__: str = _native.VERSION
