"""How wrong a set of answers is, in the senses that Fragment trees minimise."""

import numpy as np
from numpy.typing import ArrayLike


def rank_loss(responses: ArrayLike, scores: ArrayLike, rows: ArrayLike | None = None) -> float:
    """Λ: the share of all response that is scored below a row, averaged over the rows.

    Equal scores count half, so a constant score gives 0.5; lower is better. An entry may stand for
    several `rows`, and its response is then their total.
    """
    _, groups = np.unique(np.asarray(scores, float), return_inverse=True)
    response = np.bincount(groups, np.asarray(responses, float))
    size = np.bincount(groups, None if rows is None else np.asarray(rows, float))
    if not response.sum():
        return 0.5
    return float(size @ (response.cumsum() - response / 2) / (size.sum() * response.sum()))
