import random

import pytest

import combcrypt


def pytest_sessionfinish(session):
    """Every oracle is in python/requirements, so a skipped test means a broken installation."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    for report in reporter.stats.get("skipped", []):
        reporter.write_line(f"\nFAILED, as no test may be skipped: {report.nodeid}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def rng():
    return random.Random(8)


@pytest.fixture
def messages(rng):
    """Every short length and some long ones, over several of the extension's batches."""
    lengths = [*range(130), *(rng.randrange(700) for _ in range(470))]
    rng.shuffle(lengths)
    return [rng.randbytes(length) for length in lengths]


@pytest.fixture
def gcm():
    return combcrypt.Aead("aes-128-gcm", bytes(range(16)))
