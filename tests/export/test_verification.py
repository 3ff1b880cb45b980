import json
import math

import pytest

import expertshell
from expertshell.export import verification
from expertshell.export.probes import probes
from tests.bases import CREDIT
from tests.export.standards import prepare

HIDDEN = """
ASK a: number
ASK b: number FROM 1
ASK kind: p | q | r | s | t | u
DERIVE load = a / b
IF kind = t ∧ b > 100 ∧ b ≤ 100.5 THEN narrow
IF narrow ∧ load < 0.4 THEN y = yes
OTHERWISE y = no
GOAL y: yes | no
"""


@pytest.fixture
def tamper(monkeypatch):
    """Makes every export that of another base."""

    def exporting(text):
        other = expertshell.parse(text)
        monkeypatch.setattr(verification, "write", lambda _, to, **x: other.export(to, **x))

    return exporting


def test_a_threshold_is_tried_at_it_and_on_either_side():
    tried = {case["b"] for case in probes(expertshell.parse(HIDDEN).program)}
    assert {math.nextafter(100, 0), 100, math.nextafter(100, 101), None} <= tried


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("b > 100", "b ≥ 100"), ("≤ 100.5", "< 100.5"), ("< 0.4", "< 0.40000001"), ("= t", "≠ p")],
)
def test_a_slip_at_any_threshold_is_found(tamper, right, wrong):
    kb = expertshell.parse(HIDDEN)
    assert kb.verify("sql")
    tamper(HIDDEN.replace(right, wrong))
    assert not kb.verify("sql")


@pytest.mark.parametrize("to", ["python", "clips", "pmml", "dmn"])
def test_every_engine_runs_the_text_that_was_exported(tamper, to, monkeypatch):
    if to in ("pmml", "dmn"):
        prepare(to, monkeypatch)
    tamper(HIDDEN.replace("b > 100", "b ≥ 100"))
    assert not expertshell.parse(HIDDEN).verify(to)


def test_an_input_that_no_rule_tests_is_no_excuse_for_withholding(tamper):
    text = "ASK x: number\nASK spare: number\nGOAL y: a | b\nIF x > 1 THEN a\n"
    tamper(text)
    found = expertshell.parse(text + "OTHERWISE b").verify("clips", {"x": [0]})
    assert "row 1: y is b (decided)" in str(found)


def test_a_relational_export_is_tried_on_the_facts_that_are_given(tamper):
    text = "RELATION edge(a, b)\nIF edge(?x, ?y) ∧ edge(?y, ?z) THEN far(?x, ?z)"
    kb, facts = expertshell.parse(text), [("edge", "Ann", "2"), ("edge", 2, "it's")]
    assert "without any fact of edge" in str(kb.verify("clips"))
    assert kb.verify("clips", facts=facts)
    tamper(text.replace("far(?x, ?z)", "far(?z, ?x)"))
    found = kb.verify("clips", facts=facts)
    assert (found.mismatches[0].found, found.untried) == ({("it's", "Ann")}, ())


def test_a_difference_names_its_row_and_both_answers(tamper):
    tamper(CREDIT.replace("THEN deny", "THEN review"))
    table = {"income": [9, 9], "debt": [0, 0], "education": ["higher"] * 2, "convicted": [0, 1]}
    found = expertshell.parse(CREDIT).verify("sql", table)
    assert "row 2: credit is deny (decided) in the shell, but review (decided) in" in str(found)
    assert "row 1" not in str(found)
    report = json.loads(json.dumps(found.as_dict()))
    assert (report["agrees"], report["rows"], report["mismatches"][0]["found"]) == (
        False,
        2,
        "review",
    )


def test_sql_and_python_get_the_cells_as_they_are_written():
    table = {"income": ["9", "lots", "$9"], "debt": ["0"] * 3, "education": [" HIGHER"] * 3}
    kb, table = expertshell.parse(CREDIT), table | {"convicted": ["n"] * 3}
    assert kb.verify("python", table).agrees
    (mismatch,) = kb.verify("sql", table).mismatches
    assert (mismatch.case["income"], mismatch.found_status) == ("$9", "invalid")


def test_a_format_without_an_engine_cannot_be_verified():
    with pytest.raises(expertshell.Error, match="no engine runs the format rules"):
        expertshell.parse(CREDIT).verify("rules")
