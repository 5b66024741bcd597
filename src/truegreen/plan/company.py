"""Keeps together the test files of a gate that can affect each other, from round to round.

`plan.sharing` works out which files reach which. This applies that to a plan.
"""

from collections.abc import Callable, Collection, Iterable, Mapping

from truegreen.model.gate import Basis, GatePlan, TestDecision
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.plan.sharing import Sharing

# A file that is left out on one of these is still this check's to answer for.
_OWN_BASES = (Basis.OBSERVED, Basis.NAMED_BASE)


class Company:
    """Who must run with whom, given what each file is known to use and to leave behind.

    `is_tracked` tells the files and folders of the tree from new ones.
    """

    def __init__(
        self, plan: GatePlan, usages: Mapping[TestFile, Usage], is_tracked: Callable[[str], bool]
    ) -> None:
        self._plan = plan
        self._usages = usages
        self._own = [decision for decision in plan.tests if _is_own(decision)]
        self._sharing = Sharing([decision.test for decision in self._own], usages, is_tracked)

    def also_needed(
        self, *, shares_process: bool, lost_module: Callable[[], bool]
    ) -> dict[TestFile, Reason]:
        """The files that the plan leaves out, and that must run after all.

        `lost_module` tells whether the change removes a module. A test file that is gone reaches no
        other in the graph, although one may have leaned on it.
        """
        running = [decision.test for decision in self._own if decision.runs]
        left_out = [decision.test for decision in self._own if not decision.runs]
        needed = self._sharing.unmet(left_out)
        if shares_process and (running or needed or lost_module()):
            # A file whose usage is unknown may leave anything behind, and may lean on any other.
            for test in left_out:
                if test not in self._usages:
                    needed[test] = Reason(Why.SHARES_PROCESS)
        return needed | self._sharing.companions([*running, *needed])

    def needed_next(self, witnesses: Mapping[TestFile, Reason]) -> dict[TestFile, Reason]:
        """The next round: these witnesses, whoever has yet to meet what reaches it, and company."""
        needed = self._sharing.unmet(decision.test for decision in self._own)
        needed.update(witnesses)
        return needed | self._sharing.companions(needed)

    def unmet(self, tests: Iterable[TestFile]) -> dict[TestFile, Reason]:
        """Those of these files whose usages were not made with all that now reach them."""
        own = {decision.test for decision in self._own}
        return self._sharing.unmet(test for test in tests if test in own)

    def everyone(self) -> list[TestFile]:
        """The files that this check answers for, and those that a saved plan has it reuse."""
        tests = []
        for decision in self._plan.tests:
            if _is_own(decision) or decision.action is Action.REUSE:
                tests.append(decision.test)
        return tests

    def order_matters(self, chosen: Collection[TestFile]) -> bool:
        """Whether any file reaches one of these. That is likely enough where no usage is known."""
        if not self._usages:
            return True
        # Another file's latest pass may be from a tree on which it left something else.
        if any(self._usages[test].follows for test in chosen if test in self._usages):
            return True
        own = (decision.test for decision in self._own)
        return any(self._sharing.reaching(test) for test in own if test in chosen)

    def credited(self, ran: Collection[TestFile]) -> dict[TestFile, Usage]:
        """The usages of a round that ran in the runner's order, with what each owes to others."""
        return self._sharing.credited(ran)


def unknown_influences(plan: GatePlan, usages: Collection[TestFile]) -> dict[TestFile, Reason]:
    """The files that are known to affect others, but not whom. They run whenever any file does."""
    running = plan.running
    if not running:
        return {}
    needed = {}
    for decision in plan.tests:
        is_left_out = not decision.runs and decision.basis is not Basis.FILTER
        if is_left_out and decision.affects_others and decision.test not in usages:
            needed[decision.test] = Reason(Why.PRECEDES, running[0].test.file)
    return needed


def _is_own(decision: TestDecision) -> bool:
    """A quarantined file runs apart from the rest, so it is nobody's company."""
    return not decision.quarantined and decision.basis in _OWN_BASES
