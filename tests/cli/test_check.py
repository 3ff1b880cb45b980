import json
import shlex

import pytest

import expertshell
from tests.bases import CREDIT

INDEBTED = [
    f"--set={x}" for x in ["income=30000", "debt=15000", "education=higher", "convicted=no"]
]


@pytest.fixture(autouse=True)
def _bases(folder):
    (folder / "a.rules").write_text(CREDIT, encoding="utf-8")
    (folder / "b.rules").write_text(CREDIT.replace(" PRIORITY 10", ""), encoding="utf-8")


def test_a_clean_base_exits_with_0(cli):
    assert cli("check", "a.rules")[:2] == (0, "Checked 3 rules, with no findings.\n")
    assert json.loads(cli("check", "a.rules", "--json").out)["findings"] == []


def test_a_finding_in_json(cli):
    ran = cli("check", "b.rules", "--json")
    (finding,) = json.loads(ran.out)["findings"]
    assert (ran.code, finding["kind"], finding["line"]) == (1, "conflict", 8)
    assert set(finding["witness"]) == {"income", "debt", "education", "convicted"}


def test_a_witness_can_be_pasted_into_run(cli, folder):
    text = (
        'ASK `a b`: "it\'s" | "$x y"\nASK n: number\nASK d: date\nGOAL g: p | q\n'
        "ASK t: text\n"
        'IF `a b` = "$x y" ∧ n = 0.30000000000000004 THEN p\nIF d > DATE "2024-02-03" '
        '∧ t = "unknown" THEN q'
    )
    (folder / "odd.rules").write_text(text, encoding="utf-8")
    arguments = shlex.split(cli("check", "odd.rules").out.splitlines()[1])
    assert "conflict" in cli("run", "odd.rules", *arguments).out


@pytest.mark.parametrize("command", [["check", "a.rules"], ["diff", "a.rules", "b.rules"]])
def test_what_is_unfinished_exits_with_1_and_a_bad_limit_with_2(cli, command):
    ran = cli(*command, "--time-limit", "1e-9")
    assert ran.code == 1 and "not analysed" in ran.out
    assert cli(*command, "--time-limit", "0").code == cli(*command, "--top", "0").code == 2


def test_diff(cli, folder):
    assert cli("diff", "a.rules", "a.rules").code == 0
    (folder / "t.csv").write_text(
        "income,debt,education,convicted\n9,0,higher,yes\n9,9,higher,no\n"
    )
    ran = cli("diff", "a.rules", "b.rules", "t.csv", "--json")
    report = json.loads(ran.out)
    assert (ran.code, report["alike"], report["row_count"]) == (1, False, 2)
    assert [(x["row"], x["after"]["status"]) for x in report["rows"]] == [(1, "conflict")]


def test_the_shell_takes_the_options_of_check(cli):
    assert "no findings" in cli("consult", "a.rules", stdin="check --top 1 --time-limit 30\n").out
    ran = cli("consult", "a.rules", stdin="check b.rules\n")
    assert ran.code == 2 and "load b.rules" in ran.out + ran.err


def test_diff_says_what_it_did_not_try(cli):
    assert "may also differ in cases with unknown answers" in cli("diff", "a.rules", "b.rules").out
    assert "may also" not in cli("diff", "a.rules", "a.rules").out


def test_an_assertion_on_a_record_can_fail():
    kb = expertshell.load("a.rules")
    assert kb.check() and not expertshell.load("b.rules").check()
    assert kb.diff("a.rules").is_alike
    with pytest.raises(TypeError, match="is_alike"):
        bool(kb.diff("b.rules"))


def test_why_not_ends_with_the_smallest_change(cli):
    asked = ["run", "a.rules", *INDEBTED, "--why-not", "approve"]
    assert cli(*asked).out.endswith("debt = 11999  (now 15000)\n")
    change = json.loads(cli(*asked, "--fix", "debt", "--json").out)["smallest_change"]
    assert change["changes"] == [{"name": "income", "before": 30000, "after": 37501}]
    assert "with debt and income fixed" in cli(*asked, "--fix", "debt,income").out
    assert "Did you mean debt?" in cli(*asked, "--fix", "dept").err
    assert cli("run", "a.rules", "--fix", "debt").code == 2
