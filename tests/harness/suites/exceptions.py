"""GCC's run tests of C++ exceptions, and of cleanups in C."""

import re
from functools import partial
from pathlib import Path

from .. import debian
from ..reference import Excluded, Recorder, recorded
from ..toolchain import Target
from ..trial import Case, Subject
from ..workload import Workload

PATTERNS = ("g++.dg/eh/*.C", "g++.old-deja/g++.eh/*.C", "gcc.dg/cleanup-*.c")
# A test that names none gets the first that clang passes it under.
STANDARDS = ("-std=gnu++14", "-std=gnu++98", "-std=gnu++20")
SEMANTIC_OPTIONS = re.compile(r"-std=[\w+]+|-f(?:no-)?(?:exceptions|rtti|inline|omit-frame-pointer"
                              r"|elide-constructors|strict-aliasing|check-new|sized-deallocation)"
                              r"(?![\w-])|-fPIC|-fpic|-fstack-protector\S*")
ADDRESSES = Workload(noise=r"0x[0-9a-f]+")
RUN_CPU_SECONDS = 5


def directives(kind: str, source: Path) -> str:
    return " ".join(re.findall(rf"dg-{kind}\b(.*)", source.read_text(errors="replace")))


def prepare(name: str, target: Target, source: Path, level: str) -> Subject:
    asked = SEMANTIC_OPTIONS.findall(directives("(?:additional-)?options", source))
    others = re.findall(r"[\w.-]+\.(?:cc|C|c)\b", directives("additional-sources", source))
    sources = [source, *(source.with_name(other) for other in others)]
    modules = [f"{each.name}.ll" for each in sources]
    # As `tenon c++ -O1` gets it.
    level_flags = [level, *["-Xclang", "-disable-llvm-passes"] * (level == "-O1")]

    def record_under(standard: list[str], recorder: Recorder) -> None:
        flags = [*level_flags, *standard, *asked]
        parts = [recorder.translate(each, module, ["-xc++"] * bool(standard) + flags)
                 for each, module in zip(sources, modules)]
        recorder.build_all(parts, level)
        recorder.observe(ADDRESSES, RUN_CPU_SECONDS)

    def record(recorder: Recorder) -> None:
        standards = [[]] if source.suffix == ".c" else [[each] for each in STANDARDS]
        for standard in standards[:-1]:
            try:
                return record_under(standard, recorder)
            except Excluded:
                continue
        record_under(standards[-1], recorder)

    reference = recorded(name, target, (level, asked, STANDARDS, ADDRESSES.noise), record)
    return Subject(reference, [reference.folder / module for module in modules], level=level,
                   workload=ADDRESSES, flags=["--optimizer=tenon"] * (level == "-O1"))


def cases(target: Target) -> list[Case]:
    suite = debian.gcc_testsuite()
    sources = [source for pattern in PATTERNS for source in sorted(suite.glob(pattern))
               if re.match(r" +run\b", directives("do", source))]
    result = []
    for level in ("O2", "O1", "O0"):
        for source in sources:
            name = f"exceptions/{target.name}/{level}/{source.parent.name}/{source.stem}"
            result.append(Case(name, target, partial(prepare, name, target, source, f"-{level}")))
    return result
