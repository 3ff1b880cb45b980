"""What the learner makes of a table and of its options, good and bad."""

import numpy as np
import pytest

from expertshell import Error
from expertshell.learners import METHODS, OPTIONS, learn
from expertshell.model.domains import Choice, Number
from tests.learners.tables import CREDIT, WEATHER, fit, mixed, rules

NUMBERS = {"x": [1, 2, 3, 5], "y": [0.5, -1.5, 2.5, 4.0]}


@pytest.mark.parametrize(
    ("table", "target", "method", "options", "words"),
    [
        (CREDIT, "credt", None, {}, "target: .* no column 'credt'\nDid you mean credit"),
        ({"x": [1, 2], "y": ["a", "a"]}, "y", None, {}, "y is constant: it is a in"),
        ({"x": [1, 2], "y": [1.5, 1.5]}, "y", None, {}, "y is constant: it is 1.5 in"),
        ({"x": [1, 2], "y": [None, None]}, "y", None, {}, "y is empty in every row"),
        ({"x": [], "y": []}, "y", None, {}, "no rows"),
        ({"y": ["a", "b"]}, "y", None, {}, "no column but y"),
        ({"x": [1, 2], "y": ["2024-01-01", "2024-02-01"]}, "y", None, {}, "y holds dates"),
        ({"x": [1, 2], "y": [0.5, 1e200]}, "y", None, {}, "y goes beyond"),
        ({"x": np.ones(1001), "y": np.arange(1001)}, "y", "c45", {}, "1,001 classes"),
        (CREDIT, "credit", "c54", {}, "no method c54\nDid you mean c45"),
        (CREDIT, "credit", "c45", {"max_dept": 1}, "no option max_dept\nDid you mean max_depth"),
        (CREDIT, "credit", "c45", {"loss": "class"}, "c45 has no option loss\n.* fragment"),
        (CREDIT, "credit", "c45", {"max_terms": 2}, "c45 has no option max_terms"),
        (CREDIT, "credit", None, {"max_depth": -1}, "max_depth cannot be -1\n.* from 0"),
        (CREDIT, "credit", None, {"max_leaves": 2.5}, "max_leaves cannot be 2.5"),
        (CREDIT, "credit", None, {"min_leaf": float("nan")}, "min_leaf cannot be nan"),
        (CREDIT, "credit", None, {"window": True}, "window cannot be True"),
        (CREDIT, "credit", None, {"prune": "pesimistic"}, "Did you mean pessimistic"),
        (CREDIT, "credit", "c45", {"prune": "penalty"}, "prune cannot be penalty for c45"),
        (CREDIT, "credit", "cart", {"criterion": "variance"}, "criterion cannot be variance"),
        (CREDIT, "credit", None, {"class_weight": {"yse": 2}}, "no class yse"),
        (CREDIT, "credit", None, {"class_weight": {"yes": 0}}, "class_weight cannot be"),
        (CREDIT, "credit", None, {"ignore": "agee"}, "ignore: .* no column 'agee'"),
        (CREDIT, "credit", None, {"ignore": ["credit"]}, "ignore names the target"),
        (CREDIT, "credit", None, {"types": {"age": "integr"}}, "no type for age"),
        (CREDIT, "credit", None, {"types": {"sex": "number"}}, "sex.* not a number"),
        (CREDIT, "credit", None, {"types": {"sex": ["M", "W"]}}, "'F' is not one of"),
        (CREDIT, "credit", None, {"intervals": {"sex": [1]}}, "sex holds neither numbers"),
        (CREDIT, "credit", None, {"intervals": {"age": ["old"]}}, "age: 'old' is not a number"),
        (CREDIT, "credit", None, {"intervals": {"age": []}}, "no cuts are given for age"),
        (CREDIT, "credit", "model-tree", {}, "learns numbers, but credit holds classes"),
        (CREDIT, "credit", "fragment", {"loss": "squared"}, "loss cannot be squared"),
        (WEATHER, "outlook", "fragment", {"loss": "ranking"}, "Rank by two classes"),
        (NUMBERS, "y", "fragment", {"loss": "ranking"}, "never negative"),
        (NUMBERS, "y", "id3", {}, "learns classes, but y holds numbers\nUse cart"),
        (NUMBERS, "y", "cart", {"window": 2}, "window is for classes"),
    ],
)
def test_bad_input_is_named(table, target, method, options, words):
    with pytest.raises(Error, match=words):
        learn(table, target, method, **options)


