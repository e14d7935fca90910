"""LLVM IR that is not from C: from rustc, and from several versions of clang++.

Each program must print what its producer's own build prints.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import cache, debian
from ..process import HarnessError, check
from ..reference import Excluded, Recorder, recorded
from ..toolchain import AARCH64, X86_64, Target
from ..trial import Case, Failure, Fault, Procedure, Subject, Trial, first_difference
from ..workload import Workload
from .clangs import VERSIONS

SOURCES = cache.CHECKOUT / "tests/conformance/producers"
RUSTC = "/usr/bin/rustc"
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
                               "--emit=llvm-ir=program.ll,llvm-bc=program.bc,link=libraries.a"])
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


def rustc_for(target: Target) -> list[str | Path]:
    """Debian's own, since its library is to be had for each architecture."""
    command: list[str | Path] = [RUSTC, "--edition=2021", "-Ccodegen-units=1"]
    if target is X86_64:
        return command
    root = debian.foreign_files(["libstd-rust-web-dev"], "arm64")
    return [*command, "--target=aarch64-unknown-linux-gnu", f"--sysroot={root}/usr",
            f"-Clinker={target.tool('gcc')}"]


def attempt_with_std(flags: tuple[str, ...], trial: Trial) -> None:
    """Links as rustc does, but with Tenon's object in place of the one from LLVM."""
    target, stem = trial.target, trial.scratch / "panics"
    printed = trial.require([*rustc_for(target), *flags, SOURCES / "panics.rs", "-Csave-temps",
                             "--emit=llvm-ir,llvm-bc,link", "--print=link-args"])
    expected = trial.require(target.launch(stem))
    ours = trial.compile(stem.with_suffix(".ll"), "-O0" if "-Copt-level=0" in flags else "-O2")
    words = re.findall(r'(?<!=)"([^"]*)"(?: |$)', printed)
    theirs = [word for word in words if re.search(r"-cgu\.0\.rcgu\.o$", word)]
    if len(theirs) != 1:
        raise HarnessError(f"cannot find rustc's own object in: {printed}")
    stem.unlink()
    trial.require([ours if word in theirs else word for word in words])
    output = trial.require(target.launch(stem))
    if output != expected:
        raise Failure(Fault.WRONG, first_difference(output.encode(), expected.encode()))


def std_cases(target: Target) -> list[Case]:
    return [Case(f"producers/{target.name}/rustc/std-{style}", target,
                 partial(Procedure, partial(attempt_with_std, flags)))
            for style, flags in RUST_STYLES.items()]


def cases(target: Target) -> list[Case]:
    if target is X86_64:
        return cpp_cases() + rust_cases() + std_cases(target)
    return std_cases(target) if target is AARCH64 else []


def quick_cases(target: Target) -> list[Case]:
    return cpp_cases()[-1:] if target is X86_64 else []
