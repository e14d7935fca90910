"""Writes a random Tiger program that keeps many references alive, and says what it must print.

Each piece of the program is made together with a Python function that does the same, so the
expected output owes nothing to Tenon. No node is ever nil and no check ever fails.
"""

import operator
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

LENGTH = 3
LONGEST_STRING = 12
CALLS_A_ROUND = 25

PRELUDE = f"""\
  type node = {{a: node, number: int, text: string, b: node}}
  type nodes = array of node
  var fuel := 0
  var root := node {{a = nil, number = 1, text = "root", b = nil}}
  function clip(s: string): string =
    if size(s) > {LONGEST_STRING} then substring(s, 3, {LONGEST_STRING - 3}) else s
  function show(n: node, depth: int) = (
    printi(n.number); print(n.text);
    if depth > 0 then (print("("); show(n.a, depth - 1); show(n.b, depth - 1); print(")")))
"""
FIELDS = {"a": "node", "number": "int", "text": "string", "b": "node"}
TYPES = ["node"] * 4 + ["nodes", "string", "int"]
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}

# Each variable is a list of one element, which inner functions share.
Environment = dict[str, Any]


@dataclass(frozen=True)
class Code:
    text: str
    run: Callable[[Environment], Any]


@dataclass(frozen=True)
class Scope:
    variables: Sequence[tuple[str, str]] = ()
    # The name, the types of the parameters and the type of the result.
    functions: Sequence[tuple[str, Sequence[str], str]] = ()

    def with_variables(self, *more: tuple[str, str]) -> "Scope":
        return replace(self, variables=[*self.variables, *more])


def combine(template: str, parts: Sequence[Code], meaning: Callable[..., Any]) -> Code:
    """Evaluates the parts from left to right."""
    return Code(template.format(*(part.text for part in parts)),
                lambda environment: meaning(*(part.run(environment) for part in parts)))


def clip(text: str) -> str:
    return text[3:LONGEST_STRING] if len(text) > LONGEST_STRING else text


def show(node: dict[str, Any], depth: int) -> str:
    children = f"({show(node['a'], depth - 1)}{show(node['b'], depth - 1)})" if depth else ""
    return f"{node['number']}{node['text']}{children}"


