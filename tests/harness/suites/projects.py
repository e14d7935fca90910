"""Well-known C and C++ projects, built unmodified by their own build systems, and tested.

A refusal inside `configure` changes the product in silence, so each configuration must be clang's.
"""

import difflib
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import cache, debian
from ..process import check, quote
from ..toolchain import AARCH64, CLANG, RISCV64, TARGETS, X86_64, Target
from ..trial import BUILD_CPU_SECONDS, Case, Failure, Fault, Procedure, Trial

WITH_MUSL = cache.CHECKOUT / "tests/conformance/projects/with_musl.c"
WITH_GOOGLETEST = WITH_MUSL.with_name("with_googletest")


@dataclass(frozen=True)
class Recipe:
    """Lines for the shell, which runs them at the top of the tree with $CC and $CXX set."""

    configure: str
    # The files that hold what the probes found.
    answers: Sequence[str]
    build: str
    tests: Sequence[str]


def cmake(target: Target, arguments: str) -> str:
    cross = (f"-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR={target.name}"
             f" '-DCMAKE_CROSSCOMPILING_EMULATOR={';'.join(target.emulator)}'"
             if target.emulator else "")
    # CMake 4 refuses a project that asks for the policies of a version before 3.5.
    return ("cmake -G Ninja -B out -DCMAKE_BUILD_TYPE=Release -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "
            f"{cross} {arguments}")


def autoconf(target: Target, arguments: str = "") -> str:
    return f"./configure --host={target.triple} --disable-shared {arguments}"


def git(_: Target) -> Recipe:
    parts = ("t0000-basic t0001-init t0013-sha1dc t0015-hash t0040-parse-options t1006-cat-file "
             "t1450-fsck t1700-split-index t3400-rebase t4015-diff-whitespace t4202-log "
             "t5300-pack-object t5302-pack-index t5318-commit-graph t7600-merge t7810-grep")
    scripts = " ".join(f"{part}.sh" for part in parts.split())
    settings = "NO_GETTEXT=1 NO_TCLTK=1"
    return Recipe("./configure", ["config.mak.autogen"], f"make {settings}",
                  [f"make -C t {scripts}"])


def redis(_: Target) -> Recipe:
    units = ("type/string type/incr type/list type/set type/zset type/hash bitops bitfield "
             "hyperloglog geo scan scripting")
    # With MAKE=true that goal only configures the allocator.
    return Recipe("make -C deps jemalloc MAKE=true",
                  ["deps/jemalloc/include/jemalloc/internal/jemalloc_internal_defs.h",
                   "deps/jemalloc/include/jemalloc/jemalloc_defs.h"], "make",
                  ["./runtest --clients 1 --tags -slow "
                   + " ".join(f"--single unit/{unit}" for unit in units.split())])


def zstd(target: Target) -> Recipe:
    emulator = quote(target.emulator)
    script = ("cd tests && ZSTD_BIN=$PWD/../out/programs/zstd "
              "DATAGEN_BIN=$PWD/../out/tests/datagen sh playTests.sh")
    # Levels 5 to 12 search rows of hashes with vectors.
    round_trips = (f"for level in 1 5 7 9 12 19; do {emulator} out/programs/zstd -$level <CHANGELOG"
                   f" | {emulator} out/programs/zstd -d | cmp - CHANGELOG || exit; done")
    return Recipe(cmake(target, "-S build/cmake -DZSTD_BUILD_TESTS=ON -DZSTD_BUILD_SHARED=OFF"),
                  ["out/CMakeCache.txt"], "ninja -C out -j1 zstd datagen fuzzer",
                  [round_trips if emulator else script,
                   f"{emulator} out/tests/fuzzer -s1 -i40 --no-big-tests"
                   + " -t1" * bool(emulator)])


def xz(target: Target) -> Recipe:
    if not target.emulator:
        return Recipe("./configure", ["config.h"], "make", ["make check"])
    # Its scripts cannot run another processor's programs, nor can libtool's wrappers.
    emulator = quote(target.emulator)
    return Recipe(autoconf(target), ["config.h"], "make",
                  [f"make -C tests check LOG_COMPILER={shlex.quote(emulator)} "
                   "TESTS='$(filter test_%,$(check_PROGRAMS))'",
                   f"{emulator} src/xz/xz -T2 <ChangeLog | xz -d | cmp - ChangeLog",
                   f"{emulator} src/xz/xz -t tests/files/good-*.xz"])


def mbedtls(target: Target) -> Recipe:
    configure, answers = cmake(target, "-S ."), ["out/CMakeCache.txt"]
    if not target.emulator:
        # Some of its certificates have expired.
        return Recipe(configure, answers, "ninja -C out -j1",
                      ["faketime 2023-04-01 ctest --test-dir out --output-on-failure"])
    suites = [f"test_suite_{name}" for name in
              "aes.ecb bignum.misc chachapoly ecdsa gcm.aes128_en pkcs1_v21 shax".split()]
    return Recipe(configure, answers, f"ninja -C out -j1 {' '.join(suites)}",
                  [f"cd out/tests && {quote(target.emulator)} ./{suite}" for suite in suites])


