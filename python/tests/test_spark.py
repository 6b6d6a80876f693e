"""The column functions on real PySpark, in local mode. They run on the oldest and the newest."""

import base64
import hmac
import os
import re
import sys
import typing
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest
from pyspark.errors import PythonException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import combcrypt
import combcrypt.spark as cs

SECRET = b"0123456789abcdef"
TEXTS = [None if row % 11 == 3 else "é" * (row % 3) + "x" * (row % 37) for row in range(500)]
PLAIN = [text if text is None else text.encode() for text in TEXTS]


def loader(kind, algorithm):
    """A function that Spark pickles whole, as executors cannot import this module."""
    return lambda: kind(algorithm, SECRET)


GCM = loader(combcrypt.Aead, "aes-128-gcm")


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    return tmp_path_factory.mktemp("events")


@pytest.fixture(scope="module")
def spark(events):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        # Optimising costs more than it saves in so short a run.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.session.timeZone": "Europe/Paris",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.execution.arrow.maxRecordsPerBatch": 100,
        "spark.eventLog.enabled": True,
        "spark.eventLog.compress": False,
        "spark.eventLog.rolling.enabled": True,
        "spark.eventLog.dir": events.as_uri(),
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def frame(spark):
    rows = [(str(row), text) for row, text in enumerate(TEXTS)]
    return spark.createDataFrame(rows, "id string, text string").cache()


def collect(frame, *columns):
    return [list(column) for column in zip(*frame.select(*columns).collect(), strict=True)]


def test_the_key_is_in_no_plan_or_event_log(frame, events, capsys):
    query = frame.select(cs.decrypt(cs.encrypt("text", GCM), GCM))
    assert [row[0] for row in query.collect()] == PLAIN
    query.explain(extended=True)
    frame.sparkSession.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    log = "".join(path.read_text() for path in events.rglob("events_*"))
    for shown in capsys.readouterr().out, log:
        assert "combcrypt_encrypt" in shown
        for form in SECRET, SECRET.hex().encode(), base64.b64encode(SECRET)[:20]:
            assert form.decode().lower() not in shown.lower()


def test_spark_opens_our_gcm_and_we_open_sparks(frame):
    builtin = {"key": F.lit(SECRET), "aad": F.col("id")}
    ours, theirs = cs.encrypt("text", GCM, aad="id"), F.aes_encrypt("text", **builtin)
    opened = collect(frame, F.aes_decrypt(ours, **builtin), cs.decrypt(theirs, GCM, aad="id"))
    assert opened == [PLAIN, PLAIN]


@pytest.mark.parametrize("mode", ["cbc", "ecb"])
def test_the_unauthenticated_layouts_pass_in_both_directions(frame, mode):
    load_key = loader(combcrypt.hazmat.Cipher, f"aes-128-{mode}")
    builtin = {"key": F.lit(SECRET), "mode": F.lit(mode)}
    ours, theirs = cs.encrypt("text", load_key), F.aes_encrypt("text", **builtin)
    assert (
        collect(frame, F.aes_decrypt(ours, **builtin), cs.decrypt(theirs, load_key)) == [PLAIN] * 2
    )


def test_a_bad_row_fails_the_query_or_becomes_null(frame):
    sealed = cs.encrypt("text", GCM, aad=F.lit("0"))
    [opened] = collect(frame, cs.decrypt(sealed, GCM, aad="id", on_error="null"))
    assert opened == PLAIN[:1] + [None] * 499
    with pytest.raises(PythonException, match="cannot decrypt a row: authentication failed"):
        collect(frame, cs.decrypt(sealed, GCM, aad="id"))


def test_two_encryptions_of_one_column_are_independent(frame):
    first, second = collect(frame.limit(1), cs.encrypt("id", GCM), cs.encrypt("id", GCM))
    assert first != second


def test_digests_and_tags_match_spark_and_the_standard_library(frame):
    load_key = loader(combcrypt.Mac, "hmac-sha256")
    tag = cs.sign("text", load_key)
    ours, theirs, tags, right, wrong = collect(
        frame,
        cs.hash("sha256", "text", hex=True),
        F.sha2("text", 256),
        tag,
        cs.verify("text", load_key, tags=tag),
        cs.verify("id", load_key, tags=tag),
    )
    assert ours == theirs
    assert tags == [None if p is None else hmac.digest(SECRET, p, "sha256") for p in PLAIN]
    assert (set(right), set(wrong)) == ({True, None}, {False, None})


def keyset_loader(keys):
    text = keys.to_tink()
    return lambda: combcrypt.Keyset.from_tink(text)


