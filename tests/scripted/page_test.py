"""Uses the HTML pages in Chromium, with a mouse and a keyboard."""

import csv
import html
import io
import json
import re
import unittest
from pathlib import Path

from browser import Browser
from workshop import BUILD, KERNFIT, ROOT, Workshop, ptxas_log

LINKED: list[str | Path] = [
    *sorted((ROOT / "examples" / "linked_callee").glob("*.cu")),
    "--nvcc-flags=-rdc=true",
    "--gpu=rtx3080",
]
FIRST_CELLS = ".rows .row > :first-child"


class PageTest(Workshop):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *arguments: str | Path, code: int = 0) -> Browser:
        self.call(KERNFIT, *arguments, "-o", "page.html", code=code)
        return self.look()

    def look(self) -> Browser:
        self.browser.open(self.folder / "page.html")
        self.addCleanup(lambda: self.assertEqual(self.browser.problems(), []))
        self.assertEqual(self.browser.problems(), [])
        return self.browser

    def open_log(self, kernels: int, *options: str) -> Browser:
        (self.folder / "build.log").write_text(ptxas_log([f"k{i}" for i in range(kernels)]))
        return self.open("report", "build.log", *options)


class Tables(PageTest):
    def test_fifty_thousand_rows_are_all_there_and_few_are_drawn(self) -> None:
        page = self.open_log(50_000)
        self.assertEqual(page.texts(".count"), ["50,000 rows"])
        page.click(".titles button", "kernel")
        self.assertEqual(page.texts(FIRST_CELLS)[:3], ["k0", "k1", "k2"])
        page.value("document.querySelector('.grid').scrollTop = 1e9")
        page.settle()
        self.assertEqual(page.texts(FIRST_CELLS)[-1], "k49999")
        self.assertLess(len(page.texts(".row")), 100)
        page.click(".row", "k49998")
        self.assertEqual(page.texts(".details h2"), ["k49998 on sm_86"])

        page.filter("K4321 SM_86")
        self.assertEqual(page.texts(".count"), ["11 of 50,000 rows"])
        page.filter("k4")
        page.click(".tag", "50 with spills")
        self.assertEqual(page.texts(FIRST_CELLS), ["k4000"] + [f"k4{i}000" for i in range(10)])
        page.filter("nothing")
        self.assertEqual(page.texts(".rows .row, .details h2"), [])

    def test_figures_sort_as_numbers_and_a_third_click_restores_the_order(self) -> None:
        page = self.open_log(30)
        first_order = page.texts(FIRST_CELLS)
        for expected in ([f"k{i}" for i in reversed(range(30))], [f"k{i}" for i in range(30)], first_order):
            page.click(".titles button", "shared")
            self.assertEqual(page.texts(FIRST_CELLS), expected)

    def test_arrow_keys_choose_rows_and_keep_them_in_view(self) -> None:
        page = self.open_log(300, "--sort=registers")
        names = page.texts(FIRST_CELLS)
        page.click(".rows .row")
        for _ in range(25):
            page.call("Input.dispatchKeyEvent", type="keyDown", key="ArrowDown")
        self.assertEqual(page.texts(".details h2"), [f"{names[25]} on sm_86"])
        bottom = "document.querySelector('{}').getBoundingClientRect().bottom".format
        self.assertAlmostEqual(
            page.value(bottom("[aria-selected=true]")), page.value(bottom(".grid")), delta=1
        )

    def test_rows_left_out_are_counted(self) -> None:
        page = self.open_log(30, "--top=4")
        self.assertEqual(len(page.texts(FIRST_CELLS)), 4)
        self.assertIn("--top leaves out 26 rows.", page.texts("p"))

    def test_a_named_format_wins_over_the_ending(self) -> None:
        self.call(KERNFIT, "gpus", "-o", "gpus.html", "--format=json")
        self.assertEqual(json.loads((self.folder / "gpus.html").read_text())["schema"], 1)

    def test_a_command_without_pictures_shows_its_document(self) -> None:
        page = self.open("gpus")
        page.filter("sm_86")
        self.assertEqual(page.texts(FIRST_CELLS), ["sm_86"])
        page = self.open("check", *LINKED, "--block=1024", "-k", "render_called", code=1)
        self.assertIn("FAILS", page.texts(".card h2.bad")[0])

    def test_the_page_follows_the_colour_scheme_and_fits_a_phone(self) -> None:
        page = self.open_log(30)
        for scheme, is_dark in (("light", False), ("dark", True)):
            page.open(self.folder / "page.html", scheme, width=400)
            red = int(re.findall(r"\d+", page.value("getComputedStyle(document.body).backgroundColor"))[0])
            self.assertEqual(red < 128, is_dark)
            self.assertEqual(page.value("document.documentElement.scrollWidth"), 400)


