"""A base as a rule file or a tree, sealed so that a later edit by hand can be seen."""

from expertshell.language.printer import print_base
from expertshell.language.seal import sealed
from expertshell.model.base import RuleBase


def write_rules(base: RuleBase) -> str:
    return sealed(print_base(base))


def write_tree(base: RuleBase) -> str:
    from expertshell.language.tree_printer import print_tree  # spares rule files PyYAML's import

    return sealed(print_tree(base))
