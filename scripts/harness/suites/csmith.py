"""Random C programs from Csmith, each of which prints a checksum of its variables."""

import itertools
from functools import partial
from pathlib import Path

from .. import cache
from ..process import check, run
from ..reference import Recorder, recorded
from ..toolchain import CLANG, NO_VECTORISERS, Target
from ..trial import Case, Subject
from ..workload import Workload

PROGRAMS = 1000
QUICK_PROGRAMS = 8
# Csmith's defaults make programs five times as large, which mostly adds dead code.
OPTIONS = ("--concise", "--max-funcs", "6", "--max-block-depth", "3",
           "--max-array-len-per-dim", "4", "--max-expr-complexity", "6")
SOURCE_BYTES = range(8_000, 45_000)
INCLUDE = "-I/usr/include/csmith"
# Clang -O2 folds much of a program away, so some reach Tenon's own optimiser untouched.
FRONT_ENDS = (("-O2", *NO_VECTORISERS), ("-O1",), ("-O2", *NO_VECTORISERS),
              ("-O0", "-Xclang", "-disable-O0-optnone"))
RUN_CPU_SECONDS = 10


def terminates(source: Path) -> bool:
    probe = source.with_name("probe")
    check([CLANG, "-w", "-fuse-ld=gold", INCLUDE, source, "-o", probe])
    done = run([probe], cpu_seconds=1)
    probe.unlink()
    return done.status == 0


def program(number: int) -> Path:
    """The first program of a moderate size that terminates, from this number's run of seeds."""

    def generate(folder: Path) -> None:
        source = folder / "program.c"
        for seed in itertools.count(number * 1000):
            source.write_text(check(["csmith", "--seed", str(seed), *OPTIONS], folder))
            if source.stat().st_size in SOURCE_BYTES and terminates(source):
                return

    return cache.entry(f"sources/csmith/{number}", (OPTIONS, SOURCE_BYTES), generate) / "program.c"


def name_of(number: int, target: Target) -> str:
    return f"csmith/{target.name}/{number:04}"


def prepare(number: int, target: Target) -> Subject:
    source = program(number)
    flags = [*FRONT_ENDS[number % len(FRONT_ENDS)], INCLUDE]

    def record(recorder: Recorder) -> None:
        # Only the checksum matters, and llc finds it soonest without optimising.
        recorder.build(recorder.translate(source, "program.ll", flags), "-O0")
        recorder.observe(Workload(), RUN_CPU_SECONDS)

    recipe = (flags, cache.file_digest(source))
    reference = recorded(name_of(number, target), target, recipe, record)
    return Subject(reference, [reference.folder / "program.ll"])


def cases(target: Target) -> list[Case]:
    return [Case(name_of(number, target), target, partial(prepare, number, target))
            for number in range(PROGRAMS)]


def quick_cases(target: Target) -> list[Case]:
    return cases(target)[:QUICK_PROGRAMS]
