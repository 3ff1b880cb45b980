"""Rows whose target is confidently contradicted by a model that did not learn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from expertshell.engine.blocks import Array
from expertshell.engine.bulk import ESTIMATED
from expertshell.model.values import Value
from expertshell.reports.answers import Answers, Cases, Model

CONFIDENT = 0.9
CREDIBLE = 0.75  # the share of a class's confident answers that must be right, for any to count
# Twice the error that 95% of the rows stay under is four standard deviations of a normal error.
_USUAL_ERRORS, _MARGIN = 0.95, 2


@dataclass(frozen=True)
class Suspect:
    line: int  # in the file; for a table in memory, the row's count from 1
    recorded: Value
    predicted: Value
    confidence: float | None  # for classes
    verdict: Literal["confirmed", "cleared"] | None = None  # None if it was not put to the test


class Suspicion(NamedTuple):
    rows: list[int]  # the most suspect first
    suspects: list[Suspect]
    tolerance: float  # the largest error that is no contradiction


def confidence(model: Model, answers: Answers) -> Array:
    """The answer's score, with Laplace's correction: two rows that agree make no certainty."""
    supports = [rule.support.weight if rule.support else np.nan for rule in model.base.rules]
    weight = np.array([np.nan, *supports])[answers.rule]
    return np.where(np.isnan(weight), answers.share, (answers.share * weight + 1) / (weight + 2))


def find_suspects(cases: Cases, rows: Array, tests: Sequence[tuple[Model, Answers]]) -> Suspicion:
    """`rows` are those of the cases that the answers are for, in their order."""
    answers = Answers.pooled([answers for _, answers in tests])
    errors = np.abs(answers.value - answers.truth)
    if cases.labels:
        strength, tolerance = np.concatenate([confidence(*test) for test in tests]), 0.0
        is_suspect = (errors > 0) & _is_credible(answers, strength >= CONFIDENT)
    else:
        dust = 1e-9 * np.abs(answers.truth).max()
        strength, tolerance = errors, float(_MARGIN * np.quantile(errors, _USUAL_ERRORS) + dust)
        is_suspect = errors > tolerance
    found: Array = np.flatnonzero(is_suspect & (answers.status <= ESTIMATED))
    order = np.lexsort((rows[found], -strength[found]))
    found = found[order]
    suspects = [
        Suspect(
            int(cases.table.lines[rows[x]]),
            cases.spelt(answers.truth[x]),
            cases.spelt(answers.value[x]),
            float(strength[x]) if cases.labels else None,
        )
        for x in found.tolist()
    ]
    return Suspicion(rows[found].tolist(), suspects, tolerance)


def _is_credible(answers: Answers, is_confident: Array) -> Array:
    """Class weights and overfitting inflate scores. Then the rules are at fault, not the rows."""
    _, answered = np.unique(answers.value, return_inverse=True)
    right = np.bincount(answered, is_confident & (answers.value == answers.truth))
    is_reliable = right >= CREDIBLE * np.bincount(answered, is_confident)
    return np.asarray(is_confident & is_reliable[answered])


def verdict(relearned: Model, case: Cases, tolerance: float) -> Literal["confirmed", "cleared"]:
    """Whether rules learned with only this one cell blank still contradict it."""
    answers = relearned.answers(case)
    differs = abs(answers.value[0] - answers.truth[0]) > tolerance
    return "confirmed" if differs and answers.status[0] <= ESTIMATED else "cleared"
