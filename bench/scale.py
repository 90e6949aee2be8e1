#!/usr/bin/env python3
"""Checks that time and memory grow linearly: each command, on generated inputs of two sizes.

With a folder as its argument it keeps the inputs there. See docs/figures.md.
"""

import gzip
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from logs import NOISE, kernel_lines
from nvidia import KERNFIT

GROWTH = 10
MARK = "QQQQQQ"  # Stands in the names, where each copy of a cubin gets its own number.
KERNELS_IN_CUBIN = 100


def ptx_function(kind: str, name: str, callees: Iterable[str] = ()) -> str:
    calls = "".join(f"call.uni {callee}, ();\n" for callee in callees)
    return f".visible {kind} {name}()\n{{\n{calls}ret;\n}}\n"


def assemble(path: Path, functions: Iterable[str], *options: str) -> None:
    ptx = path.with_suffix(".ptx")
    ptx.write_text(".version 8.0\n.target sm_86\n.address_size 64\n" + "".join(functions))
    subprocess.run(["ptxas", "-arch=sm_86", *options, str(ptx), "-o", str(path)], check=True)
    ptx.unlink()


def mangled(name: str) -> str:
    return f"_Z{len(name)}{name}v"


def copies(path: Path, count: int) -> Iterable[bytes]:
    content = path.read_bytes()
    return (content.replace(MARK.encode(), f"{copy:06}".encode()) for copy in range(count))


def many_kernels(path: Path, count: int) -> None:
    cubin = path.with_suffix(".cubin")
    assemble(cubin, (ptx_function(".entry", mangled(f"k{MARK}_{i}")) for i in range(KERNELS_IN_CUBIN)))
    subprocess.run(["nvcc", "-fatbin", "-arch=sm_86", "--compress-mode=none", cubin, "-o", path], check=True)
    cubin.unlink()
    parts = copies(path, count // KERNELS_IN_CUBIN)
    with path.open("wb") as fatbin:
        fatbin.writelines(parts)


def call_graph(path: Path, count: int, callees_each: int) -> None:
    """One kernel above `count` functions, each of which calls the next few, in units of 500."""
    path.mkdir()
    for first in range(0, count, 500):
        own = range(first, min(first + 500, count))
        below = range(max(first - callees_each, 0), first)
        functions = [f".extern .func f{i}();\n" for i in below] + [
            ptx_function(".func", f"f{i}", (f"f{j}" for j in range(max(i - callees_each, 0), i))) for i in own
        ]
        if own.stop == count:
            functions.append(ptx_function(".entry", "k000000_0", [f"f{count - 1}"]))
        assemble(path / f"{first}.cubin", functions, "-c")


def shared_graph(path: Path, count: int) -> None:
    """`count` functions that spill and call 30 each, and half as many kernels that enter among them."""
    call_graph(path.with_suffix(".cubins"), 2, 1)
    report = subprocess.check_output([KERNFIT, str(path.with_suffix(".cubins")), "--format", "json"])
    rows = {row["kind"]: row for row in json.loads(report)["functions"]}

    def row(kind: str, name: str, callees: range, **figures: int) -> str:
        calls = [{"name": f"f{i}", "kind": "direct", "to": {}} for i in callees]
        return json.dumps({**rows[kind], "name": name, "calls": calls, "registers": 64, **figures})

    for file, spills in ((path, 8), (path.with_suffix(".worse"), 16)):
        functions = [
            row("device", f"f{i}", range(max(i - 30, 0), i), spill_stores=spills) for i in range(count)
        ] + [row("kernel", f"k000000_{i}", range(count - 1 - i, count - i)) for i in range(count // 2)]
        file.write_text('{"schema":1,"functions":[' + ",\n".join(functions) + "]}")


def long_names(path: Path, length: int) -> None:
    arguments = "N2ns3BoxILi12345EfEE" * (length // 20)
    assemble(path, (ptx_function(".entry", f"_Z9k000000_{i}I{arguments}Evv") for i in range(10)))


def build_log(path: Path, megabytes: int) -> None:
    with path.open("w") as log:
        for number in range(megabytes * 1_000_000 // (len(kernel_lines(0)) + 15 * len(NOISE))):
            log.write(
                kernel_lines(number).replace("12sweep_kernel", "9k000000_0", 2 * (number == 0)) + NOISE * 15
            )


def compressed_log(path: Path, megabytes: int) -> None:
    plain = path.with_suffix(".plain")
    build_log(plain, megabytes)
    with plain.open("rb") as source, gzip.open(path, "wb", compresslevel=1) as packed:
        shutil.copyfileobj(source, packed)
    plain.unlink()


def saved_report(path: Path, count: int) -> None:
    fatbin = path.with_suffix(".fatbin")
    many_kernels(fatbin, count)
    subprocess.run([KERNFIT, str(fatbin), "--format", "json", "-o", str(path)], check=True)
    fatbin.unlink()
    with path.open() as rows, path.with_suffix(".worse").open("w") as worse:
        worse.writelines(row.replace('"stack":0', '"stack":8') for row in rows)


# What is counted, the larger size, and how to make an input. Each has a kernel named k000000_0.
INPUTS: dict[str, tuple[int, Callable[[Path, int], None]]] = {
    "kernels in a fatbin": (500_000, many_kernels),
    "kernels in a saved report": (500_000, saved_report),
    "calls deep": (10_000, lambda path, count: call_graph(path, count, 1)),
    "functions that call 30 each": (5_000, lambda path, count: call_graph(path, count, 30)),
    "such functions under half as many kernels": (10_000, shared_graph),
    "bytes in each name": (100_000, long_names),
    "MB of log": (1_000, build_log),
    "MB of log, in gzip": (1_000, compressed_log),
}


def commands(path: Path) -> dict[str, list[str]]:
    worse = path.with_suffix(".worse")
    return {
        "report": ["report", str(path)],
        "As JSON": ["report", str(path), "--format", "json"],
        "As HTML": ["report", str(path), "--format", "html"],
        "check": ["check", str(path), "--block", "256"],
        "explain": ["explain", str(path), "--kernel", "k000000_0", "--no-live-registers"],
        "diff": ["diff", str(path), str(worse if worse.exists() else path)],
    }


def measure(arguments: list[str]) -> tuple[float, float]:
    """CPU seconds and peak MB."""
    process = subprocess.Popen([KERNFIT, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise SystemExit(f"kernfit {' '.join(arguments)} fails")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def run_in(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    titles = [*commands(folder), "Most MB"]
    print(f"| Input | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    for number, (unit, (size, make)) in enumerate(INPUTS.items()):
        small, large = folder / f"small{number}", folder / f"large{number}"
        if not large.exists():
            # In a process of its own, as a child's peak memory starts from its parent's.
            for job in ((small, size // GROWTH), (large, size)):
                maker = multiprocessing.get_context("fork").Process(target=make, args=job)
                maker.start()
                maker.join()
        before, after = ([measure(call) for call in commands(path).values()] for path in (small, large))
        cells = [f"{now:.2f} ({now / was:.0f}x)" for (was, _), (now, _) in zip(before, after, strict=True)]
        least, most = (max(memory for _, memory in runs) for runs in (before, after))
        print(f"| {size:,} {unit} | {' | '.join(cells)} | {most:,.0f} ({most / least:.0f}x) |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run_in(Path(sys.argv[1] if len(sys.argv) > 1 else temporary))
