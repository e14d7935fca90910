"""Stack maps: programs that collect at every allocation, each under random compiler options.

A case is a random Tiger program, and references.tn with the example's collector in C.
"""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import cache
from ..random_tiger import ProgramWriter
from ..reference import Recorder, Reference, recorded
from ..toolchain import Target
from ..trial import Case, Subject, Trial
from .random_options import UnderRandomOptions

CASES = 300
QUICK_CASES = 6
RUN_CPU_SECONDS = 1
REFERENCES = cache.CHECKOUT / "tests/conformance/references.tn"
RUNTIME = cache.CHECKOUT / "examples/collector/runtime.c"
WALKER = cache.CHECKOUT / "frames/stack_walker.h"


@dataclass(frozen=True)
class AlwaysCollecting(UnderRandomOptions):
    def attempt(self, trial: Trial) -> None:
        launcher = ("env", "TIGER_GC_STRESS=1", *trial.target.emulator)
        trial.target = replace(trial.target, emulator=launcher)
        super().attempt(trial)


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
    return AlwaysCollecting(reference, [reference.folder / "random.tig"], turn=number,
                            seed=f"{target.name}/{number}", others=[prepare_references(target)])


def cases(target: Target) -> list[Case]:
    return [Case(f"collector/{target.name}/{number:03}", target, partial(prepare, number, target))
            for number in range(CASES)]


def quick_cases(target: Target) -> list[Case]:
    return cases(target)[:QUICK_CASES]
