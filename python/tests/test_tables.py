"""Whole tables of pyarrow, Polars and pandas. They also run on the oldest versions."""

import base64
import io
import json
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from combcrypt import Aead, Fernet, Keyset, Mac, RowError, decrypt_table, encrypt_table
from combcrypt.hazmat import Cipher, JweCbcHmac

KEYS = Keyset.generate().rotate()
MOMENT = datetime(2024, 10, 27, 0, 30, 1, 250)
TABLE = pa.table(
    {
        "id": [1, 2, 3],
        "email": ["ann@example.com", None, "bob@example.com"],
        "photo": [b"\xff", b"", None],
        "born": [date(1969, 12, 31), None, date(2001, 2, 3)],
        "salary": pa.array([Decimal("-1.50"), Decimal("99999.99"), None], pa.decimal128(12, 2)),
        "age": pa.array([None, -128, 127], pa.int8()),
        "account": [2**62 + 1, None, 0],
        "score": pa.array([0.1, None, float("inf")], pa.float32()),
        "active": [True, False, None],
        "seen": pa.array([MOMENT, None, MOMENT], pa.timestamp("ns", "Europe/Paris")),
        "local": [MOMENT, MOMENT, None],
        "wakes": [time(6, 30), None, time(0)],
        "waited": [timedelta(days=-1), None, timedelta(microseconds=1)],
        "tier": pa.array(["gold", None, "lead"]).dictionary_encode(),
        "phones": [["555", None], None, []],
        "home": [{"city": "Oslo", "floor": 3}, None, {"city": None, "floor": 1}],
    }
)
PRIVATE = TABLE.column_names[1:]


def through_parquet(table):
    file = io.BytesIO()
    table.to_parquet(file) if isinstance(table, pd.DataFrame) else pq.write_table(table, file)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("encoding", [None, "base64"])
@pytest.mark.parametrize("rows", [3, 0])
def test_an_arrow_table_comes_back_equal_also_through_parquet(rows, encoding):
    table = TABLE.slice(0, rows).replace_schema_metadata({"owner": "sales"})
    sealed = encrypt_table(table, KEYS, columns=PRIVATE, bind="id", encoding=encoding)
    assert sealed["id"] == table["id"]
    assert sealed["born"].type == (pa.string() if encoding else pa.binary())
    opened = decrypt_table(sealed, KEYS.rotate())
    assert opened.to_pylist() == table.to_pylist()
    assert opened.schema.equals(table.schema, check_metadata=True)
    assert opened.equals(table) or not rows
    assert decrypt_table(pq.read_table(through_parquet(sealed)), KEYS).equals(opened)


def test_selections_batches_and_other_orders_of_rows_open():
    sealed = encrypt_table(TABLE, KEYS, columns=["born", "age"], bind=["id"])
    part = ["age", "id"]
    assert decrypt_table(sealed.select(part).take([2, 0]), KEYS) == TABLE.select(part).take([2, 0])
    assert decrypt_table(sealed.to_batches()[0], KEYS) == TABLE.to_batches()[0]
    half = decrypt_table(sealed, KEYS, columns="age")
    assert (half["age"], half["born"]) == (TABLE["age"], sealed["born"])
    assert decrypt_table(half, KEYS) == TABLE


def test_a_polars_frame_comes_back_with_a_schema():
    frame = pl.from_arrow(TABLE).with_columns(rank=pl.col("tier").cast(pl.String))
    frame = frame.cast({"rank": pl.Enum(["lead", "tin", "gold"])})
    options = {"columns": frame.columns[1:], "bind": "id"}
    file = io.BytesIO()
    encrypt_table(frame, KEYS, **options).write_parquet(file)
    sealed = pl.read_parquet(io.BytesIO(file.getvalue()))
    opened = decrypt_table(sealed, KEYS, schema=frame.schema, **options)
    assert (opened.schema, opened.rows()) == (frame.schema, frame.rows())
    with pytest.raises(ValueError, match="no metadata from encrypt_table; pass columns, bind and"):
        decrypt_table(sealed, KEYS)
    with pytest.raises(ValueError, match="'email' has no metadata, so schema must give its type"):
        decrypt_table(sealed, KEYS, **options)


def pandas_frames():
    objects = TABLE.to_pandas()
    objects["uuid"] = [UUID(int=1), None, UUID(int=2**127)]
    objects["big"] = pd.Series([2**62 + 1, None, 1], dtype=object)
    objects["none"] = None
    objects["aware"] = pd.Series([MOMENT.replace(tzinfo=timezone.utc), None, None], dtype=object)
    objects["codes"] = pd.Categorical([3, None, 1])
    objects["plain"] = [5, 6, 7]
    nullable = TABLE.select(["id", "email", "age", "active", "score"]).to_pandas().convert_dtypes()
    return [objects.set_axis([9, 9, 4]), nullable, TABLE.to_pandas(types_mapper=pd.ArrowDtype)]


