"""Polars expressions."""

from datetime import date

import polars as pl
import pytest

import combcrypt
from combcrypt import Aead, Fernet, Keyset, Mac, RowError
from combcrypt.hazmat import Cipher, JweCbcHmac

KEYS = Keyset.generate()
SIV = Keyset.generate("aes-256-siv")
FRAME = pl.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "tenant": ["a", "b", "a", "b"],
        "email": ["ann", "bob", None, "dee"],
        "born": [date(1990, 1, 2), None, date(1960, 3, 4), date(2000, 5, 6)],
        "scores": [[1, None], [], None, [2]],
    }
)
ID, EMAIL = pl.col("id"), pl.col("email")


@pytest.fixture(params=["in-memory", "streaming"])
def engine(request):
    return request.param


@pytest.mark.parametrize(
    ("key", "options"),
    [
        (KEYS, {"aad": ID, "encoding": "base64"}),
        (Aead("aes-128-gcm", bytes(16)), {"aad": pl.struct("id", "tenant")}),
        (Aead("aes-128-gcm", (pl.col("tenant") + "x" * 15).cast(pl.Binary)), {}),
        (Fernet("A" * 43 + "="), {}),
        (Cipher("aes-128-ctr", bytes(16)), {"encoding": "hex"}),
        (JweCbcHmac("aes-128-cbc-hmac-sha256", bytes(16), bytes(32)), {"aad": "header"}),
    ],
)
@pytest.mark.parametrize("name", ["email", "born", "scores"])
def test_every_key_takes_and_returns_expressions(key, options, name, engine):
    query = FRAME.lazy().with_columns(key.encrypt(pl.col(name), **options))
    sealed = query.collect(engine=engine)
    assert query.collect_schema() == sealed.schema
    assert sealed[name].to_list() != FRAME[name].to_list()
    opened = key.decrypt(pl.col(name), dtype=FRAME.schema[name], **options)
    assert sealed.lazy().with_columns(opened).collect(engine=engine).equals(FRAME)


def test_expressions_give_what_series_give():
    mac, emails = Mac("hmac-sha256", b"key"), FRAME["email"]
    for expression, series in [
        (SIV.encrypt(EMAIL, aad=ID), SIV.encrypt(emails, aad=FRAME["id"])),
        (mac.sign(EMAIL, encoding="hex"), mac.sign(emails, encoding="hex")),
        (mac.verify(EMAIL, mac.sign(EMAIL)), mac.verify(emails, mac.sign(emails))),
        (combcrypt.hash("sha256", EMAIL, hex=True), combcrypt.hash("sha256", emails, hex=True)),
        (
            combcrypt.hkdf("sha256", b"key", info=EMAIL, length=8),
            combcrypt.hkdf("sha256", b"key", info=emails, length=8),
        ),
        (SIV.key_ids(SIV.encrypt(EMAIL)), SIV.key_ids(SIV.encrypt(emails))),
        (SIV.reencrypt(SIV.encrypt(EMAIL)), SIV.encrypt(emails)),
        (SIV.rotate().tokens(EMAIL)[SIV.primary_id], SIV.encrypt(emails)),
    ]:
        result = FRAME.select(expression).to_series()
        assert result.equals(series, check_names=True, check_dtypes=True)


@pytest.mark.parametrize("rows", [4, 1, 0])
@pytest.mark.parametrize("value", ["text", b"\xff", 7, date(2020, 1, 1)])
def test_a_literal_is_the_same_aad_for_every_row(value, rows):
    expected = SIV.encrypt(FRAME["email"][:rows], aad=[value] * rows)
    for aad in value, pl.lit(value):
        assert FRAME[:rows].select(SIV.encrypt(EMAIL, aad=aad)).to_series().equals(expected)


def test_several_columns_and_groups_work():
    sealed = FRAME.select(SIV.encrypt(pl.col("email", "born"), aad=ID))
    assert sealed["born"].equals(SIV.encrypt(FRAME["born"], aad=FRAME["id"]))
    groups = FRAME.group_by("tenant").agg(SIV.decrypt(SIV.encrypt(ID), dtype=pl.Int64))
    assert dict(groups.rows()) == {"a": [1, 3], "b": [2, 4]}


def test_two_encryptions_of_one_column_are_independent(engine):
    both = FRAME.lazy().select(a=KEYS.encrypt(ID), b=KEYS.encrypt(ID)).collect(engine=engine)
    assert not (both["a"] == both["b"]).any()


def test_rows_that_were_filtered_out_are_not_decrypted(engine):
    is_ours = pl.col("tenant") == "a"
    mixed = pl.when(is_ours).then(KEYS.encrypt(EMAIL)).otherwise(Keyset.generate().encrypt(EMAIL))
    stored = FRAME.with_columns(mixed).lazy()
    opened = KEYS.decrypt(EMAIL, dtype=pl.String)
    for ours in stored.filter(is_ours), stored.join(pl.LazyFrame({"tenant": ["a"]}), on="tenant"):
        for query in ours.filter(opened == "ann"), ours.with_columns(opened).filter(EMAIL == "ann"):
            assert query.collect(engine=engine)["id"].to_list() == [1]
    with pytest.raises(RowError, match="row 1: "):
        stored.select(opened).collect(engine=engine)
    lenient = stored.select(KEYS.decrypt(EMAIL, on_error="null")).collect(engine=engine)
    assert lenient["email"].to_list() == [b"ann", None, None, None]


