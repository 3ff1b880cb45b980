"""Statements to a rule base."""

from collections.abc import Iterable, Sequence
from typing import cast

from expertshell.language import literals
from expertshell.language.inference import infer_types
from expertshell.language.meaning import Interpreter
from expertshell.language.stencils import stamped
from expertshell.language.survey import Survey, is_condition, operands
from expertshell.language.symbols import Symbol, Symbols
from expertshell.language.syntax import MAX_NESTING, Phrase, Statement
from expertshell.model.base import RuleBase
from expertshell.model.bindings import UnboundError, check_bindings, is_relational
from expertshell.model.conditions import ALWAYS, Condition, Constant, Node, Pattern, conjuncts
from expertshell.model.dependencies import strata
from expertshell.model.domains import Boolean, Choice, Date, Domain, Number
from expertshell.model.errors import InputError, LimitError, RuleError
from expertshell.model.names import fold
from expertshell.model.rules import (
    Assignment,
    Attribute,
    ClassSupport,
    Fact,
    MeanSupport,
    Policy,
    Relation,
    Role,
    Rule,
    Support,
    Voter,
)
from expertshell.model.values import Value

MAX_JOIN_DEPTH = 12  # the time to plan nested counts doubles with each level

_FITTING: dict[Policy, tuple[type, ...]] = {
    Policy.CERTAINTY: (Choice, Boolean),
    Policy.VOTE: (Choice, Boolean),
    Policy.MEAN: (Choice, Boolean, Number),
}


def assemble(statements: Sequence[Statement], header: str = "") -> RuleBase:
    """Declare the names, survey the rules, infer the missing types, then read each statement."""
    voters = [x for x in statements if x.phrase.kind == "voter"]
    declarations = [x for x in statements if x.phrase.kind == "declaration"]
    facts = [x for x in statements if x.phrase.kind == "fact"]
    rules = [rule for statement in statements for rule in _rules_in(statement)]

    symbols = Symbols()
    survey = Survey(symbols)
    targets = _survey(survey, declarations, facts, rules)
    assembly = _Assembly(survey)
    infer_types(survey, lambda phrase: assembly.interpreter.expression(phrase).domain)

    entries = list(symbols.by_name.values())
    attributes = tuple(assembly.attribute(x) for x in entries if not x.is_relation)
    read = list(map(assembly.rule, rules, targets, range(1, len(rules) + 1)))
    all_rules = stamped(rules, read, attributes)
    named, heard = list(map(_voter, voters)), {rule.voter for rule in all_rules}
    base = RuleBase(
        attributes=attributes,
        rules=all_rules,
        relations=tuple(assembly.relation(x) for x in entries if x.is_relation),
        facts=tuple(map(assembly.fact, facts)),
        voters=tuple(x for x in named if x.name in heard),  # one without rules has no say
        header=header,
    )
    _check_unique("rule", ((rule.name, rule) for rule in base.rules if rule.name))
    _check_unique("voter", ((voter.name, voter) for voter in named))
    _check_unique("OTHERWISE for", (((x.target, x.voter), x) for x in base.rules if x.is_default))
    strata(base)
    return base


def _rules_in(statement: Statement) -> list[Statement]:
    phrase = statement.phrase
    if phrase.kind != "voter":
        return [statement] if phrase.kind == "rule" else []
    name = phrase.parts[1].text
    return [Statement(x, statement.source, name) for x in phrase.parts if x.kind == "rule"]


def _survey(
    survey: Survey, declarations: list[Statement], facts: list[Statement], rules: list[Statement]
) -> list[Symbol]:
    """Returns what each rule concludes."""
    symbols = survey.symbols
    for statement in declarations:
        with statement.source.blamed():
            if not statement.implied or not _is_spoken_for(statement, symbols, declarations, rules):
                symbols.declare(statement)
    survey.strict = any(symbol.role is Role.INPUT for symbol in symbols.by_name.values())
    for statement in facts:
        with statement.source.blamed():
            survey.note_fact(statement)
    targets = []
    for statement in rules:
        with statement.source.blamed():
            targets.append(survey.note_conclusion(statement))
    for symbol in list(symbols.by_name.values()):
        if symbol.formula:
            with symbol.formula.source.blamed():
                survey.note_formula(symbol, symbol.formula)
    for statement, target in zip(rules, targets, strict=True):
        with statement.source.blamed():
            survey.note_rule(statement, target)
    survey.finish()
    return targets


def _is_spoken_for(
    implied: Statement, symbols: Symbols, declarations: list[Statement], rules: list[Statement]
) -> bool:
    """Whether another file declares a tree's attribute, or concludes what the tree would ask."""
    name = implied.phrase.parts[1]
    others = [x.phrase.parts[1] for x in declarations if not x.implied]
    if implied.phrase.parts[0].text == "ASK":
        elsewhere = (x.phrase for x in rules if x.source is not implied.source)
        others += [next(rule.clauses()["conclusion"].leaves()) for rule in elsewhere]
    return bool(symbols.find(name)) or fold(name.text) in (fold(x.text) for x in others)


