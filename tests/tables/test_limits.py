import gzip
import zipfile

import polars as pl
import pytest
import xlsxwriter

from expertshell.model.errors import InputError, LimitError
from expertshell.tables import delimited, read_batches, read_table, streams

ARFF = "@relation r\n" + "".join(f"@attribute a{n} real\n" for n in range(5000)) + "@data\n"
SPARSE = {
    "columns": "," * 200_000 + "a\n",
    "one wide row": "a\n" * 5000 + "," * 5000 + "\n",
    "keys": "".join(f'{{"k{n}": 1}}\n' for n in range(5000)),
    "attributes": ARFF + "{0 1}\n" * 5000,
}


@pytest.mark.parametrize("kind", SPARSE)
def test_a_table_far_larger_than_its_file_is_refused(kind, saved):
    with pytest.raises(LimitError):
        read_table(saved(SPARSE[kind]))


def test_a_packed_file_may_unpack_only_so_far_unless_it_is_read_in_batches(saved, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED", 1000)
    path = saved(gzip.compress(b"x\n" + b"1\n" * 100_000))
    with pytest.raises(LimitError, match="200 times its size"):
        read_table(path)
    assert sum(map(len, read_batches(path))) == 100_000


def test_so_may_parquet_and_workbooks(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED", 1000)
    pl.select(x=pl.repeat(1, 2_000_000)).write_parquet(tmp_path / "a", row_group_size=1 << 30)
    with zipfile.ZipFile(tmp_path / "b", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1_000_000)
    for name in "ab":
        with pytest.raises(LimitError, match="200 times its size"):
            read_table(tmp_path / name)


def test_a_stray_cell_at_the_far_end_of_a_sheet_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["a", "b"])
        sheet.write("ZZ30000", "x")
    with pytest.raises(LimitError, match="reaches to ZZ30000"):
        read_table(tmp_path / "a.xlsx")


def test_a_line_or_a_quote_that_never_ends_is_refused(saved, monkeypatch):
    monkeypatch.setattr(streams, "BATCH_BYTES", 1000)
    for module in streams, delimited:
        monkeypatch.setattr(module, "MAX_LINE", 10_000)
    with pytest.raises(LimitError, match="a line of more than"):
        list(read_batches(saved("a\n" + "x" * 400_000)))
    with pytest.raises(InputError, match=":2: a quote opens here"):
        list(read_batches(saved('a\n"' + "x\n" * 20_000 + '"\n')))


def test_a_long_cell_is_read_whole_even_beside_a_stray_quote(saved):
    cell = "word\n" * 40_000
    assert read_table(saved(f'a,b\n"{cell}",5" pipe\n')).frame.row(0) == (cell, '5" pipe')
