#!/usr/bin/env python3
"""Times writing large pages, and using them in Chromium. See docs/figures.md."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from logs import kernel_lines
from nvidia import KERNFIT, find_libraries

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "scripted"))
from browser import Browser  # noqa: E402

RUNS = 3


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def measure(browser: Browser, subject: str, page: Path, word: str) -> dict[str, float]:
    """Each action in the browser lasts until its result is drawn."""

    def write(form: str) -> None:
        subprocess.run([KERNFIT, "report", subject, "--format", form, "-o", page], check=True)

    def drawn(action: Callable[[], object]) -> float:
        return milliseconds(action) + milliseconds(browser.settle)

    return {
        "Write JSON": milliseconds(lambda: write("json")),
        "Write the page": milliseconds(lambda: write("html")),
        "Open": drawn(lambda: browser.open(page)),
        "Sort by name": milliseconds(lambda: browser.click(".titles button", "kernel")),
        "Sort by a figure": milliseconds(lambda: browser.click(".titles button", "regs")),
        "Scroll": drawn(lambda: browser.value("document.querySelector('.grid').scrollTop = 700000")),
        "Choose a row": milliseconds(lambda: browser.click(".rows .row:nth-child(33)")),
        "Filter": milliseconds(lambda: browser.filter(word)),
    }


def main() -> None:
    browser = Browser()
    with tempfile.TemporaryDirectory() as folder:
        log, page = Path(folder, "build.log"), Path(folder, "page.html")
        log.write_text("".join(map(kernel_lines, range(50_000))))
        for subject, word in ((str(log), "123"), (find_libraries(sys.argv[1])["cublasLt"], "gemm")):
            runs = [measure(browser, subject, page, word) for _ in range(RUNS)]
            print(f"{Path(subject).name}: {browser.texts('.count')[0]}, {page.stat().st_size / 1e6:.1f} MB")
            for action in runs[0]:
                print(f"  {action}: {statistics.median(run[action] for run in runs):.0f} ms")
    browser.close()


if __name__ == "__main__":
    main()
