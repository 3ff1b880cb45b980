"""Textbook and generated tables, and short ways to learn from them."""

import numpy as np

import expertshell
from expertshell.language.printer import Printer
from expertshell.learners import learn


def columns(text):
    names, *rows = (line.split() for line in text.strip().splitlines())
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


# Russell and Norvig, Artificial Intelligence: A Modern Approach.
RESTAURANT = columns("""
    Alternate Bar FriSat Hungry Patrons Price Raining Reservation Type WaitEstimate WillWait
    yes no  no  yes Some $$$ no  yes French  0-10  yes
    yes no  no  yes Full $   no  no  Thai    30-60 no
    no  yes no  no  Some $   no  no  Burger  0-10  yes
    yes no  yes yes Full $   no  no  Thai    10-30 yes
    yes no  yes no  Full $$$ no  yes French  >60   no
    no  yes no  yes Some $$  yes yes Italian 0-10  yes
    no  yes no  no  None $   yes no  Burger  0-10  no
    no  no  no  yes Some $$  yes yes Thai    0-10  yes
    no  yes yes no  Full $   yes no  Burger  >60   no
    yes yes yes yes Full $$$ no  yes Italian 10-30 no
    no  no  no  no  None $   no  no  Thai    0-10  no
    yes yes yes yes Full $   no  no  Burger  30-60 yes
""")

CREDIT = {
    "age": [30, 42, 46, 55, 35, 22, 28],
    "sex": ["M", "F", "M", "M", "M", "F", "M"],
    "income": [18000, 12000, 58000, 22500, 36000, 30000, 25000],
    "education": ["higher", "higher", "higher", "secondary", "higher", "higher", "vocational"],
    "convicted": ["no", "no", "no", "yes", "no", "no", "no"],
    "credit": ["yes", "no", "yes", "no", "yes", "no", "yes"],
}

# Quinlan, Induction of Decision Trees.
WEATHER = columns("""
    outlook temperature humidity windy play
    sunny    hot  high   no  no
    sunny    hot  high   yes no
    overcast hot  high   no  yes
    rain     mild high   no  yes
    rain     cool normal no  yes
    rain     cool normal yes no
    overcast cool normal yes yes
    sunny    mild high   no  no
    sunny    cool normal no  yes
    rain     mild normal no  yes
    sunny    mild normal yes yes
    overcast mild high   yes yes
    overcast hot  normal no  yes
    rain     mild high   yes no
""")


def mixed(rows, seed, gaps=0.0, noise=0.1):
    """Numbers and categories, with a class `y` and a number `z` that depend on both."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=rows), rng.integers(0, 20, rows) * 1.0, rng.uniform(size=rows)
    colour = rng.choice(list("rgbkwmc"), rows).astype(object)
    shape = rng.choice(["round", "flat", "long"], rows).astype(object)
    y = np.where(a > 0.3, "high", np.where(np.isin(colour, list("rg")) & (b > 5), "mid", "low"))
    y = np.where(rng.random(rows) < noise, rng.choice(["high", "mid", "low"], rows), y)
    z = np.where(shape == "flat", 3 * a, 10 - b / 4) + rng.normal(scale=noise, size=rows)
    for column, gap in (a, np.nan), (b, np.nan), (colour, None), (shape, None):
        column[rng.random(rows) < gaps] = gap
    return {"a": a, "b": b, "c": c, "colour": colour, "shape": shape, "y": y, "z": z}


def without(table, *names):
    return {name: column for name, column in table.items() if name not in names}


def fit(table, target, method=None, **options):
    return expertshell.KnowledgeBase(learn(table, target, method, **options).base)


def rules(table, target, method=None, **options):
    base = learn(table, target, method, **options).base
    return [Printer(base).rule(rule) for rule in base.rules]
