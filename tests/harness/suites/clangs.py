"""The IR of old and new clangs, with debug information, and with the vectorisers on.

llc-19 cannot read all of it, so each program must behave as it does in its home suite.
"""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .. import cache, corpus
from ..corpus import Program
from ..process import check
from ..toolchain import NO_VECTORISERS, Target
from ..trial import Case, Subject
from . import csmith, programs

VERSIONS = (14, 19, 22)
STYLES = {
    "scalar": ("-O2", *NO_VECTORISERS),
    "O0-g": ("-O0", "-g"),
    "O2-g": ("-O2", "-g"),
    "O3": ("-O3",),
}
PROGRAMS = (corpus.BZIP2, corpus.LUA)
RANDOM_PROGRAMS = 4


def retranslated(home: Subject, name: str, target: Target, clang: str, sources: Sequence[Path],
                 flags: Sequence[str]) -> Subject:
    def translate(folder: Path) -> None:
        for source in sources:
            check(target.front_end(source, folder / f"{source.stem}.ll", flags, clang))

    recipe = (flags, [cache.file_digest(source) for source in sources])
    folder = cache.entry(f"conformance/{name}", recipe, translate)
    return dataclasses.replace(home, modules=sorted(folder.glob("*.ll")))


def prepare(name: str, target: Target, clang: str, style: Sequence[str],
            program: Program | range) -> Subject:
    """`program` is one of the corpus, or the numbers of Csmith programs."""
    if isinstance(program, range):
        return retranslated(csmith.prepare(program, target), name, target, clang,
                            [csmith.program(each) for each in program], [*style, csmith.INCLUDE])
    return retranslated(programs.prepare(program, target), name, target, clang,
                        program.sources(), [*style, *program.compiler_flags()])


def cases_for(target: Target, chosen: Sequence[Program | range]) -> list[Case]:
    result = []
    for program in chosen:
        tests = len(program) if isinstance(program, range) else 1
        label = f"csmith-{tests}" if isinstance(program, range) else program.name
        for version in VERSIONS:
            for style, flags in STYLES.items():
                name = f"clangs/{target.name}/{version}/{style}/{label}"
                make = partial(prepare, name, target, f"clang-{version}", flags, program)
                result.append(Case(name, target, make, tests))
    return result


def cases(target: Target) -> list[Case]:
    return cases_for(target, [range(RANDOM_PROGRAMS), *PROGRAMS])


def quick_cases(target: Target) -> list[Case]:
    return cases_for(target, [range(1)])
