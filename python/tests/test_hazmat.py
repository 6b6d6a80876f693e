"""The unauthenticated ciphers and CBC with HMAC."""

import hmac
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tink
from cryptography.hazmat.primitives import ciphers
from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from tink import aead, secret_key_access
from tink.proto import aes_ctr_hmac_aead_pb2, tink_pb2

from combcrypt import Mac, RowError
from combcrypt.hazmat import Cipher, CtrHmac, JweCbcHmac, ShortMac

SECRET = bytes(range(16))
KNOWN_ANSWERS = Path(__file__).parents[2] / "crates/capi/tests/known_answers.txt"


def known_answers(wanted):
    """The rows of the C library's table whose algorithm is `wanted`."""
    rows = [line.split() for line in KNOWN_ANSWERS.read_text().splitlines()[1:]]
    return [
        pytest.param(name, [bytes.fromhex(field.strip("-")) for field in fields], id=name)
        for name, *fields in rows
        if wanted(name)
    ]


def peer_encrypt(mode, message, padding):
    count = 16 - len(message) % 16 if padding else 0
    encryptor = ciphers.Cipher(ciphers.algorithms.AES(SECRET), mode).encryptor()
    return encryptor.update(message + bytes([count]) * count) + encryptor.finalize()


def is_cipher(name):
    return not name.startswith("sha") and not any(
        part in name for part in ("mac", "gcm", "ccm", "ocb", "siv")
    )


@pytest.mark.parametrize(("name", "fields"), known_answers(is_cipher))
def test_every_cipher_gives_its_known_answer(name, fields):
    secret, _, nonce, _, message, ciphertext, _ = fields
    for key in Cipher(name, secret, padding=False), Cipher(name, [secret], padding=False):
        assert key.encrypt([message], nonce=[nonce]) == [ciphertext]
        assert key.decrypt([ciphertext], nonce=nonce) == [message]


@pytest.mark.parametrize(("name", "fields"), known_answers(lambda name: name.endswith("pmac")))
def test_pmac_gives_its_known_answer(name, fields):
    secret, *_, message, _, tag = fields
    assert Mac(name, secret, tag_len=len(tag)).sign([message]) == [tag]


