"""Infers from a few counters how often each node of a flow must and may have been reached.

A matrix has a row for each node and a column for each instance of a script. All instances are
worked out together, since their steps are the same.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from truegreen.syntax.flow.facts import AT_MOST, DEAD, SUM, Step

Matrix = NDArray[np.float64]
Flags = NDArray[np.bool]
_SWEEPS = 2


def infer_bounds(steps: Sequence[Step], least: Matrix, most: Matrix) -> tuple[Matrix, Matrix]:
    """The lower and the upper bounds, as far as the steps narrow the given ones.

    Counters that contradict each other were not taken over one whole run. In such an instance,
    nothing is inferred from what did not run.
    """
    low, high = _narrow(steps, least, most)
    contradictory = (low > high).any(axis=0)
    if contradictory.any():
        counted = least[:, contradictory]
        unlimited = np.full_like(counted, np.inf)
        low[:, contradictory], high[:, contradictory] = _narrow(steps, counted, unlimited)
    return low, high


def _narrow(steps: Sequence[Step], least: Matrix, most: Matrix) -> tuple[Matrix, Matrix]:
    """Steps are in the order of the code, and are applied forward and backward in turn."""
    bounds = _Bounds(least, most)
    for _ in range(_SWEEPS):
        bounds.sweep_forward(steps)
        bounds.sweep_backward(steps)
    return bounds.lower(), bounds.upper()


class _Bounds:
    """Both bounds in one matrix, so that each step takes few calls of numpy.

    A row is its lower bounds, then its upper bounds negated and in reverse. Narrowing either bound
    is then a maximum, adding two rows adds their ranges, and adding a reversed row subtracts its
    range.
    """

    def __init__(self, least: Matrix, most: Matrix) -> None:
        self._width = least.shape[1]
        self._matrix = np.concatenate([least, -most[:, ::-1]], axis=1)
        self._matrix[DEAD] = 0
        # Views of the matrix. Lists are quicker to index.
        self._rows = list(self._matrix)
        self._negated_rows = list(self._matrix[:, ::-1])
        self._lows = list(self._matrix[:, : self._width])
        self._highs = list(self._matrix[:, self._width :])
        self._scratch = np.empty(2 * self._width)

    def sweep_forward(self, steps: Sequence[Step]) -> None:
        """What did not run limits what follows it."""
        highs = self._highs
        for kind, first, second, third in steps:
            if kind == SUM:
                self._apply_sum(first, second, third)
            elif kind == AT_MOST:
                np.maximum(highs[second], highs[first], out=highs[second])
            else:
                never_reached = np.logical_not(highs[first])
                highs[second][never_reached] = 0

    def sweep_backward(self, steps: Sequence[Step]) -> None:
        """What ran proves what led to it."""
        lows = self._lows
        for kind, first, second, third in reversed(steps):
            if kind == SUM:
                self._apply_sum(first, second, third)
            elif kind == AT_MOST:
                np.maximum(lows[first], lows[second], out=lows[first])
            else:
                once_if_ever = np.sign(lows[second])
                np.maximum(lows[first], once_if_ever, out=lows[first])

    def _apply_sum(self, total_node: int, one_node: int, other_node: int) -> None:
        """Narrow each of `total = one + other` by the other two."""
        total = self._rows[total_node]
        one = self._rows[one_node]
        other = self._rows[other_node]
        scratch = self._scratch
        np.maximum(total, np.add(one, other, scratch), out=total)
        np.maximum(one, np.add(total, self._negated_rows[other_node], scratch), out=one)
        np.maximum(other, np.add(total, self._negated_rows[one_node], scratch), out=other)

    def lower(self) -> Matrix:
        return self._matrix[:, : self._width]

    def upper(self) -> Matrix:
        return -self._matrix[:, : self._width - 1 : -1]
