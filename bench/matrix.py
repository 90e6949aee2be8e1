#!/usr/bin/env python3
"""Times report, check, explain and diff through every kind of input and every format, at three sizes.

It prints the slowest case of each row; --all prints every case. See docs/figures.md.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from scale import MARK, copies, measure

KERNELS = [10, 1_000, 10_000]
KERNELS_IN_UNIT = 10
# Compiling thousands of kernels would take minutes.
KERNELS_IN_SOURCE = dict(zip(KERNELS, [1, 10, 100], strict=True))
FLAGS = ["-arch=sm_86", "-lineinfo"]
INPUTS = {
    "Folder of cubins": "cubins",
    "Fatbin": "all.fatbin",
    "Object": "all.o",
    "Static library": "all.a",
    "Shared library": "all.so",
    "Zip or wheel": "all.zip",
    "tar.gz": "all.tar.gz",
    "Triton cache": "triton",
    "Log": "build.log",
    "Saved report": "saved.json",
    "Source, cached": "unit.cu",
    "PTX, cached": "unit.ptx",
    "Project, cached": "project",
}
FORMATS = ["table", "json", "csv", "markdown", "html"]
COMMANDS = {
    "report": [],
    "check": ["--block", "256"],
    "explain": ["--kernel", "solver_000000::step<0>", "--no-live-registers"],
    "diff": [],
}


def source(count: int, worse: bool) -> str:
    """Every fifth kernel has a local array, which is larger in the worse build."""
    instances = "".join(
        f"template __global__ void step<{i}>(const float*, float*, int);\n" for i in range(count)
    )
    return f"""namespace solver_{MARK} {{
__device__ __noinline__ float weigh(const float* in, int at) {{ return in[at] / (in[at + 1] + 1); }}
template <int N> __global__ void step(const float* in, float* out, int pick) {{
  constexpr int size = N % 5 == 0 ? {48 if worse else 32} : 4;
  float table[size];
  for (int i = 0; i < size; ++i) table[i] = in[threadIdx.x + i * N] * in[i];
  out[threadIdx.x] = table[N % 5 == 0 ? pick : 2] + weigh(in, N);
}}
{instances}}}
"""


def tool(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr


def write_copies(original: Path, count: int, pattern: Path) -> list[Path]:
    paths = [Path(str(pattern).format(number)) for number in range(count)]
    for path, content in zip(paths, copies(original, count), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return paths


def make_unit(folder: Path, worse: bool) -> None:
    """What the binaries are copies of."""
    folder.mkdir(parents=True)
    (folder / "k.cu").write_text(source(KERNELS_IN_UNIT, worse))
    (folder / "k.log").write_text(tool(folder, "nvcc", *FLAGS, "-cubin", "-Xptxas=-v", "k.cu"))
    tool(folder, "nvcc", "-fatbin", "-arch=sm_86", "--compress-mode=none", "k.cubin")
    wrap = ["-Ibinary", "-Oelf64-x86-64", "--rename-section=.data=.nv_fatbin", "--strip-all"]
    tool(folder, "objcopy", *wrap, "k.fatbin", "k.o")
    (folder / "one.cu").write_text(source(1, worse))
    tool(folder, "nvcc", *FLAGS, "-cubin", "one.cu")
    name = f"_ZN13solver_{MARK}4stepILi0EEEvPKfPfi"
    (folder / "one.json").write_text(json.dumps({"name": name, "num_warps": 4, "shared": 0}))


def make_inputs(folder: Path, unit: Path, kernels: int, worse: bool) -> None:
    units = kernels // KERNELS_IN_UNIT
    write_copies(unit / "k.cubin", units, folder / "cubins/{}.cubin")
    objects = write_copies(unit / "k.o", units, folder / "objects/{}.o")
    for ending in ("cubin", "json"):
        write_copies(unit / f"one.{ending}", kernels // 10, folder / f"triton/{{}}/k.{ending}")
    (folder / "all.fatbin").write_bytes(b"".join(copies(unit / "k.fatbin", units)))
    (folder / "build.log").write_bytes(b"".join(copies(unit / "k.log", units)))
    tool(folder, "ar", "rc", "all.a", *objects)
    tool(folder, "ld", "-r", *objects, "-o", "all.o")
    tool(folder, "ld", "-shared", "all.o", "-o", "all.so")
    for packing in ("zip", "gztar"):
        shutil.make_archive(str(folder / "all"), packing, folder, "all.so")
    measure([str(folder / "all.so"), "-o", str(folder / "saved.json")])
    (folder / "unit.cu").write_text(source(KERNELS_IN_SOURCE[kernels], worse).replace(MARK, "000000"))
    tool(folder, "nvcc", *FLAGS, "-ptx", "unit.cu")
    entry = {"directory": "..", "file": "unit.cu", "arguments": ["nvcc", *FLAGS, "-c", "unit.cu"]}
    (folder / "project").mkdir()
    (folder / "project/compile_commands.json").write_text(json.dumps([entry]))


def call(command: str, name: str, old: Path, new: Path) -> list[str]:
    words = ["-p", str(new / name)] if name == "project" else [str(new / name)]
    if command == "diff":
        words.insert(0, str(old / ("unit.cu" if name == "project" else name)))
    if name.startswith(("unit", "project")):
        words.append("--nvcc-flags=" + " ".join(FLAGS))
    return [command, *words, *COMMANDS[command]]


def cases() -> Iterator[tuple[str, str, str]]:
    for kind, command in product(INPUTS, COMMANDS):
        for form in FORMATS + ["sarif"] * (command in ("check", "diff")):
            yield kind, command, form


def run_in(folder: Path, every_case: bool) -> None:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    for side, worse in (("old", False), ("new", True)):
        if not (folder / side).exists():
            make_unit(folder / side / "unit", worse)
            for kernels in KERNELS:
                make_inputs(folder / side / str(kernels), folder / side / "unit", kernels, worse)
    slowest: dict[tuple[str, str, int], float] = {}
    for (kind, command, form), kernels in product(cases(), KERNELS):
        arguments = call(command, INPUTS[kind], folder / "old" / str(kernels), folder / "new" / str(kernels))
        # Two runs, where the first may fill a cache or is too short to trust.
        runs = 2 if form == FORMATS[0] or kernels < KERNELS[-1] or "cached" in kind else 1
        milliseconds = 1000 * min(measure([*arguments, "--format", form])[0] for _ in range(runs))
        if every_case:
            print(f"{milliseconds:8.1f} ms  {kernels:6}  {command} {form}, {kind}", flush=True)
        for row in [kind] + [f"Shared library as {form}"] * (kind == "Shared library"):
            slowest[row, command, kernels] = max(slowest.get((row, command, kernels), 0), milliseconds)
    print("| Input | " + " | ".join(f"`{command}`" for command in COMMANDS) + " |\n|---|--:|--:|--:|--:|")
    for row in [*INPUTS, *(f"Shared library as {form}" for form in [*FORMATS, "sarif"])]:
        cells = (
            " / ".join(f"{slowest[row, command, n]:.0f}" for n in KERNELS if (row, command, n) in slowest)
            for command in COMMANDS
        )
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", nargs="?", type=Path, help="keeps the inputs here")
    options.add_argument("--all", action="store_true")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        run_in((given.folder or Path(temporary)).resolve(), given.all)
