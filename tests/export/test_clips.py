import random
import sys
from datetime import date, timedelta

import clips
import pytest

import expertshell
from expertshell import parse
from expertshell.examples import locate_scenes
from expertshell.export.clips import joins
from expertshell.export.engines.clips import run
from expertshell.learners.concepts.scenes import read_course
from expertshell.model.errors import ExportError
from tests.export.harness import (
    LEARNED,
    assert_agrees,
    awkward,
    learned,
    random_cases,
    seeds,
    some_probes,
)
from tests.generated import random_base
from tests.programs import FLAGS, random_facts, random_program


def assert_same(kb, cases, tolerance=0.0):
    """Stricter than the format's promise: nothing is withheld, and numbers agree to the bit."""
    for case, answer in zip(cases, run(kb.export("clips"), kb.base, cases), strict=True):
        result = kb.run(case)
        for goal in kb.goals:
            expected = result[goal]
            if tolerance and type(expected) is float and result.status(goal) == "estimated":
                expected = pytest.approx(expected, rel=tolerance)
            assert answer[goal] == expected, f"{goal} for {case}\n{kb}"


def rows_of(facts):
    rows = {}
    for name, *values in facts:
        rows.setdefault(name, []).append(tuple(values))
    return rows


@pytest.fixture
def session(tmp_path, capfd):
    """As a CLIPS user would: load, reset, assert, run, and read what is printed."""

    def consult(kb, *facts):
        (path := tmp_path / "rules.clp").write_text(kb.export("clips"), "utf-8")
        environment = clips.Environment()
        environment.load(str(path))
        environment.reset()
        for fact in facts:
            environment.eval(f"(progn (assert {fact}) TRUE)")
        environment.run()
        environment.eval("(flush)")
        return "".join(capfd.readouterr())

    return consult


def test_generated_bases_give_the_shells_answers_even_with_unknown_inputs():
    for seed in seeds(25):
        kb = expertshell.KnowledgeBase(random_base(seed))
        assert_same(kb, random_cases(kb, seed), tolerance=1e-12)


@pytest.mark.parametrize("kind", LEARNED)
def test_learned_bases(kind):
    assert_agrees(learned(kind), "clips")


def test_winstons_arch():
    kb = learned("winston")
    cases = [rows_of(x.scene.facts) for x in read_course(locate_scenes("arch")).examples]
    cases = [{name: case[name] for name in case if name in kb.base.relation} for case in cases]
    assert len({str(kb.run(case)[kb.goals[0]]) for case in cases}) > 1
    assert_same(kb, cases)


@pytest.mark.parametrize("name", ["access", "animals", "bacteria", "car", "leave", "restaurant"])
def test_bundled_bases(name):
    kb = expertshell.load(name)
    assert_same(kb, some_probes(kb))


def test_awkward_names_and_values_stay_text():
    assert_agrees(awkward(), "clips")


def test_words_that_clips_reserves():
    words = ["nil", "TRUE", "then", "else", "test", "object", "proposal", "goals", "a b", "a-b"]
    words[:0] = ["USER", "implied", "self", "MAIN::x", "²"]
    values = " | ".join(f'"{word}"' for word in [*words, "?x", "$?y", "[z]", "1e3", "\\u0008%d"])
    lines = [f"ASK `{word}`: {values}" for word in words] + [f"GOAL deciding: {values} BY order"]
    lines += [f'RULE `next-turn`: IF `nil` = "nil" THEN deciding = `{words[-1]}`']
    lines += [f'IF `{word}` = "{word}" THEN deciding = "{word}"' for word in words]
    kb, rng = parse("\n".join(lines)), random.Random(0)
    choices = kb.base.attribute["nil"].domain.values
    assert_same(kb, [{word: rng.choice(choices) for word in words} for _ in range(60)])
    assert all(line.isprintable() for line in kb.export("clips").splitlines())


def test_stratified_programs():
    for seed in seeds(10):
        kb, rng = parse(random_program(seed)[0]), random.Random(seed)
        flags = [{x: rng.choice([True, False, None]) for x in FLAGS} for _ in range(4)]
        assert_same(kb, [case | rows_of(random_facts(rng)) for case in flags])


TESTS = [
    *["a", "¬a", "d > 0.6", "u(n)", "¬u(d)", "u(?x + n)", "e(?x, ?x)", "¬R(?y, ?_)", "R(?y, ?x)"],
    *["¬R(?_, ?_)", "?x < ?y", "?x ≠ n", "?y ∈ {1, 3}", "1 / ?x < 0.6", "(u(?x) ∨ a)"],
    *["(R(?x, ?_) ∨ e(?y, ?x))", "¬(R(?x, ?k) ∧ u(?k))", "2 OF {a, u(?y), R(?x, ?_)}"],
    *["COUNT {R(?x, ?c) ∨ e(?c, ?x)} > 1", "COUNT {R(?c, ?_) ∨ u(?c)} > 3"],
    *["SUM {?s * d: R(?s, ?_)} > 2", "MIN {?m: R(?y, ?m) ∧ a} < 2"],
    "COUNT {u(?c) ∧ COUNT {R(?c, ?_)} > 0} = ?x",
]
TERMS = ["?x", "?y", "?y", "?z", "?z", "2", "n", "?x / ?y", "MAX {?m: e(?x, ?m)}"]


