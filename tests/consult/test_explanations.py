import pytest

from expertshell import InputError, parse
from tests.bases import BURNT, CREDIT, FAMILY, MYCIN, SOUND

KB = parse(CREDIT, "credit.rules")
ARCH = parse("IF supports(?a, ?t) ∧ supports(?b, ?t) ∧ ?a ≠ ?b ∧ ¬touches(?a, ?b) THEN arch")
POSTS = [("supports", "a", "c"), ("supports", "b", "c")]


def steps(explanation, kind):
    return [step for step in explanation.walk() if step.kind == kind]


def failed(explanation):
    return [step.text for step in steps(explanation, "test") if step.holds is False]


def test_how_goes_down_to_the_answers_and_cites_the_lines():
    how = KB.run(SOUND).how("credit")
    assert [(x.rule, x.source.line) for x in steps(how, "rule")] == [("sound", 9), ("record", 8)]
    assert {x.name: x.value for x in steps(how, "answer")} == SOUND
    assert failed(how) == ["debt = 0", "convicted"]
    assert "computed as debt / income (credit.rules:5)" in str(how)


def test_the_record_in_json():
    assert KB.run({"convicted": True}).how().as_dict()["children"] == [
        {
            "kind": "rule",
            "text": "IF convicted THEN credit = deny  [priority 10]",
            "rule": "record",
            "source": {"file": "credit.rules", "line": 8},
            "because": "Lending policy 4.2",
            "children": [
                {
                    "kind": "test",
                    "text": "convicted",
                    "holds": True,
                    "children": [
                        {
                            "kind": "answer",
                            "text": "convicted = yes, answered",
                            "name": "convicted",
                            "value": True,
                        }
                    ],
                }
            ],
        }
    ]


@pytest.mark.parametrize(
    ("rules", "case", "phrase"),
    [
        ("IF a / b > 1 THEN g", {"a": 1, "b": 0}, "a / b has no value: division by zero"),
        ("GOAL g: number TO 1 = a + 1", {"a": 1}, "this gives 2, which is not a number up to 1"),
        (
            "IF a > 1 THEN m = x IF m = x THEN g",
            {"a": 0},
            "m = unknown (undecided: no rule applies)",
        ),
        ("DERIVE s = a + 0.1 IF s ≥ 0.8 THEN g", {"a": 0.7}, "s = 0.7999999999999999"),
    ],
)
def test_how_says_what_went_wrong(rules, case, phrase):
    assert phrase in str(parse(rules).run(case).how())


def test_what_was_explained_above_is_not_explained_again():
    rules = " ".join(f"IF f{x} ∧ f{x} THEN f{x + 1}" for x in range(60))
    assert len(steps(parse(rules).run({"f0": True}).how(), "rule")) == 60


def test_why_is_the_chain_from_the_question_to_the_goal():
    talk = KB.consult()
    talk.answer("convicted", False)
    assert [link.text for link in talk.why("debt").children][-1].endswith("the goal credit")
    why = parse("IF a THEN m IF m THEN n RULE last: IF n THEN g").consult().why()
    assert [(x.name, x.children[0].rule) for x in why.children] == [
        ("m", "1"),
        ("n", "2"),
        ("g", "last"),
    ]
    with pytest.raises(InputError, match="not an open question"):
        talk.why("convicted")


def test_why_not_puts_the_nearest_rule_first_and_follows_the_chain():
    kb = parse("GOAL g: x | y RULE far: IF a ∧ b THEN x RULE near: IF c ∧ m THEN x IF d THEN m")
    why_not = kb.run({"a": False, "b": False, "c": True, "d": False}).why_not("g", "x")
    assert [x.rule for x in why_not.children] == ["near", "far"]
    assert failed(why_not) == ["m", "d", "a", "b"]


def test_why_not_names_the_rule_that_outranked():
    text = str(KB.run(SOUND | {"convicted": True}).why_not("credit", "approve"))
    assert "holds, but is outranked" in text
    assert "rule record" in text


def test_why_not_names_the_link_at_fault():
    facts = [*POSTS, ("touches", "a", "b"), ("touches", "b", "a")]
    assert failed(ARCH.run(facts=facts).why_not("arch")) == ["¬touches(a, b)"]
    assert [x.value for x in steps(ARCH.run(facts=POSTS).how(), "fact")] == [("a", "c"), ("b", "c")]


def test_why_not_blames_a_missing_link_rather_than_a_difference():
    assert failed(ARCH.run(facts=POSTS[:1]).why_not("arch")) == ["supports(?b, c) ∧ a ≠ ?b"]


def test_why_not_of_a_fact():
    result = parse(FAMILY).run()
    assert failed(result.why_not("ancestor", "ann", "cy")) == ["parent(ann, cy)", "parent(bob, cy)"]


def test_how_shows_what_was_counted():
    kb = parse("IF order(?c, ?_) THEN total(?c, SUM {?x: order(?c, ?x)})")
    how = kb.run(facts=[("order", "ann", 2), ("order", "ann", 5)]).how("total", "ann", 7)
    (total,) = steps(how, "formula")
    assert (total.value, [x.value for x in total.children]) == (7, [("ann", 2), ("ann", 5)])


def test_how_shows_each_certainty():
    text = str(parse(MYCIN).run(BURNT | {"aerobicity": "aerobic", "gram": {"neg": 0.8}}).how())
    assert "[premise 0.8, gives 0.32]" in text
    assert "✓ gram = neg, CF 0.8" in text


def test_trace_is_the_firing_order():
    kb = parse(
        "RULE third: IF n THEN g RULE first: IF a THEN m RULE second: IF m THEN n IF b THEN g"
    )
    assert [x.rule for x in kb.run({"a": True, "b": False}).trace().children] == [
        "first",
        "second",
        "third",
    ]
    trace = parse(FAMILY).run(facts=[("parent", "bob", "cy")]).trace()
    assert [(x.rule, len(x.value)) for x in trace.children] == [("1", 2), ("2", 1)]


def test_a_true_rule_has_not_fired_while_a_stronger_one_is_open():
    assert [x.name for x in KB.run(SOUND | {"convicted": None}).trace().children] == ["load"]
