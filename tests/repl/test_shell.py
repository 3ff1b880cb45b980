"""The shell through a pipe: one line in, and what comes out."""

import json

import pytest

import expertshell
from expertshell.repl.shell import Shell
from expertshell.repl.workbench import Workbench
from tests.bases import CREDIT, FAMILY, MYCIN


@pytest.fixture
def shell(cli, folder):
    def run(rules, *lines):
        (folder / "kb.rules").write_text(rules, encoding="utf-8")
        return cli("consult", "kb.rules", stdin="\n".join(lines) + "\n")

    return run


def last(ran):
    return ran.out.splitlines()[-1]


SOUND = ["set convicted = no, income = 30 000 and debt = 0"]


def test_piped_answers_end_with_the_conclusion_and_have_no_colour(cli):
    ran = cli("consult", "restaurant", stdin="FULL\n>60\nhow\n")
    assert (ran.code, last(ran), ran.err) == (0, "WillWait = no", "")
    assert "✓ Patrons = Full" in ran.out
    assert "\x1b" not in ran.out


def test_a_choice_is_taken_by_its_number_unless_that_could_be_a_value(shell):
    assert last(shell("ASK c: red | green IF c = green THEN g", "2")) == "g = yes"
    assert last(shell("ASK c: 2 | 1 IF c = 1 THEN g", "2")) == "g = no"
    assert last(shell("ASK c: no | yes IF c THEN g", "1")) == "g = yes"


@pytest.mark.parametrize("reply", ["?", "Don't know", "unknown", ""])
def test_dont_know(shell, reply):
    ran = shell("IF x IS UNKNOWN THEN g IF x > 1 THEN g", reply)
    assert (ran.code, last(ran)) == (0, "g = yes")


def test_unknown_is_an_answer_where_it_is_listed(shell):
    assert last(shell("ASK c: unknown | phone IF c = unknown THEN g", "Unknown")) == "g = yes"


@pytest.mark.parametrize("ending", ["", "ELSE UNKNOWN", "ELSE OTHER"])
def test_a_slip_is_asked_again(shell, ending):
    rules = f"ASK c: yellow | green {ending} IF c = yellow THEN g"
    ran = shell(rules, "yelow", "yellow")
    assert (ran.code, last(ran)) == (0, "g = yes")
    assert "Did you mean yellow?" in ran.err
    assert shell(rules, "yelow").code == 2


def test_a_command_word_that_is_an_answer_traps_nobody(shell):
    rules = "ASK button: help | quit | undo IF button = quit THEN g"
    ran = shell(rules, ":help", "quit")
    assert "type :help" in ran.out
    assert "why not VALUE" in ran.out
    assert last(ran) == "g = yes"
    ran = shell('ASK word: text IF word = "why" THEN g', "why", '"why"')
    assert "why word is asked" in ran.out
    assert last(ran) == "g = yes"


def test_weighted_answers(shell):
    ran = shell(
        MYCIN,
        "set site=blood, morphology=rod, burn=serious, compromised=y, aerobicity=anaerobic",
        "neg 0.8, pos 0.2",
    )
    assert "bacteroides 0.72, pseudomonas 0.6464" in ran.out


def test_what_if_set_retract_undo_and_restart(shell):
    ran = shell(CREDIT, *SOUND, "what if convicted = yes")
    assert "Then: credit = deny" in ran.out
    assert last(ran) == "credit = approve"
    assert last(shell(CREDIT, *SOUND, "set convicted yes")) == "credit = deny"
    assert last(shell(CREDIT, *SOUND, "retract debt")) == "credit = unknown"
    assert (
        last(shell(CREDIT, *SOUND, "retract debt", "restart", "undo", "undo")) == "credit = approve"
    )


def test_why_not_takes_a_value_a_setting_or_a_fact(shell):
    for claim in "deny", "credit = deny", "Credit deny":
        assert "✗ convicted" in shell(CREDIT, *SOUND, f"why not {claim}").out
    assert "✗ parent(bob, ann)" in shell(FAMILY, "why not ancestor(bob, ann)").out


