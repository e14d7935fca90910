"""Tenon, built by `tenon c++`: it must pass its own tests, and write what gcc's build writes."""

from pathlib import Path

from .. import cache, corpus
from ..process import processor_count
from ..toolchain import TARGETS, X86_64, Target
from ..trial import Case, Failure, Fault, Procedure, Trial


def build(trial: Trial) -> Path:
    toolchain, folder = trial.scratch / "tenon.cmake", trial.scratch / "build"
    trial.require([trial.tenon.program, "toolchain", "-o", toolchain])
    trial.require(["cmake", "-S", cache.CHECKOUT, "-B", folder, "--preset", "release",
                   "--toolchain", toolchain, f"-DCMAKE_CXX_FLAGS={' '.join(trial.tenon.flags)}"])
    trial.require(["cmake", "--build", folder])
    return folder


def attempt(trial: Trial) -> None:
    folder = build(trial)
    for target in TARGETS.values():
        for program in corpus.PROGRAMS.values():
            objects = [trial.scratch / "by-gcc.o", trial.scratch / "by-itself.o"]
            for tenon, output in zip((trial.tenon.program, folder / "tenon"), objects):
                trial.require([tenon, "compile", program.module(target), "-o", output])
            if objects[0].read_bytes() != objects[1].read_bytes():
                raise Failure(Fault.WRONG, f"{program.name} for {target.name} differs")
    trial.require(["ctest", "--test-dir", folder, "--output-on-failure", f"-j{processor_count()}"])


def cases(target: Target) -> list[Case]:
    if target is not X86_64:
        return []
    return [Case(f"itself/{target.name}/tenon", target, lambda: Procedure(attempt))]
