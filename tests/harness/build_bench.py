"""Builds programs and projects from source, and prints build time and the code's speed together."""

import argparse
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import bench, cache, options
from .build_subjects import SUBJECTS, Subject
from .builds import succeed
from .process import Finished, HarnessError, quote
from .progress import Progress
from .table import print_table
from .toolchain import CLANG, NO_VECTORISERS

TIMED_WORKLOAD_SIZE = 10


@dataclass(frozen=True)
class Driver:
    cc: str
    cxx: str
    # They follow the project's own flags, and so override them.
    flags: str
    # Changes when the compiler does.
    version: str = ""


def drivers(tenon: Path, flags: Sequence[str]) -> dict[str, Driver]:
    def clang(level: str) -> Driver:
        return Driver(CLANG, CLANG.replace("clang", "clang++"), level)

    def ours(level: str) -> Driver:
        return Driver(quote([tenon, "cc", *flags]), quote([tenon, "c++", *flags]), level,
                      cache.file_digest(tenon))

    return {"scalar": clang(quote(["-O2", *NO_VECTORISERS])), "clang-O0": clang("-O0"),
            "clang-O1": clang("-O1"), "clang-O2": clang("-O2"),
            "gcc-O2": Driver("gcc", "g++", "-O2"), "tenon-O1": ours("-O1"), "tenon-O2": ours("-O2")}


class Build:
    """One compiler's tree of one subject. It is kept, with how long it took to build."""

    def __init__(self, subject: Subject, name: str, driver: Driver) -> None:
        self.subject = subject
        self.driver = driver
        self.entry = f"builds/{subject.name}/{name}"
        self.folder = cache.ROOT / self.entry

    def shell(self, line: str, launcher: str = "") -> Finished:
        tree = self.folder / "tree"
        return succeed(["env", f"CC={self.folder}/cc", f"CXX={self.folder}/c++", f"TREE={tree}",
                        f"RUN={launcher}", "bash", "-o", "pipefail", "-c", line], tree)

    def fill(self, folder: Path) -> None:
        # Tenon writes less debug information than the others, so none writes any.
        for name, command in (("cc", self.driver.cc), ("c++", self.driver.cxx)):
            (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@" {self.driver.flags} -g0\n')
            (folder / name).chmod(0o755)
        configure, build = self.subject.prepare(folder / "tree")
        self.shell(configure)
        (folder / "seconds").write_text(str(self.shell(build).cpu_seconds))

    def make(self) -> Path:
        return cache.entry(self.entry, self.driver, self.fill)

    def build_seconds(self, is_fresh: bool) -> float:
        if is_fresh:
            shutil.rmtree(self.folder, ignore_errors=True)
        return float((self.make() / "seconds").read_text())

    def run_seconds(self) -> float:
        self.make()
        return sum(self.shell(line).cpu_seconds for line in self.subject.runs(TIMED_WORKLOAD_SIZE))

    def counted(self) -> Path:
        def count(folder: Path) -> None:
            launcher = f"valgrind -q --tool=callgrind --callgrind-out-file={folder}/callgrind.%p"
            output = b"".join(self.shell(line, launcher).stdout for line in self.subject.runs(1))
            noise = (self.subject.noise or "").encode()
            (folder / "output").write_text(cache.digest(re.sub(noise, b"", output)))

        self.make()
        return cache.entry(f"{self.entry}/counts", self.subject.runs(1), count)

    def instructions(self, baseline: "Build") -> float:
        """With libraries, since one compiler may call `memcpy` where another does not."""
        if len({(each.counted() / "output").read_text() for each in (self, baseline)}) > 1:
            raise HarnessError(f"{self.folder} prints something else than {baseline.folder}")
        return sum(int(re.findall(r"(?m)^totals: (\d+)", file.read_text())[0])
                   for file in self.counted().glob("callgrind.*"))


TITLES = {"build": ("Build, seconds of processor time", 1.0),
          "instructions": ("Executed instructions, millions", 1e6),
          "time": ("Run time, ms", 1e-3)}


def parse_arguments() -> argparse.Namespace:
    names = list(drivers(Path(__file__), []))
    parser = argparse.ArgumentParser(prog="scripts/bench-builds", description=__doc__)
    parser.add_argument("-p", "--program", type=options.list_of(SUBJECTS),
                        default=[name for name, each in SUBJECTS.items() if not each.held_out],
                        help=f"comma-separated, of {', '.join(SUBJECTS)}, or all "
                             "(default: those that are not held out of tuning)")
    parser.add_argument("-c", "--compiler", type=options.list_of(names), default="all",
                        help=f"comma-separated, of {', '.join(names)}; ratios are to the first; "
                             "scalar is clang -O2 without its vectorisers (default: all)")
    parser.add_argument("-m", "--measure", type=options.list_of(TITLES), default="all",
                        help=f"comma-separated, of {', '.join(TITLES)} (default: all)")
    options.add_tenon_options(parser)
    parser.add_argument("--rounds", type=options.positive, default=3,
                        help="how often to take each timing; the best counts (default: 3)")
    parser.add_argument("--keep-builds", action="store_true",
                        help="take the time of a build that is in the cache, and do not repeat it")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the raw values")
    return parser.parse_args()


def measure(key: str, builds: dict[str, Build], arguments: argparse.Namespace) -> dict[str, float]:
    baseline = next(iter(builds.values()))
    takers: dict[str, Callable[[Build], float]] = {
        "build": lambda build: build.build_seconds(not arguments.keep_builds),
        "instructions": lambda build: build.instructions(baseline),
        "time": Build.run_seconds}
    progress = Progress()
    best: dict[str, float] = {}
    # The compilers take turns, so that a slow spell of the machine hits them alike.
    for name, build in list(builds.items()) * (1 if key == "instructions" else arguments.rounds):
        progress.show(f"{key}: {build.subject.name} by {name}")
        value = takers[key](build)
        best[name] = min(value, best.get(name, value))
    progress.clear()
    return best


def print_values(key: str, names: Sequence[str], values: bench.Values) -> None:
    title, unit = TITLES[key]

    def ratios(rows: Sequence[dict[str, float]]) -> list[str]:
        return [bench.ratio_cell(bench.MEASURES["time"], rows, name, names[0])
                for name in names[1:]]

    groups: dict[str, list[dict[str, float]]] = defaultdict(list)
    for name, row in values.items():
        language = "C++" if SUBJECTS[name].is_cxx else "C"
        for group in (language, *[f"{language}, held out"] * SUBJECTS[name].held_out):
            groups[group].append(row)
    print(f"\n{title}")
    print_table([["", *names],
                 *([name, f"{row[names[0]] / unit:.2f}", *ratios([row])]
                   for name, row in values.items()),
                 *([f"geometric mean, {group}", "", *ratios(rows)]
                   for group, rows in sorted(groups.items()))])


def main() -> int:
    arguments = parse_arguments()
    options.set_up("install_packages", "run", "sources", "bench", "conformance")
    known = drivers(options.find_tenon(arguments.tenon), arguments.flags)
    results: dict[str, bench.Values] = {}
    for key in arguments.measure:
        results[key] = {
            subject.name: measure(key, {name: Build(subject, name, known[name])
                                        for name in arguments.compiler}, arguments)
            for subject in map(SUBJECTS.__getitem__, arguments.program)
            if key == "build" or subject.runs(1)}
        print_values(key, arguments.compiler, results[key])
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")
    return 0


if __name__ == "__main__":
    options.run_main(main)
