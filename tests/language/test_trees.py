import pytest

import expertshell
from expertshell import RuleError, parse


def tree(body, top=""):
    return parse(
        f"goal: g\n{top}tree:\n  ask: x\n  branches:\n" + "".join(f"    {x}\n" for x in body),
        "t.yaml",
    )


def outcomes(kb, values):
    return [kb.run({"x": value})["g"] for value in values]


def test_every_scalar_stays_text():
    kb = tree(["no: on", "none: 010", "null: 1.50", "~: yes"])
    assert outcomes(kb, ["no", "None", "null", "~"]) == ["on", "010", "1.50", "yes"]


def test_lists_of_values_and_otherwise():
    kb = tree(["a, b: 1", "[c, d]: 2", '"e, f": 3', "otherwise: 4"])
    assert outcomes(kb, ["B", "d", "e, f", "e", None]) == ["1", "2", "3", "4", None]


def test_ranges():
    kb = tree(
        ['"< 0": a', "0: b", '"0 < x <= 10": c', '"> 10 and < 20": d', "20..30: e", "otherwise: f"]
    )
    assert outcomes(kb, [-1, 0, 10, 10.5, 20, 30, 31]) == list("abcdeef")


def test_dates():
    assert outcomes(
        tree(['"< 2024-01-01": old', '">= 2024-01-01": new']), ["2023-12-31", "2024-01-01"]
    ) == ["old", "new"]


def test_a_gap_between_ranges_is_undecided():
    assert tree(['"< 1": a', '"> 1": b']).run({"x": 1}).status() == "undecided"


def test_yes_with_otherwise_still_takes_every_spelling():
    assert outcomes(tree(["yes: a", "otherwise: b"]), [True, "y", "no"]) == ["a", "a", "b"]


def test_a_reused_subtree_gives_a_rule_for_each_path():
    kb = tree(["a: &sub {ask: y, branches: {p: 1, q: {then: 2, because: So it is}}}", "b: *sub"])
    assert len(kb.rules) == 4
    rule = kb.run({"x": "b", "y": "q"}).outcome("g").rule
    assert (rule.because, str(rule.span)) == ("So it is", "t.yaml:5")


@pytest.mark.parametrize(
    ("body", "line", "phrase"),
    [
        (["a: 1", "a: 2"], 6, "a is repeated"),
        (["a: 1", "A, b: 2"], 6, "two branches"),
        (['"<= 5": 1', '">= 5": 2'], 6, "overlaps"),
        (['"< 5": 1', '"> 6o": 2'], 6, "not a range"),
        (["a: 1", "b:"], 6, "missing"),
        (["a: {then: 1, becuase: x}"], 5, "Did you mean because"),
        (["a: {ask: y}"], 5, "branches is missing"),
        (["a: &loop {ask: y, branches: {p: *loop}}"], 5, "contains itself"),
        (["a: *nothing"], 5, "Define it above"),
        (["> 5: 1"], 5, "quote"),
    ],
)
def test_a_mistake_gets_its_line(body, line, phrase):
    with pytest.raises(RuleError, match=phrase) as raised:
        tree(body)
    assert (raised.value.span.file, raised.value.span.line) == ("t.yaml", line)


def test_rules_can_derive_what_an_included_tree_asks(folder):
    (folder / "t.yaml").write_text("goal: g\ntree: {ask: size, branches: {big: a, small: b}}")
    (folder / "m.rules").write_text(
        'INCLUDE "t.yaml" IF n > 5 THEN size = big OTHERWISE size = small'
    )
    assert expertshell.load("m.rules").run({"n": 9})["g"] == "a"
