"""Sanitizers, coverage and profiling, on a project of several files that are compiled apart."""

import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from .. import cache
from ..toolchain import CLANG, X86_64, Target
from ..trial import Case, Failure, Fault, Procedure, Trial

SOURCES = sorted((cache.CHECKOUT / "tests/conformance/instrumented").glob("*.c"))
RUN_CPU_SECONDS = 20
# For each sanitizer: the faults that it must report, and the file that it must blame.
FAULTS = {
    "address": {"heap": "heap-buffer-overflow .*statistics.c",
                "stack": "stack-buffer-overflow .*statistics.c",
                "freed": "heap-use-after-free .*statistics.c"},
    "undefined": {"overflow": r"statistics.c:\d+:\d+: runtime error: signed integer overflow"},
    "thread": {"race": "data race .*table.c"},
}
# For each kind of counts: its flags, and the commands that report them after a run.
REPORTS = {
    "gcov": ("--coverage", "llvm-cov-19 gcov -t -a -b -c *.gcda"),
    "source-based": ("-fprofile-instr-generate -fcoverage-mapping",
                     "llvm-profdata-19 merge default.profraw -o counts && "
                     "llvm-cov-19 show program -instr-profile=counts --show-branches=count"),
    "gprof": ("-pg", "gprof -b -q program | grep -oE '[0-9]+/[0-9]+ +[a-z_]+' | sort"),
}


def build(trial: Trial, compiler: Sequence[str], flags: Sequence[str], name: str) -> Path:
    folder = trial.scratch / name
    folder.mkdir()
    for source in SOURCES:
        trial.require([*compiler, *flags, "-c", source], folder)
    objects = [f"{source.stem}.o" for source in SOURCES]
    trial.require([*compiler, *flags, *objects, "-pthread", "-o", "program"], folder)
    return folder


def build_with_tenon(trial: Trial, flags: Sequence[str]) -> Path:
    return build(trial, shlex.split(trial.tenon.cc(trial.target)), flags, "tenon")


def sanitize(sanitizer: str, level: str, trial: Trial) -> None:
    folder = build_with_tenon(trial, [level, "-g", f"-fsanitize={sanitizer}"])
    for fault, report in [("none", None), *FAULTS[sanitizer].items()]:
        done = trial.step(["./program", fault], RUN_CPU_SECONDS, folder)
        if report is None and (done.status != 0 or done.stderr):
            raise Failure(Fault.WRONG, f"the clean run is not silent: {done.report()}")
        if report is not None and not re.search(report, done.stderr):
            raise Failure(Fault.WRONG, f"no report of '{report}': {done.report()}")


def count(kind: str, level: str, trial: Trial) -> None:
    words, command = REPORTS[kind]
    flags = [level, *words.split()]
    ours, clangs = (trial.require(["bash", "-c", f"./program >/dev/null && {command}"], folder)
                    for folder in (build_with_tenon(trial, flags),
                                   build(trial, [CLANG], flags, "clang")))
    if not clangs or ours != clangs:
        raise Failure(Fault.WRONG, f"the report differs from clang's:\n{ours[:2000]}")


def cases(target: Target) -> list[Case]:
    # Debian has clang's runtimes for another processor only as a foreign architecture.
    if target is not X86_64:
        return []
    attempts: dict[str, Callable[[str, str, Trial], None]] = {
        **dict.fromkeys(FAULTS, sanitize), **dict.fromkeys(REPORTS, count)}
    return [Case(f"instrumentation/{target.name}/{name}{level}", target,
                 partial(Procedure, partial(attempt, name, level), SOURCES))
            for name, attempt in attempts.items() for level in ("-O0", "-O2")]
