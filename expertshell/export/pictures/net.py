"""The net view: a rule with variables as objects and their links, as Winston drew W's models.

What cannot be drawn is listed beside the net, so that the two together say all that the rule does.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from expertshell.export.grid import value_text
from expertshell.export.pictures.graph import Box, Graph, Kind, Stroke
from expertshell.export.pictures.labels import plain, rule_name, wrapped
from expertshell.export.pictures.outline import Item, outline
from expertshell.export.pictures.scope import Scope
from expertshell.model.bindings import outer_variables, variables_in
from expertshell.model.conditions import (
    WILDCARD,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Not,
    Or,
    Pattern,
    Variable,
    conjuncts,
    walk,
)
from expertshell.model.domains import Number
from expertshell.model.errors import InputError
from expertshell.model.names import listing
from expertshell.model.rules import Rule

_MEMBERSHIP = ("object", "class")  # the places of a relation that gives an object's class


@dataclass(eq=False)
class _Object:
    title: str
    size: float = 1  # a crowd stands for at least so many
    traits: list[str] = field(default_factory=list)


class _Link(NamedTuple):
    relation: str
    ends: tuple[_Object, ...]
    label: str
    is_forbidden: bool


def is_model(scope: Scope) -> bool:
    """Whether the goal has one rule, which speaks of objects and their classes."""
    rules = _rules(scope)
    has_classes = any(_gives_class(scope, name) for name in scope.base.relation)
    return has_classes and len(rules) == 1 and bool(variables_in(rules[0].condition))


def lines(scope: Scope) -> Iterator[str]:
    for net in _nets(scope):
        items = []
        for thing in net.objects.values():
            links = [Item(_link_text(x)) for x in net.links if x.ends[0] is thing]
            items.append(Item(f"{thing.title}: {', '.join(thing.traits) or 'anything'}", links))
        yield from outline(Item(net.heading, items), scope.width)
        yield from (line for note in net.notes for line in wrapped(note, scope.width))


def graph(scope: Scope) -> Graph:
    picture = Graph()
    for net in _nets(scope):
        picture.caption += [f"{net.heading}.", *net.notes]
        boxes = {
            thing: picture.add(Box(Kind.DERIVED, thing.title, tuple(thing.traits)))
            for thing in net.objects.values()
        }
        for _, ends, label, is_forbidden in net.links:
            text = f"{'must not' if is_forbidden else 'must'}: {label}"
            stroke = Stroke.FORBIDDEN if is_forbidden else Stroke.PLAIN
            if len(ends) == 2:
                picture.join(boxes[ends[0]], boxes[ends[1]], text, stroke)
                continue
            hub = picture.add(Box(Kind.TEST, text))
            for place, end in enumerate(ends, 1):
                picture.join(hub, boxes[end], str(place), stroke)
    return picture


def _link_text(link: _Link) -> str:
    others = ", ".join(end.title for end in link.ends[1:])
    return f"{'must not' if link.is_forbidden else 'must'}: {link.label} → {others}"


def _rules(scope: Scope) -> list[Rule]:
    goals = [name for name in scope.goals if name in scope.base.goals] or scope.goals
    return [rule for name in goals for rule in scope.rules(name)]


def _nets(scope: Scope) -> list[_Net]:
    rules = _rules(scope)
    if not variables_in(*(rule.condition for rule in rules)):
        hint = "Choose the view tree, table or chain; or name a goal whose rules have variables."
        raise InputError(f"the rules for {listing(scope.goals, 'and')} link no objects", hint)
    nets = [_Net(scope, rule) for rule in rules[: scope.top]]
    if len(rules) > len(nets):
        nets[-1].notes.append(f"… and {len(rules) - len(nets):,} more; raise --top to see them.")
    return nets


def _gives_class(scope: Scope, relation: str) -> bool:
    return tuple(place.name for place in scope.base.relation[relation].places) == _MEMBERSHIP


class _Net:
    def __init__(self, scope: Scope, rule: Rule) -> None:
        self.scope, self.printer = scope, scope.labels.printer
        self.objects: dict[object, _Object] = {}
        self.links: list[_Link] = []
        self.heading = (
            f"{self.printer.conclusion(rule)}, if there are such objects ({rule_name(rule)})"
        )
        self._tests = list(_flat(rule.condition))
        self._bound = outer_variables(self._tests)
        self._numbers: dict[Variable, str] = {}
        self._find_numbers(rule)
        self._unequal: dict[frozenset[object], Condition] = {}
        rest = [test for test in self._tests if not self._place(test)]
        self.notes = self._notes([test for test in rest if not self._is_implied(test)])

    def _find_numbers(self, rule: Rule) -> None:
        """A variable that is only measured and bounded is written as its range."""
        uses = Counter(x for node in (rule.condition, *rule.terms) for x in walk(node))
        for test in self._tests:
            if isinstance(test, Pattern) and self._has_number(test):
                number = test.terms[-1]
                bounds = [
                    f"{x.comparator} {value_text(x.right.value)}"
                    for x in self._tests
                    if isinstance(x, Comparison) and x.left == number and type(x.right) is Constant
                ]
                if isinstance(number, Variable) and uses[number] == 1 + len(bounds):
                    self._numbers[number] = " and ".join(bounds) or "is given"

    def _place(self, test: Condition) -> bool:
        """Draw the test, if it can be drawn."""
        if kind := self._kind(test):
            self._object(kind[0]).traits.append(kind[1])
            return True
        match test:
            case Comparison(Variable() as number, _, Constant()):
                return number in self._numbers
            case Comparison(Variable() as one, "≠", Variable() as other):
                self._unequal[frozenset([one, other])] = test
                return True
            case Comparison(Aggregate("count", _, condition), "≥", Constant(float(least))):
                return self._crowd(condition, least)
            case Pattern() as pattern:
                return self._link(pattern, is_forbidden=False)
            case Not(Pattern() as pattern):
                return self._link(pattern, is_forbidden=True)
        return False

    def _kind(self, test: Condition) -> tuple[Variable, str] | None:
        """The object and its classes, if the test says only that it is of one of those."""
        classes: dict[str, Variable] = {}
        for part in test.parts if isinstance(test, Or) else [test]:
            match part:
                case Pattern(relation, (Variable() as thing, Constant(value))) if (
                    _gives_class(self.scope, relation) and thing != WILDCARD
                ):
                    classes[value_text(value)] = thing
                case _:
                    return None
        thing, *others = set(classes.values())
        return None if others else (thing, " or ".join(classes))

    def _link(self, pattern: Pattern, is_forbidden: bool) -> bool:
        terms, label = list(pattern.terms), plain(pattern.relation)
        if self._has_number(pattern):
            number = terms.pop()
            if isinstance(number, Constant):
                label += f" = {value_text(number.value)}"
            elif isinstance(number, Variable) and number in self._numbers:
                label += f" {self._numbers[number]}"
            else:
                return False
        variables = [x for x in terms if isinstance(x, Variable) and x != WILDCARD]
        if not terms or len(variables) < len(terms):
            return False
        ends = tuple(map(self._object, variables))
        if len(ends) == 1:
            ends[0].traits.append(f"not {label}" if is_forbidden else label)
        else:
            self.links.append(_Link(pattern.relation, ends, label, is_forbidden))
        return True

    def _crowd(self, condition: Condition, least: float) -> bool:
        """W counts like objects rather than name them: they are drawn as one."""
        parts, free = conjuncts(condition), outer_variables([condition]) - self._bound
        match parts[0], list(free):
            case Pattern(relation, (member,)), [only] if member == only:
                pass
            case _:
                return False
        links = [x for x in parts[1:] if not _is_unequal(x, only)]
        patterns = [x.part if isinstance(x, Not) else x for x in links]
        others = {y for x in parts if _is_unequal(x, only) for y in outer_variables([x])} - {only}
        is_plain = all(
            isinstance(x, Pattern)
            and {only} < set(x.terms) <= others | free
            and not self._has_number(x)
            for x in patterns
        )
        if not is_plain or least < 2 or others != self._bound - self._numbers.keys():
            return False
        self.objects[only] = crowd = _Object(f"{value_text(least)} or more others", least)
        crowd.traits += self._likeness(relation)
        for link in links:
            self._place(link)
        self.objects[condition] = self.objects.pop(only)  # the next count may use the same variable
        return True

    def _likeness(self, relation: str) -> list[str]:
        """What a derived relation says of its one object, or failing that its name."""
        rules = self.scope.base.rules_for[relation]
        is_stated = any(fact.relation == relation for fact in self.scope.base.facts)
        if len(rules) == 1 and not is_stated and relation not in rules[0].reads():
            inner = _Net(self.scope, rules[0])
            if list(inner.objects) == list(rules[0].terms) and not inner.links and not inner.notes:
                return inner.objects[rules[0].terms[0]].traits
        return [plain(relation)]

    def _is_implied(self, test: Condition) -> bool:
        """W also counts links that its rule names one by one, only to fail sooner."""
        match test:
            case Comparison(Aggregate("count", _, Pattern() as counted), "≥", Constant(float(n))):
                return self._all_differ() and self._fewest_matches(counted) >= n
        return False

    def _fewest_matches(self, pattern: Pattern) -> float:
        """Two crowds may share members, so only the largest counts."""
        fixed = {x: self.objects.get(y) for x, y in enumerate(pattern.terms) if y in self._bound}
        free = {x for x in pattern.terms if isinstance(x, Variable)} - self._bound - {WILDCARD}
        if len(fixed) + len(free) < len(pattern.terms):
            return 0
        matches = {
            link.ends
            for link in self.links
            if link.relation == pattern.relation and not link.is_forbidden
            if len(link.ends) == len(pattern.terms)
            if all(link.ends[place] is thing for place, thing in fixed.items())
        }
        sizes = [max(end.size for end in ends) for ends in matches]
        return sizes.count(1) + max((size for size in sizes if size > 1), default=0)

    def _all_differ(self) -> bool:
        named = [x for x in self.objects if isinstance(x, Variable)]
        return set(map(frozenset, combinations(named, 2))) == self._unequal.keys()

    def _notes(self, rest: list[Condition]) -> list[str]:
        notes = []
        if not self._all_differ():
            rest = [*self._unequal.values(), *rest]
        elif self._unequal:
            notes.append("No two of the objects are the same.")
        if rest:
            notes.append(f"Also: {'; '.join(map(self.printer.condition, rest))}.")
        return notes

    def _object(self, variable: Variable) -> _Object:
        return self.objects.setdefault(variable, _Object(f"?{variable.name}"))

    def _has_number(self, pattern: Pattern) -> bool:
        places = self.scope.base.relation[pattern.relation].places
        return len(places) > 1 and isinstance(places[-1].domain, Number)


def _flat(condition: Condition) -> Iterator[Condition]:
    """The conjuncts, with those that a long rule has bundled as `n OF` n."""
    for part in conjuncts(condition):
        is_bundle = isinstance(part, AtLeast) and part.count == len(part.parts)
        if isinstance(part, AtLeast) and is_bundle:
            yield from part.parts
        else:
            yield part


def _is_unequal(test: Condition, variable: Variable) -> bool:
    match test:
        case Comparison(left, "≠", Variable()):
            return left == variable
    return False
