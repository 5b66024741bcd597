"""Picks the tests that run only to show that a changed module still loads."""

from collections.abc import Callable, Mapping

from truegreen.model.suite import TestFile


def pick_witnesses(
    unproved: Mapping[TestFile, set[str]], cost: Callable[[TestFile, set[str]], tuple[float, ...]]
) -> dict[TestFile, str]:
    """`unproved` gives the changed modules that each reusable test loads. Each module gets its cheapest test."""
    waiting = set().union(*unproved.values())
    picked = {}
    for test in sorted(unproved, key=lambda test: (cost(test, unproved[test]), test)):
        if covered := unproved[test] & waiting:
            picked[test] = min(covered)
            waiting -= covered
    return picked
