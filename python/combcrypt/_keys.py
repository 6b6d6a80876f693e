"""Authenticated encryption and MACs, and what all keys have in common."""

from __future__ import annotations

from typing import NoReturn

from combcrypt import _native
from combcrypt._columns import (
    Bytes,
    Column,
    ColumnT,
    OnError,
    apply,
    at_least,
    nonce_or_rows,
    rows_of,
    same_or_rows,
    type_name,
)


class _Key:
    """Shows only its algorithm, and refuses to be serialised."""

    def __init__(self, algorithm: str) -> None:
        self._algorithm = algorithm.lower()

    @property
    def algorithm(self) -> str:
        """The algorithm's name, in lower case."""
        return self._algorithm

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._algorithm}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a key cannot be pickled; make it in the process that uses it")


def _split_key(name: str, key: object) -> tuple[bytes | None, object]:
    """Returns the one key or the key of each row, and None for the other."""
    if isinstance(key, Bytes):
        return bytes(key), None
    if key is None or isinstance(key, str):
        raise TypeError(f"{name} must be bytes or a column, not {type_name(key)}")
    return None, rows_of(name, key)


def _checked_tag_len(tag_len: int | None) -> int | None:
    return None if tag_len is None else at_least(0, "tag_len", tag_len)


class Aead(_Key):
    """A key for authenticated encryption. Start here to protect a column.

    `algorithm` is "aes-N-gcm", "-ccm", "-ocb" or "-siv", where N is 128, 192 or 256. `key`
    has N/8 random bytes (twice that for SIV), or is a column with a key for each row. The key
    writes and accepts only tags of `tag_len` bytes, 16 by default.

    With random nonces, encrypt at most 2**32 rows under one key, counted over all calls and
    machines. SIV draws no nonce: equal rows give equal tokens, which can be joined on.
    """

    def __init__(self, algorithm: str, key: Bytes | Column, *, tag_len: int | None = None) -> None:
        one, self._keys = _split_key("key", key)
        self._native = _native.Aead(algorithm, one, _checked_tag_len(tag_len))
        super().__init__(algorithm)

    def encrypt(
        self,
        column: ColumnT,
        *,
        aad: Bytes | str | Column | None = None,
        nonce: Bytes | Column | None = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row as 12 random bytes of nonce, ciphertext, tag; in SIV, as tag, ciphertext.

        `aad` is authenticated but not stored: one value for all rows, or a column. `nonce` is a
        column of your own nonces, which must never repeat under one key. They are not stored
        either, so pass both to `decrypt` again. Only SIV takes one nonce for all rows.
        """
        return apply(self._native.encrypt, column, threads, "raise", **self._arguments(aad, nonce))

    def decrypt(
        self,
        column: ColumnT,
        *,
        aad: Bytes | str | Column | None = None,
        nonce: Bytes | Column | None = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Opens what `encrypt` sealed, giving bytes.

        The first row that fails raises `RowError`; with `on_error="null"`, each becomes null.
        """
        return apply(self._native.decrypt, column, threads, on_error, **self._arguments(aad, nonce))

    def _arguments(self, aad: object, nonce: object) -> dict[str, object]:
        if nonce is None or self._algorithm.endswith("-siv"):
            nonces = nonce_or_rows(nonce)
        else:
            # One nonce for all rows would give the key stream away, so only a column will do.
            nonces = rows_of("nonce", nonce)
        return {"secret": self._keys, "aad": same_or_rows("aad", aad), "nonce": nonces}


class Mac(_Key):
    """A key for a message authentication code.

    `algorithm` is "hmac-sha1", "-sha224", "-sha256", "-sha384", "-sha512", "aes-N-cmac" or
    "aes-N-pmac". `key` is bytes, or a column with a key for each row. The key writes and
    accepts only tags of `tag_len` bytes, the algorithm's full length by default.
    """

    def __init__(self, algorithm: str, key: Bytes | Column, *, tag_len: int | None = None) -> None:
        one, self._keys = _split_key("key", key)
        self._native = _native.Mac(algorithm, one, _checked_tag_len(tag_len))
        super().__init__(algorithm)

    def sign(self, column: ColumnT, *, threads: int = 1) -> ColumnT:
        """Gives each row's tag."""
        return apply(self._native.sign, column, threads, secret=self._keys)

    def verify(self, column: ColumnT, tags: Column, *, threads: int = 1) -> ColumnT:
        """Tells for each row whether its tag is right, comparing in constant time.

        The result is a column of booleans, and a non-empty list is always true, so look at its
        rows. A null row or tag gives null, which `all` skips in pyarrow, Polars and pandas.
        """
        rows = rows_of("tags", tags)
        return apply(self._native.verify, column, threads, secret=self._keys, tags=rows)
