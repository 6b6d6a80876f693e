"""Fernet keys and tokens, against pyca/cryptography.

A token is damaged before it is padded, before it is signed and after it is encoded, so that each
check behind the tag is reached too.
"""

from __future__ import annotations

import base64
import hmac
import time
from contextlib import suppress

import atheris
import pyarrow as pa
from cryptography import fernet as peer
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from harness import Choices, fuzz, opened

from combcrypt import Fernet

NOW = 1_800_000_000
SECRETS = [bytes(range(start, start + 32)) for start in (0, 100, 224)]
KEYS = [base64.urlsafe_b64encode(secret) for secret in SECRETS]
# Neither side has the last key.
OURS = Fernet(KEYS[:-1])
THEIRS = peer.MultiFernet([peer.Fernet(key) for key in KEYS[:-1]])


@atheris.instrument_func
def check_key(choices: Choices) -> None:
    """A key that we take is the same key for the peer, and a well-formed one is taken."""
    sound = base64.urlsafe_b64encode(choices.take(32))
    text = choices.damaged(sound)
    try:
        ours = Fernet(choices.one_of([text, text.decode("latin-1")]))
    except ValueError:
        assert text.strip() != sound
    else:
        # We skip characters that are not base64, as Python's decoder does.
        theirs = peer.Fernet(base64.urlsafe_b64encode(base64.urlsafe_b64decode(text)))
        assert theirs.decrypt(ours.encrypt([b"row"])[0]) == b"row"


@atheris.instrument_func
def token(choices: Choices) -> bytes:
    secret, iv, message = choices.one_of(SECRETS), choices.take(16), choices.string(70)
    padding = 16 - len(message) % 16
    padded = choices.damaged(message + bytes([padding]) * padding)
    padded = padded[: len(padded) // 16 * 16]
    ciphertext = Cipher(algorithms.AES(secret[16:]), modes.CBC(iv)).encryptor().update(padded)
    written = choices.one_of([NOW, NOW - 128 + choices.below(256), choices.below(2**64)])
    signed = choices.damaged(b"\x80" + written.to_bytes(8, "big") + iv + ciphertext)
    return choices.damaged(
        base64.urlsafe_b64encode(signed + hmac.digest(secret[:16], signed, "sha256"))
    )


@atheris.instrument_func
def expected(text: bytes, ttl: int | None) -> bytes | None:
    """The peer's verdict. It skips whatever is not base64, so it is given only strict text."""
    digits = text.replace(b"\r", b"").replace(b"\n", b"")
    padded = digits + b"=" * (-len(digits) % 4)
    with suppress(ValueError, peer.InvalidToken):
        if base64.urlsafe_b64encode(base64.urlsafe_b64decode(padded)) == padded:
            return THEIRS.decrypt(padded, ttl)
    return None


@atheris.instrument_func
def check(data: bytes) -> None:
    choices = Choices(data)
    check_key(choices)
    ttl = choices.one_of([None, 0, choices.below(128), 2**40])
    tokens = [token(choices) for _ in range(1 + choices.below(12))]
    messages = [expected(text, ttl) for text in tokens]
    assert opened(OURS.decrypt, tokens, ttl=ttl) == messages
    assert opened(OURS.decrypt, pa.array(tokens), ttl=ttl).to_pylist() == messages

    first = peer.Fernet(KEYS[0])
    for old, new in zip(tokens, opened(OURS.rotate, tokens), strict=True):
        assert (new and first.decrypt(new)) == expected(old, None)
        assert new is None or expected(new, ttl) == expected(old, ttl)


if __name__ == "__main__":
    # Both libraries read the clock, and an input must fail in the same way later.
    time.time = lambda: NOW
    fuzz(check)
