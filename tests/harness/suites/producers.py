"""LLVM IR that is not from C: from rustc, and from clang++ without exceptions.

Each program must print what its producer's own build prints. Both need the host's libraries.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import cache
from ..process import HarnessError, check
from ..reference import Excluded, Recorder, recorded
from ..toolchain import X86_64, Target
from ..trial import Case, Subject
from ..workload import Workload
from .clangs import VERSIONS

SOURCES = cache.CHECKOUT / "tests/conformance/producers"
RUN_CPU_SECONDS = 5
RUST_STYLES = {
    "O0-g": ("-Copt-level=0", "-g"),
    "Os": ("-Copt-level=s",),
    "O3": ("-Copt-level=3",),
    # Then the module holds all that it uses of `core` and `alloc` too.
    "O3-lto": ("-Copt-level=3", "-Clto"),
}
CPP_STYLES = {"O0-g": ("-O0", "-g"), "O3": ("-O3",)}


def build_rust(flags: tuple[str, ...], source: Path, recorder: Recorder) -> None:
    recorder.require("rustc", ["rustc", "--edition=2021", "--crate-type=staticlib", *flags,
                               "-Cpanic=abort", "-Ccodegen-units=1", source,
                               "--emit=llvm-ir=program.ll,link=libraries.a"])
    recorder.link([recorder.folder / "libraries.a"])


def build_cpp(clang: str, flags: tuple[str, ...], source: Path, recorder: Recorder) -> None:
    command = [clang, "-std=c++20", "-fno-exceptions", "-fPIE", *flags, str(source)]
    recorder.require(clang, [*command, "-S", "-emit-llvm", "-o", "program.ll"])
    recorder.require(clang, [*command, "-o", recorder.executable])
    library = check([clang, "-print-file-name=libstdc++.a"]).strip()
    (recorder.folder / "libraries.a").symlink_to(library)


def prepare(name: str, source: Path, build: Callable[[Path, Recorder], None]) -> Subject:
    def record(recorder: Recorder) -> None:
        try:
            build(source, recorder)
            recorder.observe(Workload(), RUN_CPU_SECONDS)
        except Excluded as reason:  # These are the project's own programs, so they must build.
            raise HarnessError(str(reason)) from reason

    reference = recorded(name, X86_64, cache.file_digest(source), record)
    return Subject(reference, [reference.folder / "program.ll"], [reference.folder / "libraries.a"])


def case(name: str, source: str, build: Callable[[Path, Recorder], None]) -> Case:
    name = f"producers/{X86_64.name}/{name}"
    return Case(name, X86_64, partial(prepare, name, SOURCES / source, build))


def cpp_cases() -> list[Case]:
    return [case(f"clang++-{version}/{style}", "no_exceptions.cpp",
                 partial(build_cpp, f"clang++-{version}", flags))
            for version in VERSIONS for style, flags in CPP_STYLES.items()]


def rust_cases() -> list[Case]:
    return [case(f"rustc/{style}", "no_std.rs", partial(build_rust, flags))
            for style, flags in RUST_STYLES.items()]


def cases(target: Target) -> list[Case]:
    return cpp_cases() + rust_cases() if target is X86_64 else []


def quick_cases(target: Target) -> list[Case]:
    return cpp_cases()[-1:] if target is X86_64 else []
