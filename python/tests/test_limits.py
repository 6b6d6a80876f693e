"""Ctrl-C, a lack of memory and oversize input. Each has a process that must not hang or abort."""

import subprocess
import sys

import pytest

INTERRUPT = """
import signal, combcrypt
key = combcrypt.Mac("hmac-sha256", b"key")
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", len(key.sign(["a"])[0]))
"""

STARVE = """
import resource, combcrypt
gcm, fernet = combcrypt.Aead("aes-128-gcm", bytes(16)), combcrypt.Fernet("A" * 43 + "=")
column = {column}
outcomes = []
for megabytes in 0, 1, 2, 4, 7, 11, 16, 24, 32, 48, 64, 150, 210, 1000:
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (megabytes << 20), resource.RLIM_INFINITY))
    try:
        fits = len({call}) == len(column)
    except MemoryError:
        fits = False
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    outcomes.append(fits)
print(outcomes[0], outcomes[-1])
"""


def printed_by(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=100
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.mark.parametrize(
    "call",
    [
        "key.sign([bytes(1 << 16)] * 10**7)",
        "key.sign([bytes(1 << 20)] * 10**6, threads=3)",
        "key.sign([bytes(1 << 26)] * 10**5)",
        "combcrypt.pbkdf2('sha256', 'p', salt='s', iterations=2**32 - 1, length=32)",
        "combcrypt.pbkdf2('sha512', ['p'] * 999, salt='s', iterations=10**9, length=64, threads=2)",
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_many_minutes(call):
    assert printed_by(INTERRUPT.format(call=call)) == "interrupted 32"


@pytest.mark.parametrize(
    ("column", "call"),
    [
        ("['é' + str(row) for row in range(200_000)]", "gcm.encrypt(column)"),
        ("[*range(200_000)]", "gcm.decrypt(gcm.encrypt(column, threads=3), dtype=int, threads=3)"),
        ("[bytes(16)] * 200_000", "combcrypt.Aead('aes-128-gcm', column).encrypt(column)"),
        ("['é' * 5_000_000]", "fernet.decrypt(fernet.encrypt(column))"),
        ("[bytearray(10**7)]", "combcrypt.Cobblestone(bytes(16)).encrypt(column, encoding='hex')"),
    ],
)
def test_a_lack_of_memory_is_a_memory_error(column, call):
    assert printed_by(STARVE.format(column=column, call=call)) == "False True"


REFUSE = """
import resource, combcrypt
from functools import reduce
gcm, fernet = combcrypt.Aead("aes-128-gcm", bytes(16)), combcrypt.Fernet("A" * 43 + "=")
{setup}
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (100 << 20), resource.RLIM_INFINITY))
try:
    {call}
except ValueError as error:
    print(error)
"""
KEYSET = "combcrypt.Keyset.from_tink(data)"
OUTPUT = "import io; files, output = combcrypt.Cobblestone(bytes(16)), io.BytesIO()"
DEEP_LIST = "data = reduce(lambda inner, _: [inner], range(100_000), 1)"
DEEP_ARRAY = """
import pyarrow as pa
data = pa.nulls(1, reduce(lambda inner, _: pa.list_(inner), range(1000), pa.int8()))
"""
DEEP_SERIES = """
import polars as pl
data = pl.Series([None], dtype=reduce(lambda inner, _: pl.List(inner), range(65), pl.Int8))
"""


@pytest.mark.parametrize(
    ("setup", "call", "problem"),
    [
        ("data = b'A' * 30_000_000", "combcrypt.Fernet(data)", "over 64 KiB"),
        ("data = b'A' * 10_000_000", "fernet.decrypt([data])", "row 0"),
        ("data = bytes(200 << 20)", KEYSET, "at most 8 MiB"),
        ("data = '[' + '{},' * 2_500_000 + '{}]'", KEYSET, "too many objects"),
        ("data = '[' * 8_000_000", KEYSET, "too many objects"),
        ("data = b'\\x08\\x01\\x12' + b'\\xff' * 8 + b'\\x7f'", KEYSET, "ends too early"),
        (DEEP_LIST, "gcm.encrypt([data])", "nested more than 64 deep"),
        (DEEP_LIST, "gcm.encrypt([1], aad=[data])", "nested more than 64 deep"),
        (DEEP_ARRAY, "gcm.encrypt(data)", "nested more than 64 deep"),
        (DEEP_ARRAY, "gcm.encrypt([1], aad=data)", "nested more than 64 deep"),
        (DEEP_SERIES, "gcm.encrypt(data)", "nested more than 64 deep"),
        (OUTPUT, "files.decrypt_file('/dev/zero', output)", "not sealed"),
    ],
)
def test_input_past_its_limit_is_refused_in_little_memory(setup, call, problem):
    assert problem in printed_by(REFUSE.format(setup=setup, call=call))
