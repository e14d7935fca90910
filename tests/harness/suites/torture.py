"""GCC's gcc.c-torture/execute: small programs that abort when they are miscompiled."""

import re
from functools import partial
from pathlib import Path

from .. import debian
from ..reference import Recorder, recorded
from ..toolchain import Target
from ..trial import Case, Subject
from ..workload import Workload

# The tests predate the C99 rules that clang 16 began to enforce.
OLD_C = ("-std=gnu17", "-Wno-implicit-int", "-Wno-implicit-function-declaration",
         "-Wno-int-conversion", "-Wno-incompatible-function-pointer-types", "-Wno-return-type")
# Of the options that tests ask for, those that change what a program means.
SEMANTIC_OPTIONS = re.compile(r"-fwrapv|-fgnu89-inline|-fno-strict-overflow|-fno-strict-aliasing"
                              r"|-fno-inline|-fno-builtin-\w+|-finstrument-functions|-std=\w+")
# Output that is unspecified, and that the test itself does not check.
NOISE = {"return-addr": r"0x[0-9a-f]+"}
RUN_CPU_SECONDS = 5


def requested_options(source: Path) -> list[str]:
    directives = re.findall(r"dg-(?:additional-)?options.*", source.read_text(errors="replace"))
    return SEMANTIC_OPTIONS.findall(" ".join(directives))


def prepare(name: str, target: Target, source: Path, level: str) -> Subject:
    flags = [level, *OLD_C, *requested_options(source)]
    module = f"{source.stem}.ll"
    workload = Workload(noise=NOISE.get(source.stem))

    def record(recorder: Recorder) -> None:
        recorder.build(recorder.translate(source, module, flags), level)
        recorder.observe(workload, RUN_CPU_SECONDS)

    recipe = (flags, workload.noise) if workload.noise else flags
    reference = recorded(name, target, recipe, record)
    return Subject(reference, [reference.folder / module], level=level, workload=workload)


def prepare_source(name: str, target: Target, source: Path) -> Subject:
    optimised = prepare(name.replace("/O1/", "/O2/"), target, source, "-O2")
    return optimised.from_source([source], target, [*OLD_C, *requested_options(source)])


def cases(target: Target) -> list[Case]:
    sources = sorted(debian.gcc_testsuite().glob("gcc.c-torture/execute/*.c"))
    result = []
    for level in ("O2", "O0"):
        for source in sources:
            name = f"torture/{target.name}/{level}/{source.stem}"
            result.append(Case(name, target, partial(prepare, name, target, source, f"-{level}")))
    for source in sources:
        name = f"torture/{target.name}/O1/{source.stem}"
        result.append(Case(name, target, partial(prepare_source, name, target, source)))
    return result
