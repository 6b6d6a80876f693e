"""A key of a keyset, in the form that the extension takes."""

from __future__ import annotations

from typing import NamedTuple

from combcrypt import _tink_keys
from combcrypt._tink import Entry, Prefix, Status


class Member(NamedTuple):
    """One key of a keyset."""

    id: int
    algorithm: str
    # None if the key is disabled.
    secret: bytes | None
    # The 5 bytes that begin each of its rows, or none.
    prefix: bytes
    tag_len: int | None = None
    # Whether a MAC signs a zero byte after each value.
    legacy: bool = False

    def __repr__(self) -> str:
        return f"<Member {self.id} {self.algorithm}>"


def member_of(entry: Entry) -> Member:
    version = b"\x01" if entry.prefix is Prefix.TINK else b"\x00"
    prefix = b"" if entry.prefix is Prefix.RAW else version + entry.key_id.to_bytes(4, "big")
    if entry.status is not Status.ENABLED:
        return Member(entry.key_id, "", None, prefix)
    try:
        material = _tink_keys.read(entry.type_url, entry.value)
    except ValueError as error:
        raise ValueError(f"cannot use key {entry.key_id} of the keyset: {error}") from None
    legacy = entry.prefix is Prefix.LEGACY and material.is_mac
    return Member(
        entry.key_id, material.algorithm, material.secret, prefix, material.tag_len, legacy
    )
