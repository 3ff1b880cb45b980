"""The files that a folder stands for on the command line."""

import os
from pathlib import Path


def files_in(folder: str, suffixes: tuple[str, ...]) -> list[Path]:
    """At any depth, but not in hidden folders or virtual environments: those are not the user's."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            x for x in folders if x[0] != "." and not Path(parent, x, "pyvenv.cfg").exists()
        ]
        found += [Path(parent, x) for x in names if x[0] != "." and x.lower().endswith(suffixes)]
    return sorted(found)
