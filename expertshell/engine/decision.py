"""How the rules for one attribute give it a value, under the policies `priority` and `order`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from expertshell.engine import estimates
from expertshell.engine.evaluation import Evaluator, Test
from expertshell.engine.index import RuleIndex, bit_set, bits
from expertshell.engine.joins import Join
from expertshell.engine.memory import CONFLICT, UNDECIDED, Memory, Outcome, Status
from expertshell.model.bindings import is_relational, outer_variables
from expertshell.model.conditions import ALWAYS, Constant, all_of, names_in
from expertshell.model.domains import Number
from expertshell.model.errors import InputError
from expertshell.model.rules import Assignment, Attribute, Policy, Rule
from expertshell.model.values import Value

type _Verdict = tuple[int, Outcome, Value | None]
type Conclude = Callable[[Memory], set[Value | None]]


class Decision:
    """A set of rules is an integer whose bit i is `rules[i]`; the higher the bit, the stronger."""

    def __init__(self, evaluator: Evaluator, attribute: Attribute, rules: Sequence[Rule]) -> None:
        self.attribute = attribute
        self.name = attribute.name
        self.base = evaluator.base
        self._evaluator = evaluator
        if evaluator.base.is_yes_no_fact(self.name) and not any(x.is_default for x in rules):
            rules = [*rules, Rule(ALWAYS, Assignment(self.name, Constant(False)))]
        self.rules = sorted(rules, key=lambda rule: (self.rank(rule), -rule.number))
        self.floors: list[int] = []  # for each rule, the position of the lowest rule of its rank
        for _, peers in groupby(self.rules, self.rank):
            self.floors += [len(self.floors)] * len(list(peers))

        self.index = RuleIndex(evaluator.base, [rule.condition for rule in self.rules])
        self.remainders = {x: all_of(tests) for x, tests in self.index.remainders.items()}
        self._tests: dict[int, Test] = {}  # each is compiled when a case first gets that far
        self._unindexed = bit_set(self.remainders)
        self.unsupported = bit_set(x for x, rule in enumerate(self.rules) if not rule.support)
        self._computed: dict[int, Conclude] = {}
        concluding: dict[Value, list[int]] = defaultdict(list)
        for position, rule in enumerate(self.rules):
            if isinstance(term := rule.terms[0], Constant):
                concluding[term.value].append(position)
            else:
                self._computed[position] = self._compile_conclusion(rule)
        self.concluding = {value: bit_set(rules) for value, rules in concluding.items()}
        self._verdicts: list[_Verdict | None] = [None] * (len(self.rules) + 1)

    @property
    def has_variables(self) -> bool:
        """Whether any rule matches facts or binds a variable."""
        terms = (self.rules[position].terms[0] for position in self._computed)
        return any(map(is_relational, [*self.remainders.values(), *terms]))

    def rank(self, rule: Rule) -> tuple[bool, float]:
        by_order = self.attribute.policy is Policy.ORDER
        return not rule.is_default, -rule.number if by_order else rule.priority

    def fire(self, memory: Memory) -> None:
        values = memory.values
        true, possible = self.index.match(values)
        if self._unindexed:
            true, possible = self._test_remainders(memory, true, possible)
        # Most often the strongest true rule has no rival left, and one AND shows it.
        top = true.bit_length()
        rivals, outcome, value = self._verdicts[top] or self._verdict(top - 1)
        if possible & rivals:
            outcome = self._settle(memory, true, possible)
            value = outcome.value if outcome.status is Status.DECIDED else None
        memory.outcomes[self.name] = outcome
        values[self.name] = value

    def decide(self, memory: Memory) -> Outcome:
        """The outcome that `fire` would enter."""
        return self._settle(memory, *self.match(memory))

    def match(self, memory: Memory) -> tuple[int, int]:
        """The rules that are true, and those that are not false."""
        return self._test_remainders(memory, *self.index.match(memory.values))

    def _test_remainders(self, memory: Memory, true: int, possible: int) -> tuple[int, int]:
        for position in bits(possible & self._unindexed):
            try:
                if position not in self._tests:
                    self._tests[position] = self._evaluator.test(self.remainders[position])
                truth = self._tests[position](memory, ())
            except InputError as error:
                raise error.at(self.rules[position].span) from None
            if not truth:
                true &= ~(1 << position)
                possible ^= (truth is False) << position
        return true, possible

    def in_play(self, memory: Memory) -> tuple[int, int]:
        """The true rules in play, and all that are: not false, and not outranked by a true one."""
        return self._drop_outranked(*self.match(memory))

    def alone(self, position: int) -> Outcome:
        """The outcome when this rule is true and has no rival; undecided if it computes a value."""
        return self._verdict(position)[1]

    def listed(self, rules: int) -> list[Rule]:
        return [self.rules[position] for position in bits(rules)]

    def values(self, rules: int, memory: Memory) -> set[Value | None]:
        """All that these rules conclude. None stands for a value that cannot be computed."""
        found: set[Value | None] = set()
        for position in bits(rules):
            if position in self._computed:
                found |= self._computed[position](memory)
            else:
                found.add(self.rules[position].terms[0].value)  # type: ignore[union-attr]
        return found

    def scores(self, memory: Memory, outcome: Outcome) -> dict[Value, float]:
        """Each class's share of the support of the rules in play."""
        if outcome.value is None:
            return {}
        _, in_play = self.in_play(memory)
        if in_play & self.unsupported or not estimates.classes(self.attribute.domain):
            return {outcome.value: 1.0} if outcome.status is Status.DECIDED else {}
        shares = estimates.shares(self.listed(in_play), self.attribute.domain)
        return shares or {outcome.value: 1.0}

    def wanting(self, _name: str, memory: Memory) -> Iterable[str]:
        outcome = self.decide(memory)
        if outcome.status in (Status.DECIDED, Status.CONFLICT):
            return ()
        return self.open_names(memory)

    def open_names(self, memory: Memory) -> Iterator[str]:
        """What the rules in play lack, in their conditions or in their conclusions."""
        in_play = self.in_play(memory)[1]
        yield from filter(memory.lacks, self.index.tested_by(in_play))
        for position in bits(in_play if self._computed else in_play & self._unindexed):
            rule = self.rules[position]
            if position in self.remainders:
                yield from self._evaluator.wanting(self.remainders[position], memory)
            if position in self._computed and None in self._computed[position](memory):
                names = rule.reads() if outer_variables(rule.terms) else names_in(rule.terms[0])
                yield from filter(memory.lacks, names)

    def _verdict(self, top: int) -> _Verdict:
        """The rules that could stop this one from deciding alone, and the outcome if none does."""
        rivals, outcome = self.index.everything, UNDECIDED
        if top >= 0 and isinstance(term := self.rules[top].terms[0], Constant):
            rivals = (rivals ^ self.concluding[term.value]) >> self.floors[top] << self.floors[top]
            outcome = self._decided(term.value, top)
        self._verdicts[top + 1] = verdict = rivals, outcome, outcome.value
        return verdict

    def _settle(self, memory: Memory, true: int, possible: int) -> Outcome:
        true, in_play = self._drop_outranked(true, possible)
        if true:
            top = true.bit_length() - 1
            firm = self.values(true, memory)
            is_unbeatable = self.floors[in_play.bit_length() - 1] == self.floors[top]
            if len(firm - {None}) > 1 and is_unbeatable:
                return CONFLICT
            if None not in firm and len(firm | self.values(in_play ^ true, memory)) == 1:
                return self._decided(firm.pop(), top)
        if in_play & self.unsupported or not in_play:
            return UNDECIDED
        rules, domain = self.listed(in_play), self.attribute.domain
        if isinstance(domain, Number):
            return Outcome(Status.ESTIMATED, estimates.mean(rules))
        value = estimates.likeliest(estimates.shares(rules, domain))
        return UNDECIDED if value is None else Outcome(Status.ESTIMATED, value)

    def _decided(self, value: Value | None, position: int) -> Outcome:
        rule = self.rules[position]
        return Outcome(Status.DECIDED, value, rule if rule.number else None)

    def _drop_outranked(self, true: int, possible: int) -> tuple[int, int]:
        floor = self.floors[true.bit_length() - 1] if true else 0
        return true >> floor << floor, possible >> floor << floor

    def _compile_conclusion(self, rule: Rule) -> Conclude:
        """With a variable in it, a conclusion has a value for each match."""
        variables = outer_variables(rule.terms)
        join = Join(self._evaluator, rule.condition if variables else ALWAYS, shared=variables)
        term = self._evaluator.term(rule.terms[0], join.scope)

        def conclude(memory: Memory) -> set[Value | None]:
            try:
                rows, is_complete = join.matches(memory)
                values = {within(self.attribute, term(memory, row)) for row in rows}
            except InputError as error:
                raise error.at(rule.span) from None
            return values if is_complete else values | {None}

        return conclude


class Formula:
    """An attribute that is computed rather than concluded."""

    def __init__(self, evaluator: Evaluator, attribute: Attribute) -> None:
        assert attribute.formula is not None
        self.attribute = attribute
        self.formula = attribute.formula
        self._evaluator = evaluator

    def fire(self, memory: Memory) -> None:
        attribute = self.attribute
        try:
            value = within(attribute, self._evaluator.evaluate(self.formula, memory))
        except InputError as error:
            raise error.at(attribute.span) from None
        memory.values[attribute.name] = value
        outcome = UNDECIDED if value is None else Outcome(Status.DECIDED, value)
        memory.outcomes[attribute.name] = outcome

    def scores(self, _memory: Memory, outcome: Outcome) -> dict[Value, float]:
        return {} if outcome.value is None else {outcome.value: 1.0}

    def wanting(self, _name: str, memory: Memory) -> Iterable[str]:
        return self._evaluator.wanting(self.formula, memory)


def within(attribute: Attribute, value: object) -> Value | None:
    """A computed value that lies outside the attribute's type is no value."""
    try:
        return attribute.domain.read(value)
    except InputError:
        return None
