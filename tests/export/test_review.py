import csv
import io

import pytest
from markdown_it import MarkdownIt

import expertshell
from expertshell import KnowledgeBase, parse
from expertshell.export.grid import cell_text, columns_of, row_of
from tests.export.harness import AWKWARD_NAMES, AWKWARD_VALUES, awkward, seeds
from tests.generated import random_base

CREDIT = parse("""# Illustrative.
    ASK income: number "Income?"  ASK school: low < high  ASK convicted: boolean
    DERIVE load = 1000 / income
    GOAL credit: approve | deny
    OTHERWISE deny
    IF 0.1 ≤ load < 0.30000000000000004 ∧ school ≥ high ∧ (convicted ∨ income > 9) THEN approve
      SUPPORT {approve: 3, deny: 0.5}
    RULE record PRIORITY 10: IF convicted THEN deny BECAUSE "Policy 4.2" """)
MARKUP = [
    *["**a** *b* _c_ __d__ ~~e~~ `f`", "[a](b) ![c](d) [^e]", "<script>x</script> <a@b.c>", "a\\"],
    *["&amp; &#65;", "a | b \\| c", "# a #", "a\n\n# b\n- c", "http://a.example www.b.example"],
]


def sheet(kb):
    return list(csv.DictReader(io.StringIO(kb.export("csv").removeprefix("\ufeff"))))


def filled(rows):
    return [{heading: text for heading, text in row.items() if text} for row in rows]


def rendered(kb):
    """Each table's rows, and all text. Any markup within a line fails the test."""
    tables, texts = [], []
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(kb.export("markdown"))
    )
    for previous, token in zip([None, *tokens], tokens, strict=False):
        assert token.type.split("_")[0] not in ("html", "bullet", "ordered", "blockquote", "fence")
        if token.type == "table_open":
            tables.append([])
        elif token.type == "tr_open":
            tables[-1].append([])
        elif token.type == "inline":
            assert {child.type for child in token.children} <= {"text"}, token.content
            texts.append("".join(child.content for child in token.children))
            if previous.tag in ("th", "td"):
                tables[-1][-1].append(texts[-1])
    return [[dict(zip(head, row, strict=True)) for row in rows] for head, *rows in tables], texts


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        ("18 ≤ x < 65", "≥ 18 and < 65"),
        ('x ∈ {a, "b, c"}', 'a, "b, c"'),
        ("x ∉ {a, b}", "not (a, b)"),
        ("¬x", "no"),
        ("x IS UNKNOWN ∨ x > 1e-7", "is unknown or > 1e-07"),
        ("(x < 1 ∨ x > 5) ∧ x ≠ 9", "(< 1 or > 5) and not 9"),
    ],
)
def test_cells(condition, text):
    row = row_of(parse(f"IF ({condition}) ∧ (p ∨ q) ∧ r THEN g").rules[0].condition)
    assert (cell_text(row.cells["x"]), len(row.rest), columns_of([row])) == (text, 1, ["x", "r"])


def test_a_sheet_lists_the_strongest_rule_first_and_loses_nothing():
    about = {"Decides": "credit", "Role": "goal", "Type": "approve | deny", "Policy": "priority"}
    assert filled(sheet(CREDIT)) == [
        about | {"Rule": "record", "Priority": "10", "IF convicted": "yes"}
        | {"THEN": "deny", "Because": "Policy 4.2"},
        about | {"Rule": "2", "Priority": "0", "IF load": "≥ 0.1 and < 0.30000000000000004"}
        | {"IF school (low < high)": "≥ high", "IF": "convicted ∨ income > 9"}
        | {"THEN": "approve", "Support": "approve: 3, deny: 0.5"},
        about | {"Rule": "1", "IF": "otherwise", "THEN": "deny"},
        {"Decides": "load", "Role": "derived", "Type": "number", "Policy": "formula"}
        | {"THEN": "1000 / income"},
    ]  # fmt: skip
    assert CREDIT.export("csv").startswith("\ufeff")


def test_voters_factors_order_and_facts_are_shown():
    kb = parse("""GOAL v: a | b BY vote  GOAL c: p | q BY certainty  GOAL o: number BY order
        VOTER one WEIGHT 2.5 IF x THEN a END  IF x THEN p CF -0.4
        IF x THEN o = 1  RULE PRIORITY 9: IF f THEN o = 2 * n
        FACT r(ann)  IF r(?who) THEN s(?who)  IF s(?_) THEN f""")
    shown = [
        "; ".join(row[x] for x in row if x not in ("Role", "Type", "Rule"))
        for row in filled(sheet(kb))
    ]
    assert sorted(shown, key=lambda line: line[0]) == [
        "c; certainty; yes; p; -0.4",
        "f; priority; s(?_); yes",
        "f; priority; otherwise; no",
        "o; order; yes; 1",
        "o; order; yes; the value of 2 * n",
        "r; relation; r(ann)",
        "s; relation; r(?who); s(?who)",
        "v; vote; one; 2.5; yes; a",
    ]
    assert "### Voter one, weight 2.5" in kb.export("markdown")


def test_markdown_shows_what_the_sheet_does():
    bases = [KnowledgeBase(random_base(seed)) for seed in seeds(20)]
    for kb in CREDIT, expertshell.load("access"), *bases:
        (inputs, *tables), rows = rendered(kb)[0], filled(sheet(kb))
        assert [row["Input"] for row in inputs][: len(kb.inputs)] == list(kb.inputs)
        lines = filled(row for table in tables for row in table)
        assert len(lines) == len(rows) >= len(kb.rules)
        for line, row in zip(lines, rows, strict=True):
            assert line == {heading: row[heading].removeprefix("'") for heading in line}
        assert {rule.label for rule in kb.rules} <= {row.get("Rule") for row in rows}


def test_no_markup_acts():
    def spelt(text):
        return text.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n")

    lines = ["# <b>a</b>", "# ```", "# - b"]
    for text in map(spelt, MARKUP):
        lines.append(f'RULE `{text}`: IF x THEN `{text}` BECAUSE "{text}"')
    kb = parse("\n".join(lines))
    texts = rendered(kb)[1]
    assert all(texts.count(text) == 3 for text in MARKUP)
    assert "http\\://a\\.example www\\.b\\.example" in kb.export("markdown")
    assert set(AWKWARD_NAMES + AWKWARD_VALUES) <= set(rendered(awkward())[1])


def test_no_formula_runs():
    kb = parse("""ASK n: number  GOAL `=a`: "=1+1" | "@b"  GOAL m = -n
        RULE `+c()`: IF n = -5 THEN `=a` = "=1+1" BECAUSE "@SUM(1) \\u001b[31m" """)
    first, second = filled(sheet(kb))
    assert (first["Decides"], first["Rule"], first["IF n"]) == ("'=a", "'+c()", "-5")
    assert (first["Because"], second["THEN"]) == ("'@SUM(1) \\u001b[31m", "'-n")
    cells = [cell for row in sheet(awkward()) for cell in [*row, *row.values()]]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "@", "+")) for cell in cells)


def test_an_empty_base_makes_an_empty_table():
    assert (sheet(parse("")), rendered(parse(""))[0]) == ([], [])
