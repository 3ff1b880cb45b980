"""The bundled knowledge gives the answers that its text promises."""

import csv
import random
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import pytest

import expertshell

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


def answers(text):
    return dict(pair.split("=") for pair in text.split())


def decide(name, text, facts=()):
    result = load(name).run(answers(text), facts)
    return " ".join(str(result[goal]) for goal in result)


@pytest.mark.parametrize("name", FILES)
def test_a_base_is_found_by_its_name(name):
    assert expertshell.load(name) == load(name)


@pytest.mark.parametrize(
    ("case", "animal"),
    [
        ("covering=hair feet=claws eats_meat=yes pattern=stripes", "tiger"),
        ("covering=hair feet=claws pointed_teeth=yes pattern=spots", "cheetah"),
        ("covering=hair feet=hooves pattern=spots neck=long", "giraffe"),
        ("covering=feathers flies=no swims=yes", "penguin"),
        ("covering=scales feet=none", "snake"),
        ("covering=feathers flies=yes swims=no", "None"),
    ],
)
def test_animals(case, animal):
    assert decide("animals", case) == animal


@pytest.mark.parametrize(
    ("case", "wait"),
    [
        ("Patrons=Full WaitEstimate=0-10", "yes"),
        ("Patrons=Full WaitEstimate=10-30 Hungry=no", "yes"),
        ("Patrons=Full WaitEstimate=30-60 Alternate=no Reservation=no Bar=no", "no"),
        ("Patrons=Full WaitEstimate=30-60 Alternate=no Reservation=no Bar=yes", "yes"),
    ],
)
def test_restaurant(case, wait):
    assert decide("restaurant", case) == wait


