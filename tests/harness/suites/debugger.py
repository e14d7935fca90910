"""What gdb shows of optimised code, beside the unoptimised build and beside clang's."""

import json
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .. import cache, corpus
from ..process import check, quote
from ..random_c import random_c
from ..reference import Excluded
from ..toolchain import CLANG, X86_64, Target
from ..trial import Case, Failure, Fault, Procedure, Trial

# Each of the later ones meets another way in which clang's records go stale.
PROGRAMS = (*range(100), 152, 203, 218, 288, 348, 382, 416, 450, 560, 643, 895, 1229, 1284, 1331,
            1349, 1358, 1401, 1427, 1435, 1441, 1460, 1524, 1584, 1613, 1748, 1874, 1901, 2007,
            2108, 2243, 2341)
LEAST_COVERAGE = 0.9
TRACER = cache.CHECKOUT / "tests/conformance/debugger/trace.py"
DWARFDUMP = "llvm-dwarfdump-19"
OPTIONS = ("", "--convention=platform", "--convention=caller-save",
           "--convention=callee-save --whole-program", "--convention=per-function --whole-program",
           "--convention=split:3", "--saves=simple --regalloc=coloring")
# A function, a line, its variables, and the address.
Stop = tuple[str, int, dict[str, Any], int]


@dataclass(frozen=True)
class Difference:
    function: str
    line: int
    name: str
    shown: Any
    right: Any
    address: int

    def is_like(self, other: "Difference") -> bool:
        return (self.function, self.name) == (other.function, other.name) and (
            self.line == other.line or self.shown == other.shown)


def trace(program: Path, target: Target, step: str, frames: int) -> list[Stop]:
    result = program.with_suffix(".json")
    check(["env", f"STEP={step}", f"FRAMES={frames}", f"TRACE={result}",
           f"EMULATOR={quote(target.emulator)}", "gdb-multiarch", "-nx", "-batch", "-iex",
           "set debuginfod enabled off", "-x", TRACER, program], program.parent)
    (program.parent / "stub").unlink(missing_ok=True)
    stops: list[Stop] = json.loads(result.read_text()) if result.exists() else []
    return stops


def differences(stops: Sequence[Stop], reference: Sequence[Stop]) -> list[Difference]:
    """All that a stop shows must have held together, at some instruction of its line."""
    states = defaultdict(list)
    for function, line, values, _ in reference:
        states[function, line].append(values)
    found = []
    for function, line, values, address in stops:
        wrongs = [[(name, state[name]) for name in values
                   if state.get(name, values[name]) != values[name]]
                  for state in states[function, line]]
        found += [Difference(function, line, name, values[name], right, address)
                  for name, right in min(wrongs or [[]], key=len)]
    return list(dict.fromkeys(found))


def reference_of(number: int) -> Path:
    def record(folder: Path) -> None:
        (folder / "random.c").write_text(random_c(number))
        check([CLANG, "-w", "-g", "-O0", "random.c", "-o", "unoptimised"], folder)
        trace(folder / "unoptimised", X86_64, "stepi", 1)

    return cache.entry(f"conformance/debugger/{number}", (random_c(number), TRACER.read_text()),
                       record)


def code_of(trial: Trial, command: Sequence[str | Path]) -> str:
    trial.require([*command, "-o", "code.o"])
    return trial.require([trial.target.tool("objdump"), "-dr", "--no-addresses", "code.o"])


def require_same_code(trial: Trial, command: Sequence[str | Path]) -> Path:
    if code_of(trial, command) != code_of(trial, [*command, "-g"]):
        raise Failure(Fault.WRONG, "-g changes the code")
    trial.require([DWARFDUMP, "--verify", "code.o"])
    return trial.scratch / "code.o"


def clang_for(target: Target) -> list[str]:
    return [CLANG, f"--target={target.triple}", *target.clang_flags, *target.vectorisers, "-fPIE"]


