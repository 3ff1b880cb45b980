import itertools
import random
from datetime import date

import clips
import pytest

import expertshell
from expertshell import InputError, LimitError, parse
from expertshell.engine import joins, recursion
from tests.bases import FAMILY, consult
from tests.programs import DERIVED, FLAGS, random_facts, random_program
from tests.test_properties import SEEDS


def derived_by_clips(rules, facts):
    environment = clips.Environment()
    for rule in rules:
        environment.build(rule)
    environment.reset()
    for fact in facts:
        environment.assert_string(f"({' '.join(map(str, fact))})")
    environment.run()
    found = [(fact.template.name, tuple(fact)) for fact in environment.facts()]
    return {name: {row for relation, row in found if relation == name} for name in DERIVED}


def test_generated_programs_derive_what_clips_does():
    derived = 0
    for seed in SEEDS:
        (text, rules), rng = random_program(seed), random.Random(seed)
        facts, flags = random_facts(rng), {flag: rng.random() < 0.5 for flag in FLAGS}
        kb = parse(text)
        assert parse(str(kb)) == kb, seed
        result = dict(kb.run(flags, facts))
        assert result == derived_by_clips(rules, facts + [(x,) for x in FLAGS if flags[x]]), seed
        derived += sum(map(len, result.values()))
    assert derived > 3 * len(SEEDS)


def test_certain_and_possible_facts_enclose_those_of_every_completion():
    for seed in SEEDS:
        kb, facts = parse(random_program(seed)[0]), random_facts(random.Random(seed))
        partial = kb.run({"a": True}, facts)
        for b, c in itertools.product([True, False], repeat=2):
            case = {"a": True, "b": b, "c": c}
            whole = kb.run(case, facts)
            assert dict(consult(kb, case, facts=facts)[1].result) == dict(whole), seed
            for name in DERIVED:
                assert partial[name] <= whole[name], seed
                if not partial.memory.relations[name].is_open_ended:
                    assert whole[name] <= partial[name] | partial.facts(name, possible=True), seed


def test_every_derived_fact_has_a_proof_that_ends_in_given_facts():
    for seed in SEEDS[:100]:
        kb, facts = parse(random_program(seed)[0]), random_facts(random.Random(seed))
        result = kb.run({"a": True, "b": False}, facts)
        for name in DERIVED:
            for row in result[name]:
                assert_grounded(result.how(name, *row), set(), facts)
            assert str(result.why_not(name, *[9] * len(kb.base.relation[name].places)))


def assert_grounded(step, above, facts):
    if step.kind == "fact":
        fact = (step.name, *step.value)
        assert fact not in above
        assert step.children or fact in facts or "see" in step.text
        above = above | {fact}
    assert step.kind != "test" or step.holds
    for child in step.children:
        assert_grounded(child, above, facts)


def test_facts_come_from_the_file_the_api_and_tables(folder):
    (folder / "parents.csv").write_text("child;parent\nDi;CY\n")
    kb = parse("RELATION parent(parent, child)\n" + FAMILY)
    assert kb.run(facts=[("parent", "Bob ", "cy")])["ancestor"] == {
        ("ann", "bob"),
        ("bob", "cy"),
        ("ann", "cy"),
    }
    assert ("ann", "Di") in kb.run(facts={"parent": "parents.csv", "Parent": [("bob", "cy")]})[
        "ancestor"
    ]
    assert kb.run()["ancestor"] == {("ann", "bob")}


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ([("parnet", "a", "b")], "Did you mean parent"),
        ([("parent", "a")], "2 arguments"),
        ([("parent", "a", None)], "lacks a value"),
        (["parent"], "not a fact"),
        ({"parent": {"a": [1], "b": [2], "c": [3]}}, "3 columns"),
    ],
)
def test_a_bad_fact_is_named(facts, message):
    with pytest.raises(InputError, match=message):
        parse(FAMILY).run(facts=facts)


def test_an_unrelated_relation_is_ignored():
    assert parse(FAMILY).run(facts=[("likes", "ann", "tea")])["ancestor"] == {("ann", "bob")}


ORDERS = [
    ("order", "ann", 1, 30),
    ("order", "ann", 2, 30),
    ("order", "bob", 3, 5),
    ("client", "cy"),
]
ORDERS += [("client", "ann"), ("client", "bob"), ("returned", 2)]


