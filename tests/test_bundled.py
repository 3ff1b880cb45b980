"""The bundled knowledge gives the answers that its text promises."""

import csv
import random
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import pytest

import expertshell
from expertshell.examples import BASES, bundled

ROOT = Path(__file__).parent.parent
FILES = {
    "access": "rules/access.rules",
    "animals": "rules/animals.rules",
    "bacteria": "rules/bacteria.rules",
    "car": "rules/car.rules",
    "leave": "rules/leave.rules",
    "network": "kb_examples/network.yaml",
    "restaurant": "kb_examples/restaurant.yaml",
}


@cache
def load(name):
    return expertshell.load(ROOT / FILES[name])


@pytest.mark.parametrize("name", FILES)
def test_a_base_is_found_by_its_name(name):
    assert expertshell.load(name) == load(name)


@pytest.mark.parametrize("name", FILES)
def test_the_cases_beside_a_base_pass_and_fire_every_rule(name):
    trial = load(name).test()
    assert trial.passed, trial
    assert trial.unfired == ()


def test_every_bundled_base_is_tested_here():
    assert sorted(path.stem for path in bundled(BASES)) == sorted(FILES)


@pytest.mark.parametrize("visit", range(1, 13))
def test_the_restaurant_tree_classifies_its_table(visit):
    with (ROOT / "kb_examples/restaurant.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12
    case = rows[visit - 1]
    expected = case.pop("WillWait")
    assert load("restaurant").run(case)["WillWait"] == expected


def days(first, last):
    return [date(2026, 6, 1) + timedelta(offset) for offset in range(first, last)]


# Numbers and dates are drawn from both sides of the thresholds that the rules test.
SAMPLES = {
    "tyre_shortfall": [0, 0.4],
    "rest_volts": [11.5, 12.2],
    "charge_volts": [12, 13.5],
    "fuel_pressure": [1, 2.5],
    "compression": [4, 8],
    "hired": days(-2500, 30),
    "arrival": days(-400, 100),
    "leave_starts": days(0, 30),
    "applied": days(-90, 0),
    "contract_ends": days(0, 400),
    "children": [1, 2, 3],
    "weekly_hours": [10, 20, 40],
    "salary": [20_000, 150_000],
    "earlier_months": [0, 12],
    "hospital_days": [0, 6],
    "neutrophils": [0.1, 4],
    "examples": [100, 10_000, 100_000, 10_000_000],
    "steps": [200, 8000, 8001],
    "memory_mb": [5, 20],
}


def complete_cases(kb, count):
    """A table of random answers to every question."""
    rng = random.Random(0)
    return {
        name: rng.choices(SAMPLES.get(name) or kb.base.attribute[name].domain.values, k=count)
        for name in kb.inputs
    }


def rows_of(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


@pytest.mark.parametrize("name", FILES)
def test_no_complete_case_ends_in_a_conflict(name):
    kb = load(name)
    derived = [x for x in kb.base.attribute if x not in kb.inputs]
    for case in rows_of(complete_cases(kb, 300)):
        result = kb.run(case)
        assert "conflict" not in map(result.status, derived), case


@pytest.fixture(scope="module")
def car_cases():
    # The deepest faults need eight answers to fall right, so they are rare among random cases.
    return complete_cases(load("car"), 20_000)


def test_every_car_is_diagnosed_and_advised(car_cases):
    scored = load("car").score(car_cases)
    assert set(scored["fault_status"]) == set(scored["advice_status"]) == {"decided"}


def test_a_car_consultation_is_short():
    kb, lengths = load("car"), []
    for case in rows_of(complete_cases(kb, 50)):
        talk, asked = kb.consult(), 0
        while question := talk.next_question():
            talk.answer(question.attribute, case[question.attribute])
            asked += 1
        assert talk.result["fault"] == kb.run(case)["fault"]
        lengths.append(asked)
    assert max(lengths) <= 9
    assert sum(lengths) / len(lengths) < 4