def musl(target: Target) -> Recipe:
    emulator = quote(target.emulator[:1])
    source = shlex.quote(str(WITH_MUSL))
    link = (f"$CC -O2 -nostdinc -isystem out/include -nostdlib -Lout/lib out/lib/crti.o {source}"
            " {} -lgcc out/lib/crtn.o")
    return Recipe(f"./configure --target={target.triple} --prefix=$PWD/out "
                  "--syslibdir=$PWD/out/lib --disable-wrapper",
                  ["config.mak"], "make install",
                  [f"{target.tool('gcc')} {source} -lm -o usual && "
                   f"{quote(target.emulator)} ./usual >expected",
                   link.format("out/lib/crt1.o -static -Wl,--start-group -lc -lgcc_eh")
                   + f" -Wl,--end-group -o static && {emulator} ./static | cmp - expected",
                   link.format("out/lib/Scrt1.o -lc")
                   + f" -o shared && {emulator} out/lib/libc.so ./shared | cmp - expected"])


def with_ctest(arguments: str, tests: str = "") -> Callable[[Target], Recipe]:
    return lambda target: Recipe(cmake(target, f"-S . {arguments}"), ["out/CMakeCache.txt"],
                                 "ninja -C out -j1",
                                 [f"ctest --test-dir out --output-on-failure {tests}"])


def libpng(target: Target) -> Recipe:
    """Debian has no zlib for the other processor, so it is built first."""
    zlib = shlex.quote(str(debian.source_tree("zlib")))
    prepare = f"cp -r {zlib} z && (cd z && CC={target.tool('gcc')} ./configure --static && make)"
    options = "--enable-hardware-optimizations CPPFLAGS=-I$PWD/z LDFLAGS=-L$PWD/z"
    tests = ("pngtest --strict pngtest.png", "pngvalid --standard --progressive-read",
             "pngimage --list-combos --log contrib/pngsuite/*.png")
    return Recipe(f"{prepare} && {autoconf(target, options)}", ["config.h"],
                  "make all pngtest pngvalid pngimage",
                  [f"{quote(target.emulator)} ./{test}" for test in tests])


def flac(target: Target) -> Recipe:
    emulator = quote(target.emulator)
    options = "-S . -DWITH_OGG=OFF -DINSTALL_MANPAGES=OFF -DBUILD_DOCS=OFF -DBUILD_EXAMPLES=OFF"
    # The encoder verifies each frame, and the decoder the whole.
    program = f"{emulator} out/src/flac/flac --silent"
    sound = "--force-raw-format --endian=little --sign=signed --channels=2 --sample-rate=44100"
    round_trips = ("for bits in 8 16 24 32; do for level in 0 5 8 '8 -e -l 32 --lax'; do "
                   f"{program} -fV -$level {sound} --bps=$bits sound -o packed.flac && "
                   f"{program} -t packed.flac || exit; done; done")
    waves = ("import math, sys, array; array.array('h', (int(9e3 * math.sin(n * n / 4e6) + n % 7)"
             " for n in range(48000))).tofile(sys.stdout.buffer)")
    return Recipe(cmake(target, options), ["out/CMakeCache.txt", "out/config.h"],
                  "ninja -C out -j1",
                  [f"python3 -c {shlex.quote(waves)} >sound && {round_trips}",
                   *([] if emulator else ["ctest --test-dir out --output-on-failure "
                                          "-R 'grabbag|flac$|replaygain|seeking'"])])


def libsodium(target: Target) -> Recipe:
    emulator = shlex.quote(quote(target.emulator))
    return Recipe(f"autoreconf -i && {autoconf(target)} && grep ^DEFS Makefile >answers",
                  ["answers"], "make", [f"make check LOG_COMPILER={emulator}"])


def xxhash(target: Target) -> Recipe:
    """It chooses its vector code when it is compiled."""
    emulator = shlex.quote(quote(target.emulator))
    levels = [""] if target.emulator else ["", "-mavx2"]
    return Recipe("true", [], "make lib",
                  [f"make clean && make check MOREFLAGS={level} RUN_ENV={emulator}"
                   for level in levels])


@dataclass(frozen=True)
class Project:
    name: str
    package: str
    recipe: Callable[[Target], Recipe]
    targets: Sequence[Target] = (X86_64,)


EVERYWHERE = tuple(TARGETS.values())
WITH_VECTORS = (X86_64, AARCH64)
PROJECTS = (Project("xz", "xz-utils", xz, EVERYWHERE), Project("musl", "musl", musl, EVERYWHERE),
            Project("mbedtls", "mbedtls", mbedtls, EVERYWHERE),
            Project("zstd", "libzstd", zstd, WITH_VECTORS),
            Project("libpng", "libpng1.6", libpng, WITH_VECTORS),
            Project("flac", "flac", flac, WITH_VECTORS),
            Project("libsodium", "libsodium", libsodium, WITH_VECTORS),
            Project("libjpeg-turbo", "libjpeg-turbo",
                    with_ctest("-DREQUIRE_SIMD=ON -DENABLE_SHARED=OFF",
                               "-E 'tjunittest.*(alloc|yuv)|tjbench'"), WITH_VECTORS),
            Project("xxhash", "xxhash", xxhash, WITH_VECTORS),
            Project("redis", "redis", redis), Project("git", "git", git),
            Project("googletest", "googletest",
                    with_ctest("-Dgtest_build_tests=ON -Dgmock_build_tests=ON")),
            Project("fmt", "fmtlib", with_ctest("")),
            Project("jsoncpp", "libjsoncpp", with_ctest("")),
            Project("re2", "re2", with_ctest("", "-E exhaustive")))


