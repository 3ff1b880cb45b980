import random
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from expertshell.model.domains import Boolean, Choice, Date, Number, Text, Unlisted
from expertshell.model.errors import InputError, LimitError
from expertshell.model.values import date_readings, number_readings
from expertshell.tables import encode, infer_choice, infer_domain, inference, read_table
from tests.tables.reading import contents, decoded, values


@pytest.fixture
def column(saved):
    """A file whose column x has these cells, from line 2."""

    def read(cells, separator=",", **options):
        rows = "".join(f'r{separator}"{cell}"\n' for cell in cells.split("|"))
        return read_table(saved(f"row{separator}x\n{rows}"), **options)

    return read


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1.234", {1.234}),
        ("1,234", {1.234, 1234}),
        ("0,234", {0.234}),
        ("1.234.567", {1234567}),
        ("1\u202f234,5", {1234.5}),
        ("1’234.5", {1234.5}),
        ("12,34,567", {1234567}),
        ("1,5E-3", {0.0015}),
        ("−２．５", {-2.5}),
        ("($1,250.50)", {-1250.5}),
        ("250,75-", {-250.75}),
        ("12 €", {12}),
        *((text, set()) for text in ["1,2,3", "10²", "1e999", "inf", "12%", "$", "1-2", "1 2"]),
    ],
)
def test_spellings_of_numbers(text, numbers):
    assert number_readings(text) == numbers


@pytest.mark.parametrize(
    "text",
    [
        *["2024-02-01T23:00:00-05:00", "2024/2/1", "01.02.2024", "1 Feb 2024", "01-FEB-2024"],
        *["February 1st, 2024", "Thu, 1 Feb 2024 10:00:00 GMT", "1.2.2024 9:30 PM"],
    ],
)
def test_spellings_of_a_date(text):
    assert date_readings(text) == {date(2024, 2, 1)}


@pytest.mark.parametrize(
    ("cells", "domain"),
    [
        ("1|?|NA|n/a||#REF!|unknown|2.5", Number()),
        ("05|2.5", Number()),
        ("None|none|Some|None|NA", Choice(("None", "Some"))),
        ("unknown|failure|?", Choice(("unknown", "failure"))),
        ("DE|NA|PL|", Choice(("DE", "NA", "PL"))),
        ("DE|NA|PL|PL|pl", Choice(("DE", "NA", "PL"))),
        ("no|ok|NA", Choice(("no", "ok"))),
        ("007|12|130", Choice(("007", "12", "130"))),
        ("12345678901234567|12345678901234568", Choice(("12345678901234567", "12345678901234568"))),
        ("2|3|4|5more", Choice(("2", "3", "4", "5more"))),
        (" YES|no|yes|yes ", Choice(("yes", "no"))),
        ("36 months|60 months|36 months", Choice(("36 months", "60 months"))),
        ("|?", Choice(())),
        ("2024-01-31||1 Feb 2024", Date()),
    ],
)
def test_the_type_of_a_column(cells, domain, column):
    assert infer_domain(column(cells), "x") == domain


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("63|41|abc|58", ":4:2: x holds numbers, but 'abc' is not"),
        ("0|1|0|1|l|0", ":6:2: x holds numbers, but 'l' is not"),
        ("1|" * 30 + "abc", ":32:2: x holds numbers, but 'abc' is not"),
        ("3 Mai 2024|4 Okt 2024", "is not in English"),
        ("0.7|<0.5|1.2", ":3:2: x holds numbers, but '<0.5' is not"),
        ("2024-01-31|2024-02-30|2024-03-01", ":3:2: x holds dates, but '2024-02-30' is not"),
        ("1/31/24|2/1/24", "does not say its century"),
        ("1 kg|2 kg|3.5 kg|4 kg|7 kg", "numbers with a unit"),
        ("$5|$6|€7", ":4:2: x mixes amounts"),
        ("male|" * 10 + "male.", ":12:2: x: 'male.' looks like a slip for 'male'"),
        ("1,234|5,678", "'1,234' reads two ways\n.*--decimal"),
        ("01/02/2024|03/04/2024", "'01/02/2024' reads two ways\n.*--day-first"),
        ("31/01/2024|01/31/2024|03/04/2024", ":4:2: x: '03/04/2024' reads two ways"),
    ],
)
def test_a_doubtful_cell_is_named(cells, words, column):
    with pytest.raises(InputError, match=words):
        values(column(cells), "x")


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        ("1.234|5.678", ",", [1.234, 5.678]),
        ("1.234|0.5", ";", [1.234, 0.5]),
        ("1.234|0,5", ";", [1234, 0.5]),
        ("1,234|0,5", ",", [1.234, 0.5]),
        ("1,234|0.5", ",", [1234, 0.5]),
        ("1,169|950", ",", [1169, 950]),
        ("1.169|950", ";", [1169, 950]),
        ("1.169|950", ",", [1.169, 950]),
    ],
)
def test_the_column_settles_its_marks(cells, separator, numbers, column):
    assert values(column(cells, separator), "x") == numbers


