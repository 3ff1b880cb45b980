import numpy as np
import pytest

from tests.learners.tables import fit, mixed, rules, without


def uniform(rows, names):
    rng = np.random.default_rng(0)
    return {name: rng.uniform(0, 10, rows).round(2) for name in names}


def test_a_straight_line_is_one_formula():
    table = uniform(200, ["weight", "other"])
    table["mpg"] = 41.2 - 0.006 * table["weight"]
    assert rules(table, "mpg") == ["OTHERWISE mpg = 41.2 - 0.006 * weight"]


def test_exact_pieces_are_recovered_exactly():
    table = uniform(600, "xuv") | {"kind": np.array(["a", "b", "c"] * 200)}
    x, u = table["x"], table["u"]
    table["y"] = np.where(table["kind"] == "b", 5 - 3 * x, 1 + 2 * x + 0.5 * u)
    assert rules(table, "y", "model-tree") == [
        "IF kind ∈ {a, c} THEN y = 1 + 2 * x + 0.5 * u",
        "IF kind = b THEN y = 5 - 3 * x",
    ]


def test_a_kink_is_found_where_it_is():
    table = uniform(500, "x")
    table["y"] = np.abs(table["x"] - 3)
    kb = fit(table, "y", "model-tree")
    assert len(kb.rules) == 2
    assert kb.predict(table) == pytest.approx(table["y"], abs=1e-6)


def test_gaps_do_not_bend_a_formula():
    table = uniform(400, "x")
    table["y"] = 7 + 3 * table["x"]
    table["x"][::10] = np.nan
    assert fit(table, "y", "model-tree").predict({"x": [1, 9]}) == pytest.approx([10, 34], abs=0.2)


def test_a_case_that_lacks_a_term_gets_a_spare_formula():
    table = uniform(600, "xu")
    table["y"] = 7 + 3 * table["x"] + 20 * table["u"]
    table["x"][::10] = np.nan
    first, second = rules(table, "y", "model-tree", min_leaf=400)
    assert first.startswith("IF x IS KNOWN THEN y = ")
    assert second.startswith("IF x IS UNKNOWN THEN y = ")
    kb = fit(table, "y", "model-tree", min_leaf=400)
    assert [rule.support.weight for rule in kb.rules] == [540, 60]
    assert kb.predict({"x": [1, None], "u": [1, 9]}) == pytest.approx([30, 202], abs=1.5)
    assert len(rules(table, "y", "model-tree", max_leaves=1)) == 1
    assert len(rules(table, "y", "model-tree", max_depth=0)) == 1


def test_formulas_stay_short_among_many_columns():
    table = uniform(500, [f"x{i}" for i in range(25)])
    table["y"] = 4 * table["x23"] - 2 * table["x7"] + table["x12"] / 100
    table["copy"] = table["x23"]
    assert rules(table, "y") == ["OTHERWISE y = -2 * x7 + 0.01 * x12 + 4 * x23"]
    assert max(len(x.reads()) for x in fit(table, "y", max_terms=2, max_depth=0).rules) == 2


@pytest.mark.parametrize("prune", ["pessimistic", "chi2", "cost-complexity"])
def test_it_predicts_fresh_rows_with_few_rules(prune):
    table, fresh = without(mixed(600, 0, noise=0.5), "y"), mixed(500, 1, noise=0)
    kb = fit(table, "z", "model-tree", prune=prune)
    assert len(kb.rules) < len(rules(table, "z", "model-tree", prune="none")) / 3
    assert np.abs(kb.predict(fresh) - fresh["z"]).mean() < 0.1


def test_without_numeric_inputs_it_is_a_regression_tree():
    table = {"kind": ["a", "b"] * 30, "y": [1.5, 4.25] * 30}
    assert rules(table, "y") == ["IF kind = a THEN y = 1.5", "IF kind = b THEN y = 4.25"]


def test_formulas_do_not_blur_a_clear_step():
    table = uniform(600, "xu")
    noise = np.random.default_rng(1).normal(scale=0.3, size=600)
    table["y"] = np.where(table["x"] > 5, 50, 0) + table["u"] + noise
    cases = {"x": [4.8, 5.2], "u": [1, 1]}
    assert fit(table, "y", "model-tree").predict(cases) == pytest.approx([1, 51], abs=0.3)
