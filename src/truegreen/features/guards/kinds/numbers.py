"""Values that a range must refuse."""

import math
from typing import Any

from truegreen.features.guards.wire import UNDEFINED
from truegreen.model.values import ABSENT


def implausible(good: float, low: float, high: float) -> dict[str, Any]:
    """By name, numbers outside the range, and things that a careless guard takes for numbers."""
    # The step outside an edge is small, yet survives a guard that rounds to a few places first.
    places = 3 - math.floor(math.log10(high - low))
    step = 10.0**-places
    numbers = {
        "just below": min(round(low - step, places + 6), math.nextafter(low, -math.inf)),
        "just above": max(round(high + step, places + 6), math.nextafter(high, math.inf)),
        "a whole number below": math.ceil(low) - 1,
        "a whole number above": math.floor(high) + 1,
        "zero": 0,
        "sign flipped": -good,
        "times 1000": good * 1000,
        "divided by 1000": good / 1000,
    }
    outside = {name: number for name, number in numbers.items() if not low <= number <= high}
    return {
        **outside,
        "NaN": math.nan,
        "infinity": math.inf,
        "minus infinity": -math.inf,
        "null": None,
        "undefined": UNDEFINED,
        "missing": ABSENT,
        "numeric string": str(good),
        "empty string": "",
        "true": True,
        "false": False,
        "list": [good],
        "table": {"value": good},
    }
