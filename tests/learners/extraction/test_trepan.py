import itertools
import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import expertshell
from expertshell.model.conditions import AtLeast, names_in
from tests.learners.tables import mixed, without


def truth_table(inputs):
    rows = itertools.product([False, True], repeat=inputs)
    return pd.DataFrame(rows, columns=[f"x{k + 1}" for k in range(inputs)])


def extract(inputs, oracle, **options):
    table = inputs.assign(y=oracle(inputs))
    return expertshell.learn(table, "y", "trepan", oracle=oracle, **{"min_samples": 2000} | options)


def perceptron(table):
    return table.to_numpy() @ [6, 4, 4, 0, -4] > 9


def three_of_seven(table):
    return np.where(table.iloc[:, 3:17:2].sum(axis=1) >= 3, "yes", "no")


def slope(table):
    return np.where(
        table["a"].fillna(2) + table["c"] + (table["shape"] == "flat") > 1, "up", "down"
    )


@pytest.fixture(scope="module")
def bits():
    cells = np.random.default_rng(0).integers(2, size=(200, 20)) > 0
    return pd.DataFrame(cells, columns=[f"x{k + 1}" for k in range(20)])


@pytest.fixture(scope="module")
def cases():
    return pd.DataFrame(without(mixed(400, 0, gaps=0.05), "y", "z"))


@pytest.mark.parametrize("seed", range(3))
def test_the_perceptron_takes_at_most_two_tests(seed):
    inputs = truth_table(5)
    kb = extract(inputs, perceptron, seed=seed, min_samples=None)
    assert kb.predict(inputs).tolist() == perceptron(inputs).tolist()
    assert kb.report.as_dict()["tests"] <= 2


@pytest.mark.parametrize("mixing", [0, None, 1])
def test_three_of_seven_among_twenty_is_one_test(bits, mixing):
    kb = extract(bits, three_of_seven, mixing=mixing)
    rule, _ = kb.rules
    assert isinstance(rule.condition, AtLeast)
    assert rule.condition.count == 3
    assert names_in(rule.condition) == [f"x{k}" for k in range(4, 17, 2)]
    assert kb.report.fidelity == 1


def test_an_explanation_says_which_literals_held(bits):
    kb = extract(bits, three_of_seven)
    case = {name: name in ("x4", "x8", "x16") for name in bits}
    text = str(kb.run(case).how("y"))
    assert "3 OF" in text
    assert all(name in text for name in ("x4", "x8", "x16"))


def test_plain_tests_and_the_stopping_rules(bits):
    plain = extract(bits, three_of_seven, max_literals=1, max_tests=6)
    assert "OF" not in str(plain)
    assert 1 <= len(plain.rules) - 1 == plain.report.details["tests"] <= 6
    rough, close = (
        extract(bits, three_of_seven, max_literals=1, max_tests=40, fidelity=x)
        for x in (0.85, 0.95)
    )
    assert 1 < len(rough.rules) < len(close.rules)


def test_the_report_counts_what_the_rules_and_the_oracle_do(cases):
    asked = []

    def oracle(table):
        asked.append(table)
        return slope(table)

    table = cases.assign(y=np.where(cases["c"] > 0.05, slope(cases), "up"))
    kb = expertshell.learn(table, "y", "trepan", oracle=oracle, min_samples=2000)
    report, held = kb.report, asked[-1]
    assert report.held_out
    assert report.rows == len(held) == 80
    assert not set(held["c"]) & set(asked[0]["c"])
    agrees = kb.predict(held) == slope(held)
    assert report.fidelity == agrees.mean() > 0.9
    for label, rows, fidelity in report.classes:
        assert (rows, fidelity) == (sum(slope(held) == label), agrees[slope(held) == label].mean())
    truths = table.set_index("c")["y"][held["c"]].to_numpy()
    assert report.accuracy == np.mean(kb.predict(held) == truths)
    assert report.oracle_accuracy == np.mean(slope(held) == truths)
    assert report.queries == sum(map(len, asked[:-1]))
    assert len(asked) < 50
    assert all(x.dtypes.equals(cases.dtypes) for x in asked)
    assert set(kb.score(cases)["y_status"]) == {"decided"}
    assert expertshell.parse(str(kb)) == kb


