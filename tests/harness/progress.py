"""A status line on standard error: redrawn in place on a terminal, occasional in a log."""

import shutil
import sys
import time

LOG_INTERVAL_SECONDS = 30


class Progress:
    def __init__(self) -> None:
        self.on_terminal = sys.stderr.isatty()
        self.last_logged = time.monotonic()

    def show(self, text: str) -> None:
        if self.on_terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{text[:width]}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self.last_logged >= LOG_INTERVAL_SECONDS:
            self.last_logged = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.on_terminal:
            self.show("")
