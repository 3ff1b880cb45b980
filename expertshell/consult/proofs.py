"""How: the proof of a conclusion, down to the answers and the facts."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from expertshell.consult.explanation import Explanation, note, scores_text
from expertshell.consult.matching import Bindings, first_match, head_bindings
from expertshell.consult.summary import Findings
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.facts import Row
from expertshell.engine.joins import Join, Search
from expertshell.engine.memory import Status, Truth
from expertshell.engine.voting import Election
from expertshell.language.printer import Printer, fact_text, support_text
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    WILDCARD,
    Aggregate,
    And,
    AtLeast,
    Condition,
    Expression,
    Node,
    Not,
    Operation,
    Or,
    Pattern,
    children,
    conjuncts,
    names_in,
    substitute,
    walk,
)
from expertshell.model.names import counted
from expertshell.model.rules import Rule
from expertshell.model.values import show

SHOWN = 8  # rules or facts in one list; the rest are counted
_NESTED = 10  # conclusions within one another; the next is continued below


class Prover:
    """Builds one explanation. What it has explained once, it only refers to afterwards."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.memory = findings.memory
        self.base = findings.program.base
        self.evaluator = findings.program.evaluator
        self.printer = Printer(self.base)
        self._seen: dict[Hashable, str] = {}
        self._later: deque[Callable[[], Explanation]] = deque()
        self._depth = 0
        self._before: tuple[int, int] | None = None

    def finish(self, root: Explanation) -> Explanation:
        continued = []
        while self._later:
            continued.append(self._later.popleft()())
        return replace(root, continued=tuple(continued))

    def attribute(self, name: str) -> Explanation:
        if name in self.base.inputs:
            return self._answer(name)
        return self.once(name, self.claim(name), lambda: self._grounds(name))

    def claim(self, name: str) -> Explanation:
        status, value, _ = self.findings.outcome(name)
        scores = self.findings.scores_of(name) or None
        text = self.findings.summary(name)
        return Explanation("conclusion", text, name=name, value=value, status=status, scores=scores)

    def once(
        self, key: Hashable, claim: Explanation, grounds: Callable[[], Iterable[Explanation]]
    ) -> Explanation:
        """The claim with its grounds, or with a pointer to where they stand."""

        def whole() -> Explanation:
            self._seen[key] = "above"
            self._depth += 1
            explained = replace(claim, children=tuple(grounds()))
            self._depth -= 1
            return explained

        if key not in self._seen:
            if self._depth < _NESTED:
                return whole()
            self._seen[key] = "below"
            self._later.append(whole)
        return replace(claim, text=f"{claim.text}, see {self._seen[key]}")

    def relation(self, name: str) -> Explanation:
        rows = self.memory.relations[name].certain.origins
        facts = some(list(rows), lambda row: self.fact(name, row), "fact")
        return Explanation("conclusion", f"{name}: {counted(len(rows), 'fact')}", facts, name)

    def fact(self, relation: str, row: Row) -> Explanation:
        text = fact_text(relation, row)
        claim = Explanation("fact", text, name=relation, value=row)
        origin = self.memory.relations[relation].certain.origins[row]
        if (rule := origin.rule) is None:
            how = "stated" if origin.span else "supplied"
            return replace(claim, text=f"{text}, {how}", source=origin.span)

        def grounds() -> list[Explanation]:
            # Only older facts may prove this one, or the proof could go round in a circle.
            outer, self._before = self._before, origin.time
            known = head_bindings(rule, row) or {}
            bindings = first_match(self.findings, rule.condition, known, origin.time, (rule, row))
            proof = self.rule(rule, self.tests(rule.condition, bindings))
            self._before = outer
            return [proof]

        return self.once((relation, row), claim, grounds)

    def rule(
        self, rule: Rule, grounds: Iterable[Explanation] = (), remark: str = ""
    ) -> Explanation:
        text = self.printer.rule(rule) + (f" {support_text(rule.support)}" if rule.support else "")
        return Explanation(
            "rule",
            text + (f"  [{remark}]" if remark else ""),
            tuple(grounds),
            rule=rule.label,
            source=rule.span,
            because=rule.because or None,
        )

    def applied(self, rule: Rule, remark: str = "") -> Explanation:
        """A rule over each of its tests, and over what its conclusion is computed from."""
        bindings = first_match(self.findings, rule.condition, {})
        terms = [substitute(term, bindings or {}) for term in rule.terms]
        inputs = [x for term in terms if not outer_variables([term]) for x in self.sources(term)]
        return self.rule(rule, [*self.tests(rule.condition, bindings), *inputs], remark)

    def refuted(self, rule: Rule) -> Explanation:
        """A rule over the first test that it fails."""
        parts = [rule.condition] if outer_variables([rule.condition]) else conjuncts(rule.condition)
        failed = (part for part in parts if self.truth(part) is False)
        return self.rule(rule, map(self.test, islice(failed, 1)), "does not apply")

    def tests(self, condition: Condition, bindings: Bindings | None) -> list[Explanation]:
        if bindings is None and outer_variables([condition]):
            return [self.test(condition)]
        return [self.test(part) for part in conjuncts(substitute(condition, bindings or {}))]

    def truth(self, condition: Condition) -> Truth:
        return self.evaluator.test(condition)(self.memory, ())

    def test(self, condition: Condition) -> Explanation:
        truth, text = self.truth(condition), self.printer.condition(condition)
        grounds: list[Explanation]
        if truth and isinstance(condition, Pattern):
            return self._matching_fact(condition)
        if truth and outer_variables([condition]) and not isinstance(condition, Or):
            grounds = self.tests(condition, first_match(self.findings, condition, {}, self._before))
        elif truth and isinstance(condition, Or):
            parts = condition.parts
            held = (x for x in parts if first_match(self.findings, x, {}, self._before) is not None)
            grounds = [self.test(next(held))]
        elif isinstance(condition, And | Or | AtLeast) and not outer_variables([condition]):
            grounds = list(map(self.test, condition.parts))
        elif isinstance(condition, Not) and isinstance(condition.part, And | Or | AtLeast):
            grounds = [self.test(condition.part)]
        elif truth is False and isinstance(condition, Not) and isinstance(condition.part, Pattern):
            grounds = [self._matching_fact(condition.part)]
        else:
            grounds = self.sources(condition)
        return Explanation("test", text, tuple(grounds), holds=truth)

    def sources(self, node: Node) -> list[Explanation]:
        """The attributes that a node reads, what it counts, and arithmetic that has no value."""
        found = [self.attribute(name) for name in names_in(node) if name in self.base.attribute]
        for name in names_in(node):
            if name in self.base.relation and self.memory.lacks(name):
                found.append(note(f"{name} may have more facts: {self.findings.reason(name)}"))
        if not outer_variables([node]):
            found += self._computations(node)
        return found

    def _computations(self, node: Node) -> Iterable[Explanation]:
        if isinstance(node, Aggregate):
            yield self._aggregate(node)
        elif isinstance(node, Operation) and self._is_undefined(node):
            operands = " and ".join(show(self._value(operand)) for operand in node.operands)
            cause = "division by zero" if node.operator in ("/", "mod") else f"from {operands}"
            yield note(f"{self.printer.expression(node)} has no value: {cause}")
        elif not isinstance(node, Not) or not outer_variables([node.part]):
            for child in children(node):
                yield from self._computations(child)

    def _is_undefined(self, operation: Operation) -> bool:
        return self._value(operation) is None and None not in map(self._value, operation.operands)

    def _value(self, expression: Expression) -> Any:
        return self.evaluator.term(expression)(self.memory, ())

    def _aggregate(self, aggregate: Aggregate) -> Explanation:
        join = Join(self.evaluator, aggregate.condition)
        rows, _ = join.matches(self.memory)

        def match(row: Row) -> Explanation:
            bindings = {x: value for x, value in zip(join.scope, row, strict=True) if x}
            return self.test(substitute(aggregate.condition, bindings))

        value = self._value(aggregate)
        text = f"{self.printer.expression(aggregate)} = {show(value)}"
        if WILDCARD in walk(aggregate.condition):
            return Explanation("formula", f"{text}, over {counted(len(rows), 'fact')}", value=value)
        return Explanation("formula", text, some(rows, match, "fact"), value=value)

    def _matching_fact(self, pattern: Pattern) -> Explanation:
        rows = Join(self.evaluator, pattern).rows(Search(self.memory, before=self._before))
        return self.fact(pattern.relation, next(iter(rows))[-len(pattern.terms) :])

    def _answer(self, name: str) -> Explanation:
        memory, value = self.memory, self.memory.values.get(name)
        if name in memory.weights:
            text = f"{name} = {scores_text(memory.weights[name])}, which only CF rules weigh"
            return Explanation("answer", text, name=name, scores=memory.weights[name])
        if value is None:
            text = f"{name} is not {'answered yet' if name in memory.pending else 'known'}"
        else:
            text = f"{name} = {show(value)}, answered"
        return Explanation("answer", text, name=name, value=value)

    def _grounds(self, name: str) -> Iterable[Explanation]:
        match self.findings.program.step_for[name]:
            case Formula() as step:
                return [self._formula(step)]
            case Certainty() as step:
                return self._evidence(step)
            case Election() as step:
                return self._ballots(step)
            case Decision() as step:
                return self._decision(step)
        raise AssertionError(name)

    def _formula(self, step: Formula) -> Explanation:
        formula, attribute = step.formula, step.attribute
        if isinstance(formula, Expression):
            grounds = self.sources(formula)
            if self.memory.lacks(attribute.name) and (value := self._value(formula)) is not None:
                grounds.append(note(f"this gives {show(value)}, which is not {attribute.domain}"))
        else:
            grounds = self.tests(formula, first_match(self.findings, formula, {}))
        text = f"computed as {self.printer.formula(attribute)}"
        return Explanation("formula", text, tuple(grounds), source=attribute.span)

    def _decision(self, step: Decision) -> list[Explanation]:
        """The rules that count, then why the stronger ones that disagree do not."""
        true, in_play = step.in_play(self.memory)
        outcome = step.decide(self.memory)
        is_settled = outcome.status in (Status.DECIDED, Status.CONFLICT)
        counting = [rule for rule in step.listed(true if is_settled else in_play) if rule.number]
        beaten = step.index.everything & ~in_play if not in_play else 0
        if outcome.status is Status.DECIDED:
            # Rules of one rank are alternatives, and need no mention; stronger ones are exceptions.
            top = true.bit_length() - 1
            stronger = sum(1 << x for x, floor in enumerate(step.floors) if floor > top)
            beaten = stronger & ~step.concluding.get(outcome.value, 0)  # type: ignore[arg-type]
        refuted = some(step.listed(beaten), self.refuted, "rule")
        return [*some(counting, self.applied, "rule"), *refuted]

    def _evidence(self, step: Certainty) -> list[Explanation]:
        grounds = []
        for rule, _, premise, gives in (evidence := list(step.evidence(self.memory))):
            remark = f"premise {premise.now:.4g}, gives {gives.now:.4g}" if gives.now else "open"
            parts = [self._weighed(step, part) for part in conjuncts(rule.condition)]
            is_crisp = outer_variables([rule.condition])
            grounds.append(
                self.applied(rule, remark) if is_crisp else self.rule(rule, parts, remark)
            )
        return grounds if evidence else [*some(step.rules, self.refuted, "rule")]

    def _weighed(self, step: Certainty, condition: Condition) -> Explanation:
        belief, test = step.belief(condition, self.memory), self.test(condition)
        if abs(belief.now) == 1 or (belief.now == 0 and belief.low < belief.high):
            return replace(test, holds=belief.now == 1 if belief.now else None)
        text = f"{test.text}, CF {belief.now:.4g}"
        return replace(test, text=text, value=belief.now, holds=belief.now > THRESHOLD)

    def _ballots(self, step: Election) -> Iterable[Explanation]:
        for ballot in step.ballots(self.memory):
            voter, (status, value, _) = ballot.voter, ballot.outcome
            says = scores_text(ballot.shares, 3) if step.by_shares else show(value)
            text = f"voter {voter.name}" + (
                f", weight {voter.weight:g}" if voter.weight != 1 else ""
            )
            text += f": {says} ({status})" if value is not None else f": no vote ({status})"
            true, in_play = ballot.decision.in_play(self.memory)
            rules = ballot.decision.listed(in_play if ballot.is_open else true)
            grounds = some(rules, self.applied, "rule", shown=3)
            yield Explanation(
                "voter", text, grounds, voter.name, value, status, ballot.shares or None
            )


def some(
    items: Sequence[Any], explain: Callable[[Any], Explanation], noun: str, shown: int = SHOWN
) -> tuple[Explanation, ...]:
    shown = shown if len(items) > shown + 1 else len(items)
    rest = [note(f"and {counted(len(items) - shown, f'more {noun}')}")] if items[shown:] else []
    return (*map(explain, items[:shown]), *rest)
