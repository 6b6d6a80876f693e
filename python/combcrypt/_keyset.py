"""Keysets: several keys, of which one writes and all read."""

from __future__ import annotations

import operator
import secrets
from functools import partial
from typing import Literal, NoReturn, Protocol, TypeAlias

from combcrypt import _tink, _tink_keys
from combcrypt._columns import Bytes
from combcrypt._errors import RowError
from combcrypt._keyring import _KeyRing
from combcrypt._keys import Aead, _Key
from combcrypt._members import member_of
from combcrypt._objects import type_name
from combcrypt._tink import Contents, Entry, Prefix, Status
from combcrypt._tink_keys import Material

PrefixName: TypeAlias = Literal["tink", "legacy", "crunchy", "raw"]


class TinkAead(Protocol):
    """Tink's `Aead` primitive, which is also what its clients for key services give."""

    def encrypt(self, plaintext: bytes, associated_data: bytes, /) -> bytes: ...
    def decrypt(self, ciphertext: bytes, associated_data: bytes, /) -> bytes: ...


class Keyset(_KeyRing):
    """Keys that rotate, in the format of Tink, which BigQuery uses too.

    The primary key encrypts or signs, and starts each row with its id. Every enabled key decrypts
    or verifies. A keyset never changes: `rotate` and the like return a new one. Make one with
    `generate` or `from_tink`, and store it with `to_tink`.
    """

    _contents: Contents
    _primary: int

    def __init__(self, *_: NoReturn) -> None:
        raise TypeError("make a Keyset with Keyset.generate or Keyset.from_tink")

    @classmethod
    def _of(cls, contents: Contents) -> Keyset:
        keyset = object.__new__(cls)
        keyset._contents, keyset._primary = contents, _primary_index(contents)
        keyset._load([member_of(entry) for entry in contents.entries], keyset._primary)
        return keyset

    @classmethod
    def generate(
        cls,
        algorithm: str = "aes-256-gcm",
        *,
        prefix: PrefixName = "tink",
        tag_len: int | None = None,
    ) -> Keyset:
        """A keyset of one new random key.

        `algorithm` is "aes-N-gcm" or "aes-N-gcm-siv", where N is 128 or 256, "chacha20-poly1305"
        or "xchacha20-poly1305"; "aes-256-siv", which gives equal rows equal tokens; or, to sign,
        "hmac-sha1", "-sha224", "-sha256", "-sha384", "-sha512" or "aes-256-cmac". `prefix` is
        Tink's output prefix type; with "raw", rows do not name their key. `tag_len` shortens a
        MAC's tags.
        """
        entry = _new_entry((), _tink_keys.generate(algorithm, tag_len), _prefix(prefix))
        return cls._of(Contents(entry.key_id, (entry,)))

    @classmethod
    def from_tink(
        cls,
        data: Bytes | str,
        *,
        wrapping_key: Keyset | Aead | TinkAead | None = None,
        aad: Bytes | str = b"",
    ) -> Keyset:
        """Reads a keyset that Tink wrote, in JSON or in binary.

        An encrypted keyset needs the `wrapping_key` and the `aad` that it was written with. One
        that is malformed, or has over 10,000 keys or 8 MiB, raises `ValueError`.
        """
        associated = _wrapping_aad(wrapping_key, aad)
        unwrap = None if wrapping_key is None else partial(_unwrap, wrapping_key, associated)
        return cls._of(_tink.read(_as_bytes("data", data), unwrap))

    def to_tink(
        self, *, wrapping_key: Keyset | Aead | TinkAead | None = None, aad: Bytes | str = b""
    ) -> str:
        """Writes the keyset as Tink's JSON. Without `wrapping_key`, the text holds the secrets.

        `wrapping_key` encrypts the keys and authenticates `aad`. It is a `Keyset`, an `Aead`, or
        one of Tink's `Aead` primitives, such as a key in a key management service.
        """
        associated = _wrapping_aad(wrapping_key, aad)
        wrap = None if wrapping_key is None else partial(_wrap, wrapping_key, associated)
        return _tink.write(self._contents, wrap)

    @property
    def primary_id(self) -> int:
        """The id of the key that encrypts or signs."""
        return self._contents.primary_id

    @property
    def enabled_ids(self) -> list[int]:
        """The ids of the keys that decrypt or verify, in the order in which they were added."""
        return [entry.key_id for entry in self._contents.entries if entry.status is Status.ENABLED]

    def rotate(self, algorithm: str | None = None, *, prefix: PrefixName | None = None) -> Keyset:
        """Returns this keyset with a new random key as its primary. Store it before you use it.

        The new key is of the old primary's algorithm, tag length and prefix type, unless others
        are given. Randomised encryption, SIV and MACs cannot share a keyset.
        """
        added = self.add(algorithm, prefix=prefix)
        return added.promote(added.enabled_ids[-1])

    def add(self, algorithm: str | None = None, *, prefix: PrefixName | None = None) -> Keyset:
        """As `rotate`, but the new key only reads until `promote` makes it the primary.

        Its id is the last of `enabled_ids`.
        """
        entry = self._contents.entries[self._primary]
        old = _tink_keys.read(entry.type_url, entry.value)
        new = _tink_keys.generate(old.algorithm if algorithm is None else algorithm, None)
        if new.algorithm == old.algorithm:
            new = new._replace(tag_len=old.tag_len)
        prefix_type = entry.prefix if prefix is None else _prefix(prefix)
        entries = self._contents.entries
        return self._of(
            Contents(self.primary_id, (*entries, _new_entry(entries, new, prefix_type)))
        )

    def promote(self, key_id: int) -> Keyset:
        """Returns this keyset with another of its enabled keys as the primary."""
        if key_id not in self.enabled_ids:
            raise ValueError(f"the keyset has no enabled key {key_id!r}")
        return self._of(Contents(operator.index(key_id), self._contents.entries))

    def disable(self, key_id: int) -> Keyset:
        """Returns this keyset with one key disabled: it is kept, but its rows no longer open."""
        self._require_other_key(key_id, "disabling")
        entries = tuple(
            entry._replace(status=Status.DISABLED)
            if entry.key_id == key_id and entry.status is Status.ENABLED
            else entry
            for entry in self._contents.entries
        )
        return self._of(Contents(self.primary_id, entries))

    def delete(self, key_id: int) -> Keyset:
        """Returns this keyset without one key and its secret. Its rows can no longer be opened."""
        self._require_other_key(key_id, "deleting")
        entries = tuple(entry for entry in self._contents.entries if entry.key_id != key_id)
        return self._of(Contents(self.primary_id, entries))

    def _require_other_key(self, key_id: int, action: str) -> None:
        if key_id == self.primary_id:
            raise ValueError(f"key {key_id} is the primary key; rotate before {action} it")
        if key_id not in (entry.key_id for entry in self._contents.entries):
            raise ValueError(f"the keyset has no key {key_id!r}")


