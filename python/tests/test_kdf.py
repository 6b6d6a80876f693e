"""HKDF and PBKDF2, against pyca/cryptography and the standard library."""

import hashlib
import hmac

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from combcrypt import Aead, RowError, hkdf, hkdf_expand, hkdf_extract, pbkdf2

HASHES = ["sha1", "sha256", "sha384", "sha512"]


def peer_hkdf(name, key, salt, info, length):
    return HKDF(getattr(hashes, name.upper())(), length, salt, info).derive(key)


@pytest.mark.parametrize("length", [1, 32, 200])
@pytest.mark.parametrize("name", HASHES)
def test_hkdf_matches_whole_and_in_two_steps(name, length, messages):
    keys, salts, infos = messages[:300], messages[300:], messages[:299:-1]
    expected = [peer_hkdf(name, *row, length) for row in zip(keys, salts, infos, strict=True)]
    assert hkdf(name, keys, salt=salts, info=infos, length=length, threads=2) == expected
    extracted = hkdf_extract(name.upper(), keys, salt=salts)
    assert extracted == [hmac.digest(*row, name) for row in zip(salts, keys, strict=True)]
    assert hkdf_expand(f"hkdf-{name}", extracted, info=infos, length=length) == expected


@pytest.mark.parametrize("make", [list, pa.array, pl.Series, pd.Series])
@pytest.mark.parametrize("varied", ["key", "salt", "info"])
def test_any_input_of_hkdf_may_be_the_only_column(varied, make):
    inputs = {"key": b"key", "salt": b"salt", "info": b"info"}
    column = make([b"a", None, b"b"])
    derived = hkdf("sha256", **inputs | {varied: column}, length=16)
    assert type(derived) is type(column)
    a, b = (peer_hkdf("sha256", **inputs | {varied: one}, length=16) for one in (b"a", b"b"))
    assert pa.array(list(derived), pa.binary()).to_pylist() == [a, None, b]


def test_single_values_give_a_single_key():
    assert hkdf("sha256", b"k", length=8) == peer_hkdf("sha256", b"k", b"", b"", 8)
    expected = hashlib.pbkdf2_hmac("sha1", "pä".encode(), b"s", 2, 20).hex()
    assert pbkdf2("sha1", "pä", salt="s", iterations=2, length=20, encoding="hex") == expected


def test_typed_and_joined_infos_name_a_key_for_each_row():
    tenants = pa.array([{"table": "a", "id": 1}, {"table": "a", "id": 2}])
    keys = hkdf("sha256", bytes(32), info=tenants, length=16)
    assert keys.to_pylist() == hkdf("sha256", bytes(32), info=[("a", 1), ("a", 2)], length=16)
    sealed = Aead("aes-128-gcm", keys).encrypt(["x", "y"])
    assert Aead("aes-128-gcm", keys[0].as_py()).decrypt(sealed, on_error="null") == [b"x", None]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", HASHES)
def test_pbkdf2_matches_with_a_count_for_each_row(name, threads, messages, rng):
    passwords, salts = messages[:300], messages[300:]
    # The long ones take several slices.
    counts = [17_000 if row == 270 else rng.choice([1, 2, 30, 200]) for row in range(300)]
    rows = zip(passwords, salts, counts, strict=True)
    derived = pbkdf2(name, passwords, salt=salts, iterations=counts, length=65, threads=threads)
    assert derived == [hashlib.pbkdf2_hmac(name, *row, 65) for row in rows]


def test_pbkdf2_keeps_nulls_and_takes_one_password_for_many_rows():
    expected = hashlib.pbkdf2_hmac("sha256", b"p", b"s", 3)
    for inputs in (
        {"passwords": ["p", None], "salt": b"s", "iterations": 3},
        {"passwords": "p", "salt": [b"s", None], "iterations": 3},
        {"passwords": b"p", "salt": b"s", "iterations": [3, None]},
    ):
        assert pbkdf2("sha256", length=32, **inputs) == [expected, None]


def test_limits_are_checked_before_any_work():
    """The first row alone would take a quarter of an hour."""
    for last in 0, 2**32, 1.5:
        counts = [2**32 - 1] * 999 + [last]
        with pytest.raises(RowError, match="row 999: iterations must be an integer from 1 to"):
            pbkdf2("sha256", ["p"] * 1000, salt=b"s", iterations=counts, length=32)
    good = {"hash": "sha256", "passwords": [], "salt": b"s", "iterations": 1, "length": 1}
    for error, problem, options in [
        (ValueError, "iterations must be from 1", {"iterations": 0}),
        (ValueError, "iterations must be from 1", {"iterations": 2**32}),
        (TypeError, "float", {"iterations": 1e6}),
        (ValueError, "length must be at least 1", {"length": 0}),
        (ValueError, "PBKDF2 takes an output", {"length": 10**30}),
        (ValueError, "the choices are sha1, sha256", {"hash": "md5"}),
        (ValueError, "passwords has 0 rows, but salt has 1", {"salt": [b"s"]}),
        (TypeError, "salt must be", {"salt": None}),
        (TypeError, "passwords must be", {"passwords": 1234}),
    ]:
        with pytest.raises(error, match=problem):
            pbkdf2(**good | options)


def test_hkdf_refuses_a_long_output_and_a_key_of_text():
    assert len(hkdf("sha256", b"k", length=255 * 32)) == 255 * 32
    with pytest.raises(ValueError, match="at most 8160 bytes"):
        hkdf("sha256", [], length=255 * 32 + 1)
    for key in "password", ["password"]:
        with pytest.raises(TypeError, match="key must be bytes"):
            hkdf("sha256", key, length=16)
