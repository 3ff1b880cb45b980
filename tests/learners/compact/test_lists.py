import json
from collections import Counter
from datetime import date, timedelta
from functools import cache

import numpy as np
import pytest

import expertshell
from expertshell.learners import learn
from expertshell.learners.compact.clauses import Clause, Draft, Gap
from expertshell.learners.compact.evidence import real_rows
from expertshell.learners.compact.lists import RuleList
from expertshell.learners.compact.tidying import drop_truisms, round_thresholds
from expertshell.learners.compact.writing import write
from expertshell.learners.examples import prepare
from expertshell.learners.options import Settings
from expertshell.model.rules import Policy
from expertshell.tables import read_table
from tests.learners.tables import CREDIT, fit, mixed, rules, without


def sample(rows, seed, **options):
    return without(mixed(rows, seed, **options), "z")


@cache
def noisy():
    table = sample(400, 0)
    return table, expertshell.learn(table, "y")


def accuracy(kb, table):
    return np.mean(kb.predict(table) == np.asarray(table["y"]))


def test_the_default_finds_the_concept_behind_noise():
    _, kb = noisy()
    assert str(kb).startswith("# Learned by compact")
    assert len(kb.rules) <= 4
    assert accuracy(kb, sample(3000, 1, noise=0)) > 0.97
    assert kb.base.attribute["y"].policy is Policy.ORDER
    assert [rule.is_default for rule in kb.rules] == [False] * (len(kb.rules) - 1) + [True]


def test_support_counts_the_rows_that_each_rule_decides():
    table, kb = noisy()
    deciding = kb.score(table)["y_rule"].to_numpy()
    for rule in kb.rules:
        counts = Counter(table["y"][deciding == rule.label].tolist())
        assert dict(rule.support.counts) == counts
        assert counts[rule.terms[0].value] == max(counts.values())


def test_the_seed_settles_the_file():
    table, kb = noisy()
    assert str(expertshell.learn(table, "y")) == str(kb)
    assert expertshell.parse(str(kb)) == kb


def test_a_threshold_is_the_shortest_decimal():
    x = np.concatenate([np.linspace(1.11, 17.37, 30), np.linspace(23.91, 40.13, 20)])
    assert rules({"x": x, "y": x > 20}, "y")[0] in ("IF x > 20 THEN y", "IF x ≤ 20 THEN y = false")


def test_a_threshold_is_exact_among_many_values():
    x = np.random.default_rng(0).permutation(6000) + 0.5
    kb = fit({"x": x, "y": np.where(x > 4321, "a", "b")}, "y")
    assert (kb.condition_count, "4321 " in str(kb)) == (1, True)


def test_a_set_of_values_is_one_condition():
    letters = np.random.default_rng(0).choice(list("abcdefghij"), 300)
    kb = fit({"x": letters, "y": np.where(np.isin(letters, list("bdg")), "in", "out")}, "y")
    assert kb.condition_count == 1
    assert set(kb.predict({"x": list("bdg")})) == {"in"}


def test_m_of_n_is_one_rule():
    signs = np.random.default_rng(0).random((7, 500)) < 0.5
    table = {f"s{i}": sign for i, sign in enumerate(signs)} | {"y": signs[:5].sum(axis=0) >= 3}
    kb = fit(table, "y")
    assert (len(kb.rules), kb.condition_count, accuracy(kb, table)) == (2, 5, 1)
    assert "3 OF" in str(kb)


def test_an_informative_gap_is_tested():
    rng = np.random.default_rng(0)
    x, skipped = rng.normal(size=200), rng.random(200) < 0.2
    y = np.where(skipped, "skipped", np.where(x > 0, "up", "down"))
    table = {"x": np.where(skipped, np.nan, x), "y": y}
    kb = fit(table, "y")
    assert accuracy(kb, table) == 1
    assert (kb.run({})["y"], kb.run({}).status("y")) == ("skipped", "decided")


