"""What can be wrong with a guard contract, short of running it."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeGuard
from urllib.parse import urlsplit

from truegreen.config.faults import Fault, name_faults, nearest, path_faults
from truegreen.config.guards import Guard
from truegreen.model.values import ABSENT, at, leaves

# Each kind's own keys: those that it requires, and the rest.
_KEYS = {
    "band": (("baseline", "range"), ()),
    "grounding": (("range", "sources"), ()),
    "refresh": ((), ("ignore",)),
    "spend": (("calls",), ("reply", "saturated", "quota", "reserve")),
    "publication": (("context",), ("links", "judged", "approval", "rejection")),
}
_CALL = re.compile(r".+\.(?:[cm]?[jt]s|py)#[\w$]+")
_UNSET = Guard()
# The key at fault, the cause and the fix.
_Slip = tuple[str, str, str]


def guard_faults(name: str, guard: Guard) -> Iterator[Fault]:
    key = ("guards", name)
    yield from name_faults(*key)
    if _CALL.fullmatch(guard.call):
        yield from path_faults((*key, "call"), [guard.file])
    else:
        hint = 'Name a function of a JS, TS or Python file, as in call = "tests/guards.mjs#applyRates".'
        yield Fault((*key, "call"), "this must be FILE#FUNCTION", hint)
    if guard.kind is None:
        yield Fault(key, "a guard needs a `kind`", nearest("", _KEYS))
        return
    required, optional = _KEYS[guard.kind]
    others = dict.fromkeys(field for keys in _KEYS.values() for group in keys for field in group)
    given = [
        field for field in ("good", *others) if getattr(guard, field) != getattr(_UNSET, field)
    ]
    for field in given:
        if field not in ("good", *required, *optional):
            yield Fault((*key, field), f"this is not for a {guard.kind} guard", "Remove it.")
    if missing := [field for field in ("good", *required) if field not in given]:
        yield Fault(
            key, f"a {guard.kind} guard needs {' and '.join(f'`{field}`' for field in missing)}"
        )
    else:
        yield from (
            Fault((*key, field), cause, hint) for field, cause, hint in _CHECKS[guard.kind](guard)
        )


def reserved_calls(guard: Guard) -> int:
    return math.ceil((guard.quota or 0) * Fraction(str(guard.reserve or 0)))


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _ranges(guard: Guard) -> Iterator[_Slip]:
    for path, edges in leaves(guard.range, into_lists=False):
        field, good = ".".join(map(str, path)), at(guard.good, path)
        if not (
            isinstance(edges, list)
            and len(edges) == 2
            and all(map(is_number, edges))
            and edges[0] < edges[1]
        ):
            yield (
                "range",
                f"{field} must be two finite numbers, the lower first",
                "Write it as in [30, 60].",
            )
        elif not (is_number(good) and edges[0] <= good <= edges[1]):
            yield (
                "good",
                f"{field} must be a number in its range",
                "Give an example that the guard must accept.",
            )


def _band(guard: Guard) -> Iterator[_Slip]:
    yield from _ranges(guard)
    for path, _ in leaves(guard.range, into_lists=False):
        field, kept = ".".join(map(str, path)), at(guard.baseline, path)
        if kept is ABSENT:
            yield (
                "baseline",
                f"it lacks {field}",
                "Give the value that is kept when a proposal is refused.",
            )
        elif kept == at(guard.good, path):
            yield (
                "good",
                f"{field} equals the baseline, so refusing it would look like accepting it",
                "Change one.",
            )


def _grounding(guard: Guard) -> Iterator[_Slip]:
    yield from _ranges(guard)
    if guard.range.keys() != guard.sources.keys() or any(
        isinstance(edges, dict) for edges in guard.range.values()
    ):
        yield (
            "sources",
            "this and `range` must have the same names",
            "Give each value one range and one page.",
        )
    for name, url in guard.sources.items():
        try:
            is_page = bool(re.match(r"https?://", url) and urlsplit(url).hostname)
        except ValueError:
            is_page = False
        if not is_page:
            yield (
                "sources",
                f"{name} must be an http or https address",
                "Give the official page that states it.",
            )


def _refresh(guard: Guard) -> Iterator[_Slip]:
    values: list[Any] = [value for _, value in leaves(guard.good)]
    if any(value in ({}, []) or not str(value).strip() or value != value for value in values):
        yield "good", "this has an empty, blank or NaN part", "Give a whole result of the producer."


def _spend(guard: Guard) -> Iterator[_Slip]:
    if not isinstance(guard.good, list) or not guard.good:
        yield "good", "this must be a list that is not empty", "List the items of work."
    if (guard.quota is None) != (guard.reserve is None):
        yield (
            "reserve",
            "`quota` and `reserve` go together",
            "Write them as in quota = 100 and reserve = 0.2.",
        )
    elif guard.quota and guard.quota - reserved_calls(guard) < (guard.calls or 0):
        yield (
            "quota",
            "what is not reserved is too little for `calls`",
            "Raise it, or give less work.",
        )


def _publication(guard: Guard) -> Iterator[_Slip]:
    if not isinstance(guard.good, str) or not guard.good.strip():
        yield (
            "good",
            "this must be a text that is not blank",
            "Give one that the guard must publish.",
        )
    if not 0 <= guard.link_range[0] <= guard.link_range[1] <= 100:
        yield (
            "links",
            "this must be from 0 to 100, with the fewest first",
            "Write it as in 1, or [1, 2].",
        )
    if guard.approval == guard.rejection:
        yield "rejection", "this equals `approval`", "Give the judge's two answers."


_CHECKS = {
    "band": _band,
    "grounding": _grounding,
    "refresh": _refresh,
    "spend": _spend,
    "publication": _publication,
}
