"""Fernet tokens."""

from __future__ import annotations

import base64
import time
from functools import partial

from combcrypt import _native
from combcrypt._columns import Bytes, ColumnT, OnError, apply, at_least, type_name
from combcrypt._keys import _Key


class Fernet(_Key):
    """A key for Fernet tokens, as pyca/cryptography writes and reads them.

    `key` is 32 bytes in URL-safe base64, as `cryptography.fernet.Fernet.generate_key` gives.
    """

    def __init__(self, key: Bytes | str) -> None:
        if not isinstance(key, Bytes | str):
            raise TypeError(f"key must be bytes or str, not {type_name(key)}")
        try:
            both = base64.urlsafe_b64decode(key)
        except ValueError:
            both = b""
        if len(both) != 32:
            raise ValueError("a Fernet key is 32 bytes in URL-safe base64")
        self._native = _native.Fernet(both[16:], both[:16])
        super().__init__("fernet")

    def encrypt(self, column: ColumnT, *, threads: int = 1) -> ColumnT:
        """Gives each row's token as bytes. A token shows the time at which it was made."""
        return apply(partial(self._native.encrypt, int(time.time())), column, threads)

    def decrypt(
        self,
        column: ColumnT,
        *,
        ttl: int | None = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Opens tokens, giving bytes.

        With `ttl`, a token fails if it is older than that many seconds, or dated more than 60
        ahead. The first row that fails raises `RowError`; with `on_error="null"`, each becomes
        null.
        """
        ttl = None if ttl is None else at_least(0, "ttl", ttl)
        operation = partial(self._native.decrypt, int(time.time()), ttl)
        return apply(operation, column, threads, on_error)
