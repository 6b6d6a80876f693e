"""Typed values, against a model written from docs/python-types.md."""

import re
import struct
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from combcrypt import Aead, Mac, RowError, encrypt_table

KEY = Aead("aes-128-siv", bytes(32))
MANUAL = (Path(__file__).parents[2] / "docs/python-types.md").read_text()
VECTORS = re.findall(r"^\| `([^`]+)`[^|]*\| `([0-9a-f ]+)` \|$", MANUAL, re.MULTILINE)


def number(first, value, width):
    return bytes([first]) + value.to_bytes(width, "big", signed=True)


def nanos(span):
    return span // timedelta(microseconds=1) * 1000


def model(value):
    match value:
        case None | bytes():
            return value
        case str():
            return value.encode()
        case UUID():
            return value.bytes
        case bool():
            return number(0xF5, value, 1)
        case int():
            return number(0xF6, value, 17)
        case float():
            return b"\xf7" + struct.pack(">d", value + 0.0)
        case Decimal():
            sign, digits, exponent = value.as_tuple()
            text = "".join(map(str, digits)).rstrip("0")
            exponent = exponent + len(digits) - len(text) if text else 0
            return number(0xF8, exponent, 2) + number(0, (-1) ** sign * int(text or 0), 32)[1:]
        case datetime(tzinfo=None):
            return number(0xFB, nanos(value - datetime(1970, 1, 1)), 12)
        case datetime():
            return number(0xFC, nanos(value - datetime(1970, 1, 1, tzinfo=timezone.utc)), 12)
        case date():
            return number(0xF9, (value - date(1970, 1, 1)).days, 8)
        case time():
            return number(0xFA, nanos(datetime.combine(date.min, value) - datetime.min), 8)
        case timedelta():
            return number(0xFD, nanos(value), 12)
        case list():
            return b"".join(len(item).to_bytes(4, "big") + item for item in map(model, value))


def test_the_vectors_of_the_manual_hold():
    assert len(VECTORS) == 18
    for source, encoded in VECTORS:
        value, expected = eval(source), bytes.fromhex(encoded)
        assert KEY.encrypt(["a"], aad=[value]) == KEY.encrypt(["a"], aad=expected), source
        if not isinstance(value, list):
            assert KEY.decrypt(KEY.encrypt([value])) == [expected], source
            assert KEY.encrypt(["a"], aad=value) == KEY.encrypt(["a"], aad=expected), source


MOMENTS = [datetime(1700, 1, 1, 0, 0, 1), datetime(1969, 12, 31, 23, 59, 59), datetime(2262, 1, 1)]
PARIS = timezone(timedelta(hours=1))
UNITS = ["s", "ms", "us", "ns"]
# Values, and Arrow types that hold them.
COLUMNS = [
    ([True, False], [pa.bool_()]),
    ([-128, -1, 0, 127], [pa.int8(), pa.int16(), pa.int32(), pa.int64()]),
    ([0, 255], [pa.uint8(), pa.uint16(), pa.uint32(), pa.dictionary(pa.int8(), pa.int64())]),
    ([-(2**63), 2**63 - 1], [pa.int64()]),
    ([2**64 - 1], [pa.uint64()]),
    ([-1.5, 0.0, float("inf")], [pa.float16(), pa.float32(), pa.float64()]),
    (
        [Decimal("-1200"), Decimal("0"), Decimal("0.05"), Decimal("9999.99")],
        [pa.decimal32(6, 2), pa.decimal64(18, 9), pa.decimal128(38, 30), pa.decimal256(76, 70)],
    ),
    ([date.min, date(1969, 12, 31), date.max], [pa.date32(), pa.date64()]),
    ([time(0), time(23, 59, 59)], [*map(pa.time32, UNITS[:2]), *map(pa.time64, UNITS[2:])]),
    (MOMENTS, [*map(pa.timestamp, UNITS)]),
    (
        [moment.replace(tzinfo=PARIS) for moment in MOMENTS],
        [pa.timestamp("s", "UTC"), pa.timestamp("ns", "+09:00")],
    ),
    ([timedelta(days=-9, seconds=1), timedelta(0)], [*map(pa.duration, UNITS)]),
    (["", "é" * 20], [pa.string(), pa.large_string(), pa.string_view()]),
]
CASES = [pytest.param(values, kind, id=str(kind)) for values, kinds in COLUMNS for kind in kinds]


