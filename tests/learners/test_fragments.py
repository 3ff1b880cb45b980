import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from expertshell.learners import learn, rank_loss
from expertshell.learners.trees.fragments import fitted_size
from tests.learners.tables import fit, mixed, rules, without


def mailing(rows, seed):
    rng = np.random.default_rng(seed)
    x, other = rng.random((2, rows))
    return {"x": x, "other": other, "y": (rng.random(rows) < 0.3 * x**3).astype(int)}


@pytest.mark.parametrize("seed", range(3))
def test_rank_loss_matches_its_auc_identity(seed):
    table = mailing(2000, seed)
    y, scores = table["y"], table["x"].round(1)
    rate = y.mean()
    expected = rate / 2 + (1 - rate) * (1 - roc_auc_score(y, scores))
    assert rank_loss(y, scores) == pytest.approx(expected)
    assert rank_loss(y, np.ones(2000)) == 0.5


@pytest.mark.parametrize("as_words", [False, True])
def test_a_ranking_split_maximises_its_criterion(as_words):
    table = mailing(400, 0)
    x, y = table["x"], table["y"]
    sides = [x <= cut for cut in np.sort(x)[:-1]]
    best = max(sides, key=lambda s: abs(y[s].sum() * (~s).sum() - y[~s].sum() * s.sum()))
    table = {"x": x, "y": np.where(y, "yes", "no") if as_words else y}
    learned = learn(
        table, "y", "fragment", loss="ranking", prune="none", max_leaves=2, explain=True
    )
    assert learned.base.rules[0].support.weight == best.sum()
    assert learned.working.steps[0].lines[0].gain == pytest.approx(0.5 - rank_loss(y, ~best))


def test_a_ranking_tree_ranks_fresh_rows_nearly_as_well_as_the_truth():
    fresh = mailing(20_000, 1)
    kb = fit(mailing(8000, 0), "y", "fragment", loss="ranking")
    assert 2 < len(kb.rules) < 32
    assert rank_loss(fresh["y"], kb.predict(fresh)) < rank_loss(fresh["y"], fresh["x"]) + 0.02


def test_under_the_class_loss_each_class_counts_alike():
    fresh = mailing(5000, 1)
    predicted = fit(mailing(5000, 0), "y", "fragment").predict(fresh)
    assert min(np.mean(predicted[fresh["y"] == label] == label) for label in (0, 1)) > 0.6


def test_the_size_is_where_the_fitted_penalty_overtakes_the_gain():
    on_working = np.array([0.5, 0.3, 0.2, 0.17, 0.16, 0.155])
    wobble = np.array([0, 0.01, -0.01, 0.01, -0.06, 0.04])  # the raw test loss is least at 4
    assert fitted_size(on_working, on_working + 0.02 * np.arange(6) + wobble) == 3


def test_best_first_trees_are_nested():
    table = without(mixed(500, 0), "y")
    trees = [set(rules(table, "z", "fragment", prune="none", max_leaves=n)) for n in (5, 6)]
    assert (len(trees[0] - trees[1]), len(trees[1] - trees[0])) == (1, 2)


def test_a_slanted_boundary_takes_one_weighted_sum():
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(0, 1, (3, 3000)) * [[10], [1000], [1]]
    table = {"a": a, "b": b, "c": c, "y": a - 0.007 * b > 2}
    kb = fit(table, "y", "fragment", max_terms=3, max_leaves=2)
    assert sorted(kb.rules[0].reads()) == ["a", "b"]
    assert np.mean(kb.predict(table) == table["y"]) > 0.99
