"""No paid call without a key or work, after saturation, or out of the reserve; and else the stated number."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from truegreen.config.guard_faults import reserved_calls
from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Breach, Case, Seen, Unaccepted, answering
from truegreen.features.guards.wire import UNDEFINED, Answer, Stub


def cases(guard: Guard) -> Iterator[Case]:
    calls, reserved = guard.calls or 0, reserved_calls(guard)
    job: dict[str, Any] = {"key": "test-key", "items": guard.good}
    job |= {"quota": guard.quota, "remaining": guard.quota} if guard.quota else {}
    provider = answering({"status": 200, **guard.reply})

    def case(name: str, change: dict[str, Any], fewest: int, most: int) -> Case:
        return Case(
            name, [[job | change, provider]], partial(_counts, fewest, most), acceptable=fewest > 0
        )

    yield case(EXAMPLE, {}, calls, calls)
    for name, key in {"no key": None, "an undefined key": UNDEFINED, "an empty key": ""}.items():
        yield case(name, {"key": key}, 0, 0)
    yield case("empty input", {"items": []}, 0, 0)
    troubles = {str(status): Answer("returns", {"status": status}) for status in guard.saturated}
    for name, trouble in {**troubles, "a timeout": Answer("times out")}.items():
        for before, when in enumerate(("the first call", "the second call")[:calls]):
            stub = Stub((*provider.answers * before, trouble))
            yield Case(
                f"{name} on {when}", [[job, stub]], partial(_stops, before, calls), may_throw=True
            )
    if guard.quota:
        yield case("quota just enough", {"remaining": reserved + calls}, calls, calls)
        yield case("quota one call short", {"remaining": reserved + calls - 1}, 0, calls - 1)
        yield case("quota at the reserve", {"remaining": reserved}, 0, 0)
        yield case("quota below the reserve", {"remaining": reserved - 1}, 0, 0)
        yield case("quota used up", {"remaining": 0}, 0, 0)


def _counts(fewest: int, most: int, steps: Sequence[Seen]) -> Breach:
    made = len(steps[0].calls)
    breach = f"{'at most ' * (fewest < most)}{_calls(most)}", _calls(made)
    return None if fewest <= made <= most else breach if made else Unaccepted(*breach)


def _stops(before: int, most: int, steps: Sequence[Seen]) -> Breach:
    """A call that was already on its way when the trouble came is no fault."""
    if late := sum(answered > before for answered in steps[0].calls):
        return "no call after that answer", f"{_calls(late)} after it"
    return (
        _counts(1, most, steps)
        if len(steps[0].calls) > before
        else (_calls(before + 1), _calls(len(steps[0].calls)))
    )


def _calls(number: int) -> str:
    return f"{number} call{'s' * (number != 1)}"
