"""The author's commands in the shell: keep, test, check, show and export."""

import os
import random

import pytest

import expertshell
from expertshell import KnowledgeBase, examples
from expertshell.consult.consultation import Case
from expertshell.consult.keeping import conclusions, keep_case
from expertshell.consult.testcases import run_case
from tests.bases import CREDIT, FAMILY, MYCIN
from tests.generated import random_base, random_case

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 40)))
OLD = "{inputs: {convicted: no}, expect: {credit: unknown}}"


@pytest.fixture
def shell(cli, folder):
    def run(rules, *lines):
        (folder / "kb.rules").write_text(rules, encoding="utf-8")
        return cli("consult", "kb.rules", stdin="\n".join(lines) + "\n")

    return run


@pytest.fixture
def cases(folder):
    return folder / "kb.cases.yaml"


def test_a_kept_consultation_is_a_case_that_passes(shell, cases):
    ran = shell(CREDIT, "set convicted = yes", "keep as No: never in #1", "test")
    assert cases.read_text() == (
        "- name: 'No: never in #1'\n  inputs:\n    convicted: yes\n  expect:\n    credit: deny\n"
    )
    assert "1 case passed" in ran.out


def test_a_file_of_cases_in_utf_16_survives_a_keep(shell, cases):
    cases.write_text(f"# Zoë's\r\n- {OLD}\r\n", encoding="utf-16", newline="")
    assert "2 cases passed" in shell(CREDIT, "set convicted = yes", "keep", "test").out
    assert cases.read_bytes().startswith(f"# Zoë's\r\n- {OLD}\r\n\r\n- name".encode())


def test_export_draws_a_picture_and_help_says_so(shell, folder):
    assert "export loan.svg" in shell(CREDIT, "help export", "export kb.svg").out
    assert "<svg" in (folder / "kb.svg").read_text("utf-8")


def test_a_correction_fails_until_the_rules_are_changed(shell):
    mend = "RULE mend PRIORITY 20: IF convicted THEN review"
    ran = shell(CREDIT, "set convicted = yes", "keep review", "test", mend, "test")
    assert "credit = review. It fails until" in ran.out
    assert ran.out.index("1 of 1 case failed") < ran.out.index("1 case passed")


@pytest.mark.parametrize(
    ("rules", "lines", "kept"),
    [
        ("IF a THEN b", ["yes", "keep not b"], "b: no"),
        ("IF a THEN b", ["?", "keep"], "a: ~\n  expect:\n    b:\n      status: undecided"),
        (CREDIT, ["keep credit = unknown, load = 0.5"], "credit: ~\n    load: 0.5"),
        (MYCIN, ["set gram = neg 0.8, pos 0.2", "keep bacteroides"], "neg: 0.8\n      pos: 0.2"),
        (FAMILY, ["set parent(bob, cy)", "keep"], "- ancestor(ann, cy)"),
        (FAMILY, ["retract parent(ann, bob)", "keep"], "withdrawn:\n  - parent(ann, bob)"),
        (FAMILY, ["keep ancestor(ann, bob), not ancestor(bob, ann)"], "excludes:\n      - anc"),
    ],
)
def test_what_is_kept(shell, cases, cli, rules, lines, kept):
    ran = shell(rules, *lines)
    assert (ran.code, ran.err) == (0, "")
    assert kept in cases.read_text()
    assert cli("test").code == ("It fails" in ran.out)


@pytest.mark.parametrize(
    "old",
    [
        "# Nothing yet",
        f"# Ours\n- {OLD}  # checked\n\n# The end\n",
        f"\ufeffcases:\r\n    - {OLD}",
        f"cases:\n- {OLD}\n",
        "cases:\n",
    ],
)
def test_keep_leaves_all_the_text_that_was_there(shell, cases, old):
    cases.write_bytes(old.encode())
    assert shell(CREDIT, "set convicted = yes", "keep").code == 0
    new = cases.read_bytes()
    assert new.startswith(old.removeprefix("\ufeff").encode())
    assert new.count(b"\r") in (0, new.count(b"\n"))
    found = expertshell.load("kb.rules").test()
    assert found.passed
    assert len(found.cases) == 1 + (OLD in old)


