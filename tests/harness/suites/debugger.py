"""What gdb shows of optimised code, beside the unoptimised build and beside clang's."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .. import cache, corpus
from ..process import check, quote
from ..random_c import random_c
from ..reference import Excluded
from ..toolchain import CLANG, X86_64, Target, llc
from ..trial import Case, Failure, Fault, Procedure, Trial

PROGRAMS = 100
LEAST_COVERAGE = 0.9
TRACER = cache.CHECKOUT / "tests/conformance/debugger/trace.py"
DWARFDUMP = "llvm-dwarfdump-19"
OPTIONS = ("", "--convention=platform", "--convention=caller-save",
           "--convention=callee-save --whole-program", "--convention=per-function --whole-program",
           "--convention=split:3", "--saves=simple --regalloc=coloring")
# A function, a line, its variables, and the address.
Stop = tuple[str, int, dict[str, Any], int]
# Each function, line and variable that is wrong, with an instance of that.
Differences = dict[tuple[str, int, str], str]


def trace(program: Path, target: Target, step: str, frames: int) -> list[Stop]:
    result = program.with_suffix(".json")
    check(["env", f"STEP={step}", f"FRAMES={frames}", f"TRACE={result}",
           f"EMULATOR={quote(target.emulator)}", "gdb-multiarch", "-nx", "-batch", "-iex",
           "set debuginfod enabled off", "-x", TRACER, program], program.parent)
    (program.parent / "stub").unlink(missing_ok=True)
    stops: list[Stop] = json.loads(result.read_text()) if result.exists() else []
    return stops


def differences(stops: Sequence[Stop], reference: Sequence[Stop]) -> Differences:
    """All that a stop shows must have held together, at some instruction of its line."""
    states = defaultdict(list)
    for function, line, values, _ in reference:
        states[function, line].append(values)
    found = {}
    for function, line, values, address in stops:
        wrongs = [[(name, state[name]) for name in values
                   if state.get(name, values[name]) != values[name]]
                  for state in states[function, line]]
        for name, right in min(wrongs or [[]], key=len):
            found[function, line, name] = f"{values[name]} for {right} at {address:#x}"
    return found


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


def wrong_by_clang(source: Path, level: str, reference: Sequence[Stop], target: Target,
                   trial: Trial) -> set[tuple[str, str]]:
    """Each function and variable that is wrong in the code that LLVM makes of the same IR.

    Its optimising back end loses sight of some of them, so the other one is asked as well.
    """
    found: set[tuple[str, str]] = set()
    clang = [CLANG, f"--target={target.triple}", *target.clang_flags, "-w", "-gdwarf-4", "-fPIE"]
    check([*clang, level, *target.vectorisers, "-c", "-emit-llvm", source, "-o", "clangs.bc"],
          trial.scratch)
    for back_end in (level, "-O0"):
        check([*clang, back_end, "-Xclang", "-disable-llvm-passes", "-c", "clangs.bc"],
              trial.scratch)
        check(target.link([trial.scratch / "clangs.o"], trial.scratch / "clangs"))
        stops = trace(trial.scratch / "clangs", target, "stepi", 3)
        found |= {(function, name) for function, _, name in differences(stops, reference)}
    return found


def step_through(folder: Path, level: str, options: Sequence[str], trial: Trial) -> None:
    target, source = trial.target, folder / "random.c"
    reference = json.loads((folder / "unoptimised.json").read_text())
    command = [*trial.tenon.compile(level), f"--target={target.name}", "--cflag=-w", *options]
    stops = trace(trial.link([require_same_code(trial, [*command, source])]), target, "step", 3)
    if not stops:
        raise Failure(Fault.WRONG, "gdb did not step to the end")
    wrong = differences(stops, reference)
    # Tenon's own optimiser has nobody else to blame.
    for witness in (X86_64, target):
        if wrong and level != "-O1":
            excused = wrong_by_clang(source, level, reference, witness, trial)
            wrong = {key: how for key, how in wrong.items() if (key[0], key[2]) not in excused}
    if wrong:
        raise Failure(Fault.WRONG, "\n".join(f"{source}:{line}: {function}: {name} is {how}"
                                             for (function, line, name), how in wrong.items()))


def prepare(number: int, level: str) -> Procedure:
    folder = reference_of(number)
    if not (folder / "unoptimised.json").exists():
        raise Excluded("it runs for too long")
    return Procedure(partial(step_through, folder, level, OPTIONS[number % len(OPTIONS)].split()))


def coverage_of(code: Path) -> float:
    """Bytes of code over which a variable has a location, as a share of those of its scope."""
    figures = json.loads(check([DWARFDUMP, "--statistics", code]))
    scopes = "sum_all_variables(#bytes in parent scope"
    return float(figures[f"{scopes} covered by DW_AT_location)"] / figures[f"{scopes})"])


def cover(module: Path, trial: Trial) -> None:
    ours = coverage_of(require_same_code(trial, [*trial.tenon.compile("-O2"), module]))
    check([*llc(), module, "-o", "llc.o"], trial.scratch)
    theirs = coverage_of(trial.scratch / "llc.o")
    if ours < LEAST_COVERAGE * theirs:
        raise Failure(Fault.WRONG, f"coverage is {ours:.3f}, and llc's {theirs:.3f}")


def random_cases(target: Target, count: int) -> list[Case]:
    return [Case(f"debugger/{target.name}/{level}/{number:03}", target,
                 partial(prepare, number, f"-{level}"))
            for level in ("O2", "O1") for number in range(count)]


def cases(target: Target) -> list[Case]:
    def prepare_program(program: corpus.Program) -> Procedure:
        return Procedure(partial(cover, program.module(target, style=("-g",))))

    return [*random_cases(target, PROGRAMS),
            *(Case(f"debugger/{target.name}/corpus/{name}", target,
                   partial(prepare_program, program))
              for name, program in corpus.PROGRAMS.items())]


def quick_cases(target: Target) -> list[Case]:
    return random_cases(target, 2)
