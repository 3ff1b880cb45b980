"""The estimators keep scikit-learn's conventions, and answer as their rules do."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import expertshell
from expertshell import RuleClassifier, RuleRegressor
from tests.learners.tables import mixed

FRAME = pd.DataFrame(mixed(200, 0, gaps=0.1)).astype({"colour": "category"})
INPUTS = FRAME.drop(columns=["y", "z"])
EXPERT = expertshell.parse("ASK c: number GOAL y: low | mid | high | refer IF c > 0.9 THEN refer")


@pytest.mark.filterwarnings("ignore::expertshell.Notice")
@parametrize_with_checks([RuleClassifier("c45"), RuleRegressor()])
def test_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", [None, "cart"])
def test_a_frame_with_categories_and_gaps(method):
    model = RuleClassifier(method).fit(INPUTS, FRAME["y"])
    kb = expertshell.parse(str(model.knowledge_base_))
    predicted, shares = model.predict(INPUTS), model.predict_proba(INPUTS)
    assert kb.goals == ("y",)
    assert "colour" in kb.inputs
    assert predicted.tolist() == kb.predict(INPUTS).tolist()
    assert predicted.tolist() == model.classes_[shares.argmax(1)].tolist()
    np.testing.assert_allclose(shares[:, 0], kb.score(INPUTS, scores=True)["y_score_high"], 0, 1e-8)
    assert model.score(INPUTS, FRAME["y"]) > 0.75


def test_polars_and_lists():
    rows = [["a", 1.5], ["b", 2.5], ["a", 7.5], ["b", None]] * 5
    y = [1.0, 5.0, 3.0, 5.0] * 5
    for inputs in rows, pl.DataFrame(rows, ["kind", "y"], orient="row"):
        model = RuleRegressor("cart", prune="none").fit(inputs, y)
        assert model.predict(inputs).tolist() == y
    assert model.target_ == "y_"


@pytest.mark.parametrize("classes", [["NA", "?"], ["a", "A"], [True, False], [7, -1], ["1", "01"]])
def test_classes_come_back_as_they_were_given(classes):
    inputs, y = [[0.5], [1.5]] * 3, classes * 3
    predicted = RuleClassifier("id3").fit(inputs, y).predict(inputs)
    assert (predicted.tolist(), predicted.dtype) == (y, np.array(y).dtype)


def test_a_tie_goes_the_same_way_in_both_answers():
    model = RuleClassifier("id3").fit([[0.5]] * 2, ["z", "a"])
    assert model.predict([[0.5]])[0] == model.classes_[model.predict_proba([[0.5]]).argmax()] == "z"


def test_grid_search_reaches_the_options_in_a_pipeline():
    pipeline = make_pipeline(SimpleImputer(), RuleClassifier())
    grid = {"ruleclassifier__method": ["c45", "id3"], "ruleclassifier__max_depth": [0, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    search.fit(INPUTS[["a", "b"]], FRAME["y"])
    assert search.best_params_["ruleclassifier__max_depth"] == 2
    assert "max_depth=2" in str(search.best_estimator_[-1].knowledge_base_)


def test_rows_without_a_target_are_counted_and_left_out():
    with pytest.warns(expertshell.Notice, match="Left out 1 row without y"):
        model = RuleClassifier("id3").fit([[0.5], [1.5], [2.5]], [3, None, 4])
    assert model.classes_.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: RuleClassifier(max_dept=2), "Did you mean max_depth"),
        (lambda: RuleClassifier("c45", loss="class").fit(INPUTS, FRAME["y"]), "no option loss"),
        (lambda: RuleRegressor("c45").fit(INPUTS, FRAME["z"]), "c45 learns classes"),
        (lambda: RuleClassifier().fit(INPUTS, ["a"] * 200), "y is constant"),
        (lambda: RuleRegressor().fit(INPUTS, [1] * 200), "y is constant"),
        (lambda: RuleClassifier(start=EXPERT).fit(INPUTS[:30], FRAME["y"][:30]), "answer refer"),
        (lambda: RuleClassifier().fit(INPUTS[:0], FRAME["y"][:0]), "empty"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(expertshell.InputError, match=message):
        attempt()


def test_without_scikit_learn_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(ImportError, match=r"expertshell\[sklearn\]"):
        _ = expertshell.RuleClassifier
