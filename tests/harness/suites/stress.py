"""Allocation under stress: random programs under random options, against the IR interpreter."""

import random
from dataclasses import dataclass, replace
from functools import cache as once, partial
from pathlib import Path

from .. import cache, options
from ..process import check
from ..reference import Recorder, recorded
from ..toolchain import Target
from ..trial import Case, Subject, Trial
from .random_options import UnderRandomOptions

PROGRAMS_IN_BATCH = 50
# Each batch meets every target under this many sets of options.
TURNS = 2
CASES = 500
QUICK_CASES = 4
RUN_CPU_SECONDS = 1
PROFILED_SHARE = 0.1
GENERATOR = cache.CHECKOUT / "build/release/tests/random_programs"


@once
def generator_digest() -> str:
    options.set_up("build_test_program", "release", GENERATOR.name)
    tests = cache.CHECKOUT / "tests"
    sources = [*tests.glob("support/*program*"), *tests.glob("stress/*")]
    return cache.digest(b"".join(file.read_bytes() for file in sorted(sources)))


@dataclass(frozen=True)
class Stressed(UnderRandomOptions):
    def attempt(self, trial: Trial) -> None:
        if random.Random(self.seed + "/profile").random() < PROFILED_SHARE:
            profile = trial.scratch / "random.profile"
            trial.require([trial.tenon.program, "stats", *self.modules, "--profile-out", profile,
                           "--target", trial.target.name])
            trial.tenon = replace(trial.tenon, flags=[*trial.tenon.flags, f"--profile={profile}"])
        super().attempt(trial)


def write_batch(number: int, folder: Path) -> None:
    check([GENERATOR, str(number * PROGRAMS_IN_BATCH), str(PROGRAMS_IN_BATCH),
           folder / "random.tn", folder / "expected.out"])


def prepare(number: int, target: Target) -> Subject:
    name = f"{number // TURNS:03}"
    batch = cache.entry(f"sources/stress/{name}", generator_digest(),
                        partial(write_batch, number // TURNS))

    def record(recorder: Recorder) -> None:
        recorder.expect([], (batch / "expected.out").read_bytes(), RUN_CPU_SECONDS)

    reference = recorded(f"stress/{target.name}/{name}", target, generator_digest(), record)
    return Stressed(reference, [batch / "random.tn"], tests=PROGRAMS_IN_BATCH,
                    seed=f"stress/{target.name}/{number}", turn=number)


def cases(target: Target) -> list[Case]:
    return [Case(f"stress/{target.name}/{number:03}", target, partial(prepare, number, target),
                 PROGRAMS_IN_BATCH) for number in range(CASES)]


def quick_cases(target: Target) -> list[Case]:
    return cases(target)[:QUICK_CASES]
