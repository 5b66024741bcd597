import random
from collections import Counter

import pytest

from truegreen.features.shards.split import by_times
from truegreen.model import plan
from truegreen.model.plan import Action, GateEntry, Reason, Why
from truegreen.model.shards import Timing


@pytest.mark.parametrize("seed", range(30))
def test_every_test_has_an_owner_whatever_the_order_and_loads_differ_by_at_most_one_file(seed):
    dice = random.Random(seed)
    count = dice.randint(1, 8)
    tests = [
        plan.TestEntry(file=f"t{n}", action=dice.choice(list(Action)[:3]), reasons=(Reason(Why.ALL),))
        for n in range(dice.randint(1, 120))
    ]
    times = [Timing("unit", test.file, "", round(0.02 + dice.expovariate(1), 1) + 0.1) for test in tests]
    owners = by_times([GateEntry(name="unit", action=Action.RUN, tests=tests)], times, count)
    shuffled = GateEntry(name="unit", action=Action.RUN, tests=dice.sample(tests, len(tests)))
    assert by_times([shuffled], times[::-1], count) == owners
    assert owners.keys() == {("unit", test.test) for test in tests} and set(owners.values()) <= {*range(1, count + 1)}
    loads = Counter(dict.fromkeys(range(1, count + 1), 0.0))
    for test, timing in zip(tests, times, strict=True):
        loads[owners["unit", test.test]] += timing.seconds * (test.action is Action.RUN)
    assert max(loads.values()) - min(loads.values()) <= max(timing.seconds for timing in times) + 1e-6
