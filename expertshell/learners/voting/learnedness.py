"""How well each row has been learned so far, and whether that still grows."""

import math

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.targets import TINY

PATIENCE = 10  # trees
GROWTH = 0.002  # over so many trees, as a share of all that there was to learn
FLOOR = 1e-4  # no row is ever quite forgotten


class Learnedness:
    """Σ f(l), for f(l) = −ln(1 + Σ e^(−rate · l)): concave, and bounded above by 0.

    A row has one l for each wrong class: the votes for its own class less those for that one.
    For a number there is one l, the error that the trees have saved against the mean's.
    """

    def __init__(self, examples: Examples, trees: int) -> None:
        self.answers, self.classes = examples.answers, len(examples.labels)
        self.rate = rate(examples.inputs.rows, self.classes, trees)
        self.rows = np.arange(len(self.answers))
        if self.classes:  # the places of the wrong classes, in a table of class by row
            wrong = (self.answers + np.arange(1, self.classes)[:, None]) % self.classes
            self.own = self.answers * len(self.rows) + self.rows
            self.rivals = wrong * len(self.rows) + self.rows
        self.leads = np.zeros((max(self.classes - 1, 1), len(self.rows)))
        self.odds = np.full(len(self.rows), float(len(self.leads)))  # against each row's answer
        self.history = [self._mean_f()]

    def add(self, said: Floats, weight: float) -> None:
        if self.classes:
            lead = said.take(self.own) - said.take(self.rivals)
        else:
            spread = np.abs(self.answers - self.answers.mean())
            lead = (spread - np.abs(self.answers - said)) / (spread.mean() + TINY)
        self.leads += weight * lead
        self.odds = np.exp(np.minimum(-self.rate * self.leads, 50)).sum(axis=0)
        self.history.append(self._mean_f())

    def slopes(self) -> Floats:
        """f′(l) for each row, scaled to a mean of 1."""
        slopes = self.odds / (1 + self.odds) + FLOOR
        return np.asarray(slopes / slopes.mean())

    def has_converged(self) -> bool:
        if len(self.history) <= PATIENCE:
            return False
        return self.history[-1] - self.history[-1 - PATIENCE] < GROWTH * -self.history[0]

    def _mean_f(self) -> float:
        return -float(np.log1p(self.odds).mean())


def rate(rows: int, classes: int, trees: int) -> float:
    """How far a tree moves the weights. Many rows bear more; many classes or few trees need it."""
    usual = 0.1 * (rows / 500) ** 0.25 * math.log2(max(classes, 2)) ** 0.5
    return float(min(usual * (120 / trees) ** 0.75, 1.5))
