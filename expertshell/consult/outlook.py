"""How a consultation could still go: what each open condition may come to, and what it needs.

The chances are rough, and serve only to order the questions. But a chance of nought is exact: no
answers still to come can bring that about. A test of what the user does not know is such a case.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from expertshell.engine import estimates
from expertshell.engine.index import Interval, ValueSet, region
from expertshell.engine.memory import Memory
from expertshell.engine.program import Program
from expertshell.model.bindings import is_relational, outer_variables
from expertshell.model.conditions import (
    And,
    AtLeast,
    Condition,
    Constant,
    Known,
    Node,
    Not,
    Or,
    Pattern,
    names_in,
    quorum,
    walk,
)
from expertshell.model.domains import Unlisted
from expertshell.model.values import Value

SLIM = 1e-12  # the least chance, so that a long product never rounds to nought


class Want(NamedTuple):
    """Something to find out. Only some of its values, or facts of some form, may be of use."""

    name: str
    only: frozenset[Any] | None = None


type Needs = Mapping[Want, float]  # how likely each is to be needed
type Chances = dict[Value | None, float]  # by value; None is a value not yet foreseeable


class Prospect(NamedTuple):
    true: float
    false: float
    if_true: Needs
    if_false: Needs

    def negated(self) -> Prospect:
        return Prospect(self.false, self.true, self.if_false, self.if_true)


TRUE = Prospect(1, 0, {}, {})
STUCK = Prospect(0, 0, {}, {})


class Outlook:
    """`chances` must be filled in for each open name before anything that reads it is looked at."""

    def __init__(self, program: Program, memory: Memory) -> None:
        self.program = program
        self.memory = memory
        self.chances: dict[str, Chances] = {}
        self._tests: dict[tuple[str, Interval | ValueSet], Prospect] = {}

    def is_open(self, name: str) -> bool:
        """Whether questions still to be asked could give it a value."""
        if name in self.program.base.inputs:
            return name in self.memory.pending
        return bool(self.chances.get(name))

    def prospect(self, condition: Condition) -> Prospect:
        truth = self.program.evaluator.evaluate(condition, self.memory)
        if truth is not None:
            return TRUE if truth else TRUE.negated()
        if simple := region(self.program.base, condition):
            return self.of_region(*simple)
        match condition:
            case Not(part):
                return self.prospect(part).negated()
            case And() | Or() | AtLeast() if not outer_variables([condition]):
                return at_least(quorum(condition), list(map(self.prospect, condition.parts)))
            case Known():
                needs = dict.fromkeys(self.wants(condition), 1.0)
                return Prospect(0.9, 0.1, needs, needs)
        return self.of_value(condition)

    def of_value(self, node: Node) -> Prospect:
        """For arithmetic, which needs all its operands, or a match, which may need any."""
        wants = self.wants(node)
        if not wants or not (is_relational(node) or all(map(self.is_open, self._lacking(node)))):
            return STUCK
        needs = dict.fromkeys(wants, 1.0)
        return Prospect(0.5, 0.5, needs, needs)

    def wants(self, node: Node) -> list[Want]:
        """All in a node that is lacking and can still be found out."""
        names = [name for name in self._lacking(node) if self.is_open(name)]
        # Whether something is known stays open until all that it waits on has been asked.
        tested = [x.name for x in walk(node) if type(x) is Known and x.name in self.memory.pending]
        awaited = self.program.waiting_on(tested, self.memory) if tested else []
        names += [name for name in awaited if name in self.memory.pending]
        patterns = (x for x in walk(node) if isinstance(x, Pattern) and x.relation in names)
        return [Want(name) for name in names if name not in self.memory.relations] + [
            Want(pattern.relation, frozenset([form(pattern)])) for pattern in patterns
        ]

    def of_region(self, name: str, allowed: Interval | ValueSet) -> Prospect:
        """For a test of one attribute that has no value yet."""
        prospect = self._tests.get((name, allowed))
        return prospect or self._tests.setdefault((name, allowed), self._foresee(name, allowed))

    def _foresee(self, name: str, allowed: Interval | ValueSet) -> Prospect:
        if not self.is_open(name):
            return STUCK
        chances = self.chances.get(name)
        if chances is None or None in chances:
            true, needs = self._share(name, allowed), {Want(name): 1.0}
            return Prospect(true, 1 - true, needs if true else {}, needs if true < 1 else {})
        sides = [
            frozenset(x for x in chances if allowed.admits(x) == holds) for holds in (True, False)
        ]
        true, false = (min(1.0, sum(chances[x] for x in side)) for side in sides)
        return Prospect(true, false, *({Want(name, side): 1.0} if side else {} for side in sides))

    def _share(self, name: str, allowed: Interval | ValueSet) -> float:
        """Every choice is taken to be as likely as any other, and every cut to halve."""
        if isinstance(allowed, Interval):
            return 0.5 if allowed.start is None or allowed.stop is None else 0.25
        domain = self.program.base.attribute[name].domain
        values = len(estimates.classes(domain)) + (getattr(domain, "unlisted", 0) is Unlisted.OTHER)
        share = len(allowed.values) / values
        return 1 - share if allowed.excluded else share

    def _lacking(self, node: Node) -> list[str]:
        return list(filter(self.memory.lacks, names_in(node)))


def form(pattern: Pattern) -> tuple[Value | None, ...]:
    """A pattern's constants, with None for its other terms."""
    return tuple(term.value if isinstance(term, Constant) else None for term in pattern.terms)


