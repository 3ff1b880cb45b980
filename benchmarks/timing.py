"""Timing, and the Markdown tables that the benchmarks print."""

import time
from typing import NamedTuple


def best(work, repeats=5):
    """The least processor time of several runs, in seconds, and the last run's result."""
    times = []
    for _ in range(repeats):
        result = None  # freeing the last run's result is no part of this run
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def agree(what, ours, theirs):
    if ours != theirs:
        raise SystemExit(f"{what}: the answers differ, so the times mean nothing")


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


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
