"""Every kind of column: what is read, what comes back, and what is refused."""

import gc
import hashlib
import mmap
import struct
import subprocess
import sys
import threading

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import combcrypt

TEXTS = [None if row % 11 == 3 else "é" * (row % 3) + "x" * (row % 29) for row in range(700)]
TEXT_TYPES = [pa.string(), pa.large_string(), pa.string_view()]
BINARY_TYPES = [pa.binary(), pa.large_binary(), pa.binary_view()]


def as_bytes(values):
    return [value.encode() if isinstance(value, str) else value for value in values]


def digests(values):
    return [None if value is None else hashlib.sha256(value).digest() for value in as_bytes(values)]


def dictionary(index_type, value_type):
    """With nulls among both the indices and the values."""
    indices = pa.array([None if row % 13 == 0 else row % 100 for row in range(700)], index_type)
    return pa.DictionaryArray.from_arrays(indices, pa.array(TEXTS, value_type)[5:])


ARRAYS = [
    *(pa.array(TEXTS, kind) for kind in TEXT_TYPES + BINARY_TYPES),
    pa.array([text.encode().ljust(40) if text else None for text in TEXTS], pa.binary(40)),
    pa.nulls(700),
    dictionary(pa.int8(), pa.string()),
    dictionary(pa.uint16(), pa.large_binary()),
    dictionary(pa.int64(), pa.string_view()),
    pa.array([None] * 700, pa.string()).dictionary_encode(),
]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.type))
def test_arrow_arrays_are_read_whole_sliced_and_chunked(array, threads):
    chunks = pa.chunked_array([array[:0], array[9:300], array[5:5], array[1:2], array[250:]])
    empty = pa.chunked_array([], array.type)
    for column in array, array[3:650], array[700:], chunks, chunks[290:400], empty:
        result = combcrypt.hash("sha256", column, threads=threads)
        result.validate(full=True)
        assert isinstance(result, pa.Array if isinstance(column, pa.Array) else pa.ChunkedArray)
        assert result.to_pylist() == digests(column.to_pylist())


def test_arrow_results_are_large_only_if_their_input_is():
    for kind, raw, text in [
        (pa.string(), pa.binary(), pa.string()),
        (pa.binary_view(), pa.binary(), pa.string()),
        (pa.large_string(), pa.large_binary(), pa.large_string()),
    ]:
        assert combcrypt.hash("sha1", pa.array(TEXTS, kind)).type == raw
        in_hex = combcrypt.hash("sha1", pa.array(TEXTS, kind), hex=True)
        in_hex.validate(full=True)
        assert in_hex.type == text


@pytest.mark.parametrize(
    "series",
    [
        pl.Series("email", TEXTS),
        pl.Series("email", TEXTS).cast(pl.Binary)[5:],
        pl.Series("email", TEXTS, pl.Categorical),
        pl.Series("email", TEXTS, pl.Enum(sorted(set(TEXTS) - {None}))),
        pl.concat([pl.Series("email", TEXTS), pl.Series("email", TEXTS)[3:9]], rechunk=False),
        pl.Series("email", [None, None]),
        pl.Series("email", [], pl.String),
    ],
    ids=lambda series: f"{series.dtype.base_type()}-{len(series)}",
)
def test_a_polars_series_keeps_its_name(series):
    result = combcrypt.hash("sha256", series)
    assert (result.name, result.dtype) == ("email", pl.Binary)
    assert result.to_list() == digests(series.to_list())


@pytest.mark.parametrize(
    "dtype", [object, "str", "string[python]", "category", pd.ArrowDtype(pa.binary())], ids=str
)
def test_a_pandas_series_keeps_its_name_and_index(dtype):
    series = pd.Series(TEXTS, range(700, 0, -1), dtype, "email")[2:]
    result = combcrypt.hash("sha256", series)
    assert result.name == "email"
    assert result.index.equals(series.index)
    assert [None if pd.isna(value) else value for value in result] == digests(TEXTS[2:])

    key = combcrypt.Mac("hmac-sha256", b"key")
    assert series[~key.verify(series, key.sign(series))].empty


