"""`test`: cases beside a base, their failures, their slips and their coverage."""

import json

import pytest

import expertshell
from tests.bases import CREDIT, FAMILY, MYCIN

SOUND = "{income: 30000, debt: 3000, education: higher, convicted: no}"
DENIED = "- {inputs: {convicted: yes}, expect: {credit: deny}}\n"
LEARNED = """# Learned by hand, for this test.
ASK colour: red | green ELSE UNKNOWN
GOAL ripe: yes | no
IF colour = red THEN ripe = yes SUPPORT {yes: 3}
IF colour = green THEN ripe = no SUPPORT {no: 1}
"""
BURNT = "{site: blood, gram: neg, morphology: rod, burn: serious, compromised: yes}"


@pytest.fixture
def trial(folder):
    def run(cases, rules=CREDIT):
        (folder / "kb.rules").write_text(rules, encoding="utf-8")
        (folder / "kb.cases.yaml").write_text(cases, encoding="utf-8")
        return expertshell.load("kb.rules").test()

    return run


def one(inputs, expect, facts=""):
    return f"- inputs: {inputs}\n  expect: {expect}\n  facts: {facts}\n"


def test_a_failure_shows_what_was_expected_what_came_and_the_deciding_rule(trial):
    found = trial(f"{DENIED}- name: Sound\n  inputs: {SOUND}\n  expect: {{credit: review}}\n")
    assert not found
    lines = str(found).splitlines()
    assert lines[0].startswith("FAILED Sound (") and lines[0].endswith("kb.cases.yaml:2)")
    assert lines[1] == "  credit: expected review, got approve"
    assert lines[2].startswith("    decided by rule sound (kb.rules:9): IF load < 0.4")
    assert lines[3].endswith("1 of 2 cases failed; 2 of 3 rules fired.")
    assert lines[4] == "  never fired: rule 3 (kb.rules:12): OTHERWISE credit = review"


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ("IF a THEN g", "no rule is true"),
        ("ASK a: boolean GOAL g = ¬a", "computed as ¬a"),
        ("IF a ∨ b THEN g", "undecided: it depends on b"),
        ("ASK a: boolean GOAL g: number BY mean VOTER v OTHERWISE g = 2 END", "by the voters"),
    ],
)
def test_a_failure_that_no_one_rule_decided_says_why(trial, rules, reason):
    wrong = "{g: no}" if "¬" in rules else "{g: 1}"
    assert reason in str(trial(one("{a: no}", wrong), rules))


def test_a_true_rule_that_is_outranked_has_not_fired(trial):
    found = trial(one(SOUND.replace("no", "yes"), "{credit: deny}"))
    assert [rule.label for rule in found.unfired] == ["sound", "3"]
    assert found.coverage == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("rules", "inputs", "right", "wrong"),
    [
        (CREDIT, "{}", "{credit: {status: undecided}}", "{credit: {status: conflict}}"),
        (CREDIT, "{convicted: ~}", "{credit: unknown}", "{credit: review}"),
        (CREDIT, "{CONVICTED: Yes}", "{Credit: DENY}", "{credit: null}"),
        (CREDIT, SOUND, "{credit: {rule: sound}}", "{credit: {rule: record}}"),
        (CREDIT, "{income: 3, debt: 1}", "{load: 0.333333333333}", "{load: 0.333}"),
        (CREDIT, "{income: 1, debt: 2000000001}", "{load: 2000000001}", "{load: 2e9}"),
        (CREDIT, SOUND, *(f"{{load: {{value: 0.11, within: {x}}}}}" for x in (0.01, 0.009))),
        (MYCIN, BURNT, *(f"{{identity: {{scores: {{pseudomonas: {x}}}}}}}" for x in (0.76, 0.8))),
        (MYCIN, BURNT, *(f"{{identity: {{scores: {{bacteroides: {x}}}}}}}" for x in (0, 0.01))),
        (
            MYCIN,
            "{gram: {neg: 0.5, pos: 0.5}, morphology: rod, compromised: yes}",
            *(f"{{identity: {{scores: {{pseudomonas: {x}}}}}}}" for x in ("0.300", "0.3004")),
        ),
        (LEARNED, "{}", "{ripe: yes}", "{ripe: {value: yes, status: decided}}"),
        ("ASK c: on | off | 010 IF c = 010 THEN g", "{c: 010}", "{g: yes}", "{g: no}"),
        ("ASK c: on | off IF c = on THEN g", "{c: on}", "{g: true}", "{g: unknown}"),
        ("ASK t: text IF t IS KNOWN THEN g", '{t: "null"}', "{g: yes}", "{g: no}"),
        ("ASK d: date GOAL e = d + 1", "{d: 2024-02-28}", "{e: 2024-02-29}", "{e: 2024-03-01}"),
        ("ASK t: text GOAL u: text = t", "{t: Ann}", "{u: ann}", "{u: anne}"),
        (FAMILY, "", "{ancestor: [ancestor(Ann, bob)]}", "{ancestor: []}"),
        (FAMILY, "", "{ancestor: [[ann, bob]]}", "{ancestor: [[ann, bob], [bob, ann]]}"),
        (FAMILY, "", *(f"{{ancestor: {{{x}: [[ann, bob]]}}}}" for x in ("includes", "excludes"))),
    ],
)
def test_each_kind_of_expectation_can_pass_and_can_fail(trial, rules, inputs, right, wrong):
    found = trial(one(inputs, right) + one(inputs, wrong), rules)
    assert [case.name for case in found.failed] == ["case 2"]


