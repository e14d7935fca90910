"""Runs the commands of the manual and of `tenon --help`, with an installed Tenon.

Each page runs in order in a folder of its own, which holds the examples and a small stand-in for
each file that the manual leaves to the reader. A `sh` block must succeed. A `console` block must
also print what it shows, where `...` stands for anything.
"""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import cache
from ..process import Command, check
from ..toolchain import X86_64, Target
from ..trial import COMPILE_CPU_SECONDS, Case, Failure, Fault, Procedure, Trial

# What builds, installs, tests or measures Tenon itself, and a step of someone else's project.
OTHERS_JOB = re.compile(r"(\w+=\S+ )*(scripts/|build/|sudo |cpack |\./configure |"
                        r"cmake (--preset|--install|-S examples/fetch))")
NEEDS_CLUSTER = "sbatch"
PREAMBLE = ('export PATH="$0/bin:$PATH" XDG_CACHE_HOME="$0/cache" LD_LIBRARY_PATH="$0/lib" '
            'PKG_CONFIG_PATH="$0/lib/pkgconfig"; exec 2>&1\n')

MAIN = "int main(void) { return 0; }\n"
SUITE = '[[program]]\nname = "{}"\nsources = ["../examples/{}.c"]\n'
STAND_INS = {
    "program.c": MAIN,
    "main.c": MAIN,
    "util.c": "int util;\n",
    "input.txt": "",
    "program.ll": "define i32 @main() {\n  ret i32 0\n}\n",
    "a.ll": "@a = global i32 1\n",
    "b.tn": "data @b = i32 2\n",
    "Makefile": "main: main.c\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(p C)\nenable_testing()\n"
                      "add_executable(p main.c)\nadd_test(NAME p COMMAND p)\n",
    "bench/corpus.toml": SUITE.format("lua", "frames") + SUITE.format("sqlite", "sieve"),
}


@dataclass(frozen=True)
class Example:
    script: str
    output: str | None = None

    def matches(self, printed: str) -> bool:
        if self.output is None:
            return True
        parts = (re.escape(" ".join(part.split())) for part in self.output.split("..."))
        return bool(re.fullmatch(".*".join(parts), " ".join(printed.split())))


# Is given the path of the program.
Finder = Callable[[Path], list[Example]]


def session(block: str) -> Iterator[Example]:
    """A command follows `$ `, and goes on after a backslash or to the end of a here-document."""
    for entry in re.split(r"(?m)^\$ ", block)[1:]:
        command = re.match(r"(.*<<'EOF'\n(.*\n)*?EOF\n)|(.*\\\n)*.*\n", entry)
        assert command
        yield Example(command[0], entry[command.end():])


def examples_in(markdown: str) -> Iterator[Example]:
    for kind, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```$", markdown):
        if kind == "console":
            yield from session(block)
        elif NEEDS_CLUSTER not in block:
            lines = block.replace("\\\n", "").splitlines()
            if script := "\n".join(line for line in lines if not OTHERS_JOB.match(line)).strip():
                yield Example(script)


def page_examples(page: Path, _: Path) -> list[Example]:
    return list(examples_in(page.read_text()))


def help_examples(tenon: Path) -> list[Example]:
    overview = check([tenon, "--help"])
    commands = re.findall(r"(?m)^  (\w+) ", overview.partition("Subcommands:")[2].split("\n\n")[0])
    examples = []
    for text in [overview, *(check([tenon, command, "--help"]) for command in commands)]:
        lines = re.findall(r"(?m)^  (\S.*)$", text.partition("Examples:")[2])
        if not lines or not commands:
            raise Failure(Fault.WRONG, f"no commands or no examples in: {text[:80]}")
        examples.append(Example("\n".join(lines)))
    return examples


def follow(find_examples: Finder, trial: Trial) -> None:
    prefix, folder = trial.scratch / "prefix", trial.scratch / "work"
    trial.require(["cmake", "--install", trial.tenon.program.parent, "--prefix", prefix])
    shutil.copytree(prefix / "share/doc/tenon/examples", folder / "examples")
    (folder / "frames").symlink_to(prefix / "include/tenon/frames")  # For the stack walker.
    (folder / "bench").mkdir()
    for name, text in STAND_INS.items():
        (folder / name).write_text(text)
    trial.require(["gcc", folder / "main.c", "-o", folder / "finished-executable"])

    for example in find_examples(prefix / "bin/tenon"):
        command: Command = ["bash", "-eo", "pipefail", "-c", PREAMBLE + example.script, prefix]
        done = trial.step(command, COMPILE_CPU_SECONDS, folder)
        printed = done.stdout.decode(errors="replace")
        if done.status != 0 or not example.matches(printed):
            raise Failure(Fault.WRONG, f"{example.script.strip()}\n"
                                       f"{done.describe()}, and printed:\n{printed[-3000:]}")


def cases(target: Target) -> list[Case]:
    pages = [cache.CHECKOUT / "README.md", *sorted(cache.CHECKOUT.glob("docs/**/*.md"))]
    finders: dict[str, Finder] = {page.stem: partial(page_examples, page) for page in pages
                                  if any(examples_in(page.read_text()))}
    finders["help"] = help_examples
    return [Case(f"manual/{target.name}/{name}", target, partial(Procedure, partial(follow, find)))
            for name, find in finders.items() if target is X86_64]
