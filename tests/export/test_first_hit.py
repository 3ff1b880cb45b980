"""What PMML and DMN must both do, each in its own engine."""

import random
from dataclasses import replace
from datetime import date, timedelta
from itertools import product

import pytest

import expertshell
from expertshell import KnowledgeBase
from expertshell.export.firsthit.planning import plan_of
from expertshell.export.probes import probes
from expertshell.language.printer import literal
from expertshell.model.errors import ExportError
from expertshell.model.rules import Policy
from tests.export.harness import (
    LEARNED,
    assert_agrees,
    assert_generated_agree,
    awkward,
    learned,
    random_cases,
    seeds,
)
from tests.export.standards import answers, parsed, prepare
from tests.generated import POLICIES, random_base, random_tree

RANKED = [Policy.PRIORITY, Policy.ORDER]
WITHOUT_CERTAINTY = [policy for policy in POLICIES if policy is not Policy.CERTAINTY]


@pytest.fixture(params=["pmml", "dmn"])
def to(request, monkeypatch):
    return prepare(request.param, monkeypatch)


def without_support(seed, policies):
    base = random_base(seed, policies)
    return replace(base, rules=tuple(replace(rule, support=None) for rule in base.rules))


def every_case(**values):
    return [dict(zip(values, row, strict=True)) for row in product(*values.values())]


def assert_decides_alike(kb, to, cases, slack=0):
    """To the last bit, and with nothing withheld that the shell decides."""
    parsed(kb, to)
    results = [kb.run(case, estimate=False) for case in cases]

    def near(value):
        return pytest.approx(value, rel=slack, abs=0) if type(value) is float else value

    expected = [{goal: near(result[goal]) for goal in kb.base.goals} for result in results]
    assert answers(kb, to, cases) == expected


def test_generated_bases_agree(to):
    assert_generated_agree(to, 6, 0.2, WITHOUT_CERTAINTY)


def test_without_voters_every_decided_value_is_given_whatever_is_unknown(to):
    exported = 0
    for seed in seeds(4):
        kb = KnowledgeBase(without_support(1000 + seed, RANKED))
        try:
            kb.export(to)
        except ExportError:
            continue
        assert_decides_alike(kb, to, random_cases(kb, seed), slack=1e-15)  # for powers
        exported += 1
    assert exported >= len(seeds(4)) / 2


@pytest.mark.parametrize("kind", LEARNED)
def test_every_learners_base_is_valid_and_agrees(to, kind):
    parsed(learned(kind), to)
    assert_agrees(learned(kind), to)


def test_awkward_names_and_values_stay_text(to):
    parsed(awkward(), to)
    assert_agrees(awkward(), to)


def test_awkward_values_stay_text_inside_formulas(to):
    values = ["a&b<c", "x]]>y", "tab\there\r\n2", "😀!", 'back\\"', "\u2028e1"]
    listed = [literal(value) for value in values]
    rules = [f"IF 2 OF {{v = {x}, p, v IS UNKNOWN}} THEN w = {x}" for x in listed]
    kinds = " | ".join(listed)
    lines = [f"ASK v: {kinds}", "ASK p: boolean", f"GOAL w: {kinds}", *rules, "IF ¬p THEN w = v"]
    cases = every_case(v=[*values, None], p=[True, False])
    assert_decides_alike(expertshell.parse("\n".join(lines)), to, cases)


def test_a_policy_with_dates_priorities_and_two_goals_agrees(to):
    kb = expertshell.load("leave")
    parsed(kb, to)
    assert_agrees(kb, to, probes(kb.program)[::4], probe=False)


def test_an_unknown_never_slides_to_a_later_rule_and_a_conflict_has_no_value(to):
    kb = expertshell.parse("""
        GOAL credit: approve | review | deny
        RULE PRIORITY 10: IF convicted THEN deny
        IF debt / income < 0.4 THEN approve
        IF debt > 100 THEN deny
        OTHERWISE review""")
    cases = every_case(convicted=[False, True, None], debt=[0.0, 200.0], income=[0.0, 1e3, None])
    assert_decides_alike(kb, to, cases)


def test_a_choice_that_is_not_listed_is_unknown_or_other_as_declared(to):
    kb = expertshell.parse("""
        ASK a: red | green ELSE UNKNOWN
        ASK b: low < high ELSE OTHER
        IF a ≠ red THEN p
        IF b ≠ low THEN q
        IF b ≥ low THEN r""")
    assert answers(kb, to, [{"a": "blue", "b": b} for b in ("top", " Low", "?")]) == [
        {"p": None, "q": True, "r": False},
        {"p": None, "q": False, "r": True},
        {"p": None, "q": None, "r": None},
    ]


