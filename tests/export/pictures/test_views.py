import operator
import os
import random
import re
from textwrap import dedent

import pytest
from rich.cells import cell_len

import expertshell
from expertshell import KnowledgeBase
from expertshell.export.pictures.graph import Kind, Stroke
from expertshell.export.pictures.labels import wrapped
from expertshell.model.errors import InputError
from expertshell.model.values import show
from tests.bases import CREDIT, FAMILY, MYCIN
from tests.export.pictures.reading import graph
from tests.generated import random_base, random_case

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 25)))
SIGNS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}

VOTERS = "GOAL risk: low | high BY vote\n" + "".join(
    f"VOTER v{n} WEIGHT {n} IF x ≤ {n} THEN low IF x > {n} THEN high END\n" for n in range(1, 41)
)


def shown(text, view=None, **options):
    return expertshell.parse(text).show("text", view, **{"width": 100} | options)


def lines(text):
    return dedent(text).lstrip("\n")


def follow(picture, case):
    """The leaf that a reader reaches by the words on the arrows."""

    def fits(label, value):
        if bounds := re.findall(r"([<≤>≥]) (\S+)", label) * isinstance(value, float):
            return all(SIGNS[sign](value, float(limit)) for sign, limit in bounds)
        return show(value) in label.replace('"', "").split(", ")

    place = 0
    while (box := picture.boxes[place]).kind is Kind.TEST:
        value = case[box.title.removesuffix("?")]
        (place,) = (x.head for x in picture.arrows if x.tail == place and fits(x.label, value))
    return box.title


@pytest.mark.parametrize("name", ["restaurant", "wine"])
def test_following_the_tree_gives_what_the_engine_does(name):
    learned = name == "wine"
    kb = expertshell.learn(name, "cultivar", "id3") if learned else expertshell.load(name)
    picture, rng, reached = graph(kb), random.Random(0), set()
    limits = [float(x) for x in re.findall(r"[≤>] ([\d.]+)", str(kb))]
    for _ in range(300):
        case = (
            {x: rng.choice(limits) for x in kb.inputs} if learned else random_case(kb.base, rng, 0)
        )
        reached.add(leaf := follow(picture, case))
        assert leaf == show(kb.run(case)[kb.goals[0]])
    assert len(reached) > 1


def test_a_tree_says_which_branch_an_unknown_input_takes():
    text = """
        ASK x: number ASK c: red | green | blue ASK p: boolean
        IF x IS KNOWN ∧ x ≤ 3 ∧ (c = red ∨ c IS UNKNOWN) THEN y = 1
        IF x IS KNOWN ∧ x ≤ 3 ∧ c IS KNOWN ∧ c ≠ red THEN y = 2
        IF (x > 3 ∨ x IS UNKNOWN) ∧ p IS KNOWN ∧ p THEN y = 3
        IF x IS KNOWN ∧ x > 3 ∧ (¬p ∨ p IS UNKNOWN) THEN y = 4
        IF x IS UNKNOWN ∧ (¬p ∨ p IS UNKNOWN) THEN y = 5"""
    assert shown(text) == lines("""
        y
        x?
        ├─ ≤ 3: c?
        │  ├─ red, or unknown → 1  (rule 1)
        │  └─ green, blue → 2  (rule 2)
        └─ > 3, or unknown: p?
           ├─ yes → 3  (rule 3)
           └─ no, or unknown: x?
              ├─ known → 4  (rule 4)
              └─ unknown → 5  (rule 5)
        """)


def test_a_label_keeps_what_is_in_parentheses_on_one_line():
    text = "first_test ∧ (second_test ∨ third_test)"
    assert wrapped(text, 30) == ["first_test", "∧ (second_test ∨ third_test)"]


def test_a_tree_keeps_its_thresholds_supports_and_default():
    text = """
        IF z THEN unrelated
        IF x ≤ 0.30000000000000004 THEN y = a SUPPORT {a: 9, b: 1}
        IF x > 0.30000000000000004 ∧ 2 OF {p, q, r} THEN y = b
        OTHERWISE y = c"""
    assert shown(text, goal="y") == lines("""
        y
        ├─ x?
        │  ├─ ≤ 0.30000000000000004 → a  (rule 2, support 9/10)
        │  └─ > 0.30000000000000004: 2 OF {p, q, r}?
        │     └─ yes → b  (rule 3)
        └─ otherwise → c  (rule 4)
        """)