class Pictures(PageTest):
    def test_plots_mark_the_kernel_and_say_what_the_next_step_gives(self) -> None:
        page = self.open("report", *LINKED)
        page.click(".row", "render_called")
        self.assertEqual(
            page.texts(".reading"),
            ["172 a thread: 17%, 8 warps", "256 threads: 17%, 8 warps", "0 bytes: 17%, 8 warps"],
        )
        on_curve = """[...document.querySelectorAll('.point')].map(point => point.parentNode
            .querySelector('.curve')
            .isPointInStroke(new DOMPoint(point.cx.baseVal.value, point.cy.baseVal.value)))"""
        self.assertEqual(page.value(on_curve), [True] * 3)
        page.point_at(".plot:nth-child(1) svg", share=0.6)
        self.assertEqual(page.texts(".reading")[0], "168 a thread: 25%, 12 warps")
        page.point_at(".plot:nth-child(2) svg", share=0.9)
        self.assertIn("no launch", page.texts(".reading")[1])

    def test_the_call_tree_marks_the_function_to_blame(self) -> None:
        page = self.open("explain", *LINKED, "--no-live-registers")
        page.click(".row", "render_wrapped")
        self.assertEqual(page.texts(".blamed > .call > b"), ["render_wrapped", "shade_wrapped", "shade_call"])
        self.assertEqual(page.texts(".tree ul ul .call:has(.topic-registers) > b"), ["shade_call"])

    def test_the_stack_is_drawn_to_scale_and_the_source_is_annotated(self) -> None:
        arguments: list[str | Path] = [
            "explain",
            ROOT / "tests/cases/explain/causes.cu",
            "-k",
            "mixed",
            "--gpu=sm_86",
        ]
        kernel = json.loads(self.call(KERNFIT, *arguments, "--format=json"))["kernels"][0]
        page = self.open(*arguments)
        widths = page.value("[...document.querySelectorAll('.piece')].map(piece => piece.offsetWidth)")
        for width, part in zip(widths, kernel["stack_parts"], strict=True):
            self.assertAlmostEqual(width / sum(widths), part["bytes"] / kernel["stack"], delta=0.005)
        self.assertIn("inner", page.texts(".piece b"))
        self.assertIn("6  float inner[6];inner takes 24 bytes of stack", page.texts(".noted"))
        self.assertTrue(any("registers live" in note for note in page.texts(".source .badge")))

    def test_variants_are_drawn_by_time(self) -> None:
        (self.folder / "page.html").write_text(self.call(BUILD / "tuned_page"))
        page = self.look()

        def bar(role: str) -> float:
            return float(page.value(f"document.querySelector('.role-{role} .bar').offsetWidth"))

        self.assertAlmostEqual(bar("chosen") / bar("unchanged"), 0.8, delta=0.01)
        self.assertAlmostEqual(bar("barred") / bar("unchanged"), 0.5, delta=0.01)
        self.assertEqual(page.texts(".ranked.role-chosen code"), ["<b>best</b>"])
        page.point_at(".variant.role-chosen")
        self.assertRegex(page.texts(".pointed")[0], r"^<b>best</b>: .* 1.25x .*, 80 registers$")
        page.point_at(".variant:has(polygon)")
        self.assertIn("40 registers", page.texts(".pointed")[0])
        # A variant with the wrong output is listed, but its time means nothing.
        self.assertNotIn("wrong", page.texts(".ranked code"))
        self.assertIn("wrong", page.texts(FIRST_CELLS))


class Differences(PageTest):
    def open_diff(self, old: list[str], new: list[str], code: int) -> Browser:
        (self.folder / "old.log").write_text(ptxas_log(old))
        (self.folder / "new.log").write_text(ptxas_log(new))
        return self.open("diff", "old.log", "new.log", code=code)

    def test_each_change_is_counted_and_shown_beside_the_old_figures(self) -> None:
        old = [f"k{i}" for i in range(120)]
        page = self.open_diff(old, ["k0", "k119", *old[2:110], *(f"new{i}" for i in range(9)), "k1"], code=1)
        self.assertEqual(page.texts("main > h2.bad"), ["k1 regressed"])
        counts = ["regressed1", "added9", "removed9", "improved1", "unchanged109"]
        self.assertEqual(page.texts("main > .tiles .tile"), counts)
        self.assertIn("registers135was 17", page.texts(".details .tile"))
        heights = "[...document.querySelectorAll('{}')].map(point => point.cy.baseVal.value)".format
        for earlier, now in zip(page.value(heights(".earlier")), page.value(heights(".point")), strict=True):
            self.assertLess(earlier, now)
        self.assertTrue(
            page.value(
                "[...document.querySelectorAll('.row > div')].every(n => n.scrollWidth == n.clientWidth)"
            )
        )

        page.click(".tag", "removed")
        self.assertCountEqual(page.texts(FIRST_CELLS), old[110:119])
        self.assertEqual(len(page.texts(".point")), 3)
        self.assertEqual(page.texts(".earlier"), [])

    def test_an_unchanged_build_has_no_table(self) -> None:
        page = self.open_diff(["k"], ["k"], code=0)
        self.assertEqual(page.texts("h2.good, .row"), ["No kernel changed"])


