"""Sorts the results of a conformance run, excuses the listed exceptions, and prints a summary."""

import enum
import fnmatch
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .process import HarnessError
from .table import print_table
from .trial import Case, Fault

EXCEPTIONS_FILE = cache.CHECKOUT / "tests/conformance/exceptions.toml"


class Verdict(enum.Enum):
    PASSED = "passed"
    PREPARED = "prepared"
    EXCUSED = "excused"
    FAILED = "failed"
    BROKEN = "broken"  # The harness or an outside tool failed.
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Result:
    case: Case
    verdict: Verdict
    # How many of the case's tests share the verdict. The rest were excluded.
    tests: int
    message: str = ""
    fault: Fault | None = None
    commands: Sequence[str] = ()
    modules: Sequence[Path] = ()

    @property
    def bad(self) -> bool:
        return self.verdict in (Verdict.FAILED, Verdict.BROKEN)

    @property
    def label(self) -> str:
        return self.fault.value if self.fault else self.verdict.value


@dataclass(frozen=True)
class Excuse:
    pattern: str
    fault: Fault
    reason: str

    def names(self, case: Case) -> bool:
        return fnmatch.fnmatchcase(case.name, self.pattern)


def read_excuses(path: Path = EXCEPTIONS_FILE) -> list[Excuse]:
    try:
        entries = tomllib.loads(path.read_text()).get("exception", [])
        excuses = [Excuse(pattern, Fault(entry["outcome"]), entry["reason"])
                   for entry in entries for pattern in entry["cases"]]
    except KeyError as key:
        raise HarnessError(f"{path}: an exception lacks {key}") from key
    except ValueError as error:
        raise HarnessError(f"{path}: {error}") from error
    if any(excuse.fault is Fault.CRASHED for excuse in excuses):
        raise HarnessError(f"{path}: nothing excuses a crash of the compiler")
    return excuses


def print_failures(failures: Sequence[Result]) -> None:
    for result in failures:
        print(f"{result.label.upper()} {result.case.name}: {result.message}")
        if len(result.modules) == 1:
            print(f"  input: {result.modules[0]}")
        elif result.modules:
            print(f"  input: {result.modules[0].parent}/*.ll")
        if result.commands:
            # When compiling failed, the steps before the last one have nothing to do with it.
            compiled = result.fault in (Fault.UNLINKABLE, Fault.WRONG)
            print(f"  rerun: {' && '.join(result.commands if compiled else result.commands[-1:])}")


def print_common_causes(failures: Sequence[Result]) -> None:
    def cause(result: Result) -> str:
        text = re.sub(r"^\S*: (?=error:)|; see .*", "", result.message.splitlines()[0])
        return f"{result.label}: " + re.sub(r"(?<![A-Za-z\d])\d+", "N", text)[:110]

    groups = defaultdict(list)
    for result in failures:
        groups[cause(result)].append(result.case.name)
    repeated = [(text, names) for text, names in groups.items() if len(names) > 1]
    if repeated:
        print("\nRepeated failures:")
    for text, names in sorted(repeated, key=lambda group: -len(group[1]))[:20]:
        print(f"{len(names):6}  {text}  ({names[0]}, ...)")


def print_needless_excuses(results: Sequence[Result], excuses: Sequence[Excuse]) -> None:
    for excuse in excuses:
        verdicts = {result.verdict for result in results if excuse.names(result.case)}
        if verdicts - {Verdict.EXCLUDED} == {Verdict.PASSED}:
            print(f"note: {excuse.pattern} is listed as an exception, but passed in this run")


def print_totals(results: Sequence[Result]) -> None:
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for result in results:
        counts = totals[result.case.suite, result.case.target.name]
        counts[result.label if result.bad else result.verdict.value] += result.tests
        counts["excluded"] += result.case.tests - result.tests
    labels = ["passed", "prepared", "excused", *(fault.value for fault in Fault), "broken",
              "excluded"]
    labels = [label for label in labels if any(counts[label] for counts in totals.values())]
    rows = [["suite", "target", *labels, "pass rate"]]
    for (suite, target), counts in totals.items():
        tried = counts.total() - counts["excluded"] - counts["prepared"]
        rate = f"{counts['passed'] / tried:.2%}" if tried else "-"
        rows.append([suite, target, *(str(counts[label]) for label in labels), rate])
    print_table(rows, text_columns=2)


def print_summary(results: Sequence[Result], excuses: Sequence[Excuse], verbose: bool) -> None:
    if verbose:
        for result in results:
            if result.verdict in (Verdict.EXCUSED, Verdict.EXCLUDED):
                print(f"{result.verdict.value} {result.case.name}: {result.message}")
    failures = [result for result in results if result.bad]
    print_failures(failures)
    print_common_causes(failures)
    print_needless_excuses(results, excuses)
    print()
    print_totals(results)
    print(f"\n{len(results)} cases, {len(failures)} failed")
