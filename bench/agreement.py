#!/usr/bin/env python3
"""Compares every function that `cuobjdump -res-usage` lists in NVIDIA's libraries with kernfit's row."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from nvidia import KERNFIT, find_libraries

Figures = dict[str, str]


def listed_functions(library: str) -> Iterator[tuple[str, str, Figures]]:
    listing = subprocess.check_output(["cuobjdump", "-res-usage", library], text=True)
    arch = ""
    for match in re.finditer(r"^arch = (\w+)$|^ Function (.*):\n(.*)$", listing, re.MULTILINE):
        if match[1]:
            arch = match[1]
        else:
            yield match[2], arch, dict(term.split(":") for term in match[3].split())


def agrees(row: dict[str, Any], theirs: Figures) -> bool:
    """Allows only the differences that docs/formats.md explains."""
    sm = int(row["arch"].removeprefix("sm_").rstrip("af"))
    if row["kind"] == "device":
        return int(theirs["REG"]) == row["registers"] or (sm >= 90 and theirs["REG"] == "0")
    constant = sum(int(size) for key, size in theirs.items() if key.startswith("CONSTANT"))
    if theirs["STACK"] == "UNKNOWN" or not row["stack_bounded"]:
        stack = not row["stack_bounded"] and (
            theirs["STACK"] == "UNKNOWN" or int(theirs["STACK"]) <= row["stack"]
        )
    else:
        stack = int(theirs["STACK"]) + int(theirs["LOCAL"]) == row["stack"]
    shared = max(int(theirs["SHARED"]) - (1024 if sm >= 90 else 0), 0)
    return stack and (int(theirs["REG"]), shared, constant) == (
        row["registers"],
        row["static_shared"],
        row["constant"],
    )


def main() -> int:
    differing = 0
    print("| Library | cuobjdump's functions | Differing | Further functions | Unbounded kernels |")
    print("|---|--:|--:|--:|---|")
    for name, library in find_libraries(sys.argv[1]).items():
        report = json.loads(subprocess.check_output([KERNFIT, library, "--format", "json"]))
        unmatched = defaultdict(list)
        for row in report["functions"]:
            if row["within"] is None:
                unmatched[row["name"], row["arch"].rstrip("f")].append(row)
        count = wrong = 0
        for function, arch, theirs in listed_functions(library):
            rows = unmatched[function, arch.rstrip("f")]
            match = next((i for i, row in enumerate(rows) if agrees(row, theirs)), None)
            count += 1
            if match is None:
                wrong += 1
                print(f"{name} {arch} {function}: {theirs}, but {rows}", file=sys.stderr)
            else:
                del rows[match]
        causes = Counter(row["unbounded_by"] for row in report["functions"] if row["kind"] == "kernel")
        unbounded = ", ".join(f"{n} ({cause})" for cause, n in causes.items() if cause) or "0"
        print(f"| {name} | {count:,} | {wrong} | {sum(map(len, unmatched.values())):,} | {unbounded} |")
        differing += wrong
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
