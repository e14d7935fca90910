"""What a compiled program is asked to do, and which part of its output has to repeat."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from . import cache


@dataclass(frozen=True)
class Workload:
    # The arguments of each run.
    runs: list[list[str]] = field(default_factory=lambda: [[]])
    # Where the runs find their input files. They write nothing there.
    folder: Path | None = None
    # Matches output that differs from run to run, such as timings.
    noise: str | None = None

    def steady(self, output: bytes) -> bytes:
        return re.sub(self.noise.encode(), b"", output) if self.noise else output

    def recipe(self) -> object:
        """Changes when the runs or the files that they name do."""
        words = sorted({word for run in self.runs for word in run})
        files = [self.folder / word for word in words] if self.folder else []
        return self.runs, self.noise, [cache.file_digest(file) for file in files if file.is_file()]
