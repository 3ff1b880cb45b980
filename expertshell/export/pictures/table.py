"""The table view: a row for each rule and, if they fit, a column for each attribute."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from expertshell.export.grid import cell_text, columns_of, row_of
from expertshell.export.pictures.labels import Labels, plain, support, wrapped
from expertshell.export.pictures.scope import Scope
from expertshell.language.printer import literal
from expertshell.model.conditions import all_of
from expertshell.model.names import counted
from expertshell.model.rules import Rule

_GAP = "  "
_LEAST_WIDTH = 16  # to which a column is squeezed


def lines(scope: Scope) -> Iterator[str]:
    room, hidden, blocks = scope.top, 0, []
    for heading, rules in _sections(scope):
        shown = rules[:room]
        hidden += len(rules) - len(shown) if rules else not room
        if room:
            blocks.append([*wrapped(heading, scope.width), *_table(scope, shown)])
        room = max(0, room - max(1, len(rules)))
    if hidden:
        blocks.append([f"… and {counted(hidden, 'more rule')}; raise --top to see them."])
    for place, block in enumerate(blocks):
        yield from [""] * bool(place) + block


def _sections(scope: Scope) -> Iterator[tuple[str, list[Rule]]]:
    labels = scope.labels
    weights = {voter.name: voter.weight for voter in scope.base.voters}
    for name in scope.goals if scope.voter else scope.concluded:
        if not (voters := scope.by_voter(name)):
            formula = labels.formula(name)
            yield plain(name) + (f" = {formula}" if formula else ": no rules"), []
        for voter, rules in voters.items():
            if scope.voter in ("", voter):
                whose = f"; voter {plain(voter)}, weight {literal(weights[voter])}" if voter else ""
                yield f"{plain(name)}: {labels.policy(name)}{whose}", rules


def _table(scope: Scope, rules: Sequence[Rule]) -> Iterator[str]:
    if not rules:
        return
    labels = scope.labels
    before = [["rule", *(plain(rule.label) for rule in rules)]]
    if any(rule.priority for rule in rules):
        before.append(["priority", *("" if x.is_default else literal(x.priority) for x in rules)])
    after = [["then", *(f"→ {labels.value(rule)}" for rule in rules)]]
    if any(rule.support for rule in rules):
        after.append(["support", *map(support, rules)])
    columns = [*before, *_grid(labels, rules), *after]
    widths = _widths(columns)
    if _excess(widths, scope.width) > 0:
        columns = [*before, ["if", *map(labels.premise, rules)], *after]
        widths = _squeezed(_widths(columns), scope.width)
    heads, *rows = zip(*columns, strict=True)
    for row in (heads, ["─" * width for width in widths], *rows):
        for cells in zip_longest(*map(wrapped, row, widths), fillvalue=""):
            padded = (x + " " * (y - cell_len(x)) for x, y in zip(cells, widths, strict=True))
            yield _GAP.join(padded).rstrip()


def _grid(labels: Labels, rules: Sequence[Rule]) -> list[list[str]]:
    rows = [row_of(rule.condition) for rule in rules]
    columns = [
        [plain(name), *(cell_text(row.cells.get(name)) for row in rows)]
        for name in columns_of(rows)
    ]
    if any(row.rest for row in rows) or not columns:
        rests = (labels.condition(all_of(row.rest)) for row in rows)
        columns.append(["and" if columns else "if", *rests])
    for place, rule in enumerate(rules, 1):
        if rule.is_default:
            columns[0][place] = "(otherwise)"
    return columns


def _widths(columns: list[list[str]]) -> list[int]:
    return [max(map(cell_len, "\n".join(column).split("\n"))) for column in columns]


def _excess(widths: list[int], width: int) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1) - width


def _squeezed(widths: list[int], width: int) -> list[int]:
    """The widest columns give way."""
    for most in range(max(width, _LEAST_WIDTH), _LEAST_WIDTH - 1, -1):
        widths = [min(x, most) for x in widths]
        if _excess(widths, width) <= 0:
            break
    return widths
