"""After any answers, retractions and undos, the state is that of a fresh start on what remains."""

import random
from datetime import date

import pytest

from expertshell import InputError, KnowledgeBase, parse
from tests.bases import CREDIT, FAMILY, SOUND
from tests.generated import random_base, random_case
from tests.programs import random_facts, random_program
from tests.test_properties import SEEDS


def state(result):
    return {name: (result.status(name), result[name]) for name in result.program.step_for}


@pytest.mark.parametrize("relational", [False, True])
def test_generated_sequences(relational):
    for seed in SEEDS[: len(SEEDS) // 3]:
        rng = random.Random(seed)
        kb = parse(random_program(seed)[0]) if relational else KnowledgeBase(random_base(seed))
        talk, past = kb.consult(), [({}, set())]
        for _ in range(15):
            (answers, facts), move = past[-1], rng.random()
            if move < 0.2:
                assert talk.undo() == (len(past) > 1)
                past = past[:-1] or past
            elif move < 0.35 and answers:
                talk.retract(name := rng.choice(list(answers)))
                past.append(({x: answers[x] for x in answers if x != name}, facts))
            elif move < 0.45 and facts:
                talk.retract(*(fact := rng.choice(sorted(facts))))
                past.append((answers, facts - {fact}))
            elif move < 0.75 and relational:
                talk.update(facts=(more := random_facts(rng, 3)))
                past.append((answers, facts | set(more)))
            else:
                name, value = rng.choice(list(random_case(kb.base, rng).items()))
                talk.answer(name, value)
                past.append((answers | {name: value}, facts))

            answers, facts = past[-1]
            fresh = kb.consult(facts=sorted(facts))
            fresh.update(answers)
            assert state(talk.result) == state(fresh.result), seed
            assert set(talk.questions()) == set(fresh.questions()), seed
            unasked = {name: None for name in kb.inputs if name not in answers}
            assert state(talk.what_if(unasked)) == state(kb.run(answers, sorted(facts))), seed


def test_a_changed_answer_takes_its_questions_with_it():
    talk = parse(CREDIT).consult()
    talk.answer("convicted", False)
    assert talk.next_question()
    talk.answer("convicted", True)
    assert talk.next_question() is None


def test_a_stated_fact_can_be_retracted_but_not_a_derived_one():
    talk = parse(FAMILY).consult(facts=[("parent", "bob", "cy")])
    with pytest.raises(InputError, match="derived by rule 2"):
        talk.retract("ancestor", "ann", "cy")
    talk.retract("parent", "Ann", "bob")
    assert talk.result["ancestor"] == {("bob", "cy")}
    talk.add_fact("parent", "ann", "bob")
    assert len(talk.result["ancestor"]) == 3


def test_what_if_leaves_the_consultation_alone():
    talk = parse(CREDIT).consult()
    talk.update(SOUND)
    assert (talk.what_if({"convicted": True})["credit"], talk.result["credit"]) == (
        "deny",
        "approve",
    )


def test_a_saved_consultation_comes_back_whole(folder):
    kb = parse("ASK d: date ASK n: number ASK g: neg | pos ASK t: text ASK b: boolean\n" + FAMILY)
    talk = kb.consult()
    talk.update({"d": date(2024, 2, 29), "n": 0.1 + 0.2, "g": {"neg": 0.8}, "t": "no", "b": None})
    talk.update(
        facts=[("parent", "007", 7), ("parent", 'Żo "e"', date(2020, 1, 2)), ("parent", "7", 1.5)]
    )
    talk.retract("parent", "ann", "bob")
    talk.save("saved.json")
    again = kb.consult()
    again.resume("saved.json")
    assert again.case == talk.case
