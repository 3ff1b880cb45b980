"""The turn of one attribute: its rules propose values, and its policy settles on one."""

from dataclasses import replace

from expertshell.engine.estimates import classes
from expertshell.export.beliefs import Crisp, Premise, Quorum, is_graded, weighed
from expertshell.export.clips.expressions import Scope
from expertshell.export.clips.forms import Form, comment
from expertshell.export.clips.joins import Search, patterns
from expertshell.export.clips.premises import bindings, premise
from expertshell.export.clips.script import Script, refusing
from expertshell.export.clips.types import assigned
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import (
    ALWAYS,
    Aggregate,
    Constant,
    Expression,
    Operation,
    conjuncts,
    walk,
)
from expertshell.model.domains import Boolean
from expertshell.model.rules import Assignment, Attribute, ClassSupport, Policy, Rule

_SETTLING = -10  # the salience: after every rule of the turn


class Turn:
    def __init__(self, script: Script, attribute: Attribute) -> None:
        self.script, self.attribute = script, attribute
        self.translator, self.base = script.translator, script.base
        self.name = self.translator.names.of(attribute.name)
        self.rules = self.base.rules_for[attribute.name]
        voting = {rule.voter for rule in self.rules}
        self.voters = [voter for voter in self.base.voters if voter.name in voting]
        self._seats = {voter.name: seat for seat, voter in enumerate(self.voters, 1)}
        standings = sorted({self._standing(rule) for rule in self.rules if not rule.is_default})
        self._ranks = {standing: rank for rank, standing in enumerate(standings, 1)}

    def write(self) -> None:
        script = self.script
        with refusing(self.attribute):
            script.rules.append(comment(f"---- {script.printer.declaration(self.attribute)}"))
            if self.attribute.formula:
                script.rules.append(self._formula())
                return
            settling = self._settling()
        for rule in self.rules:
            with refusing(rule):
                script.rules.append(script.quote(rule) + "\n" + "\n".join(self._rule(rule)))
        is_fact = self.base.is_yes_no_fact(self.attribute.name)
        if is_fact and not any(rule.is_default for rule in self.rules):
            denial = Rule(ALWAYS, Assignment(self.attribute.name, Constant(False)))
            script.rules += self._rule(replace(denial, name=f"not {self.name}"))
        script.rules.append(settling)

    def _formula(self) -> str:
        formula, translator = self.attribute.formula, self.translator
        assert formula is not None
        if isinstance(formula, Expression):
            value = assigned(translator, formula, self.attribute.domain, Scope())
        else:
            true, false = (translator.test(formula, Scope(), x) for x in (True, False))
            value = ("if", true, "then", "yes", "else", ("if", false, "then", "no", "else", "nil"))
        action = ("assert", (self.name, ("computed", self.name, value)))
        fetch = bindings(translator, [formula])
        return self.script.defrule(f"compute {self.name}", self.name, fetch, [action])

    def _settling(self) -> str:
        policy, domain = self.attribute.policy, self.attribute.domain
        values = list(map(self.translator.literals.of, classes(domain)))
        call: Form = ("by-rank", self.name, *values)
        if policy is Policy.CERTAINTY:
            call = ("by-certainty", self.name, str(domain == Boolean()).upper(), *values)
        elif policy in (Policy.VOTE, Policy.MEAN):
            weights = ("create$", *(repr(float(voter.weight)) for voter in self.voters))
            call = (f"by-{policy}", self.name, weights, *values)
        action = ("assert", (self.name, call))
        return self.script.defrule(f"settle {self.name}", self.name, [], [action], _SETTLING)

    def _rule(self, rule: Rule) -> list[str]:
        script, name = self.script, self.script.name(rule)
        if self.attribute.policy is Policy.CERTAINTY and is_graded(self.base, rule.condition):
            belief = self._belief(weighed(self.base, rule.condition))
            action = self._proposal(rule, Scope(), ("premise", belief))
            fetch = bindings(self.translator, [rule.condition])
            return [script.defrule(name, self.name, fetch, [action])]
        fetch, start, rest = premise(self.translator, rule.condition, rule.terms, certain=True)
        paths = Search(self.translator.joins, True).follow(start, rest, outer_variables(rule.terms))
        texts = [
            script.defrule(name, self.name, fetch + patterns(x), [self._proposal(rule, x.scope)])
            for x in paths
        ]
        if self.translator.can_be_unknown(rule.condition, Scope()):
            script.open_rules.append(self._open_rule(rule))
        return texts

    def _open_rule(self, rule: Rule) -> str:
        """The twin that fires unless the rule is false, so that no weaker rule takes its place."""
        translator, scope = self.translator, Scope()
        fetch, _, rest = premise(translator, rule.condition, rule.terms, certain=False)
        if outer_variables(rule.terms):
            fetch = bindings(translator, [rule.condition, *rule.terms])
            matches = translator.joins.complete(rule.condition, None, scope)
            tests: list[Form] = [("not", ("known", matches))]
        else:
            parts = [rest] if outer_variables([rest]) else conjuncts(rest)
            tests = [translator.is_possible(part, scope) for part in parts]
        computes = any(isinstance(node, Operation | Aggregate) for node in walk(rest))
        gate: list[Form] = [] if computes else [("gaps",)]
        conditions = [*gate, *fetch, *(("test", test) for test in tests)]
        action = self._proposal(rule, scope, ("open", "TRUE"))
        return self.script.defrule(
            f"{self.script.name(rule)} open", self.name, conditions, [action]
        )

    def _proposal(self, rule: Rule, scope: Scope, *more: Form) -> Form:
        term, domain = rule.terms[0], self.attribute.domain
        slots: dict[str, list[Form]] = {}
        if self.attribute.policy is Policy.CERTAINTY:
            factor = 1.0 if rule.certainty is None else float(rule.certainty)
            if domain == Boolean() and term == Constant(False):  # evidence against yes
                term, factor = Constant(True), -factor
            slots["certainty"] = [repr(factor)]
        elif (rank := 0 if rule.is_default else self._ranks[self._standing(rule)]) != 1:
            slots["rank"] = [str(rank)]
        if rule.voter:
            slots["voter"] = [str(self._seats[rule.voter])]
        if rule.support:
            counts = dict(rule.support.counts)
            is_class = isinstance(rule.support, ClassSupport)
            slots["support"] = [repr(counts.get(x, 0.0)) for x in classes(domain) or counts]
            slots |= {"formula": ["TRUE"]} if is_class and type(term) is not Constant else {}
        is_bound = outer_variables([term]) <= scope.variables.keys()
        value = assigned(self.translator, term, domain, scope) if is_bound else "nil"
        given = ((slot, *forms) for slot, forms in slots.items())
        label = ("rule", self.script.name(rule))
        return "assert", ("proposal", label, ("value", value), *given, *more)

    def _standing(self, rule: Rule) -> float:
        return -rule.number if self.attribute.policy is Policy.ORDER else rule.priority

    def _belief(self, premise: Premise) -> Form:
        translator = self.translator
        if isinstance(premise, Crisp):
            tests = (translator.test(premise.condition, Scope(), x) for x in (True, False))
            return "crisp", *tests
        if isinstance(premise, Quorum):
            return "largest", str(premise.count), *map(self._belief, premise.parts)
        listed = map(translator.literals.of, premise.values)
        best = ("belief-in", translator.names.of(premise.name), *listed)
        return ("negated", best) if premise.negated else best
