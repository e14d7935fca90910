"""What scripts/bench-builds builds from source, and how each result is run."""

import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import corpus, debian, study_programs
from .corpus import Program
from .process import quote
from .suites import projects
from .toolchain import X86_64


@dataclass(frozen=True)
class Subject:
    """Its lines are for the shell, which runs them at the top of the tree with $CC and $CXX set."""

    name: str
    # Fills the tree, and gives the line that configures it and the one that builds it.
    prepare: Callable[[Path], tuple[str, str]]
    # For a size of work. Each line has $RUN before the program that is measured.
    runs: Callable[[int], Sequence[str]] = lambda size: []
    # Matches output that differs from run to run.
    noise: str | None = None
    is_cxx: bool = False
    # Never looked at while tuning the optimiser.
    held_out: bool = True


def compile_each_file(program: Program, tree: Path) -> tuple[str, str]:
    tree.mkdir()
    driver = "$CXX" if program.is_cxx else "$CC"
    flags = quote(["-w", *program.compiler_flags()])
    steps = [f"{driver} {flags} -c {shlex.quote(str(source))} -o {number}.o"
             for number, source in enumerate(program.sources())]
    # LibTomMath calls functions that do not exist, from code that only an optimiser finds dead.
    link = f"{driver} *.o -lm -Wl,--warn-unresolved-symbols -o program\n"
    (tree / "build").write_text("\n".join([*steps, link]))
    return "true", "sh -e build"


def corpus_runs(program: Program, size: int) -> list[str]:
    workload = program.workload(size)
    folder = shlex.quote(str(workload.folder or "."))
    return [f"cd {folder} && $RUN $TREE/program {quote(run)}" for run in workload.runs]


def with_inputs(line: str, size: int) -> list[str]:
    places = {"documents": study_programs.inputs(), "workloads": corpus.BENCH / "workloads",
              "samples": debian.source_tree("bzip2")}
    return [line.format(**{name: shlex.quote(str(path)) for name, path in places.items()})] * size


def of_corpus(program: Program) -> Subject:
    # Duktape's own seeds would make its counts vary.
    built = study_programs.PROGRAMS.get(program.name, program)
    return Subject(program.name, partial(compile_each_file, built), partial(corpus_runs, program),
                   corpus.SQLITE_TIMINGS if program is corpus.SQLITE else None, program.is_cxx,
                   program.held_out)


def of_study(name: str, arguments: str) -> Subject:
    program = study_programs.PROGRAMS[name]
    return Subject(name, partial(compile_each_file, program),
                   partial(with_inputs, f"$RUN ./program {arguments}"), is_cxx=program.is_cxx,
                   held_out=name != "libtommath")


def copy_project(project: projects.Project, tree: Path) -> tuple[str, str]:
    shutil.copytree(debian.source_tree(project.package), tree, symlinks=True)
    recipe = project.recipe(X86_64)
    return recipe.configure, recipe.build


STUDY_RUNS = {
    "pcre2": "-u -n -f {workloads}/mixed.patterns <{documents}/preface.txt",
    "expat": "1 <{documents}/survey.xml",
    "jansson": "2 <{documents}/survey.json",
    "libyaml": "3 <{documents}/manual.yaml",
    "libonig": "{workloads}/mixed.patterns <{documents}/preface.txt",
    "libtommath": "256 1200",
    "mawk": "-f {workloads}/mixed.awk <{documents}/reference.txt",
    "jq": "-f {workloads}/mixed.jq <{documents}/survey.json",
    "yaml-cpp": "1 <{documents}/manual.yaml",
}
# The other projects are only built.
PROJECT_RUNS = {
    "xz": "export LD_LIBRARY_PATH=src/liblzma/.libs; $RUN src/xz/.libs/xz <{samples}/sample2.ref"
          " | $RUN src/xz/.libs/xz -d",
    "zstd": "for level in 1 7 16; do $RUN out/programs/zstd -$level <{documents}/reference.txt"
            " | $RUN out/programs/zstd -d; done",
    "flac": "$RUN out/src/flac/flac -s -8 --force-raw-format --endian=little --sign=signed "
            "--channels=1 --bps=16 --sample-rate=8000 -c {samples}/sample2.ref 2>/dev/null"
            " | $RUN out/src/flac/flac -s -d --force-raw-format --endian=little --sign=signed -c -",
    "git": "$RUN ./git diff --no-index --word-diff {documents}/reference.txt "
           "{samples}/manual.html; $RUN ./git hash-object {documents}/*",
}


def of_project(project: projects.Project) -> Subject:
    line = PROJECT_RUNS.get(project.name)
    subject = Subject(f"project-{project.name}", partial(copy_project, project),
                      is_cxx=project.name in ("googletest", "fmt", "jsoncpp", "re2"))
    return replace(subject, runs=partial(with_inputs, line)) if line else subject


SUBJECTS = {subject.name: subject for subject in (
    *map(of_corpus, corpus.PROGRAMS.values()),
    *(of_study(name, arguments) for name, arguments in STUDY_RUNS.items()),
    *map(of_project, projects.PROJECTS))}
