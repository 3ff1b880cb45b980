import json
import math

import pytest

import expertshell
from expertshell.export import verification
from expertshell.export.probes import probes
from tests.bases import CREDIT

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
    assert kb.verify("sql").agrees
    tamper(HIDDEN.replace(right, wrong))
    assert not kb.verify("sql").agrees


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
