"""Polars expressions: a call that is made later, by Polars, on each batch of a query."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from combcrypt import _versions
from combcrypt._adapters import Binding, Unique, is_column, is_expression


def defer(
    call: Callable[[Any, dict[str, object]], Any],
    column: Any,
    arguments: Mapping[str, Any],
    *,
    may_raise: bool,
    is_random: bool,
) -> Any:
    """The expression for `call(column, arguments)`, with each expression replaced by its Series."""
    _versions.require("polars", "an expression", _versions.OLDEST_POLARS_FOR_EXPRESSIONS)
    polars = sys.modules["polars"]
    unique = {name for name, value in arguments.items() if isinstance(value, Unique)}
    arguments = {
        name: arguments[name].rows if name in unique else arguments[name] for name in arguments
    }
    for name in unique:
        if is_expression(arguments[name]) and not arguments[name].meta.root_names():
            raise TypeError(f"{name} must not be a literal; it needs a column of the frame")
    names, inputs = zip(("column", column), *_expressions_in(arguments), strict=True)
    varying = [each for each in inputs if not _is_constant(each)] if is_random else []
    if is_random and not varying:
        raise TypeError(
            "column must not be a literal, which Polars would encrypt once for all rows; "
            "add it to the frame as a column first"
        )

    inputs = tuple(map(_with_definite_type, inputs))
    # If Polars knows that each input holds one value throughout, it calls an elementwise function
    # on one row and repeats the result. A count differs in each row, and it can still be streamed.
    counts = [each.is_null().cum_count() for each in varying[:1]]

    def run(batch: Sequence[Any]) -> Any:
        # A literal comes as one row.
        rows = next((len(series) for series in batch if len(series) != 1), 1)
        columns = (
            series if len(series) == rows or name in unique else series.new_from_index(0, rows)
            for name, series in zip(names, batch, strict=False)
        )

        def filled(value: object) -> object:
            if isinstance(value, Binding):
                return Binding(tuple(map(filled, value.parts)))
            return next(columns) if is_expression(value) else value

        return call(next(columns), {name: filled(value) for name, value in arguments.items()})

    if column.meta.has_multiple_outputs():
        dtype = run([polars.Series(dtype=polars.Binary)] * len(inputs)).dtype
    else:
        # The result has the shape of the input. Polars learns it by a call with made-up rows,
        # which would not decrypt, so that call gets none.
        empty = polars.map_batches(inputs, lambda batch: run([series.clear() for series in batch]))
        dtype = polars.dtype_of(empty)

    # Polars moves an elementwise function ahead of filters and joins, where it would fail on rows
    # that the query removes. A key or a nonce of the wrong length fails a row too.
    may_fail = may_raise or not {"key", "mac_key", "nonce", "iterations"}.isdisjoint(names)
    return polars.map_batches([*inputs, *counts], run, dtype, is_elementwise=not may_fail)


def _is_constant(expression: Any) -> bool:
    """Whether it gives one value without reading a column. Polars repeats that in each row."""
    polars = sys.modules["polars"]
    if expression.meta.root_names():
        return False
    try:
        return bool(polars.select(expression).height == 1)
    except polars.exceptions.PolarsError:  # It reads a column without a name, as `nth` does.
        return False


def _with_definite_type(expression: Any) -> Any:
    """A literal such as 7 has no width yet, and older versions cannot pass it to a function."""
    if not expression.meta.is_literal(allow_aliasing=True):
        return expression
    return expression.cast(sys.modules["polars"].select(expression).dtypes[0])


def _expressions_in(arguments: Mapping[str, Any]) -> list[tuple[str, Any]]:
    found = []
    for name, argument in arguments.items():
        for value in argument.parts if isinstance(argument, Binding) else [argument]:
            if is_expression(value):
                found.append((name, value))
            elif is_column(value):
                # Polars decides which rows a batch has, so they cannot be matched by position.
                raise TypeError(f"with an expression, {name} must be an expression or one value")
    return found
