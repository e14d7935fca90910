"""Compiles each huge shape of input at a tenth of its size and at its size, and runs the result."""

import argparse
import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import options
from .builds import code_size, succeed
from .process import HarnessError
from .shapes import SHAPES, Shape
from .table import print_table
from .toolchain import TARGETS, Target

MOST_GROWTH = 15
# On a virtual machine, the first touch of a page costs many times as much if the host must supply
# it. That falls on the larger module, and passes after a few runs. Work that grows too fast stays.
EXTRA_ROUNDS = 8
CPU_SECONDS = 30
# Level 1 stands for Tenon's own optimiser, which LLVM IR gets only on request.
LEVELS: dict[str, list[str]] = {"2": [], "1": ["--optimizer=tenon"], "0": []}
# Room for the deepest call chain, whose frames are the program's own.
LARGE_STACK = ("prlimit", f"--stack={256 << 20}")


@dataclass(frozen=True)
class Cost:
    seconds: float
    kilobytes: int
    code_bytes: int


def cost_of(command: Sequence[str | Path], shape: Shape, size: int, target: Target,
            rounds: int) -> Cost:
    with tempfile.TemporaryDirectory(prefix="tenon-scale-") as name:
        source, code, program = (Path(name) / file for file in ("a.ll", "a.o", "a"))
        source.write_text("\n".join(shape.write(size)) + "\n")
        timed = ["/usr/bin/time", "--format=\n%M", *command, *shape.flags, source, "-o", code]
        runs = [succeed(timed, cpu_seconds=CPU_SECONDS) for _ in range(rounds)]
        succeed(target.link([code], program))
        succeed([*LARGE_STACK, *target.launch(program)], cpu_seconds=CPU_SECONDS)
        return Cost(min(run.cpu_seconds for run in runs), int(runs[0].stderr.split()[-1]),
                    code_size(target, code))


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/scale", description=__doc__)
    parser.add_argument("-s", "--shape", type=options.list_of(SHAPES), default="all",
                        help=f"comma-separated, of {', '.join(SHAPES)} (default: all)")
    parser.add_argument("-t", "--target", type=options.list_of(TARGETS), default="x86_64",
                        help=f"comma-separated, of {', '.join(TARGETS)}, or all (default: x86_64)")
    parser.add_argument("-O", "--level", type=options.list_of(LEVELS), default="all",
                        help="comma-separated levels of optimisation (default: all)")
    parser.add_argument("--rounds", type=options.positive, default=2,
                        help="how often to take each timing; the best counts (default: 2)")
    options.add_tenon_options(parser)
    arguments = parser.parse_args()
    options.set_up("install_packages", "run", "bench")
    tenon = options.find_tenon(arguments.tenon)

    failures = 0
    for target in (TARGETS[name] for name in arguments.target):
        rows = [[target.name, "level", "size", "ms", "growth", "MB", "growth", "code KB", "growth"]]
        for name, level in itertools.product(arguments.shape, arguments.level):
            shape = SHAPES[name]
            command = [tenon, "compile", "-j", "1", f"-O{level}", "--target", target.name,
                       *LEVELS[level], *arguments.flags]
            try:
                small, large = (cost_of(command, shape, size, target, arguments.rounds)
                                for size in (shape.size // 10, shape.size))
                if large.seconds > MOST_GROWTH * small.seconds:
                    small, large = (
                        cost_of(command, shape, size, target, arguments.rounds + EXTRA_ROUNDS)
                        for size in (shape.size // 10, shape.size))
            except HarnessError as error:
                print(f"FAILED {name} for {target.name} at -O{level}: {error}")
                failures += 1
                continue
            growths = (large.seconds / small.seconds, large.kilobytes / small.kilobytes,
                       large.code_bytes / small.code_bytes)
            failures += max(growths) > MOST_GROWTH
            rows.append([name, f"-O{level}", f"{shape.size:,}",
                         f"{large.seconds * 1e3:.0f}", f"{growths[0]:.1f}x",
                         f"{large.kilobytes / 1e3:.0f}", f"{growths[1]:.1f}x",
                         f"{large.code_bytes / 1e3:.0f}", f"{growths[2]:.1f}x"])
        print_table(rows)
    return int(failures > 0)


if __name__ == "__main__":
    options.run_main(main)
