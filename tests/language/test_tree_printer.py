"""A base written as a tree, and read again, answers as it did."""

import itertools
from datetime import date, timedelta

import numpy as np
import pytest

import expertshell
from tests.learners.tables import RESTAURANT, fit, mixed, without

pytestmark = pytest.mark.filterwarnings("ignore::expertshell.Notice")

AWKWARD = [
    *["no", "010", "a, b", "otherwise", ">60", "0-10", "10..30", 'say "hi"', "it's", "a | b"],
    *["então", "猫", "कि", "🙂", "a: b", "# x", "x #y", "- x", "[1]", "{a}", "*a", "&a", "!a", "~"],
    *["then", "branches", "a\\b", "`a`", "%", "@", "1e3", "true", "x:", "a\x07b", "y" * 1100],
]


def reread(kb):
    return expertshell.parse(kb.export("yaml"), "tree.yaml")


def assert_same_answers(kb, table):
    again = reread(kb)
    assert len(again.rules) == len(kb.rules)
    assert again.base.attribute == kb.base.attribute
    goal = kb.goals[0]
    one, other = (x.predictions(table, scores=True).checked().scored[goal] for x in (kb, again))
    assert one.labels == other.labels
    np.testing.assert_array_equal(one.verdicts.status, other.verdicts.status)
    np.testing.assert_allclose(one.verdicts.value, other.verdicts.value, rtol=1e-12)
    np.testing.assert_allclose(one.verdicts.scores, other.verdicts.scores, rtol=1e-12)


def grid(**columns):
    rows = list(itertools.product(*([*values, None] for values in columns.values())))
    return dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("target", "method", "options"),
    [
        ("y", "id3", {}),
        ("y", "id3", {"intervals": {"b": [4, "< 12"]}, "types": {"colour": list("rgbkwmc")}}),
        ("y", "c45", {}),
        ("y", "cart", {"prune": "none"}),
        ("z", "cart", {"max_leaves": 30, "prune": "none"}),
        ("z", "model-tree", {}),
        ("y", "fragment", {"max_terms": 3, "prune": "none"}),
        ("z", "fragment", {"max_terms": 2}),
    ],
)
def test_learned_trees_answer_alike(target, method, options, seed):
    table = without(mixed(200, seed, gaps=0.05 * seed), "z" if target == "y" else "y")
    kb = expertshell.parse(str(fit(table, target, method, **options)))
    assert_same_answers(kb, mixed(600, 99, gaps=0.25))


def test_dates_truths_and_whole_number_classes():
    rng = np.random.default_rng(0)
    days, flag = rng.integers(0, 60, 150), rng.random(150) < 0.5
    table = {
        "day": [date(2024, 1, 1) + timedelta(int(x)) for x in days],
        "flag": flag,
        "y": days // 20 + flag,
    }
    cases = grid(day=sorted(set(table["day"])), flag=[True, False])
    assert_same_answers(fit(table, "y", "c45"), cases)
    assert_same_answers(fit(table | {"y": (days > 30) & flag}, "y", "c45"), cases)


