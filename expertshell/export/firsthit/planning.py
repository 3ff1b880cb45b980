"""From a base to its tables, refusing what they could not answer as the shell does.

The tables give every value that rules decide. They estimate only a goal that may be open though
every input is known, and may withhold a vote if an input is unknown.
"""

from expertshell.export.firsthit.arithmetic import Arithmetic
from expertshell.export.firsthit.ballots import Ballots
from expertshell.export.firsthit.decisions import Claim, Decisions
from expertshell.export.firsthit.estimating import Estimate
from expertshell.export.firsthit.logic import negation
from expertshell.export.firsthit.steps import Field, Names, Plan, Row, Step, carried, kind_of
from expertshell.export.firsthit.totality import Totality
from expertshell.export.firsthit.voting import Count
from expertshell.export.firsthit.wording import Wording
from expertshell.export.refusal import parts_of, refusal, refuse_relations
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    Condition,
    Constant,
    Expression,
    Known,
    Membership,
    Node,
    Reference,
    walk,
)
from expertshell.model.dependencies import ancestry, strata
from expertshell.model.domains import Anything, Choice, Date, Text, Unlisted
from expertshell.model.errors import ExportError
from expertshell.model.rules import Attribute, Policy, Role, Rule

_ELSEWHERE = "Export to sql or python instead."


def plan_of(base: RuleBase, target: str, checks_lists: bool) -> Plan:
    """`checks_lists` says whether the target itself stops a value that a closed list lacks."""
    needed = ancestry(base, base.goals)
    _check_constructs(base, needed, target)
    inputs = [attribute for name, attribute in base.inputs.items() if name in needed]
    if not inputs:
        if not base.goals:
            raise ExportError("these rules have no goal to export", "Declare one with GOAL.")
        raise refusal(
            target, "a goal that depends on no input", base.attribute[base.goals[0]], _ELSEWHERE
        )
    plan = Plan(inputs, base.goals, Names(base.attribute))
    plan.fields |= {x.name: Field(x.name, kind_of(x.domain), x.name) for x in inputs}
    planner = _Planner(Arithmetic(base, plan, target))
    for attribute in inputs:
        planner.screen(attribute, checks_lists)
    for name, *_ in strata(base):
        if name in needed and name not in base.inputs:
            planner.derive(base.attribute[name])
    return plan


def _check_constructs(base: RuleBase, needed: set[str], target: str) -> None:
    refuse_relations(base, needed, target)
    for attribute in (x for x in base.attributes if x.name in needed):
        if attribute.policy is Policy.CERTAINTY:
            where = next(iter(base.rules_for[attribute.name]), attribute)
            raise refusal(target, "certainty factors", where)
        if isinstance(attribute.domain, Anything):
            raise refusal(target, "the type any", attribute, "Declare it a number, a date or text.")


def _telling_inputs(base: RuleBase) -> set[str]:
    """Those for which an unknown may change an answer, where for others it only withholds one."""
    supported = [rule for rule in base.rules if rule.support]
    is_chained = any(name not in base.inputs for rule in supported for name in rule.reads())
    if is_chained or Totality(base).of_rules(supported):  # the tables may estimate
        return set(base.inputs)
    roots = (root for _, root in parts_of(base.attributes, base.rules))
    return ancestry(base, {x.name for root in roots for x in walk(root) if isinstance(x, Known)})


