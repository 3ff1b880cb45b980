"""A base as a Python module that needs only the standard library."""

import ast
import re
from collections.abc import Iterator
from dataclasses import fields
from itertools import takewhile

from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.voting import Election
from expertshell.export.beliefs import evidence, weighed
from expertshell.export.outline import Outline, Ranked, Step, ranked
from expertshell.export.python import runtime
from expertshell.export.python.bundling import bundle
from expertshell.export.python.terms import Terms, literal
from expertshell.model import domains
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Condition, Constant, Expression, Node, conjuncts
from expertshell.model.domains import Choice, Domain, Unlisted
from expertshell.model.rules import Attribute, ClassSupport, Policy, Rule

_OPENING = '''"""Rules exported by expertshell. Needs Python 3.11 or later, and nothing else.

Call `decide(case)`. The rules follow it; the rest is the same in every export.
"""'''

_DECIDE = '''def decide(case: dict) -> dict:
    """Each goal's value or None, and its status: decided, estimated, undecided or conflict.

    An input that is absent, None or empty is unknown. A value outside its type makes the status
    invalid, and `read` says why. A key that is a slip for an absent input raises ValueError.
    """
    cells = inputs().cells(case)
    try:
        known = inputs().values(cells)
    except InputError:
        return {invalid}
{steps}
    return {answers}


def read(case: dict) -> dict:
    """The inputs as the rules see them. Raises ValueError for a value outside its type."""
    return inputs().values(inputs().cells(case))


@cache
def inputs():
    domains = {inputs}
    return Inputs(domains, others={others})


@cache
def derived():
    return {derived}'''

_LEAST_RUN = 6
_DEEPEST_RUN = 12  # Python allows 100 levels of indentation
_RULER = "# " + "-" * 98


def write_python(base: RuleBase) -> str:
    own = _Writer(Outline(base, "Python")).code()
    used = {x.id for x in ast.walk(ast.parse(own)) if isinstance(x, ast.Name)}
    modules = runtime.__name__, domains.__name__
    imports, shared = bundle(
        [(x, name) for x in modules for name in used], {"functools": {"cache"}}
    )
    divider = f"{_RULER}\n# How expertshell reads values and weighs rules.\n{_RULER}"
    return f"{_OPENING}\n\n{imports}\n\n\n{own}\n\n\n{divider}\n\n{shared}\n"


