import gzip
import json
from datetime import date

import polars as pl
import pytest

import expertshell
from expertshell.tables import layout, read_batches, streams, totals

RULES = """
ASK size: number
ASK day: date
ASK town: Gdańsk | Oslo ELSE UNKNOWN
GOAL verdict: late | big | small BY order
IF day > DATE "2024-01-15" THEN late
IF size > 100 AND town = Gdańsk THEN big
OTHERWISE verdict = small
"""
ADDED = "verdict,verdict_status,verdict_rule"


@pytest.fixture
def predict(cli, folder):
    (folder / "a.rules").write_text(RULES, encoding="utf-8")

    def run(content, *options):
        (folder / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("predict", "a.rules", "in", *options)

    return run


def test_columns_match_whatever_their_order_case_or_padding_and_stay_as_they_were(predict):
    header, row = " TOWN ,id,Day,remark,size ", ' gdańsk,007,1 Jan 2024,"a, ""b""", 1.50e2'
    assert predict(f"{header}\n{row}\n") == (0, f"{header},{ADDED}\n{row},big,decided,2\n", "")


def test_a_lacking_column_is_refused_with_a_suggestion(predict):
    ran = predict("sise,day,town\n1,2024-01-01,Oslo\n")
    assert (ran.code, ran.out) == (2, "")
    assert "lacks size, which the rules test\nIf sise is size, rename it." in ran.err


def test_scoring_twice_replaces_no_column(predict):
    once = predict("size,day,town,Verdict\n1,2024-01-01,Oslo,mine\n").out
    before, after = (text.splitlines() for text in (once, predict(once).out))
    assert after[1] == before[1] + ",small,decided,3"
    assert len(set(after[0].lower().split(","))) == 10


def test_no_file_that_is_read_is_overwritten(predict, folder):
    text = "size,day,town\n1,2024-01-01,Oslo\n"
    (folder / "link.csv").symlink_to("in")
    assert "is being read" in predict(text, "-o", "link.csv").err
    assert (folder / "in").read_text() == text


@pytest.mark.parametrize("encoding", ["cp1250", "cp1257", "utf-16"])
def test_the_rules_own_words_settle_the_encoding(encoding, predict, folder):
    ran = predict("size;day;town\n250,5;01.01.2024;Gdańsk\n".encode(encoding), "-o", "out.csv")
    assert ran == (0, "", "Wrote out.csv.\n")
    assert "250,5;01.01.2024;Gdańsk;big" in (folder / "out.csv").read_text("utf-8-sig")


def test_json_objects_stay_as_they_were(predict, folder):
    rows = [
        {"size": 250, "day": "2024-01-01", "town": "Gdańsk", "more": {"a": [1, None]}},
        {"size": 1.5, "day": "2024-02-01", "more": 10**30},
    ]
    assert predict("".join(json.dumps(row) + "\r" for row in rows), "-o", "out.jsonl").code == 0
    written = [json.loads(x) for x in (folder / "out.jsonl").read_text("utf-8").splitlines()]
    assert [row["verdict"] for row in written] == ["big", "late"]
    assert repr([dict(list(row.items())[:-3]) for row in written]) == repr(rows)


def test_parquet_columns_keep_their_types(predict, folder):
    columns = {"size": [5], "day": [date(2024, 2, 1)], "town": ["Oslo"], "more": [[b"x"]]}
    frame = pl.DataFrame(columns).cast({"size": pl.Int8})
    frame.write_parquet(folder / "table")
    assert predict((folder / "table").read_bytes(), "-o", "out.parquet").code == 0
    written = pl.read_parquet(folder / "out.parquet")[frame.columns]
    assert (written.schema, written.rows()) == (frame.schema, frame.rows())


def test_the_api_warns_of_a_row_that_it_leaves_out(folder):
    (folder / "in.csv").write_text("name,n\na,1\nb,2\nTotal,3\n")
    with pytest.warns(expertshell.Notice, match="left out the totals in line 4"):
        assert len(expertshell.parse("IF n > 1 THEN big").predict("in.csv")) == 2


def test_learn_says_how_it_read_the_table(cli, folder):
    (folder / "in.csv").write_text("x;day;y\n1,5;31/01/2024;a\n2,5;01/02/2024;b\n", "utf-16")
    assert cli("learn", "in.csv", "--target", "y").err.splitlines()[:4] == [
        "Read 2 rows from in.csv (UTF-16, separated by semicolons, decimal commas, day first).",
        "  number: x",
        "  date: day",
        "  target, category: y",
    ]


def late_table():
    """Only the last row shows that 1.250 is above 100, and that 01/02/2024 is in January."""
    rows = [{"size": "1.250", "day": "01/02/2024", "town": "Gdańsk", "id": n} for n in range(150)]
    return [*rows, {"size": "2,5", "day": "01/31/2024", "town": "Oslo", "id": 0.5, "more": "x"}]


def as_csv(rows):
    return pl.DataFrame(rows, infer_schema_length=None).write_csv().encode()


def as_parquet(rows, folder):
    pl.DataFrame(rows, infer_schema_length=None).write_parquet(folder / "table")
    return (folder / "table").read_bytes()


def as_arff(rows):
    lines = ["@relation r", *(f"@attribute {x} string" for x in ("size", "day", "town")), "@data"]
    return "\n".join(lines + [f"'{x['size']}',{x['day']},{x['town']}" for x in rows])


FORMATS = {
    "csv": lambda rows, _: as_csv(rows),
    "gzip": lambda rows, _: gzip.compress(as_csv(rows).decode().encode("cp1250")),
    "utf-16": lambda rows, _: as_csv(rows).decode().replace("\n", "\r\n").encode("utf-16"),
    "jsonl": lambda rows, _: "\n".join(map(json.dumps, rows)),
    "parquet": as_parquet,
    "arff": lambda rows, _: as_arff(rows),
}


@pytest.fixture
def batches_of(monkeypatch):
    monkeypatch.setattr(layout, "HEAD_ROWS", 10)
    monkeypatch.setattr(totals, "WINDOW", 30)
    return lambda size: monkeypatch.setattr(streams, "BATCH_BYTES", size)


@pytest.mark.parametrize("form", FORMATS)
def test_a_late_row_settles_the_batches_before_it(form, predict, batches_of, folder):
    content = FORMATS[form](late_table(), folder)
    whole = predict(content)
    assert [x.split(",")[-3] for x in whole.out.splitlines()[1:]] == ["big"] * 150 + ["late"]
    batches_of(701)
    assert predict(content) == whole
    assert len(list(read_batches("in"))) > 2


def test_so_it_does_on_standard_input(predict, cli, batches_of):
    whole = predict(content := as_csv(late_table()))
    batches_of(701)
    assert cli("predict", "a.rules", "-", stdin=content.decode()) == whole


def test_a_late_row_that_contradicts_the_first_leaves_the_rest_in_doubt(predict, batches_of):
    batches_of(500)
    days = ["31/01/2024", *["01/02/2024"] * 100, "01/31/2024"]
    ran = predict("size,day,town\n" + "".join(f"1,{day},Oslo\n" for day in days))
    assert (ran.code, ran.out.count(",invalid,")) == (2, 100)


@pytest.mark.parametrize("size", [97, 1500])
def test_a_report_reads_alike_wherever_its_batches_end(size, predict, batches_of):
    header, lines = "town;size;day;remark", ["Sales", ""]
    for rows in 3, 45, 20:
        lines += [header, *['Oslo;2,5;2024-01-01;"two\r\nlines"'] * rows]
        lines += ['Oslo;1;2024-02-01; "x;y"', 'Oslo;1;2024-02-01;5" pipe', 'Oslo;1;2024-02-01;""']
        lines += [f"Subtotal;{rows * 2.5 + 3};;".replace(".", ","), ""]
    content = "\r\n".join([*lines, "Total;179;;", "", "The end"])
    batches_of(1 << 20)
    whole = predict(content).out
    assert (whole.count(";small;"), whole.count(";late;")) == (68, 9)
    batches_of(size)
    assert predict(content).out == whole