@pytest.mark.parametrize("visit", range(1, 13))
def test_the_restaurant_tree_classifies_its_table(visit):
    with (ROOT / "kb_examples/restaurant.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12
    case = rows[visit - 1]
    expected = case.pop("WillWait")
    assert load("restaurant").run(case)["WillWait"] == expected


FLAT = "complaint=no_start cranking=clicks headlamps=dim terminals_bad=no left_on=no"
CRANKS = "complaint=no_start cranking=brisk gauge_empty=no key_lamp=no pump_hums=yes spark=yes"
HOT = "complaint=overheats coolant_low=no belt_sound=yes hot_when=in_traffic"


@pytest.mark.parametrize(
    ("case", "outcome"),
    [
        (f"{FLAT} rest_volts=12.2", "worn_battery fix_it_yourself"),
        (f"{FLAT} rest_volts=11.9 belt_sound=yes charge_volts=12", "alternator call_for_repair"),
        (f"{FLAT} rest_volts=11.9 belt_sound=no", "drive_belt do_not_drive"),
        (f"{CRANKS} fuel_pressure=1", "fuel_filter call_for_repair"),
        (f"{CRANKS} fuel_pressure=3.5 compression=5", "low_compression call_for_repair"),
        (f"{HOT} fan_runs=no", "radiator_fan do_not_drive"),
        (f"{HOT} fan_runs=yes radiator_warms=no", "thermostat do_not_drive"),
        ("complaint=runs_badly running=shakes miss_follows_coil=yes", "ignition_coil garage_today"),
        ("complaint=smoke smoke_colour=white smoke_when_warm=no", "condensation carry_on"),
        ("complaint=brakes braking=pulls tyre_shortfall=0.8", "soft_tyre fix_it_yourself"),
        ("complaint=steering handling=vibrates", "wheel_balance book_a_garage"),
        ("complaint=brakes braking=soft_pedal", "None do_not_drive"),
    ],
)
def test_car(case, outcome):
    assert decide("car", case) == outcome


CLAIM = answers(
    "contract=permanent role=birth_parent children=1 salary=52000 hired=2023-03-01"
    " applied=2026-03-01 leave_starts=2026-06-01 arrival=2026-06-10"
)


@pytest.mark.parametrize(
    ("change", "claim", "payment"),
    [
        ("", "granted", 20 * 850),
        ("role=partner children=2", "granted", 8 * 850),
        ("hired=2021-06-01", "granted", 20 * 1000),
        ("hired=2021-06-02", "granted", 20 * 900),
        ("salary=104000", "granted", 20 * 1200),
        ("hired=2025-12-01 probation_passed=yes weekly_hours=20", "granted", 20 * 700),
        ("hired=2025-12-02 probation_passed=yes weekly_hours=20", "unpaid", 0),
        ("hired=2025-12-01 probation_passed=yes weekly_hours=16 earlier_months=0", "unpaid", 0),
        ("applied=2026-05-05 emergency=no", "referred", None),
        ("applied=2026-05-05 emergency=yes", "granted", 20 * 850),
        ("contract=fixed_term contract_ends=2026-10-17", "referred", None),
        ("contract=fixed_term contract_ends=2026-10-18", "granted", 20 * 850),
        ("arrival=2026-08-18", "refused", 0),
        ("arrival=2025-06-01", "refused", 0),
        ("contract=freelance applied=2026-05-05 emergency=no", "refused", 0),
    ],
)
def test_leave(change, claim, payment):
    result = load("leave").run(CLAIM | answers(change))
    assert (result["claim"], result["payment"]) == (claim, payment)


PATIENT = answers("site=blood hospital_days=1 burns=no bowel_surgery=no neutrophils=4")
ROD = "stain=negative shape=rod"
COCCUS = "stain=positive shape=coccus"


def both(a, b):
    return a + b - a * b


@pytest.mark.parametrize(
    ("case", "organism", "certainty"),
    [
        (
            f"{ROD} site=urine grows_in_air=yes ferments_lactose=yes oxidase=no",
            "e_coli",
            both(0.7 * 0.5, 0.95 * 0.7),
        ),
        (
            f"{ROD} burns=yes hospital_days=9 grows_in_air=yes ferments_lactose=no oxidase=yes",
            "pseudomonas",
            both(both(0.8, 0.4) * 0.5, 0.95 * 0.8),
        ),
        (f"{ROD} bowel_surgery=yes grows_in_air=no", "bacteroides", 0.95 * 0.8),
        (f"{COCCUS} grouping=clusters catalase=yes", "staphylococcus", both(0.665, 0.855)),
        (f"{COCCUS} grouping=clusters catalase=no", "streptococcus", 0.95 * 0.4),
        (f"{COCCUS} site=sputum grouping=pairs catalase=no", "pneumococcus", 0.95 * 0.8),
    ],
)
def test_bacteria(case, organism, certainty):
    result = load("bacteria").run(PATIENT | answers(case))
    assert result["organism"] == organism
    assert result.scores()[organism] == pytest.approx(certainty)


def test_evidence_against_an_organism_outweighs_weaker_evidence_for_it():
    case = PATIENT | answers(f"{ROD} bowel_surgery=yes grows_in_air=no")
    expected = (0.8 * 0.5 - 0.95 * 0.9) / (1 - 0.8 * 0.5)
    assert load("bacteria").run(case).scores()["e_coli"] == pytest.approx(expected)


SECURE = "managed_device=yes second_factor=yes"


@pytest.mark.parametrize(
    ("case", "suspended", "access"),
    [
        ("person=dev resource=wiki", "", "allow"),
        ("person=dev resource=source", "", "deny"),
        ("person=dev resource=source", "ben eve", "deny"),
        (f"person=ada resource=ledger {SECURE}", "", "allow"),
        (f"person=ada resource=ledger {SECURE}", "ada", "deny"),
        ("person=ada resource=ledger second_factor=no", "", "deny"),
        (f"person=cleo resource=payments {SECURE}", "", "review"),
        (f"person=eve resource=payroll {SECURE}", "", "review"),
        (f"person=ben resource=production incident=yes {SECURE}", "", "allow"),
        (f"person=ben resource=production incident=no {SECURE}", "", "deny"),
        ("person=ada resource=payroll", "", "deny"),
        ("person=ada resource=payroll", "eve", "review"),
    ],
)
def test_access(case, suspended, access):
    facts = [("suspended", person) for person in suspended.split()]
    assert decide("access", case, facts) == access


def test_access_sums_and_counts():
    result = load("access").run({}, [("suspended", "cleo")])
    exposure = {"ada": 1 + 5, "ben": 1 + 3, "cleo": 1 + 5 + 8, "dev": 1, "eve": 1 + 3 + 6 + 8}
    keyholders = {"wiki": 4, "source": 2, "ledger": 1, "payments": 0, "payroll": 1, "production": 1}
    assert dict(result.facts("exposure")) == exposure
    assert dict(result.facts("keyholders")) == keyholders


@pytest.mark.parametrize(
    ("case", "architecture"),
    [
        ("data=table examples=9999", "no_network"),
        ("data=table examples=10000 many_categories=yes", "embedding_mlp"),
        ("data=images image_task=score memory_mb=20 examples=10000", "resnet"),
        ("data=audio transcribe=no memory_mb=5", "mobile_cnn"),
        ("data=text text_task=summarise", "encoder_decoder"),
        ("data=time_series steps=200 streaming=yes", "gru"),
        ("data=events steps=8000 examples=100000", "transformer"),
        ("data=molecules", "graph_network"),
    ],
)
def test_network(case, architecture):
    assert decide("network", case) == architecture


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


def test_every_car_rule_fires(car_cases):
    kb = load("car")
    scored = kb.score(car_cases).with_row_index()
    typical = scored.group_by("fault_rule", "advice_rule").head(5)["index"]
    results = [kb.run({name: column[row] for name, column in car_cases.items()}) for row in typical]
    fired = {firing.rule for result in results for firing in result.trace().children}
    assert len(kb.rules) >= 60
    assert {rule.label for rule in kb.rules} - fired == set()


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
