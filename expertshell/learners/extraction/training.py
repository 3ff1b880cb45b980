"""Training a small network on yes/no inputs, and pruning the links that do not earn their keep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from expertshell.learners.trees.binning import Floats, Ints

# NeuroRule's penalty, ε₁ Σ βw²/(1 + βw²) + ε₂ Σ w², against the cross-entropy summed over rows.
SPARSITY, BETA, DECAY = 0.1, 10, 0.002
RATE = 0.08
FIRST_STEPS, LATER_STEPS = 500, 80
PATIENCE = 6  # prunings of one link that may fail in a row
MOST_TRIALS = 40
CUT_SHARE = 0.2


@dataclass(frozen=True)
class Net:
    """A tanh layer, if any, under a logistic or softmax one. A layer's last row is its bias."""

    layers: list[Any]  # a pruned link is exactly 0, and stays so

    @classmethod
    def random(cls, sizes: Sequence[int], rng: np.random.Generator) -> Net:
        shapes = pairwise(sizes)
        return cls([rng.normal(0, x**-0.5, (x + 1, y)).astype(np.float32) for x, y in shapes])

    @property
    def links(self) -> int:
        return sum(int(np.count_nonzero(layer[:-1])) for layer in self.layers)

    def signals(self, inputs: Floats) -> list[Floats]:
        """What enters each layer, and last the output sums."""
        signals = [inputs]
        for layer in self.layers:
            sums = signals[-1] @ layer[:-1] + layer[-1]
            signals.append(sums if layer is self.layers[-1] else np.tanh(sums))
        return signals

    def classify(self, inputs: Floats) -> Ints:
        return winners(self.signals(inputs)[-1])


def winners(sums: Floats) -> Ints:
    return np.asarray(sums.argmax(axis=1) if sums.shape[1] > 1 else sums[:, 0] > 0, int)


class Trainer:
    """`price` is the training errors that a link must save."""

    def __init__(
        self, inputs: Floats, labels: Ints, classes: int, price: float, penalty: float
    ) -> None:
        self.inputs: Any = inputs.astype(np.float32)
        self.labels, self.price = labels, price
        self.targets = np.eye(classes, dtype=np.float32)[labels][:, int(classes == 2) :]
        self.strength = penalty * min(1, len(labels) / 500)  # a few rows could not stand up to it

    def cost(self, net: Net) -> float:
        return np.count_nonzero(net.classify(self.inputs) != self.labels) + self.price * net.links

    def trained(self, net: Net, steps: int) -> Net:
        """By Adam, on all rows at once, leaving out the inputs that have no link."""
        live = np.append(net.layers[0][:-1].any(axis=1), True)
        inputs = np.ascontiguousarray(self.inputs[:, live[:-1]])
        part = Net([net.layers[0][live], *(x.copy() for x in net.layers[1:])])
        masks = [np.vstack([x[:-1] != 0, np.ones(x.shape[1], bool)]) for x in part.layers]
        means, squares = ([np.zeros_like(x) for x in part.layers] for _ in range(2))
        for step in range(1, steps + 1):
            rate = (
                RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step) * min(1, 4 * (1.01 - step / steps))
            )
            for k, gradient in enumerate(self._gradients(part, inputs)):
                means[k] += 0.1 * (gradient - means[k])
                squares[k] += 0.01 * (gradient * gradient - squares[k])
                part.layers[k] -= rate * masks[k] * means[k] / (np.sqrt(squares[k]) + 1e-8)
        first = np.zeros_like(net.layers[0])
        first[live] = part.layers[0]
        return Net([first, *part.layers[1:]])

    def pruned(self, net: Net) -> Net:
        """Cut the weakest links and train again until none are left, and keep the cheapest stage.

        From there single links go, for as long as that costs no more.
        """
        stages = [net]
        while links := stages[-1].links:
            amount = math.ceil(links * CUT_SHARE)
            stages.append(self.trained(self._without(stages[-1], 0, amount), LATER_STEPS))
        net, spared = min(reversed(stages), key=self.cost), 0
        for _ in range(MOST_TRIALS):
            if spared >= min(PATIENCE, net.links):
                break
            trial = self.trained(self._without(net, spared, 1), LATER_STEPS)
            net, spared = (trial, 0) if self.cost(trial) <= self.cost(net) else (net, spared + 1)
        return net

    def _gradients(self, net: Net, inputs: Floats) -> list[Floats]:
        *signals, sums = net.signals(inputs)
        if sums.shape[1] == 1:
            error = (1 + np.tanh(sums / 2)) / 2 - self.targets
        else:
            odds = np.exp(np.maximum(sums - sums.max(axis=1, keepdims=True), -30))
            error = odds / odds.sum(axis=1, keepdims=True) - self.targets
        gradients: list[Floats] = []
        for layer, signal in zip(reversed(net.layers), reversed(signals), strict=True):
            weights = layer[:-1]
            penalty = 2 * weights * (SPARSITY * BETA / (1 + BETA * weights**2) ** 2 + DECAY)
            slope = signal.T @ error + self.strength * penalty
            gradients.insert(0, np.vstack([slope, error.sum(axis=0)]))
            if signal is not inputs:
                error = (error @ weights.T) * (1 - signal * signal)
        return gradients

    def _without(self, net: Net, spared: int, amount: int) -> Net:
        """A link's strength is how much it moves the outputs. Its mean effect goes to the bias."""
        signals = net.signals(self.inputs)
        reach = [*(np.abs(x[:-1]).sum(axis=1) for x in net.layers[1:]), 1]
        strengths = [
            np.where(layer[:-1], np.abs(layer[:-1]) * signal.std(axis=0)[:, None] * onward, np.inf)
            for layer, signal, onward in zip(net.layers, signals, reach, strict=False)
        ]
        flat = np.concatenate([x.ravel() for x in strengths])
        is_cut = np.isin(
            np.arange(len(flat)), flat.argsort(kind="stable")[spared : spared + amount]
        )
        cuts = np.split(is_cut, np.cumsum([x.size for x in strengths]))
        layers = [x.copy() for x in net.layers]
        for layer, signal, cut in zip(layers, signals, cuts, strict=False):
            gone = layer[:-1] * cut.reshape(layer[:-1].shape)
            if layer is not layers[0]:
                gone[~layers[0][:-1].any(axis=0)] = layer[:-1][~layers[0][:-1].any(axis=0)]
            layer[:-1] -= gone
            layer[-1] += signal.mean(axis=0) @ gone
        if len(layers) > 1:  # the links into a unit that nothing reads go with it
            layers[0][:, ~layers[1][:-1].any(axis=1)] = 0
        return Net(layers)
