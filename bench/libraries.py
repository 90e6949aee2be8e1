#!/usr/bin/env python3
"""Times kernfit beside `cuobjdump -res-usage` on NVIDIA's libraries, on two cores."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from nvidia import KERNFIT, find_libraries


def median_seconds(command: list[str], runs: int) -> float:
    with tempfile.NamedTemporaryFile() as results:
        options = ["-N", "--warmup=1", f"--runs={runs}", "--style=none", f"--export-json={results.name}"]
        subprocess.run(["hyperfine", *options, shlex.join(command)], check=True, capture_output=True)
        return float(json.loads(Path(results.name).read_text())["results"][0]["median"])


def peak_mib(command: list[str]) -> float:
    timed = subprocess.run(
        ["time", "-f", "%M", *command], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    return int(timed.stderr.split()[-1]) / 1024


def middle_kernel(full_report: list[str]) -> str:
    rows = json.loads(subprocess.check_output(full_report))["functions"]
    names = sorted({row["name"] for row in rows if row["kind"] == "kernel"})
    return str(names[len(names) // 2])


def time_tiny_cubin() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cubin = f"{folder}/tiny.cubin"
        source = Path(__file__).resolve().parent.parent / "examples" / "same_code.cu"
        subprocess.run(["nvcc", "-arch=sm_86", "-cubin", str(source), "-o", cubin], check=True)
        theirs = median_seconds(["cuobjdump", "-res-usage", cubin], 300)
        ours = median_seconds([KERNFIT, cubin, "--format", "json"], 300)
    print(f"\nTiny cubin: cuobjdump {theirs * 1e3:.2f} ms, kernfit {ours * 1e3:.2f} ms")


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print("| Library | cuobjdump | Full JSON | Faster | One kernel | Faster | Its memory | Ours | Share |")
    print("|---|" + "--:|" * 8)
    full_ratios, named_ratios = [], []
    for name, library in find_libraries(sys.argv[1]).items():
        peer = ["cuobjdump", "-res-usage", library]
        full = [KERNFIT, library, "--format", "json"]
        theirs, ours = median_seconds(peer, 3), median_seconds(full, 5)
        named = median_seconds([*full, "--kernel", middle_kernel(full)], 5)
        their_memory, our_memory = peak_mib(peer), peak_mib(full)
        full_ratios.append(theirs / ours)
        named_ratios.append(theirs / named)
        print(
            f"| {name} | {theirs:.2f} s | {ours:.3f} s | {theirs / ours:.1f}x"
            f" | {named:.3f} s | {theirs / named:.1f}x"
            f" | {their_memory:.0f} MiB | {our_memory:.0f} MiB | {our_memory / their_memory:.0%} |",
            flush=True,
        )
    mean = statistics.geometric_mean
    print(f"| Geometric mean | | | {mean(full_ratios):.1f}x | | {mean(named_ratios):.1f}x | | | |")
    time_tiny_cubin()


if __name__ == "__main__":
    main()
