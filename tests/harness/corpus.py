"""Real programs: where each comes from, how it becomes one LLVM module, and how it is run."""

import bz2
import gzip
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import cache, debian
from .process import check
from .toolchain import LLVM_LINK, Target, llc
from .workload import Workload

BENCH = cache.CHECKOUT / "bench"
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"
TRAINING_FONT = Path(FONT).with_name("DejaVuSansMono-Bold.ttf")
SQLITE_TIMINGS = r" *\d+\.\d+s"


@dataclass(frozen=True)
class Program:
    name: str
    sources: Callable[[], list[Path]]
    flags: tuple[str, ...]
    # Size 1 is about 100 million instructions, and the work grows about in step with the size.
    workload: Callable[[int], Workload] = lambda size: Workload()
    # What profiles are trained on. It shares no input with the workload.
    training: Callable[[], Workload] = Workload
    # Never looked at while tuning, so that it shows whether gains are general.
    held_out: bool = False
    # The folders of its headers, from that of its first source.
    headers: str = "."
    is_cxx: bool = False

    def compiler_flags(self) -> list[str]:
        first = self.sources()[0].parent
        return [*self.flags, *(f"-I{(first / each).resolve()}" for each in self.headers.split())]

    def for_processor(self, processor: str) -> "Program":
        return replace(self, name=f"{self.name}@{processor}",
                       flags=(*self.flags, f"-march={processor}"))

    def module(self, target: Target, style: tuple[str, ...] = ()) -> Path:
        """The whole program as one `.ll` file, which is optimised unless `style` says otherwise."""
        sources = self.sources()
        flags = ["-O2", *style, *target.vectorisers, *self.compiler_flags()]
        name = f"{self.name}.ll"

        def translate(folder: Path) -> None:
            parts = [folder / f"part-{number}.ll" for number in range(len(sources))]
            for source, part in zip(sources, parts):
                # A relative name keeps the cache's path out of __FILE__.
                check(target.front_end(Path(source.name), part, flags), source.parent)
            check([LLVM_LINK, "-S", *parts, "-o", folder / name])
            for part in parts:
                part.unlink()

        own_headers = [header for header in BENCH.glob("programs/*.h")
                       if header.parent == sources[0].parent]
        recipe = (flags, [cache.file_digest(file) for file in [*sources, *own_headers]])
        folder = f"corpus/{self.name}.{target.name}{''.join(style)}"
        return cache.entry(folder, recipe, translate) / name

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


def opus_sources() -> list[Path]:
    tree = debian.source_tree("opus")
    files = [file for folder in ("src", "celt", "silk", "silk/float")
             for file in sorted((tree / folder).glob("*.c"))]
    return [*(file for file in files if not file.stem.endswith(("_demo", "_compare"))),
            BENCH / "programs/audio.c"]


def gsl_sources() -> list[Path]:
    """Its BLAS, its Fourier transforms and some statistics. No `configure` script runs."""
    def gather(folder: Path) -> None:
        tree = debian.source_tree("gsl")
        for part in ("cblas", "err", "fft", "statistics"):
            shutil.copytree(tree / part, folder / part)
        (folder / "gsl").mkdir()
        for header in tree.rglob("gsl_*.h"):
            shutil.copy(header, folder / "gsl")
        for header in tree.glob("templates_*.h"):
            shutil.copy(header, folder)
        (folder / "config.h").write_text("#define RETURN_IF_NULL(x) if (!x) return\n")

    folder = cache.entry("sources/gsl-gathered", "four parts", gather)
    parts = "err/error err/stream fft/fft statistics/mean statistics/variance".split()
    return [*(folder / f"{part}.c" for part in parts), folder / "cblas/xerbla.c",
            *sorted(folder.glob("cblas/[sdz]*.c")), BENCH / "programs/numerics.c"]


def library(package: str, patterns: str, program: str) -> Callable[[], list[Path]]:
    """The sources that match `patterns`, and a program that drives them."""
    return lambda: [*(file for pattern in patterns.split()
                      for file in sorted(debian.source_tree(package).glob(pattern))),
                    BENCH / "programs" / program]


def driver(name: str) -> Callable[[], list[Path]]:
    """The source of a program that drives a single-header library."""
    return lambda: [BENCH / "programs" / name]


def rounds(*arguments: str) -> Callable[[int], Workload]:
    return lambda size: Workload([[str(size), *arguments]], BENCH / "workloads")


def re2_workload(size: int) -> Workload:
    text = debian.source_tree("bzip2") / "manual.html"
    return Workload([[str(size), "mixed.re2", str(text)]], BENCH / "workloads")


