import random

import pytest

import expertshell
from expertshell import InputError, parse
from tests.bases import CREDIT, SOUND, consult
from tests.generated import random_tree


def flat_rules(paths, kinds, support=False, rng=None):
    """A tree's paths as rules; with `rng`, with the rules, their tests and the inputs shuffled."""

    def mixed(items):
        return rng.sample(items, len(items)) if rng else items

    types = {x: " | ".join(f"v{v}" for v in range(size)) or "number" for x, size in kinds.items()}
    costs = {name: rng.choice([1, 1, 10]) if rng else 1 for name in kinds}
    lines = mixed([f"ASK {name}: {kind} COST {costs[name]}" for name, kind in types.items()])
    lines.append("GOAL y: a | b | c | d")
    for number, (tests, label) in enumerate(mixed(paths)):
        condition = " ∧ ".join(" ".join(map(str, test)) for test in mixed(tests))
        lines.append(
            f"IF {condition} THEN {label}" + f" SUPPORT {{{label}: {number % 7}}}" * support
        )
    return "\n".join(lines)


@pytest.mark.parametrize("support", [False, True])
@pytest.mark.parametrize("leaves", [8, 40, 150])
def test_a_shuffled_tree_is_asked_as_the_tree_would_ask(leaves, support):
    for seed in range(4):
        rng = random.Random(seed)
        paths, kinds = random_tree(rng, [f"a{x}" for x in range(12)], leaves)
        kb = parse(flat_rules(paths, kinds, support, rng))
        for _ in range(15):
            case = {
                x: f"v{rng.randrange(size)}" if size else rng.random() for x, size in kinds.items()
            }
            asked, talk = consult(kb, case)
            assert set(asked) == set(talk.result.outcome("y").rule.reads())


def test_a_full_hungry_thai_friday():
    kb = expertshell.learn("restaurant", target="WillWait", method="id3")
    asked, talk = consult(kb, {"Patrons": "Full", "Hungry": True, "Type": "thai", "FriSat": "yes"})
    assert (asked, talk.result["WillWait"]) == (["Patrons", "Hungry", "Type", "FriSat"], "yes")


def test_it_stops_as_soon_as_the_goal_is_settled():
    assert consult(parse(CREDIT), SOUND | {"convicted": True})[0] == ["convicted"]


@pytest.mark.parametrize(
    "rule", ["IF a ∧ b THEN g", "IF a ∨ b THEN g", "IF a THEN m IF m ∧ b THEN g"]
)
@pytest.mark.parametrize(("costs", "first"), [((5, 1), "b"), ((1, 5), "a")])
def test_the_cheaper_of_two_like_questions_comes_first(rule, costs, first):
    kb = parse("ASK a: boolean COST {} ASK b: boolean COST {} ".format(*costs) + rule)
    assert kb.consult().next_question().attribute == first


@pytest.mark.parametrize(("counts", "first"), [((90, 5), "a"), ((5, 90), "b")])
def test_support_points_to_the_rule_that_usually_decides(counts, first):
    kb = parse(
        f"GOAL g: x | y IF a THEN x SUPPORT {{x: {counts[0]}}} "
        f"IF b THEN x SUPPORT {{x: {counts[1]}}} "
        "OTHERWISE y SUPPORT {y: 5}"
    )
    assert kb.consult().next_question().attribute == first


def test_what_most_chains_rest_on_comes_first():
    kb = parse(
        "GOAL g: x | y | z IF p ∧ root THEN m IF q ∧ root THEN n "
        "IF m ∧ r THEN x IF n THEN y OTHERWISE z"
    )
    assert consult(kb, dict.fromkeys(kb.inputs, False))[0] == ["root"]


def test_nothing_is_asked_once_dont_know_has_barred_every_conclusion():
    assert consult(parse(CREDIT), {})[0] == ["convicted"]
    assert consult(expertshell.load("restaurant"), {})[0] == ["Patrons"]


def test_after_dont_know_it_asks_what_can_still_rule_a_rule_out():
    asked, talk = consult(parse("IF a ∧ b THEN g"), {"b": False})
    assert (asked, talk.result["g"]) == (["a", "b"], False)


def test_after_dont_know_it_asks_what_sharpens_an_estimate():
    kb = expertshell.learn("restaurant", target="WillWait", method="id3")
    assert consult(kb, {"Hungry": "no"})[0] == ["Patrons", "Hungry"]
    assert consult(kb, {"Hungry": "no"}, estimate=False)[0] == ["Patrons"]


def test_an_operand_is_not_asked_when_the_other_is_unknown():
    assert len(consult(parse("IF a / b > 1 THEN g"), {})[0]) == 1


def test_is_unknown_waits_until_the_question_has_been_put():
    kb = parse("IF x IS UNKNOWN ∧ backup THEN g IF x > 1 THEN g")
    assert kb.consult().result.status() == "undecided"
    assert consult(kb, {"x": 0})[0] == ["x"]
    assert consult(kb, {"backup": True})[1].result["g"] is True


def test_only_the_rules_for_the_facts_that_are_tested_are_asked_about():
    kb = parse("GOAL g IF hot THEN sign(fever) IF hoarse THEN sign(cough) IF sign(fever) THEN g")
    assert consult(kb, {"hot": True})[0] == ["hot"]


def test_a_consultation_can_be_about_one_goal():
    assert consult(parse("IF a THEN g IF b THEN h"), {}, goals="h")[0] == ["b"]


def test_the_values_still_possible_narrow():
    talk = parse(CREDIT).consult()
    assert talk.possible("credit") == ["approve", "review", "deny"]
    talk.answer("convicted", False)
    assert talk.possible("credit") == ["approve", "review"]


def test_a_refused_answer_changes_nothing():
    talk = parse(CREDIT).consult()
    for name, value in ("income", -1), ("load", 1), ("incme", 1):
        with pytest.raises(InputError):
            talk.answer(name, value)
    assert (talk.answers, talk.undo()) == ({}, False)


def test_a_relation_waits_for_what_is_tested_for_being_known():
    kb = parse(
        "FACT e(x) IF ¬a ∧ a THEN k = lo IF e(?v) ∧ k IS UNKNOWN THEN f(?v) "
        "IF f(x) THEN z = q OTHERWISE z = w"
    )
    assert consult(kb, {"a": True})[1].result["z"] == "q"


def test_evidence_that_can_never_fire_is_not_pursued():
    assert consult(parse("IF a ∧ b ∧ c THEN z = p CF 0.9"), {})[0] == ["a"]
