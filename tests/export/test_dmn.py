import pytest

import expertshell
from expertshell.model.errors import ExportError
from tests.export.harness import assert_agrees
from tests.export.standards import answers, parsed, prepare


@pytest.fixture(autouse=True)
def _engine(monkeypatch):
    prepare("dmn", monkeypatch)


def test_rules_read_as_a_decision_table():
    kb = expertshell.parse("""
        ASK age: number  ASK region: north | south | east  ASK member: boolean
        RULE young: IF age < 1e-7 ∧ region ∈ {north, east} THEN fee = 0 BECAUSE "Clause 1"
        IF 18 ≤ age < 65 ∧ (member ∨ region = south) THEN fee = 2 * age""")
    table = parsed(kb, "dmn").find("{*}decision[@name='fee']/{*}decisionTable")
    assert [x.get("label") for x in table.iterfind("{*}input")] == ["age", "region", "and also"]
    assert [[x.text for x in rule.iterfind("*/{*}text")] for rule in table.iterfind("{*}rule")] == [
        ["< 0.0000001", '"north", "east"', "-", "0"],
        ["[18..65)", "-", 'member = true or listed_region = "south"', "2 * age"],
    ]
    assert table.findtext("{*}rule/{*}description") == "rule young: Clause 1"


def test_the_diagram_shows_every_element_in_a_place_of_its_own():
    root = parsed(expertshell.load("leave"), "dmn")
    tags = ("{*}inputData", "{*}decision", "{*}informationRequirement")
    drawn = {x.get("dmnElementRef") for x in root.iter("{*}DMNShape", "{*}DMNEdge")}
    assert drawn == {x.get("id") for x in root.iter(*tags)}
    corners = [(x.get("x"), x.get("y")) for x in root.iter("{*}Bounds")]
    assert len(set(corners)) == len(corners)


def test_a_name_becomes_one_word_of_its_own_and_keeps_its_label():
    kb = expertshell.parse("IF `a b` ∧ a_b ∧ `in` ∧ `2x` ∧ `m²` ∧ доход THEN y")
    names = {x.get("label"): x.get("name") for x in parsed(kb, "dmn").iter("{*}inputData")}
    assert names == {
        "a b": "a_b_2",
        "a_b": "a_b",
        "in": "in_",
        "2x": "_2x",
        "m²": "m",
        "доход": "доход",
    }
    assert_agrees(kb, "dmn")


def test_a_value_that_xml_cannot_hold_is_escaped():
    kb = expertshell.parse('IF x = "\\u001bad" THEN y = "\\u0007b"')
    parsed(kb, "dmn")
    assert answers(kb, "dmn", [{"x": "\x1bad"}]) == [{"y": "\x07b"}]


@pytest.mark.parametrize(("variable", "lack"), [("NODE_PATH", "dmn-elements"), ("PATH", "Node.js")])
def test_a_missing_engine_is_named(monkeypatch, folder, variable, lack):
    monkeypatch.setenv(variable, str(folder))
    with pytest.raises(ExportError, match=f"needs {lack}, which is not installed"):
        answers(expertshell.parse("IF x THEN y"), "dmn", [{"x": True}])
