"""Deals tests out to shards. The answer depends on nothing but the arguments, so every machine finds the same one."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from truegreen.model.plan import Action, GateEntry
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.state.codec import digest

# A gate and one of its tests.
Item = tuple[str, TestFile]
# Even the quickest file costs its runner something, and files without times must still spread.
_LEAST_SECONDS = 0.01


def by_hash(item: Item, count: int) -> int:
    return int(digest(item), 16) % count + 1


def by_times(gates: Sequence[GateEntry], times: Sequence[Timing], count: int) -> dict[Item, int]:
    """The shard of each test that the plan lists, or of a pending gate, of each that has a time.

    What is not to run is dealt out apart, so that the split is still even on machines that must run it after all.
    So is a file that affects others, which every shard runs.
    """
    known = {(timing.gate, timing.test): timing.seconds for timing in times}
    everywhere = {(timing.gate, timing.test) for timing in times if timing.affects_others}
    pending = {gate.name for gate in gates if gate.action is Action.PENDING}
    listed = {(gate.name, test.test): test for gate in gates for test in gate.tests}
    running = [item for item, test in listed.items() if test.action is Action.RUN]
    running += (item for item in known if item[0] in pending and item[1].file)
    running = [item for item in running if item not in everywhere]
    commands = (gate.name for gate in gates if gate.action in (Action.RUN, Action.PENDING))
    head_start = sum(known.get((name, TestFile("")), 0.0) for name in commands)
    owners = _longest_first(_weights(running, known), count, head_start)
    owners |= _longest_first(_weights(listed.keys() - owners.keys(), known), count, 0.0)
    # A reused test goes where the changed module that it awaits is loaded anyway, which saves a second witness.
    loaders = {
        (item[0], listed[item].reasons[0].path): owners[item] for item in running if item in listed
    }
    for item, test in listed.items():
        if test.action is Action.REUSE and test.awaits:
            owners[item] = loaders.get((item[0], min(test.awaits)), owners[item])
    return owners


def _weights(items: Collection[Item], known: Mapping[Item, float]) -> dict[Item, float]:
    """A file without a time is taken for a usual one."""
    timed = [seconds for (_, test), seconds in known.items() if test.file]
    usual = median(timed) if timed else 1.0
    return {item: max(known.get(item, usual), _LEAST_SECONDS) for item in items}


def _longest_first(weights: Mapping[Item, float], count: int, head_start: float) -> dict[Item, int]:
    """Each item goes to the shard with the least so far. The first shard starts with `head_start`."""
    loads = sorted((head_start if index == 1 else 0.0, index) for index in range(1, count + 1))
    owners = {}
    for item in sorted(weights, key=lambda item: (-weights[item], item)):
        load, owners[item] = loads[0]
        heapq.heapreplace(loads, (load + weights[item], owners[item]))
    return owners