def doubtful_program(rng):
    """Relations and attributes in turn, through which unknown values pass in every way."""

    def premise(lower):
        tests = rng.sample(TESTS, rng.randint(0, 2))
        binding = f"?z = {rng.choice(['?x', '?x', '?x', '?x * d', 'COUNT {R(?y, ?_)}'])}"
        return " ∧ ".join(["R(?x, ?y)", binding, *tests]).replace("R(", f"{rng.choice(lower)}(")

    lines = ["RELATION e(a, b) RELATION u(a) ASK a: boolean ASK n: number DERIVE d = 1 / n"]
    lines += ["GOAL p GOAL q GOAL some: boolean GOAL which: number GOAL told: boolean"]
    for head, lower in ("p", "e"), ("p", "e"), ("q", "ep"), ("q", "p"):
        lines += [f"IF {premise(lower)} THEN {head}({', '.join(rng.choices(TERMS, k=2))})"]
    step = rng.choice(["e(?y, ?z) THEN p(?x, ?z)", "?y < 3 + d THEN p(?x, ?y + 1)"])
    lines += [f"IF p(?x, ?y) ∧ {step}", f"IF {premise('pq')} THEN some"]
    lines += [f"IF {premise('pq')} ∧ ?x = 1 THEN which = ?y", "OTHERWISE which = -1"]
    return parse("\n".join([*lines, "IF some IS KNOWN ∧ ¬(q(1, n) ∧ u(3)) THEN told"]))


def test_unknown_values_pass_through_relations_as_in_the_shell():
    answers = set()
    for seed in seeds(12):
        rng = random.Random(seed)
        kb = doubtful_program(rng)
        cases = [
            {"a": rng.choice([True, False, None]), "n": rng.choice([0.0, 1.0, 1.0, 2.0, None])}
            | rows_of(random_facts(rng, 7))
            for _ in range(10)
        ]
        assert_same(kb, cases)
        answers |= {kb.run(case)["some"] for case in cases}
    assert answers == {True, False, None}


def test_facts_match_whatever_their_form():
    kb = parse("""
        RELATION has(who, what)  RELATION risk(who, level: low < medium < high)
        ASK name: text  GOAL alike  GOAL worst: any  GOAL mine  GOAL later  GOAL sum: number
        FACT has("Émile", 1)  FACT has(bob, DATE "2024-02-28")
        IF has(?a, ?x) ∧ has(?b, ?x) ∧ ?a < ?b THEN alike(?a, ?b)
        IF risk(?_, ?_) THEN worst = MAX {?level: risk(?_, ?level)}
        IF has(name, ?x) THEN mine(?x)
        IF has(bob, ?day) THEN later(?day + 2)
        IF has(?_, ?_) THEN sum = SUM {?x: has(all, ?x)}""")
    has = [("ÉMILE", 2.0), ("zoe", 1.0), ("Yan  Li", 2), ("yan li", "007"), ("x", "2024-02-28")]
    has += [("v", "77"), ("w", 77)]
    has += [("all", x) for x in (1e16, 0.1, -1e16, 0.2, 0.3)]
    risk = [("a", "medium"), ("b", "HIGH"), ("c", "low")]
    assert_same(
        kb, [{"name": name, "has": has, "risk": risk} for name in ("émile", "YAN LI", "?!")]
    )


def test_text_matches_whatever_its_case_or_padding():
    kb = parse("""ASK a: text  ASK b: text  GOAL known: boolean  GOAL copy: text
        IF a ∈ {"Straße  1", "Żółć", "nil"} THEN known  OTHERWISE copy = a""")
    texts = ["STRASSE\t1", "straße\xa01", "ŻÓŁĆ", "z\u0307o\u0301łc\u0301", "zolc", "ＮＩＬ", "nil"]
    assert_same(kb, [{"a": text} for text in texts])
    kb = parse("ASK a: text  ASK b: text  IF a = b THEN same")
    assert_same(kb, [{"a": "Σοφία", "b": other} for other in ("ΣΟΦΊΑ", "ΣΟΦΙΑ")])


def test_arithmetic_agrees_to_the_last_bit():
    forms = ["x + y", "x * y - x", "x / y", "x ^ y", "mod(x, y)", "round(x, y)", "round(x)"]
    forms += ["floor(x)", "ceil(x)", "sqrt(x)", "max(x * x, y, 1)", "1 / (x * x)", "-abs(x)"]
    goals = " ".join(f"GOAL g{number} = {form}" for number, form in enumerate(forms))
    numbers = [0.0, 2.0, -1.0, 0.1, 2.675, -2.5, 0.49999999999999994, 1e22, -1e300, 5e-324, 1234.5]
    cases = [{"x": x, "y": y} for x in numbers for y in numbers]
    assert_same(parse(f"ASK x: number  ASK y: number {goals}"), cases)


