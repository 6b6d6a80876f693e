"""Keysets, against Tink itself."""

import base64
import io
import json
import os
import pickle
import traceback

import pyarrow as pa
import pytest
import tink
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from tink import aead, daead, mac, secret_key_access
from tink.proto import hmac_pb2, tink_pb2
from tink.proto.chacha20_poly1305_pb2 import ChaCha20Poly1305Key

from combcrypt import Aead, Keyset, Mac, RowError

aead.register()
daead.register()
mac.register()

SECRETS = secret_key_access.TOKEN
AEADS = aead.aead_key_templates
MACS = mac.mac_key_templates
CHACHA = tink_pb2.KeyTemplate(type_url="type.googleapis.com/google.crypto.tink.ChaCha20Poly1305Key")


class PeerChaCha(aead.Aead):
    def __init__(self, key_data):
        message = ChaCha20Poly1305Key.FromString(key_data.value)
        self.peer = ChaCha20Poly1305(message.key_value)

    def encrypt(self, plaintext, aad):
        return (nonce := os.urandom(12)) + self.peer.encrypt(nonce, plaintext, aad)

    def decrypt(self, ciphertext, aad):
        try:
            return self.peer.decrypt(ciphertext[:12], ciphertext[12:], aad)
        except InvalidTag as error:
            raise tink.TinkError(error) from None


class ChaChaManager(tink.core.KeyManager):
    """Tink for Python has this type's message but not its cipher, so this borrows pyca's."""

    def primitive_class(self):
        return aead.Aead

    def primitive(self, key_data):
        return PeerChaCha(key_data)

    def key_type(self):
        return CHACHA.type_url

    def new_key_data(self, template):
        value = ChaCha20Poly1305Key(key_value=os.urandom(32)).SerializeToString()
        return tink_pb2.KeyData(
            type_url=template.type_url, value=value, key_material_type="SYMMETRIC"
        )


tink.core.Registry.register_key_manager(ChaChaManager(), new_key_allowed=True)


def hmac_template(name, tag_len):
    params = hmac_pb2.HmacParams(hash=name, tag_size=tag_len)
    value = hmac_pb2.HmacKeyFormat(params=params, key_size=16 + tag_len).SerializeToString()
    return tink_pb2.KeyTemplate(type_url=MACS.HMAC_SHA256_128BITTAG.type_url, value=value)


TEMPLATES = {
    "aes-128-gcm": AEADS.AES128_GCM,
    "aes-256-gcm": AEADS.AES256_GCM,
    "aes-128-gcm-siv": AEADS.AES128_GCM_SIV,
    "aes-256-gcm-siv": AEADS.AES256_GCM_SIV,
    "chacha20-poly1305": CHACHA,
    "xchacha20-poly1305": AEADS.XCHACHA20_POLY1305,
    "aes-256-siv": daead.deterministic_aead_key_templates.AES256_SIV,
    "aes-256-cmac": MACS.AES_CMAC,
    "hmac-sha1": hmac_template("SHA1", 10),
    "hmac-sha224": hmac_template("SHA224", 28),
    "hmac-sha256": hmac_template("SHA256", 16),
    "hmac-sha384": hmac_template("SHA384", 48),
    "hmac-sha512": hmac_template("SHA512", 33),
}
PREFIXES = ["tink", "legacy", "crunchy", "raw"]
ROWS = [bytes(range(length)) for length in (0, 1, 15, 16, 17, 64, 200)]
AAD = [b"", b"a", b"", b"row 3", bytes(40), b"", b"last"]


def tink_generates(algorithm, prefix="tink"):
    """A `Keyset` message."""
    template = tink_pb2.KeyTemplate()
    template.CopyFrom(TEMPLATES[algorithm])
    template.output_prefix_type = tink_pb2.OutputPrefixType.Value(prefix.upper())
    binary = tink.proto_keyset_format.serialize(tink.new_keyset_handle(template), SECRETS)
    return tink_pb2.Keyset.FromString(binary)


def handle_of(message):
    return tink.proto_keyset_format.parse(message.SerializeToString(), SECRETS)


