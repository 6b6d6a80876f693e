#!/usr/bin/env python3
"""Models the library's hot loops with llvm-mca, for CPUs that are not at hand.

    tools/loop_estimates.py BINARY

BINARY is an x86-64 or AArch64 release build that uses every algorithm, made with
RUSTFLAGS=-Csymbol-mangling-version=v0 so that each kernel has its own name. LLVM_SUFFIX
picks the version of llvm-objdump and llvm-mca (default -19).
"""

import heapq
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

SUFFIX = os.environ.get("LLVM_SUFFIX", "-19")
ITERATIONS = 200
JUMP = re.compile(r"(j\w+|b|b\.\w+|[ct]bn?z)\s.*?0x([0-9a-f]+)$")
NO_WAY_ON = re.compile(r"(jmpq?|b|br|retq?|ud2|brk)(\s|$)")
CALL = re.compile(r"(callq?|blr?)\s")
VECTOR_TO_STACK = re.compile(r"%[xyz]mm\d+, .*\(%r[sb]p\)$|^st[rp]\s+q.*\[sp")

Function = dict[int, str]


class Loop(NamedTuple):
    """The shortest cycle with exactly `count` instructions like `marker`, in a `kernel`.

    Its floor counts only the instructions like `needed`, with no wait between them.
    """

    title: str
    kernel: str
    marker: str
    count: int
    step_bytes: float
    needed: str


class Target(NamedTuple):
    triple: str
    cpus: tuple[str, ...]
    loops: tuple[Loop, ...]


X86_AES = "vaesenc|vpclmul"
X86_SHA = "vpadd|vpro[lr]|vpsrl|vpternlog|vpxor"
X86_LOOPS = (
    Loop("CBC encryption", r"cbc::Encrypt as .*vaes512.*<8>", "vaesenc", 80, 512, X86_AES),
    Loop("CCM", r"Ccm<false> as .*vaes512", "vaesenc", 80, 256, X86_AES),
    Loop("GCM", r"Gcm<false> as .*vaes512", "vaesenc", 80, 512, X86_AES),
    Loop("SHA-1", r"Sha1> as .*avx512.*Walk", "vpro[lr]d", 224, 1024, X86_SHA),
    Loop("SHA-256, 16 rounds", r"Sha256> as .*avx512.*Walk", "vpro[lr]d", 160, 1024 / 4, X86_SHA),
    Loop("SHA-512, 16 rounds", r"Sha512> as .*avx512.*Walk", "vpro[lr]q", 160, 1024 / 5, X86_SHA),
)
# Cores fuse each aesmc with its aese, though the models do not.
ARM_AES = "aese|pmull"
ARM_LOOPS = (
    Loop("CBC encryption", r"cbc::Encrypt as .*armv8.*<8>", "aese", 80, 128, ARM_AES),
    Loop("CCM", r"Ccm<false> as .*armv8.*<4>", "aese", 80, 64, ARM_AES),
    Loop("GCM", r"Gcm<false> as .*armv8", "aese", 80, 128, ARM_AES),
    Loop("SHA-1", r"armv8::Sha<1, 2>.*Walk", "sha1[cpm]", 40, 128, "sha1"),
    Loop("SHA-256", r"armv8::Sha<256, 2>.*Walk", "sha256h", 64, 128, "sha256"),
)
TARGETS = {
    "x86-64": Target("x86_64", ("icelake-server", "znver4"), X86_LOOPS),
    "aarch64": Target("aarch64", ("neoverse-v1", "neoverse-n2", "apple-m1"), ARM_LOOPS),
}


