"""The methods: what each learns, the options that it has, and their defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from expertshell.learners.compact.learning import learn_compact
from expertshell.learners.concepts.learning import learn_scenes
from expertshell.learners.concepts.mitchell import learn_space
from expertshell.learners.examples import Examples, Task
from expertshell.learners.extraction.asking import learn_trepan
from expertshell.learners.extraction.neurorule import learn_network
from expertshell.learners.findings import Findings
from expertshell.learners.options import OPTIONS, Settings, read_option
from expertshell.learners.regression import learn_model_tree
from expertshell.learners.trees.induction import induce
from expertshell.learners.trees.working import Working
from expertshell.learners.voting.defaults import settle_voting
from expertshell.learners.voting.learning import learn_voters
from expertshell.model.base import RuleBase
from expertshell.model.errors import InputError
from expertshell.model.names import fold, listing, suggestion


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    # None if it learns both classes and numbers. The last two read their examples themselves.
    task: Task | Literal["concept", "scenes"] | None
    options: Mapping[str, Any]  # with their defaults; None is no limit, or as the table requires
    learn: Callable[..., Findings | tuple[RuleBase, Working | None]]


_TREE_OPTIONS = (
    *("criterion", "prune", "max_depth", "max_leaves", "min_leaf", "early_stop", "significance"),
    *("prune_folds", "intervals", "ignore", "types", "seed", "explain"),
)
_VOTING_OPTIONS = (
    *("trees", "strategy", "policy", "weights", "max_error", "loss", "criterion", "max_depth"),
    *("max_leaves", "min_leaf", "max_terms", "class_weight", "intervals", "ignore", "types"),
    *("start", "seed"),
)
_COMPACT_OPTIONS = (
    *("max_rules", "price", "sizes", "oracle", "start"),
    *("class_weight", "intervals", "ignore", "types", "seed"),
)
_CONCEPT_OPTIONS = ("positive", "taxonomy", "disjunction", "ignore", "types", "explain")
_EXTRACTION_OPTIONS = ("price", "keep_back", "intervals", "ignore", "types", "seed")
_TREPAN_OPTIONS = ("max_tests", "max_literals", "min_samples", "mixing", "fidelity", "oracle")
_CLASS_OPTIONS = ("confidence", "window", "class_weight")


def _options(*names: str, **defaults: Any) -> dict[str, Any]:
    """These options, with the usual defaults or those given, in the order of the help."""
    usual = {name: getattr(Settings(), name) for name in names} | defaults
    return {name: usual[name] for name in OPTIONS if name in usual}


_tree_options = partial(_options, *_TREE_OPTIONS)
_extraction_options = partial(_options, *_EXTRACTION_OPTIONS)


METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        Method(
            "compact",
            "A short ordered list of rules that imitates voting trees, or any other model.",
            "classes",
            _options(*_COMPACT_OPTIONS),
            learn_compact,
        ),
        Method(
            "id3",
            "The textbook tree: information gain, a branch for each value, no pruning.",
            "classes",
            _tree_options(*_CLASS_OPTIONS, criterion="gain"),
            partial(induce, multiway=True),
        ),
        Method(
            "c45",
            "C4.5: gain ratio, a branch for each value, pessimistic pruning.",
            "classes",
            _tree_options(*_CLASS_OPTIONS, criterion="gain-ratio", prune="pessimistic", min_leaf=2),
            partial(induce, multiway=True),
        ),
        Method(
            "cart",
            "Binary tests for classes or numbers, pruned to the size that cross-validates best.",
            None,
            _tree_options(*_CLASS_OPTIONS, criterion=None, prune="cost-complexity"),
            induce,
        ),
        Method(
            "model-tree",
            "A tree for a number, with a short linear formula in each leaf.",
            "numbers",
            _tree_options(
                "start", criterion="residuals", prune="pessimistic", min_leaf=None, max_terms=6
            ),
            learn_model_tree,
        ),
        Method(
            "fragment",
            "A small tree grown best-first for a loss: classes alike, ranking or squared error.",
            None,
            _tree_options(
                "max_terms",
                "confidence",
                "class_weight",
                loss=None,
                criterion=None,
                prune="penalty",
                max_leaves=32,
                min_leaf=2,
            ),
            induce,
        ),
        Method(
            "voting",
            "Many small trees that differ and vote: the most accurate, and the longest to read.",
            None,
            _options(*_VOTING_OPTIONS)
            | dict.fromkeys(["loss", "criterion", "min_leaf", "max_terms", "strategy"]),
            learn_voters,
        ),
        Method(
            "trepan",
            "A small tree of m-of-n tests that imitates any classifier, by asking it.",
            "classes",
            _extraction_options(*_TREPAN_OPTIONS, "significance"),
            learn_trepan,
        ),
        Method(
            "perceptron",
            "The exact rules of a threshold unit, or of a layered network of them.",
            "classes",
            _extraction_options("hidden", "scope"),
            partial(learn_network, clustered=False),
        ),
        Method(
            "neurorule",
            "Rules from a pruned network whose hidden activations are clustered.",
            "classes",
            _extraction_options(hidden=6, scope="global"),
            partial(learn_network, clustered=True),
        ),
        Method(
            "version-space",
            "Every conjunction that fits the examples. It decides a case only where all agree.",
            "concept",
            _options(*_CONCEPT_OPTIONS),
            learn_space,
        ),
        Method(
            "winston",
            "Winston's W: a structure, from a file of scenes and near misses.",
            "scenes",
            {"explain": False},  # its log is shown in any case
            learn_scenes,
        ),
    )
}
DEFAULT_METHODS: dict[Task, str] = {"classes": "compact", "numbers": "model-tree"}
DEFAULT_TREES: dict[Task, str] = {"classes": "c45", "numbers": "model-tree"}

_LOSS_CRITERIA = {"class": "error", "ranking": "ranking", "squared": "variance"}


def find_method(name: str) -> Method:
    spelt = fold(str(name)).replace("_", "-").replace(".", "")
    if spelt not in METHODS:
        raise InputError(f"there is no method {name}", suggestion(spelt, METHODS))
    return METHODS[spelt]


def default_method(task: Task, given: Mapping[str, Any], as_tree: bool = False) -> Method:
    """A tree's, if one is wanted or only a tree has these options; else the usual one."""
    usual, tree = METHODS[DEFAULT_METHODS[task]], METHODS[DEFAULT_TREES[task]]
    needs_tree = given.keys() <= tree.options.keys() and not given.keys() <= usual.options.keys()
    return tree if as_tree or needs_tree else usual


