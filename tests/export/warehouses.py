"""The SQL export in a real PostgreSQL and in local Spark. Slow, so run only when named:

uv run --group warehouses pytest tests/export/warehouses.py
"""

import re
from pathlib import Path

import pytest

import expertshell
from expertshell.export.engines.sql import SERVER, local_spark
from tests.export import exact
from tests.export.harness import assert_agrees
from tests.export.queries import Queries
from tests.export.server import postgres


@pytest.fixture(scope="module")
def server():
    with postgres() as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv(SERVER, address)
        yield


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("dialect", ["postgres"])
class TestPostgres(Queries):
    def test_names_that_differ_in_case_or_are_long(self, dialect):
        text = f"ASK a: number\nASK A: number\nASK {'é' * 40}: number\nGOAL y = a - A * {'é' * 40}"
        kb = expertshell.parse(text)
        assert_agrees(
            kb, "sql", [dict(zip(kb.inputs, (1.0, 2.0, 3.0), strict=True))], dialect=dialect
        )

    def test_two_thousand_rules_and_a_hundred_voters(self, dialect):
        for kb in exact.crowd(0, 2000, "order"), exact.crowd(100, 30, "vote"):
            assert_agrees(kb, "sql", exact.crowd_cases(), probe=False, dialect=dialect)


@pytest.mark.parametrize("dialect", ["spark"])
class TestSpark(Queries):
    pass


def test_predict_inside_map_in_pandas_as_documented():
    page = (Path(__file__).parents[2] / "docs" / "exports.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"(?s)```python\n([^`]*mapInPandas.*?)```", page)
    kb = expertshell.learn("wine", "cultivar", "c45")
    spark = local_spark()
    wine = spark.read.csv(
        str(expertshell.examples.locate_table("wine")), header=True, inferSchema=True
    )
    names = {"kb": kb, "wines": wine.repartition(3)}
    exec(example, names)
    scored = names["scored"].toPandas()
    assert len(scored) == 178
    assert list(scored["predicted"]) == list(kb.predict(scored))
