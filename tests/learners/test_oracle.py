import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier

import expertshell
from expertshell import Error
from expertshell.learners import oracle

RNG = np.random.default_rng(0)
AGE, CITY = RNG.integers(18, 80, 80), RNG.choice(["Oslo", "Rome", "Lima"], 80)
TABLE = {"age": AGE, "city": CITY, "y": np.where(AGE > 40, "old", "young")}


def by_age(table):
    ages = [row["age"] for row in table] if isinstance(table, list) else table["age"]
    return np.where(np.asarray(ages) > 40, "old", "young")


def asked_with(table, **options):
    asked = []
    kb = expertshell.learn(table, "y", oracle=lambda x: asked.append(x) or by_age(x), **options)
    assert kb.predict(TABLE).tolist() == TABLE["y"].tolist()
    return asked


def test_a_frame_keeps_its_library_and_types():
    frame = pd.DataFrame(TABLE, index=range(80, 0, -1)).astype({"age": "int16", "city": "category"})
    (asked,) = asked_with(frame)
    assert asked.dtypes.equals(frame.dtypes[:2])
    assert not asked.isna().any(axis=None)
    frame = pl.DataFrame(TABLE).cast({"age": pl.UInt8, "city": pl.Categorical})
    assert asked_with(frame)[0].schema == frame.drop("y").schema


def test_a_dict_and_a_list_of_dicts_stay_so():
    assert asked_with(TABLE)[0]["age"].dtype == AGE.dtype
    records = pl.DataFrame(TABLE).to_dicts()
    row = asked_with(records)[0][0]
    assert {name: type(cell) for name, cell in row.items()} == {"age": int, "city": str}


def test_a_file_becomes_a_typed_frame(tmp_path):
    pl.DataFrame(TABLE).write_csv(tmp_path / "t.csv")
    assert asked_with(tmp_path / "t.csv")[0].schema == {"age": pl.Float64, "city": pl.String}


def test_rows_without_a_target_and_ignored_columns_are_not_asked_about():
    table = {"age": [999, *AGE], "city": ["Oslo", *CITY], "y": [None, *TABLE["y"]]}
    with pytest.warns(expertshell.Notice):
        (asked,) = asked_with(table, ignore="city")
    assert (list(asked), 999 in asked["age"]) == (["age"], False)


def test_it_is_asked_in_batches(monkeypatch):
    monkeypatch.setattr(oracle, "BATCH_ROWS", 50)
    sizes = [len(batch["age"]) for batch in asked_with(TABLE)]
    assert len(sizes) > 1
    assert set(sizes[:-1]) == {50}


def test_the_oracle_settles_what_the_rows_leave_open():
    table = {"a": [0, 1] * 10, "b": [0, 1] * 10, "y": ["no", "yes"] * 10}
    for column in "ab":
        model = SimpleNamespace(predict=lambda x, c=column: np.where(x[c], "yes", "no"))
        assert expertshell.learn(table, "y", oracle=model).inputs == (column,)


def test_probabilities_go_by_the_models_own_classes_and_columns():
    frame = pd.DataFrame(TABLE).sort_values("age")
    forest = RandomForestClassifier(10, random_state=0).fit(frame[["age"]], frame["y"])
    assert list(forest.classes_) != frame["y"].unique().tolist()
    kb = expertshell.learn(frame, "y", oracle=forest)
    assert kb.predict(TABLE).tolist() == TABLE["y"].tolist()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda x: 1 / 0, "the oracle raised ZeroDivisionError: division by zero\n.* age and city"),
        (lambda x: ["old"] * 3, r"returned 3 answers for \d+ rows"),
        (lambda x: None, r"returned 1 answer for \d+ rows"),
        (lambda x: [0] * len(x["age"]), "answered 0, which is no class of y"),
        (lambda x: np.ones((len(x["age"]), 3)), "3 answers a row for 2 classes"),
        (lambda x: np.full((len(x["age"]), 2), np.nan), "not probabilities"),
        (SimpleNamespace(predict=by_age, feature_names_in_=["pay"]), "needs pay"),
        ("model.pkl", "oracle cannot be 'model.pkl'"),
    ],
)
def test_a_bad_oracle_is_named(model, words):
    with pytest.raises(Error, match=words):
        expertshell.learn(TABLE, "y", oracle=model)


def test_the_command_line_imports_an_oracle(cli, folder):
    pl.DataFrame(TABLE).write_csv(folder / "t.csv")
    (folder / "sage.py").write_text(
        "calls = []\n"
        "def ask(table):\n"
        "    calls.append(table)\n"
        "    return ['old' if age > 40 else 'young' for age in table['age']]\n"
    )
    learn = ("learn", "t.csv", "--target", "y", "--oracle")
    assert cli(*learn, "sage:ask").code == 0
    assert "no attribute 'tell'" in cli(*learn, "sage:tell").err
    assert sys.modules.pop("sage").calls
    ran = cli(*learn, "model.pkl")
    assert (ran.code, "module:object" in ran.err) == (2, True)
