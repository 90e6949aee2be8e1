"""Presses the tab key in real shells, and holds completion to --help."""

import os
import pty
import re
import select
import subprocess
import unittest

from workshop import BUILD, KERNFIT, Workshop

# What is typed before the tab key, and the last word after it.
CASES = {
    "expl": "explain",
    "check app --coop": "--cooperative",
    "app --min-r": "--min-registers",
    "report app --format ht": "html",
    "report app --format=ht": "--format=html",
    "report --gpu rtx309": "rtx3090",
    "report --sort occ": "occupancy",
    "completion fi": "fish",
    "report lib": "libmine.so",
    "lib": "libmine.so",
    "report app -o lib": "libmine.so",
}


class Completion(Workshop):
    def setUp(self) -> None:
        super().setUp()
        self.put_on_path(BUILD)
        self.environment.update(HOME=str(self.folder), TERM="dumb")
        (self.folder / "libmine.so").touch()

    def type_into(self, shell: list[str], setup: str) -> None:
        keyboard, terminal = pty.openpty()
        process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", *shell],
            cwd=self.folder,
            env=self.environment,
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        os.close(terminal)
        # Ctrl-A goes to the start of the line, which then records its own words.
        lines = [setup, *(f"kernfit {typed}\t\x01>>typed echo " for typed in CASES), "exit"]
        shown = b"\n"
        for line in lines:
            while b"ready>" not in shown.partition(b"\n")[2]:
                self.assertTrue(select.select([keyboard], [], [], 60)[0], shown)
                shown += os.read(keyboard, 4096)
            os.write(keyboard, line.encode() + b"\n")
            shown = b""
        process.wait(timeout=60)
        os.close(keyboard)
        completed = [line.split()[-1] for line in (self.folder / "typed").read_text().splitlines()]
        self.assertEqual(completed, list(CASES.values()))

    def test_bash(self) -> None:
        self.environment["PS1"] = "ready>"
        self.type_into(["bash", "--norc", "-i"], 'eval "$(kernfit completion bash)"')

    def test_zsh_with_the_script_evaluated(self) -> None:
        self.environment["PS1"] = "ready>"
        self.type_into(
            ["zsh", "-fi"], 'bindkey -e; autoload compinit; compinit -u -D; eval "$(kernfit completion zsh)"'
        )

    def test_zsh_with_the_script_on_its_path(self) -> None:
        self.environment["PS1"] = "ready>"
        (self.folder / "_kernfit").write_text(self.call(KERNFIT, "completion", "zsh"))
        self.type_into(["zsh", "-fi"], "bindkey -e; fpath+=$PWD; autoload compinit; compinit -u -D")

    def test_fish(self) -> None:
        for typed, word in CASES.items():
            offered = self.call(
                "fish", "-Nc", f"kernfit completion fish | source; complete -C 'kernfit {typed}'"
            )
            self.assertEqual([line.split("\t")[0] for line in offered.splitlines()], [word])

    def offers(self, *words: str) -> list[str]:
        return [line.split("\t")[0] for line in self.call(KERNFIT, "completion", "--", *words).splitlines()]

    def test_every_command_has_examples_and_every_option_is_offered(self) -> None:
        listed = self.call(KERNFIT, "--help").split("Subcommands:")[1].split("Examples:")[0]
        self.assertEqual(self.offers(""), re.findall(r"^  (\w+)", listed, re.MULTILINE))
        for command in self.offers(""):
            options, examples = self.call(KERNFIT, "help", command).split("Examples:")
            self.assertIn("kernfit ", examples)
            in_help = re.findall(r"^  (?:-\w,)?(--[\w-]+)", options, re.MULTILINE)
            self.assertCountEqual(self.offers(command, "--"), in_help)

    def test_every_offered_gpu_is_known_and_a_program_is_left_alone(self) -> None:
        gpus = self.offers("gpus", "--gpu", "")
        self.assertIn("h100", gpus)
        self.call(KERNFIT, "gpus", *(f"--gpu={gpu}" for gpu in gpus))
        self.assertEqual(self.offers("run", "--", "./app", "--f"), [])


if __name__ == "__main__":
    unittest.main()
