"""What the user is told of a vote: why it has these trees, how far to trust it, what it goes by."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter
from expertshell.learners.trees.pruning import deal
from expertshell.learners.trees.tree import Oblique, Sample
from expertshell.learners.voting.ensemble import Ensemble
from expertshell.learners.voting.learnedness import PATIENCE
from expertshell.learners.voting.reliability import (
    chebyshev_bound,
    exponential_bound,
    trees_for_stability,
)
from expertshell.model.names import counted, listing

FOLDS = 5
ENOUGH_HELD_OUT = 1000
LISTED = 15  # attributes, in the text

_MEASURES = {"class": "Error rate", "ranking": "Rank loss", "squared": "Squared error / variance"}
_STOPS = {
    "limit": "at the limit on trees",
    "convergence": "when learnedness stopped growing",
    "refusals": f"when {PATIENCE} trees in a row were not admitted",
}


class Trial(NamedTuple):
    """Errors on rows that the trees had not seen."""

    rows: int
    vote: float
    tree: float  # the mean over the trees


class Bounds(NamedTuple):
    exponential: float
    chebyshev: float
    stable_from: int  # trees


class VotingReport:
    """The trial learns again without some rows, so it is run only when the report is first read."""

    def __init__(self, examples: Examples, ensemble: Ensemble) -> None:
        self._examples, self._ensemble = examples, ensemble
        self.trees = len(ensemble.members)
        self.refused = max(ensemble.grown - self.trees, 0)
        self.stop = ensemble.stop

    @cached_property
    def training_error(self) -> float:
        return self._ensemble.error(self._ensemble.estimates(), self._examples.answers)

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each attribute's share of what all the tests gained, greatest first."""
        features = self._examples.inputs.features
        gains = np.zeros(len(features))
        for member in self._ensemble.members:
            for node in member.ballots.root.walk():
                if node.split and not isinstance(node.split.test, Oblique):
                    gains[node.split.test.column] += member.weight * max(node.split.gain, 0)
        shares = gains / (gains.sum() or 1)
        return {features[i].name: shares.item(i) for i in np.argsort(-shares, kind="stable")}

    @cached_property
    def trial(self) -> Trial | None:
        """By cross-validation, cut short once enough rows have been held out."""
        examples, ensemble = self._examples, self._ensemble
        rng = np.random.default_rng(ensemble.settings.seed)
        rows = np.arange(examples.inputs.rows)
        hands = deal(Sample(rows), ensemble.target, FOLDS, rng)
        votes, answers, singles = [], [], []
        for hand in range(min(FOLDS, len(rows), -(-ENOUGH_HELD_OUT * FOLDS // len(rows)))):
            kept, held = rows[hands != hand], rows[hands == hand]
            part = replace(
                examples, inputs=examples.inputs.take(kept), answers=examples.answers[kept]
            )
            rerun = Ensemble(part, self._settings_for_trial())
            rerun.grow(Meter())
            if not rerun.members:
                return None
            answers.append(examples.answers[held])
            total = np.zeros(1)
            for said, weight in rerun.poll(examples.inputs.codes.take(held, axis=1)):
                total = total + weight * said
                singles.append(ensemble.error(said, answers[-1]))
            votes.append(total / sum(member.weight for member in rerun.members))
        truth = np.concatenate(answers)
        vote = ensemble.error(np.concatenate(votes, axis=1), truth)
        return Trial(len(truth), vote, float(np.mean(singles)))

    def _settings_for_trial(self) -> Settings:
        """A fold may lack a rare class, and so could not balance the classes for itself."""
        settings = self._ensemble.settings
        weights = self._examples.class_weights(settings.class_weight)
        if weights is None:
            return settings
        return replace(
            settings, class_weight=dict(zip(self._examples.labels, weights, strict=True))
        )

    @property
    def bounds(self) -> Bounds | None:
        """For classes, if a tree is right more often than not."""
        if self._ensemble.settings.loss != "class" or not self.trial or self.trial.tree >= 0.5:
            return None
        p, trees = self.trial.tree, self.trees
        return Bounds(
            exponential_bound(p, trees), chebyshev_bound(p, trees), trees_for_stability(p)
        )

    def as_dict(self) -> dict[str, Any]:
        settings = self._ensemble.settings
        return {
            "trees": self.trees,
            "refused": self.refused,
            "strategy": list(settings.strategy),
            "stop": self.stop,
            "loss": settings.loss,
            "training_error": self.training_error,
            "held_out": self.trial and self.trial._asdict(),
            "bounds": self.bounds and self.bounds._asdict(),
            "importance": self.importance,
        }

    def __str__(self) -> str:
        settings = self._ensemble.settings
        refused = f", and {self.refused:,} not admitted" if self.refused else ""
        lines = [
            f"{counted(self.trees, 'tree')} by {listing(settings.strategy, 'and')}{refused}.",
            f"Stopped {_STOPS[self.stop]}.",
            _MEASURES[settings.loss] + (", with class weights" if settings.class_weight else ""),
            f"  {self.training_error:.3f}  the trees together, on the training rows",
            *self._trial_lines(),
            "Importance",
        ]
        used = [pair for pair in self.importance.items() if pair[1]]
        lines += [f"  {share:5.1%}  {name}" for name, share in used[:LISTED]] or ["  no tests"]
        if len(used) > LISTED:
            lines.append(f"  and {len(used) - LISTED:,} more")
        return "\n".join(lines)

    def _trial_lines(self) -> list[str]:
        if not self.trial:
            return ["  Not measured on held-out rows: without them, no tree was admitted."]
        lines = [
            f"  {self.trial.vote:.3f}  the trees together, on {self.trial.rows:,} held-out rows",
            f"  {self.trial.tree:.3f}  one tree on those rows, on average",
        ]
        if bounds := self.bounds:
            lines += [
                f"  {bounds.exponential:.3f}  exponential bound, if the trees erred independently",
                f"  {bounds.chebyshev:.3f}  Chebyshev's bound, likewise",
                f"Real trees err together: go by the held-out rows. "
                f"The vote is stable from {counted(bounds.stable_from, 'tree')}.",
            ]
        return lines
