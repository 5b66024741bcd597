"""No paid call is made without a key or work, after saturation, or out of the reserve.

Otherwise exactly the stated number of calls is made.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from truegreen.config.guard_faults import reserved_calls
from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Breach, Case, Seen, stub_returning
from truegreen.features.guards.wire import UNDEFINED, Answer, Stub


def cases(guard: Guard) -> Iterator[Case]:
    """The example, then jobs that must cost nothing, a provider in trouble, and a low quota."""
    calls = guard.calls or 0
    job: dict[str, Any] = {"key": "test-key", "items": guard.good}
    if guard.quota:
        job["quota"] = guard.quota
        job["remaining"] = guard.quota
    provider = stub_returning({"status": 200, **guard.reply})

    def case(name: str, change: dict[str, Any], fewest: int = 0, most: int = 0) -> Case:
        judge = partial(_makes_calls, fewest, most)
        return Case(name, [[job | change, provider]], judge, acceptable=fewest > 0)

    yield case(EXAMPLE, {}, fewest=calls, most=calls)
    yield case("no key", {"key": None})
    yield case("an undefined key", {"key": UNDEFINED})
    yield case("an empty key", {"key": ""})
    yield case("empty input", {"items": []})
    yield from _provider_in_trouble(guard, job, provider, calls)
    if guard.quota:
        reserve = reserved_calls(guard)
        yield case("quota just enough", {"remaining": reserve + calls}, fewest=calls, most=calls)
        yield case("quota one call short", {"remaining": reserve + calls - 1}, most=calls - 1)
        yield case("quota at the reserve", {"remaining": reserve})
        yield case("quota below the reserve", {"remaining": reserve - 1})
        yield case("quota used up", {"remaining": 0})


def _provider_in_trouble(
    guard: Guard, job: dict[str, Any], provider: Stub, calls: int
) -> Iterator[Case]:
    troubles = {str(status): Answer("returns", {"status": status}) for status in guard.saturated}
    troubles["a timeout"] = Answer("times out")
    moments = ("the first call", "the second call")[:calls]
    for name, trouble in troubles.items():
        for good_answers, moment in enumerate(moments):
            stub = Stub((*provider.answers * good_answers, trouble))
            judge = partial(_stops, good_answers, calls)
            yield Case(f"{name} on {moment}", [[job, stub]], judge, may_throw=True)


def _makes_calls(fewest: int, most: int, steps: Sequence[Seen]) -> Breach | None:
    made = len(steps[0].calls)
    if fewest <= made <= most:
        return None
    expected = _calls(most)
    if fewest < most:
        expected = f"at most {expected}"
    return Breach(expected, _calls(made), is_too_strict=made == 0)


def _stops(good_answers: int, most: int, steps: Sequence[Seen]) -> Breach | None:
    """A call that was already on its way when the trouble came is no fault."""
    calls = steps[0].calls
    if late := sum(answered > good_answers for answered in calls):
        return Breach("no call after that answer", f"{_calls(late)} after it")
    if len(calls) <= good_answers:  # It never met the trouble.
        return Breach(_calls(good_answers + 1), _calls(len(calls)))
    return _makes_calls(1, most, steps)


def _calls(number: int) -> str:
    if number == 1:
        return "1 call"
    return f"{number} calls"
