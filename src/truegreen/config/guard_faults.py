"""What can be wrong with a guard contract, short of running it."""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import TypeGuard
from urllib.parse import urlsplit

from msgspec import Struct

from truegreen.config.faults import Fault, Key, name_faults, nearest, path_faults
from truegreen.config.guards import FieldWaiver, Guard
from truegreen.model.values import ABSENT, at, leaves

_CALL = re.compile(r".+\.(?:[cm]?[jt]s|py)#[\w$]+")
_UNSET = Guard()


class _Kind(Struct, frozen=True):
    """The keys that belong to one kind of guard, and the check of their values."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    # The keys of its faults start at the guard's table.
    faults: Callable[[Guard], Iterator[Fault]]


def guard_faults(name: str, guard: Guard) -> Iterator[Fault]:
    """Check that a guard has the keys of its kind, with values from which cases can be made."""
    key = ("guards", name)
    yield from name_faults(*key)
    yield from _call_faults((*key, "call"), guard)
    if guard.kind is None:
        yield Fault(key, "a guard needs a `kind`", nearest("", _KINDS))
        return
    kind = _KINDS[guard.kind]
    required = ("good", *kind.required)
    given = _given_keys(guard)
    for field in given:
        if field not in (*required, *kind.optional):
            yield Fault((*key, field), f"this is not for a {guard.kind} guard", "Remove it.")
    has_fields = guard.kind in ("band", "refresh")
    if not has_fields and any(isinstance(why, FieldWaiver) for why in guard.waive.values()):
        cause = f"a {guard.kind} guard gives no fields that a waiver could name"
        yield Fault((*key, "waive"), cause, 'Write it as "case" = "reason".')
    missing = [f"`{field}`" for field in required if field not in given]
    if missing:
        yield Fault(key, f"a {guard.kind} guard needs {' and '.join(missing)}")
        return
    for fault in kind.faults(guard):
        yield Fault((*key, *fault.key), fault.cause, fault.hint)


def reserved_calls(guard: Guard) -> int:
    """How many calls of its quota a spend guard must keep back."""
    share = Decimal(str(guard.reserve or 0))
    return math.ceil((guard.quota or 0) * share)


def is_number(value: object) -> TypeGuard[float]:
    """Whether it is a finite number that leaves room to calculate with, and no boolean."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return abs(value) < 1e300


def _call_faults(key: Key, guard: Guard) -> Iterator[Fault]:
    if _CALL.fullmatch(guard.call):
        yield from path_faults(key, [guard.file])
        return
    hint = 'Name a function of a JS, TS or Python file, as in call = "tests/guards.mjs#applyRates".'
    yield Fault(key, "this must be FILE#FUNCTION", hint)


def _given_keys(guard: Guard) -> list[str]:
    """`good` and the keys of any kind, where the guard sets them."""
    fields = ["good"]
    for kind in _KINDS.values():
        fields.extend(kind.required + kind.optional)
    unique = dict.fromkeys(fields)
    return [field for field in unique if getattr(guard, field) != getattr(_UNSET, field)]


def _range_faults(guard: Guard) -> Iterator[Fault]:
    for path, edges in leaves(guard.range, into_lists=False):
        field = ".".join(map(str, path))
        good = at(guard.good, path)
        if not _is_range(edges):
            cause = f"{field} must be two finite numbers, the lower first"
            yield Fault(("range",), cause, "Write it as in [30, 60].")
        elif not is_number(good) or not edges[0] <= good <= edges[1]:
            cause = f"{field} must be a number in its range"
            yield Fault(("good",), cause, "Give an example that the guard must accept.")


def _is_range(edges: object) -> TypeGuard[list[float]]:
    match edges:
        case [low, high] if is_number(low) and is_number(high):
            return low < high
    return False


def _band_faults(guard: Guard) -> Iterator[Fault]:
    yield from _range_faults(guard)
    for path, _ in leaves(guard.range, into_lists=False):
        field = ".".join(map(str, path))
        kept = at(guard.baseline, path)
        if kept is ABSENT:
            hint = "Give the value that is kept when a proposal is refused."
            yield Fault(("baseline",), f"it lacks {field}", hint)
        elif kept == at(guard.good, path):
            cause = f"{field} equals the baseline, so refusing it would look like accepting it"
            yield Fault(("good",), cause, "Change one.")


def _grounding_faults(guard: Guard) -> Iterator[Fault]:
    yield from _range_faults(guard)
    is_nested = any(isinstance(edges, dict) for edges in guard.range.values())
    if is_nested or guard.range.keys() != guard.sources.keys():
        cause = "this and `range` must have the same names"
        yield Fault(("sources",), cause, "Give each value one range and one page.")
    for name, url in guard.sources.items():
        if not _is_web_page(url):
            cause = f"{name} must be an http or https address"
            yield Fault(("sources",), cause, "Give the official page that states it.")


def _is_web_page(url: str) -> bool:
    if not url.startswith(("http://", "https://")):
        return False
    try:
        return bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _refresh_faults(guard: Guard) -> Iterator[Fault]:
    if any(_is_hollow(value) for _, value in leaves(guard.good)):
        cause = "this has an empty, blank or NaN part"
        yield Fault(("good",), cause, "Give a whole result of the producer.")


def _is_hollow(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value in ({}, []) or not str(value).strip()


def _spend_faults(guard: Guard) -> Iterator[Fault]:
    if not isinstance(guard.good, list) or not guard.good:
        yield Fault(("good",), "this must be a list that is not empty", "List the items of work.")
    if (guard.quota is None) != (guard.reserve is None):
        hint = "Write them as in quota = 100 and reserve = 0.2."
        yield Fault(("reserve",), "`quota` and `reserve` go together", hint)
    elif guard.quota and guard.quota - reserved_calls(guard) < (guard.calls or 0):
        cause = "what is not reserved is too little for `calls`"
        yield Fault(("quota",), cause, "Raise it, or give less work.")


def _publication_faults(guard: Guard) -> Iterator[Fault]:
    if not isinstance(guard.good, str) or not guard.good.strip():
        cause = "this must be a text that is not blank"
        yield Fault(("good",), cause, "Give one that the guard must publish.")
    fewest, most = guard.link_range
    if not 0 <= fewest <= most <= 100:
        cause = "this must be from 0 to 100, with the fewest first"
        yield Fault(("links",), cause, "Write it as in 1, or [1, 2].")
    if guard.approval == guard.rejection:
        yield Fault(("rejection",), "this equals `approval`", "Give the judge's two answers.")


_KINDS = {
    "band": _Kind(("baseline", "range"), (), _band_faults),
    "grounding": _Kind(("range", "sources"), (), _grounding_faults),
    "refresh": _Kind((), ("ignore",), _refresh_faults),
    "spend": _Kind(("calls",), ("reply", "saturated", "quota", "reserve"), _spend_faults),
    "publication": _Kind(
        ("context",), ("links", "language", "judged", "approval", "rejection"), _publication_faults
    ),
}
