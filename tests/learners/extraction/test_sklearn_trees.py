import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import expertshell

MODELS = [
    tree.DecisionTreeClassifier(),
    tree.DecisionTreeClassifier(max_depth=3, class_weight="balanced"),
    tree.ExtraTreeClassifier(),
    tree.DecisionTreeRegressor(),
    ensemble.RandomForestClassifier(4),
    ensemble.RandomForestClassifier(5, max_depth=4, class_weight="balanced"),
    ensemble.RandomForestRegressor(3),
    ensemble.ExtraTreesClassifier(2),
    ensemble.ExtraTreesRegressor(1),
]


def sample(gaps):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(120, 3)) * [1, 1e6, 1e-3]
    labels = (cells[:, 0] > 0) + rng.integers(2, size=120)
    cells[rng.random(cells.shape) < gaps] = np.nan
    return pd.DataFrame(cells, columns=["y", "net pay", "IF"]), labels


def at_thresholds(model, frame):
    """Rows that pass through each node, with its column at every edge of the rounding."""
    rows = []
    for member in getattr(model, "estimators_", [model]):
        nodes, paths = (
            member.tree_,
            member.tree_.decision_path(frame.to_numpy(np.float32)).toarray(),
        )
        for node in np.flatnonzero((nodes.feature >= 0) & np.isfinite(nodes.threshold)):
            near = np.float32(nodes.threshold[node])
            edges = [(float(near) + float(np.nextafter(near, near + x))) / 2 for x in (-1e9, 1e9)]
            for edge in (*edges, nodes.threshold[node]):
                for value in (
                    np.nextafter(edge, -np.inf),
                    edge,
                    np.nextafter(edge, np.inf),
                    np.nan,
                ):
                    rows.append(frame.to_numpy()[paths[:, node].argmax()].copy())
                    rows[-1][nodes.feature[node]] = value
    return pd.DataFrame(rows, columns=frame.columns)


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_saved_base_predicts_exactly_as_the_model(model, gaps, tmp_path):
    frame, labels = sample(gaps)
    is_regressor = "Regressor" in repr(model)
    model.set_params(random_state=0).fit(frame, labels / 7 if is_regressor else labels)
    expertshell.from_sklearn(model).save(tmp_path / "model.rules")
    kb, probes = expertshell.load(tmp_path / "model.rules"), at_thresholds(model, frame)
    assert kb.predict(probes).tolist() == model.predict(probes).tolist()
    assert set(kb.score(probes)["y_predicted_status"]) == {"decided"}
    some = probes[::41]
    assert [kb.run(x)["y_predicted"] for x in some.to_dict("records")] == list(model.predict(some))


def categorical(rows, seed, gaps):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "town": rng.choice(["Oslo", "oslo", "NA", "None", "St. Ives", "007"], rows),
            "age": rng.integers(18, 90, rows).astype(float),
            "zone": rng.integers(40, size=rows) * 10,
            "member": rng.random(rows) < 0.5,
        }
    )
    frame.loc[rng.random(rows) < gaps, "town"] = np.nan
    return frame, (frame.town < "P") ^ (frame.zone % 30 == 0) ^ (rng.random(rows) < 0.2)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # a forest's own slip
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_categories_go_where_the_model_sends_them(model, gaps, tmp_path):
    frame, labels = categorical(150, 0, gaps)
    model = clone(model).set_params(random_state=0, categorical_features=["town", "zone", "member"])
    expertshell.from_sklearn(model.fit(frame, labels * 1)).save(tmp_path / "model.rules")
    kb, (fresh, _) = expertshell.load(tmp_path / "model.rules"), categorical(400, 1, 0.1)
    fresh.loc[::9, "town"] = "Lima"
    with pytest.warns(expertshell.Notice):
        assert kb.predict(fresh).tolist() == model.predict(fresh).tolist()


