"""The refusal of what a target cannot express."""

from collections.abc import Iterable, Iterator

from expertshell.model.base import RuleBase
from expertshell.model.conditions import Node, Pattern, Variable, walk
from expertshell.model.errors import ExportError
from expertshell.model.rules import Attribute, Relation, Rule


def refusal(
    target: str, construct: str, where: Rule | Attribute | Relation, hint: str = ""
) -> ExportError:
    """As in `PMML cannot express a relation (rule kin)`, placed at the rule or declaration."""
    owner = f"rule {where.label}" if isinstance(where, Rule) else where.name
    return ExportError(f"{target} cannot express {construct} ({owner})", hint, where.span)


def parts_of(
    attributes: Iterable[Attribute], rules: Iterable[Rule]
) -> Iterator[tuple[Rule | Attribute, Node]]:
    """Each formula, condition and conclusion, after where it stands."""
    yield from ((attribute, attribute.formula) for attribute in attributes if attribute.formula)
    for rule in rules:
        pattern = [rule.conclusion] if isinstance(rule.conclusion, Pattern) else rule.terms
        yield from ((rule, node) for node in (rule.condition, *pattern))


def refuse_relations(base: RuleBase, needed: set[str], target: str) -> None:
    """Only CLIPS has relations and variables."""
    hint = "Export it to clips, or run it with `expertshell predict --facts`."
    attributes = (x for x in base.attributes if x.name in needed)
    parts = list(parts_of(attributes, (x for x in base.rules if x.target in needed)))
    for kind, construct, fix in (
        (Pattern, "a relation", hint),
        (Variable, "a variable", "Name its value with DERIVE."),
    ):
        for where, root in parts:
            if any(isinstance(node, kind) for node in walk(root)):
                raise refusal(target, construct, where, fix)
    for relation in base.relations:
        if relation.name in needed:
            raise refusal(target, "a relation", relation, hint)
