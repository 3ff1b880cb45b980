"""Growing trees one after another, and admitting them to the vote."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.losses import rank_loss
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter
from expertshell.learners.trees.binning import Floats, Inputs, Ints
from expertshell.learners.trees.decimals import significant
from expertshell.learners.trees.formulas import Planes
from expertshell.learners.trees.gaps import recode, with_telling_gaps
from expertshell.learners.trees.growing import Grower
from expertshell.learners.trees.induction import criterion_for, target_for
from expertshell.learners.trees.leaves import fit_leaves
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TINY, Classes, Numbers
from expertshell.learners.trees.tree import Node, Oblique, Sample
from expertshell.learners.voting.ballots import Ballots, place, recount, winners
from expertshell.learners.voting.learnedness import PATIENCE, Learnedness
from expertshell.learners.voting.strategies import STRATEGIES, Plan

MOST_ROWS = 16_000  # that a subsample has
LEAST_WEIGHT = 0.01

type Stop = Literal["limit", "convergence", "refusals"]


class Member(NamedTuple):
    ballots: Ballots
    weight: float


class Ensemble:
    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.inputs = with_telling_gaps(examples.inputs, target_for(examples, settings, False))
        self.examples = examples = replace(examples, inputs=self.inputs)
        self.settings = settings
        self.target = target_for(examples, settings, settings.max_terms > 0)
        self.rng = np.random.default_rng(settings.seed)
        self.learnedness = Learnedness(examples, settings.trees or 1)
        self.members: list[Member] = []
        self.roots: list[int] = []  # the column that each tree began with, admitted or not
        self.grown = 0
        self.stop: Stop = "limit"
        self._totals = np.zeros((len(examples.labels) or 1, self.inputs.rows))
        # Unless formulas choose the tests, their many sums are needed in the leaves alone.
        judged = target_for(examples, settings, settings.criterion == "residuals")
        self._splitter = Splitter(
            self.inputs,
            judged,
            criterion_for(judged, settings),
            settings.min_leaf,
            gain_ratio=settings.criterion == "gain-ratio",
        )

    def grow(self, meter: Meter) -> None:
        refusals, most = 0, self.settings.trees or 1
        while len(self.members) < most:
            refusals = 0 if self._admit(*self._next_tree()) else refusals + 1
            meter.show(len(self.members) / most)
            if refusals == PATIENCE or self.learnedness.has_converged():
                self.stop = "refusals" if refusals else "convergence"
                break
        if not self.members and self.settings.max_error is None:  # no column can part the rows
            everything = Sample(np.arange(self.inputs.rows))
            root = Node(self.target.total(everything), everything)
            self._admit(root, None, even_untested=True)

    def _next_tree(self) -> tuple[Node, Floats | None]:
        plan = Plan(self._splitter)
        for name in self.settings.strategy:
            STRATEGIES[name](plan, self)
        grower = Grower(plan.splitter, self.settings.max_depth, self.settings.max_leaves)
        root = grower.grow(self._draw(plan))
        self.grown += 1
        if root.split and not isinstance(root.split.test, Oblique):
            self.roots.append(root.split.test.column)
        return root, plan.weights

    def _draw(self, plan: Plan) -> Sample:
        """The rows that choose the tests. Their weights add up to about the table's rows."""
        rows, weights = self.inputs.rows, plan.weights
        if plan.tilt is not None:
            weights = plan.tilt if weights is None else weights * plan.tilt
        size = math.ceil(plan.row_share * rows)
        if size == rows:
            return Sample(np.arange(rows), weights)
        weights = np.ones(rows) if weights is None else weights
        if size <= MOST_ROWS:
            drawn = self.rng.choice(rows, size, replace=False)
            return Sample(drawn, weights[drawn] * (rows / size))
        # A large table is sampled thinly, so the draws go where the weight is.
        heft = weights
        if isinstance(self.target, Classes) and self.target.class_weights is not None:
            heft = weights * self.target.class_weights.take(self.target.labels)
        chances = heft * (MOST_ROWS / heft.sum())
        drawn = (self.rng.random(rows, np.float32) < chances).nonzero()[0]
        return Sample(drawn, weights[drawn] / np.minimum(chances[drawn], 1))

    def _admit(self, root: Node, weights: Floats | None, even_untested: bool = False) -> bool:
        settings = self.settings
        if root.split is None and not even_untested:
            return False
        placement = place(root, self.inputs)
        recount(root, placement, weights, self.target)
        if isinstance(self.target, Planes):
            fit_leaves(root, self.target, settings.max_leaves, settings.max_depth)
            placement = place(root, self.inputs)
        ballots = Ballots(root, self.target, settings.policy == "vote")
        said, weight = ballots.cast(self.inputs, placement), 1.0
        if settings.max_error is not None or settings.weights != "equal":
            error = self.error(said, self.examples.answers, weights)
            if error > (settings.max_error or math.inf):
                return False
            weight = self.weight_for(error)
        self.members.append(Member(ballots, weight))
        self._totals += weight * said
        if "learnedness" in settings.strategy:
            self.learnedness.add(said, weight / np.mean([x.weight for x in self.members]))
        return True

    def error(self, said: Floats, answers: np.ndarray, weights: Floats | None = None) -> float:
        """The share of wrong classes, Λ (of the rarer class), or squared error over variance."""
        weights = np.ones(len(answers)) if weights is None else weights
        if self.settings.loss == "ranking":
            if not self.examples.labels:
                return rank_loss(answers * weights, said[0], weights)
            rare = np.bincount(self.examples.answers, minlength=2).argmin()
            return rank_loss((answers == rare) * weights, said[rare], weights)
        if isinstance(self.target, Classes):
            if self.target.class_weights is not None:
                weights = weights * self.target.class_weights[answers]
            return float(np.average(winners(said) != answers, weights=weights))
        squares = np.average((answers - said[0]) ** 2, weights=weights)
        return float(squares / (self.examples.answers.var() or 1))

    def weight_for(self, error: float) -> float:
        """ln((1 − p)/p), from 0 at chance. It is understated: p is raised by its standard error."""
        if self.settings.weights == "equal":
            return 1.0
        p = error / (1 + error) if self.settings.loss == "squared" else error
        p += math.sqrt((p * (1 - p) + 1 / self.inputs.rows) / self.inputs.rows)
        odds = max(len(self.examples.labels) - 1, 1) * (1 - p) / p
        return significant(max(math.log(max(odds, 1)), LEAST_WEIGHT), 3)

    def leaf_variance_allowed(self) -> float:
        """What `max_error` allows a leaf, over the variance of all the answers."""
        most = self.settings.max_error
        if most is None or self.settings.loss == "ranking":
            return math.inf
        if isinstance(self.target, Numbers):
            return most
        most = min(most, 0.5)
        return float(most * (1 - most) / (self.examples.answers.var() + TINY))

    def estimates(self) -> Floats:
        """What the trees together say of the rows that they were grown on."""
        return self._totals / sum(member.weight for member in self.members)

    def read(self, codes: Ints) -> Inputs:
        """Other rows, column by row and with their gaps MISSING, as the trees see them."""
        return recode(codes, self.inputs.features)

    def poll(self, inputs: Inputs) -> Iterator[tuple[Floats, float]]:
        """What each tree says of some rows, and its weight."""
        for ballots, weight in self.members:
            yield ballots.cast(inputs, place(ballots.root, inputs)), weight
