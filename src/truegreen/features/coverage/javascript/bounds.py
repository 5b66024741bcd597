"""From a few counters, how often every node of a flow must have been reached, and how often it may have been.

Each column is one instance of a script. All are worked out together, since the steps are the same.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from truegreen.syntax.flow.facts import AT_MOST, DEAD, SUM, Step

Matrix = NDArray[np.float64]
Flags = NDArray[np.bool]
_SWEEPS = 2


def settle(steps: Sequence[Step], least: Matrix, most: Matrix) -> tuple[Matrix, Matrix]:
    """Counters that contradict each other were not taken over one whole run, so nothing is inferred from a lack."""
    low, high = _narrow(steps, least, most)
    if (bad := (low > high).any(axis=0)).any():
        low[:, bad], high[:, bad] = _narrow(
            steps, least[:, bad], np.full_like(least[:, bad], np.inf)
        )
    return low, high


def _narrow(steps: Sequence[Step], least: Matrix, most: Matrix) -> tuple[Matrix, Matrix]:
    # A row is its lower bounds, then its upper bounds negated and in reverse. Narrowing either is then a maximum,
    # adding two rows adds their ranges, and adding a row in reverse subtracts its range.
    width = least.shape[1]
    both = np.concatenate([least, -most[:, ::-1]], axis=1)
    both[DEAD] = 0
    rows, mirrors, lows, highs = (
        list(both),
        list(both[:, ::-1]),
        list(both[:, :width]),
        list(both[:, width:]),
    )
    spare, add, raise_to = np.empty(2 * width), np.add, np.maximum
    # Steps are in the order of the code. What did not run limits what follows it, and what ran proves what led to it.
    for is_forward in (True, False) * _SWEEPS:
        for kind, first, second, third in steps if is_forward else reversed(steps):
            if kind == SUM:
                total, one, other = rows[first], rows[second], rows[third]
                raise_to(total, add(one, other, spare), out=total)
                raise_to(one, add(total, mirrors[third], spare), out=one)
                raise_to(other, add(total, mirrors[second], spare), out=other)
            elif not is_forward:
                raise_to(
                    lows[first],
                    lows[second] if kind == AT_MOST else np.sign(lows[second]),
                    out=lows[first],
                )
            elif kind == AT_MOST:
                raise_to(highs[second], highs[first], out=highs[second])
            else:
                highs[second][np.logical_not(highs[first])] = 0
    return both[:, :width], -both[:, : width - 1 : -1]