def json_of(message):
    return tink.json_proto_keyset_format.serialize(handle_of(message), SECRETS)


def tink_reads(keys):
    return tink.json_proto_keyset_format.parse(keys.to_tink(), SECRETS)


def assert_interchangeable(keys, handle):
    if "mac" in keys.algorithm:
        theirs = handle.primitive(mac.Mac)
        tags = [theirs.compute_mac(row) for row in ROWS]
        assert keys.sign(ROWS) == tags
        assert keys.verify(ROWS * 2, tags + tags[1:] + tags[:1]) == [True] * 7 + [False] * 7
    elif keys.algorithm == "aes-256-siv":
        theirs = handle.primitive(daead.DeterministicAead)
        tokens = list(map(theirs.encrypt_deterministically, ROWS, AAD))
        assert keys.encrypt(ROWS, aad=AAD) == tokens
        assert keys.encrypt(ROWS[:1]) == tokens[:1]
        assert keys.decrypt(tokens, aad=AAD) == ROWS
    else:
        theirs = handle.primitive(aead.Aead)
        assert list(map(theirs.decrypt, keys.encrypt(ROWS, aad=AAD), AAD)) == ROWS
        assert keys.decrypt(list(map(theirs.encrypt, ROWS, AAD)), aad=AAD) == ROWS


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("algorithm", TEMPLATES)
def test_keysets_and_rows_pass_to_tink_and_back(algorithm, prefix):
    message = tink_generates(algorithm, prefix)
    for data in message.SerializeToString(), json_of(message):
        keys = Keyset.from_tink(data)
        assert (keys.algorithm, keys.primary_id) == (algorithm, message.primary_key_id)
        assert_interchangeable(keys, handle_of(message))
        assert json.loads(keys.to_tink()) == json.loads(json_of(message))
    for keys in Keyset.generate(algorithm.upper(), prefix=prefix), Keyset.from_tink(data).rotate():
        assert json.loads(keys.to_tink())["key"][-1]["outputPrefixType"] == prefix.upper()
        assert_interchangeable(keys, tink_reads(keys))


def test_rows_of_every_generation_open_in_one_column():
    keys, sealed, ids = Keyset.generate(), [], []
    for algorithm, prefix in zip(list(TEMPLATES)[:6], ["raw", *PREFIXES, "tink"], strict=True):
        keys = keys.rotate(algorithm, prefix=prefix)
        sealed += map(tink_reads(keys).primitive(aead.Aead).encrypt, ROWS, AAD)
        ids += [None if prefix == "raw" else keys.primary_id] * len(ROWS)
    assert keys.decrypt(sealed, aad=AAD * 6) == ROWS * 6
    assert keys.key_ids(sealed) == ids

    renewed = keys.reencrypt(pa.array(sealed), aad=AAD * 6)
    assert set(keys.key_ids(renewed).to_pylist()) == {keys.primary_id}
    for old in keys.enabled_ids[:-1]:
        keys = keys.disable(old)
    theirs = tink_reads(keys).primitive(aead.Aead)
    assert list(map(theirs.decrypt, renewed.to_pylist(), AAD * 6)) == ROWS * 6
    assert keys.decrypt(sealed, aad=AAD * 6, on_error="null") == [None] * 35 + ROWS


def test_a_raw_row_that_looks_prefixed_still_opens():
    message = tink_generates("aes-128-gcm", "raw")
    theirs = handle_of(message).primitive(aead.Aead)
    row = next(row for _ in range(99999) if (row := theirs.encrypt(b"x", b""))[0] == 1)
    message.key.extend(tink_generates("aes-256-gcm").key)
    message.primary_key_id = message.key[1].key_id = int.from_bytes(row[1:5], "big")
    assert Keyset.from_tink(message.SerializeToString()).decrypt([row]) == [b"x"]