@pytest.mark.parametrize("frame", pandas_frames(), ids=["numpy", "nullable", "arrow"])
def test_a_pandas_frame_comes_back_equal(frame):
    before = frame.copy()
    sealed = encrypt_table(frame, KEYS, columns=frame.columns[1:], bind="id")
    opened = decrypt_table(sealed, KEYS)
    pd.testing.assert_frame_equal(opened, before)
    pd.testing.assert_frame_equal(frame, before)
    assert (frame.attrs, opened.attrs) == ({}, {})
    assert "gold" not in json.dumps(sealed.attrs)


def test_a_pandas_index_can_be_bound():
    frame = TABLE.select(["id", "born"]).to_pandas().set_index("id")
    sealed = encrypt_table(frame, KEYS, columns="born", bind="id")
    assert decrypt_table(sealed[::-1], KEYS).equals(frame[::-1])
    with pytest.raises(RowError):
        decrypt_table(sealed.set_axis(sealed.index[::-1]), KEYS)


def test_one_library_opens_the_file_of_another():
    table = TABLE.select(["id", "email", "born", "salary", "account"])
    file = through_parquet(encrypt_table(table, KEYS, columns=table.column_names[1:], bind="id"))
    schema = pq.read_schema(file)
    in_polars = decrypt_table(pl.from_arrow(pq.read_table(file)), KEYS, schema=schema)
    assert in_polars.to_dicts() == table.to_pylist()
    in_pandas = decrypt_table(pd.read_parquet(file), KEYS, schema=schema)
    assert pa.Table.from_pandas(in_pandas).to_pylist() == table.to_pylist()


def test_a_table_that_came_from_pandas_still_converts_back():
    frame = pd.DataFrame({"id": [1, 2], "age": pd.array([7, None], "Int8")})
    frame["seen"] = pd.Timestamp(MOMENT, tz="Europe/Paris")
    table = pa.Table.from_pandas(frame)
    sealed = encrypt_table(table, KEYS, columns=["age", "seen"], bind="id")
    assert sealed.to_pandas()["age"].tolist() == sealed["age"].to_pylist()
    pd.testing.assert_frame_equal(decrypt_table(sealed, KEYS).to_pandas(), table.to_pandas())


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.Table.from_pandas])
@pytest.mark.parametrize("order", [["lead", "tin", "gold"], [30, 10, 20]])
def test_categories_keep_their_order_but_are_not_shown(convert, order):
    tiers = pd.Categorical([order[2], None, order[0]], order, ordered=True)
    table = convert(pd.DataFrame({"tier": tiers}))
    sealed = encrypt_table(table, KEYS, columns="tier")
    assert "gold" not in str(sealed.attrs if convert is pd.DataFrame else sealed.field(0).metadata)
    opened = decrypt_table(sealed, KEYS)
    assert opened.equals(table)
    assert (opened if convert is pd.DataFrame else opened.to_pandas())["tier"].dtype == tiers.dtype


def test_rows_of_a_category_that_the_note_lacks_are_not_lost():
    a, b = (
        encrypt_table(pa.table({"x": pa.array([x]).dictionary_encode()}), KEYS, columns="x")
        for x in "ab"
    )
    both = pa.concat_tables([a, b])
    assert decrypt_table(both, KEYS)["x"].to_pylist() == ["a", "b"]
    a, b = (
        encrypt_table(pd.DataFrame({"x": pd.Categorical([x])}), KEYS, columns="x") for x in "ab"
    )
    both = pd.concat([a, b])
    both.attrs = a.attrs
    assert decrypt_table(both, KEYS)["x"].tolist() == ["a", "b"]


def test_the_values_of_an_enum_are_not_left_in_the_metadata():
    table = pl.DataFrame({"tier": ["gold"]}, {"tier": pl.Enum(["gold"])}).to_arrow()
    sealed = encrypt_table(table, KEYS, columns="tier")
    note = json.loads(sealed.schema.field("tier").metadata[b"combcrypt"])
    assert b"gold" not in sealed.schema.serialize().to_pybytes()
    assert b"gold" not in base64.b64decode(note["type"]["arrow"])


BINDING_KEYS = [
    KEYS,
    Keyset.generate("aes-256-siv"),
    Aead("aes-128-siv", bytes(32)),
    Aead("aes-128-ocb", [bytes(16)] * 2),
    JweCbcHmac("aes-128-cbc-hmac-sha256", bytes(16), bytes(32)),
]


@pytest.mark.parametrize("key", BINDING_KEYS, ids=repr)
def test_a_moved_value_does_not_open(key):
    table = pa.table({"x": ["a", "ab"], "y": ["bc", "c"], "p": [1, 2], "q": [3, 4]})
    sealed = encrypt_table(table, key, columns=["p", "q"], bind=["x", "y"])
    assert decrypt_table(sealed, key) == table
    for values in sealed["p"].take([1, 0]), sealed["q"]:
        moved = sealed.set_column(2, sealed.field("p"), values)
        with pytest.raises(RowError, match="row 0: column 'p': authentication failed"):
            decrypt_table(moved, key)
        opened = decrypt_table(moved, key, on_error="null")
        assert (opened["p"].null_count, opened["q"]) == (2, table["q"])
    with pytest.raises(RowError):
        decrypt_table(sealed.rename_columns(["x", "y", "q", "p"]), key)


