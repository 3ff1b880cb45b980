"""The speed of learning one tree beside scikit-learn's, and the memory for a million rows.

    python benchmarks/learning.py [--compact FOLDER]

Both sides grow an unpruned Gini tree from the same arrays. Our time runs from the table to the
finished rules, checks included. Each time is the best of several, in seconds of processor time.

With --compact, that method is timed instead: on the table adult in FOLDER, beside c50py's rules,
and on 1,000 rows.
"""

import argparse
import multiprocessing
import resource
import sys
from pathlib import Path
from typing import Any

import numpy as np
from timing import best

import expertshell

COLUMNS = 8
HELD_OUT = 50_000
ACCURACY_SLACK = 0.01  # a faster tree that is worse by more than this does not count


def generate(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Illustrative data: a noisy class of four columns, among continuous and whole-number ones."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, COLUMNS))
    x[:, 3] = rng.integers(18, 90, rows)
    x[:, 4] = rng.integers(0, 5, rows)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + (x[:, 3] > 60) - 0.4
    return x, signal + rng.normal(scale=0.5, size=rows) > 0


def as_table(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{column}": x[:, column] for column in range(COLUMNS)} | {"y": y}


def compare(rows: int, leaves: int | None, repeats: int) -> None:
    from sklearn.tree import DecisionTreeClassifier

    (x, y), (x_test, y_test) = generate(rows, 0), generate(HELD_OUT, 1)
    table, peer = as_table(x, y), DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    ours, kb = best(
        lambda: expertshell.learn(
            table, target="y", method="cart", prune="none", max_leaves=leaves
        ),
        repeats,
    )
    theirs, _ = best(lambda: peer.fit(x, y), repeats)
    accuracy = np.mean(kb.predict(as_table(x_test, y_test)) == y_test)
    peer_accuracy = peer.score(x_test, y_test)
    if accuracy < peer_accuracy - ACCURACY_SLACK:
        sys.exit(f"on {rows:,} rows we score {accuracy:.4f}, and scikit-learn {peer_accuracy:.4f}")
    print(
        f"| {rows:,} | {leaves or 'any'} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.2f} "
        f"| {accuracy:.4f} | {peer_accuracy:.4f} |"
    )


def compare_voting(rows: int, trees: int, leaves: int) -> None:
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestClassifier

    (x, y), (x_test, y_test) = generate(rows, 0), generate(HELD_OUT, 1)
    table = as_table(x, y)
    ours, kb = best(
        lambda: expertshell.learn(table, "y", "voting", trees=trees, max_leaves=leaves), 3
    )
    accuracy = np.mean(kb.predict(as_table(x_test, y_test)) == y_test)
    print(f"\n| {trees} trees of {leaves} leaves, {rows:,} rows | Seconds | Ratio | Accuracy |")
    print(f"|---|--:|--:|--:|\n| voting | {ours:.3f} | | {accuracy:.4f} |")
    peers = {
        "scikit-learn's forest": RandomForestClassifier(
            trees, max_leaf_nodes=leaves, random_state=0
        ),
        "LightGBM": LGBMClassifier(n_estimators=trees, num_leaves=leaves, n_jobs=1, verbose=-1),
    }
    for name, peer in peers.items():
        theirs, _ = best(lambda peer=peer: peer.fit(x, y), 3)
        peer_accuracy = peer.score(x_test, y_test)
        if accuracy < peer_accuracy - ACCURACY_SLACK:
            sys.exit(f"voting scores {accuracy:.4f}, and {name} {peer_accuracy:.4f}")
        print(f"| {name} | {theirs:.3f} | {theirs / ours:.2f} | {peer_accuracy:.4f} |")


def compare_compact(folder: Path) -> None:
    import pandas as pd
    from c50py import C5RulesClassifier

    adult = pd.read_csv(folder / "adult.csv.gz", na_values="?")
    is_test = np.zeros(len(adult), bool)
    is_test[np.random.default_rng(0).permutation(len(adult))[::5]] = True
    training, test, target = adult[~is_test], adult[is_test], adult.columns[-1]
    ours, kb = best(lambda: expertshell.learn(training, target, "compact"), 3)
    theirs, peer = best(
        lambda: C5RulesClassifier().fit(training.drop(columns=target), training[target]), 1
    )
    accuracy = np.mean(kb.predict(test) == test[target])
    peer_accuracy = peer.score(test.drop(columns=target), test[target])
    if accuracy < peer_accuracy - ACCURACY_SLACK:
        sys.exit(f"compact scores {accuracy:.4f}, and c50py {peer_accuracy:.4f}")
    print("| Rule lists | Seconds | Ratio | Accuracy |\n|---|--:|--:|--:|")
    print(f"| compact, adult | {ours:.2f} | | {accuracy:.4f} |")
    print(f"| c50py, adult | {theirs:.2f} | {theirs / ours:.2f} | {peer_accuracy:.4f} |")
    small = {
        "credit-g": pd.read_csv(folder / "credit-g.csv"),
        "generated": as_table(*generate(1000, 0)),
    }
    for name, table in small.items():
        seconds, _ = best(lambda x=table: expertshell.learn(x, list(x)[-1], "compact"), 3)
        print(f"| compact, 1,000 rows: {name} | {seconds:.2f} | | |")


def learn_a_million(options: dict[str, Any]) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the whole process: Python and the table included."""
    table = as_table(*generate(1_000_000, 0))
    seconds, _ = best(lambda: expertshell.learn(table, target="y", **options), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--compact", type=Path, metavar="FOLDER")
    if folder := parser.parse_args().compact:
        compare_compact(folder)
        return
    print("| A million rows | Seconds | Peak MB |\n|---|--:|--:|")
    for options in ({"method": "cart", "prune": "none", "max_leaves": 64}, {"method": "c45"}):
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            seconds, peak = fresh.apply(learn_a_million, [options])
        print(
            f"| {', '.join(f'{k}={v}' for k, v in options.items())} | {seconds:.2f} | {peak:.0f} |"
        )
    print("\n| Rows | Leaves | Ours | scikit-learn | Ratio | Our accuracy | Its accuracy |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    compare(230_000, 64, repeats=3)
    compare(5_000, 64, repeats=9)
    compare(5_000, None, repeats=9)
    compare_voting(230_000, trees=20, leaves=16)


if __name__ == "__main__":
    main()