def test_a_lazy_table_stays_lazy(engine):
    options = {"columns": ["email", "born", "scores"], "bind": ["tenant", "id"]}
    sealed = combcrypt.encrypt_table(FRAME.lazy(), SIV, **options)
    assert sealed.collect(engine=engine).equals(combcrypt.encrypt_table(FRAME, SIV, **options))
    opened = combcrypt.decrypt_table(sealed, SIV, schema=FRAME.schema, **options)
    assert opened.collect(engine=engine).equals(FRAME)


def test_mistakes_are_named_before_the_query_runs():
    with pytest.raises(TypeError, match="with an expression, aad must be an expression or one"):
        KEYS.encrypt(EMAIL, aad=FRAME["id"])
    with pytest.raises(TypeError, match="aad is an expression, so column must be one too"):
        KEYS.encrypt(FRAME["email"], aad=ID)
    with pytest.raises(ValueError, match="encoding"):
        KEYS.encrypt(EMAIL, encoding="base32")


def test_a_literal_is_no_nonce_for_several_rows():
    for key, length in (Aead("aes-128-gcm", bytes(16)), 12), (Cipher("aes-128-ctr", bytes(16)), 16):
        for nonce in bytes(length), pl.lit(bytes(length)), pl.lit(bytes(length)).first():
            with pytest.raises((TypeError, ValueError), match="nonce"):
                FRAME.select(key.encrypt(EMAIL, nonce=nonce))


def test_decryption_takes_a_literal_nonce():
    key, nonce = Cipher("aes-128-ctr", bytes(16)), bytes(16)
    sealed = FRAME.with_columns(key.encrypt(FRAME["email"], nonce=[nonce] * 4))
    for given in nonce, pl.lit(nonce):
        assert sealed.with_columns(key.decrypt(EMAIL, nonce=given, dtype=str)).equals(FRAME)


@pytest.mark.parametrize("name", ["^a$", "*"])
def test_a_name_is_never_read_as_a_pattern(name):
    frame = pl.DataFrame({name: [1], "a": [2]})
    sealed = combcrypt.encrypt_table(frame, SIV, columns=name)
    assert sealed.rows() == [(*SIV.encrypt([1], aad=[[name]]), 2)]
    for options in {"columns": name}, {"columns": "a", "bind": name}:
        with pytest.raises(ValueError, match="as a pattern; rename the column"):
            combcrypt.encrypt_table(frame.lazy(), SIV, **options)


@pytest.mark.parametrize(
    "secret", [(pl.col("tenant") + "x" * 31).cast(pl.Binary), pl.lit(bytes(32))]
)
def test_an_eager_table_takes_a_key_that_is_an_expression(secret):
    key, options = Aead("aes-128-siv", secret), {"columns": "email", "bind": "id"}
    sealed = combcrypt.encrypt_table(FRAME, key, **options)
    assert sealed.equals(combcrypt.encrypt_table(FRAME.lazy(), key, **options).collect())
    assert combcrypt.decrypt_table(sealed, key, schema=FRAME.schema, **options).equals(FRAME)


@pytest.mark.parametrize(
    "encrypt",
    [
        KEYS.encrypt,
        KEYS.reencrypt,
        Aead("aes-128-gcm", bytes(16)).encrypt,
        Fernet("A" * 43 + "=").encrypt,
        Fernet("A" * 43 + "=").rotate,
        combcrypt.Cobblestone(bytes(16)).encrypt,
        Cipher("aes-128-cbc", bytes(16)).encrypt,
        combcrypt.hazmat.CtrHmac("aes-128-ctr-hmac-sha256", bytes(16), bytes(32)).encrypt,
        JweCbcHmac("aes-128-cbc-hmac-sha256", bytes(16), bytes(32)).encrypt,
    ],
)
def test_random_encryption_refuses_a_literal(encrypt):
    for literal in pl.lit("a"), pl.lit("a") + "b", pl.lit(1).cast(pl.Int8).alias("n"):
        with pytest.raises(TypeError, match="column must not be a literal"):
            encrypt(literal)


def test_a_constant_can_be_a_token_or_be_encrypted_for_each_row(engine):
    literal = pl.lit("a")
    assert FRAME.with_columns(x=SIV.encrypt(literal))["x"].to_list() == SIV.encrypt(["a"] * 4)
    frame = FRAME.lazy().with_columns(same=literal)
    for sealed in (
        KEYS.encrypt(literal, aad=pl.col("same")),
        KEYS.encrypt(pl.col("same")),
        KEYS.encrypt(pl.repeat("a", pl.len())),
        KEYS.encrypt(pl.nth(1)),
    ):
        assert frame.with_columns(x=sealed).collect(engine=engine)["x"].n_unique() == 4
