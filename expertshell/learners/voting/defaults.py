"""The settings of voting trees that depend on the table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from expertshell.learners.examples import Examples
from expertshell.learners.options import Settings
from expertshell.model.errors import InputError

RULES = 2000  # that the trees may have together, unless their number is given


def settle_voting(settings: Settings, given: Mapping[str, Any], examples: Examples) -> Settings:
    """`settings.loss` must be settled already."""
    _check(settings, examples)
    usual = _usual(settings.loss, examples)
    if "criterion" in given:  # the strategy `residuals` would put its own in its place
        usual["strategy"] = tuple(x for x in usual["strategy"] if x != "residuals")
    settings = replace(settings, **{k: v for k, v in usual.items() if k not in given})
    if "trees" in given:
        return settings
    return replace(settings, trees=max(min(usual["trees"], RULES // (settings.max_leaves or 1)), 3))


def _usual(loss: str, examples: Examples) -> dict[str, Any]:
    if loss == "squared":
        return {
            "strategy": ("subsamples", "residuals"),
            "criterion": "variance",
            "trees": 30,
            "max_leaves": 64,
            "min_leaf": min(max(examples.inputs.rows // 20, 2), 15),
            "max_terms": 6,
        }
    return {
        "strategy": ("subspaces", "subsamples", "learnedness" if loss == "class" else "residuals"),
        "criterion": "gini" if examples.labels else "variance",
        "trees": 120,
        "max_leaves": min(max(16, 3 * len(examples.labels) // 2), 100),
        "min_leaf": 2,
        "max_terms": 0,
    }


def _check(settings: Settings, examples: Examples) -> None:
    name, classes = examples.goal.name, len(examples.labels)
    for strategy in ("alpha", "residuals"):
        if strategy in settings.strategy and classes > 2:
            message = f"{strategy} is for a number or two classes, but {name} has {classes} classes"
            raise InputError(message, "Choose subspaces, subsamples, conditions or learnedness.")
    if settings.policy == "vote" and not classes:
        raise InputError(f"policy cannot be vote, for {name} holds numbers", "Use mean.")
