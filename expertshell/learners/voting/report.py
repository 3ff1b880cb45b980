"""What the user is told of a vote: why it has these trees, how far to trust it, what it goes by."""

from functools import cached_property
from typing import Any, NamedTuple

from expertshell.learners.examples import Examples
from expertshell.learners.review import Review
from expertshell.learners.voting.ensemble import Ensemble
from expertshell.learners.voting.learnedness import PATIENCE
from expertshell.learners.voting.reliability import (
    chebyshev_bound,
    exponential_bound,
    trees_for_stability,
)
from expertshell.learners.voting.trial import Trial, run_trial
from expertshell.model.names import counted, listing

LISTED = 15  # attributes, in the text

_MEASURES = {"class": "Error rate", "ranking": "Rank loss", "squared": "Squared error / variance"}
_STOPS = {
    "limit": "at the limit on trees",
    "convergence": "when learnedness stopped growing",
    "refusals": f"when {PATIENCE} trees in a row were not admitted",
}


class Bounds(NamedTuple):
    exponential: float
    chebyshev: float
    stable_from: int  # trees


class VotingReport:
    """The trial learns again without some rows, so it is run only when the report is first read."""

    def __init__(self, examples: Examples, ensemble: Ensemble, review: Review | None) -> None:
        self.review = review  # of the expert's rules, if an expert has joined
        self._examples, self._ensemble = examples, ensemble
        self.trees = len(ensemble.members)
        self.refused = max(ensemble.grown - self.trees, 0)
        self.stop = ensemble.stop

    @cached_property
    def training_error(self) -> float:
        return self._ensemble.error(self._ensemble.estimates(), self._examples.answers)

    @cached_property
    def trial(self) -> Trial | None:
        return run_trial(self._examples, self._ensemble)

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
        settings, trial = self._ensemble.settings, self.trial
        return {
            "trees": self.trees,
            "refused": self.refused,
            "strategy": list(settings.strategy),
            "stop": self.stop,
            "loss": settings.loss,
            "training_error": self.training_error,
            "held_out": trial and {"rows": trial.rows, "error": trial.vote, "one_tree": trial.tree},
            "bounds": self.bounds and self.bounds._asdict(),
            "importance": trial.importance if trial else {},
            "expert": self.review and self.review.as_dict(),
        }

    def __str__(self) -> str:
        settings, trial = self._ensemble.settings, self.trial
        refused = f" {self.refused:,} more were not admitted." if self.refused else ""
        lines = [
            f"{counted(self.trees, 'tree')} by {listing(settings.strategy, 'and')}.{refused}",
            f"Stopped {_STOPS[self.stop]}.",
            _MEASURES[settings.loss] + (", with class weights" if settings.class_weight else ""),
            _line(self.training_error, "the trees together, on the training rows"),
        ]
        if trial:
            lines += [
                _line(trial.vote, f"the trees together, on {trial.rows:,} held-out rows"),
                _line(trial.tree, "one tree on those rows, on average"),
                *self._bound_lines(),
                *_importance_lines(trial.importance),
            ]
        else:
            lines.append("Not measured on held-out rows: without them, no tree was admitted.")
        return "\n".join([*lines, *([str(self.review)] if self.review else [])])

    def _bound_lines(self) -> list[str]:
        if not (bounds := self.bounds):
            return []
        return [
            _line(bounds.exponential, "exponential bound, if the trees erred independently"),
            _line(bounds.chebyshev, "Chebyshev's bound, likewise"),
            "Real trees err together, so go by the held-out rows.",
            f"A vote of such trees is stable from {counted(bounds.stable_from, 'tree')}.",
        ]


def _line(figure: float, meaning: str) -> str:
    digits = "<0.001" if 0 < figure < 0.0005 else f"{figure:.3f}"
    return f"  {digits:>6}  {meaning}"


def _importance_lines(importance: dict[str, float]) -> list[str]:
    lines = [f"  {share:6.1%}  {name}" for name, share in importance.items() if share >= 0.0005]
    more = [f"  and {len(lines) - LISTED:,} more"] * (len(lines) > LISTED)
    return ["Importance", *lines[:LISTED], *more] if lines else ["No test held up on those rows."]
