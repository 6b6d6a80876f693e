"""Encrypts, authenticates and hashes whole columns, with the rows side by side in vector lanes.

    >>> import combcrypt
    >>> key = combcrypt.Aead("aes-128-gcm", bytes(16))
    >>> sealed = key.encrypt(["alice", None], aad=["row 1", "row 2"])
    >>> key.decrypt(sealed, aad=["row 1", "row 2"])
    [b'alice', None]

A column is a list of bytes or str, a pyarrow array, or a Polars or pandas Series, and a result
is of the same kind. Text is read as UTF-8. A row with a null in any argument gives a null.
Every call releases the GIL, and `threads` spreads a large column over cores.
"""

from combcrypt import _native, hazmat
from combcrypt._errors import RowError
from combcrypt._fernet import Fernet
from combcrypt._hash import hash
from combcrypt._keys import Aead, Mac

__all__ = ["Aead", "Fernet", "Mac", "RowError", "hash", "hazmat"]
__version__: str = _native.VERSION