def _primary_index(contents: Contents) -> int:
    primary_id, entries = contents
    if not entries:
        raise ValueError("the keyset has no keys")
    if len(entries) > _tink.MAX_KEYS:
        raise ValueError(_tink.TOO_MANY_KEYS)
    named = [index for index, entry in enumerate(entries) if entry.key_id == primary_id]
    enabled = [index for index in named if entries[index].status is Status.ENABLED]
    if len(enabled) != 1:
        problem = "is there twice" if enabled else "is not enabled" if named else "is missing"
        raise ValueError(f"the keyset's primary key, {primary_id}, {problem}")
    return enabled[0]


def _new_entry(entries: tuple[Entry, ...], material: Material, prefix: Prefix) -> Entry:
    taken = {0, *(entry.key_id for entry in entries)}
    # Tink for Java takes an id as signed, so the top bit stays clear.
    while (key_id := secrets.randbits(31)) in taken:
        pass
    return Entry(key_id, Status.ENABLED, prefix, *_tink_keys.write(material))


def _prefix(name: str) -> Prefix:
    if not isinstance(name, str) or name.upper() not in Prefix.__members__:
        raise ValueError(f'prefix must be "tink", "legacy", "crunchy" or "raw", not {name!r}')
    return Prefix[name.upper()]


def _as_bytes(name: str, value: object) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if not isinstance(value, Bytes):
        raise TypeError(f"{name} must be bytes or str, not {type_name(value)}")
    return bytes(value)


def _wrapping_aad(key: object, aad: object) -> bytes:
    """Checks both arguments of a wrapping."""
    associated = _as_bytes("aad", aad)
    is_foreign_aead = not isinstance(key, _Key) and hasattr(key, "decrypt")
    if key is None and associated:
        raise ValueError("aad has no effect without wrapping_key")
    if not (key is None or is_foreign_aead or isinstance(key, Keyset | Aead)):
        raise TypeError(
            f"wrapping_key must be a Keyset, an Aead or a Tink Aead, not {type_name(key)}"
        )
    return associated


def _wrap(key: Keyset | Aead | TinkAead, aad: bytes, keyset: bytes) -> bytes:
    if not isinstance(key, Keyset | Aead):
        return key.encrypt(keyset, aad)
    wrapped: bytes = key.encrypt([keyset], aad=aad)[0]
    return wrapped


def _unwrap(key: Keyset | Aead | TinkAead, aad: bytes, wrapped: bytes) -> bytes:
    if not isinstance(key, Keyset | Aead):
        return key.decrypt(wrapped, aad)
    try:
        keyset: bytes = key.decrypt([wrapped], aad=aad)[0]
    except RowError:
        problem = "wrapping_key or aad is wrong, or the keyset is damaged"
        raise ValueError(f"cannot unwrap the keyset: {problem}") from None
    return keyset