@pytest.mark.parametrize(("values", "kind"), CASES)
def test_every_arrow_type_gives_the_models_tokens_and_comes_back(values, kind):
    values = [*values, None] * 150
    array, encoded = pa.array(values, kind), [*map(model, values)]
    tokens = KEY.encrypt(encoded, aad=encoded)
    for column in (
        array[3:],
        pa.chunked_array([array[3:270], array[270:]]),
        pd.Series(array[3:], dtype=pd.ArrowDtype(kind)),
    ):
        assert pa.array(KEY.encrypt(column, aad=column)).to_pylist() == tokens[3:]
    opened = KEY.decrypt(pa.array(tokens), aad=array, dtype=kind)
    opened.validate(full=True)
    assert (opened.type, opened.to_pylist()) == (kind, array.to_pylist())


@pytest.mark.parametrize("values", [values for values, _ in COLUMNS] + [[UUID(int=5)]], ids=str)
def test_lists_polars_and_pandas_give_the_same_tokens_and_come_back(values):
    tokens = KEY.encrypt([*map(model, values)])
    assert KEY.encrypt(values) == tokens
    assert KEY.decrypt([*tokens, None], dtype=type(values[0])) == [*values, None]
    for series in pl.Series(values), pd.Series(values):
        sealed = KEY.encrypt(series)
        assert sealed.to_list() == tokens
        if series.dtype not in (pl.Object, np.dtype(object)):
            opened = KEY.decrypt(sealed, dtype=series.dtype)
            assert (opened.dtype, opened.to_list()) == (series.dtype, series.to_list())


def test_random_decimals_do_not_depend_on_their_scale(rng):
    for make, precision in (pa.decimal64, 18), (pa.decimal128, 38), (pa.decimal256, 76):
        values = []
        for _ in range(500):
            digits = rng.randint(1, precision)
            zeros = "0" * rng.randint(0, precision - digits)
            values.append(Decimal(f"{rng.choice('+-')}{rng.randrange(10**digits)}{zeros}E-7"))
        array = pa.array(values, make(precision, 7))
        tokens = KEY.encrypt(array)
        assert tokens.to_pylist() == KEY.encrypt(values) == KEY.encrypt([*map(model, values)])
        assert KEY.decrypt(tokens, dtype=array.type) == array
        assert KEY.decrypt(tokens.to_pylist(), dtype=Decimal) == values


def test_uuids_and_wide_integers_come_back():
    ids = pa.array([UUID(int=7), None], pa.uuid())
    assert KEY.encrypt(ids).to_pylist() == KEY.encrypt([UUID(int=7), None])
    assert KEY.decrypt(KEY.encrypt(ids), dtype=UUID) == ids
    wide = pl.Series([-(2**127), None, 5], dtype=pl.Int128)
    assert KEY.encrypt(wide).to_list() == KEY.encrypt([*map(model, wide)])
    assert KEY.decrypt(KEY.encrypt(wide), dtype=pl.Int128).equals(wide, check_dtypes=True)


def test_scalars_of_numpy_and_pandas_are_the_values_that_they_stand_for():
    moment = pd.Timestamp("2020-01-01 00:00:00.000000001")
    theirs = [np.int8(3), np.True_, np.float32(0.5), pa.scalar(3), pd.NaT, moment.to_numpy()]
    assert KEY.encrypt(theirs) == KEY.encrypt([3, True, 0.5, 3, None, moment])
    assert KEY.encrypt([moment]) == KEY.encrypt(pa.array([moment], pa.timestamp("ns"))).to_pylist()