def test_an_ordered_list_is_a_ladder_with_its_default_last():
    text = "GOAL y: a | b | c BY order OTHERWISE c IF p THEN a RULE PRIORITY 5: IF q THEN b"
    assert shown(text, "tree") == lines("""
        y  (the first true rule decides)
        ├─ if p → a  (rule 2)
        ├─ else if q → b  (rule 3)
        └─ otherwise → c  (rule 1)
        """)
    picture = graph(expertshell.parse(text))
    steps = {(picture.boxes[x].title, z, picture.boxes[y].title) for x, y, z, _ in picture.arrows}
    assert steps > {("p", "yes", "a"), ("p", "no", "q"), ("q", "yes", "b"), ("q", "no", "c")}


def test_rules_that_may_conflict_are_not_drawn_as_if_one_came_first():
    text = "IF p THEN y = a IF q THEN y = b RULE PRIORITY 1: IF r THEN y = c"
    assert shown(text, "tree") == lines("""
        y  (the true rules of highest priority decide, and must agree)
        ├─ priority 1: if r → c  (rule 3)
        ├─ priority 0: if p → a  (rule 1)
        └─ priority 0: if q → b  (rule 2)
        """)
    assert Stroke.ONWARD not in {arrow.stroke for arrow in graph(expertshell.parse(text)).arrows}


def test_a_table_has_a_column_for_each_attribute_if_they_fit():
    text = "IF 18 ≤ age < 65 ∧ ¬ill THEN y = a IF age > cap THEN y = b OTHERWISE y = c"
    assert shown(text) == lines("""
        y: the true rules decide, and must agree
        rule  age            ill  and        then
        ────  ─────────────  ───  ─────────  ────
        1     ≥ 18 and < 65  no              → a
        2                         age > cap  → b
        3     (otherwise)                    → c
        """)
    narrow = shown(text, width=32)
    assert "1     18 ≤ age < 65 ∧ ¬ill  → a" in narrow
    assert max(map(cell_len, narrow.splitlines())) <= 32


def test_wide_characters_keep_the_columns_straight():
    rows = shown("IF 色 = 赤い色 THEN y = a IF size > 3 THEN y = b").splitlines()[3:]
    assert len({cell_len(row.partition("→")[0]) for row in rows}) == 1


def test_a_long_m_of_n_has_a_line_for_each_part():
    parts = [f"measurement_{n} > {n}" for n in range(4)]
    text = shown(f"IF ready ∧ 2 OF {{{', '.join(parts)}}} THEN y = a", "tree")
    assert re.findall("• (.*)", text) == parts
    assert re.search(r"if ready\n\W+∧ at least 2 of\n", text)


def test_a_chain_explains_each_name_where_it_is_needed():
    assert shown(CREDIT).splitlines()[1:] == [
        "├─ if convicted → deny  (rule record, priority 10)",
        "├─ if load < 0.4",
        "│  │  ∧ at least 2 of",
        "│  │  • income ≥ 25000",
        "│  │  • education ∈ {secondary, higher}",
        "│  │  • debt = 0",
        "│  │  → approve  (rule sound)",
        "│  └─ load = debt / income",
        "└─ otherwise → review  (rule 3)",
    ]


def test_a_chain_is_drawn_from_what_is_read_to_what_is_concluded():
    kb = expertshell.parse("IF a THEN b IF b ∧ c THEN d")
    for top, arrows in {
        32: {("a", "b"), ("b", "b ∧ c"), ("b ∧ c", "d")},
        1: set(),
    }.items():
        picture = graph(kb, top=top)
        assert {
            (picture.boxes[x].title, picture.boxes[y].title) for x, y, *_ in picture.arrows
        } == arrows
    assert picture.boxes[0].details == ("1 rule", "reads b and c")
    assert "1 name" in picture.omission


def test_certainty_and_recursion_are_shown():
    assert all(f"CF {rule.certainty:g}" in shown(MYCIN) for rule in expertshell.parse(MYCIN).rules)
    assert "ancestor(?x, ?y) ∧ parent(?y, ?z) → ancestor(?x, ?z)" in shown(FAMILY, "chain")


def test_a_very_long_chain_stays_narrow():
    text = "".join(f"IF x{n} THEN x{n + 1}\n" for n in range(1200))
    whole = shown(text, top=1200)
    assert len(re.findall(r"\(rule \d+\)", whole)) == 1200
    assert max(map(len, whole.splitlines())) <= 100
    assert "1,100 names far from the goals" in shown(text)


