"""A pandas column comes back equal, or is refused. These also run on the oldest versions."""

import io
import json
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dateutil import tz

from combcrypt import Keyset, decrypt_table, encrypt_table

KEYS = Keyset.generate()
BIG = 2**53 + 1  # The first integer that a float cannot hold.
NAIVE = datetime(2020, 7, 1, 5, 0, 0, 1)
AWARE = NAIVE.replace(tzinfo=timezone.utc)


def objects(*values):
    return pd.Series(values, dtype=object)


def seal(column, **options):
    frame = pd.DataFrame({"id": range(len(column)), "v": column})
    return encrypt_table(frame, KEYS, columns="v", bind="id", **options)


def file_of(frame, **options):
    file = io.BytesIO()
    frame.to_parquet(file, **options)
    return io.BytesIO(file.getvalue())


def assert_same(frame, column):
    """`repr` tells 1 from 1.0, a list from an array, and 1.5 from 1.50."""
    assert (frame["v"].dtype, repr(frame["v"].tolist())) == (column.dtype, repr(column.tolist()))


@pytest.mark.parametrize("encoding", [None, "hex"])
@pytest.mark.parametrize(
    "column",
    [
        objects({"acct": BIG}, {"acct": None}, None),
        objects([BIG, None], [], None),
        objects([2**100], [1]),
        objects([], []),
        objects([UUID(int=1)], [None]),
        objects((1, 2), (3, 4)),
        objects({"pay": [Decimal("1.50")], "seen": AWARE}, {"pay": [], "seen": None}),
        objects(np.array([1, 2], np.int8), np.array([3, 4], np.int8)),
        objects(np.array([0.5, np.nan], np.float32), None),
        objects(np.array(["a", None], object), np.array([], object)),
        objects(np.array([NAIVE, None], "datetime64[ns]")),
        objects(Decimal("1.50"), Decimal("200.00"), Decimal("0.00"), Decimal("9" * 60 + ".10")),
        objects(NAIVE, datetime.max, None),
        objects(AWARE, None),
        objects(timedelta.max, None),
    ],
    ids=lambda column: repr(column[0]),
)
def test_objects_come_back_exactly_also_through_parquet(column, encoding):
    sealed = seal(column, encoding=encoding)
    assert_same(decrypt_table(sealed, KEYS), column)
    stored = pd.read_parquet(file_of(sealed))
    stored.attrs = stored.attrs or sealed.attrs  # Files keep them from pandas 2.1.
    assert_same(decrypt_table(stored, KEYS), column)


def test_each_dict_keeps_its_own_keys():
    column = objects({"a": 1}, {"b": "x"}, {}, {"b": "y", "a": 2})
    assert_same(decrypt_table(seal(column), KEYS), column)


def test_numpy_scalars_and_mixed_scales_come_back_as_equal_values():
    assert_same(decrypt_table(seal(objects(np.int64(BIG), 1, pd.NA)), KEYS), objects(BIG, 1, None))
    assert_same(decrypt_table(seal(objects([NAIVE, pd.NaT])), KEYS), objects([NAIVE, None]))
    opened = decrypt_table(seal(objects(Decimal("1.5"), Decimal("0.25"))), KEYS)
    assert_same(opened, objects(Decimal("1.50"), Decimal("0.25")))


def test_categories_of_decimals_keep_their_scale():
    column = objects(Decimal("1.50"), Decimal("2.00")).astype("category")
    assert_same(decrypt_table(seal(column), KEYS), column)


@pytest.mark.parametrize(
    "zone",
    [
        timezone(timedelta(hours=1), "CET"),
        timezone(-timedelta(hours=3, minutes=30)),
        timezone(-timedelta(minutes=30)),
        tz.tzoffset(None, 7200),
        tz.tzutc(),
        "Europe/Paris",
    ],
    ids=repr,
)
def test_a_time_zone_keeps_its_offset(zone):
    column = pd.Series([AWARE]).dt.tz_convert(zone)
    opened = decrypt_table(seal(column), KEYS)["v"]
    assert (opened.dtype.kind, opened[0].isoformat()) == ("M", column[0].isoformat())


