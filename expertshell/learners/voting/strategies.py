"""The six ways to make the next tree differ. Each changes one part of its plan, so they mix."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.trees.criteria import Ranking
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TINY, Numbers
from expertshell.learners.trees.tree import Node

if TYPE_CHECKING:
    from expertshell.learners.voting.ensemble import Ensemble

COLUMN_SHARE = 0.4
ROW_SHARE = 0.6


@dataclass
class Plan:
    """How the next tree is to be grown."""

    splitter: Splitter
    weights: Floats | None = None  # of the rows, in the choice of tests and in SUPPORT
    tilt: Floats | None = None  # a further weight, in the choice of tests only
    row_share: float = 1


def subspaces(plan: Plan, ensemble: Ensemble) -> None:
    """Each node is offered other columns."""
    columns = len(ensemble.inputs.features)
    offered = max(1, round(COLUMN_SHARE * columns))

    def offer(nodes: list[Node]) -> np.ndarray:
        return ensemble.rng.random((columns, len(nodes))).argsort(axis=0) < offered

    plan.splitter = replace(plan.splitter, offer=offer)


def subsamples(plan: Plan, _: Ensemble) -> None:
    """The tests are chosen on other rows."""
    plan.row_share = ROW_SHARE


def conditions(plan: Plan, ensemble: Ensemble) -> None:
    """The root may not test a column that an earlier root has, until all have had their turn."""
    turns = np.bincount(np.array(ensemble.roots, int), minlength=len(ensemble.inputs.features))
    # A column that can split no root never has its turn, and must not hold up the others.
    is_due = turns < turns.max(initial=0)
    below = plan.splitter.offer

    def offer(nodes: list[Node]) -> np.ndarray:
        if nodes[0].depth == 0:
            return np.asarray(is_due[:, None])
        return below(nodes) if below else np.ones((len(turns), len(nodes)), bool)

    plan.splitter = replace(plan.splitter, offer=offer)


def alpha(plan: Plan, ensemble: Ensemble) -> None:
    """Rows of high response weigh α, and those of low 1 − α, for α = ½, ¼, ¾, ⅛, ⅝, …"""
    digits = f"{ensemble.grown + 1:b}"
    share = int(digits[::-1], 2) / 2 ** len(digits)
    ranks = np.unique(ensemble.examples.answers, return_inverse=True)[1]
    height = ranks / max(int(ranks.max()), 1)
    tilt = share * height + (1 - share) * (1 - height)
    plan.tilt = tilt / tilt.mean()


def residuals(plan: Plan, ensemble: Ensemble) -> None:
    """A test parts the rows that the trees so far overrate from those that they underrate."""
    answers = ensemble.examples.answers.astype(float)
    estimates = ensemble.estimates()[-1] if ensemble.members else answers.mean()
    target = Misses(answers - estimates, answers)
    splitter = plan.splitter
    plan.splitter = ResidualSplitter(
        splitter.inputs,
        target,
        Imbalance(),
        splitter.min_leaf,
        offer=splitter.offer,
        max_variance=ensemble.leaf_variance_allowed(),
    )


def learnedness(plan: Plan, ensemble: Ensemble) -> None:
    """Each row weighs f′(l): the less it has been learned, the more."""
    slopes = ensemble.learnedness.slopes()
    if ensemble.examples.labels:
        plan.weights = slopes
    else:  # rows near the mean can never be learned, and would drag every leaf towards it
        plan.tilt = slopes if plan.tilt is None else plan.tilt * slopes


STRATEGIES: dict[str, Callable[[Plan, Ensemble], None]] = {
    strategy.__name__: strategy
    for strategy in (subspaces, subsamples, conditions, alpha, residuals, learnedness)
}


class Misses(Numbers):
    """The sums of the residuals, and after them those of the answers."""

    width = 5

    def __init__(self, misses: Floats, answers: Floats) -> None:
        super().__init__(misses)
        self.answers = (answers - answers.mean()) / (answers.std() + TINY)

    def statistics(self, rows: Ints) -> list[Floats]:
        y = self.answers.take(rows)
        return [*super().statistics(rows), y, y * y]


class Imbalance(Ranking):
    """|Σ_left d − Σ_right d| for residuals d about their node's mean, which is 2|D₁n₂ − D₂n₁|/n."""

    def remainder(self, left: Floats, right: Floats) -> Floats:
        return np.asarray(2 * super().remainder(left, right) / (left[0] + right[0]))


@dataclass(frozen=True)
class ResidualSplitter(Splitter):
    max_variance: float = field(default=np.inf, kw_only=True)  # of a leaf, over that of the table

    def is_big_enough(self, sums: Floats) -> np.ndarray:
        """A branch must also still estimate the answer itself well enough."""
        rows, _, _, total, squares = sums
        is_close = squares * rows - total**2 <= self.max_variance * (rows**2 + TINY)
        return np.asarray(super().is_big_enough(sums) & is_close)
