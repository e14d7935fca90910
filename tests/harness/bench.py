"""Measures Tenon beside llc on real programs, and prints ratios to llc -O2 from one run."""

import argparse
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import corpus, options
from .builds import Build, Compiler
from .lineups import LINEUPS, Tenon
from .process import Finished, HarnessError
from .progress import Progress
from .stages import print_stages
from .table import print_table
from .toolchain import TARGETS, Target

# Long enough for starting the process not to matter.
TIMED_WORKLOAD_SIZE = 25
# Unlike the measures, it has a table of its own, for Tenon alone.
STAGES = "stages"

Clock = Callable[[Finished], float]
CLOCKS: dict[str, Clock] = {
    "wall": lambda done: done.wall_seconds,
    "cpu": lambda done: done.cpu_seconds,
}


@dataclass(frozen=True)
class Measure:
    title: str
    unit: float
    take: Callable[[Build, Clock], float]
    # Taken in each round, of which the best counts, because noise only ever adds time.
    timed: bool = False
    native_only: bool = False
    tenon_only: bool = False
    # Shown as "times as fast", which is the inverse of every other ratio.
    speed: bool = False


def compile_seconds(build: Build, clock: Clock) -> float:
    return clock(build.compile())


def run_seconds(build: Build, clock: Clock) -> float:
    return sum(map(clock, build.run(TIMED_WORKLOAD_SIZE)))


MEASURES = {
    "compile": Measure("Compile time, ms (and times as fast)", 1e-3, compile_seconds, timed=True,
                       speed=True),
    "startup": Measure("Compile time of a tiny module, ms", 1e-3, compile_seconds, timed=True),
    "memory": Measure("Peak memory while compiling, MB", 1e6,
                      lambda build, _: build.peak_memory_bytes()),
    "time": Measure("Run time, ms", 1e-3, run_seconds, timed=True, native_only=True),
    "instructions": Measure("Executed instructions in the program's own code, millions", 1e6,
                            lambda build, _: sum(build.counts.instructions.values())),
    "total": Measure("Executed instructions with libraries, millions", 1e6,
                     lambda build, _: build.counts.process_instructions),
    "stack": Measure("Stack accesses, millions", 1e6,
                     lambda build, _: sum(build.counts.stack_accesses.values()), native_only=True),
    "data": Measure("Data reads and writes with libraries, millions", 1e6,
                    lambda build, _: build.counts.process_data_accesses, native_only=True),
    "traffic": Measure("Frame traffic, millions of values", 1e6,
                       lambda build, _: build.frame_traffic(), tenon_only=True),
    "size": Measure("Code size, kB", 1e3, lambda build, _: build.code_bytes()),
}

# By program, then by compiler. A build that failed has no value.
Values = dict[str, dict[str, float]]


def peer(text: str) -> Compiler:
    name, _, command = text.partition("=")
    if not name or not command:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=COMMAND")
    return Compiler.of(name, command)


def parse_arguments() -> argparse.Namespace:
    tuning = [name for name, program in corpus.PROGRAMS.items() if not program.held_out]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("-p", "--program", type=options.list_of(corpus.PROGRAMS), default=tuning,
                        help=f"comma-separated, of {', '.join(corpus.PROGRAMS)}, or all "
                             "(default: those that are not held out of tuning)")
    parser.add_argument("-m", "--measure", type=options.list_of([*MEASURES, STAGES]),
                        default="all", help=f"comma-separated, of {', '.join(MEASURES)}, {STAGES} "
                                            "(default: all)")
    parser.add_argument("-t", "--target", type=options.list_of(TARGETS), default="x86_64",
                        help=f"comma-separated, of {', '.join(TARGETS)}, or all (default: x86_64)")
    parser.add_argument("--loops", action="store_true",
                        help="measure the loops of bench/programs/loops.c, and not the programs")
    parser.add_argument("--march", metavar="NAME", help="the processor that clang compiles for")
    options.add_tenon_options(parser)
    parser.add_argument("--lineup", choices=LINEUPS, default="plain",
                        help="plain is llc -O2, llc -O0 and Tenon; bitcode is both compilers from "
                             "bitcode; best is each at its best, with and without a profile; ways "
                             "is Tenon's other inputs and outputs, and debug and debug-bitcode are "
                             "both compilers with -g; scalar and scalar-bitcode have no vectors, "
                             "for peers that take none (default: plain)")
    parser.add_argument("--peer", type=peer, action="append", default=[], metavar="NAME=COMMAND",
                        help="another compiler; `INPUT.ll -o OUTPUT.o` is appended unless COMMAND "
                             "holds {input} and {output}; it may also hold {target} and {triple}")
    parser.add_argument("--rounds", type=options.positive, default=3,
                        help="how often to take each timing; the best counts (default: 3)")
    parser.add_argument("--clock", choices=CLOCKS, default="wall",
                        help="cpu is steadier on a busy machine (default: wall)")
    parser.add_argument("--functions", type=options.positive, metavar="N",
                        help="list each program's N functions where Tenon executes most extra")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the raw values")
    arguments = parser.parse_args()
    for target in arguments.target:
        names = [each.name for each in compilers_of(arguments, Path("tenon"), TARGETS[target])]
        if len(set(names)) < len(names):
            parser.error("argument --peer: each compiler needs a name of its own")
    return arguments


