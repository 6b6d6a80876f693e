"""Ctrl-C, and a lack of memory. Each runs in a process of its own, which must not hang or abort."""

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
