"""Key derivation."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from combcrypt import _native
from combcrypt._adapters import is_column, is_expression
from combcrypt._columns import Bytes, Column, Encoding, Value, apply, at_least
from combcrypt._objects import type_name

_MAX_ITERATIONS = 2**32 - 1
# More than any derivation takes, and little enough for the extension to say so.
_MAX_LENGTH = 2**63


def hkdf(
    hash: str,
    key: Bytes | Column,
    *,
    salt: Value | Column | None = None,
    info: Value | Column | None = None,
    length: int,
    encoding: Encoding = None,
    threads: int = 1,
) -> Any:
    """Derives keys of `length` bytes from a strong secret, with HKDF (RFC 5869).

    `hash` is "sha256", "sha384", "sha512" or "sha1", and `length` is at most 255 of its digests.
    `key`, `salt` and `info` are each one value or a column. The result is of the same kind as the
    first column among them, and is one value if there is none.

    Name each key by its `info`, since a shorter key is a prefix of a longer one. HKDF does nothing
    to slow down guessing, so never give it a password.
    """
    derive = partial(_native.hkdf, hash, _checked_length(length))
    return _derive(derive, {"key": _key(key), "salt": salt, "info": info}, encoding, threads)


def hkdf_extract(
    hash: str,
    key: Bytes | Column,
    *,
    salt: Value | Column | None = None,
    encoding: Encoding = None,
    threads: int = 1,
) -> Any:
    """The first step of `hkdf` alone, which gives a pseudorandom key of a digest's length."""
    extract = partial(_native.hkdf_extract, hash)
    return _derive(extract, {"key": _key(key), "salt": salt}, encoding, threads)


def hkdf_expand(
    hash: str,
    key: Bytes | Column,
    *,
    info: Value | Column | None = None,
    length: int,
    encoding: Encoding = None,
    threads: int = 1,
) -> Any:
    """The second step of `hkdf` alone. `key` must be uniformly random already."""
    expand = partial(_native.hkdf_expand, hash, _checked_length(length))
    return _derive(expand, {"key": _key(key), "info": info}, encoding, threads)


def pbkdf2(
    hash: str,
    passwords: Bytes | str | Column,
    *,
    salt: Value | Column,
    iterations: int | Column,
    length: int,
    encoding: Encoding = None,
    threads: int = 1,
) -> Any:
    """Derives keys of `length` bytes from passwords, with PBKDF2 (RFC 8018). Ctrl-C interrupts it.

    `hash` is "sha256", "sha384", "sha512" or "sha1". `passwords`, `salt` and `iterations` are each
    one value or a column, and the result is as in `hkdf`. Each password needs its own random salt,
    of 16 bytes or more. To check a password, compare with `hmac.compare_digest`.

    Graphics cards run PBKDF2 far more cheaply than a server does. Unless a format or a regulation
    requires it, prefer a memory-hard function such as Argon2id or scrypt.
    """
    if salt is None:
        raise TypeError("salt must be one value or a column, not None")
    if not _has_rows(iterations) and not 1 <= operator.index(iterations) <= _MAX_ITERATIONS:  # type: ignore[arg-type]
        raise ValueError(f"iterations must be from 1 to {_MAX_ITERATIONS}, not {iterations}")
    if _has_rows(passwords):
        secret = {"passwords": passwords}
    elif isinstance(passwords, Bytes | str):
        secret = {"key": _native.encode(passwords)}  # type: ignore[dict-item]
    else:
        raise TypeError(f"passwords must be bytes, str or a column, not {type_name(passwords)}")
    derive = partial(_native.pbkdf2, hash, _checked_length(length))
    return _derive(derive, {**secret, "salt": salt, "iterations": iterations}, encoding, threads)


def _derive(
    operation: Callable[..., _native.Output],
    inputs: dict[str, Any],
    encoding: Encoding,
    threads: int,
) -> Any:
    """The extension takes the first input that has rows as the column, and is told its name."""
    lead = next((name for name, value in inputs.items() if _has_rows(value)), None)
    if lead is None:
        return _derive(operation, inputs | {"key": [inputs["key"]]}, encoding, threads)[0]
    column = inputs.pop(lead)
    return apply(
        partial(operation, lead),
        column,
        inputs,
        encoding=encoding,
        threads=threads,
        opens=lead == "iterations",
        name=lead,
    )


def _has_rows(value: object) -> bool:
    return is_column(value) or is_expression(value)


def _key(key: object) -> object:
    if not (isinstance(key, Bytes) or _has_rows(key)):
        raise TypeError(f"key must be bytes or a column, not {type_name(key)}")
    return key


def _checked_length(length: int) -> int:
    return min(at_least(1, "length", length), _MAX_LENGTH)
