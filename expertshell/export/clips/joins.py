"""Conditions that match facts: as the patterns of a rule, or as the loops of a function.

The order of matching is the engine's. A relation whose facts can wait on an unknown value has a
second set of facts, those that are possible, and is `open-ended` if any fact at all is.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from expertshell.export.clips.forms import Form, construct, flat, negation
from expertshell.export.clips.words import InexpressibleError
from expertshell.model.bindings import (
    NONE,
    Variables,
    assignment,
    bind,
    is_relational,
    outer_variables,
    schedule,
    variables_in,
)
from expertshell.model.conditions import (
    WILDCARD,
    And,
    Condition,
    Expression,
    Not,
    Or,
    Pattern,
    Variable,
    names_in,
    walk,
)

if TYPE_CHECKING:
    from expertshell.export.clips.expressions import Scope, Translator

# CLIPS makes a rule of each way through the ORs, and cannot name a computed value in a pattern.
MAX_ALTERNATIVES = 1000
MAX_VALUE_LENGTH = 100_000


class Lookup(NamedTuple):
    """Facts that hold the given values, where None is any. With `absent`, that there are none."""

    head: str
    given: tuple[Form | None, ...]
    binds: tuple[str, ...] = ()  # for each place, the variable that takes its value, if any
    absent: bool = False


class Check(NamedTuple):
    test: Form


class Path(NamedTuple):
    """One way through a condition, as far as it has been followed."""

    steps: tuple[Lookup | Check, ...]
    scope: Scope
    identity: tuple[Form, ...] = ()  # what tells one match from another

    def then(self, step: Lookup | Check) -> Path:
        return self._replace(steps=(*self.steps, step))

    def binding(self, variable: Variable, form: Form) -> Path:
        variables = {**self.scope.variables, variable: form}
        return self._replace(scope=self.scope._replace(variables=variables))


class Joins:
    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self.uncertain: set[str] = set()
        self.deriving: Sequence[str] = ()  # the relations whose rules are being written
        self._queries: dict[tuple[Form, ...], str] = {}

    def head(self, relation: str, certain: bool) -> str:
        if certain or relation not in self.uncertain:
            return self.translator.names.of(relation)
        return self.translator.names.of(f"possibly {relation}", "possible")

    def query(
        self, condition: Condition, term: Expression | None, scope: Scope, certain: bool
    ) -> Form:
        """A call that gives the term, or 1, for each match; and nil if any match is possible."""
        translator, nodes = self.translator, [condition, term] if term else [condition]
        outer = sorted(variables_in(*nodes) & scope.variables.keys(), key=lambda x: x.name)
        names = dict.fromkeys(x for node in nodes for x in names_in(node))
        attributes = [translator.variable(x) for x in names if x in translator.base.attribute]
        parameters = {variable: translator.variable(variable) for variable in outer}
        search = Search(self, certain)
        start = Path((), scope._replace(variables=parameters))
        paths = search.follow(start, condition, outer_variables(nodes[1:]))
        body = [_loops(path, _collect(translator, path, term, len(paths) > 1)) for path in paths]
        if not certain:
            body += [_loops(path, [("return", ("create$", "nil"))]) for path in search.losses]
        lists = ["?found#", "?seen#"] if len(paths) > 1 else ["?found#"]
        opening = [("bind", name, ("create$",)) for name in lists]
        actions = (action for loop in body for action in loop)
        definition = ((*attributes, *parameters.values()), *opening, *actions, "?found#")
        name = self._queries.setdefault(definition, f"matches-{len(self._queries) + 1}")
        return name, *attributes, *(scope.variables[variable] for variable in outer)

    def complete(self, condition: Condition, term: Expression | None, scope: Scope) -> Form:
        certain, possible = (self.query(condition, term, scope, x) for x in (True, False))
        return certain if certain == possible else ("complete", certain, possible)

    def definitions(self) -> dict[str, str]:
        return {
            name: construct(f"deffunction {name} {flat(parameters)}", actions)
            for (parameters, *actions), name in self._queries.items()
        }


class Search:
    """For the matches that are certain, or for all that are possible."""

    def __init__(self, joins: Joins, certain: bool) -> None:
        self.joins, self.translator, self.certain = joins, joins.translator, certain
        self.losses: list[Path] = []  # a value is missing, so anything may be possible
        self.doubts: list[Path] = []  # something is unknown, so more may be possible
        self._entry: tuple[Lookup | Check, ...] = ()  # the steps before the present OR

    def follow(self, path: Path, condition: Condition, shared: Variables = NONE) -> list[Path]:
        bound = frozenset(path.scope.variables)
        match condition:
            case And(parts):
                paths = [path]
                for part, others in schedule(sorted(parts, key=is_relational), bound, shared):
                    paths = [y for x in paths for y in self.follow(x, part, others)]
                    if len(paths) > MAX_ALTERNATIVES:
                        raise InexpressibleError(f"over {MAX_ALTERNATIVES:,} ways through ORs")
                return paths
            case Pattern():
                return [self._match(path, condition)]
            case Not(Pattern() as pattern):
                return [self._exclude(path, pattern)]
            case Or() if is_relational(condition):
                return list(self._unite(path, condition, shared))
            case _ if assigned := assignment(condition, bound):
                path, (form,) = self.valued(path, assigned[1:])
                if len(flat(form)) > MAX_VALUE_LENGTH:
                    raise InexpressibleError("so long a chain of computed variables")
                return [path.binding(assigned[0], form)]
        true = self.translator.test(condition, path.scope)
        possible = self.translator.is_possible(condition, path.scope)
        if true != possible:
            self.doubts.append(path.then(Check(("and", possible, negation(true)))))
        return [path.then(Check(true if self.certain else possible))]

    def valued(self, path: Path, terms: Sequence[Expression]) -> tuple[Path, list[Form]]:
        """The terms' values, and the path on which they all have one."""
        translator = self.translator
        forms = [translator.term(term, path.scope) for term in terms]
        unsure = [
            translator.value(x, path.scope)
            for x in terms
            if translator.can_be_unknown(x, path.scope)
        ]
        if not unsure:
            return path, forms
        self.losses.append(path.then(Check(("not", ("known", *unsure)))))
        return path.then(Check(("known", *unsure))), forms

    def _key(self, path: Path, pattern: Pattern) -> tuple[Path, tuple[Form | None, ...]]:
        """The values that are known before the match."""
        given = [x for x in pattern.terms if type(x) is not Variable or x in path.scope.variables]
        path, forms = self.valued(path, given)
        if self._is_doubtful(pattern.relation):
            self.doubts.append(Path((*self._entry, self._flag("doubtful", pattern)), path.scope))
        return path, tuple(map(dict(zip(given, forms, strict=True)).get, pattern.terms))

    def _match(self, path: Path, pattern: Pattern) -> Path:
        path, given = self._key(path, pattern)
        if self._is_doubtful(pattern.relation) and not self.certain:
            self.losses.append(path.then(self._flag("open-ended", pattern)))
        binds, repeats, row = [], [], len(path.steps)
        for place, (term, value) in enumerate(zip(pattern.terms, given, strict=True), 1):
            name = ""
            if isinstance(term, Variable) and term != WILDCARD and value is None:
                name = self.translator.variable(term)
                if term in path.scope.variables:  # as in likes(?x, ?x)
                    repeats.append(Check(("eq", name, name := f"{name}#{place}")))
                else:
                    path = path.binding(term, name)
            binds.append(name)
        lookup = Lookup(self.joins.head(pattern.relation, self.certain), given, tuple(binds))
        return Path((*path.steps, lookup, *repeats), path.scope, (*path.identity, _row(row)))

    def _exclude(self, path: Path, pattern: Pattern) -> Path:
        """A fact is certainly absent only if it is not even possible."""
        path, given = self._key(path, pattern)
        if self._is_doubtful(pattern.relation) and self.certain:
            path = path.then(self._flag("open-ended", pattern)._replace(absent=True))
        head = self.joins.head(pattern.relation, not self.certain)
        return path.then(Lookup(head, given, absent=True))

    def _unite(self, path: Path, condition: Or, shared: Variables) -> Iterator[Path]:
        """Matches are one if they bind the same values and nothing else tells them apart."""
        bound = bind(condition, frozenset(path.scope.variables), shared)
        new = sorted(bound - path.scope.variables.keys(), key=lambda variable: variable.name)
        entry, self._entry = self._entry, path.steps
        for number, part in enumerate(condition.parts):
            has_more = WILDCARD in walk(part) or not outer_variables([part]) <= bound
            for branch in self.follow(path, part, shared | set(new)):
                variables = {x: y for x, y in branch.scope.variables.items() if x in bound}
                own = (f"branch-{number}", *branch.identity) if has_more else ()
                identity = (*path.identity, *own, *(variables[x] for x in new))
                yield Path(branch.steps, path.scope._replace(variables=variables), identity)
        self._entry = entry

    def _is_doubtful(self, relation: str) -> bool:
        return relation in self.joins.uncertain and relation not in self.joins.deriving

    def _flag(self, flag: str, pattern: Pattern) -> Lookup:
        return Lookup(flag, (self.joins.head(pattern.relation, True),))


