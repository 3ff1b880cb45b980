"""Gaps that say something: a test that was not ordered, a part that the plant does not have.

Such a gap is taken for one more value, which rules test outright with IS KNOWN and IS UNKNOWN.
Any other gap goes down every branch, and is left to the engine's estimate.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from expertshell.learners.trees.binning import Coded, Feature, Inputs, Ints, Kind
from expertshell.learners.trees.significance import p_value
from expertshell.learners.trees.targets import Target
from expertshell.learners.trees.tree import NO_ROWS, Node, Sample
from expertshell.tables.column import MISSING

SIGNIFICANCE = 0.001


def with_telling_gaps(inputs: Inputs, target: Target) -> Inputs:
    """The same columns, with a gap as a value wherever it goes with the target."""
    features = [
        _with_gap(feature) if has_gaps and _is_telling(codes, target) else feature
        for feature, codes, has_gaps in zip(
            inputs.features, inputs.codes, inputs.has_gaps, strict=True
        )
    ]
    return inputs if features == inputs.features else recode(inputs.codes, features)


def recode(codes: Ints, features: Sequence[Feature]) -> Inputs:
    """Rows whose gaps are all MISSING, as these features see them. `codes` is column by row."""
    fillers = np.array([x.size - 1 if x.gap_is_value else MISSING for x in features], codes.dtype)
    filled = np.where(codes == MISSING, fillers[:, None], codes)
    return Inputs(list(map(Coded, features, filled)), codes.shape[1])


def _is_telling(codes: Ints, target: Target) -> bool:
    sums = target.tally(Sample(np.arange(len(codes))), (codes == MISSING)[None].astype(np.intp), 2)
    return p_value([Node(side, NO_ROWS) for side in sums.T], target) < SIGNIFICANCE


def _with_gap(feature: Feature) -> Feature:
    numbers = np.append(feature.numbers, np.nan) if feature.kind is Kind.NUMBER else feature.numbers
    return replace(feature, size=feature.size + 1, numbers=numbers, gap_is_value=True)
