import bz2
import gzip
import io
import random
import sys
from datetime import date

import polars as pl
import pytest
import xlsxwriter

from expertshell.model.domains import Choice, Number
from expertshell.model.errors import Error, FileError, InputError
from expertshell.tables import delimited, infer_domain, read_batches, read_table, streams
from tests.tables.reading import contents, values

HEADER = "city,amount,opened,paid\n"
ROWS = (
    "Málaga,12500.5,2024-01-31,yes\n"
    "Zürich,1300,2023-11-02,no\n"
    "São João,-250.75,,yes\n"
    "Málaga,,2022-03-14,no\n"
)
CLEAN = HEADER + ROWS
EXPECTED = {
    "city": ["Málaga", "Zürich", "São João", "Málaga"],
    "amount": [12500.5, 1300, -250.75, None],
    "opened": [date(2024, 1, 31), date(2023, 11, 2), None, date(2022, 3, 14)],
    "paid": ["yes", "no", "yes", "no"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("1300", "1.300")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands commas": CLEAN.replace("12500.5", '"12,500.5"').replace("1300", '"1,300"'),
    "day first": CLEAN.replace("2024-01-31", "31/01/2024").replace("2023-11-02", "02/11/2023"),
    "month first": CLEAN.replace("2024-01-31", "1/31/2024").replace("2023-11-02", "11/2/2023"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",yes", ', "yes"'),
    "letter case": CLEAN.replace("14,no", "14,NO").replace("\nMálaga,,", "\nMa\u0301laga,,"),
    "gap words": CLEAN.replace("75,,", "75,n/a,").replace("a,,", "a,#DIV/0!,"),
    "empty rows": "\n" + CLEAN.replace("no\n", "no\n\n,,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": "Loans, all branches\nExported,2024-02-01\n\n" + CLEAN,
    "group names": "Who,What,What,\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "repeated header": CLEAN.replace("São", HEADER + "São"),
    "totals": CLEAN + "Total,13549.75,,\n",
    "remark": CLEAN + "\nSource: the ledger,,,\n",
    "row labels": "".join(f"{n or ''},{x}\n" for n, x in enumerate(CLEAN.splitlines())),
    "r row names": HEADER + "".join(f'"{n}",{x}\n' for n, x in enumerate(ROWS.splitlines(), 1)),
    "named rows": "".join(
        f'"{n or "city"}"{"," * bool(n)}{x.removeprefix("city")}\n'
        for n, x in zip(["", *"wxyz"], CLEAN.splitlines(), strict=True)
    ),
    "comments": "# one, two, three, four\n" + CLEAN,
    "header again in capitals": CLEAN.replace("São", HEADER.upper() + "São"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_file_gives_the_same_values(form, saved):
    assert contents(read_table(saved(FORMS[form]))) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[("cp1250", "wykształcenie"), ("cp1250", "Plzeň České"), ("cp1251", "мужской")],
        *[("cp1252", "très élevé"), ("cp1252", "año pequeño"), ("cp1253", "Θεσσαλονίκη")],
    ],
)
def test_code_pages_are_told_apart_in_a_file_that_is_nearly_ascii(encoding, word, saved):
    table = read_table(saved(("n,word\n" + "1,plain\n" * 5000 + f"2,{word}\n").encode(encoding)))
    assert table.frame["word"][-1] == word
    assert table.reading == f"{encoding.upper()}, separated by commas"


def test_options_overrule_the_reader(saved):
    path = saved("a:b:c\nx:y:z\nλ:1,250:01/02/2024\n".encode("cp1253"))
    options = {"separator": ":", "header": 2, "decimal": ",", "day_first": False}
    table = read_table(path, encoding="cp1253", **options)
    assert contents(table) == {"x": ["λ"], "y": [1.25], "z": [date(2024, 1, 2)]}


@pytest.mark.parametrize(
    "option", [{"encoding": "hex"}, {"separator": "::"}, {"decimal": ";"}, {"header": 9}]
)
def test_a_bad_option_is_refused(option, saved):
    with pytest.raises(InputError):
        read_table(saved(CLEAN), **option)


def test_standard_input_is_read_and_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert contents(read_table("-")) == EXPECTED
    assert not sys.stdin.closed


def test_cells_stay_as_their_text_and_rows_keep_their_lines(saved):
    table = read_table(saved('Title\n\n a ,b\n007,"two\nlines"\n\n1.50, x\n'))
    assert table.frame.to_dict(as_series=False) == {"a": ["007", "1.50"], "b": ["two\nlines", " x"]}
    assert [table.place(row).line for row in range(2)] == [4, 7]
    assert table.take([1]).place(0, "b")[1:3] == (7, 2)
    assert table.find("B ") == "b"
    assert table.notes == ["left out line 1 above the header"]


def test_row_labels_are_kept_but_are_no_attribute(saved):
    table = read_table(saved('"","x"\n"1",5\n"2",6\n'))
    assert (table.names, table.frame.columns) == (["x"], ["", "x"])


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("a,,c\n1,2,3\n4,5,6\n", ["a", "column 2", "c"], 2),
        ("a,,c\nx,y,z\nx,w,z\n", ["a", "column 2", "c"], 2),
        ("Sales\nshop,2023,2024\nx,1,2\ny,3,4\n", ["shop", "2023", "2024"], 2),
        ("home city\nNew York\nOslo\n", ["home city"], 2),
        ('"a" "b"\n"x y" 2\n', ["a", "b"], 1),
        ("x^2,y\n1,2\n", ["x^2", "y"], 1),
        ("price, net;size, cm;n\n1,5;2,5;3\n2;3,5;4\n", ["price, net", "size, cm", "n"], 2),
        ("loss,cost\npartial,10\nnone,0\ntotal,900\n", ["loss", "cost"], 3),
        ("loss,cost\npartial,1\nnone,2\ntotal,3\nnone,0\n", ["loss", "cost"], 4),
        ("by,a,b\nmedian,1,2\nmode,3,4\nmean,2,7\n", ["by", "a", "b"], 3),
        ("id,a,b\nann,1,2\nbob,,\n", ["id", "a", "b"], 2),
        ('size,n\n5" pipe,1\n6" pipe,2\n', ["size", "n"], 2),
        ("a,b\n", ["a", "b"], 0),
        ("price\n1,5\n2,5\n3\n", ["price"], 3),
        ("a b\n1 x\n2 y\n", ["a", "b"], 2),
        ("Loans,2024\n\na,b\n1,x\n2,y\n", ["a", "b"], 2),
        ("# x,y\n1,2\n3,4\n", ["# x", "y"], 2),
        ("a,b\n\nx,y\nz,w\nv,u\n", ["a", "b"], 3),
    ],
)
def test_data_is_not_mistaken_for_decoration(text, names, rows, saved):
    table = read_table(saved(text))
    assert (table.names, len(table)) == (names, rows)


