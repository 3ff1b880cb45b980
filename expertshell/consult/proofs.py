"""How: the proof of a conclusion, down to the answers and the facts."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from expertshell.consult.explanation import Explanation, note, scores_text, some
from expertshell.consult.figures import figures
from expertshell.consult.grounds import grounds_of
from expertshell.consult.matching import Bindings, first_match, head_bindings, nearest_match
from expertshell.consult.summary import Findings
from expertshell.engine.certainty import THRESHOLD, Certainty
from expertshell.engine.facts import Row
from expertshell.engine.joins import Join, Search
from expertshell.engine.memory import Status, Truth
from expertshell.language.printer import Printer, fact_text, support_text
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    And,
    AtLeast,
    Condition,
    Known,
    Node,
    Not,
    Or,
    Pattern,
    conjuncts,
    names_in,
    substitute,
)
from expertshell.model.names import counted
from expertshell.model.rules import Rule
from expertshell.model.values import show

_NESTED = 10  # conclusions within one another; the next is continued below


class Prover:
    """Builds one explanation. What it has explained once, it only refers to afterwards.

    So each part must be built in the order in which it is shown.
    """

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
        claim = self.claim(name)
        # That it waits on its inputs is all there is to say of what no answer has touched.
        if self._depth and claim.status == Status.UNDECIDED and self._is_untouched(name):
            return claim
        return self.once(name, claim, lambda: grounds_of(self, name))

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
            proof = self._instance(rule, bindings or {}, conjuncts(rule.condition))
            self._before = outer
            return [proof]

        return self.once((relation, row), claim, grounds)

    def rule(
        self, rule: Rule, grounds: Iterable[Explanation] = (), remark: str = ""
    ) -> Explanation:
        text = self.printer.rule(rule) + (f" {support_text(rule.support)}" if rule.support else "")
        remarks = [f"priority {show(rule.priority)}"] * bool(rule.priority) + [remark] * bool(
            remark
        )
        return Explanation(
            "rule",
            text + (f"  [{'; '.join(remarks)}]" if remarks else ""),
            tuple(grounds),
            rule=rule.label,
            source=rule.span,
            because=rule.because or None,
        )

    def applied(self, rule: Rule, remark: str = "") -> Explanation:
        """A rule over each of its tests, and over what its conclusion is computed from."""
        bindings, parts, _ = nearest_match(self.findings, rule.condition, {})
        return self._instance(rule, bindings, parts, remark)

    def refuted(self, rule: Rule) -> Explanation:
        """A rule over the first test that it fails."""
        if outer_variables([rule.condition]):
            return self.applied(rule, "does not apply")
        weigher = self.weigher(rule)
        failed = (x for x in conjuncts(rule.condition) if self.truth(x, weigher) is False)
        return self.rule(rule, (self.test(x, weigher) for x in islice(failed, 1)), "does not apply")

    def tests(self, condition: Condition) -> list[Explanation]:
        bindings, parts, _ = nearest_match(self.findings, condition, {}, self._before)
        return [self.test(substitute(part, bindings)) for part in parts]

    def weigher(self, rule: Rule) -> Certainty | None:
        """What gives this rule's tests their certainty, if they have one."""
        step = self.findings.program.step_for[rule.target]
        return (
            step if isinstance(step, Certainty) and not outer_variables([rule.condition]) else None
        )

    def truth(self, condition: Condition, weigher: Certainty | None = None) -> Truth:
        if weigher is None:
            return self.evaluator.test(condition)(self.memory, ())
        belief = weigher.belief(condition, self.memory)
        return True if belief.now > THRESHOLD else None if belief.high > THRESHOLD else False

    def test(self, condition: Condition, weigher: Certainty | None = None) -> Explanation:
        truth, text = self.truth(condition, weigher), self.printer.condition(condition)
        if truth and isinstance(condition, Pattern):
            return self._matching_fact(condition)
        grounds = tuple(self._below(condition, truth, weigher))
        factor = weigher.belief(condition, self.memory).now if weigher else 0
        if factor in (-1, 0, 1):
            return Explanation("test", text, grounds, holds=truth)
        return Explanation("test", f"{text}, CF {factor:.4g}", grounds, value=factor, holds=truth)

    def sources(self, node: Node) -> list[Explanation]:
        """The attributes that a node reads, and the figures that it works out from them."""
        found = [] if outer_variables([node]) else list(figures(self, node))
        for name in names_in(node):
            if name in self.base.attribute:
                found.append(self.attribute(name))
            elif self.memory.lacks(name):
                found.append(note(f"{name} may have more facts: {self.findings.reason(name)}"))
        return found

    def _instance(
        self, rule: Rule, bindings: Bindings, parts: Sequence[Condition], remark: str = ""
    ) -> Explanation:
        grounds = [self.test(substitute(part, bindings), self.weigher(rule)) for part in parts]
        for term in rule.terms:
            if not outer_variables([computed := substitute(term, bindings)]):
                grounds += self.sources(computed)
        return self.rule(rule, grounds, remark)

    def _below(self, test: Condition, truth: Truth, weigher: Certainty | None) -> list[Explanation]:
        match test:
            case Or(parts) if truth and not weigher:
                held = (
                    x for x in parts if first_match(self.findings, x, {}, self._before) is not None
                )
                return [self.test(next(held))]
            case And() if outer_variables([test]):
                return self.tests(test) if truth else []
            case And(parts) | Or(parts) | AtLeast(_, parts):
                return [self.test(part, weigher) for part in parts]
            case Not(And() | Or() | AtLeast() as part):
                return [self.test(part, weigher)]
            case Not(Pattern() as pattern) if truth is False:
                return [self._matching_fact(pattern)]
        is_crisp = not weigher and not isinstance(test, Known)
        weighted = [x for x in names_in(test) if x in self.memory.weights] if is_crisp else []
        remarks = [note(f"only rules with certainty factors weigh {name}") for name in weighted]
        return [*self.sources(test), *remarks]

    def _matching_fact(self, pattern: Pattern) -> Explanation:
        rows = Join(self.evaluator, pattern).rows(Search(self.memory, before=self._before))
        return self.fact(pattern.relation, next(iter(rows))[-len(pattern.terms) :])

    def _is_untouched(self, name: str) -> bool:
        """Whether inputs are missing, and none that it reads has a value."""
        reads = self.base.reads[name]
        is_unweighed = not self.findings.scores_of(name)
        return (
            is_unweighed
            and all(map(self.memory.lacks, reads))
            and bool(self.findings.missing_for(name))
        )

    def _answer(self, name: str) -> Explanation:
        memory, value = self.memory, self.memory.values.get(name)
        if name in memory.weights:
            text = f"{name} = {scores_text(memory.weights[name])}, answered"
            return Explanation("answer", text, name=name, scores=memory.weights[name])
        if value is None:
            text = f"{name} is not {'answered yet' if name in memory.pending else 'known'}"
        else:
            text = f"{name} = {show(value)}, answered"
        return Explanation("answer", text, name=name, value=value)
