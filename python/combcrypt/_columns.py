"""One call on whole columns: its arguments, its options and its result."""

from __future__ import annotations

import contextlib
import operator
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar, cast, get_args

from combcrypt import _dtypes, _expressions, _native
from combcrypt._adapters import (
    Binding,
    Result,
    Unique,
    is_column,
    is_expression,
    objects_of,
    rows_of,
)
from combcrypt._errors import RowError
from combcrypt._objects import Flattened, type_name
from combcrypt._signals import LongBatch, NestedObjects

if TYPE_CHECKING:
    import datetime
    import decimal
    import uuid

    import pandas as pd
    import polars as pl
    import pyarrow as pa

    Column: TypeAlias = (
        list[Any] | pa.Array[Any] | pa.ChunkedArray[Any] | pl.Series | pl.Expr | pd.Series[Any]
    )
    Time: TypeAlias = datetime.date | datetime.time | datetime.timedelta
    Value: TypeAlias = (
        bytes | bytearray | memoryview | str | float | decimal.Decimal | Time | uuid.UUID
    )
else:
    # So that annotations can be evaluated without importing these libraries.
    Column = Value = object

ColumnT = TypeVar(
    "ColumnT",
    list[Any],
    "pa.Array[Any]",
    "pa.ChunkedArray[Any]",
    "pl.Series",
    "pl.Expr",
    "pd.Series[Any]",
)
Bytes: TypeAlias = bytes | bytearray | memoryview
OnError: TypeAlias = Literal["raise", "null"]
_EncodingName: TypeAlias = Literal["base64", "base64url", "hex"]
Encoding: TypeAlias = _EncodingName | None


class Call(NamedTuple):
    """What the extension is given. Each argument is bytes for all rows, or as from `rows_of`."""

    column: object
    arguments: dict[str, object]
    # The parts of a `Binding`.
    binding: list[object] | None
    # If the column is flattened: the number of rows, and each leaf's row and place.
    leaves: tuple[int, bytes, tuple[object, ...]] | None
    encoding: Encoding
    # As from `_dtypes.describe`, or None.
    dtype: object
    as_objects: bool
    threads: int
    null_on_error: bool
    cancel: _native.Cancel | None
    on_main_thread: bool


Operation: TypeAlias = Callable[[Call], _native.Output]


def apply(
    operation: Operation,
    column: ColumnT,
    arguments: Mapping[str, object],
    *,
    threads: int,
    encoding: Encoding = None,
    dtype: object = None,
    on_error: OnError = "raise",
    warns: bool = False,
    opens: bool = False,
    is_random: bool = False,
    name: str = "column",
) -> ColumnT:
    """Runs `operation` on `column`, and gives a column of the same kind.

    `arguments` are as the caller gave them, with None for those that are absent. With `warns`,
    there is a warning if a value became null because another argument was. `opens` says that
    a row can fail although its arguments are right, and `is_random` that equal rows must not share
    a result. `name` is what errors call the column.
    """
    if on_error not in get_args(OnError):
        raise ValueError(f'on_error must be "raise" or "null", not {on_error!r}')
    if encoding is not None and encoding not in get_args(_EncodingName):
        raise ValueError(f'encoding must be "base64", "base64url" or "hex", not {encoding!r}')
    at_least(1, "threads", threads)

    now = partial(_apply_now, operation, name, encoding, dtype, on_error, warns, threads)
    if not is_expression(column):
        return cast(ColumnT, now(column, arguments))
    may_raise = opens and on_error == "raise"
    return cast(
        ColumnT,
        _expressions.defer(now, column, arguments, may_raise=may_raise, is_random=is_random),
    )


