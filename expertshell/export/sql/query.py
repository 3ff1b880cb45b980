"""The SELECT around the steps: the table's own columns go past them, and meet the answers."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from expertshell.export.sql.dialects import Dialect
from expertshell.export.sql.sheet import Column, Sheet, Step, batches, indented, pieces, uses
from expertshell.model.errors import InputError, LimitError

SPARK_ITERATIONS = 10_000  # its analyser takes a few for each step, and by default stops at 100

_NESTED = 10
_MOST_COLUMNS = 1600  # PostgreSQL's limit, and the lowest
_PACKED = 120  # SQLite's functions take 127 arguments
_ROW = "(row)"  # no column of the sheet has parentheses in its name
_SOURCE = "(source)"
_GIVEN = "_given"  # after the name of a column of the table, if an answer has that name too
_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'


class Output(NamedTuple):
    formula: str
    is_float: bool = False


class Query:
    def __init__(self, sql: Dialect, table: str) -> None:
        self.sql = sql
        self.table = ".".join(map(sql.identifier, table_path(table)))
        self.prefix = "stage" if "step" in table.lower() else "step"
        self.is_lateral = sql.name in ("sqlite", "postgres")
        self.source = "source" if self.is_lateral else sql.identifier(_SOURCE)

    def text(self, sheet: Sheet, cells: Mapping[str, str], outputs: Mapping[str, Output]) -> str:
        """`cells` gives the table's column for each name in the sheet."""
        quote = self.sql.identifier
        carried = [] if self.is_lateral else [_ROW]
        wanted = [name for output in outputs.values() for name in uses(output.formula)]
        steps = sheet.steps([*wanted, *carried], [*carried, *cells])
        self._check(steps)
        first = [f"{self.source}.{quote(column)} AS {quote(x)}" for x, column in cells.items()]
        if self.is_lateral:
            opening = _select(first or ["1"], self.sql.fence)
        else:
            row = "STRUCT(*)" if self.sql.name == "spark" else self.source
            origin = f"FROM {self.table} AS {self.source}"
            opening = _select([f"{row} AS {quote(_ROW)}", *first], origin)
        # Two planners take cubic time over a long row of named steps, so several go into one.
        is_long = self.sql.name in ("postgres", "spark") and len(steps) > 2 * _NESTED
        kind = "AS MATERIALIZED" if is_long and self.sql.name == "postgres" else "AS"
        bodies = [opening]
        for batch in batches(steps, _NESTED if is_long else 1):
            body, origin = "", f"{self.prefix}_{len(bodies) - 1}"
            for step in batch:
                body = self._step(step, origin)
                origin = f"(\n{body}\n  ) AS earlier"
            bodies.append(body)
        named = (
            f"{self.prefix}_{number} {kind} (\n{body}\n)" for number, body in enumerate(bodies)
        )
        last = f"FROM {self.prefix}_{len(bodies) - 1}"
        return self._heading(len(steps)) + self._around("WITH " + ", ".join(named), last, outputs)

    def _heading(self, steps: int) -> str:
        heading = f"-- Rules exported by expertshell for {self.sql.title}. NULL means unknown.\n"
        if self.sql.name == "spark" and steps > 2 * _NESTED:
            heading += f"-- First: SET spark.sql.analyzer.maxIterations = {SPARK_ITERATIONS}\n"
        return heading

    def _around(self, steps: str, last: str, outputs: Mapping[str, Output]) -> str:
        quote = self.sql.identifier
        if self.sql.name == "sqlite":
            return self._through_json(steps, last, outputs)
        answers = [f"{self._formula(x.formula)} AS {quote(name)}" for name, x in outputs.items()]
        if not self.is_lateral:
            own = f"{quote(_ROW)}.*"
            if self.sql.name == "duckdb":  # a column that the table lacks is passed over
                own += (
                    f" RENAME ({', '.join(f'{quote(x)} AS {quote(x + _GIVEN)}' for x in outputs)})"
                )
            return f"{steps}\n{_select([own, *answers], last, '')}\n"
        opening = f"SELECT source.*, answer.*\nFROM {self.table} AS source CROSS JOIN LATERAL ("
        return f"{opening}\n{steps}\n{_select(answers, last, '')}\n) AS answer\n"

    def _through_json(self, steps: str, last: str, outputs: Mapping[str, Output]) -> str:
        """SQLite has no LATERAL, but a function in FROM may read the row beside it."""
        columns, packed = [], []
        for number, (name, output) in enumerate(outputs.items()):
            value, formula = f"JSON_EXTRACT(answer.value, '$[{number}]')", output.formula
            if output.is_float:  # JSON would keep only 15 digits
                value = f"CAST({value} AS REAL)"
                formula = f"CASE WHEN {formula} IS NOT NULL THEN PRINTF('%!.18e', {formula}) END"
            columns.append(f"{value} AS {self.sql.identifier(name)}")
            packed.append(self._formula(formula))
        array = "JSON_ARRAY(\n    " + ",\n    ".join(packed[:_PACKED]) + "\n  )"
        for start in range(_PACKED, len(packed), _PACKED // 2):
            more = (f",\n    '$[#]', {x}" for x in packed[start : start + _PACKED // 2])
            array = f"JSON_INSERT({array}{''.join(more)})"
        origin = f"FROM {self.table} AS source CROSS JOIN JSON_EACH(("
        opening = _select([*columns, "source.*"], origin, "")
        query = f"{opening}\n{steps}\n{_select([f'JSON_ARRAY({array})'], last, '')}\n)) AS answer\n"
        if any(name.lower() in ("true", "false") for name in outputs):
            return query  # a subquery would rename that goal
        # Of two columns of one name, a subquery renames the later: so the answers come first.
        return f"SELECT * FROM (\n{query})\n"

    def _step(self, step: Step, origin: str) -> str:
        kept = ["*"] if step.kept is None else list(map(self.sql.identifier, step.kept))
        columns = [", ".join(kept)] * bool(kept) + list(map(self._column, step.added))
        return _select(columns, f"FROM {origin} {self.sql.fence}".strip())

    def _column(self, column: Column) -> str:
        # Spark would fill in ${…} even here.
        comments = "".join(f"-- {x.replace('${', '$ {')}\n    " for x in column.comments)
        return f"{comments}{self._formula(column.formula)} AS {self.sql.identifier(column.name)}"

    def _formula(self, formula: str) -> str:
        parts, mark = pieces(indented(formula, "    ")), "`" if self.sql.name == "spark" else '"'
        return mark.join(parts)  # the sheet's names have nothing in them to escape

    def _check(self, steps: list[Step]) -> None:
        hint = "Export it to python, or split the base."
        if len(steps) > self.sql.most_steps:
            message = f"the query would take {len(steps):,} steps, one after another"
            raise LimitError(
                f"{message}; the most for {self.sql.title} is {self.sql.most_steps:,}", hint
            )
        if (width := max((step.width for step in steps), default=0)) > _MOST_COLUMNS:
            message = (
                f"the query would hold {width:,} columns at once; the most is {_MOST_COLUMNS:,}"
            )
            raise LimitError(message, hint)


def table_path(table: str) -> list[str]:
    """`sales.cases` is a table in a schema. Quotes keep a dot in a name."""
    if not isinstance(table, str):
        raise InputError("table names the table that the query reads", "Pass rows as rows=.")
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", table) or "\0" in table:
        raise InputError(f"{table!r} is not the name of a table", "Write cases, or sales.cases.")
    parts = re.findall(_PART, table)
    return [x[1:-1].replace(x[0] * 2, x[0]) if x[0] in '"`' else x for x in parts]


def _select(columns: list[str], ending: str, margin: str = "  ") -> str:
    listed = f",\n{margin}  ".join(columns)
    return f"{margin}SELECT\n{margin}  {listed}\n{margin}{ending}"
