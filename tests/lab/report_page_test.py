"""The report's page in Chromium: keyboard, export and print. Argument: the program `tenon`."""

import base64
import json
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from browser import CONTROL, Browser

TENON = str(Path(sys.argv.pop(1)).resolve())
SYMBOL = "=</script><b id=bold>_%&"
PROGRAMS = ["<i>&'one", *(f"a-long-name-{number}" for number in range(9))]
SOURCE = f"""
static int fib(int) __asm__("{SYMBOL}");
__attribute__((noinline)) static int fib(int n) {{
  return n < 2 ? n : (fib(n - 1) * 3 ^ fib(n - 2)) * n + (fib(n - 3) ^ n);
}}
int main(int argc, char** argv) {{ return fib(argc + 6) == 0; }}
"""
SWEEP = ["sweep", "--suite", "a suite.toml", "-g", "--callee-saved", "0..2", "--noise-seeds", "1",
         "--ignore-lines", "it's $late", "--html", "r.html", "--json", "r.json",
         "--export", "files", "--diff", "callee-saved=0,callee-saved=1"]
# A4, less Chromium's margins, in CSS pixels.
PAPER_WIDTH = 718


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()
        (cls.folder / "p.c").write_text(SOURCE)
        (cls.folder / "a suite.toml").write_text("".join(
            f'[[program]]\nname = "{name}"\nsources = ["p.c"]\nargs = {["x"] * number}\n'
            for number, name in enumerate(PROGRAMS)))
        cls.tenon(*SWEEP)
        cls.browser = Browser(cls.folder)
        cls.addClassCleanup(cls.browser.close)

    @classmethod
    def tenon(cls, *arguments):
        subprocess.run([TENON, *arguments], cwd=cls.folder, check=True, stdin=subprocess.DEVNULL,
                       stdout=subprocess.DEVNULL)

    def setUp(self):
        self.browser.open(self.folder / "r.html")
        self.evaluate = self.browser.evaluate

    def choose(self, menu, value):
        self.evaluate(f"{{ const menu = document.getElementsByName('{menu}')[0];"
                      f"menu.value = {json.dumps(value)}; menu.onchange() }}")

    def test_headline_gives_margin_and_cause_and_names_stay_text(self):
        self.assertRegex(self.evaluate("all('.headline')[0].innerText"),
                         r"(?s)Least frame traffic: .*\d% less than .*The main cause is calle")
        self.assertEqual(shlex.split(self.evaluate("all('#command')[0].textContent")),
                         ["tenon", *SWEEP])
        self.choose("To", "callee-saved=0")
        self.assertIn(SYMBOL, self.evaluate("all('td').map((cell) => cell.textContent)"))
        self.assertEqual(self.evaluate("all('#bold, i').length"), 0)

    def test_bars_are_as_tall_as_the_means(self):
        rows = json.loads((self.folder / "r.json").read_text())["summary"][0]["configurations"]
        means = [row["means"]["frame_traffic"]["per_1000"]["mean"] for row in rows[1:]]
        heights = self.evaluate("""all('g', all('svg')[0]).map((bar) =>
            all('path[fill]', bar).reduce((sum, part) => sum + part.getBBox().height, 0))""")
        for height, mean in zip(heights, means, strict=True):
            self.assertAlmostEqual(height / heights[0], mean / means[0], delta=0.01)

    def test_tab_reaches_every_control_in_order(self):
        count = self.evaluate("(window.controls = all('select, button')).length")
        reached = []
        for _ in range(2 * count):
            self.browser.press("Tab")
            reached.append(self.evaluate("controls.indexOf(document.activeElement)"))
        self.assertEqual([each for each in reached if each >= 0][:count], list(range(count)))

    def test_arrows_change_a_menu_which_keeps_the_focus(self):
        self.browser.press("Tab")
        self.browser.press("ArrowDown")
        self.assertIn("Least instructions", self.evaluate("all('.headline')[0].innerText"))
        self.assertEqual(self.evaluate("document.activeElement.name"), "Show")

    def test_control_c_copies_what_is_selected(self):
        self.browser.click("all('#details td')[0]")
        self.evaluate("getSelection().selectAllChildren(all('#details td')[0]);"
                      "document.oncopy = () => { window.copied = String(getSelection()) }")
        self.browser.press("c", CONTROL)
        self.assertEqual(self.evaluate("window.copied"), "platform")

    def test_a_click_on_a_bar_compares_its_configuration(self):
        self.browser.click("all('g path', all('svg')[3])[0]")
        self.assertIn(f"of {PROGRAMS[2]} on x86_64 by function, from platform to callee-saved=0",
                      self.evaluate("all('#details')[0].innerText"))

    def test_each_export_is_the_file_that_the_command_line_writes(self):
        self.choose("From", "callee-saved=0")
        self.choose("To", "callee-saved=1")
        names = []
        for number in range(self.evaluate("all('button').length")):
            if number % 8 == 0:  # Chromium drops downloads that come in a long burst.
                self.setUp()
                self.choose("From", "callee-saved=0")
                self.choose("To", "callee-saved=1")
            self.evaluate(f"all('button')[{number}].focus()")
            self.browser.press("Enter")
            name, contents = self.browser.download()
            self.assertEqual(contents, (self.folder / "files" / name).read_bytes(), name)
            names.append(name)
        self.assertEqual(len(set(names)), 1 + len(PROGRAMS) + 2 * 6)
        words = list(ElementTree.parse(self.folder / "files" / names[0]).getroot().itertext())
        for label in ("Callee saves", "Platform", "callee-saved registers",
                      "values for each 1,000 instructions"):
            self.assertIn(label, words)

    def test_printing_cuts_nothing_off(self):
        visible = "all('td, th, svg, h3, p').filter((node) => node.checkVisibility())"
        texts = f"{visible}.map((node) => node.textContent)"
        on_screen = set(self.evaluate(texts))
        self.addCleanup(self.browser.call, "Emulation.setEmulatedMedia", media="")
        self.addCleanup(self.browser.call, "Emulation.clearDeviceMetricsOverride")
        self.browser.call("Emulation.setDeviceMetricsOverride", width=PAPER_WIDTH, height=1000,
                          deviceScaleFactor=1, mobile=False)
        overflows = (f"{visible}.filter((node) => node.getBoundingClientRect().right >"
                     f" {PAPER_WIDTH}).length")
        self.assertGreater(self.evaluate(overflows), 0, "or no table is wide enough to tell")
        self.browser.call("Emulation.setEmulatedMedia", media="print")
        self.assertEqual(self.evaluate(overflows), 0)
        self.assertEqual(set(self.evaluate(texts)), on_screen)
        paper = base64.b64decode(self.browser.call("Page.printToPDF")["data"])
        self.assertGreater(paper.count(b"/Type /Page\n"), 1)

    def test_no_view_of_a_crossed_sweep_is_empty(self):
        self.tenon("sweep", "p.c", "--target", "x86_64,arm", "--callee-saved", "0,max", "--leaf",
                   "on,off", "--arg-registers", "max,1", "--noise-seeds", "0", "--html", "c.html")
        self.browser.open(self.folder / "c.html")
        bars = self.evaluate("""all('[name=Against]').flatMap((menu) => [...menu.options].map(
            ({value}) => {
              menu.value = value;
              menu.onchange();
              return all('g:has(path)', menu.closest('section')).length;
            }))""")
        self.assertEqual(sorted(bars), [2] * 24 + [9] * 2)


if __name__ == "__main__":
    unittest.main()