@pytest.mark.parametrize("old", [f"[{OLD}]", f"- {OLD}\n...\n", "- {a: [", "goal: g\ntree: x"])
def test_a_file_that_cannot_be_added_to_is_left_whole(shell, cases, old):
    cases.write_text(old)
    assert shell(CREDIT, "set convicted = yes", "keep").code == 2
    assert cases.read_text() == old


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("keep", "no conclusion to keep yet"),
        ("keep dney", "Did you mean deny?"),
        ("keep income = 3", "no rule concludes income"),
        ("keep not deny", "what should credit be?"),
        ("keep deny in tree.yaml", "End it with .cases.yaml"),
    ],
)
def test_what_keep_refuses(shell, folder, line, told):
    assert told in shell(CREDIT, line).err
    assert [path.name for path in folder.iterdir()] == ["kb.rules"]


def test_a_case_is_kept_once_and_a_contradiction_is_told(shell):
    ran = shell(CREDIT, "set convicted = yes", "keep", "keep deny", "keep review")
    assert "already has this case, at line 1" in ran.out
    assert "the case at line 1 expects otherwise" in ran.err


def test_an_example_gets_its_cases_in_the_working_folder(cli, folder, monkeypatch):
    cli("examples", installed := folder / "installed")
    monkeypatch.setattr(examples, "_folders", lambda: [installed])
    shipped = (installed / "restaurant.cases.yaml").read_bytes()
    assert "restaurant.cases.yaml" in cli("consult", "restaurant", stdin="Some\nkeep\n").out
    assert (folder / "restaurant.cases.yaml").exists()
    assert (installed / "restaurant.cases.yaml").read_bytes() == shipped
    assert "1 case passed" in cli("test", "restaurant").out
    monkeypatch.chdir(installed)
    assert "installed examples" in cli("consult", "restaurant", stdin="Some\nkeep\n").err


def test_learned_rules_keep_their_cases_beside_their_export_and_learn_from_them(cli):
    lines = ["learn restaurant WillWait id3", "Some", "keep", "export kb.rules", "keep", "restart"]
    lines += ["None", "keep", "test", "learn kb.cases.yaml WillWait id3", "None"]
    ran = cli("consult", stdin="\n".join(lines) + "\n")
    assert ran.err.count("error") == ran.err.count("in no file to keep a case beside") == 1
    assert "2 cases passed" in ran.out
    assert "from 2 rows" in ran.out
    assert ran.out.endswith("WillWait = no\n")


def test_any_case_of_a_generated_base_reads_back_and_passes(folder):
    for seed in SEEDS:
        kb, rng, path = KnowledgeBase(random_base(seed)), random.Random(seed), folder / f"{seed}"
        for _ in range(3):
            case = Case(kb.program.read_case(random_case(kb.base, rng)))
            expect = conclusions(run_case(kb.program, case), kb.goals)
            assert keep_case(kb.program, path, "a case", case, expect).passes, seed
        assert kb.test(path).passed, seed


def test_show_takes_a_view_and_a_name(shell):
    kb = expertshell.parse(CREDIT)
    assert kb.show(view="table", goal="credit") in shell(CREDIT, "show table credit").out
    assert kb.show(view="chain", top=1) in shell(CREDIT, "show Chain top=1").out
    assert "Did you mean credit?" in shell(CREDIT, "show credt").err
    assert "top cannot be" in shell(CREDIT, "show --top many").err


def test_check_looks_at_the_typed_rules_too(shell):
    rules = "ASK a: boolean GOAL g: x | y IF a THEN x OTHERWISE y"
    assert "conflict" not in shell(rules, "check").out
    assert "conflict" in shell(rules, "IF a THEN y", "check").out


@pytest.mark.parametrize(("name", "to"), [("out.SQL", "sql"), ("out.py", "python")])
def test_export_goes_by_the_suffix_and_spares_what_is_there(shell, folder, name, to):
    assert shell(CREDIT, f"export {name}", f"export {name}").code == 0
    assert (folder / name).read_text("utf-8").startswith(expertshell.load("kb.rules").export(to))
    (folder / name).write_text("mine")
    assert "--force" in shell(CREDIT, f"export {name}").err
    assert (folder / name).read_text() == "mine"
    assert shell(CREDIT, f"export {name} --force").code == 0
    assert "does not say which format" in shell(CREDIT, "export out.txt").err


def test_why_not_gives_the_smallest_change_and_leaves_fixed_answers_alone(shell):
    case = "set convicted = no, income = 30000, debt = 13000, education = higher"
    changed = shell(CREDIT, case, "why not approve --fix income, education").out
    assert "with income and education fixed:\n  debt = 11" in changed
    assert "No change to the" in shell(CREDIT, case, "why not approve --fix debt --fix income").out
    assert "Did you mean debt?" in shell(CREDIT, case, "why not approve --fix dept").err
