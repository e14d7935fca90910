"""LLVM modules that are huge in one way each. Each `main` returns 0 if its code is right."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

Lines = Iterator[str]
MASK = 2**32 - 1
SAME = "define i32 @same(i32 %x) noinline {\n  ret i32 %x\n}"


@dataclass(frozen=True)
class Shape:
    size: int
    write: Callable[[int], Lines]
    flags: tuple[str, ...] = ()


def checked_main(call: str, expected: int) -> Lines:
    yield f"""define i32 @main() {{
  %got = call i32 {call}
  %wrong = icmp ne i32 %got, {expected & MASK}
  %status = zext i1 %wrong to i32
  ret i32 %status
}}"""


def blocks(size: int) -> Lines:
    """A loop around a chain of diamonds, each of which adds to a sum on one side."""
    count = size // 2
    yield "define i32 @f(i32 %bits) noinline {\nentry:\n  br label %top"
    yield f"top:\n  %turn = phi i32 [0, %entry], [%next, %join{count}]"
    yield f"  %start = phi i32 [0, %entry], [%sum{count}, %join{count}]\n  br label %join0"
    yield "join0:\n  %sum0 = add i32 %start, %turn"
    for i in range(count):
        yield f"""  %masked{i} = and i32 %bits, {i + 1}
  %odd{i} = icmp ne i32 %masked{i}, 0
  br i1 %odd{i}, label %side{i}, label %join{i + 1}
side{i}:
  %more{i} = add i32 %sum{i}, {i}
  br label %join{i + 1}
join{i + 1}:
  %sum{i + 1} = phi i32 [%sum{i}, %join{i}], [%more{i}, %side{i}]"""
    yield "  %next = add i32 %turn, 1\n  %again = icmp ult i32 %next, 2"
    yield f"  br i1 %again, label %top, label %end\nend:\n  ret i32 %sum{count}\n}}"
    yield from checked_main("@f(i32 1)", 1 + 2 * sum(range(0, count, 2)))


def live_values(size: int) -> Lines:
    """Every result is live across all the later calls."""
    yield f"{SAME}\ndefine i32 @f() noinline {{"
    yield from (f"  %v{i} = call i32 @same(i32 {i})" for i in range(size))
    yield "  %sum0 = call i32 @same(i32 0)"
    yield from (f"  %sum{i + 1} = add i32 %sum{i}, %v{i}" for i in range(size))
    yield f"  ret i32 %sum{size}\n}}"
    yield from checked_main("@f()", sum(range(size)))


def joined_results(size: int) -> Lines:
    yield from (f"b{i}:\n  %r{i} = xor i32 %x, {i}\n  br label %end" for i in range(size))
    yield "end:\n  %r = phi i32 " + ", ".join(f"[%r{i}, %b{i}]" for i in range(size))
    yield "  ret i32 %r\n}"


def switch(size: int) -> Lines:
    """Runs of close cases, with gaps between the runs."""
    def case(i: int) -> int:
        return i + i // 20 * 1000

    yield "define i32 @f(i32 %x) noinline {\nentry:\n  switch i32 %x, label %b0 ["
    yield from (f"    i32 {case(i)}, label %b{i}" for i in range(1, size))
    yield "  ]"
    yield from joined_results(size)
    yield from checked_main(f"@f(i32 {case(size - 2)})", case(size - 2) ^ (size - 2))


def computed_gotos(size: int) -> Lines:
    labels = ", ".join(f"ptr blockaddress(@f, %b{i})" for i in range(size))
    yield f"@labels = constant [{size} x ptr] [{labels}]"
    yield "define i32 @f(i32 %x) noinline {\nentry:"
    yield "  %at = getelementptr ptr, ptr @labels, i32 %x\n  %to = load ptr, ptr %at"
    yield "  indirectbr ptr %to, [" + ", ".join(f"label %b{i}" for i in range(size)) + "]"
    yield from joined_results(size)
    yield from checked_main(f"@f(i32 {size - 2})", 0)


def functions(size: int) -> Lines:
    for i in range(size):
        yield f"define i32 @f{i}(i32 %x) {{\n  %y = add i32 %x, {i}\n  ret i32 %y\n}}"
    yield from checked_main(f"@f{size - 1}(i32 1)", size)


def call_chain(size: int) -> Lines:
    for i in range(size):
        yield f"""define internal i32 @f{i}(i32 %x) noinline {{
  %y = call i32 @f{i + 1}(i32 %x)
  %z = add i32 %y, %x
  ret i32 %z
}}"""
    yield f"define internal i32 @f{size}(i32 %x) noinline {{\n  ret i32 0\n}}"
    yield from checked_main("@f0(i32 3)", 3 * size)


def inline_tree(size: int) -> Lines:
    """Each function calls the next one twice, so to inline them all would double it each time."""
    for i in range(size):
        yield f"""define internal i32 @f{i}(i32 %x) inlinehint {{
  %stops = icmp eq i32 %x, 0
  br i1 %stops, label %stop, label %on
stop:
  ret i32 1
on:
  %less = sub i32 %x, 1
  %y = call i32 @f{i + 1}(i32 %less)
  %z = call i32 @f{i + 1}(i32 %less)
  %sum = add i32 %y, %z
  ret i32 %sum
}}"""
    yield f"define internal i32 @f{size}(i32 %x) {{\n  ret i32 0\n}}"
    yield f"{SAME}\ndefine i32 @f() {{\n  %x = call i32 @same(i32 10)"
    yield "  %y = call i32 @f0(i32 %x)\n  ret i32 %y\n}"
    yield from checked_main("@f()", 2**10)


def inline_chain(size: int) -> Lines:
    """Each function has one caller, so all could move there, again and again."""
    yield SAME
    for i in range(size):
        yield f"""define internal i32 @f{i}(i32 %x) {{
  %y = call i32 @same(i32 %x)
  %z = call i32 @f{i + 1}(i32 %y)
  %sum = add i32 %y, %z
  ret i32 %sum
}}"""
    yield f"define internal i32 @f{size}(i32 %x) {{\n  ret i32 0\n}}"
    yield from checked_main("@f0(i32 3)", 3 * size)


def flags(size: int) -> Lines:
    """Each test decides the next one, and each arm updates one field."""
    yield "@field = global i32 0\ndefine i32 @f(i1 %set0) noinline {\n  br label %b0"
    for i in range(size):
        yield f"""b{i}:
  br i1 %set{i}, label %arm{i}, label %join{i}
