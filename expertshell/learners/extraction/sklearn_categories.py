"""The columns that a scikit-learn tree takes as categories, and where its nodes send each."""

import math
from typing import Any, NamedTuple

import numpy as np

from expertshell.model.domains import Boolean, Choice, Unlisted
from expertshell.model.errors import InputError
from expertshell.model.values import Value, plain


class Categories(NamedTuple):
    domain: Boolean | Choice
    codes: list[float]  # the model's, for each of the domain's values; NaN if it never met one


def categories_of(model: Any, names: list[str]) -> dict[int, Categories]:
    if getattr(model, "is_categorical_", None) is None:
        return {}
    columns = np.flatnonzero(model.is_categorical_).tolist()
    listed = model._categorical_encoder.categories_  # scikit-learn has no public name for them
    return {x: _categories(names[x], y) for x, y in zip(columns, listed, strict=True)}


def _categories(name: str, listed: Any) -> Categories:
    codes: dict[Value, float] = {}
    for code, value in enumerate(map(plain, listed)):
        if isinstance(value, float) and math.isnan(value):
            continue
        if not isinstance(value, Value) or not str(value).strip():
            hint = "Fit it again with NaN for each gap, and words or numbers for the categories."
            raise InputError(f"the model takes {value!r} for a category of {name}", hint)
        codes[value] = code
    is_yes_no = all(isinstance(x, bool) for x in codes)
    domain = Boolean() if is_yes_no else Choice(tuple(codes), unlisted=Unlisted.UNKNOWN)
    return Categories(domain, [codes.get(x, math.nan) for x in domain.values])


def sent_left(tree: Any, node: int, categories: Categories) -> frozenset[Value]:
    """Some nodes keep a set and some a hash, so the node itself is asked, as a tree of one test."""
    kind, arguments, state = tree.__reduce__()
    nodes, stump = state["nodes"][[node, -1, -1]], kind(*arguments)
    nodes["left_child"][0], nodes["right_child"][0] = 1, 2  # the last node is always a leaf
    stump.__setstate__({**state, "node_count": 3, "nodes": nodes, "values": state["values"][:3]})
    rows = np.zeros((len(categories.codes), tree.n_features), np.float32)
    rows[:, tree.feature[node]] = categories.codes
    leaves = zip(categories.domain.values, stump.apply(rows).tolist(), strict=True)
    return frozenset(value for value, leaf in leaves if leaf == 1)
