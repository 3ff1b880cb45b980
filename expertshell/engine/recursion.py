"""Deriving the facts of a group of relations by semi-naive evaluation."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import count, filterfalse, islice
from operator import length_hint
from typing import NamedTuple

from expertshell.engine.evaluation import Evaluator
from expertshell.engine.facts import Extension, FactSet, Origin, Row
from expertshell.engine.joins import Join, Search
from expertshell.engine.memory import Memory
from expertshell.model.bindings import outer_variables
from expertshell.model.collection import without_collection
from expertshell.model.conditions import (
    Aggregate,
    And,
    Comparison,
    Condition,
    Operation,
    Or,
    Pattern,
    Variable,
    all_of,
    walk,
)
from expertshell.model.errors import InputError, LimitError
from expertshell.model.rules import Rule

MAX_FACTS = 10_000_000
# Only recursion that computes new values can go on for ever, so only it has these two limits.
MAX_ROUNDS = 100_000
MAX_MATCHES = 3_000_000

_FRESH = "\0"  # marks the name under which the facts of the last round are matched
_BATCH = 500_000


class _Plan(NamedTuple):
    rule: Rule
    conclusions: Callable[[Search], Iterable[Row]]


class Stratum:
    """Relations that depend on each other, and otherwise only on what is already complete."""

    def __init__(self, evaluator: Evaluator, names: list[str], position: int) -> None:
        self.names = names
        self.position = position
        self._evaluator = evaluator
        base = evaluator.base
        rules = sorted((x for name in names for x in base.rules_for[name]), key=lambda x: x.number)
        self.reads = {x for name in names for x in base.reads[name]} - set(names)
        self._opening = [self._plan(rule, rule.condition) for rule in rules]
        self._recurring = [self._plan(x, v) for x in rules for v in self._variants(x.condition)]
        self._inventing = [plan.rule for plan in self._recurring if invents(plan.rule)]

    @without_collection()
    def fire(self, memory: Memory) -> None:
        """First what is certain; then, if anything was unknown, what is possible."""
        certain = {name: _copy(memory.relations[name].certain) for name in self.names}
        search = Search(memory)
        self._saturate(search, certain)
        if not search.doubted:
            return
        if self._inventing:  # with its guard unknown, it might count on for ever
            self._check_overflow(certain)
            possible, open_rules = certain, {x.rule.number: x.rule for x in self._opening}
        else:
            possible = {name: _copy(facts) for name, facts in certain.items()}
            search = Search(memory, certain=False)
            self._saturate(search, possible)
            open_rules = {
                x.rule.number: x.rule for x in self._opening if self._is_open(x, memory, certain)
            }
        for name in self.names:
            has_more = len(possible[name].origins) > len(certain[name].origins)
            memory.relations[name] = Extension(
                certain[name],
                possible[name] if has_more else certain[name],
                search.lost or bool(self._inventing),
                tuple(rule for rule in open_rules.values() if rule.target == name),
            )

    def wanting(self, name: str, memory: Memory) -> Iterable[str]:
        extension = memory.relations[name]
        names = (x for rule in extension.open_rules for x in rule.reads())
        return () if extension.is_exact else filter(memory.lacks, names)

    def _is_open(self, plan: _Plan, memory: Memory, certain: dict[str, FactSet]) -> bool:
        """Whether the rule could give a fact that is not certain already."""
        search = Search(memory, certain=False)
        known = certain[plan.rule.target].origins
        facts = plan.conclusions(search)
        return any(fact not in known for fact in facts) or search.lost

    def _saturate(self, search: Search, facts: dict[str, FactSet]) -> None:
        """Each round joins only with the facts that the last one found, until it finds none."""
        relations = search.memory.relations
        relations |= {name: Extension.of(facts[name]) for name in self.names}
        plans, firings = self._opening, count(1)
        if self._inventing:
            search.allowance = iter(range(1, MAX_MATCHES))
        for rounds in count(1):
            fresh: dict[str, dict[Row, Origin]] = {}
            for plan in plans:
                rule, target = plan.rule, facts[plan.rule.target]
                matches = plan.conclusions(search)
                found = _novel(matches, target, Origin((self.position, next(firings)), rule))
                if search.allowance and (rounds > MAX_ROUNDS or not length_hint(search.allowance)):
                    raise _endless(rule if rule in self._inventing else self._inventing[0])
                target.add(found)
                fresh[rule.target] = fresh[rule.target] | found if fresh.get(rule.target) else found
            if not self._recurring or not any(fresh.values()):
                break
            plans = self._recurring
            for name in self.names:
                relations[_FRESH + name] = Extension.of(FactSet(fresh.get(name)))
        for name in self.names:
            relations.pop(_FRESH + name, None)

    def _check_overflow(self, certain: dict[str, FactSet]) -> None:
        """Doubling ends at the largest float, and dates end too, long before the other limits."""
        for facts in certain.values():
            for fact, origin in facts.origins.items():
                if origin.rule and any(map(_is_extreme, fact)):
                    raise _endless(origin.rule)

    def _plan(self, rule: Rule, condition: Condition) -> _Plan:
        join = Join(self._evaluator, condition, shared=outer_variables(rule.terms))
        return _Plan(rule, join.conclusions(rule.terms))

    def _variants(self, condition: Condition) -> Iterator[Condition]:
        """The condition once for each recursive pattern, with that one first and on fresh facts."""
        match condition:
            case Pattern(relation, terms) if relation in self.names:
                yield Pattern(_FRESH + relation, terms)
            case And(parts):
                for position, part in enumerate(parts):
                    others = parts[:position] + parts[position + 1 :]
                    yield from (all_of([variant, *others]) for variant in self._variants(part))
            case Or(parts):
                for part in parts:
                    yield from self._variants(part)


def _novel(facts: Iterable[Row], target: FactSet, origin: Origin) -> dict[Row, Origin]:
    """Taken in batches, so that a runaway join is stopped before it fills the memory."""
    assert origin.rule
    unseen = filterfalse(target.origins.__contains__, facts)
    try:
        found = dict.fromkeys(islice(unseen, _BATCH), origin)
        while len(found) + len(target.origins) <= MAX_FACTS:
            if not (batch := dict.fromkeys(islice(unseen, _BATCH), origin)):
                return found
            found |= batch
    except InputError as error:
        raise error.at(origin.rule.span) from None
    message = f"rule {origin.rule.label} derives more than {MAX_FACTS:,} facts"
    raise LimitError(message, "Narrow its conditions.", origin.rule.span)


def _is_extreme(value: object) -> bool:
    if isinstance(value, date):
        return not 100 < value.year < 9900
    return type(value) is float and abs(value) > 1e150


def _copy(facts: FactSet) -> FactSet:
    return FactSet(dict(facts.origins))


def invents(rule: Rule) -> bool:
    """Whether the rule can put into a fact a value that it computes."""
    terms = list(rule.terms)
    for node in walk(rule.condition):
        if isinstance(node, Comparison) and node.comparator == "=":
            sides = [node.left, node.right]
            terms += sides if any(isinstance(side, Variable) for side in sides) else []
    return any(isinstance(term, Operation | Aggregate) for term in terms)


def _endless(rule: Rule) -> LimitError:
    return LimitError(
        f"rule {rule.label} seems to recurse for ever: recursion that computes values may take "
        f"{MAX_ROUNDS:,} rounds and {MAX_MATCHES:,} matches, and may not overflow",
        "Give it a condition that ends it, such as ?n < 100.",
        rule.span,
    )
