"""Keys as objects, wrong options, and the examples in the documentation."""

import doctest
import inspect
import pickle
import re
import typing
from pathlib import Path

import pytest

import combcrypt
import combcrypt.duckdb
from combcrypt import Aead, Fernet, Mac
from combcrypt.hazmat import Cipher, JweCbcHmac

PAGES = sorted(Path(__file__).parents[2].glob("docs/python*.md"))


def test_a_key_shows_only_its_algorithm_and_cannot_be_pickled():
    key = Aead("AES-128-GCM", bytearray(b"0123456789abcdef"))
    assert (repr(key), key.algorithm) == ("<Aead aes-128-gcm>", "aes-128-gcm")
    with pytest.raises(TypeError, match="a key cannot be pickled"):
        pickle.dumps(key)


@pytest.mark.parametrize(
    ("kind", "name"), [(Aead, "aes-128-otr"), (Cipher, "rc4"), (Aead, "aes-128-cbc"), (Mac, "sha1")]
)
def test_research_and_other_families_are_unknown_and_the_choices_are_listed(kind, name):
    with pytest.raises(ValueError, match=r"unknown algorithm; the choices are .*aes-256-"):
        kind(name, bytes(16))


def test_wrong_options_are_named(gcm):
    with pytest.raises(ValueError, match="AES-256 takes a key of 32 bytes, but this one has 16"):
        Aead("aes-256-gcm", bytes(16))
    with pytest.raises(TypeError, match="key must be bytes or a column, not str"):
        Mac("hmac-sha256", "password")
    with pytest.raises(ValueError, match="tag"):
        Aead("aes-128-gcm", [], tag_len=0)
    with pytest.raises(ValueError, match="threads must be at least 1"):
        gcm.encrypt([], threads=0)
    with pytest.raises(ValueError, match='on_error must be "raise" or "null"'):
        gcm.decrypt([], on_error="ignore")


def test_keys_can_be_passed_by_name():
    for key in (
        Aead("aes-128-gcm", key=bytes(16)),
        Cipher("aes-128-cbc", key=[bytes(16)]),
        JweCbcHmac("aes-128-cbc-hmac-sha256", key=[bytes(16)], mac_key=[bytes(32)]),
        Fernet(key="A" * 43 + "="),
    ):
        assert key.decrypt(key.encrypt(["a"])) == [b"a"]
    assert Mac("hmac-sha1", key=b"k").sign(["a"]) == Mac("hmac-sha1", key=[b"k"]).sign(["a"])


def test_the_example_in_the_docstring_holds():
    failed, attempted = doctest.testmod(combcrypt)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_manual_hold(page, tmp_path, monkeypatch):
    """Those of one page build on each other. The one for Spark runs in test_spark.py."""
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(block for block in blocks if "spark" not in block), {})


@pytest.mark.parametrize("module", [combcrypt, combcrypt.hazmat, combcrypt.duckdb])
def test_every_annotation_can_be_evaluated(module):
    for item in (getattr(module, name) for name in module.__all__):
        members = inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else []
        for function in [item, *(member for _, member in members)]:
            if inspect.isfunction(getattr(function, "__func__", function)):
                assert "return" in typing.get_type_hints(function), function


def test_the_snapshot_of_the_api_names_no_internal_class():
    stubs = "".join(map(Path.read_text, Path(__file__).parents[1].glob("api/combcrypt/*.pyi")))
    assert "class Keyset" in stubs
    assert not re.findall(r"Binding|Member|Contents|NestedObjects|LongBatch|Function", stubs)
