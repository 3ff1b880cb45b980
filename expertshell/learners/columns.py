"""Deciding what each column of a training table is: its type, or that it only names the rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from expertshell.learners.trees.binning import Boundary, Coded, Floats, Kind
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number, Unlisted
from expertshell.model.errors import InputError
from expertshell.model.names import fold
from expertshell.model.values import Value, plain
from expertshell.tables import MISSING, Column, Table, encode, infer_choice, infer_domain

TYPES: dict[str, Domain] = {"number": Number(), "date": Date(), "boolean": Boolean()}
CATEGORY_WORDS = ("category", "choice", "class", "text")

_ID_WORD = re.compile(
    "(cust|customer|user|client|order|patient|item|product|emp|employee|row|u|uu|gu)?id"
    "|no|nr|num|number|index|idx|key|row|serial|unnamed|acct|account|code|ref|ssn|phone"
)
_TIME_WORD = re.compile("(year|quarter|month|week|day|hour|minute|second)s?|age|time")


def find_column(table: Table, name: object, option: str) -> str:
    try:
        return table.require(str(name))
    except InputError as error:
        raise InputError(f"{option}: {error.message}", error.hint) from None


def domain_of(table: Table, name: str, wanted: Any = None) -> Domain:
    """The type that the user asks for, or else the one that the cells suggest."""
    if wanted is None:
        return infer_domain(table, name)
    if isinstance(wanted, str):
        if fold(wanted) in CATEGORY_WORDS:
            return infer_choice(table, name)
        if fold(wanted) in TYPES:
            return TYPES[fold(wanted)]
    elif isinstance(wanted, list | tuple):
        values: list[Any] = [plain(value) for value in wanted]
        if all(isinstance(x, Value) for x in values) and len(set(values)) == len(values) > 0:
            return Choice(tuple(values), ordered=True)
    hint = "Give number, date, boolean or category, or list its values once each, lowest first."
    raise InputError(f"types: {wanted!r} is no type for {name}", hint)


def read_column(table: Table, name: str, domain: Domain) -> Column:
    column = encode(table, name, domain)
    if column.faults:
        raise column.faults[min(column.faults)]
    return column


def open_ended(domain: Domain) -> Domain:
    """A learned input takes a value that the training table lacked as unknown."""
    return replace(domain, unlisted=Unlisted.UNKNOWN) if isinstance(domain, Choice) else domain


def read_boundaries(name: str, domain: Domain, cuts: Any) -> tuple[Boundary, ...]:
    """A cut is the top of an interval: `30` or `"<= 30"`, or `"< 30"` to put 30 in the next."""
    if not isinstance(domain, Number | Date):
        raise InputError(f"intervals: {name} holds neither numbers nor dates", "Leave it out.")
    is_list = isinstance(cuts, Iterable) and not isinstance(cuts, str | Mapping)
    boundaries = set()
    for cut in cuts if is_list else [cuts]:
        sign = re.match(r"\s*(<=|≤|<)", cut) if isinstance(cut, str) else None
        try:
            value = domain.read(cut[sign.end() :] if sign else cut)
        except InputError as error:
            raise InputError(f"intervals for {name}: {error.message}", error.hint) from None
        if value is not None:
            number = float(value.toordinal()) if isinstance(value, date) else value
            boundaries.add(Boundary(number, strict=bool(sign and sign[1] == "<")))
    if not boundaries:
        raise InputError(f"intervals: no cuts are given for {name}", "List them, like [20, 40].")
    return tuple(sorted(boundaries, key=lambda boundary: (boundary.value, not boundary.strict)))


def varies(column: Coded) -> bool:
    """A gap differs from a value too: a checkbox is ticked, or left empty."""
    return column.feature.size > 1 or (column.feature.kind is Kind.CATEGORY and is_checkbox(column))


def is_checkbox(column: Coded) -> bool:
    """Whether the column has gaps, and one value in all its other cells."""
    if column.feature.size > 2:
        return False
    known = column.codes[column.codes != MISSING]
    return 0 < len(known) < len(column.codes) and bool(known.min() == known.max())


def is_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def looks_like_labels(values: Floats) -> bool:
    """Whole numbers are class labels if they are few and recur; a quantity has rare values."""
    counts = np.unique(values, return_counts=True)[1]
    if len(counts) <= 10:
        return len(counts) <= max(2, len(values) / 2)
    return len(counts) <= 50 and bool(counts.min() >= 5)


def is_id_like(column: Coded, alone: bool) -> bool:
    """Whether a column names its rows, so that a test on it would say nothing of new ones.

    `alone` is whether there is no other column, when a run of numbers must be meant as one.
    """
    feature, codes = column
    known = int(np.count_nonzero(codes != MISSING))
    if feature.kind is Kind.CATEGORY:
        return feature.size >= max(0.9 * known, 5) or feature.size > max(known / 2, 20)
    is_number = feature.kind is Kind.NUMBER and isinstance(feature.domain, Number)
    if not is_number or feature.size < max(0.9 * known, 4):
        return False
    words = [x.lower() for x in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", feature.name)]
    # The last word decides: `order number` is an id, but `number of orders` is not.
    is_named = not words or bool(_ID_WORD.fullmatch(words[-1])) or words[0] == "id"
    if not is_named and any(map(_TIME_WORD.fullmatch, words)):
        return False  # a series has one row for each year, and its trend is worth learning
    first, last = feature.numbers[[0, -1]].tolist()
    counts_rows = not alone and last - first < 1.5 * known and (known >= 20 or first in (0, 1))
    rising, falling = codes[1:] > codes[:-1], codes[1:] < codes[:-1]
    counts_rows = counts_rows and bool(rising.all() or (known >= 20 and falling.all()))
    return (is_named or counts_rows) and is_whole(feature.numbers)
