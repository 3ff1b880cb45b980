"""The learners' options. Each has one name, one meaning and one check, whatever the method."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, NamedTuple

from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing, suggestion
from expertshell.model.values import Value, plain
from expertshell.tables import TableSource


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
    prune_folds: int = 10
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
    max_tests: int = 15
    max_literals: int = 12
    min_samples: int = 10_000
    mixing: float = 0.9
    fidelity: float | None = None
    hidden: int = 0
    scope: str = "local"
    keep_back: float | None = None
    oracle: Any = None
    start: RuleBase | None = None
    positive: Any = None
    taxonomy: Any = None
    disjunction: bool = False
    seed: int = 0
    explain: bool = False
    source: TableSource = None  # no option: the table as it was passed, which an oracle expects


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


def _between(summary: str, least: float, most: float) -> Option:
    def read(value: Any) -> float | None:
        return float(value) if _is_number(value) and least <= value <= most else None

    return Option(summary, f"a number from {least:g} to {most:g}", read)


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
    "prune_folds": _whole("Of the cross-validation behind cost-complexity pruning.", 2),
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
    "price": _positive("Scales what a condition or a link must earn. Less gives more.", 1e6),
    "sizes": _switch("Cross-validate the table of accuracy against size."),
    "max_tests": _whole("The most tests in TREPAN's tree.", 1),
    "max_literals": _whole("The largest n of an m-of-n test. 1 gives plain tests.", 1),
    "min_samples": _whole("The rows, real or drawn, on which TREPAN chooses a test.", 0),
    "mixing": _between("The share of drawn rows that mix two neighbouring real ones.", 0, 1),
    "fidelity": _positive("Stop once this share of the drawn rows agrees with the oracle.", 1),
    "hidden": _whole("The hidden units of the network that is trained.", 0),
    "scope": _word("Whether rules chain through the hidden units, or not.", "local global", {}),
    "keep_back": _between("The share of the rows kept back to measure fidelity on.", 0, 0.9),
    "oracle": Option(
        "A model to learn from, in the place of the method's own.",
        "an object with predict_proba or predict, or a function",
        lambda x: x if callable(x) or {"predict", "predict_proba"} & set(dir(x)) else None,
    ),
    "start": Option(
        "An expert's rules or tree, to be kept as written.",
        "a knowledge base",
        lambda x: x if isinstance(x, RuleBase) else None,
    ),
    "positive": Option(
        "The target's value in the positive examples of a concept.",
        "a value of the target",
        lambda x: x if isinstance(x, Value) else None,
    ),
    "taxonomy": Option(
        "A YAML file that gives classes of values for each column.",
        "the classes for each column, or a file of them",
        lambda x: x if isinstance(x, Mapping | str | os.PathLike) else None,
    ),
    "disjunction": _switch("Learn several conjunctions if no single one fits."),
    "seed": _whole("Of every random choice.", 0),
    "explain": _switch("Record the candidate tests at each node, or S and G after each example."),
}


def read_option(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    checked = option.read(plain(value))
    if checked is None:
        hint = suggestion(str(value), option.choices) or f"Give {option.wanted}."
        raise InputError(f"{name} cannot be {value!r}", hint)
    return checked
