"""Counts the host instructions that Tenon spends in each stage. They have no noise."""

import re
from collections.abc import Sequence

from .builds import Build
from .process import HarnessError, check
from .table import print_table

# In the order of kStages, in pipeline/pipeline.cpp.
STAGES = ("bodies", "SSA", "selection", "allocation", "frames", "bytes")
# An instruction is indented by two spaces. A switch's last line is too.
INSTRUCTION = re.compile(rb"(?m)^  [^ \]]")


def host_instructions(build: Build) -> list[int]:
    """Those of each stage, then those outside any function, and then all."""
    raw = build.scratch_object.with_suffix(".callgrind")
    build.compile(["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={raw}"])
    report = check(["callgrind_annotate", "--inclusive=yes", "--threshold=100", raw])

    def count_of(name: str) -> int:
        found = re.search(rf"(?m)^ *([\d,]+) .*{name}", report)
        if not found:
            raise HarnessError(f"callgrind did not see {name}")
        return int(found[1].replace(",", ""))

    counts = [count_of(f"runInStage<{number}>") for number in range(len(STAGES))]
    total = count_of("PROGRAM TOTALS")
    return [*counts, total - sum(counts), total]


def print_stages(builds: Sequence[Build]) -> None:
    rows = [[builds[0].target.name, "", *STAGES, "module", "all", "millions"]]
    for build in builds:
        size = len(INSTRUCTION.findall(build.program.module(build.target).read_bytes()))
        counts = host_instructions(build)
        rows.append([build.program.name, build.compiler.name,
                     *(f"{count / size:.0f}" for count in counts), f"{counts[-1] / 1e6:.0f}"])
    print("\nHost instructions for each instruction of LLVM IR")
    print_table(rows)
