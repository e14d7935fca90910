"""Trains profiles, Tenon's and LLVM's, on each program's training workload."""

from pathlib import Path

from . import cache, toolchain
from .corpus import Program
from .process import check
from .toolchain import Target

OPT = "opt-19"
# Tells the back end that it sees every caller, and what recurses. Only dead functions go.
INTERNALISE = "internalize,cgscc(function-attrs),rpo-function-attrs"


def recipe_of(program: Program, target: Target) -> object:
    return cache.file_digest(program.module(target)), program.training().recipe()


def tenon_profile(tenon: Path, program: Program, target: Target) -> Path:
    workload = program.training()

    def train(folder: Path) -> None:
        parts = [folder / f"{index}.profile" for index in range(len(workload.runs))]
        for part, arguments in zip(parts, workload.runs):
            check([tenon, "stats", program.module(target), "--profile-out", part, "--",
                   *arguments], workload.folder)
        check([tenon, "merge", *parts, "--profile-out", folder / "program.profile"])

    name = f"bench/{program.name}.{target.name}/profile.{cache.digest(bytes(tenon))[:6]}"
    recipe = (recipe_of(program, target), cache.file_digest(tenon))
    return cache.entry(name, recipe, train) / "program.profile"


def llvm_profile(program: Program, target: Target) -> Path:
    """Of the optimised module itself, so that using it needs no second run of the optimiser."""
    workload = program.training()

    def train(folder: Path) -> None:
        counted, executable = folder / "counted.bc", folder / "counted"
        check([OPT, "-passes=pgo-instr-gen,instrprof", program.module(target), "-o", counted])
        check([*toolchain.llc("-O1"), counted, "-o", folder / "counted.o"])
        check([toolchain.CLANG, "-fprofile-generate", folder / "counted.o", "-lm", "-lstdc++",
               "-o", executable])
        parts = [folder / f"{index}.profraw" for index in range(len(workload.runs))]
        for part, arguments in zip(parts, workload.runs):
            check(["env", f"LLVM_PROFILE_FILE={part}", executable, *arguments], workload.folder)
        check(["llvm-profdata-19", "merge", *parts, "-o", folder / "program.profdata"])

    name = f"bench/{program.name}.{target.name}/llvm-profile"
    return cache.entry(name, recipe_of(program, target), train) / "program.profdata"


def module_for_llvm(program: Program, target: Target, internalised: bool, profiled: bool) -> Path:
    """The program's module with the same instructions, but more for llc to go by."""
    profile = llvm_profile(program, target) if profiled else None
    passes = ",".join(["pgo-instr-use"] * profiled + [INTERNALISE] * internalised)

    def annotate(folder: Path) -> None:
        options = [f"-pgo-test-profile-file={profile}"] if profile else []
        check([OPT, f"-passes={passes}", "-internalize-public-api-list=main", *options, "-S",
               program.module(target), "-o", folder / "program.ll"])

    name = "module" + "-internalised" * internalised + "-profiled" * profiled
    recipe = (passes, recipe_of(program, target))
    return cache.entry(f"bench/{program.name}.{target.name}/{name}", recipe,
                       annotate) / "program.ll"