@pytest.mark.parametrize(
    ("aggregate", "expected"),
    [
        ("COUNT {order(?c, ?_, ?_)}", {"ann": 2, "bob": 1, "cy": 0}),
        ("SUM {?x: order(?c, ?_, ?x)}", {"ann": 60, "bob": 5, "cy": 0}),
        ("SUM {?x * 2: order(?c, ?id, ?x) ∧ ¬returned(?id)}", {"ann": 60, "bob": 10, "cy": 0}),
        ("COUNT {order(?c, ?id, ?_) ∧ returned(?id)}", {"ann": 1, "bob": 0, "cy": 0}),
        ("MAX {?id: order(?c, ?id, ?_)}", {"ann": 2, "bob": 3}),
    ],
)
@pytest.mark.parametrize(
    "form", ["client(?c) THEN total(?c, {})", "?n = {} ∧ client(?c) THEN total(?c, ?n)"]
)
def test_aggregates_group_by_the_variables_bound_outside(form, aggregate, expected):
    assert dict(parse("IF " + form.format(aggregate)).run(facts=ORDERS)["total"]) == expected


def test_relations_and_attributes_feed_each_other():
    kb = parse(
        """ASK who: text  ASK limit: number  RELATION order(client, id, amount: number)
        DERIVE spent = SUM {?x: order(who, ?_, ?x)}
        IF order(?c, ?id, ?x) ∧ ?x > limit THEN large(?id)
        IF spent > 50 ∧ ¬large(?_) THEN trusted"""
    )
    assert kb.run({"who": "ANN", "limit": 40}, ORDERS)["trusted"] is True
    assert kb.run({"who": "ann", "limit": 10}, ORDERS)["trusted"] is False
    unsure = kb.run({"who": "ann"}, ORDERS)
    assert (unsure.status(), unsure.missing()) == ("undecided", ["limit"])
    assert unsure.facts("large", possible=True) == {(1,), (2,), (3,)}
    table = {"who": ["ann", "bob", None, "ann"], "limit": [40, 40, 40, 10]}
    assert kb.predict(table, facts=ORDERS).tolist() == [True, False, None, False]


def test_an_unknown_that_would_go_into_a_fact_leaves_any_fact_possible():
    kb = parse("ASK n: number FACT p(a) IF p(?x) THEN q(?x, n) IF ¬q(a, 7) THEN free")
    assert [kb.run({"n": n})["free"] for n in (7, 8, None)] == [False, True, None]


def test_matches_that_give_different_values_conflict():
    kb = parse("IF order(ann, ?id, ?_) THEN last = ?id IF order(ann, ?_, ?x) THEN amount = ?x")
    result = kb.run(facts=ORDERS)
    assert (result.status("last"), result["amount"]) == ("conflict", 30)


def test_variables_hold_dates():
    kb = parse('IF born(?p, ?d) ∧ years(?d, DATE "2024-06-01") ≥ 18 THEN adult(?p, ?d + 1)')
    facts = [("born", "ann", date(2006, 6, 1)), ("born", "bob", date(2006, 6, 2))]
    assert kb.run(facts=facts)["adult"] == {("ann", date(2006, 6, 2))}


@pytest.mark.parametrize("test", ["?x > 1", "?x + 1 = 2", "?x * 2 = 2", "year(?x) = 1"])
def test_a_word_in_arithmetic_is_an_error_at_its_rule(test):
    with pytest.raises(InputError, match=r"(?s):2:1: .*'many'"):
        parse(f"FACT n(many)\nIF n(?x) ∧ {test} THEN m(?x)").run()


def test_a_guard_is_tested_before_what_it_guards():
    kb = parse(
        "FACT v(a, 5) FACT v(b, red) FACT size(a) IF v(?k, ?x) ∧ size(?k) ∧ ?x > 1 THEN big(?k)"
    )
    assert kb.run()["big"] == {("a",)}


@pytest.mark.parametrize(
    "step",
    [
        "n(?x) THEN n(?x + 1)",
        "n(?x) THEN n(?x * 2)",
        "n(?x) ∧ n(?y) ∧ ?y ≥ ?x THEN n(?y + 1)",
        "n(?x) ∧ n(?y) THEN n(?x + ?y)",
    ],
)
def test_endless_recursion_is_stopped_and_its_rule_named(step, monkeypatch):
    monkeypatch.setattr(recursion, "MAX_ROUNDS", 2000)
    monkeypatch.setattr(recursion, "MAX_MATCHES", 20_000)
    with pytest.raises(LimitError, match="rule grow"):
        parse(f"FACT n(1) RULE grow: IF {step}").run()


def test_a_runaway_join_is_stopped(monkeypatch):
    monkeypatch.setattr(recursion, "MAX_FACTS", 500)
    with pytest.raises(LimitError, match="rule 1 derives more than"):
        parse("IF n(?x) ∧ n(?y) THEN pair(?x, ?y)").run(facts={"n": range(30)})