def test_serial_dates_are_read_where_the_name_or_the_rules_say_date(saved):
    table = read_table(saved("start_date,when,date count\n45292,45323,45292\n45323.75,,3\n"))
    assert contents(table) == {
        "start_date": [date(2024, 1, 1), date(2024, 2, 1)],
        "when": [45323, None],
        "date count": [45292, 3],
    }
    assert values(table, "when", Date()) == [date(2024, 2, 1), None]
    assert list(encode(table, "date count", Date()).faults) == [1]


def test_numbers_that_may_be_serial_dates_are_named(column):
    assert infer_domain(table := column("45292|45323"), "x") == Number()
    assert "45292 for 2024-01-01" in table.notes[0]


def test_other_columns_settle_what_a_column_leaves_open(saved, column):
    table = read_table(saved("a;b;c;d\n1.234;2,5;01/02/2024;31/01/2024\n"))
    assert (values(table, "a"), values(table, "c")) == ([1234], [date(2024, 2, 1)])
    with pytest.raises(InputError, match="reads two ways"):
        values(column("1.234", ";"), "x")
    assert values(column("1.234|0.5", decimal=","), "x") == [1234, 0.5]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [("1|0|1.0", (1, 0)), ("1|2,5|1,250", (1.0, 2.5, 1.25)), ("007|8", ("007", "8"))],
)
def test_forced_categories_of_a_file(cells, labels, column):
    choice = infer_choice(table := column(cells), "x")
    assert repr(choice.values) == repr(labels)
    assert set(values(table, "x", choice)) == set(labels)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (np.array([3, 1, 3, 2, 1]), (3, 1, 2)),
        (np.array([1.0, np.nan, 0.0]), (1.0, 0.0)),
        (["1", "0"], ("1", "0")),
        (pl.Series([2, None, 1]), (2, 1)),
        (pd.Series([2, None, 1], dtype="Int64"), (2, 1)),
        (pd.Series([True, False]), (True, False)),
    ],
)
def test_the_labels_of_a_frame_keep_their_type(cells, labels):
    assert repr(infer_choice(read_table({"x": cells}), "x").values) == repr(labels)


def test_too_many_categories_are_refused(monkeypatch):
    monkeypatch.setattr(inference, "MAX_CATEGORIES", 2)
    with pytest.raises(LimitError, match="3 different values"):
        infer_domain(read_table({"x": ["a", "b", "c"]}), "x")


COLUMNS = {
    "size": [1.5, None, 3.0],
    "count": [1, None, 3],
    "word": ["b", None, "a"],
    "flag": [True, None, False],
    "day": [date(2024, 1, 31), None, date(2023, 5, 6)],
}
SOURCES = {
    "lists": lambda: COLUMNS,
    "arrays": lambda: {name: np.array(cells) for name, cells in COLUMNS.items()},
    "rows": lambda: [{k: v[row] for k, v in COLUMNS.items() if row != 1} for row in range(3)],
    "polars": lambda: pl.DataFrame(COLUMNS),
    "lazy": lambda: pl.LazyFrame(COLUMNS).cast({"word": pl.Categorical, "day": pl.Datetime}),
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[7, 7, 1]).astype({"day": "datetime64[ns]"}),
    "nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes().astype({"word": "category"}),
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_kind_of_frame_gives_the_same_values(source):
    table = read_table(SOURCES[source]())
    assert contents(table) == contents(read_table(table.frame)) == COLUMNS
    assert infer_domain(table, "flag") == Boolean()
    assert values(table.take([2, 0]), "word") == ["a", "b"]
    assert str(table.take([2]).place(0)) == "the table, row 3"
    assert len(table.take([]).frame) == 0
    assert read_table(table) is table


