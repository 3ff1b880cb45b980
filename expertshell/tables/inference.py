"""Decides from its cells whether a column holds numbers, dates or categories."""

import re
import unicodedata
from collections import Counter
from datetime import date, datetime
from numbers import Number as Numeric
from typing import Any, NamedTuple

import numpy as np

from expertshell.model.domains import Boolean, Choice, Date, Domain, Number
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import fold, listing
from expertshell.model.values import (
    CURRENCY_SIGNS,
    Value,
    dates_by_order,
    is_gap,
    numbers_by_mark,
    show,
)
from expertshell.tables.cells import Distinct, declared_values, distinct
from expertshell.tables.notation import NUMBERS, SERIALS, plain_numbers, serial_date, settle
from expertshell.tables.table import Table

MAX_CATEGORIES = 100_000

_FEW = 12
# 007 is a code, and so is a number with more digits than a float can keep.
_CODE = r"^\s*(0[0-9]+|[0-9]{16,})\s*$"
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|[-–] ?\d+)|.*(more|less|over|under).*|none|other")
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?([^\d\s.,][^\s]{0,9})")
_SHORT_YEAR = re.compile(r"(\d\d?/\d\d?/|\d\d\.\d\d\.|\d\d?[ -][a-z]{3}[ -])\d\d( .*)?")
_MONTH_NAME = re.compile(r"\d\d?\.?[ -](de )?[^\W\d]{3,12}\.?[ -](de )?(19|20)\d\d")
_DATE_NAME = re.compile(
    r"(.* )?(date|dob|birthday|fecha|дата)|.*datum|(date|fecha|дата) (of|de) .*|.*ed (at|on)"
    "|created|updated|modified|opened|closed|started|ended|joined|hired|issued|born"
)
_RECENT = range(36526, 51136)  # the years 2000 to 2039, as a spreadsheet counts days
# In a column of words these are answers in their own right.
_ANSWERS = ("unknown", "don't know")


class Seen(NamedTuple):
    """A distinct cell, the first row that has it, and how many do."""

    cell: Any
    row: int
    rows: int


def infer_domain(table: Table, name: str) -> Domain:
    name = table.require(name)
    if declared_values(table.fetch(name)):
        return infer_choice(table, name)
    if _is_plainly_numeric(table, name):
        return Date() if _holds_serial_dates(table, name) else Number()
    cells = distinct(table.cells(name))
    if not any(_is_number(cell) or _is_date(cell) for cell in cells.values[:100]):
        _refuse_too_many(name, cells)
    seen = [x for x in _tally(cells) if not is_gap(x.cell)]
    if not seen or _holds_codes(table, name, seen):
        return infer_choice(table, name)
    if all(isinstance(x.cell, bool) for x in seen):
        return Boolean()
    for domain, kind, fits in (Number(), "number", _is_number), (Date(), "date", _is_date):
        words = [x for x in seen if not fits(x.cell)]
        if not words:
            _refuse_mixed_currencies(table, name, seen)
            return domain
        lone = len(words) < len(seen) and len(words) == sum(x.rows for x in words) <= 2
        if len(words) < len(seen) / 2 or (lone and sum(x.rows for x in seen) >= 20 * len(words)):
            _refuse_strays(table, name, kind, words, seen)
        elif sum(x.rows for x in words) < sum(x.rows for x in seen) / 2:
            _note_words(table, name, kind, words)
    _refuse_lookalikes(table, name, seen)
    if len(seen) <= _FEW:
        _refuse_slips(table, name, seen)
    return infer_choice(table, name)


def infer_choice(table: Table, name: str) -> Choice:
    """The column as categories, in order of first appearance unless it declares its own."""
    name = table.require(name)
    declared, ordered = declared_values(table.fetch(name)) or (None, False)
    if declared is None:
        values = _commonest_spellings(table, name, _categories(table, name))
    else:
        values = declared
    if table.style.untyped and all(_is_number(x) and not _is_code(x) for x in values):
        numbers = settle(table, name, values, NUMBERS)
        if all(type(number) is float for number in numbers):
            values = list(map(int, numbers)) if all(x.is_integer() for x in numbers) else numbers
    return Choice(tuple(dict.fromkeys(values)), ordered)


