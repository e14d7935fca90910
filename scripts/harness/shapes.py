"""LLVM modules that are huge in one way each. Each `main` returns 0 if its code is right."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

Lines = Iterator[str]
MASK = 2**32 - 1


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
    yield "define i32 @same(i32 %x) noinline {\n  ret i32 %x\n}\ndefine i32 @f() noinline {"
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


SHAPES = {
    "blocks": Shape(200_000, blocks),
    "live-values": Shape(10_000, live_values),
    "switch": Shape(50_000, switch),
    "computed-gotos": Shape(5_000, computed_gotos),
    "functions": Shape(100_000, functions),
    "call-chain": Shape(100_000, call_chain, ("--convention", "per-function")),
    "arguments": Shape(1_000, arguments),
    "initialiser": Shape(100_000_000, initialiser),
    "zeroes": Shape(1_000_000_000, zeroes),
    "far-branches": Shape(300_000, far_branches),
}
