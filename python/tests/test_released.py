"""Rows that version 0.1.0 wrote. They must open for ever, and its tokens must stay the same."""

import base64
from pathlib import Path

import pytest

from combcrypt import Aead, Fernet, Mac
from combcrypt.hazmat import Cipher, JweCbcHmac

MESSAGE = "é, and more than one block"
LINES = (Path(__file__).parent / "released_rows.txt").read_text().splitlines()
ROWS = [line.split() for line in LINES if not line.startswith("#")]
MAKERS = {
    "Aead": Aead,
    "Cipher": Cipher,
    "Fernet": lambda _, secret: Fernet(base64.urlsafe_b64encode(secret)),
    "JweCbcHmac": lambda algorithm, secret: JweCbcHmac(algorithm, secret, b"mac key"),
    "Mac": Mac,
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[1])
def test_a_released_row_still_opens_and_a_token_stays_the_same(row):
    kind, algorithm, key_len, aad, nonce_len, repeats, stored = row
    key, stored = MAKERS[kind](algorithm, bytes(range(int(key_len)))), [bytes.fromhex(stored)]
    options = {} if aad == "-" else {"aad": aad.strip('"')}
    options |= {} if nonce_len == "-" else {"nonce": [bytes(range(int(nonce_len)))]}
    if kind == "Mac":
        assert (key.sign([MESSAGE]), key.verify([MESSAGE], stored)) == (stored, [True])
    else:
        assert key.decrypt(stored, **options) == [MESSAGE.encode()]
        assert (key.encrypt([MESSAGE], **options) == stored) == (repeats == "yes")
