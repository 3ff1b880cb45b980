"""How long `check`, `diff` and the smallest change take on learned rules.

    python benchmarks/checking.py

`check` is timed as a command in a new process, so Python's start, the reading of the file and
the loading of z3 all count. `diff` compares each base with a copy whose last conclusion but one
is another's; it and the smallest change have ten seconds each. The data are illustrative.
"""

import json
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import best, heading, process, row

import expertshell

COLUMNS = 10


def generate(rows, seed=0):
    """Numbers and choices, a class, and the number that the class was cut from."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, COLUMNS)).round(3)
    signal = x @ np.linspace(1, 0.3, COLUMNS) + x[:, 0] * x[:, 1] + rng.normal(size=rows)
    table = {f"x{column}": x[:, column] for column in range(COLUMNS)}
    for name in "x2", "x5":
        table[name] = np.array(list("abcd"))[np.digitize(table[name], [-1, 0, 1])]
    return table, np.array(["low", "mid", "high"])[np.digitize(signal, [-1, 1])], signal


def bases():
    table, classes, signal = generate(20_000)
    few = {name: column[:3000] for name, column in (table | {"y": classes}).items()}
    for leaves in 280, 2150:  # some leaves are merged, which leaves 200 and 2,000 rules or more
        yield "tree", expertshell.learn(table | {"y": classes}, "y", "id3", max_leaves=leaves)
    yield "compact list", expertshell.learn(few, "y", "compact")
    yield "model tree", expertshell.learn(table | {"y": signal}, "y", "model-tree")
    yield "TREPAN", expertshell.learn(few, "y", "trepan")
    yield "voters", expertshell.learn(few, "y", "voting")


def miscopied(kb):
    rules = list(kb.rules)
    other = next(rule for rule in rules if rule.conclusion != rules[-2].conclusion)
    rules[-2] = replace(rules[-2], conclusion=other.conclusion, support=other.support)
    return expertshell.KnowledgeBase(replace(kb.base, rules=tuple(rules)))


def change(kb):
    """To the next class, from the first of some fresh rows."""
    result = kb.run({name: column[0] for name, column in generate(1, seed=1)[0].items()})
    wanted = {"low": "mid", "mid": "high", "high": "low"}.get(result["y"])
    return result.smallest_change("y", wanted or round(result["y"]) + 2.0)


def main():
    warnings.simplefilter("ignore")
    heading("Base", "Rules", "`check`, s", "Findings", "Not analysed", "`diff`, s", "Change, s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "learned.rules"
        for name, kb in bases():
            kb.save(path)
            seconds, report = process(["-m", "expertshell", "check", path, "--json"], folder, 2)
            findings = json.loads(report)["findings"]
            doubts = sum(finding["kind"] == "not_analysed" for finding in findings)
            comparing, difference = best(lambda kb=kb: kb.diff(miscopied(kb), time_limit=10), 1)
            changing, smallest = best(lambda kb=kb: change(kb), 1)
            is_unsure = any(x.kind == "not_analysed" for x in difference.changes)
            row(
                *(name, len(kb.rules), seconds, len(findings) - doubts, doubts),
                f"{comparing:.2g}" + " (unfinished)" * is_unsure,
                f"{changing:.2g}" + " (unfinished)" * (smallest.status == "unsure"),
            )


if __name__ == "__main__":
    main()
