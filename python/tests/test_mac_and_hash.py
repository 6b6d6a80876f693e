"""MACs and hashes, against the standard library and pyca/cryptography."""

import hashlib
import hmac

import pytest
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC

import combcrypt
from combcrypt import Mac

HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]


@pytest.mark.parametrize(
    "name", [*HASHES, "sha512-256", "sha3-224", "sha3-256", "sha3-384", "sha3-512"]
)
def test_digests_match_hashlib(name, messages):
    expected = [hashlib.new(name.replace("-", "_"), message) for message in messages]
    assert combcrypt.hash(name, messages) == [state.digest() for state in expected]
    in_hex = combcrypt.hash(name.upper(), [None, *messages], hex=True)
    assert in_hex == [None, *(state.hexdigest() for state in expected)]


def test_keccak_gives_ethereums_digest_of_nothing():
    digest = "c5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470"
    assert combcrypt.hash("keccak-256", [""], hex=True) == [digest]


@pytest.mark.parametrize("name", HASHES)
def test_hmac_matches_with_one_key_or_one_per_row(name, messages):
    assert Mac(f"hmac-{name}", b"key").sign(messages) == [
        hmac.digest(b"key", message, name) for message in messages
    ]
    secrets = messages[::-1]
    assert Mac(f"hmac-{name}", secrets, tag_len=12).sign(messages) == [
        hmac.digest(*row, name)[:12] for row in zip(secrets, messages, strict=True)
    ]


@pytest.mark.parametrize("bits", [128, 192, 256])
def test_cmac_matches_cryptography(bits, messages, rng):
    secret = rng.randbytes(bits // 8)
    for message, tag in zip(messages, Mac(f"aes-{bits}-cmac", secret).sign(messages), strict=True):
        peer = CMAC(AES(secret))
        peer.update(message)
        assert tag == peer.finalize()


def test_only_the_whole_right_tag_verifies():
    tag = hmac.digest(b"key", b"a", "sha256")
    tags = [tag, tag[:-1] + bytes([tag[-1] ^ 1]), tag[:16], b"", tag + b"\0", None, tag]
    verdicts = Mac("hmac-sha256", b"key").verify(["a"] * 6 + [None], tags)
    assert verdicts == [True, False, False, False, False, None, None]


def test_a_bad_key_is_an_error_and_not_a_verdict():
    with pytest.raises(combcrypt.RowError, match="row 0: AES-128 takes a key"):
        Mac("aes-128-cmac", [b"short"]).verify(["a"], [bytes(16)])


def test_xcbc_gives_the_tags_of_rfc_3566():
    tags = Mac("aes-128-xcbc", bytes(range(16))).sign([b"", bytes(range(20))], encoding="hex")
    assert tags == ["75f0251d528ac01c4573dfd584d79f29", "47f51b4564966215b8985c63055ed308"]
