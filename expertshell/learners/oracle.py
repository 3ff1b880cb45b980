"""Somebody's model, used only by asking it about rows like those of the user's table."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.extraction.onnx_models import OnnxModel
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.model.domains import Choice, Date, Number
from expertshell.model.errors import InputError
from expertshell.model.names import counted, listing
from expertshell.model.values import plain, show
from expertshell.tables import Table, TableSource, encode
from expertshell.tables.cells import library_of

BATCH_ROWS = 10_000

_EPOCH = 719163  # the ordinal of 1970-01-01


def load_oracle(name: str) -> Any:
    """The object that `module:object` names. The module may be in the current folder.

    A name that ends in `.onnx` is that file's model.
    """
    if name.lower().endswith(".onnx"):
        return OnnxModel(name)
    module, _, path = name.partition(":")
    if not all(word.isidentifier() for word in (*module.split("."), *path.split("."))):
        hint = "Write module:object, as in churn:model, or name an .onnx file. No pickle is read."
        raise InputError(f"oracle cannot be {name!r}", hint)
    sys.path.insert(0, "")
    try:
        return reduce(getattr, path.split("."), importlib.import_module(module))
    except Exception as error:
        message = f"the oracle {name} could not be loaded: {type(error).__name__}: {error}"
        raise InputError(message, f"Try: from {module} import {path.split('.')[0]}") from error
    finally:
        sys.path.remove("")


class Oracle:
    """It is asked with the kind of table that the user passed; for a file, with a Polars frame.

    `table` holds the rows of `examples`, and `source` is what it was read from.
    """

    def __init__(self, model: Any, examples: Examples, table: Table, source: TableSource) -> None:
        self._model = model
        self._goal = examples.goal.name
        self._classes = Choice(examples.labels)
        self._inputs = [table.require(feature.name) for feature in examples.inputs.features]
        offered = {x.name: x for x in examples.columns if x.use not in ("target", "ignored")}
        wanted = [str(name) for name in getattr(model, "feature_names_in_", offered)]
        if absent := [name for name in wanted if name not in table.names]:
            raise InputError(f"the oracle needs {listing(absent, 'and')}, which the table lacks")
        is_file = table.numbered != "row" or table.style.untyped
        self._columns = {
            name: _typed(table, name, offered[name].domain)
            if is_file and name in offered
            else table.fetch(name)
            for name in wanted
        }
        self._library = library_of(table.fetch(table.names[0]))
        self._is_array = isinstance(source, np.ndarray)
        self._is_dict = isinstance(source, Mapping)
        self._is_records = isinstance(source, Sequence) and not isinstance(source, str)
        keys = source if self._is_dict else getattr(source, "columns", ())
        self._keys = {str(key): key for key in keys}

    def classes(self, donors: Ints) -> Ints:
        """What it predicts, which need not be the class that it finds likeliest."""
        return np.asarray(self.probabilities(donors, decided=True).argmax(axis=1))

    def probabilities(self, donors: Ints, decided: bool = False) -> Floats:
        """Row by class. The rows are made of the cells of real ones.

        `donors` is input by row: the real row that gives each cell.
        Columns that are no inputs go with the first that is.
        """
        batches = []
        for start in range(0, donors.shape[1], BATCH_ROWS):
            batch = donors[:, start : start + BATCH_ROWS]
            rows = dict(zip(self._inputs, batch, strict=True))
            columns = {x: _take(y, rows.get(x, batch[0])) for x, y in self._columns.items()}
            batches.append(self.ask(self._as_table(columns), batch.shape[1], decided))
        return np.vstack(batches)

    def ask(self, table: Any, rows: int, decided: bool = False) -> Floats:
        model = self._model
        # Probabilities say more, but only where it is known which class each is for.
        is_labelled = (hasattr(model, "classes_") and not decided) or not hasattr(model, "predict")
        method = getattr(model, "predict_proba", None) if is_labelled else None
        try:
            reply = (method or getattr(model, "predict", model))(table)
            answers = np.asarray(reply, object)
        except Exception as error:
            hint = f"It was given a {type(table).__name__} of {listing(self._columns, 'and')}."
            raise InputError(f"the oracle raised {type(error).__name__}: {error}", hint) from error
        if (given := len(answers) if answers.ndim else 1) != rows or not answers.ndim:
            message = f"the oracle returned {counted(given, 'answer')} for {counted(rows, 'row')}"
            raise InputError(message, "It is given a table, and must answer for each of its rows.")
        if answers.size == rows:
            return self._from_column(answers.ravel().tolist())
        usual = sorted(self._classes.values)
        classes = getattr(reply, "columns", getattr(model, "classes_", usual))
        shares: Floats = self._shares(answers, len(classes), decided) @ self._one_hot(list(classes))
        return shares

    def _from_column(self, answers: list[Any]) -> Floats:
        """Classes or, where those mean no and yes, a sigmoid's probabilities of yes."""
        truths, cells = self._classes.truths, list(map(plain, answers))
        if truths and all(type(x) is float and 0 <= x <= 1 for x in cells):
            yes = np.array(cells)
            shares = np.column_stack([1 - yes, np.where(yes == 0.5, np.nextafter(0.5, 0), yes)])
            return np.asarray(shares @ self._one_hot([truths[False], truths[True]]))
        return self._one_hot(answers)

    def _shares(self, answers: Any, classes: int, decided: bool) -> Floats:
        hint = "It must give a class for each row, or a probability for each row and class."
        if answers.shape[1:] != (classes,):
            each = counted(answers[0].size, "answer")
            raise InputError(f"the oracle returned {each} a row for {classes} classes", hint)
        try:
            shares = answers.astype(float)
        except TypeError, ValueError:
            shares = np.full(answers.shape, np.nan)
        if decided and np.isfinite(shares).all() and shares.min() < 0:  # logits: the largest wins
            return np.asarray(np.eye(classes)[shares.argmax(axis=1)])
        if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any(axis=1).all()):
            raise InputError("the oracle returned values that are not probabilities", hint)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def _one_hot(self, answers: list[Any]) -> Floats:
        marks = np.zeros((len(answers), len(self._classes.values)))
        for row, answer in enumerate(map(plain, answers)):
            if (label := self._classes.find(answer)) is None:
                message = f"the oracle answered {answer!r}, which is no class of {self._goal}"
                classes = listing(map(show, self._classes.values), "and")
                raise InputError(message, f"The table has {classes}.")
            marks[row, self._classes.positions[label]] = 1
        return marks

    def _as_table(self, columns: dict[str, Any]) -> Any:
        columns = {self._keys.get(name, name): cells for name, cells in columns.items()}
        if self._is_array:
            return np.column_stack(list(columns.values()))
        if self._is_records:
            rows = zip(*columns.values(), strict=True)
            return [dict(zip(columns, row, strict=True)) for row in rows]
        if self._is_dict or self._library not in ("pandas", "polars"):
            return columns
        return importlib.import_module(self._library).DataFrame(columns)


def _typed(table: Table, name: str, domain: Any) -> Any:
    """A file's column, whose cells are all text, as the values that they stand for."""
    import polars as pl

    if domain is None:
        return table.frame[name]
    column = encode(table, name, domain)
    if isinstance(domain, Number | Date):
        numbers = pl.Series(column.data, nan_to_null=True)
        return (numbers - _EPOCH).cast(pl.Date) if isinstance(domain, Date) else numbers
    values = pl.Series([*(column.labels or ()), None], strict=False).gather(column.data)
    if values.dtype != pl.String or (written := table.frame[name]).dtype != pl.String:
        return values
    if (words := values.str.to_lowercase()).is_in(["true", "false"]).all():
        return words == "true"
    # The model knows its categories as they are written, untidied: " Private", "?".
    return written.zip_with(values.is_not_null() | (written.str.strip_chars() == "?"), values)


def _take(column: Any, rows: Ints) -> Any:
    cells = Table([""], lambda _: column, range(len(column))).take(rows).fetch("")
    return cells.reset_index(drop=True) if hasattr(cells, "reset_index") else cells
