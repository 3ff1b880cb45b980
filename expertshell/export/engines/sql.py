"""An exported query, run on a temporary table of cases.

SQLite and DuckDB run in memory and Spark on this machine. PostgreSQL is the server that the
variable EXPERTSHELL_POSTGRES names, and nothing is left in it.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import date
from functools import cache
from importlib import import_module
from typing import Any

from expertshell.engine.decision import within
from expertshell.export.outline import answer
from expertshell.export.sql import write_sql
from expertshell.export.sql.dialects import Dialect, find_dialect
from expertshell.export.sql.query import SPARK_ITERATIONS, table_path
from expertshell.model.base import RuleBase
from expertshell.model.dependencies import ancestry
from expertshell.model.domains import Choice, Text
from expertshell.model.errors import ExportError
from expertshell.model.names import Vocabulary
from expertshell.model.rules import Attribute
from expertshell.model.values import show

type Rows = list[Sequence[Any]]
# Each column's SQL type and its cells.
type Columns = Mapping[str, tuple[str, Sequence[Any]]]

SERVER = "EXPERTSHELL_POSTGRES"

_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", date: "DATE"}


def run(
    text: str,
    base: RuleBase,
    cases: list[dict[str, Any]],
    dialect: str = "sqlite",
    table: str = "cases",
    columns: Sequence[str] | None = None,
) -> list[dict[str, Any]]:
    sql = find_dialect(dialect)
    *schema, name = table_path(table)
    if schema:  # the same query, over a table that can be temporary
        text, name = write_sql(base, dialect=dialect, table="cases", columns=columns), "cases"
    needed, find = ancestry(base, base.goals), Vocabulary(columns or ()).find
    cells: dict[str, tuple[str, Sequence[Any]]] = {
        find(x) or x: _typed([case.get(x) for case in cases]) for x in base.inputs if x in needed
    }
    # Engines owe no order, so each row has its number.
    cells["(number)"] = "BIGINT", range(len(cases))
    rows = sorted(execute(sql, text, name, cells), key=lambda row: row[len(cells) - 1])
    goals = [base.attribute[goal] for goal in base.goals]
    answers = [list(row[len(cells) :]) for row in rows]
    for row in answers:
        row[::2] = map(_value, goals, row[::2])
    return [answer(base, row) for row in answers]


def execute(sql: Dialect, query: str, table: str, columns: Columns) -> Rows:
    """The rows of a query, answers last, over a table that lasts no longer than it."""
    engine = _ENGINES[sql.name]
    try:
        return engine(sql, query, sql.identifier(table), columns)
    except ExportError:
        raise
    except Exception as error:  # each library has errors of its own
        cause = " ".join(str(error).strip().splitlines()[:2])[:300]
        raise ExportError(f"{sql.title} could not run the export: {cause}") from error


def _typed(cells: list[Any]) -> tuple[str, list[Any]]:
    kinds = set(map(type, cells)) - {type(None)}
    fits = all(abs(x) < 1 << 63 for x in cells if type(x) is int)
    if len(kinds) == 1 and (kind := _TYPES.get(kinds.pop())) and fits:
        return kind, cells
    return "TEXT", [x if x is None else repr(x) if type(x) is float else show(x) for x in cells]


def _value(goal: Attribute, cell: Any) -> Any:
    """A cell of the result as the shell's own value."""
    if cell is None or isinstance(goal.domain, Text) or type(cell) is float:
        return cell
    found = goal.domain.find(cell) if isinstance(goal.domain, Choice) else within(goal, cell)
    return cell if found is None else found


def _library(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ExportError(f"{module} is not installed", f"Run: pip install {package}") from None


def _creation(sql: Dialect, table: str, columns: Columns) -> str:
    spelt = {"DOUBLE": "DOUBLE PRECISION"}
    listed = (f"{sql.identifier(name)} {spelt.get(x, x)}" for name, (x, _) in columns.items())
    return f"CREATE TEMPORARY TABLE {table} ({', '.join(listed)})"


def _rows(columns: Columns) -> list[tuple[Any, ...]]:
    return list(zip(*(cells for _, cells in columns.values()), strict=True))


def _sqlite(sql: Dialect, query: str, table: str, columns: Columns) -> Rows:
    rows = [[str(x) if isinstance(x, date) else x for x in row] for row in _rows(columns)]
    with closing(_library("sqlite3", "sqlite3").connect(":memory:")) as database:
        database.execute(_creation(sql, table, columns))
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
        return [row[-len(columns) :] + row[: -len(columns)] for row in database.execute(query)]


@cache
def _duckdb_in_memory() -> Any:
    return _library("duckdb", "duckdb").connect(config={"autoinstall_known_extensions": False})


def _duckdb(sql: Dialect, query: str, table: str, columns: Columns) -> Rows:
    # As text, which DuckDB takes many times faster than Python's objects, and reads exactly.
    texts = [[x if x is None else str(x) for x in cells] for _, cells in columns.values()]
    lists = ", ".join(["""UNNEST(FROM_JSON(?, '["TEXT"]'))"""] * len(columns))
    with _duckdb_in_memory().cursor() as database:
        database.execute(_creation(sql, table, columns))
        database.execute(f"INSERT INTO {table} SELECT {lists}", list(map(json.dumps, texts)))
        return list(database.execute(query).fetchall())


def _postgres(sql: Dialect, query: str, table: str, columns: Columns) -> Rows:
    if not os.environ.get(SERVER):
        hint = f"Set {SERVER} to a connection string, such as postgresql://user@host/database."
        raise ExportError("no PostgreSQL server is named", hint)
    psycopg = _library("psycopg", "'psycopg[binary]'")
    with closing(psycopg.connect(os.environ[SERVER])) as database, database.cursor() as cursor:
        cursor.execute("SET jit = off")
        cursor.execute(_creation(sql, table, columns))
        with cursor.copy(f"COPY pg_temp.{table} FROM STDIN") as copy:
            for row in _rows(columns):
                copy.write_row(row)
        return list(cursor.execute(query).fetchall())


@cache
def local_spark() -> Any:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = _library("pyspark.sql", "pyspark").SparkSession.builder.master("local[1]")
    quiet = {"ui.enabled": "false", "ui.showConsoleProgress": "false", "log.level": "OFF"}
    return builder.config(map={f"spark.{name}": x for name, x in quiet.items()}).getOrCreate()


def _spark(sql: Dialect, query: str, table: str, columns: Columns) -> Rows:
    spark = local_spark()
    spark.conf.set("spark.sql.analyzer.maxIterations", SPARK_ITERATIONS)
    kinds = (kind.replace("TEXT", "STRING") for kind, _ in columns.values())
    schema = ", ".join(f"c{number} {kind}" for number, kind in enumerate(kinds))
    spark.createDataFrame(_rows(columns), schema).toDF(*columns).createTempView(table)
    try:
        return list(spark.sql(query).collect())
    finally:
        spark.sql(f"DROP VIEW {table}")


_ENGINES: dict[str, Callable[[Dialect, str, str, Columns], Rows]] = {
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "postgres": _postgres,
    "spark": _spark,
}
