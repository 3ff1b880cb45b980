import json
import math

import numpy as np
import pytest

from expertshell.learners import learn
from expertshell.learners.voting.reliability import (
    chebyshev_bound,
    exponential_bound,
    trees_for_stability,
)
from tests.learners.tables import mixed, without

TABLE = without(mixed(400, 0, noise=0.3), "z")


@pytest.mark.parametrize("p", [0.05, 0.25, 0.45])
@pytest.mark.parametrize("n", [1, 4, 21, 100])
def test_the_bounds_lie_above_the_error_of_independent_trees(p, n):
    exact = sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range((n + 1) // 2, n + 1))
    assert exact <= min(exponential_bound(p, n), chebyshev_bound(p, n))


def test_the_figures_for_an_error_of_a_quarter():
    assert exponential_bound(0.25, 20) == pytest.approx(0.75**10)
    assert chebyshev_bound(0.25, 20) == pytest.approx(0.15)
    assert trees_for_stability(0.25) == 33


def test_the_bounds_stand_beside_the_held_out_error():
    report = learn(TABLE, "y", "voting", trees=15).report
    found = json.loads(json.dumps(report.as_dict()))
    held_out = found["held_out"]
    assert held_out["rows"] == 400
    assert found["training_error"] < held_out["error"] < held_out["one_tree"]
    assert held_out["error"] == pytest.approx(0.2, abs=0.07)  # the noise
    assert found["bounds"]["exponential"] == exponential_bound(held_out["one_tree"], 15)
    assert f"{held_out['error']:.3f}  the trees together, on 400 held-out rows" in str(report)


def test_noise_that_is_learned_by_heart_does_not_pass_for_accuracy():
    rng = np.random.default_rng(0)
    table = dict(zip("abc", rng.normal(size=(3, 200)), strict=True))
    table["y"] = rng.choice(["heads", "tails"], 200)
    found = learn(table, "y", "voting", trees=20).report.as_dict()
    assert found["training_error"] < 0.1
    assert found["held_out"]["error"] > 0.4


@pytest.mark.parametrize(("target", "useless"), [("y", {"c", "shape"}), ("z", {"c", "colour"})])
def test_columns_that_do_not_matter_have_no_importance(target, useless):
    table = without(mixed(500, 0, noise=0.2), *{"y", "z"} - {target})
    importance = learn(table, target, "voting", trees=8, max_leaves=12).report.trial.importance
    assert set(list(importance)[-2:]) == useless
    assert max(importance[name] for name in useless) < 0.04
    assert sum(importance.values()) == pytest.approx(1)


def test_learning_stops_when_learnedness_stops_growing():
    learned = learn(without(mixed(300, 0, noise=0), "z"), "y", "voting", strategy="learnedness")
    assert learned.report.stop == "convergence"
    assert 10 < len(learned.base.voters) < 80


def test_trees_that_err_too_much_are_not_admitted():
    options = {"strategy": "subspaces", "trees": 8, "max_leaves": 3}

    def errors(learned):
        wrong = dict.fromkeys((voter.name for voter in learned.base.voters), 0)
        for rule in learned.base.rules:
            wrong[rule.voter] += rule.support.weight - max(n for _, n in rule.support.counts)
        return np.array(list(wrong.values())) / 400

    strict = learn(TABLE, "y", "voting", max_error=0.35, **options)
    assert errors(strict).max() <= 0.35 < errors(learn(TABLE, "y", "voting", **options)).max()
    assert strict.report.refused > 0

    weighted = learn(TABLE, "y", "voting", weights="log-odds", **options)
    weights, p = np.array([voter.weight for voter in weighted.base.voters]), errors(weighted)
    exact = np.log(2 * (1 - p) / p)
    assert (weights < exact).all()
    assert weights == pytest.approx(exact, abs=0.15)


def test_a_class_of_one_row_can_be_balanced_and_tried():
    table = {"x": list(range(5)) * 4, "y": [*"aabbb" * 3, *"aabbc"]}
    report = learn(table, "y", "voting", trees=3, class_weight="balanced").report
    assert 0 < report.trial.vote < 1


def test_a_ranking_of_two_classes_is_judged_by_the_rarer():
    x = np.arange(200.0) % 50
    table = {"x": x, "y": np.where(x < 5, "reply", "silence")}
    report = learn(table, "y", "voting", loss="ranking", trees=3).report
    assert report.training_error == pytest.approx(0.1 / 2)  # the best that a rate of 10% allows


def test_folds_of_one_row_give_finite_errors():
    report = learn({"x": [1.5, 2.5, 4.0], "y": [0.5, 1.5, 9.0]}, "y", "voting").report
    assert 0 < report.trial.tree < 100
