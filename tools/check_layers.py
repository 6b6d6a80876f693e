#!/usr/bin/env python3
"""Fails if a module of the library imports from a higher layer, or if imports go in a circle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "crates/combcrypt/src"

# From the bottom up, as in docs/architecture.md.
LAYERS = [
    ["comb", "error", "unroll"],
    ["arch"],
    ["batch"],
    ["aes"],
    ["drive"],
    ["modes", "digests", "keystreams"],
    ["declare", "family", "aead", "mac", "hash", "kdf", "hazmat", "research"],
    ["cobblestone"],
    ["lib", "tests"],
]
HEIGHT = {module: height for height, layer in enumerate(LAYERS) for module in layer}


def exported_from() -> dict[str, str]:
    """The module behind each name that the crate's root exports."""
    exports = re.findall(r"^pub use (\w+)::([^;]+);", (SOURCE / "lib.rs").read_text(), re.MULTILINE)
    return {name: module for module, names in exports for name in re.findall(r"\w+", names)}


def named_at_root(path: Path) -> Iterator[str]:
    """Each name that the file's code, comments aside, looks up in the crate's root."""
    code = re.sub(r"//.*", "", path.read_text())
    depth = len(path.relative_to(SOURCE).parts) - (path.name == "mod.rs")
    # An indented `super` belongs to a module within the file.
    code = re.sub(rf"^use (super::){{{depth}}}", "use crate::", code, flags=re.MULTILINE)
    for name, group in re.findall(r"\bcrate::(?:(\w+)|\{([^;]*)\};)", code):
        yield from (
            [name] if name else re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\{[^{}]*\}", "", group))
        )


def main() -> list[str]:
    homes, faults = exported_from(), []
    imports: dict[str, set[str]] = {}
    for path in sorted(SOURCE.rglob("*.rs")):
        module = path.relative_to(SOURCE).parts[0].removesuffix(".rs")
        if module not in HEIGHT:
            faults.append(f"{path}: `{module}` is in no layer")
            continue
        for name in named_at_root(path):
            used = homes.get(name, name if name in HEIGHT else "lib")
            if HEIGHT[used] > HEIGHT[module]:
                faults.append(f"{path}: `{module}` imports `{name}` from the higher `{used}`")
            elif used != module:
                imports.setdefault(module, set()).add(used)
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        faults.append("imports go in a circle: " + " <- ".join(error.args[1]))
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(main()) or 0)
