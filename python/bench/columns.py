"""Times a million short rows on one thread, and holds the results against the targets.

Usage: columns.py RING_LOOP [SECTION ...], or `make bench-python`. The sections are in `SECTIONS`.
Each figure is the median of five passes.
"""

import hashlib
import io
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import polars as pl
import polars_hash
import pyarrow as pa
import pyarrow.parquet as pq
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import combcrypt

ROWS = 1_000_000
CALL_ROWS = 2048
SECRET = bytes(16)
GCM = combcrypt.Aead("aes-128-gcm", SECRET)

# What was compared, the ratio, and its target.
Ratio = tuple[str, float, str]


def emails() -> list[str]:
    """23 to 31 bytes each, 27 on average, in no pattern that a branch predictor can learn."""
    scrambled = (row * 2_654_435_761 % 2**32 for row in range(ROWS))
    return [f"user{n % 10**7:07}{'x' * (n // 10**7 % 9)}@example.com" for n in scrambled]


def rate(label: str, run: Callable[[], object]) -> float:
    return report(label, seconds_of(run))


def seconds_of(run: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(run, number=1, repeat=5))


def report(label: str, seconds: float) -> float:
    print(f"| {label} | {ROWS / seconds / 1e6:.2f} |", flush=True)
    return ROWS / seconds


def ring_rate(label: str, operation: str, texts: list[str]) -> float:
    printed = subprocess.check_output([sys.argv[1], operation], input="\n".join(texts), text=True)
    return report(f"{label}, Rust loop over ring", float(printed))


def our_rates(label: str, run: Callable[..., object], texts: list[str]) -> tuple[float, float]:
    """The rates for one Arrow array and for short ones. The other kinds are only shown."""
    array, series = pa.array(texts), pl.Series(texts)
    slices = [array[at : at + CALL_ROWS] for at in range(0, ROWS, CALL_ROWS)]
    label += ", combcrypt"
    rate(f"{label}, list", lambda: run(texts))
    rate(f"{label}, Polars", lambda: run(series))
    whole = rate(f"{label}, pyarrow", lambda: run(array))
    return whole, rate(f"{label}, pyarrow in calls of {CALL_ROWS}", lambda: list(map(run, slices)))


def peak_memory() -> float:
    """Input plus the growth of the peak while sealing, over input plus output. Linux only."""

    def resident(field: str) -> int:
        return 1024 * int(
            re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        )

    texts = emails()
    array = pa.array(texts)
    GCM.encrypt(array[:1000])
    Path("/proc/self/clear_refs").write_text("5")  # Resets this process's peak.
    before = resident("VmRSS")
    sealed = GCM.encrypt(array)
    return (array.nbytes + resident("VmHWM") - before) / (array.nbytes + sealed.nbytes)


def gcm(texts: list[str]) -> list[Ratio]:
    values, encrypt, urandom = [text.encode() for text in texts], AESGCM(SECRET).encrypt, os.urandom
    loop = rate(
        "GCM, `cryptography` loop",
        lambda: [(nonce := urandom(12)) + encrypt(nonce, value, None) for value in values],
    )
    ring_rate("GCM", "seal", texts)
    whole, in_calls = our_rates("GCM", GCM.encrypt, texts)
    return [
        ("GCM over the `cryptography` loop", whole / loop, "at least 30"),
        ("GCM in short calls over one call", in_calls / whole, "at least 0.5"),
    ]


def sha256(texts: list[str]) -> list[Ratio]:
    values, new = [text.encode() for text in texts], hashlib.sha256
    loop = rate("SHA-256, `hashlib` loop", lambda: [new(value).digest() for value in values])
    ring_rate("SHA-256", "hash", texts)
    whole, in_calls = our_rates("SHA-256", partial(combcrypt.hash, "sha256"), texts)
    frame, expression = pl.DataFrame({"email": texts}), polars_hash.col("email").chash.sha2_256()
    plug_in = rate("SHA-256 in hex, polars-hash", lambda: frame.select(expression))
    in_hex = rate(
        "SHA-256 in hex, combcrypt, Polars",
        lambda: combcrypt.hash("sha256", frame["email"], hex=True),
    )
    return [
        ("SHA-256 over the `hashlib` loop", whole / loop, "at least 10"),
        ("SHA-256 in hex over polars-hash", in_hex / plug_in, "at least 2"),
        ("SHA-256 in short calls over one call", in_calls / whole, "at least 0.5"),
    ]


def cost(label: str, run: Callable[[], object], plain: Callable[[], object], most: float) -> Ratio:
    """The time of `run` over that of `plain`. They take turns, to see the same machine."""
    passes = [[timeit.timeit(each, number=1) for each in (run, plain)] for _ in range(5)]
    seconds, plain_seconds = map(statistics.median, zip(*passes, strict=True))
    report(f"GCM, {label}", seconds)
    return f"Time of GCM, {label}", seconds / plain_seconds, f"at most {most}"


