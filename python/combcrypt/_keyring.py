"""What a keyset does with columns. How its keys are stored and rotated is in `_keyset.py`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from combcrypt import _members, _native
from combcrypt._columns import Column, ColumnT, Encoding, OnError, Value, apply
from combcrypt._keys import _Key, _require_column


class _KeyRing(_Key):
    """Several keys. The primary one writes, and each enabled one reads."""

    def _load(self, members: Sequence[_members.Member], primary: int) -> None:
        self._native = _native.Keyset(list(members), primary)
        self._signs = self._native.signs
        self._takes_aad = not self._signs
        self._deterministic = self._signs or self._native.is_deterministic
        self._primary_position = primary
        enabled = [at for at, member in enumerate(members) if member.secret is not None]
        self._positions: dict[int, int] = {}
        for at in (primary, *enabled):
            self._positions.setdefault(members[at].id, at)
        super().__init__(members[primary].algorithm)

    def encrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> ColumnT:
        """Seals each row under the primary key, as Tink does. With `encoding`, it becomes text.

        `aad` is authenticated but not stored: one value for all rows, or a column. A value whose
        `aad` is null becomes null, with a warning.
        """
        seal = partial(self._native.encrypt, self._primary_position)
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
        """Opens rows of any enabled key, giving bytes or else values of the type `dtype`.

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

    def reencrypt(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        encoding: Encoding = None,
        on_error: OnError = "raise",
        threads: int = 1,
    ) -> ColumnT:
        """Moves rows of any enabled key to the primary one. Python never sees the plaintexts.

        `aad` and `encoding` apply to both the old rows and the new ones.
        """
        return apply(
            partial(self._native.reencrypt, self._primary_position),
            column,
            {"aad": aad},
            encoding=encoding,
            on_error=on_error,
            opens=True,
            threads=threads,
            warns=True,
            is_random=not self._deterministic,
        )

    def sign(self, column: ColumnT, *, encoding: Encoding = None, threads: int = 1) -> ColumnT:
        """Gives each row's tag under the primary key, as bytes or, with `encoding`, as text."""
        sign = partial(self._native.sign, self._primary_position)
        return apply(sign, column, {}, encoding=encoding, threads=threads)

    def verify(
        self, column: ColumnT, tags: Column, *, encoding: Encoding = None, threads: int = 1
    ) -> ColumnT:
        """Tells for each row whether its tag is right under an enabled key. See `Mac.verify`."""
        _require_column("tags", tags)
        verify = self._native.verify
        return apply(verify, column, {"tags": tags}, encoding=encoding, threads=threads)

    def key_ids(self, column: ColumnT, *, encoding: Encoding = None, threads: int = 1) -> ColumnT:
        """Gives the id of the key, enabled or not, that each ciphertext or tag names.

        Nothing is verified. A row that names no key of this keyset gives null, as do the rows
        of a RAW key.
        """
        return apply(self._native.key_ids, column, {}, encoding=encoding, threads=threads)

    def tokens(
        self,
        column: ColumnT,
        *,
        aad: Value | Column | None = None,
        encoding: Encoding = None,
        threads: int = 1,
    ) -> dict[int, ColumnT]:
        """Gives the SIV tokens or tags under each enabled key, by its id, the primary one first.

        During a rotation, a stored row has one of these, so a look-up searches for them all.
        """
        if not self._deterministic:
            raise TypeError(f"{self._algorithm} draws random nonces, so it has no tokens")
        if self._signs and aad is not None:
            raise TypeError("a MAC takes no aad")
        write = self._native.sign if self._signs else self._native.encrypt
        return {
            id: apply(partial(write, at), column, {"aad": aad}, encoding=encoding, threads=threads)
            for id, at in self._positions.items()
        }
