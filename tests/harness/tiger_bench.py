"""Measures the Tiger programs of bench/tiger beside their equivalents in C under gcc -O2."""

import argparse
import re
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from . import cache, counting, options
from .process import HarnessError, check, run
from .table import print_table
from .toolchain import X86_64

FOLDER = cache.CHECKOUT / "bench/tiger"
PROGRAMS = sorted(file.stem for file in FOLDER.glob("*.tig"))
ROUNDS = re.compile(r"(?<=var rounds := )\d+")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench-tiger", description=__doc__)
    parser.add_argument("-p", "--program", type=options.list_of(PROGRAMS), default=PROGRAMS)
    parser.add_argument("-m", "--measure", type=options.list_of(["time", "instructions"]),
                        default=["time", "instructions"])
    parser.add_argument("--rounds", type=options.positive, default=5,
                        help="how many timings to take the best of")
    parser.add_argument("--functions", type=options.positive, metavar="N",
                        help="with instructions, list the N costliest functions of each build")
    options.add_tenon_options(parser)
    return parser.parse_args()


def build(name: str, is_short: bool, tenon: list[str | Path], scratch: Path) -> list[Path]:
    """Gives gcc's executable and Tenon's. A short one does a single round of its work."""
    text = (FOLDER / f"{name}.tig").read_text()
    text = ROUNDS.sub("1", text) if is_short else text
    source, from_c, from_tiger = (scratch / f"{name}.{end}" for end in ("tig", "gcc", "tenon"))
    source.write_text(text)
    check(["gcc", "-O2", "-fwrapv", f"-DROUNDS={ROUNDS.findall(text)[0]}", FOLDER / f"{name}.c",
           "-o", from_c])
    check([*tenon, source, "-o", scratch / "program.o"])
    check(["gcc", scratch / "program.o", "-o", from_tiger])
    if check([from_c]) != check([from_tiger]):
        raise HarnessError(f"{name}.tig and {name}.c print different results")
    return [from_c, from_tiger]


def best_seconds(executables: list[Path], rounds: int) -> list[float]:
    timings = [[run([each]).cpu_seconds for each in executables] for _ in range(rounds)]
    return [min(column) for column in zip(*timings)]


def millions_of_instructions(executable: Path, listed: int | None) -> float:
    """Of the whole process, so that malloc counts as the collector does."""
    raw = executable.with_suffix(".counts")
    check([*counting.counter(X86_64, raw), executable])
    counts = counting.read_counts(X86_64, executable, [raw])
    for function, count in Counter(counts.instructions).most_common(listed or 0):
        print(f"{executable.name:16}{count:12}  {function}")
    return counts.process_instructions / 1e6


def main() -> int:
    arguments = parse_arguments()
    options.set_up("install_packages", "run", "conformance")
    tenon = [options.find_tenon(arguments.tenon), "compile", *arguments.flags]
    for measure in arguments.measure:
        is_time = measure == "time"
        values = {}
        with tempfile.TemporaryDirectory() as scratch:
            for name in arguments.program:
                builds = build(name, not is_time, tenon, Path(scratch).resolve())
                values[name] = best_seconds(builds, arguments.rounds) if is_time else [
                    millions_of_instructions(each, arguments.functions) for each in builds]
        mean = statistics.geometric_mean(tiger / c for c, tiger in values.values())
        unit = "seconds" if is_time else "million instructions"
        print_table([[unit, "gcc -O2", "Tiger", "ratio"],
                     *([name, f"{c:.2f}", f"{tiger:.2f}", f"{tiger / c:.2f}"]
                       for name, (c, tiger) in values.items()),
                     ["geometric mean", "", "", f"{mean:.2f}"]])
        print()
    return 0


if __name__ == "__main__":
    options.run_main(main)