class ProgramWriter:
    def __init__(self, seed: str, bits: int) -> None:
        self.random = random.Random(seed)
        self.bits = bits
        self.names = 0
        self.fuel = 0
        self.output: list[str] = []
        self.root: dict[str, Any] = {"number": 1, "text": "root"}
        self.root.update(a=self.root, b=self.root)

    def write(self) -> tuple[str, str]:
        """The program, and its output."""
        program = self.let(Scope(), 4, lambda scope: self.rounds(scope), functions=4)
        program.run({})
        text = f"let\n{PRELUDE}in\n  root.a := root; root.b := root;\n{program.text}\nend\n"
        return text, "".join(self.output)

    def rounds(self, scope: Scope) -> Code:
        def refuel(_: Environment) -> None:
            self.fuel = CALLS_A_ROUND

        steps = []
        for function in [*scope.functions] * 2:
            steps += [Code(f"fuel := {CALLS_A_ROUND}", refuel),
                      self.printed(self.call(scope, function, 1), function[2])]
        return self.sequence(steps)

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def wrap(self, number: int) -> int:
        half = 1 << self.bits - 1
        return (number + half) % (2 * half) - half

    # Expressions.

    def expression(self, scope: Scope, kind: str, depth: int) -> Code:
        if depth <= 0:
            return self.leaf(scope, kind)
        functions = [each for each in scope.functions if each[2] == kind]
        choice = self.random.randrange(10)
        if choice < 3 and functions:
            return self.call(scope, self.random.choice(functions), depth - 1)
        if choice == 3:
            return self.conditional(scope, kind, depth - 1)
        if choice == 4:
            return self.let(scope, depth - 1, lambda inner: self.expression(inner, kind, depth - 1))
        if choice == 5:
            return self.sequence([self.statement(scope, depth - 1),
                                  self.expression(scope, kind, depth - 1)])
        if choice == 6 and kind != "nodes":
            return self.part(scope, kind, depth - 1, lambda place: combine(
                "{}", [place], lambda found: found[0][found[1]]))
        return self.made(scope, kind, depth - 1)

    def leaf(self, scope: Scope, kind: str) -> Code:
        names = [name for name, its_kind in scope.variables if its_kind == kind]
        if names and self.random.random() < 0.85:
            name = self.random.choice(names)
            return Code(name, lambda environment: environment[name][0])
        if kind == "node":
            return Code("root", lambda _: self.root)
        if kind == "nodes":
            return self.made(scope, kind, 0)
        number = self.random.randrange(100000)
        text = "".join(self.random.choices("abcdef", k=number % 5))
        return Code(str(number), lambda _: number) if kind == "int" else Code(
            f'"{text}"', lambda _: text)

    def made(self, scope: Scope, kind: str, depth: int) -> Code:
        def parts(*kinds: str) -> list[Code]:
            return [self.expression(scope, each, depth - self.random.randrange(2))
                    for each in kinds]

        if kind == "node":
            return combine("node {{a = {}, number = {}, text = {}, b = {}}}",
                           parts(*FIELDS.values()), lambda *values: dict(zip(FIELDS, values)))
        if kind == "nodes":
            return combine(f"(nodes [{LENGTH}] of {{}})", parts("node"), lambda x: [x] * LENGTH)
        if kind == "string":
            return combine("clip(concat({}, {}))", parts(kind, kind), lambda x, y: clip(x + y))
        if self.random.random() < 0.3:
            return combine("({} = {})", parts("node", "node"), lambda x, y: int(x is y))
        mark = self.random.choice(list(OPERATORS))
        return combine(f"({{}} {mark} {{}})", parts(kind, kind),
                       lambda x, y: self.wrap(OPERATORS[mark](x, y)))

    def part(self, scope: Scope, kind: str, depth: int, use: Callable[[Code], Code]) -> Code:
        """`use` gets a field or an element, which evaluates to its object and its key."""
        holder = self.name("h")
        in_array = kind == "node" and self.random.random() < 0.5
        key: int | str = self.random.randrange(LENGTH) if in_array else self.random.choice(
            [name for name, its_kind in FIELDS.items() if its_kind == kind])
        place = Code(f"{holder}[{key}]" if in_array else f"{holder}.{key}",
                     lambda environment: (environment[holder][0], key))
        whole = self.expression(scope, "nodes" if in_array else "node", depth)
        return self.bind(holder, whole, use(place))

    def conditional(self, scope: Scope, kind: str, depth: int) -> Code:
        compared = self.random.choice(["int", "string"])
        test = combine("{} < {}", [self.expression(scope, compared, depth - 1) for _ in "xy"],
                       operator.lt)
        yes, no = (self.expression(scope, kind, depth) for _ in "xy")
        return Code(f"(if {test.text} then {yes.text}\nelse {no.text})",
                    lambda environment: (yes if test.run(environment) else no).run(environment))

    def call(self, scope: Scope, function: tuple[str, Sequence[str], str], depth: int) -> Code:
        name, kinds, _ = function
        arguments = [self.expression(scope, kind, self.random.choice([0, 0, depth]))
                     for kind in kinds]
        return Code(f"{name}({', '.join(each.text for each in arguments)})",
                    lambda environment: environment[name](
                        *(each.run(environment) for each in arguments)))

    # Statements.

    @staticmethod
    def sequence(steps: Sequence[Code]) -> Code:
        return combine("(" + ";\n".join(["{}"] * len(steps)) + ")", steps, lambda *all: all[-1])

    def printed(self, value: Code, kind: str) -> Code:
        if kind == "nodes":
            value = self.bind("all", value, Code("all[1]", lambda found: found["all"][0][1]))
        template = {"int": "printi({})", "string": "print({})"}.get(kind, "show({}, 2)")
        return combine(f'({template}; print("\\n"))', [value], lambda x: self.output.append(
            f"{show(x, 2) if isinstance(x, dict) else x}\n"))

    def statement(self, scope: Scope, depth: int) -> Code:
        choice = self.random.randrange(5)
        if choice == 0 and scope.variables:
            name, kind = self.random.choice(scope.variables)
            cell = Code(name, lambda environment: (environment[name], 0))
            return self.assignment(cell, self.expression(scope, kind, depth))
        if choice == 1 and depth > 0:
            body = self.statement(scope, depth - 1)
            return Code(f"(for i := 1 to 2 do {body.text})",
                        lambda environment: [body.run(environment) for _ in range(2)])
        kind = self.random.choice(list(FIELDS.values()))
        value = self.expression(scope, kind, depth)
        if choice == 2:
            return self.printed(value, kind)
        return self.part(scope, kind, 0, lambda place: self.assignment(place, value))

    @staticmethod
    def assignment(place: Code, value: Code) -> Code:
        return combine("({} := {})", [place, value],
                       lambda found, new: operator.setitem(found[0], found[1], new))

    # Declarations.

    @staticmethod
    def bind(name: str, value: Code, body: Code) -> Code:
        return Code(f"let var {name} := {value.text} in\n{body.text} end",
                    lambda environment: body.run({**environment, name: [value.run(environment)]}))

    def let(self, scope: Scope, depth: int, body: Callable[[Scope], Code],
            functions: int = 0) -> Code:
        if self.random.random() < 0.75:
            variable = (self.name("v"), self.random.choice(TYPES))
            value = self.expression(scope, variable[1], min(depth, 1))
            return self.bind(variable[0], value,
                             self.let(scope.with_variables(variable), depth, body, functions))
        if functions > 0 or (depth > 1 and self.random.random() < 0.4):
            return self.function(scope, depth,
                                 lambda inner: self.let(inner, depth, body, functions - 1))
        return body(scope)

    def function(self, scope: Scope, depth: int, rest: Callable[[Scope], Code]) -> Code:
        """Declares a function that may call itself, for as long as there is fuel."""
        name, kind = self.name("f"), self.random.choice(TYPES)
        formals = [(self.name("p"), self.random.choice(TYPES))
                   for _ in range(self.random.choice([0, 1, 2, 3, 5, 11]))]
        scope = replace(scope, functions=[*scope.functions,
                                          (name, [each for _, each in formals], kind)])
        inner = scope.with_variables(*formals)
        body = self.let(inner, depth - 1, lambda innermost: self.sequence(
            [*(self.statement(innermost, depth - 1) for _ in range(2)),
             self.expression(innermost, kind, depth - 1)]))
        last, after = self.leaf(inner, kind), rest(scope)

        def run(outer: Environment) -> Any:
            def apply(*arguments: Any) -> Any:
                self.fuel -= 1
                cells = {formal: [value] for (formal, _), value in zip(formals, arguments)}
                return (body if self.fuel > 0 else last).run({**environment, **cells})

            environment = {**outer, name: apply}
            return after.run(environment)

        header = f"{name}({', '.join(f'{formal}: {each}' for formal, each in formals)}): {kind}"
        return Code(f"let function {header} =\n(fuel := fuel - 1; if fuel > 0 then {body.text}\n"
                    f"else {last.text})\nin {after.text} end", run)
