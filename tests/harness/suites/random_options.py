"""A subject under a random convention, allocator, number of registers and other knobs."""

import random
import re
from dataclasses import dataclass, replace

from ..process import check
from ..trial import Subject, Trial
from .conventions import UnderRandomConvention

# Cases take these in turn; None stands for a random convention file.
CONVENTIONS = ("callee-save", None, "per-function", None, "caller-save", None, "auto", "split")
KNOBS = (
    ("--regalloc", ["linear-scan"] * 4 + ["classic", "coloring", "stack"]),
    ("--nesting", ["auto", "static-link", "display", "lift", "closure"]),
    ("--locals", ["stack"] * 4 + ["static"]),
)
# A random convention file chooses these for itself.
KNOBS_OF_CONVENTIONS = (
    ("--saves", ["dataflow", "dataflow", "simple"]),
    ("--frame-pointer", ["auto"] * 4 + ["always"]),
    ("--leaf", ["on"] * 4 + ["off"]),
    ("--interprocedural", ["on", "on", "off"]),
)
# The last of each is all that the host, or QEMU, has.
FEATURES = {"x86_64": ["-march=x86-64-v2", "-mavx", "-march=native"],
            "aarch64": ["-march=armv8.1-a"], "riscv64": ["-march=rv64gc_zba_zbb"]}


def random_flags(seed: str, convention: str | None, description: str) -> list[str]:
    """`description` is what `tenon targets` says of the target."""
    chooser = random.Random(seed)

    def within(heading: str) -> int:
        least, most = map(int, re.findall(rf"{heading} +(\d+) to (\d+)", description)[0])
        return min(chooser.randint(least, most), chooser.randint(least, most))

    knobs = KNOBS if convention is None else KNOBS + KNOBS_OF_CONVENTIONS
    flags = [f"{option}={chooser.choice(values)}" for option, values in knobs]
    if convention == "split":
        convention = f"split:{within('split:N')}"
    if convention is not None:
        flags += [f"--convention={convention}", *["--whole-program"] * chooser.randrange(2)]
    flags += [f"--registers={within('--registers')}"] * (chooser.random() < 0.6)
    level = chooser.choice(["-O2"] * 4 + ["-O0"])
    return [*flags, level, f"--optimizer={chooser.choice(['auto', 'tenon', 'tenon', 'none'])}"]


@dataclass(frozen=True)
class UnderRandomOptions(UnderRandomConvention):
    turn: int = 0

    def attempt(self, trial: Trial) -> None:
        convention = CONVENTIONS[self.turn % len(CONVENTIONS)]
        target = f"--target={trial.target.name}"
        description = check([trial.tenon.program, "targets", target])
        flags = [*trial.tenon.flags, target, *random_flags(self.seed, convention, description)]
        if trial.target.name in FEATURES and self.turn % 3 == 0:
            flags.append(random.Random(self.seed).choice(FEATURES[trial.target.name]))
        trial.tenon = replace(trial.tenon, flags=flags)
        if convention is None:
            return super().attempt(trial)
        for subject in (self, *self.others):
            Subject.attempt(subject, trial)
