"""The speed table: each kind of work beside its peer, with the answers checked equal.

    python benchmarks/speed.py [PART ...] [--tables FOLDER]

The parts are engine, chains, relations, learning and scoring; by default all. With the folder of
the accuracy tables, `compact` is timed on adult too.
"""

import argparse
from importlib import import_module
from pathlib import Path

from timing import duration, heading, row

PARTS = ["engine", "chains", "relations", "learning", "scoring"]


def show(race):
    ratio = race.theirs / race.ours
    is_missed = race.goal is not None and ratio < race.goal
    shown = f"{ratio:.3g}"
    cells = duration(race.ours), race.peer, duration(race.theirs)
    row(race.work, *cells, f"**{shown}**" if is_missed else shown, race.goal or "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", default=PARTS)
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    heading("Work", "Ours", "Peer", "Its time", "Ratio", "Goal")
    for part in arguments.parts:
        for race in import_module(part).races():
            show(race)
    if arguments.tables:
        show(import_module("learning").race_on_adult(arguments.tables))


if __name__ == "__main__":
    main()