@pytest.mark.parametrize("algorithm", ["aes-256-siv", "hmac-sha256"])
def test_tokens_find_rows_of_every_enabled_key(algorithm):
    first = Keyset.generate(algorithm)
    second = first.rotate()
    third = second.rotate()
    tokens = third.disable(second.primary_id).tokens(["ann", None])
    method = "encrypt" if algorithm == "aes-256-siv" else "sign"
    expected = [(keys.primary_id, getattr(keys, method)(["ann", None])) for keys in (third, first)]
    assert list(tokens.items()) == expected


def test_an_added_key_reads_before_it_is_promoted_to_write():
    old = Keyset.generate()
    readers = Keyset.from_tink(old.add().to_tink())
    first, new_id = readers.enabled_ids
    assert first == readers.primary_id == old.primary_id
    assert old.decrypt(readers.encrypt(["a"])) == [b"a"]
    writers = readers.promote(new_id)
    sealed = writers.encrypt(["b"])
    assert (readers.key_ids(sealed), readers.decrypt(sealed)) == ([new_id], [b"b"])
    assert_interchangeable(writers, tink_reads(writers))
    with pytest.raises(ValueError, match=f"no enabled key {first}"):
        writers.disable(first).promote(first)


def test_a_deleted_key_leaves_no_secret_behind():
    old = Keyset.generate()
    secret = json.loads(old.to_tink())["key"][0]["keyData"]["value"]
    retired = old.rotate().disable(old.primary_id)
    keys = retired.delete(old.primary_id)
    assert (secret in retired.to_tink(), secret in keys.to_tink()) == (True, False)
    assert keys.decrypt(old.encrypt(["a"]) + retired.encrypt(["b"]), on_error="null") == [
        None,
        b"b",
    ]
    assert_interchangeable(keys, tink_reads(keys))


def test_rotation_leaves_the_old_keyset_as_it_was_and_keeps_the_tag_length():
    old = Keyset.generate("hmac-sha256", tag_len=12)
    before = old.to_tink()
    new = old.rotate()
    assert (old.to_tink(), new.enabled_ids) == (before, [old.primary_id, new.primary_id])
    assert len(new.sign(["a"])[0]) == 5 + 12
    assert new.verify(["a"], old.sign(["a"])) == [True]
    assert old.verify(["a"], new.sign(["a"])) == [False]


def test_disabled_and_destroyed_keys_of_any_type_are_kept_but_not_used():
    message = tink_generates("aes-128-gcm")
    [sealed] = Keyset.from_tink(message.SerializeToString()).encrypt(["a"])
    message.key[0].status = tink_pb2.DISABLED
    message.key.add(key_id=7, status=tink_pb2.DESTROYED, output_prefix_type=tink_pb2.TINK)
    foreign = message.key.add(key_id=8, status=tink_pb2.DISABLED, output_prefix_type=tink_pb2.RAW)
    foreign.key_data.CopyFrom(tink.core.Registry.new_key_data(AEADS.AES128_EAX))
    message.key.extend(tink_generates("aes-256-gcm").key)
    message.primary_key_id = message.key[3].key_id

    for data in message.SerializeToString(), json_of(message):
        keys = Keyset.from_tink(data)
        assert keys.enabled_ids == [message.primary_key_id]
        assert json.loads(keys.to_tink()) == json.loads(json_of(message))
        assert keys.key_ids([sealed]) == [message.key[0].key_id]
        with pytest.raises(RowError):
            keys.decrypt([sealed])