class _Writer:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.functions: dict[str, str] = {}

    def code(self) -> str:
        outline = self.outline
        steps = ["answers, types = {}, derived()"]
        if any(isinstance(step, Certainty) for step in outline.steps):
            steps.append("beliefs = {name: {} for name in types}")
        steps += [line for step in outline.steps for line in self.step(step)]
        invalid: dict[str, str] = {}
        answers: dict[str, str] = {}
        for goal, (value, status) in outline.keys().items():
            answer = f"answers[{literal(goal)}]"
            invalid |= {value: "None", status: '"invalid"'}
            answers |= {value: f"{answer}.value", status: f"{answer}.status"}
        read = {x.name: _domain(x.domain) for x in outline.inputs}
        decide = _DECIDE.format(
            invalid=_dictionary(invalid, 2),
            steps="\n".join(f"    {line}".rstrip() for line in steps),
            answers=_dictionary(answers),
            inputs=_dictionary(read),
            others=literal(tuple(name for name in outline.base.attribute if name not in read)),
            derived=_dictionary(
                {x.attribute.name: _domain(x.attribute.domain) for x in outline.steps}
            ),
        )
        return "\n\n\n".join([decide, *self.functions.values()])

    def step(self, step: Step) -> Iterator[str]:
        attribute, name = step.attribute, literal(step.attribute.name)
        start, domain = f"answers[{name}] = ", f"types[{name}]"
        yield ""
        match step:
            case Formula():
                yield f"# {self.outline.caption(attribute)}"
                yield f"{start}by_formula({self.value(attribute, step.formula, domain)})"
            case Decision():
                yield f"{start}by_rank({domain}, {self.ranked_rules(step, attribute.name)})"
            case Certainty():
                yield f"{start}by_certainty({domain}, beliefs[{name}], {self.weighed_rules(step)})"
            case Election():
                yield "voters = ["
                for voter, decision in step.voters:
                    yield f"    ({voter.weight!r}, {self.ranked_rules(decision, voter.name)}),"
                yield "]"
                yield f"{start}by_voters({domain}, {literal(str(attribute.policy))}, voters)"
        yield f"known[{name}] = answers[{name}].firm"

    def value(self, source: Rule | Attribute, node: Node, domain: str) -> str:
        terms = Terms(self.outline, source)
        if not isinstance(node, Expression):
            return terms.condition(node)
        is_stated = isinstance(node, Constant) and isinstance(source, Rule)
        return literal(node.value) if is_stated else f"fitted({domain}, {terms.expression(node)})"  # type: ignore[union-attr]

    def ranked_rules(self, decision: Decision, title: str) -> str:
        rules = ranked(decision)
        lines = list(self.grouped(rules, has_ranks=any(x.rank > 1 for x in rules)))
        is_voter = decision.attribute.policy in (Policy.VOTE, Policy.MEAN)
        return self.function(f"{'voter' if is_voter else 'rules_for'}_{title}", "known", lines)

    def grouped(
        self, rules: list[Ranked], has_ranks: bool, tested: tuple[Condition, ...] = ()
    ) -> Iterator[str]:
        """A run of rules that share a test is skipped if that is false, as a tree's branch is."""
        start = 0
        while start < len(rules):
            rule, rank = rules[start]
            tests = conjuncts(rule.condition) if len(tested) < _DEEPEST_RUN else ()
            runs = {x: _run(x, rules, start) for x in tests if x not in tested}
            test = max(runs, key=lambda x: len(runs[x]), default=None)
            if test and len(runs[test]) >= _LEAST_RUN:
                yield f"if ({Terms(self.outline, rule).condition(test)}) is not False:"
                yield from (
                    f"    {x}" for x in self.grouped(runs[test], has_ranks, (*tested, test))
                )
                start += len(runs[test])
            else:
                yield from self.rule(rule, rank if has_ranks else None)
                start += 1

    def rule(self, rule: Rule, rank: int | None) -> Iterator[str]:
        parts = [self.value(rule, rule.terms[0], f"derived()[{literal(rule.target)}]")]
        parts += [f"rank={rank}"] if rank else []
        if rule.support:
            counts = (f"{literal(x)}: {count!r}" for x, count in rule.support.counts)
            parts.append(f"support={{{', '.join(counts)}}}")
        if isinstance(rule.support, ClassSupport) and not isinstance(rule.terms[0], Constant):
            parts.append("is_computed=True")
        yield from self.comments(rule)
        if rule.is_default:
            yield f"yield Rule(True, {', '.join(parts)})"
        else:
            yield from Terms(self.outline, rule).assignment("holds", rule.condition)
            yield "if holds is not False:"
            yield f"    yield Rule(holds, {', '.join(parts)})"

    def weighed_rules(self, step: Certainty) -> str:
        lines = []
        for rule in step.rules:
            premise = Terms(self.outline, rule).premise(weighed(self.outline.base, rule.condition))
            lines += self.comments(rule)
            lines.append(f"yield {premise}, {', '.join(map(literal, evidence(rule)))}")
        return self.function(f"rules_for_{step.attribute.name}", "known, beliefs", lines)

    def comments(self, rule: Rule) -> list[str]:
        return [f"# {line}" for line in self.outline.comments(rule)]

    def function(self, title: str, parameters: str, lines: list[str]) -> str:
        """Defines a generator of rules, and gives the call of it."""
        name = re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_")[:60]
        name += f"__{len(self.functions) + 1}" if name in self.functions else ""
        body = "\n".join(f"    {line}" for line in lines or ["yield from ()"])
        self.functions[name] = f"def {name}({parameters}):\n{body}"
        return f"{name}({parameters})"


def _run(test: Condition, rules: list[Ranked], start: int) -> list[Ranked]:
    """The rules from this one on, as long as each needs the test."""
    following = (rules[place] for place in range(start, len(rules)))
    return list(takewhile(lambda x: test in conjuncts(x.rule.condition), following))


def _dictionary(entries: dict[str, str], depth: int = 1) -> str:
    margin = "    " * depth
    lines = "".join(f"{margin}    {literal(key)}: {text},\n" for key, text in entries.items())
    return f"{{\n{lines}{margin}}}"


def _domain(domain: Domain) -> str:
    parts = [literal(domain.values)] if isinstance(domain, Choice) else []
    for field in fields(domain)[len(parts) :]:
        if (value := getattr(domain, field.name)) != field.default:
            text = f"Unlisted.{value.name}" if isinstance(value, Unlisted) else literal(value)
            parts.append(f"{field.name}={text}")
    return f"{type(domain).__name__}({', '.join(parts)})"