def test_declared_orders_are_kept():
    ranked = pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True)
    listed = pl.Series(["high", "low"], dtype=pl.Enum(["low", "high"]))
    table = read_table({"ranked": ranked, "listed": listed, "cut": pd.cut([1, 7], [0, 5, 9])})
    assert infer_domain(table, "ranked") == Choice(("low", "mid", "high"), ordered=True)
    assert infer_domain(table, "listed") == Choice(("low", "high"))
    assert values(table, "cut") == ["(0, 5]", "(5, 9]"]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_floats_are_not_copied_nor_changed(frame):
    source = frame({"x": np.array([0.5, 2.0]), "y": np.array([0.1, np.inf], np.float32)})
    table = read_table(source)
    assert np.shares_memory(encode(table, "x", Number()).data, np.asarray(source["x"]))
    assert list(encode(table, "x", Number(0, 1)).faults) == [1]
    assert source["x"][1] == 2
    narrow = encode(table, "y", Number())
    assert (decoded(narrow, Number()), list(narrow.faults)) == ([float(np.float32(0.1)), None], [1])


@pytest.mark.parametrize(
    "source",
    [{"a": 1}, {"a": "text"}, {"a": [1], "b": []}, [1, 2], np.ones(2), None, {1: [], "1": []}],
)
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError):
        read_table(source)


def test_faults_and_overlooked_values():
    table = read_table({"Colour": ["red", "teal", None, "teal"]})
    fault = encode(table, "colour", Choice(("red", "blue"))).faults[3]
    assert str(fault).startswith("the table, row 4: Colour: 'teal' is not one of red or blue")
    assert encode(table, "colour", Choice(("red",), False, Unlisted.UNKNOWN)).overlooked == {
        "teal": 2
    }
    assert encode(table, "colour", Choice(("x",), False, Unlisted.OTHER)).labels == (
        "x",
        "red",
        "teal",
    )


WORDS = ["1", " 2 ", "-0.5", "1e3", "+.5", "5.", "0,25", "1.234.567", "inf", "nan", "1e999", "007"]
WORDS += ["", "?", "NA", "yes", "N", "Red", " red", "2024-01-31", "31/01/2024", "$5", None]
OTHERS = [0, 1, 1.0, 2.5, True, np.nan, -np.inf, 10**400, Decimal("1.5"), np.int8(2), pd.NA, [1]]
OTHERS += [date(2024, 1, 31), datetime(2024, 1, 31, 12)]
DOMAINS = [Number(), Number(0, 2), Date(), Boolean(), Text(), Choice((1, 2)), Choice(("yes", "no"))]
DOMAINS += [Choice(("red", "NA"), False, unlisted) for unlisted in Unlisted]


@pytest.mark.parametrize("domain", DOMAINS, ids=repr)
def test_a_column_reads_as_its_cells_do_one_by_one(domain):
    chance = random.Random(0)
    for _ in range(25):
        words, mixed = chance.choices(WORDS, k=6), chance.choices(WORDS + OTHERS, k=6)
        numbers = np.array(chance.choices([0, 1, 2, 3], k=6))
        series = pl.Series(words, dtype=pl.String), pd.Series(words, dtype="str")
        for cells in *series, mixed, numbers, numbers / 2, numbers > 1:
            column = encode(read_table({"x": cells}), "x", domain)
            for row, (cell, value) in enumerate(zip(cells, decoded(column, domain), strict=True)):
                try:
                    expected = domain.read(cell), False
                except InputError:
                    expected = None, True
                assert (value, row in column.faults) == expected, cell


def test_heavy_libraries_wait_until_they_are_needed(saved):
    script = (
        "import sys; from expertshell.tables import *\n"
        "table = read_table({'x': ['a'], 'y': [1]})\n"
        "[encode(table, name, infer_domain(table, name)) for name in table.names]\n"
        "assert 'polars' not in sys.modules; read_table(sys.argv[1])\n"
        "assert not {'clevercsv', 'chardet', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, saved("a;b\né;1,5\n")], check=True)


def test_a_matrix_is_a_table_of_numbered_columns():
    table = read_table(np.ma.masked_equal([[1, 2], [3, 9]], 9))
    assert table.names == ["x0", "x1"]
    np.testing.assert_equal(encode(table, "x1", Number()).data, [2, np.nan])
