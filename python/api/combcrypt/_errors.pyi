class RowError(ValueError):
    row: int
    reason: str
    def __init__(self, row: int | str, reason: str | None = None) -> None: ...
