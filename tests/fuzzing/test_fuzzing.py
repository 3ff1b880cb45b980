from itertools import islice

import pytest

from tests.fuzzing.mutation import Fault, attempt, mutants, targets

TARGETS = targets()


@pytest.mark.parametrize("name", TARGETS)
def test_a_damaged_input_is_read_or_refused(name):
    target = TARGETS[name]
    assert all(attempt(target, sample) is True for sample in target.samples())
    outcomes = [attempt(target, data) for data in islice(mutants(target, 0), 120)]
    assert [x for x in outcomes if isinstance(x, Fault)] == []
    assert set(outcomes) == {True, False}
