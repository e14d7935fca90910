"""Random signatures, with gcc's code on the other side of each call, in both directions.

A signature counts only if it works between clang with llc and gcc, since they disagree on some.
"""

import re
from functools import partial

from .. import cache
from ..random_signature import SignatureWriter
from ..reference import Recorder, recorded
from ..toolchain import NO_VECTORISERS, Target
from ..trial import Case, Subject

SUPPORT = cache.CHECKOUT / "tests/conformance"
# Enough that 5,000 remain on every target after those on which the compilers disagree.
BATCHES = 108
QUICK_BATCHES = 3
WIN64_BATCHES = 12
BATCH_SIZE = 50
RUN_CPU_SECONDS = 10


def batch_source(numbers: range, target: Target, is_win64: bool) -> str:
    has_halves = target.name != "riscv64"  # There gcc 12 has no _Float16.
    functions = [SignatureWriter(each, target.pointer_bits, is_win64, has_halves).text()
                 for each in numbers]
    table = [f"  {{{number}, OUR(caller{number})}}," for number in numbers]
    return "\n".join(['#include "signatures.h"\n', *functions,
                      "const struct Signature OUR(signatures)[] = {", *table, "  {0, 0}};\n"])


def prepare(name: str, target: Target, numbers: range, is_win64: bool) -> Subject:
    flags = ["-O2", *NO_VECTORISERS]
    main = SUPPORT / "signatures_main.c"

    def record(recorder: Recorder) -> None:
        source = recorder.folder / "signatures.c"
        source.write_text(batch_source(numbers, target, is_win64))
        objects = [recorder.compile_with_gcc(source, "gcc.o", ["-DGCC_SIDE", f"-I{SUPPORT}"]),
                   recorder.compile_with_gcc(main, "main.o", [])]
        module = recorder.translate(source, "signatures.ll", [*flags, f"-I{SUPPORT}"])
        recorder.build(module, "-O2", objects)
        done = recorder.execute([str(number) for number in numbers], RUN_CPU_SECONDS)
        agreed = re.findall(r"(?m)^signature (\d+) passes$", done.stdout.decode())
        output = "".join(f"signature {number} passes\n" for number in agreed)
        recorder.expect(agreed, output.encode(), done.cpu_seconds)

    inputs = (main, SUPPORT / "signatures.h")
    recipe = (flags, cache.digest(batch_source(numbers, target, is_win64).encode()),
              [cache.file_digest(file) for file in inputs])
    reference = recorded(name, target, recipe, record)
    folder = reference.folder
    return Subject(reference, [folder / "signatures.ll"], [folder / "gcc.o", folder / "main.o"],
                   tests=len(reference.runs[0].arguments))


def batches(target: Target, count: int, is_win64: bool) -> list[Case]:
    if is_win64 and target.name != "x86_64":
        return []
    result = []
    for first in range(0, count * BATCH_SIZE, BATCH_SIZE):
        name = f"signatures/{target.name}/{'win64/' * is_win64}{first:04}"
        numbers = range(first, first + BATCH_SIZE)
        result.append(Case(name, target, partial(prepare, name, target, numbers, is_win64),
                           BATCH_SIZE))
    return result


def cases(target: Target) -> list[Case]:
    return batches(target, BATCHES, False) + batches(target, WIN64_BATCHES, True)


def quick_cases(target: Target) -> list[Case]:
    return batches(target, QUICK_BATCHES, False) + batches(target, 1, True)
