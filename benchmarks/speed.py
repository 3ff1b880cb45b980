"""The speed table: each kind of work beside its peer, with the answers checked equal.

    python benchmarks/speed.py [PART ...] [--tables FOLDER]

The parts are engine, chains, relations, learning and scoring; by default all. With the folder of
the accuracy tables, `compact` is timed on adult too.
"""

import argparse
import multiprocessing
import warnings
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


def run_part(part):
    warnings.simplefilter("ignore")
    if isinstance(part, Path):
        show(import_module("learning").race_on_adult(part))
        return
    for race in import_module(part).races():
        show(race)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", default=PARTS)
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    heading("Work", "Ours", "Peer", "Its time", "Ratio", "Goal")
    for part in [*arguments.parts, *filter(None, [arguments.tables])]:
        # A process each, so that none inherits another's heap.
        fresh = multiprocessing.get_context("spawn").Process(target=run_part, args=[part])
        fresh.start()
        fresh.join()
        if fresh.exitcode:
            raise SystemExit(fresh.exitcode)


if __name__ == "__main__":
    main()