def test_a_model_that_takes_none_for_a_category_is_refused():
    cells = np.array([["a"], [None], ["b"]], object)
    model = tree.DecisionTreeClassifier(categorical_features=[0]).fit(cells, [0, 1, 0])
    with pytest.raises(expertshell.InputError, match="takes None for a category of x0"):
        expertshell.from_sklearn(model)


@pytest.mark.parametrize(
    "classes", [[False, True], [-1, 1], [1.0, 2.0], ["no", "yes"], ["01", "1"], ["A", "a"]], ids=str
)
@pytest.mark.parametrize(
    "model", [tree.DecisionTreeClassifier(), ensemble.RandomForestClassifier(2)]
)
def test_labels_keep_their_type_and_ties_go_to_the_first(model, classes):
    rng = np.random.default_rng(0)
    cells, labels = rng.integers(5, size=(100, 2)), rng.choice(classes, 100)
    model.set_params(random_state=0).fit(cells, labels)
    kb = expertshell.parse(str(expertshell.from_sklearn(model)))
    predicted = kb.predict({"x0": cells[:, 0], "x1": cells[:, 1]}).tolist()
    assert list(map(repr, predicted)) == list(map(repr, model.predict(cells).tolist()))


def test_a_table_tells_which_columns_are_true_and_false():
    frame = pd.get_dummies(pd.DataFrame({"colour": list("rgbrgb"), "size": [1, 1, 1, 0, 0, 0]}))
    model = tree.DecisionTreeClassifier(random_state=0).fit(frame, list("aabbba"))
    kb = expertshell.from_sklearn(model, goal="kind", table=frame)
    assert kb.goals == ("kind",)
    assert kb.predict(frame).tolist() == list("aabbba")


def test_a_single_leaf():
    model = tree.DecisionTreeClassifier().fit([[1], [2]], ["a", "a"])
    assert expertshell.parse(str(expertshell.from_sklearn(model))).run({})["y"] == "a"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticRegression(), "trepan"),
        ("model.pkl", "not str"),
        (tree.DecisionTreeClassifier(), "not fitted"),
        (tree.DecisionTreeRegressor().fit([[1], [2]], [[1, 2], [3, 4]]), "2 outputs"),
    ],
)
def test_other_models_are_refused(model, message):
    with pytest.raises(expertshell.InputError, match=message):
        expertshell.from_sklearn(model)


@pytest.mark.parametrize("dtype", [bool, float])
@pytest.mark.parametrize(
    "model", [tree.DecisionTreeClassifier(), ensemble.RandomForestClassifier(3)]
)
def test_dummies_need_no_table(model, dtype):
    rng = np.random.default_rng(0)
    raw = {"n_cars": rng.integers(4, size=90), "n_kids": rng.integers(2, size=90)}
    raw["job"] = rng.choice(["clerk", "self_employed", "none"], 90)
    frame = pd.get_dummies(pd.DataFrame(raw), dtype=dtype)
    model.set_params(random_state=0).fit(frame, rng.integers(2, size=90))
    kb = expertshell.parse(str(expertshell.from_sklearn(model)))
    assert kb.predict(frame).tolist() == model.predict(frame).tolist()
    with pytest.raises(expertshell.InputError, match="True is not a number"):
        kb.predict(frame.assign(n_kids=True))


def test_counts_that_occur_together_are_no_dummies():
    frame = pd.DataFrame({"n_cars": [0, 0, 1, 1], "n_kids": [0, 1, 0, 1]})
    kb = expertshell.from_sklearn(tree.DecisionTreeClassifier().fit(frame, list("aaab")))
    assert kb.predict(frame * 3).tolist() == list("aaab")


def test_a_model_of_arrays_takes_arrays():
    frame, labels = sample(0.1)
    model = tree.DecisionTreeClassifier(random_state=0).fit(cells := frame.to_numpy(), labels)
    assert expertshell.from_sklearn(model).predict(cells).tolist() == model.predict(cells).tolist()
