"""What every SQL dialect must pass. The ordinary tests and the slower ones each name their own."""

import random

import pytest
import sqlglot

import expertshell
from expertshell.export.engines.sql import execute
from expertshell.export.sql.dialects import DIALECTS
from tests.bases import CREDIT
from tests.export import exact
from tests.export.harness import (
    LEARNED,
    assert_agrees,
    assert_generated_agree,
    awkward,
    learned,
    seeds,
)

GENERATED = {"sqlite": 30, "duckdb": 10, "postgres": 100, "spark": 12}
FORESTS = {"sqlite": 24, "duckdb": 6, "postgres": 24, "spark": 6}


def rows(kb, dialect, table, name="cases", **options):
    """The query's result, in the order of the table's rows."""
    size = len(next(iter(table.values()))[1])
    table = {"#": ("BIGINT", range(size)), **table}
    query = kb.export("sql", dialect=dialect, table=name, **options)
    return [
        tuple(x[1:]) for x in sorted(execute(DIALECTS[dialect], query, name, table), key=_first)
    ]


def _first(row):
    return row[0]


def _plain(cell):
    """SQLite has neither dates nor booleans."""
    return int(cell) if isinstance(cell, bool) else str(cell) if hasattr(cell, "year") else cell


class Queries:
    def test_generated_bases(self, dialect):
        assert_generated_agree("sql", GENERATED[dialect], 1, dialect=dialect)

    def test_bases_from_every_learner(self, dialect):
        for kind in LEARNED:
            assert_agrees(learned(kind), "sql", dialect=dialect)

    def test_arithmetic_dates_peers_and_certainty(self, dialect):
        exact.assert_computes("sql", dialect=dialect)

    def test_names_and_values_stay_text(self, dialect):
        kb = awkward()
        if dialect == "spark":
            with pytest.raises(expertshell.Error, match=r"column name with \$\{"):
                kb.export("sql", dialect=dialect)
            kb = expertshell.parse(str(kb).replace("${y}", "$y"))
        assert_agrees(kb, "sql", dialect=dialect, table='it\'s; a "table"')
        (query,) = sqlglot.parse(kb.export("sql", dialect=dialect), dialect)
        assert isinstance(query, sqlglot.exp.Select)

    def test_cells_are_read_as_predict_reads_them(self, dialect):
        kb = expertshell.parse(exact.KINDS)
        for table in exact.cell_tables():
            found = rows(kb, dialect, table)
            for row, expected in zip(found, exact.predicted(kb, table), strict=True):
                assert list(map(_plain, row[len(table) :])) == list(map(_plain, expected)), row

    def test_a_cell_that_only_the_shell_can_read_makes_its_row_invalid(self, dialect):
        kb = expertshell.parse(exact.KINDS)
        odd = [("n", "$1,250.50"), ("day", "31 Jan 2024"), ("lenient", "ｄark blue")]
        odd += [("name", "E\u0301va"), ("open", "1,0")]
        table = {
            x: ("TEXT", [cell if x == name else None for name, cell in odd]) for x in kb.inputs
        }
        assert "invalid" not in {row[-1] for row in exact.predicted(kb, table)}
        assert {row[-2:] for row in rows(kb, dialect, table)} == {(None, "invalid")}

    def test_a_rare_spelling_gets_the_shells_answer_or_is_invalid(self, dialect):
        kb = expertshell.parse(exact.SPELLINGS)
        cells = ["İZMİR", "İstanbul", "5 µg", "1 000", "١٠٠٠", "(7)", "7-", "pass\f", "paſs"]
        cells += ["route 66", "2024-01-31 junk", "2024-01-31 09:30"]
        for name in kb.inputs:
            table = {x: ("TEXT", cells if x == name else [None] * len(cells)) for x in kb.inputs}
            found = [tuple(row[len(table) :]) for row in rows(kb, dialect, table)]
            for cell, row, expected in zip(cells, found, exact.predicted(kb, table), strict=True):
                is_plain = cell in ("İZMİR", "route 66")
                assert row == tuple(expected) or (row[-1] == "invalid" and not is_plain), cell

    def test_numbers_keep_their_last_bit(self, dialect):
        rng = random.Random(0)
        numbers = [rng.random() * 10 ** rng.randint(-30, 30) for _ in range(60)]
        numbers += [0.1, 1e-7, 1e22, 1e23, 2.0**53, 8.41e21, 0.000502, 0.002877, 1e300]
        numbers += [rng.random() * 1e-300 for _ in range(8)]
        rules = "".join(f"IF x = {x!r} THEN y = {-max(x, 1e-99)!r}\n" for x in numbers)
        kb = expertshell.parse(f"ASK x: number\nGOAL y: number\n{rules}")
        assert rows(kb, dialect, {"x": ("DOUBLE", numbers)}) == [
            (x, -max(x, 1e-99), "decided") for x in numbers
        ]

    def test_the_tables_own_columns_come_back_whatever_their_names(self, dialect):
        kb = expertshell.parse("IF x > 1 THEN y = high\nOTHERWISE y = low")
        names = ["y", "rule 1", "invalid", "source", "answer", "value", "true", "x cell", "step_1"]
        table = {"x": ("BIGINT", [2, 2, 0])} | dict.fromkeys(names, ("TEXT", ["a", "a", None]))
        high, low = (2, *"a" * 9, "high", "decided"), (0, *[None] * 9, "low", "decided")
        assert rows(kb, dialect, table, "step_0") == [high, high, low]

    def test_a_column_that_is_not_there_is_an_error(self, dialect):
        with pytest.raises(expertshell.Error, match="could not run"):
            rows(expertshell.parse(CREDIT), dialect, {"income": ("DOUBLE", [1.0])})

    def test_a_long_chain(self, dialect):
        cases = [{"x": x} for x in (-1.0, 1.0, 10.0, None)]
        assert_agrees(exact.chain(25), "sql", cases, probe=False, dialect=dialect)

    def test_many_rules_and_many_voters(self, dialect):
        for kb in exact.crowd(0, 130, "priority"), exact.crowd(12, 35, "mean", "abcde"):
            assert_agrees(kb, "sql", exact.crowd_cases(), probe=False, dialect=dialect)

    def test_trees_that_vote(self, dialect):
        for seed in seeds(FORESTS[dialect]):
            cases = exact.crowd_cases()
            assert_agrees(exact.forest(seed), "sql", cases, probe=False, dialect=dialect)

    def test_deep_nesting(self, dialect):
        condition, formula = "x > 0", "x"
        for n in range(20):
            condition = f"¬(x = {n} ∨ 1 OF {{x < -{n}, {condition}}})"
            formula = f"{n} - (x * abs({formula}))" if n % 2 else f"1 - (x - ({formula}))"
        kb = expertshell.parse(f"ASK x: number\nGOAL y: boolean = {condition}\nGOAL z = {formula}")
        assert_agrees(kb, "sql", [{"x": x} for x in (0.5, 3.0, None)], False, dialect=dialect)
