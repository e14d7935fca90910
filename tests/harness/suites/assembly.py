"""Inline assembly under a random convention, allocator and number of registers."""

from functools import partial

from .. import cache
from ..random_assembly import program_text
from ..reference import Recorder, recorded
from ..toolchain import NO_VECTORISERS, Target
from ..trial import Case, Subject
from ..workload import Workload
from .random_options import UnderRandomOptions

STATEMENTS = cache.CHECKOUT / "tests/conformance/assembly/statements.c"
PROGRAMS = 100
QUICK_PROGRAMS = 3
# Each program is tried under this many sets of options.
TURNS = 4
RUN_CPU_SECONDS = 10


def prepare(target: Target, program: str, text: str, level: str, turn: int) -> Subject:
    flags = [level, *NO_VECTORISERS, *target.clang_flags]

    def record(recorder: Recorder) -> None:
        source = recorder.folder / "program.c"
        source.write_text(text)
        recorder.build(recorder.translate(source, "program.ll", flags), "-O2")
        recorder.observe(Workload(), RUN_CPU_SECONDS)

    reference = recorded(f"assembly/{target.name}/{program}", target,
                         (flags, cache.digest(text.encode())), record)
    return UnderRandomOptions(reference, [reference.folder / "program.ll"],
                              seed=f"{target.name}/{program}/{turn}", turn=turn)


def prepare_random(target: Target, number: int, turn: int) -> Subject:
    level = "-O0" if number % 4 == 3 else "-O2"
    return prepare(target, f"{number:03}", program_text(str(number), target.name), level, turn)


def cases_of(programs: int, target: Target) -> list[Case]:
    written = [Case(f"assembly/{target.name}/statements{level}/{turn}", target,
                    partial(prepare, target, f"statements{level}", STATEMENTS.read_text(), level,
                            turn))
               for level in ("-O2", "-O0") for turn in range(min(programs, 8))]
    return written + [Case(f"assembly/{target.name}/{turn // TURNS:03}/{turn % TURNS}", target,
                           partial(prepare_random, target, turn // TURNS, turn))
                      for turn in range(programs * TURNS)]


def cases(target: Target) -> list[Case]:
    return cases_of(PROGRAMS, target)


def quick_cases(target: Target) -> list[Case]:
    return cases_of(QUICK_PROGRAMS, target)
