"""What an exported module needs beside its rules. It is copied in, with all that it imports."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from expertshell.engine.certainty import THRESHOLD, combine
from expertshell.engine.estimates import classes, likeliest
from expertshell.model.domains import Boolean, Domain, as_symbol
from expertshell.model.errors import InputError
from expertshell.model.names import Vocabulary, fold, misspelling_of
from expertshell.model.operations import OPERATIONS
from expertshell.model.values import SPREADSHEET_ERRORS


class Unknown:
    """No value. Whatever is compared with it or computed from it is unknown too: Kleene's logic."""

    def _spread(self, _other: object = None) -> Any:
        return self

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _spread
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _spread
    __hash__ = object.__hash__

    def __and__(self, other: object) -> Any:
        return False if other is False else self

    def __or__(self, other: object) -> Any:
        return True if other is True else self

    __rand__, __ror__ = __and__, __or__


UNKNOWN: Any = Unknown()


def not_(truth: Any) -> Any:
    return truth if truth is UNKNOWN else not truth


def at_least(count: int, *truths: Any) -> Any:
    if sum(truth is True for truth in truths) >= count:
        return True
    return UNKNOWN if sum(truth is not False for truth in truths) >= count else False


def one_of(value: Any, *values: Any) -> Any:
    return value if value is UNKNOWN else value in values


def folded(value: Any) -> Any:
    """Text compares whatever its case or padding."""
    return fold(value) if isinstance(value, str) else value


def symbol(value: Any) -> Any:
    """A value without a type: text that spells a number or a date is that."""
    return folded(as_symbol(value))


def place(value: Any, scale: tuple[Any, ...]) -> Any:
    """An unlisted value is neither above nor below any other."""
    return value if value is UNKNOWN else scale.index(value) if value in scale else math.nan


def finite(number: Any) -> Any:
    """An overflow has no value."""
    return number if number is UNKNOWN or math.isfinite(number) else UNKNOWN


def divide(dividend: Any, divisor: Any) -> Any:
    is_void = dividend is UNKNOWN or divisor is UNKNOWN or divisor == 0
    return UNKNOWN if is_void else finite(dividend / divisor)


def compute(function: str, *operands: Any) -> Any:
    if any(operand is UNKNOWN for operand in operands):
        return UNKNOWN
    result = OPERATIONS[function].apply(*operands)
    return UNKNOWN if result is None else result


def fitted(domain: Domain, value: Any) -> Any:
    """A computed value that lies outside the attribute's type is no value."""
    try:
        value = None if value is UNKNOWN else domain.read(value)
    except InputError:
        return UNKNOWN
    return UNKNOWN if value is None else value