@pytest.mark.parametrize(
    ("column", "problem"),
    [
        (objects({"d": date(2020, 1, 1)}, {"d": NAIVE}), "holds date and datetime"),
        (objects([BIG, 0.5]), "holds float and int"),
        (objects([1], (2,)), "holds list and tuple"),
        (objects([1], 2), "holds int and list"),
        (objects({1: "a"}), "a key that is not a str"),
        (objects(np.zeros((2, 2)), None), "of one dimension"),
        (objects(np.zeros(1, "<i8"), np.zeros(1, "<i4")), "arrays of <i4 and <i8"),
        (objects(AWARE, NAIVE), "aware and naive"),
        (objects(pd.Timestamp(1)), "nanoseconds"),
        (objects([pd.Timedelta(1)]), "nanoseconds"),
        (objects(Decimal("1E+70"), Decimal("1E-70")), "over 76 digits"),
        (objects((1, 2), (3, 4)).astype("category"), "not single values"),
        (
            pd.Series([AWARE]).dt.tz_convert(tz.tzstr("CET-1CEST")),
            "tz_convert",
        ),
        (pd.Series([1, 0], dtype="Sparse[int64]"), "cannot be restored to Sparse"),
    ],
)
def test_what_would_not_come_back_is_refused_when_encrypting(column, problem):
    with pytest.raises(TypeError, match=problem):
        seal(column)


@pytest.mark.parametrize(
    "column",
    [
        objects(Decimal("1.50"), None),
        objects(AWARE, None),
        objects({"pay": [Decimal("1.50")], "acct": BIG}, {"pay": [], "acct": None}),
    ],
    ids=["decimal", "aware", "nested"],
)
def test_other_libraries_open_a_file_of_pandas_with_its_own_schema(column):
    sealed = seal(column)
    file = file_of(sealed)
    schema = pq.read_schema(file)
    if not schema.metadata.get(b"PANDAS_ATTRS"):  # Files keep them from pandas 2.1.
        schema = schema.with_metadata({"PANDAS_ATTRS": json.dumps(sealed.attrs)})
    table = pq.read_table(file)
    in_arrow = decrypt_table(table, KEYS, schema=schema)["v"].to_pylist()
    in_polars = decrypt_table(pl.from_arrow(table), KEYS, schema=schema)["v"].to_list()
    assert in_arrow == in_polars == column.tolist()
    assert repr(in_arrow).count("1.50") == repr(column.tolist()).count("1.50")


def test_pandas_opens_a_map_that_pyarrow_wrote():
    rows = [[("k", BIG), ("l", None)], None, []]
    table = pa.table({"id": [1, 2, 3], "v": pa.array(rows, pa.map_(pa.string(), pa.int64()))})
    sealed = encrypt_table(table, KEYS, columns="v", bind="id")
    opened = decrypt_table(sealed.to_pandas(), KEYS, schema=sealed.schema)
    assert pa.array(opened["v"]).to_pylist() == rows


def test_a_column_that_was_renamed_or_made_the_index_is_not_left_encrypted():
    frame = pd.DataFrame({"a": [1], "b": [2]})
    sealed = encrypt_table(frame, KEYS, columns=["a", "b"])
    for changed in sealed.rename(columns={"a": "z"}), sealed.set_index("a"), sealed[["b"]]:
        with pytest.raises(ValueError, match="the encrypted column 'a' is missing"):
            decrypt_table(changed, KEYS)
        assert decrypt_table(changed, KEYS, columns="b")["b"].tolist() == [2]
    assert decrypt_table(sealed.set_index("a").reset_index(), KEYS).equals(frame)


def test_a_range_index_that_is_written_as_a_column_can_be_bound():
    frame = pd.DataFrame({"v": ["a", "b"]}, pd.RangeIndex(1, 3, name="id"))
    sealed = encrypt_table(frame, KEYS, columns="v", bind="id")
    table = pq.read_table(file_of(sealed, index=True))
    opened = decrypt_table(table, KEYS, columns="v", bind="id", schema={"v": str})
    assert opened["v"].to_pylist() == ["a", "b"]
