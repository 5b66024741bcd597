"""Picks the tests that run only to show that a changed module still loads."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from truegreen.model.suite import TestFile


class ModuleLoad(Struct, frozen=True, order=True):
    """What must be seen before a pass is reused: that a changed module starts under the loader that it had."""

    path: str
    loader: str
    # Its imports or exports changed, so whether it links depends on other files too.
    is_rewired: bool = False
    # It asks for other modules than it did.
    has_new_requests: bool = False


def pick_witnesses(
    unproved: Mapping[TestFile, set[ModuleLoad]],
    can_show: Callable[[TestFile, ModuleLoad], bool],
    cost: Callable[[TestFile], tuple[float, ...]],
) -> dict[TestFile, ModuleLoad]:
    """Each load gets the cheapest test that can show it. Where none can, every test that waits for it runs."""
    waiting: set[ModuleLoad] = set().union(*unproved.values())
    picked = {}
    for test in sorted(unproved, key=lambda test: (cost(test), test)):
        shown = {load for load in unproved[test] & waiting if can_show(test, load)}
        if shown:
            picked[test] = min(shown)
            waiting -= shown
    for test, loads in unproved.items():
        if loads & waiting:
            picked.setdefault(test, min(loads & waiting))
    return picked