def in_shell(line: str, compiler: str) -> list[str]:
    words = shlex.split(compiler)
    for_cxx = [words[0].replace("clang", "clang++") if words[0] == CLANG else words[0],
               *("c++" if word == "cc" else word for word in words[1:])]
    return ["env", f"CC={compiler}", f"CXX={quote(for_cxx)}", "bash", "-o", "pipefail", "-c", line]


def answers_in(tree: Path, recipe: Recipe, compiler: str) -> list[str]:
    """Without the names of the compiler and of the tree. Of CMake's cache, only what probes set."""
    lines = []
    for name in recipe.answers:
        text = (tree / name).read_text().replace(compiler, "CC").replace(str(tree), "TREE")
        if name.endswith("CMakeCache.txt"):
            text = "\n".join(re.findall(r"(?m)^//(?:Test|Have|Result of) .*\n(.*)", text))
        lines += text.splitlines()
    return lines


def clangs_answers(project: Project, target: Target) -> list[str]:
    recipe = project.recipe(target)
    # GNU ld 2.40 crashes on clang's DWARF 5 for RISC-V, which would fail probes.
    dwarf = ["-fdebug-default-version=4"] if target is RISCV64 else []
    compiler = quote([CLANG, f"--target={target.triple}", *target.clang_flags, *dwarf])

    def configure(folder: Path) -> None:
        tree = folder / "tree"
        shutil.copytree(debian.source_tree(project.package), tree, symlinks=True)
        check(in_shell(recipe.configure, compiler), tree)
        (folder / "answers").write_text("".join(f"{line}\n"
                                                for line in answers_in(tree, recipe, compiler)))
        shutil.rmtree(tree)

    folder = cache.entry(f"conformance/projects/{target.name}/{project.name}",
                         (compiler, recipe.configure, recipe.answers), configure)
    return (folder / "answers").read_text().splitlines()


def attempt(project: Project, expected: Sequence[str], level: str, trial: Trial) -> None:
    recipe, compiler = project.recipe(trial.target), trial.tenon.cc(trial.target)
    if level:
        # It follows the project's own flags, and so overrides them.
        wrapper = trial.scratch / level
        wrapper.write_text(f'#!/bin/sh\nexec {quote([trial.tenon.program])} "$@" -{level}\n')
        wrapper.chmod(0o755)
        compiler = quote([wrapper, *shlex.split(compiler)[1:]])
    tree = trial.scratch / "tree"
    shutil.copytree(debian.source_tree(project.package), tree, symlinks=True)

    def make(line: str) -> None:
        done = trial.step(in_shell(f"({line}) >&2", compiler), BUILD_CPU_SECONDS, tree)
        if done.status != 0:
            raise Failure(Fault.REFUSED if "error:" in done.stderr else Fault.CRASHED,
                          done.stderr[-1500:])

    make(recipe.configure)
    differences = [line for line in difflib.ndiff(expected, answers_in(tree, recipe, compiler))
                   if line[0] in "+-"]
    make(recipe.build)
    for test in recipe.tests:
        trial.require(in_shell(test, compiler), tree)
    if differences:
        raise Failure(Fault.WRONG, "\n".join(["configured unlike clang's build:", *differences]))


def prepare(project: Project, target: Target, level: str) -> Procedure:
    return Procedure(partial(attempt, project, clangs_answers(project, target), level))


def attempt_with_toolchain_file(trial: Trial) -> None:
    """GoogleTest's samples, and its test of exceptions, as a project of the user's."""
    toolchain, folder = trial.scratch / "tenon.cmake", trial.scratch / "out"
    trial.require([trial.tenon.program, "toolchain", "--target", trial.target.name,
                   "-o", toolchain])
    trial.require(["cmake", "-G", "Ninja", "-S", WITH_GOOGLETEST, "-B", folder, "--toolchain",
                   toolchain, "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
                   f"-DCMAKE_CXX_FLAGS={' '.join(trial.tenon.flags)}",
                   f"-DGOOGLETEST={debian.source_tree('googletest')}"])
    trial.require(["ninja", "-C", folder, "-j1"])
    trial.require(["ctest", "--test-dir", folder, "--output-on-failure", "--no-tests=error"])


def cases(target: Target) -> list[Case]:
    built = [Case("/".join(filter(None, ["projects", target.name, level, project.name])), target,
                  partial(prepare, project, target, level))
             for level in ("", "O1") for project in PROJECTS if target in project.targets]
    return [*built, Case(f"projects/{target.name}/toolchain-file", target,
                         lambda: Procedure(attempt_with_toolchain_file))]
