"""Real programs built by their own makefiles, with `tenon cc` standing in for the C compiler."""

import shutil
from dataclasses import dataclass
from functools import partial

from .. import corpus, debian
from ..corpus import Program
from ..toolchain import Target
from ..trial import COMPILE_CPU_SECONDS, Case, Failure, Fault, Subject, Trial
from . import programs


@dataclass(frozen=True)
class Project:
    program: Program
    package: str
    goal: str
    executable: str
    # What the makefile's own AR passes to the archiver.
    archiver_options: str = ""


PROJECTS = (Project(corpus.LUA, "lua5.4", "posix", "src/lua", " rc"),
            Project(corpus.BZIP2, "bzip2", "bzip2", "bzip2"))


@dataclass(frozen=True, kw_only=True)
class MadeByMake(Subject):
    project: Project

    def attempt(self, trial: Trial) -> None:
        tree = trial.scratch / "tree"
        shutil.copytree(debian.source_tree(self.project.package), tree)
        target = trial.target
        done = trial.step(["make", "-C", tree, self.project.goal, f"CC={trial.tenon.cc(target)}",
                           f"AR={target.tool('ar')}{self.project.archiver_options}",
                           f"RANLIB={target.tool('ranlib')}"], COMPILE_CPU_SECONDS)
        if done.status != 0:
            fault = Fault.REFUSED if "error:" in done.stderr else Fault.CRASHED
            raise Failure(fault, done.complaint())
        trial.compare(tree / self.project.executable, self.workload, self.reference)


def prepare(project: Project, target: Target) -> Subject:
    whole = programs.prepare(project.program, target)
    return MadeByMake(whole.reference, [], workload=whole.workload, project=project)


def cases(target: Target) -> list[Case]:
    return [Case(f"makefiles/{target.name}/{project.program.name}", target,
                 partial(prepare, project, target)) for project in PROJECTS]
