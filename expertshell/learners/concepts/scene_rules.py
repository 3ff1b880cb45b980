"""W's model as a rule with variables, beside the taxonomy that it needs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations

from expertshell.language.syntax import MAX_NESTING
from expertshell.learners.concepts.model import Model
from expertshell.learners.concepts.planning import CROWD, crowds_of, search_order, sorted_pairs
from expertshell.learners.concepts.scenes import ISA, Course, Form, Link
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
from expertshell.model.names import unused
from expertshell.model.rules import Assignment, Attribute, Fact, Place, Relation, Role, Rule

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
        crowds = {
            unused(f"like_{self._variables[names[0]].name}", self._taken): names
            for names in crowds_of(self._model)
        }
        counted = {name for crowd in crowds.values() for name in crowd}
        single = search_order(self._model, self._model.kinds.keys() - counted)
        condition = self._condition(single, crowds)
        rules = [Rule(condition, Assignment(self._concept, Constant(True)), self._concept)]
        for relation, (name, *_) in crowds.items():
            rules.append(Rule(all_of(self._tests(name)), _pattern(relation, self._variables[name])))
        if any(self._object in names_in(rule.condition) for rule in rules):
            rules += self._object_rules()
        parents = self._model.taxonomy.parents
        facts = [Fact(self._kind_of, (x, y)) for x, y in parents.items() if y is not None]
        facts = facts if any(self._belongs in names_in(x.condition) for x in rules) else []
        rules += self._taxonomy_rules() if facts else []

        relations = [Relation(ISA, Role.INPUT, (Place("object"), Place("class")))]
        relations += [Relation(x, Role.INPUT, _places(form)) for x, form in self._forms.items()]
        tested = {name for rule in rules for name in rule.reads()}
        relations = [relation for relation in relations if relation.name in tested]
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
        for name, before in sorted_pairs(self._model, names).items():
            is_sorted = Comparison(self._variables[before], "<", self._variables[name])
            groups[names.index(name)].append(is_sorted)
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
        """So is an object with too few, which spares the search every choice among them."""
        ends = Counter(
            (link.relation, link.objects.index(name))
            for link in sorted(self._model.musts)
            if name in link.objects and len(set(link.objects)) == len(link.objects) == 2
        )
        for (relation, place), needed in ends.items():
            if needed >= CROWD:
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

    def _counts(self, crowds: dict[str, list[str]], single: Sequence[str]) -> Iterator[Condition]:
        """Hall's condition: every choice of crowds finds enough objects that are not yet taken."""
        is_free = [Comparison(self._other, "≠", self._variables[name]) for name in single]
        for size in range(1, len(crowds) + 1):
            for chosen in combinations(crowds, size):
                fits = any_of(self._one_of(relation, crowds[relation][0]) for relation in chosen)
                needed = sum(len(crowds[relation]) for relation in chosen)
                yield _at_least(needed, all_of([fits, *is_free]))

    def _one_of(self, crowd: str, name: str) -> Condition:
        """That another object is like this one of a crowd, and has its links to the rest."""
        variables = self._variables | {name: self._other}

        def ties(links: Iterable[Link]) -> list[Pattern]:
            own = sorted(x for x in links if set(x.objects) > {name})
            return [_pattern(x.relation, *(variables[y] for y in x.objects)) for x in own]

        musts, must_nots = ties(self._model.musts), ties(self._model.must_nots)
        return all_of([_pattern(crowd, self._other), *musts, *map(Not, must_nots)])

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
        spelling = name.lower() if is_plain else f"x{len(self._names) + 1}"
        self._names.append(unused(spelling, self._names))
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