arm{i}:
  %old{i} = load i32, ptr @field
  %new{i} = add i32 %old{i}, 1
  store i32 %new{i}, ptr @field
  br label %join{i}
join{i}:
  %set{i + 1} = phi i1 [ true, %b{i} ], [ false, %arm{i} ]
  br label %b{i + 1}"""
    yield f"b{size}:\n  %count = load i32, ptr @field\n  ret i32 %count\n}}"
    yield from checked_main("@f(i1 true)", (size + 1) // 2)


def arguments(size: int) -> Lines:
    """Calls that pass their arguments on, turned by one place."""
    names = [f"i32 %a{i}" for i in range(size)]
    callers = 20
    for i in range(callers):
        yield f"define i32 @f{i}({', '.join(names)}) noinline {{"
        yield f"  %r = call i32 @f{i + 1}({', '.join(names[1:] + names[:1])})\n  ret i32 %r\n}}"
    yield f"define i32 @f{callers}({', '.join(names)}) noinline {{\n  ret i32 %a0\n}}"
    yield from checked_main(f"@f0({', '.join(f'i32 {i}' for i in range(size))})", callers)


def last_byte(size: int, expected: int) -> Lines:
    yield f"""define i32 @f() noinline {{
  %byte = load volatile i8, ptr getelementptr (i8, ptr @data, i32 {size - 1})
  %word = zext i8 %byte to i32
  ret i32 %word
}}"""
    yield from checked_main("@f()", expected)


def initialiser(size: int) -> Lines:
    yield f'@data = constant [{size} x i8] c"' + r"abcdefgh\00\01" * (size // 10) + '"'
    yield from last_byte(size, 1)


def zeroes(size: int) -> Lines:
    yield f"@data = global [{size} x i8] zeroinitializer"
    yield from last_byte(size, 0)


def far_branches(size: int) -> Lines:
    """A loop and a forward branch over megabytes, which is beyond every short range."""
    yield "@cell = internal global i32 0\ndefine i32 @f() noinline {\nentry:\n  br label %top"
    yield "top:\n  %turn = phi i32 [0, %entry], [%next, %end]\n  %bit = and i32 %turn, 1"
    yield "  %skips = icmp eq i32 %bit, 0\n  br i1 %skips, label %end, label %long\nlong:"
    yield from (f"  store volatile i32 {i}, ptr @cell" for i in range(size))
    yield "  br label %end\nend:\n  %next = add i32 %turn, 1\n  %again = icmp ult i32 %next, 3"
    yield "  br i1 %again, label %top, label %exit"
    yield "exit:\n  %last = load volatile i32, ptr @cell\n  ret i32 %last\n}"
    yield from checked_main("@f()", size - 1)


def cleanup(size: int) -> Lines:
    """A variable for every ten calls. Each call may fail to one label, which reads them all."""
    count, failing = size // 10, size // 2
    yield f"{SAME}\ndefine i32 @f(i32 %failing) noinline {{\nentry:"
    yield from (f"  %v{k} = alloca i32\n  store i32 0, ptr %v{k}" for k in range(count))
    yield "  br label %step0"
    values = [0] * count
    for i in range(size):
        to = i * count // size
        source = max(0, to - i % 3)
        yield f"""step{i}:
  %old{i} = load i32, ptr %v{source}
  %more{i} = add i32 %old{i}, 1
  %new{i} = call i32 @same(i32 %more{i})
  store i32 %new{i}, ptr %v{to}
  %fails{i} = icmp eq i32 %failing, {i}
  br i1 %fails{i}, label %release, label %step{i + 1}"""
        if i <= failing:
            values[to] = values[source] + 1
    yield f"step{size}:\n  ret i32 -1\nrelease:\n  %sum0 = call i32 @same(i32 0)"
    for k in range(count):
        yield f"""  %held{k} = load i32, ptr %v{k}
  %released{k} = call i32 @same(i32 %held{k})
  %sum{k + 1} = add i32 %sum{k}, %released{k}"""
    yield f"  ret i32 %sum{count}\n}}"
    yield from checked_main(f"@f(i32 {failing})", sum(values))


def loops(size: int) -> Lines:
    """Small loops in a row inside a large one, each with a product that no loop changes."""
    trips, turns = 3, 2
    yield f"""@cells = internal global [{size * trips + 3 * trips} x i32] zeroinitializer
