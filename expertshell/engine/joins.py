"""Matching conditions that have variables: a lazy pipeline of hash joins and filters.

A row holds the facts matched so far, end to end. A scope says which variable each place binds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from expertshell.engine.facts import FactSet, Row
from expertshell.engine.memory import Memory, Truth
from expertshell.model.bindings import (
    NONE,
    Variables,
    assignment,
    bind,
    is_relational,
    outer_variables,
    schedule,
)
from expertshell.model.conditions import (
    WILDCARD,
    And,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Or,
    Pattern,
    Variable,
    walk,
)
from expertshell.model.errors import LimitError

if TYPE_CHECKING:
    from expertshell.engine.evaluation import Evaluator

MAX_LISTED = 10_000_000

type Scope = tuple[Variable | None, ...]


@dataclass
class Search:
    """One pass through a join: for the matches that are certain, or for all that are possible."""

    memory: Memory
    certain: bool = True
    before: tuple[int, int] | None = None  # match only facts older than this
    allowance: Iterator[int] | None = None  # one is spent on each fact matched; then none match
    doubted: bool = False  # something was unknown, so more may be possible than is certain
    lost: bool = False  # a row was dropped for want of a value, so anything may be possible

    def facts(self, relation: str, negated: bool = False) -> FactSet:
        extension = self.memory.relations[relation]
        self.doubted |= not extension.is_exact
        return extension.certain if self.certain != negated else extension.possible

    def lose(self) -> None:
        self.doubted = self.lost = True


type Stage = Callable[[Iterable[Row], Search], Iterable[Row]]


class _Lookup(NamedTuple):
    """A stage that finds facts by the value in one slot of rows so wide."""

    stage: Stage
    relation: str
    places: tuple[int, ...]
    slot: int
    width: int


class Join:
    def __init__(
        self,
        evaluator: Evaluator,
        condition: Condition,
        scope: Scope = (),
        shared: Variables = NONE,
    ) -> None:
        self._evaluator = evaluator
        self._stages: list[Stage] = []
        self._last_lookup: _Lookup | None = None
        self.scope = scope
        self._plan(condition, shared)

    def rows(self, search: Search, start: Row = (), stages: int | None = None) -> Iterable[Row]:
        rows: Iterable[Row] = (start,)
        for stage in self._stages[:stages]:
            rows = stage(rows, search)
        return rows

    def truth(self, memory: Memory, start: Row) -> Truth:
        """Whether there is a match."""
        search = Search(memory)
        if any(True for _ in self.rows(search, start)):
            return True
        if not search.doubted:
            return False
        search = Search(memory, certain=False)
        return None if any(True for _ in self.rows(search, start)) or search.lost else False

    def matches(self, memory: Memory, start: Row = ()) -> tuple[list[Row], bool]:
        """The certain matches, and whether no others are possible."""
        search = Search(memory)
        certain = _listed(self.rows(search, start))
        if not search.doubted:
            return certain, True
        search = Search(memory, certain=False)
        return certain, len(_listed(self.rows(search, start))) == len(certain) and not search.lost

    def projection(self, terms: Sequence[Expression]) -> Stage:
        """From each row, the tuple of these terms' values."""
        if len(terms) > 1 and all(isinstance(term, Variable) for term in terms):
            pick = itemgetter(*map(self.scope.index, terms))
            return lambda rows, _: map(pick, rows)
        width = len(self.scope)
        extend = self._extension(terms)
        return lambda rows, search: (row[width:] for row in extend(rows, search))

    def conclusions(self, terms: Sequence[Expression]) -> Callable[[Search], Iterable[Row]]:
        """The projection of every match.

        A join that ends by looking a fact up, to pair one of its values with one that it had, is
        the step of nearly every recursion. There the pair is made without making the row.
        """
        project, last = self.projection(terms), self._last_lookup
        slots = [self.scope.index(term) for term in terms if isinstance(term, Variable)]
        is_pair = len(slots) == len(terms) == 2
        if not (
            last
            and last.stage is self._stages[-1]
            and is_pair
            and min(slots) < last.width <= max(slots)
        ):
            return lambda search: project(self.rows(search), search)
        had, new, slot = min(slots), max(slots) - last.width, last.slot

        def pairs(search: Search) -> Iterable[Row]:
            if search.allowance or search.memory.relations[last.relation].is_open_ended:
                return project(self.rows(search), search)
            rows, find = (
                self.rows(search, stages=-1),
                search.facts(last.relation).index(last.places).get,
            )
            if slots[0] == had:
                return ((row[had], fact[new]) for row in rows for fact in find(row[slot], ()))
            return ((fact[new], row[had]) for row in rows for fact in find(row[slot], ()))

        return pairs

    @property
    def _bound(self) -> Variables:
        return frozenset(filter(None, self.scope))

    def _plan(self, condition: Condition, shared: Variables) -> None:
        match condition:
            case And(parts):
                # Tests of attributes go first: they hold for all rows or for none.
                ordered = sorted(parts, key=is_relational)
                for part, others in schedule(ordered, self._bound, shared):
                    self._plan(part, others)
            case Pattern():
                self._match(condition)
            case Not(Pattern() as pattern) if any(term != WILDCARD for term in pattern.terms):
                self._exclude(pattern)
            case Or(parts) if is_relational(condition):
                bound = bind(condition, self._bound, shared) - self._bound
                self._unite(parts, shared, sorted(bound, key=lambda variable: variable.name))
            case _ if assigned := assignment(condition, self._bound):
                self._append([assigned[1]], (assigned[0],))
            case _:
                self._filter(condition)

    def _match(self, pattern: Pattern) -> None:
        relation = pattern.relation
        places, key = self._key(pattern)
        is_first = not self.scope

        def stage(rows: Iterable[Row], search: Search) -> Iterator[Row]:
            joined: Iterator[Row]
            facts = search.facts(relation)
            if search.memory.relations[relation].is_open_ended:
                rows = _losing(rows, search)
            if places:
                lookup = facts.index(places).get
                joined = (row + fact for row in rows for fact in lookup(key(row), ()))
            elif is_first:
                joined = chain.from_iterable(facts.origins for _ in rows)
            else:
                joined = (row + fact for row in rows for fact in facts.origins)
            if search.allowance:
                joined = compress(joined, search.allowance)
            if (before := search.before) is None:
                return joined
            arity = len(pattern.terms)
            return (row for row in joined if facts.origins[row[-arity:]].time < before)

        self._stages.append(stage)
        if len(places) == 1:
            width = len(self.scope)
            self._last_lookup = _Lookup(stage, relation, places, key(tuple(range(width))), width)
        repeats = []
        for place, term in enumerate(pattern.terms):
            variable = None
            if isinstance(term, Variable) and term != WILDCARD and place not in places:
                variable = term
                if term in self.scope:  # as in likes(?x, ?x)
                    variable = Variable(f"{term.name} {len(self.scope)}")
                    repeats.append(Comparison(term, "=", variable))
            self.scope += (variable,)
        for repeat in repeats:
            self._filter(repeat)

    def _exclude(self, pattern: Pattern) -> None:
        """An anti-join. A fact is certainly absent only if it is not even possible."""
        relation = pattern.relation
        places, key = self._key(pattern)
        is_whole = len(places) == len(pattern.terms) > 1

        def stage(rows: Iterable[Row], search: Search) -> Iterable[Row]:
            facts = search.facts(relation, negated=True)
            if search.certain and search.memory.relations[relation].is_open_ended:
                return ()
            present = facts.origins if is_whole else facts.index(places)
            return (row for row in rows if key(row) not in present)

        self._stages.append(stage)

    def _key(self, pattern: Pattern) -> tuple[tuple[int, ...], Callable[[Row], Any]]:
        """The places whose values are known before the match, and how a row gives those values."""
        slots = {}
        for place, term in enumerate(pattern.terms):
            if not isinstance(term, Variable):
                slots[place] = len(self.scope)
                self._append([term], (None,))
            elif term in self.scope:
                slots[place] = self.scope.index(term)
        return tuple(slots), itemgetter(*slots.values()) if slots else tuple

    def _unite(self, parts: Sequence[Condition], shared: Variables, new: list[Variable]) -> None:
        joins = [Join(self._evaluator, part, self.scope, shared | set(new)) for part in parts]
        # Matches are one if they bind the same values and nothing else tells them apart.
        picks = [join.projection(new) for join in joins]
        named = {*self.scope, *new}
        has_more = [WILDCARD in walk(x) or not outer_variables([x]) <= named for x in parts]

        def stage(rows: Iterable[Row], search: Search) -> Iterator[Row]:
            for row in rows:
                found = {
                    (values, (branch, match) if has_more[branch] else None): None
                    for branch, (join, pick) in enumerate(zip(joins, picks, strict=True))
                    for match in join.rows(search, row)
                    for values in pick([match], search)
                }
                yield from (row + values for values, _ in found)

        self._stages.append(stage)
        self.scope += tuple(new)

    def _filter(self, condition: Condition) -> None:
        test = self._evaluator.test(condition, self.scope)

        def stage(rows: Iterable[Row], search: Search) -> Iterator[Row]:
            memory = search.memory
            for row in rows:
                if truth := test(memory, row):
                    yield row
                elif truth is None:
                    search.doubted = True
                    if not search.certain:
                        yield row

        self._stages.append(stage)

    def _append(self, terms: Sequence[Expression], variables: Scope) -> None:
        self._stages.append(self._extension(terms))
        self.scope += variables

    def _extension(self, terms: Sequence[Expression]) -> Stage:
        """Each row with the values of these terms added to it."""
        constants = [term.value for term in terms if isinstance(term, Constant)]
        if len(constants) == len(terms):

            def constant_stage(rows: Iterable[Row], search: Search) -> Iterator[Row]:
                values = tuple(map(search.memory.symbol, constants))
                return (row + values for row in rows)

            return constant_stage
        closures = [self._evaluator.term(term, self.scope) for term in terms]
        computed = [x for x, term in enumerate(terms) if not isinstance(term, Variable)]

        def stage(rows: Iterable[Row], search: Search) -> Iterator[Row]:
            memory = search.memory
            for row in rows:
                values = [closure(memory, row) for closure in closures]
                if None in values:
                    search.lose()
                    continue
                for place in computed:
                    values[place] = memory.symbol(values[place])
                yield (*row, *values)

        return stage


def _losing(rows: Iterable[Row], search: Search) -> Iterator[Row]:
    for row in rows:
        search.lose()
        yield row


def _listed(rows: Iterable[Row]) -> list[Row]:
    if len(found := list(islice(rows, MAX_LISTED + 1))) > MAX_LISTED:
        message = f"a count, a sum or a computed value is over more than {MAX_LISTED:,} matches"
        raise LimitError(message, "See that its conditions share their variables.")
    return found