@pytest.mark.parametrize("aad", [b"", b"production"])
@pytest.mark.parametrize("kind", ["Keyset", "Aead", "Tink"])
def test_wrapped_keysets_pass_to_tink_and_back(kind, aad):
    master = tink_generates("aes-256-gcm", "raw" if kind == "Aead" else "tink")
    theirs = handle_of(master).primitive(aead.Aead)
    ours = {
        "Keyset": Keyset.from_tink(master.SerializeToString()),
        "Aead": Aead("aes-256-gcm", master.key[0].key_data.value[-32:]),
        "Tink": theirs,
    }[kind]

    keys = Keyset.generate().rotate()
    wrapped = keys.to_tink(wrapping_key=ours, aad=aad)
    assert json.loads(keys.to_tink())["key"][0]["keyData"]["value"] not in wrapped
    handle = tink.json_proto_keyset_format.parse_encrypted(wrapped, theirs, aad)
    assert_interchangeable(keys, handle)

    as_json = tink.json_proto_keyset_format.serialize_encrypted(handle, theirs, aad)
    assert json.loads(as_json)["keysetInfo"] == json.loads(wrapped)["keysetInfo"]
    with_info = io.BytesIO()
    handle.write_with_associated_data(tink.BinaryKeysetWriter(with_info), theirs, aad)
    binary = tink.proto_keyset_format.serialize_encrypted(handle, theirs, aad)
    for data in as_json, binary, with_info.getvalue():
        assert Keyset.from_tink(data, wrapping_key=ours, aad=aad).to_tink() == keys.to_tink()
        with pytest.raises(ValueError, match="needs wrapping_key"):
            Keyset.from_tink(data)
        with pytest.raises(tink.TinkError if kind == "Tink" else ValueError):
            Keyset.from_tink(data, wrapping_key=ours, aad="another")
    for data in keys.to_tink(), master.SerializeToString():
        with pytest.raises(ValueError, match="it is not wrapped"):
            Keyset.from_tink(data, wrapping_key=ours)


