import sys

import pytest

import expertshell
from expertshell.model.errors import ExportError
from tests.export.harness import learned
from tests.export.standards import answers, parsed, prepare


@pytest.fixture
def score(monkeypatch):
    """Scores a case as a user of PyPMML would."""
    prepare("pmml", monkeypatch)
    from pypmml import Model

    return lambda text, case: dict(
        Model.fromString(expertshell.parse(text).export("pmml")).predict(case)
    )


def test_voters_are_segments_of_a_mining_model():
    [segmentation] = parsed(learned("voting"), "pmml").iterfind("{*}MiningModel/{*}Segmentation")
    names = [model.get("modelName") for model in segmentation.iterfind("{*}Segment/{*}TreeModel")]
    assert names[:3] == ["tree1", "tree2", "tree3"]


def test_the_outputs_are_the_goals_by_their_names(score):
    text = "GOAL `the fee` = 2 * n  GOAL due: date = sent + 30  ASK sent: date  ASK n: number"
    assert score(text, {"n": 2, "sent": "2024-01-31"}) == {"the fee": 4.0, "due": "2024-03-01"}


@pytest.mark.parametrize("case", [{"kind": "A"}, {"n": -1}, {"day": "31/01/2024"}])
def test_a_value_outside_its_type_gets_no_answer(score, case):
    text = """
        ASK kind: a | b  ASK n: number FROM 0  ASK day: date
        IF kind = a ∧ n > 0 ∧ day > DATE "2020-01-01" THEN y = first
        OTHERWISE y = second"""
    valid = {"kind": "a", "n": 1, "day": "2024-01-31"}
    assert score(text, valid) == {"y": "first"}
    assert score(text, valid | case) == {"y": None}


def test_a_character_that_xml_cannot_hold_is_refused_in_a_value_but_spelt_out_in_a_reason():
    with pytest.raises(ExportError, match=r"character \\u001b, which XML cannot hold \(x\)"):
        expertshell.parse('IF x = "\\u001b[31m" THEN y').export("pmml")
    root = parsed(expertshell.parse('IF x THEN y BECAUSE "a\\u001b"'), "pmml")
    assert root.find(".//{*}Extension").get("value") == "rule 1: a\\u001b"


def test_a_missing_engine_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypmml", None)
    with pytest.raises(ExportError, match="pip install pypmml"):
        answers(expertshell.parse("IF x THEN y"), "pmml", [{"x": True}])