def random_rule(rng, features):
    clauses = []
    for column in sorted(rng.permutation(len(features))[: rng.integers(1, 4)].tolist()):
        size = features[column].size
        low, high = sorted(rng.choice(size, 2, replace=False).tolist())
        is_set = features[column].name in ("colour", "shape")
        codes = frozenset(range(low, high)) if is_set else range(low, high)
        clause = Clause(column, codes, rng.choice([Gap.OPEN, *Gap]))
        gap_tests = [Clause(column, range(0), Gap.PASSES), Clause(column, range(size), Gap.FAILS)]
        clauses.append([clause] * 8 + gap_tests)
    chosen = tuple(options[rng.integers(10)] for options in clauses)
    return Draft(chosen, int(rng.integers(3)), int(rng.integers(len(chosen))))


@pytest.mark.parametrize("seed", range(25))
def test_the_search_judges_a_list_as_the_engine_does(seed):
    table, rng = sample(150, seed, gaps=0.25), np.random.default_rng(seed)
    examples = prepare(read_table(table), "y", Settings(), "classes")
    evidence = real_rows(examples, np.arange(150), np.ones(3))
    drafts = [random_rule(rng, evidence.features) for _ in range(8)]
    listed = RuleList(evidence, [*drafts, Draft((), 0)]).settled()
    kb = expertshell.parse(
        str(expertshell.KnowledgeBase(write(round_thresholds(listed), examples)))
    )
    assert kb.predict(table).tolist() == [examples.labels[x] for x in listed.answers]


def test_dates_orders_and_intervals():
    rng = np.random.default_rng(0)
    days, level, age = rng.integers(0, 90, 300), rng.integers(0, 4, 300), rng.integers(0, 90, 300)
    grades = ["poor", "fair", "good", "best"]
    table = {
        "day": [date(2024, 1, 1) + timedelta(int(x)) for x in days],
        "grade": [grades[x] for x in level],
        "age": age,
        "y": np.where((days > 30) & (level >= 2) & (age > 20), "a", "b"),
    }
    kb = expertshell.parse(
        str(fit(table, "y", types={"grade": grades}, intervals={"age": [20, 60]}))
    )
    assert (accuracy(kb, table), kb.condition_count) == (1, 3)


def test_class_weights_find_the_rare_class():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 3000))
    risky = (a > 0.8) & (b > 0.7)
    table = {"a": a, "b": b, "y": np.where(risky & (rng.random(3000) < 0.15), "fraud", "fine")}
    assert np.mean(fit(table, "y").predict(table)[risky] == "fraud") < 0.2
    kb = fit(table, "y", class_weight={"fraud": 50})
    found = kb.predict(table) == "fraud"
    assert found[table["y"] == "fraud"].mean() > 0.9
    assert found[~risky].mean() < 0.02
    weight = sum(dict(rule.support.counts).get("fraud", 0) for rule in kb.rules)
    assert weight == 50 * np.sum(table["y"] == "fraud")


def test_max_rules_gives_the_list_that_the_table_shows():
    table = sample(200, 2, gaps=0.1)
    sizes = learn(table, "y").report.sizes
    assert [size.chosen for size in sizes] == [False] * (len(sizes) - 1) + [True]
    for size in sizes[:3]:
        kb = fit(table, "y", max_rules=size.rules)
        assert (len(kb.rules), kb.condition_count) == (size.rules, size.conditions)
        assert accuracy(kb, table) == pytest.approx(size.training)


def test_noise_in_a_single_column_is_not_fitted():
    rng = np.random.default_rng(1)
    x = rng.random(300)
    assert len(fit({"x": x, "y": (x > 0.4) ^ (rng.random(300) < 0.2)}, "y").rules) <= 4


def test_a_truth_table_is_learned_exactly():
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": ["no", "yes", "yes", "no"]}
    assert accuracy(fit(table, "y"), table) == 1


