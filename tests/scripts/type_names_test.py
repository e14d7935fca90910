"""No two types share a qualified name.

A linker keeps one copy of their implicit members and of templates over them, and says nothing. An
optimised build hides that by inlining, and any other crashes.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
LAYERS = "ir regalloc frames frontends targets pipeline toolchain lab driver".split()
DEFINITION = re.compile(r"(?:struct|class|union|enum(?: class)?) (\w+)(?: final)?(?: : [^;]*)? \{")


def types_in(text: str) -> Iterator[str]:
    """Those outside classes and unnamed namespaces. It relies on clang-format's layout."""
    namespaces: list[str] = []
    for line in text.splitlines():
        if opening := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opening[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif all(namespaces) and (definition := DEFINITION.match(line)):
            yield "::".join([*namespaces, definition[1]])


def main() -> int:
    homes = defaultdict(list)
    for layer in LAYERS:
        for path in (CHECKOUT / layer).rglob("*"):
            if path.suffix in (".h", ".cpp"):
                for name in set(types_in(path.read_text())):
                    homes[name].append(str(path.relative_to(CHECKOUT)))
    assert homes["tenon::Builder"] == ["ir/builder.h"]
    clashes = {name: paths for name, paths in homes.items() if len(paths) > 1}
    for name, paths in clashes.items():
        print(f"{name} is defined in {' and '.join(paths)}")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
