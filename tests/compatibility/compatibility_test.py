"""The last release's examples run, and the files that it stored open whole.

The arguments are the compiler, the folder of the built examples, and then any of unittest's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
TENON, PROGRAMS = (Path(each).resolve() for each in sys.argv[1:3])
COLLECTOR = HERE / "examples/collector"
TALLY = "________ 9 3 16 3112 1\n"


class Workspace(unittest.TestCase):
    """Each test runs in a copy of stored/."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(HERE / "stored", self.folder, dirs_exist_ok=True)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def output(self, *command: str | Path, text: str | None = None) -> str:
        """The command must succeed without a warning."""
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="latin-1",
                              input=text or self.read("input.txt"),
                              env={**os.environ, "XDG_CACHE_HOME": str(self.folder)})
        self.assertEqual(done.returncode, 0, f"{command}: {done.stderr}")
        self.assertNotIn("warning", done.stderr)
        return done.stdout

    def tenon(self, words: str, *more: str | Path) -> str:
        return self.output(TENON, *words.split(), *more)


class Examples(Workspace):
    def run_with(self, example: str, options: str) -> str:
        return self.output(PROGRAMS / example, "run", "tally.tn", "--verify", *options.split())

    def test_the_calculator_computes(self) -> None:
        lines = "fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2)\nfib(20)\n"
        self.assertEqual(self.output(PROGRAMS / "calculator", text=lines), "6765\n")

    def test_the_allocators_and_the_save_policies_give_right_code(self) -> None:
        self.assertEqual(self.run_with("priority", "--regalloc priority --registers 5"), TALLY)
        self.assertEqual(self.run_with("busiest", "--regalloc busiest --registers 5"), TALLY)
        for policy in ("lazy", "once"):
            self.assertEqual(self.run_with("policies", f"--saves {policy}"), TALLY)

    def test_the_manuals_programs_and_fragments_run(self) -> None:
        self.output(PROGRAMS / "square")
        printed = self.run_with("fragments", "--regalloc mine --saves lazy --unroll on")
        self.assertIn("square 49, counter 42\n", printed)
        self.assertIn(TALLY, printed)


class StoredFiles(Workspace):
    def assert_holds(self, new: object, old: object, path: str = "") -> None:
        """JSON may gain keys, and nothing else may change."""
        if isinstance(old, dict) and isinstance(new, dict):
            for key, value in old.items():
                self.assertIn(key, new, path)
                self.assert_holds(new[key], value, f"{path}/{key}")
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for index, value in enumerate(old):
                self.assert_holds(new[index], value, f"{path}/{index}")
        else:
            self.assertEqual(new, old, path)

    def test_ir_prints_as_it_did(self) -> None:
        printed = "every_construct.printed.tn"
        self.assertEqual(self.tenon(f"compile {printed} -g --emit ir"), self.read(printed))
        self.assertEqual(self.tenon("compile every_construct.tn --emit ir"),
                         self.tenon(f"compile {printed} --emit ir"))
        self.assertEqual(self.tenon("compile tally.tn --emit ir"), self.read("tally.tn"))

    def test_ir_runs(self) -> None:
        for name, printed in {"tally": TALLY, "man_or_boy": "-67\n",
                              "structs": "midpoint (1.5, 4.0)\n17 = 5 * 3 + 2\n",
                              "tail_calls": "1000001 is odd\n"}.items():
            self.assertEqual(self.tenon(f"run {name}.tn --verify"), printed)

    def test_conventions_are_obeyed(self) -> None:
        def code(convention: str) -> str:
            return self.tenon("compile lua.tn --whole-program --emit asm --convention", convention)

        # Two of the files name functions of Lua.
        renamed = self.read("tally.tn").replace("@kind", "@luaH_getshortstr")
        (self.folder / "lua.tn").write_text(renamed.replace("@total", "@luaV_execute"))
        for name in ("manual.toml", "lua_hybrid.toml", "stack_arguments.toml"):
            self.assertEqual(self.tenon(f"run lua.tn --verify --convention {name}"), TALLY)
            self.assertNotEqual(code(name), code("platform"))
        self.assertEqual(code("tuned.toml"), code("platform"))

    def test_a_suite_runs_the_same_programs_on_the_same_input(self) -> None:
        def outputs(report: str) -> list[object]:
            return [(each["program"], each["output_digests"])
                    for each in json.loads(report)["results"]]

        report = self.tenon("compare --suite suite.toml --convention caller-save --noise-seeds 0"
                            " --json -")
        self.assertEqual(outputs(report), outputs(self.read("compare.json")))

    def test_a_profile_gives_the_code_that_a_new_one_gives(self) -> None:
        for name in ("tally.ll", "tally.tn", "man_or_boy.tn", "primes.tig"):
            with self.subTest(name):
                self.tenon(f"merge {name}.profile --profile-out merged")
                self.assertEqual(self.read("merged"), self.read(f"{name}.profile"))
                self.tenon(f"stats {name} --profile-out new")
                build = f"compile {name} --emit asm"
                trained = self.tenon(f"{build} --profile {name}.profile")
                self.assertNotEqual(trained, self.tenon(build))
                # Tiger's runtime has gained functions, of which only a new profile knows.
                if not name.endswith(".tig"):
                    self.assertEqual(trained, self.tenon(f"{build} --profile new"))

    def test_a_report_keeps_every_value(self) -> None:
        self.assert_holds(json.loads(self.tenon("merge compare.json --json -")),
                          json.loads(self.read("compare.json")))
        self.assert_holds(json.loads(self.tenon("merge tune.json --json -"))["results"],
                          json.loads(self.read("tune.json"))["results"])

    def test_shards_merge(self) -> None:
        merged = json.loads(self.tenon("merge shard-1.json shard-2.json --json -"))["results"]
        self.assertEqual(len(merged), 3)
        for shard in ("shard-1.json", "shard-2.json"):
            for result in json.loads(self.read(shard))["results"]:
                self.assert_holds(merged[result["number"]], result)

    def test_todays_walker_reads_its_stack_maps(self) -> None:
        for target in ("x86_64", "arm"):
            self.assertEqual(self.tenon(f"run lists.{target}.s --target {target}",
                                        COLLECTOR / "runtime.c", "-I", HERE.parents[1] / "frames"),
                             "1055 5050\n")

    def test_its_walker_reads_todays_stack_maps(self) -> None:
        for name, printed in {"lists.tn": "1055 5050\n", "closures.tn": "5050 165\n"}.items():
            self.assertEqual(self.tenon("run --target all --verify -I .", COLLECTOR / name,
                                        COLLECTOR / "runtime.c"), printed)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
