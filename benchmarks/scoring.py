"""`expertshell predict`, CSV to CSV, beside a script of pandas and scikit-learn.

    python benchmarks/scoring.py

Each is a whole process, timed by the wall clock: it starts, loads its model, reads the table and
writes it with the predictions. The rules are the leaves of the script's tree. We also check every
cell, defuse formulas, and write each row's status and deciding rule.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from engine import NAMES, ROWS, SIZES, generate, leaves, our_text
from sklearn.tree import DecisionTreeClassifier
from timing import agree, heading, row

PEER = """
import pickle
import pandas as pd

with open("tree.pickle", "rb") as file:
    tree = pickle.load(file)
table = pd.read_csv("in.csv")
table["y"] = tree.predict(table.to_numpy())
table.to_csv("theirs.csv", index=False)
"""
OURS = ["-m", "expertshell", "predict", "tree.rules", "in.csv", "-o", "ours.csv"]


def wall_clock(arguments, folder, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    x, y = generate(100_000, 0)
    heading(f"CSV to CSV, {ROWS:,} rows, rules", "Ours, s", "pandas and scikit-learn", "Ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pl.DataFrame(generate(ROWS, 2)[0].round(4), NAMES).write_csv(folder / "in.csv")
        for size in SIZES:
            tree = DecisionTreeClassifier(max_leaf_nodes=size, random_state=0).fit(x, y)
            (folder / "tree.pickle").write_bytes(pickle.dumps(tree))
            (folder / "tree.rules").write_text(our_text(leaves(tree)))
            ours, theirs = wall_clock(OURS, folder), wall_clock(["-c", PEER], folder)
            written = (pl.read_csv(folder / f"{x}.csv")[[*NAMES, "y"]] for x in ("ours", "theirs"))
            agree("predict", *(frame.rows() for frame in written))
            row(size, ours, theirs, theirs / ours)


if __name__ == "__main__":
    main()
