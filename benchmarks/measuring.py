"""Timing a process, and the table of results. Peak memory needs Linux or macOS."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

HEADER = (
    "| Work | Input | Interface | Seconds | CPU seconds | Peak MB | Baseline | Its seconds | Times as fast |\n"
    "|---|---|---|--:|--:|--:|---|--:|--:|"
)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float | None = None
    megabytes: float | None = None
    printed: str = ""


class Row(NamedTuple):
    work: str
    input: str
    interface: str
    cost: Cost
    baseline: tuple[str, Cost] | None = None

    def __str__(self) -> str:
        seconds, cpu_seconds, megabytes, _ = self.cost
        cells = [self.work, self.input, self.interface, _figure(seconds), _figure(cpu_seconds), _figure(megabytes)]
        if self.baseline:
            name, theirs = self.baseline
            cells += [name, _figure(theirs.seconds), f"{theirs.seconds / seconds:.2f}"]
        return f"| {' | '.join(cells + [''] * (9 - len(cells)))} |"


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def process(*command: object) -> Cost:
    """From start to exit. Peak memory is that of the largest process, and is never below this one's own."""
    words = [str(word) for word in command]
    with TemporaryFile() as output, TemporaryFile() as errors:
        began = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise SystemExit(f"{shlex.join(words)} failed:\n{errors.read().decode(errors='replace')}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read().decode(errors="replace"))


def call(name: str, repeats: int, *arguments: object) -> Cost:
    """One of calls.py's functions, in a process of its own. The times leave out imports and loading."""
    whole = process(sys.executable, Path(__file__).with_name("calls.py"), name, repeats, *arguments)
    seconds, cpu_seconds = json.loads(whole.printed.splitlines()[-1])
    return Cost(seconds, cpu_seconds, whole.megabytes)


def outside(name: str, given: str | None) -> tuple[str, Cost] | None:
    """Another project's time: a number of seconds, or a command to time now."""
    if given is None:
        return None
    try:
        return name, Cost(float(given))
    except ValueError:
        return name, process("sh", "-c", given)
