"""Runs other programs, with a time limit, and describes how they ended."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# Generous, because the machine may be busy: real limits are on processor time.
WALL_CLOCK_LIMIT_SECONDS = 3600
LARGEST_OUTPUT_BYTES = 256 << 20


class HarnessError(Exception):
    """Something other than the compiler under test failed."""


@dataclass(frozen=True)
class Finished:
    """How a command ended. A negative status is the signal that killed it."""

    status: int
    stdout: bytes
    stderr: str
    cpu_seconds: float
    wall_seconds: float

    @property
    def timed_out(self) -> bool:
        return self.status in (-signal.SIGXCPU, -signal.SIGKILL)

    @property
    def interrupted(self) -> bool:
        return self.status in (-signal.SIGINT, -signal.SIGTERM, -signal.SIGHUP)

    def describe(self) -> str:
        if self.timed_out:
            return "ran out of time or memory"
        if self.status < 0:
            return f"killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exit status {self.status}"

    def complaint(self) -> str:
        """The most telling line of standard error."""
        lines = self.stderr.strip().splitlines()
        telling = [line for line in lines if "error" in line or "undefined" in line]
        return (telling or lines or [self.describe()])[0][:300]

    def report(self) -> str:
        return f"{self.describe()}: {self.complaint()}" if self.stderr.strip() else self.describe()


def quote(command: Command) -> str:
    return shlex.join(map(str, command))


def run(command: Command, cwd: Path | None = None, cpu_seconds: int | None = None) -> Finished:
    """Runs `command`. Limiting processor time keeps results the same on a loaded machine."""
    if cpu_seconds is not None:
        command = ["prlimit", f"--cpu={cpu_seconds}:{cpu_seconds + 1}", "--core=0",
                   f"--fsize={LARGEST_OUTPUT_BYTES}", *command]
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout,
                                     stderr=stderr)
        except OSError as error:
            raise HarnessError(f"cannot run {command[0]}: {error.strerror}") from error
        watchdog = threading.Timer(WALL_CLOCK_LIMIT_SECONDS, child.kill)
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        watchdog.cancel()
        stdout.seek(0)
        stderr.seek(0)
        return Finished(child.returncode, stdout.read(), stderr.read().decode(errors="replace"),
                        usage.ru_utime + usage.ru_stime, wall_seconds)


def check(command: Command, cwd: Path | None = None) -> str:
    """Runs a command that has to succeed, and returns its standard output."""
    done = run(command, cwd)
    if done.status != 0:
        raise HarnessError(f"{quote(command)}: {done.describe()}\n{done.stderr[-2000:]}")
    return done.stdout.decode(errors="replace")


def processor_count() -> int:
    return len(os.sched_getaffinity(0))
