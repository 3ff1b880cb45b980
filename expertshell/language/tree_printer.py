"""A rule base as a YAML tree that reads back with the same meaning."""

import re
from functools import lru_cache

import yaml

from expertshell.language.branches import read_key
from expertshell.language.cells import Bounds
from expertshell.language.forks import Ask, Check, Key, Tree, rebuild_tree
from expertshell.language.printer import Printer, literal, name_text, print_base
from expertshell.language.syntax import Phrase
from expertshell.language.wrapping import WIDTH
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    MIRRORED,
    Constant,
)
from expertshell.model.domains import Number
from expertshell.model.rules import Attribute, Role, Rule
from expertshell.model.values import show

_LONGEST_KEY = 1000  # YAML wants a key of over 1024 characters to be marked
_PLAIN = re.compile(r"""(?![?:,\[\]{}#&*!|>'"%@`“„”«‘ ]|-(?!\d))(?!.*(: | #|[: ]$)).+""")


def print_tree(base: RuleBase) -> str:
    goal, root = rebuild_tree(base)
    writer = _TreeWriter(goal, Printer(base))
    tree = writer.subtree("tree", root)
    types = [line for x in base.attributes for line in _entry(_text(x.name), writer.type_of(x))]
    lines = [f"goal: {_text(goal.name)}", "types:", *_indented(types), *tree]
    header = print_base(RuleBase(header=base.header))
    return (header and header + "\n") + "\n".join(lines) + "\n"


class _TreeWriter:
    def __init__(self, goal: Attribute, printer: Printer) -> None:
        self.goal, self.printer = goal, printer
        self.asked: set[str] = set()

    def subtree(self, key: str, tree: Tree) -> list[str]:
        if isinstance(tree, Ask):
            head = self._question(tree.attribute)
            branches = [(_key_text(x), below) for x, below in tree.branches]
        elif isinstance(tree, Check):
            head = [f"test: {_text(self.printer.node(tree.condition))}"]
            branches = [("yes" if holds else "no", below) for holds, below in tree.branches]
        else:
            return _entry(key, self._leaf(tree))
        lines = [line for branch in branches for line in self.subtree(*branch)]
        return _entry(key, [*head, "branches:", *_indented(lines)])

    def type_of(self, attribute: Attribute) -> str:
        """With the question and cost of an attribute that has no fork to show them."""
        details = (attribute.question, attribute.cost) * (attribute.name not in self.asked)
        bare = Attribute("x", Role.INPUT, attribute.domain, *details)  # type: ignore[arg-type]
        return _text(self.printer.declaration(bare).removeprefix("ASK x: "))

    def _question(self, attribute: Attribute) -> list[str]:
        lines = [f"ask: {_text(attribute.name)}"]
        if attribute.name not in self.asked:
            self.asked.add(attribute.name)
            lines += [f"question: {_text(attribute.question)}"] * bool(attribute.question.strip())
            lines += [f"cost: {literal(attribute.cost)}"] * (attribute.cost != 1)
        return lines

    def _leaf(self, rule: Rule) -> str | list[str]:
        if isinstance(value := rule.terms[0], Constant):
            is_number = isinstance(self.goal.domain, Number)
            fields = {"then": literal(value.value) if is_number else show(value.value)}
        else:
            opening = f"{name_text(self.goal.name)} = "
            fields = {"formula": self.printer.conclusion(rule).removeprefix(opening)}
        if rule.because.strip():
            fields["because"] = rule.because
        remark = f"  # rule {name_text(rule.name)}" if rule.name else ""
        if list(fields) == ["then"] and not rule.support:
            return _text(fields["then"]) + remark
        support = [f"support: {_support_text(rule)}"] if rule.support else []
        line = ", ".join([f"{k}: {_text(v, inline=True)}" for k, v in fields.items()] + support)
        if "then" in fields and len(line) < WIDTH * 0.7:
            return f"{{{line}}}{remark}"
        first, *rest = (f"{k}: {_text(v)}" for k, v in fields.items())
        return [first + remark, *rest, *support]


def _key_text(key: Key) -> str:
    if key is None:
        return "otherwise"
    if isinstance(key, list):
        ranges = list(map(_range_text, key))
        return _quoted(ranges[0]) if len(ranges) == 1 else _sequence(ranges)
    words = [show(value).strip() for value in key]
    joined = ", ".join(words)
    read = read_key(Phrase("STRING", joined, 0, 0), quoted=False)
    if _is_plain(joined) and not read.is_otherwise and [x.text for x in read.values] == words:
        return joined
    return _quoted(joined) if len(words) == 1 else _sequence(words)


def _range_text(bounds: Bounds) -> str:
    limits = [literal(x) if isinstance(x, float) else str(x) for _, x in bounds]
    text = f"{bounds[-1][0]} {limits[-1]}"
    if len(bounds) == 2:
        text = f"{limits[0]} {MIRRORED[bounds[0][0]]} x {text}"
    return text.replace("≤", "<=").replace("≥", ">=")


def _support_text(rule: Rule) -> str:
    support = rule.support
    assert support
    pairs = (f"{_marked(_text(show(key), inline=True))}: {literal(x)}" for key, x in support.counts)
    return f"{{{', '.join(pairs)}}}"


def _entry(key: str, value: str | list[str]) -> list[str]:
    *long_key, opening = [f"{key}:"] if _marked(key) == key else [_marked(key), ":"]
    if isinstance(value, str):
        return [*long_key, f"{opening} {value}"]
    return [*long_key, opening, *_indented(value)]


def _marked(key: str) -> str:
    return key if len(key) <= _LONGEST_KEY else f"? {key}"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _sequence(words: list[str]) -> str:
    return f"[{', '.join(_text(word, inline=True) for word in words)}]"


def _text(text: str, inline: bool = False) -> str:
    """`inline` is for a place between brackets, where more marks have a meaning."""
    is_plain = _is_plain(text) and not (inline and re.search(r"[,:?\[\]{}]", text))
    return text if is_plain else _quoted(text)


def _is_plain(text: str) -> bool:
    return text.isprintable() and bool(_PLAIN.fullmatch(text))


@lru_cache(maxsize=1024)
def _quoted(text: str) -> str:
    quoted = yaml.dump(
        text, default_style='"', allow_unicode=text.isprintable(), width=float("inf")
    )
    return quoted.rstrip("\n")
