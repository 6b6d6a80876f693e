"""The error of one row."""

import re
from typing import TYPE_CHECKING

if not TYPE_CHECKING:  # The extension looks for these here, but they are not part of the API.
    from combcrypt._signals import LongBatch, NestedObjects  # noqa: F401


class RowError(ValueError):
    """A row could not be processed. Its message never shows a key or a value.

    `row` is the position of the first bad row, counted from 0, and `reason` says what is wrong.
    """

    row: int
    reason: str

    def __init__(self, row: int | str, reason: str | None = None) -> None:
        if reason is None:
            # Polars and others rebuild an exception from its message alone.
            super().__init__(row)
            found = re.search(r"\brow (\d+): (.*)", str(row))
            self.row, self.reason = (int(found[1]), found[2]) if found else (-1, str(row))
        else:
            super().__init__(row, reason)
            self.row, self.reason = int(row), reason

    def __str__(self) -> str:
        return super().__str__() if len(self.args) == 1 else f"row {self.row}: {self.reason}"