SIV = combcrypt.Keyset.generate("aes-256-siv")
# An SQL expression, its type, and the same value in Python. Most do not survive pandas.
VALUES = [
    ("4611686018427387905", "bigint", 2**62 + 1),
    ("-7", "tinyint", -7),
    ("false", "boolean", False),
    ("'NaN'", "double", float("nan")),
    ("0.5", "float", 0.5),
    ("-0.00000012", "decimal(20,8)", Decimal("-1.2e-7")),
    ("'9999-12-31'", "date", date.max),
    # In Paris, this hour occurred twice.
    (
        "'2024-10-27 01:30:00.000001Z'",
        "timestamp",
        datetime(2024, 10, 27, 1, 30, 0, 1, timezone.utc),
    ),
    ("'9999-12-31 00:00:00'", "timestamp_ntz", datetime(9999, 12, 31)),
    ("interval 3 days", "interval day to second", timedelta(days=3)),
    ("array(4611686018427387905, null)", "array<bigint>", [2**62 + 1, None]),
    ("struct('é', X'ff', 1.5)", "struct<a:string,b:binary,c:decimal(3,1)>", None),
]
if hasattr(F, "arrow_udf"):
    VALUES.append(("map('k', timestamp'2024-10-27 01:30:00Z')", "map<string,timestamp>", None))


def test_typed_columns_give_the_tokens_of_python_and_come_back(spark):
    load_key, tokens, same = keyset_loader(SIV), [], []
    typed = spark.range(2, numPartitions=1).selectExpr(
        "id",
        *(
            f"if(id = 0, cast({sql} as {kind}), null) c{n}"
            for n, (sql, kind, _) in enumerate(VALUES)
        ),
    )
    for n, (_, kind, _) in enumerate(VALUES):
        options = {"aad": "id", "dtype": kind}
        tokens.append(cs.encrypt(f"c{n}", load_key, deterministic=True, **options))
        opened = cs.decrypt(tokens[-1], load_key, **options)
        same.append(F.to_json(F.array(opened)) == F.to_json(F.array(f"c{n}")))
    results = collect(typed, *tokens, *same)
    assert results[len(VALUES) :] == [[True, True]] * len(VALUES)
    for (_, kind, value), result in zip(VALUES, results, strict=False):
        if value is not None:
            assert result == SIV.encrypt([value, None], aad=[0, 1]), kind


def test_a_keyset_rotates(frame):
    rotated = SIV.rotate()
    old, new, options = keyset_loader(SIV), keyset_loader(rotated), {"encoding": "base64"}
    sealed = cs.encrypt("text", old, deterministic=True, **options)
    renewed = cs.reencrypt(sealed, new, deterministic=True, **options)
    ids, found, opened = collect(
        frame,
        cs.key_ids(renewed, new, **options),
        cs.tokens("text", new, **options) == F.array(renewed, sealed),
        # Spark's own base64 may break its lines.
        cs.decrypt(F.base64(F.unbase64(renewed)), new, dtype="string", **options),
    )
    assert (set(ids), set(found), opened) == ({rotated.primary_id, None}, {True, None}, TEXTS)


def test_each_row_can_have_its_own_key(frame):
    keyed = frame.withColumn("key", F.unhex(F.sha2("id", 256)))
    sealed = cs.encrypt("text", lambda keys: combcrypt.Aead("aes-256-gcm", keys), key_column="key")
    assert collect(keyed, F.aes_decrypt(sealed, "key")) == [PLAIN]


def test_filters_are_pushed_past_deterministic_encryption(spark, tmp_path, capsys):
    spark.range(5, numPartitions=1).write.parquet(str(tmp_path / "t"))
    table = spark.read.parquet(str(tmp_path / "t"))
    for deterministic in True, False:
        token = cs.encrypt("id", keyset_loader(SIV), deterministic=deterministic)
        table.withColumn("token", token).filter("id = 3").explain(mode="formatted")
        assert ("EqualTo(id,3)" in capsys.readouterr().out) == deterministic
    with pytest.raises(PythonException, match="aes-128-gcm draws a nonce for each row"):
        collect(table, cs.encrypt("id", GCM, deterministic=True))


def test_wrong_arguments_fail_on_the_driver(spark):
    with pytest.raises(TypeError, match="load_key must be a function that makes a key, not bytes"):
        cs.encrypt("text", SECRET)
    with pytest.raises(ValueError, match="unknown algorithm"):
        cs.hash("md4", "text")
    with pytest.raises(ValueError, match="encoding"):
        cs.encrypt("text", GCM, encoding="base32")


def test_every_annotation_can_be_evaluated():
    assert all(typing.get_type_hints(getattr(cs, name)) for name in cs.__all__)


def test_the_example_in_the_manual_holds(spark, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/python-engines.md").read_text()
    blocks = [b for b in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "spark" in b]
    assert blocks
    key_file = tmp_path / "key"
    key_file.write_text(combcrypt.Keyset.generate().to_tink())
    code = "\n".join(blocks).replace("/run/secrets/keyset.json", str(key_file))
    exec(code, {"spark": spark})