class _Assembly:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.interpreter = Interpreter(survey.symbols)
        symbols = survey.symbols.by_name.values()
        self.has_patterns = any(symbol.is_relation for symbol in symbols)
        self.has_goals = any(symbol.role is Role.GOAL for symbol in symbols)

    def attribute(self, symbol: Symbol) -> Attribute:
        domain = cast(Domain, symbol.domain)
        policy = symbol.policy or Policy.PRIORITY
        if not isinstance(domain, _FITTING.get(policy, object)):
            message = f"{symbol.name} is {domain}, so it cannot go BY {policy}"
            raise RuleError(message, "List its values: a | b | c.", symbol.span)
        return Attribute(
            symbol.name,
            self._role(symbol),
            domain,
            symbol.question,
            symbol.cost,
            policy,
            self._formula(symbol, symbol.formula) if symbol.formula else None,
            declared=symbol.role is not None,
            span=symbol.span,
        )

    def relation(self, symbol: Symbol) -> Relation:
        if symbol.places is None:
            hint = f"Name them: RELATION {symbol.name}(a, b)."
            raise RuleError(f"nothing shows the arguments of {symbol.name}", hint, symbol.span)
        declared = symbol.role is not None
        return Relation(symbol.name, self._role(symbol), symbol.places, declared, symbol.span)

    def fact(self, statement: Statement) -> Fact:
        call = statement.phrase.parts[1]
        relation = cast(Symbol, self.survey.symbols.find(call.parts[0]))
        values = []
        with statement.source.blamed():
            for phrase, place in zip(operands(call), relation.places or (), strict=True):
                if phrase.kind not in literals.NAMES and not literals.is_literal(phrase):
                    hint = 'Quote text, write a date as DATE "2024-01-31", or make this a rule.'
                    raise phrase.error("a fact holds only values", hint)
                values.append(literals.value_of(phrase, place.domain, place.name))
                _check_range(values[-1], place.domain, phrase)
        return Fact(relation.name, tuple(values), statement.span)

    def rule(self, statement: Statement, target: Symbol, number: int) -> Rule:
        clauses = statement.phrase.clauses()
        given = {kind: phrase.parts[0] for kind, phrase in clauses.items() if phrase.parts}
        with statement.source.blamed():
            rule = Rule(
                self.interpreter.condition(given["premise"]) if "premise" in given else ALWAYS,
                self._conclusion(given["conclusion"], target),
                given["label"].text if "label" in given else "",
                literals.number(given["priority"]) if "priority" in given else 0.0,
                given["because"].text if "because" in given else "",
                self._support(clauses["support"], target) if "support" in clauses else None,
                literals.number(given["certainty"]) if "certainty" in given else None,
                statement.voter,
                statement.span,
                number,
            )
            _check_remarks(rule, target, statement.phrase)
            if self.has_patterns or "?" in statement.source.text:
                _check_variables(rule.condition, rule.terms, statement.phrase, f"rule {rule.label}")
        return rule

    def _role(self, symbol: Symbol) -> Role:
        if symbol.role:
            return symbol.role
        if not symbol.concluded:
            return Role.INPUT
        return Role.DERIVED if self.has_goals or symbol.readers - {symbol.name} else Role.GOAL

    def _formula(self, symbol: Symbol, statement: Statement) -> Node:
        phrase, domain = statement.phrase, cast(Domain, symbol.domain)
        formula: Node
        with statement.source.blamed():
            if not is_condition(phrase):
                formula = self.interpreter.matching(phrase, domain, symbol.name)
            elif isinstance(domain, Boolean):
                formula = self.interpreter.condition(phrase)
            else:
                raise phrase.error(f"{symbol.name} is {domain}, but this is a condition")
            _check_variables(ALWAYS, [formula], phrase, f"the formula of {symbol.name}")
        return formula

    def _conclusion(self, phrase: Phrase, target: Symbol) -> Assignment | Pattern:
        if phrase.kind == "call":
            return self.interpreter.pattern(phrase)
        domain = cast(Domain, target.domain)
        if phrase.kind == "comparison":
            value = self.interpreter.matching(phrase.parts[2], domain, target.name)
            if isinstance(value, Constant):
                _check_range(value.value, domain, phrase.parts[2])
        elif self.survey.value_owner(phrase):
            value = Constant(self.interpreter.value(phrase, target))
        else:
            value = Constant(self.interpreter.truth(target, phrase.kind != "negation", phrase))
        return Assignment(target.name, value)

    def _support(self, phrase: Phrase, target: Symbol) -> Support:
        counts: dict[Value, float] = {}
        is_number = isinstance(target.domain, Number)
        if not is_number and not isinstance(target.domain, Choice | Boolean):
            raise _misplaced(phrase, "only a choice, a yes/no fact or a number has SUPPORT")
        for key, amount in (count.parts for count in phrase.parts):
            value = fold(key.text) if is_number else self.interpreter.value(key, target)
            if value in counts:
                raise key.error(f"{key.text} is counted twice", "Remove one.")
            counts[value] = literals.number(amount)
            if counts[value] < 0 and not (is_number and value == "mean"):
                raise amount.error("a count cannot be negative", "Remove the sign.")
        if not is_number:
            return ClassSupport(tuple(counts.items()))
        if set(counts) != {"n", "mean"}:
            hint = "Write it like SUPPORT {n: 40, mean: 23.1}."
            raise phrase.error(f"{target.name} is a number, so its support is n and mean", hint)
        return MeanSupport(counts["n"], counts["mean"])


