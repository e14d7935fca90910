"""The compilers that a benchmark sets side by side. The baseline comes first."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from . import toolchain, training
from .builds import Compiler
from .process import quote
from .toolchain import Target

PER_FUNCTION = ["--whole-program", "--convention", "per-function"]
WITH_PROFILE = ["--profile", "{profile}"]


class Tenon:
    def __init__(self, path: Path, flags: Sequence[str]) -> None:
        self.path = path
        self.flags = flags

    def compiler(self, name: str, more_flags: Sequence[str] = ()) -> Compiler:
        flags = [*more_flags, *self.flags]
        threads = [] if any(flag.startswith("-j") for flag in flags) else ["-j", "1"]
        command = quote([self.path, "compile", *threads, *flags])
        return Compiler.of(name, command, tenon=(str(self.path), *flags))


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


LINEUPS: dict[str, Callable[[Tenon, Target], list[Compiler]]] = {"plain": plain, "best": best}
