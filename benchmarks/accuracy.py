"""Cross-validated accuracy and size of each method, beside the peers' recorded figures.

    python benchmarks/accuracy.py FOLDER [METHOD or TABLE ...]

FOLDER holds the tables, whose last column is the target, and peers.csv. Every score comes from
a rule file that was saved and loaded again.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

import expertshell
from expertshell.learners import METHODS
from expertshell.tables import Table, encode, infer_choice, infer_domain, read_table

FOLDS = 5
ONE_FOLD_ONLY = {"adult"}
NUMERIC_TARGETS = {"abalone", "auto-mpg"}


class Figures(NamedTuple):
    score: float
    rules: float
    conditions: float


def mean(figures: list[Figures]) -> Figures:
    return Figures(*np.mean(figures, axis=0))


def score(predicted: np.ndarray, test: Table, is_numeric: bool) -> float:
    """R² or accuracy. A row left without an answer is wrong."""
    target = test.names[-1]
    if is_numeric:
        truth = encode(test, target, infer_domain(test, target)).data
        return float(1 - np.mean((predicted.astype(float) - truth) ** 2) / truth.var())
    column = encode(test, target, infer_choice(test, target))
    return float(np.mean([column.labels[code] for code in column.data] == predicted.astype(object)))


def cross_validate(name: str, table: Table, method: str, scratch: Path) -> Figures:
    fold = np.empty(len(table), int)
    fold[np.random.default_rng(0).permutation(len(table))] = np.arange(len(table)) % FOLDS
    figures = []
    for held_out in range(1 if name in ONE_FOLD_ONLY else FOLDS):
        training, test = (
            table.take(np.flatnonzero(x)) for x in (fold != held_out, fold == held_out)
        )
        path = scratch / f"{name}-{method}-{held_out}.rules"
        expertshell.learn(training, target=table.names[-1], method=method).save(path)
        kb = expertshell.load(path)
        accuracy = score(kb.predict(test), test, name in NUMERIC_TARGETS)
        figures.append(Figures(accuracy, len(kb.rules), kb.condition_count))
    return mean(figures)


def read_peers(folder: Path) -> dict[str, dict[str, Figures]]:
    peers: dict[str, dict[str, Figures]] = defaultdict(dict)
    with (folder / "peers.csv").open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream):
            peers[row["peer"]][row["dataset"]] = Figures(*(float(row[x]) for x in Figures._fields))
    return peers


def print_row(*cells: str | Figures) -> None:
    texts = [
        f"{x.score:.4f} | {x.rules:,.1f} | {x.conditions:,.1f}" if isinstance(x, Figures) else x
        for x in cells
    ]
    print(f"| {' | '.join(texts)} |", flush=True)


def report(folder: Path, paths: dict[str, Path], methods: list[str], measure: str) -> None:
    tables = {name: read_table(path) for name, path in paths.items()}
    print(f"| Learner | Table | {measure} | Rules | Conditions |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for method in methods:
            figures = []
            for name, table in tables.items():
                figures.append(cross_validate(name, table, method, Path(scratch)))
                print_row(method, name, figures[-1])
            print_row(f"**{method}**", "**mean**", mean(figures))
    for peer, recorded in read_peers(folder).items():
        if recorded.keys() >= tables.keys():
            print_row(peer, "mean", mean([recorded[name] for name in tables]))
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="methods and tables; by default, all")
    arguments = parser.parse_args()
    folder, names = arguments.folder, arguments.names
    if not (folder / "peers.csv").is_file():
        parser.error(f"{folder} has no peers.csv")
    paths = {path.name.split(".")[0]: path for path in sorted(folder.glob("*.csv*"))}
    del paths["peers"]
    if strays := [name for name in names if name not in paths and name not in METHODS]:
        parser.error(f"neither a method nor a table: {', '.join(strays)}")
    methods = [name for name in METHODS if name in names] or list(METHODS)
    tables = [name for name in paths if name in names] or list(paths)
    for task, measure in (("classes", "Accuracy"), ("numbers", "R²")):
        chosen = {x: paths[x] for x in tables if (x in NUMERIC_TARGETS) == (task == "numbers")}
        able = [method for method in methods if METHODS[method].task in (task, None)]
        if chosen and able:
            report(folder, chosen, able, measure)


if __name__ == "__main__":
    main()
