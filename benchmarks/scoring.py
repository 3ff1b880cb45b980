"""`expertshell predict`, CSV to CSV, beside pandas and scikit-learn. Part of `speed.py`.

Each is a whole process, timed by the wall clock: it starts, loads its model, reads the table and
writes it with the predictions. The rules are the leaves of the script's tree. We also check every
cell, defuse formulas, and write each row's status and deciding rule.
"""

import pickle
import tempfile
from pathlib import Path

import polars as pl
from engine import NAMES, ROWS, generate, leaves, our_text, trees
from timing import Race, agree, process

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


def races():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pl.DataFrame(generate(ROWS, 2)[0].round(4), NAMES).write_csv(folder / "in.csv")
        for size, tree in trees().items():
            (folder / "tree.pickle").write_bytes(pickle.dumps(tree))
            (folder / "tree.rules").write_text(our_text(leaves(tree)))
            ours, theirs = (process(x, folder, 2)[0] for x in (OURS, ["-c", PEER]))
            written = (pl.read_csv(folder / f"{x}.csv")[[*NAMES, "y"]] for x in ("ours", "theirs"))
            agree("predict", *(frame.hash_rows().to_list() for frame in written))
            work = f"a million rows from CSV to CSV, {size:,} rules"
            yield Race(work, ours, "pandas and scikit-learn", theirs, 2)