def typed_columns() -> dict[str, pa.Array]:
    numbers = pa.array(random.Random(1).choices(range(10**7), k=ROWS))
    return {
        "booleans": numbers.cast(pa.bool_()),
        "integers": numbers,
        "floats": numbers.cast(pa.float64()),
        "decimals": numbers.cast(pa.int32()).cast(pa.decimal128(12, 2)),
        "dates": pa.array(number % 20_000 for number in numbers.to_pylist())
        .cast("int32")
        .cast("date32"),
        "timestamps": numbers.cast(pa.timestamp("us", "UTC")),
    }


def types(texts: list[str]) -> list[Ratio]:
    """Against strings."""
    strings, ratios = pa.array(texts), []
    seal, open_ = (
        partial(GCM.encrypt, strings),
        partial(GCM.decrypt, GCM.encrypt(strings), dtype=str),
    )
    for name, column in typed_columns().items():
        opening = partial(GCM.decrypt, GCM.encrypt(column), dtype=column.type)
        ratios.append(cost(f"sealing {name}", partial(GCM.encrypt, column), seal, 1))
        ratios.append(cost(f"opening {name}", opening, open_, 1))
    return ratios


def options(texts: list[str]) -> list[Ratio]:
    """Against one key and binary rows."""
    strings, rng = pa.array(texts), random.Random(1)
    seal, open_ = partial(GCM.encrypt, strings), partial(GCM.decrypt, GCM.encrypt(strings))

    keysets = [combcrypt.Keyset.generate("aes-128-gcm")]
    keysets += [keysets[0].rotate()]
    keysets += [keysets[1].rotate()]
    under_each = pa.concat_arrays([keys.encrypt(strings) for keys in keysets])
    mixed = under_each.take([rng.randrange(3) * ROWS + row for row in range(ROWS)])

    secrets = pa.array([rng.randbytes(16) for _ in range(ROWS)])
    tenants = pa.DictionaryArray.from_arrays(rng.choices(range(100), k=ROWS), secrets[:100])
    ratios = [
        cost("sealing with a keyset of 3", partial(keysets[2].encrypt, strings), seal, 1.6),
        cost("opening with a keyset of 3, mixed", partial(keysets[2].decrypt, mixed), open_, 1.6),
    ]
    for label, key, given, most in [
        ("with a dictionary of 100 keys", combcrypt.Aead("aes-128-gcm", tenants), {}, 1.6),
        ("with a key for each row", combcrypt.Aead("aes-128-gcm", secrets), {}, 3.5),
        ("in base64", GCM, {"encoding": "base64"}, 1.4),
    ]:
        sealing = partial(key.encrypt, strings, **given)
        ratios.append(cost(f"sealing {label}", sealing, seal, most))
        ratios.append(
            cost(f"opening {label}", partial(key.decrypt, sealing(), **given), open_, most)
        )
    return ratios


def pbkdf2(texts: list[str]) -> list[Ratio]:
    def gain(name: str, passwords: list[bytes], count: int) -> float:
        loop = seconds_of(
            lambda: [hashlib.pbkdf2_hmac(name, p, SECRET, count, 32) for p in passwords]
        )
        inputs = {"salt": SECRET, "iterations": count, "length": 32}
        return loop / seconds_of(partial(combcrypt.pbkdf2, name, passwords, **inputs))

    many, ratios = [text.encode() for text in texts[:64]], []
    for name in "sha256", "sha512":
        label = f"PBKDF2 with {name} over `hashlib`"
        ratios.append(
            (f"{label}, 64 passwords", gain(name, many, 10_000), "at least 2.5; 4 with AVX-512")
        )
        ratios.append((f"{label}, one password", gain(name, many[:1], 100_000), "at least 1"))
    return ratios


def sizes(texts: list[str]) -> list[Ratio]:
    def file_size(table: pa.Table) -> int:
        pq.write_table(table, file := io.BytesIO(), compression="zstd")
        return file.tell()

    table = pa.table({"id": range(ROWS), "email": texts, **typed_columns()})
    sealed = combcrypt.encrypt_table(
        table, combcrypt.Keyset.generate(), columns=table.column_names[1:], bind="id"
    )
    # A new process has no freed memory that would hide the growth.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        memory = pool.apply(peak_memory)
    return [
        ("Peak memory over input plus output", memory, "at most 1.5"),
        (
            "Size of a table in Parquet, encrypted over plain",
            file_size(sealed) / file_size(table),
            "",
        ),
    ]


SECTIONS = {section.__name__: section for section in (gcm, sha256, types, options, pbkdf2, sizes)}


def main() -> None:
    texts = emails()
    peers = ", ".join(f"{name} {version(name)}" for name in ("cryptography", "polars-hash"))
    print(
        f"{sum(map(len, texts)) / ROWS:.1f} bytes a row; Python {sys.version.split()[0]}, {peers}"
    )
    print("\n| Operation | Million rows a second |\n|---|---|")
    ratios = [ratio for name in sys.argv[2:] or SECTIONS for ratio in SECTIONS[name](texts)]
    print("\n| Ratio | Measured | Target |\n|---|---|---|")
    for label, ratio, target in ratios:
        print(f"| {label} | {ratio:.2f} | {target} |")


if __name__ == "__main__":
    main()
