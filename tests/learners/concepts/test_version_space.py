import random
import re
from datetime import date
from itertools import combinations, product

import numpy as np
import pytest

import expertshell
from expertshell.examples import locate_table
from expertshell.learners import learn
from expertshell.learners.concepts.boundary import general_boundary, has_converged
from expertshell.learners.concepts.halving import propose
from expertshell.learners.concepts.sample import read_sample
from expertshell.learners.concepts.space import VersionSpace
from expertshell.learners.options import Settings
from expertshell.tables import read_table

SHAPES = {"angular": ["polygon", "star"], "polygon": ["square", "kite"], "round": ["disc", "oval"]}
SIZES = ["small", "medium", "large"]
VALUES = {
    "shape": ["square", "kite", "star", "disc", "oval"],
    "colour": ["red", "green", "blue"],
    "weight": [1, 2, 3, 4],
    "size": SIZES,
}
OPTIONS = {"taxonomy": {"shape": SHAPES}, "types": {"size": SIZES, "weight": "number"}}
UNSEEN = VALUES | {"colour": [*VALUES["colour"], "pink"]}
CASES = list(product(*UNSEEN.values()))


def runs(values):
    return [set(values[a:b]) for a, b in combinations(range(len(values) + 1), 2)]


CLASSES = [{"square", "kite"}, {"square", "kite", "star"}, {"disc", "oval"}, set(VALUES["shape"])]
CONCEPTS = [
    frozenset(product(*parts))
    for parts in product(
        [{x} for x in VALUES["shape"]] + CLASSES,
        [{x} for x in UNSEEN["colour"]] + [set(UNSEEN["colour"])],
        runs(VALUES["weight"]),
        runs(SIZES),
    )
]


def table_of(examples):
    columns = dict(zip(VALUES, map(list, zip(*(x for x, _ in examples), strict=True)), strict=True))
    return columns | {"is": ["yes" if label else "no" for _, label in examples]}


def consistent(examples):
    return [x for x in CONCEPTS if all((case in x) == label for case, label in examples)]


def examples_of(seed):
    rng = random.Random(seed)
    concept = max(rng.sample(CONCEPTS, 6), key=len)
    cases = rng.sample(sorted(concept), min(len(concept), rng.randrange(4)))
    cases += rng.sample(CASES, rng.randrange(1, 14))
    rng.shuffle(cases)
    return [(case, case in concept) for case in cases]


def space_of(table, **options):
    sample = read_sample(read_table(table), "is", Settings(**options))
    return sample, VersionSpace.of(sample.scales, sample.cases, sample.positive)


def rules(table, target="is", **options):
    learned = learn(table, target, "version-space", **options)
    kb = expertshell.parse(str(expertshell.KnowledgeBase(learned.base)))
    assert kb.base == learned.base
    return kb


def test_the_cars_trace_is_the_textbook_one():
    options = {"types": {"decade": "category"}, "explain": True}
    trace = learn(locate_table("cars"), "example", "version-space", **options).working
    assert [(x.specific, "; ".join(x.general), x.has_converged) for _, x in trace.steps] == [
        ("Japan Honda Blue 1980 Economy", "anything", False),
        ("Japan Honda Blue 1980 Economy", "Honda; Blue; 1980; Economy", False),
        ("Japan ? Blue ? Economy", "Blue; Economy", False),
        ("Japan ? Blue ? Economy", "Blue; Japan ∧ Economy", False),
        ("Japan ? ? ? Economy", "Japan ∧ Economy", True),
    ]


def test_a_german_car_is_a_plain_no():
    kb = expertshell.learn("cars", "example", "version-space", types={"decade": "category"})
    assert kb.run({"origin": "Germany", "type": "Economy"})["example"] == "no"
    assert kb.run({"type": "Economy"}).status("example") == "undecided"


@pytest.mark.parametrize("seed", range(25))
def test_the_three_answers_are_those_of_all_the_hypotheses(seed):
    examples = examples_of(seed)
    left = consistent(examples)
    if not any(label for _, label in examples):
        left.append(frozenset())
    kb = rules(table_of(examples), **OPTIONS)
    for case in CASES:
        votes = {case in concept for concept in left}
        expected = None if len(votes) == 2 else "yes" if True in votes else "no"
        result = kb.run(dict(zip(VALUES, case, strict=True)))
        assert (result["is"], result.status("is")) == (
            expected,
            "decided" if expected else "undecided",
        ), case


