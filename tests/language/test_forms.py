"""Rules, trees, scenes and cases, as people save, paste and type them."""

import re
import unicodedata
from importlib.resources import files

import pytest

import expertshell
from expertshell import FileError, RuleError, load, parse
from expertshell.learners.concepts.scenes import read_course

RULES = """ASK dochód: number "Jaki dochód?"
ASK город: "Нижний Новгород" | café
ASK born: date
GOAL żądanie: tak | nie
IF dochód ≥ 2500.5 ∧ город = "Нижний Новгород" ∧ born < DATE "2000-01-31" THEN tak
OTHERWISE nie
"""
TREE = """goal: żądanie
tree:
  ask: город
  branches:
    café: nie
    "Нижний Новгород":
      ask: dochód
      branches:
        "< 2500.5": nie
        ">= 2500.5": {then: tak, because: "Rich, it's said"}
"""
CASE = 'dochód: 3000\nгород: "Нижний Новгород"\nborn: 1990-02-13\n'
TESTS = """- inputs: {dochód: 3000, город: "Нижний Новгород", born: 1990-02-13}
  expect: {żądanie: "tak"}
"""


def quoting(marks):
    return lambda text: re.sub(r'"([^"\n]*)"', rf"{marks[0]}\1{marks[1]}", text).encode()


def replacing(old, new):
    return lambda text: text.replace(old, new).encode()


FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: f"\n\n{text}".encode("utf-16-be"),
    "Windows line ends": replacing("\n", "\r\n"),
    "old Mac line ends": replacing("\n", "\r"),
    "end-of-file mark": lambda text: f"{text}\x1a".encode(),
    "joined files": replacing("\n", "\n\ufeff"),
    **{f"quotes {marks}": quoting(marks) for marks in ("“”", "„”", "„“", "””", "«»")},
    "non-breaking spaces": replacing(" ", "\xa0"),
    "zero-width spaces": replacing("\n", "\u200b\n"),
    "zero-width spaces in quotes": replacing("й Н", "й \u200bН"),
    "soft hyphens": replacing("rn", "r\xadn"),
    "tabs after colons": replacing(": ", ":\t"),
    "tabs at line ends": replacing("\n", "\t\n"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
}
forms = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@forms
@pytest.mark.parametrize(
    ("name", "text"), [("a.rules", RULES), ("a.yaml", TREE)], ids=["rules", "tree"]
)
def test_knowledge_gives_the_same_answers(name, text, form, folder):
    (folder / name).write_bytes(form(text))
    kb = load(name)
    rows = {
        "dochód": [2500.5, 2500, 9000],
        "город": ["Нижний Новгород", "Нижний Новгород", "café"],
        "born": ["1990-02-13"] * 3,
    }
    assert list(kb.predict(rows)) == ["tak", "nie", "nie"]
    assert kb.run({name: cells[0] for name, cells in rows.items()})["żądanie"] == "tak"


@forms
def test_cases_give_the_same_answers(form, folder, cli):
    (folder / "a.rules").write_bytes(RULES.encode())
    (folder / "case.yaml").write_bytes(form(CASE))
    (folder / "a.cases.yaml").write_bytes(form(TESTS))
    assert cli("run", "a.rules", "--case", "case.yaml").out.startswith("żądanie = tak")
    assert "1 case passed" in cli("test", "a.rules").out


@forms
def test_scenes_are_the_same(form, folder):
    text = 'concept: "arch"\nexamples:\n- positive: yes\n  facts: ["isa(a, corner)", on(a, b)]\n'
    (folder / "a.yaml").write_bytes(form(text))
    course = read_course("a.yaml")
    assert (course.concept, course.examples[0].scene.texts) == (
        "arch",
        ["isa(a, corner)", "on(a, b)"],
    )