def test_dates_agree():
    forms = ["a + n", "a - n", "a - b", "months(a, b)", "years(a + n, b)", "year(a)", "month(a)"]
    goals = " ".join(f"GOAL g{n} = {form}" for n, form in enumerate([*forms, "min(a, b - n)"]))
    rng = random.Random(0)
    days = [date.min, date.max, date(1900, 2, 28), date(2000, 2, 29), date(2023, 1, 31)]
    days += [date(1999, 1, 1) + timedelta(rng.randrange(3000)) for _ in range(10)]
    shifts = [0.0, 1.0, -1.0, 0.5, -365.25, 1e9]
    cases = [{"a": a, "b": rng.choice(days), "n": n} for a in days for n in shifts]
    assert_same(parse(f"ASK a: date  ASK b: date  ASK n: number {goals}"), cases)


def test_values_pass_between_lists():
    kb = parse("""ASK a: low < high ELSE OTHER  ASK b: low < high ELSE OTHER  ASK c: Y | N | "7"
        GOAL up = a < b  GOAL down = ¬(a < b)  GOAL same = a = b
        GOAL word: yes | no = c  GOAL code: "007" | "008" = c""")
    sides = ["low", "high", "Other", "OTHER", None]
    assert_same(kb, [{"a": a, "b": b, "c": c} for a in sides for b in sides for c in "YN7"])


CREDIT = """ASK income: number FROM 1  ASK job: clerk | "self employed"  ASK since: date
    GOAL credit: approve | deny
    IF income = 30000 ∧ job = clerk THEN approve  OTHERWISE deny"""


@pytest.mark.parametrize(
    ("facts", "printed"),
    [
        (["(income 30000)", "(job clerk)"], "credit = approve\n"),
        (["(income 30000.0)", '(job "Clerk")', "(since 2024-02-29)"], "credit = approve\n"),
        (['(job "self employed")'], "credit = deny\n"),
        (["(job clerk)"], "credit: undecided\n"),
        (["(incom 30000)"], "the rules take no input called incom\ncredit: undecided\n"),
        (["(job clerc)"], "job cannot be clerc\n"),
        (["(income 0)"], "income cannot be 0\n"),
        (["(income high)"], "income cannot be high\n"),
        (["(since 2023-02-29)"], "since cannot be 2023-02-29\n"),
        (["(income 1)", "(income 2)"], "income has more than one value\n"),
    ],
)
def test_a_clips_user_asserts_inputs_and_reads_the_goals(session, facts, printed):
    assert session(parse(CREDIT), *facts) == printed


def test_supplied_facts_are_checked(session):
    kb = parse("RELATION sick(who: ann | bob)  IF sick(?x) THEN absent(?x)")
    assert session(kb, '(sick "Ann")') == "(absent ann)\n"
    assert session(kb, "(sick anne)") == "a fact of sick cannot hold anne\n"
    assert session(kb, "(sick ann bob)") == "a fact of sick has the wrong number of values\n"


def test_a_rule_reads_as_a_clips_rule():
    assert (
        "; IF income = 30000 ∧ job = clerk THEN credit = approve\n"
        "(defrule rule-1\n"
        "   (deciding credit)\n"
        "   (income ?income&:(numberp ?income)&:(= ?income 30000.0))\n"
        "   (job clerk)\n"
        "   =>\n"
        "   (assert (proposal (rule rule-1) (value approve))))\n"
    ) in parse(CREDIT).export("clips")


def test_many_disjunctions_stay_one_rule():
    tests = " ∧ ".join(f"(a{n} ∨ b{n})" for n in range(30))
    kb = parse(f"IF {tests} THEN all")
    assert_same(kb, [dict.fromkeys(kb.inputs, truth) for truth in (True, False)])


def test_refusals_name_the_rule_and_the_construct(monkeypatch):
    monkeypatch.setattr(joins, "MAX_ALTERNATIVES", 3)
    for text, message in [
        ('ASK a: text RULE odd: IF a = "\\u0000" THEN b', r"the text '\\x00' \(rule odd\)"),
        (f"RULE big: IF p({2**64}) THEN b", r"more than 64 bits \(rule big\)"),
        (f"FACT p({2**64}) IF p(?x) THEN q(?x)", r"more than 64 bits \(p\)"),
        ("RULE wide: IF (p(?x) ∨ q(?x)) ∧ (p(?y) ∨ q(?y)) THEN r(?x, ?y)", r"ORs \(rule wide\)"),
    ]:
        with pytest.raises(ExportError, match=f"CLIPS cannot express .*{message}"):
            parse(text).export("clips")


def test_endless_recursion_is_stopped(monkeypatch):
    monkeypatch.setattr("expertshell.export.engines.clips.MAX_FIRINGS", 1000)
    kb = parse("FACT n(0)  IF n(?x) THEN n(?x + 1)")
    with pytest.raises(ExportError, match="still running after 1,000"):
        run(kb.export("clips"), kb.base, [{}])


def test_a_missing_engine_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "clips", None)
    with pytest.raises(ExportError, match="pip install clipspy"):
        parse(CREDIT).verify("clips")
