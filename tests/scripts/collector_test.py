"""Runs the first cases of the collector's conformance suite. Its argument is the compiler."""

import os
import sys
import tempfile
from pathlib import Path

CASES_FOR_EACH_TARGET = 3


def main(program: Path, scratch: Path) -> int:
    os.environ["TENON_CACHE"] = str(scratch / "cache")
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from harness.conformance import judge
    from harness.conformance_report import Verdict, print_summary
    from harness.suites import collector
    from harness.toolchain import TARGETS
    from harness.trial import Tenon

    # Each target starts at another case, so that between them they meet every convention.
    results = [judge(case, Tenon(program, ["--verify"]), [], scratch)
               for index, target in enumerate(TARGETS.values())
               for case in collector.cases(target)[2 * index:][:CASES_FOR_EACH_TARGET]]
    print_summary(results, [], True)
    return int(any(result.verdict is not Verdict.PASSED for result in results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(folder)))
