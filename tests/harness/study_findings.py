"""What the study concludes, whether that survives the loss of any program, and where it has cliffs.

A conclusion is a function from programs to a sentence. It survives if the sentence stays the same.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from .study_results import BASELINE, TRAFFIC, Experiment, Json, Programs, Study, choice, scheme

SCHEMES = {"caller-save": "caller-save", "platform": "the hybrid", "callee-save": "callee-save"}
AMOUNTS = {-1: "less traffic than", 0: "the same traffic as", 1: "more traffic than"}
# A split this near the best leaves little to gain by changing an ABI.
NEAR = 0.05
CLIFF = 1.5
# Of a program's instructions. With less traffic than this, a large ratio is a small matter.
LEAST_TRAFFIC = 0.02
FOR_CALLERS = ("callee", "return_address")


@dataclass(frozen=True)
class Conclusion:
    experiment: Experiment
    say: Callable[[Programs], str]

    def text(self) -> str:
        return self.say(self.experiment.programs)

    def exceptions(self) -> dict[str, list[str]]:
        """Each other sentence that it can become, and the programs without which it does."""
        found: dict[str, list[str]] = {}
        for program, others in self.experiment.without_each():
            if (sentence := self.say(others)) != self.text():
                found.setdefault(sentence, []).append(program)
        return found


def best_split(sweep: Experiment) -> Conclusion:
    def say(programs: Programs) -> str:
        best = sweep.best(programs)
        if sweep.compare(sweep.best(), best, programs) == 0:
            best = sweep.best()
        return f"no split beats {sweep.preserved(best)} callee-saved registers"

    return Conclusion(sweep, say)


def nearness(sweep: Experiment, subject: str,
             rate: Callable[[Programs], float] | None = None) -> Conclusion:
    def say(programs: Programs) -> str:
        own = rate(programs) if rate else sweep.rate(BASELINE, programs)
        is_near = own <= (1 + NEAR) * sweep.rate(sweep.best(programs), programs)
        distance = f"within {NEAR:.0%} of" if is_near else f"over {NEAR:.0%} above"
        return f"{subject} is {distance} the best split"

    return Conclusion(sweep, say)


def contrast(experiment: Experiment, label: str, other: str, sentence: str) -> Conclusion:
    """`sentence` has a place for one of AMOUNTS."""
    return Conclusion(experiment, lambda programs: sentence.format(
        AMOUNTS[experiment.compare(label, other, programs)]))


def order(experiment: Experiment, titles: Mapping[str, str]) -> Conclusion:
    def say(programs: Programs) -> str:
        labels = sorted(titles, key=lambda label: experiment.rate(label, programs))
        tiers = [[labels[0]]]
        for label in labels[1:]:
            if experiment.compare(label, tiers[-1][0], programs) != 0:
                tiers.append([])
            tiers[-1].append(label)
        return "from least traffic to most: " + "; ".join(
            " or ".join(sorted(titles[label] for label in tier)) for tier in tiers)

    return Conclusion(experiment, say)


def placement(schemes: Experiment) -> Conclusion:
    def say(programs: Programs) -> str:
        gains = [title for name, title in SCHEMES.items()
                 if schemes.compare(scheme(name), scheme(name, "simple"), programs) < 0]
        scope = "every scheme" if len(gains) == len(SCHEMES) else " and ".join(gains) or "no scheme"
        return f"dataflow placement beats simple placement under {scope}"

    return Conclusion(schemes, say)


def conclusions(study: Study) -> Iterator[tuple[str, Conclusion]]:
    """Each with the machine that it is about."""
    for target, splits in study.on_each_target("splits").items():
        schemes, leaves = (study.experiments[name, target] for name in ("schemes", "leaves"))
        for conclusion in (
                best_split(splits), nearness(splits, "the platform's split"),
                order(schemes, {scheme(name): title for name, title in SCHEMES.items()}),
                placement(schemes),
                contrast(leaves, BASELINE, "convention=platform leaf=off",
                         "sparing leaves their frames gives {} building them")):
            yield target, conclusion
    for target, apx in study.on_each_target("apx").items():
        sizes, choices = (study.experiments[name, target] for name in ("sizes", "choices"))
        microsoft = choice("platform", True)
        for conclusion in (
                contrast(sizes, "registers=31", BASELINE, "31 registers give {} 15"),
                best_split(apx), nearness(apx, "System V's choice"),
                nearness(apx, "System V with Microsoft's choice",
                         lambda programs: choices.rate(microsoft, programs)),
                contrast(choices, microsoft, BASELINE,
                         "under System V, preserving r30 and r31 gives {} not doing so"),
                contrast(choices, choice("win64", True), choice("win64", False),
                         "under Microsoft's convention, preserving them gives {} not doing so")):
            yield f"{target}, 31 registers", conclusion


def ratio_of(results: tuple[Json, Json]) -> float:
    less, more = sorted(result["totals"][TRAFFIC] for result in results)
    return float(more / max(less, 1))


@dataclass(frozen=True)
class Cliff:
    """Neighbouring splits of one program, whose traffic differs by more than CLIFF times."""

    before: Json
    after: Json
    columns: list[str]

    def ratio(self) -> float:
        return ratio_of((self.before, self.after))

    def changes(self) -> dict[str, dict[str, int]]:
        """By function, then by cause."""
        causes = self.columns[self.columns.index(TRAFFIC) + 1:]
        changes: dict[str, dict[str, int]] = {}
        for sign, result in ((-1, self.before), (1, self.after)):
            for row in result["functions"]:
                cost = dict(zip(self.columns, row))
                change = changes.setdefault(cost["name"], dict.fromkeys(causes, 0))
                for cause in causes:
                    change[cause] += sign * cost[cause]
        return changes


@dataclass(frozen=True)
class Examination:
    """A cliff, with what `tenon stats` says of its later build, and of both with a profile."""

    cliff: Cliff
    counts: Json
    profiled: tuple[Json, Json]

    def profiled_ratio(self) -> float:
        return ratio_of(self.profiled)

    def step(self, function: str) -> tuple[float, str]:
        """The change in what it saves for its callers, or else in the rest; and for each what."""
        change = self.cliff.changes()[function]
        is_for_callers = max(change, key=lambda cause: abs(change[cause])) in FOR_CALLERS
        values = sum(change[cause] for cause in change if (cause in FOR_CALLERS) == is_for_callers)
        counts = next(each for each in self.counts["functions"] if each["name"] == function)
        if is_for_callers:
            return values / counts["activations"], "activation"
        return values / max(counts["calls"], 1), "call"


def cliffs(sweep: Experiment) -> Iterator[Cliff]:
    for program in sweep.programs:
        for pair in itertools.pairwise(sweep.labels):
            before, after = (sweep.results[label, program] for label in pair)
            cliff = Cliff(before, after, sweep.report["cost_columns"])
            most = max(sweep.rate(label, [program]) for label in (BASELINE, *pair))
            if cliff.ratio() > CLIFF and most > 1000 * LEAST_TRAFFIC:
                yield cliff
