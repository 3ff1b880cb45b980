"""A rule base as a YAML tree that reads back with the same meaning, unknown inputs included.

A rule allows a set of cells on each subject that it tests. A subject on which the rules fall into
groups that share no cell makes a fork. A path then allows exactly the cells of its rule, and tests
nothing else, so it is true, false or unknown just when the rule is.
"""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import and_, or_
from typing import Any, NamedTuple, TypeAlias, cast

import yaml

from expertshell.language.branches import read_key
from expertshell.language.printer import WIDTH, Printer, literal, name_text, print_base
from expertshell.language.syntax import Phrase
from expertshell.language.trees import MAX_DEPTH, MAX_PATHS
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    MIRRORED,
    And,
    Comparator,
    Comparison,
    Condition,
    Constant,
    Expression,
    Membership,
    Node,
    Not,
    Or,
    Reference,
    all_of,
    any_of,
    children,
    conjuncts,
)
from expertshell.model.domains import Boolean, Choice, Date, Number, Unlisted
from expertshell.model.errors import InputError, LimitError
from expertshell.model.names import fold, listing
from expertshell.model.rules import Attribute, ClassSupport, Policy, Role, Rule
from expertshell.model.values import Value, show

Region: TypeAlias = dict[Node, int]  # for each subject tested, the cells allowed, as bits
Bounds: TypeAlias = list[tuple[Comparator, Value]]

_YES, _NO = 1, 2  # the cells of a subject that is itself a condition
_LONG_LIST = 6  # a branch with more values than this may become `otherwise`
_LONGEST_KEY = 1000  # YAML wants a key of over 1024 characters to be marked
_PLAIN = re.compile(r"""(?![?:,\[\]{}#&*!|>'"%@` ]|-(?!\d))(?!.*(: | #|[: ]$)).+""")
_ADVICE = "Save them as .rules, or learn by a method that grows one tree, such as cart."


class _Path(NamedTuple):
    rule: Rule
    region: Region


class _Values:
    """A cell for each listed value, and one more if there can be others."""

    def __init__(self, domain: Choice | Boolean) -> None:
        self.values: tuple[Value, ...] = domain.values
        self.places = {value: place for place, value in enumerate(self.values)}
        is_open = isinstance(domain, Choice) and domain.unlisted is Unlisted.OTHER
        self.other = is_open << len(self.values)
        self.whole = (1 << len(self.values)) - 1 | self.other
        # A tree's keys match whatever their case, and cannot be blank.
        self.has_keys = len({fold(show(x)) for x in self.values} - {""}) == len(self.values)

    def among(self, cells: int) -> tuple[Value, ...]:
        return tuple(self.values[x] for run in _runs(cells & ~self.other) for x in run)

    def condition(self, subject: Expression, cells: int, within: int) -> Condition:
        if cells & self.other:
            return Not(Membership(subject, self.among(self.whole ^ cells)))
        return Membership(subject, self.among(cells))

    def key(self, cells: int, within: int) -> str:
        words = [show(value).strip() for value in self.among(cells)]
        joined = ", ".join(words)
        read = read_key(Phrase("STRING", joined, 0, 0), quoted=False)
        if _is_plain(joined) and not read.is_otherwise and [x.text for x in read.values] == words:
            return joined
        return _quoted(joined) if len(words) == 1 else _sequence(words)


