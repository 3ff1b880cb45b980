"""How wrong a set of answers is, in the senses that Fragment trees minimise."""

import numpy as np
from numpy.typing import ArrayLike

from expertshell.model.errors import InputError


def rank_loss(responses: ArrayLike, scores: ArrayLike, rows: ArrayLike | None = None) -> float:
    """Λ: the share of all response that is scored below a row, averaged over the rows.

    Equal scores count half, so a constant score gives 0.5; lower is better. An entry may stand for
    several `rows`, and its response is then their total.
    """
    responses, scores = np.asarray(responses, float), np.asarray(scores, float)
    if responses.ndim != 1 or responses.shape != scores.shape:
        raise InputError("rank loss needs one score for each response", "Give two equal lists.")
    if not np.isfinite(responses).all() or np.isnan(scores).any():
        raise InputError("rank loss cannot place a gap", "Leave out the rows that have one.")
    _, groups = np.unique(scores, return_inverse=True)
    response = np.bincount(groups, responses)
    size = np.bincount(groups, None if rows is None else np.asarray(rows, float))
    if not response.sum():
        return 0.5
    return float(size @ (response.cumsum() - response / 2) / (size.sum() * response.sum()))