def test_recursion_whose_bound_is_still_to_be_asked_waits_for_it():
    kb = parse("ASK limit: number FACT n(1) IF n(?x) ∧ ?x < limit THEN n(?x + 1)")
    asked, talk = consult(kb, {"limit": 3})
    assert (asked, talk.result["n"]) == (["limit"], {(1,), (2,), (3,)})


def test_a_long_proof_is_continued_rather_than_nested():
    kb = expertshell.parse(FAMILY)
    proof = kb.run(facts=[("parent", x, x + 1) for x in range(300)]).how("ancestor", 0, 300)
    assert sum(step.name == "parent" for step in proof.walk()) == 300
    assert max(map(len, str(proof).splitlines())) < 200


BAN = parse(
    "RELATION banned(id) ASK who: text GOAL d: allow | deny "
    "IF banned(who) THEN deny OTHERWISE allow"
)


@pytest.mark.parametrize("fact", [42, "42", 42.0, "42.00"])
def test_a_value_is_the_same_from_every_source(fact, folder):
    (folder / "numbers.csv").write_text("id\n42\n43\n")
    (folder / "mixed.csv").write_text("id\n42\nx43\n")
    for facts in [("banned", fact)], {"banned": "numbers.csv"}, {"banned": "mixed.csv"}:
        assert BAN.run({"who": "42"}, facts)["d"] == "deny"
    assert BAN.run({"who": 42, "banned": [fact]})["d"] == "deny"
    assert BAN.run({"who": "042"}, [("banned", fact)])["d"] == "allow"


def test_text_that_is_a_number_or_a_date_compares_as_one_and_comes_back_as_given():
    kb = parse(
        'IF v(?a, ?n) ∧ v(?b, ?m) ∧ ?n > ?m THEN more(?n, ?m) IF v(?_, DATE "2024-12-25") THEN g'
    )
    assert kb.run(facts=[("v", "a", "10"), ("v", "b", "9")])["more"] == {("10", "9")}
    assert kb.run(facts=[("v", "a", "2024-12-25")])["g"] is True


def test_a_long_id_in_a_table_keeps_its_digits(folder):
    (folder / "ids.csv").write_text("id\n9007199254740993\n")
    assert BAN.run(facts={"banned": "ids.csv"})["banned"] == {(9007199254740993,)}


def test_a_list_without_a_header_does_not_lose_its_first_fact(folder):
    (folder / "list.csv").write_text("ann\nbob\n")
    with pytest.raises(InputError, match="may be a header or a fact"):
        BAN.run({"who": "ann"}, {"banned": "list.csv"})


def test_a_rule_file_has_one_word_whatever_its_case():
    kb = parse("FACT parent(Ann, bob) IF parent(ann, ?x) ∧ ?x = BOB ∧ ?x ∈ {Bob} THEN kid(?x, ANN)")
    assert kb.run()["kid"] == {("bob", "Ann")}
    assert kb.run().how("kid", "bob", "ann").children


@pytest.mark.parametrize("test", ["?l ≥ mid", "need ≤ ?l", "held(?_, ?k) ∧ ?l > ?k"])
def test_words_of_an_ordered_list_keep_their_order_in_facts(test):
    kb = parse(
        "RELATION level(who, l: low < mid < high) ASK need: low < mid < high "
        f"IF level(?u, ?l) THEN held(?u, ?l) IF held(?u, ?l) ∧ {test} THEN ok(?u) "
        "IF need IS KNOWN THEN top(MAX {?l: held(?_, ?l)})"
    )
    result = kb.run({"need": "mid"}, {"level": [("a", "low"), ("b", "mid"), ("c", "HIGH")]})
    assert result["ok"] == {("b",), ("c",)}
    assert result["top"] == {("high",)}


def test_a_disjunction_counts_each_fact_that_it_matches():
    kb = parse("GOAL n = SUM {?k: buy(?_, ?k) ∨ sell(?_, ?k)} GOAL m = COUNT {p(?x) ∨ q(?x)}")
    facts = [("buy", "a", 5), ("buy", "b", 5), ("sell", "a", 5), ("p", 1), ("q", 1), ("q", 2)]
    assert dict(kb.run(facts=facts)) == {"n": 15, "m": 2}


def test_counting_a_cross_product_is_refused(monkeypatch):
    monkeypatch.setattr(joins, "MAX_LISTED", 999)
    kb = parse("IF COUNT {n(?a) ∧ n(?b) ∧ n(?c)} > 5 THEN many")
    assert kb.run({}, [("n", x) for x in range(9)])["many"]
    with pytest.raises(LimitError, match="more than 999 matches"):
        kb.run({}, [("n", x) for x in range(10)])
