"""A column of hundreds of categories is used if it matters, and does no harm if it does not."""

import numpy as np
import pytest

import expertshell
from expertshell.learners import learn

ROWS, CITIES = 900, 300


def table(income_effect, city_effect, as_classes):
    rng = np.random.default_rng(1)
    city, income, age = rng.integers(0, CITIES, ROWS), *rng.normal(size=(2, ROWS))
    y = income_effect * income + city_effect * (city % 2 - 0.5) + rng.normal(size=ROWS)
    columns = {"city": [f"c{x}" for x in city], "income": income, "age": age}
    return columns | {"y": np.where(y > 0, "a", "b") if as_classes else y}


CASES = [("c45", True), ("cart", True), ("fragment", True), ("cart", False), ("fragment", False)]


@pytest.mark.parametrize(("method", "as_classes"), CASES)
def test_the_first_test_is_on_the_column_that_matters(method, as_classes):
    for effects, wanted in ((0.6, 0), "income"), ((0.3, 6), "city"):
        learned = learn(table(*effects, as_classes), "y", method, max_depth=1)
        assert list(learned.base.inputs) == [wanted]


@pytest.mark.parametrize(("method", "as_classes"), CASES)
def test_noise_prunes_to_one_rule(method, as_classes):
    assert len(learn(table(0, 0, as_classes), "y", method, prune="chi2").base.rules) == 1


def test_its_many_sets_do_not_count_against_another_columns_test():
    learned = learn(table(0.4, 0, True), "y", "cart", prune="chi2", max_depth=1)
    assert list(learned.base.inputs) == ["income"]


def test_it_is_the_last_resort_of_an_unpruned_tree():
    rows = {"word": [f"w{x}" for x in range(30)], "y": list("abc" * 10)}
    kb = expertshell.learn(rows, "y", "cart", prune="none", types={"word": "category"})
    assert list(kb.predict(rows)) == rows["y"]


def test_weighted_sums_compete_with_it():
    rng = np.random.default_rng(0)
    city, (u, v) = rng.integers(0, 800, 4000), rng.normal(size=(2, 4000))
    rows = {"city": [f"c{x}" for x in city], "u": u, "v": v, "y": u + v + 1.8 * (city % 2)}
    learned = learn(rows, "y", "fragment", max_terms=2, max_depth=1, prune="chi2")
    assert len(learned.base.rules) == 2


@pytest.mark.parametrize(("method", "as_classes"), [("compact", True), ("voting", False)])
def test_an_ensemble_leaves_the_column_out_unless_it_is_linked_to_the_target(method, as_classes):
    options = {"trees": 3} if method == "voting" else {"max_rules": 2}
    noise = learn(table(0.6, 0, as_classes), "y", method, **options)
    assert "city" not in noise.base.inputs
    assert "Left out city" in noise.notes[0]
    assert "city" in learn(table(0.3, 6, as_classes), "y", method, **options).base.inputs
    alone = {name: table(0, 0, as_classes)[name] for name in ("city", "y")}
    assert not learn(alone, "y", method, **options).base.inputs
