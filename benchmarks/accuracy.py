"""Cross-validated accuracy and size of each method, beside the peers' recorded figures.

    python benchmarks/accuracy.py FOLDER [METHOD or TABLE ...]

FOLDER holds the tables, whose last column is the target, and peers.csv. Every score comes from
a rule file that was saved and loaded again.
"""

import argparse
import csv
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import expertshell
from expertshell.learners import METHODS, rank_loss
from expertshell.tables import Table, encode, infer_choice, infer_domain, read_table

USUAL = ["compact", "voting", "cart", "c45", "id3", "model-tree", "fragment"]
FOLDS = 5
ONE_FOLD_ONLY = {"adult"}
NUMERIC_TARGETS = {"abalone", "auto-mpg"}
RANKED = "bank"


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


def lambda_of(kb: expertshell.KnowledgeBase, test: Table) -> float:
    """The rank loss Λ of the scores for the rarer of two classes."""
    target = test.names[-1]
    column = encode(test, target, infer_choice(test, target))
    rare = np.bincount(column.data).argmin()
    scores = kb.score(test, scores=True)[f"{target}_score_{column.labels[rare]}"]
    return rank_loss(column.data == rare, scores)


def folds(name: str, table: Table) -> Iterator[tuple[Table, Table]]:
    """Each fold's training and test rows."""
    fold = np.empty(len(table), int)
    fold[np.random.default_rng(0).permutation(len(table))] = np.arange(len(table)) % FOLDS
    for held_out in range(1 if name in ONE_FOLD_ONLY else FOLDS):
        yield (
            table.take(np.flatnonzero(fold != held_out)),
            table.take(np.flatnonzero(fold == held_out)),
        )


def learn_and_reload(table: Table, method: str, **options: Any) -> expertshell.KnowledgeBase:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "learned.rules")
        expertshell.learn(table, target=table.names[-1], method=method, **options).save(path)
        return expertshell.load(path)


def cross_validate(name: str, table: Table, method: str) -> tuple[Figures, float | None]:
    """And Λ, for the table that is ranked."""
    figures, losses = [], []
    for training, test in folds(name, table):
        kb = learn_and_reload(training, method)
        accuracy = score(kb.predict(test), test, name in NUMERIC_TARGETS)
        figures.append(Figures(accuracy, len(kb.rules), kb.condition_count))
        losses += [lambda_of(kb, test)] if name == RANKED else []
    return mean(figures), float(np.mean(losses)) if losses else None


def table_paths(folder: Path) -> dict[str, Path]:
    paths = {path.name.split(".")[0]: path for path in sorted(folder.glob("*.csv*"))}
    return {name: path for name, path in paths.items() if name != "peers"}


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
    rankings = []
    for method in methods:
        figures = []
        for name, table in tables.items():
            found, loss = cross_validate(name, table, method)
            figures.append(found)
            rankings += [f"{method} {loss:.4f}"] if loss else []
            print_row(method, name, found)
        print_row(f"**{method}**", "**mean**", mean(figures))
    for peer, recorded in read_peers(folder).items():
        if recorded.keys() >= tables.keys():
            print_row(peer, "mean", mean([recorded[name] for name in tables]))
    print(f"\nΛ on {RANKED}: {', '.join(rankings)}\n" if rankings else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "names", nargs="*", help=f"methods and tables; by default {', '.join(USUAL)} on all"
    )
    arguments = parser.parse_args()
    folder, names = arguments.folder, arguments.names
    if not (folder / "peers.csv").is_file():
        parser.error(f"{folder} has no peers.csv")
    paths = table_paths(folder)
    warnings.simplefilter("ignore", expertshell.Notice)
    if strays := [name for name in names if name not in paths and name not in METHODS]:
        parser.error(f"neither a method nor a table: {', '.join(strays)}")
    methods = [name for name in METHODS if name in names] or USUAL
    tables = [name for name in paths if name in names] or list(paths)
    for task, measure in (("classes", "Accuracy"), ("numbers", "R²")):
        chosen = {x: paths[x] for x in tables if (x in NUMERIC_TARGETS) == (task == "numbers")}
        able = [method for method in methods if METHODS[method].task in (task, None)]
        if chosen and able:
            report(folder, chosen, able, measure)


if __name__ == "__main__":
    main()
