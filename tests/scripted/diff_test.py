"""`kernfit diff` on what nvcc builds, and the project of examples/guarded."""

import json
import shutil
import unittest
from typing import Any

from workshop import BUILD, KERNFIT, ROOT, Workshop, ptxas_log

PRIVATE_KERNELS = """
namespace { __device__ __noinline__ float half_of(float x) { return x / 2; }
__global__ void hidden(float* p) { *p = half_of(*p); } }
static __global__ void own(float* p) { *p = half_of(p[1]); }
void* keep[] = {(void*)hidden, (void*)own};
"""
CHANGES = """
__device__ PICK(__forceinline__, __noinline__) float helper(float* p) { return p[1] * p[2]; }
__device__ __noinline__ int walk(int* p, int n) {
  return n < 2 ? p[n] : PICK(p[0], walk(p, n - 1) * walk(p, n - 2));
}
__global__ void outlined(float* p) { *p = helper(p); }
__global__ void recursive(int* p) { *p = walk(p, *p); }
__global__ void tabled(float* p, int at) {
  float table[128];
  for (int i = 0; i < 128; ++i) table[i] = p[i] * p[i + 128];
  *p = table[PICK(3, at)];
}
__global__ void steady(float* p) { *p = 1; }
__global__ void PICK(dropped, fresh)(float* p) { *p = 2; }
"""


