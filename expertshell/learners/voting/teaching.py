"""Voting trees as a teacher for other learners: never written as rules, only asked."""

from dataclasses import dataclass

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.options import Settings
from expertshell.learners.progress import Meter
from expertshell.learners.trees.binning import Floats, Ints
from expertshell.learners.voting.defaults import settle_voting
from expertshell.learners.voting.ensemble import Ensemble

TREES = 80


@dataclass(frozen=True)
class Teacher:
    ensemble: Ensemble

    def probabilities(self, codes: Ints) -> Floats:
        """Row by class, in the order of `Examples.labels`, whatever the class weights.

        `codes` is column by row, like `Inputs.codes`, and may have gaps.
        """
        inputs = self.ensemble.read(codes)
        votes = np.asarray(sum(said for said, _ in self.ensemble.poll(inputs)))
        # Learnedness is the log-likelihood of these probabilities, so they are what was fitted.
        odds = np.exp(self.ensemble.learnedness.rate * (votes - votes.max(axis=0)))
        return np.asarray((odds / odds.sum(axis=0)).T)


def teacher(examples: Examples, settings: Settings) -> Teacher:
    """For a table of classes. Of the settings, only the seed matters."""
    own = Settings(loss="class", trees=TREES, seed=settings.seed)
    ensemble = Ensemble(examples, settle_voting(own, {"trees": TREES}, examples))
    ensemble.grow(Meter())
    return Teacher(ensemble)
