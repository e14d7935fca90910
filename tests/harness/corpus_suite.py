"""Links the files that bench/corpus.toml and bench/study.toml name into bench/corpus."""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import corpus, debian, options, study_programs
from .process import processor_count
from .toolchain import NO_VECTORISERS, TARGETS

SUITE = corpus.BENCH / "corpus.toml"
STUDY_SUITE = corpus.BENCH / "study.toml"
FOLDER = corpus.BENCH / "corpus"
PROGRAMS = corpus.PROGRAMS | study_programs.PROGRAMS


def link(name: str, destination: Path) -> None:
    (FOLDER / name).unlink(missing_ok=True)
    (FOLDER / name).symlink_to(destination)


def prepare(programs: Sequence[str], targets: Sequence[str], has_lines: bool = False) -> None:
    def link_module(pair: tuple[str, str]) -> None:
        program, target = pair
        style = ("-gline-tables-only",) if has_lines else ()
        # The study compares targets, of which two have no vector units.
        scalar = NO_VECTORISERS if program in study_programs.PROGRAMS else ()
        link(f"{program}.{target}.ll", PROGRAMS[program].module(TARGETS[target], style + scalar))

    options.set_up("install_packages", "run", "sources", "bench")
    FOLDER.mkdir(exist_ok=True)
    link("samples", debian.source_tree("bzip2"))
    link("training", corpus.training_inputs())
    if any(name not in corpus.PROGRAMS for name in programs):
        link("documents", study_programs.inputs())
    with ThreadPoolExecutor(processor_count()) as pool:
        list(pool.map(link_module, [(name, target) for name in programs for target in targets]))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/corpus", description="Fetches the corpus and runs clang on it, once.")
    parser.add_argument("--study", action="store_true",
                        help="prepare the programs of bench/study.toml, not only the corpus")
    parser.add_argument("--program", type=options.list_of(PROGRAMS),
                        help="a comma-separated list (default: all of the suite)")
    parser.add_argument("--target", type=options.list_of(TARGETS), default="x86_64",
                        help="a comma-separated list, or all (default: x86_64)")
    parser.add_argument("-g", action="store_true", help="keep source lines, for Tenon's -g")
    arguments = parser.parse_args()
    programs = arguments.program or list((study_programs if arguments.study else corpus).PROGRAMS)
    prepare(programs, arguments.target, arguments.g)
    suite = SUITE if set(programs) <= set(corpus.PROGRAMS) else STUDY_SUITE
    print(f"{suite} is ready for {', '.join(arguments.target)}")
    return 0


if __name__ == "__main__":
    options.run_main(main)
