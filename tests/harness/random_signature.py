"""Writes C for a random function signature: a callee, and a caller of another compiler's callee.

The caller gives each scalar inside each argument its own constant, and the callee checks them
all; the result comes back the same way. The same number always gives the same signature.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Union


@dataclass(frozen=True)
class Integer:
    name: str
    bits: int
    signed: bool


@dataclass(frozen=True)
class Real:
    name: str
    precision: int
    suffix: str


@dataclass(frozen=True)
class Compound:
    name: str
    # Each part is a format that turns the whole's lvalue into the part's, and the part's type.
    parts: tuple[tuple[str, "Type"], ...]


Type = Union[Integer, Real, Compound]


def both_signs(name: str, bits: int) -> list[Integer]:
    return [Integer(f"signed {name}", bits, True), Integer(f"unsigned {name}", bits, False)]


NARROW_INTEGERS = [Integer("_Bool", 1, False), *both_signs("char", 8), *both_signs("short", 16)]
INTEGERS = [*NARROW_INTEGERS, *both_signs("int", 32), *both_signs("long long", 64)]
WIDE_INTEGERS = both_signs("__int128", 128)
HALF = Real("_Float16", 11, "f16")
FLOAT = Real("float", 24, "f")
DOUBLE = Real("double", 53, "")
LONG_DOUBLE = Real("long double", 64, "L")
# `...` would promote these to another type.
PROMOTED: list[Type] = [*NARROW_INTEGERS, HALF, FLOAT]

SCALARS_PER_SIGNATURE = 36


class SignatureWriter:
    def __init__(self, number: int, pointer_bits: int, is_win64: bool = False,
                 has_halves: bool = True) -> None:
        self.attribute = "__attribute__((ms_abi)) " if is_win64 else ""
        self.va = "__builtin_ms_va" if is_win64 else "va"
        self.number = number
        self.pointer_bits = pointer_bits
        self.has_halves = has_halves
        self.random = random.Random(number)
        self.declarations: list[str] = []
        self.scalars = 0
        # Some signatures lean to one kind of register, so as to run out of it.
        self.real_share = self.random.choice([0.1, 0.4, 0.4, 0.9])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def declare(self, pattern: str) -> str:
        """Names a type. `pattern` is its typedef, with `@` for the name."""
        name = f"t{self.number}_{len(self.declarations)}"
        self.declarations.append(f"typedef {pattern.replace('@', name)};")
        return name

    def scalar(self) -> Type:
        self.scalars += 1
        wide = self.pointer_bits == 64
        if self.chance(0.03):
            return self.vector()
        if self.chance(self.real_share):
            real = self.random.choice([FLOAT] * 4 + [DOUBLE] * 4 + [LONG_DOUBLE])
            if self.chance(0.12):
                return Compound(f"_Complex {real.name}",
                                (("__real__ {}", real), ("__imag__ {}", real)))
            return HALF if wide and self.chance(0.04) and self.has_halves else real
        if self.chance(0.1):
            return Integer("void *", self.pointer_bits, False)
        return self.random.choice(WIDE_INTEGERS if wide and self.chance(0.08) else INTEGERS)

    def vector(self) -> Compound:
        choices: list[tuple[Integer | Real, int]] = [
            (FLOAT, 2), (FLOAT, 4), (DOUBLE, 2), (Integer("int", 32, True), 2),
            (Integer("int", 32, True), 4), (Integer("short", 16, True), 4)]
        element, lanes = self.random.choice(choices)
        size = f"{lanes} * sizeof({element.name})"
        return self.indexed(f"{element.name} @ __attribute__((vector_size({size})))",
                            element, lanes)

    def indexed(self, pattern: str, element: Type, length: int) -> Compound:
        self.scalars += length - 1
        parts = tuple((f"{{}}[{index}]", element) for index in range(length))
        return Compound(self.declare(pattern), parts)

    def member(self, name: str, depth: int) -> tuple[str, Type]:
        """A member's declaration and type."""
        if self.chance(0.12):
            base = self.random.choice(INTEGERS[1:])
            bits = self.random.randint(1, base.bits)
            gap = "int : 0; " if self.chance(0.1) else ""
            return f"{gap}{base.name} {name} : {bits};", Integer(base.name, bits, base.signed)
        kind = self.aggregate(depth + 1) if depth < 2 and self.chance(0.15) else self.scalar()
        if self.chance(0.2):
            longest = 2 if isinstance(kind, Compound) else self.random.choice([3, 5, 9])
            length = self.random.randint(1, longest)
            kind = self.indexed(f"{kind.name} @[{length}]", kind, length)
        return f"{kind.name} {name}{self.layout_attribute(0.02)};", kind

    def layout_attribute(self, probability: float) -> str:
        if self.chance(probability):
            return " __attribute__((packed))"
        if self.chance(probability):
            return f" __attribute__((aligned({self.random.choice([8, 16, 16, 32])})))"
        return ""

    def aggregate(self, depth: int = 0) -> Compound:
        count = self.random.choice([1, 1, 2, 2, 2, 3, 3, 4, 5])
        if self.chance(0.2):
            # Homogeneous aggregates have rules of their own on both ARM targets.
            kind = self.random.choice([FLOAT, DOUBLE, FLOAT, DOUBLE, LONG_DOUBLE])
            members: list[tuple[str, Type]] = [(f"{kind.name} m{i};", kind) for i in range(count)]
            self.scalars += count
        else:
            members = [self.member(f"m{index}", depth) for index in range(count)]
        parts = tuple((f"{{}}.m{index}", each) for index, (_, each) in enumerate(members))
        keyword = "union" if self.chance(0.15) else "struct"
        body = " ".join(text for text, _ in members)
        name = self.declare(f"{keyword} {{ {body} }}{self.layout_attribute(0.07)} @")
        return Compound(name, (self.random.choice(parts),) if keyword == "union" else parts)

    def passed_type(self, aggregate_share: float, variadic: bool = False) -> Type:
        while True:
            kind = self.aggregate() if self.chance(aggregate_share) else self.scalar()
            if not (variadic and kind in PROMOTED):
                return kind

    def constant(self, kind: Integer | Real) -> str:
        if isinstance(kind, Real):
            digits = self.random.getrandbits(kind.precision) | 1
            return f"{self.random.choice('+-')}{digits:#x}p-{kind.precision - 4}{kind.suffix}"
        value = self.random.getrandbits(kind.bits)
        if kind.bits > 64:
            high, low = divmod(value, 1 << 64)
            return f"({kind.name})((unsigned __int128){high:#x}u << 64 | {low:#x}u)"
        if kind.signed and value >> (kind.bits - 1):
            value += (1 << 64) - (1 << kind.bits)
        return f"({kind.name}){value:#x}u"

    def leaves(self, kind: Type, lvalue: str) -> Iterator[tuple[str, Integer | Real]]:
        if isinstance(kind, Compound):
            for access, part in kind.parts:
                yield from self.leaves(part, access.format(lvalue))
        else:
            yield lvalue, kind

    def exchange(self, kind: Type, variable: str) -> tuple[list[str], list[str]]:
        """The statements that fill `variable`, and those that check it on the other side."""
        fill, check = [], []
        for lvalue, leaf in self.leaves(kind, variable):
            value = self.constant(leaf)
            fill.append(f"{lvalue} = {value};")
            if leaf in NARROW_INTEGERS:
                # Widening shows whether the sender extended the value as the receiver assumes.
                check.append(f"expect_equal({lvalue}, {value});")
            else:
                check.append(f"expect({lvalue} == {value});")
        return fill, check

    def parameters(self) -> tuple[list[Type], int]:
        """The types of the arguments, and how many of them come before any `...`."""
        count = self.random.randint(0, self.random.choice([5, 12, 20]))
        named = self.random.randint(1, count - 1) if count > 1 and self.chance(0.25) else count
        aggregate_share = self.random.choice([0.1, 0.3, 0.6])
        kinds: list[Type] = []
        while len(kinds) < count and self.scalars < SCALARS_PER_SIGNATURE:
            # The parameter that va_start names may not be promoted either.
            kinds.append(self.passed_type(aggregate_share,
                                          named < count and len(kinds) >= named - 1))
        return kinds, min(named, len(kinds))

    def text(self) -> str:
        result = None if self.chance(0.1) else self.passed_type(0.6)
        kinds, named = self.parameters()
        variadic = named < len(kinds)
        formals = [f"{kind.name} a{index}" for index, kind in enumerate(kinds[:named])]
        formals += ["..."] * variadic

        callee = [f"{self.va}_list rest; {self.va}_start(rest, a{named - 1});"] * variadic
        caller = []
        for index, kind in enumerate(kinds):
            fill, check = self.exchange(kind, f"a{index}")
            if index >= named:
                callee.append(f"{kind.name} a{index} = va_arg(rest, {kind.name});")
            callee += check
            caller += [f"{kind.name} a{index};", *fill]
            if self.chance(0.4):
                caller.append(f"escape(&a{index});")  # Now it is loaded, and not a constant.
        callee += [f"{self.va}_end(rest);"] * variadic
        call = f"THEIR(callee{self.number})({', '.join(f'a{i}' for i in range(len(kinds)))});"
        if result:
            fill, check = self.exchange(result, "result")
            callee += [f"{result.name} result;", *fill, "return result;"]
            caller += [f"{result.name} result = {call}", *check]
        else:
            caller.append(call)

        def head(side: str) -> str:
            return (f"{self.attribute}{result.name if result else 'void'} "
                    f"{side}(callee{self.number})({', '.join(formals) or 'void'})")

        return "\n".join([*self.declarations, f"{head('THEIR')};", function(head("OUR"), callee),
                          function(f"void OUR(caller{self.number})(void)", caller), ""])


def function(head: str, statements: list[str]) -> str:
    return "\n  ".join([f"{head} {{", *statements]) + "\n}"
