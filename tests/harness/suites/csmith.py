"""Random C programs from Csmith, each of which prints a checksum of its variables.

Starting a linker or an emulator costs more than a program does, so a batch of programs shares one
executable. Each is still compiled alone, with its `main` renamed.
"""

import itertools
from functools import partial
from pathlib import Path

from .. import cache
from ..process import check, run
from ..reference import Recorder, recorded
from ..toolchain import CLANG, LLVM_LINK, NO_VECTORISERS, X86_64, Target
from ..trial import Case, Subject
from ..workload import Workload

# Enough that 1,000 remain on ARM, where llc's build of one batch faults.
PROGRAMS = 1020
BATCH_SIZE = 20
QUICK_PROGRAMS = 8
# Csmith's defaults make programs five times as large, which mostly adds dead code.
OPTIONS = ("--concise", "--no-argc", "--max-funcs", "6", "--max-block-depth", "3",
           "--max-array-len-per-dim", "4", "--max-expr-complexity", "6")
SOURCE_BYTES = range(8_000, 45_000)
INCLUDE = "-I/usr/include/csmith"
# Clang -O2 folds much of a program away, so some reach Tenon's own optimiser untouched.
FRONT_ENDS = (("-O2", *NO_VECTORISERS), ("-O1",), ("-O3",),
              ("-O0", "-Xclang", "-disable-O0-optnone"))
RUN_CPU_SECONDS = 20


def terminates(source: Path) -> bool:
    compiled, probe = source.with_name("probe.o"), source.with_name("probe")
    check([CLANG, "-w", INCLUDE, "-include", cache.CHECKOUT / "tests/conformance/csmith_probe.h",
           "-c", source, "-o", compiled])
    check(X86_64.link([compiled], probe))
    done = run([probe])
    compiled.unlink()
    probe.unlink()
    return done.status == 0


def program(number: int) -> Path:
    """The first program of a moderate size that terminates, from this number's run of seeds."""
    name = f"program{number}"

    def generate(folder: Path) -> None:
        source = folder / f"{name}.c"
        for seed in itertools.count(number * 1000):
            text = check(["csmith", "--seed", str(seed), *OPTIONS], folder)
            source.write_text(text)
            if len(text) in SOURCE_BYTES and terminates(source):
                source.write_text(f"#define main {name}\n{text}")
                return

    return cache.entry(f"sources/csmith/{name}", (OPTIONS, SOURCE_BYTES), generate) / f"{name}.c"


def label(numbers: range) -> str:
    return f"{numbers[0]:04}-{numbers[-1]:04}"


def main_source(numbers: range) -> Path:
    """Names each program before it runs, so that the output shows which one went wrong."""
    text = "\n".join(["#include <stdio.h>", *(f"int program{each}(void);" for each in numbers),
                      "int main(void) {", "  setbuf(stdout, NULL);",
                      *(f'  printf("program{each}: "), program{each}();' for each in numbers),
                      "}\n"])
    folder = cache.entry(f"sources/csmith/{label(numbers)}", text,
                         lambda folder: (folder / "main.c").write_text(text))
    return folder / "main.c"


def name_of(numbers: range, target: Target) -> str:
    return f"csmith/{target.name}/{label(numbers)}"


def prepare(numbers: range, target: Target) -> Subject:
    flags = {program(each): [*FRONT_ENDS[each % len(FRONT_ENDS)], INCLUDE] for each in numbers}

    def record(recorder: Recorder) -> None:
        modules = [recorder.translate(source, f"{source.stem}.ll", flags[source])
                   for source in flags]
        main = recorder.compile_with_gcc(main_source(numbers), "main.o", [])
        whole = recorder.folder / "llc-build.bc"
        recorder.require("llvm-link", [LLVM_LINK, *modules, "-o", whole])
        # Only the checksums matter, and llc finds them soonest without optimising.
        recorder.build(whole, "-O0", [main])
        recorder.observe(Workload(), RUN_CPU_SECONDS)

    recipe = [(flags[source], cache.file_digest(source)) for source in flags]
    reference = recorded(name_of(numbers, target), target, recipe, record)
    return Subject(reference, [reference.folder / f"{source.stem}.ll" for source in flags],
                   [reference.folder / "main.o"], tests=len(numbers))


def prepare_sources(numbers: range, target: Target) -> Subject:
    return prepare(numbers, target).from_source(list(map(program, numbers)), target, [INCLUDE])


def cases_of(batches: list[range], target: Target) -> list[Case]:
    """From IR, and then from C by way of Tenon's own optimiser."""
    return [Case(name_of(numbers, target) + suffix, target, partial(way, numbers, target),
                 len(numbers))
            for suffix, way in (("", prepare), ("/O1", prepare_sources)) for numbers in batches]


def cases(target: Target) -> list[Case]:
    firsts = range(0, PROGRAMS, BATCH_SIZE)
    return cases_of([range(first, first + BATCH_SIZE) for first in firsts], target)


def quick_cases(target: Target) -> list[Case]:
    return cases_of([range(QUICK_PROGRAMS)], target)