@pytest.mark.parametrize(
    "facts", ["[parent(bob, cy)]", "parent(bob, cy)", "{parent: [[bob, cy]]}", "{parent: p.csv}"]
)
def test_facts_in_each_form(trial, folder, facts):
    (folder / "p.csv").write_text("a,b\nbob,cy\n")
    expect = "{ancestor: {includes: [ancestor(ann, cy)]}}"
    assert trial(one("", expect, facts), "RELATION parent(a, b)\n" + FAMILY)


def test_cases_may_stand_under_a_key_and_vary_one_another(trial):
    assert trial(
        f"cases:\r\n  - &first\r\n    inputs: &sound {SOUND}\r\n    expect: {{credit: approve}}\r\n"
        "  - {inputs: {<<: *sound, Convicted: yes}, expect: {credit: deny}}\r\n"
        "  - {<<: *first, name: Again}\r\n"
    )


@pytest.mark.parametrize(
    ("rules", "case", "line", "told"),
    [
        (CREDIT, "- input: {}\n  expect: {credit: deny}", 1, "Did you mean inputs?"),
        (CREDIT, "- name: a\n  expected: {credit: deny}", 2, "Did you mean expect?"),
        (CREDIT, one("{incme: 1}", "{credit: deny}"), 1, "Did you mean income?"),
        (CREDIT, one("{colour: 1}", "{credit: deny}"), 1, "nothing called colour"),
        (CREDIT, one("{income: 0}", "{credit: deny}"), 1, "out of range"),
        (CREDIT, one("{income: 30,000}", "{credit: deny}"), 1, "comma before 000"),
        (CREDIT, one("{income: }", "{credit: deny}"), 1, "a value is missing"),
        (CREDIT, one("{debt: 1, Debt: 2}", "{credit: deny}"), 1, "given twice"),
        (CREDIT, one("{load: 1}", "{credit: deny}"), 1, "not an input"),
        (CREDIT, one("{}", "{credt: deny}"), 2, "Did you mean credit?"),
        (CREDIT, one("{}", "{credit: dney}"), 2, "Did you mean deny?"),
        (CREDIT, one("{}", "{credit: undecided}"), 2, "{status: undecided}"),
        (CREDIT, one("{}", "{credit: {status: undecidd}}"), 2, "Did you mean undecided?"),
        (CREDIT, one("{}", "{credit: {rule: recrd}}"), 2, "Did you mean record?"),
        (CREDIT, one("{}", "{credit: {vlue: deny}}"), 2, "Did you mean value?"),
        (CREDIT, one("{}", "{credit: {includes: [a]}}"), 2, "does not apply"),
        (CREDIT, one("{}", "{credit: {value: deny, within: 1}}"), 2, "within"),
        (CREDIT, one("{income: 1}", "{income: 1}"), 2, "no rule concludes income"),
        (CREDIT, one("{}", "{credit: }"), 2, "a value is missing"),
        (CREDIT, one("{}", "{credit: {}}"), 2, "expects nothing"),
        (CREDIT, one("{}", "{credit: {scores: {}}}"), 2, "scores is empty"),
        (CREDIT, one("{}", "{}"), 1, "expects nothing"),
        (CREDIT, one("{}", "deny"), 2, "credit: deny"),
        (CREDIT, "- name: Only a name", 1, "expects nothing"),
        (CREDIT, "- just words", 1, "not a case"),
        (CREDIT, "- &a {<<: *a}", 1, "merges itself"),
        (CREDIT, one("{}", "{credit: deny}") + "  expect: {credit: deny}", 4, "repeated"),
        (LEARNED, one("{colour: gren}", "{ripe: yes}"), 1, "Did you mean green?"),
        (LEARNED, one("{color: red}", "{ripe: yes}"), 1, "Did you mean colour?"),
        ("IF c = green THEN g", one("{c: gren}", "{g: no}"), 1, "Did you mean green?"),
        (FAMILY, one("", "{ancestor: []}", "[parnt(a, b)]"), 3, "Did you mean parent?"),
        (FAMILY, one("", "{ancestor: []}", "[parent(a)]"), 3, "2 arguments"),
        (FAMILY, one("", "{ancestor: [parent(ann, bob)]}"), 2, "not a fact of ancestor"),
        (FAMILY, one("", "{ancestor: {excludes: [[ann, bbo]]}}"), 2, "Did you mean bob?"),
        (FAMILY, "- withdrawn: [parent(a, b)]\n  expect: {ancestor: []}", 1, "state no fact"),
    ],
)
def test_a_slip_is_an_error_at_its_line(trial, rules, case, line, told):
    with pytest.raises(expertshell.Error) as caught:
        trial(f"# One line of comment\n{case}", rules)
    assert told in str(caught.value)
    assert (caught.value.span.file[-13:], caught.value.span.line) == ("kb.cases.yaml", line + 1)


