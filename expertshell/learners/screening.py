"""Leaving out a column of many categories that shows no link to the target.

One tree can make such a column pay at each node. A hundred trees that chase each other's errors
still find something in it, and whatever imitates them learns that noise.
"""

from dataclasses import replace

import numpy as np

from expertshell.learners.examples import Examples
from expertshell.learners.trees.binning import Coded, Inputs, Ints, Kind
from expertshell.learners.trees.scoring import MANY_VALUES
from expertshell.learners.trees.significance import chi_squared_tail

SIGNIFICANCE = 0.05


def without_noise(examples: Examples) -> Examples:
    columns = list(map(Coded, examples.inputs.features, examples.inputs.codes))
    noise = [
        feature.name
        for feature, codes in columns
        if feature.kind is Kind.CATEGORY
        and feature.size > MANY_VALUES
        and _p_value(codes, examples) > SIGNIFICANCE
    ]
    if not noise:
        return examples
    kept = [column for column in columns if column.feature.name not in noise]
    notes = [f"Left out {name}: its many values tell no more than chance would." for name in noise]
    return replace(
        examples, inputs=Inputs(kept, examples.inputs.rows), notes=examples.notes + notes
    )


def _p_value(codes: Ints, examples: Examples) -> float:
    """Pearson's χ² of the values, a gap being one, against the classes; for a number, n R²."""
    _, groups, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    answers, classes = examples.answers, len(examples.labels)
    if not classes:
        sums = np.bincount(groups, answers - answers.mean())
        return chi_squared_tail(float((sums**2 / sizes).sum() / answers.var()), len(sizes) - 1)
    cells, counts = np.unique(groups * classes + answers, return_counts=True)
    margins = sizes[cells // classes] * np.bincount(answers)[cells % classes]
    statistic = len(answers) * (float((counts**2 / margins).sum()) - 1)
    return chi_squared_tail(statistic, (len(sizes) - 1) * (classes - 1))
