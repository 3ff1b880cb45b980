import polars as pl
import pytest

from expertshell.model.domains import Choice
from expertshell.model.errors import FileError, InputError
from expertshell.tables import read_table, write_table
from tests.tables.reading import contents, values

BATCHES = [pl.DataFrame({"n": [1], "word": ["é, x"]}), pl.DataFrame({"n": [-2.5], "word": [None]})]


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.parquet", "a.jsonl"])
def test_what_is_written_reads_back(name, tmp_path):
    write_table(BATCHES, tmp_path / name)
    assert contents(read_table(tmp_path / name)) == {"n": [1, -2.5], "word": ["é, x", None]}


def test_formulas_become_text_and_numbers_stay(capsys):
    risky = ["=1+1", "@SUM(A1)", "+A1", "-1+2", " =1", "＝1"]
    harmless = ["-5", "-1.5e-3", "+7", "-", "a=b", "-5 €", "a;-5"]
    frame = pl.DataFrame({"=name": risky + harmless}, {"=name": pl.Categorical})
    write_table([frame, frame.cast(pl.String)], None)
    cells = ["'" + cell for cell in risky] + harmless
    assert capsys.readouterr().out.splitlines() == ["'=name", *cells, *cells]


def test_no_formula_hides_behind_another_countrys_separator(capsys):
    write_table([pl.DataFrame({"a": ["x;=1+1", "\t=1", "x;-cmd|y", "x,=1"]})], None)
    assert capsys.readouterr().out == "a\nx;'=1+1\n'\t'=1\nx;'-cmd|y\n\"x,=1\"\n"


def test_a_defused_category_reads_back(tmp_path):
    write_table([pl.DataFrame({"test": ["+ve", "-ve"]})], tmp_path / "a.csv")
    assert values(read_table(tmp_path / "a.csv"), "test", Choice(("-ve", "+ve"))) == ["+ve", "-ve"]


def test_the_output_is_written_like_the_input(saved, tmp_path):
    table = read_table(saved(";città;x\n1;caffè;-1,5\n".encode("cp1252")))
    scored = table.frame.with_columns(double=pl.Series(values(table, "x")) * 3)
    write_table([scored], out := tmp_path / "out.csv", like=table)
    assert out.read_bytes() == '"";città;x;double\n1;caffè;-1,5;-4,5\n'.encode("utf-8-sig")


def test_nested_cells_are_written_as_json(capsys):
    write_table([pl.DataFrame({"a": [[1, 2]]}), read_table([{"a": ["x"]}]).frame], None)
    assert capsys.readouterr().out == 'a\n"[1, 2]"\n"[""x""]"\n'


def test_bytes_are_written_to_json_as_text(tmp_path):
    write_table([pl.DataFrame({"a": [b"x"], "b": [{"c": [b"y"]}]})], tmp_path / "a.jsonl")
    a, b = read_table(tmp_path / "a.jsonl").frame.row(0)
    assert "x" in a and "y" in b


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(FileError, match=r"as \.xlsx"):
        write_table(BATCHES, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_failure_midway_leaves_the_old_file(saved):
    path = saved("old\n")

    def batches():
        yield BATCHES[0]
        raise InputError("a bad row")

    with pytest.raises(InputError, match="a bad row"):
        write_table(batches(), path)
    assert path.read_text() == "old\n"
    assert list(path.parent.iterdir()) == [path]
