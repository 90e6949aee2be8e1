#!/usr/bin/env python3
"""Fuzzes each parser, from seeds that nvcc makes. A crashing input is kept in build-fuzz/PARSER/."""

import argparse
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-fuzz"
SEEDS = BUILD / "seeds"
LIMITS = ["-timeout=60", "-rss_limit_mb=3072", "-malloc_limit_mb=1024"]
TABLE = "-DHELPER=__noinline__ @examples/local_table.cu"
CAUSES = "@tests/cases/explain/causes.cu"
COMMAND = "nvcc -dc -gencode arch=compute_86,code=[sm_86,lto_86] -Xptxas -v,-O2 -I'a b' -x cu input -o k.o"

# The commands of one recipe run in order, in the seeds folder. "@" stands for the project's root.
RECIPES = [
    [
        f"nvcc -arch=sm_86 -ptx -lineinfo {CAUSES} -o ptx/causes",
        "nvcc -arch=sm_86 -ptx -G @tests/cases/explain/typed.cu -o ptx/typed",
        "ptxas -arch=sm_86 -lineinfo ptx/causes -o debug/lines",
    ],
    [f"nvcc -arch=sm_86 -cubin -G {TABLE} -o debug/names"],
    ["nvcc -arch=sm_120 -cubin -lineinfo -rdc=true @tests/cases/explain/calls.cu -o debug/relocatable"],
    ["nvcc -arch=sm_100 -cubin @tests/cases/calls.cu -o cubin/calls"],
    ["nvcc -arch=sm_90 -cubin -rdc=true @tests/cases/calls.cu -o cubin/relocatable"],
    ["nvcc -arch=sm_90 -cubin @tests/cases/h100/shapes.cu -o cubin/shapes"],
    [f"nvcc -arch=sm_86 -fatbin --compress-mode=none {TABLE} -o fatbin/plain"],
    [f"nvcc -arch=sm_86 -fatbin --compress-mode=speed -Xfatbin -compress-all {TABLE} -o fatbin/lz4"],
    [
        f"nvcc -arch=sm_86 -fatbin --compress-mode=size -Xfatbin -compress-all {TABLE} -o fatbin/zstd",
        "cmake -E tar cf archive/zip --format=zip fatbin/zstd",
        "cmake -E tar cf archive/tar fatbin/zstd",
        "cmake -E tar czf archive/tgz fatbin/zstd archive/zip",
        "cmake -E tar cf archive/zstd --zstd fatbin/zstd",
    ],
    [
        f"nvcc -arch=sm_86 -dc {TABLE} -o host/object",
        "ar rc host/library host/object",
        "objcopy -O pe-x86-64 -j __nv_relfatbin host/object host/windows",
    ],
]
SAVED = ROOT / "tests/cases/saved"
TEXTS = {
    "saved": [(SAVED / "report.json").read_text()],
    "rules": [(SAVED / "kernfit.toml").read_text(), (SAVED / "launches.json").read_text()],
    "project": [
        f"make[1]: Entering directory '.'\ncd . && ccache {COMMAND} 2>&1 | tee log\n",
        json.dumps([{"directory": ".", "file": "k.cu", "command": COMMAND}]),
        json.dumps([{"directory": ".", "file": "k.cu", "arguments": COMMAND.split()}]),
    ],
    "source": [
        "#define D(n, ...) __device__ int n##f(__VA_ARGS__)\n"
        "struct S { D(, int a); __device__ S operator+(int) const { return *this; } };\n"
        "template <class T> __device__ int S::f(P p) { const float t[2] = {1, 2}; do {} while (0); }\n"
        'D(, S s) { auto g = [=] __device__ (int x) -> int { return R"(})"[x]; }; /* a */ }\n'
        "#if __has_include(<a.h>)\n"
    ],
    "gpu": [
        "ran\tk\t0" + "\t3\t1\t1\t1" * 3 + "\t0" * 13 + "\n",
        "result\t0\t\t1\t0\t\t1\t0.5\t0\t0\t2\t10\t11\n",
        "\x7fELF" + "\x01" * 200,
    ],
    "words": [
        "_ZN2ns5scaleIfLi4EEEvPT_RKNS_3BoxIS1_EE",
        "__nv_static_26__a1b2c3d4_4_k_cu_0123abcd__ZN37_GLOBAL__N__a1b2c3d4_4_k_cu_0123abcd4stepEi$12",
        "_ZN3cub17CUB_200802_SM_86011EmptyKernelIvEEvv",
        "ns::scale<*>",
        "16,16,4",
        "64KiB",
        "RTX 3080",
        "___device__(static __no_sc__) __attribute__((__noinline__)) int _Z4stepi(int);",
        json.dumps({"name": "k", "num_warps": 4, "shared": 64, "num_ctas": 1, "cluster_dims": [1, 1, 1]}),
    ],
}
PARSERS = ["host", "archive", "fatbin", "cubin", "debug", "ptx", "log", *TEXTS]


def follow(recipe: list[str]) -> None:
    for command in recipe:
        words = [word.replace("@", f"{ROOT}/") for word in command.split()]
        subprocess.run(words, cwd=SEEDS, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def make_seeds(pool: ThreadPoolExecutor) -> None:
    for parser in PARSERS:
        (SEEDS / parser).mkdir(parents=True, exist_ok=True)
    shutil.copytree(ROOT / "tests/cases/logs", SEEDS / "log", dirs_exist_ok=True)
    for parser, texts in TEXTS.items():
        for number, text in enumerate(texts):
            (SEEDS / parser / str(number)).write_text(text)
    list(pool.map(follow, RECIPES))


def fuzz(parser: str, runs: int, seconds: int | None) -> bool:
    folder = BUILD / parser
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    length = ["-seed=1", f"-runs={runs}"] if seconds is None else []
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [BUILD / "kernfit_fuzz", *length, *LIMITS, "corpus", SEEDS / parser],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stderr=log,
            env=os.environ | {"KERNFIT_PARSER": parser, "KERNFIT_FUZZ_FOLDER": str(folder)},
        )
        if seconds is not None:  # Processor time, so that a busy machine does not shorten the run.
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (seconds, seconds + 1))
        passed = process.wait() == (0 if seconds is None else -signal.SIGXCPU)
    output = (folder / "log").read_text(errors="replace")
    progress = re.findall(r"^#(\d+).* cov: (\d+)", output, re.M)
    if not passed or not progress:
        report = [line[:200] for line in output.splitlines() if not line.startswith(("#", "INFO", "\t"))]
        print(f"{parser} FAILS; see {folder / 'log'}", *report[:20], sep="\n", flush=True)
        return False
    print(f"{parser}: {int(progress[-1][0]):,} inputs, {int(progress[-1][1]):,} edges", flush=True)
    return True


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parsers", nargs="*", default=PARSERS, help=", ".join(PARSERS))
    options.add_argument("--runs", type=int, default=2000, help="inputs for each parser, from a fixed seed")
    options.add_argument("--seconds", type=int, help="processor seconds for each parser, instead of --runs")
    arguments = options.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        make_seeds(pool)
        results = pool.map(lambda parser: fuzz(parser, arguments.runs, arguments.seconds), arguments.parsers)
        return 0 if all(list(results)) else 1


if __name__ == "__main__":
    sys.exit(main())
