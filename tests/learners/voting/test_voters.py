from dataclasses import replace

import numpy as np
import pytest

import expertshell
from expertshell.learners import learn, rank_loss
from expertshell.learners.examples import prepare
from expertshell.learners.options import STRATEGIES, Settings
from expertshell.learners.voting import teacher
from expertshell.tables import read_table
from tests.learners.tables import CREDIT, fit, mixed, without


def slanted(rows, seed):
    """A boundary that no small tree can follow, as a class, a response and a number."""
    x = np.random.default_rng(seed).normal(size=(5, rows))
    total = x[:4].sum(axis=0)
    answers = {"y": np.where(total > 0, "up", "down"), "reply": (total > 1.5) * 1, "z": total}
    return dict(zip("abcde", x, strict=True)), answers


def vote_on(target, rows=500, **options):
    inputs, answers = slanted(rows, 0)
    return learn(inputs | {target: answers[target]}, target, "voting", **options)


def fresh_error(target, **options):
    inputs, answers = slanted(1500, 1)
    said = expertshell.KnowledgeBase(vote_on(target, **options).base).predict(inputs)
    if target == "reply":
        return rank_loss(answers[target], said) - answers[target].mean() / 2
    return np.mean(said != answers["y"] if target == "y" else (said - answers["z"]) ** 2)


def trees_of(base):
    return [[rule for rule in base.rules if rule.voter == voter.name] for voter in base.voters]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("target", "options"), [("y", {}), ("reply", {"loss": "ranking"}), ("z", {"max_terms": 0})]
)
def test_every_strategy_makes_a_vote_that_beats_one_tree(strategy, target, options):
    options = {"strategy": strategy, "max_leaves": 6, **options}
    assert fresh_error(target, trees=12, **options) < 0.95 * fresh_error(target, trees=1, **options)


def test_learnedness_follows_what_small_trees_cannot():
    assert fresh_error("y", trees=40, max_leaves=4, strategy="learnedness") < 0.11
    assert fresh_error("y", trees=40, max_leaves=4, strategy="subsamples") > 0.15


def test_conditions_gives_each_column_its_turn_at_the_root():
    base = vote_on("y", strategy="conditions", trees=10, max_leaves=2).base
    roots = [tree[0].reads()[0] for tree in trees_of(base)]
    assert sorted(roots[:5]) == sorted(roots[5:]) == list("abcde")


def test_alpha_moves_the_cut_towards_the_rows_that_weigh_less():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=4000)
    table = {"x": x, "y": (rng.random(4000) < x) * 1}
    base = learn(table, "y", "voting", loss="ranking", strategy="alpha", trees=3, max_leaves=2).base
    half, quarter, three_quarters = (t[0].condition.right.value for t in trees_of(base))
    assert three_quarters < half < quarter


def test_residuals_keeps_each_leaf_within_the_set_error():
    inputs, answers = slanted(500, 0)
    options = {"strategy": "residuals", "trees": 8, "max_terms": 0, "max_leaves": 3, "min_leaf": 5}

    def worst_leaf(**more):
        base, worst = vote_on("z", **options, **more).base, 0
        for tree in trees_of(base):
            said = expertshell.KnowledgeBase(replace(base, rules=tuple(tree))).predict(inputs)
            worst = max(worst, *(answers["z"][said == x].var() for x in set(said)))
        return worst / answers["z"].var()

    assert worst_leaf(max_error=0.85) <= 0.85 < worst_leaf()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_voter_counts_every_row_once(strategy):
    table = without(mixed(300, 0, gaps=0.1), "z")
    table["y"] = table["y"] == "high"
    for tree in trees_of(learn(table, "y", "voting", strategy=strategy, trees=4).base):
        assert len(tree) <= 16
        assert sum(rule.support.weight for rule in tree) == pytest.approx(300, abs=0.2)


def with_telling_gaps(rows, seed):
    table = mixed(rows, seed, gaps=0.05)
    hidden = (table["y"] == "mid") & (np.random.default_rng(seed).random(rows) < 0.7)
    table["a"][hidden], table["colour"][hidden] = np.nan, None
    table["z"][hidden] += 20
    return table


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("y", {}),
        ("y", {"policy": "vote", "weights": "log-odds"}),
        ("y", {"class_weight": "balanced", "types": {"colour": list("rgbkwmc")}}),
        ("y", {"intervals": {"a": [-1, 0.3, 1]}}),
        ("z", {}),
        ("z", {"criterion": "residuals"}),
    ],
)
def test_the_saved_rules_err_as_the_report_says(target, options):
    table = without(with_telling_gaps(400, 0), *{"y", "z"} - {target})
    learned = learn(table, target, "voting", trees=6, **options)
    text = str(expertshell.KnowledgeBase(learned.base))
    assert "IS UNKNOWN" in text
    kb = expertshell.parse(text)
    assert kb.rules == learned.base.rules
    said, truth = kb.predict(table), table[target]
    if target == "z":
        error = np.mean((said - truth) ** 2) / truth.var()
    else:
        sizes = [np.sum(truth == x) for x in truth] if "class_weight" in options else [1] * 400
        error = np.average(said != truth, weights=1 / np.array(sizes))
    assert error == pytest.approx(learned.report.training_error, abs=0.001)


