"""Cobblestone, the chunked encryption of C2SP, for files and other long messages."""

from __future__ import annotations

import errno
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import IO, TypeAlias

from combcrypt import _native
from combcrypt._columns import Bytes, Column, ColumnT, Encoding, OnError, Value, apply
from combcrypt._keys import _Key
from combcrypt._objects import type_name

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

# A quarter of a megabyte, which stays in the cache between reading, encrypting and writing.
_CHUNKS_PER_PIECE = 16


class Cobblestone(_Key):
    """A key for files, in the format that `combcrypt seal` and pyca/cryptography write.

    `key` is 16 or 32 random bytes, never a password, such as a file from `combcrypt keygen`. Each
    message gets a random salt, so there are no nonces to keep. `aad` is what the format and the
    command call the context: it has up to 1 MiB, and is not stored.
    """

    def __init__(self, key: Bytes) -> None:
        if not isinstance(key, Bytes):
            raise TypeError(f"key must be bytes, not {type_name(key)}")
        secret = bytes(key)
        self._native = _native.Cobblestone(secret)
        super().__init__(f"cobblestone-{8 * len(secret)}")

    def encrypt_file(self, source: File, target: File, *, aad: Value = b"") -> None:
        """Seals `source` into `target`, in constant memory. Each is a path or a binary file object.

        A path as `target` must not exist. The file appears there only when it is complete, and
        only its owner can read it.
        """
        stream = self._native.start_sealing(_context(aad))
        with _reading(source) as reader, _writing(target) as writer:
            _write(writer, stream.header)
            _copy(stream, reader, writer)

    def decrypt_file(self, source: File, target: File, *, aad: Value = b"") -> None:
        """Reverses `encrypt_file`, or raises ValueError if the key, `aad` or any byte is wrong.

        After an error, a path as `target` has no file. A file object has received only authentic
        chunks, but perhaps not all of them, so discard what it holds.
        """
        context = _context(aad)
        with _reading(source) as reader, _writing(target) as writer:
            header = _read(reader, _native.Cobblestone.HEADER_LEN)
            _copy(self._native.start_opening(header, context), reader, writer)

    def encrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row as a whole file's contents. Many small ones are fastest this way."""
        seal = self._native.encrypt
        return apply(
            seal,
            column,
            {"aad": aad},
            encoding=encoding,
            threads=threads,
            warns=True,
            is_random=not self._deterministic,
        )

    def decrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        dtype: object = None,
        encoding: Encoding = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Opens rows that are whole sealed files, giving bytes or else values of the type `dtype`.

        The first row that fails raises `RowError`; with `on_error="null"`, each becomes null.
        """
        return apply(
            self._native.decrypt,
            column,
            {"aad": aad},
            dtype=dtype,
            encoding=encoding,
            on_error=on_error,
            opens=True,
            threads=threads,
        )


def _context(aad: object) -> bytes:
    return b"" if aad is None else _native.encode(aad) or b""


def _copy(stream: _native.Stream, reader: IO[bytes], writer: IO[bytes]) -> None:
    size = _CHUNKS_PER_PIECE * stream.chunk_len
    is_last = False
    while not is_last:
        piece = _read(reader, size)
        is_last = len(piece) < size
        _write(writer, stream.piece(piece, is_last))


def _read(reader: IO[bytes], size: int) -> bytes:
    """`size` bytes, or fewer only at the end. A pipe or a socket may give less at a time."""
    parts = []
    while size and (part := reader.read(size)) != b"":
        if not isinstance(part, Bytes):
            raise TypeError("source must be a blocking file in binary mode")
        if not part:
            break
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def _write(writer: IO[bytes], data: bytes) -> None:
    """A file without a buffer may take less at a time. Others take all, and may not say so."""
    while data:
        count: int | None = writer.write(data)
        if count is None and isinstance(writer, io.RawIOBase):
            raise TypeError("target must be a blocking file")
        data = b"" if count is None else data[count:]


def _reading(source: File) -> AbstractContextManager[IO[bytes]]:
    if isinstance(source, str | os.PathLike):
        return open(source, "rb", buffering=0)
    if not hasattr(source, "read"):
        raise TypeError(f"source must be a path or a file object, not {type_name(source)}")
    return nullcontext(source)


def _writing(target: File) -> AbstractContextManager[IO[bytes]]:
    if isinstance(target, str | os.PathLike):
        return _new_file(os.fspath(target))
    if not hasattr(target, "write"):
        raise TypeError(f"target must be a path or a file object, not {type_name(target)}")
    return nullcontext(target)


@contextmanager
def _new_file(path: str) -> Iterator[IO[bytes]]:
    """A private file that gets the name `path` once it is complete."""
    _refuse_existing(path)
    descriptor, partial = tempfile.mkstemp(".partial", ".combcrypt-", os.path.dirname(path) or ".")
    try:
        with open(descriptor, "wb") as file:
            yield file
        try:
            os.link(partial, path)  # Unlike renaming, this never replaces a file.
        except OSError:  # Some file systems have no links.
            _refuse_existing(path)
            os.rename(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)


def _refuse_existing(path: str) -> None:
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
