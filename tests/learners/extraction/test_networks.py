import itertools

import numpy as np
import pandas as pd
import pytest

import expertshell
from expertshell.language.printer import Printer
from expertshell.model.conditions import Not, conjuncts, names_in
from tests.learners.tables import mixed, without

THREE_RULES = ["x1 ∧ x2 ∧ x3", "x1 ∧ x2 ∧ ¬x5", "x1 ∧ x3 ∧ ¬x5"]


def truth_table(inputs):
    rows = itertools.product([False, True], repeat=inputs)
    return pd.DataFrame(rows, columns=[f"x{k + 1}" for k in range(inputs)])


def premises(kb):
    return [Printer(kb.base).condition(x.condition) for x in kb.rules if not x.is_default]


def reloaded(kb):
    again = expertshell.parse(str(kb))
    assert again == kb
    return again


def test_the_five_input_perceptron_has_three_rules():
    kb = reloaded(expertshell.from_perceptron([6, 4, 4, 0, -4], 9))
    assert len(kb.rules) == 3
    assert premises(kb) == THREE_RULES


def test_the_same_rules_are_learned_from_its_truth_table():
    inputs = truth_table(5)
    table = inputs.assign(y=inputs.to_numpy() @ [6, 4, 4, 0, -4] > 9)
    kb = expertshell.learn(table, "y", "perceptron")
    assert premises(kb) == THREE_RULES
    assert kb.report.fidelity == kb.report.accuracy == 1
    assert "none were held out" in str(kb.report)


@pytest.mark.parametrize("seed", range(20))
def test_a_units_rules_are_exact_and_minimal(seed):
    rng, inputs = np.random.default_rng(seed), truth_table(6)
    weights, threshold = rng.integers(-5, 6, 6), rng.integers(-12, 12)
    truths = inputs.to_numpy() @ weights > threshold
    kb = reloaded(expertshell.from_perceptron(weights / 10, threshold / 10))
    assert kb.predict(inputs).tolist() == truths.tolist()
    for rule in kb.rules:
        tests = [inputs[names_in(x)[0]] != isinstance(x, Not) for x in conjuncts(rule.condition)]
        for k in range(len(tests)):
            assert not truths[np.all([truths | True, *tests[:k], *tests[k + 1 :]], axis=0)].all()


def test_weights_may_be_named():
    kb = expertshell.from_perceptron({"fever": 2, "vaccinated": -1}, 1.5, goal="ill")
    assert premises(kb) == ["fever ∧ ¬vaccinated"]


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize("sizes", [(6, 3, 1), (5, 4, 3), (6, 3, 3, 1), (4, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_a_network_of_steps_is_matched_exactly(scope, sizes, seed):
    rng, inputs = np.random.default_rng(seed), truth_table(sizes[0])
    weights = [rng.integers(-3, 4, shape) for shape in itertools.pairwise(sizes)]
    biases = [rng.integers(-1, 2, size) for size in sizes[1:]]
    signals = inputs.to_numpy()
    for matrix, bias in zip(weights, biases, strict=True):
        signals = (sums := signals @ matrix + bias) > 0
    kb = expertshell.from_network(weights, biases, scope=scope)
    expected = signals[:, 0] if sizes[-1] == 1 else sums.argmax(axis=1)
    assert reloaded(kb).predict(inputs).tolist() == expected.tolist()
    assert kb.report.fidelity == 1


def test_local_rules_chain_and_global_ones_do_not():
    xor = [[[9, 9], [9, 9]], [[9], [-9]]], [[-4, -14], [-4]], "logistic"
    local = expertshell.from_network(*xor)
    assert premises(local) == ["x1", "x2", "x1 ∧ x2", "h1 ∧ ¬h2"]
    assert "h1" in str(local.run({"x1": True, "x2": False}).how("y"))
    assert set(premises(expertshell.from_network(*xor, scope="global"))) == {"x1 ∧ ¬x2", "¬x1 ∧ x2"}


def test_the_report_shows_where_steps_depart_from_a_soft_network():
    soft = expertshell.from_network([[[0.2]], [[10]]], [[-0.1], [-5.4]], "logistic")
    assert soft.report.fidelity == 0.5


@pytest.mark.parametrize(
    "explosive",
    [
        lambda: expertshell.from_perceptron([1] * 60, 30),
        lambda: expertshell.from_network([np.ones((30, 1)), [[1]]], [[0], [0]], scope="global"),
    ],
)
def test_an_explosion_is_refused(explosive):
    with pytest.raises(expertshell.LimitError, match=r"(?s)limit.*trepan"):
        explosive()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([[[1, 2]]], [[0]]), {}, "1 by 2, not 1 by 1"),
        (([[[np.nan]]], [[0]]), {}, "finite"),
        (([[["a"]]], [[0]]), {}, "finite"),
        (([], []), {}, "same length"),
        (([[[1]]], [[0]], "relu"), {}, "trepan"),
        (([[[1]]], [[0]]), {"inputs": ["a", "b"]}, "has 1 input"),
        (([[[1]]], [[0]]), {"inputs": ["y"]}, "twice"),
        (([[[1]]], [[0]]), {"classes": 3}, "2 different"),
        (([[[1]]], [[0]]), {"scope": "glob"}, "global"),
    ],
)
def test_bad_weights(arguments, options, message):
    with pytest.raises(expertshell.InputError, match=message):
        expertshell.from_network(*arguments, **options)


