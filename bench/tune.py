#!/usr/bin/env python3
"""Compares `kernfit tune` with nvcc's default and a plain sweep, on programs of your own. It needs a GPU.

The manifest is a JSON list of {"name", "folder", "sources", "flags", "arguments"}. Every figure is the time
of all kernels in a real run of a program that plain nvcc built, so it does not rest on tune's own timing.
Steps keep their results in --results, and so can be run apart.
"""

import argparse
import fcntl
import hashlib
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MODES = {"default": [], "free": ["--max-block", "seen", "--tolerance", "1e-3"]}
CAPS = (32, 40, 48, 64, 72, 80, 96, 128, 168, 255)
BLOCKS = (1, 2, 3, 4, 5, 6, 8)
Json = dict[str, Any]


@dataclass
class Recipe:
    name: str = "default"
    flags: list[Json] = field(default_factory=list)
    patch: str | None = None
    bounds: str = ""  # For every kernel.


def adding(flag: str) -> Recipe:
    return Recipe(flag, [{"unit": None, "add": flag.split(), "remove": []}])


class Bench:
    def __init__(self, program: Json, options: argparse.Namespace, work: Path) -> None:
        self.program, self.options, self.work = program, options, work / program["name"]
        self.work.mkdir()
        self.lock = Path(options.results, "gpu.lock").absolute()
        self.file = Path(options.results, program["name"] + ".json")
        self.results: Json = json.loads(self.file.read_text()) if self.file.exists() else {}
        self.default = self.build(Recipe()) or sys.exit(f"{program['name']} does not build")

    def flags(self, recipe: Recipe, source: str | None) -> list[str]:
        flags: list[str] = list(self.program["flags"])
        for change in recipe.flags:
            if change["unit"] in (None, source):
                flags = [flag for flag in flags if flag not in change["remove"]] + change["add"]
        return flags

    def build(self, recipe: Recipe) -> Path | None:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        shutil.copytree(self.program["folder"], folder, dirs_exist_ok=True)
        if recipe.patch:
            subprocess.run(["patch", "-sp1", "--binary"], input=recipe.patch.encode(), cwd=folder, check=True)
        for path in filter(Path.is_file, folder.rglob("*") if recipe.bounds else []):
            path.write_bytes(
                re.sub(rb"\b__global__\b", b"__global__ " + recipe.bounds.encode(), path.read_bytes())
            )
        sources = self.program["sources"]
        objects = [f"unit{i}.o" for i in range(len(sources))]
        compiles = [
            subprocess.Popen(
                ["nvcc", "-w", *self.flags(recipe, source), "-c", source, "-o", made], cwd=folder
            )
            for source, made in zip(sources, objects, strict=True)
        ]
        if any([process.wait() for process in compiles]):
            return None
        link = subprocess.run(["nvcc", *self.flags(recipe, None), *objects, "-o", "app"], cwd=folder)
        return None if link.returncode else folder

    def profile(self, folder: Path) -> Json:
        with self.lock.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            began = time.perf_counter()
            command = [
                self.options.kernfit,
                "run",
                "-o",
                "run.json",
                "--",
                "./app",
                *self.program["arguments"],
            ]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL)
            return {**json.loads((folder / "run.json").read_text()), "wall": time.perf_counter() - began}

    def time(self, folder: Path) -> float:
        profile = self.profile(folder)
        return float("inf") if profile["failures"] else float(profile["nanoseconds"])

    def sweep(self) -> None:
        profile = self.profile(self.default)
        shapes = [shape["block"] for kernel in profile["kernels"] for shape in kernel["shapes"]]
        block = max(math.prod(map(int, shape.split(","))) for shape in shapes)
        counts = {n * max(256 // block, 1) for n in BLOCKS}
        recipes = [adding(f"-maxrregcount={cap}") for cap in CAPS] + [adding("-rdc=true -dlto")]
        for count in ["", *(f", {n}" for n in sorted(counts) if n <= 32 and n * block <= 2048)]:
            bounds = f"__launch_bounds__({block}{count})"
            recipes.append(Recipe(bounds, bounds=bounds))
        with ThreadPoolExecutor(4) as pool:
            folders = list(pool.map(self.build, recipes))
        known = {code_of(self.default): float(profile["nanoseconds"])}
        timed = [(float(profile["nanoseconds"]), Recipe())]
        for recipe, folder in zip(recipes, folders, strict=True):
            if folder and (code := code_of(folder)) not in known:
                known[code] = self.time(folder)
                timed.append((known[code], recipe))
        self.results["swept"] = {recipe.name: timed[0][0] / took for took, recipe in timed}
        self.results["sweep"] = vars(min(timed, key=lambda each: each[0])[1])

    def tune(self, mode: str) -> None:
        report = self.work / "tune.json"
        command = [self.options.kernfit, "tune", *self.program["sources"], "-o", str(report), *MODES[mode]]
        command += ["--nvcc-flags=" + " ".join(self.program["flags"]), "--time", self.options.time]
        if self.options.together > 1:
            command += ["--launcher", f"flock {self.lock}", "--work-dir", str(self.work)]
        began = time.perf_counter()
        cache = {**os.environ, "XDG_CACHE_HOME": str(self.work / "cache")}
        subprocess.run(
            [*command, "--", "./app", *self.program["arguments"]], cwd=self.default, env=cache, check=True
        )
        self.results["tuned " + mode] = {
            **json.loads(report.read_text()),
            "wall": time.perf_counter() - began,
        }
        result = self.results["tuned " + mode]["result"]
        self.results[mode] = vars(Recipe(mode, result["flags"], result["patch"]) if result else Recipe())

    def rate(self) -> None:
        """With a cold cache, and with --together 1, so that both have the machine to themselves."""
        began = time.perf_counter()
        folder = self.build(adding("-maxrregcount=64")) or self.default
        subprocess.run(["./app", *self.program["arguments"]], cwd=folder, stdout=subprocess.DEVNULL)
        rebuilding = 60 / (time.perf_counter() - began)
        self.tune("default")
        tuned = self.results["tuned default"]
        self.results["rates"] = [
            rebuilding,
            60 * sum(len(k["variants"]) for k in tuned["kernels"]) / tuned["wall"],
        ]

    def rerun(self) -> None:
        recipes = {key: Recipe(**self.results[key]) for key in ("sweep", *MODES) if key in self.results}
        changed = {key: recipe for key, recipe in recipes.items() if recipe != Recipe()}
        with ThreadPoolExecutor() as pool:
            folders = {
                "nvcc": self.default,
                **dict(zip(changed, pool.map(self.build, changed.values()), strict=True)),
            }
        times: dict[str, list[float]] = {key: [] for key in folders}
        for _ in range(self.options.rounds):
            for key, folder in folders.items():
                times[key].append(
                    self.time(folder or sys.exit(f"{self.program['name']}: {key} does not build"))
                )
        self.results["times"] = times
        self.results["speedups"] = {
            key: min(times["nvcc"]) / min(times.get(key, times["nvcc"])) for key in recipes
        }

    def run(self) -> None:
        for step in self.options.steps:
            self.tune(step) if step in MODES else getattr(self, step)()
            self.file.write_text(json.dumps(self.results))
            print(f"{self.program['name']}: {step} is done", file=sys.stderr, flush=True)


def code_of(folder: Path) -> bytes:
    listing = subprocess.run(["cuobjdump", "-sass", "app"], cwd=folder, capture_output=True).stdout
    return hashlib.sha256(b"".join(re.findall(rb"0x[0-9a-f]{16}", listing))).digest()


def summarise(programs: list[Json], folder: Path) -> bool:
    results = {
        p["name"]: json.loads(f.read_text()) for p in programs if (f := folder / f"{p['name']}.json").exists()
    }
    rows = {name: each["speedups"] for name, each in results.items() if len(each.get("speedups", ())) == 3}
    if not rows:
        return True
    means = {key: statistics.geometric_mean(row[key] for row in rows.values()) for key in ("sweep", *MODES)}
    print("| Program | Sweep | tune | With its options | Variants a minute, rebuilding | With tune |")
    for name, row in [*rows.items(), ("Geometric mean", means)]:
        rates = [f"{rate:.0f}" for rate in results.get(name, {}).get("rates", [])]
        print("| " + " | ".join([name, *(f"{row[key]:.2f}x" for key in means), *rates]) + " |")
    return means["free"] - 1 >= 2 * (means["sweep"] - 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--kernfit", type=os.path.abspath, default="build/kernfit")
    parser.add_argument("--results", type=Path, default="build/tune-results")
    parser.add_argument("--steps", nargs="*", default=["sweep", "rate", "free", "rerun"],
                        choices=["sweep", "rate", *MODES, "rerun"])  # fmt: skip
    parser.add_argument("--time", default="300", help="seconds for each search")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--together", type=int, default=1, help="programs at once; they take turns on the GPU"
    )
    options = parser.parse_args()
    programs = json.loads(options.manifest.read_text())
    options.results.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(options.together) as pool:
        runs = [
            pool.submit(lambda p: Bench(p, options, Path(work)).run(), p) for p in programs if options.steps
        ]
        failures = [error for run in runs if (error := run.exception())]
    for failure in failures:
        print(repr(failure), file=sys.stderr)
    return 0 if summarise(programs, options.results) and not failures else 1


if __name__ == "__main__":
    sys.exit(main())