class Inputs:
    """Reads a case. `others` are the names in the rules that are no inputs of the goals."""

    def __init__(self, domains: Mapping[str, Domain], others: Iterable[str] = ()) -> None:
        self.domains = domains
        self.names = Vocabulary([*domains, *others])

    def cells(self, case: Mapping[Any, Any]) -> dict[str, Any]:
        """Keys match whatever their case or padding. A stray is ignored, unless it is a slip."""
        keys: dict[str, Any] = {}
        strays = []
        for key in case.keys():  # noqa: SIM118 (a row of sqlite3 or pandas yields its values)
            name = self.names.find(str(key))
            if name is None:
                strays.append(str(key))
            elif name in keys and name not in (key, keys[name]):
                raise InputError(f"{keys[name]!r} and {key!r} both mean {name}", "Give only one.")
            elif keys.get(name) != name:
                keys[name] = key
        absent = [name for name in self.domains if name not in keys]
        for stray in strays if absent else ():
            if match := misspelling_of(stray, absent):
                raise InputError(f"the rules know nothing called {stray}", f"Did you mean {match}?")
        return {name: case[key] for name, key in keys.items()}

    def values(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        known = {}
        for name, domain in self.domains.items():
            cell = cells.get(name)
            is_error = isinstance(cell, str) and "#" in cell and fold(cell) in SPREADSHEET_ERRORS
            try:
                value = None if is_error else domain.read(cell)
            except InputError as error:
                raise InputError(f"{name}: {error.message}", error.hint) from None
            known[name] = UNKNOWN if value is None else value
        return known


class Rule(NamedTuple):
    """A rule that is not false. Its support is class -> count, or for a number `n` and `mean`."""

    holds: Any
    value: Any
    rank: int = 1  # 1 is the strongest
    support: Any = None
    is_computed: bool = False


class Answer(NamedTuple):
    status: str
    value: Any = None

    @property
    def firm(self) -> Any:
        """What other rules see. To them an estimate is unknown."""
        return self.value if self.status == "decided" else UNKNOWN


def by_formula(value: Any) -> Answer:
    return Answer("undecided") if value is UNKNOWN else Answer("decided", value)


def in_play(rules: Iterable[Rule]) -> list[Rule]:
    """Those that no true rule outranks. The strongest come first."""
    playing, top = [], math.inf
    for rule in rules:
        if rule.rank > top:
            break
        playing.append(rule)
        top = rule.rank if rule.holds is True else top
    return playing


def by_rank(domain: Domain, rules: Iterable[Rule]) -> Answer:
    """Decided if a rule in play is true and all agree; else estimated, if all have support."""
    playing = in_play(rules)
    true = [rule for rule in playing if rule.holds is True]
    if true:
        if len({x.value for x in true} - {UNKNOWN}) > 1 and true[0].rank == playing[0].rank:
            return Answer("conflict")
        if true[0].value is not UNKNOWN and len({rule.value for rule in playing}) == 1:
            return Answer("decided", true[0].value)
    if not playing or any(rule.support is None for rule in playing):
        return Answer("undecided")
    if classes(domain):
        likely = likeliest(shares(domain, playing))
        return Answer("undecided") if likely is None else Answer("estimated", likely)
    weights = [rule.support["n"] for rule in playing]
    weights = weights if any(weights) else [1.0] * len(playing)
    total = sum(x * rule.support["mean"] for x, rule in zip(weights, playing, strict=True))
    return Answer("estimated", total / sum(weights))


def shares(domain: Domain, rules: list[Rule]) -> dict[Any, float]:
    """Each class's share of the support. If that is nil, a rule counts once for a stated value."""
    totals = {x: sum(rule.support.get(x, 0) for rule in rules) for x in classes(domain)}
    if not any(totals.values()):
        totals = {x: sum(not y.is_computed and y.value == x for y in rules) for x in totals}
    whole = sum(totals.values())
    return {value: total / whole for value, total in totals.items()} if whole else {}


class Ballot(NamedTuple):
    weight: float
    value: Any
    shares: dict[Any, float]  # how the voter divides its weight now
    prospects: list[dict[Any, float]]  # how it could, while it is still open


def ballot(domain: Domain, by_shares: bool, weight: float, rules: Iterable[Rule]) -> Ballot:
    playing = in_play(rules)
    status, value = by_rank(domain, playing)
    supported = [rule for rule in playing if rule.support is not None]
    cast = {} if value is None else {value: 1.0}
    if by_shares and cast and len(supported) == len(playing):
        cast = shares(domain, playing)
    may_shift = by_shares and supported and any(rule.holds is UNKNOWN for rule in playing)
    if status == "conflict" or (status == "decided" and not may_shift):
        return Ballot(weight, value, cast, [])
    prospects = [
        shares(domain, [rule])
        if by_shares and rule.support is not None
        else {rule.value: 1.0} | {x: 1.0 for x, count in (rule.support or {}).items() if count}
        for rule in playing
    ]
    return Ballot(weight, value, cast, prospects)


def by_voters(
    domain: Domain, policy: str, voters: Iterable[tuple[float, Iterable[Rule]]]
) -> Answer:
    """Decided as soon as the open voters cannot turn the vote."""
    by_shares = policy == "mean" and bool(classes(domain))
    ballots = [ballot(domain, by_shares, weight, rules) for weight, rules in voters]
    cast = [x for x in ballots if x.value is not None]
    if not cast:
        return Answer("undecided")
    whole = value = 0.0  # added one by one, as in the shell: `sum` rounds otherwise
    for x in cast:
        whole += x.weight
    winner: Any
    if classes(domain):
        totals = {y: sum(x.weight * x.shares.get(y, 0) for x in cast) for y in classes(domain)}
        winner = likeliest({y: total / whole for y, total in totals.items()})
    else:
        for x in cast:
            value += x.weight * x.value
        winner = value / whole
    waiting = [x for x in ballots if x.prospects]
    if not waiting or (classes(domain) and is_safe(domain, by_shares, winner, ballots)):
        return Answer("decided", winner)
    is_estimated = all(x.value is not None for x in waiting)
    return Answer("estimated", winner) if is_estimated else Answer("undecided")


def is_safe(domain: Domain, by_shares: bool, leader: Any, ballots: list[Ballot]) -> bool:
    """Whether the leader wins even if each open voter does its worst, or abstains."""

    def gain(x: Ballot, rival: Any) -> float:
        if not x.prospects:
            return x.shares.get(rival, 0) - x.shares.get(leader, 0)
        return max(0, *(y.get(rival, 0) - by_shares * y.get(leader, 0) for y in x.prospects))

    whole = sum(x.weight for x in ballots)
    worst = {y: sum(x.weight * gain(x, y) for x in ballots) / whole for y in classes(domain)}
    has_firm = any(x.shares and not x.prospects for x in ballots)
    return has_firm and likeliest(worst | {leader: 0.0}) == leader


class Belief(NamedTuple):
    """A certainty factor, between the bounds that the unknown inputs leave it."""

    low: float
    now: float
    high: float


def crisp(truth: Any) -> Belief:
    return Belief(-1, 0, 1) if truth is UNKNOWN else Belief(*[1 if truth else -1] * 3)


def against(belief: Belief) -> Belief:
    return Belief(-belief.high, -belief.now, -belief.low)


def nth_surest(count: int, *parts: Belief) -> Belief:
    """That of m of n parts: a conjunction's minimum, a disjunction's maximum."""
    return Belief(*(sorted(factors)[-count] for factors in zip(*parts, strict=True)))


def by_certainty(
    domain: Domain, beliefs: dict[Any, Belief], rules: Iterable[tuple[Belief, Any, float]]
) -> Answer:
    """MYCIN's certainty factors. Enters the belief in each value, for later rules to test."""
    given: dict[Any, list[Belief]] = {value: [] for value in classes(domain)}
    for premise, value, factor in rules:
        given[value].append(Belief(*sorted(x * factor if x > THRESHOLD else 0.0 for x in premise)))
    for value, factors in given.items():
        low, now, high = (combine(factor[end] for factor in factors) for end in range(3))
        beliefs[value] = Belief(-1 if low is None else low, now or 0, 1 if high is None else high)
    if isinstance(domain, Boolean):
        beliefs[False] = against(beliefs[True])

    def clash(end: Callable[[Belief], float], other_end: Callable[[Belief], float]) -> bool:
        return any(1 in map(end, x) and -1 in map(other_end, x) for x in given.values())

    if clash(min, max):
        return Answer("conflict")
    leader = likeliest({value: belief.now for value, belief in beliefs.items()})
    worst = {x: belief.low if x == leader else belief.high for x, belief in beliefs.items()}
    is_sure = worst[leader] > THRESHOLD and likeliest(worst) == leader and not clash(max, min)
    return Answer("decided", leader) if is_sure else Answer("undecided")