def compilers_of(arguments: argparse.Namespace, tenon: Path, target: Target) -> list[Compiler]:
    lineup = LINEUPS[arguments.lineup](Tenon(tenon, arguments.flags), target)
    return [*lineup, *(replace(each, module=lineup[0].module) for each in arguments.peer)]


class Session:
    """Takes the measurements for one target. A build that fails is reported once and dropped."""

    def __init__(self, target: Target, compilers: Sequence[Compiler], scratch: Path) -> None:
        self.target = target
        self.compilers = compilers
        self.scratch = scratch
        self.progress = Progress()
        self.builds: dict[str, list[Build]] = {}
        self.failed: set[Build] = set()

    def builds_of(self, program: corpus.Program) -> list[Build]:
        if program.name not in self.builds:
            self.progress.show(f"{self.target.name}: preparing {program.name}")
            baseline = Build(self.compilers[0], program, self.target, self.scratch, None)
            others = [Build(compiler, program, self.target, self.scratch, baseline)
                      for compiler in self.compilers[1:]]
            self.builds[program.name] = [baseline, *others]
        return self.builds[program.name]

    def can_take(self, measure: Measure) -> bool:
        if measure.tenon_only:
            return all(compiler.tenon for compiler in self.compilers)
        return not (measure.native_only and self.target.emulator)

    def take(self, measure: Measure, build: Build, clock: Clock) -> float | None:
        if build in self.failed:
            return None
        subject = f"{build.program.name} for {self.target.name} by {build.compiler.name}"
        self.progress.show(f"{measure.title}: {subject}")
        try:
            return measure.take(build, clock)
        except HarnessError as error:
            if build.baseline is build:
                raise
            self.failed.add(build)
            self.progress.clear()
            print(f"FAILED {subject}: {error}", file=sys.stderr)
            return None
        finally:
            self.progress.clear()

    def measure(self, measure: Measure, programs: Sequence[corpus.Program], rounds: int,
                clock: Clock) -> Values:
        values: Values = defaultdict(dict)
        for program in programs:
            best = values[program.name]
            # The compilers take turns, so that a slow spell of the machine hits them alike.
            for build in self.builds_of(program) * (rounds if measure.timed else 1):
                if (value := self.take(measure, build, clock)) is not None:
                    best[build.compiler.name] = min(value, best.get(build.compiler.name, value))
        return values


def ratio_cell(measure: Measure, rows: Iterable[dict[str, float]], name: str, baseline: str,
               combine: Callable[[list[float]], float] = statistics.geometric_mean) -> str:
    pairs = [(row.get(name), row.get(baseline)) for row in rows]
    ratios = [value / base for value, base in pairs if value and base]
    if len(ratios) < len(pairs):
        return "-"
    return f"{1 / combine(ratios):5.1f}x" if measure.speed else f"{combine(ratios):5.3f}x"


def by_language(values: Values) -> dict[str, Values]:
    """No mean mixes them, since C++ is mostly small functions and calls."""
    groups: dict[str, Values] = defaultdict(dict)
    for name, row in values.items():
        program = corpus.PROGRAMS.get(name.partition("@")[0], corpus.TINY)
        groups["C++" if program.is_cxx else "C"][name] = row
    return groups


