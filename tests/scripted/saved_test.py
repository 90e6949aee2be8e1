"""Saved reports, kernfit.toml and saved launches. The files of tests/cases/saved are those of schema 1."""

import gzip
import json
import shutil
import unittest

from workshop import KERNFIT, ROOT, Workshop

CASES = ROOT / "tests/cases"


class Saved(Workshop):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(CASES / "saved/report.json", self.folder)
        self.text = (self.folder / "report.json").read_text()

    def kernfit(self, arguments: str, code: int = 0) -> str:
        return self.call(KERNFIT, *arguments.split(), code=code)

    def put(self, name: str, content: str | bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def verdicts(self, arguments: str, code: int) -> list[tuple[str, str | None, str]]:
        rows = json.loads(self.kernfit(f"check report.json --format json {arguments}", code))["launches"]
        return sorted((row["demangled"].split("(")[0], row["block"], row["verdict"]) for row in rows)


class Reports(Saved):
    def test_the_stored_sample_serves_every_command(self) -> None:
        self.assertIn("172", self.kernfit("report.json"))
        failure = self.kernfit("check report.json -k render_wrapped --block 1024", 1)
        self.assertIn("render_wrapped -> shade_wrapped -> shade_call (172)", failure)
        markdown = self.kernfit("check report.json --block 32 --format markdown")
        self.assertRegex(markdown, r"\| `render_called` \|.*\| \d+ blocks on each SM")
        self.assertIn("shade_call", self.kernfit("explain report.json -k render_called"))
        self.assertIn("3 unchanged", self.kernfit("diff report.json report.json"))

    def test_real_builds_read_back_as_they_were(self) -> None:
        self.call("nvcc", "-arch=sm_90", "-cubin", CASES / "h100/shapes.cu")
        two = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_86,code=[sm_86,compute_86]"]
        self.call("nvcc", *two, "-fatbin", CASES / "calls.cu")
        shutil.copytree(CASES / "logs", self.folder / "logs")
        logs = [f"logs/{log.name}" for log in (CASES / "logs").glob("*.log")]
        for name in ["shapes.cubin", "calls.fatbin", *logs]:
            with self.subTest(name):
                saved = self.kernfit(f"{name} --format json")
                self.put("saved.json", saved)
                self.assertEqual(self.kernfit("saved.json --format json"), saved)
                launches = ["--block 1024", "--block 64 --cluster 2 --gpu h100"]
                for options in launches if name.endswith(".log") else launches[:1]:
                    real, read = (self.outcome(f"check {each} {options}") for each in (name, "saved.json"))
                    self.assertEqual(read, real)

    def outcome(self, arguments: str) -> str:
        return self.call("sh", "-c", '"$0" "$@" --all; echo exit $?', KERNFIT, *arguments.split())

    def test_every_way_of_saving_it_gives_the_same(self) -> None:
        expected = self.kernfit("report.json --format json")
        windows = self.text.replace("\n", "\r\n")
        forms: dict[str, str | bytes] = {
            "bom": windows.encode("utf-8-sig"),
            "utf16": windows.encode("utf-16"),
            "utf16be": ("\ufeff" + windows).encode("utf-16-be"),
            "sorted": json.dumps(json.loads(self.text), indent=2, sort_keys=True),
            "gzip": gzip.compress(windows.encode("utf-16")),
            "later": self.text.replace('"kind":', '"later":{"a":[[1.5]]},"kind":'),
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.put(name, content)
                self.assertEqual(self.kernfit(f"{name} --format json"), expected)
                piped = self.call("sh", "-c", 'cat "$1" | "$0" - --format json', KERNFIT, name)
                self.assertEqual(piped, expected)

    def test_damage_is_named_with_its_line(self) -> None:
        lines = self.text.splitlines(keepends=True)
        for content, message in [
            ("".join(lines[:3]), "line 4: the JSON is cut short"),
            ("".join([*lines[:2], "<<<<<<< HEAD\n", *lines[2:]]), "line 3: it has a merge conflict"),
            (self.text.replace('"schema":1', '"schema":2'), "use a newer kernfit"),
            (self.text.replace('"registers":172', '"registers":"172"'), '"registers" is not a whole number'),
            (self.text.replace('"registers":172', '"registers":-1'), '"registers" cannot be -1'),
            (
                self.text.replace('"launch_bounds":null,', ""),
                'line 2: an entry of "functions" has no "launch_b',
            ),
            (self.text + self.text, "not valid JSON"),
            ('{"schema":1,"x":' + "[" * 100000, "nested more than"),
            (self.kernfit("check report.json --block 32 --format json"), "it is not a report"),
        ]:
            with self.subTest(message):
                self.put("bad.json", content)
                self.assertIn(message, self.kernfit("diff bad.json report.json", 2))

    def test_a_recorded_error_is_still_an_error(self) -> None:
        self.kernfit("report.json missing.o --format json -o partial.json", 2)
        for command in ["report", "check --block 32", "diff report.json"]:
            self.assertIn("saved with an error: missing.o", self.kernfit(f"{command} partial.json", 2))

    def test_a_report_in_a_folder_is_passed_over(self) -> None:
        self.assertIn("no CUDA code found", self.kernfit(".", 2))

    def test_a_narrowed_report_decides_nothing_for_other_gpus(self) -> None:
        self.kernfit("check report.json --block 32 --gpu h100", 3)  # Its objects have PTX.
        self.kernfit("report.json --gpu rtx3080 --gpu a10 --format json -o narrow.json")
        self.assertIn("3 unchanged", self.kernfit("diff narrow.json report.json"))
        self.kernfit("check narrow.json --block 32 --gpu sm_86")
        self.assertIn("narrowed", self.kernfit("check narrow.json --block 32 --gpu sm_89", 3))


class Rules(Saved):
    def test_the_stored_samples(self) -> None:
        self.assertEqual(
            self.verdicts(f"--config {CASES}/saved/kernfit.toml", 1),
            [
                ("render_called", "128", "ok"),
                ("render_called", "32,32", "fails"),
                ("render_inlined", "128", "ok"),
                ("render_inlined", "256", "ok"),
                ("render_wrapped", "128", "fails"),
            ],
        )

    def test_saved_launches_leave_other_kernels_out(self) -> None:
        saved = (CASES / "saved/launches.json").read_text()
        self.put("run.json", saved.replace("[32,32,1]", "[8,8,1]").encode("utf-16"))
        self.assertEqual(
            self.verdicts("--launches run.json", 0),
            [("render_called", "8,8", "ok"), ("render_inlined", "256", "ok")],
        )
        self.assertIn("did not launch them: 1 kernel", self.kernfit("check report.json --launches run.json"))
        self.put("other.json", saved.replace("render", "absent"))
        self.assertIn("lacks their kernels", self.kernfit("check report.json --launches other.json", 3))
        self.assertIn("kernfit run --save", self.kernfit("check report.json --launches report.json", 2))
        self.assertIn("overwrite", self.kernfit("check report.json --launches run.json -o run.json", 2))

    def test_it_is_found_from_a_folder_below_in_any_encoding(self) -> None:
        self.put("build/report.json", self.text)
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            self.put("kernfit.toml", "[defaults]\r\nblock = 1024\r\n".encode(encoding))
            self.assertIn("3 fail", self.call("env", "-C", "build", KERNFIT, "check", "report.json", code=1))
        self.kernfit("check report.json --block 32")
        self.kernfit("check report.json --no-config", 2)
        self.put("build/.git", "")
        self.call("env", "-C", "build", KERNFIT, "check", "report.json", code=2)

    def test_options_replace_their_part_of_each_launch(self) -> None:
        self.put("kernfit.toml", '[defaults]\nblock = 32\nshared = "64K"')
        for options, code in [("", 1), ("--shared 0", 0), ("--opt-in", 0)]:
            self.kernfit(f"check report.json {options}", code)

    def test_a_kernel_without_a_launch_never_passes_but_keeps_its_budget(self) -> None:
        rule = '[[kernel]]\nname = "render_inlined"\nblock = 32\n'
        self.put("kernfit.toml", rule)
        self.assertIn("no rule gives their launch: 2 kernels", self.kernfit("check report.json", 3))
        self.put("kernfit.toml", rule + "budget.registers = 255\n[defaults]\nbudget.registers = 100")
        self.assertEqual(
            self.verdicts("", 1),
            [
                ("render_called", None, "fails"),
                ("render_inlined", "32", "ok"),
                ("render_wrapped", None, "fails"),
            ],
        )

    def test_mistakes_are_named_with_their_line(self) -> None:
        for content, message in [
            ('\ngpu = "h100"', ":2: there is no key 'gpu' at the top level. Did you mean gpus?"),
            (
                "[defaults]\nblock = 1\nbudget.regsters = 3",
                ":3: there is no key 'regsters' in budget. Did you",
            ),
            (
                '[[kernel]]\nname = ["render_*",\n"rendr_called"]',
                ":3: no kernel matches 'rendr_called'. Did you",
            ),
            ('[[kernel]]\nname = "shade_call"', ":2: 'shade_call' is a device function"),
            ("[[kernel]]\nblock = 1", ":1: this [[kernel]] has no name"),
            ('[[kernel]]\nname = "*"\nshared = 4', ":1: this launch has no block"),
            ('gpus = ["h101"]', ":1: gpus: "),
            ("[defaults]\nblock = -1", ":2: block takes a whole number"),
            ("[defaults]\nblock = [1, 2, 3, 4]", ":2: block takes one to three"),
            ("[defaults]\nbudget.occupancy = 0.5", ":2: occupancy takes a whole number from 0 to 100"),
            ("[[defaults]]", ":1: defaults takes a table"),
            ('fail_on = "spill"', ":1: fail_on: 'spill' is not one of"),
            ("schema = 2\nlater = 1", ":1: this kernfit reads only schema 1"),
            ("\n\nblock = ", ":3: "),
            (
                "# größer\ngröße = 1",
                ":2: Error while parsing key-value pair: expected '=', saw a character outside",
            ),
            ('fail_on = """a \\\n\n  über"""', ":3: after a backslash"),
            ("a" + ".a" * 100000 + " = 1", ":1: a line may have"),
        ]:
            with self.subTest(message):
                self.put("kernfit.toml", content)
                for command in ["check", "diff report.json"]:
                    self.assertIn("kernfit.toml" + message, self.kernfit(f"{command} report.json", 2))


if __name__ == "__main__":
    unittest.main()
