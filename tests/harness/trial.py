"""One attempt by Tenon at one test: compile, link, run, and compare with the reference."""

import enum
import math
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import cache
from .process import Command, Finished, quote, run
from .reference import Reference
from .toolchain import Target, assemble
from .workload import Workload

COMPILE_CPU_SECONDS = 120
BUILD_CPU_SECONDS = 900
# A program may run this many times as long as llc's build before it counts as hung.
SLOWDOWN_ALLOWED = 20


class Fault(enum.Enum):
    REFUSED = "refused"  # Tenon printed an error and exited with status 1.
    CRASHED = "crashed"  # Tenon itself ended in any other bad way.
    UNLINKABLE = "unlinkable"
    WRONG = "wrong"  # The program crashed, hung or printed something else.


class Failure(Exception):
    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


@dataclass(frozen=True)
class Tenon:
    """The compiler under test."""

    program: Path
    flags: Sequence[str]
    # Whether each module of LLVM IR text must give the same object as its bitcode.
    compares_bitcode: bool = False

    def compile(self, level: str) -> list[str | Path]:
        levels = [] if any(flag.startswith("-O") for flag in self.flags) else [level]
        return [self.program, "compile", *levels, *self.flags]

    def cc(self, target: Target) -> str:
        return quote([self.program, "cc", "--target", target.name, *self.flags])


class Trial:
    """Runs the steps of an attempt in a scratch folder, and keeps them for the report."""

    def __init__(self, tenon: Tenon, target: Target, scratch: Path) -> None:
        self.tenon = tenon
        self.target = target
        self.scratch = scratch
        self.commands: list[str] = []

    def step(self, command: Command, cpu_seconds: int, cwd: Path | None = None) -> Finished:
        text = quote(command)
        self.commands.append(f"(cd {shlex.quote(str(cwd))} && {text})" if cwd else text)
        return run(command, cwd or self.scratch, cpu_seconds)

    def require(self, command: Command, cwd: Path | None = None) -> str:
        """A step that has to succeed. Gives its standard output."""
        done = self.step(command, BUILD_CPU_SECONDS, cwd)
        output = done.stdout.decode(errors="replace")
        if done.status != 0:
            raise Failure(Fault.WRONG, f"{done.report()}\n{output[-2000:]}")
        return output

    def compile(self, module: Path, level: str, flags: Sequence[str] = ()) -> Path:
        output = self.compile_to(self.scratch / f"{module.stem}.o", module, level, flags)
        if self.tenon.compares_bitcode and module.suffix == ".ll":
            bitcode = module.with_suffix(".bc")
            if not bitcode.exists():  # Else it is its producer's own.
                bitcode = self.scratch / "assembled.bc"
                self.require(assemble(module, bitcode))
            twin = self.compile_to(self.scratch / "twin.o", bitcode, level, flags)
            if twin.read_bytes() != output.read_bytes():
                raise Failure(Fault.WRONG, "bitcode gives another object than text")
        return output

    def compile_to(self, output: Path, module: Path, level: str, flags: Sequence[str]) -> Path:
        done = self.step([*self.tenon.compile(level), *flags, module, "-o", output],
                         COMPILE_CPU_SECONDS)
        if done.status == 1 and "error:" in done.stderr:
            raise Failure(Fault.REFUSED, done.complaint())
        if done.status != 0:
            raise Failure(Fault.CRASHED, done.report())
        if not output.exists():
            raise Failure(Fault.CRASHED, "succeeded without writing an object")
        return output

    def link(self, objects: Sequence[Path]) -> Path:
        executable = self.scratch / "program"
        done = self.step(self.target.link(objects, executable), COMPILE_CPU_SECONDS)
        if done.status != 0:
            raise Failure(Fault.UNLINKABLE, done.complaint())
        return executable

    def compare(self, executable: Path, workload: Workload, reference: Reference) -> None:
        for expected in reference.runs:
            limit = 1 + math.ceil(expected.cpu_seconds * SLOWDOWN_ALLOWED)
            done = self.step(self.target.launch(executable, expected.arguments), limit,
                             workload.folder)
            output, wanted = workload.steady(done.stdout), expected.output.read_bytes()
            problems = [done.describe()] if done.status != 0 else []
            if output != wanted:
                problems.append(f"{first_difference(output, wanted)}; see {expected.output}")
            if problems:
                raise Failure(Fault.WRONG, ": ".join(problems))


def first_difference(output: bytes, wanted: bytes) -> str:
    for number, (line, right) in enumerate(zip(output.splitlines(), wanted.splitlines()), 1):
        if line != right:
            return f"line {number} is {repr(line[:80])[1:]}, not {repr(right[:80])[1:]}"
    return f"printed {len(output)} bytes, not {len(wanted)}"


@dataclass(frozen=True)
class Subject:
    """Modules for Tenon, objects from gcc, and how the program made of both should behave."""

    reference: Reference
    modules: Sequence[Path]
    objects: Sequence[Path] = ()
    level: str = "-O2"
    workload: Workload = field(default_factory=Workload)
    # How many tests the program holds.
    tests: int = 1
    # More options for Tenon.
    flags: Sequence[str] = field(default=(), kw_only=True)

    def from_source(self, sources: Sequence[Path], target: Target, flags: Sequence[str]
                    ) -> "Subject":
        """The same program, from C by way of Tenon's own optimiser."""
        return replace(self, modules=sources, level="-O1", flags=[
            f"--target={target.name}", *(f"--cflag={each}" for each in ["-w", *flags])])

    def attempt(self, trial: Trial) -> None:
        """Raises `Failure` unless Tenon's build behaves like the reference."""
        compiled = [trial.compile(module, self.level, self.flags) for module in self.modules]
        # Linking and running cost far more than compiling, and the same bytes would pass again.
        code = cache.digest(b"".join(each.read_bytes() for each in compiled))
        passed_before = self.reference.folder / f"passed-{code}"
        if not passed_before.exists():
            trial.compare(trial.link([*compiled, *self.objects]), self.workload, self.reference)
            passed_before.touch()


@dataclass(frozen=True)
class Procedure:
    """A test that checks its own steps, and so has no reference."""

    attempt: Callable[[Trial], None]
    modules: Sequence[Path] = ()
    tests: int = 1


@dataclass(frozen=True)
class Case:
    """A test whose name reads `SUITE/TARGET/REST`. Preparing it may raise `Excluded`."""

    name: str
    target: Target
    prepare: Callable[[], Subject | Procedure]
    # How many tests it holds before any is excluded.
    tests: int = 1

    @property
    def suite(self) -> str:
        return self.name.split("/")[0]
