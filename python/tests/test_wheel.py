"""What the installed wheel carries beside its code."""

import re
from importlib.metadata import distribution
from pathlib import Path

import tomllib

ROOT = Path(__file__).parents[2]


def test_the_wheel_carries_our_licences_and_those_of_its_dependencies():
    wheel = distribution("combcrypt")
    for name in "LICENSE-APACHE", "LICENSE-MIT":
        assert wheel.read_text(f"licenses/{name}") == (ROOT / name).read_text()

    notices = wheel.read_text("licenses/LICENSE-THIRD-PARTY")
    with_text = set(re.findall(r"^(\S+) (\S+): (?:LICEN|COPYING)", notices, re.MULTILINE))
    locked = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    assert with_text <= {(crate["name"], crate["version"]) for crate in locked}
    direct = tomllib.loads((ROOT / "python/Cargo.toml").read_text())["dependencies"]
    indirect = {"arrow-data", "pyo3-ffi"}
    assert {*direct, *indirect} - {"combcrypt"} <= {name for name, _ in with_text}
    assert "Permission is hereby granted" in notices
    assert "Apache Arrow" in notices
