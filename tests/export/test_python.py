import ast
import runpy
import sys
from collections import Counter

import pytest

import expertshell
from expertshell.model.errors import ExportError
from tests.bases import CREDIT, FAMILY, SOUND
from tests.export import exact
from tests.export.harness import (
    LEARNED,
    assert_agrees,
    assert_generated_agree,
    awkward,
    learned,
)


@pytest.fixture
def imported(tmp_path):
    def load(text):
        (tmp_path / "rules.py").write_text(expertshell.parse(text).export("python"), "utf-8")
        return runpy.run_path(str(tmp_path / "rules.py"))

    return load


def test_generated_bases():
    assert_generated_agree("python", 12, 1)


def test_bases_from_every_learner():
    for kind in LEARNED:
        assert_agrees(learned(kind), "python")


def test_arithmetic_dates_peers_and_certainty():
    exact.assert_computes("python")


def test_names_and_values_stay_text():
    assert_agrees(awkward(), "python")


def test_many_voters():
    assert_agrees(exact.crowd(12, 35, "mean"), "python", exact.crowd_cases(), probe=False)


def test_the_mean_of_voters_is_rounded_as_in_the_shell(imported):
    voters = "".join(f"VOTER v{x} WEIGHT 0.1 IF p THEN m = 1 END\n" for x in range(10))
    rules = f"DERIVE m: number BY mean\nGOAL y\n{voters}IF m < 1 THEN y = low\nOTHERWISE y = high"
    assert expertshell.parse(rules).run({"p": True})["y"] == "high"
    assert imported(rules)["decide"]({"p": True})["y"] == "high"


def test_cells_are_read_as_predict_reads_them(imported):
    kb, decide = expertshell.parse(exact.KINDS), imported(exact.KINDS)["decide"]
    odd = {"n": ["$1,250.50", None], "day": [None, "31 Jan 2024"], "name": ["E\u0301va", None]}
    for table in [*exact.cell_tables(), {x: ("TEXT", odd.get(x, [None] * 2)) for x in kb.inputs}]:
        for row, expected in enumerate(exact.predicted(kb, table)):
            answer = decide({name: cells[row] for name, (_, cells) in table.items()})
            answer["of_closed"] = answer["of_closed"] and str(answer["of_closed"])
            assert tuple(answer.values()) == expected


def test_values_without_a_type_are_compared_as_the_shell_does():
    cases = exact.crossed("ab", *[["Ann", " ann", "42", 42.0, None]] * 2)
    assert_agrees(expertshell.parse("ASK a: any\nASK b: any\nIF a = b THEN twins"), "python", cases)


def test_keys_match_as_in_a_run(imported):
    module = imported(CREDIT)
    loose = {f" {name.upper()}": value for name, value in SOUND.items()} | {"id": 7}
    assert module["decide"](loose) == {"credit": "approve", "credit_status": "decided"}
    assert module["decide"]({}) == {"credit": None, "credit_status": "undecided"}
    assert module["decide"](SOUND | {"debt": -1}) == {"credit": None, "credit_status": "invalid"}
    with pytest.raises(ValueError, match="debt: -1 is out of range"):
        module["read"](SOUND | {"debt": -1})
    with pytest.raises(ValueError, match="Did you mean income"):
        module["decide"]({"incme": 30000})


def test_the_module_imports_only_the_standard_library_and_defines_each_name_once():
    rules = exact.KINDS + "GOAL more = round(n) / 2\nIF a = b THEN c\nASK a: any\nASK b: any\n"
    for kb in expertshell.parse(rules + "GOAL c"), expertshell.parse(exact.CERTAIN):
        body = ast.parse(kb.export("python")).body
        modules = {x.module for x in body if isinstance(x, ast.ImportFrom)}
        modules |= {x.names[0].name for x in body if isinstance(x, ast.Import)}
        assert {x.partition(".")[0] for x in modules} <= sys.stdlib_module_names
        names = Counter(x.name for x in body if isinstance(x, ast.FunctionDef | ast.ClassDef))
        names.update(x.targets[0].id for x in body if isinstance(x, ast.Assign))
        names.update(x.name.id for x in body if isinstance(x, ast.TypeAlias))
        assert max(names.values()) == 1


def test_relations_are_refused():
    with pytest.raises(ExportError, match=r"Python cannot express a relation \(rule 1\)"):
        expertshell.parse(FAMILY).export("python")


def test_rules_that_share_a_test_are_skipped_together():
    rules = [f"IF y = {n} ∧ x > 1 THEN z = {n} SUPPORT {{n: 2, mean: {n}}}" for n in range(8)]
    kb = expertshell.parse(
        "\n".join(["ASK x: number  ASK y: number  GOAL z: number", *rules, "OTHERWISE z = 9"])
    )
    assert kb.export("python").count('if (known["x"] > 1.0) is not False:') == 1
    assert kb.verify("python").agrees
