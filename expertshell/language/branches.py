"""The keys of an expert tree's branches: values, lists of values, ranges and `otherwise`."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from expertshell.language import literals
from expertshell.language.syntax import Phrase
from expertshell.model.conditions import MIRRORED
from expertshell.model.names import fold
from expertshell.model.values import number_readings, read_truth

_SIGN = r"(<=|>=|[<>=≤≥])"
_CANONICAL = {"<=": "≤", ">=": "≥"}


class Key(NamedTuple):
    values: tuple[Phrase, ...]
    is_otherwise: bool = False


class _Bound(NamedTuple):
    comparator: str
    limit: Phrase


def phrase_at(kind: str, *parts: Phrase) -> Phrase:
    return Phrase(kind, "", parts[0].line, parts[0].column, parts)


def comparison(name: Phrase, comparator: str, value: Phrase) -> Phrase:
    return phrase_at("comparison", name, value._replace(kind="COMPARATOR", text=comparator), value)


def read_key(scalar: Phrase, quoted: bool) -> Key:
    """`a, b` and `a | b` list several values, unless the key is quoted."""
    if quoted or _bounds(scalar):
        return Key((scalar,))
    words = filter(None, re.split(r"\s*,\s+|\s*\|\s*", scalar.text))
    values = tuple(scalar._replace(text=word) for word in words) or (scalar,)
    return Key(values, fold(scalar.text) == "otherwise")


def measure(scalar: Phrase) -> Phrase | None:
    """The scalar as a number or a date, if it is one."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", scalar.text):
        return scalar._replace(kind="DATE")
    readings = number_readings(scalar.text)
    return scalar._replace(kind="NUMBER", text=repr(readings.pop())) if len(readings) == 1 else None


def number(scalar: Phrase) -> Phrase:
    found = measure(scalar)
    if found is None or found.kind != "NUMBER":
        raise scalar.error(f"{scalar.text} is not a number", "Write it like 1250 or 0.4.")
    return found


def choices(values: list[Phrase]) -> Phrase:
    distinct: dict[str, Phrase] = {}
    for value in values:
        distinct.setdefault(fold(value.text), value)
    return phrase_at("choices", *distinct.values())


def is_measure(type_clause: Phrase) -> bool:
    words = [(part.kind, fold(part.text)) for part in type_clause.parts]
    return words in ([("WORD", "number")], [("WORD", "date")])


def implied_type(keys: list[Key], name: Phrase) -> tuple[Phrase, ...]:
    """Keys that compare make a number. `0-10` beside `>60` compares nothing: both are labels."""
    values = [value for key in keys if not key.is_otherwise for value in key.values]
    if not values:
        raise name.error(f"no branch names a value of {name.text}", "Add one beside otherwise.")
    ranges = [bounds for value in values if not measure(value) and (bounds := _bounds(value))]
    if ranges and all(_bounds(x) or re.match(_SIGN, x.text) for x in values):
        kind = "date" if ranges[0][0].limit.kind == "DATE" else "number"
        return (phrase_at("choices", name._replace(kind="WORD", text=kind)),)
    listed = choices(values)
    words = {fold(value.text) for value in values}
    for pair in ("yes", "no"), ("true", "false"):
        if words <= set(pair):
            return (choices([*values, *(values[0]._replace(text=word) for word in pair)]),)
    if any(key.is_otherwise for key in keys):
        return listed, phrase_at("unlisted", name._replace(kind="WORD", text="other"))
    return (listed,)


def choice_tests(name: Phrase, keys: list[Key]) -> list[Phrase]:
    seen: dict[str, Phrase] = {}
    for value in (value for key in keys for value in key.values):
        if (first := seen.setdefault(fold(value.text), value)) is not value:
            raise value.error(f"{value.text} has two branches", f"See line {first.line}.")

    def among(values: tuple[Phrase, ...], negated: bool) -> Phrase:
        if len(values) == 1:
            return comparison(name, "≠" if negated else "=", values[0])
        sign = name._replace(kind="IN", text="∉" if negated else "∈")
        return phrase_at("membership", name, sign, phrase_at("values", *values))

    listed = tuple(value for key in keys if not key.is_otherwise for value in key.values)
    _require_a_branch(keys)
    return [among(listed if key.is_otherwise else key.values, key.is_otherwise) for key in keys]


