"""Fernet tokens."""

from __future__ import annotations

import base64
import re
import time
from collections.abc import Sequence
from functools import partial
from typing import Literal, TypeAlias

from combcrypt import _native
from combcrypt._columns import Bytes, ColumnT, OnError, apply, at_least
from combcrypt._keys import _Key
from combcrypt._objects import type_name

_AsText: TypeAlias = Literal["base64url"] | None
# The characters of 32 bytes in base64, without the padding.
_KEY_CHARACTERS = 43
# With whatever the decoder skips.
_LONGEST_KEY = 1 << 16


class Fernet(_Key):
    """A key for Fernet tokens, as pyca/cryptography writes and reads them.

    `key` is 32 bytes in URL-safe base64, as `cryptography.fernet.Fernet.generate_key` gives. With
    a list of keys, as in `MultiFernet`, the first one encrypts and each one decrypts.
    """

    _takes_aad = False

    def __init__(self, key: Bytes | str | Sequence[Bytes | str]) -> None:
        keys = key if isinstance(key, list | tuple) else [key]
        if not keys:
            raise ValueError("Fernet needs at least one key")
        self._native = _native.Fernet([_decode_key(key) for key in keys])
        super().__init__("fernet")

    def encrypt(self, column: ColumnT, *, encoding: _AsText = None, threads: int = 1) -> ColumnT:
        """Gives each row's token as bytes or, with `encoding="base64url"`, as text.

        A token shows the time at which it was made.
        """
        seal = partial(self._native.encrypt, int(time.time()))
        return apply(seal, column, {}, encoding=_checked(encoding), threads=threads, is_random=True)

    def decrypt(
        self,
        column: ColumnT,
        *,
        ttl: int | None = None,
        dtype: object = None,
        encoding: _AsText = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Opens tokens, which are bytes or text, giving bytes or else values of the type `dtype`.

        With `ttl`, a token fails if it is older than that many seconds, or dated more than 60
        ahead. The first row that fails raises `RowError`; with `on_error="null"`, each becomes
        null.
        """
        _checked(encoding)
        ttl = None if ttl is None else at_least(0, "ttl", ttl)
        operation = partial(self._native.decrypt, int(time.time()), ttl)
        return apply(
            operation, column, {}, dtype=dtype, on_error=on_error, opens=True, threads=threads
        )

    def rotate(
        self,
        column: ColumnT,
        *,
        encoding: _AsText = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Moves tokens of any key to the first one. Each keeps its time.

        Python never sees the plaintexts.
        """
        rotate, encoding = self._native.rotate, _checked(encoding)
        return apply(
            rotate,
            column,
            {},
            encoding=encoding,
            on_error=on_error,
            opens=True,
            threads=threads,
            is_random=True,
        )


def _checked(encoding: _AsText) -> _AsText:
    if encoding not in (None, "base64url"):
        raise ValueError(f'a Fernet token\'s encoding is "base64url", not {encoding!r}')
    return encoding


def _decode_key(key: object) -> bytes:
    if not isinstance(key, Bytes | str):
        raise TypeError(f"key must be bytes or str, or a list of them, not {type_name(key)}")
    if len(key) > _LONGEST_KEY:
        raise ValueError("a Fernet key is 32 bytes in URL-safe base64, but this has over 64 KiB")
    text = key.encode(errors="replace") if isinstance(key, str) else bytes(key)
    # Python's decoder skips what is not base64, such as a line break, and stops at the padding.
    characters = len(re.findall(rb"[\w+/-]", text))
    if characters >= 2 * _KEY_CHARACTERS:
        raise ValueError(
            "a Fernet key is 32 bytes in URL-safe base64, but this is long enough for several; "
            "pass them as a list, the newest first"
        )
    try:
        secret = base64.urlsafe_b64decode(text) if characters == _KEY_CHARACTERS else b""
    except ValueError:
        secret = b""
    if len(secret) != 32:
        raise ValueError("a Fernet key is 32 bytes in URL-safe base64")
    return secret
