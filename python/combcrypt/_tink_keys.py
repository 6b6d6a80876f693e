"""Tink's key types: which algorithm each one is, and how it stores its secret.

A key is accepted only in the sizes that Tink runs, so Tink can use whatever we write.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from combcrypt import _protobuf


class Material(NamedTuple):
    """One key, in this package's terms."""

    algorithm: str
    secret: bytes
    tag_len: int

    @property
    def is_mac(self) -> bool:
        return _ALGORITHMS[self.algorithm].key_type in (_HMAC, _CMAC)

    def __repr__(self) -> str:
        return f"<{self.algorithm} key>"


class _KeyType(NamedTuple):
    """A message of Tink's, with the numbers of its fields. Field 1 is always the version."""

    name: str
    secret_field: int
    params_field: int = 0
    tag_len_field: int = 0

    @property
    def url(self) -> str:
        return _URL_START + self.name


class _Algorithm(NamedTuple):
    key_type: _KeyType
    key_len: int
    tag_len: int = 16
    hash_type: int = 0


_URL_START = "type.googleapis.com/google.crypto.tink."
_GCM = _KeyType("AesGcmKey", 3)
_GCM_SIV = _KeyType("AesGcmSivKey", 3)
_HMAC = _KeyType("HmacKey", 3, params_field=2, tag_len_field=2)
_CMAC = _KeyType("AesCmacKey", 2, params_field=3, tag_len_field=1)
_HASH_FIELD = 1
_SHORTEST_TAG = 10
_SHORTEST_HMAC_KEY = 16

_ALGORITHMS = {
    "aes-128-gcm": _Algorithm(_GCM, 16),
    "aes-256-gcm": _Algorithm(_GCM, 32),
    "aes-128-gcm-siv": _Algorithm(_GCM_SIV, 16),
    "aes-256-gcm-siv": _Algorithm(_GCM_SIV, 32),
    "chacha20-poly1305": _Algorithm(_KeyType("ChaCha20Poly1305Key", 2), 32),
    "xchacha20-poly1305": _Algorithm(_KeyType("XChaCha20Poly1305Key", 3), 32),
    "aes-256-siv": _Algorithm(_KeyType("AesSivKey", 2), 64),
    "hmac-sha1": _Algorithm(_HMAC, 32, tag_len=20, hash_type=1),
    "hmac-sha224": _Algorithm(_HMAC, 32, tag_len=28, hash_type=5),
    "hmac-sha256": _Algorithm(_HMAC, 32, tag_len=32, hash_type=3),
    "hmac-sha384": _Algorithm(_HMAC, 64, tag_len=48, hash_type=2),
    "hmac-sha512": _Algorithm(_HMAC, 64, tag_len=64, hash_type=4),
    "aes-256-cmac": _Algorithm(_CMAC, 32),
}


def generate(algorithm: str, tag_len: int | None) -> Material:
    """A new random key."""
    name = algorithm.lower() if isinstance(algorithm, str) else None
    if name not in _ALGORITHMS:
        raise ValueError(
            f"unknown algorithm; the choices for a keyset are {', '.join(_ALGORITHMS)}"
        )
    known = _ALGORITHMS[name]
    tag_len = known.tag_len if tag_len is None else tag_len
    return _checked(Material(name, os.urandom(known.key_len), tag_len))


def read(type_url: str, value: bytes) -> Material:
    """The key that a `KeyData` message holds."""
    choices = {name: each for name, each in _ALGORITHMS.items() if each.key_type.url == type_url}
    if not choices:
        # Only what is surely a type's name is shown, since a damaged keyset can have anything here.
        named = re.fullmatch(re.escape(_URL_START) + "([A-Za-z0-9]{1,60}Key)", type_url)
        supported = ", ".join(dict.fromkeys(each.key_type.name for each in _ALGORITHMS.values()))
        given = f"the type {named[1]}" if named else "an unknown type"
        raise ValueError(f"it has {given}; the supported types are {supported}")

    key_type = next(iter(choices.values())).key_type
    message = _protobuf.Message(value)
    if version := message.integer(1):
        raise ValueError(f"it has version {version}, but only version 0 exists")
    secret, params = message.string(key_type.secret_field), message.message(key_type.params_field)
    tag_len = params.integer(key_type.tag_len_field) if key_type.params_field else 16

    if key_type is _HMAC:
        names = [n for n, each in choices.items() if each.hash_type == params.integer(_HASH_FIELD)]
        problem = "its hash is unknown"
        if len(secret) < _SHORTEST_HMAC_KEY:
            names = []
            problem = f"an HmacKey has at least {_SHORTEST_HMAC_KEY} bytes, not {len(secret)}"
    else:
        names = [name for name, each in choices.items() if each.key_len == len(secret)]
        sizes = " or ".join(str(each.key_len) for each in choices.values())
        problem = f"the type {key_type.name} has {sizes} bytes, not {len(secret)}"
    if not names:
        raise ValueError(problem)
    return _checked(Material(names[0], secret, tag_len))


def write(material: Material) -> tuple[str, bytes]:
    """The type URL and the value of a `KeyData` message."""
    known = _ALGORITHMS[material.algorithm]
    key_type = known.key_type
    fields = {key_type.secret_field: material.secret}
    if key_type.params_field:
        fields[key_type.params_field] = _protobuf.write(
            (_HASH_FIELD, known.hash_type), (key_type.tag_len_field, material.tag_len)
        )
    return key_type.url, _protobuf.write(*sorted(fields.items()))


def _checked(material: Material) -> Material:
    longest = _ALGORITHMS[material.algorithm].tag_len
    shortest = _SHORTEST_TAG if material.is_mac else longest
    if not isinstance(material.tag_len, int) or not shortest <= material.tag_len <= longest:
        lengths = f"{shortest} to {longest}" if shortest < longest else longest
        raise ValueError(
            f"in a keyset, {material.algorithm} has tags of {lengths} bytes, "
            f"not {material.tag_len!r}"
        )
    return material
