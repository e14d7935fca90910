"""Tenon as its users get it: from a clone of the last commit, deleted before Tenon is used."""

import os
import re
import shutil
from functools import partial
from pathlib import Path

from .. import cache, corpus
from ..process import Command
from ..toolchain import TARGETS, X86_64, Target
from ..trial import Case, Failure, Fault, Procedure, Tenon, Trial
from . import programs

REPOSITORY = cache.CHECKOUT.as_uri()
RELEASED_EXAMPLES = cache.CHECKOUT / "tests/compatibility/examples"
# Each prints "installed".
PROGRAMS = {
    "program.c": '#include <math.h>\n#include <stdio.h>\n'
                 'int main(int n, char** v) { if (exp(n) > 2) puts("installed"); }',
    "program.cpp": '#include <iostream>\n#include <stdexcept>\n'
                   'int main() { try { throw std::range_error("installed"); }'
                   ' catch (const std::exception& e) { std::cout << e.what(); } }',
    "program.tig": 'let var start := "in" function show(rest: string) = print(concat(start, rest))'
                   ' in show("stalled") end',
}


def expect(text: str, wanted: str) -> None:
    if wanted not in text:
        raise Failure(Fault.WRONG, f"'{wanted}' is not in: {text[:300]}")


def build_project(trial: Trial, source: Path, build: Path, *flags: str) -> None:
    trial.require(["cmake", "-S", source, "-B", build, "-G", "Ninja", *flags])
    trial.require(["cmake", "--build", build])


def try_examples(trial: Trial, built: Path) -> None:
    calculator, allocator = built / "calculator/calculator", built / "allocator/tenon-priority"
    lines = "fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2)\nfib(20)"
    expect(trial.require(["bash", "-c", '"$0" <<<"$1"', calculator, lines]), "6765")

    lua = programs.prepare(corpus.LUA, X86_64)
    given = trial.tenon
    trial.tenon = Tenon(allocator, ["--verify", "--regalloc", "priority"])
    trial.compare(trial.link([trial.compile(lua.modules[0], "-O2")]), lua.workload, lua.reference)
    trial.tenon = given


def try_installation(trial: Trial, prefix: Path) -> None:
    examples = prefix / "share/doc/tenon/examples"
    for name, text in PROGRAMS.items():
        (trial.scratch / name).write_text(text)
        for target in TARGETS:
            run: Command = [prefix / "bin/tenon", "run", name, "--target", target]
            expect(trial.require(run), "installed")
    # Under /usr, these are folders that the loader and pkg-config search by themselves.
    embed = ["env", f"LD_LIBRARY_PATH={prefix}/lib", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig"]
    build = 'gcc "$0" $(pkg-config --cflags --libs tenon) -o jit && ./jit'
    trial.require([*embed, "sh", "-c", build, examples / "embed/jit.c"])
    trial.require([*embed, "python3", examples / "embed/jit.py"])
    for number, folder in enumerate((examples, RELEASED_EXAMPLES)):
        built = prefix / f"built-{number}"
        for name in ("calculator", "allocator", "save_policy"):
            build_project(trial, folder / name, built / name, f"-DCMAKE_PREFIX_PATH={prefix}")
        try_examples(trial, built)


def entry_of(path: str) -> str:
    """One name for a file however its folder is reached. The file may itself be a link."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def files_brought_by(trial: Trial, package: Path) -> set[str]:
    """Those of the packages that apt would install with it on an empty system."""
    plan = trial.require(["apt-get", "install", "--simulate", "--no-install-recommends",
                          "-o", "Dir::State::status=/dev/null", "-o", "Dir::Cache::pkgcache=",
                          package])
    present = trial.require(["dpkg-query", "--show", "--showformat=${Package}\\n"]).split()
    brought = sorted(set(re.findall(r"(?m)^Inst (\S+)", plan)).intersection(present))
    listing = trial.require(["dpkg-query", "--listfiles", *brought])
    return {entry_of(line) for line in listing.splitlines() if line.startswith("/")}


def files_needed_by(trial: Trial, tenon: Path) -> set[str]:
    """The tools, headers and libraries for C and C++ on every target, as they report them."""
    words = trial.require([tenon, "doctor"]).split()
    for target in TARGETS:
        for driver, source in (("cc", "program.c"), ("c++", "program.cpp")):
            words += trial.require([tenon, driver, "--target", target, source, "-lm",
                                    "-latomic", "-MD", "-MF", "headers", "-Wl,--trace"]).split()
            words += (trial.scratch / "headers").read_text().split()
    paths = [word for word in words if word.startswith("/") and os.path.isfile(word)]
    # GCC 16 is no Debian package, and may have pointed Debian's link at its own libstdc++.
    ends = {end for path in paths if "/libstdc++.so.6." not in (end := os.path.realpath(path))}
    return {entry_of(path) for path in paths} | ends


def check_dependencies(trial: Trial, package: Path, tenon: Path) -> None:
    needed = files_needed_by(trial, tenon)
    for name in ("stdio.h", "iostream", "libstdc++.so", "qemu-arm"):
        expect(" ".join(map(os.path.basename, needed)), name)
    if missing := sorted(needed - files_brought_by(trial, package)):
        raise Failure(Fault.WRONG, f"the package's dependencies lack {' '.join(missing[:10])}")


def install_both_ways(trial: Trial) -> None:
    """By the manual's steps. The package is only unpacked, so that the system stays as it is."""
    clone, prefix, root = (trial.scratch / name for name in ("clone", "prefix", "root"))
    trial.require(["git", "clone", REPOSITORY, clone])
    trial.require([clone / "scripts/tenon", "--version"])
    trial.require(["cmake", "--install", "build/release", "--prefix", prefix], clone)
    trial.require(["cpack", "--preset", "release"], clone)
    [built] = clone.glob("build/release/tenon_*.deb")
    package = built.rename(trial.scratch / built.name)
    shutil.rmtree(clone)
    trial.require(["dpkg-deb", "--extract", package, root])
    try_installation(trial, prefix)
    try_installation(trial, root / "usr")
    check_dependencies(trial, package, root / "usr/bin/tenon")


def fetch(trial: Trial) -> None:
    """The last release's examples then take the place of today's, so Tenon is built once."""
    examples, build = trial.scratch / "examples", trial.scratch / "build"
    for folder in (cache.CHECKOUT / "examples", RELEASED_EXAMPLES):
        shutil.copytree(folder, examples, copy_function=shutil.copy, dirs_exist_ok=True)
        build_project(trial, examples / "fetch", build, f"-DTENON_REPOSITORY={REPOSITORY}")
        try_examples(trial, build)


def cases(target: Target) -> list[Case]:
    ways = {"clone-and-package": install_both_ways, "fetch-content": fetch}
    return [Case(f"install/{target.name}/{name}", target, partial(Procedure, way))
            for name, way in ways.items() if target is X86_64]