def _tally(cells: Distinct) -> list[Seen]:
    seen = map(Seen, cells.values, cells.first_rows().tolist(), cells.counts())
    return sorted((x for x in seen if x.rows), key=lambda x: x.row)


def _is_plainly_numeric(table: Table, name: str) -> bool:
    """Spares the usual column of numbers a look at each distinct cell."""
    cells = table.cells(name)
    numbers, odd = plain_numbers(table, name)
    if np.isnan(numbers[:_FEW]).all() and np.isnan(numbers).all():
        return False
    if isinstance(cells, np.ndarray | Distinct):
        return True
    rest = [x for x in distinct(cells[odd]).values if not is_gap(x)] if len(odd) else []
    plain = all(re.fullmatch(r"[ \d.,+-]+", x) and _is_number(x) for x in rest)
    return plain and not cells.str.contains(_CODE).any()


def _holds_serial_dates(table: Table, name: str) -> bool:
    """A spreadsheet's count of days, as in a column that has lost its format."""
    numbers, odd = plain_numbers(table, name)
    if not table.style.untyped or (numbers[:_FEW] < SERIALS[0]).any():
        return False
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low < SERIALS[0] or high > SERIALS[-1]:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", name).lower().split()
    if _DATE_NAME.fullmatch(" ".join(words)):
        return not any(map(_is_number, distinct(table.cells(name)[odd]).values))
    if low >= _RECENT[0] and high <= _RECENT[-1] and (numbers % 10 > 0).mean() > 0.5:
        example = f"{int(low)} for {serial_date(str(int(low)))}"
        table.note(f"{name} is read as numbers; if it has {example}, give it the type date")
    return False