def _misplaced(phrase: Phrase, message: str) -> RuleError:
    return phrase.error(message, "Remove it.")


def _check_range(value: Value, domain: Domain, phrase: Phrase) -> None:
    try:
        if isinstance(domain, Number | Date):
            domain.read(value)
    except InputError as error:
        raise phrase.error(error.message, error.hint) from None


def _check_remarks(rule: Rule, target: Symbol, phrase: Phrase) -> None:
    clauses = phrase.clauses()
    if target.is_relation:
        if extra := next(filter(None, map(clauses.get, ["OTHERWISE", "certainty"])), None):
            hint = "Use FACT, or a plain rule."
            raise extra.error("a relation's facts have no default and no certainty", hint)
    elif rule.is_default and "priority" in clauses:
        raise _misplaced(clauses["priority"], "OTHERWISE always ranks last, so it has no priority")
    if rule.certainty is not None and not -1 <= rule.certainty <= 1:
        raise clauses["certainty"].error("a certainty factor lies between -1 and 1", "Try 0.6.")
    is_weighed = target.policy is Policy.CERTAINTY or rule.voter
    if is_weighed and type(rule.terms[0]) is not Constant and type(target.domain) is not Number:
        message = f"{target.name} goes BY {target.policy}, so each rule names one of its values"
        raise clauses["conclusion"].error(message, "Write a rule for each value.")
    if target.policy is Policy.CERTAINTY:
        if rule.is_default:
            raise _misplaced(phrase, f"{target.name} goes BY certainty, so it has no default")
    elif rule.certainty is not None:
        hint = f"Declare it BY certainty at {target.span}, or remove the CF."
        raise clauses["certainty"].error(f"{target.name} goes BY {target.policy}", hint)
    if rule.voter and target.policy not in (Policy.VOTE, Policy.MEAN):
        raise phrase.error(f"{target.name} is not voted on", "Declare it BY vote or BY mean.")
    if not rule.voter and target.policy in (Policy.VOTE, Policy.MEAN):
        hint = "Put the rule between VOTER name and END."
        raise phrase.error(f"{target.name} goes BY {target.policy}, so only voters set it", hint)


def _check_variables(condition: Condition, terms: Sequence[Node], phrase: Phrase, who: str) -> None:
    variables = [leaf for leaf in phrase.leaves() if leaf.kind == "VARIABLE"]
    if len(conjuncts(condition)) > MAX_NESTING and is_relational(condition):
        message = f"{who} joins more than {MAX_NESTING} conditions"
        raise LimitError(message, "Split it into several.", phrase.error("").span)
    if variables and _join_depth(phrase) > MAX_JOIN_DEPTH:
        message = f"{who} has variables, and nests conjunctions more than {MAX_JOIN_DEPTH} deep"
        raise LimitError(message, "Give a part a rule of its own.", phrase.error("").span)
    try:
        if variables:
            check_bindings(condition, terms)
    except UnboundError as error:
        name = error.variable.name
        uses = [leaf for leaf in variables if (fold(leaf.text[1:]) or "_") == name]
        raise uses[-1].error(
            f"nothing binds {uses[-1].text} in {who}",
            "Bind it with a relation outside any negation. Inside one, ?_ means any value.",
        ) from None


def _join_depth(phrase: Phrase) -> int:
    return (phrase.kind == "all") + max(map(_join_depth, phrase.parts), default=0)


def _voter(statement: Statement) -> Voter:
    _, name, *rest = statement.phrase.parts
    with statement.source.blamed():
        weights = [literals.number(x.parts[0]) for x in rest if x.kind == "weight"] or [1.0]
        if weights[0] <= 0:
            raise rest[0].error("a voter's weight must be positive", "The usual weight is 1.")
        if not name.text:
            raise name.error("this name is empty", "Give the voter a name.")
    return Voter(name.text, weights[0], statement.span)


def _check_unique(what: str, entries: Iterable[tuple[str | tuple[str, str], Rule | Voter]]) -> None:
    seen: dict[object, Rule | Voter] = {}
    for key, entry in entries:
        if (first := seen.setdefault(key, entry)) is not entry:
            name = key if isinstance(key, str) else key[0]
            raise RuleError(f"there is a second {what} {name}", f"See {first.span}.", entry.span)
