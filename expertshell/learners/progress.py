"""Telling a caller how far long work has come."""

from collections.abc import Callable

type Progress = Callable[[int, int], None]  # is given how much is done, and of how much

WHOLE = 100


class Meter:
    """Reports work of several equal steps in whole percents, and never goes back."""

    def __init__(self, progress: Progress | None = None, steps: int = 1) -> None:
        self.progress = progress
        self.steps = steps
        self.done = 0
        self.shown = -1

    def show(self, share_of_step: float) -> None:
        self._report(min(int(WHOLE * (self.done + max(share_of_step, 0)) / self.steps), WHOLE - 1))

    def step(self) -> None:
        self.done += 1
        self.show(0)

    def finish(self) -> None:
        self._report(WHOLE)

    def _report(self, percent: int) -> None:
        if self.progress and percent > self.shown:
            self.shown = percent
            self.progress(percent, WHOLE)
