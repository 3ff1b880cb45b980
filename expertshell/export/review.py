"""Decision tables for a reviewer, as CSV or Markdown. In both, the base's own text stays text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from expertshell.export.grid import cell_text, row_of, value_text
from expertshell.language.printer import Printer, fact_text, literal, type_text
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Constant, Pattern, all_of
from expertshell.model.domains import Choice
from expertshell.model.rules import Attribute, Policy, Role, Rule
from expertshell.screen import printable

type Line = dict[str, str]  # by heading

# The columns before those that test an attribute, and after them.
_BEFORE = ("Decides", "Role", "Type", "Policy", "Voter", "Weight", "Rule", "Priority")
_AFTER = ("IF", "THEN", "CF", "Support", "Because")

_POLICIES = {
    "priority": "The true rule of highest priority decides. If two of one priority disagree, "
    "there is a conflict.",
    "order": "The first true rule decides.",
    "vote": "Each voter goes by priority, and the weighted majority decides.",
    "mean": "Each voter goes by priority. The result is their weighted mean or, for classes, the "
    "class with the largest mean share of their support.",
    "certainty": "The certainty factors (CF) of the true rules combine, and the most certain value "
    "decides if it is above 0.2.",
    "formula": "It is computed.",
    "relation": "It holds each fact that is supplied, stated or derived.",
}
_KEY = (
    "A rule is true if every cell in its row is. An empty cell allows any value, and a list any "
    "one of its values. A rule that an unknown value leaves open keeps weaker ones from deciding."
)
# What starts markup, a bare link or a formula within a line, in CommonMark or on GitHub.
_MARKUP = re.compile(
    r"[\\`\[\]|&~#$@]|<(?! )|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])"
    r"|:(?! |$)|(?<=\w)\.(?=[^\W\d])|(?<=www)\."
)


class Table(NamedTuple):
    about: Line  # the same for every line: what it decides, and how
    lines: list[Line]


def write_csv(base: RuleBase) -> str:
    """One sheet, with a row for each rule, formula and fact."""
    import polars as pl

    from expertshell.tables.writer import defused

    lines = [table.about | line for table in _tables(base) for line in table.lines]
    headings = _headings(lines) or ["Decides"]
    columns = ([heading, *(line.get(heading, "") for line in lines)] for heading in headings)
    frame = pl.DataFrame({str(n): [printable(x) or None for x in y] for n, y in enumerate(columns)})
    text = defused(frame, ",").write_csv(include_header=False)
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return text if text.isascii() else "\ufeff" + text


def write_markdown(base: RuleBase) -> str:
    """The inputs, then a table for each thing that is decided, and for each voter."""
    comment = "\n".join(f"    {printable(line)}".rstrip() for line in base.header.splitlines())
    blocks = ["# Decision tables", comment, _KEY]
    if inputs := list(_inputs(base)):
        blocks += [
            "## Inputs",
            _pipe_table(inputs, list(dict.fromkeys(x for y in inputs for x in y))),
        ]
    for name, group in groupby(_tables(base), lambda table: table.about["Decides"]):
        tables = list(group)
        about = tables[0].about
        summary = f"{about['Role'].capitalize()}: {_escaped(about['Type'])}."
        blocks += [f"## {_escaped(name)}", f"{summary} {_POLICIES[about['Policy']]}"]
        for about, lines in tables:
            if "Voter" in about:
                blocks.append(f"### Voter {_escaped(about['Voter'])}, weight {about['Weight']}")
            blocks.append(_pipe_table(lines, _headings(lines)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _inputs(base: RuleBase) -> Iterator[Line]:
    printer = Printer(base)
    for attribute in base.inputs.values():
        line = {"Input": attribute.name, "Type": type_text(attribute.domain)}
        line |= {"Question": attribute.question} if attribute.question else {}
        yield line | ({"Cost": literal(attribute.cost)} if attribute.cost != 1 else {})
    for relation in base.relations:
        if relation.role is Role.INPUT:
            yield {"Input": relation.name, "Type": printer.relation(relation)}


def _tables(base: RuleBase) -> Iterator[Table]:
    """The goals come first."""
    printer, facts = Printer(base), {name: list[Line]() for name in base.relation}
    for fact in base.facts:
        facts[fact.relation].append({"Rule": "fact", "THEN": fact_text(fact.relation, fact.values)})
    for name in dict.fromkeys([*base.goals, *base.attribute, *base.relation]):
        if relation := base.relation.get(name):
            kind = printer.relation(relation).partition(" ")[2]
            about = {"Decides": name, "Role": relation.role, "Type": kind, "Policy": "relation"}
            if lines := [_line(printer, rule) for rule in base.rules_for[name]] + facts[name]:
                yield Table(about, lines)
        elif name not in base.inputs:
            yield from _attribute_tables(printer, base.attribute[name])


def _attribute_tables(printer: Printer, attribute: Attribute) -> Iterator[Table]:
    base, name = printer.base, attribute.name
    about = {"Decides": name, "Role": str(attribute.role), "Type": type_text(attribute.domain)}
    about["Policy"] = "formula" if attribute.formula else attribute.policy
    if attribute.formula:
        yield Table(about, [{"THEN": printer.formula(attribute)}])
    weights = {voter.name: literal(voter.weight) for voter in base.voters}
    is_ranked = attribute.policy not in (Policy.ORDER, Policy.CERTAINTY)
    for voter, group in groupby(base.rules_for[name], lambda rule: rule.voter):
        rules = sorted(group, key=lambda rule: (rule.is_default, -rule.priority * is_ranked))
        has_priorities = is_ranked and any(rule.priority for rule in rules)
        lines = [_line(printer, rule, has_priorities) for rule in rules]
        if base.is_yes_no_fact(name) and not rules[-1].is_default:
            lines.append({"IF": "otherwise", "THEN": "no"})
        yield Table(about | ({"Voter": voter, "Weight": weights[voter]} if voter else {}), lines)


def _line(printer: Printer, rule: Rule, has_priority: bool = False) -> Line:
    cells, rest = row_of(rule.condition)
    line = {_heading(printer.base.attribute[name]): cell_text(x) for name, x in cells.items()}
    line |= {"Rule": rule.label, "THEN": _conclusion(printer, rule), "Because": rule.because}
    line["IF"] = "otherwise" if rule.is_default else printer.condition(all_of(rest))
    if has_priority and not rule.is_default:
        line["Priority"] = literal(rule.priority)
    if rule.certainty is not None:
        line["CF"] = literal(rule.certainty)
    if rule.support:
        counts = (f"{value_text(value)}: {literal(count)}" for value, count in rule.support.counts)
        line["Support"] = ", ".join(counts) or "none"
    return line


def _heading(attribute: Attribute) -> str:
    """`≥ secondary` says nothing without the scale."""
    is_scale = isinstance(attribute.domain, Choice) and attribute.domain.ordered
    return f"IF {attribute.name}" + (f" ({type_text(attribute.domain)})" if is_scale else "")


def _conclusion(printer: Printer, rule: Rule) -> str:
    if isinstance(rule.conclusion, Pattern):
        return printer.condition(rule.conclusion)
    value = rule.conclusion.value
    if isinstance(value, Constant):
        return value_text(value.value)
    return f"the value of {printer.expression(value)}"


def _headings(lines: Sequence[Line]) -> list[str]:
    """Those of the columns that are not empty."""
    used = dict.fromkeys(heading for line in lines for heading, text in line.items() if text)
    tests = [heading for heading in used if heading not in _BEFORE + _AFTER]
    return [heading for heading in (*_BEFORE, *tests, *_AFTER) if heading in used]


def _pipe_table(lines: Sequence[Line], headings: list[str]) -> str:
    rows = [headings, *([line.get(heading, "") for heading in headings] for line in lines)]
    head, *body = (f"| {' | '.join(map(_escaped, row))} |" for row in rows)
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).replace("\n", "&#10;")
