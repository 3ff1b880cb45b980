"""How a tree was chosen, as a teacher would put it on the board."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from expertshell.language.printer import name_text
from expertshell.learners.trees.binning import Feature, Kind
from expertshell.learners.trees.criteria import Ranking, Variance
from expertshell.learners.trees.paths import Path, condition_of, extend
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import TOLERANCE, Numbers
from expertshell.learners.trees.tree import Contest, Grouping, Node, Test
from expertshell.model.conditions import Condition
from expertshell.model.values import Value, show


class Line(NamedTuple):
    """A column's best test. `left` is the node's impurity less the test's gain."""

    test: str
    left: float
    gain: float
    price: float
    ratio: float
    chosen: bool


class Step(NamedTuple):
    """A node that was split: the way to it, what it held then, and the tests that competed."""

    where: str  # empty at the root
    rows: float
    classes: dict[Value, float]
    impurity: float
    lines: list[Line]


@dataclass(frozen=True)
class Working:
    measure: str  # the name of the impurity; empty for ranking, which has none
    by_ratio: bool
    steps: list[Step]

    def __str__(self) -> str:
        return "\n\n".join(map(self._step, self.steps)) or "No test was worth keeping."

    def _step(self, step: Step) -> str:
        held = ", ".join(f"{show(label)}: {_amount(n)}" for label, n in step.classes.items())
        heading = f"Where {step.where}" if step.where else "At the root"
        heading += f": {_amount(step.rows)} rows" + (f" ({held})" if held else "")
        heading += f", {self.measure} {_figure(step.impurity)}" if self.measure else ""
        columns = {"left": f"{self.measure} left"} if self.measure else {}
        columns["gain"] = "gain"
        if any(line.price for line in step.lines):
            columns["price"] = "price of cut"
        if self.by_ratio:
            columns["ratio"] = "gain ratio"
        table = [["test", *columns.values(), ""]] + [
            [line.test, *(_figure(getattr(line, x)) for x in columns), "← chosen" * line.chosen]
            for line in step.lines
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(["", test.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), mark])
            for test, *figures, mark in table
        ]
        return "\n".join([heading, *map(str.rstrip, lines)])


def _amount(rows: float) -> str:
    return f"{rows:,.2f}".rstrip("0").rstrip(".")


def _figure(value: float) -> str:
    if abs(value) < TOLERANCE:
        return "0.000"
    return f"{value:.3f}" if 0.0005 <= abs(value) < 1e9 else f"{value:.2g}"


def record_working(
    root: Node, splitter: Splitter, labels: Sequence[Value], spell: Callable[[Condition], str]
) -> Working:
    """A step for every test that is left in the tree, in the order of the rules."""
    features, steps = splitter.inputs.features, []
    stack: list[tuple[Node, Path | None]] = [(root, {})]
    while stack:
        node, path = stack.pop()
        if node.split and node.split.contest and path is not None:
            test, contest = node.split.test, node.split.contest
            rows, impurity, unit = _measure(contest, splitter)
            lines = [
                Line(
                    _name(rival, splitter, path, spell),
                    impurity - gain * unit,
                    gain * unit,
                    price,
                    ratio,
                    _is_same(rival, test),
                )
                for rival, gain, price, ratio in contest.candidates
            ]
            held = {x: n for x, n in zip(labels, contest.sums.tolist(), strict=False) if n}
            steps.append(Step(spell(condition_of(path)), rows, held, impurity, lines))
            stack += reversed(
                list(zip(node.children, _branches(path, test, features), strict=True))
            )
    measure = "" if isinstance(splitter.criterion, Ranking) else splitter.criterion.name
    return Working(measure, splitter.gain_ratio, steps)


def _measure(contest: Contest, splitter: Splitter) -> tuple[float, float, float]:
    """A node's rows and impurity, and the factor that puts its gains in the user's units."""
    target, sums = splitter.target, contest.sums
    rows, weight = float(target.count(sums)), float(target.weight(sums))
    if isinstance(splitter.criterion, Ranking):  # the fall of Λ among the node's own rows
        scale = target.scale if isinstance(target, Numbers) else 1
        return rows, 0, scale / (2 * float(target.response(sums)))
    if isinstance(target, Numbers):
        unit = target.scale * target.scale
        left_out = sums[2] if isinstance(splitter.criterion, Variance) else 0
        return rows, float(splitter.impurity(sums) + left_out) / weight * unit, unit
    return rows, float(splitter.impurity(sums)) / weight, 1


def _branches(path: Path, test: Test, features: Sequence[Feature]) -> list[Path | None]:
    return extend(path, test, [[branch] for branch in range(test.branches)], features)


def _is_same(one: Test, other: Test) -> bool:
    """A contest has one test for each column, and at most one on a weighted sum."""
    return one[0] == other[0]


def _name(test: Test, splitter: Splitter, path: Path, spell: Callable[[Condition], str]) -> str:
    features = splitter.inputs.features
    if not isinstance(test, Grouping):
        return spell(condition_of(_branches({}, test, features)[0] or {}))
    if splitter.multiway and features[test.column].kind is not Kind.ORDERED:
        return name_text(features[test.column].name)
    so_far: Path = {key: clause for key, clause in path.items() if key == test.column}
    return spell(condition_of(_branches(so_far, test, features)[0] or {}))