def test_json_is_read_as_editors_and_other_writers_save_it():
    message = tink_generates("aes-256-gcm")
    message.primary_key_id = message.key[0].key_id = 2**32 - 5
    message.key[0].key_data.value = b"\x1a\x20" + b"\xfb\xff" * 16
    text = json_of(message)
    windows = "\r\n\r\n" + text.replace("\n", "\r\n") + "\r\n\r\n"
    for variant in (
        *(windows.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        "\ufeff" + text,
        memoryview(text.encode()),
        text.replace("keyId", "key_id").replace("outputPrefixType", "output_prefix_type"),
        text.replace('"ENABLED"', "1").replace('"TINK"', '"tink"'),
        text.replace("4294967291", '"4294967291"'),
        text.replace("4294967291", "-5"),
        text.replace("+", "-").replace("//", "__").replace("=", ""),
    ):
        assert json.loads(Keyset.from_tink(variant).to_tink()) == json.loads(text)


def changed(algorithm="aes-128-gcm", /, **fields):
    """The binary of a keyset whose one key has these fields."""
    message = tink_generates(algorithm)
    for name, value in fields.items():
        key = message.key[0]
        setattr(key.key_data if name in ("value", "type_url") else key, name, value)
    return message.SerializeToString()


GOOD = json_of(tink_generates("aes-128-gcm"))
MALFORMED = [
    (b"", "is empty"),
    ("{}", "has no keys"),
    ("[]", "not a JSON object"),
    ("keyset.json", "not its file's name"),
    (base64.b64encode(changed()), "or its base64"),
    (GOOD[:-5], "as JSON it fails at line"),
    (GOOD.encode() + b"\xff", "not valid Unicode"),
    ("[" * 100_000, "nested too deeply"),
    ('{"key": {}}', "key has the wrong JSON type"),
    ('{"key": [1]}', "a key is not a JSON object"),
    ('{"primaryKeyId": 4294967296}', "not a number of 32 bits"),
    (GOOD.replace('"status"', '"keyId": 1, "status"'), "one field twice"),
    (GOOD.replace("ENABLED", "ON"), "status is not one of ENABLED, DISABLED, DESTROYED"),
    (GOOD.replace('"value": "', '"value": "*'), "value is not base64"),
    (changed()[:-1], "ends too early"),
    (changed() + b"\n", "bytes after its end"),
    (changed(output_prefix_type=0), "outputPrefixType is not one of"),
    (changed(key_id=1), r"primary key, \d+, is missing"),
    (changed(status=tink_pb2.DISABLED), "is not enabled"),
    (changed() * 2, "is there twice"),
    (changed(value=b"\x1a\x18" + bytes(24)), "AesGcmKey has 16 or 32 bytes, not 24"),
    (changed(value=b"\x08\x01\x1a\x10" + bytes(16)), "version 1"),
    (changed(type_url=AEADS.AES128_EAX.type_url), "type AesEaxKey; the supported types are"),
    (changed("hmac-sha1", value=b"\x12\x04\x08\x01\x10\x09\x1a\x10" + bytes(16)), "10 to 20 bytes"),
    (
        changed("hmac-sha1", value=b"\x12\x04\x08\x09\x10\x0a\x1a\x10" + bytes(16)),
        "hash is unknown",
    ),
    (changed("hmac-sha1", value=b"\x12\x04\x08\x01\x10\x0a\x1a\x01k"), "at least 16 bytes, not 1"),
    (changed() + changed("hmac-sha1"), "(?i)mix|same|share"),
    (b" " * (8 << 20) + b"{}", "at most 8 MiB"),
    (b"\x08\x01" + b"\x12\x00" * 4_000_000, "at most 10000 keys"),
    ('{"key": [' + "{}," * 10_000 + "{}]}", "at most 10000 keys"),
]


@pytest.mark.parametrize(("data", "problem"), MALFORMED, ids=[problem for _, problem in MALFORMED])
def test_a_malformed_keyset_is_refused_without_being_shown(data, problem):
    with pytest.raises(ValueError, match=problem) as caught:
        Keyset.from_tink(data)
    secret = json.loads(GOOD)["key"][0]["keyData"]["value"]
    shown = traceback.format_exception(caught.value), caught.value.args, caught.value.__context__
    assert secret[4:16] not in repr(shown)


def test_any_damage_gives_a_value_error_or_a_keyset(rng):
    refused = 0
    for good in changed("hmac-sha256"), GOOD.encode():
        for at in range(len(good)):
            for data in good[:at], good[:at] + rng.randbytes(1) + good[at + 1 :]:
                try:
                    Keyset.from_tink(Keyset.from_tink(data).to_tink())
                except ValueError:
                    refused += 1
    assert refused > len(GOOD)


def test_the_largest_keyset_is_read_and_written_but_cannot_grow():
    message = tink_generates("aes-256-siv")
    for key_id in range(1, 10_000):
        message.key.append(message.key[0])
        message.key[-1].key_id = message.primary_key_id ^ key_id
    keys = Keyset.from_tink(Keyset.from_tink(message.SerializeToString()).to_tink())
    assert keys.decrypt(keys.encrypt(["a"])) == [b"a"]
    with pytest.raises(ValueError, match="at most 10000 keys"):
        keys.rotate()


def test_a_keyset_shows_no_secret_and_names_wrong_arguments():
    keys = Keyset.generate()
    assert repr(keys) == "<Keyset aes-256-gcm>"
    for error, problem, call in [
        (TypeError, "cannot be pickled", lambda: pickle.dumps(keys)),
        (TypeError, "Keyset.generate or Keyset.from_tink", lambda: Keyset("aes-256-gcm")),
        (
            ValueError,
            "choices for a keyset are aes-128-gcm",
            lambda: Keyset.generate("aes-128-ocb"),
        ),
        (ValueError, "prefix must be", lambda: Keyset.generate(prefix="none")),
        (ValueError, "tags of 16 bytes, not 12", lambda: Keyset.generate(tag_len=12)),
        (ValueError, "(?i)mix|same|share", lambda: keys.rotate("aes-256-siv")),
        (ValueError, "is the primary key", lambda: keys.disable(keys.primary_id)),
        (ValueError, "has no key 0", lambda: keys.disable(0)),
        (ValueError, "rotate before deleting", lambda: keys.delete(keys.primary_id)),
        (ValueError, "has no key 0", lambda: keys.delete(0)),
        (ValueError, "has no enabled key 0", lambda: keys.promote(0)),
        (TypeError, "data must be bytes or str, not dict", lambda: Keyset.from_tink({})),
        (TypeError, "wrapping_key must be", lambda: keys.to_tink(wrapping_key=bytes(32))),
        (TypeError, "not .*Mac", lambda: keys.to_tink(wrapping_key=Mac("hmac-sha1", b"k"))),
        (ValueError, "no effect without wrapping_key", lambda: keys.to_tink(aad="production")),
    ]:
        with pytest.raises(error, match=problem):
            call()