def test_a_column_replaced_by_plaintext_is_refused_when_it_is_named():
    sealed = encrypt_table(TABLE, KEYS, columns=["email", "age"], bind="id")
    with pytest.raises(ValueError, match="'email' has no metadata"):
        decrypt_table(sealed.set_column(1, "email", TABLE["email"]), KEYS, columns=["email", "age"])


@pytest.mark.parametrize(
    "key", [Fernet("A" * 43 + "="), Cipher("aes-128-cbc", bytes(16))], ids=repr
)
def test_a_key_without_associated_data_works_but_refuses_to_bind(key):
    assert decrypt_table(encrypt_table(TABLE, key, columns=PRIVATE), key) == TABLE
    with pytest.raises(ValueError, match="no associated data, so it cannot bind"):
        encrypt_table(TABLE, key, columns="email", bind="id")


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_a_null_key_or_bind_is_an_error(make):
    table = make({"id": ["a", None], "email": ["x", "y"]})
    with pytest.raises(RowError, match=r"row 1: column 'email': .*null"):
        encrypt_table(table, KEYS, columns="email", bind="id")
    for key in Aead("aes-128-gcm", [bytes(16), None]), Cipher("aes-128-cbc", [bytes(16), None]):
        with pytest.raises(RowError, match=r"row 1: column 'email': .*null"):
            encrypt_table(table, key, columns="email")


def test_wrong_arguments_are_named():
    sealed = encrypt_table(TABLE, KEYS, columns="email", bind="id")
    twins, mixed = pa.table([[1], [2]], ["a", "a"]), pd.DataFrame({"a": [date.min, MOMENT]})
    for error, problem, table, key, options in [
        (ValueError, "'mail', but the table has no column", TABLE, KEYS, {"columns": "mail"}),
        (ValueError, "has several columns", twins, KEYS, {"columns": "a"}),
        (ValueError, "names 'age' twice", TABLE, KEYS, {"columns": ["age", "age"]}),
        (ValueError, "nothing would be encrypted", TABLE, KEYS, {"columns": []}),
        (ValueError, "values are bound to it", TABLE, KEYS, {"columns": "id", "bind": "id"}),
        (ValueError, "values are bound to it", sealed, KEYS, {"columns": "id"}),
        (ValueError, "already encrypted", sealed, KEYS, {"columns": "email"}),
        (TypeError, "order matters", TABLE, KEYS, {"columns": "age", "bind": {"id"}}),
        (TypeError, "names of columns, not int", TABLE, KEYS, {"columns": 1}),
        (TypeError, "holds date and datetime", mixed, KEYS, {"columns": "a"}),
        (TypeError, "table must be .* not dict", {"a": [1]}, KEYS, {"columns": "a"}),
        (TypeError, "not bytes", TABLE, bytes(16), {"columns": "age"}),
        (TypeError, "not a key that signs", TABLE, Mac("hmac-sha1", b"k"), {"columns": "age"}),
    ]:
        with pytest.raises(error, match=problem):
            encrypt_table(table, key, **options)
    with pytest.raises(ValueError, match="bind names 'id', but the table has no column"):
        decrypt_table(sealed.select(["email"]), KEYS)


@pytest.mark.parametrize(
    "note",
    [
        "{",
        '{"version": 1}',
        '{"version": 1, "bind": [1], "encoding": null, "type": {"python": {"class": "str"}}}',
        '{"version": 1, "bind": [], "encoding": null, "type": {"arrow": "AAAA"}}',
        '{"version": 1, "bind": [], "encoding": null, "type": {"python": {"class": "eval"}}}',
        '{"version": 1, "bind": [], "encoding": null, "type": {"python": {"class": "Decimal"}}}',
        '{"version": 1, "bind": [], "encoding": null, "type": {"python": {"class": "list"}}}',
        '{"version": 2}',
    ],
)
def test_damaged_or_later_metadata_is_refused(note):
    table = pa.table(
        [[b""]], schema=pa.schema([pa.field("a", "binary", True, {"combcrypt": note})])
    )
    with pytest.raises(ValueError, match="later version" if "2" in note else "'a' is damaged"):
        decrypt_table(table, KEYS)


def test_reencrypt_rotates_a_flat_column_and_refuses_a_nested_one():
    sealed = encrypt_table(TABLE, KEYS, columns=["born", "phones"], bind="id")
    keys = KEYS.rotate()
    born = keys.reencrypt(sealed["born"], aad=[["born", id] for id in (1, 2, 3)])
    moved = sealed.set_column(3, sealed.field("born"), born)
    opened = decrypt_table(moved, keys.delete(KEYS.primary_id), columns="born")
    assert opened["born"] == TABLE["born"]
    with pytest.raises(RowError):
        keys.reencrypt(sealed["phones"], aad=[["phones", id] for id in (1, 2, 3)])
