"""Keysets in JSON and in binary, and the prefixes of their rows, against Tink.

An input that starts with `R` describes keys and rows. Any other is a stored keyset.
"""

from __future__ import annotations

import base64
import re
from contextlib import suppress
from typing import Any

import atheris
import tink
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from harness import Choices, fuzz, opened
from tink import aead, daead, mac, secret_key_access
from tink.proto import tink_pb2

from combcrypt import Keyset

aead.register()
daead.register()
mac.register()

# The type of a key, the start of its message, and the length of the secret that follows.
AEADS = [
    ("AesGcmKey", b"\x1a\x10", 16),
    ("AesGcmKey", b"\x1a\x20", 32),
    ("AesGcmSivKey", b"\x1a\x10", 16),
    ("XChaCha20Poly1305Key", b"\x1a\x20", 32),
]
SIVS = [("AesSivKey", b"\x12\x40", 64)]
MACS = [
    ("HmacKey", b"\x12\x04\x08\x01\x10\x0a\x1a\x10", 16),
    ("HmacKey", b"\x12\x04\x08\x03\x10\x0f\x1a\x10", 16),
    ("AesCmacKey", b"\x1a\x02\x08\x10\x12\x20", 32),
]
PREFIX_BYTES = {tink_pb2.TINK: b"\x01", tink_pb2.LEGACY: b"\0", tink_pb2.CRUNCHY: b"\0"}
AAD = b"column"


class Unwrapped:
    """A wrapping key that changes nothing, so that the fuzzer chooses what lies behind the tag."""

    def encrypt(self, plaintext: bytes, _: bytes, /) -> bytes:
        return plaintext

    decrypt = encrypt


class Peer:
    """Tink's primitive for a keyset whose primary key has this algorithm."""

    def __init__(self, message: Any, algorithm: str) -> None:
        self.signs, self.is_siv = "mac" in algorithm, algorithm == "aes-256-siv"
        kind = mac.Mac if self.signs else daead.DeterministicAead if self.is_siv else aead.Aead
        binary = message.SerializeToString()
        self.key = tink.proto_keyset_format.parse(binary, secret_key_access.TOKEN).primitive(kind)

    def write(self, value: bytes) -> bytes:
        if self.signs:
            return self.key.compute_mac(value)
        return (self.key.encrypt_deterministically if self.is_siv else self.key.encrypt)(value, AAD)

    def read(self, row: bytes, value: bytes) -> bytes | None:
        """The plaintext of a row, or `value` if the row is its tag."""
        with suppress(tink.TinkError):
            if self.signs:
                self.key.verify_mac(row, value)
                return value
            read = self.key.decrypt_deterministically if self.is_siv else self.key.decrypt
            return read(row, AAD)
        return None


def read(keys: Keyset, rows: list[bytes], values: list[bytes]) -> list[bytes | None]:
    """As `Peer.read`, for a column."""
    if "mac" not in keys.algorithm:
        return opened(keys.decrypt, rows, aad=AAD)
    verdicts = keys.verify(values, rows)
    return [value if is_right else None for value, is_right in zip(values, verdicts, strict=True)]


def prefix_of(key: Any) -> bytes:
    start = PREFIX_BYTES.get(key.output_prefix_type)
    return start + key.key_id.to_bytes(4, "big") if start else b""


@atheris.instrument_func
def written_under(key: Any, algorithm: str, value: bytes, choices: Choices) -> bytes:
    if key.key_data.type_url.endswith("AesGcmKey"):
        # With the fuzzer's nonce, a raw key's row can begin as another key's prefix does.
        nonce = choices.take(12)
        return prefix_of(key) + nonce + AESGCM(key.key_data.value[2:]).encrypt(nonce, value, AAD)
    alone = tink_pb2.Keyset(primary_key_id=key.key_id, key=[key])
    alone.key[0].status = tink_pb2.ENABLED
    return Peer(alone, algorithm).write(value)


