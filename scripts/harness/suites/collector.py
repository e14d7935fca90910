"""Stack maps: programs that collect at every allocation, each under random compiler options.

A case is a random Tiger program, and references.tn with the example's collector in C.
"""

import random
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import cache
from ..random_tiger import ProgramWriter
from ..reference import Recorder, Reference, recorded
from ..toolchain import Target
from ..trial import Case, Subject, Trial
from .conventions import UnderRandomConvention

CASES = 300
QUICK_CASES = 6
RUN_CPU_SECONDS = 1
REFERENCES = cache.CHECKOUT / "conformance/references.tn"
RUNTIME = cache.CHECKOUT / "examples/collector/runtime.c"
WALKER = cache.CHECKOUT / "frames/stack_walker.h"

# Cases take these in turn; the last stands for a random convention file.
CONVENTIONS = ("callee-save", "per-function", "caller-save", "auto", "split:3", None)
KNOBS = (
    ("--regalloc", ["linear-scan"] * 4 + ["classic", "coloring", "stack"]),
    ("--nesting", ["auto", "static-link", "display", "lift", "closure"]),
    ("--locals", ["stack"] * 4 + ["static"]),
)
# A random convention chooses these for itself.
KNOBS_OF_CONVENTIONS = (
    ("--saves", ["dataflow", "dataflow", "simple"]),
    ("--frame-pointer", ["auto"] * 4 + ["always"]),
    ("--interprocedural", ["on", "on", "off"]),
)


def random_flags(seed: str, convention: str | None) -> list[str]:
    chooser = random.Random(seed)
    knobs = KNOBS if convention is None else KNOBS + KNOBS_OF_CONVENTIONS
    flags = [f"{option}={chooser.choice(values)}" for option, values in knobs]
    if convention is not None:
        flags += [f"--convention={convention}", *["--whole-program"] * chooser.randrange(2)]
        flags += [f"--registers={chooser.randint(5, 9)}"] * (chooser.random() < 0.4)
    return [*flags, chooser.choice(["-O2"] * 4 + ["-O0"])]


@dataclass(frozen=True)
class UnderRandomOptions(UnderRandomConvention):
    convention: str | None = None

    def attempt(self, trial: Trial) -> None:
        flags = [*trial.tenon.flags, f"--target={trial.target.name}",
                 *random_flags(self.seed, self.convention)]
        trial.tenon = replace(trial.tenon, flags=flags)
        launcher = ("env", "TIGER_GC_STRESS=1", *trial.target.emulator)
        trial.target = replace(trial.target, emulator=launcher)
        if self.convention is None:
            return super().attempt(trial)
        for subject in (self, *self.others):
            Subject.attempt(subject, trial)


def prepare_references(target: Target) -> Subject:
    def record(recorder: Recorder) -> None:
        recorder.compile_with_gcc(RUNTIME, "runtime.o", ["-O2", f"-I{WALKER.parent}"])
        recorder.expect([], b"all is well\n", RUN_CPU_SECONDS)

    recipe = [cache.file_digest(file) for file in (RUNTIME, WALKER)]
    reference = recorded(f"collector/{target.name}/references", target, recipe, record)
    return Subject(reference, [REFERENCES], [reference.folder / "runtime.o"])


def record_program(number: int, target: Target) -> Reference:
    def record(recorder: Recorder) -> None:
        sys.setrecursionlimit(20000)
        text, output = ProgramWriter(str(number), target.pointer_bits).write()
        (recorder.folder / "random.tig").write_text(text)
        recorder.expect([], output.encode(), RUN_CPU_SECONDS)

    recipe = cache.file_digest(Path(__file__).parent.parent / "random_tiger.py")
    return recorded(f"collector/{target.name}/{number:03}", target, recipe, record)


def prepare(number: int, target: Target) -> Subject:
    reference = record_program(number, target)
    return UnderRandomOptions(reference, [reference.folder / "random.tig"],
                              seed=f"{target.name}/{number}", others=[prepare_references(target)],
                              convention=CONVENTIONS[number % len(CONVENTIONS)])


def cases(target: Target) -> list[Case]:
    return [Case(f"collector/{target.name}/{number:03}", target, partial(prepare, number, target))
            for number in range(CASES)]


def quick_cases(target: Target) -> list[Case]:
    return cases(target)[:QUICK_CASES]
