import os
import signal
import sys
import threading
from datetime import date
from itertools import pairwise

import pytest
import z3

import expertshell
from expertshell import parse
from expertshell.analysis.clock import Clock
from expertshell.analysis.search import Search
from expertshell.analysis.space import Space
from tests.bases import CREDIT, FAMILY

HEAD = "ASK x: number FROM 0 TO 100\nASK b: boolean\nGOAL g: low | high\n"


def found(text, **options):
    return [(x.kind, x.line) for x in parse(text).check(**options).findings]


def only(text, kind):
    (finding,) = (x for x in parse(text).check().findings if x.kind == kind)
    return finding


@pytest.mark.parametrize("name", ["access", "animals", "bacteria", "car", "leave", "restaurant"])
def test_a_bundled_base_is_clean(name):
    assert expertshell.load(name).check(time_limit=600).findings == ()


def test_a_conflict_across_a_chain_has_a_round_witness():
    text = HEAD + "IF x > 17.25 THEN big\nIF big THEN high\nIF x < 43.5 THEN low\n"
    conflict = only(text, "conflict")
    assert (conflict.line, conflict.rules) == (5, ("2", "3"))
    assert list(conflict.essentials) == ["x"] and conflict.witness["x"] in (20, 30, 40)
    assert set(conflict.witness) == {"x", "b"}


def test_a_gap_of_one_point():
    gap = only(HEAD + "IF x < 17.25 THEN low\nIF x > 17.25 THEN high", "gap")
    assert gap.essentials == {"x": 17.25}


@pytest.mark.parametrize(
    ("formula", "x"), [("10 / (x - 7)", 7), ("sqrt(x - 0.001)", 0), ("mod(3, x - 4)", 4)]
)
def test_arithmetic_without_a_value_leaves_a_gap(formula, x):
    gap = only(HEAD + f"DERIVE r = {formula}\nIF r > 1 THEN high\nOTHERWISE low", "gap")
    assert gap.essentials == {"x": x}
    assert "arithmetic gives r no value" in gap.message


def test_an_intermediate_may_be_partial():
    rules = "DERIVE k: p | q\nIF b THEN k = p\nIF b ∧ k = p ∧ x > 1 THEN high\nOTHERWISE low"
    assert "gap" not in dict(found(HEAD + rules))


def test_a_rule_for_unknown_answers_is_alive_and_can_conflict():
    text = HEAD + "IF x IS UNKNOWN THEN high\nIF b THEN low\nOTHERWISE low"
    assert "never_fires" not in dict(found(text))
    assert only(text, "conflict").witness == {"b": True}


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ("IF x > 100 THEN high", "never_fires"),
        ("RULE PRIORITY -1: IF x > 60 ∧ b THEN low", "never_wins"),
        ("IF x > 60 ∧ b THEN high", "redundant_rule"),
        ("IF x > 5 ∧ x > 3 ∧ b THEN high", "redundant_condition"),
        ("IF x < 9 ∧ (b ∨ (b ∧ x < 3)) THEN high", "redundant_condition"),
        ("IF x ≥ 0 ∧ b THEN high", "always_true"),
        ("ASK y: number", "unused"),
    ],
)
def test_knowledge_that_does_nothing(rule, kind):
    sound = "IF x > 50 THEN high\nIF x = 1 ∧ ¬b THEN high\nOTHERWISE low\n"
    assert found(HEAD + sound) == []
    assert set(found(HEAD + sound + rule)) == {(kind, 7)}


def test_of_two_equal_rules_only_the_later_is_redundant():
    rules = "IF b ∧ x > 1 THEN high\nIF x > 1 ∧ b THEN high\nOTHERWISE low"
    assert found(HEAD + rules) == [("redundant_rule", 5)]


def test_what_matters_only_while_an_answer_is_unknown_is_not_redundant():
    both_ways = "IF x > 5 ∧ b THEN high\nIF x > 5 ∧ ¬b THEN high\nIF x > 5 THEN high\n"
    assert ("redundant_rule", 6) not in found(HEAD + both_ways + "OTHERWISE low")
    guard = "ASK y: number FROM 0 TO 5\nIF x + y > 10 ∧ x > 3 ∧ b THEN high\nOTHERWISE low"
    assert found(HEAD + guard) == []


