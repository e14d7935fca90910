"""Runs three experiments with Tenon, and writes docs/study.md and its chart from their reports.

The page's prose is in study.md.in. It says how to read each table and claims nothing about the
figures, so it stays true when they change.
"""

import argparse
import json
import statistics
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

from . import cache, corpus_suite, options, study_chart
from .process import HarnessError
from .toolchain import TARGETS

PROGRAMS = ("lua", "sqlite", "bzip2")
EXPERIMENTS = {
    "splits": "sweep --callee-saved 0..max",
    "schemes": "compare --convention caller-save,platform,callee-save --saves simple,dataflow",
    "leaves": "compare --convention platform --leaf off,on",
}
SCHEMES = {"caller-save": "Caller-save", "platform": "Hybrid", "callee-save": "Callee-save"}
TRAFFIC = "frame_traffic"
BASELINE = "platform"

Json = dict[str, Any]


class Report:
    """What `tenon compare --json` writes."""

    def __init__(self, path: Path) -> None:
        self.json: Json = json.loads(path.read_text())

    def results(self, target: str, label: str) -> list[Json]:
        """One for each program."""
        return [result for result in self.json["results"]
                if (result["target"], result["configuration"]) == (target, label)]

    def summary(self, target: str) -> Json:
        return next(each for each in self.json["summary"] if each["target"] == target)

    def means(self, target: str) -> dict[str, dict[str, float]]:
        """By label, then by measure."""
        return {row["configuration"]: row["geometric_mean"]
                for row in self.summary(target)["configurations"]}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    rule = ["---" if index < text_columns else "--:" for index in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def span(values: Iterable[float], form: str) -> str:
    """Such as "3% to 9%"."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(end, form) for end in (ordered[0], ordered[-1])))


def count_in(label: str) -> int:
    return int(label.partition("=")[2])


def best_splits(labels: Iterable[str]) -> list[int]:
    return [count_in(label) for label in labels if label != BASELINE]


class Study:
    def __init__(self, reports: dict[str, Report]) -> None:
        self.reports = reports
        self.splits, self.schemes, self.leaves = (reports[name] for name in EXPERIMENTS)

    def near_best(self, target: str) -> list[int]:
        return best_splits(self.splits.summary(target)["within_1_percent"][TRAFFIC])

    def at_best(self, target: str) -> dict[str, float]:
        return self.splits.means(target)[f"callee-saved={self.near_best(target)[0]}"]

    def platform_count(self, target: str) -> int:
        return int(self.splits.results(target, BASELINE)[0]["callee_saved"])

    def scheme(self, target: str, convention: str, saves: str) -> dict[str, float]:
        return self.schemes.means(target)[f"convention={convention} saves={saves}"]

    def without_leaves(self, target: str) -> list[Json]:
        return self.leaves.results(target, "convention=platform leaf=off")

    def panel(self, target: str) -> study_chart.Panel:
        def bar(label: str, height: float) -> list[float]:
            totals = [result["totals"] for result in self.splits.results(target, label)]
            return [height * statistics.mean(sum(each[key] for key in keys) / each[TRAFFIC]
                                             for each in totals)
                    for _, _, keys in study_chart.CAUSES]

        bars = [bar(label, means[TRAFFIC]) for label, means in self.splits.means(target).items()
                if label != BASELINE]
        return study_chart.Panel(target, bars, self.near_best(target)[0],
                                 self.platform_count(target))

    def split_table(self) -> str:
        def row(target: str) -> list[str]:
            best = self.near_best(target)
            each = self.splits.summary(target)["within_1_percent_by_program"]
            shares = [result["convention_share"]
                      for result in self.splits.results(target, f"callee-saved={best[0]}")]
            return [target, str(self.platform_count(target)), f"**{best[0]}**",
                    ", ".join(map(str, sorted(best))),
                    *(f"{ratio:.3f}" for ratio in self.at_best(target).values()),
                    "all" if best[0] == self.platform_count(target) else span(shares, ".0%"),
                    ", ".join(str(best_splits(each[name][TRAFFIC])[0]) for name in PROGRAMS)]

        return table(["Target", "Platform's", "Best", "Within 1%", "Traffic", "Without bridges",
                      "Instructions", "Calls under it", f"Best for {', '.join(PROGRAMS)}"],
                     map(row, TARGETS))

    def scheme_table(self) -> str:
        def cell(means: dict[str, float]) -> str:
            return f"{means[TRAFFIC]:.3f} ({means['frame_traffic_without_bridges']:.3f})"

        return table(["Scheme", "Placement", *TARGETS],
                     ([title, saves, *(cell(self.scheme(target, convention, saves))
                                       for target in TARGETS)]
                      for convention, title in SCHEMES.items() for saves in ("simple", "dataflow")),
                     text_columns=2)

    def activations(self, target: str, key: str) -> list[float]:
        return [result["totals"][key] / result["totals"]["activations"]
                for result in self.leaves.results(target, BASELINE)]

    def leaf_table(self) -> str:
        def rows(target: str) -> Iterable[list[str]]:
            for result, leaves, call_free in zip(
                    self.without_leaves(target), self.activations(target, "leaf_activations"),
                    self.activations(target, "call_free_activations"), strict=True):
                ratios = result["ratios"]
                yield [target, result["program"], f"{leaves:.0%}", f"{call_free:.0%}",
                       f"{1 - 1 / ratios[TRAFFIC]:.1%}", f"{1 - 1 / ratios['instructions']:.1%}"]

        return table(["Target", "Program", "Activations of leaves", "Activations with no call",
                      "Traffic saved", "Instructions saved"],
                     (row for target in TARGETS for row in rows(target)), text_columns=2)

    def figures_beside_published(self) -> dict[str, str]:
        def least_scheme(target: str) -> str:
            _, title, saves = min((self.scheme(target, convention, saves)[TRAFFIC], title, saves)
                                  for convention, title in SCHEMES.items()
                                  for saves in ("dataflow", "simple"))
            return f"{title.lower()} with {saves} placement on {target}"

        def over_targets(key: str) -> str:
            return span((share for target in TARGETS for share in self.activations(target, key)),
                        ".0%")

        caller_save = "convention=caller-save saves=dataflow"
        return {
            "least_schemes": "; ".join(map(least_scheme, TARGETS)),
            "split_gain": span((1 - self.at_best(each)[TRAFFIC] for each in TARGETS), ".1%"),
            "placement_ratio": span((self.scheme(each, BASELINE, "dataflow")[TRAFFIC] /
                                     self.scheme(each, BASELINE, "simple")[TRAFFIC]
                                     for each in TARGETS), ".2f"),
            "leaf_share": over_targets("leaf_activations"),
            "call_free_share": over_targets("call_free_activations"),
            "caller_save_all": span((self.schemes.means(each)[caller_save]["instructions"] - 1
                                     for each in TARGETS), "+.1%"),
            "caller_save_bzip2": span((result["ratios"]["instructions"] - 1 for each in TARGETS
                                       for result in self.schemes.results(each, caller_save)
                                       if result["program"] == "bzip2"), "+.1%"),
        }

    def repeatability(self) -> str:
        gaps = [abs(pair[0] - pair[1]) for result in self.splits.json["results"]
                for key, pair in result["unrepeatable_counts"].items()
                if key in (TRAFFIC, "instructions")]
        if not gaps:
            return "Two runs of each baseline gave the same traffic and instructions."
        return f"Two runs of a baseline differed in traffic or instructions by at most {max(gaps)}."

    def page(self) -> str:
        sizes = [result["totals"]["instructions"] / 1e6 for target in TARGETS
                 for result in self.splits.results(target, BASELINE)]
        return Template(Path(__file__).with_name("study.md.in").read_text()).substitute(
            self.figures_beside_published(), version=self.splits.json["version"],
            runs=sum(len(report.json["results"]) for report in self.reports.values()),
            sizes=span(sizes, ".0f"), repeatability=self.repeatability(),
            split_table=self.split_table(), scheme_table=self.scheme_table(),
            leaf_table=self.leaf_table(), **EXPERIMENTS)

    def chart(self) -> str:
        return study_chart.draw(
            [self.panel(target) for target in TARGETS],
            "Exact counts, as ratios to the platform's convention: the geometric mean of "
            "Lua, SQLite and bzip2")


def run_experiments(tenon: Path, folder: Path) -> dict[str, Report]:
    """The journal lets them share baselines, and lets an unchanged Tenon skip every run."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, command in EXPERIMENTS.items():
        words: list[str | Path] = [
            tenon, *command.split(), "--suite", corpus_suite.SUITE, "--program", ",".join(PROGRAMS),
            "--target", ",".join(TARGETS), "--journal", folder / "journal",
            "--json", folder / f"{name}.json", "--html", folder / f"{name}.html"]
        if subprocess.run(words, check=False).returncode != 0:
            raise HarnessError(f"`tenon {command}` failed, so the study stays as it was")
    return {name: Report(folder / f"{name}.json") for name in EXPERIMENTS}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/study", description="Regenerates docs/study.md and docs/study.svg.")
    parser.add_argument("--tenon", metavar="PATH",
                        help="the compiler to use (default: build/release/tenon, built if needed)")
    tenon = options.find_tenon(parser.parse_args().tenon)
    corpus_suite.prepare(PROGRAMS, list(TARGETS))
    folder = cache.ROOT / "study"
    study = Study(run_experiments(tenon, folder))
    for name, text in {"study.md": study.page(), "study.svg": study.chart()}.items():
        (cache.CHECKOUT / "docs" / name).write_text(text, encoding="utf-8")
    print(f"Wrote docs/study.md and docs/study.svg. The full reports are in {folder}.")
    return 0


if __name__ == "__main__":
    options.run_main(main)
