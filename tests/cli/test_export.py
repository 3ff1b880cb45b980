import json

import pytest

import expertshell
from tests.bases import CREDIT

ROWS = "income,debt,education,convicted,credit\n30000,3000,higher,no,approve\n9,,primary,,deny\n"


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "credit.rules").write_text(CREDIT, "utf-8")
    (folder / "rows.csv").write_text(ROWS)


def test_the_export_is_printed_or_takes_its_format_from_the_file(cli, folder):
    query = expertshell.parse(CREDIT).export("sql", dialect="duckdb", table="loans")
    options = "--dialect", "duckdb", "--table", "loans"
    assert cli("export", "credit.rules", "--to", "SQL", *options) == (0, query, "")
    assert cli("export", "credit.rules", "-o", "q.sql", *options) == (0, "", "Wrote q.sql.\n")
    assert (folder / "q.sql").read_text("utf-8").startswith(query)


def test_rules_and_trees_are_served_too(cli):
    assert cli("export", "restaurant", "-o", "tree.rules").code == 0
    assert cli("export", "tree.rules", "-o", "tree.yaml").code == 0
    assert len(expertshell.load("tree.yaml").rules) == len(expertshell.load("restaurant").rules)


def test_like_names_the_goal_as_predict_does(cli):
    assert '"credit_predicted"' in cli("export", "credit", "--to", "sql", "--like", "rows.csv").out


def test_what_is_being_read_is_never_overwritten(cli, folder):
    assert "is being read" in cli("export", "credit", "-o", "credit.rules", "--force").err
    ran = cli("export", "credit", "-o", "./rows.csv", "--verify", "rows.csv", "--force")
    assert "is being read" in ran.err
    assert (folder / "credit.rules").read_text("utf-8") == CREDIT


@pytest.mark.parametrize("name", ["mine.py", "mine.rules"])
def test_a_file_with_somebodys_work_needs_force(cli, folder, name):
    (folder / name).write_text("# mine\n")
    assert cli("export", "credit", "-o", name).code == 2
    assert (folder / name).read_text() == "# mine\n"
    assert cli("export", "credit", "-o", name, "--force").code == 0


def test_an_export_that_nobody_edited_is_replaced(cli):
    assert cli("export", "credit", "-o", "q.sql").code == 0
    assert cli("export", "animals", "-o", "q.sql").code == 0


def test_verify_reports_and_saves_only_what_agrees(cli, folder):
    ran = cli("export", "credit", "-o", "q.sql", "--verify", "rows.csv")
    assert (ran.code, (folder / "q.sql").exists()) == (0, True)
    assert ran.out.startswith("The sql export agrees with the shell on 2 rows and ")
    (folder / "rows.csv").write_text(ROWS.replace("30000", "$30000"))
    ran = cli("export", "credit", "-o", "other.sql", "--verify", "rows.csv", "--json")
    assert (ran.code, (folder / "other.sql").exists()) == (1, False)
    assert json.loads(ran.out)["mismatches"][0]["place"] == "rows.csv:2"
    assert cli("export", "credit", "--to", "python", "--verify", "none").code == 0


def test_verify_takes_facts(cli, folder):
    (folder / "kin.rules").write_text("RELATION parent(a, b)\nIF parent(?x, ?y) THEN child(?y, ?x)")
    (folder / "kin.csv").write_text("a,b\nann,bob\n")
    command = "export", "kin.rules", "--to", "clips", "--verify", "none"
    assert "without any fact of parent" in cli(*command).out
    ran = cli(*command, "--facts", "parent=kin.csv")
    assert (ran.code, "without" in ran.out) == (0, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("credit", "no format is named"),
        ("credit --to excel", "no format called excel"),
        ("credit --to sql -o q.py", "q.py names python"),
        ("credit --to python --dialect spark", "has no option dialect"),
        ("credit --to sql --json", "--json goes with --verify"),
        ("access --to clips --facts suspended(ben)", "--facts goes with --verify"),
        ("credit --to sql --dialect postgres --verify none", "no PostgreSQL server is named"),
        ("credit --to sql --verify wine", "has no column 'income'"),
        ("access --to sql", "cannot express a relation"),
    ],
)
def test_bad_usage_is_explained(cli, monkeypatch, arguments, message):
    monkeypatch.delenv("EXPERTSHELL_POSTGRES", raising=False)
    ran = cli("export", *arguments.split())
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
