"""The other register allocators: the corpus, and Csmith's programs with few registers."""

from collections.abc import Callable, Sequence
from functools import partial

from .. import corpus
from ..toolchain import Target
from ..trial import Case, Subject
from . import csmith, programs
from .conventions import WithFlags

# Every other suite tests the default, which is linear-scan.
OTHERS = ("classic", "coloring", "stack")
CRAMPED = ("--registers", "5")


def prepare(plain: Callable[[], Subject], flags: Sequence[str]) -> Subject:
    return WithFlags(**vars(plain()), options=flags)


def csmith_cases(numbers: range, target: Target) -> list[Case]:
    return [Case(f"allocators/{target.name}/{name}/csmith", target,
                 partial(prepare, partial(csmith.prepare, numbers, target),
                         ["--regalloc", name, *CRAMPED]), len(numbers))
            for name in OTHERS]


def cases(target: Target) -> list[Case]:
    real = [Case(f"allocators/{target.name}/{name}/{program.name}", target,
                 partial(prepare, partial(programs.prepare, program, target), ["--regalloc", name]))
            for name in OTHERS for program in corpus.PROGRAMS.values()]
    return real + csmith_cases(range(csmith.BATCH_SIZE), target)


def quick_cases(target: Target) -> list[Case]:
    return csmith_cases(range(csmith.QUICK_PROGRAMS), target)