def truth_tests(condition: Phrase, keys: list[Key]) -> list[Phrase]:
    truths = [read_truth(key.values[0].text) if len(key.values) == 1 else None for key in keys]
    if None in truths or len(set(truths)) < len(truths):
        raise keys[0].values[0].error("a test has one branch for yes and one for no", "Use ask.")
    return [condition if truth else _negation(condition) for truth in truths]


def range_tests(name: Phrase, keys: list[Key]) -> list[Phrase]:
    _require_a_branch(keys)
    ranges = {value: _range(value) for key in keys if not key.is_otherwise for value in key.values}
    extents = sorted((_extent(bounds), value) for value, bounds in ranges.items())
    for ((_, end), first), ((start, _), second) in pairwise(extents):
        if start <= end:
            first, second = sorted([first, second], key=lambda value: value.line)
            message = f"{second.text} overlaps {first.text} at line {first.line}"
            raise second.error(message, "Give each number one branch: 10 < x <= 30.")

    def within(values: tuple[Phrase, ...]) -> Phrase:
        each = ([comparison(name, *bound) for bound in ranges[value]] for value in values)
        return phrase_at("any", *(phrase_at("all", *tests) for tests in each))

    others = _negation(within(tuple(ranges)))
    return [others if key.is_otherwise else within(key.values) for key in keys]


def _require_a_branch(keys: list[Key]) -> None:
    if all(key.is_otherwise for key in keys):
        raise keys[0].values[0].error("otherwise stands alone", "Add a branch for some answer.")


def _negation(condition: Phrase) -> Phrase:
    return phrase_at("negation", condition._replace(kind="NOT", parts=()), condition)


def _range(key: Phrase) -> list[_Bound]:
    bounds = _bounds(key)
    if not bounds:
        raise key.error(f"{key.text} is not a range", 'Write "> 60", "10 < x <= 30" or 5.')
    start, end = _extent(bounds)
    if start > end:
        raise key.error(f"nothing lies in {key.text}", "Put the lower end first.")
    return bounds


def _bounds(key: Phrase) -> list[_Bound]:
    """Reads `5`, `> 60`, `x > 60`, `> 10 and <= 30`, `10 < x <= 30` and `10..30`."""
    pieces = [piece.strip() for piece in re.split(_SIGN, key.text)]
    pieces = [_CANONICAL.get(piece, piece) for piece in pieces]
    match pieces:
        case [single]:
            low, dots, high = single.partition("..")
            pairs = [("≥", low), ("≤", high)] if dots else [("=", single)]
        case [name, sign, limit] if not name or name.isidentifier():
            pairs = [(sign, limit)]
        case ["", first, low, second, high]:
            pairs = [(first, re.sub(r"(?i)\s*(and|,|∧)?$", "", low)), (second, high)]
        case [low, first, _, second, high]:
            pairs = [(MIRRORED[first], low), (second, high)]
        case _:
            return []
    for _, text in pairs if len(pieces) > 1 else ():
        if len(number_readings(text)) > 1:
            raise key.error(f"{text} reads two ways", "Write it without a comma.")
    limits = [measure(key._replace(text=text.strip())) for _, text in pairs]
    bounds = [_Bound(sign, limit) for (sign, _), limit in zip(pairs, limits, strict=True) if limit]
    return bounds if len(bounds) == len(pairs) else []


def _extent(bounds: list[_Bound]) -> tuple[float, float]:
    """The least and the greatest number, or day, in a range."""
    start, end = -math.inf, math.inf
    for comparator, limit in bounds:
        if limit.kind == "DATE":
            point = float(literals.day(limit).toordinal())
            below, above = point - 1, point + 1
        else:
            point = literals.number(limit)
            below, above = math.nextafter(point, -math.inf), math.nextafter(point, math.inf)
        start = max(start, {">": above, "≥": point, "=": point}.get(comparator, start))
        end = min(end, {"<": below, "≤": point, "=": point}.get(comparator, end))
    return start, end
