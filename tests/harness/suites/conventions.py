"""Other calling conventions: the corpus under named ones, and small programs under random ones."""

import dataclasses
import itertools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from .. import cache, corpus
from ..corpus import Program
from ..process import HarnessError, check
from ..random_convention import ConventionWriter
from ..reference import Excluded, Recorder, recorded
from ..toolchain import NO_VECTORISERS, Target
from ..trial import Case, Subject, Trial
from ..workload import Workload
from . import csmith, programs

NAMED = ("caller-save", "callee-save", "split:3")
PLACEMENTS = ("dataflow", "simple")
INTERPROCEDURAL = ("per-function", "split:3")
RANDOM_CONVENTIONS = 200
QUICK_CONVENTIONS = 4
CSMITH_PROGRAMS = 20
BOUNDARY = cache.CHECKOUT / "tests/conformance/boundary.c"
RUN_CPU_SECONDS = 10
FUNCTION_NAME = r"(?m)^(?:define |(?:internal )?function )[^@]*@([\w.]+)\("


def attempt_with(flags: Sequence[str], subject: Subject, trial: Trial) -> None:
    plain = trial.tenon
    trial.tenon = dataclasses.replace(plain, flags=[*plain.flags, *flags])
    Subject.attempt(subject, trial)
    trial.tenon = plain


@dataclass(frozen=True)
class WithFlags(Subject):
    options: Sequence[str] = ()

    def attempt(self, trial: Trial) -> None:
        attempt_with(self.options, self, trial)


@dataclass(frozen=True)
class UnderRandomConvention(Subject):
    """Tries one convention on itself, and then on `others`."""

    seed: str = ""
    others: Sequence[Subject] = ()

    def attempt(self, trial: Trial) -> None:
        command = [str(trial.tenon.program), "targets", "--target", trial.target.name]
        registers = tomllib.loads(check([*command, "--convention", "callee-save"]))["preserved"]
        frame_pointer = re.findall(r"frame pointer +(\w+)", check(command))[0]
        writer = ConventionWriter(self.seed, registers, frame_pointer)

        subjects = [self, *self.others]
        text = "".join(module.read_text() for each in subjects for module in each.modules)
        functions = sorted(set(re.findall(FUNCTION_NAME, text)))
        bases = ["platform"] * 3 + ["win64"] * (trial.target.name == "x86_64")
        file = trial.scratch / "convention.toml"
        file.write_text(writer.text(bases, functions))
        flags = ["--convention", str(file), *writer.knobs()]
        for subject in subjects:
            attempt_with(flags, subject, trial)


def prepare_named(program: Program, target: Target, flags: Sequence[str]) -> Subject:
    plain = programs.prepare(program, target)
    return WithFlags(plain.reference, plain.modules, workload=plain.workload, options=flags)


def prepare_random(number: int, target: Target) -> Subject:
    flags = ["-O2", "-funwind-tables", *NO_VECTORISERS]

    def record(recorder: Recorder) -> None:
        try:
            recorder.build(recorder.translate(BOUNDARY, "boundary.ll", flags), "-O2")
            recorder.observe(Workload(), RUN_CPU_SECONDS)
        except Excluded as reason:  # Without it no random convention would be tried.
            raise HarnessError(str(reason)) from reason

    reference = recorded(f"conventions/{target.name}/boundary", target,
                         (flags, cache.file_digest(BOUNDARY)), record)
    program = number % CSMITH_PROGRAMS
    return UnderRandomConvention(reference, [reference.folder / "boundary.ll"],
                                 seed=f"{target.name}/{number}",
                                 others=[csmith.prepare(range(program, program + 1), target)])


def random_cases(target: Target) -> list[Case]:
    return [Case(f"conventions/{target.name}/random/{number:03}", target,
                 partial(prepare_random, number, target)) for number in range(RANDOM_CONVENTIONS)]


def cases(target: Target) -> list[Case]:
    named = []
    for program, name, saves in itertools.product(corpus.PROGRAMS.values(), NAMED, PLACEMENTS):
        flags = ["--whole-program", "--convention", name, "--saves", saves]
        named.append(Case(f"conventions/{target.name}/{name}/{saves}/{program.name}", target,
                          partial(prepare_named, program, target, flags)))
    for program, name in itertools.product(corpus.PROGRAMS.values(), INTERPROCEDURAL):
        flags = ["--convention", name, "--interprocedural", "on"]
        named.append(Case(f"conventions/{target.name}/{name}/interprocedural/{program.name}",
                          target, partial(prepare_named, program, target, flags)))
    return named + random_cases(target)


def quick_cases(target: Target) -> list[Case]:
    return random_cases(target)[:QUICK_CONVENTIONS]