class HostileNames(PageTest):
    NAMES = [
        "</script><script>alert(1)</script>",
        "<!--<script><img src=x onerror=alert(1)>",
        '=HYPERLINK("x"),1',
        "@team #12 [a](b) ![c](d) *e* `f` |g|",
        "-2+3;=4\t=5",
        "\x1b[2J\x07\r\n# title",
        "\u202egnp.exe \x9b2J",
        "a\\|b&lt; www.example.com",
    ]
    SHOWN = [*NAMES[:4], "-2+3;=4\\x09=5", "\\x1b[2J\\x07\\x0d\\x0a# title", "?gnp.exe ?2J", NAMES[7]]
    FILE = "=1+1 <b>\x1b[31m|.cubin"
    SHOWN_FILE = "=1+1 <b>\\x1b[31m|.cubin"
    SOURCE_LINE = "  float t[9]; // </script><img src=x onerror=alert(1)>"

    def setUp(self) -> None:
        super().setUp()
        # nvcc takes no such names, so they go over others of the same length.
        stand_ins = [chr(ord("A") + i) * len(name.encode()) for i, name in enumerate(self.NAMES)]
        body = f"(float* p) {{\n{self.SOURCE_LINE}\nt[int(p[0])] = p[1]; p[2] = t[int(p[3])]; }}\n"
        (self.folder / "k.cu").write_text("".join(f'extern "C" __global__ void {n}{body}' for n in stand_ins))
        self.call("nvcc", "-arch=sm_86", "-lineinfo", "-cubin", "k.cu")
        cubin = (self.folder / "k.cubin").read_bytes()
        for stand_in, name in zip(stand_ins, self.NAMES, strict=True):
            cubin = cubin.replace(stand_in.encode(), name.encode())
        (self.folder / self.FILE).write_bytes(cubin)
        # Tables cut a kernel's name down as if it were C++, but show paths whole.
        paths = [f"./{name}" for name in self.NAMES]
        self.commands = [
            ["explain", "--no-live-registers", *paths],
            ["check", "--block=32", *paths],
            ["diff", "--fail-on=none", "k.cubin", paths[3]],
            ["diff", "--fail-on=none", paths[5], "k.cubin"],
            ["report", *paths],
        ]
        for path in paths:
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(cubin)

    def test_html(self) -> None:
        for command in ("report", "explain"):
            page = self.open(command, self.FILE)
            self.assertEqual(page.texts(".subject"), [self.SHOWN_FILE])
            seen = []
            for row in range(len(self.NAMES)):
                page.click(f".choosable .rows .row:nth-child({row + 1})")
                seen += page.texts("dd") + page.value(
                    "[...document.querySelectorAll('.call')].map(n => n.title)"
                )
                self.assertEqual(page.texts("img, script, a"), [])
            self.assertLessEqual(set(self.SHOWN), set(seen))
        self.assertIn(self.SOURCE_LINE, page.texts(".source code"))
        page = self.open("diff", "--fail-on=none", "k.cubin", self.FILE)
        page.click(".tag", "added")
        self.assertEqual(page.texts("img, script, a"), [])
        self.assertIn(page.texts("dd")[-1], self.SHOWN)

    def test_markdown(self) -> None:
        for command in self.commands:
            markdown = self.call(KERNFIT, *command, "--all", "--format=markdown")
            extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
            rendered = self.call("cmark-gfm", "--unsafe", *extensions, stdin=markdown)
            own_tags = set("table thead tbody tr th td code p ul li strong br h3".split())
            self.assertLessEqual(set(re.findall(r"<(\w+)", rendered)), own_tags)
            self.assertNotRegex(re.sub("<code>.*?</code>", "", rendered), r"@team|#12")
        text = html.unescape(re.sub("<[^>]*>", "", rendered))
        for name in self.SHOWN:
            self.assertIn(name, text)

    def test_csv(self) -> None:
        rows = list(csv.DictReader(io.StringIO(self.call(KERNFIT, self.FILE, "--format=csv"), newline="")))
        defused = [("'" if name[0] in "=@-" else "") + name.replace(";=", ";'=") for name in self.SHOWN]
        self.assertCountEqual([row["name"] for row in rows], defused)
        self.assertEqual({row["input"] for row in rows}, {"'" + self.SHOWN_FILE})

    def test_terminal(self) -> None:
        for command in self.commands:
            text = self.call(KERNFIT, *command, "--all")
            rows = self.call(KERNFIT, *command, "--format=csv")
            self.assertTrue((text + rows).replace("\n", "").isprintable())
        for name in self.SHOWN:
            self.assertIn(name, text)
        self.assertTrue(self.call(KERNFIT, "missing" + self.FILE, code=2).strip().isprintable())


if __name__ == "__main__":
    unittest.main()
