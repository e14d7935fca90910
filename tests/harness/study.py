"""Runs the study's experiments with Tenon, and writes docs/study.md and its chart from them."""

import argparse
import json
import random
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path

from . import cache, corpus_suite, options, study_page, study_programs
from .process import HarnessError, check
from .study_findings import Cliff, Examination, cliffs
from .study_results import APX, Experiment, Json, Study
from .toolchain import TARGETS

COMMANDS = {
    "splits": "sweep --callee-saved 0..max",
    "schemes": "compare --convention caller-save,platform,callee-save --saves simple,dataflow",
    "leaves": "compare --convention platform --leaf off,on",
    "null": "compare --convention renamed-{target}.toml",
    "sizes": "compare --registers 15,31",
    "apx": "sweep --registers 31 --callee-saved 0..max",
    "choices": f"compare --registers 31 --convention {','.join(APX.values())}",
}
ONLY_X86_64 = ("sizes", "apx", "choices")
# The frame pointers, and registers that an instruction or the ABI needs by name: to exchange one of
# these is to do more than rename it.
KEEP_THEIR_NAMES = {"x86_64": ("rbp", "rax", "rcx", "rdx"), "aarch64": ("x29", "x8"),
                    "arm": ("fp",), "riscv64": ("s0",)}


def general_registers(tenon: Path, target: str, convention: str) -> dict[str, list[str]]:
    keys = tomllib.loads(check([tenon, "targets", "--target", target, "--convention", convention]))
    return {role: keys[role]["general"] for role in ("arguments", "results", "preserved")}


def convention_file(base: str, roles: dict[str, list[str]]) -> str:
    return f'version = 1\nbase = "{base}"\n' + "".join(
        f"{role}.general = {json.dumps(names)}\n" for role, names in roles.items())


def renamed_convention(tenon: Path, target: str) -> str:
    names = [name for name in general_registers(tenon, target, "callee-save")["preserved"]
             if name not in KEEP_THEIR_NAMES[target]]
    random.Random(target).shuffle(names)
    new = dict(zip(names, names[1:] + names[:1]))
    return convention_file("platform", {
        role: [new.get(name, name) for name in old]
        for role, old in general_registers(tenon, target, "platform").items()})


def write_conventions(tenon: Path, folder: Path, targets: Sequence[str]) -> None:
    for target in targets:
        (folder / f"renamed-{target}.toml").write_text(renamed_convention(tenon, target))
    for (base, more), name in APX.items():
        preserved = general_registers(tenon, "x86_64", base)["preserved"] + ["r30", "r31"] * more
        (folder / name).write_text(convention_file(base, {"preserved": preserved}))


def run_experiments(tenon: Path, folder: Path, programs: Sequence[str],
                    targets: Sequence[str]) -> Study:
    """One journal lets them share baselines, and lets an unchanged Tenon skip finished runs."""
    journal = f"{cache.file_digest(tenon)}.journal"
    for stale in set(folder.glob("*.journal")) - {folder / journal}:
        stale.unlink()
    write_conventions(tenon, folder, targets)
    experiments = {}
    for name, command in COMMANDS.items():
        for target in targets:
            if name in ONLY_X86_64 and target != "x86_64":
                continue
            print(f"{name} on {target}", flush=True)
            stem = f"{name}-{target}"
            words: list[str | Path] = [
                tenon, *command.format(target=target).split(), "--target", target,
                "--suite", corpus_suite.STUDY_SUITE, "--program", ",".join(programs),
                "--journal", journal, "--json", f"{stem}.json", "--html", f"{stem}.html"]
            with (folder / f"{stem}.txt").open("w") as tables:
                if subprocess.run(words, cwd=folder, stdout=tables, check=False).returncode != 0:
                    raise HarnessError(f"see {tables.name}; the study stays as it was")
            report = json.loads((folder / f"{stem}.json").read_text())
            experiments[name, target] = Experiment(report)
    return Study(experiments)


def examine(tenon: Path, folder: Path, cliff: Cliff) -> Examination:
    def count(result: Json, *more: str) -> Json:
        check([tenon, "stats", "--suite", corpus_suite.STUDY_SUITE, "--program", result["program"],
               "--target", result["target"], "--boundary", "ideal", "--json", "cliff.json",
               "--convention", f"split:{result['callee_saved']}", *more,
               *(f"--{key}={value}" for key, value in result["options"].items()
                 if key != "callee-saved")], folder)
        counts: Json = json.loads((folder / "cliff.json").read_text())
        return counts

    return Examination(cliff, count(cliff.after),
                       (count(cliff.before, "--train"), count(cliff.after, "--train")))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/study", description="Regenerates docs/study.md and docs/study.svg. "
        "If it is interrupted, it goes on where it stopped.")
    parser.add_argument("--tenon", metavar="PATH",
                        help="the compiler to use (default: build/release/tenon, built if needed)")
    parser.add_argument("--program", type=options.list_of(study_programs.PROGRAMS), default="all",
                        help="two or more, comma-separated (default: all)")
    parser.add_argument("--target", type=options.list_of(TARGETS), default="all",
                        help="a comma-separated list (default: all)")
    arguments = parser.parse_args()
    programs = list(dict.fromkeys(arguments.program))
    targets = list(dict.fromkeys(arguments.target))
    if len(programs) < 2:
        parser.error("a study needs two programs or more")
    tenon = options.find_tenon(arguments.tenon)
    corpus_suite.prepare(programs, targets)
    folder = cache.ROOT / "study"
    folder.mkdir(parents=True, exist_ok=True)
    study = run_experiments(tenon, folder, programs, targets)
    is_whole = (len(programs), len(targets)) == (len(study_programs.PROGRAMS), len(TARGETS))
    destination = cache.CHECKOUT / "docs" if is_whole else folder
    examined = [(machine, examine(tenon, folder, cliff))
                for machine, sweep in study.sweeps().items() for cliff in cliffs(sweep)]
    page = study_page.page(study, COMMANDS, examined)
    (destination / "study.md").write_text(page, encoding="utf-8")
    (destination / "study.svg").write_text(study_page.chart(study), encoding="utf-8")
    print(f"Wrote study.md and study.svg in {destination}. The full reports are in {folder}.")
    return 0


if __name__ == "__main__":
    options.run_main(main)
