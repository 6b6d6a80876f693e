"""Authenticated encryption and MACs, and what all keys have in common."""

from __future__ import annotations

from typing import NoReturn, TypeVar

from combcrypt import _native
from combcrypt._adapters import Binding, Snapshot, Unique, is_column, is_expression, rows_of
from combcrypt._columns import (
    Bytes,
    Column,
    ColumnT,
    Encoding,
    OnError,
    Value,
    apply,
    at_least,
)
from combcrypt._objects import type_name

_KeyT = TypeVar("_KeyT", bound="_Key")


class _Key:
    """Shows only its algorithm, and refuses to be serialised."""

    # What the code for tables and engines needs to know about a key.
    _deterministic = False
    _takes_aad = True
    _signs = False

    def __init__(self, algorithm: str, **columns: object) -> None:
        self._algorithm = algorithm.lower()
        # The arguments of each call that give a key for each row.
        self._keys = {name: column for name, column in columns.items() if column is not None}

    @property
    def algorithm(self) -> str:
        """The algorithm's name, in lower case."""
        return self._algorithm

    @property
    def _has_key_column(self) -> bool:
        return bool(self._keys)

    def _refusing_nulls(self: _KeyT) -> _KeyT:
        """This key, but a null in its column is an error. With `aad`, a `Binding` does that."""
        return self._with_columns({"aad": Binding(())})

    def _with_columns(self: _KeyT, columns: dict[str, object]) -> _KeyT:
        """A copy that passes these arguments to each call, in place of its own of their names."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _keys=self._keys | columns)
        return other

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
    return None, key if is_expression(key) else Snapshot(rows_of(name, key))


def _checked_tag_len(tag_len: int | None) -> int | None:
    return None if tag_len is None else at_least(0, "tag_len", tag_len)


def _require_column(name: str, argument: object) -> None:
    if not (is_column(argument) or is_expression(argument)):
        rows_of(name, argument)  # Raises the error that names the kinds of column.


def _nonce_for_each_row(nonce: object) -> object:
    """For encrypting with a keystream, which one nonce for all rows would give away."""
    if nonce is not None:
        _require_column("nonce", nonce)
    return Unique(nonce) if is_expression(nonce) else nonce


class Aead(_Key):
    """A key for authenticated encryption. Start here to protect a column.

    `algorithm` is "aes-N-gcm", "-ccm", "-ocb" or "-siv", where N is 128, 192 or 256;
    "aes-128-gcm-siv" or "aes-256-gcm-siv"; or "chacha20-poly1305" or "xchacha20-poly1305". `key`
    has N/8 random bytes (twice that for "aes-N-siv", and 32 for ChaCha20), or is a column with a
    key for each row. The key writes and accepts only tags of `tag_len` bytes, 16 by default.

    With random nonces of 12 bytes, encrypt at most 2**32 rows under one key, counted over all calls
    and machines. "aes-N-siv" draws no nonce: equal rows give equal tokens, which can be joined on.
    """

    def __init__(self, algorithm: str, key: Bytes | Column, *, tag_len: int | None = None) -> None:
        one, keys = _split_key("key", key)
        self._native = _native.Aead(algorithm, one, _checked_tag_len(tag_len))
        self._deterministic = self._native.is_deterministic
        super().__init__(algorithm, key=keys)

    def encrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        nonce: Bytes | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row as a random nonce, ciphertext, tag; in "aes-N-siv", as tag, ciphertext.

        The nonce has 12 bytes, or 24 in XChaCha20. With `encoding`, the result is text.

        `aad` is authenticated but not stored: one value for all rows, or a column. `nonce` is a
        column of your own nonces, which must never repeat under one key. They are not stored
        either, so pass both to `decrypt` again. Only "aes-N-siv" takes one nonce for all rows.
        A value whose key, `aad` or `nonce` is null becomes null, with a warning.
        """
        nonces = nonce if self._deterministic else _nonce_for_each_row(nonce)
        arguments = {**self._keys, "aad": aad, "nonce": nonces}
        return apply(
            self._native.encrypt,
            column,
            arguments,
            encoding=encoding,
            threads=threads,
            warns=True,
            is_random=not self._deterministic,
        )

    def decrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        nonce: Bytes | Column | None = None,
        dtype: object = None,
        encoding: Encoding = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Opens what `encrypt` sealed, giving bytes or else values of the type `dtype`.

        The first row that fails raises `RowError`; with `on_error="null"`, each becomes null.
        """
        return apply(
            self._native.decrypt,
            column,
            {**self._keys, "aad": aad, "nonce": nonce},
            dtype=dtype,
            encoding=encoding,
            on_error=on_error,
            opens=True,
            threads=threads,
        )


class Mac(_Key):
    """A key for a message authentication code.

    `algorithm` is "hmac-sha1", "-sha224", "-sha256", "-sha384", "-sha512", "aes-N-cmac",
    "aes-N-pmac", "aes-128-xcbc" or, for old formats alone, "hmac-md5". `key` is bytes, or a column
    with a key for each row. The key writes and accepts only tags of `tag_len` bytes, the
    algorithm's full length by default.
    """

    _deterministic = _signs = True
    _takes_aad = False

    def __init__(self, algorithm: str, key: Bytes | Column, *, tag_len: int | None = None) -> None:
        one, keys = _split_key("key", key)
        self._native = _native.Mac(algorithm, one, _checked_tag_len(tag_len))
        super().__init__(algorithm, key=keys)

    def sign(self, column: ColumnT, *, encoding: Encoding = None, threads: int = 1) -> ColumnT:
        """Gives each row's tag as bytes or, with `encoding`, as text."""
        return apply(self._native.sign, column, self._keys, encoding=encoding, threads=threads)

    def verify(
        self, column: ColumnT, tags: Column, *, encoding: Encoding = None, threads: int = 1
    ) -> ColumnT:
        """Tells for each row whether its tag is right, comparing in constant time.

        The result is a column of booleans, and a non-empty list is always true, so look at its
        rows. A null row or tag gives null, which `all` skips in pyarrow, Polars and pandas.
        """
        _require_column("tags", tags)
        arguments = {**self._keys, "tags": tags}
        return apply(self._native.verify, column, arguments, encoding=encoding, threads=threads)
