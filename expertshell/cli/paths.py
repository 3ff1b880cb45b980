"""The files that a command reads and writes."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from expertshell.files import PathLike
from expertshell.model.errors import FileError


def files_in(folder: str, suffixes: tuple[str, ...]) -> list[Path]:
    """At any depth, but not in hidden folders or virtual environments: those are not the user's."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            x for x in folders if x[0] != "." and not Path(parent, x, "pyvenv.cfg").exists()
        ]
        found += [Path(parent, x) for x in names if x[0] != "." and x.lower().endswith(suffixes)]
    return sorted(found)


def spare_sources(output: str | None, sources: Iterable[PathLike], facts: list[str] | None) -> None:
    """Refuse to write over what is being read. `facts` may name tables: `parent=TABLE`."""
    for source in [*sources, *(text.partition("=")[2] for text in facts or ())]:
        with suppress(OSError, ValueError):
            if output and Path(output).is_file() and Path(output).samefile(source):
                raise FileError(f"{output} is being read", "Write to another file.")
