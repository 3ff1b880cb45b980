"""Test cases as a table to learn from: a row for each, with its inputs and its expected values."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from expertshell.consult.testfiles import NULLS, is_plain, written_cases
from expertshell.consult.typed import DONT_KNOW
from expertshell.language.nodes import scalar
from expertshell.language.syntax import Source
from expertshell.model.names import Vocabulary, counted, fold, listing, misspelling_of
from expertshell.tables import Table
from expertshell.tables.table import Style


@dataclass(frozen=True, eq=False)
class CaseTable(Table):
    outcomes: tuple[str, ...] = ()  # the columns that were expected, and so cannot be asked for


def case_table(source: Source) -> CaseTable:
    """No rules are needed, so every cell is text, as in a CSV file."""
    cases, names, rows = written_cases(source), Vocabulary(), []
    inputs: dict[str, None] = {}
    outcomes: dict[str, None] = {}
    weighted: dict[str, None] = {}
    with source.blamed():
        for case in cases:
            values = [(key, x["value"]) for key, x in case.expect if "value" in x]
            row = {}
            for columns, pairs in (inputs, case.inputs), (outcomes, values):
                for key, node in pairs:
                    names.add(name := names.find(scalar(key).text) or scalar(key).text)
                    if isinstance(node, yaml.ScalarNode):
                        columns[name], row[name] = None, _cell(node)
                    elif columns is inputs:
                        inputs[name] = weighted[name] = None
            rows.append(row)
    notes = list(_slips(rows))
    if weighted:
        notes.append(f"The weighted answers to {listing(weighted, 'and')} count as unknown.")
    if with_facts := sum(bool(case.facts or case.withdrawn) for case in cases):
        notes.append(
            f"A table holds no facts, so those of {counted(with_facts, 'case')} are unused."
        )
    return CaseTable(
        list(inputs | outcomes),
        lambda name: [row.get(name) for row in rows],
        [case.node.start_mark.line + 1 for case in cases],
        numbered="line",
        origin=source.name,
        reading="test cases",
        notes=notes,
        style=Style(untyped=True),
        outcomes=tuple(outcomes),
    )


def _slips(rows: list[dict[str, str | None]]) -> Iterator[str]:
    """A name that one case alone has, in place of a like one that others have."""
    counts = Counter(name for row in rows for name in row)
    common = [name for name, count in counts.items() if count > 1]
    for row in rows:
        for name in (name for name in row if counts[name] == 1):
            if match := misspelling_of(name, (x for x in common if x not in row)):
                yield f"Only one case has {name}. If it means {match}, correct it."


def _cell(node: yaml.Node) -> str | None:
    """`unknown` is left to the column's type, which may have it as a value."""
    text = scalar(node).text
    is_gap = is_plain(node) and fold(text) in (*NULLS, *DONT_KNOW) and fold(text) != "unknown"
    return None if is_gap else text
