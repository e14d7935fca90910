"""Measures Tenon's register allocators and LLVM's, and writes the table of docs/allocators.md."""

import argparse
import re
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import cache, corpus, options, toolchain
from .bench import CLOCKS, MEASURES, Clock, Measure, Session, Values
from .builds import Build, Compiler
from .process import HarnessError, quote
from .suites.allocators import OTHERS

PAGE = cache.CHECKOUT / "docs/allocators.md"
TABLE = re.compile(r"(?m)^\| Allocator \| Instructions .*\n(\|.*\n)*")

# With these, llc does what Tenon's one pass does: from SSA form to registers and slots.
LLVM_PASSES = re.compile(
    r"(?m)([\d.]+) \( *[\d.]+%\)  (\w+ Register Allocator|Live Variable Analysis|Eliminate PHI|"
    r"Two-Address|Slot index|Live Interval Analysis|Register Coalescer|Live Stack Slot|"
    r"Live Register Matrix|Spill Code Placement|Virtual Register (?:Map|Rewriter)|"
    r"Stack Slot Coloring)")
LLVM_ALLOCATORS = {"greedy": "", "basic": "-regalloc=basic", "pbqp": "-regalloc=pbqp",
                   "fast": "-regalloc=fast -optimize-regalloc=false"}


def compilers_of(tenon: Path, flags: list[str]) -> list[Compiler]:
    """The baseline comes first."""
    theirs = [Compiler.of(f"LLVM {name}", f"{quote(toolchain.llc())} {more} -time-passes",
                          None if more else "-O2") for name, more in LLVM_ALLOCATORS.items()]
    command = [str(tenon), "compile", "--convention", "platform", "--time-passes", *flags]
    return theirs + [Compiler.of(f"Tenon {name}", quote([*command, "--regalloc", name]))
                     for name in ("linear-scan", *OTHERS)]


def allocation_seconds(build: Build, _: Clock) -> float:
    """Both compilers report elapsed time, from which this takes the share spent waiting."""
    done = build.compile()
    ours = re.search(r"(?m)^allocate +([\d.]+)", done.stderr)
    elapsed = (float(ours[1]) / 1e3 if ours
               else sum(float(seconds) for seconds, _ in LLVM_PASSES.findall(done.stderr)))
    return elapsed * done.cpu_seconds / done.wall_seconds


COLUMNS = {
    "Instructions": MEASURES["instructions"],
    "Stack accesses": MEASURES["stack"],
    "Code size": MEASURES["size"],
    "Allocation time": Measure("Allocation time", 1, allocation_seconds, timed=True),
}


def measure_program(compilers: list[Compiler], rounds: int,
                    program: corpus.Program) -> list[dict[str, float]]:
    """For each column, the value of each compiler."""
    with tempfile.TemporaryDirectory(prefix="tenon-allocators-") as scratch:
        session = Session(toolchain.X86_64, compilers, Path(scratch))
        values = [session.measure(measure, [program], rounds, CLOCKS["wall"])[program.name]
                  for measure in COLUMNS.values()]
    if session.failed:
        raise HarnessError("a build failed, so the page is unchanged")
    return values


def table_of(names: list[str], columns: list[Values]) -> str:
    def mean(values: Values, name: str) -> float:
        return statistics.geometric_mean(row[name] / row[names[0]] for row in values.values())

    rows = [["Allocator", *COLUMNS, "On SQLite, ms"]]
    rows += [[name, *(f"{mean(values, name):.3f}" for values in columns),
              f"{1e3 * columns[-1]['sqlite'][name]:.0f}"] for name in names]
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    return "".join([lines[0], f"|---|{'--:|' * (len(COLUMNS) + 1)}\n", *lines[1:]])


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/allocators", description=__doc__)
    options.add_tenon_options(parser)
    parser.add_argument("--rounds", type=options.positive, default=2,
                        help="how often to take each timing; the best counts (default: 2)")
    parser.add_argument("-j", "--jobs", type=options.positive, default=1,
                        help="programs to measure at once; timings are steadiest with 1")
    arguments = parser.parse_args()
    options.set_up("install_packages", "run", "sources", "bench")
    compilers = compilers_of(options.find_tenon(arguments.tenon), arguments.flags)
    programs = {name: each for name, each in corpus.PROGRAMS.items() if not each.is_cxx}
    with ThreadPoolExecutor(arguments.jobs) as pool:
        rows = list(pool.map(partial(measure_program, compilers, arguments.rounds),
                             programs.values()))
    columns = [dict(zip(programs, column)) for column in zip(*rows)]
    table = table_of([compiler.name for compiler in compilers], columns)
    print(table, end="")
    PAGE.write_text(TABLE.sub(table, PAGE.read_text()))
    return 0


if __name__ == "__main__":
    options.run_main(main)
