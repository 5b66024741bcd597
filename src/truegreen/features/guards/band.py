"""An implausible value never ships: the baseline is kept, and the baseline itself is not changed."""

from collections.abc import Iterator, Sequence
from typing import Any

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Breach, Case, Seen, Unaccepted, prefixed
from truegreen.features.guards.numbers import implausible
from truegreen.features.guards.wire import decode, encode, same, show
from truegreen.model.values import Place, at, changed_at, leaves


def cases(guard: Guard) -> Iterator[Case]:
    yield _case(guard, EXAMPLE, guard.good, None)
    for place, (low, high) in leaves(guard.range, into_lists=False):
        field = _name(place)
        for name, edge in (("lower edge", low), ("upper edge", high)):
            yield _case(guard, f"{field}: {name}", changed_at(guard.good, place, edge), None)
        for name, value in prefixed(field, implausible(at(guard.good, place), low, high)):
            yield _case(guard, name, changed_at(guard.good, place, value), place)


def _case(guard: Guard, name: str, proposal: Any, spoiled: Place | None) -> Case:
    """Beside a spoiled field, a guard may ship the sound ones or refuse them all."""
    baseline = decode(encode(guard.baseline))

    def judge(steps: Sequence[Seen]) -> Breach:
        [seen] = steps
        for place, _ in () if seen.threw else leaves(guard.range, into_lists=False):
            kept, proposed = at(baseline, place), at(proposal, place)
            allowed = (
                [proposed] if spoiled is None else [kept] if place == spoiled else [kept, proposed]
            )
            if not any(same(at(seen.returned, place), value) for value in allowed):
                breach = f"{_name(place)} = {' or '.join(map(show, allowed))}", show(seen.returned)
                return breach if spoiled else Unaccepted(*breach)
        if not same(seen.arguments[0], baseline):
            return "the baseline left as it was", f"a baseline changed to {show(seen.arguments[0])}"
        return None

    return Case(name, [[baseline, proposal]], judge, acceptable=spoiled is None)


def _name(place: Place) -> str:
    return ".".join(map(str, place))
