"""Ciphers for formats that require them. For anything new, use `combcrypt.Aead`."""

from __future__ import annotations

from combcrypt import _native
from combcrypt._columns import (
    Binding,
    Bytes,
    Column,
    ColumnT,
    Encoding,
    OnError,
    Value,
    apply,
    warn,
)
from combcrypt._keys import _checked_tag_len, _Key, _require_column, _split_key

__all__ = ["Cipher", "JweCbcHmac"]

# RFC 7518's names, with ours and the length of each half of the key, which is also the tag's.
_JWE = {
    "A128CBC-HS256": ("aes-128-cbc-hmac-sha256", 16),
    "A192CBC-HS384": ("aes-192-cbc-hmac-sha384", 24),
    "A256CBC-HS512": ("aes-256-cbc-hmac-sha512", 32),
}


class Cipher(_Key):
    """A key for a cipher that does not detect tampering.

    Anyone can change these ciphertexts unnoticed, and whoever can learn whether the padding of
    a CBC value was wrong can decrypt it. HC-128 indexes tables by secret data, which can leak
    through cache timing.

    `algorithm` is "aes-N-ecb", "-cbc", "-cfb", "-ofb", "-ctr", "aes-128-xts", "aes-256-xts",
    "hc-128", "rabbit", "salsa20", "salsa20-12", "salsa20-8" or "sosemanuk". `key` is bytes,
    or a column with a key for each row. ECB and CBC add PKCS#7 padding unless `padding` is
    false; the others never do. CFB feeds back 128 bits, and CTR counts over all 128.
    """

    _takes_aad = False

    def __init__(self, algorithm: str, key: Bytes | Column, *, padding: bool = True) -> None:
        one, keys = _split_key("key", key)
        self._native = _native.Cipher(algorithm, one, padding)
        self._deterministic = self._native.is_deterministic
        super().__init__(algorithm, key=keys)

    def encrypt(
        self,
        column: ColumnT,
        *,
        nonce: Bytes | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Stores each row as a random IV, ciphertext. ECB has no IV.

        `nonce` is a column of your own IVs, which are not stored. XTS, Rabbit and Salsa20 need
        it. Only CBC and XTS take one value for several rows, for old formats such as pgcrypto's.
        That shows equal prefixes in CBC, and equal blocks in XTS.
        """
        if self._native.has_keystream:
            _refuse_shared_nonce(self._algorithm, column, nonce)
        arguments = {**self._keys, "nonce": nonce}
        return apply(
            self._native.encrypt, column, arguments, encoding=encoding, threads=threads, warns=True
        )

    def decrypt(
        self,
        column: ColumnT,
        *,
        nonce: Bytes | Column | None = None,
        dtype: object = None,
        encoding: Encoding = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Reverses `encrypt`, giving bytes or else values of the type `dtype`.

        A wrong key often gives garbage and no error. The first row that fails raises `RowError`;
        with `on_error="null"`, each becomes null.
        """
        return apply(
            self._native.decrypt,
            column,
            {**self._keys, "nonce": nonce},
            dtype=dtype,
            encoding=encoding,
            on_error=on_error,
            threads=threads,
        )


def _refuse_shared_nonce(algorithm: str, column: Column, nonce: object) -> None:
    if isinstance(nonce, Bytes):
        _require_column("column", column)
        if len(column) > 1:
            raise ValueError(
                f"one nonce for {len(column)} rows would reveal their plaintexts in "
                f"{algorithm}; pass a column with a different nonce for each row"
            )


class JweCbcHmac(_Key):
    """Two keys for CBC encryption followed by HMAC, combined as in RFC 7518, section 5.2.

    For JSON Web Encryption itself, use `from_jwe`, since these defaults are not JWE's.

    `algorithm` is "aes-N-cbc-hmac-sha1", "-sha256", "-sha384" or "-sha512". Each key is
    bytes, or a column with a key for each row. Tags have `tag_len` bytes: the hash's full length
    by default, and half of it in JSON Web Encryption.
    """

    def __init__(
        self,
        algorithm: str,
        key: Bytes | Column,
        mac_key: Bytes | Column,
        *,
        tag_len: int | None = None,
    ) -> None:
        one, keys = _split_key("key", key)
        one_mac, mac_keys = _split_key("mac_key", mac_key)
        tag_len = _checked_tag_len(tag_len)
        self._native = _native.CipherHmac.cbc(algorithm, one, one_mac, tag_len, False)
        super().__init__(algorithm, key=keys, mac_key=mac_keys)
        if one_mac == b"":
            warn("mac_key is empty, so anyone can forge a tag")

    @classmethod
    def from_jwe(cls, enc: str, key: Bytes | Column) -> JweCbcHmac:
        """The key for JWE's "A128CBC-HS256", "A192CBC-HS384" or "A256CBC-HS512".

        `key` is the content encryption key of 32, 48 or 64 bytes, or a column of them. Its first
        half is the MAC's key, and its second the cipher's. A tag is as long as one half. A row is
        the JWE's IV, ciphertext and tag, and `aad` is its encoded protected header.
        """
        if not isinstance(enc, str) or enc.upper() not in _JWE:
            raise ValueError(f"unknown JWE algorithm; the choices are {', '.join(_JWE)}")
        algorithm, half = _JWE[enc.upper()]
        one, keys = _split_key("key", key)
        if one is None:
            each = cls.__new__(cls)
            each._native = _native.CipherHmac.cbc(algorithm, None, None, half, True)
            _Key.__init__(each, algorithm, key=keys)
            return each
        if len(one) != 2 * half:
            raise ValueError(f"{enc} takes a key of {2 * half} bytes, but this one has {len(one)}")
        return cls(algorithm, one[half:], one[:half], tag_len=half)

    def encrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | Binding | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row as 16 random bytes of IV, padded ciphertext, tag. `aad` is not stored."""
        arguments = {**self._keys, "aad": aad}
        return apply(
            self._native.encrypt, column, arguments, encoding=encoding, threads=threads, warns=True
        )

    def decrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | Binding | None = None,
        dtype: object = None,
        encoding: Encoding = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Opens what `encrypt` sealed, giving bytes or else values of the type `dtype`.

        The tag is checked before the padding. The first row that fails raises `RowError`; with
        `on_error="null"`, each becomes null.
        """
        return apply(
            self._native.decrypt,
            column,
            {**self._keys, "aad": aad},
            dtype=dtype,
            encoding=encoding,
            on_error=on_error,
            threads=threads,
        )