def test_every_missing_value_of_pandas_is_null_and_stays_in_the_input():
    series = pd.Series(["a", float("nan"), pd.NA, None], dtype=object)
    assert combcrypt.hash("sha256", series).tolist() == digests(["a", None, None, None])
    assert series[2] is pd.NA


def test_kinds_mix_and_a_null_in_any_argument_gives_null():
    key = combcrypt.Aead("aes-128-gcm", pa.array([bytes(16), None, bytes(16), bytes(16)]))
    with pytest.warns(
        UserWarning, match="2 of the values were lost.* key or aad is null"
    ) as caught:
        sealed = key.encrypt(pl.Series(["a", "b", "c", ""]), aad=pd.Series(["1", "2", None, "4"]))
    assert [warning.filename for warning in caught] == [__file__]
    assert key.decrypt(sealed.to_list(), aad=["1", "2", "3", b"4"]) == [b"a", None, None, b""]


@pytest.mark.parametrize(
    ("column", "named"),
    [
        ("text", "str"),
        (b"bytes", "bytes"),
        (None, "NoneType"),
        (("a",), "tuple"),
        (iter(["a"]), "list_iterator"),
        (["a", object()], "row 1 .* object"),
        ([1j], "complex"),
        (pa.table({"a": ["b"]}), "Table"),
        (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]), "Union"),
        (pl.Series([object()]), "object"),
        (pd.Series([1j]), "complex"),
        (pd.DataFrame({"a": ["b"]}), "DataFrame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_gets_a_type_error_that_names_its_type(column, named):
    with pytest.raises(TypeError, match=named):
        combcrypt.hash("sha256", column)


def test_rows_may_be_as_database_drivers_return_them():
    key = combcrypt.Aead("aes-128-siv", bytes(32))
    [token] = key.encrypt([b"ann"], aad=[b"id"])
    for kind in bytearray, memoryview:
        each = combcrypt.Aead("aes-128-siv", [kind(bytes(32))])
        for make in list, pd.Series:
            assert list(each.encrypt(make([kind(b"ann")]), aad=[kind(b"id")])) == [token]
            assert list(each.decrypt(make([kind(token)]), aad=kind(b"id"))) == [b"ann"]
    assert key.encrypt([memoryview(b"a-n-n")[::2]], aad=b"id") == [token]


def test_a_pandas_column_without_values_is_null_although_it_holds_floats(gcm):
    assert gcm.decrypt(pd.Series([float("nan")] * 2)).tolist() == [None, None]


def test_a_row_error_survives_being_rebuilt_by_polars(gcm):
    opened = pl.col("a").map_batches(gcm.decrypt, return_dtype=pl.Binary)
    with pytest.raises(combcrypt.RowError, match="row 1: the value is too short") as caught:
        pl.DataFrame({"a": [None, b"bad"]}).select(opened)
    assert caught.value.row == 1


@pytest.mark.parametrize("distinct", [3, 100, 1500, 6000])
def test_keys_that_repeat_give_what_each_gives_alone(distinct, rng):
    secrets = [*(rng.randbytes(16) for _ in range(distinct)), b"short"]
    picks = [rng.randrange(distinct) for _ in range(8000)]
    alone = combcrypt.Aead("aes-128-gcm", pa.array(secrets).take(picks))
    sealed = alone.encrypt(picks)
    for row in 10, 4000, 4001:
        picks[row] = distinct
    expected = [None if pick == distinct else pick for pick in picks]
    for column in [secrets[at] for at in picks], pa.DictionaryArray.from_arrays(picks, secrets):
        key = combcrypt.Aead("aes-128-gcm", column)
        assert key.decrypt(sealed, dtype=int, on_error="null", threads=2) == expected


def test_text_that_has_no_utf8_is_refused_without_being_shown():
    with pytest.raises(ValueError, match=r"^row 1 of column has a lone surrogate$"):
        combcrypt.hash("sha256", ["a", "private\ud800"])


def test_columns_of_different_lengths_are_refused(gcm):
    with pytest.raises(ValueError, match="column has 2 rows, but aad has 1"):
        gcm.encrypt(["a", "b"], aad=["1"])


@pytest.mark.parametrize("threads", [2, 5, 10**6])
def test_threads_do_not_change_the_result(gcm, threads):
    column = pa.array(TEXTS * 100)
    assert combcrypt.hash("sha256", column, threads=threads).to_pylist() == digests(TEXTS) * 100
    assert gcm.decrypt(gcm.encrypt(column, threads=threads), threads=threads) == column.cast(
        "binary"
    )


def test_arrow_memory_is_released_and_results_outlive_their_input():
    gc.collect()
    before = pa.total_allocated_bytes()
    results = [combcrypt.hash("sha256", make(TEXTS)) for make in (pa.array, pd.Series)]
    with pytest.raises(TypeError):
        combcrypt.Fernet("A" * 43 + "=").decrypt(pa.array(range(1000)))
    gc.collect()
    assert pa.total_allocated_bytes() == before
    assert results[0].to_pylist() == digests(TEXTS)


def test_a_result_past_2_gib_has_64_bit_offsets(gcm):
    value = bytes(range(256)) * 4096
    column = pa.DictionaryArray.from_arrays([0] * 2050, [value])
    sealed = gcm.encrypt(column, threads=2)
    assert sealed.type == pa.large_binary()
    assert sealed.nbytes > 2**31
    assert gcm.decrypt(sealed[2046:]).to_pylist() == [value] * 4


def test_a_value_past_4_gib_is_read_whole():
    size = 2**32 + 5
    zeros = pa.py_buffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE, mmap.PROT_READ))
    buffers = [None, pa.array([0, size]).buffers()[1], zeros]
    [digest] = combcrypt.hash(
        "sha256", pa.Array.from_buffers(pa.large_binary(), 1, buffers), hex=True
    )
    assert digest.as_py() == "709fc0b74f7c916cedccb212d681c035f36ffbb31ebfe806eb40c31592744eb5"


