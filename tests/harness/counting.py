"""Counts what a program executes, from outside and in the same way for any compiler.

Callgrind on x86-64, or a plugin under QEMU, gives a count for each address. The symbol table
assigns addresses to functions, and on x86-64 the disassembly shows which ones touch the stack.
"""

import bisect
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .process import Command, check
from .toolchain import Target


@dataclass(frozen=True)
class Counts:
    # By function, for the program's own code.
    instructions: dict[str, int]
    stack_accesses: dict[str, int]
    # For the whole process, libraries included.
    process_instructions: int
    process_data_accesses: int


def qemu_plugin() -> Path:
    source = cache.CHECKOUT / "bench/count_blocks.c"

    def build(folder: Path) -> None:
        check(["gcc", "-O2", "-shared", "-fPIC", source, "-o", folder / "count_blocks.so"])

    return cache.entry("bench/plugin", cache.file_digest(source), build) / "count_blocks.so"


def counter(target: Target, output: Path) -> Command:
    """What goes before a program and its arguments, to have its raw counts written to `output`."""
    if target.emulator:
        return [*target.emulator, "-plugin", f"{qemu_plugin()},out={output}"]
    return ["valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no",
            "--skip-plt=no", "--cache-sim=yes", "--compress-pos=no", "--compress-strings=no",
            f"--callgrind-out-file={output}", f"--log-file={output}.log"]


class Tally:
    """Adds up files of raw counts."""

    def __init__(self) -> None:
        self.by_address: Counter[int] = Counter()
        self.instructions = 0
        self.data_accesses = 0

    def add_callgrind(self, text: str, executable: Path) -> None:
        in_program = False
        lines = iter(text.splitlines())
        for line in lines:
            if line.startswith("ob="):
                in_program = line == f"ob={executable}"
            elif line.startswith("calls="):
                next(lines)  # The inclusive cost of the call.
            elif line.startswith("0x"):
                address, executed, reads, writes = (*line.split(), "0", "0", "0")[:4]
                self.instructions += int(executed)
                self.data_accesses += int(reads) + int(writes)
                if in_program:
                    self.by_address[int(address, 16)] += int(executed)

    def add_blocks(self, text: str) -> None:
        # Gold starts the code segment at address 0, so the plugin's offsets are addresses.
        for line in text.splitlines():
            count, *addresses = line.split()
            self.instructions += int(count) * len(addresses)
            for address in addresses:
                self.by_address[int(address, 16)] += int(count)


def function_finder(target: Target, executable: Path) -> Callable[[int], str | None]:
    """Maps an address in `.text` to its function, and any other to None."""
    headers = check([target.tool("objdump"), "-h", "-j", ".text", executable])
    size, start = (int(field, 16) for field in re.findall(r"\.text +(\w+) +(\w+)", headers)[-1])
    table = check([target.tool("nm"), "--numeric-sort", executable])
    symbols = re.findall(r"(?m)^([0-9a-f]+) [tTwW] ([^$.].*)$", table)
    starts = [int(address, 16) for address, _ in symbols]

    def find(address: int) -> str | None:
        if not start <= address < start + size:
            return None
        # A function and its bridge count as one, so that it has one name under every compiler.
        return str(symbols[bisect.bisect_right(starts, address) - 1][1]).removesuffix(".body")

    return find


def stack_accessing(disassembly: str) -> set[int]:
    """The addresses of pushes, pops, and accesses at a fixed offset in the frame, on x86-64."""
    found = set()
    for function in disassembly.split("\n\n"):
        has_frame_pointer = re.search(r"push +%rbp\n.*\tmov +%rsp,%rbp", function)
        slots = ("(%rsp)", "(%rbp)") if has_frame_pointer else ("(%rsp)",)
        for address, text in re.findall(r"(?m)^ *([0-9a-f]+):\t(.*)$", function):
            if text.startswith(("push", "pop ")) or (
                    any(slot in text for slot in slots) and not text.startswith(("lea ", "nop"))):
                found.add(int(address, 16))
    return found


def read_counts(target: Target, executable: Path, raw_files: list[Path]) -> Counts:
    tally = Tally()
    on_stack: set[int] = set()
    for file in raw_files:
        if target.emulator:
            tally.add_blocks(file.read_text())
        else:
            tally.add_callgrind(file.read_text(), executable)
    if not target.emulator:
        on_stack = stack_accessing(check(["objdump", "-d", "--no-show-raw-insn", executable]))

    instructions: Counter[str] = Counter()
    stack_accesses: Counter[str] = Counter()
    function_at = function_finder(target, executable)
    for address, count in tally.by_address.items():
        if function := function_at(address):
            instructions[function] += count
            stack_accesses[function] += count if address in on_stack else 0
    return Counts(dict(instructions), dict(stack_accesses), tally.instructions, tally.data_accesses)
