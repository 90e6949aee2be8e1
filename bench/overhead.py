#!/usr/bin/env python3
"""Times bench/train.py with and without `kernfit run`, in turns. It needs a GPU, PyTorch and Triton."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 0.05


def seconds(process: "subprocess.Popen[str]") -> float:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default="build/kernfit")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--steps", default="150")
    parser.add_argument("--batch", default="8192")
    options = parser.parse_args()
    train = [sys.executable, str(Path(__file__).with_name("train.py")), options.steps, options.batch]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "profile.json")
        watched = [options.kernfit, "run", "-o", str(report), "--", *train]
        pipe = subprocess.PIPE
        with (
            subprocess.Popen(train, stdin=pipe, stdout=pipe, text=True) as alone,
            subprocess.Popen(watched, stdin=pipe, stdout=pipe, text=True) as watching,
        ):
            for process in (alone, watching):
                assert process.stdout
                process.stdout.readline()  # The first round warms up.
            pairs = [(seconds(alone), seconds(watching)) for _ in range(options.rounds)]
        profile = json.loads(report.read_text())
    overheads = [probed / plain - 1 for plain, probed in pairs]
    print(
        f"{profile['count']} launches of {profile['nanoseconds'] / profile['count'] / 1000:.0f} us on average"
    )
    print(f"overhead {statistics.median(overheads):.1%} ({min(overheads):.1%} to {max(overheads):.1%})")
    return 0 if statistics.median(overheads) < TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
