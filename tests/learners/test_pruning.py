import numpy as np
import pytest
from scipy.stats import chi2
from sklearn.tree import DecisionTreeRegressor

from expertshell.learners import learn
from expertshell.learners.trees.binning import Inputs, code_categories, code_numbers
from expertshell.learners.trees.criteria import Entropy, Variance
from expertshell.learners.trees.growing import Grower, add_rows
from expertshell.learners.trees.pruning import Pessimist, cuts, leaf_losses
from expertshell.learners.trees.significance import chi_squared_tail
from expertshell.learners.trees.splitting import Splitter
from expertshell.learners.trees.targets import Classes, Numbers
from expertshell.learners.trees.tree import Grouping, Node, Sample, Split
from expertshell.model.domains import Boolean, Number
from tests.learners.tables import fit, mixed, rules, without


def noise(seed, rate=0.5):
    return without(mixed(500, seed), "z") | {
        "y": np.random.default_rng(~seed % 99).random(500) < rate
    }


@pytest.mark.parametrize("method", ["id3", "c45", "cart"])
@pytest.mark.parametrize("stop", [{"prune": "chi2"}, {"prune": "none", "early_stop": True}])
def test_pure_noise_gives_one_rule(method, stop):
    sizes = [len(rules(noise(x, (0.5, 0.1)[x % 2]), "y", method, **stop)) for x in range(10)]
    assert sizes == [1] * 10


def test_noise_in_a_number_gives_one_rule():
    table = noise(0) | {"y": np.random.default_rng(7).normal(size=500)}
    assert len(rules(table, "y", "cart", prune="chi2")) == 1
    assert len(rules(table, "y", "model-tree")) == 1


@pytest.mark.parametrize("prune", ["chi2", "pessimistic", "cost-complexity"])
def test_pruning_keeps_the_signal_and_drops_the_noise(prune):
    table, fresh = without(mixed(1500, 0, noise=0.15), "z"), mixed(2000, 1, noise=0)
    pruned, whole = (fit(table, "y", "cart", prune=x, min_leaf=2) for x in (prune, "none"))
    assert len(pruned.rules) < len(whole.rules) / 4
    assert np.mean(pruned.predict(fresh) == fresh["y"]) > 0.98


def test_chi_squared_pruning_keeps_a_weak_test_above_strong_ones():
    rng = np.random.default_rng(0)
    p, q = rng.random((2, 400)) < 0.5
    assert len(rules({"p": p, "q": q, "y": p ^ q}, "y", "id3", prune="chi2")) == 4
    assert len(rules({"p": p, "q": q, "y": p ^ q}, "y", "id3", early_stop=True)) == 1


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 51, 2000])
def test_the_chi_squared_tail_agrees_with_scipy(freedom):
    for statistic in (0.01, 1, 4, 30, 70, 2100):
        expected = chi2.sf(statistic, freedom)
        assert chi_squared_tail(statistic, freedom) == pytest.approx(expected, rel=1e-8)


def two_questions(p, q, y):
    columns = [code_categories(n, Boolean(), 2, np.array(x)) for n, x in (("p", p), ("q", q))]
    return Splitter(Inputs(columns, len(y)), Classes(np.array(y), 2), Entropy())


def test_upper_error_rates_are_quinlans():
    pessimist = Pessimist(two_questions([0], [0], [0]), 0.25)
    rates = [pessimist.upper_rate(0, rows) for rows in (6, 9, 1)]
    assert rates == pytest.approx([0.206, 0.143, 0.750], abs=5e-4)
    assert pessimist.upper_rate(1, 16) == pytest.approx(0.157, abs=3e-3)


def test_a_subtree_is_raised_over_a_useless_test():
    q = [0, 1] * 20
    splitter = two_questions([0] * 36 + [1] * 4, q, q)

    def node(column=None, *children):
        split = Split(Grouping(column, np.array([0, 1, -1]), 2), 0, 1) if children else None
        return Node(np.zeros(2), Sample(np.empty(0, int)), split=split, children=children)

    root = node(0, node(1, node(), node()), node())
    add_rows(root, Sample(np.arange(40)), splitter)
    Pessimist(splitter, 0.25).prune(root)
    assert root.split.test.column == 1
    assert [child.sums.tolist() for child in root.children] == [[20, 0], [0, 20]]


@pytest.mark.parametrize("alpha", [0.0005, 0.003, 0.02])
def test_the_subtree_at_a_price_is_scikit_learns(alpha):
    rng = np.random.default_rng(0)
    x = rng.random(400).astype(np.float32).astype(float)
    target = Numbers(np.sin(9 * x) + rng.normal(scale=0.3, size=400))
    splitter = Splitter(Inputs([code_numbers("x", Number(), x)], 400), target, Variance())
    root = Grower(splitter).grow(Sample(np.arange(400)))
    (losses,) = leaf_losses(root, target)
    for node, is_cut in cuts(losses, np.array([alpha * 400 / target.scale**2])):
        if is_cut[0]:
            node.make_leaf()
    peer = DecisionTreeRegressor(ccp_alpha=alpha).fit(x[:, None], target.values)
    assert len(root.leaves()) == peer.get_n_leaves()


def test_less_confidence_prunes_more():
    table = without(mixed(1500, 0, noise=0.5), "z")
    sizes = [len(learn(table, "y", "c45", confidence=x).base.rules) for x in (0.01, 0.25, 0.5)]
    assert sizes[0] < sizes[1] < sizes[2]
