"""The SQL functions for DuckDB. They also run on the oldest versions."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import pyarrow as pa
import pytest

from combcrypt import Aead, Fernet, Keyset, Mac
from combcrypt.duckdb import register

KEYS = Keyset.generate()
SIV = Keyset.generate("aes-256-siv")
ID = UUID("f2345678-1234-5678-1234-567812345678")
# A literal, the end of the function that decrypts it, and the same value in Python.
VALUES = [
    ("'é'", "_varchar", "é"),
    ("'a'::ENUM('a', 'UUID')", "_varchar", "a"),
    ("'\\xff'::BLOB", "", b"\xff"),
    ("true", "_boolean", True),
    ("-7::TINYINT", "_bigint", -7),
    ("-7::HUGEINT", "_bigint", -7),
    ("(-7)::VARINT", "_bigint", -7),  # Later versions call it BIGNUM.
    ("18446744073709551615::UBIGINT", "_ubigint", 2**64 - 1),
    ("0.5::FLOAT", "_double", 0.5),
    ("-12.50::DECIMAL(9, 2)", "_decimal", Decimal("-12.5")),
    ("DATE '1969-07-20'", "_date", date(1969, 7, 20)),
    ("TIME '06:30:00.25'", "_time", time(6, 30, 0, 250_000)),
    ("TIMESTAMP '9999-12-31 01:00:00'", "_timestamp", datetime(9999, 12, 31, 1)),
    ("TIMESTAMP_NS '2020-01-01 00:00:00'", "_timestamp_ns", datetime(2020, 1, 1)),
    (
        "TIMESTAMPTZ '2020-01-01 01:00:00+01'",
        "_timestamptz",
        datetime(2020, 1, 1, tzinfo=timezone.utc),
    ),
    ("INTERVAL 3 DAY", "_interval", timedelta(days=3)),
    (f"UUID '{ID}'", "_uuid", ID),
]


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        yield connection


def one(db, expressions, source=""):
    [row] = db.sql(f"SELECT {expressions} {source}").fetchall()
    return row


@pytest.mark.parametrize("lossless", [False, True])
def test_every_type_gives_the_tokens_of_python_and_comes_back(db, lossless):
    db.sql(f"SET arrow_lossless_conversion = {lossless}")
    register(db, SIV, "k")
    for literal, end, value in VALUES:
        token = f"k_encrypt({literal}, {literal})"
        row = one(db, f"{token}, k_decrypt{end}({token}, {literal}) = {literal}")
        assert row == (*SIV.encrypt([value], aad=[value]), True), literal
    nested = one(db, f"k_encrypt('a', {{'id': UUID '{ID}', 'n': 1}})")
    assert [*nested] == SIV.encrypt(["a"], aad=[{"id": ID, "n": 1}])


def test_a_table_is_sealed_row_by_row_and_bound(db):
    register(db, KEYS, "pii", encoding="base64")
    register(db, KEYS, "lenient", encoding="base64", on_error="null")
    db.sql("CREATE TABLE t AS SELECT uuid() id, nullif(i, 7) n FROM range(5000) r(i)")
    db.sql("CREATE TABLE s AS SELECT *, pii_encrypt(n, id) sealed, pii_encrypt(1) same FROM t")
    assert one(db, "count(sealed), count(DISTINCT same)", "FROM s") == (4999, 5000)
    assert one(db, "count(*)", "FROM s WHERE pii_decrypt_bigint(sealed, id) = n") == (4999,)
    assert one(db, "count(lenient_decrypt(sealed, 'another row'))", "FROM s") == (0,)
    with pytest.raises(duckdb.Error, match="cannot decrypt a row: authentication failed"):
        one(db, "count(pii_decrypt(sealed, 'another row'))", "FROM s")


def test_only_random_functions_have_side_effects(db):
    register(db, KEYS, "gcm")
    register(db, SIV, "siv")
    volatile = "FROM duckdb_functions() WHERE has_side_effects AND function_name LIKE 'combcrypt%'"
    [names] = one(db, "list(function_name ORDER BY function_name)", volatile)
    assert [name.split("$")[1:3] for name in names] == [["gcm", "encrypt"], ["gcm", "reencrypt"]]


def test_a_null_aad_warns_that_a_value_is_lost(db):
    register(db, KEYS, "k")
    with pytest.warns(UserWarning, match="null"):
        assert one(db, "k_encrypt('a', NULL::INTEGER), k_encrypt(NULL::DATE)") == (None, None)


def test_registering_again_rotates(db):
    register(db, SIV, "k")
    db.sql("CREATE TABLE t AS SELECT k_encrypt(i) token FROM range(3) r(i)")
    rotated = SIV.rotate()
    register(db, rotated, "K")
    assert one(db, "count(*)", "FROM t WHERE list_contains(k_tokens(2), token)") == (1,)
    ids = one(db, "DISTINCT k_key_ids(token), k_key_ids(k_reencrypt(token))", "FROM t")
    assert ids == (SIV.primary_id, rotated.primary_id)
    assert one(db, "k_tokens(NULL::INTEGER)") == (None,)

    assert register(db, Mac("hmac-sha256", b"key"), "k") == ["k_sign", "k_verify"]
    assert one(db, "k_verify(1, k_sign(1)), k_verify(2, k_sign(1))") == (True, False)
    with pytest.raises(duckdb.CatalogException):
        one(db, "k_decrypt(token)", "FROM t")
    udfs = "FROM duckdb_functions() WHERE function_name LIKE 'combcrypt%'"
    assert one(db, "count(DISTINCT function_name)", udfs) == (2,)


def test_each_connection_to_a_database_has_its_own_key(tmp_path):
    with duckdb.connect(tmp_path / "db") as first, duckdb.connect(tmp_path / "db") as second:
        connections = [first, first.cursor(), second]
        for _ in range(2):
            keys = [SIV.rotate() for _ in connections]
            for connection, key in zip(connections, keys, strict=True):
                register(connection, key, "k")
            for connection, key in zip(connections, keys, strict=True):
                assert [*one(connection, "k_encrypt(1)")] == key.encrypt([1])
        first.close()
        register(second, SIV, "k")
        assert [*one(second, "k_encrypt(1)")] == SIV.encrypt([1])


def test_a_lossless_export_keeps_the_token_of_a_uuid(db):
    db.sql("SET arrow_lossless_conversion = true")
    exported = pa.table(db.sql(f"SELECT UUID '{ID}' AS id"))
    assert SIV.encrypt(exported["id"]).to_pylist() == SIV.encrypt([ID])


def test_fernet_works_on_a_database_that_is_read_only(tmp_path):
    duckdb.connect(tmp_path / "db").close()
    with duckdb.connect(tmp_path / "db", read_only=True) as db:
        register(db, Fernet("A" * 43 + "="), "f")
        assert one(db, "f_decrypt_varchar(f_encrypt('a'))") == ("a",)


def test_mistakes_are_named(db):
    for error, problem, key, name, options in [
        (ValueError, "name must be", KEYS, "k(x) AS 1; --", {}),
        (TypeError, "not bytes", bytes(16), "k", {}),
        (ValueError, "encoding", KEYS, "k", {"encoding": "base32"}),
        (ValueError, "on_error", KEYS, "k", {"on_error": "skip"}),
        (ValueError, "decimal_scale", KEYS, "k", {"decimal_scale": "2); --"}),
        (ValueError, "a key for each row", Aead("aes-128-gcm", [bytes(16)]), "k", {}),
    ]:
        with pytest.raises(error, match=problem):
            register(db, key, name, **options)
    register(db, KEYS, "k")
    for call, problem in [
        ("k_encrypt([1])", "takes single values"),
        ("k_encrypt(1, {'a': 1::HUGEINT})", "cast the HUGEINT"),
        ("k_encrypt(1, [7::VARINT])", "cast the (BIGNUM|VARINT)"),
        ("k_encrypt('9223372036854775808'::VARINT)", "must fit in a BIGINT"),
        ("k_encrypt('101'::BIT)", "cast the BIT"),
        ("k_encrypt(TIMETZ '12:00:00+01')", "cast the TIME WITH TIME ZONE"),
    ]:
        with pytest.raises(duckdb.Error, match=problem):
            one(db, call)