@pytest.mark.parametrize("method", ["id3", "cart"])
def test_any_value_survives(method):
    table = {"x": AWKWARD * 3, "y": [AWKWARD[x // 2] for x in range(len(AWKWARD))] * 3}
    kb = fit(table, "y", method, prune="none")
    assert_same_answers(kb, grid(x=AWKWARD))
    assert reread(kb).predict(table).tolist() == table["y"]


@pytest.mark.parametrize("name", AWKWARD, ids=range(len(AWKWARD)))
def test_any_name_survives(name):
    numbers = np.arange(60) * 7 % 60 / 2
    assert_same_answers(
        fit({name: numbers, "goal": abs(numbers - 9)}, "goal", "model-tree", min_leaf=5),
        grid(**{name: numbers}),
    )
    assert_same_answers(fit({"x": numbers, name: numbers > 9}, name, "c45"), grid(x=numbers))


def test_it_reads_as_a_person_would_write_it():
    kb = expertshell.parse("""# Fees.
        ASK age: number FROM 0 "How old?" COST 2
        ASK town: ayr | bath | cork
        ASK hours: number "For how long?"
        GOAL fee: number
        IF age < 18 THEN fee = 0 BECAUSE "Children go free"
        IF 18 ≤ age < 65 ∧ town ≠ cork THEN fee = 1.5 * hours
        RULE cork: IF 18 ≤ age < 30 ∧ town = cork THEN fee = 8 SUPPORT {n: 4, mean: 8.25}
        IF 30 ≤ age < 65 ∧ town = cork THEN fee = 9
        IF age ≥ 65 THEN fee = 5
    """)
    assert kb.export("yaml").splitlines() == [
        "# Fees.",
        "",
        "goal: fee",
        "types:",
        "  age: number FROM 0",
        "  town: ayr | bath | cork",
        '  hours: number "For how long?"',
        "  fee: number",
        "tree:",
        "  ask: age",
        "  question: How old?",
        "  cost: 2",
        "  branches:",
        '    "< 18": {then: 0, because: Children go free}',
        '    "18 <= x < 65":',
        "      ask: town",
        "      branches:",
        "        ayr, bath:",
        "          formula: 1.5 * hours",
        "        cork:",
        "          ask: age",
        "          branches:",
        '            "< 30": {then: 8, support: {n: 4, mean: 8.25}}  # rule cork',
        '            ">= 30": 9',
        '    ">= 65": 5',
    ]
    assert_same_answers(kb, grid(age=[0, 18, 29, 30, 65], town=["ayr", "cork"], hours=[2]))


@pytest.mark.parametrize(
    "rules",
    [
        "OTHERWISE y = p",
        "IF 1 < n ≤ 3 ∧ c = a THEN y = p",
        "IF n = 2 THEN y = p IF n ≠ 2 ∧ c ∉ {a} THEN y = q",
        "IF n < 1 ∨ n > 3 THEN y = p IF n ∈ {1, 3} THEN y = q",
        "IF n < 2 ∨ n ≥ 2 THEN y = p",
        "IF c = a THEN y = p IF c ≠ a ∧ c ≠ b THEN y = q",
        "IF k = a THEN y = p IF k = A THEN y = q",
        "IF 2 OF {n > 1, c = a, k = a} THEN y = p IF ¬(2 OF {n > 1, c = a, k = a}) THEN y = q",
        "IF n > 1 ∧ c = a THEN y = p IF ¬(n > 1 ∧ c = a) THEN y = q",
        "IF n IS UNKNOWN THEN y = p IF n IS KNOWN ∧ n > 2 THEN y = q",
        "IF 2 * n ≤ 2 THEN y = p IF 2 < 2 * n < 6 THEN y = q IF 2 * n > 6 THEN y = p",
    ],
)
def test_written_rules_answer_alike(rules):
    opening = "ASK n: number ASK c: a | b ELSE OTHER ASK k: a | A GOAL y: p | q "
    cases = grid(n=[0, 1, 2, 3, 4], c=["a", "b", "z"], k=["a", "A"])
    assert_same_answers(expertshell.parse(opening + rules), cases)


def test_an_experts_tree_keeps_its_reasons():
    kb = expertshell.load("restaurant")
    assert_same_answers(kb, RESTAURANT)
    assert reread(kb).rules == kb.rules
    assert reread(kb).base.header == kb.base.header


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ("IF n > 1 THEN y = p IF n > 2 THEN y = q", "no one question tells rules 1 and 2 apart"),
        ("IF n > 1 THEN y = p OTHERWISE y = q", "OTHERWISE"),
        ("IF n > 1 THEN big IF big THEN y = p", "conclude big and y"),
        ("IF n > 1 ∧ n < 0 THEN y = p", "rule 1 can never be true"),
        ("FACT r(a) IF r(?x) THEN y", "relations: r"),
        ("GOAL y: p | q BY vote VOTER v IF n > 1 THEN y = p END", "BY vote"),
        ("ASK n: number ASK N: number IF n > 1 ∧ N > 1 THEN y", "'n' and 'N' for one name"),
    ],
)
def test_what_is_no_tree_is_refused(rules, reason, tmp_path):
    with pytest.raises(expertshell.InputError, match=reason):
        expertshell.parse(rules).save(tmp_path / "tree.yaml")
    assert list(tmp_path.iterdir()) == []


def test_a_learned_file_is_replaced_until_it_is_edited(cli, folder):
    learn = ("learn", "restaurant", "--target", "WillWait", "-o", "wait.yaml", "--method")
    assert cli(*learn, "c45").code == cli(*learn, "id3").code == 0
    path = folder / "wait.yaml"
    path.write_text(path.read_text().replace("None: {then: no", "None: {then: yes"))
    assert expertshell.load(path).run({"Patrons": "None"})["WillWait"] == "yes"
    assert "edited by hand" in cli(*learn, "id3").err
