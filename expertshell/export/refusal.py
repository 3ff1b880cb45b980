"""The refusal of what a target cannot express."""

from expertshell.model.errors import ExportError
from expertshell.model.rules import Attribute, Relation, Rule


def refusal(
    target: str, construct: str, where: Rule | Attribute | Relation, hint: str = ""
) -> ExportError:
    """As in `PMML cannot express a relation (rule kin)`, placed at the rule or declaration."""
    owner = f"rule {where.label}" if isinstance(where, Rule) else where.name
    return ExportError(f"{target} cannot express {construct} ({owner})", hint, where.span)
