"""Methods `perceptron` and `neurorule` (Lu, Setiono and Liu): train, prune, cluster, extract."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.extraction.coding import coded, network_inputs, thermometer_grid
from expertshell.learners.extraction.fidelity import hold_out, measure
from expertshell.learners.extraction.literals import Grid, Literal
from expertshell.learners.extraction.network_rules import NetworkWriter, Wording
from expertshell.learners.extraction.training import FIRST_STEPS, Net, Trainer, winners
from expertshell.learners.extraction.units import USE_TREPAN, Network, Unit
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.model.domains import Choice
from expertshell.model.errors import LimitError
from expertshell.model.names import counted

MOST_ROWS = 4000
MAX_LINKS = 20_000
STARTS, RETRIES = 2, 4  # networks trained on all the columns, and on fewer
COLUMN_LINKS = 5  # to read a column at all costs as much as this many links
LINK_PRICE = 0.002  # the share of the rows that a link must put right,
LEAST_PRICE = 0.5  # and in a small table, the number of rows
MOST_CLUSTERS = 6
CLUSTER_LOSS = 0.005  # the accuracy that clustering may cost


class Fit(NamedTuple):
    """A pruned network, and how it reads the table."""

    grid: Grid
    literals: list[Literal]
    trainer: Trainer
    net: Net

    @property
    def columns(self) -> list[int]:
        """Those that it still reads, the most weakly linked first."""
        weights = np.abs(self.net.layers[0][:-1]).sum(axis=1)
        totals = np.bincount([literal.column for literal in self.literals], weights)
        return [x for x in totals.argsort(kind="stable").tolist() if totals[x]]

    @property
    def cost(self) -> float:
        return self.trainer.cost(self.net) + COLUMN_LINKS * self.trainer.price * len(self.columns)


def learn_network(
    examples: Examples, settings: Settings, progress: Progress | None, clustered: bool
) -> Findings:
    """Unless it is `clustered`, a hidden unit is on or off, and the rules are exact for that."""
    working, measured = hold_out(examples, settings)
    order = _class_order(examples)
    labels, answers = tuple(examples.labels[x] for x in order), order.argsort()[examples.answers]
    examples, meter = (
        replace(examples, labels=labels, answers=answers),
        Meter(progress, STARTS + RETRIES),
    )
    fit = _best_fit(examples, working, settings, meter)

    network, grid = _discrete(fit, clustered), fit.grid
    *inputs, goal = examples.attributes(range(len(grid.sizes)))
    wording = Wording(inputs, grid.condition, goal, labels)
    writer = NetworkWriter(network, wording, dict(enumerate(grid.real(working))), not clustered)
    base = writer.write(settings.scope == "local", answers[working])
    report = measure(
        base,
        examples.table.take(measured),
        labels,
        fit.net.classify(coded(grid, fit.literals, measured)),
        answers[measured],
        held_out=measured is not working,
        links=fit.net.links,
        hidden_units=len(network.units) - 1,
    )
    meter.finish()
    return Findings(base, None, report)


def _best_fit(examples: Examples, rows: Ints, settings: Settings, meter: Meter) -> Fit:
    """The best of a few starts. Pruning cannot move a link to another column that says the same,
    so it then starts afresh without each column in turn, and keeps what costs less.
    """
    rng = np.random.default_rng(settings.seed)
    rows, classes = np.sort(rng.permutation(rows)[:MOST_ROWS]), len(examples.labels)
    price = settings.price * max(LEAST_PRICE, LINK_PRICE * len(rows))

    def fit(columns: Collection[int]) -> Fit:
        grid = thermometer_grid(examples, rows, columns)
        literals = network_inputs(grid, columns)
        sizes = [len(literals), *filter(None, [settings.hidden]), classes if classes > 2 else 1]
        if (links := sum(x * y for x, y in pairwise(sizes))) > MAX_LINKS:
            message = f"the network would have {counted(links, 'link')}; the limit is {MAX_LINKS:,}"
            raise LimitError(message, USE_TREPAN)
        trainer = Trainer(coded(grid, literals, rows), examples.answers[rows], classes, price)
        net = trainer.pruned(trainer.trained(Net.random(sizes, rng), FIRST_STEPS))
        meter.step()
        return Fit(grid, literals, trainer, net)

    best = fit(range(len(examples.inputs.features)))
    if not settings.hidden:
        return best
    for _ in range(STARTS - 1):
        best = min(best, fit(range(len(examples.inputs.features))), key=lambda x: x.cost)
    for column in best.columns[:RETRIES]:
        if column in best.columns and (others := set(best.columns) - {column}):
            best = min(best, fit(others), key=lambda x: x.cost)
    return best


def _class_order(examples: Examples) -> Ints:
    """The default class first: the one that means no, or else the commonest."""
    order = np.argsort(-np.bincount(examples.answers), kind="stable")
    means_yes = Choice(examples.labels).truths.get(True)
    return order[::-1] if examples.labels[order[0]] == means_yes else order


def _discrete(fit: Fit, clustered: bool) -> Network:
    grid, literals, trainer, net = fit

    def reading_inputs(layer: Floats, cuts: tuple[float, ...]) -> Unit:
        terms: dict[int, Floats] = {}
        for literal, weights in zip(literals, layer[:-1].astype(float), strict=True):
            if weights.any():
                signs = grid.passing(literal) * 2 - 1
                terms[literal.column] = terms.get(literal.column, 0) + np.outer(signs, weights)
        return Unit(terms, layer[-1].astype(float), cuts)

    first, last = net.layers[0], net.layers[-1]
    cuts = (0.0,) if last.shape[1] == 1 else ()
    if len(net.layers) == 1:
        return Network(grid.sizes, [reading_inputs(first, cuts)])
    sums = (trainer.inputs @ first[:-1] + first[-1]).T.astype(float)
    borders = _clusters(sums, last, trainer.labels) if clustered else [(0.0,)] * len(sums)
    units: list[Unit] = []
    terms, bias = {}, last[-1].astype(float)
    for k, own in enumerate(borders):
        effects = np.outer(_centres(sums[k], own), last[k])
        if own and first[:-1, k].any() and last[k].any():
            terms[len(grid.sizes) + len(units)] = effects
            units.append(reading_inputs(first[:, k : k + 1], own))
        else:
            bias += np.tanh(sums[k]).mean() * last[k]
    return Network(grid.sizes, [*units, Unit(terms, bias, cuts)])


def _clusters(sums: Floats, outputs: Floats, labels: Ints) -> list[tuple[float, ...]]:
    """For each hidden unit in turn, the fewest clusters that keep the network's accuracy."""
    activations, borders = np.tanh(sums), []

    def accuracy() -> float:
        return float(np.mean(winners(activations.T @ outputs[:-1] + outputs[-1]) == labels))

    whole = accuracy()
    for k, own in enumerate(sums):
        for count in range(1, MOST_CLUSTERS + 1):
            cuts = _borders(own, count)
            activations[k] = _centres(own, cuts)[np.searchsorted(cuts, own)]
            if accuracy() >= whole - CLUSTER_LOSS:
                break
        borders.append(cuts)
    return borders


def _borders(sums: Floats, count: int) -> tuple[float, ...]:
    """By k-means on the activations, given as cuts midway between two sums that occur."""
    values, counts = np.unique(sums.round(4), return_counts=True)
    activations = np.tanh(values)
    centres = np.linspace(activations[0], activations[-1], count)
    for _ in range(20):
        nearest = np.searchsorted((centres[:-1] + centres[1:]) / 2, activations)
        nearest = np.unique(nearest, return_inverse=True)[1]
        centres = np.bincount(nearest, activations * counts) / np.bincount(nearest, counts)
    lasts = np.flatnonzero(np.diff(nearest))
    return tuple(((values[lasts] + values[lasts + 1]) / 2).tolist())


def _centres(sums: Floats, cuts: tuple[float, ...]) -> Floats:
    """The mean activation in each cluster."""
    clusters, size = np.searchsorted(cuts, sums), len(cuts) + 1
    counts = np.maximum(np.bincount(clusters, minlength=size), 1)
    return np.asarray(np.bincount(clusters, np.tanh(sums), size) / counts)
