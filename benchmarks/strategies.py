"""The strategies of voting trees at 1, 3, 6, 10 and 20 trees: on the training rows, and held out.

    python benchmarks/strategies.py FOLDER

FOLDER is as for accuracy.py. The tables of classes are those with two, to which every strategy
applies. Numbers are learned with constant leaves, so that the strategy is all that differs.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import NUMERIC_TARGETS, RANKED, folds, lambda_of, learn_and_reload, score, table_paths

import expertshell
from expertshell import KnowledgeBase
from expertshell.learners.options import STRATEGIES
from expertshell.tables import Table, read_table

SIZES = (1, 3, 6, 10, 20)
TWO_CLASSES = ("credit-g", "heart", "tic-tac-toe", "vote")

Measure = Callable[[KnowledgeBase, Table], float]


def first_trees(kb: KnowledgeBase, count: int) -> KnowledgeBase:
    voters = kb.base.voters[:count]
    names = {voter.name for voter in voters}
    rules = tuple(rule for rule in kb.rules if rule.voter in names)
    return KnowledgeBase(replace(kb.base, rules=rules, voters=voters))


def curve(name: str, table: Table, measure: Measure, **options: Any) -> np.ndarray:
    """Size by (training, test), averaged over the folds."""
    figures = []
    for parts in folds(name, table):
        kb = learn_and_reload(parts[0], "voting", trees=SIZES[-1], max_leaves=16, **options)
        votes = [first_trees(kb, size) for size in SIZES]
        figures.append([[measure(vote, part) for part in parts] for vote in votes])
    return np.mean(figures, axis=0)


def report(title: str, paths: dict[str, Path], measure: Measure, **options: Any) -> None:
    tables = {name: read_table(path) for name, path in paths.items()}
    print(f"\n| {title} | {' | '.join(map(str, SIZES))} |\n|---|{'--:|' * len(SIZES)}")
    for strategy in (*STRATEGIES, None):
        curves = [curve(*x, measure, strategy=strategy, **options) for x in tables.items()]
        cells = [f"{training:.3f} / {test:.3f}" for training, test in np.mean(curves, axis=0)]
        print(f"| {strategy or 'default mix'} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    paths = table_paths(parser.parse_args().folder)
    if absent := {*TWO_CLASSES, RANKED, *NUMERIC_TARGETS} - paths.keys():
        parser.error(f"the folder lacks {', '.join(sorted(absent))}")
    warnings.simplefilter("ignore", expertshell.Notice)
    classes, numbers = ({x: paths[x] for x in names} for names in (TWO_CLASSES, NUMERIC_TARGETS))
    report("Accuracy", classes, lambda kb, x: score(kb.predict(x), x, False))
    report("Λ", {RANKED: paths[RANKED]}, lambda_of, loss="ranking")
    report("R²", numbers, lambda kb, x: score(kb.predict(x), x, True), max_terms=0)


if __name__ == "__main__":
    main()