def test_the_same_seed_gives_the_same_file(cases):
    first, again, other = (str(extract(cases, slope, seed=x, max_tests=3)) for x in (1, 1, 2))
    assert first == again != other


def test_it_follows_predict_and_not_the_probabilities():
    class Cautious:
        classes_ = ("no", "yes")

        def predict(self, table):
            assert isinstance(table, pl.DataFrame)
            return np.where(table["x"] > 80, "yes", "no")

        def predict_proba(self, table):
            return np.c_[1 - table["x"] / 100, table["x"] / 100]

    table = pl.DataFrame({"x": [*range(100)] * 2, "y": ["no", "yes"] * 100})
    kb = expertshell.learn(table, "y", "trepan", oracle=Cautious(), min_samples=1000)
    assert kb.predict({"x": [60, 80, 81]}).tolist() == ["no", "no", "yes"]


def test_with_no_samples_only_real_rows_are_asked_about(cases):
    assert extract(cases, slope, min_samples=0).report.queries == 320


def test_an_oracle_of_one_class_gives_one_rule(cases):
    table = cases.assign(y=slope(cases))
    kb = expertshell.learn(table, "y", "trepan", oracle=lambda x: ["up"] * len(x), min_samples=500)
    assert len(kb.rules) == 1
    assert "-" in str(kb.report)


def test_without_an_oracle_a_network_is_trained(cases, monkeypatch):
    table = cases.assign(y=slope(cases))
    with pytest.warns(expertshell.Notice, match="trained a network"):
        kb = expertshell.learn(table, "y", "trepan", min_samples=1000, max_tests=5)
    assert kb.report.oracle_accuracy > 0.85
    monkeypatch.setitem(sys.modules, "sklearn.neural_network", None)
    with pytest.raises(expertshell.Error, match=r"expertshell\[sklearn\]"):
        expertshell.learn(table, "y", "trepan")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"oracle": lambda x: 1 / 0}, "raised ZeroDivisionError"),
        ({"oracle": lambda x: ["up"] * 3}, "returned 3 answers for 320 rows"),
        ({"oracle": lambda x: ["left"] * len(x)}, "no class of y"),
        ({"min_samples": 10**9}, "min_samples"),
        ({"keep_back": 1}, "keep_back cannot be 1"),
        ({"ignore": ["a", "b", "c", "colour", "shape"]}, "no column"),
    ],
)
def test_bad_input(cases, options, message):
    with pytest.raises(expertshell.Error, match=message):
        expertshell.learn(cases.assign(y=slope(cases)), "y", "trepan", **options)


@pytest.mark.parametrize("by_name", [False, True])
def test_an_onnx_file_is_an_oracle(cli, folder, cases, by_name):
    from skl2onnx import to_onnx
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.tree import DecisionTreeClassifier

    inputs = cases.dropna().rename(columns={"b": "b count"})
    labels, model = slope(inputs), DecisionTreeClassifier(max_depth=2, random_state=0)
    if by_name:
        columns = (OneHotEncoder(), ["colour", "shape"]), ("passthrough", ["a", "b count", "c"])
        model = make_pipeline(make_column_transformer(*columns), model).fit(inputs, labels)
        converted = to_onnx(model, inputs[:1])
    else:
        inputs = inputs[["a", "b count", "c"]]
        converted = to_onnx(model.fit(inputs, labels), inputs[:1].to_numpy(np.float32))
    (folder / "model.onnx").write_bytes(converted.SerializeToString())
    inputs.assign(y=labels).to_csv("cases.csv", index=False)
    command = "learn cases.csv --target y --method trepan --min-samples 1000 --oracle model.onnx"
    ran = cli(*command.split(), "--json")
    assert ran.code == 0, ran.err
    kb = expertshell.parse(json.loads(ran.out)["text"])
    assert np.mean(kb.predict(inputs) == model.predict(inputs)) > 0.97
    lacking = cli(*command.split(), "--ignore", "a")
    assert lacking.code == 2
    assert "the model needs" in lacking.err


@pytest.mark.parametrize(("name", "message"), [("m.onnx", "ONNX model"), ("m.pkl", "No pickle")])
def test_other_files_are_refused(cli, folder, name, message):
    (folder / name).write_bytes(b"not a model")
    (folder / "t.csv").write_text("x,y\n1,a\n2,b\n")
    ran = cli("learn", "t.csv", "--target", "y", "--method", "trepan", "--oracle", name)
    assert ran.code == 2
    assert message in ran.err


