"""What the functions for DuckDB and for Spark share. Both engines pass batches of Arrow arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from combcrypt._errors import RowError


def run_batch(verb: str, method: Callable[..., Any], arguments: Mapping[str, object]) -> Any:
    try:
        return method(**arguments)
    except RowError as error:
        # A position within one of the engine's batches would mislead.
        raise ValueError(f"cannot {verb} a row: {error.reason}") from None


def token_lists(keys: Any, column: Any, **options: object) -> Any:
    """`Keyset.tokens` as one column, with a list of tokens in each row."""
    import pyarrow as pa

    by_key = [whole(tokens) for tokens in keys.tokens(column, **options).values()]
    rows, count = len(column), len(by_key)
    order = pa.array([key * rows + row for row in range(rows) for key in range(count)], pa.int64())
    offsets = pa.array(range(0, rows * count + 1, count), pa.int32())
    tokens = pa.concat_arrays(by_key).take(order)
    return pa.ListArray.from_arrays(offsets, tokens, mask=by_key[0].is_null())


def whole(column: Any) -> Any:
    """One array, also if the column is chunked."""
    return column.combine_chunks() if hasattr(column, "chunks") else column
