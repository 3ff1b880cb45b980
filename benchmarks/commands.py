"""What a user waits for: each command as a whole process, on a small and a large input.

    python benchmarks/commands.py

The small input is the bundled wine table and its rules. The large one is a tree of about 2,000
rules, and the 20,000 generated rows that it was learned from.
"""

import multiprocessing
import random
import resource
import sys
import tempfile
import time
import warnings
from pathlib import Path

import polars as pl
from checking import generate
from timing import best, duration, heading, process, row

import expertshell

COMMANDS = [
    "run KB",
    "consult KB",
    "predict KB TABLE -o scored.csv",
    "learn TABLE --target TARGET --method cart",
    "learn TABLE --target TARGET",
    "evaluate KB TABLE",
    "diff KB KB",
    "fmt KB --check",
    "show KB --to svg",
    "report KB TABLE -o report.html --force",
    "export KB --to sql",
    "export KB --to python --verify TABLE",
]


def time_commands(folder, large):
    expertshell.learn("wine", "cultivar").save(folder / "small.rules")
    large.save(folder / "large.rules")
    inputs = [
        {"KB": "small.rules", "TABLE": "wine", "TARGET": "cultivar"},
        {"KB": "large.rules", "TABLE": "large.csv", "TARGET": "y"},
    ]
    heading("Command", "Small", "Large")
    for command in COMMANDS:
        lines = ([names.get(word, word) for word in command.split()] for names in inputs)
        times = (process(["-m", "expertshell", *x], folder, 2, "?\nwhy\n" * 3) for x in lines)
        row(f"`{command}`", *(duration(seconds) for seconds, _ in times))


def time_questions(kb):
    """From an answer to the next question; the first question of each consultation counts too."""
    rng, times = random.Random(0), []
    kb.run({})
    for _ in range(20):
        start, talk = time.perf_counter(), kb.consult()
        while question := talk.next_question():
            times.append(time.perf_counter() - start)
            start = time.perf_counter()
            talk.answer(question.attribute, rng.choice(question.choices or [rng.gauss()]))
    mean, slowest = duration(sum(times) / len(times)), duration(max(times))
    print(f"\nThe next question takes {mean}, and at most {slowest}.")


def learn_a_million():
    """Seconds, and the peak megabytes of the whole process: Python and the table included."""
    table, classes, _ = generate(1_000_000)
    seconds, _ = best(lambda: expertshell.learn(table | {"y": classes}, "y", "c45"), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    warnings.simplefilter("ignore")
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        seconds, peak = fresh.apply(learn_a_million)
    print(f"`c45` learns from a million rows in {duration(seconds)}, in {peak:.0f} MB.")
    table, classes, _ = generate(20_000)
    table |= {"y": classes}
    large = expertshell.learn(table, "y", "id3", max_leaves=2150)
    time_questions(large)
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(table).write_csv(Path(folder, "large.csv"))
        time_commands(Path(folder), large)


if __name__ == "__main__":
    main()
