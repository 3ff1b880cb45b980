"""Plain output, in which a user's text cannot act on the terminal."""

import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from expertshell.model.errors import Notice

# Control characters, and those that reverse the direction of the text around them.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", str(text))


def say(text: object = "") -> None:
    """A result, on standard output. A failure to write it must not wait until Python exits."""
    print(printable(text), flush=True)


def tell(text: object) -> None:
    """A remark or an error, on standard error."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def tell_notes(notes: Iterable[object]) -> None:
    for note in notes:
        tell(f"note: {note}")


@contextmanager
def telling_notices() -> Iterator[None]:
    """Show the library's warnings as plain notes."""

    def show(message: Warning | str, *_: Any) -> None:
        tell(f"note: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal, a bar that appears once the work has taken a while, and then goes."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task, start = bar.add_task(label), time.monotonic()

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() - start > 0.5:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
