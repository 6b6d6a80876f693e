"""Runs a function of Arrow arrays as a pandas UDF, for Spark before 4.1.

On its way to pandas, Spark loses values: a bigint beside a null becomes a float, NaN and null
become one, and a timestamp becomes local time, in which an hour can occur twice. So only
strings, binary and intervals travel as they are. Other types travel as Spark's JSON, with the name
of their type. Nested results go back as JSON too, since pandas has no null struct.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import Column, functions, types

from combcrypt._engines import whole

_NEEDS_ARROW_UDFS = "needs pyspark 4.1 or later"
_TIME_FORMAT = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"
_JSON_OPTIONS = {
    "ignoreNullFields": "false",
    "timeZone": "UTC",
    "timestampFormat": _TIME_FORMAT,
    "timestampNTZFormat": _TIME_FORMAT,
}


class _Type(NamedTuple):
    arrow: Any
    # Makes a Python value of one that is not null. JSON's numbers come as text.
    from_json: Callable[[Any], object]

    def value(self, parsed: object) -> object:
        return None if parsed is None else self.from_json(parsed)


_LEAVES = {
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], _Type(pa.int64(), int)),
    "binary": _Type(pa.binary(), base64.b64decode),
    "boolean": _Type(pa.bool_(), bool),
    "date": _Type(pa.date32(), date.fromisoformat),
    "double": _Type(pa.float64(), float),
    "float": _Type(pa.float32(), float),
    "string": _Type(pa.string(), str),
    "timestamp": _Type(
        pa.timestamp("us", "UTC"),
        lambda text: datetime.fromisoformat(text).replace(tzinfo=timezone.utc),
    ),
    "timestamp_ntz": _Type(pa.timestamp("us"), datetime.fromisoformat),
    "void": _Type(pa.null(), str),
}
_UNCHANGED = r"^(string|binary|interval (day|hour|minute|second))"


def apply(
    call: Callable[[Any, types.DataType, list[Any]], Column],
    function: Callable[..., Any],
    result_type: types.DataType,
    columns: list[Column | str],
) -> Column:
    """`call` makes a pandas UDF of a function and its type, and applies it to columns."""
    is_nested = isinstance(result_type, types.ArrayType | types.StructType)
    if re.search(r"map<|[<:,]interval ", result_type.simpleString()):
        raise TypeError(f"the type {result_type.simpleString()} {_NEEDS_ARROW_UDFS}")

    def run(*series: Any) -> Any:
        import pandas as pd

        arrays = [_from_pandas(*series[at : at + 3]) for at in range(0, len(series), 3)]
        result = whole(function(*arrays))
        if is_nested:
            return pd.Series([json.dumps([_for_json(v, result.type)]) for v in result.to_pylist()])
        return pd.Series(pd.arrays.ArrowExtensionArray(result))

    arguments = [part for column in columns for part in _parts(column)]
    if not is_nested:
        return call(run, result_type, arguments)
    texts = call(run, types.StringType(), arguments)
    return functions.from_json(texts, types.ArrayType(result_type), {"mode": "FAILFAST"})[0]


def _parts(column: Column | str) -> list[Column]:
    """The type's name, the value and its JSON. Spark's optimiser replaces one of them with null."""
    column = functions.col(column) if isinstance(column, str) else column
    name = functions.typeof(column)
    is_unchanged = name.rlike(_UNCHANGED)
    as_json = functions.to_json(functions.array(column), _JSON_OPTIONS)
    return [name, functions.when(is_unchanged, column), functions.when(~is_unchanged, as_json)]


def _from_pandas(names: Any, values: Any, texts: Any) -> Any:
    name = names.iloc[0] if len(names) else "binary"
    if unchanged := re.match(_UNCHANGED, name):
        arrow_type = pa.duration("us") if unchanged[2] else _LEAVES[unchanged[1]].arrow
        return pa.array(values, arrow_type, from_pandas=True)
    kind, _ = _parse_type(name)
    rows = json.loads(f"[{','.join(texts)}]", parse_float=str, object_pairs_hook=list)
    return pa.array([kind.value(value) for [value] in rows], kind.arrow)


def _parse_type(text: str) -> tuple[_Type, str]:
    """Reads one type as `typeof` writes it, and returns it with the text that follows."""
    if text.startswith("array<"):
        item, rest = _parse_type(text.removeprefix("array<"))
        return _Type(pa.list_(item.arrow), lambda items: list(map(item.value, items))), rest[1:]
    if text.startswith("struct<"):
        return _parse_struct(text.removeprefix("struct"))
    if decimal := re.match(r"decimal\((\d+),(\d+)\)", text):
        arrow_type = pa.decimal128(int(decimal[1]), int(decimal[2]))
        return _Type(arrow_type, Decimal), text[decimal.end() :]
    name = re.split("[,<>]", text, maxsplit=1)[0]
    if name not in _LEAVES:
        raise TypeError(f"the type {name} {_NEEDS_ARROW_UDFS}, or a cast")
    return _LEAVES[name], text[len(name) :]


def _parse_struct(text: str) -> tuple[_Type, str]:
    """`text` begins with the bracket before the first field."""
    fields: list[tuple[str, _Type]] = []
    while text.startswith(("<", ",")):
        name, _, text = text[1:].partition(":")
        kind, text = _parse_type(text)
        fields.append((name, kind))
    return _Type(
        pa.struct([(name, kind.arrow) for name, kind in fields]),
        lambda pairs: tuple(f[1].value(pair[1]) for f, pair in zip(fields, pairs, strict=True)),
    ), text[1:]


def _for_json(value: Any, kind: Any) -> object:
    if value is None or isinstance(value, int | float | str):
        return value
    if pa.types.is_struct(kind):
        return {field.name: _for_json(value[field.name], field.type) for field in kind}
    if isinstance(value, list):
        return [_for_json(item, kind.value_type) for item in value]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
