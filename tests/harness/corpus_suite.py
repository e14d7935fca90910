"""Links the files that bench/corpus.toml names into bench/corpus, from the cache."""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import corpus, debian, options
from .process import processor_count
from .toolchain import TARGETS

SUITE = corpus.BENCH / "corpus.toml"
FOLDER = corpus.BENCH / "corpus"


def link(name: str, destination: Path) -> None:
    (FOLDER / name).unlink(missing_ok=True)
    (FOLDER / name).symlink_to(destination)


def prepare(programs: Sequence[str], targets: Sequence[str]) -> None:
    def link_module(pair: tuple[str, str]) -> None:
        program, target = pair
        link(f"{program}.{target}.ll", corpus.PROGRAMS[program].module(TARGETS[target]))

    options.set_up("install_packages", "run", "sources", "bench")
    FOLDER.mkdir(exist_ok=True)
    link("samples", debian.source_tree("bzip2"))
    with ThreadPoolExecutor(processor_count()) as pool:
        list(pool.map(link_module, [(name, target) for name in programs for target in targets]))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/corpus", description="Fetches the corpus and runs clang on it, once.")
    parser.add_argument("--program", type=options.list_of(corpus.PROGRAMS), default="all",
                        help="a comma-separated list (default: all)")
    parser.add_argument("--target", type=options.list_of(TARGETS), default="x86_64",
                        help="a comma-separated list, or all (default: x86_64)")
    arguments = parser.parse_args()
    prepare(arguments.program, arguments.target)
    print(f"{SUITE} is ready for {', '.join(arguments.target)}")
    return 0


if __name__ == "__main__":
    options.run_main(main)
