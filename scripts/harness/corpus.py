"""Real programs: where each comes from, how it becomes one LLVM module, and how it is run."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian
from .process import check
from .toolchain import LLVM_LINK, NO_VECTORISERS, Target, llc
from .workload import Workload

BENCH = cache.CHECKOUT / "bench"
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"


@dataclass(frozen=True)
class Program:
    name: str
    sources: Callable[[], list[Path]]
    flags: tuple[str, ...]
    # Size 1 is about 100 million instructions, and the work grows about in step with the size.
    workload: Callable[[int], Workload]
    # Never looked at while tuning, so that it shows whether gains are general.
    held_out: bool = False

    def compiler_flags(self) -> list[str]:
        return [*self.flags, f"-I{self.sources()[0].parent}"]

    def module(self, target: Target) -> Path:
        """The whole program as one optimised `.ll` file."""
        sources = self.sources()
        flags = ["-O2", *NO_VECTORISERS, *self.compiler_flags()]
        name = f"{self.name}.ll"

        def translate(folder: Path) -> None:
            parts = [folder / f"part-{source.stem}.ll" for source in sources]
            for source, part in zip(sources, parts):
                # A relative name keeps the cache's path out of __FILE__.
                check(target.front_end(Path(source.name), part, flags), source.parent)
            check([LLVM_LINK, "-S", *parts, "-o", folder / name])
            for part in parts:
                part.unlink()

        own_headers = [header for header in BENCH.glob("programs/*.h")
                       if header.parent == sources[0].parent]
        recipe = (flags, [cache.file_digest(file) for file in [*sources, *own_headers]])
        return cache.entry(f"corpus/{self.name}.{target.name}", recipe, translate) / name

    def llc_object(self, target: Target, level: str) -> Path:
        module = self.module(target)

        def build(folder: Path) -> None:
            check([*llc(level), module, "-o", folder / "program.o"])

        name = f"corpus/{self.name}.{target.name}.llc{level}"
        return cache.entry(name, (llc(level), cache.file_digest(module)), build) / "program.o"


def lua_sources() -> list[Path]:
    files = sorted(debian.source_tree("lua5.4").glob("src/*.c"))
    return [file for file in files if file.name != "luac.c"]


def sqlite_sources() -> list[Path]:
    tree = debian.source_tree("sqlite3")

    def amalgamate(folder: Path) -> None:
        check(["make", "-f", tree / "Makefile.linux-gcc", f"TOP={tree}", "sqlite3.c"], folder)

    amalgamation = cache.entry("sources/sqlite3-amalgamation", "sqlite3.c", amalgamate)
    return [amalgamation / "sqlite3.c", tree / "test/speedtest1.c"]


def bzip2_sources() -> list[Path]:
    names = "blocksort huffman crctable randtable compress decompress bzlib bzip2".split()
    return [debian.source_tree("bzip2") / f"{name}.c" for name in names]


def zlib_sources() -> list[Path]:
    tree = debian.source_tree("zlib")
    return [*sorted(tree.glob("*.c")), tree / "test/minigzip.c"]


def duktape_sources() -> list[Path]:
    return [Path("/usr/share/duktape/duktape.c"), BENCH / "programs/javascript.c"]


def driver(name: str) -> Callable[[], list[Path]]:
    """The source of a program that drives a single-header library."""
    return lambda: [BENCH / "programs" / name]


def rounds(*arguments: str) -> Callable[[int], Workload]:
    return lambda size: Workload([[str(size), *arguments]], BENCH / "workloads")


def lua_workload(size: int) -> Workload:
    return Workload([["mixed.lua", str(size)]], BENCH / "workloads")


def sqlite_workload(size: int) -> Workload:
    return Workload([["--size", str(size), "--verify", "--memdb"]], noise=r" *\d+\.\d+s")


def bzip2_workload(size: int) -> Workload:
    compress = ["-c", *["sample2.ref"] * size]
    expand = ["-dc", *["sample1.bz2", "sample2.bz2", "sample3.bz2"] * size]
    return Workload([compress, expand], debian.source_tree("bzip2"))


def zlib_workload(size: int) -> Workload:
    samples = debian.source_tree("bzip2")

    def compress(folder: Path) -> None:
        text = b"".join(file.read_bytes() for file in sorted(samples.glob("sample?.ref")))
        (folder / "text").write_bytes(text * size)
        (folder / "packed.gz").write_bytes(gzip.compress(text, mtime=0) * 4 * size)

    return Workload([["-c", "text"], ["-d", "-c", "packed.gz"]],
                    cache.entry(f"corpus/zlib-input-{size}", size, compress))


LUA = Program("lua", lua_sources,
              ("-DLUA_USE_POSIX", "-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=7"), lua_workload)
SQLITE = Program("sqlite", sqlite_sources,
                 ("-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"), sqlite_workload)
BZIP2 = Program("bzip2", bzip2_sources, (), bzip2_workload)

PROGRAMS = {program.name: program for program in (
    LUA, SQLITE, BZIP2,
    Program("zlib", zlib_sources, ("-DHAVE_UNISTD_H",), zlib_workload),
    Program("xxhash", driver("hashes.c"), (), rounds()),
    Program("stb-image", driver("image.c"), (), rounds()),
    Program("stb-resize", driver("resize.c"), (), rounds()),
    Program("stb-truetype", driver("glyphs.c"), (), rounds(FONT), held_out=True),
    Program("duktape", duktape_sources, (), rounds("mixed.js"), held_out=True),
)}

TINY = Program("tiny", driver("tiny.c"), (), lambda size: Workload())
