import itertools

import numpy as np
import pytest
from scipy.stats import chisquare

from expertshell.learners.examples import prepare
from expertshell.learners.extraction.literals import Grid, Literal, quantile_edges
from expertshell.learners.extraction.m_of_n import MOfN, satisfy
from expertshell.learners.extraction.sampling import Marginals, Sampler
from expertshell.learners.options import Settings
from expertshell.tables import read_table


def modelled(columns):
    rows = len(next(iter(columns.values())))
    table = read_table(columns | {"y": np.arange(rows) % 2})
    inputs = prepare(table, "y", Settings(), "classes").inputs
    grid = Grid(inputs, [quantile_edges(inputs, x, 256) for x in range(len(columns))])
    return inputs, grid, Marginals(inputs, grid, np.arange(rows))


def one_of(column, *bins):
    return Literal(column, frozenset(bins))


@pytest.fixture(scope="module")
def skewed():
    rng = np.random.default_rng(0)
    shares = [0.5, 0.5], [0.7, 0.3], [0.2, 0.3, 0.5], [0.4, 0.6], [0.25, 0.45, 0.3]
    return modelled(
        {f"x{k}": rng.choice(list("abc")[: len(p)], 500, p=p) for k, p in enumerate(shares)}
    )


FIRST = MOfN(2, (one_of(0, 1), one_of(1, 0), one_of(2, 0, 2), one_of(2, 2)))
SECOND = MOfN(2, (one_of(1, 1), one_of(2, 1), one_of(3, 0)))
BOTH = MOfN(2, (one_of(0, 0), one_of(4, 0, 1)))


@pytest.mark.parametrize(
    "turns",
    [
        [(FIRST, True)],
        [(FIRST, False)],
        [(FIRST, True), (SECOND, False)],
        [(SECOND, True), (BOTH, True), (FIRST, False)],
        [(BOTH, False), (SECOND, True)],
    ],
)
def test_drawn_rows_satisfy_the_path_and_follow_the_conditional_distribution(skewed, turns):
    inputs, grid, model = skewed
    path = [test if holds else test.negated(grid) for test, holds in turns]
    sampler = Sampler(inputs, grid, np.arange(500), 0, 0, np.random.default_rng(1))
    drawn = np.take_along_axis(inputs.codes, sampler.draw(model, path, 20_000), axis=1)

    shares = [np.bincount(codes) / 500 for codes in inputs.codes]
    chances = {
        row: np.prod([share[x] for share, x in zip(shares, row, strict=True)])
        for row in itertools.product(*map(range, grid.sizes))
        if all((sum(row[x] in y for x, y in t.literals) >= t.m) == holds for t, holds in turns)
    }
    rows, counts = np.unique(drawn.T, axis=0, return_counts=True)
    assert list(map(tuple, rows.tolist())) == list(chances)
    expected = np.array(list(chances.values()))
    assert chisquare(counts, expected / expected.sum() * 20_000).pvalue > 0.001


def test_mixed_rows_satisfy_the_path_too(skewed):
    inputs, grid, model = skewed
    sampler = Sampler(inputs, grid, np.arange(500), 1, 1000, np.random.default_rng(0))
    path = [FIRST, SECOND.negated(grid)]
    cells = grid.cells(sampler.draw(model, path, 3000))
    assert satisfy(path, grid, cells).sum() == 3000


def test_a_rare_path_is_met_and_an_impossible_one_gives_no_rows():
    rng = np.random.default_rng(0)
    _, grid, model = modelled({f"x{k}": rng.integers(2, size=100) for k in range(30)})
    rare = MOfN(29, tuple(one_of(k, 1) for k in range(30)))
    assert (model.draw([rare], 500, rng).sum(axis=0) >= 29).sum() == 500
    assert not model.draw([rare, rare.negated(grid)], 500, rng).size


def test_the_kernel_spreads_to_near_values_whatever_the_unit():
    values = np.arange(200.0) // 2
    for unit in 1, 1e6:
        inputs, grid, _ = modelled({"x": values * unit})
        chances = Marginals(inputs, grid, np.array([60, 61, 140, 141])).chances[0]
        kernel = sum(np.exp(-((np.arange(100) - x) ** 2) / (2 * 10**2)) for x in (30, 70))
        assert chances == pytest.approx(kernel / kernel.sum(), abs=1e-4)


def test_a_model_is_local_only_where_the_rows_differ():
    a = np.arange(400) % 2
    _, _, model = modelled({"a": a, "copy": a, "other": np.arange(400) // 2 % 2})
    by_other = np.flatnonzero(np.arange(400) // 2 % 2)
    assert model.localised(by_other, [MOfN(1, (one_of(2, 1),))]) is model
    local = model.localised(np.flatnonzero(a), [MOfN(1, (one_of(0, 1),))])
    assert local.chances[1][1] > 0.99
