"""Tree induction from start to end: choose the parts, grow, prune, and write the rules."""

import numpy as np

from expertshell.language.printer import Printer
from expertshell.learners.examples import Examples
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.trees.criteria import (
    Criterion,
    Entropy,
    Gini,
    Misclassification,
    Ranking,
    Variance,
)
from expertshell.learners.trees.formulas import Planes, Residuals
from expertshell.learners.trees.fragments import grow_to_fitted_size, mean_loss, ranking_loss
from expertshell.learners.trees.growing import Grower
from expertshell.learners.trees.leaves import fit_leaves
from expertshell.learners.trees.oblique import ObliqueSplitter
from expertshell.learners.trees.pruning import (
    Pessimist,
    folds_needed,
    prune_by_chi_squared,
    prune_by_cost_complexity,
    prune_by_expected_error,
)
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import Classes, Numbers, Target
from expertshell.learners.trees.tree import Node, Sample
from expertshell.learners.trees.windowing import grow_by_windowing
from expertshell.learners.trees.working import Working, record_working
from expertshell.learners.trees.writing import ClassWriter, NumberWriter, Writer
from expertshell.model.base import RuleBase
from expertshell.model.collection import without_collection

CRITERIA: dict[str, Criterion] = {
    "gain": Entropy(),
    "gain-ratio": Entropy(),
    "gini": Gini(),
    "error": Misclassification(),
    "variance": Variance(),
    "residuals": Variance(),  # where leaves have no formula
    "ranking": Ranking(),
}


@without_collection()
def induce(
    examples: Examples,
    settings: Settings,
    progress: Progress | None,
    *,
    multiway: bool = False,
    formulas: bool = False,
) -> tuple[RuleBase, Working | None]:
    target = target_for(examples, settings, formulas)
    splitter = _splitter(examples, target, settings, multiway)
    early_stop = settings.significance if settings.early_stop else None
    rows = examples.inputs.rows
    trials = folds_needed(rows, settings.prune_folds) if settings.prune == "cost-complexity" else 0
    meter = Meter(progress, steps=1 + trials)
    grower = Grower(splitter, settings.max_depth, settings.max_leaves, early_stop, meter)
    sample = Sample(np.arange(rows))
    rng = np.random.default_rng(settings.seed)

    root = _grow(grower, sample, settings, rng)
    _prune(root, grower, sample, settings, rng)
    if isinstance(target, Planes):
        fit_leaves(root, target, settings.max_leaves, settings.max_depth)
    rules, columns = _writer(examples, target, settings).write(root)
    meter.finish()

    base = RuleBase(examples.attributes(columns), tuple(rules))
    if not settings.explain:
        return base, None
    printer = Printer(RuleBase(examples.attributes(range(len(examples.inputs.features)))))
    return base, record_working(root, splitter, examples.labels, printer.condition)


def target_for(examples: Examples, settings: Settings, formulas: bool) -> Target:
    if examples.labels:
        weights = examples.class_weights(settings.class_weight)
        return Classes(examples.answers, len(examples.labels), weights)
    if formulas:
        is_unlimited = settings.max_leaves is None and settings.max_depth is None
        return Planes(examples.answers, examples.inputs, settings.max_terms, is_unlimited)
    return Numbers(examples.answers)


def criterion_for(target: Target, settings: Settings) -> Criterion:
    if isinstance(target, Planes) and settings.criterion == "residuals":
        return Residuals(target)
    return CRITERIA[settings.criterion]


def _splitter(examples: Examples, target: Target, settings: Settings, multiway: bool) -> Splitter:
    criterion = criterion_for(target, settings)
    by_ratio = settings.criterion == "gain-ratio"
    parts = (examples.inputs, target, criterion, settings.min_leaf, multiway, by_ratio)
    if settings.max_terms > 1 and not isinstance(target, Planes):
        return ObliqueSplitter(*parts, settings.explain, settings.max_terms)
    return Splitter(*parts, settings.explain)


def _grow(grower: Grower, sample: Sample, settings: Settings, rng: np.random.Generator) -> Node:
    target = grower.splitter.target
    if settings.prune == "penalty":
        risk = ranking_loss if settings.loss == "ranking" else mean_loss
        return grow_to_fitted_size(grower, sample, risk, rng)
    if settings.window and isinstance(target, Classes):
        return grow_by_windowing(grower, target, sample, settings.window, rng)
    return grower.grow(sample)


def _prune(
    root: Node, grower: Grower, sample: Sample, settings: Settings, rng: np.random.Generator
) -> None:
    target = grower.splitter.target
    match settings.prune:
        case "chi2":
            prune_by_chi_squared(root, target, settings.significance)
        case "pessimistic" if isinstance(target, Numbers):
            prune_by_expected_error(root, target)
        case "pessimistic":
            Pessimist(grower.splitter, settings.confidence).prune(root)
        case "cost-complexity":
            prune_by_cost_complexity(root, sample, grower, settings.prune_folds, rng)


def _writer(examples: Examples, target: Target, settings: Settings) -> Writer:
    goal, features = examples.goal.name, examples.inputs.features
    if isinstance(target, Classes):
        return ClassWriter(goal, features, target, examples.labels, settings.loss == "ranking")
    assert isinstance(target, Numbers)
    return NumberWriter(goal, features, target)
