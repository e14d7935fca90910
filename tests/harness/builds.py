"""One compiler's build of one benchmark program, and each thing that can be measured of it."""

import dataclasses
import json
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import cache, counting, toolchain, training
from .corpus import Program
from .process import Command, Finished, HarnessError, check, quote, run
from .toolchain import Target
from .workload import Workload

RUN_CPU_SECONDS = 120


@dataclass(frozen=True)
class Compiler:
    name: str
    # Holds `{input}` and `{output}`, and may hold `{target}`, `{triple}` and `{profile}`.
    template: str
    # Set for llc, whose objects the corpus keeps.
    llc_level: str | None = None
    # Set for Tenon: its path, then the options that it also takes in `tenon stats`.
    tenon: tuple[str, ...] = ()
    module: Callable[[Program, Target], Path] = Program.module

    @staticmethod
    def of(name: str, command: str, llc_level: str | None = None, tenon: tuple[str, ...] = (),
           module: Callable[[Program, Target], Path] = Program.module) -> "Compiler":
        files = "" if "{input}" in command else " {input} -o {output}"
        return Compiler(name, command + files, llc_level, tenon, module)

    @staticmethod
    def llc(level: str) -> "Compiler":
        return Compiler.of(f"llc {level}", quote(toolchain.llc(level)), level)


def code_size(target: Target, code: Path) -> int:
    sections = check([target.tool("size"), "-A", code])
    return sum(int(size) for size in re.findall(r"(?m)^\.text\S* +(\d+)", sections))


def succeed(command: Command, cwd: Path | None = None, cpu_seconds: int | None = None) -> Finished:
    done = run(command, cwd, cpu_seconds)
    if done.status != 0:
        raise HarnessError(f"{done.report()}\n  rerun: {quote(command)}")
    return done


class Build:
    """Every run of the program is checked against the output of `baseline`'s build."""

    def __init__(self, compiler: Compiler, program: Program, target: Target, scratch: Path,
                 baseline: "Build | None") -> None:
        self.compiler = compiler
        self.program = program
        self.target = target
        self.baseline = baseline or self
        self.module = compiler.module(program, target)
        self.scratch_object = scratch / "program.o"
        self.outputs: dict[int, list[bytes]] = {}

    @cached_property
    def placeholders(self) -> dict[str, object]:
        values: dict[str, object] = {"input": self.module, "output": self.scratch_object,
                                     "target": self.target.name, "triple": self.target.triple}
        if self.compiler.tenon and "{profile}" in self.compiler.template:
            tenon = Path(self.compiler.tenon[0])
            values["profile"] = training.tenon_profile(tenon, self.program, self.target)
        return values

    def filled(self, words: Sequence[str]) -> list[str]:
        for name, value in self.placeholders.items():
            words = [word.replace(f"{{{name}}}", str(value)) for word in words]
        return list(words)

    def compile(self, wrapper: Command = ()) -> Finished:
        # Replacing it would make this compiler wait while the last one's object reaches the disk.
        self.scratch_object.unlink(missing_ok=True)
        return succeed([*wrapper, *self.filled(shlex.split(self.compiler.template))])

    def peak_memory_bytes(self) -> int:
        # A child of this process would inherit its high-water mark; a child of `time` does not.
        return 1024 * int(self.compile(["/usr/bin/time", "--format=\n%M"]).stderr.split()[-1])

    def object_code(self) -> bytes:
        if self.compiler.llc_level:
            return self.program.llc_object(self.target, self.compiler.llc_level).read_bytes()

        def compile_into(folder: Path) -> None:
            self.compile()
            (folder / "program.o").write_bytes(self.scratch_object.read_bytes())

        if self.compiler.module is not Program.module and not self.compiler.tenon:
            # llc is as slow as it is unchanging.
            label = cache.digest(self.compiler.template.encode())[:6]
            name = f"{self.module.parent.relative_to(cache.ROOT)}/object.{label}"
            return (cache.entry(name, self.compiler.template, compile_into) / "program.o"
                    ).read_bytes()
        self.compile()
        return self.scratch_object.read_bytes()

    @cached_property
    def folder(self) -> Path:
        """The cache entry with `program.o` and `program`, kept while the object stays the same."""
        code = self.object_code()

        def link(folder: Path) -> None:
            (folder / "program.o").write_bytes(code)
            succeed(self.target.link([folder / "program.o"], folder / "program"))

        label = re.sub(r"\W+", "-", self.compiler.name)
        name = f"{label}.{cache.digest(self.compiler.template.encode())[:6]}"
        return cache.entry(f"bench/{self.program.name}.{self.target.name}/{name}",
                           cache.digest(code), link)

    @property
    def executable(self) -> Path:
        return self.folder / "program"

    def code_bytes(self) -> int:
        return code_size(self.target, self.folder / "program.o")

    def execute(self, workload: Workload, launchers: list[Command]) -> list[Finished]:
        return [succeed([*launcher, self.executable, *arguments], workload.folder, RUN_CPU_SECONDS)
                for launcher, arguments in zip(launchers, workload.runs)]

    def expected_outputs(self, size: int) -> list[bytes]:
        if size not in self.outputs:
            workload = self.program.workload(size)
            runs = self.execute(workload, [self.target.emulator] * len(workload.runs))
            self.outputs[size] = [workload.steady(done.stdout) for done in runs]
        return self.outputs[size]

    def run(self, size: int, launchers: list[Command] | None = None) -> list[Finished]:
        workload = self.program.workload(size)
        runs = self.execute(workload, launchers or [self.target.emulator] * len(workload.runs))
        if [workload.steady(done.stdout) for done in runs] != self.baseline.expected_outputs(size):
            raise HarnessError(f"{self.executable} prints something else than llc's build")
        return runs

    def frame_traffic(self) -> int:
        """By Tenon's own count, for which the module is the whole program."""
        tenon, *flags = self.filled(self.compiler.tenon)
        workload = self.program.workload(1)
        report = self.scratch_object.with_suffix(".json")
        traffic = 0
        for arguments in workload.runs:
            succeed([tenon, "stats", self.module, *flags, "--json", report, "--", *arguments],
                    workload.folder)
            traffic += json.loads(report.read_text())["totals"]["frame_traffic"]
        return traffic

    @cached_property
    def counts(self) -> counting.Counts:
        workload = self.program.workload(1)

        def count(folder: Path) -> None:
            stem = "blocks" if self.target.emulator else "callgrind.out"
            raw_files = [folder / f"{stem}.{index}" for index in range(len(workload.runs))]
            self.run(1, [counting.counter(self.target, file) for file in raw_files])
            counts = counting.read_counts(self.target, self.executable, raw_files)
            (folder / "counts.json").write_text(json.dumps(dataclasses.asdict(counts)))

        recipe = (workload.recipe(), cache.file_digest(Path(counting.__file__)))
        folder = cache.entry(f"{self.folder.relative_to(cache.ROOT)}/counts", recipe, count)
        return counting.Counts(**json.loads((folder / "counts.json").read_text()))
