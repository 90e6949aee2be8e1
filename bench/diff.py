#!/usr/bin/env python3
"""Times `kernfit diff` on two releases of cuBLASLt, beside reading each of them, on two cores.

With a folder as its argument it keeps the two libraries there. See docs/figures.md.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from nvidia import KERNFIT

RELEASES = ["13.0.2.14", "13.1.0.3"]
RUNS = 3
TARGET = 1.2


def library_of(release: str, folder: Path) -> str:
    library = folder / f"libcublasLt-{release}.so"
    if library.exists():
        return str(library)
    with tempfile.TemporaryDirectory() as wheels:
        download = ["download", "-q", "--no-deps", "--only-binary=:all:", "-d", wheels]
        subprocess.run([sys.executable, "-m", "pip", *download, f"nvidia-cublas=={release}"], check=True)
        with zipfile.ZipFile(next(Path(wheels).iterdir())) as wheel:
            library.write_bytes(
                wheel.read(next(name for name in wheel.namelist() if "libcublasLt.so" in name))
            )
    return str(library)


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    if subprocess.run([KERNFIT, *arguments], stdout=subprocess.DEVNULL).returncode > 1:
        raise SystemExit(f"kernfit {' '.join(arguments)} fails")
    return time.perf_counter() - start


def run_in(folder: Path) -> None:
    old, new = (library_of(release, folder) for release in RELEASES)
    baseline = str(folder / "baseline.json")
    seconds([old, "--format", "json", "--portable", "-o", baseline])
    diff = ["diff", "--no-config"]
    commands = {
        "report OLD NEW": [old, new],
        "diff OLD NEW": [*diff, old, new],
        "diff OLD NEW --format json": [*diff, old, new, "--format", "json"],
        "diff OLD NEW --format sarif": [*diff, old, new, "--format", "sarif"],
        "diff baseline.json NEW": [*diff, baseline, new],
        "report baseline.json": [baseline],
    }
    listing = subprocess.run([KERNFIT, *commands["diff OLD NEW --format json"]], capture_output=True).stdout
    print(json.loads(listing)["counts"], f"\nThe baseline has {os.path.getsize(baseline) / 1e6:.0f} MB.\n")
    # The commands take turns, so that a busy spell slows them all.
    rounds = [[seconds(arguments) for arguments in commands.values()] for _ in range(RUNS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print("| Command | Seconds | Against reading both |\n|---|--:|--:|")
    for name, median in zip(commands, medians, strict=True):
        print(f"| `{name}` | {median:.2f} | {median / medians[0]:.2f}x |")
    if medians[1] > TARGET * medians[0]:
        raise SystemExit(f"diff takes more than {TARGET}x the time of reading both")


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as temporary:
        run_in(Path(sys.argv[1] if len(sys.argv) > 1 else temporary))