def test_choices_pass_between_lists_and_compare_with_each_other(to):
    kb = expertshell.parse("""
        ASK a: low < mid < high
        ASK b: low < mid < high
        ASK t: text
        ASK n: number
        GOAL c: LOW | mid
        GOAL d: 1 | 2
        GOAL e: boolean
        IF a < b THEN c = a
        OTHERWISE c = b
        IF n > 0 THEN d = n - 1
        IF t = a ∨ t = "Große  Straße" THEN e""")
    grades = ["low", "mid", "high", None]
    texts = ["LOW", "grosse strasse", "", "x"]
    assert_decides_alike(kb, to, every_case(a=grades, b=grades, t=texts, n=[2.0, 5.0]))


def test_numbers_keep_every_bit(to):
    numbers = [1e-7, 0.1 + 0.2, 1e22, -1.2345678901234567e-30, 5e-324, 1.7976931348623157e308]
    kb = expertshell.parse("\n".join(f"IF x = {n!r} THEN y = {n!r}" for n in numbers))
    assert_decides_alike(kb, to, [{"x": x} for x in [*numbers, 0.3, 0.0]])


def test_functions_compute_as_the_shell_does(to):
    formulas = ["round(x)", "round(x, 2)", "round(x, -1)", "mod(x, 7)", "mod(x, -2)", "sqrt(x)"]
    formulas += ["floor(x)", "ceil(x)", "min(x, 1, 1 / x)", "max(-x, 2)", "x ^ 2", "1 - (2 - x)"]
    lines = [f"GOAL y{number} = {formula}" for number, formula in enumerate(formulas)]
    kb = expertshell.parse("\n".join(["ASK x: number FROM -1e12 TO 1e12", *lines]))
    numbers = [0.0, 0.5, -0.5, 2.5, 1.005, -2.675, 0.49999999999999994, 15.0, -25.0, 1e11 + 0.5]
    assert_decides_alike(kb, to, [{"x": x} for x in [*numbers, None]])


def test_the_calendar_is_the_shells(to):
    formulas = ["b - a", "months(a, b)", "years(a, b)", "year(a) * 100 + month(a)"]
    lines = [f"GOAL y{number} = {formula}" for number, formula in enumerate(formulas)]
    lines += ["GOAL d: date = a + n", "GOAL e: date = b - 1", "GOAL f: date = min(a, b)"]
    kb = expertshell.parse("\n".join(["ASK a: date", "ASK b: date", "ASK n: number", *lines]))
    rng = random.Random(0)
    days = [date(2024, 2, 29), date(2025, 2, 28), date(1900, 3, 1), date(2000, 1, 31), date.max]
    days += [date(1950, 1, 1) + timedelta(rng.randrange(40000)) for _ in range(3)]
    cases = every_case(a=[*days, None], b=days[:4], n=[-1.5, 366.0])
    assert_decides_alike(kb, to, cases)


def test_a_tie_goes_to_the_first_class_and_a_voter_in_conflict_abstains(to):
    kb = expertshell.parse("""
        GOAL y: c | b | a BY vote
        VOTER one WEIGHT 0.1 IF p THEN a END
        VOTER two WEIGHT 0.2 IF p THEN a END
        VOTER three WEIGHT 0.3 IF q THEN b IF r THEN c END""")
    cases = every_case(p=[True, False], q=[True, False], r=[True, False])
    assert_decides_alike(kb, to, cases)


@pytest.mark.parametrize(
    "text",
    [
        """GOAL y: a | b | c
        IF 1 / x > 1 ∧ p THEN a SUPPORT {a: 2, c: 1.5}
        IF 1 / x > 2 ∧ q THEN b SUPPORT {b: 2, c: 1.5}
        RULE PRIORITY 1: IF 1 / x > 3 ∧ r THEN c
        OTHERWISE b SUPPORT {}""",
        """GOAL y: number FROM 0 BY order
        IF p ∧ q THEN y = x - 0.5 SUPPORT {n: 3, mean: 2}
        IF r ∧ 1 / x > 2 THEN y = 7 SUPPORT {n: 1, mean: 7}
        OTHERWISE y = 1 SUPPORT {n: 0, mean: 1.5}""",
    ],
)
def test_a_goal_left_open_in_a_complete_case_is_estimated(to, text):
    kb, truths = expertshell.parse(text), [True, False]
    cases = every_case(x=[0.0, 0.1, 0.7], p=truths, q=truths, r=truths)
    assert "estimated" in {kb.run(case).status("y") for case in cases}
    parsed(kb, to)
    assert_agrees(kb, to, cases, probe=False)