def run(tool: str, *arguments: str, text: str | None = None) -> str:
    command = [tool + SUFFIX, *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def functions(listing: str) -> Iterator[tuple[str, Function]]:
    for part in listing.split("\n\n"):
        name, _, body = part.partition("\n")
        if "combcrypt" in name:
            lines = re.findall(
                r"^\s*([0-9a-f]+):\s+(.*?)\s*(?:(?:<|# |// ).*)?$", body, re.MULTILINE
            )
            yield name, {int(address, 16): text for address, text in lines}


def successors(function: Function) -> dict[int, list[int]]:
    addresses = list(function)
    after: dict[int, list[int]] = {}
    for address, following in zip(addresses, [*addresses[1:], -1], strict=True):
        jump = JUMP.match(function[address])
        ways = [int(jump[2], 16)] if jump else []
        ways += [] if NO_WAY_ON.match(function[address]) else [following]
        after[address] = [way for way in ways if way in function]
    return after


def shortest_cycle(after: dict[int, list[int]], start: int) -> list[int]:
    """Being shortest, it takes the AES-128 path past the rounds of longer keys."""
    came_from: dict[int, int] = {}
    queue = [(1, way, start) for way in after[start]]
    while queue and start not in came_from:
        length, address, previous = heapq.heappop(queue)
        if came_from.setdefault(address, previous) == previous:
            for way in after[address]:
                if way not in came_from:
                    heapq.heappush(queue, (length + 1, way, address))
    cycle = [start] if start in came_from else []
    while cycle and came_from[cycle[-1]] != start:
        cycle.append(came_from[cycle[-1]])
    return cycle[::-1]


def cycles(function: Function, loop: Loop) -> Iterator[list[str]]:
    after = successors(function)
    marked = {address for address, text in function.items() if re.match(loop.marker, text)}
    unseen = set(marked)
    while unseen:
        cycle = shortest_cycle(after, unseen.pop())
        count = len(marked.intersection(cycle))
        # The loop of a longer key contains that of AES-128, which must still get its turn.
        if count <= loop.count:
            unseen -= set(cycle)
        if count == loop.count:
            yield [function[address] for address in cycle]


def model(target: Target, cpu: str, body: list[str], figure: str) -> float:
    source = "\n".join(text for text in body if not JUMP.match(text) and "nop" not in text)
    source = re.sub(r"(adrp\s+\w+), 0x\w+", r"\1, table", source)
    options = [f"-mtriple={target.triple}", f"-mcpu={cpu}", f"-iterations={ITERATIONS}"]
    features = ["-mattr=+aes,+sha2"] if target.triple == "aarch64" else []
    found = re.search(rf"{figure}:\s+([\d.]+)", run("llvm-mca", *options, *features, text=source))
    return float(found[1]) if found else sys.exit(f"loop_estimates: llvm-mca gave no {figure}")


def cycles_per_byte(target: Target, cpu: str, body: list[str], loop: Loop) -> str:
    """The estimate, and in brackets the floor."""
    estimate = model(target, cpu, body, "Total Cycles") / ITERATIONS
    needed = [text for text in body if re.match(loop.needed, text)]
    floor = model(target, cpu, needed, "Block RThroughput")
    return f"{estimate / loop.step_bytes:.2f} ({floor / loop.step_bytes:.2f})"


def main(binary: str) -> None:
    listing = run("llvm-objdump", "-d", "-C", "--no-show-raw-insn", binary)
    target = next(target for name, target in TARGETS.items() if name in listing[:400])
    kernels = list(functions(listing))
    print("Loop", "Instructions", "Calls", "Vector stores to the stack", *target.cpus, sep=" | ")
    for loop in target.loops:
        found = (
            body
            for name, function in kernels
            if re.search(loop.kernel, name)
            for body in cycles(function, loop)
        )
        body = min(found, key=len, default=None)
        if body is None:
            sys.exit(f"loop_estimates: found no loop for {loop.title}")
        calls = sum(bool(CALL.match(text)) for text in body)
        spills = sum(bool(VECTOR_TO_STACK.search(text)) for text in body)
        figures = [cycles_per_byte(target, cpu, body, loop) for cpu in target.cpus]
        print(loop.title, len(body), calls, spills, *figures, sep=" | ")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
