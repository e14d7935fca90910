"""The size of every frame in the corpus, beside llc's for the same function."""

import re
from functools import partial
from pathlib import Path

from .. import cache, corpus
from ..corpus import Program
from ..process import check
from ..toolchain import X86_64, Target, llc
from ..trial import Case, Failure, Fault, Procedure, Trial

MOST_RATIO = 1.25
MOST_EXTRA_BYTES = 256
LISTED = 5


def sizes_in(listing: str, pattern: str) -> dict[str, int]:
    return {name: int(size, 0) for name, size in re.findall(pattern, listing, re.MULTILINE)}


def llc_frames(program: Program, target: Target) -> dict[str, int]:
    """By each function's names. It has no size for one that allocates on the stack as it runs."""
    module = program.module(target)
    # Otherwise llc pushes arguments on x86-64, and leaves them out of the size.
    command = [*llc(), "-stack-size-section", *["-no-x86-call-frame-opt"] * (target == X86_64)]

    def measure(folder: Path) -> None:
        code = folder / "program.o"
        check([*command, module, "-o", code])
        (folder / "sizes.txt").write_text(check(["llvm-readobj-19", "--stack-sizes", code]))
        code.unlink()

    folder = cache.entry(f"conformance/frames/{target.name}/{program.name}",
                         (command, cache.file_digest(module)), measure)
    return sizes_in((folder / "sizes.txt").read_text(), r"Functions: \[(.+)\]\n *Size: (\w+)")


def compare(module: Path, theirs: dict[str, int], trial: Trial) -> None:
    listing = trial.require([*trial.tenon.compile("-O2"), module, "--emit", "frames", "-o", "-"])
    ours = sizes_in(listing, r'^"?([^\s"]+)"?: .*, (\d+) bytes, ')
    theirs = {next((name for name in names.split(", ") if name in ours), names): size
              for names, size in theirs.items()}
    if not theirs or not theirs.keys() <= ours.keys():
        raise Failure(Fault.WRONG, f"no frame for {sorted(theirs.keys() - ours.keys())[:LISTED]}")
    excess = {name: ours[name] - size * MOST_RATIO for name, size in theirs.items()}
    large = sorted((name for name in excess if excess[name] > MOST_EXTRA_BYTES),
                   key=lambda name: -excess[name])
    if large:
        raise Failure(Fault.WRONG, "; ".join(
            f"{name} takes {ours[name]:,} bytes, and {theirs[name]:,} with llc"
            for name in large[:LISTED]))


def prepare(program: Program, target: Target) -> Procedure:
    module = program.module(target)
    return Procedure(partial(compare, module, llc_frames(program, target)), [module])


def cases(target: Target) -> list[Case]:
    return [Case(f"frames/{target.name}/{program.name}", target, partial(prepare, program, target))
            for program in corpus.PROGRAMS.values()]
