"""Hashes."""

from functools import partial

from combcrypt import _native
from combcrypt._columns import ColumnT, apply


def hash(algorithm: str, column: ColumnT, *, hex: bool = False, threads: int = 1) -> ColumnT:
    """Gives each row's digest as bytes or, with `hex`, as lower-case text.

    `algorithm` is "sha1", "sha224", "sha256", "sha384" or "sha512". A hash does not hide values
    that can be guessed, such as e-mail addresses; `Mac` does.
    """
    return apply(partial(_native.digest, algorithm, hex), column, threads)