class _Planner:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.base, self.plan = arithmetic, arithmetic.base, arithmetic.plan
        self.wording = Wording(arithmetic)
        self.decisions = Decisions(self.wording)
        self.totality = Totality(self.base)
        self.withheld: set[str] = set()  # what may be unknown here though the shell knows it
        self.watched = ancestry(self.base, self.base.tested_for_knowledge)
        self.telling = _telling_inputs(self.base)

    def screen(self, attribute: Attribute, checks_lists: bool) -> None:
        """Keep a gap, or another spelling of a listed value, from passing for some other value."""
        if not isinstance(domain := attribute.domain, Choice):
            return
        name, kind, given = attribute.name, kind_of(domain), Reference(attribute.name)
        values = tuple(carried(value, kind) for value in domain.values)
        cases: list[tuple[Condition, Expression]] = [(Membership(given, values), given)]
        is_telling = domain.unlisted is Unlisted.UNKNOWN and name in self.telling
        is_open = domain.unlisted is Unlisted.OTHER
        if kind == "string" and (is_open or is_telling):
            cases += self.wording.spelling.other_spellings(name, tuple(map(str, values)), is_open)
        elif is_open or checks_lists:
            return
        listed = self.arithmetic.table(f"listed {name}", kind, name, *cases)
        self.arithmetic.stand_ins[name] = listed
        self.plan.screened.add(name)

    def derive(self, attribute: Attribute) -> None:
        self.arithmetic.where = attribute
        rules = self.base.rules_for[attribute.name]
        if not self.withheld.isdisjoint(self.base.reads[attribute.name]):
            self._check_knowledge(attribute, rules)
            self.withheld.add(attribute.name)
        if attribute.formula:
            is_total = self._formula(attribute, attribute.formula)
        elif rules and attribute.policy in (Policy.VOTE, Policy.MEAN):
            is_total = self._election(attribute, rules)
        else:
            is_total = self._decision(attribute, rules)
        if not is_total:
            self.totality.partial.add(attribute.name)
        if attribute.name in self.base.goals:
            self.wording.spelling.guard(attribute.name)

    def _formula(self, attribute: Attribute, node: Node) -> bool:
        """Write it, and say whether it has a value in every complete case."""
        if isinstance(node, Condition):
            condition = self.wording.condition(node)
            rows = [Row(condition, (Constant(True),)), Row(negation(condition), (Constant(False),))]
        else:
            is_within, value = self.wording.conclusion(node, attribute)
            rows = [Row(is_within, (value,))]
        output = Field(attribute.name, kind_of(attribute.domain), attribute.name)
        self.plan.add(Step(attribute.name, (output,), tuple(rows)))
        return not self.totality.of_value(node, attribute)

    def _decision(self, attribute: Attribute, rules: list[Rule]) -> bool:
        """Write it, and say whether it is decided in every complete case."""
        claims = self.decisions.claims(attribute, rules)
        is_estimable = attribute.role is Role.GOAL and not isinstance(attribute.domain, Date | Text)
        if is_estimable and self.totality.of_rules(rule for rule in rules if rule.support):
            self._check_conflicts(attribute, claims)
            if attribute.name in self.withheld:
                construct = "an estimate that depends on a vote"
                raise refusal(self.arithmetic.target, construct, attribute, _ELSEWHERE)
            Estimate(self.decisions, attribute, claims).write()
        else:
            self.decisions.write(attribute.name, attribute, claims)
        return self._always_decides(claims)

    def _election(self, attribute: Attribute, rules: list[Rule]) -> bool:
        """Write it, and say whether it has a value in every complete case."""
        own: dict[str, list[Rule]] = {}
        for rule in rules:
            own.setdefault(rule.voter, []).append(rule)
        form, ballots, has_vote = Ballots(self.decisions, attribute), [], False
        for voter in (voter for voter in self.base.voters if voter.name in own):
            claims = self.decisions.claims(attribute, own[voter.name])
            has_vote = has_vote or self._always_decides(claims)
            can_be_exact = form.classes and not any(rule.support for rule in own[voter.name])
            must_be_exact = attribute.name in self.watched
            if self.totality.of_rules(own[voter.name]) or (can_be_exact and must_be_exact):
                self._check_open_voter(attribute, claims)
                ballots.append(form.wary(voter, claims))
            else:
                ballots.append(form.plain(voter, claims))
                self.withheld.add(attribute.name)
        Count(form, ballots).write()
        return has_vote and not self.totality.of_rules(rules)

    def _always_decides(self, claims: list[Claim]) -> bool:
        return (
            any(claim.rule.is_default for claim in claims)
            and not self.totality.of_rules(claim.rule for claim in claims)
            and not self.decisions.may_conflict(claims)
        )

    def _check_knowledge(self, attribute: Attribute, rules: list[Rule]) -> None:
        for where, root in parts_of([attribute], rules):
            if any(isinstance(x, Known) and x.name in self.withheld for x in walk(root)):
                construct = "IS KNOWN or IS UNKNOWN of what depends on a vote"
                raise refusal(self.arithmetic.target, construct, where, _ELSEWHERE)

    def _check_open_voter(self, attribute: Attribute, claims: list[Claim]) -> None:
        rules = [claim.rule for claim in claims]
        for rule in rules if any(rule.support for rule in rules) else ():
            if cause := self.totality.of_rule(rule):
                construct = (
                    f"a voter's estimate, which a complete case may need for want of {cause}"
                )
                raise refusal(self.arithmetic.target, construct, rule, _ELSEWHERE)
        self._check_conflicts(attribute, claims)

    def _check_conflicts(self, attribute: Attribute, claims: list[Claim]) -> None:
        """A conflict is found by comparing with the first true rule's value, so that must exist."""
        for claim in claims if self.decisions.may_conflict(claims) else ():
            if self.totality.of_value(claim.rule.terms[0], attribute):
                construct = "a possible conflict over a value that may be unknown"
                raise refusal(self.arithmetic.target, construct, claim.rule, _ELSEWHERE)