def test_other_threads_run_during_a_call():
    # With no forced switches, the other thread gets the GIL only if a call gives it up.
    column, go, ran = [bytes(1 << 20)] * 16, threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(combcrypt.hash("sha256", column) and ran for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize(
    ("absent", "column"),
    [
        (["pyarrow", "polars", "pandas", "numpy"], "['a']"),
        (["pyarrow", "pandas"], "__import__('polars').Series(['a'])"),
        (["pyarrow", "polars"], "__import__('pandas').Series(['a'])"),
    ],
)
def test_no_data_library_needs_another(absent, column):
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); import combcrypt;"
        f"print(*combcrypt.hash('sha1', {column}, hex=True), end='')"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == hashlib.sha1(b"a").hexdigest()


@pytest.mark.parametrize("make", [list, pa.array, pl.Series, pd.Series])
def test_a_column_of_text_is_no_key_nonce_or_tag(make, gcm):
    text = make(["00" * 16])
    with pytest.raises(TypeError, match="key must"):
        combcrypt.Aead("aes-256-gcm", text).encrypt(["a"])
    with pytest.raises(TypeError, match="nonce must"):
        gcm.encrypt(["a"], nonce=text)
    with pytest.raises(TypeError, match="tags must"):
        combcrypt.Mac("hmac-sha256", b"key").verify(["a"], text)


def test_a_damaged_array_is_refused_before_it_is_read():
    offsets = pa.array([0, 1 << 30, 3], pa.int32()).buffers()[1]
    batch = pa.record_batch({"column": [b"abc", b"defgh"]}).serialize().to_pybytes()
    past_the_end = batch.replace(struct.pack("<3i", 0, 3, 8), struct.pack("<3i", 0, 3, 4000))
    for damaged in (
        pa.ipc.read_record_batch(past_the_end, pa.schema({"column": pa.binary()}))[0],
        pa.Array.from_buffers(pa.binary(), 2, [None, offsets, pa.py_buffer(b"abc")]),
        pa.DictionaryArray.from_arrays([5], ["a"], safe=False),
        pa.DictionaryArray.from_arrays([-1], ["a"], safe=False),
    ):
        with pytest.raises(ValueError, match="cannot read the Arrow data"):
            combcrypt.hash("sha256", damaged)
