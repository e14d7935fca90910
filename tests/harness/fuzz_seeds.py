"""What each fuzzer starts from: the project's own examples, and the snippets in its tests."""

import itertools
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .cache import CHECKOUT
from .process import check, run
from .toolchain import TARGETS

Texts = Iterator[bytes]

LONGEST_SEED = 8192
PROFILED_PROGRAM = CHECKOUT / "tests/fuzz/profiled.tn"
C_STYLES = (["-O2"], ["-O0"], ["-O1", "-gline-tables-only"], ["-O2", "-g"])


def files(pattern: str) -> list[Path]:
    folders = ("examples", "tests", "bench/tiger")
    return sorted(file for folder in folders for file in (CHECKOUT / folder).rglob(pattern))


def snippets(pattern: str, mark: bytes) -> Texts:
    """The raw strings of C++ tests in which `mark` has a match."""
    for file in files(pattern):
        for _, text in re.findall(rb'(?s)R"(\w*)\((.*?)\)\1"', file.read_bytes()):
            if re.search(mark, text):
                yield text


def llvm_functions() -> Texts:
    """Each function of the tests' C programs by itself, for each target and style in turn."""
    settings = itertools.cycle(itertools.product(C_STYLES, TARGETS.values()))
    sources = [file for file in files("*.c") if "programs" in file.parts]
    with tempfile.TemporaryDirectory(prefix="tenon-fuzz-") as folder:
        module = Path(folder) / "module.ll"
        for source, (flags, target) in zip(sources * 2, settings):
            if run(target.front_end(source, module, [*flags, "-fno-ident"])).status != 0:
                continue  # It is for another target.
            for name in re.findall(r"(?m)^define [^@]*@([\w.]+)\(", module.read_text()):
                text = check(["llvm-extract-19", "-S", f"--func={name}", module, "-o", "-"])
                yield re.sub(r'; .*| "(target|no|min|stack|tune)-[^"]*"="[^"]*"', "", text).encode()


def llvm(_tenon: Path) -> Texts:
    yield from snippets("*_test.cpp", rb"define |global |constant \[")
    yield from llvm_functions()


def bitcode(tenon: Path) -> Texts:
    for text in llvm(tenon):
        made = subprocess.run(["llvm-as-19", "--preserve-bc-uselistorder=false"], input=text,
                              capture_output=True)
        if made.returncode == 0:
            yield made.stdout


def tenon_ir(tenon: Path) -> Texts:
    yield from (file.read_bytes() for file in files("*.tn"))
    yield from snippets("*_test.cpp", rb"function @|data @")
    with tempfile.NamedTemporaryFile(suffix=".ll") as module:
        for text in itertools.islice(llvm_functions(), 0, None, 3):
            Path(module.name).write_bytes(text)
            yield run([tenon, "compile", module.name, "--emit", "ir"]).stdout


def tiger(_tenon: Path) -> Texts:
    yield from (file.read_bytes() for file in files("*.tig"))
    yield from snippets("*_test.cpp", rb"(?s)\blet\b.*\bend\b")


def profiles(tenon: Path) -> Texts:
    with tempfile.NamedTemporaryFile() as profile:
        for count in range(8):
            check([tenon, "stats", PROFILED_PROGRAM, "--profile-out", profile.name,
                   "--", *["word"] * count])
            yield Path(profile.name).read_bytes()


SEEDS: dict[str, Callable[[Path], Texts]] = {
    "ll": llvm, "bc": bitcode, "tn": tenon_ir, "tig": tiger, "profile": profiles}
