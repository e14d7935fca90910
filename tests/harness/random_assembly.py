"""Writes C programs of random `asm` statements, with calls and many values live across them.

A statement's text is right for any registers that meet its constraints. It first overwrites what it
clobbers, then works in its early-clobbered outputs, and writes the other outputs last.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

WORDS, FLOATS, FUNCTIONS, STATEMENTS = 18, 10, 5, 9


@dataclass(frozen=True)
class Dialect:
    """Instructions, in which {0} is written and {1} is read."""

    move: str
    add: str
    add_constant: str
    load: str
    store: str
    spoil: str
    float_move: str
    float_add: str
    float_spoil: str
    if_odd: str  # Tests {0}, and may overwrite it.
    classes: Sequence[str]
    float_class: str
    registers: Sequence[str]  # Those that a statement may name.
    float_registers: Sequence[str]
    most_registers: int
    compare: str = ""
    conditions: Sequence[str] = ()
    float_modifier: str = ""
    memory_class: str = "m"


def numbered(prefix: str, numbers: Sequence[int]) -> list[str]:
    return [f"{prefix}{number}" for number in numbers]


DIALECTS = {
    "x86_64": Dialect(
        "mov {1}, {0}", "lea ({1},{0},2), {0}", "add {1}, {0}", "mov {1}, {0}", "mov {1}, {0}",
        "mov $-77, %%{0}", "movaps {1}, {0}", "addsd {1}, {0}", "pcmpeqd %%{0}, %%{0}",
        "test $1, {0}; jnz {1}", ["r"] * 5 + ["q", "R"], "x",
        ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", *numbered("r", range(8, 16))],
        numbered("xmm", range(16)), 13, "cmp {1}, {0}", ["a", "b", "l", "ge", "nz", "s"]),
    "aarch64": Dialect(
        "mov {0}, {1}", "add {0}, {1}, {0}, lsl 1", "add {0}, {0}, {1}", "ldr {0}, {1}",
        "str {1}, {0}", "mov {0}, -77", "fmov {0}, {1}", "fadd {0}, {0}, {1}", "movi {0}.16b, 255",
        "tbnz {0}, 0, {1}", ["r"], "w", numbered("x", [*range(29), 30]), numbered("v", range(32)),
        26, "cmp {0}, {1}", ["hi", "lo", "lt", "ge", "ne", "mi"], "d"),
    "arm": Dialect(
        "mov {0}, {1}", "add {0}, {1}, {0}, lsl #1", "add {0}, {0}, {1}", "ldr {0}, {1}",
        "str {1}, {0}", "mvn {0}, #77", "vmov.f64 {0}, {1}", "vadd.f64 {0}, {0}, {1}",
        "vmov.f64 {0}, #7.0", "tst {0}, #1; bne {1}", ["r", "r", "l"], "w",
        numbered("r", [*range(11), 12, 14]), numbered("d", range(16)), 11, float_modifier="P"),
    "riscv64": Dialect(
        "mv {0}, {1}", "sub {0}, {1}, {0}", "addi {0}, {0}, {1}", "ld {0}, {1}", "sd {1}, {0}",
        "li {0}, -77", "fmv.d {0}, {1}", "fadd.d {0}, {0}, {1}", "fmv.d.x {0}, sp",
        "andi {0}, {0}, 1; bnez {0}, {1}", ["r"], "f", numbered("x", [1, 5, 6, 7, *range(9, 32)]),
        numbered("f", range(32)), 24, memory_class="A"),
}


@dataclass
class Statement:
    chooser: random.Random
    dialect: Dialect
    outputs: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        chooser, dialect = self.chooser, self.dialect
        self.room = chooser.choice([4, 6, dialect.most_registers])
        self.names = chooser.sample(dialect.registers, len(dialect.registers))
        self.unwritten = chooser.sample(range(WORDS), WORDS)

    def add(self, constraint: str, value: str, modifier: str = "") -> str:
        """Gives the operand as the text spells it."""
        name = f"o{len(self.outputs) + len(self.inputs)}"
        side = self.outputs if constraint[0] in "=+" else self.inputs
        side.append(f'[{name}] "{constraint}"({value})')
        return f"%{modifier}[{name}]"

    def word(self, marks: str) -> str:
        """An operand in a general register, which is sometimes a named one."""
        self.room -= 1
        value = f"w{self.unwritten.pop() if marks else self.chooser.randrange(WORDS)}"
        if not marks and self.chooser.random() < 0.15:
            value = f"{self.chooser.getrandbits(31)}UL"
        if self.chooser.random() < 0.75:
            return self.add(marks + self.chooser.choice(self.dialect.classes), value)
        register = self.names.pop()
        self.before.append(f'register word in_{register} __asm__("{register}") = {value};')
        self.after += [f"{value} = in_{register};"] * bool(marks)
        return self.add(marks + "r", f"in_{register}")

    def memory(self, marks: str) -> str:
        self.room -= 1
        places = [f"local[{self.chooser.randrange(4)}]", f"shared[{self.chooser.randrange(4)}]",
                  f"shared[w{self.chooser.randrange(WORDS)} & 3]"]
        return self.add(marks + self.dialect.memory_class, self.chooser.choice(places))

    def may_add(self, chance: float) -> bool:
        return self.room > 0 and len(self.outputs) < 8 and self.chooser.random() < chance

    def work_on_floats(self) -> list[str]:
        chooser, dialect = self.chooser, self.dialect
        kind, modifier = dialect.float_class, dialect.float_modifier
        lines = []
        for number in chooser.sample(range(FLOATS), chooser.choice([0, 0, 1, 2])):
            marks = chooser.choice(["+&", "=&"])
            result = self.add(marks + kind, f"f{number}", modifier)
            source = self.add(kind, f"f{chooser.randrange(FLOATS)}", modifier)
            lines.append((dialect.float_add if "+" in marks else dialect.float_move)
                         .format(result, source))
        return lines

    def work_on_words(self, label: str | None) -> list[str]:
        chooser, dialect = self.chooser, self.dialect
        total = self.word("+&")
        lines = [dialect.add_constant.format(total, self.add("i", str(chooser.randrange(200))))]
        while self.may_add(0.7) and len(self.inputs) < 10:
            choice = chooser.randrange(4)
            if choice == 0 and self.room >= 2:
                loaded = self.word("=&")
                lines += [dialect.load.format(loaded, self.memory("")),
                          dialect.add.format(total, loaded)]
            elif choice == 1:
                lines.append(dialect.add.format(self.word("+&"), total))
            else:
                lines.append(dialect.add.format(total, self.word("")))
        if self.may_add(0.3):
            lines.append(dialect.store.format(self.memory("="), total))
        other = self.word("=&") if self.may_add(0.5) else None
        lines += [dialect.move.format(other, total),
                  dialect.add.format(total, other)] * bool(other)
        while self.may_add(0.5):
            marks = chooser.choice("+=")
            lines.append((dialect.add if marks == "+" else dialect.move)
                         .format(self.word(marks), total))
        if other and label:
            lines.append(dialect.if_odd.format(other, f"%l[{label}]"))
        elif other and dialect.compare and self.may_add(0.6):
            self.room -= 1
            self.add(f"=@cc{chooser.choice(dialect.conditions)}", f"w{self.unwritten.pop()}")
            lines.append(dialect.compare.format(total, other))
        return lines

    def text(self, label: str | None) -> str:
        chooser, dialect = self.chooser, self.dialect
        work = self.work_on_floats() + self.work_on_words(label)
        clobbers = self.names[:chooser.randint(0, max(self.room, 0))]
        floats = chooser.sample(dialect.float_registers, chooser.choice([0, 0, 3, 10]))
        lines = [*map(dialect.spoil.format, clobbers), *map(dialect.float_spoil.format, floats)]
        parts = ['"' + "\\n\\t".join(lines + work) + '"', ", ".join(self.outputs),
                 ", ".join(self.inputs),
                 ", ".join(f'"{each}"' for each in ["cc", *clobbers, *floats])]
        if label:
            parts.append(label)
        keyword = "goto" if label else chooser.choice(["", "volatile"])
        statement = f"__asm__ {keyword}(" + "\n      : ".join(parts) + ");"
        return "{ " + "\n    ".join([*self.before, statement, *self.after]) + " }"


def function_text(chooser: random.Random, dialect: Dialect, number: int) -> str:
    words = [f"w{index}" for index in range(WORDS)]
    floats = [f"f{index}" for index in range(FLOATS)]
    lines = [f"word {name} = a * {2 * index + 3} + b;" for index, name in enumerate(words)]
    lines += [f"double {name} = (b + {index}) & 63;" for index, name in enumerate(floats)]
    lines += ["word local[4] = {a, b, 3, 4};", "for (int turn = 0; turn < (b & 1) + 1; ++turn) {"]
    for index in range(chooser.randint(1, STATEMENTS)):
        label = f"skip{index}" if chooser.random() < 0.25 else None
        condition = f"if ({chooser.choice(words)} & 4) " * (chooser.random() < 0.25)
        statement = Statement(chooser, dialect)
        lines.append(condition + statement.text(label))
        if label:
            # LLVM 19 can lose an output that it spills, on the way to a label.
            reset = "".join(f"{name} = {index};" for name in words + floats
                            if any(f"({name})" in output for output in statement.outputs))
            lines.append(f"{chooser.choice(words)} ^= a >> 3; if (0) {{ {label}: {reset}; }}")
        if number > 0 and chooser.random() < 0.3:
            first, second, third = chooser.choices(words, k=3)
            lines.append(f"{first} += run{chooser.randrange(number)}({second}, {third});")
    # Few of them in some functions, which then have registers to spare.
    kept = chooser.choice([3, WORDS, WORDS])
    lines += ["}", "word sum = local[0] + local[1] + local[2] + local[3];"]
    lines += [f"sum = sum * 31 + {name};" for name in words[:kept]]
    lines += [f"sum = sum * 31 + (int){name};" for name in floats[:kept]]
    linkage = chooser.choice(["static ", "static ", ""])
    return (f"{linkage}__attribute__((noinline)) word run{number}(word a, word b) {{\n  "
            + "\n  ".join(lines) + "\n  return sum;\n}\n")


def program_text(seed: str, target: str) -> str:
    chooser = random.Random(seed)
    functions = [function_text(chooser, DIALECTS[target], number) for number in range(FUNCTIONS)]
    calls = [f'    printf("%lx\\n", run{number}(i * 0x9E3779B9 + count, i));'
             for number in range(FUNCTIONS)]
    return "\n".join(["int printf(const char*, ...);", "typedef unsigned long word;",
                      "word shared[4] = {5, 6, 7, 8};", *functions,
                      "int main(int count, char** arguments) {",
                      "  for (word i = 0; i < 6; ++i) {", *calls, "  }", "}\n"])