def test_a_multiplexer_is_learned_exactly():
    bits = np.random.default_rng(0).random((11, 400)) < 0.5
    address = 4 * bits[0] + 2 * bits[1] + bits[2]
    table = {f"b{i}": x for i, x in enumerate(bits)} | {"y": bits[3 + address, np.arange(400)]}
    assert accuracy(fit(table, "y"), table) == 1


def test_a_higher_price_gives_a_shorter_list():
    table, kb = noisy()
    assert len(fit(table, "y", price=300).rules) < len(kb.rules)


def test_held_out_accuracy_is_not_fooled_by_noise():
    rng = np.random.default_rng(0)
    table = {f"x{i}": rng.normal(size=50) for i in range(6)} | {"y": rng.choice(["a", "b"], 50)}
    report = learn(table, "y", sizes=True).report
    assert report.sizes[-1].training > report.sizes[-1].held_out + 0.15
    assert "5-fold cross-validation" in str(report)


def test_the_report_says_what_it_measured(cli):
    ran = cli("learn", "credit", "--target", "credit")
    assert "fitted to them" in ran.err
    assert expertshell.parse(ran.out).rules
    report = json.loads(cli("learn", "credit", "--target", "credit", "--json").out)["report"]
    assert report == expertshell.learn("credit", "credit").report.as_dict()
    assert report["sizes"][0] == pytest.approx(
        {"rules": 1, "conditions": 0, "training": 4 / 7, "held_out": None, "chosen": False}
    )


def test_progress_runs_to_the_end():
    seen = []
    learn(CREDIT, "credit", progress=lambda done, whole: seen.append(done / whole))
    assert (seen, seen[-1]) == (sorted(seen), 1)
    assert len(seen) > 2


@pytest.mark.parametrize(("flipped", "tests"), [(0, 4), (40, 3)])
def test_a_test_that_nearly_all_pass_leaves_m_of_n_unless_it_matters(flipped, tests):
    cells = np.random.default_rng(0).integers(0, 2, (4, 200))
    cells[:, 0], cells[3, 1:] = (1, 1, 0, 0), 1
    truth = cells.sum(axis=0) >= 3
    truth[1 : 1 + flipped] ^= True
    table = dict(zip("abcd", cells, strict=True)) | {"y": np.where(truth, "p", "q")}
    examples = prepare(
        read_table(table), "y", Settings(types=dict.fromkeys("abcd", "number")), None
    )
    rule = Draft(tuple(Clause(x, range(1, 2)) for x in range(4)), label=1, slack=1)
    listed = RuleList(real_rows(examples, np.arange(200), np.ones(2)), [rule, Draft((), 0)])
    kept = drop_truisms(listed).rules[0]
    assert (len(kept.clauses), kept.slack) == (tests, 1)


@pytest.mark.parametrize("method", ["compact", "voting"])
@pytest.mark.parametrize(("tick", "other"), [("x", "-"), (1, 0), (True, False)])
@pytest.mark.filterwarnings("ignore:box. the rules do not list")
def test_a_checkbox_tells_the_class_by_its_gaps(method, tick, other):
    ticked = np.arange(60) % 3 == 0
    table = {"box": [tick if x else None for x in ticked], "y": np.where(ticked, "p", "q")}
    kb = expertshell.parse(str(expertshell.KnowledgeBase(learn(table, "y", method).base)))
    assert kb.predict({"box": [tick, None, other]}).tolist() == ["p", "q", "q"]


@pytest.mark.parametrize(("effect", "is_empty"), [(0, True), (0.6, False)])
def test_pure_noise_gets_only_the_default(effect, is_empty):
    rng = np.random.default_rng(0)
    table = {f"x{column}": rng.normal(size=300) for column in range(4)}
    table["y"] = effect * table["x0"] + rng.normal(size=300) > 0
    assert (len(expertshell.learn(table, "y").rules) == 1) == is_empty