def unlike_clangs(wrong: Sequence[Difference], source: Path, reference: Sequence[Stop],
                  trial: Trial) -> list[Difference]:
    """Leaves out each variable that clang's own build shows wrong on that line, or with that value.

    The two builds do not stop on the same lines.
    """
    target = trial.target
    check([*clang_for(target), "-w", "-gdwarf-4", "-O2", "-c", source, "-o", "clangs.o"],
          trial.scratch)
    check(target.link([trial.scratch / "clangs.o"], trial.scratch / "clangs"))
    theirs = differences(trace(trial.scratch / "clangs", target, "stepi", 3), reference)
    return [ours for ours in wrong if not any(ours.is_like(each) for each in theirs)]


def step_through(folder: Path, level: str, options: Sequence[str], trial: Trial) -> None:
    target, source = trial.target, folder / "random.c"
    reference = json.loads((folder / "unoptimised.json").read_text())
    command = [*trial.tenon.compile(level), f"--target={target.name}", "--cflag=-w", *options]
    stops = trace(trial.link([require_same_code(trial, [*command, source])]), target, "step", 3)
    if not stops:
        raise Failure(Fault.WRONG, "gdb did not step to the end")
    wrong = differences(stops, reference)
    # Tenon's own optimiser has nobody else to blame.
    if wrong and level != "-O1":
        wrong = unlike_clangs(wrong, source, reference, trial)
    if wrong:
        raise Failure(Fault.WRONG, "\n".join(
            f"{source}:{each.line}: {each.function}: {each.name} is {each.shown} for {each.right} "
            f"at {each.address:#x}" for each in wrong))


def prepare(number: int, level: str) -> Procedure:
    folder = reference_of(number)
    if not (folder / "unoptimised.json").exists():
        raise Excluded("it runs for too long")
    return Procedure(partial(step_through, folder, level, OPTIONS[number % len(OPTIONS)].split()))


def coverage_of(objects: Sequence[Path]) -> float:
    """Bytes of code over which a variable has a location, as a share of those of its scope."""
    figures = [json.loads(check([DWARFDUMP, "--statistics", code])) for code in objects]
    scopes = "sum_all_variables(#bytes in parent scope"
    return float(sum(each[f"{scopes} covered by DW_AT_location)"] for each in figures)
                 / sum(each[f"{scopes})"] for each in figures))


def cover(program: corpus.Program, trial: Trial) -> None:
    target, sources = trial.target, program.sources()
    flags = ["-w", "-O2", "-g", *program.compiler_flags(), "-c"]
    ours = [trial.scratch / f"{number}.o" for number in range(len(sources))]
    for source, code in zip(sources, ours):
        trial.require([*shlex.split(trial.tenon.cc(target)), *flags, source, "-o", code])
        trial.require([DWARFDUMP, "--verify", code])

    def measure(folder: Path) -> None:
        for source, code in zip(sources, ours):
            check([*clang_for(target), *flags, source, "-o", folder / code.name])
        (folder / "coverage").write_text(str(coverage_of(list(folder.glob("*.o")))))

    recipe = (clang_for(target), flags, [cache.file_digest(source) for source in sources])
    folder = cache.entry(f"conformance/debugger/{program.name}.{target.name}", recipe, measure)
    share = coverage_of(ours) / float((folder / "coverage").read_text())
    if share < LEAST_COVERAGE:
        raise Failure(Fault.WRONG, f"coverage is {share:.3f} of clang's")
    module = program.module(target, style=("-g",))
    require_same_code(trial, [*trial.tenon.compile("-O2"), module])
    trial.compile(module, "-O2", ["-g"])


def random_cases(target: Target, numbers: Sequence[int]) -> list[Case]:
    return [Case(f"debugger/{target.name}/{level}/{number:03}", target,
                 partial(prepare, number, f"-{level}"))
            for level in ("O2", "O1") for number in numbers]


def cases(target: Target) -> list[Case]:
    return [*random_cases(target, PROGRAMS),
            *(Case(f"debugger/{target.name}/corpus/{name}", target,
                   partial(Procedure, partial(cover, program)))
              for name, program in corpus.PROGRAMS.items())]


def quick_cases(target: Target) -> list[Case]:
    return random_cases(target, range(2))
