"""The properties that hold the product together, on generated bases."""

import json
import os
import pickle
import random

import pytest

import expertshell
from expertshell import KnowledgeBase
from expertshell.engine import estimates
from expertshell.model.rules import Policy
from expertshell.model.values import show
from tests import reference
from tests.generated import random_base, random_case

# Set PROPERTY_SEEDS for a longer search.
SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 250)))


def same(value):
    return pytest.approx(value, rel=1e-12, abs=1e-12) if type(value) in (int, float) else value


def outcomes(result):
    return {goal: (result.status(goal), same(result[goal])) for goal in result}


def test_print_then_parse_gives_the_same_base():
    for seed in SEEDS:
        kb = KnowledgeBase(random_base(seed))
        again = expertshell.parse(str(kb))
        assert again == kb, seed
        assert str(again) == str(kb), seed


def test_a_run_equals_the_reference_evaluator():
    statuses = set()
    for seed in SEEDS:
        kb, rng = (
            KnowledgeBase(random_base(seed, [Policy.PRIORITY, Policy.ORDER])),
            random.Random(seed),
        )
        for _ in range(20):
            case = random_case(kb.base, rng)
            result = kb.run(case)
            for name, (status, value) in reference.evaluate(kb.base, case).items():
                assert (result.status(name), result[name]) == (status, same(value)), (seed, case)
                statuses.add(status)
    assert statuses == {"decided", "estimated", "undecided", "conflict"}


def test_a_batch_equals_its_cases_run_one_by_one():
    for seed in SEEDS:
        kb, rng = KnowledgeBase(random_base(seed)), random.Random(seed)
        cases = [random_case(kb.base, rng, gaps=0.25 * (seed % 4 > 0)) for _ in range(21)]
        table = {name: [case[name] for case in cases] for name in kb.inputs}
        rows = kb.score(table, scores=True).to_dicts()
        predicted = kb.predict(table)
        for case, row, first in zip(cases, rows, predicted, strict=True):
            result = kb.run(case)
            assert (None if first != first else first) == same(result[kb.goals[0]]), (seed, case)
            for goal, (status, value) in outcomes(result).items():
                rule = result.outcome(goal).rule
                assert row[f"{goal}_status"] == status, (seed, case)
                assert row[goal] in (value, show(result[goal])), (seed, case)
                assert row[f"{goal}_rule"] == (rule and rule.label), (seed, case)
                for label in estimates.classes(kb.base.attribute[goal].domain):
                    score = result.scores(goal).get(label, 0)
                    assert row[f"{goal}_score_{show(label)}"] == same(score), (seed, case)


def test_a_consultation_ends_as_a_run_on_all_the_answers_would():
    for seed in SEEDS:
        kb, rng = KnowledgeBase(random_base(seed)), random.Random(seed)
        for round_ in range(8):
            case, estimate = random_case(kb.base, rng), round_ % 4 > 0
            talk, expected = kb.consult(estimate=estimate), kb.run(case, estimate=estimate)
            while questions := talk.questions():
                question = questions[0] if round_ % 2 else rng.choice(questions)
                assert talk.why(question.attribute).children, (seed, case)
                talk.answer(question.attribute, case[question.attribute])
            assert outcomes(talk.result) == outcomes(expected), (seed, case)
            for goal in kb.goals:
                if (
                    kb.base.attribute[goal].policy is Policy.CERTAINTY
                    and expected[goal] is not None
                ):
                    assert talk.result.scores(goal) == expected.scores(goal), (seed, case)


def test_what_is_decided_stays_decided_whatever_is_answered_next():
    for seed in SEEDS:
        kb, rng = KnowledgeBase(random_base(seed)), random.Random(seed)
        for _ in range(5):
            talk, decided = kb.consult(), {}
            for name, value in rng.sample(list(random_case(kb.base, rng).items()), len(kb.inputs)):
                talk.answer(name, value)
                result = talk.result
                assert {x: result[x] for x in decided} == decided, seed
                decided = {x: same(result[x]) for x in result if result.status(x) == "decided"}


def test_every_result_can_be_explained():
    for seed in SEEDS:
        kb, rng = KnowledgeBase(random_base(seed)), random.Random(seed)
        for _ in range(3):
            result = kb.run(random_case(kb.base, rng))
            json.dumps([result.as_dict(explain=True), result.trace().as_dict()], allow_nan=False)
            for goal in kb.goals:
                how, rule = result.how(goal), result.outcome(goal).rule
                assert (how.value, how.status) == (result[goal], result.status(goal))
                if rule:
                    assert how.children[0].rule == rule.label
                    assert all(x.holds for x in how.children[0].children if x.kind == "test")
                for value in estimates.classes(kb.base.attribute[goal].domain):
                    assert (" is not " in result.why_not(goal, value).text) == (
                        value != result[goal]
                    )


def test_a_used_base_survives_pickling():
    kb = KnowledgeBase(random_base(1))
    case = random_case(kb.base, random.Random(1))
    expected = outcomes(kb.run(case))
    assert outcomes(pickle.loads(pickle.dumps(kb)).run(case)) == expected
