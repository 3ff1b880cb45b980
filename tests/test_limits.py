"""Each limit of docs/limits.md: just past it a refusal, just under it an answer.

Those on the size of a table's file are in tests/tables/test_limits.py.
"""

import pytest

import expertshell
from expertshell import LimitError, load, parse
from expertshell.engine import joins, recursion
from expertshell.language import loading
from expertshell.tables import grid, infer_domain, inference, read_table

NESTINGS = {
    "negations": lambda depth: "¬" * depth + "x > 1",
    "a sum": lambda depth: "x + " * depth + "x > 1",
    "calls": lambda depth: "abs(" * depth + "x" + ")" * depth + " > 1",
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting(nested):
    with pytest.raises(LimitError, match="nested more than 150"):
        parse(f"IF {nested(150)} THEN g")
    kb = parse(f"IF {nested(146)} THEN g")
    assert kb.run({"x": 2})["g"] is True
    assert list(kb.predict({"x": [2, 0]})) == [True, False]
    assert "g = yes" in str(kb.run({"x": 2}).how())
    assert kb.consult().next_question().attribute == "x"
    assert parse(expertshell.format_rules(str(kb))) == kb
    assert parse(kb.export("json"), "a.json") == kb


def test_nested_joins():
    def counts(depth):
        inner = "".join(f"COUNT {{e(?x{n}) ∧ " for n in range(depth))
        return f"FACT e(a) IF {inner} e(a) {'} > 0' * depth} THEN g"

    assert parse(counts(8)).run({})["g"] is True
    with pytest.raises(LimitError, match="conjunctions more than 12 deep"):
        parse(counts(13))


def test_conditions_in_a_join():
    def path(length):
        return f"FACT e(a, a) IF {' ∧ '.join(f'e(?x{n}, ?x{n + 1})' for n in range(length))} THEN g"

    assert parse(path(150)).run({})["g"] is True
    with pytest.raises(LimitError, match="joins more than 150"):
        parse(path(151))


def test_includes(folder):
    for number in range(51):
        (folder / f"{number}.rules").write_text(f'INCLUDE "{number + 1}.rules"')
    (folder / "51.rules").write_text("IF a THEN b")
    assert load("1.rules").run({"a": True})["b"] is True
    with pytest.raises(LimitError, match="included more than 50 deep"):
        load("0.rules")


def test_rules(monkeypatch):
    monkeypatch.setattr(loading, "MAX_RULES", 40)
    assert len(parse("IF a THEN b\n" * 40).rules) == 40
    with pytest.raises(LimitError, match="more than 40 rules"):
        parse("IF a THEN b\n" * 41)


def test_groups_of_alternatives_are_not_multiplied_out():
    """As conjunctions these would be thirty million rules."""
    premises = (" ∧ ".join(f"(a{n} > {rule} ∨ b{n})" for n in range(20)) for rule in range(30))
    kb = parse("\n".join(f"IF {premise} THEN g{rule}" for rule, premise in enumerate(premises)))
    result = kb.run({f"a{n}": 15 for n in range(20)} | {f"b{n}": n > 0 for n in range(20)})
    assert kb.condition_count == 1200
    assert [result[f"g{rule}"] for rule in range(30)] == [True] * 15 + [False] * 15


def aliased_tree(depth, doubling=False):
    lines = ["goal: g", "subtrees:", "- &s0 a"]
    for n in range(depth):
        other = f"*s{n}" if doubling else "b"
        lines.append(f"- &s{n + 1} {{ask: q{n}, branches: {{yes: *s{n}, no: {other}}}}}")
    return parse("\n".join([*lines, f"tree: *s{depth}"]), "a.yaml")


def test_a_tree_at_its_greatest_depth():
    assert aliased_tree(100).run({f"q{n}": True for n in range(100)})["g"] == "a"


@pytest.mark.parametrize(("depth", "doubling"), [(101, False), (500, False), (17, True)])
def test_a_tree_too_deep_or_too_wide(depth, doubling):
    with pytest.raises(LimitError, match="100 questions deep and have 100,000 paths"):
        aliased_tree(depth, doubling)


def aliases(form, count):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} {form(n)}\n" for n in range(count))


