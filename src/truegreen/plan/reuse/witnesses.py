"""Picks the witnesses: tests that run only to show that a changed module still loads.

A syntax error can hide in a function that never ran, so a pass that holds does not show this.
"""

from collections.abc import Callable, Mapping

from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad


def pick_witnesses(
    unproved: Mapping[TestFile, set[ModuleLoad]],
    can_show: Callable[[TestFile, ModuleLoad], bool],
    cost: Callable[[TestFile], tuple[float, ...]],
) -> dict[TestFile, ModuleLoad]:
    """The tests to run, each with one of the loads that it runs for.

    `unproved` gives the loads that each reused pass waits for. Each load gets the cheapest test
    that can show it. Where none can, every test that waits for it runs.
    """
    waiting: set[ModuleLoad] = set().union(*unproved.values())
    witnesses = {}
    for test in sorted(unproved, key=lambda test: (cost(test), test)):
        shown = {load for load in unproved[test] & waiting if can_show(test, load)}
        if shown:
            witnesses[test] = min(shown)
            waiting -= shown

    for test, loads in unproved.items():
        without_witness = loads & waiting
        if without_witness:
            witnesses.setdefault(test, min(without_witness))
    return witnesses
