"""Runs DPDK's own cryptodev suite, and accounts for every test in it.

suite.py EAL-OPTION...

dpdk-test runs only on drivers whose names it knows, so the options load a build of ours named
crypto_uadk. That name gets no special treatment in any test.
"""

import os
import re
import subprocess
import sys
from collections import Counter

# What the driver does not offer, each with a pattern for "suite: test".
NOT_OFFERED = {
    "DES and 3DES": r"^3?DES ",
    "SNOW 3G, KASUMI and ZUC": r"^(SNOW 3G|Kasumi|ZUC) |^Mixed .*_(snow|zuc)_",
    "DOCSIS": r"^AES Docsis",
    "rte_security": r"^(IPsec|PDCP|DOCSIS) Proto ",
    "wrapped XTS keys": r"XTS .* Dataunit ",
    "GCM's J0 in place of an IV": r"_GCM_J0_",
    "the behaviour of crypto_null": r"^NULL Test Suite",
}
# In DPDK 22.11.11. If the device does not start, every test is skipped and none fails.
LEAST_PASSES = 306


def outcomes(log: str) -> list[tuple[str, str]]:
    """Each test, as "suite: test", with its outcome."""
    found: list[tuple[str, str]] = []
    suite, listed = "", 0
    for line in log.splitlines():
        if match := re.search(r" \+ Test Suite : (.*)", line):
            suite, listed = match[1], 0
        elif match := re.search(r" \+ TestCase \[ *\d+\] : (.*) (\w+)$", line):
            found.append((f"{suite}: {match[1]}", match[2]))
            listed += 1
        elif line.startswith(" + Sub Testsuites Total"):
            break
        elif match := re.match(r" \+ Tests Skipped : +(\d+)", line):
            # A suite that is skipped as a whole does not list its tests.
            found += [(f"{suite}: ", "skipped")] * (0 if listed else int(match[1]))
    return found


def main(eal: list[str]) -> None:
    result = subprocess.run(
        ["dpdk-test", *eal],
        env={**os.environ, "DPDK_TEST": "cryptodev_uadk_autotest"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=120,
    )
    log = result.stdout
    tests = outcomes(log)
    passes, skips, problems = 0, Counter[str](), []
    for name, outcome in tests:
        reasons = [reason for reason, pattern in NOT_OFFERED.items() if re.search(pattern, name)]
        if outcome == "succeeded":
            passes += 1
        elif outcome == "skipped" and reasons:
            skips[reasons[0]] += 1
        else:
            problems.append(f"{name} {outcome}")

    if result.returncode != 0:
        problems.append(f"dpdk-test ended with status {result.returncode}")
    if re.findall(r"Tests Total : +(\d+)", log)[-1:] != [str(len(tests))]:
        problems.append(f"dpdk-test's total is not the {len(tests)} tests that it listed")
    if passes < LEAST_PASSES:
        problems.append(f"only {passes} tests passed, not {LEAST_PASSES}")
    if problems:
        sys.exit("\n".join([log[-3000:], *problems]))

    print(f"{passes} passed and none failed. These were skipped:")
    for reason, count in skips.most_common():
        print(f"{count:8} for {reason}")


if __name__ == "__main__":
    main(sys.argv[1:])
