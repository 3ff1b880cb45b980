"""W's model as a rule with variables, beside the taxonomy that it needs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations

from expertshell.language.syntax import MAX_NESTING
from expertshell.learners.concepts.model import Model
from expertshell.learners.concepts.scenes import ISA, Course, Form, Link
from expertshell.learners.concepts.space_rules import unused
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    WILDCARD,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Pattern,
    Variable,
    all_of,
    any_of,
    conjuncts,
    names_in,
)
from expertshell.model.domains import Boolean, Number
from expertshell.model.rules import Assignment, Attribute, Fact, Place, Relation, Role, Rule

# So many objects that are alike and have no links are counted. Tried one by one in every order,
# twenty bricks would take for ever to find that a scene has only nineteen.
CROWD = 4

_X = Variable("x")


def model_base(model: Model, course: Course) -> RuleBase:
    return _Writer(model, course).base()


class _Writer:
    def __init__(self, model: Model, course: Course) -> None:
        self._model, self._concept = model, course.concept
        scenes = [example.scene for example in course.examples]
        self._forms = {
            link.relation: Form(len(link.objects), link in scene.numbers)
            for scene in scenes
            for link in sorted([*scene.links, *scene.numbers])
        }
        self._taken = [ISA, course.concept, *self._forms]
        self._kind_of, self._belongs, self._object = (
            unused(name, self._taken) for name in ("kind_of", "belongs", "object")
        )
        self._names: list[str] = []
        self._variables = {name: self._variable(name) for name in model.kinds}
        self._other = self._variable("other")

    def base(self) -> RuleBase:
        crowds = self._crowds()
        counted = {name for crowd in crowds.values() for name in crowd}
        single = self._in_order([name for name in self._model.kinds if name not in counted])
        condition = self._condition(single, crowds)
        rules = [Rule(condition, Assignment(self._concept, Constant(True)), self._concept)]
        for relation, (name, *_) in crowds.items():
            rules.append(Rule(all_of(self._tests(name)), _pattern(relation, self._variables[name])))
        if any(self._object in names_in(rule.condition) for rule in rules):
            rules += self._object_rules()
        parents = self._model.taxonomy.parents
        facts = [Fact(self._kind_of, (x, y)) for x, y in parents.items() if y is not None]
        rules += self._taxonomy_rules() if facts else []

        relations = [Relation(ISA, Role.INPUT, (Place("object"), Place("class")))]
        relations += [Relation(x, Role.INPUT, _places(form)) for x, form in self._forms.items()]
        if facts:
            relations.append(Relation(self._kind_of, Role.INPUT, (Place("class"), Place("above"))))
        derived = {rule.target: len(rule.terms) for rule in rules[1:]}
        relations += [
            Relation(name, Role.DERIVED, (Place("object"), Place("class"))[:arity])
            for name, arity in derived.items()
        ]
        goal = Attribute(self._concept, Role.GOAL, Boolean())
        return RuleBase((goal,), tuple(rules), tuple(relations), tuple(facts))

    def _condition(self, names: Sequence[str], crowds: dict[str, list[str]]) -> Condition:
        """Object by object: what it is, that it is none of the others, and its links to them."""
        groups = [list(self._tests(name, names[:x])) for x, name in enumerate(names)]
        totals, counts = list(self._totals()), list(self._counts(crowds, names))
        if len(conjuncts(all_of([*totals, *chain(*groups), *counts]))) > MAX_NESTING:
            groups, totals = list(map(_folded, groups)), _as_one(totals)
        return all_of([*totals, *chain(*groups), *counts])

    def _tests(self, name: str, before: Sequence[str] = ()) -> Iterator[Condition]:
        model, variable, known = self._model, self._variables[name], {name, *before}

        def due(links: Iterable[Link]) -> list[Link]:
            return sorted(x for x in links if name in x.objects and known >= set(x.objects))

        for kind in model.kinds[name]:
            yield any_of(self._class_test(variable, word) for word in kind)
        if not model.kinds[name]:
            yield _pattern(self._object, variable)
        yield from (Comparison(self._variables[x], "≠", variable) for x in before)
        yield from map(self._link, due(model.musts))
        yield from self._degrees(name)
        yield from (all_of(self._number_tests(link)) for link in due(model.numbers))
        yield from (Not(self._link(link)) for link in due(model.must_nots))

    def _totals(self) -> Iterator[Condition]:
        """A scene with too few links of a kind is turned away before any search."""
        for relation, needed in Counter(x.relation for x in sorted(self._model.musts)).items():
            if needed >= CROWD:
                terms = (
                    self._variable(f"{relation}_{x + 1}")
                    for x in range(self._forms[relation].objects)
                )
                yield _at_least(needed, _pattern(relation, *terms))

    def _degrees(self, name: str) -> Iterator[Condition]:
        """That an object has enough links of a kind follows from its musts. But said outright it
        spares the search their orders, and shows which link is short where only one post stands.
        """
        ends = Counter(
            (link.relation, link.objects.index(name))
            for link in sorted(self._model.musts)
            if name in link.objects and len(set(link.objects)) == len(link.objects) == 2
        )
        for (relation, place), needed in ends.items():
            if needed > 1:
                terms = (self._variables[name] if x == place else self._other for x in (0, 1))
                yield _at_least(needed, _pattern(relation, *terms))

    def _class_test(self, variable: Variable, word: str) -> Pattern:
        relation = self._belongs if word in self._model.taxonomy.members else ISA
        return _pattern(relation, variable, Constant(word))

    def _link(self, link: Link, *number: Expression) -> Pattern:
        return _pattern(link.relation, *(self._variables[x] for x in link.objects), *number)

    def _number_tests(self, link: Link) -> list[Condition]:
        low, high = self._model.numbers[link]
        if low == high:
            return [self._link(link, Constant(low))]
        number = self._variable("_".join([*link.objects, link.relation]))
        bounds = [Comparison(number, "≥", Constant(low)), Comparison(number, "≤", Constant(high))]
        return [self._link(link, number), *bounds]

    def _in_order(self, names: list[str]) -> list[str]:
        """Next is the object with the most musts towards those before it, or else with any."""
        model, order = self._model, list[str]()

        def ties(name: str) -> tuple[int, bool, bool, bool]:
            musts = [link for link in model.musts if name in link.objects]
            is_barred = any(name in link.objects for link in model.must_nots)
            towards = sum(not set(link.objects).isdisjoint(order) for link in musts)
            return towards, bool(musts), is_barred, bool(model.kinds[name])

        while waiting := sorted(set(names) - set(order)):
            order.append(max(waiting, key=ties))
        return order

    def _crowds(self) -> dict[str, list[str]]:
        """Each crowd's objects, under the name of the relation that holds for their like."""
        model, alike = self._model, defaultdict(list)
        binding = [*model.musts, *model.must_nots, *model.numbers]
        for name in sorted(model.kinds):
            own = [link for link in binding if name in link.objects]
            if all(link.objects == (name,) for link in own):
                marks = {(x.relation, x in model.musts, model.numbers.get(x)) for x in own}
                alike[frozenset(model.kinds[name]), frozenset(marks)].append(name)
        crowds = (names for names in alike.values() if len(names) >= CROWD)
        return {unused(f"like_{self._variables[x[0]].name}", self._taken): x for x in crowds}

    def _counts(self, crowds: dict[str, list[str]], single: Sequence[str]) -> Iterator[Condition]:
        """Hall's condition: every choice of crowds finds enough objects that are not yet taken."""
        other = self._other
        is_free = [Comparison(other, "≠", self._variables[name]) for name in single]
        for size in range(1, len(crowds) + 1):
            for chosen in combinations(crowds, size):
                fits = any_of(_pattern(relation, other) for relation in chosen)
                needed = sum(len(crowds[relation]) for relation in chosen)
                yield _at_least(needed, all_of([fits, *is_free]))

    def _object_rules(self) -> list[Rule]:
        mentions = [_pattern(ISA, _X, WILDCARD)] + [
            _pattern(name, *(_X if x == place else WILDCARD for x in range(sum(form))))
            for name, form in self._forms.items()
            for place in range(form.objects)
        ]
        return [Rule(any_of(mentions), _pattern(self._object, _X))]

    def _taxonomy_rules(self) -> list[Rule]:
        own, above = Variable("class"), Variable("above")
        belongs = _pattern(self._belongs, _X, own)
        inherits = all_of([belongs, _pattern(self._kind_of, own, above)])
        return [
            Rule(_pattern(ISA, _X, own), belongs),
            Rule(inherits, _pattern(self._belongs, _X, above)),
        ]

    def _variable(self, name: str) -> Variable:
        is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)
        self._names.append(unused(name if is_plain else f"x{len(self._names) + 1}", self._names))
        return Variable(self._names[-1])


def _pattern(relation: str, *terms: Expression) -> Pattern:
    return Pattern(relation, terms)


def _folded(tests: list[Condition]) -> list[Condition]:
    """An object's tests as three conditions at most, for a rule may join only so many."""
    kind, *rest = tests
    link = [test for test in rest if isinstance(test, Pattern)][:1]  # it narrows the search
    return [kind, *link, *_as_one([test for test in rest if test not in link])]


def _as_one(tests: list[Condition]) -> list[Condition]:
    return [AtLeast(len(tests), tuple(tests))] if tests else []


def _at_least(needed: int, condition: Condition) -> Condition:
    return Comparison(Aggregate("count", None, condition), "≥", Constant(float(needed)))


def _places(form: Form) -> tuple[Place, ...]:
    names = ["object"] if form.objects == 1 else [f"object{x + 1}" for x in range(form.objects)]
    return (*map(Place, names), *[Place("value", Number())] * form.has_number)
