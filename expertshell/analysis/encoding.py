"""The one encoding of the language: every condition and attribute as formulas over the answers.

What has no formula, such as a join of relations, is guessed: it gets free variables, and so may
do more than it really can. "No such case" stays true, and the engine confirms any case found.
"""

from collections.abc import Callable, Iterable
from datetime import date
from itertools import product
from typing import Any

from expertshell.analysis.answers import Answers
from expertshell.analysis.arithmetic import UnencodableError
from expertshell.analysis.beliefs import Beliefs
from expertshell.analysis.landmarks import is_open
from expertshell.analysis.logic import (
    Amount,
    Formula,
    Symbolic,
    Truth,
    Word,
    both,
    choose,
    differ,
    every,
    gathered,
    negation,
    numeral,
    some,
)
from expertshell.analysis.polls import Poll
from expertshell.analysis.rulings import Contest, Ruling, Settled
from expertshell.analysis.space import Guess, Space, inside
from expertshell.analysis.witnesses import Runner
from expertshell.engine import estimates
from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, within
from expertshell.engine.memory import Memory, Status
from expertshell.engine.voting import Election
from expertshell.model.bindings import is_relational, outer_variables, variables_in
from expertshell.model.conditions import (
    Aggregate,
    And,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Node,
    Not,
    Operation,
    Or,
    Reference,
    all_of,
    names_in,
    quorum,
    walk,
)
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Anything, Choice, Date, Number
from expertshell.model.operations import COMPARATORS
from expertshell.model.rules import Attribute

_RELATIONS = "the facts of relations"
_MAY_FAIL = ("/", "^", "sqrt", "mod", "min", "max")


