"""Short random programs in C, with a statement on each line and many variables that all differ."""

import random

TYPES = ("uint32_t", "uint32_t", "uint64_t", "uint64_t", "uint16_t", "uint8_t", "int32_t")
MOST_TRIPS = 9
PRELUDE = """#include <stdint.h>
struct Pair { uint32_t a; uint32_t b; uint64_t c; };
volatile uint32_t source = 12345;
volatile uint64_t sink;
__attribute__((noinline)) void finish(void) { sink = 0; }"""


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = [PRELUDE]
        # Each with its number of parameters, and a bound on the statements that it runs.
        self.functions: list[tuple[str, int, int]] = []
        self.names = 0
        self.cost = 0
        # Statements for the end of the current block.
        self.later: list[str] = []

    def fresh(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def term(self, scope: list[str]) -> str:
        if self.random.random() < 0.15:
            return f"{self.random.randrange(1, 5000)}u"
        return f"(uint{self.random.choice([32, 32, 64])}_t){self.random.choice(scope)}"

    def expression(self, scope: list[str]) -> str:
        first, second = self.term(scope), self.term(scope)
        return self.random.choice([
            f"{first} + {second}", f"{first} * 31u + {second}", f"{first} ^ {second} >> 3",
            f"{first} - {second} + 7u", f"{first} + {self.random.randrange(99)}u", first,
            f"{first} % 1009u + source", f"{self.random.randrange(9)}u"])

    def call(self, name: str, count: int, scope: list[str]) -> str:
        return f"{name}({', '.join(self.term(scope) for _ in range(count))})"

    def declare(self, scope: list[str]) -> None:
        name, kind = self.fresh(), self.random.randrange(9)
        parts = ", ".join(f"({self.expression(scope)})" for _ in range(3))
        if kind == 0:
            self.lines.append(f"struct Pair {name} = {{{parts}}};")
            scope += [f"{name}.a", f"{name}.b", f"{name}.c"]
        elif kind == 1:
            self.lines.append(f"uint32_t {name}[3] = {{{parts}}};")
            scope += [f"{name}[0]", f"{name}[2]"]
            scope += [f"{name}[source % 3]"] * self.random.randrange(2)
        elif kind == 2:
            self.lines.append(f"double {name} = (uint16_t)({self.expression(scope)}) * 0.25;")
            self.lines.append(f"uint32_t {name}n = {name} + 3;")
            self.later.append(f"sink = {name} * 2;")
            scope.append(f"{name}n")
        else:
            self.lines.append(f"{self.random.choice(TYPES)} {name} = {self.expression(scope)};")
            scope.append(name)

    def statement(self, scope: list[str], depth: int, trips: int) -> None:
        self.cost += trips
        kind = self.random.randrange(12)
        target = self.random.choice([name for name in scope if not name.startswith("i")])
        callees = [each for each in self.functions if each[2] * trips + self.cost < 130]
        if kind < 3:
            self.declare(scope)
        elif kind < 5 and callees:
            name, count, cost = self.random.choice(callees)
            self.cost += cost * trips
            self.lines.append(f"{target} += {self.call(name, count, scope)};")
        elif kind < 7 and depth > 0:
            self.lines.append(f"if (({self.expression(scope)}) % 3 == 1) {{")
            self.block(scope, depth - 1, trips)
            if self.random.randrange(2):
                self.lines.append("} else {")
                self.block(scope, depth - 1, trips)
            self.lines.append("}")
        elif kind < 8 and depth > 0 and trips * 3 <= MOST_TRIPS:
            counter, bound = "i" + self.fresh(), self.random.choice(["3", "source % 2 + 2"])
            self.lines.append(
                f"for (int {counter} = 0; {counter} < (int)({bound}); {counter}++) {{")
            self.block([*scope, counter], depth - 1, trips * 3)
            self.lines.append("}")
        elif kind < 9:
            self.lines.append(f"sink = {self.expression(scope)};")
        else:
            self.lines.append(f"{target} = {self.expression(scope)};")

    def block(self, outer: list[str], depth: int, trips: int, size: int = 4) -> list[str]:
        scope, waiting = list(outer), self.later
        self.later = []
        for _ in range(self.random.randint(size // 3, size)):
            self.statement(scope, depth, trips)
        self.lines += self.later
        self.later = waiting
        return scope

    def function(self, name: str) -> None:
        self.cost = 0
        parameters = [self.fresh() for _ in range(self.random.choice([1, 2, 3, 3, 9]))]
        linkage = self.random.choice(["static", "static", "", "static __attribute__((noinline))",
                                      "__attribute__((noinline))"])
        listed = ", ".join(f"{self.random.choice(TYPES)} {each}" for each in parameters)
        self.lines.append(f"{linkage} uint32_t {name}({listed}) {{")
        scope = self.block(parameters, 2, 1, 10)
        if self.functions and self.cost < 60 and self.random.randrange(3) == 0:
            callee, count, cost = self.random.choice(self.functions)
            self.cost += cost
            self.lines.append(f"return {self.call(callee, count, scope)};")
        else:
            self.lines.append(f"return ({self.expression(scope)}) + ({self.expression(scope)});")
        self.lines.append("}")
        self.functions.append((name, len(parameters), self.cost + 2))


def random_c(seed: int) -> str:
    """Its last act is to call `finish`."""
    writer = Writer(seed)
    for number in range(4):
        writer.function(f"f{number}")
    writer.lines += ["int main(void) {", "uint32_t first = source;"]
    writer.cost = 0
    scope = writer.block(["first"], 2, 1, 12)
    for name, count, _ in writer.functions[2:]:
        writer.lines.append(f"sink = {writer.call(name, count, scope)};")
    writer.lines += [f"sink = {name};" for name in scope if writer.random.randrange(2)]
    return "\n".join([*writer.lines, "finish();", "}", ""])
