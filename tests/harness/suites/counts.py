"""`tenon stats` on the corpus, beside an outside count of the build that has no counters."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import corpus, counting
from ..corpus import Program
from ..process import check
from ..toolchain import Target
from ..trial import COMPILE_CPU_SECONDS, Case, Failure, Fault, Subject, Tenon, Trial
from . import programs

TOLERANCE = 0.001
# Duktape seeds its hashes with an address, so two runs of one build differ by more than that.
UNREPEATABLE = {"duktape"}
# Python adds 8 characters, where Tenon adds 6 to "tenon-".
PREFIX_AS_LONG_AS_TENONS = "out-"


def functions_of(target: Target, code: Path) -> set[str]:
    """Leaves out what the linker adds: start-up code and libgcc."""
    return set(check([target.tool("nm"), "--defined-only", "--just-symbols", code]).split())


@dataclass(frozen=True)
class Counted(Subject):
    def count_outside(self, trial: Trial) -> int:
        code = trial.compile(self.modules[0], self.level)
        # Lua keeps its own path in its heap, so the path's length moves its garbage collections.
        with tempfile.TemporaryDirectory(prefix=PREFIX_AS_LONG_AS_TENONS) as folder:
            executable = Path(shutil.copy(trial.link([code]), folder)).resolve()
            counts = self.count_functions(trial, executable)
        own = functions_of(trial.target, code)
        return sum(count for function, count in counts.items() if function in own)

    def count_functions(self, trial: Trial, executable: Path) -> dict[str, int]:
        files = [trial.scratch / f"raw.{index}" for index in range(len(self.reference.runs))]
        for run, file in zip(self.reference.runs, files):
            done = trial.step([*counting.counter(trial.target, file), executable, *run.arguments],
                              COMPILE_CPU_SECONDS, self.workload.folder)
            if done.status != 0:
                raise Failure(Fault.WRONG, f"the uncounted program {done.describe()}")
        return counting.read_counts(trial.target, executable, files).instructions

    def count_inside(self, trial: Trial) -> int:
        report = trial.scratch / "counts.json"
        total = 0
        for run in self.reference.runs:
            done = trial.step([trial.tenon.program, "stats", *trial.tenon.flags, self.modules[0],
                               "--json", report, "--", *run.arguments],
                              COMPILE_CPU_SECONDS, self.workload.folder)
            if done.status != 0:
                raise Failure(Fault.CRASHED, done.complaint())
            if self.workload.steady(done.stdout) != run.output.read_bytes():
                raise Failure(Fault.WRONG, f"the counted program's output is not {run.output}")
            total += json.loads(report.read_text())["totals"]["instructions"]
        return total

    def attempt(self, trial: Trial) -> None:
        # `stats` takes its input for the whole program, so `compile` has to as well.
        trial.tenon = Tenon(trial.tenon.program, [*trial.tenon.flags, "--whole-program"])
        inside, outside = self.count_inside(trial), self.count_outside(trial)
        if abs(inside - outside) > outside * TOLERANCE:
            raise Failure(Fault.WRONG, f"counted {inside:,} instructions, not {outside:,}")


def prepare(program: Program, target: Target) -> Subject:
    whole = programs.prepare(program, target)
    return Counted(whole.reference, whole.modules, workload=whole.workload)


def cases(target: Target) -> list[Case]:
    return [Case(f"counts/{target.name}/{program.name}", target, partial(prepare, program, target))
            for program in corpus.PROGRAMS.values() if program.name not in UNREPEATABLE]
