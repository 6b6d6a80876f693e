"""The error of one row."""


class RowError(ValueError):
    """A row could not be processed. Its message never shows a key or a value.

    `row` is the position of the first bad row, counted from 0, and `reason` says what is wrong.
    """

    row: int
    reason: str

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(row, reason)
        self.row = row
        self.reason = reason

    def __str__(self) -> str:
        return f"row {self.row}: {self.reason}"
