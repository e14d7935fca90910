"""Shows that the conformance harness catches planted faults, and that the counters read right."""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

SCRATCH = Path(tempfile.mkdtemp(prefix="tenon-harness-test-"))
os.environ["TENON_CACHE"] = str(SCRATCH / "cache")
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import counting, toolchain  # noqa: E402
from harness.conformance import judge  # noqa: E402
from harness.conformance_report import Excuse, Result, Verdict  # noqa: E402
from harness.process import check, quote  # noqa: E402
from harness.reference import Recorder, recorded  # noqa: E402
from harness.suites import signatures  # noqa: E402
from harness.toolchain import X86_64, Target  # noqa: E402
from harness.trial import Case, Fault, Subject, Tenon  # noqa: E402
from harness.workload import Workload  # noqa: E402

GREETING = 'int puts(const char*); int main(void) { puts("hello"); return 0; }'


def tearDownModule() -> None:
    shutil.rmtree(SCRATCH)


def fresh_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def case_of(name: str, text: str) -> Case:
    def record(recorder: Recorder) -> None:
        source = recorder.folder / "test.c"
        source.write_text(text)
        recorder.build(recorder.translate(source, "test.ll", ["-O2"]), "-O2")
        recorder.observe(Workload(), 10)

    def prepare() -> Subject:
        reference = recorded(name, X86_64, text, record)
        return Subject(reference, [reference.folder / "test.ll"])

    return Case(f"sample/x86_64/{name}", X86_64, prepare)


def llc_after(edit: str) -> str:
    """A compiler's script: llc, on the module as a sed expression changes it."""
    return f"sed -E '{edit}' \"$3\" | {quote(toolchain.llc())} -o \"$5\""


def outcome(case: Case, script: str, *excuses: Excuse) -> Result:
    """Judges a stand-in for Tenon, which gets the arguments `compile -O2 INPUT -o OUTPUT`."""
    folder = fresh_folder()
    compiler = folder / "compiler"
    compiler.write_text(f"#!/bin/sh\n{script}\n")
    compiler.chmod(0o755)
    return judge(case, Tenon(compiler, []), excuses, folder)


class Conformance(unittest.TestCase):
    def test_tells_each_kind_of_fault_apart(self) -> None:
        for script, label in [(llc_after(""), "passed"),
                              (llc_after("s/hello/jello/"), "wrong"),
                              (llc_after("s/ret i32 0/ret i32 3/"), "wrong"),
                              (llc_after("s/@puts/@missing/"), "unlinkable"),
                              ("echo 'test.ll:1:1: error: no' >&2; exit 1", "refused"),
                              ("exit 1", "crashed"),
                              ("exit 0", "crashed"),
                              ("kill -SEGV $$", "crashed")]:
            with self.subTest(script):
                self.assertEqual(outcome(case_of("greeting", GREETING), script).label, label)

    def test_an_exception_excuses_only_its_own_outcome(self) -> None:
        case = case_of("greeting", GREETING)
        excuse = Excuse("sample/*/greeting", Fault.REFUSED, "a reason")
        self.assertIs(outcome(case, "echo error: >&2; exit 1", excuse).verdict, Verdict.EXCUSED)
        self.assertIs(outcome(case, llc_after("s/hello/jello/"), excuse).verdict, Verdict.FAILED)

    def test_excludes_what_the_reference_fails(self) -> None:
        case = case_of("failing", "int main(void) { return 1; }")
        self.assertIs(outcome(case, llc_after("")).verdict, Verdict.EXCLUDED)

    def test_signatures_catch_a_wrong_convention(self) -> None:
        case = signatures.cases(X86_64)[0]
        self.assertEqual(outcome(case, llc_after("")).label, "passed")
        self.assertEqual(outcome(case, llc_after(r"s/byval\([^)]*\)//g")).label, "wrong")


class Counting(unittest.TestCase):
    def count_loop(self, target: Target, assembly: str) -> counting.Counts:
        folder = fresh_folder()
        source, program, raw = folder / "loop.s", folder / "loop", folder / "raw"
        source.write_text(f".globl main\n.type main, %function\nmain: {assembly}\n"
                          ".size main, . - main\n")
        check(target.link([source], program))
        check([*counting.counter(target, raw), program])
        return counting.read_counts(target, program, [raw])

    def test_counts_each_executed_instruction_once(self) -> None:
        loops = {"x86_64": "mov $100, %eax; 1: dec %eax; jne 1b; ret",
                 "aarch64": "mov w0, 100; 1: subs w0, w0, 1; b.ne 1b; ret",
                 "arm": "mov r0, #100; 1: subs r0, r0, #1; bne 1b; bx lr",
                 "riscv64": "li a0, 100; 1: addi a0, a0, -1; bnez a0, 1b; ret"}
        for name, loop in loops.items():
            with self.subTest(name):
                counts = self.count_loop(toolchain.TARGETS[name], loop)
                self.assertEqual(counts.instructions["main"], 202)

    def test_a_stack_access_is_a_push_a_pop_or_a_fixed_slot(self) -> None:
        counts = self.count_loop(X86_64, "push %rbp; mov %rsp, %rbp; xor %eax, %eax;"
                                         "mov %eax, -8(%rbp); mov -8(%rsp), %ecx;"
                                         "lea 8(%rsp), %rdx; mov (%rsp,%rax), %ecx; pop %rbp; ret")
        self.assertEqual(counts.stack_accesses["main"], 4)


if __name__ == "__main__":
    unittest.main()
