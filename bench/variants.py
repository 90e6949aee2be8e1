#!/usr/bin/env python3
"""Times batches of `kernfit whatif` variants against the compiler steps that they need, and `nvcc -c`.

    bench/variants.py [--only-caps] [KERNEL "NVCC FLAGS" SOURCE...]

The steps are run bare, by nvcc and ptxas, on all cores. Each variant stands in as its unit unchanged.
"""

import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from nvidia import KERNFIT

EXAMPLE = Path(__file__).resolve().parent.parent / "tests" / "cases" / "edits" / "shapes.cu"
CAPS = range(32, 128, 8)
CORES = len(os.sched_getaffinity(0))
TARGET = 1.15

Command = list[str]


@dataclass
class Timing:
    wall: float
    cpu: float
    outputs: list[str]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(commands: list[Command], jobs: int = 1) -> Timing:
    def run(command: Command) -> str:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    wall, cpu = time.perf_counter(), cpu_seconds()
    with ThreadPoolExecutor(jobs) as pool:
        outputs = list(pool.map(run, commands))
    return Timing(time.perf_counter() - wall, cpu_seconds() - cpu, outputs)


class Build:
    def __init__(self, kernel: str, flags: str, sources: list[str], folder: Path) -> None:
        self.whatif = [KERNFIT, "whatif", *sources, f"--nvcc-flags={flags}", "-k", kernel, "--format", "json"]
        self.flags = shlex.split(flags)
        self.folder = folder
        self.outputs = 0

    def output(self, suffix: str) -> list[str]:
        self.outputs += 1
        return ["-o", str(self.folder / f"{self.outputs}{suffix}")]

    def nvcc(self, source: str, *mode: str, suffix: str = ".out") -> Command:
        return ["nvcc", "-w", *self.flags, *mode, source, *self.output(suffix)]

    def ptxas(self, source: str) -> list[Command]:
        front_end = self.nvcc(source, "-ptx", suffix=".ptx")
        timed([front_end])
        options = [flag for flag in self.flags if flag.startswith("-arch=")]
        options += ["-c"] * ("-rdc=true" in self.flags)
        command = ["ptxas", "-w", *options, front_end[-1]]
        return [[*command, f"-maxrregcount={cap}", *self.output(".cubin")] for cap in CAPS]

    def batch(self, *options: str) -> tuple[Timing, list[list[str]]]:
        """With an empty cache. Also gives the units that each variant compiles, the unchanged first."""
        os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=self.folder)
        timing = timed([[*self.whatif, *options]])
        variants = json.loads(timing.outputs[0])["variants"]
        return timing, [[os.path.abspath(unit) for unit in variant["compiled"]] for variant in variants]


def report(title: str, ours: Timing, steps: Timing, one_by_one: float) -> float:
    ratio = ours.wall / steps.wall
    print(
        f"{title}: {ours.wall:.2f} s ({ours.cpu:.2f} CPU) against {steps.wall:.2f} s ({steps.cpu:.2f}) "
        f"for its steps, {ratio:.2f}x ({ours.cpu / steps.cpu:.2f}x); "
        f"nvcc -c takes {one_by_one / ours.wall:.1f}x as long"
    )
    return ratio


def inlining(build: Build, whole: dict[str, float]) -> float:
    ours, variants = build.batch()
    compiled = [unit for variant in variants for unit in variant]
    commands = [build.nvcc(unit, "-ptx", "-G") for unit in variants[0]]
    commands += [build.nvcc(unit, "-fatbin") for unit in compiled]
    title = f"{len(variants) - 1} inlining edits"
    return report(title, ours, timed(commands, CORES), sum(whole[unit] for unit in compiled))


def caps(build: Build, whole: dict[str, float]) -> float:
    ours, variants = build.batch("--sweep-registers", ",".join(map(str, CAPS)))
    units = variants[0]
    first = timed([build.nvcc(unit, "-fatbin") for unit in units], CORES)
    rest = timed([command for unit in units for command in build.ptxas(unit)], CORES)
    steps = Timing(first.wall + rest.wall, first.cpu + rest.cpu, [])
    one_by_one = len(variants) * sum(whole[unit] for unit in units)
    return report(f"{len(CAPS)} register caps", ours, steps, one_by_one)


def main() -> int:
    arguments = [word for word in sys.argv[1:] if word != "--only-caps"]
    kernel, flags, *sources = arguments or ["all_styles", "-arch=sm_86", str(EXAMPLE)]
    batches = [caps] if "--only-caps" in sys.argv else [inlining, caps]
    with tempfile.TemporaryDirectory() as folder:
        build = Build(kernel, flags, sources, Path(folder))
        whole = {os.path.abspath(source): timed([build.nvcc(source, "-c")]).wall for source in sources}
        ratios = [batch(build, whole) for batch in batches]
    return 0 if max(ratios) <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
