"""The oldest versions: that each is declared, pinned for CI, named in its error, and works."""

import hashlib
import re
import subprocess
import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import combcrypt
from combcrypt._versions import OLDEST, OLDEST_POLARS_FOR_EXPRESSIONS, numbers

ROOT = Path(__file__).parents[2]


def test_the_declared_tested_and_documented_minimums_are_the_same():
    extras = (ROOT / "pyproject.toml").read_text().split("optional-dependencies]")[1]
    assert set(re.findall(r'"(\w+)(?:\[sql])?>=([\d.]+)"', extras)) == set(OLDEST.items())
    pins = "".join(path.read_text() for path in ROOT.glob("python/requirements/oldest*.txt"))
    manual = (ROOT / "docs/python.md").read_text()
    for package, oldest in [*OLDEST.items(), ("polars", OLDEST_POLARS_FOR_EXPRESSIONS)]:
        assert f"{package}=={oldest}\n" in pins
        assert f"| {oldest} |" in manual


@pytest.mark.parametrize(
    ("package", "use"),
    [
        ("pyarrow", "combcrypt.hash('sha1', pyarrow.array(['a']))"),
        ("polars", "combcrypt.hash('sha1', polars.Series(['a']))"),
        ("pandas", "combcrypt.hash('sha1', pandas.Series(['a']))"),
        ("duckdb", "import combcrypt.duckdb"),
    ],
)
def test_an_older_version_is_refused_with_the_minimum(package, use):
    needed = f"needs {package} {OLDEST[package]} or later, but 0.9.0 is installed"
    assert needed in failure(f"import combcrypt, {package}; {package}.__version__ = '0.9.0'; {use}")


def test_a_missing_spark_is_named_with_its_minimum():
    printed = failure("import sys; sys.modules['pyspark'] = None; import combcrypt.spark")
    assert "combcrypt.spark needs pyspark 3.5.0 or later, which is not installed" in printed


def test_expressions_have_their_own_minimum():
    script = "import combcrypt, polars; combcrypt.hash('sha1', polars.col('a'))"
    if numbers(version("polars")) >= numbers(OLDEST_POLARS_FOR_EXPRESSIONS):
        script = script.replace(";", "; polars.__version__ = '1.31.0';")
    assert f"needs polars {OLDEST_POLARS_FOR_EXPRESSIONS} or later" in failure(script)


def failure(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


TEXTS = ["a", None, "é"]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(TEXTS),
        pa.chunked_array([TEXTS[:1], [], TEXTS[1:]], pa.string()),
        pa.chunked_array([TEXTS]).dictionary_encode(),
        pl.Series(TEXTS),
        pl.Series(TEXTS, dtype=pl.Categorical),
        pl.Series(TEXTS, dtype=pl.Enum(["é", "a"])),
        pd.Series(TEXTS),
        pd.Series(TEXTS, dtype="category"),
        pd.Series(TEXTS, dtype="string[pyarrow]"),
    ],
    ids=lambda column: f"{type(column).__name__}",
)
def test_every_kind_of_text_column_works(column):
    digests = combcrypt.hash("sha1", column, hex=True)
    assert isinstance(digests, type(column))
    expected = [text and hashlib.sha1(text.encode()).hexdigest() for text in TEXTS]
    assert pa.array(
        digests.to_list() if isinstance(column, pl.Series) else digests
    ).to_pylist() == (expected)


@pytest.mark.parametrize("values", [[1, -2], [0.5, 1e9], [True, False], [date(2020, 1, 2)]])
def test_typed_columns_give_the_same_tokens_everywhere(values):
    key = combcrypt.Aead("aes-128-siv", bytes(32))
    tokens = key.encrypt(values)
    assert key.encrypt(pa.chunked_array([values])).to_pylist() == tokens
    assert key.encrypt(pl.Series(values)).to_list() == tokens
    assert key.encrypt(pd.Series(values)).to_list() == tokens
