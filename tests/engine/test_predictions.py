import random
import re
from itertools import pairwise, product

import numpy as np
import pandas as pd
import polars as pl
import pytest

from expertshell import InputError, KnowledgeBase, Notice, parse
from expertshell.engine import bulk, descent, forks, index, poll, program, scoring
from tests import reference
from tests.bases import CREDIT
from tests.consult.test_questions import flat_rules
from tests.generated import random_base, random_case, random_tree

KB = parse(CREDIT)
TABLE = {
    "Convicted ": [False, True, None],
    "income": [30000, 100, 30000],
    "debt": [0, 0, 0],
    "education": ["higher", None, "PRIMARY"],
}


@pytest.mark.parametrize("kind", [dict, pl.DataFrame, pd.DataFrame])
def test_columns_match_whatever_their_order_or_case(kind):
    assert KB.predict(kind(TABLE)).tolist() == ["approve", "deny", None]


def test_score_gives_value_status_and_rule_in_the_kind_of_frame_that_it_got():
    assert KB.score(TABLE).rows() == [
        ("approve", "decided", "sound"),
        ("deny", "decided", "record"),
        (None, "undecided", None),
    ]
    frame = KB.score(pd.DataFrame(TABLE, index=[7, 8, 9]))
    assert frame.loc[8].tolist() == ["deny", "decided", "record"]


def test_a_missing_column_is_refused_with_a_suggestion():
    table = {key.replace("debt", "debts"): cells for key, cells in TABLE.items()}
    with pytest.raises(InputError, match=r"(?s)lacks debt.*If debts is debt"):
        KB.predict(table)


def test_a_bad_cell_names_its_attribute_and_row():
    with pytest.raises(InputError, match="row 2: income"):
        KB.predict(TABLE | {"income": [5, -5, 5]})


def test_an_unlisted_value_is_reported():
    kb = parse("ASK c: red | green ELSE UNKNOWN IF c = red THEN g")
    with pytest.warns(Notice, match="'blue'.* 2 rows"):
        assert kb.predict({"c": ["blue", "red", "blue"]}).tolist() == [None, True, None]


def test_labels_keep_their_type():
    kb = parse("GOAL g: 1 | 2 IF x > 0 THEN 1 OTHERWISE 2")
    assert kb.predict({"x": [1, 0]}).dtype.kind == "i"
    assert kb.predict({"x": [1, None]}).tolist() == [1, None]


def test_an_empty_table_gives_no_predictions():
    assert KB.score({name: [] for name in TABLE}).shape == (0, 3)


def test_a_threshold_is_exact_to_the_last_bit():
    values = [np.nextafter(0.1, 0), 0.1, np.nextafter(0.1, 1), float(np.float32(0.1))]
    kb = parse("IF x ≤ 0.1 THEN low")
    assert kb.predict({"x": np.array(values)}).tolist() == [True, True, False, False]
    assert [kb.run({"x": x})["low"] for x in values] == [True, True, False, False]


def random_rows(kinds, rng, count, gaps):
    def cell(size):
        return f"v{rng.randrange(size + 1)}" if size else round(rng.random(), 2)

    return [
        {x: None if rng.random() < gaps else cell(size) for x, size in kinds.items()}
        for _ in range(count)
    ]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_many_rules_over_several_blocks(seed, descending, monkeypatch):
    """A tree's rules, shuffled; some lack leaves, have a default, or overlap and so are no tree."""
    monkeypatch.setattr(scoring, "_BLOCK", 403)
    monkeypatch.setattr(bulk, "_MANY_ROWS", 0 if descending else 10**9)
    monkeypatch.setattr(program, "_COLD_RUNS", 10**9 if descending else 1)  # each route checks one
    monkeypatch.setattr(descent, "_ROWS", 128)
    rng = random.Random(seed)
    paths, kinds = random_tree(rng, [f"a{x}" for x in range(12)], [60, 300, 600][seed % 3])
    paths = [
        ([(x, sign, round(y, 2) if sign != "=" else y) for x, sign, y in tests], z)
        for tests, z in paths
    ]
    paths = [path for path in paths if seed % 2 or rng.random() < 0.9]
    paths += [(paths[0][0][:1], "a")] * (seed == 11)
    text = flat_rules(paths, kinds, True, rng) + "\nOTHERWISE d SUPPORT {d: 1}" * (seed % 4 == 0)
    kb = parse(re.sub(r"(v\d) COST", r"\1 ELSE OTHER COST", text))
    cases = random_rows(kinds, rng, 600, gaps=0.02 * (seed > 2))
    results = [kb.run(case) for case in cases]
    expected = [(x["y"], x.status(), getattr(x.outcome("y").rule, "label", None)) for x in results]
    assert kb.score(cases).rows() == expected
    assert (forks.find_tree(kb.program.step_for["y"]) is None) == (seed == 11)


def test_a_tree_of_dates_and_formulas_gives_the_same_once_it_is_warm(monkeypatch):
    monkeypatch.setattr(program, "_COLD_RUNS", 40)
    days = [f"2024-01-{day:02}" for day in range(1, 21)]
    spans = enumerate(pairwise(days[1:-1]))
    kb = parse(
        " ".join(
            f'IF DATE "{a}" < d ≤ DATE "{b}" THEN g = {x if x % 3 else "n + 0"}'
            for x, (a, b) in spans
        )
    )
    cases = [{"d": day, "n": n} for day in days for n in (50, None)]
    cold, warm = ([kb.run(case)["g"] for case in cases] for _ in range(2))
    assert cold == warm
    assert cold[:10] == [None, None, None, None, 50, None, 1, 1, 2, 2]


