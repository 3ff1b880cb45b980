import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import expertshell
from expertshell import Error
from expertshell.learners import learn

RNG = np.random.default_rng(0)
INCOME, DEBT = RNG.integers(10, 90, 200) * 1000, RNG.integers(0, 30, 200) * 1000
CONVICTED, JOB = RNG.random(200) < 0.2, RNG.choice(["clerk", "cook", "pilot", "none"], 200)
CREDIT = np.where(CONVICTED | (INCOME < 30000) | (JOB == "none"), "deny", "approve")
PARDONED = np.flatnonzero(CONVICTED & (DEBT < INCOME))[:3]
CREDIT[PARDONED] = "approve"
LOANS = {
    "Income": INCOME,
    "debt": DEBT,
    "convicted": np.where(CONVICTED, "Y", "N"),
    "job": JOB,
    "credit": CREDIT,
}

POLICY = """# Lending policy
ASK income: number FROM 1 "Gross yearly income?"
ASK debt: number FROM 0 COST 5
ASK convicted: boolean "Any convictions?"
DERIVE load = debt / income
GOAL credit: deny | review | approve {}
IF load > 2 THEN overloaded
RULE record PRIORITY -3.5: IF convicted THEN deny BECAUSE "Policy 4.2"
RULE heavy PRIORITY 2: IF overloaded THEN deny
OTHERWISE review
"""
TREE = "goal: credit\ntree:\n  ask: job\n  question: What job?\n  branches:\n    none: deny\n"


def extended(text, table=LOANS, name="expert.rules", **options):
    learned = learn(table, "credit", start=expertshell.parse(text, name).base, **options)
    kb = expertshell.KnowledgeBase(learned.base)
    assert expertshell.parse(str(kb)).rules == kb.rules
    return expertshell.parse(str(kb)), learned


def errors(kb):
    return np.flatnonzero(kb.predict(LOANS) != CREDIT).tolist()


@pytest.mark.parametrize("policy", ["", "BY order"])
def test_the_expert_stays_as_written_and_ranks_first(policy):
    expert = expertshell.parse(POLICY.format(policy)).base
    kb, learned = extended(POLICY.format(policy))
    assert kb.rules[:3] == expert.rules[:3]
    assert set(expert.attributes) - set(kb.base.attributes) == {expert.attribute["overloaded"]}
    assert kb.base.attribute["overloaded"] == replace(expert.attribute["overloaded"], declared=True)
    assert "# Lending policy" in str(kb)
    assert errors(kb) == PARDONED.tolist()
    assert "the place of the expert's OTHERWISE credit = review" in learned.notes[0]
    assert sum(rule.is_default for rule in kb.rules) == 1
    assert sum(rule.support.weight for rule in kb.rules[3:]) == learned.report.expert.open_rows
    # Statistics never outvote an expert's open rule.
    assert kb.run({"income": 80000, "debt": 0, "job": "pilot"}).status("credit") == "undecided"


def test_the_report_shows_where_the_data_contradicts_each_rule():
    _, learned = extended(POLICY.format(""))
    record, heavy, otherwise = learned.report.as_dict()["expert"]["rules"]
    assert record["rows"] == np.sum(CONVICTED & (DEBT / INCOME <= 2))
    assert (record["instead"], record["places"]) == ({"approve": 3}, (PARDONED + 1).tolist())
    assert (heavy["rows"], heavy["contradicted"]) == (np.sum(DEBT / INCOME > 2), 0)
    assert otherwise["contradicted"] == otherwise["rows"] > 0
    assert "contradicted by 3 of" in str(learned.report)


def test_undeclared_rules_gain_the_tables_values():
    kb, learned = extended("IF job = cook ∧ convicted THEN credit = deny")
    assert len(errors(kb)) <= 3
    assert learned.notes == ["Added approve to the expert's values of credit."]


def test_a_list_that_ends_else_other_is_kept():
    text = "ASK job: clerk | cook | pilot ELSE OTHER\nGOAL credit: approve | deny\n"
    kb, _ = extended(text + "IF job = cook ∧ job = pilot THEN deny")
    assert kb.base.attribute["job"].domain.values == ("clerk", "cook", "pilot")
    assert len(errors(kb)) <= 3


def test_a_tree_can_be_the_start():
    kb, _ = extended(
        TREE + "    otherwise:\n      ask: debt\n      branches: {'> 28000': deny}", name="t.yaml"
    )
    assert kb.base.attribute["job"].question == "What job?"
    assert set(kb.predict(LOANS)[(JOB == "none") | (DEBT > 28000)]) == {"deny"}
    assert np.mean((kb.predict(LOANS) == CREDIT)[(JOB != "none") & (DEBT <= 28000)]) > 0.95


@pytest.mark.parametrize(
    "rules",
    [
        "BY certainty\nIF convicted THEN deny CF 0.9\nIF convicted THEN approve CF 0.3",
        "BY vote\nVOTER a IF convicted THEN deny END\nVOTER b IF convicted THEN deny END",
    ],
)
def test_weighed_rules_rank_first_too(rules):
    kb, learned = extended(f"ASK convicted: boolean\nGOAL credit: approve | deny {rules}")
    assert errors(kb) == PARDONED.tolist()
    assert kb.run({"income": 80000, "job": "pilot"}).status("credit") == "undecided"
    assert learned.report.expert.objections[0].instead == {"approve": 3}
    assert "credit_by_expert" in learned.notes[0]