def test_priority_under_order_is_pointed_out():
    rules = "RULE PRIORITY 5: IF b ∧ x > 1 THEN high\nOTHERWISE low"
    assert found(HEAD.replace("high", "high BY order") + rules) == [("ignored_priority", 4)]


def test_the_calendar_is_exact():
    head = 'ASK a: date FROM DATE "2023-01-01" TO DATE "2024-12-31"\nGOAL g: p | q\n'
    gap = only(head + "IF month(a) ≠ 2 ∨ month(a + 28) = 3 THEN p", "gap")
    assert gap.witness == {"a": date(2024, 2, 1)}


def test_a_case_that_floats_cannot_hold_is_neither_reported_nor_denied():
    report = parse(HEAD + "IF x ≤ 0.3 ∨ x ≥ 0.30000000000000004 THEN low").check()
    kinds = [finding.kind for finding in report.findings]
    assert "gap" not in kinds and "not_analysed" in kinds


def test_relations_are_tried_with_facts_and_what_stays_open_is_named():
    text = "RELATION r(a)\nRELATION s(a)\nGOAL g: p | q\nIF r(1) THEN p\nIF s(?x) THEN q"
    conflict = only(text, "conflict")
    assert parse(text).run(conflict.witness).status() == "conflict"
    assert set(found(FAMILY + "IF parent(?x, ?x) THEN odd(?x)")) == {
        ("not_analysed", 3),
        ("not_analysed", 4),
    }


def test_the_time_limit_is_never_reported_as_clean():
    report = parse(CREDIT).check(time_limit=1e-9)
    assert {finding.kind for finding in report.findings} == {"not_analysed"}
    assert "time limit" in str(report) and not report.is_clean


def test_a_long_list_is_cut_and_says_so():
    text = HEAD + "".join(f"IF b ∧ x > {x} THEN high\n" for x in range(100, 105))
    for top, is_cut in (4, True), (5, False):
        report = parse(text).check(top=top)
        assert sum(x.kind == "never_fires" for x in report.findings) == top
        assert bool(report.notes) == is_cut


def test_a_long_chain_does_not_exhaust_the_stack():
    chain = "".join(f"DERIVE a{x + 1} = a{x} + 1\n" for x in range(400))
    gap = only(f"ASK a0: number\n{chain}GOAL g: p | q\nIF a400 ≠ 407 THEN p", "gap")
    assert gap.witness == {"a0": 7}


def test_one_slip_among_many_leaves_is_found():
    steps = [f"IF {x} ≤ x < {x + 1} THEN g = {'pq'[x % 2]}" for x in range(520)]
    text = "ASK x: number FROM 0 TO 519\nGOAL g: p | q\n" + "\n".join(steps)
    assert "conflict" not in dict(found(text))
    assert only(text.replace("x < 301", "x ≤ 301"), "conflict").witness == {"x": 301}


def test_a_rule_that_never_wins_does_not_make_another_redundant():
    rules = "IF x > 1 ∧ b THEN high\nIF ¬(x > 1 ∧ b) THEN low\nOTHERWISE high"
    assert found(HEAD + rules) == [("never_wins", 6)]


def test_a_gap_among_facts_is_listed_once():
    kinds = found("RELATION age(who, n: number)\nGOAL g: number\nIF age(?w, ?n) THEN g = ?n")
    assert kinds == [("gap", 2), ("not_analysed", 2)]


def test_each_pair_of_disagreeing_rules_is_listed_once_even_inside_another_conflict():
    rules = "IF x > 5 THEN high\nIF x < 10 THEN low\nIF x = 7 ∧ b THEN low"
    conflicts = [x.rules for x in parse(HEAD + rules).check().findings if x.kind == "conflict"]
    assert sorted(conflicts) == [("1", "2"), ("1", "3")]


def test_a_power_in_one_rule_does_not_hide_a_conflict_of_others():
    rules = "ASK y: number\nIF y ^ x = 7 THEN low\nIF x > 60 ∧ b THEN high\nIF x > 90 THEN low"
    findings = parse(HEAD + rules).check().findings
    assert ("2", "3") in [x.rules for x in findings if x.kind == "conflict"]
    assert all("a power" in x.message for x in findings if x.kind == "not_analysed")


