"""Command-line pieces that scripts/conformance and scripts/bench share."""

import argparse
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from . import cache
from .process import HarnessError


def list_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    """An argparse type for a comma-separated list, or `all`."""
    known = list(choices)

    def parse(text: str) -> list[str]:
        names = known if text == "all" else text.split(",")
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def add_tenon_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tenon", metavar="PATH",
                        help="the compiler to use (default: build/release/tenon, built if needed)")
    parser.add_argument("--flags", type=shlex.split, default=[],
                        help="more options for Tenon, as in --flags='--registers 8'")


def find_tenon(given: str | None) -> Path:
    """The program that `--tenon` names, or else this checkout's, brought up to date."""
    if given is None:
        set_up("build_tenon")
        return cache.CHECKOUT / "build/release/tenon"
    found = shutil.which(given)
    if found is None:
        raise HarnessError(f"{given} is not a program")
    return Path(found).absolute()


def set_up(*words: str) -> None:
    """Calls a function of scripts/setup.sh."""
    script = cache.CHECKOUT / "scripts/setup.sh"
    command = ["bash", "-ec", 'source "$1"; shift; "$@"', "setup", str(script), *words]
    if subprocess.run(command, check=False).returncode != 0:
        raise HarnessError("the set-up failed")


def run_main(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except HarnessError as error:
        sys.exit(f"{Path(sys.argv[0]).stem}: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
