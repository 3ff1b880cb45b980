"""Methods `perceptron` and `neurorule` (Lu, Setiono and Liu): train, prune, cluster, extract."""

from collections.abc import Sequence

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.extraction.coding import network_inputs, thermometer_grid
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
STARTS = 3  # networks with a hidden layer that are trained, of which the cheapest is kept
LINK_PRICE = 0.002  # the share of the rows that a link must put right,
LEAST_PRICE = 0.5  # but so much that a link which puts none right goes
MOST_CLUSTERS = 6
CLUSTER_LOSS = 0.005  # the accuracy that clustering may cost


def learn_network(
    examples: Examples, settings: Settings, progress: Progress | None, clustered: bool
) -> Findings:
    """Unless it is `clustered`, a hidden unit is on or off, and the rules are exact for that."""
    working, measured = hold_out(examples, settings)
    rng = np.random.default_rng(settings.seed)
    rows = np.sort(rng.permutation(working)[:MOST_ROWS])
    order = _class_order(examples)
    labels, answers = tuple(examples.labels[x] for x in order), order.argsort()[examples.answers]
    grid = thermometer_grid(examples, rows)
    literals = network_inputs(grid)
    sizes = [len(literals), *filter(None, [settings.hidden]), len(labels) if len(labels) > 2 else 1]
    if (links := int(np.dot(sizes[:-1], sizes[1:]))) > MAX_LINKS:
        message = f"the network would have {counted(links, 'link')}; the limit is {MAX_LINKS:,}"
        raise LimitError(message, USE_TREPAN)

    def coded(rows: Ints) -> Floats:
        cells = grid.real(rows)
        return np.array([grid.holds(x, cells) for x in literals], float).T * 2 - 1

    price = settings.price * max(LEAST_PRICE, LINK_PRICE * len(rows))
    trainer = Trainer(coded(rows), answers[rows], len(labels), price)
    meter, nets = Meter(progress, STARTS if settings.hidden else 1), []
    for _ in range(meter.steps):
        nets.append(trainer.pruned(trainer.trained(Net.random(sizes, rng), FIRST_STEPS)))
        meter.step()
    net = min(nets, key=trainer.cost)

    network = _discrete(net, trainer, grid, literals, clustered)
    *inputs, goal = examples.attributes(range(len(grid.sizes)))
    wording = Wording(inputs, grid.condition, goal, labels)
    writer = NetworkWriter(network, wording, dict(enumerate(grid.real(working))), not clustered)
    base = writer.write(settings.scope == "local", answers[working])
    report = measure(
        base,
        examples.table.take(measured),
        labels,
        net.classify(coded(measured)),
        answers[measured],
        held_out=measured is not working,
        links=net.links,
        hidden_units=len(network.units) - 1,
    )
    meter.finish()
    return Findings(base, None, report)


def _class_order(examples: Examples) -> Ints:
    """The default class first: the one that means no, or else the commonest."""
    order = np.argsort(-np.bincount(examples.answers), kind="stable")
    means_yes = Choice(examples.labels).truths.get(True)
    return order[::-1] if examples.labels[order[0]] == means_yes else order


def _discrete(
    net: Net, trainer: Trainer, grid: Grid, literals: Sequence[Literal], clustered: bool
) -> Network:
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
    units, terms, bias = [], {}, last[-1].astype(float)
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
