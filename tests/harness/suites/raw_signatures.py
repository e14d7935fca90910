"""Random signatures of LLVM IR, with llc's code on the other side of each call.

They hold what no C front end writes, and so no ABI document covers: struct and array values,
integers of odd widths, and odd vectors. Such values must travel as llc passes them. A signature
counts only if it works between llc and the newest clang, since LLVM has changed its mind on some.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .. import cache, toolchain
from ..reference import Recorder, recorded
from ..toolchain import ARM, X86_64, Target
from ..trial import Case, Subject
from .signatures import RUN_CPU_SECONDS, SUPPORT

BATCHES = 20
BATCH_SIZE = 50
INTEGER_BITS = (1, 7, 8, 16, 24, 32, 32, 33, 48, 64, 64, 65, 96, 128, 160, 256)
FLOAT_BITS = {"half": 16, "float": 32, "double": 64, "fp128": 128, "x86_fp80": 80}
NEWEST_CLANG = "clang-22"
# What clang would say in each function's attributes.
LLC_FLAGS = {"arm": ["-mtriple=armv7-linux-gnueabihf", "-mattr=-neon"],
             "riscv64": ["-mattr=+m,+a,+d", "-target-abi=lp64d"]}


@dataclass(frozen=True)
class Value:
    type: str
    text: str
    members: tuple["Value", ...] = ()
    # Of a scalar, its encoding as a typed integer.
    encoding: str = ""


class Writer:
    """One signature, with its caller and its callee."""

    def __init__(self, number: int, target: Target) -> None:
        self.number = number
        self.target = target
        self.pick = random.Random(number)
        self.names = 0
        self.arguments = [self.parameter() for _ in range(self.pick.randrange(10))]
        self.result = self.parameter()

    def scalar_type(self) -> str:
        floats = [name for name in FLOAT_BITS if name != "x86_fp80" or self.target is X86_64]
        integer = f"i{self.pick.choice(INTEGER_BITS)}"
        return self.pick.choice([integer, integer, self.pick.choice(floats), "float", "double"])

    def scalar(self, name: str) -> Value:
        bits = FLOAT_BITS.get(name) or int(name[1:])
        number = self.pick.getrandbits(bits)
        if name not in FLOAT_BITS:
            return Value(name, str(number), encoding=f"i{bits} {number}")
        # No NaN, and on x87 no number without its leading one.
        number = number & ~(1 << bits - 2) | 1 << bits - 3 | (bits == 80) << 63
        encoding = f"i{bits} {number}"
        return Value(name, f"bitcast ({encoding} to {name})", encoding=encoding)

    @staticmethod
    def compound(name: str, brackets: str, members: list[Value]) -> Value:
        listed = ", ".join(f"{member.type} {member.text}" for member in members)
        return Value(name, f"{brackets[0]}{listed}{brackets[1]}", tuple(members))

    def value(self, depth: int) -> Value:
        kind = self.pick.random()
        count = self.pick.randint(1, 5)
        if kind < 0.3 - 0.1 * depth:
            members = [self.value(depth + 1) for _ in range(count)]
            return self.compound(f"{{{', '.join(each.type for each in members)}}}", "{}", members)
        # On ARM, vectors follow the AAPCS, which llc does only with NEON.
        if kind > 0.85 and self.target is not ARM:
            lane = self.pick.choice(["i8", "i16", "i32", "i64", "float", "double"])
            count = self.pick.choice([1, 2, 2, 3, 4, 4, 8, 16])
            members = [self.scalar(lane) for _ in range(count)]
            return self.compound(f"<{count} x {lane}>", "<>", members)
        name = self.scalar_type()
        if kind < 0.4:
            members = [self.scalar(name) for _ in range(count)]
            return self.compound(f"[{count} x {name}]", "[]", members)
        return self.scalar(name)

    def parameter(self) -> tuple[Value, str]:
        value = self.value(0)
        return value, self.pick.choice(["", "zeroext", "signext"]) if value.type[0] == "i" else ""

    def checks(self, value: Value, name: str, extension: str) -> Iterator[str]:
        def step(operation: str) -> Iterator[str]:
            nonlocal name
            self.names += 1
            name = f"%v{self.names}"
            yield f"{name} = {operation}"

        whole = name
        for index, member in enumerate(value.members):
            yield from step(f"extractelement {value.type} {whole}, i32 {index}"
                            if value.type[0] == "<" else
                            f"extractvalue {value.type} {whole}, {index}")
            yield from self.checks(member, name, "")
        if value.members:
            return
        integer, wanted = value.encoding.split()
        yield from step(f"bitcast {value.type} {name} to {integer}")
        if extension:  # So that the promise is relied on.
            extend = f"{extension[0]}ext {integer}"
            yield from step(f"{extend} {wanted} to i320")
            wanted = name
            yield from step(f"{extend} {whole} to i320")
            integer = "i320"
        yield from step(f"icmp eq {integer} {name}, {wanted}")
        yield from step(f"zext i1 {name} to i32")
        yield f"call void @expect_at(i32 signext {self.names}, i32 signext {name})"

    def text(self, ours: str, theirs: str) -> str:
        result, extension = self.result
        returned = f"{extension} {result.type}"
        formals = ", ".join(f"{each.type} {how} %a{index}"
                            for index, (each, how) in enumerate(self.arguments))
        actuals = ", ".join(f"{each.type} {how} {each.text}" for each, how in self.arguments)
        lines = [f"declare {returned} @{theirs}_callee{self.number}({formals})",
                 f"define {returned} @{ours}_callee{self.number}({formals}) {{"]
        for index, (each, how) in enumerate(self.arguments):
            lines += self.checks(each, f"%a{index}", how)
        lines += [f"ret {result.type} {result.text}", "}",
                  f"define void @{ours}_caller{self.number}() {{",
                  f"%r = call {returned} @{theirs}_callee{self.number}({actuals})",
                  *self.checks(result, "%r", extension), "ret void", "}"]
        return "\n".join(lines)


def module(numbers: range, target: Target, ours: str, theirs: str) -> str:
    rows = [f"%row {{i32 {number}, ptr @{ours}_caller{number}}}" for number in numbers]
    rows.append("%row zeroinitializer")
    return "\n".join([f'target triple = "{target.triple}"', "%row = type {i32, ptr}",
                      "declare void @expect_at(i32 signext, i32 signext)",
                      *(Writer(number, target).text(ours, theirs) for number in numbers),
                      f"@{ours}_signatures = constant [{len(rows)} x %row] [{', '.join(rows)}]\n"])


def prepare(name: str, target: Target, numbers: range) -> Subject:
    main = SUPPORT / "signatures_main.c"
    tested = module(numbers, target, "tested", "gcc")
    llc = [*toolchain.llc(), *LLC_FLAGS.get(target.name, [])]

    def record(recorder: Recorder) -> None:
        (recorder.folder / "signatures.ll").write_text(tested)
        (recorder.folder / "other.ll").write_text(module(numbers, target, "gcc", "tested"))
        recorder.require("llc", [*llc, "other.ll", "-o", "other.o"])
        recorder.require("clang", [NEWEST_CLANG, f"--target={target.triple}", "-w", "-c",
                                   "signatures.ll", "-o", "llc-build.o"])
        recorder.link([recorder.compile_with_gcc(main, "main.o", []),
                       recorder.folder / "other.o", recorder.folder / "llc-build.o"])
        done = recorder.execute([str(number) for number in numbers], RUN_CPU_SECONDS)
        agreed = re.findall(r"(?m)^signature (\d+) passes$", done.stdout.decode())
        output = "".join(f"signature {number} passes\n" for number in agreed)
        recorder.expect(agreed, output.encode(), done.cpu_seconds)

    recipe = (cache.digest(tested.encode()), cache.file_digest(main), llc)
    reference = recorded(name, target, recipe, record)
    folder = reference.folder
    return Subject(reference, [folder / "signatures.ll"], [folder / "other.o", folder / "main.o"],
                   tests=len(reference.runs[0].arguments))


def cases(target: Target) -> list[Case]:
    result = []
    for first in range(0, BATCHES * BATCH_SIZE, BATCH_SIZE):
        name = f"raw-signatures/{target.name}/{first:04}"
        numbers = range(first, first + BATCH_SIZE)
        result.append(Case(name, target, partial(prepare, name, target, numbers), BATCH_SIZE))
    return result


def quick_cases(target: Target) -> list[Case]:
    return cases(target)[:1]
