"""Learning the vote again without some rows, to measure it on them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.progress import Meter
from expertshell.learners.trees.binning import Floats
from expertshell.learners.trees.criteria import Gini
from expertshell.learners.trees.growing import descend
from expertshell.learners.trees.induction import target_for
from expertshell.learners.trees.pruning import deal
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TINY, Numbers, Target
from expertshell.learners.trees.tree import Node, Oblique, Sample
from expertshell.learners.voting.ensemble import Ensemble

FOLDS = 5
ENOUGH_HELD_OUT = 1000


class Trial(NamedTuple):
    rows: int  # that were held out
    vote: float  # the error of the trees together
    tree: float  # the mean error of one
    importance: dict[str, float]  # shares, greatest first


def run_trial(examples: Examples, ensemble: Ensemble) -> Trial | None:
    """Cross-validation, cut short once enough rows have been held out."""
    inputs, settings = examples.inputs, ensemble.settings
    rows = np.arange(inputs.rows)
    hands = deal(Sample(rows), ensemble.target, FOLDS, np.random.default_rng(settings.seed))
    votes, answers, singles, gains = [], [], [], np.zeros(len(inputs.features))
    for hand in range(min(FOLDS, len(rows), math.ceil(ENOUGH_HELD_OUT * FOLDS / len(rows)))):
        kept, held = rows[hands != hand], rows[hands == hand]
        rerun = Ensemble(examples.part(kept), settings)
        rerun.grow(Meter())
        if not rerun.members:
            return None
        unseen = replace(examples.part(held), inputs=rerun.read(inputs.codes.take(held, axis=1)))
        total = np.zeros(1)
        for said, weight in rerun.poll(unseen.inputs):
            total = total + weight * said
            singles.append(ensemble.error(said, unseen.answers))
        votes.append(total / sum(member.weight for member in rerun.members))
        answers.append(unseen.answers)
        gains += _confirmed_gains(rerun, unseen)
    truth = np.concatenate(answers)
    vote = ensemble.error(np.concatenate(votes, axis=1), truth)
    shares = np.maximum(gains, 0) / (np.maximum(gains, 0).sum() or 1)
    importance = {inputs.features[i].name: shares.item(i) for i in (-shares).argsort(kind="stable")}
    return Trial(len(truth), vote, float(np.mean(singles)), importance)


def _confirmed_gains(ensemble: Ensemble, unseen: Examples) -> Floats:
    """For each column, what its tests gain on unseen rows.

    On the training rows a test gains n₁n₂/n · |Δ|², for the difference Δ between its branches'
    answers, and so even noise gains. Here one Δ is that of the unseen rows, and noise gains 0.
    """
    learnt, met = ensemble.target, target_for(unseen, ensemble.settings, formulas=False)
    everything, gains = Sample(np.arange(unseen.inputs.rows)), np.zeros(len(unseen.inputs.features))
    router = Splitter(unseen.inputs, learnt, Gini())
    for ballots, weight in ensemble.members:
        sums = {node: met.total(part) for node, part in descend(ballots.root, everything, router)}
        for node in sums:
            if node.split and all(child in sums for child in node.children):
                assert not isinstance(node.split.test, Oblique)
                gains[node.split.test.column] += weight * _gain(node, sums, learnt, met)
    return gains


def _gain(node: Node, sums: dict[Node, Floats], learnt: Target, met: Target) -> float:
    left, right = node.children
    claimed = learnt.profile(left.sums) - learnt.profile(right.sums)
    found = met.profile(sums[left]) - met.profile(sums[right])
    balance = met.weight(sums[left]) * met.weight(sums[right]) / (met.weight(sums[node]) + TINY)
    units = (
        learnt.scale * met.scale if isinstance(learnt, Numbers) and isinstance(met, Numbers) else 1
    )
    return float(balance * (claimed @ found) * units)
