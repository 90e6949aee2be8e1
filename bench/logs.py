#!/usr/bin/env python3
"""Times kernfit on generated build logs, from a file and from a pipe. See docs/logs.md."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERNFIT = Path(__file__).resolve().parent.parent / "build" / "kernfit"
LOG_BYTES = 200_000_000
RUNS = 5
NOISE = (
    "[ 42%] Building CXX object src/CMakeFiles/solver.dir/grid/refine.cpp.o\n"
    "/src/solver/grid/refine.cpp:118:23: warning: unused variable 'level' [-Wunused-variable]\n"
    "cd /build/src && /usr/bin/c++ -DNDEBUG -I/src/solver/include -O3 -std=c++17 "
    "-c /src/solver/grid/refine.cpp\n"
)


def kernel_lines(number: int) -> str:
    name = f"_ZN6solver6detail12sweep_kernelILi{number}ENS_6LayoutILi128ELi64EEEfEEvPT1_PKS4_NS_6ParamsEi"
    return (
        f"ptxas info    : Compiling entry function '{name}' for 'sm_86'\n"
        f"ptxas info    : Function properties for {name}\n"
        "    16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads\n"
        f"ptxas info    : Used {24 + number % 200} registers, used 1 barriers, "
        "4096 bytes smem, 372 bytes cmem[0]\n"
        "ptxas info    : Compile time = 57.113 ms\n"
    )


def write_log(path: Path, noise_per_kernel: int) -> int:
    """Returns the number of kernels, which all differ."""
    kernels = 0
    with path.open("wb") as log:
        while log.tell() < LOG_BYTES:
            start = "ptxas info    : 0 bytes gmem\n" if kernels % 20 == 0 else ""
            log.write((start + kernel_lines(kernels) + NOISE * noise_per_kernel).encode())
            kernels += 1
    return kernels


def measure(log: Path, piped: bool) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB of a report on one kernel, which still reads every row."""
    start = time.perf_counter()
    source = subprocess.Popen(["cat", log], stdout=subprocess.PIPE) if piped else None
    first_kernel = kernel_lines(0).split("'")[1]
    process = subprocess.Popen(
        [str(KERNFIT), "report", "-" if piped else str(log), "--kernel", first_kernel],
        stdin=source.stdout if source else None,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if source:
        source.wait()
    if status != 0:
        sys.exit(f"kernfit failed on {log}")
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    print("| Kernels | From | Wall, MB/s | CPU, MB/s | Peak memory, MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "build.log"
        for noise_per_kernel in (10_000, 15, 0):
            kernels = write_log(log, noise_per_kernel)
            size = log.stat().st_size / 1e6
            for piped in (False, True):
                runs = [measure(log, piped) for _ in range(RUNS)]
                wall, cpu, memory = (min(column) for column in zip(*runs, strict=True))
                source = "pipe" if piped else "file"
                print(f"| {kernels:,} | {source} | {size / wall:.0f} | {size / cpu:.0f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