def test_rows_without_a_target_are_counted_and_left_out():
    learned = learn({"x": list("aabbc"), "y": ["p", None, "q", "q", ""]}, "y", "id3")
    assert (learned.notes, learned.rows) == (["Left out 2 rows without y."], 3)
    assert learned.base.attribute["x"].domain.values == ("a", "b")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("name", [f"person {i}" for i in range(40)]),
        ("n", range(1, 41)),
        ("CustomerID", [i * 37 for i in range(40)]),
        ("order number", [9000 - i * 7 for i in range(40)]),
    ],
)
@pytest.mark.parametrize("method", ["id3", "c45", "cart"])
def test_an_id_never_wins_unless_it_is_given_a_type(name, cells, method):
    table = {name: list(cells), "hint": ["u"] * 18 + ["v"] * 22, "y": ["a"] * 20 + ["b"] * 20}
    learned = learn(table, "y", method)
    assert list(learned.base.inputs) == ["hint"]
    assert learned.notes == [f"Left out {name}, which looks like an id. Give it a type to use it."]
    wanted = "category" if name == "name" else "number"
    assert list(learn(table, "y", "id3", types={name: wanted}).base.inputs) == [name]


def test_a_text_id_beyond_the_readers_limit_is_left_out_too():
    rows = np.arange(100_010)
    table = {"key": np.char.add("k", rows.astype(str)), "x": rows % 3, "y": rows % 3 > 0}
    assert [column.use for column in learn(table, "y").columns] == ["id-like", "input", "target"]


@pytest.mark.parametrize("name", ["income", "number of orders"])
def test_a_quantity_without_repeats_is_no_id(name):
    values = np.random.default_rng(0).permutation(60)
    learned = learn({name: values, "other": values % 2, "y": values > 30}, "y")
    assert (list(learned.base.inputs), learned.notes) == ([name], [])


def test_whole_number_labels_are_classes():
    table = {"x": [1, 2, 3, 4, 5, 6] * 3, "y": [30, 30, 10, 10, 20, 20] * 3}
    for method in (None, "cart", "fragment"):
        learned = learn(table, "y", method)
        assert learned.base.attribute["y"].domain == Choice((30, 10, 20))
        assert "for classes" in learned.notes[0]
    assert fit(table, "y").predict(table).tolist() == table["y"]
    assert learn(table, "y", "cart", types={"y": "number"}).base.attribute["y"].domain == Number()


def test_a_whole_number_quantity_is_a_number():
    table = mixed(300, 0)
    table["z"] = (3 * table["z"]).round()
    learned = learn(table, "z")
    assert (learned.method, learned.base.attribute["z"].domain) == ("model-tree", Number())
    assert "Took z for a number" in learned.notes[0]
    assert learn(table, "z", types={"z": "category"}).method == "compact"


# The others need a black box, a positive class or scenes, and have tests of their own.
TABLE_METHODS = ["compact", "id3", "c45", "cart", "model-tree", "fragment", "voting"]


@pytest.mark.parametrize("method", TABLE_METHODS)
@pytest.mark.parametrize("x", [[None, None], [1.5, 1.5], [1.5, None], [1.5, 2.5]])
def test_two_rows_and_useless_columns_still_give_rules(method, x):
    y = [0.5, 2.5] if method == "model-tree" else ["a", "b"]
    assert None not in fit({"x": x, "y": y}, "y", method).predict({"x": x}).tolist()


def test_names_match_whatever_their_case():
    usual = rules(WEATHER, "play", "c45", ignore=["outlook"], prune="none")
    assert rules(WEATHER, " Play", "C4.5", ignore="OUTLOOK", prune=False) == usual
    assert not any("outlook" in rule for rule in usual)


def test_an_option_without_effect_is_reported():
    notes = learn(WEATHER, "play", "id3", significance=0.01).notes
    assert notes == ["significance has no effect without chi2 pruning or early_stop."]


@pytest.mark.parametrize("method", [METHODS[name] for name in TABLE_METHODS], ids=TABLE_METHODS)
def test_the_listed_defaults_are_the_defaults(method):
    table, target = mixed(120, 0), "z" if method.task == "numbers" else "y"
    assert method.options.keys() <= OPTIONS.keys()
    assert rules(table, target, method.name, **method.options) == rules(table, target, method.name)


def test_an_id_column_with_too_many_words_to_list_is_left_out():
    rows = np.arange(120_000)
    table = {"code": [f"c{row}" for row in rows], "x": rows % 2, "y": np.where(rows % 2, "a", "b")}
    learned = learn(table, "y", "c45")
    assert [column.use for column in learned.columns] == ["id-like", "input", "target"]
    assert any("code, which looks like an id" in note for note in learned.notes)


@pytest.mark.parametrize("last", ["a", None])
def test_what_is_noticed_while_types_are_inferred_is_told(last):
    table = {"doors": ["2", "3", "4", "5more"] * 5, "y": [*"abab" * 4, "a", "b", "a", last]}
    assert any("doors is read as categories" in x for x in learn(table, "y", "c45").notes)