@pytest.mark.parametrize(("name", "mode"), [("cbc", modes.CBC), ("ctr", modes.CTR)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_random_iv_is_stored_first(name, mode, threads, messages):
    key = Cipher(f"aes-128-{name}", SECRET)
    stored = key.encrypt(messages, threads=threads)
    assert len({value[:16] for value in stored}) == len(messages)
    for value, message in zip(stored, messages, strict=True):
        assert value[16:] == peer_encrypt(mode(value[:16]), message, padding=name == "cbc")
    assert key.decrypt(stored, threads=threads) == messages


def test_ecb_and_cbc_have_sparks_layouts():
    ecb = bytes.fromhex("5d8749e2af7531b2bf6661e9e5daf012")
    cbc = bytes.fromhex("a0a1a2a3a4a5a6a7a8a9aaabacadaeaf 3eedc5fe1b36c71ef6b5a9a80707c4f2")
    assert Cipher("aes-128-ecb", SECRET).encrypt(["hello"]) == [ecb]
    assert Cipher("aes-128-cbc", SECRET).decrypt([cbc]) == [b"hello"]


def test_bad_padding_and_lengths_fail_alone():
    key = Cipher("aes-128-ecb", SECRET)
    unpadded = peer_encrypt(modes.ECB(), bytes(16), padding=False)
    values = [unpadded, b"", bytes(15), *key.encrypt(["good"])]
    assert key.decrypt(values, on_error="null") == [None, None, None, b"good"]
    with pytest.raises(RowError, match="row 0: the padding is wrong"):
        key.decrypt(values)


@pytest.mark.parametrize("name", ["salsa20", "rabbit", "aes-128-xts"])
def test_short_nonces_and_tweaks_are_never_drawn_at_random(name):
    key = Cipher(name, bytes(range(16 if name == "rabbit" else 32)))
    with pytest.raises(ValueError, match=f"{name} needs nonce="):
        key.encrypt([bytes(16)])


@pytest.mark.parametrize(
    ("name", "fields"), known_answers(lambda n: is_cipher(n) and "ecb" not in n)
)
def test_only_cbc_and_xts_encrypt_several_rows_under_one_nonce(name, fields):
    secret, _, nonce, _, message, ciphertext, _ = fields
    key = Cipher(name.upper(), secret, padding=False)
    assert key.encrypt([message], nonce=nonce) == [ciphertext]
    assert key.decrypt([ciphertext] * 2, nonce=nonce) == [message] * 2
    if name.endswith(("cbc", "xts")):
        assert key.encrypt([message] * 2, nonce=nonce) == [ciphertext] * 2
    else:
        with pytest.raises(ValueError, match=f"one nonce for 2 rows would reveal .* in {name};"):
            key.encrypt([message] * 2, nonce=nonce)


@pytest.mark.parametrize(
    "kind", [pa.array, lambda rows: pa.chunked_array([rows]), pl.Series, pd.Series]
)
@pytest.mark.parametrize("nonce", [bytes(16), bytearray(16), memoryview(bytes(16))])
def test_a_shared_nonce_is_refused_for_every_kind_of_column(kind, nonce):
    with pytest.raises(ValueError, match="one nonce for 2 rows"):
        Cipher("aes-128-ctr", SECRET).encrypt(kind(["a", "b"]), nonce=nonce)


def test_text_is_not_a_nonce():
    key = Cipher("aes-128-cbc", SECRET)
    for method in key.encrypt, key.decrypt:
        with pytest.raises(TypeError, match="nonce must be bytes or a column, not str"):
            method([bytes(16)], nonce="0123456789abcdef")


def test_rabbit_needs_its_iv():
    with pytest.raises(RowError, match="nonce"):
        Cipher("rabbit", SECRET).encrypt(["a"], nonce=b"")


@pytest.mark.parametrize("digest", ["sha1", "sha256", "sha384", "sha512"])
def test_cbc_hmac_follows_rfc_7518(digest, messages, rng):
    mac_secrets, aad = ([rng.randbytes(rng.randrange(40)) for _ in messages] for _ in range(2))
    key = JweCbcHmac(f"aes-128-cbc-hmac-{digest}", SECRET, mac_secrets, tag_len=16)
    sealed = key.encrypt(messages, aad=aad)
    for value, message, mac_secret, bound in zip(sealed, messages, mac_secrets, aad, strict=True):
        stored = value[:16] + peer_encrypt(modes.CBC(value[:16]), message, padding=True)
        covered = bound + stored + (8 * len(bound)).to_bytes(8, "big")
        assert value == stored + hmac.digest(mac_secret, covered, digest)[:16]

    aad[1], sealed[2] = aad[1] + b"x", bytes([sealed[2][0] ^ 1]) + sealed[2][1:]
    assert key.decrypt(sealed, aad=aad, on_error="null") == [messages[0], None, None, *messages[3:]]


@pytest.mark.parametrize(
    ("name", "tag"),
    [
        ("A128CBC-HS256", "652c3fa36b0a7c5b3219fab3a30bc1c4"),
        ("A192CBC-HS384", "8490ac0e58949bfe51875d733f93ac2075168039ccc733d7"),
        ("a256cbc-hs512", "4dd3b4c088a7f45c216839645b2012bf2e6269a8c56a816dbc1b267761955bc5"),
    ],
)
def test_a_jwe_name_and_its_one_key_open_the_rows_of_rfc_7518(name, tag):
    """Appendix B. Its tags cover the ciphertexts, which need not be repeated here."""
    secret, iv = bytes(range(len(tag))), bytes.fromhex("1af38c2dc2b96ffdd86694092341bc04")
    message = (
        b"A cipher system must not be required to be secret, and it must be able to fall into "
        b"the hands of the enemy without inconvenience"
    )
    peer = ciphers.Cipher(ciphers.algorithms.AES(secret[len(secret) // 2 :]), modes.CBC(iv))
    row = iv + peer.encryptor().update(message + b"\x10" * 16) + bytes.fromhex(tag)
    for key in JweCbcHmac.from_jwe(name, secret), JweCbcHmac.from_jwe(name, [secret]):
        assert key.decrypt([row], aad="The second principle of Auguste Kerckhoffs") == [message]
        assert len(key.encrypt([message])[0]) == len(row)
    with pytest.raises(ValueError, match=f"takes a key of {len(secret)} bytes"):
        JweCbcHmac.from_jwe(name, secret[1:])
    with pytest.raises(RowError, match="row 0: the key must have"):
        JweCbcHmac.from_jwe(name, [secret[1:]]).encrypt(["a"])


def test_an_empty_mac_key_does_not_pass_in_silence():
    with pytest.warns(UserWarning, match="mac_key is empty"):
        JweCbcHmac("aes-128-cbc-hmac-sha256", SECRET, b"")
    with pytest.raises(ValueError, match="mac_key is empty"):
        CtrHmac("aes-128-ctr-hmac-sha256", SECRET, b"")


def test_chacha20_draws_its_nonce_but_starts_its_counter_at_zero(messages):
    key = Cipher("chacha20", SECRET * 2)
    stored = key.encrypt(messages)
    assert {value[:4] for value in stored} == {bytes(4)}
    assert len({value[4:16] for value in stored}) == len(messages)
    for value, message in zip(stored, messages, strict=True):
        peer = ciphers.Cipher(ciphers.algorithms.ChaCha20(SECRET * 2, value[:16]), None)
        assert value[16:] == peer.encryptor().update(message)
    assert key.decrypt(stored) == messages
    with pytest.raises(RowError, match=r"row 0: .*counter"):
        key.encrypt([bytes(65)], nonce=b"\xff" * 16)


def test_ccm_star_is_ccm_without_its_tag():
    [stored] = Cipher("aes-128-ccm-star-no-tag", SECRET).encrypt(["a frame"])
    assert stored[13:] == AESCCM(SECRET).encrypt(stored[:13], b"a frame", b"")[:-16]


def test_quic_masks_are_those_of_rfc_9001():
    key = Cipher("aes-128-ecb", bytes.fromhex("9f50449e04a0e810283a1e9933adedd2"))
    sample = bytes.fromhex("d1b1c98dd7689fb8ec11d242b123dc9b")
    assert key.quic_masks([sample, None], threads=2) == [bytes.fromhex("437b9aec36"), None]
    with pytest.raises(RowError, match="row 1: QUIC takes a sample of 16 bytes"):
        key.quic_masks([sample, b""])


def test_tags_below_10_bytes_need_their_own_class():
    key = ShortMac("hmac-sha1", SECRET, tag_len=4)
    tag = hmac.digest(SECRET, b"a", "sha1")[:4]
    assert (key.sign(["a"]), key.verify(["a", "b"], [tag] * 2)) == ([tag], [True, False])
    for kind, tag_len in (Mac, 4), (ShortMac, 3):
        with pytest.raises(ValueError, match="tag"):
            kind("hmac-sha1", SECRET, tag_len=tag_len)


@pytest.mark.parametrize(("digest", "tag_len"), [("sha1", 4), ("sha256", 16), ("sha512", 64)])
def test_ctr_hmac_seals_packets_as_srtp_does(digest, tag_len, messages, rng):
    nonces, aad, suffixes = ([rng.randbytes(n) for _ in messages] for n in (16, 12, 4))
    key = CtrHmac(f"aes-128-ctr-hmac-{digest}", SECRET, b"mac key", tag_len=tag_len)
    options = {"nonce": nonces, "aad": aad, "suffix": suffixes}
    sealed = key.encrypt(messages, **options)
    for value, message, nonce, header, suffix in zip(
        sealed, messages, *options.values(), strict=True
    ):
        body = peer_encrypt(modes.CTR(nonce), message, padding=False)
        assert value == body + hmac.digest(b"mac key", header + body + suffix, digest)[:tag_len]

    suffixes[1] = b"else"
    assert key.decrypt(sealed, on_error="null", **options) == [messages[0], None, *messages[2:]]
    with pytest.raises(ValueError, match="one nonce for 2 rows"):
        key.encrypt(["a", "b"], nonce=bytes(16))
    with pytest.raises(ValueError, match="suffix is for packets"):
        key.encrypt(["a"], suffix=b"roc")


def test_ctr_hmac_rows_pass_to_tink_and_back(messages):
    aead.register()
    handle = tink.new_keyset_handle(aead.aead_key_templates.AES128_CTR_HMAC_SHA256)
    binary = tink.proto_keyset_format.serialize(handle, secret_key_access.TOKEN)
    [entry] = tink_pb2.Keyset.FromString(binary).key
    both = aes_ctr_hmac_aead_pb2.AesCtrHmacAeadKey.FromString(entry.key_data.value)
    secrets = both.aes_ctr_key.key_value, both.hmac_key.key_value
    ours, theirs = (
        CtrHmac("aes-128-ctr-hmac-sha256", *secrets, tag_len=16),
        handle.primitive(aead.Aead),
    )

    rows = [theirs.encrypt(message, b"id") for message in messages]
    assert ours.decrypt([row[5:] for row in rows], aad="id") == messages
    sealed = ours.encrypt(messages, aad="id")
    assert [theirs.decrypt(rows[0][:5] + row, b"id") for row in sealed] == messages
