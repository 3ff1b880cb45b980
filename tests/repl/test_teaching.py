import sys

import pexpect
import pytest

import expertshell

CARS = ("teach", "cars", "--target", "example", "--types", "decade=category")


def test_a_table_is_taught_row_by_row_and_saved(cli):
    ran = cli(*CARS, stdin="next\nnext\nundo\nall\nsave cars.rules\n")
    assert ran.code == 0
    assert (
        "Took back the last step.\n   S: Japan Honda Blue 1980 Economy\n   G: anything" in ran.out
    )
    assert "S = G" in ran.out
    learned = expertshell.learn("cars", "example", "version-space", types={"decade": "category"})
    assert expertshell.load("cars.rules") == learned


def test_answering_the_proposals_finds_the_concept(cli):
    answers = []
    while "S = G" not in (out := cli(*CARS, stdin="\n".join(answers)).out):
        case = out.rpartition("example? ")[2].split()
        answers.append("yes" if case[1] == "Honda" and case[2] == "Blue" else "no")
        assert len(answers) <= 6  # one positive example, and then five bits for 32 concepts
    assert "S: ? Honda Blue ? ?" in out


def test_an_example_that_collapses_the_space_is_not_taken(cli):
    ran = cli(*CARS, stdin="all\nno Japan, Toyota, Red, 1970, Economy\nshow\n")
    assert (ran.code, "Example 6 was not taken" in ran.err) == (2, True)
    assert ran.out.endswith("S = G: the concept is learned.\n")


def test_typed_cases_can_be_saved_and_learned_from_again(cli):
    lines = "yes hue=dark red, size=3\nno blue 9\nyes size=5.25, hue=Dark Red\n"
    ran = cli("teach", "--concept", "ripe", stdin=f"{lines}save a.csv\nsave a.csv\nsave a.rules")
    assert (ran.code, "S: dark red 3..5.25" in ran.out) == (0, True)
    assert expertshell.load("a.rules") == expertshell.learn("a.csv", "ripe", "version-space")
    assert "a.csv exists" in cli("teach", stdin=f"{lines}save a.csv").err


def test_typed_scenes_can_be_saved_and_learned_from_again(cli):
    lines = "yes isa(a, box), isa(b, box), on(a, b)\nno isa(x, box) isa(y, box)\n"
    ran = cli("teach", stdin=f"{lines}try isa(p, box), isa(q, box)\nsave a.yaml\nsave a.rules")
    assert "require-link: must have on(a, b)" in ran.out
    assert "✗ on(" in ran.out
    assert expertshell.load("a.rules") == expertshell.learn("a.yaml")


def test_a_scene_can_be_skipped(cli):
    out = cli("teach", "arch", stdin="next\nskip\nall\n").out
    assert ("forbid-link" in out, "require-link" in out) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "line", "message"),
    [
        (CARS, "nxt", "Did you mean next?"),
        (CARS, "yes Japan Honda", "2 values for 5 attributes"),
        (CARS, "yes origin=Japan", "lacks make, colour, decade and type"),
        (CARS, "yes Japn Honda Blue 1980 Economy", "Did you mean Japan?"),
        (CARS, "undo", "nothing to undo"),
        (CARS, "save x.rules", "no rules yet"),
        (CARS, "save x.txt", "FILE.csv for the examples"),
        (("teach", "cars"), "", "which column labels"),
        (("teach", "cars", "--concept", "make"), "", "make is a column"),
        (("teach", "arch"), "yes isa(a, brick", "is not a fact"),
        (("teach", "arch"), "yes", "no facts"),
        (("teach",), "yes red", "must name what it has"),
    ],
)
def test_a_slip_gets_its_cause(cli, arguments, line, message):
    ran = cli(*arguments, stdin=line)
    assert (ran.code, message in ran.err) == (2, True), ran.err


def test_the_shell_learns_from_scenes(cli):
    facts = "isa(p, brick), isa(q, brick), isa(t, wedge), supports(p, t), supports(q, t)"
    ran = cli(stdin=f"learn arch winston\nset {facts}\n")
    assert ("climb-tree" in ran.out, ran.out.splitlines()[-1]) == (True, "arch = yes")


def test_a_terminal_warns_before_a_lesson_is_lost(folder):
    child = pexpect.spawn(sys.executable, ["-m", "expertshell", *CARS], encoding="utf-8")
    child.expect("positive example")
    child.sendline("yes")
    child.expect("16 of the 32")
    child.sendline("quit")
    child.expect("is not saved")
    child.sendline("quit")
    child.expect(pexpect.EOF)


@pytest.mark.parametrize("gap", [" ", " and ", "; ", ", "])
def test_settings_need_no_commas(cli, gap):
    lines = f'yes hue=dark red{gap}size=3\nyes size = 5{gap}hue="dark red"\n'
    assert "S: dark red 3..5" in cli("teach", stdin=lines).out


def test_a_lesson_says_when_it_has_nothing_to_propose(cli):
    assert "No case to propose" in cli("teach", stdin="yes hue=red, size=3").out


def test_a_row_that_clashes_can_be_passed_over(cli):
    ran = cli(*CARS, stdin="no\nnext\nskip\nnext\n")
    assert "Type skip" in ran.err
    assert "2. no: Japan Toyota Green" in ran.out


def test_true_is_the_yes_of_an_earlier_example(cli):
    assert "S: yes 1..2" in cli("teach", stdin="yes big=yes, n=1\nyes big=true, n=2").out
