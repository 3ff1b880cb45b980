"""What every learned base promises its reader and the engine."""

import dataclasses
import os
import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import expertshell
from expertshell.language.printer import print_base
from expertshell.learners import learn
from expertshell.learners.trees.decimals import shortest_between
from tests.learners.tables import CREDIT, fit, mixed, rules, without

LEARNERS = [
    ("y", "id3", {"max_depth": 5}),
    ("y", "id3", {"intervals": {"a": [-1, 0, "<1"]}, "window": 50, "prune": "pessimistic"}),
    ("y", "c45", {"class_weight": "balanced"}),
    ("y", "cart", {"prune_folds": 3, "types": {"shape": ["flat", "round", "long"]}}),
    ("y", "fragment", {"max_terms": 2, "max_leaves": 6}),
    ("z", "cart", {"prune_folds": 3, "intervals": {"b": [5, 10]}}),
    ("z", "model-tree", {}),
    ("z", "fragment", {}),
]


def atoms(thing):
    if dataclasses.is_dataclass(thing):
        thing = tuple(getattr(thing, field.name) for field in dataclasses.fields(thing))
    return [x for part in thing for x in atoms(part)] if isinstance(thing, tuple) else [thing]


@pytest.mark.parametrize(("target", "method", "options"), LEARNERS)
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_learned_rules_are_ordinary_complete_and_count_their_rows(target, method, options, gaps):
    table = without(mixed(400, 0, gaps), "z" if target == "y" else "y")
    learned = learn(table, target, method, explain=True, **options)
    base, kb = learned.base, expertshell.KnowledgeBase(learned.base)
    assert not [x for x in atoms(base) if type(x).__module__ == "numpy"]
    assert expertshell.parse(print_base(base)).rules == kb.rules
    assert sum(rule.support.weight for rule in base.rules) == pytest.approx(400, abs=1)
    assert all(sum(line.chosen for line in step.lines) == 1 for step in learned.working.steps)
    fresh, holed = mixed(150, 1), mixed(150, 2, gaps=0.3)
    for cases, statuses in (fresh, {"decided"}), (holed, {"decided", "estimated"}):
        rows = [{name: cases[name][row] for name in base.inputs} for row in range(150)]
        assert {kb.run(row).status(target) for row in rows} == statuses


@pytest.mark.parametrize("options", [{}, {"max_terms": 3, "max_leaves": 8}])
def test_rules_split_the_training_rows_as_the_tree_did(options):
    table = without(mixed(500, 3), "y")
    kb = fit(table, "z", "fragment", **options)
    _, counts = np.unique(kb.predict(table), return_counts=True)
    assert sorted(counts) == sorted(rule.support.weight for rule in kb.rules)


def test_conditions_on_one_attribute_are_merged():
    table = {"x": [1, 9, 14, 27, 31, 48, 55, 90], "y": list("aabbccdd")}
    assert rules(table, "y", "id3") == [
        "IF x ≤ 10 THEN y = a",
        "IF 10 < x ≤ 30 THEN y = b",
        "IF 30 < x ≤ 50 THEN y = c",
        "IF x > 50 THEN y = d",
    ]


def test_a_long_set_is_written_by_what_it_leaves_out():
    kinds = list("abcdefgh") * 5
    table = {"kind": kinds, "y": [k if k in "ab" else "z" for k in kinds]}
    assert rules(table, "y", "id3")[2] == "IF kind ∉ {a, b} THEN y = z"


def test_only_neighbouring_intervals_are_joined():
    table = {"x": [5, 15, 20, 35, 30, 45], "y": list("aabaaa")}
    assert rules(table, "y", "id3", intervals={"x": [10, "< 20", 25, 40]}) == [
        "IF x < 20 THEN y = a",
        "IF 20 ≤ x ≤ 25 THEN y = b",
        "IF x > 25 THEN y = a",
    ]


def test_an_ordered_choice_is_cut_like_a_number():
    table = {"size": ["S", "M", "L", "XL"] * 2, "y": list("aabb") * 2}
    assert rules(table, "y", "id3", types={"size": ["S", "M", "L", "XL"]}) == [
        "IF size ≤ M THEN y = a",
        "IF size ≥ L THEN y = b",
    ]


def test_dates_are_cut_at_a_date():
    table = {"day": [date(2024, 1, day) for day in (1, 10, 20, 30)], "y": list("aabb")}
    assert rules(table, "y", "id3")[0] == 'IF day ≤ DATE "2024-01-15" THEN y = a'


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (18000, 22500, 20000),
        (3, 4, 3),
        (2.45, 2.61, 2.5),
        (-0.3, 0.5, 0),
        (-7.2, -6.9, -7),
        (1, 9, 5),
    ],
)
def test_thresholds_are_the_shortest_decimals(low, high, expected):
    assert shortest_between(low, high) == expected


@settings(derandomize=True, max_examples=500, database=None)
@given(st.sets(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
@example({1.7e308, 1.79e308})
def test_a_threshold_always_separates(pair):
    low, high = sorted(pair)
    assert low <= shortest_between(low, high) < high


def test_the_header_says_how_to_learn_it_again():
    assert learn(CREDIT, "credit", "cart", max_depth=2, seed=7).base.header == (
        "Learned by cart from 7 rows, seed 7.\n"
        "Options: criterion=gini, prune=cost-complexity, max_depth=2, min_leaf=1, prune_folds=10"
    )


def test_the_same_seed_gives_the_same_file_in_any_process():
    script = (
        "from tests.learners.tables import *; from expertshell.language.printer import *\n"
        "for method in ('cart', 'fragment'):\n"
        "    learned = learn(mixed(200, 0, 0.1), 'y', method, seed=4, ignore={'c', 'z', 'shape'})\n"
        "    print(ascii(print_base(learned.base)))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        for seed in "12"
    )
    assert b"SUPPORT" in first
    assert first == second


def test_the_seed_matters():
    table = without(mixed(300, 0, noise=0.4), "z")
    assert rules(table, "y", "fragment", seed=1) != rules(table, "y", "fragment", seed=2)
