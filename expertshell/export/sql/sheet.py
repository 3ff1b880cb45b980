"""Named formulas, as in a spreadsheet, and the steps of a query that compute each of them once."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# Engines limit the depth of an expression and the arguments of a function.
WIDEST = 100

_LINE = 88
_SHORT = 72  # a formula up to this long is repeated rather than named
_PER_STEP = 250
_NAME_BYTES = 48  # PostgreSQL cuts names at 63
_MARK = "\0"  # around the name of a column, within a formula
_ATOM = re.compile(rf"{_MARK}[^{_MARK}]*{_MARK}|[\w.:]+|'[^']*'")


class UnfitError(Exception):
    """What SQL cannot express, and a hint. Whoever knows the rule turns it into a refusal."""


class Column(NamedTuple):
    name: str
    formula: str
    comments: Sequence[str]
    stage: int


class Step(NamedTuple):
    kept: list[str] | None  # the columns of the step before that go on; None is all
    added: list[Column]
    width: int


class Sheet:
    def __init__(self) -> None:
        self.columns: dict[str, Column] = {}
        self.stage = 0  # the columns of one stage all come before those of the next
        self._taken = Counter(["true", "false"])  # SQLite renames columns that are so called
        self._shared: dict[str, str] = {}

    def reserve(self, title: str) -> str:
        """A name that every engine takes as it is, and tells from all others."""
        name = re.sub(r"[^\w ]+", "_", title)
        if len(name.encode()) > _NAME_BYTES:
            ends = name.encode()[: _NAME_BYTES // 2], name.encode()[-_NAME_BYTES // 2 :]
            name = "_".join(end.decode(errors="ignore") for end in ends)
        self._taken[key := name.upper().casefold()] += 1
        return name if self._taken[key] == 1 else f"{name} #{self._taken[key]}"

    def add(self, title: str, formula: str, comments: Sequence[str] = ()) -> str:
        """Define a column, and give what refers to it."""
        name = self.reserve(title)
        self.columns[name] = Column(name, formula, comments, self.stage)
        return reference(name)

    def shared(self, formula: str, title: str = "part") -> str:
        """For a formula that is needed more than once: the query must not double at each level."""
        if len(formula) <= _SHORT:
            return grouped(formula)
        return self.named(formula, title)

    def named(self, formula: str, title: str = "part") -> str:
        if formula not in self._shared:
            self._shared[formula] = self.add(title, formula)
        return self._shared[formula]

    def steps(self, wanted: Iterable[str], given: list[str]) -> list[Step]:
        """From the given columns to those that are wanted. What nobody uses is left out."""
        wanted = set(wanted)
        layers = self._layers(wanted)
        last_use = {x: i for i, layer in enumerate(layers) for y in layer for x in uses(y.formula)}
        last_use |= dict.fromkeys(wanted, len(layers))
        steps, present = [], given
        for number, layer in enumerate(layers):
            live = [name for name in present if last_use.get(name, -1) > number]
            is_cluttered = len(present) - len(live) > min(200, max(40, len(live) // 2))
            present = [*(live if is_cluttered else present), *(x.name for x in layer)]
            steps.append(Step(live if is_cluttered else None, layer, len(present)))
        return steps

    def _layers(self, wanted: set[str]) -> list[list[Column]]:
        """Each column comes as late as it can, so that few are carried along at any time."""
        layers: list[list[Column]] = []  # from the last
        height = dict.fromkeys(wanted, 0)
        stage, floor = self.stage, 0
        for column in reversed(self.columns.values()):
            if column.stage != stage:
                stage, floor = column.stage, len(layers)
            if column.name in height:
                level = max(floor, height[column.name])
                while level < len(layers) and len(layers[level]) >= _PER_STEP:
                    level += 1
                layers += [[]] if level == len(layers) else []
                layers[level].append(column)
                height |= {x: max(height.get(x, 0), level + 1) for x in uses(column.formula)}
        return [layer[::-1] for layer in reversed(layers)]


def reference(name: str) -> str:
    return f"{_MARK}{name}{_MARK}"


def pieces(formula: str) -> list[str]:
    """Plain SQL and the names of columns, in turn."""
    return formula.split(_MARK)


def uses(formula: str) -> list[str]:
    return pieces(formula)[1::2]


def grouped(formula: str) -> str:
    """In parentheses, unless it is a name, a constant, a call or in parentheses already."""
    if _ATOM.fullmatch(formula):
        return formula
    bare = re.sub(r"'(?:[^'\\]|\\.)*'", "", formula)
    if re.match(r"\w*\(", bare) and "\\" not in formula:
        depth = 0
        for mark in re.finditer(r"[()]", bare):
            depth += 1 if mark[0] == "(" else -1
            if not depth:
                return formula if mark.end() == len(bare) else f"({formula})"
    return f"({formula})"


def joined(operator: str, parts: Sequence[str]) -> str:
    """`a + b + c`, over several lines if it is long."""
    while len(parts) > WIDEST:
        parts = [f"({joined(operator, batch)})" for batch in batches(parts)]
    if sum(map(len, parts)) < _LINE:
        return f" {operator} ".join(parts)
    return f"\n  {operator} ".join(map(indented, parts))


def case(arms: Iterable[tuple[str, str]], otherwise: str = "", subject: str = "") -> str:
    lines = [f"WHEN {test} THEN {value}" for test, value in arms]
    if not lines:
        return otherwise or "NULL"
    lines += [f"ELSE {otherwise}"] if otherwise else []
    opening = f"CASE {subject}".strip()
    if sum(map(len, lines)) < _LINE:
        return " ".join([opening, *lines, "END"])
    return "\n  ".join([opening, *map(indented, lines)]) + "\nEND"


def indented(text: str, margin: str = "  ") -> str:
    return text.replace("\n", f"\n{margin}")


def batches[Item](items: Sequence[Item], size: int = WIDEST) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
