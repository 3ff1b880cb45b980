import re
import subprocess

import pytest

import expertshell
from expertshell.export.pictures import dot
from expertshell.language.printer import literal, name_text
from expertshell.model.errors import ExportError, LimitError
from tests.export.pictures.reading import ACTIVE, ACTIVE_SHOWN, ODD_WORDS, squeezed, svg_texts

WORDS = [*ODD_WORDS, ACTIVE]
# Each word is the name of a derived attribute, and a value that leads to it.
ODD = expertshell.parse(
    "".join(f"IF `in` = {literal(word)} THEN {name_text(word)}\n" for word in WORDS)
)


def test_graphviz_draws_odd_words_as_they_are():
    svg = ODD.show("svg")
    texts = svg_texts(svg)
    assert {squeezed(word) for word in [*ODD_WORDS, ACTIVE_SHOWN]} <= set(texts)
    assert all(any(squeezed(literal(word)) in text for text in texts) for word in WORDS)
    assert set(re.findall(r"<(\w+)", svg)) == {"svg", "g", "polygon", "path", "text"}


def test_mermaid_has_nothing_but_words_and_codes_in_its_labels():
    labels = re.findall(r'(?m)^  n\d+[\[(]"(.*)"[\])]$', ODD.show("mermaid"))
    assert len(labels) == 2 * len(WORDS)
    assert not re.search(r"""["<>&`$*%\\\[\]|;#]""", re.sub(r"#\d+;|<br>", "", "".join(labels)))
    read = (re.sub(r"#(\d+);", lambda x: chr(int(x[1])), x.replace("<br>", "")) for x in labels)
    texts = {squeezed(text.replace("\N{WORD JOINER}", "")) for text in read}
    assert {squeezed(word) for word in [*ODD_WORDS, ACTIVE_SHOWN]} <= texts


@pytest.mark.parametrize("view", ["tree", "table", "chain"])
def test_nothing_acts_on_a_terminal(view):
    text = ODD.show("text", view, width=300)
    assert all(line.isprintable() for line in text.split("\n"))
    assert all(word in text for word in [*ODD_WORDS, ACTIVE_SHOWN])


@pytest.mark.parametrize(
    ("name", "view", "text"),
    [
        ("restaurant", None, "Patrons?"),
        ("leave", "tree", "refusedrulenot_employed"),
        ("access", None, "belongs"),
    ],
)
def test_graphviz_takes_every_kind_of_arrow(name, view, text):
    assert text in svg_texts(expertshell.load(name).show("svg", view))


def test_a_huge_label_is_cut_short():
    values = ", ".join(f"v{n}" for n in range(3000))
    kb = expertshell.parse(f"IF x ∈ {{{values}}} THEN y = {'w' * 30_000}")
    assert sum("(cutshort)" in text for text in svg_texts(kb.show("svg"))) == 2


def test_a_layout_that_fails_or_never_ends_is_an_error(monkeypatch):
    monkeypatch.setattr(dot, "write_dot", lambda graph: "digraph {")
    with pytest.raises(ExportError, match="Graphviz failed"):
        ODD.show("svg")

    def hang(command, timeout, **_):
        raise subprocess.TimeoutExpired(command, timeout)

    monkeypatch.setattr(subprocess, "run", hang)
    with pytest.raises(LimitError, match="Lower top"):
        ODD.show("svg")
