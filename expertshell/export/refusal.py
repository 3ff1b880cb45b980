"""The refusal of what a target cannot express."""

from expertshell.model.errors import ExportError
from expertshell.model.rules import Attribute, Rule


def refusal(target: str, construct: str, where: Rule | Attribute, hint: str = "") -> ExportError:
    """As in `PMML cannot express a relation (rule kin)`, placed at the rule or declaration."""
    owner = f"rule {where.name}" if isinstance(where, Rule) else where.name
    return ExportError(f"{target} cannot express {construct} ({owner})", hint, where.span)
