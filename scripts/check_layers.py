#!/usr/bin/env python3
"""Fails on an include that goes against the layers of docs/architecture.md."""

import re
import sys
from pathlib import Path

MAY_USE = {
    "support": {"llvm"},
    "model": {"support"},
    "read": {"support", "model", "llvm"},
    "analyze": {"support", "model"},
    "toolkit": {"support", "model", "llvm"},
    "load": {"support", "model", "read", "toolkit", "llvm"},
    "gpu": {"support", "model", "toolkit", "probe", "llvm"},
    "search": {"support", "model", "read", "analyze", "toolkit", "load", "llvm"},
    "tune": {"support", "model", "analyze", "toolkit", "load", "search", "gpu", "probe"},
    "probe": set(),
    "worker": {"probe"},
    "render": {"support", "model", "llvm"},
    "cli": {"support", "model", "analyze", "load", "toolkit", "gpu", "search", "tune", "render", "llvm"},
}


def main() -> int:
    source = Path(__file__).resolve().parent.parent / "src"
    problems = []
    for path in sorted(source.glob("*/*")):
        layer = path.parent.name
        for own, llvm in re.findall(r'#include (?:"(\w+)/|<(llvm)/)', path.read_text()):
            if (own or llvm) not in MAY_USE[layer] | {layer}:
                problems.append(f"src/{layer}/{path.name}: {layer} may not include {own or llvm}")
    print("\n".join(problems) or "The layers hold.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
