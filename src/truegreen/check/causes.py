"""Finds the one or two causes behind most of a big run. It is for display, and decides nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from msgspec import Struct

from truegreen.check.remedies import Topic, advice_on, topic_of
from truegreen.check.turns import Turns
from truegreen.model.plan import Action, Cause, GateEntry, Why
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile

# A run is big from this many seconds of work, or where times are unknown, this many parts.
_BIG_SECONDS = 10.0
_BIG_COUNT = 20
# A second cause that explains less than this is not worth the user's attention.
_LEAST_SECOND_SHARE = 0.1
# As in a `Timing`, a command has no file.
_COMMAND = TestFile("", "")


class Work(Struct, frozen=True, kw_only=True):
    """A test file or a command that runs."""

    gate: str
    is_command: bool = False
    topic: Topic
    # The path that its reason names.
    path: str | None = None
    # Its last time, or if it is not `is_timed`, a guess.
    seconds: float = 0.0
    is_timed: bool = False


def causes_of(gates: Sequence[GateEntry], turns: Turns, times: Sequence[Timing]) -> list[Cause]:
    """The largest causes of what these gates run. There are none unless that is much."""
    work = []
    for gate in gates:
        turn = turns.taken.get(gate.name)
        if turn is None or turn.plan.blockers:
            continue
        seconds = {timing.test: timing.seconds for timing in times if timing.gate == gate.name}
        if not gate.tests and gate.action is Action.RUN:
            reason = gate.reasons[0]
            topic = topic_of(reason, None, turn.inputs)
            work.append(_work(gate.name, _COMMAND, topic, reason.path, seconds, 0.0))
        usual = _usual_seconds(seconds)
        for test in gate.tests:
            if test.action is Action.RUN:
                reason = test.reasons[0]
                topic = topic_of(reason, test.file, turn.inputs)
                work.append(_work(gate.name, test.test, topic, reason.path, seconds, usual))
    return largest_causes(work)


def largest_causes(work: Sequence[Work]) -> list[Cause]:
    """Group the work by topic, and describe the one or two heaviest groups of a big run."""
    by_count = _is_mostly_untimed(work)
    if not by_count and _weight(work, by_count=False) < _BIG_SECONDS:
        return []
    if len(work) < _BIG_COUNT and all(part.topic.kind is Why.NO_BASE for part in work):
        return []  # The first run of a small project needs no explaining.

    groups: dict[Topic, list[Work]] = {}
    for part in work:
        groups.setdefault(part.topic, []).append(part)
    ranked = sorted(groups.values(), key=lambda group: -_weight(group, by_count=by_count))
    causes = [_cause(group, work, by_count=by_count) for group in ranked[:2]]
    if causes[-1].share < _LEAST_SECOND_SHARE:
        return causes[:1]
    return causes


def _work(
    gate: str,
    test: TestFile,
    topic: Topic,
    path: str | None,
    seconds: Mapping[TestFile, float],
    guess: float,
) -> Work:
    return Work(
        gate=gate,
        is_command=test == _COMMAND,
        topic=topic,
        path=path,
        seconds=seconds.get(test, guess),
        is_timed=test in seconds,
    )


def _usual_seconds(seconds: Mapping[TestFile, float]) -> float:
    """The guess for a file that has never run: what the gate's median file takes."""
    of_files = [taken for test, taken in seconds.items() if test != _COMMAND]
    return median(of_files or [0.0])


def _is_mostly_untimed(work: Sequence[Work]) -> bool:
    untimed = _untimed(work)
    return untimed >= _BIG_COUNT and untimed > len(work) / 2


def _untimed(work: Iterable[Work]) -> int:
    return sum(not part.is_timed for part in work)


def _weight(work: Sequence[Work], *, by_count: bool) -> float:
    if by_count:
        return len(work)
    return sum(part.seconds for part in work)


def _cause(group: Sequence[Work], work: Sequence[Work], *, by_count: bool) -> Cause:
    topic = group[0].topic
    gates = tuple(dict.fromkeys(part.gate for part in group))
    paths = _heaviest_paths(group, by_count=by_count)
    advice = advice_on(topic, gates, paths)
    commands = sum(part.is_command for part in group)
    weight = _weight(group, by_count=by_count)
    seconds = None
    if not by_count:
        seconds = round(weight, 3)
    return Cause(
        kind=topic.kind,
        paths=paths,
        gates=gates,
        files=len(group) - commands,
        commands=commands,
        share=round(weight / _weight(work, by_count=by_count), 3),
        seconds=seconds,
        untimed=_untimed(work),
        message=advice.message,
        hint=advice.hint,
    )


def _heaviest_paths(group: Sequence[Work], *, by_count: bool) -> tuple[str, ...]:
    counts = Counter(part.path for part in group if part.path)
    if by_count:
        return tuple(path for path, _ in counts.most_common())
    seconds = dict.fromkeys(counts, 0.0)
    for part in group:
        if part.path:
            seconds[part.path] += part.seconds
    return tuple(sorted(seconds, key=lambda path: -seconds[path]))
