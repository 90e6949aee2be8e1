#!/usr/bin/env python3
"""Times `kernfit explain` on a cubin with line information against `nvdisasm -gi`."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nvidia import KERNFIT

ROOT = Path(__file__).resolve().parent.parent
RUNS = 9
TARGET = 50


def median_seconds(command: list[str]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> int:
    sources = sys.argv[1:] or [str(ROOT / "tests" / "cases" / "explain" / "causes.cu")]
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        cubin = str(Path(folder) / "code.cubin")
        for source in sources:
            subprocess.run(["nvcc", "-arch=sm_86", "-lineinfo", "-cubin", source, "-o", cubin], check=True)
            ours = median_seconds([KERNFIT, "explain", cubin, "--all", "--no-live-registers"])
            theirs = median_seconds(["nvdisasm", "-gi", cubin])
            ratios.append(theirs / ours)
            times = f"{ours * 1000:.1f} ms against {theirs * 1000:.0f} ms"
            print(f"{Path(source).name}: {times}, {ratios[-1]:.0f}x")
    return 0 if min(ratios) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
