"""From a base to its tables, refusing what they could not answer as the shell does.

The tables give every value that rules decide, and no estimate. A vote they count only if no voter
is open. That is the shell's answer to every complete case, unless something derived can be unknown
even there and an estimate or a vote turns on it: those bases are refused.
"""

from expertshell.export.firsthit.arithmetic import Arithmetic
from expertshell.export.firsthit.decisions import Claim, Decisions
from expertshell.export.firsthit.logic import negation
from expertshell.export.firsthit.steps import Field, Names, Plan, Row, Step, carried, kind_of
from expertshell.export.firsthit.voting import Election
from expertshell.export.firsthit.wording import Wording, closed_values
from expertshell.export.refusal import refusal
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    Aggregate,
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Node,
    Operation,
    Pattern,
    Reference,
    Variable,
    walk,
)
from expertshell.model.dependencies import ancestry, strata
from expertshell.model.domains import Anything, Choice, Date, Number, Text
from expertshell.model.errors import ExportError
from expertshell.model.rules import Attribute, Policy, Role, Rule

_ELSEWHERE = "Export to sql or python instead."


def plan_of(base: RuleBase, target: str, screens: bool = False) -> Plan:
    """With `screens`, a choice that is not on its list is first made unknown."""
    needed = ancestry(base, base.goals)
    _check_constructs(base, needed, target)
    inputs = [attribute for name, attribute in base.inputs.items() if name in needed]
    if not inputs:
        raise ExportError(f"{target} cannot express a base whose goals depend on no input")
    plan = Plan(inputs, base.goals, Names(base.attribute))
    plan.fields |= {x.name: Field(x.name, kind_of(x.domain), x.name) for x in inputs}
    arithmetic = Arithmetic(base, plan, target)
    for attribute in inputs if screens else ():
        _screen(attribute, arithmetic)
    planner = _Planner(arithmetic)
    for name, *_ in strata(base):
        if name in needed and name not in base.inputs:
            planner.derive(base.attribute[name])
    return plan


def _check_constructs(base: RuleBase, needed: set[str], target: str) -> None:
    attributes = [attribute for attribute in base.attributes if attribute.name in needed]
    parts: list[tuple[Rule | Attribute, Node]] = [(x, x.formula) for x in attributes if x.formula]
    for rule in base.rules:
        if rule.target in needed:
            pattern = [rule.conclusion] if isinstance(rule.conclusion, Pattern) else rule.terms
            parts += [(rule, node) for node in (rule.condition, *pattern)]
    for where, root in parts:
        for node in walk(root):
            if isinstance(node, Pattern | Aggregate | Variable):
                construct = "a variable" if isinstance(node, Variable) else "a relation"
                raise refusal(target, construct, where, "Export to clips instead.")
    for name in needed & base.relation.keys():
        raise ExportError(
            f"{target} cannot express a relation ({name})", "", base.relation[name].span
        )
    for attribute in attributes:
        if attribute.policy is Policy.CERTAINTY:
            where = next(iter(base.rules_for[attribute.name]), attribute)
            raise refusal(target, "certainty factors", where)
        if isinstance(attribute.domain, Anything):
            raise refusal(target, "the type any", attribute, "Declare it a number, a date or text.")


def _screen(attribute: Attribute, arithmetic: Arithmetic) -> None:
    name, kind = attribute.name, kind_of(attribute.domain)
    if isinstance(attribute.domain, Choice) and (values := closed_values(attribute.domain)):
        arithmetic.where = attribute
        is_listed = Membership(Reference(name), tuple(carried(value, kind) for value in values))
        case = is_listed, Reference(name)
        arithmetic.stand_ins[name] = arithmetic.table(f"listed {name}", kind, name, case)


