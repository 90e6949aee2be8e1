"""What the scripted tests share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = Path(os.environ.get("KERNFIT_BUILD", ROOT / "build"))
KERNFIT = BUILD / "kernfit"


def ptxas_log(names: list[str]) -> str:
    """Kernel number i has 16 + i % 240 registers, and spills if i is a multiple of 1000."""
    return "".join(
        f"ptxas info    : Compiling entry function '{name}' for 'sm_86'\n"
        f"ptxas info    : Function properties for {name}\n"
        f"    0 bytes stack frame, {0 if i % 1000 else 4 + i} bytes spill stores, 0 bytes spill loads\n"
        f"ptxas info    : Used {16 + i % 240} registers, {i % 97 * 256} bytes smem, 360 bytes cmem[0]\n"
        for i, name in enumerate(names)
    )


class Workshop(unittest.TestCase):
    """Runs each test in an empty folder outside the checkout."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kernfit-test"))).resolve()
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(self.folder / ".cache")}
        self.environment["PATH"] += f":{ROOT}/.tools/bin"

    def put_on_path(self, folder: Path) -> None:
        self.environment["PATH"] = f"{folder}:{self.environment['PATH']}"

    def call(self, *command: str | Path, code: int | None = 0, stdin: str = "") -> str:
        """Gives all that it printed. A `code` of None stands for any failure."""
        ran = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = ran.stdout.decode()
        as_expected = ran.returncode != 0 if code is None else ran.returncode == code
        self.assertTrue(as_expected, f"{command} exits {ran.returncode}:\n{output[-6000:]}")
        return output
