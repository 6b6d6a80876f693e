"""From the caller's kind of column to what the extension reads, and back.

No data library is imported here unless the caller has passed one of its objects.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from combcrypt._native import Output

Column: TypeAlias = "list[Any] | pa.Array[Any] | pa.ChunkedArray[Any] | pl.Series | pd.Series[Any]"
ColumnT = TypeVar(
    "ColumnT", list[Any], "pa.Array[Any]", "pa.ChunkedArray[Any]", "pl.Series", "pd.Series[Any]"
)
Bytes: TypeAlias = bytes | bytearray | memoryview
OnError: TypeAlias = Literal["raise", "null"]


class Call(NamedTuple):
    """Each argument is absent, bytes for all rows, a tuple of rows, or exports Arrow capsules."""

    column: object
    threads: int
    null_on_error: bool
    secret: object = None
    mac_secret: object = None
    nonce: object = None
    aad: object = None
    tags: object = None


def apply(
    operation: Callable[[Call], Output],
    column: ColumnT,
    threads: int,
    on_error: OnError = "raise",
    **arguments: object,
) -> ColumnT:
    """Runs `operation` with arguments from `rows_of` or `same_or_rows`."""
    if on_error not in ("raise", "null"):
        raise ValueError(f'on_error must be "raise" or "null", not {on_error!r}')
    call = Call(
        rows_of("column", column), at_least(1, "threads", threads), on_error == "null", **arguments
    )
    result: ColumnT = _like(column, operation(call), are_verdicts=call.tags is not None)
    return result


def at_least(least: int, name: str, number: int) -> int:
    if operator.index(number) < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def same_or_rows(name: str, argument: object) -> object:
    """For an optional argument that may be one value for all rows."""
    if argument is None:
        return None
    if isinstance(argument, str):
        return argument.encode()
    return bytes(argument) if isinstance(argument, Bytes) else rows_of(name, argument)


def nonce_or_rows(nonce: object) -> object:
    """As `same_or_rows`, but text is refused: hex read as UTF-8 can pass for a nonce."""
    if isinstance(nonce, str):
        raise TypeError("nonce must be bytes or a column, not str")
    return same_or_rows("nonce", nonce)


def rows_of(name: str, column: Any) -> object:
    if isinstance(column, list):
        return tuple(column)
    if _is(column, "pyarrow", "Array") or _is(column, "pyarrow", "ChunkedArray"):
        return column
    if _is(column, "polars", "Series"):
        import polars as pl

        # An Object column would export its pointers as if they were bytes.
        if column.dtype not in (pl.String, pl.Binary, pl.Categorical, pl.Enum, pl.Null):
            raise TypeError(f"{name} must hold binary or string values, not {column.dtype}")
        # Polars exports a Null column with a buffer that the Arrow format does not allow.
        return column.cast(pl.Binary) if column.dtype == pl.Null else column
    if _is(column, "pandas", "Series"):
        if _holds_arrow(column):
            return column.array.__arrow_array__()
        return tuple(column.to_numpy(dtype=object, na_value=None).tolist())
    raise TypeError(
        f"{name} must be a list, a pyarrow array, or a Polars or pandas Series, "
        f"not {type_name(column)}"
    )


def type_name(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _holds_arrow(series: Any) -> bool:
    return isinstance(series.array, sys.modules["pandas"].arrays.ArrowExtensionArray)


def _like(column: Any, output: Output, are_verdicts: bool) -> Any:
    if isinstance(column, list):
        return output.to_list()
    if _is(column, "polars", "Series"):
        return sys.modules["polars"].Series(output).alias(column.name)
    if _is(column, "pandas", "Series"):
        pandas = sys.modules["pandas"]
        if _holds_arrow(column):
            values = pandas.arrays.ArrowExtensionArray(sys.modules["pyarrow"].array(output))
            dtype = None
        else:
            # As objects, verdicts would negate to -1 and -2, which are both true.
            values, dtype = output.to_list(), "boolean" if are_verdicts else object
        return pandas.Series(values, index=column.index, name=column.name, dtype=dtype, copy=False)
    pyarrow = sys.modules["pyarrow"]
    array = pyarrow.array(output)
    return array if isinstance(column, pyarrow.Array) else pyarrow.chunked_array([array])
