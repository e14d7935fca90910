"""The page of `explain` in Chromium, by real keys and clicks. Argument: the program `tenon`."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import Browser

TENON = str(Path(sys.argv.pop(1)).resolve())
NAMES = [f"Width{number}" for number in range(40)]
SOURCE = "\n".join([
    "volatile long cell;", "void v3(void);", "void crowded(int turns) {", "  while (turns--) {",
    *(f"    long {name} = cell;" for name in NAMES), "    v3();",
    *(f"    cell = {name};" for name in NAMES), "  }", "}", ""])
IS_IN_SIGHT = """(node) => {
    const box = node.getBoundingClientRect();
    const frame = node.closest('.scroller').getBoundingClientRect();
    return box.top >= Math.max(frame.top, 0)
        && box.bottom <= Math.min(frame.bottom, innerHeight) + 1
        && box.left >= frame.left - 1 && box.left + 100 < frame.right }"""


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()
        (cls.folder / "p.c").write_text(SOURCE)
        subprocess.run([TENON, "explain", "p.c", "--function", "crowded", "--html", "e.html",
                        "--target", "x86_64,aarch64,arm"],
                       cwd=cls.folder, check=True, stdout=subprocess.DEVNULL)
        cls.browser = Browser(cls.folder)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self, width=1400):
        self.browser.call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                          deviceScaleFactor=1, mobile=False)
        self.browser.open(self.folder / "e.html")
        self.ask = self.browser.evaluate

    def open(self, view):
        self.browser.click(f"document.querySelector('nav [value={view}]')")

    def focus(self):
        return self.ask("document.activeElement.ariaLabel ?? document.activeElement.textContent")

    def tab_to(self, start):
        for _ in range(200):
            self.browser.press("Tab")
            is_inside = self.ask("document.activeElement != document.body")
            if is_inside and self.focus().startswith(start):
                return
        self.fail(f"Tab never reaches {start}")

    def in_sight(self, selector):
        return self.ask(f"all('{selector}').some({IS_IN_SIGHT})")

    def test_the_keyboard_leads_from_a_reload_to_its_value_and_back(self):
        self.tab_to("Code")
        self.browser.press("Enter")
        self.assertEqual(self.focus(), "Code")
        self.tab_to("Assembly")
        while "restore" not in self.ask("all('.current')[0]?.textContent ?? ''"):
            self.browser.press("ArrowDown")
        self.assertTrue(self.in_sight(".current"))
        self.assertTrue(self.in_sight("[data-key=source].linked"))
        self.browser.press("Enter")
        self.assertRegex(self.ask("all('.story')[0].textContent"), r"v\d+ \(\w+\).*In .*slot\d")
        self.tab_to("Close")
        self.browser.press("Enter")
        self.assertEqual(self.focus(), "Assembly")

    def test_controls_keep_the_focus_when_clicked(self):
        self.open("code")
        self.assertEqual(self.focus(), "Code")
        self.browser.click("all('#options input')[1]")
        self.assertTrue(self.ask("document.activeElement === all('#options input')[1]"))
        self.ask("all('select')[0].value = 2; all('select')[0].dispatchEvent(new Event('change'))")
        self.assertEqual(self.focus(), "Configuration")

    def test_each_store_and_load_names_its_value_and_leads_to_its_assembly(self):
        self.open("code")
        self.browser.click("all('#options input')[2]")
        found = self.ask("""all('[data-key=machine]')
            .filter((line) => /caller|spill|reload/.test(line.textContent))
            .map((line) => {
                line.click();
                const there = all('[data-key=assembly].linked', line.closest('.pane'));
                return /\\(\\w+\\)/.test(line.textContent)
                    && there.some((each) => /sp|%rbp/.test(each.textContent))
            })""")
        self.assertGreater(len(found), 100)
        self.assertTrue(all(found))

    def test_next_shows_each_move_in_its_own_pane_and_says_which(self):
        for width in (1400, 400):
            for view in ("code", "intervals", "reasons"):
                self.setUp(width)
                self.open("reasons")
                self.browser.click("all('.pane:last-child .reasons a')[0]")
                self.open(view)
                for number in (1, 2):
                    self.browser.click("all('.buttons button')[1]")
                    line = ".pane:last-child .linked:not([data-key=source])"
                    self.assertTrue(self.in_sight(line), (width, view))
                    status = self.ask("all('[role=status]')[0].textContent")
                    self.assertRegex(status, f"^{number} of")
                    self.assertRegex(self.focus(), "^Next")

    def test_another_view_keeps_the_place(self):
        self.open("code")
        self.browser.click("all('[data-key=assembly]')"
                           ".find((line) => /v3/.test(line.firstChild.data))")
        for view in ("frame", "intervals", "reasons", "code"):
            self.open(view)
        self.assertTrue(self.in_sight("[data-key=assembly].linked"))
        self.open("intervals")
        self.assertIn("v3", self.ask("all('.linked').map((line) => line.textContent).join()"))
        self.ask("all('.scroller')[1].scrollTop = 1e6")
        self.open("code")
        self.assertGreater(self.ask("all('.scroller').at(-1).scrollTop"), 500)

    def test_the_filter_ignores_case_and_finds_slots(self):
        self.open("reasons")
        for wanted in ("wIDTH39)", "SLOT7"):
            self.ask(f"Object.assign(all('[type=search]')[0], {{value: '{wanted}'}}).oninput()")
            shown = ".pane:first-child .reasons tbody tr:not([hidden])"
            self.assertEqual(self.ask(f"all('{shown}').length"), 1)

    def test_a_function_with_a_values_name_is_no_link(self):
        self.assertTrue(self.ask("explanations[0].storyOf.has(3)"))
        self.open("reasons")
        texts = "all('.reasons li').flatMap((li) => [...li.childNodes].map((n) => n.data ?? ''))"
        self.assertTrue(any("a call of v3 " in text for text in self.ask(texts)))
        self.open("intervals")
        self.assertEqual(self.ask("""all('.line')
            .filter((line) => /^(call|k?bl)/i.test(line.textContent))
            .map((line) => all('a', line).length)"""), [0, 0])

    def test_each_view_fits_400_pixels(self):
        self.setUp(400)
        for view in ("frame", "code", "intervals", "reasons"):
            self.open(view)
            self.assertEqual(self.ask("""[document.documentElement, ...all('.sheet')]
                .filter((node) => node.scrollWidth > node.clientWidth).length"""), 0, view)
            self.assertTrue(self.ask("""all('.scroller')
                .every((node) => node.clientWidth > 350 && node.clientHeight > 200)"""), view)


unittest.main()
