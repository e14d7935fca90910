"""The reports of the study's experiments, as figures that can be taken over any of the programs."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
Programs = Sequence[str]

TRAFFIC = "frame_traffic"
BASELINE = "platform"
# By base convention, and by whether it also preserves r30 and r31: the name of its file.
APX = {("platform", False): "sysv.toml", ("platform", True): "sysv-r30-r31.toml",
       ("win64", False): "win64.toml", ("win64", True): "win64-r30-r31.toml"}


def split(count: int) -> str:
    return f"callee-saved={count}"


def scheme(convention: str, saves: str = "dataflow") -> str:
    return f"convention={convention} saves={saves}"


def choice(base: str, preserves_more: bool) -> str:
    return f"convention={APX[base, preserves_more]}"


class Experiment:
    """What `tenon compare --json` writes for one target."""

    def __init__(self, report: Json) -> None:
        self.report = report
        self.summary: Json = report["summary"][0]
        self.programs: list[str] = self.summary["programs"]
        self.results: dict[tuple[str, str], Json] = {
            (result["configuration"], result["program"]): result for result in report["results"]}
        self.means: dict[str, Json] = {row["configuration"]: row["means"]
                                       for row in self.summary["configurations"]}
        self.labels = [label for label in self.means if label != BASELINE]
        self.noise: float = self.summary["noise"][TRAFFIC] * self.rate(BASELINE)

    def each(self, label: str) -> list[Json]:
        return [self.results[label, program] for program in self.programs]

    def rate(self, label: str, programs: Programs | None = None) -> float:
        """Mean traffic for each 1,000 instructions."""
        return statistics.fmean(self.results[label, program]["per_1000"][TRAFFIC]
                                for program in programs or self.programs)

    def rate_of(self, keys: Sequence[str], label: str) -> float:
        """The same for the sum of some totals."""
        return statistics.fmean(
            1000 * sum(result["totals"][key] for key in keys) / baseline["totals"]["instructions"]
            for result, baseline in zip(self.each(label), self.each(BASELINE)))

    def best(self, programs: Programs | None = None) -> str:
        return min(self.labels, key=lambda label: self.rate(label, programs))

    def compare(self, label: str, other: str, programs: Programs) -> int:
        """The sign of their difference, or 0 within the allocator's noise."""
        gap = self.rate(label, programs) - self.rate(other, programs)
        return 0 if abs(gap) <= self.noise else 1 if gap > 0 else -1

    def preserved(self, label: str) -> int:
        return int(self.each(label)[0]["callee_saved"])

    def without_each(self) -> Iterator[tuple[str, list[str]]]:
        for program in self.programs:
            yield program, [other for other in self.programs if other != program]

    def held_out_rate(self) -> float:
        """Each program is measured under what is best for the others."""
        return statistics.fmean(self.rate(self.best(others), [program])
                                for program, others in self.without_each())


@dataclass(frozen=True)
class Study:
    # By name and target.
    experiments: dict[tuple[str, str], Experiment]

    def on_each_target(self, name: str) -> dict[str, Experiment]:
        return {target: experiment for (each, target), experiment in self.experiments.items()
                if each == name}

    def sweeps(self) -> dict[str, Experiment]:
        """Of the number of callee-saved registers, by machine."""
        larger = {f"{target}, 31 registers": experiment
                  for target, experiment in self.on_each_target("apx").items()}
        return self.on_each_target("splits") | larger
