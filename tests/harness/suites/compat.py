"""GCC's gcc.dg/compat: ABI tests in two halves, `x` and `y`, meant for two compilers.

A case named after a half gives that half to Tenon, and the rest to gcc.
"""

from functools import partial
from pathlib import Path

from .. import debian
from ..reference import Recorder, recorded
from ..toolchain import NO_VECTORISERS, Target
from ..trial import Case, Subject
from ..workload import Workload
from .torture import OLD_C

RUN_CPU_SECONDS = 5


def prepare(name: str, target: Target, main: Path, ours: str, theirs: str) -> Subject:
    flags = ["-O2", *NO_VECTORISERS, *OLD_C]

    def part(suffix: str) -> Path:
        return main.with_name(main.name.replace("_main", f"_{suffix}"))

    def record(recorder: Recorder) -> None:
        module = recorder.translate(part(ours), "half.ll", flags)
        objects = [recorder.compile_with_gcc(part(theirs), "gcc.o", []),
                   recorder.compile_with_gcc(main, "main.o", [])]
        recorder.build(module, "-O2", objects)
        recorder.observe(Workload(), RUN_CPU_SECONDS)

    reference = recorded(name, target, flags, record)
    folder = reference.folder
    return Subject(reference, [folder / "half.ll"], [folder / "gcc.o", folder / "main.o"])


def cases(target: Target) -> list[Case]:
    result = []
    for main in sorted(debian.gcc_testsuite().glob("gcc.dg/compat/*_main.c")):
        test = main.name.removesuffix("_main.c")
        if test == "struct-layout-1":  # A template for a generator, and not a test.
            continue
        for ours, theirs in (("x", "y"), ("y", "x")):
            name = f"compat/{target.name}/{test}_{ours}"
            result.append(Case(name, target, partial(prepare, name, target, main, ours, theirs)))
    return result
