import random
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest

from expertshell import InputError, Notice, parse
from expertshell.engine import bulk, descent, forks, program, scoring
from tests.bases import CREDIT
from tests.consult.test_questions import flat_rules
from tests.generated import random_tree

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
