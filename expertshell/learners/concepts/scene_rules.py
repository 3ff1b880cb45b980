"""W's model as a rule with variables, beside the taxonomy that it needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from expertshell.learners.concepts.model import Model
from expertshell.learners.concepts.scenes import ISA, Course, Form, Link
from expertshell.learners.concepts.space_rules import unused
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    WILDCARD,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Pattern,
    Variable,
    all_of,
    any_of,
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

    def base(self) -> RuleBase:
        crowds = self._crowds()
        counted = {name for crowd in crowds.values() for name in crowd}
        single = self._in_order([name for name in self._model.kinds if name not in counted])
        condition = all_of([*self._tests(single), *self._counts(crowds, single)])
        rules = [Rule(condition, Assignment(self._concept, Constant(True)), self._concept)]
        for relation, (name, *_) in crowds.items():
            rules.append(
                Rule(all_of(self._tests([name])), _pattern(relation, self._variables[name]))
            )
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

    def _tests(self, names: Sequence[str]) -> Iterator[Condition]:
        """Object by object: what it is, that it is none of the others, and its links to them.

        So a search fails early, and `why not` blames a link and not the want of an object.
        """
        model = self._model
        for place, name in enumerate(names):
            variable, so_far = self._variables[name], set(names[: place + 1])

            def due(
                links: Iterable[Link], name: str = name, known: set[str] = so_far
            ) -> list[Link]:
                return sorted(x for x in links if name in x.objects and known >= set(x.objects))

            for kind in model.kinds[name]:
                yield any_of(self._class_test(variable, word) for word in kind)
            if not model.kinds[name]:
                yield _pattern(self._object, variable)
            yield from (Comparison(self._variables[x], "≠", variable) for x in names[:place])
            yield from map(self._link, due(model.musts))
            yield from (test for link in due(model.numbers) for test in self._number_tests(link))
            yield from (Not(self._link(link)) for link in due(model.must_nots))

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

    def _counts(self, crowds: dict[str, list[str]], single: list[str]) -> Iterator[Condition]:
        """Hall's condition: every choice of crowds finds enough objects that are not yet taken."""
        other = self._variable("other")
        is_free = [Comparison(other, "≠", self._variables[name]) for name in single]
        for size in range(1, len(crowds) + 1):
            for chosen in combinations(crowds, size):
                fits = any_of(_pattern(relation, other) for relation in chosen)
                needed = float(sum(len(crowds[relation]) for relation in chosen))
                found = Aggregate("count", None, all_of([fits, *is_free]))
                yield Comparison(found, "≥", Constant(needed))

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


def _places(form: Form) -> tuple[Place, ...]:
    names = ["object"] if form.objects == 1 else [f"object{x + 1}" for x in range(form.objects)]
    return (*map(Place, names), *[Place("value", Number())] * form.has_number)
