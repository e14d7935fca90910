"""Profiles: the corpus trained on other inputs, and Csmith's programs trained on themselves."""

from dataclasses import dataclass
from functools import partial

from .. import corpus, training
from ..corpus import Program
from ..toolchain import Target
from ..trial import COMPILE_CPU_SECONDS, Case, Failure, Fault, Subject, Trial
from . import csmith, programs
from .conventions import attempt_with

CSMITH_PROGRAMS = 60
PER_FUNCTION = ["--convention", "per-function"]


@dataclass(frozen=True)
class TrainedOnOtherInput(Subject):
    program: Program = corpus.TINY

    def attempt(self, trial: Trial) -> None:
        profile = training.tenon_profile(trial.tenon.program, self.program, trial.target)
        attempt_with(["--whole-program", *PER_FUNCTION, "--profile", str(profile)], self, trial)


class TrainedOnItself(Subject):
    """Its modules are trained together, and then compiled one by one."""

    def attempt(self, trial: Trial) -> None:
        profile = trial.scratch / "program.profile"
        done = trial.step([trial.tenon.program, "stats", *trial.tenon.flags, *self.modules,
                           *self.objects, "--profile-out", profile], COMPILE_CPU_SECONDS)
        if done.status != 0 or done.stdout != self.reference.runs[0].output.read_bytes():
            raise Failure(Fault.WRONG, f"in training: {done.report()}")
        attempt_with([*PER_FUNCTION, "--profile", str(profile)], self, trial)


def prepare_program(program: Program, target: Target) -> Subject:
    plain = programs.prepare(program, target)
    return TrainedOnOtherInput(plain.reference, plain.modules, workload=plain.workload,
                               program=program)


def prepare_csmith(numbers: range, target: Target) -> Subject:
    return TrainedOnItself(**vars(csmith.prepare(numbers, target)))


def csmith_case(numbers: range, target: Target) -> Case:
    return Case(f"profiles/{target.name}/csmith/{csmith.label(numbers)}", target,
                partial(prepare_csmith, numbers, target), len(numbers))


def cases(target: Target) -> list[Case]:
    real = [Case(f"profiles/{target.name}/{program.name}", target,
                 partial(prepare_program, program, target)) for program in corpus.PROGRAMS.values()]
    return real + [csmith_case(range(first, first + csmith.BATCH_SIZE), target)
                   for first in range(0, CSMITH_PROGRAMS, csmith.BATCH_SIZE)]
