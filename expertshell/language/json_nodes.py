"""Conditions, expressions and values in JSON, as the phrases that a rule file would give."""

import re
from collections.abc import Collection
from typing import Any

from expertshell.language.json_objects import Numeral, Object
from expertshell.language.json_printer import SIGNS
from expertshell.language.syntax import Phrase, terminal_pattern
from expertshell.model.names import counted, suggestion
from expertshell.model.operations import FUNCTIONS, OPERATORS

_LOGIC = ("and", "or", "not", "at least", "in", "known")
_OPS = (*_LOGIC, *SIGNS.values(), *OPERATORS, *FUNCTIONS)
_UNARY = ("not", "known", "neg")


def value(given: Any, owner: Object) -> Phrase:
    """`owner` is the object in which the value stands."""
    match given:
        case bool():
            return owner.token("STRING", "true" if given else "false")
        case str():
            return owner.token("NUMBER" if isinstance(given, Numeral) else "STRING", given)
        case Object() if "date" in given:
            given.expect(["date"])
            return given.token("DATE", given.take("date", str))
    place = given.place if isinstance(given, Object) else owner.place
    hint = 'Write text, a number, true, false or {"date": "2024-01-31"}.'
    raise place.error("expected a value here", hint)


class NodeReader:
    def __init__(self, **names: Collection[str]) -> None:
        self._names = names  # by kind

    def name(self, node: Object, kind: str) -> Phrase:
        """A stored base lists all its names, so no slip can be taken for a value or a new name."""
        name = node.take(kind, str)
        if name not in self._names[kind]:
            hint = suggestion(name, self._names[kind]) or f'List it under "{kind}s".'
            raise node.place.error(f"there is no {kind} {name}", hint)
        return node.token("NAME", name)

    def node(self, node: Any, owner: Object) -> Phrase:
        if not isinstance(node, Object) or "date" in node:
            return value(node, owner)
        if "attribute" in node:
            node.expect(["attribute"])
            return self.name(node, "attribute")
        if "variable" in node:
            return _variable(node)
        head = next((key for key in ("relation", "aggregate") if key in node), "op")
        node.expect([head, "args"])
        args = [self.node(arg, node) for arg in node.take("args", list)]
        if not args:
            raise node.place.error('"args" is empty', "Give what it applies to.")
        if head == "relation":
            return node.phrase("call", self.name(node, "relation"), *args)
        if head == "op":
            return _operation(node, node.word("op", _OPS), args)
        function = node.word("aggregate", ["count", "sum", "min", "max"])
        _count(node, function, args, 1 if function == "count" else 2)
        return node.phrase("aggregate", node.token("WORD", function), *args)


def _variable(node: Object) -> Phrase:
    node.expect(["variable"])
    variable = node.token("VARIABLE", "?" + node.take("variable", str))
    if not re.fullmatch(terminal_pattern("VARIABLE"), variable.text):
        raise variable.error(f"{variable.text[1:]} cannot name a variable", "Write one word.")
    return variable


def _operation(node: Object, op: str, args: list[Phrase]) -> Phrase:
    first, *rest = args
    sign = node.token("WORD", op)
    if op in ("and", "or"):
        return node.phrase("all" if op == "and" else "any", *args)
    if op in FUNCTIONS:
        return node.phrase("call", sign, *args)
    if op == "at least" and rest and first.kind == "NUMBER":
        return node.phrase("at_least", *args)
    if op == "in" and rest and all(x.kind in ("NUMBER", "STRING", "DATE") for x in rest):
        return node.phrase("membership", first, sign, node.phrase("values", *rest))
    if op in ("at least", "in"):
        form = "a subject and then values" if op == "in" else "a number and then conditions"
        raise node.place.error(f'"{op}" takes {form}', 'Correct its "args".')
    _count(node, op, args, 1 if op in _UNARY else 2)
    if op == "known":
        return node.phrase("state", first, node.token("IS", "is"), sign)
    if op == "not":
        return node.phrase("negation", sign, first)
    if op == "neg" and first.kind == "NUMBER":  # with a sign of its own, it stays an operand
        digits = first._replace(text=first.text.removeprefix("-"))
        first = node.phrase("signed", node.token("SIGN", "+" if digits == first else "-"), digits)
    if op == "neg":
        return node.phrase("negative", node.token("MINUS", "-"), first)
    return node.phrase("operation" if op in OPERATORS else "comparison", first, sign, *rest)


def _count(node: Object, op: str, args: list[Phrase], wanted: int) -> None:
    if len(args) != wanted:
        message = f'"{op}" takes {counted(wanted, "argument")}, but has {len(args)}'
        raise node.place.error(message, 'Correct its "args".')
