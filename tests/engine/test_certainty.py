from itertools import permutations

import pytest

from expertshell import InputError, parse
from expertshell.engine.certainty import combine
from tests.bases import BURNT, MYCIN, MYCIN_HEAD, MYCIN_RULES, consult

AEROBIC = BURNT | {"aerobicity": "aerobic"}
ANAEROBIC = BURNT | {"aerobicity": "anaerobic", "gram": {"neg": 0.8, "pos": 0.2}}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (AEROBIC, {"enterobacteriaceae": 0.8, "pseudomonas": 0.76}),
        (ANAEROBIC, {"bacteroides": 0.72, "pseudomonas": 0.6464}),
    ],
)
def test_the_published_figures_come_out_in_any_order_of_rules(case, expected):
    for rules in permutations(MYCIN_RULES):
        kb = parse(MYCIN_HEAD + "\n".join(rules))
        for result in kb.run(case), consult(kb, case)[1].result:
            assert result.scores("identity") == expected
            assert (result["identity"], result.status()) == (next(iter(expected)), "decided")


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([0.5, 0.5], 0.75),
        ([-0.5, -0.5], -0.75),
        ([0.8, -0.5], 0.6),
        ([1, -0.9], 1),
        ([1, -1], None),
    ],
)
def test_factors_combine(factors, expected):
    assert combine(factors) == expected


def scores(rules, **case):
    return (
        parse(f"ASK a: boolean ASK b: boolean ASK c: boolean GOAL g: x | y BY certainty {rules}")
        .run(case)
        .scores()
    )


@pytest.mark.parametrize(
    ("condition", "factor"),
    [
        ("a ∧ b", 0.6),
        ("a ∨ b", 0.9),
        ("2 OF {a, b, c}", 0.6),
        ("¬b", 0.4),
        ("¬(a ∧ b)", 0.4),
        ("¬a", None),
        ("c", None),
    ],
)
def test_the_certainty_of_a_premise(condition, factor):
    weights = {"a": {True: 0.9, False: 0.1}, "b": {"yes": 0.6, "no": 0.4}, "c": {True: 0.2}}
    assert scores(f"IF {condition} THEN x", **weights).get("x") == factor


def test_factors_multiply_along_a_chain():
    rules = "IF a THEN m CF 0.5 IF b THEN ¬n CF 0.8 IF m THEN x CF 0.6 IF ¬n THEN y CF 0.5"
    assert scores(rules, a=True, b=True) == {"y": 0.4, "x": 0.3}


def test_certain_for_and_certain_against_is_a_conflict():
    kb = parse("GOAL g: x | y IF a THEN x CF 1 IF b THEN x CF -1")
    assert [kb.run({"a": True, "b": b}).status() for b in (True, False, None)] == [
        "conflict",
        "decided",
        "undecided",
    ]


def test_an_unknown_that_could_put_another_first_leaves_it_undecided():
    result = parse(MYCIN).run(BURNT)
    assert (result.status(), result.missing()) == ("undecided", ["aerobicity"])
    assert result.scores() == {"pseudomonas": 0.76}
    assert parse(MYCIN).run(AEROBIC | {"burn": None})["identity"] == "enterobacteriaceae"


def test_a_plain_rule_does_not_take_a_weighted_answer_for_a_sure_one():
    kb = parse("ASK gram: neg | pos IF gram = neg THEN pink")
    assert kb.run({"gram": {"neg": 0.6, "pos": 0.4}}).status() == "undecided"
    assert kb.run({"gram": {"neg": 1, "pos": 0}})["pink"] is True


@pytest.mark.parametrize(
    "weights", [{"neg": 80}, {"neg": "much"}, {"nag": 0.5}, {"neg": 0.5, "NEG": 0.2}]
)
def test_bad_weights_name_the_attribute(weights):
    with pytest.raises(InputError, match="gram"):
        parse(MYCIN).run({"gram": weights})


def test_a_weight_too_large_for_a_float_is_refused():
    kb = parse("ASK stain: neg | pos IF stain = neg THEN rod CF 0.5")
    with pytest.raises(InputError, match="the weight of neg"):
        kb.run({"stain": {"neg": 10**400}})
