"""What may be unknown though every input is known. An overflow is not reckoned with."""

from collections.abc import Iterable

from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    Condition,
    Constant,
    Expression,
    Node,
    Operation,
    Reference,
    walk,
)
from expertshell.model.domains import Date, Domain, Number, Text
from expertshell.model.rules import Attribute, Rule


class Totality:
    """Each method gives something that may be unknown, in words, or else nothing."""

    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self.partial: set[str] = set()  # the attributes found so far

    def of_rules(self, rules: Iterable[Rule]) -> str:
        return next(filter(None, map(self.of_rule, rules)), "")

    def of_rule(self, rule: Rule) -> str:
        attribute = self.base.attribute[rule.target]
        return self._of(rule.condition) or self.of_value(rule.terms[0], attribute)

    def of_value(self, node: Node, attribute: Attribute) -> str:
        whole = (Number(), Date(), Text(), self._domain(node))
        fits = isinstance(node, Constant | Condition) or attribute.domain in whole
        return self._of(node) or ("" if fits else f"a value within the type of {attribute.name}")

    def _of(self, root: Node) -> str:
        for node in walk(root):
            match node:
                case Reference(name) if name in self.partial:
                    return name
                case Operation("/", (_, divisor)) if self._may_be_zero(divisor):
                    return "a quotient"
                case Operation("sqrt"):
                    return "a root"
                case Operation("^", (_, power)) if power not in (Constant(2.0), Constant(3.0)):
                    return "a power"
        return ""

    def _may_be_zero(self, node: Expression) -> bool:
        if isinstance(node, Constant):
            return node.value == 0
        domain = self._domain(node)
        return not isinstance(domain, Number) or domain.low <= 0 <= domain.high

    def _domain(self, node: Node) -> Domain | None:
        return self.base.attribute[node.name].domain if isinstance(node, Reference) else None
