"""Authenticated encryption, against pyca/cryptography."""

import multiprocessing
import pickle

import pytest
from cryptography.hazmat.primitives.ciphers.aead import (
    AESCCM,
    AESGCM,
    AESGCMSIV,
    AESOCB3,
    AESSIV,
    ChaCha20Poly1305,
)

from combcrypt import Aead, RowError

PEERS = {"gcm": AESGCM, "ccm": AESCCM, "ocb": AESOCB3}


@pytest.mark.parametrize(
    ("name", "bits", "make_peer"),
    [
        *((f"aes-{bits}-{mode}", bits, PEERS[mode]) for bits in (128, 192, 256) for mode in PEERS),
        ("aes-128-gcm-siv", 128, AESGCMSIV),
        ("aes-256-gcm-siv", 256, AESGCMSIV),
        ("chacha20-poly1305", 256, ChaCha20Poly1305),
    ],
)
def test_rows_are_nonce_ciphertext_tag_in_both_directions(name, bits, make_peer, messages, rng):
    secret = rng.randbytes(bits // 8)
    key, peer = Aead(name, secret), make_peer(secret)
    aad = [rng.randbytes(rng.randrange(40)) for _ in messages]

    sealed = key.encrypt(messages, aad=aad)
    assert [peer.decrypt(s[:12], s[12:], a) for s, a in zip(sealed, aad, strict=True)] == messages

    nonce = rng.randbytes(12)
    theirs = [nonce + peer.encrypt(nonce, m, a) for m, a in zip(messages, aad, strict=True)]
    assert key.decrypt(theirs, aad=aad) == messages


def test_xchacha_stores_a_nonce_of_24_bytes():
    """test_keyset.py passes such rows to Tink and back."""
    key = Aead("xchacha20-poly1305", bytes(32))
    [sealed] = key.encrypt(["hello"])
    assert key.encrypt(["hello"], nonce=[sealed[:24]]) == [sealed[24:]]


def test_decryption_takes_one_nonce_for_all_rows(gcm):
    sealed = gcm.encrypt(["a", "b"], nonce=[bytes(12)] * 2)
    assert gcm.decrypt(sealed, nonce=bytes(12)) == [b"a", b"b"]


def test_values_that_spark_wrote_open(gcm):
    front = bytes.fromhex("a0a1a2a3a4a5a6a7a8a9aaab c2e354d711")
    plain = front + bytes.fromhex("2a284486d3b3eceef9d70adf5d9a38b1")
    bound = front + bytes.fromhex("47ef6a311da5c012195d43780902149a")
    assert gcm.decrypt([plain]) == gcm.decrypt([bound], aad="id7") == [b"hello"]


@pytest.mark.parametrize(
    ("name", "nonce_len", "make_peer"),
    [
        *((f"aes-256-{mode}", 13, peer) for mode, peer in PEERS.items()),
        ("aes-256-gcm-siv", 12, AESGCMSIV),
        ("chacha20-poly1305", 12, ChaCha20Poly1305),
    ],
)
def test_each_row_can_have_its_own_key_nonce_and_aad(name, nonce_len, make_peer, messages, rng):
    secrets, nonces, aad = ([rng.randbytes(n) for _ in messages] for n in (32, nonce_len, 5))
    key = Aead(name, secrets)
    rows = zip(secrets, nonces, messages, aad, strict=True)
    expected = [make_peer(secret).encrypt(*row) for secret, *row in rows]
    assert key.encrypt(messages, aad=aad, nonce=nonces) == expected
    assert key.decrypt(expected, aad=aad, nonce=nonces) == messages


@pytest.mark.parametrize("bits", [128, 192, 256])
def test_siv_tokens_are_deterministic_and_standard(bits, messages, rng):
    secret = rng.randbytes(bits // 4)
    key, peer = Aead(f"aes-{bits}-siv", secret), AESSIV(secret)
    nonces = [b"nonce"] * len(messages)
    for options, strings in [
        ({}, None),
        ({"aad": b"email"}, [b"email"]),
        ({"aad": b"email", "nonce": nonces}, [b"email", b"nonce"]),
    ]:
        tokens = key.encrypt(messages, **options)
        assert tokens == [peer.encrypt(message, strings) for message in messages]
        assert key.decrypt(tokens, **options) == messages


@pytest.mark.parametrize("secret", [bytes(16), [bytes(16)]])
def test_the_key_fixes_the_tag_length(secret):
    short = Aead("aes-128-ccm", secret, tag_len=8)
    [sealed] = short.encrypt(["a message of some length"])
    assert AESCCM(bytes(16), 8).decrypt(sealed[:12], sealed[12:], b"").startswith(b"a message")
    assert Aead("aes-128-ccm", secret).decrypt([sealed], on_error="null") == [None]


@pytest.mark.parametrize("threads", [1, 3])
def test_the_first_bad_row_is_named_or_each_becomes_null(gcm, messages, threads):
    sealed = gcm.encrypt(messages)
    sealed[300] = sealed[300][:-1] + bytes([sealed[300][-1] ^ 1])
    sealed[301], sealed[599], sealed[7] = b"", bytes(27), None
    with pytest.raises(RowError, match=r"^row 300: authentication failed$") as caught:
        gcm.decrypt(sealed, threads=threads)
    assert pickle.loads(pickle.dumps(caught.value)).row == 300

    expected = [None if row in (7, 300, 301, 599) else m for row, m in enumerate(messages)]
    assert gcm.decrypt(sealed, on_error="null", threads=threads) == expected


def test_rows_that_swap_places_do_not_open(gcm):
    sealed = gcm.encrypt(["a", "b", "c"], aad=["1", "2", "3"])
    assert gcm.decrypt(sealed, aad=["2", "1", "3"], on_error="null") == [None, None, b"c"]


def test_a_wrong_length_names_its_row_and_the_limit(gcm):
    with pytest.raises(
        RowError, match="row 1: AES-128 takes a key of 16 bytes, but this one has 3"
    ):
        Aead("aes-128-gcm", [bytes(16), b"abc"]).encrypt(["a", "b"])
    with pytest.raises(RowError, match=r"row 0: .*nonce"):
        gcm.encrypt(["a"], nonce=[b""])
    with pytest.raises(RowError, match="row 0: the value is too short"):
        gcm.decrypt([bytes(27)])


def test_one_nonce_for_a_whole_column_is_refused(gcm):
    with pytest.raises(TypeError, match=r"nonce must be a list.* not bytes"):
        gcm.encrypt(["a", "b"], nonce=bytes(12))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_nonces_differ_across_rows_calls_threads_and_forks(gcm):
    def nonces():
        return [sealed[:12] for sealed in gcm.encrypt([b""] * 20_000, threads=2)]

    seen = nonces()
    forking = multiprocessing.get_context("fork")
    queue = forking.Queue()
    workers = [forking.Process(target=lambda: queue.put(nonces())) for _ in range(2)]
    for worker in workers:
        worker.start()
    seen += nonces() + queue.get(timeout=60) + queue.get(timeout=60)
    for worker in workers:
        worker.join()
    assert len(set(seen)) == 80_000
    assert all(len({nonce[at] for nonce in seen}) == 256 for at in range(12))


@pytest.mark.parametrize("mode", ["gcm", "ccm", "ocb", "gcm-siv"])
@pytest.mark.parametrize("nonce", [bytes(12), "0123456789ab"])
def test_one_nonce_for_all_rows_is_refused(mode, nonce):
    with pytest.raises(TypeError, match="nonce must be a list"):
        Aead(f"aes-128-{mode}", bytes(16)).encrypt(["a", "b"], nonce=nonce)


def test_siv_takes_one_nonce_for_all_rows_but_not_as_text():
    secret, nonce, rows = bytes(range(32)), bytes(12), [b"a", b"b"]
    key, expected = Aead("aes-128-siv", secret), [AESSIV(secret).encrypt(r, [nonce]) for r in rows]
    assert key.encrypt(rows, nonce=nonce) == expected
    assert key.decrypt(expected, nonce=nonce) == rows
    with pytest.raises(TypeError, match="nonce must be bytes or a column, not str"):
        key.encrypt(rows, nonce="0123456789ab")
