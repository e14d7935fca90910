"""For gdb: steps through its program, and writes what each frame's variables show at each stop.

$STEP is the command for one step, $FRAMES how many frames to look at, $TRACE the file to write, and
$EMULATOR the command that runs a foreign program.
"""

import json
import os
import shlex
import subprocess
import time

import gdb

MOST_STOPS = 6000
CONSTANTS = (gdb.SYMBOL_LOC_CONST, gdb.SYMBOL_LOC_CONST_BYTES)


def leaves(name, value):
    """Pointers differ from build to build, and are left out."""
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_STRUCT:
        for field in kind.fields():
            yield from leaves(f"{name}.{field.name}", value[field])
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        for index in range(min(kind.range()[1] + 1, 4)):
            yield from leaves(f"{name}[{index}]", value[index])
    elif kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_FLT) and not value.is_optimized_out:
        yield name, float(value).hex() if kind.code == gdb.TYPE_CODE_FLT else int(value)


def variables(frame, line):
    """A name has its line, since an inner one may hide it. Up to there it has no value yet."""
    block = frame.block()
    while True:
        for symbol in block:
            is_local = symbol.needs_frame or symbol.addr_class in CONSTANTS
            if is_local and (symbol.is_argument or symbol.line < line):
                try:
                    yield from leaves(f"{symbol.line}:{symbol.name}", symbol.value(frame))
                except gdb.error:
                    continue
        if block.function:
            return
        block = block.superblock


def is_ours(frame):
    symtab = frame.find_sal().symtab
    return symtab is not None and symtab.filename.endswith("random.c")


def start():
    gdb.execute("break random.c:main")
    gdb.execute("break random.c:finish")
    if not os.environ["EMULATOR"]:
        return gdb.execute("run >/dev/null")
    emulator = shlex.split(os.environ["EMULATOR"])
    subprocess.Popen([*emulator, "-g", "./stub", gdb.current_progspace().filename],
                     stdout=subprocess.DEVNULL)
    while not os.path.exists("stub"):
        time.sleep(0.02)
    time.sleep(0.1)  # The socket has its name a moment before it listens.
    for command in (f"set sysroot {emulator[-1]}", "target remote ./stub", "continue"):
        gdb.execute(command)


def main():
    start()
    stops = []
    for _ in range(MOST_STOPS):
        frame = gdb.newest_frame()
        if frame.name() == "finish":
            with open(os.environ["TRACE"], "w") as file:
                json.dump(stops, file)
            break
        if not is_ours(frame):
            gdb.execute("finish", to_string=True)
            continue
        for _ in range(int(os.environ["FRAMES"])):
            if frame is None or not is_ours(frame):
                break
            line = frame.find_sal().line
            if frame.type() != gdb.TAILCALL_FRAME and line != frame.function().line:
                stops.append([frame.name(), line, dict(variables(frame, line)), frame.pc()])
            frame = frame.older()
        gdb.execute(os.environ["STEP"], to_string=True)
    gdb.execute("kill")


main()
