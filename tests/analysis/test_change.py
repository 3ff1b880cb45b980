import json
from datetime import date

import pytest

import expertshell
from expertshell import parse
from tests.bases import BURNT, CREDIT, MYCIN, SOUND

INDEBTED = SOUND | {"debt": 15000}


def test_the_nearest_of_two_single_changes_is_chosen():
    result = parse(CREDIT).run(INDEBTED)
    assert result.smallest_change("credit", "approve").answers == {"debt": 11999}
    assert result.smallest_change("credit", "approve", ["Debt"]).answers == {"income": 37501}
    assert result.smallest_change("credit", "approve", ["debt", "income"]).status == "impossible"


@pytest.mark.parametrize(
    ("kind", "test", "start", "end"),
    [
        ("number", "x > 17", 3, 18),
        ("number", "x ≥ 17", 3, 17),
        ("number", "x < 1.57", 3, 1.56),
        ("number", "x > 17", 3.25, 17.01),
        ("number", "x > 5", 5, 6),
        ("number", "17 < x < 17.5", 3, 17.1),
        ("number", "x < -8 ∨ x > 20", 7, 21),
        ("number FROM 0 TO 1", "x > 0", 0, 0.01),
        ("date", 'x > DATE "2024-02-28"', "2020-05-05", date(2024, 2, 29)),
        ("date", 'years(x, DATE "2024-06-01") ≥ 18', "2010-05-05", date(2006, 6, 1)),
        ("a < b < c < d", "x > b", "a", "c"),
        ("text", 'x = "Ann"', "Bob", "Ann"),
    ],
)
def test_a_change_ends_just_past_the_limit(kind, test, start, end):
    result = parse(f"ASK x: {kind}\nIF {test} THEN ok").run({"x": start})
    change = result.smallest_change("ok")
    assert (change.status, change.answers) == ("found", {"x": end})


def test_distances_are_shares_of_the_declared_ranges():
    head = "ASK age: number FROM 0 TO 100\nASK pay: number FROM 0 TO 100000\n"
    result = parse(head + "IF age ≥ 50 ∨ pay ≥ 31000 THEN ok").run({"age": 40, "pay": 30000})
    assert result.smallest_change("ok").answers == {"pay": 31000}


def test_two_numbers_share_a_change_that_neither_can_make():
    head = "ASK x: number FROM 0 TO 10\nASK y: number FROM 0 TO 10\n"
    result = parse(head + "IF 2 * x + y ≥ 25 THEN ok").run({"x": 1, "y": 1})
    assert result.smallest_change("ok").answers == {"x": 10, "y": 5}


def test_an_unknown_answer_is_supplied():
    change = parse(CREDIT).run(SOUND | {"convicted": None}).smallest_change("credit", "approve")
    changes = json.loads(json.dumps(change.as_dict()))["changes"]
    assert changes == [{"name": "convicted", "before": None, "after": False}]


def test_the_facts_of_the_case_are_kept():
    case = {"person": "ada", "resource": "wiki", "managed_device": True, "second_factor": True}
    result = expertshell.load("access").run(case | {"incident": False}, [("suspended", "ada")])
    assert result.smallest_change("access", "allow", "person").status == "impossible"
    assert list(result.smallest_change("access", "allow").answers) == ["person"]


def test_with_a_weighted_answer_no_claim_is_made_of_the_smallest():
    result = parse(MYCIN).run(BURNT | {"gram": {"neg": 0.8, "pos": 0.2}, "aerobicity": "aerobic"})
    change = result.smallest_change("identity", "bacteroides")
    assert change.status == "unsure" and change.answers["aerobicity"] == "anaerobic"


def test_a_search_that_runs_out_of_time_says_so():
    change = parse(CREDIT).run(INDEBTED).smallest_change("credit", "approve", time_limit=1e-9)
    assert (change.status, change.changes) == ("unsure", None)
    assert "time limit" in str(change)


@pytest.mark.parametrize(
    "arguments", [("income", 1), ("credit", "maybe"), ("credit", "deny", ["load"]), ("credit", "?")]
)
def test_a_question_that_makes_no_sense(arguments):
    with pytest.raises(expertshell.Error):
        parse(CREDIT).run(SOUND).smallest_change(*arguments)


def test_text_is_changed_to_a_word_from_the_facts():
    kb = parse("ASK who: text\nRELATION member(a)\nIF member(who) THEN ok")
    result = kb.run({"who": "bob"}, [("member", "ann")])
    assert result.smallest_change("ok").answers == {"who": "ann"}


def test_where_a_power_defeats_the_solver_the_engine_finds_a_change():
    kb = parse(
        "ASK capital: number FROM 0\nASK years: number FROM 1 TO 40\n"
        "IF capital * 1.05 ^ years > 20000 THEN enough"
    )
    change = kb.run({"capital": 10000, "years": 10}).smallest_change("enough", fixed="capital")
    assert (change.answers, change.status) == ({"years": 14.3}, "unsure")
