"""The learners' options. Each has one name, one meaning and one check, whatever the method."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, NamedTuple

from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing, suggestion
from expertshell.model.values import plain
from expertshell.tables import Table, TableSource


@dataclass(frozen=True)
class Settings:
    """The options in force. These values hold for the options that a method does not have."""

    criterion: str = ""
    prune: str = "none"
    loss: str = ""
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: float = 1
    max_terms: int = 1
    early_stop: bool = False
    significance: float = 0.05
    confidence: float = 0.25
    folds: int = 10
    window: int | None = None
    class_weight: str | Mapping[Any, float] | None = None
    intervals: Mapping[str, Any] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    types: Mapping[str, Any] = field(default_factory=dict)
    trees: int | None = None
    strategy: tuple[str, ...] = ()
    policy: str = "mean"
    weights: str = "equal"
    max_error: float | None = None
    max_rules: int | None = None
    price: float = 1.0
    sizes: bool = False
    oracle: Any = None
    start: RuleBase | None = None
    seed: int = 0
    explain: bool = False
    # No options: the table as it was passed and as it was read, to put to an oracle or an expert.
    source: TableSource = None
    table: Table | None = None


class Option(NamedTuple):
    summary: str
    wanted: str  # what it takes, in words
    read: Callable[[Any], Any]  # the value in its standard form, or None if it is not one
    choices: tuple[str, ...] = ()


def _whole(summary: str, least: int) -> Option:
    def read(value: Any) -> int | None:
        return int(value) if _is_number(value) and value % 1 == 0 and value >= least else None

    return Option(summary, f"a whole number from {least}", read)


def _positive(summary: str, most: float = math.inf) -> Option:
    def read(value: Any) -> float | None:
        return float(value) if _is_number(value) and 0 < value <= most else None

    limit = f" and at most {most:g}" if most < math.inf else ""
    return Option(summary, f"a number above 0{limit}", read)


def _switch(summary: str) -> Option:
    return Option(summary, "true or false", lambda x: x if isinstance(x, bool) else None)


def _word(summary: str, words: str, aliases: Mapping[str, str]) -> Option:
    choices = tuple(words.split())

    def read(value: Any) -> str | None:
        word = fold(str(value)).replace("_", "-").replace(" ", "-")
        return word if word in choices else aliases.get(word)

    return Option(summary, listing(choices), read, choices)


def _by_column(summary: str, wanted: str) -> Option:
    return Option(summary, wanted, lambda x: dict(x) if isinstance(x, Mapping) else None)


def _is_number(value: Any) -> bool:
    if isinstance(value, Integral):
        return not isinstance(value, bool) and abs(int(value)) < 2**128
    return isinstance(value, Real) and math.isfinite(value)


def _read_names(value: Any) -> tuple[str, ...] | None:
    if isinstance(value, str):
        return (value,)
    return tuple(sorted(map(str, value))) if isinstance(value, Iterable) else None


def _read_class_weight(value: Any) -> str | dict[Any, float] | None:
    if isinstance(value, Mapping) and all(
        _is_number(x) and 1e-6 <= x <= 1e9 for x in value.values()
    ):
        return {plain(label): float(weight) for label, weight in value.items()}
    return "balanced" if isinstance(value, str) and fold(value) == "balanced" else None


STRATEGIES = ("subspaces", "subsamples", "conditions", "alpha", "residuals", "learnedness")


def _read_strategy(value: Any) -> tuple[str, ...] | None:
    names = _read_names(value) or ()
    words = {fold(word) for name in names for word in re.findall(r"[^\s,+]+", name)}
    return tuple(x for x in STRATEGIES if x in words) if set() < words <= set(STRATEGIES) else None


OPTIONS: dict[str, Option] = {
    "loss": _word(
        "What a Fragment tree, or voting trees, minimise.",
        "class ranking squared",
        {"classes": "class", "rank": "ranking"},
    ),
    "criterion": _word(
        "What makes one test better than another.",
        "gain gain-ratio gini error ranking variance residuals",
        {"entropy": "gain"},
    ),
    "prune": _word(
        "How the grown tree is cut back.",
        "none chi2 pessimistic cost-complexity penalty",
        {"false": "none", "χ²": "chi2", "chi-square": "chi2", "chi-squared": "chi2"},
    ),
    "max_depth": _whole("The most tests on the way to a leaf.", 0),
    "max_leaves": _whole("The most leaves. The best splits are then made first.", 1),
    "min_leaf": _positive("The rows that at least two branches of a test must have."),
    "max_terms": _whole("The most columns in a weighted sum.", 0),
    "early_stop": _switch("Stop growing where the best test is not significant."),
    "significance": _positive("The level of the χ² test, for pruning and the early stop.", 1),
    "confidence": _positive("Of pessimistic pruning. Less prunes more.", 0.5),
    "folds": _whole("Of the cross-validation behind cost-complexity pruning.", 2),
    "window": _whole("Start from this many rows, and add those that the tree gets wrong.", 1),
    "class_weight": Option(
        "How much a row of each class counts.",
        "balanced, or a weight from 0.000001 to 1000000000 for each class",
        _read_class_weight,
    ),
    "trees": _whole("The most trees that vote.", 1),
    "strategy": Option(
        "How voting trees are made to differ. Join several with commas to mix them.",
        f"one or more of {listing(STRATEGIES, 'and')}",
        _read_strategy,
        STRATEGIES,
    ),
    "policy": _word("Whether trees average their shares, or each cast one vote.", "mean vote", {}),
    "weights": _word("Whether a tree that errs less counts for more.", "equal log-odds", {}),
    "max_error": _positive("The error above which a tree is not admitted to the vote.", 1),
    "intervals": _by_column("Where to cut numeric columns.", "a list of cuts for each column"),
    "ignore": Option("Columns to leave out.", "a list of column names", _read_names),
    "types": _by_column("Column types, where the guess is wrong.", "a type for each column"),
    "max_rules": _whole("The most rules in a compact list, OTHERWISE included.", 1),
    "price": _positive("Scales what a condition must earn. Less gives a longer list.", 1e6),
    "sizes": _switch("Cross-validate the table of accuracy against size."),
    "oracle": Option(
        "A model to learn from, in the place of the voting trees.",
        "an object with predict_proba or predict, or a function",
        lambda x: x if callable(x) or {"predict", "predict_proba"} & set(dir(x)) else None,
    ),
    "start": Option(
        "An expert's rules or tree, to be kept as written.",
        "a knowledge base",
        lambda x: x if isinstance(x, RuleBase) else None,
    ),
    "seed": _whole("Of every random choice.", 0),
    "explain": _switch("Record the candidate tests at each node."),
}


def read_option(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    checked = option.read(plain(value))
    if checked is None:
        hint = suggestion(str(value), option.choices) or f"Give {option.wanted}."
        raise InputError(f"{name} cannot be {value!r}", hint)
    return checked