def re2_training() -> Workload:
    return Workload([["1", "training.re2", str(training_inputs() / "manual")]], BENCH / "workloads")


def lua_workload(size: int) -> Workload:
    return Workload([["mixed.lua", str(size)]], BENCH / "workloads")


def sqlite_workload(size: int) -> Workload:
    return Workload([["--size", str(size), "--verify", "--memdb"]], noise=SQLITE_TIMINGS)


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


def fractal() -> bytes:
    """An RGB picture of the size that picture.h states: flat areas, and detail at every scale."""
    def colour(point: complex) -> tuple[int, int, int]:
        value, steps = point, 0
        while abs(value) < 2 and steps < 60:
            value, steps = value * value + point, steps + 1
        return steps * 4, steps * 23 % 256, int(abs(value) * 40) % 256

    points = (complex(x / 200 - 1.5, y / 200 - 0.2) for y in range(192) for x in range(256))
    return bytes(channel for point in points for channel in colour(point))


def training_inputs() -> Path:
    def write(folder: Path) -> None:
        manual = (debian.source_tree("lua5.4") / "doc/manual.html").read_bytes()
        mixture = manual[:200_000] + TRAINING_FONT.read_bytes()[:100_000]
        files = {"manual": manual, "mixture": mixture, "mixture.bz2": bz2.compress(mixture),
                 "mixture.gz": gzip.compress(mixture, mtime=0), "fractal": fractal()}
        for name, contents in files.items():
            (folder / name).write_bytes(contents)

    return cache.entry("corpus/training-inputs", "manual, font and fractal", write)


def on_inputs(*runs: str) -> Callable[[], Workload]:
    return lambda: Workload([run.split() for run in runs], training_inputs())


def on_scripts(*arguments: str) -> Callable[[], Workload]:
    return lambda: Workload([list(arguments)], BENCH / "workloads")


def sqlite_training() -> Workload:
    """The workload is the test set `main`."""
    sizes = {"orm": 2, "cte": 1, "fp": 5}
    return Workload([["--testset", name, "--size", str(size), "--memdb"]
                     for name, size in sizes.items()], noise=SQLITE_TIMINGS)


LUA = Program("lua", lua_sources,
              ("-DLUA_USE_POSIX", "-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=7"), lua_workload,
              on_scripts("training.lua"))
SQLITE = Program("sqlite", sqlite_sources,
                 ("-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"), sqlite_workload,
                 sqlite_training)
BZIP2 = Program("bzip2", bzip2_sources, (), bzip2_workload,
                on_inputs("-c mixture", "-dc mixture.bz2"))

# Their time goes to loops that clang vectorises.
VECTORISED = (
    Program("opus", opus_sources, ("-DOPUS_BUILD", "-DVAR_ARRAYS", "-DHAVE_LRINTF"), rounds(),
            on_scripts("1", "3"), headers="../include ../celt ../silk ../silk/float"),
    Program("gsl", gsl_sources, (), rounds(), on_scripts("1", "70"), headers=".."),
)

PROGRAMS = {program.name: program for program in (
    LUA, SQLITE, BZIP2,
    Program("zlib", zlib_sources, ("-DHAVE_UNISTD_H",), zlib_workload,
            on_inputs("-c mixture", "-d -c mixture.gz")),
    Program("xxhash", driver("hashes.c"), (), rounds(), on_inputs("1 manual")),
    Program("stb-image", driver("image.c"), (), rounds(), on_inputs("1 fractal")),
    Program("stb-resize", driver("resize.c"), (), rounds(), on_inputs("1 fractal")),
    *VECTORISED,
    Program("stb-truetype", driver("glyphs.c"), (), rounds(FONT),
            on_scripts("1", str(TRAINING_FONT)), held_out=True),
    Program("duktape", duktape_sources, (), rounds("mixed.js"), on_scripts("1", "training.js"),
            held_out=True),
    Program("jsoncpp", library("libjsoncpp", "src/lib_json/*.cpp", "documents.cpp"),
            ("-std=c++20", "-DNDEBUG"), rounds("1"), on_scripts("1", "2"), headers="../../include",
            is_cxx=True),
    Program("re2", library("re2", "re2/*.cc util/rune.cc util/strutil.cc", "searches.cpp"),
            ("-std=c++17", "-DNDEBUG"), re2_workload, re2_training, headers="..", is_cxx=True),
)}

TINY = Program("tiny", driver("tiny.c"), ())


def loops() -> list[Program]:
    source = driver("loops.c")
    return [Program(f"loop-{name}", source, (), rounds(name))
            for name in re.findall(r"(?m)^  X\((\w+),", source()[0].read_text())]
