from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from expertshell import InputError, Notice, parse
from tests.bases import CREDIT, SOUND, consult

KB = parse(CREDIT)


@pytest.mark.parametrize(
    ("change", "value", "status"),
    [
        ({}, "approve", "decided"),
        ({"convicted": True, "income": None}, "deny", "decided"),
        ({"debt": 12000}, "review", "decided"),
        ({"convicted": None}, None, "undecided"),
        ({"education": None, "debt": 0}, "approve", "decided"),
    ],
)
def test_statuses(change, value, status):
    result = KB.run(SOUND | change)
    assert (result["credit"], result.status("credit")) == (value, status)


def test_an_undecided_goal_names_only_the_inputs_that_could_settle_it():
    assert KB.run({"income": 30000, "debt": 0}).missing() == ["convicted"]
    assert "no rule applies" in str(parse("IF x > 1 THEN g = a").run({"x": 0}))


def test_priority_conflicts_where_order_does_not():
    rules = "RULE one: IF p THEN a RULE two: IF q THEN b"
    case = {"p": True, "q": True}
    assert (
        str(parse(f"GOAL g: a | b {rules}").run(case))
        == "g = unknown (conflict: rules one and two disagree)"
    )
    assert parse(f"GOAL g: a | b BY order {rules}").run(case)["g"] == "a"


def test_an_estimate_is_withheld_on_request_and_unknown_to_other_rules():
    kb = parse(
        "GOAL g: a | b GOAL h IF x > 0 THEN a SUPPORT {a: 3, b: 1} IF x ≤ 0 THEN b SUPPORT {b: 4} "
        "IF g = b THEN h"
    )
    assert (kb.run({})["g"], kb.run({}).scores("g")) == ("b", {"a": 0.375, "b": 0.625})
    assert kb.run({}).status("h") == kb.run({}, estimate=False).status("g") == "undecided"
    assert kb.predict({"x": [None, 1]}, estimate=False).tolist() == [None, "a"]


@pytest.mark.parametrize(
    "case",
    [
        {" INCOME ": "30 000", "Debt": "3000", "education": " Higher", "convicted": "No"},
        SOUND | {"income": np.float32(3e4), "debt": Decimal(3000), "convicted": np.False_},
        SOUND | {"name": "Ann", "credit": "deny"},
        pd.Series(SOUND),
    ],
)
def test_a_case_as_people_give_it(case):
    assert KB.run(case)["Credit"] == "approve"


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"incme": 1}, "Did you mean income"),
        ({"income": 0}, "income: 0 is out of range"),
        ({"income": "lots"}, "income: 'lots' is not a number"),
        ({"income": True}, "income: True is not a number"),
        ({"income": float("inf")}, "income"),
        ({"income": "30,000"}, "reads two ways"),
        ({"education": "hihger"}, "Did you mean higher"),
        ({"convicted": [1]}, "convicted"),
        ({"Income": 1, "INCOME": 2}, "both mean income"),
        ([1, 2], "a case maps names to values"),
    ],
)
def test_a_bad_case_names_the_cause(case, message):
    with pytest.raises(InputError, match=message):
        KB.run(case)


def test_a_case_is_not_changed():
    case = dict(SOUND)
    KB.run(case)
    assert case == SOUND


def test_unlisted_values():
    rules = "IF c ≠ red THEN g"
    assert parse(f"ASK c: red | green ELSE OTHER {rules}").run({"c": "blue"})["g"] is True
    with pytest.warns(Notice, match="'blue' is not one of red or green"):
        assert parse(f"ASK c: red | green ELSE UNKNOWN {rules}").run({"c": "blue"})["g"] is None


def test_a_lone_yes_takes_any_spelling_of_a_tick():
    kb = parse('ASK box: "yes" ELSE OTHER IF box = yes THEN g')
    assert [kb.run({"box": x})["g"] for x in ("true", "Y", "no")] == [True, True, False]


def test_a_list_that_means_yes_and_no_takes_true_and_false():
    kb = parse("ASK f: t | f IF f THEN g")
    assert [kb.run({"f": x})["g"] for x in (True, "no", "T")] == [True, False, True]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("-x ^ 2", -6.25),
        ("2 ^ 3 ^ 2 - 10 - 2", 500),
        ("round(x) + round(-x) + round(1.005, 2)", 1.01),
        ("min(x, 1, 2) + max(x, 3) + mod(-7, 3) + ceil(x) + floor(-x)", 6),
        ("1 / (x - 2.5)", None),
        ("sqrt(-x)", None),
        ('d - DATE "2024-01-01"', 59),
        ('years(DATE "2000-03-01", d) + months(d, DATE "2024-03-29")', 24),
        ("year(d + 307) + month(d)", 2027),
        ("d + 1", date(2024, 3, 1)),
    ],
)
def test_arithmetic(formula, value):
    kb = parse(f"ASK x: number ASK d: date GOAL g = {formula}")
    case = {"x": 2.5, "d": datetime(2024, 2, 29, 12)}
    assert kb.run(case)["g"] == pytest.approx(value)
    assert kb.score([case])["g"].to_list() == pytest.approx([value])


def test_a_very_long_chain_runs_is_consulted_and_is_explained():
    kb = parse("\n".join(f"IF f{step} THEN f{step + 1}" for step in reversed(range(1500))))
    asked, talk = consult(kb, {"f0": True})
    assert (asked, talk.result["f1500"]) == (["f0"], True)
    assert str(talk.result.how()).count("rule ") == 1500
    assert kb.predict({"f0": [True, False]}).tolist() == [True, False]


def test_threads_share_a_base():
    kb, debts = parse(CREDIT), list(range(0, 30000, 100))
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda debt: kb.run(SOUND | {"debt": debt})["credit"], debts))
    assert values == ["approve" if debt < 12000 else "review" for debt in debts]


def test_invisible_characters_do_not_make_another_word():
    kb = parse("ASK town: Oslo | Rome ELSE OTHER IF town = Oslo THEN north")
    assert kb.run({"\ufefftown": "Os\xadlo\u200b"})["north"] is True


def test_deeply_nested_conditions_are_explained():
    kb = parse("IF " + "(x > 0 ∧ (x > 5 ∨ " * 30 + "x > 1" + ")" * 60 + " THEN g")
    assert "g = yes" in str(kb.run({"x": 2}).how())