class _Scale:
    """The number line: a cell for each threshold, and for each stretch beside one."""

    has_keys, other = True, 0

    def __init__(self, thresholds: set[Any]) -> None:
        self.points = sorted(thresholds)
        self.places = {point: 2 * place + 1 for place, point in enumerate(self.points)}
        self.whole = (1 << 2 * len(self.points) + 1) - 1

    def condition(self, subject: Expression, cells: int, within: int) -> Condition:
        return any_of(
            all_of(Comparison(subject, sign, Constant(limit)) for sign, limit in bounds)
            for bounds in self._ranges(cells, within)
        )

    def key(self, cells: int, within: int) -> str:
        ranges = list(map(_range_text, self._ranges(cells, within)))
        return _quoted(ranges[0]) if len(ranges) == 1 else _sequence(ranges)

    def _ranges(self, cells: int, within: int) -> Iterator[Bounds]:
        """A bound that an earlier fork has set is left out, so that it is edited in one place."""
        for run in _runs(cells):
            first, last, bounds = run[0], run[-1], Bounds()
            if first == last and first % 2:
                yield [("=", self.points[first // 2])]
                continue
            if within & (1 << first) - 1:
                bounds.append(("≥" if first % 2 else ">", self.points[(first - 1) // 2]))
            if within >> last + 1:
                bounds.append(("≤" if last % 2 else "<", self.points[last // 2]))
            yield bounds


def print_tree(base: RuleBase) -> str:
    writer = _TreeWriter(base, _only_goal(base))
    tree = writer.subtree("tree", list(map(writer.path, base.rules)), {}, 0)
    types = [line for x in base.attributes for line in _entry(_text(x.name), writer.type_of(x))]
    lines = [f"goal: {_text(writer.goal.name)}", "types:", *_indented(types), *tree]
    header = print_base(RuleBase(header=base.header))
    return (header and header + "\n") + "\n".join(lines) + "\n"


def _refusal(reason: str) -> InputError:
    return InputError(f"these rules cannot be written as a tree: {reason}", _ADVICE)


def _only_goal(base: RuleBase) -> Attribute:
    derived = [x for x in base.attributes if x.role is not Role.INPUT]
    if base.relations:
        raise _refusal(f"they have relations: {listing(base.relation, 'and')}")
    if len(derived) > 1:
        raise _refusal(f"they conclude {listing((x.name for x in derived), 'and')}, not one goal")
    if not base.rules:
        raise _refusal("there is no rule")
    if derived[0].policy not in (Policy.PRIORITY, Policy.ORDER):
        raise _refusal(f"{derived[0].name} goes BY {derived[0].policy}, which joins several rules")
    if len(base.rules) > 1 and any(rule.is_default for rule in base.rules):
        raise _refusal("OTHERWISE ranks below other rules, and a tree's paths have no ranks")
    names: dict[str, str] = {}
    for name in base.attribute:
        if (first := names.setdefault(fold(name), name)) != name:
            raise _refusal(f"a tree takes {first!r} and {name!r} for one name")
    if len(base.rules) > MAX_PATHS:
        raise LimitError(f"a tree may have {MAX_PATHS:,} paths", "Save the rules as .rules.")
    return derived[0]


class _TreeWriter:
    def __init__(self, base: RuleBase, goal: Attribute) -> None:
        self.base, self.goal, self.printer = base, goal, Printer(base)
        self.asked: set[str] = set()
        tests = {test for rule in base.rules for test in conjuncts(rule.condition)}
        constants: dict[Node, set[Value]] = {}
        for subject, values in (x for test in tests for x in _comparisons(test)):
            constants.setdefault(subject, set()).update(values)
        self.axes = {x: axis for x, values in constants.items() if (axis := self._axis(x, values))}
        self.allowed = {test: self._allowed(test) for test in tests}
        # Where one rule denies a conjunction, its siblings have the same tests before it.
        self.denied = {
            conjuncts(rule.condition)[:place]: subject
            for rule in base.rules
            for place, test in enumerate(conjuncts(rule.condition))
            if isinstance(subject := self.allowed[test][0], And)
        }

    def path(self, rule: Rule) -> _Path:
        region: Region = {}
        tests, place = conjuncts(rule.condition), 0
        while place < len(tests):
            joint = self.denied.get(tests[:place]) if self.denied else None
            if joint and tests[place : place + len(joint.parts)] == joint.parts:
                subject, cells, place = cast(Node, joint), _YES, place + len(joint.parts)
            else:
                (subject, cells), place = self.allowed[tests[place]], place + 1
            region[subject] = region.get(subject, cells) & cells
        if not all(region.values()):
            raise _refusal(f"rule {rule.label} can never be true")
        return _Path(rule, region)

    def subtree(self, key: str, paths: list[_Path], above: Region, depth: int) -> list[str]:
        """`above` is what the forks on the way here allow."""
        if depth > MAX_DEPTH:
            raise LimitError(f"a tree may be {MAX_DEPTH} forks deep", "Save the rules as .rules.")
        for subject, cells in paths[0].region.items():
            groups = _groups(paths, subject)
            if len(groups) > 1 or (len(paths) == 1 and cells != above.get(subject)):
                return _entry(key, self._fork(subject, groups, above, depth))
        if len(paths) > 1:
            labels = listing((path.rule.label for path in paths), "and")
            raise _refusal(f"no one question tells rules {labels} apart")
        return _entry(key, self._leaf(paths[0].rule))

    def type_of(self, attribute: Attribute) -> str:
        """With the question and cost of an attribute that has no fork to show them."""
        details = (attribute.question, attribute.cost) * (attribute.name not in self.asked)
        bare = Attribute("x", Role.INPUT, attribute.domain, *details)  # type: ignore[arg-type]
        return _text(self.printer.declaration(bare).removeprefix("ASK x: "))

    def _axis(self, subject: Node, constants: set[Value]) -> _Values | _Scale | None:
        if not isinstance(subject, Reference):
            return _Scale(constants) if isinstance(subject, Expression) else None
        domain = self.base.attribute[subject.name].domain
        if isinstance(domain, Choice | Boolean):
            return _Values(domain)
        return _Scale(constants) if isinstance(domain, Number | Date) else None

    def _allowed(self, test: Condition) -> tuple[Node, int]:
        subject, *others = {subject for subject, _ in _comparisons(test)}
        if not others and (axis := self.axes.get(subject)):
            cells = _cells(test, axis)
            is_ranked = getattr(self._domain(subject), "ordered", False)
            if cells != axis.whole and not (axis.other and is_ranked):
                return subject, cells
        return (test.part, _NO) if isinstance(test, Not) else (test, _YES)

    def _domain(self, subject: Node) -> object:
        return isinstance(subject, Reference) and self.base.attribute[subject.name].domain

    def _fork(
        self, subject: Node, groups: dict[int, list[_Path]], above: Region, depth: int
    ) -> list[str]:
        axis = self.axes.get(subject)
        within = above.get(subject, axis.whole if axis else _YES | _NO)
        keys = self._keys(subject, list(groups), within)
        if keys and isinstance(subject, Reference):
            head = self._question(self.base.attribute[subject.name])
        else:
            yes, test = _YES, subject
            if axis and isinstance(subject, Expression):
                yes, *rest = groups
                test = axis.condition(subject, yes, within)
                others = [path for cells in rest for path in groups[cells]]
                groups = {yes: groups[yes]} | ({within ^ yes: others} if others else {})
            keys = {cells: "yes" if cells == yes else "no" for cells in groups}
            head = [f"test: {_text(self.printer.node(test))}"]
        branches = [
            line
            for cells, key in keys.items()
            for line in self.subtree(key, groups[cells], above | {subject: cells}, depth + 1)
        ]
        return [*head, "branches:", *_indented(branches)]

    def _keys(self, subject: Node, branches: list[int], within: int) -> dict[int, str]:
        """The key of each branch, or nothing if the fork must be a test."""
        axis = self.axes.get(subject)
        if not axis or not axis.has_keys or not isinstance(subject, Reference):
            return {}
        rest = max(branches, key=lambda cells: (cells & axis.other, cells.bit_count()))
        is_long = isinstance(axis, _Values) and rest.bit_count() > _LONG_LIST
        if (rest & axis.other or is_long) and len(branches) > 1 and sum(branches) == within:
            return {x: axis.key(x, within) for x in branches if x != rest} | {rest: "otherwise"}
        return {} if rest & axis.other else {x: axis.key(x, within) for x in branches}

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


def _comparisons(test: Node) -> Iterator[tuple[Node, tuple[Value, ...]]]:
    """What a condition compares with which constants. Any other test is its own subject."""
    match test:
        case Comparison(subject, _, Constant(value)):
            yield subject, (value,)
        case Membership(subject, values):
            yield subject, values
        case Not() | And() | Or():
            for part in children(test):
                yield from _comparisons(part)
        case _:
            yield test, ()


def _cells(test: Node, axis: _Values | _Scale) -> int:
    match test:
        case Comparison(_, sign, Constant(value)):
            at = 1 << axis.places[value]
            cells = {"=": at, "≠": ~at, "<": at - 1, "≤": 2 * at - 1, ">": -2 * at, "≥": -at}
            return cells[sign] & axis.whole
        case Membership(_, values):
            return sum(1 << axis.places[value] for value in set(values))
        case Not(part):
            return axis.whole ^ _cells(part, axis)
    return reduce(and_ if isinstance(test, And) else or_, (_cells(x, axis) for x in children(test)))


def _groups(paths: list[_Path], subject: Node) -> dict[int, list[_Path]]:
    """The paths in as many groups as share no cell of the subject, by the cells of each."""
    if any(subject not in path.region for path in paths):
        return {}
    members: dict[int, set[int]] = {}
    seen = 0
    for cells in {path.region[subject] for path in paths}:
        met = [x for x in members if x & cells] if cells & seen else []
        joined = {cells}.union(*map(members.pop, met))
        members[reduce(or_, met, cells)] = joined
        seen |= cells
    union_of = {cells: union for union, joined in members.items() for cells in joined}
    groups: dict[int, list[_Path]] = {}
    for path in paths:
        groups.setdefault(union_of[path.region[subject]], []).append(path)
    return groups


def _runs(cells: int) -> list[range]:
    return [range(*run.span()) for run in re.finditer("1+", f"{cells:b}"[::-1])]


def _range_text(bounds: Bounds) -> str:
    limits = [literal(x) if isinstance(x, float) else str(x) for _, x in bounds]
    text = f"{bounds[-1][0]} {limits[-1]}"
    if len(bounds) == 2:
        text = f"{limits[0]} {MIRRORED[bounds[0][0]]} x {text}"
    return text.replace("≤", "<=").replace("≥", ">=")


def _support_text(rule: Rule) -> str:
    support = rule.support
    assert support
    if isinstance(support, ClassSupport):
        counts = support.counts
    else:
        counts = (("n", support.weight), ("mean", support.mean))
    pairs = (f"{_marked(_text(show(key), inline=True))}: {literal(x)}" for key, x in counts)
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
    return yaml.dump(text, default_style='"', allow_unicode=True, width=float("inf")).rstrip("\n")