@pytest.mark.parametrize(
    ("name", "text", "refusal"),
    [
        ("a.yaml", aliases(lambda n: f"[*a{n}, *a{n}]", 40), "more than 5,000,000 values"),
        ("a.yaml", aliases(lambda n: f"[*a{n}]", 60), "nested more than 50 deep"),
        ("a.yaml", "a: &a [*a]", "nested more than 50 deep"),
        ("a.yaml", "- " * 1000 + "a", "nested too deep"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.json", '{"a":' * 51 + "1" + "}" * 51, "too deep"),
    ],
    ids=["doubling", "chain", "circle", "dashes", "brackets", "objects"],
)
def test_a_case_too_large(name, text, refusal, folder, cli):
    (folder / "a.rules").write_text("IF a THEN b")
    (folder / name).write_text(text)
    ran = cli("run", "a.rules", "--case", name)
    assert ran.code == 2
    assert refusal in ran.err


def test_a_json_row_too_deep(folder, cli):
    (folder / "a.rules").write_text("IF a THEN b")
    rows = [f'{{"a": true, "note": {"[" * depth}{"]" * depth}}}' for depth in (49, 50)]
    (folder / "a.jsonl").write_text("\n".join(rows))
    ran = cli("predict", "a.rules", "a.jsonl")
    assert ran.code == 2
    assert "a.jsonl:2: this row is nested more than 50 deep" in ran.err


def test_derived_facts(monkeypatch):
    monkeypatch.setattr(recursion, "MAX_FACTS", 100)
    monkeypatch.setattr(recursion, "_BATCH", 30)
    kb = parse("IF n(?a) ∧ n(?b) THEN pair(?a, ?b)")
    assert len(kb.run({}, facts=[("n", n) for n in range(10)]).facts("pair")) == 100
    with pytest.raises(LimitError, match="derives more than 100 facts"):
        kb.run({}, facts=[("n", n) for n in range(11)])


def test_counted_matches(monkeypatch):
    monkeypatch.setattr(joins, "MAX_LISTED", 100)
    kb = parse("GOAL pairs = COUNT {n(?a) ∧ n(?b)}")
    assert kb.run({}, facts=[("n", n) for n in range(10)])["pairs"] == 100
    with pytest.raises(LimitError, match="more than 100 matches"):
        kb.run({}, facts=[("n", n) for n in range(11)])


@pytest.mark.parametrize("limit", ["MAX_ROUNDS", "MAX_MATCHES"])
def test_recursion_that_never_ends(limit, monkeypatch):
    monkeypatch.setattr(recursion, limit, 100)
    assert len(parse("FACT n(0) IF n(?a) ∧ ?a < 30 THEN n(?a + 1)").run({}).facts("n")) == 31
    with pytest.raises(LimitError, match="recurse for ever"):
        parse("FACT n(0) IF n(?a) THEN n(?a + 1)").run({})


def test_categories(monkeypatch):
    monkeypatch.setattr(inference, "MAX_CATEGORIES", 3)
    table = read_table({"few": list("abcc"), "many": list("abcd")})
    assert infer_domain(table, "few").values == ("a", "b", "c")
    with pytest.raises(LimitError, match="many has 4 different values"):
        infer_domain(table, "many")


def test_columns(folder, monkeypatch):
    monkeypatch.setattr(grid, "MAX_COLUMNS", 3)
    (folder / "a.csv").write_text("a,b,c\n1,2,3\n")
    (folder / "b.csv").write_text("a,b,c,d\n1,2,3,4\n")
    assert read_table("a.csv").names == ["a", "b", "c"]
    with pytest.raises(LimitError, match="limit here is 3"):
        read_table("b.csv")
