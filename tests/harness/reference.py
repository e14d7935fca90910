"""What a test should do: the behaviour of its build by llc, recorded once in the cache."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache, toolchain
from .process import Command, Finished, HarnessError, run
from .toolchain import Target
from .workload import Workload

TOOL_CPU_SECONDS = 300


class Excluded(Exception):
    """The reference tools cannot build or pass this test, so it says nothing about Tenon."""


@dataclass(frozen=True)
class ExpectedRun:
    arguments: list[str]
    output: Path
    cpu_seconds: float


@dataclass(frozen=True)
class Reference:
    folder: Path
    runs: list[ExpectedRun]


class Recorder:
    """Builds and runs a test with the reference tools, inside its cache entry."""

    def __init__(self, folder: Path, target: Target) -> None:
        self.folder = folder
        self.target = target
        self.executable = folder / "llc-build"
        self.runs: list[dict[str, object]] = []

    def translate(self, source: Path, name: str, flags: Sequence[str]) -> Path:
        module = self.folder / name
        self.require("clang", self.target.front_end(source, module, flags))
        return module

    def compile_with_gcc(self, source: Path, name: str, flags: Sequence[str]) -> Path:
        output = self.folder / name
        self.require("gcc", [self.target.tool("gcc"), "-w", *flags, "-c", source, "-o", output])
        return output

    def build(self, module: Path, level: str, objects: Sequence[Path] = ()) -> None:
        self.build_all([module], level, objects)

    def build_all(self, modules: Sequence[Path], level: str, objects: Sequence[Path] = ()) -> None:
        compiled = [self.folder / f"llc-build-{number}.o" for number in range(len(modules))]
        for module, output in zip(modules, compiled):
            self.require("llc", [*toolchain.llc(level), module, "-o", output])
        self.link([*compiled, *objects])

    def link(self, objects: Sequence[Path]) -> None:
        self.require("the linker", self.target.link(objects, self.executable))

    def execute(self, arguments: list[str], cpu_seconds: int, cwd: Path | None = None) -> Finished:
        command = self.target.launch(self.executable, arguments)
        return self.require("llc's build", command, cpu_seconds, cwd)

    def expect(self, arguments: list[str], output: bytes, cpu_seconds: float) -> None:
        (self.folder / f"expected-{len(self.runs)}.out").write_bytes(output)
        self.runs.append({"arguments": arguments, "cpu_seconds": cpu_seconds})

    def observe(self, workload: Workload, cpu_seconds: int) -> None:
        for arguments in workload.runs:
            done = self.execute(arguments, cpu_seconds, workload.folder)
            self.expect(arguments, workload.steady(done.stdout), done.cpu_seconds)

    def require(self, who: str, command: Command, cpu_seconds: int = TOOL_CPU_SECONDS,
                cwd: Path | None = None) -> Finished:
        done = run(command, cwd or self.folder, cpu_seconds)
        # Neither of these is a property of the test, so neither may be remembered.
        if done.interrupted or done.stderr.startswith("prlimit:"):
            raise HarnessError(done.complaint())
        if done.status != 0:
            raise Excluded(f"{who}: {done.complaint()}")
        return done


def recorded(name: str, target: Target, recipe: object,
             record: Callable[[Recorder], None]) -> Reference:
    """The reference that `record` makes. Raises `Excluded` if it could not make one."""

    def fill(folder: Path) -> None:
        recorder = Recorder(folder, target)
        try:
            record(recorder)
            result: dict[str, object] = {"runs": recorder.runs}
        except Excluded as reason:
            result = {"excluded": str(reason)}
        for leftover in folder.glob("llc-build*"):
            leftover.unlink()
        (folder / "reference.json").write_text(json.dumps(result))

    folder = cache.entry(f"conformance/{name}", recipe, fill)
    result = json.loads((folder / "reference.json").read_text())
    if "excluded" in result:
        raise Excluded(result["excluded"])
    return Reference(folder, [
        ExpectedRun(each["arguments"], folder / f"expected-{index}.out", each["cpu_seconds"])
        for index, each in enumerate(result["runs"])])