def read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options in their standard form. None leaves an option at its default."""
    for name in options:
        if name not in OPTIONS:
            raise InputError(f"there is no option {name}", suggestion(name, OPTIONS))
    return {name: read_option(name, value) for name, value in options.items() if value is not None}


def check_options(method: Method, given: Mapping[str, Any]) -> None:
    for name in given:
        if name not in method.options:
            owners = listing([x.name for x in METHODS.values() if name in x.options], "and")
            spelt = "start (--from)" if name == "start" else name
            raise InputError(f"{method.name} has no option {spelt}", f"It belongs to {owners}.")


def task_of(method: Method | None, given: Mapping[str, Any]) -> Task | None:
    """What the method or its options require of the target, if anything."""
    if method and method.task:
        return "numbers" if method.task == "numbers" else "classes"
    if not method and given.keys() & {"max_rules", "price", "sizes", "oracle"}:
        return "classes"
    words = {given.get("loss"), given.get("criterion")}
    if words & {"squared", "ranking", "variance", "residuals"}:
        return "numbers"
    return "classes" if words - {None} or "class_weight" in given else None


def settle(method: Method, given: Mapping[str, Any], examples: Examples) -> Settings:
    """The settings in force, once the target is known; an error if they do not suit it."""
    chosen = {**method.options, **given}
    settings = Settings(**{name: value for name, value in chosen.items() if value is not None})
    has_classes = examples.task == "classes"
    if "loss" in method.options:
        usual = (
            "ranking" if settings.criterion == "ranking" else "class" if has_classes else "squared"
        )
        settings = replace(settings, loss=settings.loss or usual)
    if method.name == "voting":
        _check_target(method, settings, examples)
        settings = settle_voting(settings, given, examples)
    elif settings.loss == "class" and has_classes:
        settings = replace(settings, class_weight=settings.class_weight or "balanced")
    if method.name == "model-tree" and "min_leaf" not in given:
        # a formula needs rows, and a reader needs few formulas
        settings = replace(settings, min_leaf=max(20, examples.inputs.rows // 500))
    if not settings.criterion:
        usual = _LOSS_CRITERIA.get(settings.loss, "gini" if has_classes else "variance")
        settings = replace(settings, criterion=usual)
    _check_target(method, settings, examples)
    _check_words(method, settings, has_classes)
    return settings


def _check_target(method: Method, settings: Settings, examples: Examples) -> None:
    name, task = examples.goal.name, examples.task
    if method.task not in (None, task):
        others = listing([x.name for x in METHODS.values() if x.task in (None, task)])
        other_type = "category" if task == "numbers" else "number"
        hint = f"Use {others}, or give {name} the type {other_type}."
        raise InputError(f"{method.name} learns {method.task}, but {name} holds {task}", hint)
    if settings.loss == ("squared" if examples.labels else "class"):
        hint = f"Use the loss {'class' if examples.labels else 'squared'} or ranking."
        raise InputError(f"loss cannot be {settings.loss}, for {name} holds {task}", hint)
    if settings.loss == "ranking" and (len(examples.labels) > 2 or examples.answers.min() < 0):
        hint = "Rank by two classes, or by a number that is never negative."
        raise InputError(f"loss cannot be ranking for the values of {name}", hint)
    for option in ("class_weight", "window"):
        if getattr(settings, option) is not None and not examples.labels:
            raise InputError(f"{option} is for classes, but {name} holds numbers", "Leave it out.")
    if settings.loss == "ranking" and settings.class_weight:
        raise InputError("class_weight has no effect on a ranking", "Leave it out.")


def _check_words(method: Method, settings: Settings, has_classes: bool) -> None:
    criteria = ["gain", "gain-ratio", "gini", "error"] if has_classes else ["variance"]
    criteria += ["ranking"] * (settings.loss == "ranking")
    criteria += ["residuals"] * (method.name in ("model-tree", "voting") and not has_classes)
    prunings = ["none", "chi2"]
    if settings.loss != "ranking":
        prunings += ["pessimistic", "cost-complexity"]
    prunings += ["penalty"] * bool(settings.loss)
    for option, allowed in (("criterion", criteria), ("prune", prunings)):
        if (word := getattr(settings, option)) not in allowed:
            message = f"{option} cannot be {word} for {method.name} on this target"
            raise InputError(message, f"Choose from {listing(allowed)}.")


def idle_options(method: Method, settings: Settings, task: Task) -> dict[str, str]:
    """The options that have no effect under these settings, and what they would need."""
    idle = {}
    if "residuals" in settings.strategy:
        idle["criterion"] = "a strategy other than residuals, which has its own"
    if settings.strategy and task == "classes":
        idle["max_terms"] = "a numeric target"
    if settings.prune != "chi2" and not settings.early_stop and method.name != "trepan":
        idle["significance"] = "chi2 pruning or early_stop"
    if settings.prune != "pessimistic" or task != "classes":
        idle["confidence"] = "pessimistic pruning of classes"
    if settings.prune != "cost-complexity":
        idle["prune_folds"] = "cost-complexity pruning"
    return idle
