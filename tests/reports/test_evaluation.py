"""Evaluations agree with scikit-learn's metrics on the same folds, and count every row."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn import metrics

import expertshell
from expertshell.learners import METHODS
from expertshell.reports.measures import lift
from tests.learners.tables import fit, mixed, without

pytestmark = pytest.mark.filterwarnings("ignore::expertshell.Notice")

CLASSES = without(mixed(153, 1, gaps=0.05), "z")
NUMBERS = without(mixed(153, 1, gaps=0.05), "y")
GRADES = expertshell.parse("""
    ASK x: number
    GOAL grade: low | high
    RULE small: IF x < 3 THEN low
    RULE big: IF 2 ≤ x < 9 THEN high
""")


def part(table, rows):
    return {name: column[rows] for name, column in table.items()}


def held_out(table, target, method):
    rows = len(table[target])
    fold, predicted = np.empty(rows, int), np.empty(rows, object)
    fold[np.random.default_rng(0).permutation(rows)] = np.arange(rows) % 5
    for k in range(5):
        kb = fit(part(table, fold != k), target, method)
        predicted[fold == k] = kb.predict(part(table, fold == k))
    return predicted.tolist()


def test_figures_for_classes():
    report = expertshell.evaluate(CLASSES, "y", ["id3", "c45"])
    truth, labels = CLASSES["y"], list(report.labels)
    predicted, trial = held_out(CLASSES, "y", "c45"), report["c45"]
    assert trial.test.accuracy == metrics.accuracy_score(truth, predicted)
    balanced = metrics.balanced_accuracy_score(truth, predicted)
    assert trial.test.balanced_accuracy == pytest.approx(balanced)
    matrix = metrics.confusion_matrix(truth, predicted, labels=labels)
    assert [list(row[:-1]) for row in trial.confusion] == matrix.tolist()
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=labels, average=None
    )
    found = [(x.precision, x.recall, x.f1, x.rows) for x in trial.classes]
    np.testing.assert_allclose(found, np.transpose(expected))
    assert trial.test.estimated > 0
    assert report["id3"].train.accuracy > report["id3"].test.accuracy + 0.05


def test_figures_for_numbers():
    report = expertshell.evaluate(NUMBERS, "z", "model-tree")
    truth, predicted, test = NUMBERS["z"], held_out(NUMBERS, "z", "model-tree"), report.best.test
    assert test.r2 == pytest.approx(metrics.r2_score(truth, predicted))
    assert test.rmse == pytest.approx(metrics.root_mean_squared_error(truth, predicted))
    assert test.mae == pytest.approx(metrics.mean_absolute_error(truth, predicted))
    assert report.baseline.r2 < 0  # the mean is that of the training rows


def test_rank_loss_and_lift():
    table = CLASSES | {"y": np.where(CLASSES["y"] == "high", "buys", "passes")}
    kb = fit(table, "y", "cart")
    report, buys = kb.evaluate(table), table["y"] == "buys"
    auc = metrics.roc_auc_score(buys, kb.score(table, scores=True)["y_score_buys"])
    assert report.positive == "buys"
    rate = buys.mean()
    assert report.best.test.rank_loss == pytest.approx(rate / 2 + (1 - rate) * (1 - auc))
    assert (report.baseline.rank_loss, report.baseline.lift) == pytest.approx((0.5, 1))
    assert kb.evaluate(table, positive="PASSES").positive == "passes"
    # The best tenth is two of the four rows that tie, and so has half of their two responses.
    assert lift(np.array([1, 1, 0, 0, 1, 1] + [0] * 14), 1.0 * (np.arange(20) < 4)) == 2.5


def test_noise_cannot_be_predicted():
    rng = np.random.default_rng(0)
    table = {"a": rng.random(400), "b": rng.random(400), "y": rng.choice(["p", "q"], 400)}
    trial = expertshell.evaluate(table, "y", "id3", holdout=0.5).best
    assert (trial.train.accuracy, trial.train.rows, trial.test.rows) == (1, 200, 200)
    assert trial.test.accuracy < 0.6


def test_every_row_of_a_saved_base_is_counted():
    table = {
        "x": [1, 1, 2, 5, 5, 5, 9, None, 5],
        "Grade": ["LOW", "high", "low", " High", "odd", "ODD", "high", "low", None],
    }
    with pytest.warns(expertshell.Notice) as notes:
        report = GRADES.evaluate(table, per_rule=True)
    assert [str(x.message) for x in notes] == [
        "Left out 1 row without Grade.",
        "The rules never answer odd: wrong in 2 rows.",
    ]
    trial = report.best
    assert (trial.test.accuracy, trial.test.undecided, trial.test.conflicts) == (2 / 8, 2, 1)
    assert trial.confusion == ((1, 0, 0, 2), (1, 1, 0, 1), (0, 2, 0, 0))
    assert "2 rows undecided and 1 row in conflict, counted as wrong" in str(report)
    figures = [(x.rule, x.rows, x.coverage, round(x.precision, 2)) for x in trial.per_rule]
    assert figures == [("small", 2, 0.25, 0.5), ("big", 3, 0.375, 0.33)]


def test_a_number_that_is_not_given_earns_nothing():
    report = expertshell.parse("IF x > 9 THEN y = 2 * x").evaluate({"x": [1, 2], "y": [2, 4]})
    assert (report.best.test.r2, report.best.test.undecided) == (0, 2)


def test_yes_no_goals_and_other_column_names():
    kb = expertshell.parse("IF x > 1 THEN big IF x > 5 THEN huge")
    table = {"x": [0, 2, 3, 9], "truth": ["No", "TRUE", "0", "y"]}
    assert kb.evaluate(table, "truth", goal="big").best.test.accuracy == 0.75
    with pytest.raises(expertshell.InputError, match="which goal does truth hold"):
        kb.evaluate(table, "truth")


def test_each_voters_rules_are_measured():
    kb = expertshell.parse("""GOAL y: p | q BY vote
        VOTER a IF x > 1 THEN p OTHERWISE q END
        VOTER b IF x > 2 THEN p OTHERWISE q END""")
    rules = kb.evaluate({"x": [1, 2, 3], "y": list("qpp")}, per_rule=True).best.per_rule
    expected = [("a", "1", 2, 1), ("a", "2", 1, 1), ("b", "3", 1, 1), ("b", "4", 2, 0.5)]
    assert [(x.voter, x.rule, x.rows, x.precision) for x in rules] == expected


def test_no_fold_changes_a_type_or_trips_on_a_rare_class():
    doors = ["2", "3", "4"] * 10 + ["5more"]
    table = {"doors": doors, "id": list(range(31)), "y": ["a", "B", "b"] * 10 + ["rare"]}
    report = expertshell.evaluate(table, "y", "c45", class_weight={"rare": 2})
    assert report.best.test.accuracy == 30 / 31
    assert "Wrong by necessity: 1 held-out row of a class unseen in training." in report.notes
    lone = {"x": [0.5, 0.5, 1.5, 9.5], "y": list("aaab")}
    assert expertshell.evaluate(lone, "y", "id3").best.test.accuracy == 0.75


@pytest.mark.parametrize("method", [x.name for x in METHODS.values() if x.task != "scenes"])
def test_every_table_method(method):
    colour, size = np.tile(["red", "blue", "red"], 20), np.tile(["big", "big", "big", "wee"], 15)
    is_it = (colour == "red") & (size == "big")
    y = is_it * 2.5 if METHODS[method].task == "numbers" else np.where(is_it, "yes", "no")
    quick = {"trees": 3, "min_samples": 100, "min_leaf": 2}
    options = {name: x for name, x in quick.items() if name in METHODS[method].options}
    table = {"colour": colour, "size": size, "y": y}
    report = expertshell.evaluate(table, "y", method, folds=2, per_rule=True, **options)
    assert report[method].test.score > 0.9
    assert method in str(report)


def test_a_wrong_label_is_confirmed_and_a_true_exception_cleared():
    x = np.arange(200) * 37 % 200 / 2
    y, kind = np.where(x < 50, "low", "high"), np.full(200, "usual")
    y[x == 10] = "high"
    # Three rows that only vouch for each other, all in the first fold.
    fold = np.random.default_rng(0).permutation(200)[::5]
    trio = fold[x[fold] > 60][:3]
    y[trio], kind[trio] = "low", "rare"
    report = expertshell.evaluate({"x": x, "kind": kind, "y": y}, "y", "c45", suspects=True)
    verdicts = {x.line - 1: x.verdict for x in report.best.suspects}
    assert verdicts[np.flatnonzero(x == 10)[0]] == "confirmed"
    assert [verdicts[row] for row in trio] == ["cleared"] * 3
    assert len(verdicts) <= 6


def test_a_slipped_decimal_point_is_the_first_suspect():
    table = without(mixed(300, 2), "y")
    table["z"][41] = 95
    first = expertshell.evaluate(table, "z", "cart", suspects=True, top=1).best.suspects[0]
    assert (first.line, first.recorded, first.verdict) == (42, 95, "confirmed")


def test_the_curve_rises_to_the_full_score(tmp_path):
    table = {"$a^$ <b>": CLASSES["y"]} | without(CLASSES, "y")
    report = expertshell.evaluate(table, "$a^$ <b>", "c45", curve=True)
    first, *_, last = report.best.curve
    assert (last.rows, last.test) == (122, report.best.test.accuracy)
    assert first.test < last.test - 0.1
    report.save_picture(tmp_path / "curve.svg")
    words = "".join(ElementTree.parse(tmp_path / "curve.svg").getroot().itertext())
    assert "Learning $a^$ <b>" in words


def test_an_experts_own_class_has_a_column():
    expert = expertshell.parse("ASK x: number GOAL y: p | q | refer IF x > 5 THEN refer")
    table = {"x": [1.5, 2.5, 6.5] * 4, "y": list("pqq") * 4}
    report = expertshell.evaluate(table, "y", start=expert, folds=2)
    assert report.labels == ("p", "q", "refer")
    assert report.best.confusion[1][2:] == (4, 0)


def test_an_option_goes_to_the_methods_that_have_it():
    report = expertshell.evaluate(CLASSES, "y", ["c45", "fragment"], window=40, max_leaves=2)
    assert "fragment has no option window, and goes without." in report.notes
    assert all(trial.rules <= 2 for trial in report.trials)


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (CLASSES, {"target": "why"}, "no column 'why'"),
        ({"x": [1, 2], "y": ["a", "a"]}, {}, "y is constant"),
        ({"x": [], "y": []}, {}, "is empty"),
        (CLASSES, {"method": "c45", "loss": "class"}, "c45 has no option loss"),
        (CLASSES, {"depth": 2}, "no option depth"),
        (CLASSES, {"method": ["c45", "model-tree"]}, "c45 learns classes, but model-tree"),
        (CLASSES, {"method": "winston"}, "learns from scenes"),
        (CLASSES, {"method": "version-space"}, "one class from the rest"),
        (CLASSES, {"folds": 1}, "folds cannot be 1"),
        (CLASSES, {"folds": 154}, "from 2 to 153"),
        (CLASSES, {"prune_folds": 1}, "prune_folds cannot be 1"),
        (CLASSES, {"holdout": 25}, "holdout cannot be 25"),
        (CLASSES, {"holdout": 0.2, "folds": 3}, "exclude each other"),
        (CLASSES, {"positive": "hihg"}, "Did you mean high"),
        (CLASSES, {"class_weight": {"hihg": 2}}, "no class hihg"),
    ],
)
def test_bad_input_is_named(table, arguments, message):
    with pytest.raises(expertshell.InputError, match=message):
        expertshell.evaluate(table, **{"target": "y"} | arguments)


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        ({"x": [1], "mark": ["low"]}, None, "no column 'grade'"),
        ({"x": [1], "grade": [None]}, None, "empty in every row"),
        ({"x": ["one"], "grade": ["low"]}, None, "row 1: x: 'one' is not a number"),
        ({"x": [1]}, "x", "x is an input"),
    ],
)
def test_bad_input_for_a_saved_base(table, target, message):
    with pytest.raises(expertshell.InputError, match=message):
        GRADES.evaluate(table, target)


def test_the_command(cli, folder):
    learning = ("wine", "--target", "cultivar", "--method", "cart", "--prune", "none")
    ran = cli("evaluate", *learning, "--folds", 3, "--json", "--picture", "curve.png")
    (trial,) = json.loads(ran.out)["trials"]
    assert (len(trial["folds"]), trial["train"]["accuracy"]) == (3, 1)
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    cli("learn", *learning, "-o", "wine.yaml")
    ran = cli("evaluate", "wine.yaml", "wine", "--per-rule", "--top", 2)
    assert "flatter" in ran.err
    assert ran.out.count("THEN") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wine"], "which column"),
        (["animals.rules"], "KB TABLE"),
        (["restaurant", "restaurant", "--folds", 3], "folds is for learning"),
        (["wine", "--target", "cultivar", "--picture", "curve.gif"], ".png or .svg"),
    ],
)
def test_misuse_of_the_command(arguments, message, cli):
    ran = cli("evaluate", *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_scores_that_class_weights_inflate_make_no_suspects():
    x = np.arange(400) % 2
    table = {"x": x, "y": np.where((x == 1) & (np.arange(400) % 5 == 0), "rare", "usual")}
    options = {"class_weight": {"rare": 200}, "suspects": True}
    trial = expertshell.evaluate(table, "y", "id3", **options).best
    assert (trial.test.accuracy, trial.suspects) == (0.6, ())


def test_a_picture_without_a_folder_is_refused_before_the_work(cli):
    ran = cli("evaluate", "wine", "--target", "cultivar", "--picture", "absent/curve.png")
    assert "there is no folder absent" in ran.err
    assert not ran.out
