"""The study's checks of itself, on reports whose answers are planted."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import study_findings, study_page  # noqa: E402
from harness.study_results import Experiment, split  # noqa: E402


def sweep(noise=0.0, **traffic):
    """Each program has 1,000 instructions, and its traffic at each split. The platform's is 0."""
    labels = ["platform", *map(split, range(len(next(iter(traffic.values())))))]
    results = [{"configuration": label, "program": program, "callee_saved": max(number - 1, 0),
                "totals": {"frame_traffic": amount}, "per_1000": {"frame_traffic": amount},
                "functions": [["steady", 0, 1, 1, 0], ["hot", 0, amount - 1, 0, amount - 1]]}
               for program, amounts in traffic.items()
               for number, (label, amount) in enumerate(zip(labels, amounts[:1] + amounts))]
    summary = {"programs": list(traffic), "noise": {"frame_traffic": noise},
               "configurations": [{"configuration": label, "means": {}} for label in labels]}
    return Experiment({"results": results, "summary": [summary], "cost_columns": [
        "name", "instructions", "frame_traffic", "callee", "spills"]})


class Findings(unittest.TestCase):
    TRAFFIC = {"a": [100, 70], "b": [100, 104], "c": [100, 104]}

    def test_a_winner_that_one_program_makes_does_not_hold(self):
        conclusion = study_findings.best_split(sweep(**self.TRAFFIC))
        self.assertEqual(conclusion.text(), "no split beats 1 callee-saved registers")
        self.assertEqual(conclusion.exceptions(),
                         {"no split beats 0 callee-saved registers": ["a"]})

    def test_a_loss_within_the_noise_is_none(self):
        self.assertEqual(study_findings.best_split(sweep(0.05, **self.TRAFFIC)).exceptions(), {})

    def test_a_program_that_is_held_out_has_no_say_in_its_split(self):
        self.assertAlmostEqual(sweep(**self.TRAFFIC).held_out_rate(), (100 + 104 + 104) / 3)

    def test_a_cliff_needs_a_large_ratio_and_much_traffic(self):
        found = study_findings.cliffs(sweep(steep=[90, 100, 40], gentle=[90, 60, 40],
                                            slight=[19, 2, 19]))
        counts = {"functions": [{"name": "hot", "activations": 5, "calls": 40}]}
        profiled = tuple({"totals": {"frame_traffic": amount}} for amount in (50, 40))
        self.assertEqual(
            [study_page.cliff_row("m", study_findings.Examination(cliff, counts, profiled))
             for cliff in found],
            [["m", "steep", "1 to 2", "100.0 to 40.0", "`hot`: spills -60", "-1.50 for each call",
              "2.50", "1.25"]])


if __name__ == "__main__":
    unittest.main()