def test_a_gap_that_tells_the_class_decides_it():
    x = np.random.default_rng(0).normal(size=300)
    y = np.where(np.arange(300) % 3 == 0, "absent", np.where(x > 0, "high", "low"))
    kb = fit({"x": np.where(y == "absent", np.nan, x), "y": y}, "y", "voting", trees=5)
    results = [kb.run(case) for case in ({}, {"x": 2}, {"x": -2})]
    assert [result["y"] for result in results] == ["absent", "high", "low"]
    assert {result.status("y") for result in results} == {"decided"}


def test_a_gap_that_tells_nothing_is_left_to_the_estimate():
    kb = fit(without(mixed(400, 0, gaps=0.1), "z"), "y", "voting", trees=5)
    assert "KNOWN" not in str(kb).replace("ELSE UNKNOWN", "")
    assert kb.run({"b": 3}).status("y") == "estimated"


def test_class_weights_find_the_rare_class():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=3000)
    table = {"x": x, "y": np.where(rng.random(3000) < np.where(x > 0.8, 0.15, 0.005), "rare", "no")}
    cases, options = {"x": np.linspace(0.81, 1, 50)}, {"trees": 10, "max_leaves": 3}
    plain = fit(table, "y", "voting", **options).predict(cases)
    weighed = fit(table, "y", "voting", class_weight="balanced", **options).predict(cases)
    assert np.mean(plain == "rare") < 0.2 < 0.8 < np.mean(weighed == "rare")


def test_a_large_table_is_sampled_but_counted_whole():
    base = vote_on("y", rows=40_000, trees=8).base
    assert sum(rule.support.weight for rule in trees_of(base)[-1]) == pytest.approx(40_000, abs=1)
    inputs, answers = slanted(1500, 1)
    assert np.mean(expertshell.KnowledgeBase(base).predict(inputs) == answers["y"]) > 0.87


def test_the_seed_fixes_the_file():
    one, same, other = (vote_on("y", trees=3, seed=seed).base for seed in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"x": [1, 1, 1], "y": ["a", "b", "b"]}, ["b"] * 3),
        ({"x": [1, 1], "y": [0.5, 1.5]}, [1, 1]),
        ({"x": ["p", "q"] * 6, "y": ["a", "b"] * 6}, ["a", "b"] * 6),
    ],
)
def test_tiny_and_hopeless_tables_still_give_an_answer_and_a_report(table, expected):
    learned = learn(table, "y", "voting")
    assert list(expertshell.KnowledgeBase(learned.base).predict(table)) == expected
    assert "held-out" in str(learned.report)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("y", {"strategy": "boosting"}, "strategy cannot be 'boosting'"),
        ("y", {"strategy": []}, "strategy cannot be"),
        ("y", {"strategy": "alpha"}, "y has 3 classes"),
        ("y", {"max_error": 0.001}, "none of 10 trees errs as little as max_error 0.001"),
        ("y", {"prune": "chi2"}, "voting has no option prune"),
        ("z", {"policy": "vote"}, "z holds numbers"),
    ],
)
def test_options_that_cannot_work_are_named(target, options, message):
    with pytest.raises(expertshell.Error, match=message):
        learn(mixed(200, 0), target, "voting", **options)


def test_strategies_are_mixed_by_commas_or_in_a_list():
    mixes = ("Learnedness, subspaces", ["subspaces", "learnedness"])
    one, other = (learn(CREDIT, "credit", "voting", trees=3, strategy=x).base for x in mixes)
    assert one == other
    assert "strategy=[subspaces, learnedness]" in one.header


def test_the_teacher_gives_probabilities_that_come_true():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, 3000)
    table = {"x": x, "y": np.where(rng.random(3000) < np.array([0.1, 0.5, 0.8])[x], "a", "b")}
    examples = prepare(read_table(table), "y", Settings(), "classes")
    said = teacher(examples, Settings()).probabilities(np.array([[0, 1, 2]]))
    assert said[:, examples.labels.index("a")] == pytest.approx([0.1, 0.5, 0.8], abs=0.05)
