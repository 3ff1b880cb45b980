"""Methods `perceptron` and `neurorule` (Lu, Setiono and Liu): train, prune, cluster, extract."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.extraction.coding import (
    class_order,
    coded,
    network_inputs,
    thermometer_grid,
)
from expertshell.learners.extraction.fidelity import FEW_ROWS, hold_out, measure
from expertshell.learners.extraction.literals import Grid, Literal
from expertshell.learners.extraction.network_rules import NetworkWriter, Wording
from expertshell.learners.extraction.training import FIRST_STEPS, Net, Trainer, winners
from expertshell.learners.extraction.units import USE_TREPAN, Network, Unit
from expertshell.learners.findings import Findings
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter, Progress
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.model.conditions import Condition
from expertshell.model.errors import LimitError
from expertshell.model.names import counted

MOST_ROWS = 4000
MAX_LINKS = 20_000
PENALTIES = (1, 8)  # a network is trained with each; noisy tables need the stronger
RETRIES = 4  # columns that it tries to do without
COLUMN_LINKS = 3  # to read a column at all costs as much as this many links
LINK_PRICE = 0.1  # times √rows, the rows that a link must put right; less in a tiny table
MOST_CLUSTERS = 6
BORDERS = 100  # tried for each further cluster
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

    def groups(self) -> list[Ints]:
        """For each column, a number for each bin: the same where no link tells two apart."""
        marks = [[np.zeros(size, bool)] for size in self.grid.sizes]
        for literal, weights in zip(self.literals, self.net.layers[0][:-1], strict=True):
            marks[literal.column].append(self.grid.passing(literal) & weights.any())
        return [np.unique(np.transpose(x), axis=0, return_inverse=True)[1] for x in marks]

    @property
    def cost(self) -> float:
        if not self.net.links:  # it says nothing, and is kept only if no start says more
            return np.inf
        return self.trainer.cost(self.net) + COLUMN_LINKS * self.trainer.price * len(self.columns)


def learn_network(
    examples: Examples, settings: Settings, progress: Progress | None, clustered: bool
) -> Findings:
    """Unless it is `clustered`, a hidden unit is on or off, and the rules are exact for that."""
    working, measured, repeats = hold_out(examples, settings)
    order = class_order(examples)
    labels, answers = tuple(examples.labels[x] for x in order), order.argsort()[examples.answers]
    examples, meter = (
        replace(examples, labels=labels, answers=answers),
        Meter(progress, len(PENALTIES) * (1 + RETRIES)),
    )
    fit = _best_fit(examples, working, settings, meter)

    grid, groups = fit.grid, fit.groups()
    network = _discrete(fit, groups, clustered)

    def condition(literal: Literal) -> Condition:
        bins = np.flatnonzero(np.isin(groups[literal.column], list(literal.bins)))
        return grid.condition(literal._replace(bins=frozenset(bins.tolist())))

    cases = {x: groups[x][cells] for x, cells in enumerate(grid.real(working))}
    *inputs, goal = examples.attributes(range(len(grid.sizes)))
    wording = Wording(inputs, condition, goal, labels)
    writer = NetworkWriter(network, wording, cases, not clustered)
    base = writer.write(settings.scope == "local", answers[working])
    report = measure(
        base,
        examples.table.take(measured),
        labels,
        fit.net.classify(coded(grid, fit.literals, measured)),
        answers[measured],
        held_out=measured is not working,
        repeats=repeats,
        links=fit.net.links,
        hidden_units=len(network.units) - 1,
    )
    meter.finish()
    note = "No link earned its price, so all were pruned. Try a larger hidden or a lower price."
    return Findings(base, None, report, [note] * (not fit.net.links))


def _best_fit(examples: Examples, rows: Ints, settings: Settings, meter: Meter) -> Fit:
    """The best of a few starts. Pruning cannot move a link to another column that says the same,
    so it then starts afresh without each column in turn, and keeps what costs less.
    """
    rng = np.random.default_rng(settings.seed)
    rows, classes = np.sort(rng.permutation(rows)[:MOST_ROWS]), len(examples.labels)
    price = settings.price * LINK_PRICE * len(rows) ** 0.5 * min(1, len(rows) / FEW_ROWS)

    def fit(columns: Collection[int], penalty: float) -> Fit:
        grid = thermometer_grid(examples, rows, columns)
        literals = network_inputs(grid, columns)
        sizes = [len(literals), *filter(None, [settings.hidden]), classes if classes > 2 else 1]
        if (links := sum(x * y for x, y in pairwise(sizes))) > MAX_LINKS:
            message = f"the network would have {counted(links, 'link')}; the limit is {MAX_LINKS:,}"
            raise LimitError(message, USE_TREPAN)
        trainer = Trainer(
            coded(grid, literals, rows), examples.answers[rows], classes, price, penalty
        )
        net = trainer.pruned(trainer.trained(Net.random(sizes, rng), FIRST_STEPS))
        meter.step()
        return Fit(grid, literals, trainer, net)

    def fits(columns: Collection[int]) -> list[Fit]:
        return [fit(columns, penalty) for penalty in PENALTIES]

    best = min(fits(range(len(examples.inputs.features))), key=lambda x: x.cost)
    for column in best.columns[: RETRIES if settings.hidden else 0]:
        if column in best.columns and (others := set(best.columns) - {column}):
            best = min([best, *fits(others)], key=lambda x: x.cost)
    return best


def _discrete(fit: Fit, groups: list[Ints], clustered: bool) -> Network:
    grid, literals, trainer, net = fit
    members = [np.unique(x, return_index=True)[1] for x in groups]
    sizes = list(map(len, members))

    def reading_inputs(layer: Floats, cuts: tuple[float, ...]) -> Unit:
        terms: dict[int, Floats] = {}
        for literal, weights in zip(literals, layer[:-1].astype(float), strict=True):
            if weights.any():
                signs = grid.passing(literal)[members[literal.column]] * 2 - 1
                terms[literal.column] = terms.get(literal.column, 0) + np.outer(signs, weights)
        return Unit(terms, layer[-1].astype(float), cuts)

    first, last = net.layers[0], net.layers[-1]
    cuts = (0.0,) if last.shape[1] == 1 else ()
    if len(net.layers) == 1:
        return Network(sizes, [reading_inputs(first, cuts)])
    sums = (trainer.inputs @ first[:-1] + first[-1]).T.astype(float)
    borders = _clusters(sums, last, trainer.labels) if clustered else [(0.0,)] * len(sums)
    units: list[Unit] = []
    terms, bias = {}, last[-1].astype(float)
    for k, own in enumerate(borders):
        effects = np.outer(_centres(sums[k], own), last[k])
        if own and first[:-1, k].any() and last[k].any():
            terms[len(sizes) + len(units)] = effects
            units.append(reading_inputs(first[:, k : k + 1], own))
        else:
            bias += np.tanh(sums[k]).mean() * last[k]
    return Network(sizes, [*units, Unit(terms, bias, cuts)])


def _clusters(sums: Floats, outputs: Floats, labels: Ints) -> list[tuple[float, ...]]:
    """Each hidden unit in turn gets more clusters, until they keep the network's accuracy."""
    activations, borders = np.tanh(sums), []

    def loss(unit: int, cuts: tuple[float, ...]) -> tuple[float, float]:
        """Puts the clusters in place. Of equally accurate ones, the tighter are better."""
        activations[unit] = _centres(sums[unit], cuts)[np.searchsorted(cuts, sums[unit])]
        return error(), float(np.square(activations[unit] - np.tanh(sums[unit])).sum())

    def error() -> float:
        return float(np.mean(winners(activations.T @ outputs[:-1] + outputs[-1]) != labels))

    allowed = error() + CLUSTER_LOSS
    for unit, own in enumerate(sums):
        values = np.unique(own.round(4))
        middles = ((values[:-1] + values[1:]) / 2)[:: len(values) // BORDERS + 1].tolist()
        cuts: tuple[float, ...] = ()
        while loss(unit, cuts)[0] > allowed and len(cuts) < min(MOST_CLUSTERS - 1, len(middles)):
            longer = [tuple(sorted([*cuts, x])) for x in middles if x not in cuts]
            cuts = min(longer, key=partial(loss, unit))
        borders.append(cuts)
    return borders


def _centres(sums: Floats, cuts: tuple[float, ...]) -> Floats:
    """The mean activation in each cluster."""
    clusters, size = np.searchsorted(cuts, sums), len(cuts) + 1
    counts = np.maximum(np.bincount(clusters, minlength=size), 1)
    return np.asarray(np.bincount(clusters, np.tanh(sums), size) / counts)