def print_values(measure: Measure, target: Target, names: Sequence[str], values: Values) -> None:
    def cell(row: dict[str, float], name: str) -> str:
        if name not in row:
            return "failed"
        amount = f"{row[name] / measure.unit:.2f}"
        return amount if name == names[0] else (
            f"{amount} {ratio_cell(measure, [row], name, names[0]):>7}")

    rows = [[target.name, *names]]
    rows += [[program, *(cell(row, name) for name in names)] for program, row in values.items()]
    rows += [[f"geometric mean, {language}", "",
              *(ratio_cell(measure, group.values(), name, names[0]) for name in names[1:])]
             for language, group in by_language(values).items() if len(group) > 1]
    print(f"\n{measure.title}")
    print_table(rows)
    sys.stdout.flush()


def real_share(results: dict[str, Values], name: str, baseline: str) -> str:
    """The fall in all data accesses, for each stack access that went away."""
    rows = [*results["stack"].values(), *results["data"].values()]
    if any(name not in row for row in rows):
        return "-"
    stack, data = (sum(row[baseline] - row[name] for row in results[key].values())
                   for key in ("stack", "data"))
    return f"{data / stack:.2f}" if stack > 0 else "-"


def print_summary(title: str, names: Sequence[str], results: dict[str, Values]) -> None:
    columns = {title: list(names[1:])}
    for key, values in results.items():
        cells = partial(ratio_cell, MEASURES[key], values.values(), baseline=names[0])
        columns[key] = [cells(name) for name in names[1:]]
        if key in ("stack", "traffic"):
            columns["worst"] = [cells(name, combine=max) for name in names[1:]]
        if key == "data" and "stack" in results:
            columns["data/stack fall"] = [real_share(results, name, names[0]) for name in names[1:]]
    print(f"\nGeometric means beside {names[0]}")
    print_table([list(columns), *zip(*columns.values())])


def print_costliest_functions(build: Build, limit: int) -> None:
    ours, theirs = build.counts, build.baseline.counts

    def extra(function: str) -> int:
        return ours.instructions.get(function, 0) - theirs.instructions.get(function, 0)

    def row(function: str) -> list[str]:
        tables = [theirs.instructions, ours.instructions]
        tables += [] if build.target.emulator else [theirs.stack_accesses, ours.stack_accesses]
        return [function, f"{extra(function) / 1e3:+.0f}",
                f"{extra(function) / sum(theirs.instructions.values()):+.2%}",
                *(f"{table.get(function, 0) / 1e3:.0f}" for table in tables)]

    heading = ["thousands", "extra", "of program", "llc", "tenon"]
    heading += [] if build.target.emulator else ["llc stack", "tenon stack"]
    print(f"\nExtra instructions in {build.program.name} for {build.target.name}")
    print_table([heading, *map(row, sorted(ours.instructions, key=extra, reverse=True)[:limit])])
    print(f"input: {build.module}\nllc:   {build.baseline.folder}\ntenon: {build.folder}")


def main() -> int:
    arguments = parse_arguments()
    options.set_up("install_packages", "run", "sources", "bench")
    tenon = options.find_tenon(arguments.tenon)
    programs = (corpus.loops() if arguments.loops
                else [corpus.PROGRAMS[name] for name in arguments.program])
    if arguments.march:
        programs = [program.for_processor(arguments.march) for program in programs]
    clock = CLOCKS[arguments.clock]
    results: dict[str, dict[str, Values]] = defaultdict(dict)
    failures = 0
    for target in (TARGETS[name] for name in arguments.target):
        compilers = compilers_of(arguments, tenon, target)
        names = [compiler.name for compiler in compilers]
        with tempfile.TemporaryDirectory(prefix="tenon-bench-") as scratch:
            session = Session(target, compilers, Path(scratch))
            if STAGES in arguments.measure:
                print_stages([build for program in programs for build in session.builds_of(program)
                              if build.compiler.tenon])
            for key in filter(MEASURES.__contains__, arguments.measure):
                measure = MEASURES[key]
                if session.can_take(measure):
                    subjects = [corpus.TINY] if key == "startup" else programs
                    values = session.measure(measure, subjects, arguments.rounds, clock)
                    print_values(measure, target, names, values)
                    results[target.name][key] = values
            for language in ("C", "C++"):
                if taken := {key: group for key, values in results[target.name].items()
                             if (group := by_language(values).get(language))}:
                    print_summary(f"{target.name}, {language}", names, taken)
            for program in programs if arguments.functions else []:
                build = [each for each in session.builds_of(program) if each.compiler.tenon][-1]
                if session.take(MEASURES["instructions"], build, clock) is not None:
                    print_costliest_functions(build, arguments.functions)
            failures += len(session.failed)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")
    return int(failures > 0)


if __name__ == "__main__":
    options.run_main(main)