class Encoding:
    """One base in a space of cases. Its parts are encoded when they are first asked for."""

    def __init__(self, space: Space, runner: Runner, answers: Answers) -> None:
        self.space = space
        self.runner = runner
        self.base = runner.base
        self._answers = answers
        self._steps = runner.program.step_for
        self._evaluator = runner.evaluator
        self._values: dict[str, Symbolic] = {}
        self._rulings: dict[str, Ruling] = {}
        self._beliefs: dict[str, Beliefs] = {}
        self._contests: dict[Decision, Contest] = {}
        self._truths: dict[Condition, Truth] = {}
        self._conclusions: dict[tuple[str, Expression], Symbolic] = {}

    def value(self, name: str) -> Symbolic:
        if name not in self._values:
            if name in self.base.inputs:
                answer = self.space.answers[self.runner.keys[name]]
                self._values[name] = self._fitted(self.base.inputs[name], answer)
            else:
                self._values[name] = self.ruling(name).value
        return self._values[name]

    def ruling(self, name: str) -> Ruling:
        if name not in self._rulings:
            # In the engine's order, since a chain can be longer than Python's stack.
            needed = ancestry(self.base, [name]) & self.base.attribute.keys()
            for x in (x for x in self._steps if x in needed and x not in self._rulings):
                self._rulings[x] = self._rule_on(self.base.attribute[x])
                if x != name:
                    self.value(x)
        return self._rulings[name]

    def contest(self, decision: Decision) -> Contest:
        if decision not in self._contests:
            self._contests[decision] = Contest(self, decision)
        return self._contests[decision]

    def beliefs(self, name: str) -> Beliefs | None:
        """None unless the attribute goes by certainty."""
        if not isinstance(step := self._steps.get(name), Certainty):
            return None
        if name not in self._beliefs:
            self._beliefs[name] = Beliefs(self, step)
        return self._beliefs[name]

    def truth(self, condition: Condition) -> Truth:
        if (truth := self._truths.get(condition)) is None:
            try:
                truth = self._truth(condition)
            except UnencodableError as error:
                truth = self._guess_truth(condition, str(error))
            self._truths[condition] = truth
        return truth

    def concluded(self, attribute: Attribute, node: Any) -> Symbolic:
        """What a formula or a conclusion gives an attribute."""
        if (key := (attribute.name, node)) not in self._conclusions:
            self._conclusions[key] = self._fitted(attribute, self._symbolic(node))
        return self._conclusions[key]

    def _rule_on(self, attribute: Attribute) -> Ruling:
        step, name = self._steps[attribute.name], attribute.name
        try:
            if attribute.formula:
                return Settled(self.concluded(attribute, attribute.formula))
            if beliefs := self.beliefs(name):
                return beliefs.ruling
            for rule in self.base.rules_for[name]:
                if not isinstance(rule.terms[0], Constant):
                    if isinstance(step, Election) and step.classes:
                        raise UnencodableError("voters that compute their class")
                    self.concluded(attribute, rule.terms[0])
        except UnencodableError as error:
            return self._guess_ruling(attribute, str(error))
        return Poll(self, step) if isinstance(step, Election) else self.contest(step)  # type: ignore[arg-type]

    def _truth(self, condition: Condition) -> Truth:
        has_variables = self._answers.has_variables and outer_variables([condition])
        match condition:
            case And(parts) if has_variables:
                joined = [part for part in parts if variables_in(part)]
                plain = [self.truth(part) for part in parts if not variables_in(part)]
                if plain:
                    return Truth.quorum(len(plain) + 1, [*plain, self.truth(all_of(joined))])
            case And() | Or() | AtLeast() if not has_variables:
                return Truth.quorum(quorum(condition), list(map(self.truth, condition.parts)))
            case Not(part):
                return self.truth(part).negated()
            case Known(name):
                return Truth.of(self.value(name).known)
            case Comparison() | Membership() if not is_relational(condition):
                return self._test(condition)
        raise UnencodableError(_RELATIONS)

    def _test(self, test: Comparison | Membership) -> Truth:
        is_listing = isinstance(test, Membership)
        sides = [test.subject] if isinstance(test, Membership) else [test.left, test.right]
        values = list(map(self._symbolic, sides))
        if all(isinstance(x, Word) or type(y) is Constant for x, y in zip(values, sides)):  # noqa: B905
            return self._test_words(test)
        left, *others = map(self._amount, values)
        if is_listing:
            listed = (self._amount(self._symbolic(Constant(x))) for x in test.values)  # type: ignore[union-attr]
            return Truth.of(some(left.term == x.term for x in listed), left.known)
        holds = COMPARATORS[test.comparator](left.term, others[0].term)  # type: ignore[union-attr]
        return Truth.of(holds, both(left.known, others[0].known))

    def _test_words(self, test: Comparison | Membership) -> Truth:
        """The engine is asked about each word, or each pair of words."""
        words: dict[str, Any] = {name: self.value(name) for name in names_in(test)}
        domains = [self.base.attribute[name].domain for name in words]
        is_ordering = isinstance(test, Comparison) and test.comparator not in "=≠"
        if Anything() in domains or (is_ordering and not all(type(x) is Choice for x in domains)):
            raise UnencodableError("the order of text, or values of any type")
        passing = (
            every(word.options[x] for word, x in zip(words.values(), values, strict=True))
            for values in product(*(word.options for word in words.values()))
            if self._evaluator.evaluate(test, Memory(dict(zip(words, values, strict=True))))
        )
        return Truth.of(some(passing), every(word.known for word in words.values()))

    def _symbolic(self, node: Node) -> Symbolic:
        match node:
            case Constant(value) if type(value) in (int, float, date):
                return Amount(numeral(value, self.space.context), True)
            case Constant(value):
                return Word({value: True}, True)
            case Reference(name):
                return self.value(name)
            case Operation(operator, operands):
                amounts = [self._amount(self._symbolic(operand)) for operand in operands]
                return self.space.arithmetic.apply(operator, amounts)
        if isinstance(node, Expression):
            raise UnencodableError(_RELATIONS)
        truth = self.truth(node)
        return Word({True: truth.true, False: truth.false}, negation(truth.unknown))

    def _amount(self, value: Symbolic) -> Amount:
        if isinstance(value, Amount):
            return value
        if not value.options or not {*map(type, value.options)} <= {int, float, date}:
            raise UnencodableError("arithmetic on words")
        first, *others = value.options
        term = numeral(first, self.space.context)
        for number in others:
            term = choose(value.options[number], numeral(number, self.space.context), term)
        return Amount(term, value.known)

    def _fitted(self, attribute: Attribute, value: Symbolic) -> Symbolic:
        """What lies outside an attribute's type is no value."""
        domain = attribute.domain
        if isinstance(value, Word):
            options = gathered((within(attribute, x), y) for x, y in value.options.items())
            known = both(value.known, negation(options.pop(None, False)))
            value = Word(options, known)
            return self._amount(value) if isinstance(domain, Number | Date) else value
        if isinstance(domain, Number | Date):
            return Amount(value.term, both(value.known, self._keeps_to(value, attribute)))
        if (constant := self._answers.constant(value)) is not None:
            return self._fitted(attribute, Word({constant: value.known}, value.known))
        raise UnencodableError("a number that is computed for a list or for text")

    def _keeps_to(self, amount: Amount, attribute: Any) -> Formula:
        is_answer = attribute.name in self.base.inputs  # the space holds no others
        return is_answer or inside(amount.term, attribute.domain)

    def _guess_truth(self, condition: Condition, what: str) -> Truth:
        holds, known = self.space.flag(), self._surely_known([condition])
        truth = Truth.of(holds, known)

        def lesson(memory: Memory) -> Formula:
            real = self._evaluator.evaluate(condition, memory)
            return truth.unknown if real is None else truth.true if real else truth.false

        self._guess(what, names_in(condition), lesson)
        return truth

    def _guess_ruling(self, attribute: Attribute, what: str) -> Ruling:
        space, name, domain = self.space, attribute.name, attribute.domain
        is_plain = attribute.formula and domain == Number()
        known = self._surely_known(self.base.nodes_of(name)) if is_plain else space.flag()
        value: Symbolic
        if isinstance(domain, Number | Date):
            value = space.amount(domain, known)
        else:
            value = space.word(self._answers.words(attribute) or estimates.classes(domain), known)
        conflict = False if attribute.formula else both(space.flag(), negation(known))

        def lesson(memory: Memory) -> Formula:
            real = memory.values.get(name)
            is_unforeseen = isinstance(value, Word) and real not in (None, *value.options)
            clashes = memory.outcomes[name].status is Status.CONFLICT
            agrees = known if is_unforeseen else value.equals(real)
            return both(agrees, negation(differ(conflict, clashes)))

        self._guess(what, [name], lesson)
        return Settled(value, conflict)

    def _guess(self, what: str, names: Iterable[str], lesson: Callable[[Memory], Formula]) -> None:
        read = ancestry(self.base, names)
        keys = [self.runner.keys.get(name, name) for name in read]
        is_closed = not any(is_open(x) for name, x in self.base.inputs.items() if name in read)
        is_exhaustible = what == _RELATIONS and self.runner.given is not None and is_closed
        self.space.guesses.append(
            Guess(what, keys, lambda case: lesson(self.runner(case)), is_exhaustible)
        )

    def _surely_known(self, nodes: list[Node]) -> Formula:
        """A guess is known if all that it reads is, unless some arithmetic in it can fail."""
        base, names = self.base, {name for node in nodes for name in names_in(node)}
        for relation in ancestry(base, names & base.relation.keys()) & base.relation.keys():
            nodes = nodes + base.nodes_of(relation)
            names |= set(base.reads[relation])
        parts = (x for node in nodes for x in walk(node) if isinstance(x, Operation | Aggregate))
        if any((x.operator if type(x) is Operation else x.function) in _MAY_FAIL for x in parts):  # type: ignore[union-attr]
            return self.space.flag()
        read = every(self.value(name).known for name in sorted(names & base.attribute.keys()))
        return some([read, self.space.flag()])