@forms
def test_a_bundled_base_passes_its_cases(form, folder):
    for name in "leave.rules", "leave.cases.yaml":
        text = files("expertshell.rules").joinpath(name).read_text("utf-8")
        (folder / name).write_bytes(form(text) if name.endswith("rules") else text.encode())
    assert load("leave.rules").test()


@pytest.mark.parametrize("marks", ["“”", "„“", "«»", "‘’", '""'])
def test_a_typed_answer_may_be_quoted(marks, folder, cli):
    (folder / "a.rules").write_bytes('ASK town: text\nIF town = "Łódź" THEN near'.encode())
    town = unicodedata.normalize("NFD", "ŁÓDŹ")
    assert "near = yes" in cli("run", "a.rules", "--set", f"town={marks[0]}{town}{marks[1]}").out


def test_quotes_inside_a_text_stay():
    kb = parse(TREE.replace("ask: город", "ask: город\n  question: “Big” or «small»?"), "a.yaml")
    assert kb.consult().next_question().text == "“Big” or «small»?"


@pytest.mark.parametrize("name", ["a.rules", "a.yaml", "a.json"])
def test_odd_characters_in_values_survive_saving(name, folder):
    kb = parse('ASK x: "“a”" | "«b»" | "c\\u00a0\\u200bd"\nGOAL g: "‘e’" | f\n'
               'IF x = "“a”" THEN "‘e’"\nIF x ≠ "“a”" THEN f')  # fmt: skip
    kb.save(name)
    assert load(name).base.attributes == kb.base.attributes


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rules", 'ASK a: text “Which?"', "one kind of quotes"),
        ("a.rules", "IF a\u202e THEN b", "invisible character here, U\\+202E"),
        ("a.rules", "```rules\nIF a THEN b\n```", "Remove the lines of ```"),
        ("a.yaml", f"```yaml\n{TREE}```", "Remove the lines of ```"),
        ("a.yaml", f"{TREE}---\n{TREE}", "keep all in one document"),
        ("a.yaml", TREE.replace("  ", "\t"), "(?s)a.yaml:3.*not tabs"),
        ("a.yaml", TREE.replace("café", "caf\x07"), "a.yaml:5"),
    ],
)
def test_what_cannot_be_read_is_named(name, text, cause):
    with pytest.raises(RuleError, match=cause):
        parse(text, name)


@pytest.mark.parametrize("form", ["byte-order mark", "UTF-16", "Windows line ends"])
def test_a_learned_file_is_known_in_any_encoding(form, folder):
    kb, path = expertshell.learn("restaurant", "WillWait", "id3"), folder / "a.rules"
    path.write_bytes(FORMS[form](str(kb) + "# mine\n"))
    with pytest.raises(FileError, match="was edited"):
        kb.save(path, force=False)
    path.write_bytes(FORMS[form](str(kb)))
    parse("IF a THEN b").save(path, force=False)
    assert path.read_text() == "IF a THEN b\n"


@pytest.mark.parametrize("ending", ["h = 1", "h = y + 1"])
def test_a_large_file_reads_as_a_small_one_does(ending):
    text = f"RULE first: IF p ∧ x < 1\n  ∧ c = a THEN {ending}\n"
    text += "".join(f"  IF x > {n} AND z ≤ {n} THEN h = 2\n" for n in range(40))
    quick, exact = parse(text).base, parse(text.replace("THEN", "then")).base
    assert quick == exact
    assert [(x.span.line, x.span.column) for x in quick.attributes] == [
        (x.span.line, x.span.column) for x in exact.attributes
    ]


def test_escapes_in_a_tree_make_whole_characters():
    tree = 'goal: y\ntree:\n  ask: mood\n  branches:\n    "{}": go\n    calm: stay\n'
    assert parse(tree.format(r"\ud83d\ude00"), "tree.yaml").run({"mood": "😀"})["y"] == "go"
    for escape in r"\ud83d", r"\UFFFFFFFF":
        with pytest.raises(RuleError, match=r"tree\.yaml:5"):
            parse(tree.format(escape), "tree.yaml")
