"""The rules of a threshold unit, or of a layered network, whose weights are given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from expertshell.learners.extraction.fidelity import FidelityReport, measure
from expertshell.learners.extraction.literals import yes_no
from expertshell.learners.extraction.network_rules import NetworkWriter, Wording
from expertshell.learners.extraction.units import Network, Unit
from expertshell.learners.options import read_option
from expertshell.learners.trees.binning import Floats
from expertshell.model.base import RuleBase
from expertshell.model.domains import Boolean, Choice
from expertshell.model.errors import InputError
from expertshell.model.names import counted, fold, listing
from expertshell.model.rules import Attribute, Role
from expertshell.model.values import Value, plain
from expertshell.tables import read_table

MEASURED_INPUTS = 12  # up to here fidelity is measured on all combinations, and beyond on as many

# Each activation, and what a unit that is taken to be off passes on.
ACTIVATIONS: dict[str, tuple[Callable[[Floats], Any], float]] = {
    "step": (lambda sums: sums > 0, 0),
    "logistic": (lambda sums: (1 + np.tanh(sums / 2)) / 2, 0),
    "tanh": (np.tanh, -1),
}


def unit_rules(weights: Any, threshold: Any, goal: str) -> tuple[RuleBase, FidelityReport]:
    names = list(weights.keys()) if hasattr(weights, "keys") else None
    row = _numbers([weights[x] for x in names] if names else weights, "weights", 1)
    bias = -_numbers(threshold, "threshold", 0)
    return network_rules([row[:, None]], [[bias]], "step", "local", names, goal, None)


def network_rules(
    weights: Sequence[Any],
    biases: Sequence[Any],
    activation: str,
    scope: str,
    inputs: Sequence[str] | None,
    goal: str,
    classes: Sequence[Any] | None,
) -> tuple[RuleBase, FidelityReport]:
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        hint = f"Choose from {listing(ACTIVATIONS)}. For any other network, use the method trepan."
        raise InputError(f"activation cannot be {activation!r}", hint)
    layers = _layers(weights, biases)
    names = input_names(inputs, len(layers[0][0]), goal, first=1)
    labels = _labels(classes, len(layers[-1][1]))
    domain = Boolean() if all(isinstance(x, bool) for x in labels) else Choice(labels)
    wording = Wording(
        [Attribute(name, Role.INPUT, Boolean()) for name in names],
        lambda literal: yes_no(names[literal.column], 1 in literal.bins),
        Attribute(goal, Role.GOAL, domain),
        labels,
    )
    network = _stepped(layers, off=ACTIVATIONS[activation][1])
    base = NetworkWriter(network, wording).write(read_option("scope", scope) == "local")
    base = replace(base, header="Extracted from given weights.")

    cases = _combinations(len(names))
    if activation == "step":
        said = network.value(network.output, dict(enumerate(cases.T)))
    else:
        signals = cases
        for matrix, bias in layers:
            signals = ACTIVATIONS[activation][0](sums := signals @ matrix + bias)
        said = sums.argmax(axis=1) if sums.shape[1] > 1 else (sums[:, 0] > 0).astype(int)
    table = read_table(dict(zip(names, cases.T.astype(bool), strict=True)))
    said = np.broadcast_to(said, len(cases))
    return base, measure(base, table, labels, said, hidden_units=len(network.units) - 1)


def input_names(names: Sequence[Any] | None, count: int, goal: str, first: int) -> list[str]:
    usual = [f"x{first + x}" for x in range(count)]
    found = usual if names is None else list(map(str, _listed(names)))
    if len(found) != count:
        hint = "Give a list with a name for each input, in order."
        raise InputError(
            f"the model has {counted(count, 'input')}, but the names are {names}", hint
        )
    if not isinstance(goal, str) or not all(x.strip() for x in (*found, goal)):
        raise InputError("the goal and each input need a name", "Give each as text.")
    if len(set(found)) < count or fold(goal) in map(fold, found):
        hint = "Give the goal and each input a name of its own."
        raise InputError(f"a name occurs twice among {listing([*found, goal], 'and')}", hint)
    return found


def _stepped(layers: list[tuple[Floats, Floats]], off: float) -> Network:
    """Every hidden unit is on or off, as its sum is above zero or not."""
    inputs = len(layers[0][0])
    units: list[Unit] = []
    first, levels = 0, np.array([0.0, 1.0])
    for depth, (matrix, bias) in enumerate(layers, 1):
        groups = (
            [slice(None)] if depth == len(layers) else [slice(x, x + 1) for x in range(len(bias))]
        )
        for group in groups:
            links = enumerate(matrix[:, group], first)
            terms = {x: np.outer(levels, row) for x, row in links if row.any()}
            units.append(Unit(terms, bias[group], (0.0,) if len(bias[group]) == 1 else ()))
        first, levels = first + len(matrix), np.array([off, 1.0])
    return Network([2] * inputs, units)


def _layers(weights: Sequence[Any], biases: Sequence[Any]) -> list[tuple[Floats, Floats]]:
    hint = "Give, for each layer, a matrix of inputs by units and a bias for each unit."
    are_lists = all(isinstance(x, Sequence | np.ndarray) for x in (weights, biases))
    if not are_lists or not len(weights) == len(biases) > 0:
        raise InputError("weights and biases must be lists of the same length", hint)
    layers: list[tuple[Floats, Floats]] = []
    for depth, pair in enumerate(zip(weights, biases, strict=True), 1):
        matrix = _numbers(pair[0], f"the weights of layer {depth}", 2)
        bias = _numbers(pair[1], f"the biases of layer {depth}", 1)
        wanted = (len(layers[-1][1]) if layers else len(matrix), len(bias))
        if matrix.shape != wanted:
            shapes = [" by ".join(map(str, x)) for x in (matrix.shape, wanted)]
            raise InputError(f"the weights of layer {depth} are {shapes[0]}, not {shapes[1]}", hint)
        layers.append((matrix, bias))
    return layers


def _numbers(given: Any, what: str, dimensions: int) -> Floats:
    try:
        numbers = np.asarray(given, float)
    except TypeError, ValueError, OverflowError:
        numbers = np.array(np.nan)
    if numbers.ndim != dimensions or not numbers.size or not (np.abs(numbers) < 1e150).all():
        form = ("a finite number", "a list of finite numbers", "a matrix of finite numbers")
        raise InputError(f"{what} must be {form[dimensions]}")
    return numbers


def _labels(classes: Sequence[Any] | None, outputs: int) -> tuple[Value, ...]:
    if classes is None:
        return (False, True) if outputs == 1 else tuple(range(outputs))
    labels: list[Any] = [plain(x) for x in _listed(classes)]
    if not all(isinstance(x, Value) for x in labels) or not (
        len(set(labels)) == len(labels) == max(2, outputs)
    ):
        hint = "Name the class of each output; for a single output, that of no and that of yes."
        raise InputError(f"classes must be {max(2, outputs)} different values", hint)
    return tuple(labels)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []


def _combinations(inputs: int) -> Any:
    if inputs <= MEASURED_INPUTS:
        return np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1
    return np.random.default_rng(0).integers(2, size=(2**MEASURED_INPUTS, inputs))