def test_a_warm_base_with_a_paged_index_answers_as_a_fresh_one(monkeypatch):
    for seed in range(150):
        base, rng = random_base(seed), random.Random(seed)
        cases = [random_case(base, rng, gaps=0.1 * (seed % 2)) for _ in range(25)]
        fresh = KnowledgeBase(base)
        expected = [fresh.run(case).memory.outcomes for case in cases]
        with monkeypatch.context() as patch:
            patch.setattr(program, "_COLD_RUNS", 1)
            patch.setattr(index, "_PAGE", 2)
            warm = KnowledgeBase(base)
            assert [warm.run(case).memory.outcomes for case in cases] == expected, seed


def voter_rules(rng, size, conclusion):
    """A tree whose forks may say where an unknown goes, and which may lack a leaf."""
    paths = [[]]
    while len(paths) < size:
        path, name = paths.pop(rng.randrange(len(paths))), rng.choice("xyzcd")
        limit = {"c": "{a, b}", "d": f'DATE "2024-01-{rng.randint(10, 15)}"'}.get(name)
        signs = ["∈", "∉"] if name == "c" else rng.choice([["<", "≥"], ["≤", ">"]])
        limit = limit or rng.randrange(9)
        one, other = rng.sample([f"{name} {sign} {limit}" for sign in signs], 2)
        if name != "d" and rng.random() < 0.5:
            one, other = f"({one} ∨ {name} IS UNKNOWN)", f"{name} IS KNOWN ∧ {other}"
        paths += [[*path, one], [*path, other]]
    return [f"IF {' ∧ '.join(x)} THEN {conclusion()}" for x in paths[rng.random() < 0.1 :]]


@pytest.mark.parametrize("seed", range(9))
def test_many_voters_polled_at_once_vote_as_they_do_one_by_one(seed, monkeypatch):
    monkeypatch.setattr(poll, "_LINE", 24)
    monkeypatch.setattr(poll, "_ROWS", 64)
    rng = random.Random(seed)
    goal, conclusion = [
        ("p | q BY vote", lambda: rng.choice("pq")),
        ("p | q | r BY mean", lambda: f"p SUPPORT {{p: 5, q: {rng.randrange(5)}, r: 3}}"),
        ("number BY mean", lambda: f"g = {rng.random()}"),
    ][seed % 3]
    voters = [
        voter_rules(rng, rng.randint(2, [8, 30, 90][seed // 3]), conclusion) for _ in range(9)
    ]
    voters[0] += ["OTHERWISE p"] * (seed == 0)
    kb = parse(
        f"ASK x: number ASK y: number ASK z: number ASK d: date ASK c: a | b | e ELSE OTHER "
        f"GOAL g: {goal} "
        + " ".join(f"VOTER v{x} WEIGHT {x + 0.5} {' '.join(y)} END" for x, y in enumerate(voters))
    )
    cells = {"c": "abefg", "d": [f"2024-01-{x:02}" for x in range(9, 17)]}
    cases = [
        {x: None if rng.random() < 0.05 else rng.choice(cells.get(x, range(9))) for x in "xyzcd"}
        for _ in range(150)
    ]
    for row, result in zip(kb.score(cases).rows(), map(kb.run, cases), strict=True):
        is_exact = result.status() == "decided" or seed % 3 < 2
        assert row[:2] == (result["g"] if is_exact else pytest.approx(result["g"]), result.status())
    assert (kb._scorers["g",]._steps["g"]._poll is None) == (seed == 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_that_says_where_unknowns_go(seed, monkeypatch):
    monkeypatch.setattr(bulk, "_MANY_ROWS", 0)
    monkeypatch.setattr(bulk, "_MANY_RULES", 0)
    monkeypatch.setattr(program, "_COLD_RUNS", 50)
    rng = random.Random(seed)
    rules = voter_rules(rng, 4 + 2 * seed, lambda: f"g = {rng.random()}")
    kb = parse(
        "ASK x: number ASK y: number ASK z: number ASK d: date ASK c: a | b | e " + " ".join(rules)
    )
    cells = {"c": "abe", "d": [f"2024-01-{x:02}" for x in range(9, 17)]}
    cases = [
        {x: None if rng.random() < 0.1 else rng.choice(cells.get(x, range(9))) for x in "xyzcd"}
        for _ in range(200)
    ]
    read = kb.program.read_case
    expected = [reference.evaluate(kb.base, read(case))["g"][1] for case in cases]
    assert [kb.run(case)["g"] for case in cases] == expected
    assert kb.score(cases)["g"].to_list() == expected


def test_few_overlapping_rules_unfold_into_the_same_outcomes(monkeypatch):
    tests = ["x > 1", "x ≤ 2", "1 ≤ y < 3", "y = 0", "c = a", "c ∉ {a, b}", "f", "¬f"]
    cells = [(0, 1, 2, 3, None), (0, 1, 3, None), ("a", "b", "e", None), (True, False, None)]
    cases = [dict(zip("xycf", row, strict=True)) for row in product(*cells)]
    for seed in range(20):
        rng = random.Random(seed)
        text = "ASK x: number ASK y: number FROM 0 ASK c: a | b ELSE OTHER ASK f: boolean"
        text += f" GOAL g: p | q BY {rng.choice(['priority', 'order'])}"
        for _ in range(rng.randint(2, 5)):
            text += f" IF {' ∧ '.join(rng.sample(tests, 2))} THEN {rng.choice('pq')}"
            text += rng.choice(["", " PRIORITY 1", " SUPPORT {p: 1, q: 2}"])
        cold = parse(text)
        cold.run({})
        with monkeypatch.context() as patch:
            patch.setattr(program, "_COLD_RUNS", 1)
            warm = parse(text)
            for case in cases:
                assert vars(warm.run(case).memory) == vars(cold.run(case).memory), (seed, case)
