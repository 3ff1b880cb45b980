import json
import subprocess
import sys

import pytest

from expertshell import files
from tests.bases import CREDIT, FAMILY, MYCIN

SOUND = ["--set", "income=30000", "--set", "Debt = 0", "--set", "convicted=no"]


@pytest.fixture(autouse=True)
def bases(folder):
    for name, text in {"credit": CREDIT, "family": FAMILY, "mycin": MYCIN}.items():
        (folder / f"{name}.rules").write_text(text, encoding="utf-8")


def test_run(cli):
    assert cli("run", "credit.rules", *SOUND) == (0, "credit = approve (decided)\n", "")
    assert "rule sound (credit.rules:9)" in cli("run", "credit.rules", *SOUND, "--explain").out


def test_run_in_json(cli):
    report = json.loads(cli("run", "credit.rules", "--json", "--explain", "--why-not", "deny").out)
    goal = report["goals"]["credit"]
    assert (goal["value"], goal["status"], len(goal["missing"])) == (None, "undecided", 4)
    assert (
        goal["how"]["children"][0]["rule"] == report["why_not"]["children"][0]["rule"] == "record"
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("case.json", '{"income": 30000, "debt": 0, "convicted": true, "note": "x"}'),
        ("case.yaml", "Income: 30000\ndebt: 0\nconvicted: yes\neducation: ~"),
    ],
)
def test_a_case_file_is_overruled_by_set(cli, folder, name, text):
    (folder / name).write_text(text)
    assert cli("run", "credit.rules", "--case", name).out == "credit = deny (decided)\n"
    assert "approve" in cli("run", "credit.rules", "--case", name, "--set", "convicted=no").out


def test_weights_in_a_case_file(cli, folder):
    (folder / "case.yaml").write_text("gram: {neg: 0.5}\nmorphology: rod\ncompromised: yes")
    assert "pseudomonas 0.3" in cli("run", "mycin.rules", "--case", "case.yaml").out


def test_facts_from_a_case_file_a_table_and_the_command_line(cli, folder):
    (folder / "more.csv").write_text("parent,child\ncy,di\n")
    (folder / "case.yaml").write_text("facts:\n  - parent(bob, cy)\n  - [parent, di, 7]\n")
    ran = cli(
        "run",
        "family.rules",
        "--case",
        "case.yaml",
        "--facts",
        "parent=more.csv",
        "--fact",
        "parent(7, ed)",
    )
    assert "ancestor(ann, ed)" in ran.out


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["run", "credt.rules"], "there is no file credt.rules"),
        (["run", "credit.rules", "--set", "incme=1"], "Did you mean income?"),
        (["run", "credit.rules", "--set", "income"], "Write name=value"),
        (["run", "credit.rules", "--set", "education=phd"], "education: 'phd' is not one of"),
        (
            ["run", "credit.rules", "--case", "bad.yaml"],
            "bad.yaml:2:1: debt: 'some' is not a number",
        ),
        (["run", "credit.rules", "--case", "bad.json"], "bad.json:1:2: this is not JSON"),
        (["run", "family.rules", "--case", "bad.yaml"], "bad.yaml:1:1: the rules know nothing in"),
        (["run", "family.rules", "--set", "parent=ann"], "Write --facts"),
        (["consult", "bad.rules"], "bad.rules:1:6: expected THEN"),
        (["run", "."], "cannot read"),
        (["predict", "credit.rules", "wine"], "lacks income"),
        (["learn", "wine"], "--target"),
        (["learn", "wine", "--target", "cultivr"], "Did you mean cultivar?"),
        (
            ["learn", "wine", "--target", "cultivar", "--method", "id3", "-o", "no/where.rules"],
            "cannot write",
        ),
        (["lern"], "No such command"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, folder, arguments, phrase):
    (folder / "bad.yaml").write_text("income: 1\ndebt: some")
    (folder / "bad.json").write_text("{income: 1}")
    (folder / "bad.rules").write_text("IF a b")
    ran = cli(*arguments)
    assert (ran.code, ran.out) == (2, "")
    assert phrase in ran.err


def test_predict_marks_invalid_rows_scores_the_rest_and_keeps_the_columns(cli, folder):
    rows = ["id,credit,income,debt,education,convicted", "007,x,30000,0,,no", "008,y,-1,0,,yes"]
    (folder / "in.csv").write_text("\n".join(rows))
    ran = cli("predict", "credit.rules", "in.csv", "-o", "out.csv")
    assert ran.code == 2
    assert "in.csv:3:3: income" in ran.err
    assert (folder / "out.csv").read_text().splitlines() == [
        rows[0] + ",credit_predicted,credit_status,credit_rule",
        rows[1] + ",approve,decided,sound",
        rows[2] + ",,invalid,",
    ]
    assert cli("predict", "credit.rules", "in.csv", "-o", "./in.csv").code == 2
    assert (folder / "in.csv").read_text() == "\n".join(rows)


LEARN = ["learn", "restaurant", "--target", "willwait", "--method", "id3"]


def test_learn_prints_the_rules_that_it_would_save(cli, folder):
    printed = cli(*LEARN)
    assert cli(*LEARN, "-o", "out.rules").out == ""
    assert printed.out == (folder / "out.rules").read_text(encoding="utf-8")
    assert "Read 12 rows" in printed.err


def test_a_learned_file_is_replaced_until_somebody_edits_it(cli, folder):
    path = folder / "out.rules"
    assert cli(*LEARN, "-o", path).code == cli(*LEARN, "--max-depth", "1", "-o", path).code == 0
    path.write_text(
        edited := path.read_text(encoding="utf-8") + "# checked by me\n", encoding="utf-8"
    )
    assert cli(*LEARN, "-o", path).code == 2
    assert path.read_text(encoding="utf-8") == edited
    assert cli(*LEARN, "-o", path, "--force").code == 0
    assert "checked" not in path.read_text(encoding="utf-8")


def test_a_failed_write_leaves_the_old_file_whole(folder):
    before = sorted(folder.iterdir())
    with pytest.raises(KeyboardInterrupt), files.replacing("credit.rules") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert (folder / "credit.rules").read_text(encoding="utf-8") == CREDIT
    assert sorted(folder.iterdir()) == before


def test_examples_are_listed_and_copied_but_never_over_an_edit(cli, folder):
    assert all(row["about"] for row in json.loads(cli("examples", "--json").out))
    assert cli("examples", "mine").code == cli("run", "mine/animals.rules").code == 0
    (folder / "mine/animals.rules").write_text("# mine")
    assert cli("examples", "mine").code == 2


def test_a_file_of_the_users_own_wins_over_an_example(cli, folder):
    (folder / "animals.rules").write_text("IF a THEN mine")
    assert cli("run", "animals").out.startswith("mine")


def test_run_imports_none_of_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "expertshell", "run", "credit.rules"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " lark" in imports
    assert not any(f" {name}" in imports for name in ("numpy", "polars", "prompt_toolkit", "yaml"))


def test_no_fact_of_a_case_file_is_dropped(cli, folder):
    (folder / "case.yaml").write_text("parent: [[bob, cy]]\nFacts: [parent(cy, di)]")
    assert "ancestor(ann, di)" in cli("run", "family.rules", "--case", "case.yaml").out
    (folder / "case.yaml").write_text("fact: ['parent(cy, di)']")
    assert "Did you mean facts?" in cli("run", "family.rules", "--case", "case.yaml").err
    assert (
        cli("run", "family.rules", "--facts", "parent(a, b)", "--facts", "parnet(b, c)").code == 2
    )