define i32 @f(ptr %cells, i32 %trips) noinline {{
entry:
  br label %top
top:
  %turn = phi i32 [0, %entry], [%nextTurn, %before{size}]
  br label %before0"""
    for i in range(size):
        yield f"""before{i}:
  br label %loop{i}
loop{i}:
  %i{i} = phi i32 [0, %before{i}], [%next{i}, %loop{i}]
  %row{i} = mul i32 %trips, {i + 3}
  %index{i} = add i32 %row{i}, %i{i}
  %cell{i} = getelementptr i32, ptr %cells, i32 %index{i}
  store i32 {i}, ptr %cell{i}
  %next{i} = add i32 %i{i}, 1
  %again{i} = icmp ne i32 %next{i}, %trips
  br i1 %again{i}, label %loop{i}, label %before{i + 1}"""
    yield f"""before{size}:
  %nextTurn = add i32 %turn, 1
  %turns = icmp ult i32 %nextTurn, {turns}
  br i1 %turns, label %top, label %add
add:
  %at = phi i32 [0, %before{size}], [%following, %add]
  %sum = phi i32 [0, %before{size}], [%more, %add]
  %address = getelementptr i32, ptr %cells, i32 %at
  %value = load i32, ptr %address
  %more = add i32 %sum, %value
  %following = add i32 %at, 1
  %remains = icmp ult i32 %following, {(size + 3) * trips}
  br i1 %remains, label %add, label %end
end:
  ret i32 %more
}}"""
    yield from checked_main(f"@f(ptr @cells, i32 {trips})", trips * sum(range(size)))


def lexer(size: int) -> Lines:
    """States that switch to one another at random, and keep a dozen variables in memory."""
    count, letters = 12, 8
    pick = random.Random(size)
    states = [(pick.randrange(count), pick.randrange(count),
               {letter: pick.randrange(size) for letter in pick.sample(range(1, letters), 3)})
              for _ in range(size)]
    # Zeroes match no case, so they lead on through every later state to the last.
    text = [pick.randrange(letters) for _ in range(100)] + [0] * size
    yield f"@text = constant [{len(text)} x i8] [" + ", ".join(f"i8 {c}" for c in text) + "]"
    yield f"{SAME}\ndefine i32 @f(ptr %text) noinline {{\nentry:"
    yield "  %cursor = alloca ptr\n  store ptr %text, ptr %cursor"
    yield from (f"  %v{k} = alloca i32\n  store i32 {k}, ptr %v{k}" for k in range(count))
    yield "  br label %state0"
    for i, (source, to, cases) in enumerate(states):
        work = f"call i32 @same(i32 %old{i})" if i % 5 == 0 else f"add i32 %old{i}, {i}"
        labels = " ".join(f"i8 {letter}, label %state{state}" for letter, state in cases.items())
        yield f"""state{i}:
  %at{i} = load ptr, ptr %cursor
  %letter{i} = load i8, ptr %at{i}
  %next{i} = getelementptr i8, ptr %at{i}, i32 1
  store ptr %next{i}, ptr %cursor
  %old{i} = load i32, ptr %v{source}
  %new{i} = {work}
  store i32 %new{i}, ptr %v{to}
  switch i8 %letter{i}, label %state{i + 1} [{labels}]"""
    yield f"state{size}:\n  %result = load i32, ptr %v0\n  ret i32 %result\n}}"
    values, state, rest = list(range(count)), 0, iter(text)
    while state != size:
        source, to, cases = states[state]
        values[to] = values[source] + (0 if state % 5 == 0 else state)
        state = cases.get(next(rest), state + 1)
    yield from checked_main("@f(ptr @text)", values[0])


def shared_default(size: int) -> Lines:
    """Every state has a switch whose default is one label, which has a phi."""
    yield "define i32 @f(i32 %x) noinline {\nentry:\n  br label %state0"
    for i in range(size):
        yield f"""state{i}:
  %left{i} = sub i32 %x, {i}
  %sign{i} = lshr i32 %left{i}, 31
  switch i32 %sign{i}, label %end [i32 0, label %state{i + 1} i32 7, label %state{size}
                                   i32 90, label %state{i // 2} i32 900, label %state{i}]"""
    yield f"state{size}:\n  ret i32 -1\nend:"
    yield "  %last = phi i32 " + ", ".join(f"[{i}, %state{i}]" for i in range(size))
    yield "  ret i32 %last\n}"
    yield from checked_main(f"@f(i32 {size - 2})", size - 1)


def long_lives(size: int) -> Lines:
    """A value for every ten diamonds, each of which is live over nearly all of them."""
    count = size // 10
    yield f"{SAME}\ndefine i32 @f() noinline {{\nentry:"
    yield from (f"  %v{k} = call i32 @same(i32 {k})" for k in range(count))
    yield "  br label %join0\njoin0:\n  %sum0 = add i32 0, 0"
    for i in range(size):
        yield f"""  %odd{i} = trunc i32 %v{i % count} to i1
  br i1 %odd{i}, label %side{i}, label %join{i + 1}
side{i}:
  %more{i} = add i32 %sum{i}, %v{i % count}
  %got{i} = call i32 @same(i32 %more{i})
  br label %join{i + 1}
join{i + 1}:
  %sum{i + 1} = phi i32 [%sum{i}, %join{i}], [%got{i}, %side{i}]"""
    yield f"  ret i32 %sum{size}\n}}"
    yield from checked_main("@f()", sum(i % count for i in range(size) if i % count % 2))


def scopes(size: int) -> Lines:
    """One array after another, each in a scope of its own."""
    yield "declare void @llvm.lifetime.start.p0(i64, ptr)"
    yield "declare void @llvm.lifetime.end.p0(i64, ptr)"
    yield "define i32 @first(ptr %array) noinline {\n  %x = load i32, ptr %array\n  ret i32 %x\n}"
    yield "define i32 @f() noinline {\nentry:"
    yield from (f"  %array{i} = alloca [1000 x i32]" for i in range(size))
    yield "  %sum0 = add i32 0, 0\n  br label %scope0"
    for i in range(size):
        yield f"""scope{i}:
  call void @llvm.lifetime.start.p0(i64 4000, ptr %array{i})
  store i32 {i}, ptr %array{i}
  %got{i} = call i32 @first(ptr %array{i})
  call void @llvm.lifetime.end.p0(i64 4000, ptr %array{i})
  %sum{i + 1} = add i32 %sum{i}, %got{i}
  br label %scope{i + 1}"""
    yield f"scope{size}:\n  ret i32 %sum{size}\n}}"
    yield from checked_main("@f()", sum(range(size)))


SHAPES = {
    "blocks": Shape(200_000, blocks),
    "live-values": Shape(10_000, live_values),
    "switch": Shape(50_000, switch),
    "computed-gotos": Shape(5_000, computed_gotos),
    "functions": Shape(100_000, functions),
    "call-chain": Shape(100_000, call_chain, ("--convention", "per-function")),
    "inline-tree": Shape(20_000, inline_tree),
    "inline-chain": Shape(50_000, inline_chain),
    "flags": Shape(50_000, flags),
    "arguments": Shape(1_000, arguments),
    "initialiser": Shape(100_000_000, initialiser),
    "zeroes": Shape(1_000_000_000, zeroes),
    "far-branches": Shape(300_000, far_branches),
    "cleanup": Shape(40_000, cleanup),
    "loops": Shape(40_000, loops),
    "lexer": Shape(16_000, lexer),
    "shared-default": Shape(20_000, shared_default),
    "long-lives": Shape(40_000, long_lives),
    "scopes": Shape(100_000, scopes),
}