def of_distinct(tests: Sequence[Prospect]) -> Prospect:
    """`at_least` all of these, where each tests another attribute. Large bases spend most here."""
    true, standing, doubt = 1.0, 1.0, 0.0
    if_true: dict[Want, float] = {}
    for chance, against, needs, _ in tests:
        true, standing, doubt = true * chance, standing * (1 - against), doubt + against
        if_true.update(needs)
    if_false = {want: test.false / doubt for test in tests if test.false for want in test.if_false}
    false = max(SLIM, 1 - standing) if doubt else 0
    if not true and not all(test.true for test in tests):
        return Prospect(0, false, {}, if_false)
    return Prospect(max(SLIM, true), false, if_true, if_false)


def at_least(count: int, parts: Sequence[Prospect]) -> Prospect:
    """Of `count` parts holding; it fails when so many fail that too few are left."""
    if len(parts) <= 1:
        return parts[0] if parts else TRUE
    trues, falses, if_trues, if_falses = zip(*parts, strict=True)
    true, if_true = _reach(count, trues, if_trues)
    false, if_false = _reach(len(parts) - count + 1, falses, if_falses)
    return Prospect(true, false, if_true, if_false)


def _reach(count: int, chances: Sequence[float], needs: Sequence[Needs]) -> tuple[float, Needs]:
    """The chance that `count` of these events happen, and what is then likely to be needed."""
    if len(chances) - chances.count(0) < count:
        return 0.0, {}
    settled = sum(1 for chance, need in zip(chances, needs, strict=True) if chance and not need)
    merged: dict[Want, float] = {}
    if count == len(chances):
        for need in needs:
            merged |= need if not merged.keys() & need.keys() else _merged(max, merged, need)
        return max(SLIM, prod(chances)), merged
    if settled >= count:
        return 1.0, {}
    # The more likely a part is to come out this way, the more of the work it is likely to do.
    scale = (count - settled) / sum(x for x, need in zip(chances, needs, strict=True) if need)
    for chance, need in zip(chances, needs, strict=True):
        for want, share in need.items():
            merged[want] = min(1.0, merged.get(want, 0) + max(SLIM, share * chance * scale))
    return max(SLIM, _chance_of(count, chances)), merged


def _merged(combine: Callable[[float, float], float], one: Needs, other: Needs) -> Needs:
    return {want: combine(one.get(want, 0), share) for want, share in other.items()}


def _chance_of(count: int, chances: Iterable[float]) -> float:
    if count == 1:
        return 1 - prod(1 - chance for chance in chances)
    reached = [1.0] + [0.0] * count
    for chance in chances:
        for level in range(count, 0, -1):
            reached[level] += (reached[level - 1] - reached[level]) * chance
    return reached[count]
