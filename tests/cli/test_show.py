import pytest

from tests.export.pictures.reading import svg_texts


def test_show_prints_the_view_that_suits(cli):
    assert cli("show", "restaurant").out.startswith("WillWait\nPatrons?\n├─ None → no")
    assert cli("show", "restaurant", "--to", "DOT").out.startswith("digraph")


def test_the_suffix_names_the_format(cli, folder):
    for name in "a.SVG", "a.gv", "a.mmd", "a.txt":
        assert cli("show", "restaurant", "-o", name) == (0, "", f"Wrote {name}.\n")
    assert "Patrons?" in svg_texts((folder / "a.SVG").read_text("utf-8"))
    assert (folder / "a.gv").read_text("utf-8").startswith("digraph")
    assert "\nflowchart LR\n" in (folder / "a.mmd").read_text("utf-8")
    assert (folder / "a.txt").read_text("utf-8") == cli("show", "restaurant").out


@pytest.mark.parametrize("options", [["-o", "a.png"], ["-o", "a.svg", "--to", "dot"]])
def test_a_suffix_that_misleads_is_refused(cli, folder, options):
    assert cli("show", "restaurant", *options).code == 2
    assert not list(folder.iterdir())


def test_a_picture_is_replaced_only_while_it_is_untouched(cli, folder):
    path = folder / "a.dot"
    assert (
        cli("show", "restaurant", "-o", path).code == cli("show", "animals", "-o", path).code == 0
    )
    path.write_text(edited := path.read_text("utf-8").replace("mammal", "beast"), "utf-8")
    assert "--force" in cli("show", "animals", "-o", path).err
    assert path.read_text("utf-8") == edited
    assert cli("show", "animals", "-o", path, "--force").code == 0
    assert "beast" not in path.read_text("utf-8")


def test_report_writes_a_page_and_spares_the_rules(cli, folder):
    (folder / "a.rules").write_text(rules := "IF x > 1 THEN y = 1 OTHERWISE y = 0")
    (folder / "a.csv").write_text("x;z\n2,5;1\n0,5;0\n")
    assert (
        cli("report", "a.rules", "a.csv", "--target", "z", "--title", "T", "-o", "a.html").code == 0
    )
    page = (folder / "a.html").read_text("utf-8")
    assert "<h1>T</h1>" in page
    assert "in 2 rows" in page
    assert cli("report", "a.rules", "-o", "a.rules").code == 2
    assert (folder / "a.rules").read_text() == rules


@pytest.mark.parametrize("options", [["--target", "y"], ["--sheet", "one"], ["--view", "table"]])
def test_report_refuses_what_it_would_ignore(cli, options):
    ran = cli("report", "restaurant", *options)
    assert (ran.code, ran.out) == (2, "")
