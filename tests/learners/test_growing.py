"""The grower, against scikit-learn and brute force where they must agree."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from expertshell.learners import learn
from tests.learners.tables import fit, mixed, rules, without


def numeric(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4)).astype(np.float32).astype(float)
    z = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(scale=0.5, size=rows)
    return x, z, {f"x{column}": x[:, column] for column in range(4)}


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("limit", [{"max_depth": 4}, {"max_leaves": 20}])
@pytest.mark.parametrize("weights", [None, {0: 1, 1: 3, 2: 0.5}])
def test_classes_agree_with_scikit_learn(criterion, limit, weights):
    x, z, table = numeric(6000, 0)
    y = np.digitize(z, [-0.5, 0.8])
    options = {"criterion": criterion, "class_weight": weights}
    kb = fit(table | {"y": y}, "y", "cart", prune="none", min_leaf=15, **options, **limit)
    peer = DecisionTreeClassifier(
        max_depth=limit.get("max_depth"),
        max_leaf_nodes=limit.get("max_leaves"),
        min_samples_leaf=15,
        **options,
    )
    assert list(kb.predict(table)) == list(peer.fit(x, y).predict(x))


def test_numbers_agree_with_scikit_learn():
    x, z, table = numeric(3000, 1)
    kb = fit(table | {"z": z}, "z", "cart", prune="none", max_leaves=30, min_leaf=5)
    peer = DecisionTreeRegressor(max_leaf_nodes=30, min_samples_leaf=5).fit(x, z)
    assert kb.predict(table) == pytest.approx(peer.predict(x), rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_pair_of_sets_is_found(seed):
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, 7, 300)
    y = rng.random(300) < rng.random(7)[kind]
    table = {"kind": [f"k{k}" for k in kind], "y": y}
    (line,) = learn(table, "y", "cart", prune="none", explain=True).working.steps[0].lines
    sides = [np.isin(kind, chosen) for n in (1, 2, 3) for chosen in combinations(range(7), n)]
    least = min(sum(2 * y[x].var() * x.mean() for x in (side, ~side)) for side in sides)
    assert line.left == pytest.approx(least)


def test_sets_are_found_among_many_classes():
    kinds = list("abcdef") * 20
    table = {"kind": kinds, "y": [dict(zip("abcdef", "pqprpp", strict=True))[k] for k in kinds]}
    assert rules(table, "y", "cart", max_depth=1, prune="none")[0].startswith(
        "IF kind ∈ {a, c, e, f} THEN y = p"
    )


def test_thresholds_stay_exact_when_a_column_has_more_values_than_bins():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=40_000) * (rng.random(40_000) < 0.7)
    x[:50] = np.nan
    y = np.digitize(x, [1e-9, 0.03, 1.234567, 1.2391, 30.0]) % 2
    table = {"x": x[50:], "other": rng.random(39_950), "y": y[50:]}
    kb = fit(table, "y", "cart", prune="none")
    assert len(kb.rules) == 6
    assert (kb.predict(table) == table["y"]).all()
    stump = rules({"x": x, "y": x > 1.234567}, "y", "id3", max_depth=1)[0]
    cut = float(stump.split()[3])
    assert ((x > cut) == (x > 1.234567)).all()


def test_neighbouring_floats_are_told_apart():
    x = [0.1, np.nextafter(0.1, 1), 1e300, -1e300, 5e-324, 0.0, 1e16 + 2, 1e16, -1.7e308, 1.7e308]
    table = {"x": x, "y": list("abcdefghij")}
    assert list(fit(table, "y", "id3").predict(table)) == table["y"]


def test_a_very_deep_tree_needs_no_recursion():
    table = {"x": np.arange(1100.0), "y": np.arange(1100) % 2}
    assert len(learn(table, "y", "id3").base.rules) == 1100


@pytest.mark.parametrize("method", ["id3", "c45", "cart", "fragment"])
def test_limits_hold(method):
    table = without(mixed(600, 0), "z")
    assert 1 < len(rules(table, "y", method, prune="none", max_leaves=5)) <= 5
    assert rules(table, "y", method, max_depth=0) == rules(table, "y", method, max_leaves=1)
    shallow = learn(table, "y", method, prune="none", max_depth=2).base
    assert max(len(rule.reads()) for rule in shallow.rules) == 2


def test_min_leaf_holds_for_binary_tests():
    base = learn(without(mixed(600, 0), "z"), "y", "cart", prune="none", min_leaf=25).base
    assert 25 <= min(rule.support.weight for rule in base.rules) < 50


def test_windowing_ends_with_a_tree_for_all_the_rows():
    table = without(mixed(1500, 0, noise=0), "z")
    kb = fit(table, "y", "id3", window=20)
    assert (kb.predict(table) == table["y"]).all()
    assert sum(rule.support.weight for rule in kb.rules) == 1500
    first = learn(table, "y", "id3", window=20, explain=True).working.steps[0]
    assert 20 < first.rows < 300


def test_class_weights_find_the_rare_class():
    rng = np.random.default_rng(0)
    x = rng.random(4000)
    table = {"x": x, "y": np.where(rng.random(4000) < 0.3 * (x > 0.9), "rare", "usual")}
    assert rules(table, "y", "c45") == ["OTHERWISE y = usual"]
    for weights in ("balanced", {"RARE": 20}):
        kb = fit(table, "y", "c45", class_weight=weights, max_depth=1)
        assert list(kb.predict({"x": [0.5, 0.95]})) == ["usual", "rare"]


def test_progress_rises_to_its_end():
    calls = []
    learn(mixed(300, 0), "y", "cart", progress=lambda *call: calls.append(call))
    done = [done for done, _ in calls]
    assert len(done) > 5
    assert done == sorted(set(done))
    assert calls[-1] == (100, 100)


def test_columns_tallied_in_blocks_give_the_same_tree(monkeypatch):
    table = without(mixed(300, 0, gaps=0.1), "z")
    together = rules(table, "y", "cart", prune="none", max_depth=4)
    monkeypatch.setattr("expertshell.learners.trees.splitting.MOST_SUMS", 2000)
    assert rules(table, "y", "cart", prune="none", max_depth=4) == together