def test_facts_are_added_listed_and_retracted(shell):
    assert "ancestor(ann, cy)" in shell(FAMILY, "set parent(bob, cy)", "facts ancestor").out
    assert (
        last(shell(FAMILY, "set parent(bob, cy)", "retract parent(ann, bob)"))
        == "  ancestor(bob, cy)"
    )


def test_a_typed_rule_counts_at_once_and_can_be_undone(shell):
    rule = "RULE PRIORITY 20: IF debt = 0 THEN review"
    assert last(shell(CREDIT, *SOUND, rule)) == "credit = review"
    assert last(shell(CREDIT, *SOUND, rule, "undo")) == "credit = approve"
    ran = shell(CREDIT, *SOUND, "IF dept = 0 THEN review")
    assert (ran.code, last(ran)) == (2, "credit = approve")
    assert "Did you mean debt?" in ran.err


def test_a_base_can_be_built_from_nothing(cli):
    ran = cli(
        stdin="IF hair THEN mammal\nyes\nIF mammal and meat THEN carnivore\ny\nexport zoo.rules\n"
    )
    assert last(ran) == "carnivore = yes"
    assert len(expertshell.load("zoo.rules").rules) == 2


def test_reload_keeps_the_answers_that_still_fit(folder):
    path, said = folder / "kb.rules", []
    path.write_text("ASK a: x | y ASK n: number IF a = x ∧ n > 5 THEN g", encoding="utf-8")
    shell = Shell(bench := Workbench(), said.append)
    for line in "load kb.rules", "set a = x, n = 3":
        shell.handle(line)
    path.write_text("IF n > THEN g")
    shell.handle("reload")
    assert bench.talk.result["g"] is False
    path.write_text("ASK a: y | z ASK n: number IF n > 2 THEN g")
    shell.handle("reload")
    assert (bench.talk.answers, bench.talk.result["g"]) == ({"n": 3}, True)
    assert "dropped the answer to a" in said[-1]


def test_save_and_resume_bring_back_the_rules_too(shell, cli):
    shell(CREDIT, "RULE PRIORITY 20: IF debt = 0 THEN review", *SOUND, "save talk.json")
    assert last(cli(stdin="resume talk.json\n")) == "credit = review"
    cli(stdin="learn restaurant WillWait id3\nsome\nsave learned.json\n")
    assert last(cli(stdin="resume learned.json\n")) == "WillWait = yes"


def test_a_consultation_saved_in_version_1_opens(cli, folder):
    saved = {
        "format": "expertshell consultation",
        "version": 1,
        "setting": {"typed": ["IF ancestor(ann, cy) ∧ keen THEN related"], "rules": FAMILY},
        "answers": {"keen": True},
        "facts": ["parent(ann, di)", "parent(di, cy)"],
        "withdrawn": ["parent(ann, bob)"],
    }
    (folder / "old.json").write_text(json.dumps(saved))
    ran = cli(stdin="resume old.json\nfacts parent\n")
    assert "parent: 2 facts" in ran.out
    assert last(ran) == "related = yes"


@pytest.mark.parametrize("line", ["export kb.rules", "save kb.rules", "save notes.txt"])
def test_nobodys_file_is_overwritten(shell, folder, line):
    (folder / "notes.txt").write_text("mine")
    assert shell(CREDIT, line).code == 2
    assert (folder / "kb.rules").read_text(encoding="utf-8") == CREDIT
    assert (folder / "notes.txt").read_text() == "mine"


def test_learn_takes_options_in_either_spelling(cli):
    for options in "cultivar id3 max_depth=0", "--target cultivar --method id3 --max-depth 0":
        assert "1 rule for cultivar" in cli(stdin=f"learn wine {options}\n").out


def test_a_rule_files_text_cannot_act_on_the_terminal(shell):
    ran = shell('ASK a: boolean "\x1b[2J?" IF a THEN g BECAUSE "\x07"', "yes")
    assert "\\u001b[2J?" in ran.out
    assert not {"\x1b", "\x07"} & set(ran.out)


def test_typed_rules_exported_to_their_own_file_are_not_read_twice(shell):
    rule = "IF a THEN z = p CF 0.5"
    assert (
        "CF p 0.75"
        in shell(rule, "yes", rule, "export kb.rules --force", "reload").out.splitlines()[-2]
    )
