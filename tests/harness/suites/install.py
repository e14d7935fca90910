"""Tenon as its users get it: from a clone of the last commit, deleted before Tenon is used."""

import shutil
from functools import partial
from pathlib import Path

from .. import cache, corpus
from ..toolchain import X86_64, Target
from ..trial import Case, Failure, Fault, Procedure, Tenon, Trial
from . import programs

REPOSITORY = cache.CHECKOUT.as_uri()
# Each prints "installed".
PROGRAMS = {
    "program.c": '#include <stdio.h>\nint main(void) { puts("installed"); }',
    "program.cpp": '#include <iostream>\nint main() { std::cout << "installed"; }',
    "program.tig": 'let var start := "in" function show(rest: string) = print(concat(start, rest))'
                   ' in show("stalled") end',
}


def expect(text: str, wanted: str) -> None:
    if wanted not in text:
        raise Failure(Fault.WRONG, f"'{wanted}' is not in: {text[:300]}")


def build_project(trial: Trial, source: Path, build: Path, *flags: str) -> None:
    trial.require(["cmake", "-S", source, "-B", build, "-G", "Ninja", *flags])
    trial.require(["cmake", "--build", build])


def try_examples(trial: Trial, calculator: Path, allocator: Path) -> None:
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
        expect(trial.require([prefix / "bin/tenon", "run", name, "--target", "all"]), "installed")
    [library] = prefix.rglob("libtenon.so")
    embed = ["env", f"LD_LIBRARY_PATH={library.parent}",
             f"PKG_CONFIG_PATH={library.parent}/pkgconfig"]
    build = 'gcc "$0" $(pkg-config --cflags --libs tenon) -o jit && ./jit'
    trial.require([*embed, "sh", "-c", build, examples / "embed/jit.c"])
    trial.require([*embed, "python3", examples / "embed/jit.py"])
    for name in ("calculator", "allocator"):
        build_project(trial, examples / name, prefix / name, f"-DCMAKE_PREFIX_PATH={prefix}")
    try_examples(trial, prefix / "calculator/calculator", prefix / "allocator/tenon-priority")


def install_both_ways(trial: Trial) -> None:
    """The package is unpacked, not installed, so that the system stays as it is."""
    clone, prefix, root = (trial.scratch / name for name in ("clone", "prefix", "root"))
    trial.require(["git", "clone", REPOSITORY, clone])
    trial.require(["cmake", "--preset", "release", "-DBUILD_TESTING=OFF"], clone)
    trial.require(["cmake", "--build", "--preset", "release"], clone)
    trial.require(["cmake", "--install", "build/release", "--prefix", prefix], clone)
    trial.require(["cpack", "--preset", "release"], clone)
    [package] = clone.glob("build/release/tenon_*.deb")
    trial.require(["apt-get", "install", "--simulate", package])
    trial.require(["dpkg-deb", "--extract", package, root])
    shutil.rmtree(clone)
    try_installation(trial, prefix)
    try_installation(trial, root / "usr")


def fetch(trial: Trial) -> None:
    examples, build = trial.scratch / "examples", trial.scratch / "build"
    shutil.copytree(cache.CHECKOUT / "examples", examples)
    build_project(trial, examples / "fetch", build, f"-DTENON_REPOSITORY={REPOSITORY}")
    try_examples(trial, build / "calculator/calculator", build / "allocator/tenon-priority")


def cases(target: Target) -> list[Case]:
    ways = {"clone-and-package": install_both_ways, "fetch-content": fetch}
    return [Case(f"install/{target.name}/{name}", target, partial(Procedure, way))
            for name, way in ways.items() if target is X86_64]
