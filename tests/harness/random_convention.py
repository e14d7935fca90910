"""Writes a random convention file that its target can follow. One seed always gives one file."""

import json
import random
from collections.abc import Sequence

CLASSES = ("general", "float")
# What is left unreserved of each class, besides the frame pointer and the scratch registers.
FEWEST_UNRESERVED = 4


class ConventionWriter:
    def __init__(self, seed: str, registers: dict[str, list[str]], frame_pointer: str) -> None:
        """`registers` has those of each class that can be preserved."""
        self.random = random.Random(seed)
        self.registers = registers
        self.frame_pointer = frame_pointer

    def some(self, names: Sequence[str], usual: int) -> list[str]:
        """None, all and a usual number of them are each common."""
        count = self.random.choice([0, len(names), self.random.randint(0, len(names)),
                                    *[self.random.randint(1, usual)] * 3])
        return self.random.sample(names, min(count, len(names)))

    def keys(self) -> str:
        lists: dict[str, list[str]] = {"reserved": []}
        for kind in CLASSES:
            names = self.registers[kind]
            free = [name for name in names if name != self.frame_pointer]
            if self.random.random() < 0.3:
                count = self.random.randint(1, len(free) - FEWEST_UNRESERVED)
                lists["reserved"] += self.random.sample(free, count)
            free = [name for name in free if name not in lists["reserved"]]
            lists[f"arguments.{kind}"] = self.some(free, 8)
            lists[f"results.{kind}"] = self.some(free, 3)
            lists[f"preserved.{kind}"] = self.some(names, len(names))
        return "".join(f"{key} = {json.dumps(names)}\n" for key, names in lists.items())

    def text(self, bases: Sequence[str], functions: Sequence[str]) -> str:
        text = f'version = 1\nbase = "{self.random.choice(bases)}"\n{self.keys()}'
        if self.random.random() < 0.5:
            for name in self.random.sample(functions, (len(functions) + 2) // 3):
                text += f"\n[functions.{json.dumps(name)}]\n{self.keys()}"
        return text

    def knobs(self) -> list[str]:
        choices = {"--saves=simple": 0.5, "--whole-program": 0.7, "--leaf=off": 0.2,
                   "--return-address=stack": 0.2, "--frame-pointer=always": 0.1,
                   "--registers=7": 0.15, "--interprocedural=on": 0.3,
                   "--boundary=ideal": 0.4}
        return [flag for flag, chance in choices.items() if self.random.random() < chance]