class _Planner:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.base, self.plan = arithmetic, arithmetic.base, arithmetic.plan
        self.wording = Wording(arithmetic)
        self.decisions = Decisions(self.wording)
        self.partial: set[str] = set()  # what may be unknown though every input is known
        self.withheld: set[str] = set()  # what may be unknown here though the shell knows it

    def derive(self, attribute: Attribute) -> None:
        name, rules = attribute.name, self.base.rules_for[attribute.name]
        self.arithmetic.where = attribute
        self._check_knowledge(attribute)
        if attribute.formula:
            is_total = self._formula(attribute, attribute.formula)
        elif rules and attribute.policy in (Policy.VOTE, Policy.MEAN):
            self._check_totality(rules, attribute, "a voter that may be open")
            election = Election(self.decisions, attribute)
            election.write()
            is_total = any(self._is_total(claims, attribute) for _, claims in election.voters)
            self.withheld.add(name)
        else:
            if attribute.role is Role.GOAL:
                self._check_totality([x for x in rules if x.support], attribute, "an estimate")
            claims = self.decisions.claims(attribute, rules)
            self.decisions.write(attribute, claims)
            is_total = self._is_total(claims, attribute)
        if not is_total:
            self.partial.add(name)

    def _formula(self, attribute: Attribute, node: Node) -> bool:
        if isinstance(node, Condition):
            condition = self.wording.condition(node)
            rows = [Row(condition, (Constant(True),)), Row(negation(condition), (Constant(False),))]
        else:
            is_within, value = self.wording.conclusion(node, attribute)
            rows = [Row(is_within, (value,))]
        output = Field(attribute.name, kind_of(attribute.domain), attribute.name)
        self.plan.add(Step(attribute.name, (output,), tuple(rows), attribute))
        return not self._weakness(node) and (
            isinstance(node, Condition) or self._fits(node, attribute)
        )

    def _check_knowledge(self, attribute: Attribute) -> None:
        if self.withheld.isdisjoint(self.base.reads[attribute.name]):
            return
        self.withheld.add(attribute.name)
        rules = self.base.rules_for[attribute.name]
        owners = [(x, x.condition) for x in rules] or [(attribute, attribute.formula)]  # type: ignore[list-item]
        for where, root in owners:
            if any(isinstance(x, Known) and x.name in self.withheld for x in walk(root)):
                construct = "IS KNOWN or IS UNKNOWN of what depends on a vote"
                raise refusal(self.arithmetic.target, construct, where, _ELSEWHERE)

    def _check_totality(self, rules: list[Rule], attribute: Attribute, construct: str) -> None:
        for rule in rules:
            if cause := self._rule_weakness(rule, attribute):
                construct += (
                    f" for want of {cause}, which may be unknown though every input is known"
                )
                raise refusal(self.arithmetic.target, construct, rule, _ELSEWHERE)

    def _is_total(self, claims: list[Claim], attribute: Attribute) -> bool:
        return (
            any(claim.rule.is_default for claim in claims)
            and not any(self._rule_weakness(claim.rule, attribute) for claim in claims)
            and not self.decisions.may_conflict(claims)
        )

    def _rule_weakness(self, rule: Rule, attribute: Attribute) -> str:
        misfit = "" if self._fits(rule.terms[0], attribute) else "a value within its type"
        return self._weakness(rule.condition) or self._weakness(rule.terms[0]) or misfit

    def _weakness(self, root: Node) -> str:
        """What could leave this unknown in a complete case, short of an overflow."""
        for node in walk(root):
            match node:
                case Reference(name) if name in self.partial:
                    return name
                case Operation("/", (_, divisor)) if not self._is_never_zero(divisor):
                    return "a quotient"
                case Operation("sqrt"):
                    return "a root"
                case Operation("^", (_, exponent)) if exponent not in map(Constant, (2, 3)):
                    return "a power"
        return ""

    def _is_never_zero(self, node: Expression) -> bool:
        if isinstance(node, Constant):
            return node.value != 0
        domain = self.base.attribute[node.name].domain if isinstance(node, Reference) else None
        return isinstance(domain, Number) and not domain.low <= 0 <= domain.high

    def _fits(self, node: Expression, attribute: Attribute) -> bool:
        """Whether all its values are sure to lie within the attribute's type."""
        source = self.base.attribute[node.name].domain if isinstance(node, Reference) else None
        return isinstance(node, Constant) or attribute.domain in (Number(), Date(), Text(), source)