@pytest.mark.parametrize("seed", range(40))
def test_g_is_the_most_general_hypotheses_in_any_order(seed):
    examples = examples_of(seed)
    examples = [x for x in examples if x[1] or 1 < x[0][2] < 4 or any(y for _, y in examples)]
    if not examples:
        examples = [(CASES[4], False)]
    sample, whole = space_of(table_of(examples), **OPTIONS)
    stepwise = VersionSpace.of(sample.scales, sample.cases[:0], sample.positive[:0])
    for row in reversed(range(len(examples))):
        stepwise = stepwise.after(sample.cases[row], bool(sample.positive[row]), row)
    members, is_whole = general_boundary(whole, 10_000)
    assert is_whole
    assert general_boundary(stepwise, 10_000).members == members

    known = [x for x in CASES if x[1] in sample.scales[1].values]
    codes = np.array([[s.code(v) for s, v in zip(sample.scales, x, strict=True)] for x in known])

    def held(member):
        out = np.any([np.zeros(len(known)), *(x.excludes(codes) for x in member)], axis=0)
        return frozenset(case for case, is_out in zip(known, out, strict=True) if not is_out)

    def widest(sets):
        return {x for x in sets if x and not any(x < y for y in sets)}

    assert len(set(members)) == len(members)
    assert widest(set(map(held, members))) == widest({x & set(known) for x in consistent(examples)})
    if whole.specific and len(sample.scales[1].values) > 1:
        assert len(widest(set(map(held, members)))) == len(members)


def test_an_interval_of_dates_can_converge():
    days = [date(2024, 1, x) for x in (10, 20, 9, 22, 21)]
    table = {"day": days, "is": [True, True, False, False, False]}
    assert has_converged(space_of(table)[1])
    assert not has_converged(space_of({x: y[:4] for x, y in table.items()})[1])
    assert rules(table).run({"day": "2024-01-21"})["is"] is False


