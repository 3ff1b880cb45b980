"""Timing, and the Markdown tables that the benchmarks print."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


def best(work, repeats=5):
    """The least time by the clock of several runs, in seconds, and the last run's result."""
    times = []
    for _ in range(repeats):
        result = None  # freeing the last run's result is no part of this run
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(arguments, folder, repeats=3, typed=""):
    """The least time of a whole Python process. It may end with 1, for something found."""
    # An installed package has its bytecode, so the first run may write it.
    environment = {x: y for x, y in os.environ.items() if x != "PYTHONDONTWRITEBYTECODE"}
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}

    def work():
        return subprocess.run([sys.executable, *map(str, arguments)], input=typed, **options)

    seconds, ran = best(work, repeats)
    if ran.returncode > 1 or "Traceback" in ran.stderr:
        raise SystemExit(ran.stderr)
    return seconds, ran.stdout


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def agree(what, ours, theirs):
    if ours != theirs:
        raise SystemExit(f"{what}: the answers differ, so the times mean nothing")


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}", flush=True)


def row(*cells):
    texts = (f"{cell:,.3g}" if isinstance(cell, float) and cell < 1000 else cell for cell in cells)
    texts = (f"{cell:,.0f}" if isinstance(cell, float | int) else cell for cell in texts)
    print(f"| {' | '.join(texts)} |", flush=True)


class Race(NamedTuple):
    """One row of the speed table. The times are in seconds."""

    work: str
    ours: float
    peer: str
    theirs: float
    goal: float | None = None  # the ratio that we aim for
