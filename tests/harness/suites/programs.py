"""The corpus: whole real programs, whose output must be that of llc's build."""

from functools import partial

from .. import cache, corpus
from ..corpus import Program
from ..reference import Excluded, Recorder, recorded
from ..process import HarnessError
from ..toolchain import Target
from ..trial import Case, Subject

RUN_CPU_SECONDS = 60


def name_of(program: Program, target: Target) -> str:
    return f"corpus/{target.name}/{program.name}"


def prepare(program: Program, target: Target) -> Subject:
    module = program.module(target)
    workload = program.workload(1)

    def record(recorder: Recorder) -> None:
        try:
            recorder.link([program.llc_object(target, "-O2")])
            recorder.observe(workload, RUN_CPU_SECONDS)
        except Excluded as reason:  # Every program of the corpus has to take part.
            raise HarnessError(str(reason)) from reason

    recipe = (cache.file_digest(module), workload.recipe())
    reference = recorded(name_of(program, target), target, recipe, record)
    return Subject(reference, [module], workload=workload)


def cases(target: Target) -> list[Case]:
    return [Case(name_of(program, target), target, partial(prepare, program, target))
            for program in corpus.PROGRAMS.values()]
