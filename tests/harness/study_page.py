"""Fills in study.md.in, whose own prose claims nothing about the figures."""

import itertools
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from string import Template

from . import study_chart, study_findings
from .study_findings import SCHEMES, Examination
from .study_results import BASELINE, TRAFFIC, Experiment, Json, Study, choice, scheme
from .table import markdown_table as table

NULL_TOLERANCE = 0.02
PLATEAU = 0.02
CAUSE_TITLES = {"callee": "callee saves", "caller": "caller saves"}


def span(values: Iterable[float], form: str) -> str:
    """Such as "3% to 9%"."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(end, form) for end in (ordered[0], ordered[-1])))


def ranges(numbers: list[int]) -> str:
    """Such as "3, 5 to 7"."""
    runs = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    return ", ".join(span((number for _, number in run), "d") for _, run in runs)


def listed(words: Iterable[object]) -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last


def level(experiment: Experiment, label: str) -> str:
    return "{mean:.1f} ({low:.0f} to {high:.0f})".format(
        **experiment.means[label][TRAFFIC]["per_1000"])


def flag(estimate: Json) -> str:
    return f" †{estimate['decided_by']}" if estimate["decided_by"] else ""


def change(experiment: Experiment, label: str) -> str:
    """From the baseline, as a share of its mean."""
    estimate = experiment.means[label][TRAFFIC]["change"]
    shares = (estimate[key] / experiment.rate(BASELINE) for key in ("mean", "low", "high"))
    return "{:+.1%} ({:+.1%} to {:+.1%})".format(*shares) + flag(estimate)


def instructions(experiment: Experiment, label: str) -> str:
    estimate = experiment.means[label]["instructions"]["ratio"]
    return "{mean:.3f} ({low:.3f} to {high:.3f})".format(**estimate) + flag(estimate)


def share(result: Json, key: str, whole: str) -> float:
    return float(result["totals"][key] / result["totals"][whole])


def conclusion_table(study: Study) -> dict[str, str]:
    rows = []
    for machine, conclusion in study_findings.conclusions(study):
        exceptions = " ".join(f"Without {' or '.join(programs)}, {sentence}."
                              for sentence, programs in conclusion.exceptions().items())
        text = conclusion.text()
        rows.append([machine, f"{text[0].upper()}{text[1:]}.",
                     f"**Does not hold.** {exceptions}" if exceptions else "Holds"])
    return {"conclusion_table": table(["Machine", "Conclusion", "With any one program left out"],
                                      rows, text_columns=3),
            "holding": f"{sum(row[2] == 'Holds' for row in rows)} of the {len(rows)}"}


def split_table(study: Study) -> str:
    def row(machine: str, sweep: Experiment) -> list[str]:
        best = sweep.best()

        def within(gap: float) -> str:
            return ranges([sweep.preserved(label) for label in sweep.labels
                           if sweep.rate(label) <= sweep.rate(best) + gap])

        return [machine, str(sweep.preserved(BASELINE)), level(sweep, BASELINE),
                f"**{sweep.preserved(best)}**", within(sweep.noise),
                within(PLATEAU * sweep.rate(best)),
                change(sweep, best), f"{sweep.held_out_rate() / sweep.rate(BASELINE) - 1:+.1%}",
                instructions(sweep, best)]

    return table(["Machine", "Platform's split", "Its traffic", "Best split", "Within noise",
                  f"Within {PLATEAU:.0%}", "Change in traffic", "Held out", "Instructions"],
                 (row(*each) for each in study.sweeps().items()))


def program_table(study: Study) -> str:
    sweeps = study.sweeps()

    def cell(sweep: Experiment, program: str) -> str:
        best = sweep.best([program])
        return (f"{sweep.rate(BASELINE, [program]):.1f}; {sweep.rate(best, [program]):.1f} "
                f"at {sweep.preserved(best)}")

    return table(["Program", *sweeps],
                 ([program, *(cell(sweep, program) for sweep in sweeps.values())]
                  for program in next(iter(sweeps.values())).programs))


def apx_table(study: Study) -> str:
    if ("apx", "x86_64") not in study.experiments:
        return "This run of the study left out x86-64."
    sizes, apx, choices = (study.experiments[name, "x86_64"]
                           for name in ("sizes", "apx", "choices"))
    rows = [("System V's choice: none of r16 to r31", choices, choice("platform", False)),
            ("System V with Microsoft's choice: r30 and r31", choices, choice("platform", True)),
            ("Microsoft's convention with neither", choices, choice("win64", False)),
            ("Microsoft's convention with r30 and r31", choices, choice("win64", True)),
            ("System V with the best split", apx, apx.best())]
    return (f"Under System V, going from 15 registers to 31 changes traffic by "
            f"{change(sizes, 'registers=31')}. Changes below are from that.\n\n" +
            table(["Convention", "Preserved", "Traffic", "Change", "Instructions"],
                  ([title, str(each.preserved(label)), level(each, label), change(each, label),
                    instructions(each, label)] for title, each, label in rows)))


def scheme_table(study: Study) -> str:
    schemes = study.on_each_target("schemes")
    return table(["Scheme", "Placement", *schemes],
                 ([title.removeprefix("the ").capitalize(), saves,
                   *(f"{each.rate(label):.1f}" + f"; {change(each, label)}" * (label != BASELINE)
                     for each in schemes.values())]
                  for name, title in SCHEMES.items() for saves in ("simple", "dataflow")
                  for label in [BASELINE if scheme(name, saves) == scheme(BASELINE)
                                else scheme(name, saves)]), text_columns=2)


def leaf_table(study: Study) -> str:
    def row(target: str, leaves: Experiment) -> list[str]:
        def activations(key: str) -> str:
            shares = [share(result, key, "activations") for result in leaves.each(BASELINE)]
            return f"{statistics.median(shares):.0%} ({span(shares, '.0%')})"

        label = "convention=platform leaf=off"
        return [target, activations("leaf_activations"), activations("call_free_activations"),
                change(leaves, label), instructions(leaves, label)]

    return table(["Target", "Activations of leaves", "Activations with no call",
                  "Traffic with `--leaf off`", "Instructions"],
                 (row(*each) for each in study.on_each_target("leaves").items()))


def null_figures(study: Study) -> dict[str, str]:
    rows, strays, count = [], [], 0
    for target, null in study.on_each_target("null").items():
        results = null.each(null.labels[0])
        ratios = {key: [result["ratios"][key] for result in results]
                  for key in (TRAFFIC, "instructions")}
        count += len(results)
        strays += [f"{result['program']} on {target} ({ratio:.3f}, at "
                   f"{result['per_1000'][TRAFFIC]:.1f} for each 1,000)"
                   for result, ratio in zip(results, ratios[TRAFFIC])
                   if abs(ratio - 1) > NULL_TOLERANCE]
        rows.append([target, *(span(each, ".3f") for each in ratios.values()),
                     change(null, null.labels[0])])
    verdict = (f"Traffic is within {NULL_TOLERANCE} of 1 for {count - len(strays)} of the {count} "
               "pairs of a program and a target.")
    return {"null_table": table(["Target", "Ratios of traffic", "Ratios of instructions",
                                 "Change in the mean"], rows),
            "null_verdict": verdict + (f" It is not for {listed(strays)}." if strays else "")}


def noise_table(study: Study) -> str:
    def row(machine: str, sweep: Experiment) -> list[str]:
        noise = {program: each[TRAFFIC] or 0.0
                 for program, each in sweep.summary["noise_by_program"].items()}
        noisiest = max(noise, key=noise.__getitem__)
        return [machine, f"{sweep.summary['noise'][TRAFFIC]:.1%}",
                f"{statistics.median(noise.values()):.1%}", f"{noise[noisiest]:.1%} ({noisiest})"]

    return table(["Machine", "Noise of the mean", "Of the median program", "Of the noisiest"],
                 (row(*each) for each in study.sweeps().items()))


def cliff_row(machine: str, examined: Examination) -> list[str]:
    cliff = examined.cliff
    changes = cliff.changes()
    function = max(changes, key=lambda name: abs(sum(changes[name].values())))
    amounts = changes[function]
    causes = sorted(amounts, key=lambda name: -abs(amounts[name]))
    pair = (cliff.before, cliff.after)
    return [machine, cliff.before["program"],
            " to ".join(str(result["callee_saved"]) for result in pair),
            " to ".join(f"{result['per_1000'][TRAFFIC]:.1f}" for result in pair),
            f"`{function}`: " + ", ".join(
                f"{CAUSE_TITLES.get(cause, cause.replace('_', ' '))} {amounts[cause]:+,}"
                for cause in causes if 10 * abs(amounts[cause]) >= abs(amounts[causes[0]])),
            "{:+.2f} for each {}".format(*examined.step(function)),
            f"{cliff.ratio():.2f}", f"{examined.profiled_ratio():.2f}"]


def cliff_table(study: Study, cliffs: Sequence[tuple[str, Examination]]) -> str:
    pairs = sum((len(each.labels) - 1) * len(each.programs) for each in study.sweeps().values())
    if not cliffs:
        return f"None of the {pairs:,} pairs does."
    return f"Of the {pairs:,} pairs, these do:\n\n" + table(
        ["Machine", "Program", "Splits", "Traffic", "Greatest change", "Step", "Ratio",
         "With a profile"], [cliff_row(*each) for each in cliffs], 6)


def figures_beside_published(study: Study) -> dict[str, str]:
    schemes = study.on_each_target("schemes")
    labels = {scheme(name, saves): f"{title} with {saves} placement"
              for name, title in SCHEMES.items() for saves in ("dataflow", "simple")}

    def activations(key: str) -> str:
        return span((statistics.median(share(result, key, "activations")
                                       for result in each.each(BASELINE))
                     for each in schemes.values()), ".0%")

    return {
        "least_schemes": "; ".join(f"{labels[each.best()]} on {target}"
                                   for target, each in schemes.items()),
        "split_gain": span((1 - each.rate(each.best()) / each.rate(BASELINE)
                            for each in study.on_each_target("splits").values()), "z.1%"),
        "placement_ratio": span((each.rate(BASELINE) / each.rate(scheme(BASELINE, "simple"))
                                 for each in schemes.values()), ".2f"),
        "leaf_share": activations("leaf_activations"),
        "call_free_share": activations("call_free_activations"),
        "caller_save": span((each.means[scheme("caller-save")]["instructions"]["ratio"]["mean"] - 1
                             for each in schemes.values()), "+.1%"),
    }


def figures_of_threats(study: Study) -> dict[str, str]:
    baselines = [result for each in study.on_each_target("splits").values()
                 for result in each.each(BASELINE)]
    outside = [result["outside_share"] for result in baselines]
    gaps = [(abs(pair[0] - pair[1]) / pair[0], result["program"]) for result in baselines
            for key, pair in result["unrepeatable_counts"].items() if key == TRAFFIC]
    repeats = "Two runs of each baseline gave the same traffic."
    if gaps:
        repeats = (f"Two runs of one build differed in traffic for "
                   f"{listed(sorted({name for _, name in gaps}))}, "
                   f"by at most one part in {1 / max(gaps)[0]:,.0f}.")
    return {"outside": f"{statistics.median(outside):.0%} of the median program's calls, and up to "
                       f"{max(outside):.0%}",
            "sizes": span((result["totals"]["instructions"] / 1e6 for result in baselines), ".0f"),
            "repeatability": repeats}


def page(study: Study, commands: Mapping[str, str],
         cliffs: Sequence[tuple[str, Examination]]) -> str:
    first = next(iter(study.experiments.values()))
    return Template(Path(__file__).with_name("study.md.in").read_text()).substitute(
        {name: command.format(target="TARGET") for name, command in commands.items()} |
        conclusion_table(study) | null_figures(study) | figures_beside_published(study) |
        figures_of_threats(study),
        version=first.report["version"], count=len(first.programs), names=listed(first.programs),
        seeds=1 + len(first.each(BASELINE)[0]["seeded_totals"]),
        runs=f"{sum(len(each.results) for each in study.experiments.values()):,}",
        cliff=study_findings.CLIFF, least_traffic=f"{study_findings.LEAST_TRAFFIC:.0%}",
        split_table=split_table(study), program_table=program_table(study),
        apx_table=apx_table(study), scheme_table=scheme_table(study), leaf_table=leaf_table(study),
        noise_table=noise_table(study), cliff_table=cliff_table(study, cliffs))


def panels(study: Study) -> Iterator[study_chart.Panel]:
    for machine, sweep in study.sweeps().items():
        bars = [[sweep.rate_of(keys, label) for _, _, keys in study_chart.CAUSES]
                for label in sweep.labels]
        changes = (sweep.means[label][TRAFFIC]["change"] for label in sweep.labels)
        level = sweep.rate(BASELINE)
        yield study_chart.Panel(machine, bars,
                                [(level + each["low"], level + each["high"]) for each in changes],
                                sweep.preserved(sweep.best()), sweep.preserved(BASELINE), level)


def chart(study: Study) -> str:
    count = len(next(iter(study.experiments.values())).programs)
    return study_chart.draw(
        list(panels(study)), f"Values for each 1,000 instructions: the mean of {count} programs, "
        "with the 95% interval of its difference from the platform's")
