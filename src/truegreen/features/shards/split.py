"""Deals test files out to shards, which are numbered from 1.

The answer depends on nothing but the arguments, so every machine finds the same one.
"""

import heapq
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from truegreen.model.plan import Action, GateEntry, TestEntry
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.state.codec import digest

# A gate's name and one of its files.
Item = tuple[str, TestFile]
# Even the quickest file costs its runner something, and files without times must still spread.
_LEAST_SECONDS = 0.01


def by_hash(item: Item, count: int) -> int:
    """The shard of a file that no saved plan has dealt out."""
    return int(digest(item), 16) % count + 1


def by_times(gates: Sequence[GateEntry], times: Sequence[Timing], count: int) -> dict[Item, int]:
    """The shard of each file that the gates list, and of each timed file of a pending gate.

    What is not to run is dealt out apart, so that the split is still even on machines that must run
    it after all. So is a file that affects others, which every shard runs.
    """
    listed = {}
    for gate in gates:
        for entry in gate.tests:
            listed[gate.name, entry.test] = entry
    seconds = {(timing.gate, timing.test): timing.seconds for timing in times if timing.file}
    running = _running(gates, listed, times)

    owners = _longest_first(_weights(running, seconds), count, _command_seconds(gates, times))
    others = listed.keys() - owners.keys()
    owners.update(_longest_first(_weights(others, seconds), count, 0.0))
    owners.update(_beside_their_loaders(listed, running, owners))
    return owners


def _running(
    gates: Sequence[GateEntry], listed: Mapping[Item, TestEntry], times: Sequence[Timing]
) -> list[Item]:
    """The files that are expected to run, each on one shard."""
    pending = {gate.name for gate in gates if gate.action is Action.PENDING}
    items = [item for item, entry in listed.items() if entry.action is Action.RUN]
    everywhere = set()
    for timing in times:
        if timing.file and timing.gate in pending:
            items.append((timing.gate, timing.test))
        if timing.affects_others:
            everywhere.add((timing.gate, timing.test))
    return [item for item in items if item not in everywhere]


def _command_seconds(gates: Sequence[GateEntry], times: Sequence[Timing]) -> float:
    """How long the commands will take, all of which the first shard runs."""
    seconds = {timing.gate: timing.seconds for timing in times if not timing.file}
    working = [gate for gate in gates if gate.action in (Action.RUN, Action.PENDING)]
    return sum(seconds.get(gate.name, 0.0) for gate in working)


def _weights(items: Collection[Item], seconds: Mapping[Item, float]) -> dict[Item, float]:
    """A file without a time is taken for a usual one."""
    usual = 1.0
    if seconds:
        usual = median(seconds.values())
    return {item: max(seconds.get(item, usual), _LEAST_SECONDS) for item in items}


def _longest_first(weights: Mapping[Item, float], count: int, head_start: float) -> dict[Item, int]:
    """Each item goes to the shard with the least so far. The first begins with `head_start`."""
    loads = [(0.0, shard) for shard in range(2, count + 1)]
    heapq.heappush(loads, (head_start, 1))
    owners = {}
    for item in sorted(weights, key=lambda item: (-weights[item], item)):
        load, shard = loads[0]
        owners[item] = shard
        heapq.heapreplace(loads, (load + weights[item], shard))
    return owners


def _beside_their_loaders(
    listed: Mapping[Item, TestEntry], running: Sequence[Item], owners: Mapping[Item, int]
) -> dict[Item, int]:
    """A reused file goes where the module that it awaits is loaded anyway, saving a witness."""
    loaded_on = {}
    for gate, test in running:
        if entry := listed.get((gate, test)):
            loaded_on[gate, entry.reasons[0].path] = owners[gate, test]
    moved = {}
    for (gate, test), entry in listed.items():
        if entry.action is not Action.REUSE or not entry.awaits:
            continue
        if shard := loaded_on.get((gate, min(entry.awaits))):
            moved[gate, test] = shard
    return moved
