"""The worked examples of the literature come out, figure for figure."""

import pytest

from expertshell.learners import learn
from tests.learners.tables import CREDIT, RESTAURANT, WEATHER, fit, rules


def board(table, target, method, **options):
    step = learn(table, target, method, explain=True, **options).working.steps[0]
    return step, {line.test: line for line in step.lines}


def test_restaurant_entropies():
    root, lines = board(RESTAURANT, "WillWait", "id3")
    assert root.impurity == pytest.approx(1)
    assert (lines["Patrons"].left, lines["Patrons"].gain) == pytest.approx((0.459, 0.541), abs=5e-4)
    assert lines["Type"].gain == 0
    assert [line.test for line in root.lines if line.chosen] == ["Patrons"]


def test_restaurant_tree():
    full = "IF Patrons = Full ∧ Hungry"
    assert rules(RESTAURANT, "WillWait", "id3") == [
        "IF Patrons = Some THEN WillWait = yes",
        f"{full} = yes ∧ Type = Thai ∧ FriSat = no THEN WillWait = no",
        f"{full} = yes ∧ Type = Thai ∧ FriSat = yes THEN WillWait = yes",
        f"{full} = yes ∧ Type ∈ {{French, Burger}} THEN WillWait = yes",
        f"{full} = yes ∧ Type = Italian THEN WillWait = no",
        f"{full} = no THEN WillWait = no",
        "IF Patrons = None THEN WillWait = no",
    ]


def test_a_full_hungry_thai_friday_needs_four_answers():
    kb = fit(RESTAURANT, "WillWait", "id3")
    result = kb.run({"Patrons": "Full", "Hungry": "yes", "Type": "Thai", "FriSat": "yes"})
    assert (result["WillWait"], result.status("WillWait")) == ("yes", "decided")


def test_only_the_inputs_in_use_are_declared_in_table_order():
    base = learn(RESTAURANT, "WillWait", "id3").base
    assert list(base.attribute) == ["FriSat", "Hungry", "Patrons", "Type", "WillWait"]


def test_credit_entropies():
    intervals = {"age": ["< 30", "< 40", "< 50"], "income": [20000, 30000]}
    root, lines = board(CREDIT, "credit", "id3", intervals=intervals)
    left = {"sex": 0.516, "education": 0.694, "convicted": 0.787, "age": 0.571, "income": 0.679}
    assert {name: line.left for name, line in lines.items()} == pytest.approx(left, abs=5e-4)
    assert [line.test for line in root.lines if line.chosen] == ["sex"]


def test_weather_gain_ratios_and_tree():
    _, lines = board(WEATHER, "play", "c45")
    assert lines["outlook"].ratio == pytest.approx(0.156, abs=5e-4)
    assert lines["humidity"].ratio == pytest.approx(0.152, abs=5e-4)
    assert rules(WEATHER, "play", "c45") == [
        "IF outlook = sunny ∧ humidity = high THEN play = no",
        "IF outlook = sunny ∧ humidity = normal THEN play = yes",
        "IF outlook = overcast THEN play = yes",
        "IF outlook = rain ∧ windy = no THEN play = yes",
        "IF outlook = rain ∧ windy = yes THEN play = no",
    ]


def test_a_gap_scales_the_gain_and_is_shared_among_the_branches():
    table = WEATHER | {"outlook": [*WEATHER["outlook"][:11], None, *WEATHER["outlook"][12:]]}
    _, lines = board(table, "play", "id3")
    assert (lines["outlook"].gain, lines["outlook"].ratio) == pytest.approx((0.199, 0.11), abs=1e-3)
    stump = learn(table, "play", "id3", max_depth=1).base
    assert dict(stump.rules[0].support.counts) == {"no": 3, "yes": 2.38}  # 2 + 5/13


def test_the_board_reads_as_a_table():
    text = str(learn(WEATHER, "play", "id3", explain=True).working)
    assert text.splitlines()[:4] == [
        "At the root: 14 rows (no: 5, yes: 9), entropy 0.940",
        "  test         entropy left   gain",
        "  outlook             0.694  0.247  ← chosen",
        "  temperature         0.911  0.029",
    ]
    assert "Where outlook = rain: 5 rows (no: 2, yes: 3), entropy 0.971" in text


def test_id3_goes_on_through_tests_that_gain_nothing():
    table = {"p": list("aabb"), "q": list("abab"), "y": ["no", "yes", "yes", "no"]}
    assert list(fit(table, "y", "id3").predict(table)) == table["y"]


def test_rows_that_contradict_each_other_keep_their_distribution():
    (rule,) = learn({"x": ["a"] * 4, "y": ["q", "p", "p", "q"]}, "y", "id3").base.rules
    assert rule.is_default
    assert rule.conclusion.value.value == "q"
    assert rule.support.counts == (("q", 2), ("p", 2))
