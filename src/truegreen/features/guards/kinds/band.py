"""An implausible value never ships: the baseline is kept, and is not itself changed."""

from collections.abc import Iterator, Sequence
from typing import Any

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Breach, Case, Seen, is_ignored
from truegreen.features.guards.kinds.numbers import implausible
from truegreen.features.guards.wire import as_received, same, show
from truegreen.model.values import Place, at, changed_at, leaves


def cases(guard: Guard) -> Iterator[Case]:
    """The example, then for each field the edges of its range and each implausible value."""
    yield _case(guard, EXAMPLE, guard.good)
    for place, (low, high) in leaves(guard.range, into_lists=False):
        field = _name(place)
        yield _case(guard, f"{field}: lower edge", changed_at(guard.good, place, low))
        yield _case(guard, f"{field}: upper edge", changed_at(guard.good, place, high))
        for name, value in implausible(at(guard.good, place), low, high).items():
            proposal = changed_at(guard.good, place, value)
            yield _case(guard, f"{field}: {name}", proposal, spoiled=place)


def _case(guard: Guard, name: str, proposal: Any, spoiled: Place | None = None) -> Case:
    baseline = as_received(guard.baseline)
    is_sound = spoiled is None

    def allowed_at(place: Place) -> list[Any]:
        if is_sound:
            return [at(proposal, place)]
        if place == spoiled:
            return [at(baseline, place)]
        # Beside a spoiled field, a guard may ship the sound ones or refuse them all.
        return [at(baseline, place), at(proposal, place)]

    def judge_result(returned: Any) -> Breach | None:
        for place, _ in leaves(guard.range, into_lists=False):
            if is_ignored(guard, place):
                continue
            allowed = allowed_at(place)
            if not any(same(at(returned, place), value) for value in allowed):
                expected = f"{_name(place)} = {' or '.join(map(show, allowed))}"
                return Breach(expected, show(returned), is_too_strict=is_sound)
        return None

    def judge(steps: Sequence[Seen]) -> Breach | None:
        [seen] = steps
        if seen.threw:
            return _changed_baseline(baseline, seen)
        return judge_result(seen.returned) or _changed_baseline(baseline, seen)

    return Case(name, [[baseline, proposal]], judge, acceptable=is_sound)


def _changed_baseline(baseline: Any, seen: Seen) -> Breach | None:
    afterwards = seen.arguments[0]
    if same(afterwards, baseline):
        return None
    return Breach("the baseline left as it was", f"a baseline changed to {show(afterwards)}")


def _name(place: Place) -> str:
    return ".".join(map(str, place))