def test_short_rows_are_named(saved):
    table = read_table(saved("a,b,c\n1,2,3\n4,5\n6,7,\n"))
    assert values(table, "c") == [3, None, None]
    assert table.notes == ["too few cells in line 3: the last columns count as empty"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", r":3: '5' is in column 3"),
        ('a,b\n1,"x\n2,y\n', ":2: a quote opens here"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', ":2: a quote opens here"),
        ("a,b,a\n1,2,3\n", ":1: 2 columns are named 'a'"),
        ("", "is empty"),
        ("[[1, 2]]", "not in a format for tables"),
        ('[{"a": 1},\n 2]', ":2:2: this is not a JSON list of objects"),
        ('[{"a": 1}', ":1:10: this is not a JSON list of objects"),
        ('{"a": 1}\n{"a": \n', ":2:6: this line is not a JSON object"),
        ('// rows\n{"a": 1}\n', ":1:1: this line is not a JSON object"),
        ("{}\n", "has no keys"),
        (bz2.compress(b"a,b"), "is an archive"),
        ("a\né\n".encode() + b"\xe9\n", ":3: this is not utf-8"),
        (FORMS["gzip"][:-12], "cannot read"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (b"PAR1\x15 and no more", "damaged Parquet"),
        ("@relation r\n@attribute a {x}\n@data\ny\n", ":4: a: 'y' is not among"),
        ("@relation r\n@attribute a real\n@data\n{1 1}\n", "sparse"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, words, saved):
    with pytest.raises(Error, match=words):
        read_table(saved(content))


def test_a_missing_file_gets_a_suggestion(saved):
    with pytest.raises(FileError, match=r"Did you mean .*table\.csv"):
        read_table(saved(CLEAN).with_name("tabel.csv"))


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Loans")
        sheet.write("B2", "All loans")
        sheet.write_row("B4", ["id", "rate", "opened"])
        sheet.write_row("B5", ["007", 0.1234567890123456, date(2024, 2, 1)])
        sheet.write_row("B6", ["008", 1e-12, None])
        sheet.write("B7", "009")
        sheet.write_formula("C7", "=1/0", None, "#DIV/0!")
        book.add_worksheet("Other").write_column("A1", ["n", 5])
    return tmp_path / "a.xlsx"


def test_a_workbook_keeps_every_digit_and_its_row_numbers(workbook):
    table = read_table(workbook)
    assert contents(table) == {
        "id": ["007", "008", "009"],
        "rate": [0.1234567890123456, 1e-12, None],
        "opened": [date(2024, 2, 1), None, None],
    }
    assert table.place(0).line == 5
    assert contents(read_table(workbook, sheet="other")) == {"n": [5]}


def test_a_workbook_without_its_library_says_what_to_install(workbook, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(FileError, match=r"expertshell\[excel\]"):
        read_table(workbook)


@pytest.mark.parametrize("method", ["write_parquet", "write_ndjson"])
def test_typed_formats_whole_and_in_batches(method, tmp_path, monkeypatch):
    getattr(pl.DataFrame(EXPECTED), method)(path := tmp_path / "a[1]")
    assert contents(read_table(path)) == EXPECTED
    monkeypatch.setattr(streams, "BATCH_BYTES", 40)
    batches = list(read_batches(path))
    assert len(batches) > 1
    assert [x for part in batches for x in values(part, "amount", Number())] == EXPECTED["amount"]
    assert str(batches[-1].place(-1)).endswith("4")


def test_arff_keeps_its_declared_lists(saved):
    text = (
        "% A comment\n@RELATION loans\n@attribute 'home town' {Oslo, 'St. John\\'s, NL', NA}\n"
        "@attribute size REAL\n@attribute class{0,1}\n@data\n"
        "'St. John\\'s, NL', 1.5, 1 % a remark\n?,?,0\n"
    )
    table = read_table(saved(text))
    assert infer_domain(table, "home town") == Choice(("Oslo", "St. John's, NL", "NA"))
    assert contents(table) == {
        "home town": ["St. John's, NL", None],
        "size": [1.5, None],
        "class": [1, 0],
    }
    assert table.place(1).line == 8


def test_a_header_alone_gives_one_empty_batch(saved):
    (table,) = read_batches(saved("a,b\n"))
    assert (table.names, values(table, "a", Number())) == (["a", "b"], [])


def test_the_fast_split_agrees_with_the_careful_one():
    chance, compared = random.Random(0), 0
    pieces = ["a", "1", " ", ",", ",", '"', '""', '"a,b"', '"a\nb"', "\n", "\r\n", "#"]
    for _ in range(400):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9))) + "\n"
        if fast := delimited._split_clean(text, ",", 1, ""):
            careful = delimited._split_records(text, ",", 1, "")
            seen = [(x.cells.rows(), list(x.lines), rest) for x, *rest in (fast, careful)]
            assert seen[0] == seen[1], repr(text)
            compared += 1
    assert compared > 120


def test_arff_may_be_sparse_or_parted_by_blanks_and_says_how_its_dates_go(saved):
    text = (
        "@relation r\n@attribute n real\n@attribute c {x y}\n@attribute d date 'MM/dd/yyyy'\n"
        "@data\n1.5 y 01/02/2024\n{2 03/04/2024}\n{0 7, 1 ?, 2 ?}\n"
    )
    assert contents(read_table(saved(text))) == {
        "n": [1.5, 0, 7],
        "c": ["y", "x", None],
        "d": [date(2024, 1, 2), date(2024, 3, 4), None],
    }


def test_the_index_of_a_pandas_frame_in_parquet_is_no_attribute(tmp_path):
    pl.DataFrame({"x": [1], "__index_level_0__": [7]}).write_parquet(tmp_path / "a")
    table = read_table(tmp_path / "a")
    assert (table.names, table.frame.width) == (["x"], 2)


def test_a_cover_sheet_is_passed_over_and_the_other_sheets_are_offered(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Cover").write_column("A1", ["Loans", "Exported today"])
        sheet = book.add_worksheet("Data")
        sheet.write_column("A1", ["a", 1])
        sheet.write_column("B1", ["b", 2])
    table = read_table(tmp_path / "a.xlsx")
    assert contents(table) == {"a": [1], "b": [2]}
    with pytest.raises(InputError, match="choose 'Cover' with --sheet"):
        table.require("c")


def test_a_file_without_a_header(saved):
    path = saved("63,male\n67,female\n")
    with pytest.raises(InputError, match="--header, or 0 for none"):
        read_table(path).require("age")
    assert contents(read_table(path, header=0)) == {"x0": [63, 67], "x1": ["male", "female"]}


def test_a_guessed_code_page_is_shown_beside_its_rival_and_expected_words_settle_it(saved):
    path = saved(b"town,n\nGda\xf1sk,1\n")
    (note,) = read_table(path).notes
    assert all(word in note for word in ("'Gdańsk'", "--encoding"))
    for word in "Gdańsk", "Gdañsk":
        table = read_table(path, expected=["Oslo", word.upper()])
        assert (values(table, "town"), table.notes) == ([word], [])


SALES = "shop,sold,price,kind\nnorth,10,2.5,a\nnorth,30,3.5,b\n{}south,5,1,a\nsouth,7,2,b\n{}"


@pytest.mark.parametrize(
    ("between", "below"),
    [
        ("north Total,40,6,\n", "south Total,12,3,\nGrand Total,52,9,\n"),
        ("Subtotal,40,,\n", "Subtotal,12,,\n\nSource: the ledger\n"),
        (",40,6,Razem\n", ",12,3,Razem\n"),
        ("north Average,20,3,\n", "Total,52,9,\nAverage,13,2.25,\n"),
        ("", ",52,9,\n"),
    ],
)
def test_totals_and_subtotals_are_left_out(between, below, saved):
    table = read_table(saved(SALES.format(between, below)))
    assert values(table, "sold") == [10, 30, 5, 7]
    assert "left out the totals" in table.notes[-1]


@pytest.mark.parametrize(
    "row", ["Total,41,7,\n", "Colgate Total,40,6,a\n", "Total Wine,9,,\n", ",40,6,\n"]
)
def test_a_row_that_is_not_proved_a_total_is_kept(row, saved):
    table = read_table(saved(SALES.format(row, "")))
    assert len(table) == 5
    assert bool(table.notes) == row.startswith("Total,")


def test_json_keys_match_whatever_their_case_unless_a_row_has_both(saved):
    table = read_table(saved('{"Age": 1, "x": 2, "X": 3}\n{"age ": 4, "X": 5}\n'))
    assert contents(table) == {"Age": [1, 4], "x": [2, None], "X": [3, 5]}


def test_a_json_list_of_objects(saved):
    table = read_table(saved('[\r\n {"a": 1,\r\n  "b": "x, }"},\r\n {"a": 2.5, "b": "y"}\r\n]'))
    assert contents(table) == {"a": [1, 2.5], "b": ["x, }", "y"]}
    assert (table.place(1).line, table.records[0]) == (4, '{"a": 1, "b": "x, }"}')
