"""scikit-learn estimators over any method. What they fit is a knowledge base, and it predicts."""

# ruff: noqa: N803, N806 (scikit-learn calls the inputs X)

import warnings
from inspect import Parameter, Signature
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from expertshell.api import learn
from expertshell.engine.estimates import TIE, classes
from expertshell.learners import OPTIONS
from expertshell.learners.methods import read_options
from expertshell.model.domains import Choice
from expertshell.model.errors import InputError, Notice
from expertshell.model.names import counted, fold, suggestion
from expertshell.model.values import is_gap
from expertshell.tables import MISSING, Table, read_table

Array = NDArray[Any]

_PARAMETERS = [name for name in OPTIONS if name != "explain"]


class _RuleEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(self, method: str | None = None, **options: Any) -> None:
        for name in options.keys() - _PARAMETERS:
            raise InputError(f"there is no option {name}", suggestion(name, _PARAMETERS))
        self.method = method
        for name in _PARAMETERS:
            setattr(self, name, options.get(name))

    # scikit-learn finds the parameters in this signature, so each of the learners' options is one.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            Parameter("method", Parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in _PARAMETERS),
        ]
    )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, reset: bool) -> Table:
        """The columns of an array are x0, x1 and so on. A frame keeps its names and types."""
        is_frame = hasattr(X, "columns")
        if not is_frame and isinstance(X, list) and any(isinstance(x, str) for x in _cells(X)):
            X = np.array(X, object)  # else NumPy makes text of the numbers beside the words
        checked = validate_data(
            self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False
        )
        if is_frame:
            table = read_table(X)
            columns = list(map(table.fetch, table.names))
        else:
            columns = list(checked.T)
        names = getattr(self, "feature_names_in_", [f"x{x}" for x in range(len(columns))])
        return read_table(dict(zip(names, columns, strict=True)))

    def _examples(self, X: Any, y: Any) -> tuple[Table, str, Array]:
        """The rows that have a target, a name for it that no column has, and its values."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        table = self._table(X, reset=True)
        if not len(table):
            raise InputError("the table is empty: it has no rows to learn from")
        target = name if isinstance(name := getattr(y, "name", None), str) and name.strip() else "y"
        while fold(target) in map(fold, table.names):
            target += "_"
        answers = column_or_1d(y, warn=True)
        check_consistent_length(table.lines, answers)
        known = np.array([isinstance(x, str) or not is_gap(x) for x in answers.tolist()], bool)
        if known.any() and not known.all():
            note = f"Left out {counted(int((~known).sum()), 'row')} without {target}."
            warnings.warn(note, Notice, stacklevel=3)
            table, answers = table.take(known.nonzero()[0]), answers[known]
        if answers.dtype == object and not any(isinstance(x, str) for x in answers):
            answers = np.array(answers.tolist())  # numbers or truths that stood beside gaps
        return table, target, check_array(answers, ensure_2d=False, dtype=None, input_name="y")

    def _learn(self, table: Table, target: str, answers: Array, kind: Any) -> None:
        columns = {name: table.fetch(name) for name in table.names} | {target: answers}
        options = {name: getattr(self, name) for name in _PARAMETERS}
        types = read_options({"types": options["types"]}).get("types", {})
        options["types"] = types | {target: kind}
        self.knowledge_base_ = learn(read_table(columns), target, self.method, **options)
        self.target_ = target


class RuleClassifier(ClassifierMixin, _RuleEstimator):  # type: ignore[misc]
    """Rules for classes. `method` and the options are those of `expertshell.learn`.

    Once fitted it has `knowledge_base_`, the rules, and `target_`, the name of their goal.
    """

    def fit(self, X: Any, y: Any) -> Self:
        table, target, answers = self._examples(X, y)
        check_classification_targets(answers)
        self.classes_, counts = np.unique(answers, return_counts=True)
        if len(self.classes_) < 2:
            message = f"the target {target} is constant: it has only one class, {answers[0]}"
            raise InputError(message, "There is nothing to learn. Add rows of other classes.")
        self.class_prior_ = counts / counts.sum()
        # Listed, the classes keep their spelling, even if it is `NA` or differs only in case.
        kind = "boolean" if answers.dtype == bool else self.classes_.tolist()
        self._learn(table, target, answers, kind)
        self._places()
        return self

    def predict(self, X: Any) -> Array:
        """A row that the rules leave open gets the commonest class."""
        chosen = self._verdicts(X)[0]
        return np.asarray(self.classes_[chosen])

    def predict_proba(self, X: Any) -> Array:
        """The rules' scores, in the order of `classes_`."""
        chosen, shares = self._verdicts(X)
        # Of equal scores the engine takes the class that the table has first. So must an argmax.
        is_tied = shares.argmax(1) != chosen
        shares[is_tied, chosen[is_tied]] += 2 * TIE
        return np.asarray(shares / shares.sum(1, keepdims=True))

    def _verdicts(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self, "knowledge_base_")
        table, kb = self._table(X, reset=False), self.knowledge_base_
        goal = kb.base.find(self.target_)
        verdicts, _ = kb.predictions(table, (goal,), scores=True).checked().scored[goal]
        places, shares = self._places(), np.zeros((len(table), len(self.classes_)))
        shares[:, places] = verdicts.scores
        shares[verdicts.value == MISSING] = self.class_prior_
        return np.array([*places, self.class_prior_.argmax()])[verdicts.value], shares

    def _places(self) -> list[int]:
        """Where each of the goal's values stands in `classes_`."""
        base, known, places = self.knowledge_base_.base, Choice(tuple(self.classes_.tolist())), []
        for label in classes(base.attribute[base.find(self.target_)].domain):
            if (found := known.find(label)) is None:
                message = f"the rules can answer {label}, which is no class of {self.target_}"
                raise InputError(message, "Use expertshell.learn, which allows that.")
            places.append(known.positions[found])
        return places


class RuleRegressor(RegressorMixin, _RuleEstimator):  # type: ignore[misc]
    """Rules for a number. `method` and the options are those of `expertshell.learn`.

    Once fitted it has `knowledge_base_`, the rules, and `target_`, the name of their goal.
    """

    def fit(self, X: Any, y: Any) -> Self:
        table, target, answers = self._examples(X, y)
        if len(answers) == 1:
            raise InputError(f"the target {target} is constant: there is only one sample")
        self._learn(table, target, answers * 1.0 if answers.dtype == bool else answers, "number")
        self.mean_ = float(answers.astype(float).mean())
        return self

    def predict(self, X: Any) -> Array:
        """A row that the rules leave open gets the mean."""
        check_is_fitted(self, "knowledge_base_")
        values = self.knowledge_base_.predict(self._table(X, reset=False), self.target_)
        return np.where(np.isnan(values), self.mean_, values)


def _cells(rows: list[Any]) -> list[Any]:
    return [cell for row in rows if isinstance(row, list | tuple) for cell in row]