def patterns(path: Path) -> list[Form]:
    """The path as the conditional elements of a rule."""
    elements: list[Form] = []
    for number, step in enumerate(path.steps):
        if isinstance(step, Check):
            elements.append(("test", step.test))
            continue
        fields, tests = [], list[Form]()
        for place, value in enumerate(step.given):
            if isinstance(value, tuple):  # within the pattern, it could be computed too early
                fields.append(f"?value#{number}-{place}")
                tests.append(("test", ("eq", fields[-1], value)))
            else:
                fields.append(value or (step.binds and step.binds[place]) or "?")
        match: list[Form] = [(step.head, *fields), *tests]
        elements += [("not", ("and", *match) if tests else match[0])] if step.absent else match
    return elements


def _loops(path: Path, actions: list[Form]) -> list[Form]:
    """The actions, for each match of the path."""
    for number, step in reversed(list(enumerate(path.steps))):
        if isinstance(step, Check):
            actions = [("if", step.test, "then", *actions)]
            continue
        facts = ("matching", step.head, *(value or "nil" for value in step.given))
        if step.absent:
            actions = [("if", ("empty", facts), "then", *actions)]
        else:
            row = _row(number)
            binds = [("bind", x, ("field", row, str(n))) for n, x in enumerate(step.binds, 1) if x]
            actions = [("foreach", row, facts, *binds, *actions)]
    return actions


def _collect(
    translator: Translator, path: Path, term: Expression | None, may_repeat: bool
) -> list[Form]:
    value = translator.value(term, path.scope) if term else "1"
    keep: Form = ("bind", "?found#", ("create$", "?found#", value))
    if not may_repeat:
        return [keep]
    match = ("create$", "nil", *path.identity, "nil")
    note = ("bind", "?seen#", ("create$", "?seen#", match))
    return [("if", ("not", ("member$", match, "?seen#")), "then", note, keep)]


def _row(step: int) -> str:
    return f"?fact#{step + 1}"