@pytest.mark.parametrize("mixing", [0, None])
def test_no_held_out_number_is_asked_about_before_the_measuring(mixing):
    asked = []

    def oracle(table):
        asked.append(set(table["x"]))
        return np.sin(table["x"] * 30) > 0

    extract(pd.DataFrame({"x": np.random.default_rng(0).random(80)}), oracle, mixing=mixing)
    _, *searched, held = asked
    assert len(held) == 16
    assert not held & set().union(*searched)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(4))
def test_columns_that_vary_only_in_held_out_rows(seed):
    rare = {"a": [1.0, 2.5] + [None] * 58, "b": [0.0] * 58 + [3.5, 7.0], "c": [*"p" * 58, *"qq"]}
    inputs = pd.DataFrame({"x": [0.5, 1.5, 2.5] * 20} | rare)
    kb = extract(inputs, lambda x: x["x"] > 1, keep_back=0.8, seed=seed, min_samples=200)
    assert kb.report.fidelity == 1


def test_the_report_owns_up_to_repeated_rows(bits):
    assert extract(bits, three_of_seven, min_samples=0).report.repeats == 0
    report = extract(pd.concat([bits[:10]] * 20), three_of_seven, min_samples=0).report
    assert report.repeats == report.rows == 40
    assert "The inputs of 40 are also those of a training row" in str(report)


def test_an_array_is_asked_about_as_an_array():
    cells = np.random.default_rng(0).integers(9, size=(100, 2))
    table = np.c_[cells, cells[:, 1] > 4]
    kb = expertshell.learn(table, "x2", "trepan", oracle=lambda x: x @ [0, 1] > 4, min_samples=200)
    assert kb.predict(cells).tolist() == table[:, 2].tolist()


@pytest.mark.parametrize("classes", [("no", "yes"), (0, 1), (False, True)], ids=str)
@pytest.mark.parametrize("form", [lambda p: p[:, None], lambda p: np.c_[0.5 - p, p - 0.5]])
def test_a_sigmoid_and_logits_are_answers(classes, form):
    table = {"x": np.tile(np.arange(8, -1, -1) / 8, 9)}
    table["y"] = [classes[int(x > 0.5)] for x in table["x"]]
    kb = expertshell.learn(table, "y", "trepan", oracle=lambda x: form(x["x"]), min_samples=200)
    assert kb.predict(table).tolist() == table["y"]


def test_what_an_oracle_prints_stays_out_of_the_rules(cli, folder):
    code = "print('loading')\ndef model(t):\n    print('1/1 [===]')\n    return t['x'] > 1\n"
    (folder / "chatty.py").write_text(code)
    (folder / "t.csv").write_text("x,y\n" + "1,no\n2,yes\n" * 5)
    ran = cli(*["learn", "t.csv", "--target", "y", "--method", "trepan"], "--oracle=chatty:model")
    assert len(expertshell.parse(ran.out).rules) == 2
    assert "loading" in ran.err


def test_a_file_s_cells_reach_the_oracle_as_the_model_was_trained_on_them(folder):
    rows = "True, clerk,a,p\nFalse, ?,A,q\n, clerk,,q\nTrue, cook,A,p\n"
    (folder / "t.csv").write_text("owns,job,grade,y\n" + rows)
    asked = []

    def oracle(table):
        asked.append(table.to_dict(as_series=False))
        return ["p"] * len(table)

    with pytest.warns(expertshell.Notice):
        expertshell.learn("t.csv", "y", "trepan", oracle=oracle, min_samples=0)
    assert asked[0] == {
        "owns": [True, False, None, True],
        "job": [" clerk", " ?", " clerk", " cook"],
        "grade": ["a", "A", None, "A"],
    }


def test_a_rare_class_earns_its_conditions():
    inputs = truth_table(9)
    kb = extract(inputs, lambda x: x.all(axis=1), min_samples=None)
    assert kb.predict(inputs).tolist() == inputs.all(axis=1).tolist()


def test_a_sliver_of_a_common_class_is_not_worth_a_long_rule():
    def oracle(table):
        return table["x1"] | table.iloc[:, 1:].all(axis=1)

    assert extract(truth_table(10), oracle, keep_back=0, min_samples=None).condition_count == 1
