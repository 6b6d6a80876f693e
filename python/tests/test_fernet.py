"""Fernet, against pyca/cryptography."""

import base64
import hmac
import time

import pytest
from cryptography import fernet

from combcrypt import Fernet, RowError

SECRET = base64.urlsafe_b64encode(bytes(range(32)))
NOW = 1_700_000_000
KEY, PEER = Fernet(SECRET), fernet.Fernet(SECRET)


def test_tokens_pass_in_both_directions(messages):
    tokens = KEY.encrypt([*messages, None])
    assert tokens.pop() is None
    assert [PEER.decrypt(token, ttl=600) for token in tokens] == messages
    assert len({base64.urlsafe_b64decode(token)[9:25] for token in tokens}) == len(tokens)
    assert KEY.decrypt([PEER.encrypt(message) for message in messages], ttl=600) == messages


def test_a_token_may_be_text_lack_its_padding_or_end_a_line():
    token = PEER.encrypt(b"hello").decode()
    assert (
        Fernet(SECRET.decode()).decrypt([token, token.rstrip("="), token + "\n"]) == [b"hello"] * 3
    )


def test_time_counts_only_with_a_ttl(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOW + 0.5)
    tokens = [PEER.encrypt_at_time(b"a", NOW + ahead) for ahead in (-11, -10, 0, 60, 61)]
    assert KEY.decrypt(tokens) == [b"a"] * 5
    assert KEY.decrypt(tokens, ttl=10, on_error="null") == [None, b"a", b"a", b"a", None]
    assert KEY.decrypt(tokens, ttl=0, on_error="null") == [None, None, b"a", b"a", None]
    with pytest.raises(RowError, match="row 0: the token has expired"):
        KEY.decrypt(tokens, ttl=10)
    assert PEER.extract_timestamp(KEY.encrypt(["a"])[0]) == NOW


def test_every_damaged_token_fails_alone():
    good = PEER.encrypt(b"hello")
    raw = base64.urlsafe_b64decode(good)
    damaged = [raw[:at] + bytes([raw[at] ^ 1]) + raw[at + 1 :] for at in range(len(raw))]
    damaged += [raw[:length] for length in range(len(raw))]
    # With a right tag: another version, no ciphertext, a partial block and wrong padding.
    for body in (
        b"\x81" + raw[1:-32],
        raw[:25],
        raw[:-33],
        raw[:24] + bytes([raw[24] ^ 1]) + raw[25:-32],
    ):
        damaged.append(body + hmac.digest(bytes(range(16)), body, "sha256"))
    tokens = [*map(base64.urlsafe_b64encode, damaged), "not base64!", "é", "A", good]
    assert KEY.decrypt(tokens, on_error="null") == [None] * (len(tokens) - 1) + [b"hello"]


@pytest.mark.parametrize("secret", [bytes(32), SECRET[:-4], "é", b"A"])
def test_a_key_that_is_not_32_bytes_of_base64_is_refused(secret):
    with pytest.raises(ValueError, match="32 bytes in URL-safe base64"):
        Fernet(secret)


def test_several_keys_rotate_as_multifernet_does():
    new = fernet.Fernet.generate_key()
    ours, theirs = Fernet([new, SECRET]), fernet.MultiFernet([fernet.Fernet(new), PEER])
    tokens = [PEER.encrypt_at_time(b"old", NOW), theirs.encrypt(b"new" * 16), None]
    assert ours.decrypt(tokens) == [b"old", b"new" * 16, None]
    assert fernet.Fernet(new).decrypt(ours.encrypt(["a"])[0]) == b"a"

    rotated = ours.rotate(tokens, encoding="base64url")
    assert [*map(fernet.Fernet(new).decrypt, rotated[:2]), rotated[2]] == ours.decrypt(tokens)
    assert theirs.extract_timestamp(rotated[0]) == NOW
    assert KEY.rotate(tokens, on_error="null")[1:] == [None, None]


@pytest.mark.parametrize("between", [b",", b", ", b"\r\n", b""])
def test_several_keys_in_one_string_are_refused(between):
    with pytest.raises(ValueError, match="pass them as a list"):
        Fernet(SECRET + between + SECRET)


def test_a_key_is_read_as_files_hold_it():
    token = PEER.encrypt(b"a")
    for text in SECRET + b"\r\n\r\n", b"\xef\xbb\xbf" + SECRET, "\ufeff" + SECRET.decode():
        assert Fernet(text).decrypt([token]) == [b"a"]