def test_leaves_that_share_the_unknown_answer_conflict(monkeypatch):
    monkeypatch.setattr("expertshell.analysis.conflicts._MANY_RULES", 1)
    rules = "IF x < 5 ∨ x IS UNKNOWN THEN low\nIF x ≥ 5 ∨ x IS UNKNOWN THEN high"
    conflict = only(HEAD + rules, "conflict")
    assert "x" not in conflict.witness and conflict.message.endswith("with x unknown")


def test_a_gap_in_a_chain_is_listed_once_where_it_begins():
    sizes = "DERIVE k: s | l\nIF x < 2 THEN s\nIF 2 < x < 9 THEN l\nIF x > 9 THEN l\n"
    rules = "IF k = s ∧ b THEN low\nIF k = s ∧ ¬b THEN high\nIF k = l THEN high"
    findings = parse(HEAD + sizes + rules).check().findings
    gaps = [(x.kind, x.name, x.line, x.witness["x"]) for x in findings]
    assert sorted(gaps) == [("gap", "g", 4, 2), ("gap", "g", 4, 9)]


def test_a_rule_that_never_fires_does_not_split_a_gap():
    rules = "IF b THEN high\nIF x < 5 ∧ x > 9 THEN low"
    assert only(HEAD + rules, "gap").witness["b"] is False


def test_a_rule_for_an_unknown_answer_needs_a_priority():
    rules = "IF x IS UNKNOWN ∧ b THEN low\nIF x > 3 THEN high\nIF x ≤ 3 THEN low"
    assert found(HEAD + rules) == [("never_wins", 4)]
    assert found(HEAD + "RULE PRIORITY 1: " + rules) == []


def test_facts_are_found_for_limits_denials_and_derived_relations():
    text = """GOAL mug: boolean
        RELATION isa(object, class)
        RELATION volume(object, value: number)
        RELATION cracked(object)
        IF isa(?x, ?class) THEN belongs(?x, ?class)
        IF belongs(?body, vessel) ∧ volume(?body, ?v) ∧ 250 < ?v < 450 ∧ ¬cracked(?body) THEN mug"""
    assert found(text) == []


def test_ctrl_c_inside_the_solver_s_wrappers_is_put_off_but_not_lost():
    code = compile("signal.raise_signal(signal.SIGINT)", "z3", "exec")
    before, steps = signal.signal(signal.SIGINT, signal.default_int_handler), []
    try:
        with pytest.raises(KeyboardInterrupt), Clock(60).running() as clock:
            exec(code, {"__name__": "z3.z3", "signal": signal})
            steps.append("wrapper")
            clock.require()
            steps.append("next question")
        assert steps == ["wrapper"]
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_signal_stops_the_solver():
    space = Space(Clock(1e6), complete=True)
    x, y, z = z3.Ints("x y z", space.context)
    search = Search(space, x * x * x + y * y * y + z * z * z == 33)  # each has 16 digits
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGTERM]).start()
        with pytest.raises(SystemExit):
            search.is_satisfiable()
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_missing_leaf_is_one_gap():
    cuts = {0: (2, 6), 3: (1, 9), 6: (3, 5), 9: (4, 7)}
    leaves = [
        f"IF {low} ≤ y < {high} ∧ {x} ≤ x < {x + 3} THEN g = p"
        for x, own in cuts.items()
        for low, high in pairwise([0, *own, 11])
    ]
    head = "ASK x: number FROM 0 TO 11\nASK y: number FROM 0 TO 10\nGOAL g: p | q\n"
    gap = only(head + "\n".join(leaves[:4] + leaves[5:]), "gap")
    assert 3 <= gap.witness["x"] < 6 and 1 <= gap.witness["y"] < 9


def test_a_guard_against_unknown_answers_needs_no_solver(monkeypatch):
    monkeypatch.delattr("expertshell.analysis.idle_conditions.Pruner._differ")
    assert found(HEAD + "IF x IS KNOWN ∧ x ≤ 5 THEN low\nIF x > 5 ∨ x IS UNKNOWN THEN high") == [
        ("unused", 2)
    ]
