import numpy as np
import pytest

import expertshell
from expertshell.learners import learn
from tests.learners.tables import mixed, without

TABLE = without(mixed(300, 0), "z")
INPUTS = "ASK a: number\nASK colour: r | g | b ELSE OTHER\n"


def joined(text, table=TABLE, **options):
    start = expertshell.parse(text).base
    learned = learn(table, "y", "voting", start=start, trees=5, **options)
    kb = expertshell.parse(str(expertshell.KnowledgeBase(learned.base)))
    assert kb.rules == learned.base.rules
    return kb, learned


def with_a_veto(kb):
    return expertshell.parse(str(kb).replace("VOTER expert\n", "VOTER expert WEIGHT 100\n"))


def test_the_rules_become_a_voter_as_they_were_written():
    text = f"""{INPUTS}DERIVE twice = 2 * a
    GOAL y: low | mid | high
    RULE big PRIORITY 2: IF twice > 0.6 THEN high BECAUSE "Policy 1"
    RULE small: IF a < -1 THEN mid"""
    kb, learned = joined(text)
    assert [voter.name for voter in kb.base.voters] == ["expert", *(f"tree{i}" for i in "12345")]
    own = [rule for rule in kb.rules if rule.voter == "expert"]
    assert [(x.name, x.priority, x.because) for x in own] == [
        ("big", 2, "Policy 1"),
        ("small", 0, ""),
    ]
    assert np.mean(kb.predict(TABLE) == TABLE["y"]) > 0.9
    assert "rule small: " in str(learned.report)
    assert "contradicted by" in str(learned.report)

    case = {"a": -2, "b": 1, "c": 0.5, "colour": "k", "shape": "flat"}
    assert (kb.run(case)["y"], with_a_veto(kb).run(case)["y"]) == ("low", "mid")


@pytest.mark.parametrize(
    "rules",
    [
        "BY order\nIF a < -1 THEN mid\nIF a < 0 THEN high",
        "BY certainty\nIF a < -1 THEN mid CF 0.9\nIF a < 0 THEN high CF 0.3",
        "BY vote\nVOTER tree1 WEIGHT 2\nIF a < -1 THEN mid\nEND\nVOTER b\nIF a < 0 THEN high\nEND",
    ],
)
def test_rules_under_another_policy_keep_their_meaning(rules):
    kb, learned = joined(f"{INPUTS}GOAL y: low | mid | high {rules}")
    cases = {"a": [-2, -0.5], "b": [1, 1], "c": [0.5] * 2, "colour": ["k"] * 2}
    assert list(with_a_veto(kb).predict(cases | {"shape": ["flat"] * 2})) == ["mid", "high"]
    assert any("y_by_expert" in note for note in learned.notes)


def test_a_yes_no_fact_votes_no_where_its_rules_fail():
    table = {"a": TABLE["a"], "y": TABLE["a"] > 0}
    kb, _ = joined("IF a > 1 THEN y", table)
    assert list(kb.predict({"a": [0.5, 2]})) == [True, True]
    assert list(with_a_veto(kb).predict({"a": [0.5, 2]})) == [False, True]


def test_with_weights_the_expert_earns_its_own():
    good, poor = (
        joined(f"GOAL y: low | mid | high\nIF a > 0.3 THEN {x}", weights="log-odds")[0].base.voters
        for x in ("high", "low")
    )
    assert good[0].weight > 2
    assert poor[0].weight == 0.01


@pytest.mark.parametrize(
    "text",
    ["IF a > 0 THEN z = 2 * a", "GOAL z: number BY mean\nVOTER own\nIF a > 0 THEN z = 2 * a\nEND"],
)
def test_an_expert_of_a_number_joins_the_mean(text):
    table = mixed(100, 0)
    alone, both = (
        expertshell.KnowledgeBase(learn(table, "z", "voting", trees=3, start=start).base)
        for start in (None, expertshell.parse(text).base)
    )
    a, trees = np.asarray(table["a"]), alone.predict(table)
    expected = np.where(a > 0, (3 * trees + 2 * a) / 4, trees)
    assert expertshell.parse(str(both)).predict(table) == pytest.approx(expected)


def test_a_goal_that_the_expert_did_not_declare_is_saved_with_its_policy():
    kb, _ = joined(f"IF a > 0 THEN y = {TABLE['y'][0]}")
    assert kb.base.attribute["y"].policy == "mean"