class Diffs(Workshop):
    def kernfit(self, arguments: str, code: int = 0) -> str:
        return self.call(KERNFIT, *arguments.split(), code=code)

    def put(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def kernels(self, arguments: str, code: int) -> dict[str, Any]:
        rows = json.loads(self.kernfit(f"diff {arguments} --format json", code))["kernels"]
        return {row["demangled"].split("(")[0]: row for row in rows}


class Builds(Diffs):
    def test_private_kernels_match_across_folders_and_give_one_baseline(self) -> None:
        for folder, tail in [("old", ""), ("new", "\n// Another hash.")]:
            self.put(f"{folder}/k.cu", PRIVATE_KERNELS + tail)
            self.call(
                "nvcc", "-arch=sm_86", "-rdc=true", "-cubin", f"{folder}/k.cu", "-o", f"{folder}/k.cubin"
            )
        old, new = (json.loads(self.kernfit(f"{side} --format json"))["functions"] for side in ("old", "new"))
        self.assertNotEqual([row["name"] for row in old], [row["name"] for row in new])
        self.assertIn("old -> new: 2 unchanged", self.kernfit("diff old new"))
        self.put("baseline.json", self.kernfit("old --format json --portable"))
        self.assertEqual(
            self.kernfit("new --format json --portable"), (self.folder / "baseline.json").read_text()
        )
        self.assertIn(": 2 unchanged", self.kernfit("diff baseline.json new"))

    def test_causes_are_named(self) -> None:
        self.put("old.cu", "#define PICK(old, now) old" + CHANGES)
        self.put("new.cu", "#define PICK(old, now) now" + CHANGES)
        sources = "old.cu new.cu --gpu sm_86 --nvcc-flags=-lineinfo"
        kernels = self.kernels(sources, 1)
        self.assertEqual(set(list(kernels)[:2]), {"recursive", "tabled"})
        self.assertIn("unbounded", kernels["recursive"]["regressed"])
        self.assertIn("its stack lost its bound: recursion", kernels["recursive"]["causes"])
        self.assertEqual((kernels["tabled"]["regressed"], kernels["tabled"]["new_stack"]), (["stack"], 512))
        self.assertIn(
            "the local variable table (new.cu:9) now takes 512 bytes", kernels["tabled"]["causes"][0]
        )
        self.assertRegex(kernels["outlined"]["causes"][0], "helper.* is no longer inlined")
        self.assertEqual([kernels[name]["status"] for name in ("dropped", "fresh")], ["removed", "added"])
        self.assertNotIn("steady", kernels)
        self.assertEqual(
            list(self.kernels("new.cu old.cu --gpu sm_86 --nvcc-flags=-lineinfo -k tabled", 0)), ["tabled"]
        )

    def test_two_kernels_of_one_build(self) -> None:
        self.call("nvcc", "-arch=sm_86", "-cubin", ROOT / "examples/same_code.cu")
        against = "diff same_code.cubin --kernel by_hand --against"
        self.assertIn("identical machine code", self.kernfit(f"{against} by_helper"))
        self.assertRegex(self.kernfit(f"{against} by_call"), "(?s)by_hand and by_call differ.*blend_call")
        self.assertIn("names 3 kernels", self.kernfit(f"{against} by_*", 2))
        self.kernfit("same_code.cubin --format json -o saved.json")
        self.assertIn(
            "no machine code to compare", self.kernfit("diff saved.json -k by_hand --against by_helper")
        )


class Gate(Diffs):
    """Edits the figures of the stored report."""

    def setUp(self) -> None:
        super().setUp()
        self.report = (ROOT / "tests/cases/saved/report.json").read_text()
        self.save("old", registers=41)

    def save(self, file: str, **figures: Any) -> None:
        report = json.loads(self.report)
        next(row for row in report["functions"] if "render_inlined" in row["name"]).update(figures)
        self.put(file, json.dumps(report))

    def result(self, code: int, options: str = "", **figures: Any) -> Any:
        self.save("new", **{"registers": 41, **figures})
        return self.kernels(f"old new {options}", code)["render_inlined"]

    def test_the_default(self) -> None:
        self.assertEqual(self.result(0, registers=48)["worse"], ["registers"])
        self.assertEqual(self.result(1, registers=49)["regressed"], ["occupancy"])
        self.assertEqual(self.result(1, registers=65)["regressed"], ["max_block", "occupancy"])
        for key in ["stack", "spill_stores", "spill_loads"]:
            self.assertEqual(self.result(1, "", **{key: 8})["regressed"], [key])
        self.assertEqual(self.result(0, registers=32)["status"], "improved")

    def test_what_cannot_be_compared_is_said_to_be_so(self) -> None:
        estimate = {"registers": 200, "estimates": ["registers"], "final": False, "doubt": "it is LTO-IR"}
        row = self.result(3, "", **estimate)
        self.assertEqual(
            (row["status"], row["doubt"]), ("incomparable", "the new figures are not final: it is LTO-IR")
        )
        self.result(1, "--fail-on default,incomparable", **estimate)
        self.result(0, "--fail-on stack,occupancy", **estimate)
        self.assertEqual(self.result(3, spill_stores=None)["incomparable"], ["spill_stores"])
        self.put("other.log", ptxas_log(["another"]))
        self.assertIn("Nothing was compared", self.kernfit("diff old other.log", 3))
        self.kernfit("diff old other.log --fail-on incomparable", 1)

    def test_rules_move_the_gate(self) -> None:
        self.result(1, "--fail-on registers", registers=42)
        self.result(0, "--fail-on none", registers=255)
        rule = '[[kernel]]\nname = "render_inlined"\n'
        self.put("kernfit.toml", rule + "allow.stack = 8\nbudget.registers = 44")
        self.assertEqual(self.result(0, stack=8)["allowed"], ["stack"])
        self.result(1, stack=12)
        self.assertEqual(self.result(1, registers=45)["failures"], ["registers: 45, over its budget of 44"])
        self.put("kernfit.toml", rule + "budget.stack = 1024")
        self.save("old", registers=41, stack=8, unbounded_by="recursion", lower_bounds=["stack"])
        self.assertIn("over its budget", self.result(1, stack=4096)["failures"][0])
        self.save("old", registers=41)
        # At this block, 49 registers keep the occupancy that 41 had.
        self.put("kernfit.toml", rule + "block = 1024")
        self.result(0, registers=49)

    def test_a_saved_launch_that_stops_working_always_fails(self) -> None:
        self.put(
            "run.json", (ROOT / "tests/cases/saved/launches.json").read_text().replace("[256,", "[1024,")
        )
        row = self.result(1, "--launches run.json --fail-on none", registers=65)
        self.assertIn("1024 threads a block and 1,024 shared bytes now fails", row["failures"][0])

    def test_wrong_calls(self) -> None:
        for arguments, message in [
            ("old", "the old input and then the new"),
            ("- -", "only one"),
            ("old absent", "absent"),
            ("old old -k rendr_called", "Did you mean render_called"),
            ("old --against render_called", "needs one --kernel"),
            ("old old -o old", "overwrite"),
        ]:
            self.assertIn(message, self.kernfit(f"diff {arguments}", 2))

    def test_names_stay_text(self) -> None:
        name = "[a]|<i>{0}@you"
        for side, stack in [("old", 0), ("new", 8)]:
            self.save(side, name=name, stack=stack, input="a b#.o")
        markdown = self.kernfit("diff old new --format markdown", 1)
        page = self.call("cmark-gfm", "-e", "table", "-e", "autolink", "--unsafe", stdin=markdown)
        self.assertNotRegex(page, "<a |<i>|@you")
        self.assertIn("<td><strong>regressed</strong></td>", page)
        [result] = json.loads(self.kernfit("diff old new --format sarif", 1))["runs"][0]["results"]
        self.assertIn(r"\[a\]|<i>{{0}}@you", result["message"]["text"])
        self.assertEqual(
            result["locations"][0]["physicalLocation"], {"artifactLocation": {"uri": "a%20b%23.o"}}
        )


class Example(Diffs):
    def edit_and_build(self, old: str, new: str) -> None:
        source = self.folder / "filters.cu"
        self.assertIn(old, source.read_text())
        source.write_text(source.read_text().replace(old, new))
        self.call("cmake", "--build", "build")

    def test_a_harmless_change_passes_and_spills_fail(self) -> None:
        shutil.copytree(ROOT / "examples/guarded", self.folder, dirs_exist_ok=True)
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        self.call("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.folder}/prefix")
        self.call("cmake", "--build", "build", "--target", "unchanged_baseline")
        self.assertIn("6 launches: 0 fail, 0 unknown, 6 ok", self.kernfit("check build/libfilters.a"))
        ctest = ["ctest", "--test-dir", "build", "--output-on-failure"]

        self.edit_and_build("taps = 16;", "taps = 18;")
        self.assertIn("0 tests failed out of 2", self.call(*ctest))
        compared = "baseline.json build/libfilters.a"
        self.assertEqual(self.kernels(compared, 0)["smooth"]["status"], "changed")

        self.edit_and_build("taps = 18;", "taps = 80;")
        self.assertRegex(
            self.call(*ctest, code=None), "(?s)smooth regressed.*spill stores 0 -> .*1 tests failed"
        )
        [kernel] = self.kernels(compared, 1).values()
        self.assertIn("it spills at 64 registers, the most that its launch bounds allow", kernel["causes"])
        self.assertIn("### smooth regressed", self.kernfit(f"diff {compared} --format markdown", 1))
        place = {"artifactLocation": {"uri": "filters.cu"}, "region": {"startLine": 23}}
        for call in [f"diff {compared}", "check build/libfilters.a -k smooth --grid 0"]:
            results = json.loads(self.kernfit(f"{call} --format sarif", 1))["runs"][0]["results"]
            found = [(result["level"], result["locations"][0]["physicalLocation"]) for result in results]
            self.assertEqual(found, [("error", place)] * 2)


if __name__ == "__main__":
    unittest.main()