def pairs_table():
    rows = [["no" if x // 2 == row else "yes" for x in range(40)] for row in range(-1, 20)]
    return {f"a{x}": [row[x] for row in rows] for x in range(40)} | {"is": ["yes"] + ["no"] * 20}


def test_a_boundary_of_a_million_members_is_never_listed():
    learned = learn(pairs_table(), "is", "version-space", explain=True)
    assert (len(learned.report.general), learned.report.is_whole) == (12, False)
    kb, case = rules(pairs_table()), {f"a{x}": True for x in range(40)}
    assert (len(kb.rules), kb.condition_count) == (21, 80)
    changes = [{}, {"a0": False}, {"a1": False, "a2": False}, {"a2": False, "a3": False}]
    assert [kb.run(case | x)["is"] for x in changes] == ["yes", None, None, "no"]


@pytest.mark.parametrize("seed", range(15))
def test_a_collapse_names_the_fewest_examples(seed):
    rng = random.Random(seed)
    examples = []
    while consistent(examples):
        examples = [(case, rng.random() < 0.7) for case in rng.sample(CASES, 7)]
    with pytest.raises(expertshell.Error, match=r"(?s)No fewer.*noise.*disjunctive") as caught:
        learn(table_of(examples), "is", "version-space", **OPTIONS)
    named = [examples[int(x) - 1] for x in re.findall(r"(?m)^  (\d+)\.", str(caught.value))]
    assert not consistent(named)
    assert all(consistent(fewer) for fewer in combinations(examples, len(named) - 1))


def test_a_disjunction_fits_what_no_conjunction_does():
    examples = [(x, x[0] == "star" or (x[1] == "red" and x[2] > 2)) for x in CASES]
    kb = rules(table_of(examples), disjunction=True, **OPTIONS)
    assert kb.predict(table_of(examples)).tolist() == table_of(examples)["is"]
    assert sum(rule.terms[0].value == "yes" for rule in kb.rules) == 2


def test_one_case_with_two_labels_is_noise_even_to_a_disjunction():
    table = {"a": ["x", "y", "x"], "is": ["yes", "no", "no"]}
    with pytest.raises(expertshell.Error, match="one case with two labels"):
        learn(table, "is", "version-space", disjunction=True)


def test_the_proposal_halves_as_well_as_any_case():
    values = {"a": "xyz", "b": "pq", "c": "rs", "d": "tu"}
    rows = ["xprt", "yqrt", "zpsu"]
    table = {x: [row[i] for row in rows] for i, x in enumerate(values)}
    sample, space = space_of(table | {"is": ["yes", "no", "no"]})
    left = ["".join(x) for x in product(*(f"{v}." for v in rows[0]))]
    left = [x for x in left if not re.match(x, rows[1]) and not re.match(x, rows[2])]

    def imbalance(case):
        return abs(2 * sum(bool(re.match(x, "".join(case))) for x in left) - len(left))

    proposal = propose(space, sample.cases)
    assert proposal.concepts == len(left)
    best = min(map(imbalance, product(*values.values())))
    assert imbalance(sample.case_text(proposal.case).split()) == best


def test_a_vast_space_is_halved_by_sampling():
    sample, space = space_of(pairs_table())
    proposal = propose(space, sample.cases)
    case = sample.case_text(proposal.case).split()
    share = np.prod([(1, 1 / 3, 0)[case[x : x + 2].count("no")] for x in range(0, 40, 2)])
    assert (proposal.concepts, share) == (None, pytest.approx(1 / 3))
    assert proposal.share == pytest.approx(share, abs=0.05)


def test_the_positive_class_is_asked_for_unless_it_is_evident():
    table = {"x": [1.5, 2.5, 7.5, 9.5], "is": ["cat", "cat", "dog", "emu"]}
    with pytest.raises(expertshell.Error, match="marks the positive"):
        learn(table, "is", "version-space")
    with pytest.raises(expertshell.Error, match="Did you mean cat"):
        learn(table, "is", "version-space", positive="cats")
    predicted = rules(table, positive="Cat").predict({"x": [2, 5, 7.5, -100]})
    assert predicted.tolist() == ["cat", None, "not cat", None]


def test_rows_with_gaps_are_left_out_and_told_of():
    table = {"a": ["x", None, "y"], "is": ["yes", "yes", "no"]}
    assert learn(table, "is", "version-space").notes == ["Left out 1 row with a gap in a."]


def test_a_taxonomy_file_is_checked(tmp_path):
    (path := tmp_path / "kinds.yaml").write_text("origin:\n  Asia: [Japan]\n  Japan: [Asia]\n")
    with pytest.raises(expertshell.Error, match=r"kinds.yaml:3:11: the taxonomy is circular"):
        expertshell.learn("cars", "example", "version-space", taxonomy=path)


MAKES = ["Honda", "Honda", "Audi", "Fiat", "Ford", "Kia", "Opel", "Saab", "Seat", "Tata"]


@pytest.mark.parametrize("positives", [1, 2])
def test_a_word_that_the_positives_share_is_no_id(positives):
    makes = MAKES[2 - positives :]
    table = {"make": makes, "doors": [4] * len(makes), "is": [x == "Honda" for x in makes]}
    kb = rules(table)
    assert [kb.run({"make": x, "doors": 4})["is"] for x in ("Honda", "Audi")] == [True, False]


def test_names_that_tell_the_positives_apart_are_left_out():
    table = {"name": MAKES[1:], "doors": [4, 4] + [2] * 7, "is": [True] * 2 + [False] * 7}
    assert "Left out name" in learn(table, "is", "version-space").notes[0]


def test_a_misspelt_member_of_a_class_is_refused():
    table = {"land": ["Iran", "Oman", "Peru"], "is": [True, True, False]}
    with pytest.raises(expertshell.Error, match="land has Irna, but the table has Iran"):
        rules(table, taxonomy={"land": {"Asia": ["Irna", "Oman"]}})
    kb = rules(table, taxonomy={"land": {"Asia": ["Irna", "Oman"], "Iran": []}}, disjunction=True)
    assert kb.run({"land": "Iran"})["is"] is True


def test_a_column_of_nothing_but_yes_takes_any_spelling_of_it():
    kb = rules({"big": ["yes", "yes"], "size": [5, 9], "is": [True, False]})
    answers = [kb.run({"big": x, "size": 5})["is"] for x in ("true", "Y", True, False)]
    assert answers == [True, True, True, None]
