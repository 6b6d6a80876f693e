"""Hashes."""

from functools import partial

from combcrypt import _native
from combcrypt._columns import ColumnT, Encoding, apply


def hash(
    algorithm: str,
    column: ColumnT,
    *,
    hex: bool = False,
    encoding: Encoding = None,
    threads: int = 1,
) -> ColumnT:
    """Gives each row's digest as bytes or, with `encoding`, as text. `hex` is `encoding="hex"`.

    MD5 and SHA-1 are broken: anyone can make two values with one digest. They are here for formats
    that require them. A hash does not hide values that can be guessed, such as e-mail addresses;
    `Mac` does.

    A number or a date is hashed in combcrypt's own encoding. To match the `md5` or `sha2` of dbt,
    Spark or SQL, cast it to the text that they hash.

    `algorithm` is "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha512-256", "sha3-224",
    "sha3-256", "sha3-384", "sha3-512" or "keccak-256".
    """
    if hex and encoding not in (None, "hex"):
        raise ValueError(f"hex=True contradicts encoding={encoding!r}")
    digest = partial(_native.digest, algorithm)
    return apply(digest, column, {}, encoding="hex" if hex else encoding, threads=threads)