@pytest.mark.parametrize("cases", ["", "# none yet\n", "[]", "cases:\n", "---\n"])
def test_no_cases_is_no_success(trial, cases):
    with pytest.raises(expertshell.Error, match="no cases"):
        trial(cases)


def test_learned_rules_may_leave_an_input_untested(trial):
    with pytest.warns(expertshell.Notice, match="do not test weight"):
        assert trial(one("{colour: red, weight: 3}", "{ripe: yes}"), LEARNED)


def test_an_unlisted_value_in_quotes_is_meant_and_is_noted(trial):
    with pytest.warns(expertshell.Notice, match="yaml:1: colour: 'blue' .* counts as unknown"):
        assert trial(one('{colour: "blue"}', "{ripe: {status: estimated}}"), LEARNED)


def test_the_exit_codes_of_the_command(cli, folder):
    (folder / "kb.rules").write_text(CREDIT, encoding="utf-8")
    assert cli("test").code == cli("test", "kb.rules").code == 2
    (folder / "kb.cases.yaml").write_text(DENIED)
    for arguments in (), ("kb",), ("kb.rules",), ("kb.cases.yaml",), (".", "animals"):
        assert cli("test", *arguments).code == 0
    assert cli("test", "kb.cases.yaml", "kb.rules").out.count("passed") == 1
    (folder / ".hidden").mkdir()
    (folder / ".hidden/other.cases.yaml").write_text(DENIED.replace("deny", "review"))
    assert cli("test").code == 0
    assert cli("test", "kb.rules", "--cases", ".hidden/other.cases.yaml").code == 1
    (folder / "orphan.cases.yaml").write_text(DENIED)
    ran = cli("test")
    assert ran.code == 2
    assert "no rules are beside orphan.cases.yaml" in ran.err
    assert "1 case passed" in ran.out


def test_json(cli, folder):
    (folder / "kb.rules").write_text(CREDIT, encoding="utf-8")
    (folder / "kb.cases.yaml").write_text(DENIED.replace("deny", "review"))
    report = json.loads(cli("test", "kb.rules", "--json").out)
    (file,) = report["files"]
    (failure,) = file["cases"][0]["failures"]
    assert report["passed"] is file["passed"] is False
    assert [failure[x] for x in ("expected", "got", "rule")] == ["review", "deny", "record"]
    assert file["coverage"]["unfired"][0] == {"rule": "sound", "file": "kb.rules", "line": 9}


def test_cases_are_copied_with_the_examples_but_are_none_themselves(cli):
    assert "cases" not in cli("examples").out
    cli("examples", ".")
    assert cli("test", "restaurant.yaml").code == 0
    assert "holds test cases" in cli("run", "restaurant.cases.yaml").err


def test_cases_are_a_table_to_learn_from_predict_and_evaluate(cli):
    cli("examples", ".")
    cases = "restaurant.cases.yaml"
    ran = cli("learn", cases, "--target", "willwait", "--method", "id3", "-o", "kb.rules")
    assert "Left out 1 row without WillWait" in ran.err
    assert expertshell.load("kb.rules").run({"Patrons": "Some"})["WillWait"] == "yes"
    assert cli("predict", "restaurant", cases, "-o", "out.csv").code == 0
    assert expertshell.load("restaurant").predict(cases)[:2].tolist() == ["no", "yes"]
    assert cli("evaluate", "restaurant", cases).code == 0


@pytest.mark.filterwarnings("ignore::expertshell.Notice")
def test_one_goal_is_not_learned_from_another(folder):
    rows = [(x % 2, "ab"[x % 3 > 0]) for x in range(12)]
    lines = [one(f"{{n: {n}}}", f"{{g: {goal}, twin: {goal}}}") for n, goal in rows]
    (folder / "two.cases.yaml").write_text("".join(lines))
    assert "twin" not in expertshell.learn("two.cases.yaml", "g", "id3").inputs
    measured = expertshell.evaluate("two.cases.yaml", "g", "id3", per_rule=True)
    assert "twin =" not in str(measured)


def test_learning_tells_what_a_table_cannot_hold_and_what_looks_misspelt(cli, folder):
    lines = [one(f"{{colour: {x}}}", f"{{g: {x}}}") for x in "abab"]
    lines.append(one("{color: a, gram: {neg: 0.5}}", "{g: a}", "[parent(a, b)]"))
    (folder / "x.cases.yaml").write_text("".join(lines))
    told = cli("learn", "x.cases.yaml", "--target", "g", "--method", "id3").err
    assert "Only one case has color. If it means colour" in told
    assert "weighted answers to gram count as unknown" in told
    assert "those of 1 case are unused" in told