def test_the_heaviest_voters_are_shown_and_the_rest_counted():
    text = shown(VOTERS, top=24)
    assert re.findall(r"voter (\w+)", text) == ["v40", "v39"]
    assert "… 38 more voters  (76 rules)" in text
    for view in "tree", "table":
        assert re.findall(r"≤ (\d+)", shown(VOTERS, view, voter="V7")) == ["7"]


def test_a_large_tree_is_opened_where_most_rows_go():
    text = "".join(
        f"IF a = v{x} ∧ b = w{y} THEN y = c{y % 2} SUPPORT {{c{y % 2}: {100 if x == 3 else 1}}}\n"
        for x in range(5)
        for y in range(4)
    )
    folded = shown(text, top=8)
    assert re.findall(r"(v\d): b\?", folded) == ["v3"]
    assert folded.count("… 4 rules  (50% c0, support 4)") == 4
    assert folded.endswith("16 rules; raise --top to see more.\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_rule_is_shown_or_counted(seed):
    kb = KnowledgeBase(random_base(seed))
    for top in 1, 2, 5, 500:
        for goal in kb.goals:
            text = kb.show("text", "tree", goal=goal, top=top, width=10_000)
            labels = re.findall(r"  \(rule ", text)
            hidden = re.search(r"Folded away at “…”: (\d+)", text)
            assert len(labels) <= top + 1
            assert len(labels) + int(hidden[1] if hidden else 0) == len(kb.base.rules_for[goal])
        for view in None, "chain":
            assert kb.show("dot", view, top=top).startswith("digraph")
    assert kb.show("text", "chain", top=500, width=10_000).count("  (rule ") == len(kb.rules)
    assert len(re.findall(" → ", kb.show("text", "table", top=500, width=10_000))) == len(kb.rules)


def test_a_model_is_a_net():
    kb = expertshell.learn("arch")
    picture = graph(kb)
    assert {x.title: x.details for x in picture.boxes} == {
        "?a": ("brick",),
        "?b": ("brick",),
        "?c": ("block",),
    }
    assert {
        (picture.boxes[x].title, z, picture.boxes[y].title) for x, y, z, _ in picture.arrows
    } == {
        ("?a", "must: supports", "?c"),
        ("?b", "must: supports", "?c"),
        ("?a", "must not: touches", "?b"),
        ("?b", "must not: touches", "?a"),
    }
    assert "?body: cylinder or boot, volume ≥ 250 and ≤ 450, not cracked" in shown(
        str(expertshell.learn("mug"))
    )


def test_like_objects_are_drawn_as_one(folder):
    things = ["isa(t, board)", *(f"isa({x}, leg)" for x in "abcd")]
    links = [f"supports({x}, t)" for x in "abcd"]
    (folder / "s.yaml").write_text(
        f"concept: table\nexamples:\n- {{positive: yes, facts: {things + links}}}\n"
        f"- {{positive: no, facts: {things}}}\n"
    )
    assert shown(str(expertshell.learn("s.yaml"))).splitlines()[1:] == [
        "├─ ?t: board",
        "└─ 4 or more others: leg",
        "   └─ must: supports → ?t",
    ]


def test_what_a_net_cannot_draw_stands_beside_it():
    text = """
        RELATION on(a, b) RELATION size(a, n: number) RELATION between(a, b, c)
        IF on(?x, ?y) ∧ between(?x, ?y, ?z) ∧ size(?x, ?n) ∧ size(?y, ?m) ∧ ?n > ?m ∧ ?x ≠ ?y
          ∧ COUNT {on(?o, ?y)} ≥ 2 THEN tower"""
    net = shown(text, "net", width=200)
    assert "must: between → ?y, ?z" in net
    assert net.endswith(
        "Also: ?x ≠ ?y; size(?x, ?n); size(?y, ?m); ?n > ?m; COUNT {on(?o, ?y)} ≥ 2.\n"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "png"}, "cannot be shown in the format png"),
        ({"view": "map"}, "no view called map"),
        ({"view": "table", "to": "svg"}, "only as text"),
        ({"view": "net"}, "link no objects"),
        ({"goal": "income"}, "no rule concludes income"),
        ({"goal": "credt"}, "Did you mean credit"),
        ({"voter": "a"}, "no voters"),
        ({"top": 0}, "whole number"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        expertshell.parse(CREDIT).show(**options)
