"""A table's column in the form that the engine and the learners compute on."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from expertshell.model.errors import InputError
from expertshell.model.values import Value

MISSING = -1


@dataclass(frozen=True)
class Column:
    """Numbers, and dates as day ordinals, are float64 with NaN for a gap; `labels` is None.

    Anything else is signed integer codes into `labels`, with MISSING for a gap. The labels start
    with the domain's own values, in order; unlisted values that count as such follow them.
    """

    data: NDArray[Any]
    labels: tuple[Value, ...] | None = None
    # Cells outside the domain, by row from 0. They are gaps in `data`.
    faults: dict[int, InputError] = field(default_factory=dict)
    # Unlisted values that count as unknown, and how many rows have each.
    overlooked: dict[str, int] = field(default_factory=dict)
