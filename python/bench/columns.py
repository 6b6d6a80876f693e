"""Times a million short strings on one thread, and holds the results against the targets.

Usage: columns.py RING_LOOP, or `make bench-python`. Each figure is the median of five passes.
"""

import hashlib
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import polars as pl
import polars_hash
import pyarrow as pa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import combcrypt

ROWS = 1_000_000
CALL_ROWS = 2048
SECRET = bytes(16)


def emails() -> list[str]:
    """23 to 31 bytes each, 27 on average, in no pattern that a branch predictor can learn."""
    scrambled = (row * 2_654_435_761 % 2**32 for row in range(ROWS))
    return [f"user{n % 10**7:07}{'x' * (n // 10**7 % 9)}@example.com" for n in scrambled]


def rate(label: str, run: Callable[[], object]) -> float:
    return report(label, statistics.median(timeit.repeat(run, number=1, repeat=5)))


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
    array, key = pa.array(texts), combcrypt.Aead("aes-128-gcm", SECRET)
    key.encrypt(array[:1000])
    Path("/proc/self/clear_refs").write_text("5")  # Resets this process's peak.
    before = resident("VmRSS")
    sealed = key.encrypt(array)
    return (array.nbytes + resident("VmHWM") - before) / (array.nbytes + sealed.nbytes)


def main() -> None:
    texts = emails()
    values = [text.encode() for text in texts]
    peers = ", ".join(f"{name} {version(name)}" for name in ("cryptography", "polars-hash"))
    print(
        f"{sum(map(len, values)) / ROWS:.1f} bytes a row; Python {sys.version.split()[0]}, {peers}"
    )
    print("\n| Operation | Million rows a second |\n|---|---|")

    encrypt, urandom = AESGCM(SECRET).encrypt, os.urandom
    gcm_loop = rate(
        "GCM, `cryptography` loop",
        lambda: [(nonce := urandom(12)) + encrypt(nonce, value, None) for value in values],
    )
    ring_rate("GCM", "seal", texts)
    gcm, gcm_calls = our_rates("GCM", combcrypt.Aead("aes-128-gcm", SECRET).encrypt, texts)

    sha256, frame = hashlib.sha256, pl.DataFrame({"email": texts})
    sha_loop = rate("SHA-256, `hashlib` loop", lambda: [sha256(value).digest() for value in values])
    ring_rate("SHA-256", "hash", texts)
    sha, sha_calls = our_rates("SHA-256", lambda column: combcrypt.hash("sha256", column), texts)
    expression = polars_hash.col("email").chash.sha2_256()
    plug_in = rate("SHA-256 in hex, polars-hash", lambda: frame.select(expression))
    in_hex = rate(
        "SHA-256 in hex, combcrypt, Polars",
        lambda: combcrypt.hash("sha256", frame["email"], hex=True),
    )

    # A new process has no freed memory that would hide the growth.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        memory = pool.apply(peak_memory)

    print("\n| Ratio | Measured | Target |\n|---|---|---|")
    for label, ratio, target in [
        ("GCM over the `cryptography` loop", gcm / gcm_loop, "at least 20"),
        ("SHA-256 over the `hashlib` loop", sha / sha_loop, "at least 8"),
        ("SHA-256 in hex over polars-hash", in_hex / plug_in, "at least 2"),
        ("GCM in short calls over one call", gcm_calls / gcm, "at least 0.5"),
        ("SHA-256 in short calls over one call", sha_calls / sha, "at least 0.5"),
        ("Peak memory over input plus output", memory, "at most 1.5"),
    ]:
        print(f"| {label} | {ratio:.2f} | {target} |")


if __name__ == "__main__":
    main()
