import sqlite3

import duckdb
import pytest

import expertshell
from expertshell.export.sql.leaves import are_leaves
from expertshell.model.errors import ExportError, InputError, LimitError
from tests.bases import CREDIT, FAMILY, SOUND
from tests.export import exact
from tests.export.harness import assert_agrees, learned
from tests.export.queries import Queries


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
class TestInProcess(Queries):
    pass


@pytest.mark.parametrize("name", ["animals", "bacteria", "car", "leave", "network", "restaurant"])
def test_the_bundled_bases(name):
    assert_agrees(expertshell.load(name), "sql")


def test_many_inputs_and_goals():
    rules = "".join(f"IF x{n} > 0 ∧ x{n + 130} > 0 THEN y{n}\n" for n in range(130))
    kb = expertshell.parse(rules)
    cases = [
        {x: [1.0, 1.0, 0.0, None][(n + row) % 4] for n, x in enumerate(kb.inputs)} for row in (0, 1)
    ]
    assert_agrees(kb, "sql", cases, probe=False)


def test_goals_that_need_no_input_or_have_no_rule():
    text = "GOAL a: 1 | 2.5\nGOAL b: number\nOTHERWISE a = 2.5"
    for dialect in "sqlite", "duckdb":
        assert_agrees(expertshell.parse(text), "sql", dialect=dialect)


def test_the_query_grows_linearly_with_a_chain():
    short, long = (len(exact.chain(n).export("sql")) for n in (20, 40))
    assert long < 2.1 * short


@pytest.mark.parametrize(("dialect", "engine"), [("sqlite", sqlite3), ("duckdb", duckdb)])
def test_the_goals_name_means_the_answer_even_if_the_table_has_it_too(dialect, engine):
    query = expertshell.parse("IF x > 1 THEN y = high").export("sql", dialect=dialect)
    database = engine.connect(":memory:")
    database.execute("CREATE TABLE cases AS SELECT 2 AS x, 'label' AS Y, 'old' AS y_status")
    named = database.execute(f"SELECT y, y_status FROM ({query})").fetchall()
    assert named == [("high", "decided")]
    cursor = database.execute(query)
    assert len({column[0].lower() for column in cursor.description}) == 5
    assert {"label", "old"} < set(cursor.fetchone())


def test_trees_that_vote_make_a_short_query_without_joins():
    kb = learned("voting")
    assert " rank" not in kb.export("sql")
    text = "ASK c: a | b | c | d | e | f | g\nIF c ∈ {a, b, c, d, e, f} THEN y"
    query = expertshell.parse(text).export("sql", dialect="duckdb")
    database = duckdb.connect()
    database.execute("CREATE TABLE cases AS FROM (VALUES ('a'), ('g')) AS t (c)")
    assert "join" not in database.execute(f"EXPLAIN {query}").fetchone()[1].lower()


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("x < 1", "x ≥ 1 ∧ t = a", True),
        ("x < 1 ∨ x IS UNKNOWN", "x IS KNOWN ∧ x ≥ 1", True),
        ("c = 1", "c ≠ 1", True),
        ("x ≤ 1", "x ≥ 1", False),
        ("x < 1 ∨ x IS UNKNOWN", "x ≥ 1", False),
        ("x < 1 ∨ c = 1", "x ≥ 1", False),
        ("c ≠ 1", "c ≠ b", False),
        ("t = a", "t = A", False),
    ],
)
def test_rules_are_leaves_only_if_a_true_one_makes_the_others_false(one, other, expected):
    asks = "ASK x: number\nASK c: 1 | b ELSE OTHER\nASK t: text"
    base = expertshell.parse(f"{asks}\nIF {one} THEN y = p\nIF {other} THEN y = q").base
    assert are_leaves(base, base.rules) is expected


def test_given_the_columns_inputs_find_theirs_and_goals_avoid_them():
    columns = ["Income", " debt", "education", "convicted", "Credit"]
    query = expertshell.parse(CREDIT).export("sql", table="main.a b", columns=columns)
    database = sqlite3.connect(":memory:")
    database.execute('CREATE TABLE t (Income, " debt", education, convicted, Credit)')
    database.execute('CREATE VIEW "a b" AS SELECT * FROM t')
    database.execute("INSERT INTO t VALUES (?, ?, ?, ?, 'deny')", list(SOUND.values()))
    cursor = database.execute(query)
    assert [x[0] for x in cursor.description] == ["credit_predicted", "credit_status", *columns]
    assert cursor.fetchone() == ("approve", "decided", *SOUND.values(), "deny")
    assert expertshell.parse(CREDIT).verify("sql", columns=columns).agrees
    with pytest.raises(InputError, match="the table lacks debt"):
        expertshell.parse(CREDIT).export("sql", columns=["income", "dept"])


@pytest.mark.parametrize(
    ("text", "dialect", "message"),
    [
        (FAMILY, "sqlite", r"SQLite cannot express a relation \(rule 1\)"),
        (
            "ASK a: any\nASK b: any\nRULE same: IF a = b THEN twins",
            "duckdb",
            r"a value without a type \(rule same\)",
        ),
        ("IF round(a, b) > 1 THEN big", "spark", r"rounding to a computed .* \(rule 1\)"),
        ('IF a = "\\u0000" THEN odd', "postgres", r"a null character in it \(a\)"),
        ("ASK a: number\nASK A: number\nGOAL y = a + A", "duckdb", r"differ only in case \(A\)"),
        (f"IF a THEN {'é' * 30}", "postgres", "over 63 bytes"),
        (f"IF {'x' * 63}a ∧ {'x' * 63}b THEN y", "postgres", "agree in their first 63 bytes"),
    ],
)
def test_what_sql_cannot_express_is_refused(text, dialect, message):
    with pytest.raises(ExportError, match=message):
        expertshell.parse(text).export("sql", dialect=dialect)


def test_a_chain_too_long_for_the_engine_is_refused():
    with pytest.raises(LimitError, match="the most for Spark"):
        exact.chain(100).export("sql", dialect="spark")


@pytest.mark.parametrize(
    "options", [{"dialect": "oracle"}, {"table": ""}, {"table": "a..b"}, {"table": {}}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError):
        expertshell.parse(CREDIT).export("sql", **options)
