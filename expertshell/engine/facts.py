"""The facts of a relation, with the hash indexes that joins look them up in."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from expertshell.model.errors import Span
from expertshell.model.rules import Rule

type Row = tuple[Any, ...]
type Index = dict[Any, list[Row]]


class Origin(NamedTuple):
    """Where a fact came from. All that a derived fact rests on has an earlier `time`.

    That is enough to find its proof again, so no parent is stored.
    """

    time: tuple[int, int] = (-1, 0)  # the stratum, and the firing within it
    rule: Rule | None = None
    span: Span | None = None  # of a fact stated in a rule file


SUPPLIED = Origin()


class FactSet:
    def __init__(self, origins: dict[Row, Origin] | None = None) -> None:
        self.origins = {} if origins is None else origins
        self._indexes: dict[tuple[int, ...], Index] = {}

    def index(self, places: tuple[int, ...]) -> Index:
        """The facts by their values in these places. It is kept up to date once built."""
        if places not in self._indexes:
            self._indexes[places] = _enter(defaultdict(list), places, self.origins)
        return self._indexes[places]

    def add(self, fresh: dict[Row, Origin]) -> None:
        self.origins.update(fresh)
        for places, index in self._indexes.items():
            _enter(index, places, fresh)


def _enter(index: Index, places: tuple[int, ...], facts: Iterable[Row]) -> Index:
    key = itemgetter(*places)
    for fact in facts:
        index[key(fact)].append(fact)
    return index


class Extension(NamedTuple):
    """A relation in three-valued logic: what is not even possible is false."""

    certain: FactSet
    possible: FactSet  # the certain facts, and those that wait on an unknown
    is_open_ended: bool = False  # an unknown value would go into a fact, so any fact is possible
    open_rules: tuple[Rule, ...] = ()

    @classmethod
    def of(cls, facts: FactSet) -> Extension:
        return cls(facts, facts)

    @property
    def is_exact(self) -> bool:
        return self.possible is self.certain and not self.is_open_ended
