import pytest

from expertshell import parse
from tests.bases import CREDIT, FAMILY, MYCIN

TREE = "ASK b: boolean\nGOAL g: p | q\nIF b THEN p SUPPORT {p: 3}\nIF ¬b THEN q SUPPORT {q: 2}\n"


def compared(old, new, *table):
    return parse(old).diff(parse(new), *table)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("load < 0.4", "¬(0.4 ≤ load)"),
        ("∈ {secondary, higher}", "> primary"),
        ("income", "Income"),
        ("approve", "APPROVE"),
        ("convicted: boolean", "convicted: boolean COST 9 #"),
    ],
)
def test_a_rewording_is_proved_alike(old, new):
    assert compared(CREDIT, CREDIT.replace(old, new)).is_alike


def test_a_moved_threshold_is_traced_to_its_rule():
    (change,) = compared(CREDIT, CREDIT.replace("≥ 25000", "> 25000")).changes
    assert change.witness["income"] == 25000
    assert (change.before, change.after) == (
        ("decided", "approve", "sound"),
        ("decided", "review", "3"),
    )
    assert "rule sound" in change.causes[0]


def test_a_changed_formula_is_named():
    report = compared(CREDIT, CREDIT.replace("debt / income", "debt / (income + 1)"))
    assert "load = debt / income" in report.changes[0].causes[0]


def test_bases_that_differ_only_while_an_answer_is_unknown():
    head = "ASK a: boolean\nASK b: boolean\nGOAL g: p | q\nOTHERWISE q\n"
    (change,) = compared(head + "IF a THEN p", head + "IF a ∧ (b ∨ ¬b) THEN p").changes
    assert (change.witness, change.after.status) == ({"a": True}, "undecided")


def test_bases_that_differ_only_in_an_estimate():
    assert compared(TREE, TREE.replace("p: 3", "p: 4")).is_alike
    (change,) = compared(TREE, TREE.replace("p: 3", "p: 1")).changes
    assert (change.kind, change.before.value, change.after.value) == ("estimate", "p", "q")


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("FROM 1", "FROM 2", "input"),
        ("< higher", "< higher ELSE UNKNOWN", "input"),
        ("OTHERWISE", "GOAL poor = income < 9\nOTHERWISE", "goal"),
        ("convicted", "jailed", "decision"),
    ],
)
def test_declarations_that_differ(old, new, kind):
    report = compared(CREDIT, CREDIT.replace(old, new))
    assert report.is_alike is False and {change.kind for change in report.changes} == {kind}


def test_certainty_factors_are_compared_by_what_they_decide():
    assert compared(MYCIN, MYCIN.replace("CF 0.9", "CF 0.95")).is_alike
    assert compared(MYCIN, MYCIN.replace("CF 0.8", "CF 0.75")).is_alike is False


def test_relations_are_alike_only_if_they_are_the_same():
    family = FAMILY + "GOAL ancestor\n"
    assert compared(family, "# reworded\n" + family).is_alike
    assert compared(family, family.replace("bob", "cy")).changes[0].kind == "facts"
    assert compared(family, family.replace("IF ancestor", "IF parent")).is_alike is None


def test_the_rows_that_change():
    table = {
        "income": [30000, 30000, 0.5, 30000, 30000],
        "debt": [1000, 11000, 0, None, 11000],
        "education": ["higher"] * 5,
        "convicted": [False, False, False, False, True],
    }
    report = compared(CREDIT, CREDIT.replace("0.4", "0.3").replace("FROM 1", "FROM 0"), table)
    assert [(x.row, str(x.before), str(x.after)) for x in report.rows] == [
        (2, "approve (rule sound)", "review (rule 3)"),
        (3, "invalid", "approve (rule sound)"),
    ]
    assert "rows that change: 2 of 5" in str(report)
