"""The tests of loaded code, with the library built for each target; and perf on loaded code."""

import re
from pathlib import Path

from .. import cache
from ..toolchain import Target
from ..trial import Case, Failure, Fault, Procedure, Trial

PROJECT = cache.CHECKOUT / "tests" / "conformance" / "loaded_code"


def build(trial: Trial) -> Path:
    target, folder = trial.target, trial.scratch / "build"
    trial.require(["cmake", "-G", "Ninja", "-S", PROJECT, "-B", folder, "-DCMAKE_SYSTEM_NAME=Linux",
                   f"-DCMAKE_C_COMPILER={target.tool('gcc')}",
                   f"-DCMAKE_CXX_COMPILER={target.tool('g++')}",
                   f"-DTENON_EMULATOR={''.join(target.emulator[:1])}"])
    # The other processors run other cases.
    trial.require(["cmake", "--build", folder, "-j1"])
    return folder


def profile(trial: Trial, host: Path) -> None:
    """The host spends most of its time in the loop of a function that has replaced another."""
    names = trial.require(["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", host,
                           "1000000000"])
    report = trial.require(["perf", "report", "--stdio", "--quiet", "--sort=symbol"])
    Path(names.strip()).unlink()
    if not re.match(r"\s*[\d.]+%\s+\[\.\] inner\b", report):
        raise Failure(Fault.WRONG, f"perf does not put 'inner' first:\n{report[:500]}")


def attempt(trial: Trial) -> None:
    folder = build(trial)
    trial.require(trial.target.launch(folder / "loaded_code_tests", ["--gtest_brief=1"]))
    if not trial.target.emulator:  # Else perf would see QEMU's own code.
        profile(trial, folder / "host_shared")


def cases(target: Target) -> list[Case]:
    return [Case(f"loaded-code/{target.name}/library", target, lambda: Procedure(attempt))]