def test_exclusive_or_needs_hidden_units():
    table = truth_table(2).assign(y=[False, True, True, False])
    with pytest.warns(expertshell.Notice, match="all were pruned"):
        assert len(expertshell.learn(table, "y", "perceptron").rules) == 1
    for options in {"method": "perceptron", "hidden": 4}, {"method": "neurorule"}:
        assert expertshell.learn(table, "y", **options).predict(table).tolist() == list(table["y"])


def agrawal(rows, rng):
    salary, age = rng.uniform(20_000, 150_000, rows), rng.integers(20, 81, rows)
    least = np.select([age < 40, age < 60], [50_000, 75_000], 25_000)
    return {f"other{k}": rng.integers(0, 5 * 10**k, rows) for k in range(6)} | {
        "commission": np.where(salary >= 75_000, 0, rng.uniform(10_000, 75_000, rows)),
        "salary": salary,
        "age": age,
        "group": np.where((least <= salary) & (salary <= least + 50_000), "A", "B"),
    }


def test_neurorule_finds_agrawals_second_function():
    rng = np.random.default_rng(0)
    table, fresh = agrawal(1000, rng), agrawal(5000, rng)
    kb = reloaded(expertshell.learn(table, "group", "neurorule"))
    assert np.mean(kb.predict(fresh) == fresh["group"]) >= 0.95
    assert len(kb.rules) <= 10
    assert set(kb.inputs) == {"age", "salary"}
    local = expertshell.learn(table, "group", "neurorule", scope="local")
    assert any(x.role == "derived" for x in local.base.attributes)
    assert np.mean(reloaded(local).predict(fresh) == fresh["group"]) >= 0.95


@pytest.mark.parametrize(
    "options",
    [{"method": "perceptron"}, {"method": "perceptron", "hidden": 3}, {"method": "neurorule"}],
)
def test_three_classes_with_categories_and_gaps(options):
    table = without(mixed(300, 0, gaps=0.05, noise=0), "z")
    kb = expertshell.learn(table, "y", **options)
    assert kb.report.held_out
    assert kb.report.fidelity >= (1 if options == {"method": "perceptron"} else 0.9)
    assert kb.report.accuracy > 0.8
    assert sum(x.support.weight for x in kb.rules if x.support) == 300 - kb.report.rows
    assert set(reloaded(kb).score(table)["y_status"]) == {"decided"}
    assert str(kb) == str(expertshell.learn(table, "y", **options))


def test_a_small_weight_counts_beside_a_huge_one():
    kb = expertshell.from_perceptron([1e13, 1, 1], 1e13 + 1.5)
    assert str(kb).endswith("IF x1 ∧ x2 ∧ x3 THEN y\n")


def test_an_activation_for_each_layer_is_refused():
    with pytest.raises(expertshell.InputError, match="activation cannot be"):
        expertshell.from_network([[[1]]], [[0]], ["tanh"])
