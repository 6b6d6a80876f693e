"""Sealed files, against pyca/cryptography."""

import io
import os

import pyarrow as pa
import pytest
from cryptography import cobblestone

from combcrypt import Cobblestone, RowError, decrypt_table, encrypt_table

CHUNK = 16 << 10
# Around the ends of a chunk, and of the 16 that are read at a time.
LENGTHS = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 16 * CHUNK - 1, 16 * CHUNK, 33 * CHUNK + 5]
KEY = Cobblestone(bytes(16))


def peer(direction, secret, context, data):
    stream = getattr(cobblestone, f"Cobblestone{8 * len(secret)}{direction}")(secret, context)
    return stream.update(data) + stream.finalize()


def through(method, data, **options):
    target = io.BytesIO()
    method(io.BytesIO(data), target, **options)
    return target.getvalue()


@pytest.mark.parametrize("key_len", [16, 32])
def test_files_and_rows_pass_in_both_directions(key_len, rng):
    secret, messages = rng.randbytes(key_len), [rng.randbytes(length) for length in LENGTHS]
    key = Cobblestone(secret)
    for sealed in (
        [through(key.encrypt_file, message, aad="label") for message in messages],
        key.encrypt(messages, aad="label"),
    ):
        assert [peer("Decryptor", secret, b"label", each) for each in sealed] == messages
        assert len({each[:24] for each in sealed}) == len(messages)
    theirs = [peer("Encryptor", secret, b"label", message) for message in messages]
    assert [through(key.decrypt_file, each, aad=b"label") for each in theirs] == messages
    assert key.decrypt([None, *theirs], aad="label") == [None, *messages]


def damaged_forms(sealed):
    flipped = [sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :] for at in (0, 30, 99)]
    cut = [sealed[:length] for length in (0, 55, 56, 56 + 16 * (CHUNK + 16), len(sealed) - 1)]
    return [*flipped, *cut, sealed + b"\n", *Cobblestone(bytes(32)).encrypt([b"other key"])]


def test_damage_leaves_no_file_and_only_authentic_chunks(tmp_path, rng):
    message = rng.randbytes(20 * CHUNK)
    [sealed] = KEY.encrypt([message])
    damaged = damaged_forms(sealed)
    for data in damaged:
        received = io.BytesIO()
        for target in tmp_path / "plain", received:
            with pytest.raises(ValueError, match=r"cut|damaged"):
                KEY.decrypt_file(io.BytesIO(data), target)
        assert not list(tmp_path.iterdir())
        assert message.startswith(received.getvalue())
    assert KEY.decrypt([*damaged, sealed], on_error="null") == [None] * len(damaged) + [message]
    with pytest.raises(RowError, match="row 0: the key or the context is wrong"):
        KEY.decrypt([sealed], aad="another")


@pytest.mark.parametrize("has_links", [True, False])
def test_a_new_file_is_private_and_replaces_nothing(has_links, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_bytes(b"pay 100")
    KEY.encrypt_file("a", "b")
    KEY.decrypt_file(tmp_path / "b", tmp_path / "c")
    assert (tmp_path / "c").stat().st_mode & 0o077 == 0
    with pytest.raises(FileExistsError):
        KEY.encrypt_file("a", "a")
    assert sorted(os.listdir()) == ["a", "b", "c"]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "c").read_bytes() == b"pay 100"


def test_short_reads_and_writes_are_continued(rng):
    class Pipe(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 5000))

        def write(self, data):
            return super().write(data[:5000])

    message, target = rng.randbytes(17 * CHUNK), Pipe()
    KEY.encrypt_file(Pipe(message), target)
    assert KEY.decrypt([target.getvalue()]) == [message]


def test_it_is_a_key_for_tables_too():
    table = pa.table({"id": [1, 2], "scan": [b"a", None]})
    assert decrypt_table(encrypt_table(table, KEY, columns="scan", bind="id"), KEY) == table


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="16 or 32 bytes, but this one has 17"):
        Cobblestone(bytes(16) + b"\n")
    with pytest.raises(TypeError, match="key must be bytes, not str"):
        Cobblestone("0123456789abcdef")
    with pytest.raises(TypeError, match="binary mode"):
        KEY.encrypt_file(io.StringIO("text"), io.BytesIO())
    with pytest.raises(TypeError, match="source must be a path or a file object, not bytes"):
        KEY.encrypt_file(b"contents", io.BytesIO())
