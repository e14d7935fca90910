"""Fuzzes each reader with libFuzzer, under the sanitizers, on through code generation."""

import argparse
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import cache, options
from .fuzz_seeds import LONGEST_SEED, PROFILED_PROGRAM, SEEDS
from .process import processor_count, run

FUZZER = cache.CHECKOUT / "build/fuzz/tests/fuzzer"
# As in tests/fuzz/trial.h: the last bytes of an input choose the compiler's options.
KNOB_BYTES = 4
LIMITS = ("-timeout=60", "-rss_limit_mb=6000", f"-max_len={LONGEST_SEED}")
REPORT_LINE = r"(?m)^(?:FINDING|under|SUMMARY|artifact|.*(?:ERROR|runtime error|Assert)| +#\d ).*"


def seed_corpus(reader: str, tenon: Path, corpus: Path) -> None:
    for text in SEEDS[reader](tenon):
        if len(text) + KNOB_BYTES <= LONGEST_SEED:
            (corpus / cache.digest(text)).write_bytes(
                text + random.Random(text).randbytes(KNOB_BYTES))


def fuzz(reader: str, tenon: Path, seconds: int) -> bool:
    """The corpus grows from run to run. Gives whether nothing was found."""
    folder = cache.entry(f"fuzz/{reader}/corpus", KNOB_BYTES, partial(seed_corpus, reader, tenon))
    command = [str(FUZZER), f"--reader={reader}"]
    if reader == "profile":
        command.append(f"--program={PROFILED_PROGRAM}")
    done = run([*command, *LIMITS, f"-max_total_time={seconds}",
                f"-artifact_prefix={folder.parent}/", folder])
    if done.status != 0:
        report = re.findall(REPORT_LINE, done.stderr)
        print(f"FAILED {reader}:", *report, f"Repeat it with: {' '.join(command)} FILE", sep="\n")
        return False
    inputs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)[-1]
    print(f"{reader}: no finding in {done.wall_seconds / 60:.1f} minutes; "
          f"{int(inputs):,} inputs reached {int(edges):,} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("-r", "--reader", type=options.list_of(SEEDS), default="all",
                        help=f"comma-separated, of {', '.join(SEEDS)} (default: all)")
    parser.add_argument("--minutes", type=options.positive, default=20,
                        help="for each reader (default: 20)")
    parser.add_argument("-j", "--jobs", type=options.positive, default=processor_count())
    arguments = parser.parse_args()
    options.set_up("install_packages", "fuzz")
    options.set_up("build_test_program", "fuzz", "fuzzer")
    attempt = partial(fuzz, tenon=options.find_tenon(None), seconds=60 * arguments.minutes)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        return int(not all(list(pool.map(attempt, arguments.reader))))


if __name__ == "__main__":
    options.run_main(main)
