"""Held-out fidelity of TREPAN to a network, beside a plain tree; NeuroRule on Agrawal's function 2.

    python benchmarks/fidelity.py FOLDER [TABLE ... | agrawal]

FOLDER holds the tables, whose last column is the target. Every score of ours comes from a rule
file that was saved and loaded again. Times are by the clock, and include the oracle's answers.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import expertshell

FOLDS = 5
TABLES = ["vote", "heart", "credit-g", "splice"]
AGRAWAL_SEEDS = range(5)


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def folds(frame: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    fold = np.empty(len(frame), int)
    fold[np.random.default_rng(0).permutation(len(frame))] = np.arange(len(frame)) % FOLDS
    return [(frame[fold != k], frame[fold == k]) for k in range(FOLDS)]


def train_network(frame: pd.DataFrame) -> Pipeline:
    inputs = frame.iloc[:, :-1]
    numbers = list(inputs.select_dtypes("number"))
    categories = [name for name in inputs if name not in numbers]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
    )
    network = MLPClassifier((10,), alpha=1, max_iter=1000, random_state=0)
    return make_pipeline(encoder, network).fit(inputs, frame.iloc[:, -1])


def extract(frame: pd.DataFrame, **options: object) -> tuple[expertshell.KnowledgeBase, float]:
    start = time.perf_counter()
    kb = expertshell.learn(frame, frame.columns[-1], **options)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as scratch:
        kb.save(Path(scratch, "extracted.rules"))
        return expertshell.load(Path(scratch, "extracted.rules")), seconds


def trepan_figures(training: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    network = train_network(training)
    said = network.predict(test.iloc[:, :-1])
    seen, unseen = (network[:-1].transform(x.iloc[:, :-1]) for x in (training, test))
    tree = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0)
    tree.fit(seen, network[-1].predict(seen))
    kb, seconds = extract(training, method="trepan", oracle=network)
    fidelities = [np.mean(x == said) for x in (tree.predict(unseen), kb.predict(test))]
    return [*fidelities, len(kb.rules) - 1, kb.condition_count, seconds]


def report_trepan(folder: Path, names: list[str]) -> None:
    print("| Table | 16-leaf tree | TREPAN | Tests | Conditions | Slowest fit, s |")
    print("|---|--:|--:|--:|--:|--:|")
    line, means = "| {} | {:.3f} | {:.3f} | {:.1f} | {:.0f} | {:.1f} |", []
    for name in names:
        figures = np.array([trepan_figures(*x) for x in folds(read(folder / f"{name}.csv"))])
        means.append([*figures.mean(axis=0)[:-1], figures[:, -1].max()])
        print(line.format(name, *means[-1]), flush=True)
    print(line.format("**all**", *np.mean(means, axis=0)[:-1], np.max(means, axis=0)[-1]), "\n")


def agrawal(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Function 2 of Agrawal, Imielinski and Swami (1993): only age and salary matter."""
    salary, age = rng.uniform(20_000, 150_000, rows), rng.integers(20, 81, rows)
    zipcode = rng.integers(1, 10, rows)
    least = np.select([age < 40, age < 60], [50_000, 75_000], 25_000)
    return pd.DataFrame(
        {
            "salary": salary,
            "commission": np.where(salary >= 75_000, 0, rng.uniform(10_000, 75_000, rows)),
            "age": age,
            "elevel": rng.integers(0, 5, rows),
            "car": rng.integers(1, 21, rows),
            "zipcode": zipcode,
            "hvalue": zipcode * rng.uniform(50_000, 150_000, rows),
            "hyears": rng.integers(1, 31, rows),
            "loan": rng.uniform(0, 500_000, rows),
            "group": np.where((least <= salary) & (salary <= least + 50_000), "A", "B"),
        }
    )


def report_neurorule() -> None:
    print(
        "| Seed | NeuroRule, 10,000 fresh rows | Rules | Inputs | Fit, s |\n|---|--:|--:|---|--:|"
    )
    for seed in AGRAWAL_SEEDS:
        rng = np.random.default_rng(seed)
        kb, seconds = extract(agrawal(1000, rng), method="neurorule")
        fresh = agrawal(10_000, rng)
        accuracy, inputs = np.mean(kb.predict(fresh) == fresh["group"]), ", ".join(kb.inputs)
        print(f"| {seed} | {accuracy:.3f} | {len(kb.rules)} | {inputs} | {seconds:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[*TABLES, "agrawal"])
    arguments = parser.parse_args()
    tables = [name for name in arguments.names if name != "agrawal"]
    if absent := [x for x in tables if not (arguments.folder / f"{x}.csv").is_file()]:
        parser.error(f"{arguments.folder} has no {absent[0]}.csv")
    warnings.simplefilter("ignore", expertshell.Notice)
    if tables:
        report_trepan(arguments.folder, tables)
    if "agrawal" in arguments.names:
        report_neurorule()


if __name__ == "__main__":
    main()
