"""What ends an analysis early: its time limit, or the user."""

import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import FrameType

from expertshell.model.errors import InputError
from expertshell.model.values import show


class UnsureError(Exception):
    """A question that was not answered. Its text says why."""


class Clock:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise InputError(f"the time limit is {show(seconds)}", "Give seconds, above 0.")
        self._seconds = seconds
        self._end = time.monotonic() + seconds
        self._is_interrupted = False
        self.worker = ThreadPoolExecutor(1)  # for the solver

    def require(self) -> float:
        """The seconds that are left."""
        self.heed_interrupt()
        if (left := self._end - time.monotonic()) <= 0:
            raise UnsureError(f"the time limit of {show(float(self._seconds))} s ran out")
        return left

    @contextmanager
    def running(self) -> Iterator[Clock]:
        """Ctrl-C is put off while a library runs: raised in z3's destructors, it is lost."""
        is_main = threading.current_thread() is threading.main_thread()
        with ExitStack() as stack:
            stack.enter_context(self.worker)
            if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                usual = signal.signal(signal.SIGINT, self._interrupt)
                stack.callback(signal.signal, signal.SIGINT, usual)
            yield self
        self.heed_interrupt()

    def heed_interrupt(self) -> None:
        if self._is_interrupted:
            raise KeyboardInterrupt

    def _interrupt(self, _number: int, frame: FrameType | None) -> None:
        self._is_interrupted = True
        if frame and frame.f_globals.get("__name__", "").startswith("expertshell."):
            raise KeyboardInterrupt
