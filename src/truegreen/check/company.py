"""Keeps together the test files of a gate that can affect each other, in the plan and from round to round."""

from collections.abc import Collection, Mapping, Sequence

from truegreen.check.recall import Recall
from truegreen.check.subject import Subject
from truegreen.model.plan import Action, Reason, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.plan.sharing import Sharing

# The user, a saved plan or another shard answers for these.
_NOT_OURS = (Why.FILTERED, Why.STAGE, Why.ELSEWHERE, Why.PLANNED)


class Company:
    """`fresh` holds the records of this run. Any other file is known by the pass that it reuses, or its latest."""

    def __init__(
        self,
        subject: Subject,
        recall: Recall,
        entries: Sequence[TestEntry],
        fresh: Mapping[TestFile, Usage],
    ) -> None:
        self._subject = subject
        self._entries = [entry for entry in entries if _is_ours(entry)]
        self._all = [
            entry.test for entry in entries if _is_ours(entry) or entry.action is Action.REUSE
        ]
        self._records = recall.records() | dict(fresh)
        self._sharing = self._sharing_of(self._records)

    def more_to_plan(self) -> dict[TestFile, Reason]:
        """The files that were to be left out, and must run after all."""
        running = [entry.test for entry in self._entries if entry.action is Action.RUN]
        left_out = [entry.test for entry in self._entries if entry.action is not Action.RUN]
        more = self._sharing.unmet(left_out)
        if running or more or self._python_is_gone():
            more |= self._unknown_among(left_out)
        return more | self._sharing.companions([*running, *more])

    def next_round(self, witnesses: Mapping[TestFile, Reason]) -> dict[TestFile, Reason]:
        """After a green round: these witnesses, the files that have yet to meet what reaches them, and company."""
        more = self._sharing.unmet(entry.test for entry in self._entries) | dict(witnesses)
        return more | self._sharing.companions(more)

    def everyone(self, reason: Reason) -> dict[TestFile, Reason]:
        """All the files that this check answers for, and those that it reuses on a saved plan's word."""
        return dict.fromkeys(self._all, reason)

    def order_matters(self, chosen: Collection[TestFile]) -> bool:
        """Whether some of these files reach others. That is likely enough where nothing is on record."""
        if not self._records:
            return True
        return any(
            self._sharing.reaching(entry.test) for entry in self._entries if entry.test in chosen
        )

    def credited(self, ran: Collection[TestFile]) -> dict[TestFile, Usage]:
        """The records of a round that ran in the runner's order, with what each file owes to the others."""
        return self._sharing.credited(ran)

    def _sharing_of(self, records: Mapping[TestFile, Usage]) -> Sharing:
        tree = self._subject.session.tree

        def is_tracked(path: str) -> bool:
            return not path or path in tree.blobs or tree.has_folder(path)

        return Sharing([entry.test for entry in self._entries], records, is_tracked)

    def _unknown_among(self, left_out: Sequence[TestFile]) -> dict[TestFile, Reason]:
        """In a shared process, a file with no record may leave anything behind, and may lean on any other."""
        if not self._subject.gate.shares_process:
            return {}
        return {test: Reason(Why.SHARES_PROCESS) for test in left_out if test not in self._records}

    def _python_is_gone(self) -> bool:
        """A test file that is gone reaches no other in the graph, though one may have leaned on it."""
        base = self._subject.base if self._subject.gate.shares_process else None
        return base is not None and any(
            path.endswith(".py") and how == "D" for path, how in base.changes.items()
        )


def _is_ours(entry: TestEntry) -> bool:
    """A quarantined file runs apart from the rest."""
    if entry.quarantined:
        return False
    return entry.action is Action.RUN or entry.reasons[0].kind not in _NOT_OURS