def _is_number(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(numbers_by_mark(cell))
    return isinstance(cell, Numeric) and not isinstance(cell, bool | complex)


def _is_date(cell: object) -> bool:
    return bool(dates_by_order(cell)) if isinstance(cell, str) else isinstance(cell, date)


def _is_code(cell: object) -> bool:
    return isinstance(cell, str) and bool(re.match(_CODE, cell))


def _holds_codes(table: Table, name: str, seen: list[Seen]) -> bool:
    code = next((x.cell for x in seen if _is_code(x.cell)), None)
    if code is None or any(re.fullmatch(r" *-?\d*[.,]\d+ *", str(x.cell)) for x in seen):
        return False
    table.note(f"{name} is read as categories, because it has codes such as {code!r}")
    return True


def _refuse_strays(table: Table, name: str, kind: str, words: list[Seen], seen: list[Seen]) -> None:
    """A few words among numbers or dates are slips, unless together they make a scale."""
    rare = sum(x.rows for x in words) <= len(table) / 20
    if not (rare or len(words) <= max(3, len(seen) / 20)) or _is_scale(words, seen):
        _note_words(table, name, kind, words)
        return
    stray = min(words, key=lambda x: x.rows)
    hint = "Correct or empty the cell, or give the column the type category."
    raise InputError(
        f"{name} holds {kind}s, but {stray.cell!r} is not a {kind}",
        hint + (" If the row gives units, delete it." if stray.row == 0 else ""),
        table.place(stray.row, name),
    )


def _note_words(table: Table, name: str, kind: str, words: list[Seen]) -> None:
    spelt = listing((repr(x.cell) for x in words[:3]), "and")
    table.note(f"{name} is read as categories, because it has {spelt} among its {kind}s")


def _is_scale(words: list[Seen], seen: list[Seen]) -> bool:
    """As in 2, 3, 4, 5more: a few whole numbers, and words that recur or close the scale."""
    steps = [x for x in seen if _is_number(x.cell)]
    whole = all(re.fullmatch(r" *-?\d+(\.0)? *", str(x.cell)) for x in steps)
    if not whole or not 0 < len(steps) <= _FEW:
        return False
    recurring = sum(x.rows for x in steps) > len(steps)
    return all(
        (recurring and x.rows > 1) or _OPEN_ENDED.fullmatch(fold(str(x.cell))) for x in words
    )


def _refuse_mixed_currencies(table: Table, name: str, seen: list[Seen]) -> None:
    rows = {sign: x.row for x in reversed(seen) for sign in CURRENCY_SIGNS if sign in str(x.cell)}
    if len(rows) > 1:
        message = f"{name} mixes amounts in {listing(sorted(rows), 'and')}"
        place = table.place(max(rows.values()), name)
        raise InputError(message, "Convert them to one currency.", place)


def _refuse_lookalikes(table: Table, name: str, seen: list[Seen]) -> None:
    """Dates and measures that we cannot read must not pass for categories."""
    first, place = seen[0].cell, table.place(seen[0].row, name)
    if all(_SHORT_YEAR.fullmatch(fold(str(x.cell))) for x in seen):
        message = f"{name} holds dates, but {first!r} does not say its century"
        raise InputError(message, "Write the years with four digits.", place)
    if all(_MONTH_NAME.fullmatch(fold(str(x.cell))) for x in seen):
        odd = next(x for x in seen if not _is_date(x.cell))
        message = f"{name} holds dates, but the month of {odd.cell!r} is not in English"
        raise InputError(message, "Write it like 2024-01-31.", table.place(odd.row, name))
    measures = [_WITH_UNIT.fullmatch(str(x.cell).strip()) for x in seen]
    units = {match[1] if match else "" for match in measures}
    many = len(seen) > _FEW or (len(seen) > 4 and all(x.rows == 1 for x in seen))
    if many and len(units) == 1 and (unit := units.pop()):
        message = f"{name} holds numbers with a unit, such as {first!r}"
        raise InputError(message, f"Move {unit!r} from the cells to the column's name.", place)


def _refuse_too_many(name: str, cells: Distinct) -> None:
    if (count := np.count_nonzero(cells.counts())) > MAX_CATEGORIES:
        raise LimitError(
            f"{name} has {count:,} different values; the limit is {MAX_CATEGORIES:,}",
            "Leave the column out if it only identifies rows.",
        )


def _categories(table: Table, name: str) -> list[Seen]:
    cells = distinct(table.cells(name))
    _refuse_too_many(name, cells)
    seen = _tally(cells)
    answers = (*_ANSWERS, "na") if _has_namibia(table, name, seen) else _ANSWERS
    return [x for x in seen if not is_gap(x.cell) or fold(str(x.cell)) in answers]


def _has_namibia(table: Table, name: str, seen: list[Seen]) -> bool:
    """Whether NA stands among country codes, written in the same case as they are."""
    words = {x.cell.strip() for x in seen if isinstance(x.cell, str)}
    codes = {fold(str(x.cell)) for x in seen if not is_gap(x.cell)}
    if not codes or not all(re.fullmatch("[a-z]{2}", code) for code in codes):
        return False
    for case in str.upper, str.lower:
        if words >= set(map(case, [*codes, "na"])):
            table.note(f"in {name}, {case('na')} is a code like the others, not a missing value")
            return True
    return False


def _commonest_spellings(table: Table, name: str, seen: list[Seen]) -> list[Any]:
    spellings: dict[str, Counter[Value]] = {}
    for cell, row, rows in seen:
        if isinstance(cell, str):
            cell = unicodedata.normalize("NFC", " ".join(cell.split()))
        elif isinstance(cell, datetime) or not isinstance(cell, Value):
            message = f"{name}: a {type(cell).__name__} cannot be a category"
            raise InputError(message, "Give words or numbers.", table.place(row, name))
        key = repr(cell) if isinstance(cell, float) else fold(show(cell))
        spellings.setdefault(key, Counter())[cell] += rows
    if merged := next((group for group in spellings.values() if len(group) > 1), None):
        example = listing(map(repr, merged), "and")
        table.note(f"in {name}, spellings such as {example} count as one value")
    return [group.most_common(1)[0][0] for group in spellings.values()]


def _refuse_slips(table: Table, name: str, seen: list[Seen]) -> None:
    """A lone `male.` beside many a `male` would be learned as a category of its own."""
    usual: dict[str, Seen] = {}
    for x in sorted((x for x in seen if isinstance(x.cell, str)), key=lambda x: -x.rows):
        other = usual.setdefault(fold(unicodedata.normalize("NFKC", x.cell)).rstrip(".\0"), x)
        if other.rows >= 10 * x.rows and fold(other.cell) != fold(x.cell):
            message = f"{name}: {x.cell!r} looks like a slip for {other.cell!r}"
            raise InputError(message, "Spell them alike.", table.place(x.row, name))
