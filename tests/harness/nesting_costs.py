"""Prints the tables of docs/nesting.md: what each strategy costs as nesting deepens.

Each program is a chain of functions, one inside the other, that each own one assigned variable.
"""

import argparse
import json
import tempfile
from pathlib import Path

from . import options, process
from .table import markdown_table as table
from .toolchain import TARGETS

STRATEGIES = ("static-link", "display", "lift", "closure", "auto")
DEPTHS = (1, 2, 4, 8, 16)
ROUNDS = 10_000
KEYS = ("instructions", "nonlocal_access", "lifted_arguments", "closure_allocations")


def repeated(statement: str) -> str:
    return f"""%i: i32 = 0
        loop:
        {statement}
        %i = add %i, 1
        %more = cmp slt %i, {ROUNDS}
        branch %more, loop, done
        done:"""


def program(depth: int, uses_all: bool, repeats_chain: bool) -> str:
    """`@leaf` changes the outermost variable, or all of them. `@other` makes each one captured."""
    def step(level: int) -> str:
        return f"outer %v{level}\n%v{level} = mul %v{level}, 3\n"

    used = range(depth if uses_all else 1)
    text = f"function @leaf() {{\n{''.join(map(step, used))}return\n}}\n"
    text += f"function @other() {{\n{''.join(map(step, range(depth)))}return\n}}\n"
    call = "call @leaf()" if repeats_chain else "call @other()\n" + repeated("call @leaf()")
    for level in reversed(range(depth)):
        text = (f"function @f{level}(%v{level}: i32) -> i32 {{\n{text}{call}\n"
                f"return %v{level}\n}}\n")
        call = f"call @f{level}(1)"
    call = repeated(call) if repeats_chain else call
    return f"internal {text}function @main() -> i32 {{\n{call}\nreturn 0\n}}\n"


def costs(tenon: Path, target: str, text: str) -> list[str]:
    """One cell for each strategy."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nest.tn").write_text(text)
        process.check([tenon, "compare", "nest.tn", "--target", target, "--convention", "platform",
                       "--nesting", ",".join(STRATEGIES), "--json", "report.json"], Path(folder))
        results = json.loads(Path(folder, "report.json").read_text())["results"]
    cells = []
    for result in results[-len(STRATEGIES):]:
        instructions, accesses, lifted, closures = (
            round(result["totals"][key] / ROUNDS) for key in KEYS)
        cells.append(f"{instructions} / {accesses}" + (f", {lifted} lifted" if lifted else "")
                     + (f", {closures} allocated" if closures else ""))
    return cells


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/nesting-costs", description=__doc__)
    parser.add_argument("-t", "--target", choices=list(TARGETS), default="x86_64")
    parser.add_argument("--tenon", metavar="PATH",
                        help="the compiler to use (default: build/release/tenon, built if needed)")
    arguments = parser.parse_args()
    tenon = options.find_tenon(arguments.tenon)
    for title, uses_all, repeats_chain in (
            ("One call that changes the outermost variable", False, False),
            ("One call that changes a variable of every level", True, False),
            ("Entering every level, then that call", True, True)):
        rows = [[str(depth),
                 *costs(tenon, arguments.target, program(depth, uses_all, repeats_chain))]
                for depth in DEPTHS]
        print(f"**{title}**\n\n{table(['Depth', *(f'`{s}`' for s in STRATEGIES)], rows, 0)}\n")
    return 0


if __name__ == "__main__":
    options.run_main(main)
