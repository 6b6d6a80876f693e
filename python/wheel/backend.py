"""The build back end: maturin, after collecting the licences of the crates that get linked.

Their texts are read from the crates' own sources, in the versions of Cargo.lock, into
LICENSE-THIRD-PARTY. `license-files` in pyproject.toml puts that file into the wheel.
"""

import functools
import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import maturin

ROOT = Path(__file__).parents[2]
MANIFEST = ROOT / "python/Cargo.toml"
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
RULE = "=" * 100
HEADING = """\
The extension module of combcrypt is built from the Rust crates below, and from Rust's standard
library (copyright The Rust Project Contributors; MIT OR Apache-2.0). Their licences follow.
"""


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--manifest-path", str(MANIFEST)]
    return subprocess.check_output(command, encoding="utf-8")


def linked_crates() -> list[dict[str, Any]]:
    """The other projects' crates that the module depends on, on any platform."""
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--target=all", "--prefix=none")
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    crates = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    return [each for each in crates if each["source"] and (each["name"], each["version"]) in linked]


def notices(crates: list[dict[str, Any]]) -> str:
    """Lists the crates, then gives each distinct text once, under the crates that carry it."""
    lines, carriers = [HEADING], defaultdict(list)
    for crate in crates:
        label = f"{crate['name']} {crate['version']}"
        folder = Path(crate["manifest_path"]).parent
        files = [f for f in sorted(folder.iterdir()) if f.is_file() and LICENCE_FILE.match(f.name)]
        for file in files:
            carriers[file.read_text("utf-8", "replace").strip()].append(f"{label}: {file.name}")
        lines.append(f"{label}: {crate['license']}")
        if not files:
            authors = ", ".join(crate["authors"]) or f"the authors of {crate['repository']}"
            lines.append(f"    It comes with no text of its own. Copyright {authors}.")
    for text, labels in carriers.items():
        lines += ["", RULE, *labels, RULE, "", text]
    return "\n".join(lines) + "\n"


def with_licences(hook: Callable[..., str]) -> Callable[..., str]:
    @functools.wraps(hook)
    def run(*arguments: object, **options: object) -> str:
        (ROOT / "LICENSE-THIRD-PARTY").write_text(notices(linked_crates()), "utf-8")
        os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
        return hook(*arguments, **options)

    return run


build_wheel = with_licences(maturin.build_wheel)
build_editable = with_licences(maturin.build_editable)
prepare_metadata_for_build_wheel = with_licences(maturin.prepare_metadata_for_build_wheel)
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
build_sdist = maturin.build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel
get_requires_for_build_editable = maturin.get_requires_for_build_editable
get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