@pytest.mark.parametrize(
    ("value", "dtype", "problem"),
    [
        (128, pa.int8(), "does not fit"),
        (-1, pa.uint64(), "does not fit"),
        (2**127, pa.int64(), "does not fit"),
        (0.1, pa.float32(), "does not fit"),
        (Decimal("0.005"), pa.decimal128(9, 2), "does not fit"),
        (Decimal("1E+7"), pa.decimal128(9, 2), "does not fit"),
        (Decimal("1E+300"), pa.decimal256(76, 0), "does not fit"),
        (datetime(2020, 1, 1, 0, 0, 0, 1), pa.timestamp("ms"), "does not fit"),
        (datetime.max, pa.timestamp("ns"), "does not fit"),
        (datetime.min, pa.timestamp("us", "UTC"), "is a timestamp without a time zone"),
        (1, str, "is an integer"),
        (1, float, "is an integer"),
        ("1", int, "is text"),
        (b"\xff", str, "is binary"),
    ],
)
def test_a_value_is_never_converted_or_rounded(value, dtype, problem):
    for sealed in KEY.encrypt([None, value]), pa.array(KEY.encrypt([None, value])):
        with pytest.raises(RowError, match=f"row 1: the value {problem}"):
            KEY.decrypt(sealed, dtype=dtype)
        assert pa.array(KEY.decrypt(sealed, dtype=dtype, on_error="null")).null_count == 2


@pytest.mark.parametrize(
    "column",
    [
        [2**128],
        [Decimal("NaN")],
        [Decimal("1" * 77)],
        [time(tzinfo=timezone.utc)],
        pa.array([(1, 0, 0)], pa.month_day_nano_interval()),
    ],
    ids=str,
)
def test_a_value_without_an_encoding_is_refused(column):
    with pytest.raises(ValueError, match="row 0"):
        KEY.encrypt(column)


PEOPLE = [
    {"name": "ann", "scores": [[1, None], []]},
    None,
    {"name": None, "scores": None},
    {"name": "bob", "scores": [None, [3]]},
]


@pytest.mark.parametrize("make", [list, pa.array, pl.Series, pd.Series])
def test_lists_and_structs_go_leaf_by_leaf(make):
    def rows(column):
        return column.to_pylist() if isinstance(column, pa.Array) else pa.array(column).to_pylist()

    column, ids = make(PEOPLE * 100), [*range(400)]
    sealed = KEY.encrypt(column, aad=ids)
    name, score = KEY.encrypt(["bob", 3], aad=399)
    assert rows(sealed)[-1] == {"name": name, "scores": [None, [score]]}
    dtype = {"name": str, "scores": list[list[int]]}
    assert rows(KEY.decrypt(sealed, aad=ids, dtype=dtype)) == PEOPLE * 100
    with pytest.raises(RowError, match="row 399: authentication failed"):
        KEY.decrypt(sealed, aad=[*ids[:-1], 0])

    mac = Mac("hmac-sha256", b"key")
    assert rows(mac.verify(column, mac.sign(column)))[-1] == {
        "name": True,
        "scores": [None, [True]],
    }


def test_maps_and_lists_of_a_fixed_size_come_back():
    for array in (
        pa.array([[("a", 1)], None, [], [("b", None)]], pa.map_(pa.string(), pa.int8())),
        pa.array([[1, 2], None, [3, None], [5, 6]], pa.list_(pa.int8(), 2)),
    ):
        assert KEY.decrypt(KEY.encrypt(array[1:]), dtype=array.type) == array[1:]


def test_a_table_binds_as_the_manual_says():
    table = pa.table({"id": [7], "age": [40], "home": [{"phones": ["1", "2"]}]})
    [row] = encrypt_table(table, KEY, columns=["age", "home"], bind="id").to_pylist()
    assert [row["age"]] == KEY.encrypt([40], aad=model(["age", 7]))
    assert row["home"]["phones"][1:] == KEY.encrypt(["2"], aad=model([["home", 7], ["phones", 1]]))
