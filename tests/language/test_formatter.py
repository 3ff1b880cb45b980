"""`fmt` gives one layout, and keeps the meaning and every comment."""

import json
import os
import random
import re

import pytest

import expertshell
from expertshell import KnowledgeBase, examples
from expertshell.language import formatter
from expertshell.language.formatter import format_rules
from expertshell.language.seal import guard
from expertshell.language.stencils import skim_statements
from expertshell.language.syntax import Source
from expertshell.language.tokens import read_tokens
from tests.generated import random_base
from tests.programs import random_program

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 30)))
BUNDLED = {path.stem: path.read_text("utf-8") for path in examples.bundled((".rules",))}
REMARKS = ["", " IF a THEN b", ' "open', " `", " ∧ and # more", "\t tab"]


def scattered(text, rng, comments):
    """The same tokens with other gaps; and each comment, with the count of tokens before it."""
    pieces, places = [], []
    for place, token in enumerate(read_tokens(text)):
        pieces.append(rng.choice([" ", " ", " ", "  ", "\t", "\n", "\n\n\n  "]))
        while rng.random() < comments:
            places.append((f"#{len(places)}{rng.choice(REMARKS)}", place))
            pieces.append(places[-1][0] + rng.choice(["\n", "  \n", "\n\n"]))
        is_keyword = token.kind in ("IF", "_THEN", "ROLE", "RULE", "_BECAUSE", "IS", "_OF")
        pieces.append(token.text.lower() if is_keyword else token.text)
    return "".join(pieces), places


def comments_in(text):
    found = []
    for place, token in enumerate(read_tokens(text)):
        found += [(comment.text, place) for comment in token.above]
        found += [(token.beside, place + 1)] * bool(token.beside)
    return found


def check_scattered(text, seed):
    rng, ascii = random.Random(seed), seed % 2 == 1
    messy, places = scattered(text, rng, rng.choice([0, 0.03, 0.3]))
    tidy = format_rules(messy, ascii)
    assert expertshell.parse(tidy) == expertshell.parse(text), seed
    assert comments_in(tidy) == places, seed
    assert format_rules(tidy, ascii) == tidy, seed
    if "#" not in messy + text:
        assert tidy.replace("\n\n", "\n") == format_rules(text, ascii).replace("\n\n", "\n"), seed
    assert not re.search(r"[ \t]\n|\n\n\n", tidy), seed


def test_generated_files_keep_their_meaning_and_comments():
    for seed in SEEDS:
        check_scattered(str(KnowledgeBase(random_base(seed))), seed)
        check_scattered(random_program(seed)[0], seed)


def test_saved_files_are_already_formatted_and_come_back_from_ascii():
    for seed in SEEDS:
        for kb in KnowledgeBase(random_base(seed)), expertshell.parse(random_program(seed)[0]):
            assert format_rules(str(kb)) == str(kb), seed
            assert format_rules(format_rules(str(kb), ascii=True)) == str(kb), seed


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_files_keep_their_meaning_and_comments(name):
    text = BUNDLED[name]
    for ascii in False, True:
        tidy = format_rules(text, ascii)
        assert expertshell.parse(tidy) == expertshell.parse(text)
        assert re.findall("#.*", tidy) == re.findall("#.*", text)
        assert format_rules(tidy, ascii) == tidy
    check_scattered(text, len(name))


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("if a and not b then c", "IF a ∧ ¬b THEN c"),
        ("if x<=010 or x<>1.50 or x==- 1E3 then Y", "IF x ≤ 010 ∨ x ≠ 1.50 ∨ x = -1E3 THEN Y"),
        ("if x not\n in{ a ,`b c`,}then y", "IF x ∉ {a, `b c`} THEN y"),
        ("if x is  not known then y", "IF x IS NOT KNOWN THEN y"),
        ('if d>date"2024-01-31" then y', 'IF d > DATE "2024-01-31" THEN y'),
        ("derive d=abs (a−b)×(c÷2)^2", "DERIVE d = abs(a - b) * (c / 2) ^ 2"),
        ("if count{p (?x)}>1 then y", "IF COUNT {p(?x)} > 1 THEN y"),
        ("relation r (a:number,b)", "RELATION r(a: number, b)"),
        ("goal g:a|b else other by ORDER", "GOAL g: a | b ELSE OTHER BY order"),
        ("ask weight:number from -1 to 5 “Why?”", "ASK weight: number FROM -1 TO 5 “Why?”"),
        ("if a then b because “no #1”   if c then d", "IF a THEN b BECAUSE “no #1”\nIF c THEN d"),
        ('include "missing.rules"', 'INCLUDE "missing.rules"'),
        ("voter v weight 2 if a then b end", "VOTER v WEIGHT 2\n  IF a THEN b\nEND"),
        ("voter v if a then b\n# last\nend", "VOTER v\n  IF a THEN b\n  # last\nEND"),
        ("\n\nif a then b#why\n\n\n\nif c then d", "IF a THEN b  #why\n\nIF c THEN d"),
        ("if a # one\nand b then c", "IF a  # one\n    ∧ b\n  THEN c"),
        ("if x in {a, # one\n} then c", "IF x ∈ {a  # one\n    }\n  THEN c"),
        ("if x in {a # one\n, # two\n} then c", "IF x ∈ {a  # one\n    # two\n    }\n  THEN c"),
        ("# only a comment  ", "# only a comment"),
    ],
)
def test_layout(typed, tidy):
    assert format_rules(typed) == tidy + "\n"


def test_ascii_operators():
    text = "IF ¬(a ∨ x ≥ 1) ∧ c ∉ {é} ∧ d ∈ {e} ∧ x ≠ 2 THEN y\n"
    spelt = "IF NOT (a OR x >= 1) AND c NOT IN {é} AND d IN {e} AND x != 2 THEN y\n"
    assert format_rules(text, ascii=True) == spelt