@pytest.mark.parametrize("weight", [0.5, 1])
def test_a_voter_left_open_in_a_complete_case_matters_only_if_it_could_turn_the_vote(to, weight):
    kb = expertshell.parse(f"""
        GOAL y: a | b BY vote
        VOTER expert WEIGHT {weight} IF 1 / x > 1 ∧ p THEN a IF 1 / x > 2 ∧ q THEN b END
        VOTER other IF r THEN a OTHERWISE b END""")
    truths = [True, False]
    assert_decides_alike(kb, to, every_case(x=[0.0, 0.1, 0.7], p=truths, q=truths, r=truths))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("RULE kin: IF parent(?x, ?y) THEN related", r"a relation \(rule kin\)"),
        ("GOAL y: a | b BY certainty RULE r: IF p THEN a CF 0.5", r"certainty factors \(rule r\)"),
        ("RULE r: IF mod(x, n) = 0 THEN y", r"mod by other than a whole constant \(rule r\)"),
        ("RULE r: IF mod(x, 3) = 0 THEN y", r"mod of a number without bounds \(rule r\)"),
        ("GOAL y = round(x, n)", r"rounding .* \(y\)"),
        (
            "DERIVE v: a | b BY vote VOTER one IF p THEN a SUPPORT {a: 1} END "
            "RULE r: IF v IS KNOWN THEN y",
            r"IS KNOWN .* \(rule r\)",
        ),
        (
            "GOAL y: a | b BY mean VOTER one IF p THEN a SUPPORT {a: 1} "
            "RULE r: IF q THEN a SUPPORT {a: 2, b: 1} END",
            r"summed SUPPORT .* \(rule r\)",
        ),
        (
            "GOAL y: a | b BY vote VOTER one RULE r: IF 1 / x > 0 THEN a SUPPORT {a: 1} END",
            r"estimate.* \(rule r\)",
        ),
    ],
)
@pytest.mark.parametrize("target", ["pmml", "dmn"])
def test_a_refusal_names_the_construct_and_the_rule(target, text, words):
    with pytest.raises(ExportError, match=f"{target.upper()} cannot express .*{words}"):
        expertshell.parse(text).export(target)


def test_a_tree_is_one_table_with_a_row_for_each_rule():
    paths, _ = random_tree(random.Random(0), "pqrstuvw", 60)
    rules = [
        f"IF {' ∧ '.join(f'{name} {sign} {value}' for name, sign, value in tests)} THEN y = {label}"
        for tests, label in paths
    ]
    plan = plan_of(expertshell.parse("\n".join(rules)).base, "DMN", checks_lists=False)
    [step] = [step for step in plan.steps if step.name.startswith("y")]
    assert sum(row.note.startswith("rule") for row in step.rows) == len(rules)
    assert len(step.rows) == len(rules) + 1  # one is for an unclear word


@pytest.mark.parametrize("target", ["pmml", "dmn"])
def test_size_grows_in_step_with_the_rules(target):
    def size(count):
        rules = (
            f"IF x{n} > 0 ∧ (a{n} ∨ 2 OF {{b, c{n}, d > {n}}}) THEN y = v{n}" for n in range(count)
        )
        return len(expertshell.parse("\n".join(rules)).export(target))

    assert size(200) < 4.3 * size(50)


@pytest.mark.parametrize(
    "kind", ["text", 'Rome | "Zürich" | "Kır" | "İzmir" | "ＮＴＴ" ELSE OTHER']
)
def test_a_word_is_read_as_the_shell_reads_it_or_gets_no_answer(to, kind):
    kb = expertshell.parse(f"""
        ASK town: {kind}  ASK n: number  GOAL place  GOAL is_big  GOAL is_lost = town IS UNKNOWN
        IF town IN {{Rome, "Zürich", "Kır", "İzmir", "ＮＴＴ"}} THEN place = listed
        OTHERWISE place = other
        IF n > 1 THEN is_big""")
    read = [
        " ROME\u3000",
        "ZÜRICH",
        "kır",
        "KIR",
        "İZMIR",
        "izmir",
        "ＮＴＴ",
        "ntt",
        "O\nslo",
        "😀",
    ]
    unclear = ["Rome\u200b", "Zu\u0308rich", "Ｒｏｍｅ", "Ro\xadme", "\u2003Rome", "\ufeff"]
    cases = [{"town": town, "n": 2} for town in read + unclear]
    expected = [{goal: kb.run(case)[goal] for goal in kb.goals} for case in cases[: len(read)]]
    expected += [{"place": None, "is_big": True, "is_lost": None}] * len(unclear)
    assert answers(kb, to, cases) == expected


def test_an_answer_withheld_for_an_unclear_word_is_no_difference(to):
    found = expertshell.parse("ASK t: text  IF t = Rome THEN south").verify(to, {"t": ["Ｒome"]})
    assert found.agrees
    assert found.withheld


def test_another_spelling_of_a_listed_word_does_not_pass_for_an_unknown(to):
    kb = expertshell.parse("""
        ASK colour: red | green ELSE UNKNOWN
        IF colour IS UNKNOWN THEN y = lost PRIORITY 1
        IF colour = red THEN y = stop  OTHERWISE y = go""")
    colours = ["red", None, " RED", "red\u200b", "blue"]
    found = [x["y"] for x in answers(kb, to, [{"colour": x} for x in colours])]
    assert found == ["stop", "lost", "stop", None, "lost"]
