"""Ciphers for formats that require them. For anything new, use `combcrypt.Aead`."""

from __future__ import annotations

from typing import Any

from combcrypt import _native
from combcrypt._adapters import is_expression
from combcrypt._columns import (
    Bytes,
    Column,
    ColumnT,
    Encoding,
    OnError,
    Value,
    apply,
    warn,
)
from combcrypt._keys import (
    Mac,
    _checked_tag_len,
    _Key,
    _nonce_for_each_row,
    _require_column,
    _split_key,
)

__all__ = ["Cipher", "CtrHmac", "JweCbcHmac", "ShortMac"]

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
    "aes-128-ccm-star-no-tag", "chacha20", "hc-128", "rabbit", "salsa20", "salsa20-12", "salsa20-8"
    or "sosemanuk". `key` is bytes, or a column with a key for each row. ECB and CBC add PKCS#7
    padding unless `padding` is false; the others never do. CFB feeds back 128 bits, and CTR counts
    over all 128. ChaCha20's nonce has 16 bytes: a little-endian 32-bit counter, then RFC 8439's.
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
        has_keystream = self._native.has_keystream
        nonces = _unshared(self._algorithm, column, nonce) if has_keystream else nonce
        arguments = {**self._keys, "nonce": nonces}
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
            opens=True,
            threads=threads,
        )

    def quic_masks(self, samples: ColumnT, *, threads: int = 1) -> ColumnT:
        """Gives the 5 bytes that protect a QUIC header, for each sample of 16 (RFC 9001, 5.4).

        This is the header protection key, for "aes-N-ecb" or "chacha20" as the cipher suite says.
        A mask authenticates nothing, so trust a header only once its packet has opened.
        """
        masks = self._native.quic_masks
        return apply(masks, samples, self._keys, threads=threads, opens=True, name="samples")


def _unshared(algorithm: str, column: Any, nonce: object) -> object:
    """`nonce`, unless several rows would share it."""
    if not isinstance(nonce, Bytes):
        return _nonce_for_each_row(nonce) if is_expression(nonce) else nonce
    _require_column("column", column)
    if is_expression(column) or len(column) > 1:
        rows = "an expression's" if is_expression(column) else len(column)
        raise ValueError(
            f"one nonce for {rows} rows would reveal their plaintexts in "
            f"{algorithm}; pass a column with a different nonce for each row"
        )
    return nonce


class ShortMac(Mac):
    """A `Mac` whose tags may have as few as 4 bytes, as SRTP's `HMAC_SHA1_32` does.

    One forgery in 2**32 passes a tag of 4 bytes, which is hours of traffic on a fast link. Use it
    only where a protocol requires it and one forged packet does little harm.
    """

    def __init__(self, algorithm: str, key: Bytes | Column, *, tag_len: int) -> None:
        one, keys = _split_key("key", key)
        self._native = _native.Mac.short(algorithm, one, _checked_tag_len(tag_len))
        _Key.__init__(self, algorithm, key=keys)


class CtrHmac(_Key):
    """Two keys for CTR encryption followed by HMAC, as in SRTP, IPsec's ESP and Tink.

    `algorithm` is "aes-N-ctr-hmac-sha1", "-sha256", "-sha384" or "-sha512". Each key is bytes, or
    a column with a key for each row. Tags have `tag_len` bytes, the hash's full length by default.
    SRTP allows as few as 4, but one forgery in 2**32 passes those, so prefer 10 or more.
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
        if one_mac == b"":
            raise ValueError("mac_key is empty, so anyone could forge a tag")
        self._native = _native.CipherHmac.ctr(algorithm, one, one_mac, _checked_tag_len(tag_len))
        super().__init__(algorithm, key=keys, mac_key=mac_keys)

    def encrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        nonce: Bytes | Column | None = None,
        suffix: Bytes | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row as 16 random bytes of IV, ciphertext, tag, as Tink's AesCtrHmacAead does.

        For packets, `nonce` is a column of first counter blocks, and no counter may repeat under
        one key. A row is then ciphertext, tag. That tag covers `aad`, the ciphertext and `suffix`,
        but neither their lengths nor the nonce. So the protocol must fix the lengths of `aad` and
        `suffix`, and put in them whatever varies in the nonce.
        """
        arguments = self._arguments(aad, _unshared(self._algorithm, column, nonce), suffix)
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
        suffix: Bytes | Column | None = None,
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
            self._arguments(aad, nonce, suffix),
            dtype=dtype,
            encoding=encoding,
            on_error=on_error,
            opens=True,
            threads=threads,
        )

    def _arguments(self, aad: object, nonce: object, suffix: object) -> dict[str, object]:
        if suffix is not None and nonce is None:
            raise ValueError("suffix is for packets, which also need nonce")
        return {**self._keys, "aad": aad, "nonce": nonce, "suffix": suffix}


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
        aad: Value | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row as 16 random bytes of IV, padded ciphertext, tag. `aad` is not stored."""
        arguments = {**self._keys, "aad": aad}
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
            opens=True,
            threads=threads,
        )