def _apply_now(
    operation: Operation,
    name: str,
    encoding: Encoding,
    dtype: object,
    on_error: OnError,
    warns: bool,
    threads: int,
    column: Any,
    arguments: Mapping[str, object],
) -> object:
    rows, result = rows_of(name, column), Result(column, dtype)
    given = {name: value for name, value in arguments.items() if value is not None}
    binding = given.pop("aad") if isinstance(given.get("aad"), Binding) else None
    call = Call(
        column=rows,
        arguments={name: _argument(name, value, len(column)) for name, value in given.items()},
        binding=(
            [_argument("aad", part, len(column)) for part in binding.parts]
            if isinstance(binding, Binding)
            else None
        ),
        leaves=None,
        encoding=encoding,
        dtype=None if dtype is None else _dtypes.describe(result.dtype, result.as_objects),
        as_objects=result.as_objects,
        threads=min(threads, sys.maxsize),
        null_on_error=on_error == "null",
        cancel=None,
        on_main_thread=threading.current_thread() is threading.main_thread(),
    )
    try:
        if isinstance(rows, tuple) and isinstance(call.dtype, list | dict):
            raise NestedObjects
        output = run(operation, call)
    except NestedObjects:
        output = None
    if output is None:
        call = call._replace(dtype=None if dtype is None else _dtypes.describe(result.dtype, True))
        values, lost = _run_on_leaves(operation, call, objects_of(column), given.get("tags"))
        finished = result.of_nested(values)
    else:
        finished, lost = result.of_output(output), output.lost
    if warns and lost:
        names = " or ".join(
            name for name, rows in call.arguments.items() if type(rows) is not bytes
        )
        warn(f"{lost} of the values were lost: a row whose {names} is null gives null")
    return finished


def _argument(name: str, value: object, rows: int) -> object:
    if is_expression(value) or isinstance(value, Unique):
        raise TypeError(f"{name} is an expression, so column must be one too")
    if name == "tags" or is_column(value):
        return rows_of(name, value)
    if isinstance(value, Bytes):
        return bytes(value)
    if name in ("key", "nonce", "suffix"):
        # Hex read as UTF-8 can pass for these.
        raise TypeError(f"{name} must be bytes or a column, not {type_name(value)}")
    with contextlib.suppress(TypeError):
        encoded = _native.encode(value)
        return (None,) * rows if encoded is None else encoded
    raise TypeError(
        f"{name} must be one value, a list, a pyarrow array, or a Polars or pandas Series, "
        f"not {type_name(value)}"
    )


def _run_on_leaves(
    operation: Operation, call: Call, rows: list[Any], tags: object
) -> tuple[list[Any], int]:
    """The results for rows that are lists or dicts, and how many values were lost."""
    tag_rows = None if tags is None else objects_of(tags)
    if tag_rows is not None and len(tag_rows) != len(rows):
        raise ValueError(f"column has {len(rows)} rows, but tags has {len(tag_rows)}")
    flattened, lost, errors = Flattened(rows, tag_rows, call.dtype), 0, []
    for dtype, leaves in flattened.by_type.items():
        flat = call._replace(
            column=tuple(leaves.values),
            arguments=call.arguments | ({} if tags is None else {"tags": tuple(leaves.tags)}),
            leaves=(
                len(rows),
                leaves.owners.tobytes(),
                tuple(() if call.binding is None else leaves.places),
            ),
            dtype=dtype,
            as_objects=True,
        )
        try:
            output = run(operation, flat)
        except RowError as error:
            errors.append(error)
        else:
            leaves.results, lost = iter(output.to_list()), lost + output.lost
    if errors:
        raise min(errors, key=lambda error: error.row)
    return flattened.rebuild(), lost


def run(operation: Operation, call: Call) -> _native.Output:
    """Runs a call so that Ctrl-C ends it promptly, however long its rows are."""
    try:
        return operation(call)
    except LongBatch:
        cancel = _native.Cancel()
        call = call._replace(cancel=cancel, on_main_thread=False)

    outcome: Future[_native.Output] = Future()

    def work() -> None:
        try:
            outcome.set_result(operation(call))
        except BaseException as error:
            outcome.set_exception(error)

    # After Ctrl-C it finishes its batch, which must not keep the process from ending.
    worker = threading.Thread(target=work, name="combcrypt", daemon=True)
    try:
        try:
            worker.start()
        except RuntimeError:  # The system has no thread to spare.
            return operation(call)
        # A wait without a limit misses a signal that another thread receives.
        while worker.is_alive():
            worker.join(0.05)
    finally:
        cancel.set()
    if not outcome.done():  # The thread could not even begin.
        raise MemoryError
    return outcome.result()


def warn(message: str) -> None:
    """Warns at the line that called the package."""
    level, frame = 2, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def at_least(least: int, name: str, number: int) -> int:
    if operator.index(number) < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number
