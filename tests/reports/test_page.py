import re
from html import unescape
from html.parser import HTMLParser

import pytest

import expertshell
from expertshell.export.pictures.labels import Labels
from expertshell.language.printer import literal, name_text
from expertshell.reports.scorecard import score
from expertshell.reports.wording import Wording
from expertshell.tables import read_table
from tests.export.pictures.reading import ACTIVE, ACTIVE_SHOWN, ODD_WORDS

RULES = """
ASK x: number
ASK town: york | hull ELSE UNKNOWN
GOAL y: low | high BY order
RULE big: IF x > 5 THEN high SUPPORT {high: 3, low: 1}
RULE small: IF x ≤ 5 ∧ town = york THEN low SUPPORT {low: 4}
"""
ROWS = {
    "x": [9, 8, 7, 6, 1, 2, 3, 4],
    "town": ["york"] * 7 + ["hull"],
    "y": ["high", "high", "high", "low", "low", "low", "low", "low"],
}


def words(html):
    html = re.sub(r"(?s)<style>.*?</style>|</?(bdi|code)[^>]*>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def section(page, name):
    return words(re.search(rf'(?s)<section id="{name}">(.*?)</section>', page)[1])


def tags(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@pytest.fixture(scope="module")
def page():
    return expertshell.parse(RULES).page(ROWS)


def test_the_page_needs_nothing_else(page):
    assert not {"script", "link", "img", "iframe", "object"} & {tag for tag, _ in tags(page)}
    links = {given["href"] for _, given in tags(page) if "href" in given}
    assert links <= {f"#{given.get('id')}" for _, given in tags(page)}
    assert "url(" not in page


def test_the_scores_are_those_counted_by_hand(page):
    scores = section(page, "scores")
    assert "in 8 rows: 7 decided, 1 undecided. A row without an answer counts as wrong." in scores
    assert "Accuracy the share of rows that are right 75.0% 62.5%" in scores
    assert "low 3 1 1 5 60.0% 100.0% high · 3 · 3 100.0% 75.0%" in scores
    assert "x is above 5 high 3/4 4 rows 50.0% 75.0%" in section(page, "rules")
    # The four rows that score best hold all three of the rarer class, and share them alike.
    points = dict(x.split(",") for x in re.search(r'<polyline[^>]*points="(.*?)"', page)[1].split())
    assert [float(points[x]) for x in ("0", "100", "200", "400")] == [220, 110, 0, 0]


def test_a_finding_comes_with_its_case(page):
    findings = section(page, "findings")
    assert re.search(r"Gap .* A whole case that shows it .*town = hull", findings)
    assert "No findings" not in page


def test_what_was_not_analysed_is_never_called_clean():
    kb = expertshell.parse("IF x > 1 THEN y = a IF x ≤ 1 THEN y = b")
    assert "No findings" in kb.page()
    hurried = kb.page(time_limit=1e-9)
    assert "Not fully checked" in hurried
    assert "Not analysed" in section(hurried, "findings")
    assert "No findings" not in hurried


def test_no_folder_and_no_cell_is_given_away(folder):
    private = folder / "private"
    private.mkdir()
    (private / "part.rules").write_text(RULES + "IF x > 7 THEN high", "utf-8")
    (private / "main.rules").write_text('INCLUDE "part.rules" ASK spare: boolean')
    (private / "rows.csv").write_text(
        "who,x,town,y\nSecretName,98765,SecretTown,high\nb,1,SecretTown,SecretClass\nc,2,york,\n"
    )
    with pytest.warns(expertshell.Notice) as told:
        page = expertshell.load(private / "main.rules").page(private / "rows.csv")
    assert any("SecretTown" in str(note.message) for note in told)
    assert not re.search(f"(?i)secret|98765|private|{re.escape(folder.name)}", page)
    assert "part.rules, line 5" in section(page, "rules")
    for caution in "a class that the rules lack", "Left out 1 row", "In 2 rows, town has a value":
        assert caution in section(page, "scores")


def test_odd_words_stay_text():
    odd = [*ODD_WORDS, ACTIVE]
    goal, given = odd[:2]
    text = f"# {goal}\n\nASK {name_text(given)}: number {literal(goal)}\n"
    text += f"GOAL {name_text(goal)}: {' | '.join(map(literal, odd))}\n"
    for n, word in enumerate(odd):
        text += f"RULE {name_text(word)}: IF {name_text(given)} ≥ {n} "
        text += f"THEN {name_text(goal)} = {literal(word)} BECAUSE {literal(word + '.')}\n"
    page = expertshell.parse(text).page({given: [0, 1], goal: odd[:2]}, title=goal)
    assert "script" not in {tag for tag, _ in tags(page)}
    assert all(line.isprintable() for line in page.split("\n"))
    for name in "rules", "scores":
        assert all(word in section(page, name) for word in [*ODD_WORDS, ACTIVE_SHOWN])


def test_a_number_is_scored_in_bands_that_hide_single_rows():
    kb = expertshell.parse("IF x < 20 THEN y = 2 * x IF x ≥ 20 THEN y = 0")
    rows = {"x": list(range(21)), "y": [2 * x + 1 for x in range(21)]}
    card, _ = score(kb.base, read_table(rows), None, None, None)
    assert [band.rows for band in card.bands] == [5, 5, 5, 6]
    assert card.bands[-1][1:] == (33, 34)
    assert [figures.mae for figures in card.per_rule.values()] == [1, None]
    assert "Mean error whatever its sign (MAE) 2.905" in section(kb.page(rows), "scores")


def test_many_classes_give_the_commonest_mistakes():
    text = "".join(f"IF x = {n} THEN y = c{n}\n" for n in range(32)) + "OTHERWISE y = c0"
    page = expertshell.parse(text).page({"x": [1, 2, 2], "y": ["c1"] * 3}, time_limit=1e-9)
    assert "c1 c2 (2) 3 33.3% 100.0%" in section(page, "scores")


@pytest.mark.parametrize(
    ("condition", "clauses"),
    [
        ("18 ≤ age < 65 ∧ ¬ill", ["age is at least 18 but below 65", "ill is no"]),
        ('day ≤ DATE "2024-01-31"', ["day is on or before 2024-01-31"]),
        ("a ∈ {p, q, r} ∧ b ∉ {p, q}", ["a is p, q or r", "b is none of p, q"]),
        ("a ∧ (b ∨ c IS UNKNOWN)", ["a is yes", "either b is yes or c is unknown"]),
        ("a ∨ b ∧ c", ["any of these holds: a is yes b is yes and c is yes"]),
        ("¬(a ∧ b)", ["it is not so that: a is yes and b is yes"]),
        ("2 OF {a, b, x ≠ 3}", ["at least 2 of these hold: a is yes b is yes x is not 3"]),
        ("r(?x) ∧ ¬s(?x)", ["r(?x) holds", "s(?x) does not hold"]),
        ("COUNT {r(?x)} > n / 2", ["the number of matches of r(?x) is above n / 2"]),
    ],
)
def test_conditions_in_words(condition, clauses):
    base = expertshell.parse(f"IF {condition} THEN y").base
    assert list(map(words, Wording(Labels(base)).premise(base.rules[0]))) == clauses
