"""The speed of learning, beside scikit-learn, LightGBM and c50py. Part of `speed.py`.

Both sides learn from the same arrays. Our time runs from the table to the finished rules, checks
included. A model that is quicker but worse on held-out rows does not count.
"""

import sys

import numpy as np
import pandas as pd
from c50py import C5RulesClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from timing import Race, best

import expertshell

COLUMNS = 8
HELD_OUT = 50_000
ACCURACY_SLACK = 0.01


def generate(rows, seed):
    """Illustrative data: a noisy class of four columns, among continuous and whole-number ones."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, COLUMNS))
    x[:, 3] = rng.integers(18, 90, rows)
    x[:, 4] = rng.integers(0, 5, rows)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + (x[:, 3] > 60) - 0.4
    return x, signal + rng.normal(scale=0.5, size=rows) > 0


def as_table(x, y):
    return {f"x{column}": x[:, column] for column in range(COLUMNS)} | {"y": y}


def require_as_good(work, ours, theirs):
    if ours < theirs - ACCURACY_SLACK:
        sys.exit(f"{work}: we score {ours:.4f}, and the peer {theirs:.4f}")


def race(work, rows, options, peers, goal):
    (x, y), (x_test, y_test) = generate(rows, 0), generate(HELD_OUT, 1)
    table, repeats = as_table(x, y), 3 if rows > 10_000 else 15
    ours, kb = best(lambda: expertshell.learn(table, "y", **options), repeats)
    accuracy = np.mean(kb.predict(as_table(x_test, y_test)) == y_test)
    for name, peer in peers.items():
        theirs, _ = best(lambda peer=peer: peer.fit(x, y), repeats)
        require_as_good(work, accuracy, peer.score(x_test, y_test))
        yield Race(f"learning {work}, {rows:,} rows", ours, name, theirs, goal)


def races():
    for rows, leaves, goal in (230_000, 64, 5), (230_000, None, 5), (5000, 64, 1), (5000, None, 1):
        options = {"method": "cart", "prune": "none", "max_leaves": leaves}
        peers = {"scikit-learn": DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)}
        work = f"a tree of {leaves} leaves" if leaves else "a full tree"
        yield from race(work, rows, options, peers, goal)
    options = {"method": "voting", "trees": 20, "max_leaves": 16}
    forest = RandomForestClassifier(20, max_leaf_nodes=16, random_state=0, n_jobs=-1)
    boosting = LGBMClassifier(n_estimators=20, num_leaves=16, verbose=-1)
    peers = {"scikit-learn's forest, on all cores": forest, "LightGBM, on all cores": boosting}
    yield from race("20 voters of 16 rules", 230_000, options, peers, None)


def race_on_adult(folder):
    adult = pd.read_csv(folder / "adult.csv.gz", na_values="?")
    is_test = np.zeros(len(adult), bool)
    is_test[np.random.default_rng(0).permutation(len(adult))[::5]] = True
    training, test, target = adult[~is_test], adult[is_test], adult.columns[-1]
    ours, kb = best(lambda: expertshell.learn(training, target, "compact"), 3)
    theirs, peer = best(
        lambda: C5RulesClassifier().fit(training.drop(columns=target), training[target]), 1
    )
    accuracy = np.mean(kb.predict(test) == test[target])
    require_as_good("compact", accuracy, peer.score(test.drop(columns=target), test[target]))
    return Race("learning `compact` rules on adult", ours, "c50py", theirs)