A, B, C = (letter * 40 for letter in "abc")
QUOTED = '"' + "x ∧ (y, z | " * 9 + '"'


@pytest.mark.parametrize(
    "tidy",
    [
        f"IF ({A} ∧ b) ∨ (b ∧ c)\n    ∨ ({B} ∧ {C})\n  THEN y",
        f"IF a ∧ 2 OF {{{A}, {B},\n      {C}}}\n  THEN y",
        f"IF a\n    ∧ x = {QUOTED}\n  THEN y\n  BECAUSE {QUOTED}",
        f"IF a\n  THEN y = {A} + 2 * {B}\n    - {C}",
        f"IF a\n  THEN y = {A}\n    SUPPORT {{{A}: 2,\n      {B}: 1}}",
        f"ASK x: {A} < {B}\n  < {C}\n  {QUOTED}\n  COST 2",
        f"FACT p({A}, {B},\n    {C})",
        f"GOAL y: u | v BY vote\n\nVOTER v\n  IF {A} ∧ {B}bb\n    THEN y = u\nEND",
    ],
)
def test_a_long_statement_has_one_layout_however_it_was_typed_or_saved(tidy):
    tidy += "\n"
    assert format_rules(re.sub(r"\n +", " ", tidy)) == format_rules(tidy) == tidy
    assert str(expertshell.parse(tidy)) == tidy


def test_wrapped_rules_are_still_read_by_their_stencils():
    rules = [f"IF {A} > {x} ∧ {B} ≤ {x} ∧ {C} THEN y = {x % 2}" for x in range(40)]
    kb = expertshell.parse("\n".join(rules))
    assert "\n    ∧ " in str(kb)
    for text in str(kb), format_rules(str(kb), ascii=True):
        assert len(skim_statements(Source("", text))) < 10
        assert expertshell.parse(text) == kb


def test_windows_line_ends_stay_and_an_empty_file_stays_empty():
    assert format_rules("\ufeffif a then b # c\r\n") == "IF a THEN b  # c\r\n"
    assert format_rules(" \n") == ""


def test_deep_parentheses_need_no_recursion():
    text = f"IF {'(' * 2000}a{')' * 2000} THEN b"
    assert expertshell.parse(format_rules(text)) == expertshell.parse("IF a THEN b")


def test_a_seal_is_neither_broken_nor_forged(folder):
    learned = str(expertshell.learn("restaurant", "WillWait", "id3"))
    assert format_rules(learned) == learned
    path = folder / "kb.rules"
    path.write_text(format_rules(learned, ascii=True), encoding="utf-8")
    assert " AND " in path.read_text("utf-8")
    guard(path, "other rules")
    path.write_text(format_rules(learned + "if Bar = yes then WillWait = no"), encoding="utf-8")
    with pytest.raises(expertshell.FileError, match="edited"):
        guard(path, "other rules")


def test_what_would_change_its_meaning_is_refused(cli, folder):
    text = 'GOAL g = date\n"2024-01-31"\n'  # on one line, these two would be a date
    (folder / "kb.rules").write_text(text)
    ran = cli("fmt", "kb.rules")
    assert (ran.code, (folder / "kb.rules").read_text()) == (2, text)
    assert "kb.rules:1:1: formatting would change" in ran.err


@pytest.mark.parametrize("faulty", ["IF a THEN c  # x\n", "IF a THEN b\n", "IF a  # x\n"])
def test_a_fault_in_the_layout_could_not_reach_the_file(faulty, monkeypatch):
    monkeypatch.setattr(formatter, "lay_out", lambda _: faulty)
    with pytest.raises(expertshell.RuleError, match="formatting would"):
        format_rules("if a then b # x")


def test_check_writes_nothing_and_a_bad_file_does_not_stop_the_rest(cli, folder):
    (folder / "sub").mkdir()
    (folder / "sub/b.rules").write_text("if a then b")
    (folder / "c.rules").write_text("IF a THEN b\n")
    assert cli("fmt", "--check", ".")[:2] == (
        1,
        "sub/b.rules is not formatted.\n1 file already formatted.\n",
    )
    assert "-if a then b\n+IF a THEN b" in cli("fmt", "--diff", ".").out
    assert json.loads(cli("fmt", "--check", "--json", "sub").out) == {
        "files": [{"file": "sub/b.rules", "changed": True}]
    }
    (folder / "a.rules").write_text("IF a THEN")
    ran = cli("fmt", ".")
    assert (ran.code, (folder / "sub/b.rules").read_text()) == (2, "IF a THEN b\n")
    assert "a.rules:1:" in ran.err
    assert cli("fmt", "--check", "sub", "c.rules").code == 0


def test_standard_input_goes_to_standard_output(cli):
    assert cli("fmt", "-", stdin="if a and b then c") == (0, "IF a ∧ b THEN c\n", "")
    assert cli("fmt", "--check", "-", stdin="if a then c").code == 1
    assert cli("fmt", "-", stdin="if a")[:2] == (2, "")


def test_trees_and_installed_examples_are_left_alone(cli, folder, monkeypatch):
    cli("examples", installed := folder / "installed")
    monkeypatch.setattr(examples, "_folders", lambda: [installed])
    (folder / "tree.yaml").write_text("goal:   g")
    ran = cli("fmt", "tree.yaml")
    assert (ran.code, (folder / "tree.yaml").read_text()) == (2, "goal:   g")
    assert "left as it is" in ran.err
    assert "is an installed example" in cli("fmt", "--ascii", "animals").err
