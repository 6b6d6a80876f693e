"""Ciphertexts, tags and digests as text, against the standard library."""

import base64
import hashlib

import pyarrow as pa
import pytest

import combcrypt
from combcrypt import Aead, Mac, RowError
from combcrypt.hazmat import Cipher

ENCODERS = {
    "base64": lambda raw: base64.b64encode(raw).decode(),
    "base64url": lambda raw: base64.urlsafe_b64encode(raw).decode(),
    "hex": bytes.hex,
}
SIV = Aead("aes-128-siv", bytes(32))
# Its rows can be as short as nothing.
CTR = Cipher("aes-128-ctr", bytes(16))


@pytest.mark.parametrize("encoding", ENCODERS)
def test_rows_of_every_length_are_written_and_read(encoding, messages):
    nonces = [bytes(16)] * (len(messages) + 1)
    for key, options in (SIV, {}), (CTR, {"nonce": nonces}), (Cipher("aes-128-ecb", bytes(16)), {}):
        expected = [*map(ENCODERS[encoding], key.encrypt([*messages, b""], **options)[:-1]), None]
        texts = key.encrypt(pa.array([*messages, None]), encoding=encoding, **options)
        texts.validate(full=True)
        assert (texts.type, texts.to_pylist()) == (pa.string(), expected)
        assert key.decrypt(expected, encoding=encoding, **options) == [*messages, None]


@pytest.mark.parametrize("encoding", ENCODERS)
def test_tags_and_digests_take_an_encoding(encoding):
    key, encode = Mac("hmac-sha256", b"key"), ENCODERS[encoding]
    assert combcrypt.hash("sha1", ["a"], encoding=encoding) == [encode(hashlib.sha1(b"a").digest())]
    [tag] = key.sign(["a"], encoding=encoding)
    assert [tag] == [*map(encode, key.sign(["a"]))]
    verdicts = key.verify(["a", "b", "a", "a"], [tag, tag, "?", None], encoding=encoding)
    assert verdicts == [True, False, False, None]


def test_text_is_read_as_other_tools_write_it(messages):
    sealed = SIV.encrypt(messages)
    for encoding, write in [
        ("base64", lambda raw: base64.encodebytes(raw).replace(b"\n", b"\r\n")),
        ("base64", lambda raw: base64.b64encode(raw).rstrip(b"=")),
        ("base64url", lambda raw: base64.urlsafe_b64encode(raw).rstrip(b"=")),
        ("hex", lambda raw: raw.hex().upper() + "\n"),
    ]:
        assert SIV.decrypt([*map(write, sealed)], encoding=encoding) == messages


@pytest.mark.parametrize(
    ("encoding", "good", "bad"),
    [
        (
            "base64",
            "+/8=",
            ["-_8=", "+/9=", "A", "====", "=AAA", "A===", "AA=A", "é==", "AA==AA=="],
        ),
        ("base64url", "-_8=", ["+/8=", "AB=="]),
        ("hex", "fbff", ["f", "fg", "0xff", "éé"]),
    ],
)
def test_a_malformed_row_fails_alone(encoding, good, bad):
    options = {"nonce": bytes(16), "encoding": encoding}
    [expected] = CTR.decrypt([b"\xfb\xff"], nonce=bytes(16))
    for text in bad:
        assert CTR.decrypt([text, good], on_error="null", **options) == [None, expected], text
        with pytest.raises(RowError, match=f"row 1: the value is not {encoding}$"):
            CTR.decrypt([good, text], **options)
