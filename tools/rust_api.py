#!/usr/bin/env python3
"""Prints the library's public API, one declaration a line, as rustdoc renders it."""

import html
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target" / "lint"
DECLARATION = re.compile(
    r'<pre class="rust item-decl">(.*?)</pre>|<h[34] class="code-header">(.*?)</h[34]>', re.DOTALL
)
# Traits that follow from the others, or whose rendering changes between compilers.
NOISE = re.compile(
    r"^fn |\b!?(Freeze|RefUnwindSafe|UnwindSafe|Unpin|UnsafeUnpin|StructuralPartialEq) for"
)


def declarations(page: Path) -> Iterator[str]:
    text = page.read_text(encoding="utf-8").split('id="blanket-implementations"')[0]
    # What a type reaches through Deref is the standard library's.
    deref = r'<h2 id="deref-methods-.*?(?=<h2 id="trait-implementations")'
    text = re.sub(deref, "", text, flags=re.DOTALL)
    text = re.sub(r"<summary class=\"hideme\">.*?</summary>", "", text)
    for match in DECLARATION.finditer(text):
        plain = html.unescape(re.sub(r"<[^>]+>", "", match[1] or match[2]))
        line = " ".join(plain.split()).replace("( ", "(").replace(", )", ")")
        if not NOISE.search(line):
            yield line


def main() -> None:
    docs = TARGET / "doc" / "combcrypt"
    shutil.rmtree(docs, ignore_errors=True)
    subprocess.run(
        ["cargo", "doc", "--quiet", "--no-deps", "-p", "combcrypt", "--features", "research"],
        cwd=ROOT,
        env={**os.environ, "CARGO_TARGET_DIR": str(TARGET), "RUSTDOCFLAGS": "-D warnings"},
        check=True,
    )
    lines: set[str] = set()
    for page in docs.rglob("*.*.html"):
        path = "::".join([*page.relative_to(docs).parent.parts, page.name.split(".")[1]])
        lines.update(f"{path}: {line}" for line in declarations(page))
    print("\n".join(sorted(lines)))


if __name__ == "__main__":
    main()