@atheris.instrument_func
def check_rows(choices: Choices) -> None:
    """Keys share ids and prefixes, some are disabled, and rows are damaged."""
    group, message = choices.one_of([AEADS, SIVS, MACS]), tink_pb2.Keyset(primary_key_id=7)
    for index in range(1 + choices.below(6)):
        name, start, length = choices.one_of(group)
        key = message.key.add(key_id=7, status=tink_pb2.ENABLED)
        key.output_prefix_type = 1 + choices.below(4)
        key.key_data.type_url = f"type.googleapis.com/google.crypto.tink.{name}"
        key.key_data.value = start + bytes(range(index, index + length))
        key.key_data.key_material_type = tink_pb2.KeyData.SYMMETRIC
        if index > 0:
            key.key_id = choices.one_of([0, 1, 256, 2**32 - 1])
            key.status = choices.one_of([tink_pb2.ENABLED, tink_pb2.ENABLED, tink_pb2.DISABLED])
    keys = Keyset.from_tink(message.SerializeToString())
    peer = Peer(message, keys.algorithm)

    values = [choices.string(40) for _ in range(1 + choices.below(8))]
    rows = [
        choices.damaged(written_under(choices.one_of(message.key), keys.algorithm, value, choices))
        for value in values
    ]
    expected = list(map(peer.read, rows, values))
    assert read(keys, rows, values) == expected
    ids = {prefix_of(key): key.key_id for key in message.key if prefix_of(key)}
    assert keys.key_ids(rows) == [ids.get(row[:5]) for row in rows]
    if not peer.signs:
        moved = opened(keys.reencrypt, rows, aad=AAD)
        assert [row and peer.read(row, b"") for row in moved] == expected


def parsed_by_protobuf(data: bytes, is_wrapped: bool) -> Any:
    """The `Keyset` message that Google's parsers find, or None."""
    with suppress(DecodeError, ValueError, json_format.ParseError):
        message = tink_pb2.EncryptedKeyset() if is_wrapped else tink_pb2.Keyset()
        if data.startswith(b"{"):
            json_format.Parse(data, message)
        else:
            message.ParseFromString(data)
        return tink_pb2.Keyset.FromString(message.encrypted_keyset) if is_wrapped else message
    return None


def contents(message: Any) -> object:
    """What matters in a `Keyset` message. Key data without a type or a value is as good as none."""
    return message.primary_key_id, [
        (key.key_id, key.status, key.output_prefix_type, key.key_data.type_url, key.key_data.value)
        for key in message.key
    ]


def check_complaint(error: ValueError) -> None:
    """It shows no secret. Those of the seeds repeat one word."""
    shown = repr([error, error.__context__])
    assert type(error) is ValueError
    assert not re.search(f"secret!!|{base64.b64encode(b'secret').decode()}", shown), shown


@atheris.instrument_func
def check_stored(data: bytes, wrapping_key: Unwrapped | None) -> None:
    try:
        keys = Keyset.from_tink(data, wrapping_key=wrapping_key)
    except ValueError as error:
        check_complaint(error)
        return

    text = keys.to_tink()
    assert Keyset.from_tink(text).to_tink() == text
    wrapped = keys.to_tink(wrapping_key=Unwrapped())
    message = parsed_by_protobuf(text.encode(), is_wrapped=False)
    assert contents(parsed_by_protobuf(wrapped.encode(), is_wrapped=True)) == contents(message)
    # We also take JSON that protobuf refuses, such as names in another letter case.
    if theirs := parsed_by_protobuf(data, is_wrapped=wrapping_key is not None):
        assert contents(theirs) == contents(message)

    # Tink checks more than the key itself, and Tink for Python lacks one cipher.
    with suppress(tink.TinkError):
        row = Peer(message, keys.algorithm).write(b"value")
        assert read(keys, [row], [b"value"]) == [b"value"]


@atheris.instrument_func
def check(data: bytes) -> None:
    if data.startswith(b"R"):
        check_rows(Choices(data[1:]))
    else:
        check_stored(data, None)
        check_stored(data, Unwrapped())


if __name__ == "__main__":
    fuzz(check)
