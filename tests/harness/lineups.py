"""The compilers that a benchmark sets side by side. The baseline comes first."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from . import cache, toolchain, training
from .builds import Compiler
from .corpus import Program
from .process import check, quote
from .toolchain import Target

PER_FUNCTION = ["--whole-program", "--convention", "per-function"]
WITH_PROFILE = ["--profile", "{profile}"]
WITH_DEBUG_INFORMATION = partial(Program.module, style=("-g",))
# Without the attributes that forbid optimising, as a new front end would write it.
UNOPTIMISED = partial(Program.module, style=("-Xclang", "-disable-llvm-passes"))


def bitcode_of(program: Program, target: Target, style: tuple[str, ...] = ()) -> Path:
    module = program.module(target, style=style)

    def assemble(folder: Path) -> None:
        check(toolchain.assemble(module, folder / "program.bc"))

    name = f"{module.parent.relative_to(cache.ROOT)}/bitcode"
    return cache.entry(name, cache.file_digest(module), assemble) / "program.bc"


class Tenon:
    def __init__(self, path: Path, flags: Sequence[str]) -> None:
        self.path = path
        self.flags = flags

    def compiler(self, name: str, more_flags: Sequence[str] = (),
                 module: Callable[[Program, Target], Path] = Program.module) -> Compiler:
        flags = [*more_flags, *self.flags]
        threads = [] if any(flag.startswith("-j") for flag in flags) else ["-j", "1"]
        command = quote([self.path, "compile", *threads, *flags])
        return Compiler.of(name, command, tenon=(str(self.path), *flags), module=module)

    def own_ir(self, program: Program, target: Target) -> Path:
        module = program.module(target)

        def translate(folder: Path) -> None:
            check([self.path, "compile", "--emit", "ir", module, "-o", folder / "program.tn"])

        recipe = (cache.file_digest(module), cache.file_digest(self.path))
        name = f"corpus/{program.name}.{target.name}.tn"
        return cache.entry(name, recipe, translate) / "program.tn"


def llc_at_its_best(name: str, internalised: bool, profiled: bool) -> Compiler:
    command = shlex.join(toolchain.llc() + ["-enable-ipra"] * internalised)
    module = partial(training.module_for_llvm, internalised=internalised, profiled=profiled)
    return Compiler.of(name, command, module=module)


def plain(tenon: Tenon, _: Target) -> list[Compiler]:
    return [Compiler.llc("-O2"), Compiler.llc("-O0"), tenon.compiler("tenon")]


def best(tenon: Tenon, target: Target) -> list[Compiler]:
    """Under QEMU nothing counts stack accesses from outside, so there Tenon meets only itself."""
    ours = [tenon.compiler("tenon"), tenon.compiler("per-function", PER_FUNCTION),
            tenon.compiler("per-function, profile", PER_FUNCTION + WITH_PROFILE)]
    if target.emulator:
        return [tenon.compiler("platform", ["--convention", "platform"]), *ours]
    return [Compiler.llc("-O2"), llc_at_its_best("llc, ipra", True, False),
            llc_at_its_best("llc, profile", False, True),
            llc_at_its_best("llc, both", True, True), *ours]


def ways(tenon: Tenon, target: Target) -> list[Compiler]:
    """For compile time and memory only, since assembly is not linked."""
    return [tenon.compiler("tenon"),
            tenon.compiler(".bc", module=bitcode_of),
            tenon.compiler("asm", ["--emit", "asm"]),
            tenon.compiler(".tn", ["--target", target.name, "--optimizer", "none"], tenon.own_ir),
            tenon.compiler("-g IR", module=WITH_DEBUG_INFORMATION),
            tenon.compiler("-g IR, -g", ["-g"], WITH_DEBUG_INFORMATION),
            tenon.compiler("raw IR", module=UNOPTIMISED),
            tenon.compiler("-O0", ["-O0"]),
            tenon.compiler("--verify", ["--verify"])]


def beside_llc(module: Callable[[Program, Target], Path], flags: Sequence[str], tenon: Tenon,
               _: Target) -> list[Compiler]:
    return [Compiler.of("llc -O2", shlex.join(toolchain.llc()), module=module),
            tenon.compiler(" ".join(["tenon", *flags]), flags, module)]


LINEUPS: dict[str, Callable[[Tenon, Target], list[Compiler]]] = {
    "plain": plain, "bitcode": partial(beside_llc, bitcode_of, []), "best": best, "ways": ways,
    "debug": partial(beside_llc, WITH_DEBUG_INFORMATION, ["-g"]),
    "debug-bitcode": partial(beside_llc, partial(bitcode_of, style=("-g",)), ["-g"]),
    "scalar": partial(beside_llc, partial(Program.module, style=toolchain.NO_VECTORISERS), []),
    "scalar-bitcode": partial(beside_llc, partial(bitcode_of, style=toolchain.NO_VECTORISERS), [])}
