"""The targets, and the command lines of the outside tools that serve each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CLANG = "clang-19"
LLC = "llc-19"
LLVM_LINK = "llvm-link-19"

NO_VECTORISERS = ("-fno-vectorize", "-fno-slp-vectorize")
CXX_NAMES = re.compile(rb"\0(?:_Z[A-Za-z]|__cxa_(?!atexit)|__gxx_)")


@dataclass(frozen=True)
class Target:
    name: str
    triple: str
    pointer_bits: int
    emulator: tuple[str, ...]
    # Linking is most of the cost of a small test, and gold is the quickest of binutils.
    linker: str = "gold"
    # Beside the triple, these make clang compile for the processor that Tenon does.
    clang_flags: tuple[str, ...] = ()

    @property
    def vectorisers(self) -> tuple[str, ...]:
        """As `tenon cc` sets them."""
        return () if self in (X86_64, AARCH64) else NO_VECTORISERS

    def tool(self, name: str) -> str:
        """The target's gcc or one of its binutils."""
        return f"{self.triple}-{name}"

    def front_end(self, source: Path, output: Path, flags: Sequence[str],
                  clang: str = CLANG) -> list[str | Path]:
        """Turns C or C++ into LLVM IR text."""
        return [clang, f"--target={self.triple}", "-fPIE", "-w", *flags,
                "-S", "-emit-llvm", source, "-o", output]

    def link(self, objects: Sequence[Path], output: Path) -> list[str | Path]:
        # To read the C++ library would double the time of a small test.
        is_cxx = any(CXX_NAMES.search(each.read_bytes()) for each in objects if each.suffix == ".o")
        return [self.tool("gcc"), f"-fuse-ld={self.linker}", *objects, "-o", output,
                *["-lstdc++"] * is_cxx, "-lm", "-Wl,--as-needed", "-latomic"]

    def launch(self, executable: Path, arguments: Sequence[str] = ()) -> list[str | Path]:
        return [*self.emulator, executable, *arguments]


def emulated(name: str, triple: str, pointer_bits: int, linker: str = "gold",
             clang_flags: tuple[str, ...] = ()) -> Target:
    return Target(name, triple, pointer_bits, (f"qemu-{name}", "-L", f"/usr/{triple}"), linker,
                  clang_flags)


X86_64 = Target("x86_64", "x86_64-linux-gnu", 64, ())
AARCH64 = emulated("aarch64", "aarch64-linux-gnu", 64)
ARM = emulated("arm", "arm-linux-gnueabihf", 32,
               clang_flags=("-march=armv7-a", "-marm", "-mfpu=vfpv3-d16"))
RISCV64 = emulated("riscv64", "riscv64-linux-gnu", 64, linker="bfd")
TARGETS = {target.name: target for target in (X86_64, AARCH64, ARM, RISCV64)}


def llc(level: str = "-O2") -> list[str]:
    """The baseline back end. Like `tenon compile`, it goes on with `INPUT -o OUTPUT`."""
    return [LLC, level, "-relocation-model=pic", "-filetype=obj"]


def assemble(module: Path, output: Path) -> list[str | Path]:
    """Turns LLVM IR text into bitcode, with the LLVM that wrote it, which upgrades nothing."""
    text = module.read_bytes()
    producer = re.search(rb"clang version (\d+)", text)
    version = producer[1].decode() if producer else "22" if b"rustc version" in text else "19"
    return [f"llvm-as-{version}", "--preserve-bc-uselistorder=false", module, "-o", output]
