"""What the Python targets share. Import it before combcrypt, whose coverage it turns on."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import atheris

with atheris.instrument_imports(include=["combcrypt"]):
    from combcrypt import RowError

_T = TypeVar("_T")


class Choices:
    """The fuzzer's bytes as a series of decisions. Past their end, each takes the first option."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def take(self, count: int) -> bytes:
        self._at += count
        return self._data[self._at - count : self._at].ljust(count, b"\0")

    def below(self, bound: int) -> int:
        return int.from_bytes(self.take(((bound - 1).bit_length() + 7) // 8), "big") % bound

    def one_of(self, options: Sequence[_T]) -> _T:
        return options[self.below(len(options))]

    def string(self, longest: int) -> bytes:
        return self.take(self.below(longest + 1))

    def damaged(self, data: bytes) -> bytes:
        """`data` as it is, half of the time, and otherwise after a few edits."""
        for _ in range(self.one_of([0, 0, 0, 1, 1, 3])):
            at = self.below(len(data) + 1)
            removed = self.one_of([1, 0, 4, 16, len(data)])
            data = data[:at] + self.take(self.one_of([1, 0, 2, 16])) + data[at + removed :]
        return data


def opened(open_rows: Callable[..., Any], rows: Any, **options: object) -> Any:
    """Opens rows with `on_error="null"`. Without it, `RowError` must name the first null."""
    results = open_rows(rows, on_error="null", **options)
    is_list = isinstance(results, list)
    is_null = [it is None for it in results] if is_list else results.is_null().to_pylist()
    failed = [row for row, null in enumerate(is_null) if null]
    named = []
    try:
        open_rows(rows, **options)
    except RowError as error:
        named = [error.row]
    assert named == failed[:1], (named, failed)
    return results


def fuzz(check: Callable[[bytes], None]) -> None:
    """Runs libFuzzer on `check`, with the options and the corpus on the command line."""
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