def test_a_yes_no_fact_is_learned_where_its_rules_fail():
    table = LOANS | {"credit": np.where(CREDIT == "approve", "yes", "no")}
    kb, _ = extended("IF job = pilot THEN credit", table)
    assert np.mean(kb.predict(table) == ((CREDIT == "approve") | (JOB == "pilot"))) > 0.97


def test_an_expert_who_leaves_nothing_open_is_only_reviewed():
    with pytest.warns(expertshell.Notice, match="no row open"):
        kb = expertshell.learn("restaurant", "WillWait", start="restaurant")
    assert kb == expertshell.load("restaurant")
    assert not any(objection.instead for objection in kb.report.expert.objections)


def test_max_rules_caps_the_learned_part():
    kb, _ = extended(POLICY.format(""), max_rules=1, sizes=True)
    assert len(kb.rules) == 4


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("IF convicted THEN credt = deny", {}, "no rules for credit\nDid you mean credt"),
        ("IF convicted THEN credit = bad", {}, "the expert's credit is bad, but the table has"),
        ("IF convict THEN credit = deny", {}, "lacks convict, .*\nIf convicted is convict"),
        ("ASK job: cook | idle\nIF job = idle THEN credit = deny", {}, "job: .* is not one of"),
        ("GOAL credit: number\nIF convicted THEN credit = 0", {}, "List its classes"),
        ("IF convicted THEN credit = deny", {"method": "c45"}, "c45 has no option start"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(text, options, words):
    with pytest.raises(Error, match=words):
        expertshell.learn(LOANS, "credit", start=expertshell.parse(text), **options)


def test_the_command_line_and_the_shell_take_a_start(cli, folder):
    pl.DataFrame(LOANS).write_csv(folder / "loans.csv")
    (folder / "policy.rules").write_text(POLICY.format(""), encoding="utf-8")
    command = ("learn", "loans.csv", "--target", "credit", "--from", "policy.rules")
    ran = cli(*command, "-o", "both.rules")
    assert f"lines {', '.join(map(str, PARDONED + 2))}" in ran.out
    assert errors(expertshell.load("both.rules")) == PARDONED.tolist()
    assert (
        json.loads(cli(*command, "--json").out)["report"]["expert"]["rules"][0]["rule"] == "record"
    )
    assert cli(*command, "-o", "policy.rules").code == 2
    assert "contradicted by 3" in cli(stdin="learn loans.csv credit --from policy.rules\n").out


@pytest.mark.parametrize("factor", [-0.5, 0.1])
def test_evidence_that_gives_no_value_leaves_the_case_to_the_learned_rules(factor):
    goal = "GOAL credit: deny | approve BY certainty\n"
    kb, _ = extended(f"{goal}IF convicted THEN deny\nIF debt > 20000 THEN deny CF {factor}")
    assert errors(kb) == PARDONED.tolist()


LIMIT = np.where(JOB == "pilot", INCOME / 2, INCOME / 5) * ~CONVICTED
LIMITS = LOANS | {"credit": LIMIT + 0.5}
CEILING = """GOAL credit: number {}
RULE record: IF convicted THEN credit = 0.5
RULE rich: IF NOT convicted AND income > 80000 THEN credit = income / 5 + 0.5
OTHERWISE credit = 1000
"""


@pytest.mark.parametrize("policy", ["", "BY order", "FROM 0 TO 20000"])
def test_a_model_tree_ranks_below_an_expert_of_a_number(policy):
    kb, learned = extended(CEILING.format(policy), LIMITS, min_leaf=5)
    assert kb.rules[:2] == expertshell.parse(CEILING.format(policy)).rules[:2]
    rich = ~CONVICTED & (INCOME > 80000)
    assert kb.predict(LIMITS) == pytest.approx(np.where(rich, INCOME / 5, LIMIT) + 0.5, rel=0.01)
    assert any("now any number" in note for note in learned.notes) == ("TO" in policy)

    report, short = learned.report.as_dict()["expert"], (LIMIT - INCOME / 5)[rich]
    assert [x["mean_error"] for x in report["rules"][:2]] == pytest.approx([0, short.mean()])
    assert report["rules"][1]["bias"] == pytest.approx(-short.mean())
    assert report["rules"][1]["places"][0] == np.flatnonzero(rich)[short.argmax()] + 1
    assert f"({short.mean():,.0f} too low on average)" in str(learned.report)


def test_an_expert_of_classes_cannot_start_a_regression():
    with pytest.raises(Error, match="credit is deny, but the table has numbers"):
        extended("IF convicted THEN credit = deny", LIMITS)


def test_a_tree_with_numbers_in_its_leaves_starts_a_regression():
    tree = TREE.replace("deny", "30")
    with pytest.raises(Error, match="Declare credit: number"):
        extended(tree, LIMITS, "expert.yaml")
    kb, _ = extended(f"types:\n  credit: number\n{tree}", LIMITS, "expert.yaml")
    assert ((kb.predict(LIMITS) == 30) == (JOB == "none")).all()


def test_values_that_a_tree_has_no_branch_for_are_learned():
    kb, learned = extended(TREE, name="t.yaml")
    assert set(errors(kb)) <= set(PARDONED)
    assert any("pilot" in note and "values of job" in note for note in learned.notes)
