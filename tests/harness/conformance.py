"""Runs the long test suites, which compare Tenon's builds with those of llc and gcc."""

import argparse
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from . import options
from .conformance_report import Excuse, Result, Verdict, print_summary, read_excuses
from .process import HarnessError, processor_count
from .progress import Progress
from .reference import Excluded
from .suites import QUICK_SUITES, SUITES
from .toolchain import TARGETS
from .trial import Case, Failure, Tenon, Trial


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
    parser.add_argument("-s", "--suite", type=options.list_of(SUITES), default="all",
                        help=f"comma-separated, of {', '.join(SUITES)} (default: all)")
    parser.add_argument("-t", "--target", type=options.list_of(TARGETS), default="all",
                        help=f"comma-separated, of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("-m", "--match", metavar="REGEX", default="",
                        help="only cases whose name, such as torture/arm/O2/pr123, has a match")
    parser.add_argument("-n", "--count", type=options.positive, metavar="N",
                        help="only the first N cases of each suite and target")
    parser.add_argument("--quick", action="store_true",
                        help="a small sample that downloads no source code")
    options.add_tenon_options(parser)
    parser.add_argument("--no-verify", action="store_true", help="do not pass --verify to Tenon")
    parser.add_argument("--bitcode", action="store_true",
                        help="also require that bitcode gives the same object as text, as --quick "
                             "does")
    parser.add_argument("--max-failures", type=options.positive, metavar="N",
                        help="stop after N failures")
    parser.add_argument("--prepare", action="store_true",
                        help="only fill the cache, without running Tenon")
    parser.add_argument("--list", action="store_true", help="only print the names of the cases")
    parser.add_argument("-j", "--jobs", type=options.positive, default=processor_count())
    parser.add_argument("-v", "--verbose", action="store_true",
                        help="also say why each case was excused or excluded")
    arguments = parser.parse_args()
    try:
        re.compile(arguments.match)
    except re.error as error:
        parser.error(f"argument --match: {error}")
    return arguments


def select_cases(arguments: argparse.Namespace) -> list[Case]:
    suites = QUICK_SUITES if arguments.quick else SUITES
    selected = []
    for suite in filter(suites.__contains__, arguments.suite):
        for target in arguments.target:
            cases = suites[suite](TARGETS[target])
            matching = [case for case in cases if re.search(arguments.match, case.name)]
            selected += matching[:arguments.count]
    if not selected:
        raise HarnessError("no case matches")
    return selected


def judge(case: Case, tenon: Tenon | None, excuses: Sequence[Excuse], scratch: Path) -> Result:
    """Runs one case. The files of a failure stay in `scratch`, for its commands to be rerun."""
    try:
        subject = case.prepare()
    except Excluded as reason:
        return Result(case, Verdict.EXCLUDED, case.tests, str(reason))
    except HarnessError as error:
        return Result(case, Verdict.BROKEN, case.tests, str(error))
    if tenon is None:
        return Result(case, Verdict.PREPARED, subject.tests)

    trial = Trial(tenon, case.target, scratch / case.name.replace("/", "."))
    trial.scratch.mkdir()
    result = Result(case, Verdict.PASSED, subject.tests)
    try:
        subject.attempt(trial)
    except Failure as failure:
        reasons = [each.reason for each in excuses
                   if each.names(case) and each.fault is failure.fault]
        if not reasons:
            return Result(case, Verdict.FAILED, subject.tests, str(failure), failure.fault,
                          trial.commands, subject.modules)
        result = Result(case, Verdict.EXCUSED, subject.tests, reasons[0])
    shutil.rmtree(trial.scratch)
    return result


def run_cases(cases: Sequence[Case], run_case: Callable[[Case], Result], jobs: int,
              max_failures: int | None) -> list[Result]:
    progress = Progress()
    failures = 0
    pool = ThreadPoolExecutor(jobs)
    futures = [pool.submit(run_case, case) for case in cases]
    try:
        for done, future in enumerate(as_completed(futures), 1):
            result = future.result()
            failures += result.bad
            progress.show(f"[{done}/{len(cases)}] {failures} failed  {result.case.name}")
            if failures == max_failures:
                break
    finally:
        pool.shutdown(cancel_futures=True)
        progress.clear()
    return [future.result() for future in futures if not future.cancelled()]


def main() -> int:
    arguments = parse_arguments()
    options.set_up("install_packages", "run", "conformance",
                   *([] if arguments.quick else ["sources"]))
    cases = select_cases(arguments)
    if arguments.list:
        print("\n".join(case.name for case in cases))
        return 0

    flags = [*([] if arguments.no_verify else ["--verify"]), *arguments.flags]
    tenon = None if arguments.prepare else Tenon(options.find_tenon(arguments.tenon), flags,
                                                 arguments.bitcode or arguments.quick)
    excuses = read_excuses()
    scratch = Path(tempfile.mkdtemp(prefix="tenon-conformance-"))
    results = run_cases(cases, partial(judge, tenon=tenon, excuses=excuses, scratch=scratch),
                        arguments.jobs, arguments.max_failures)
    if not any(scratch.iterdir()):
        scratch.rmdir()
    print_summary(results, excuses, arguments.verbose)
    return int(any(result.bad for result in results))


if __name__ == "__main__":
    options.run_main(main)
