"""This machine's share of a check: which gates and tests it owns, and what a saved plan says of them."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.check.roles import all_needs, needs_of_guards
from truegreen.config.gates import EachGate, TestGate
from truegreen.config.globs import matcher
from truegreen.features.shards.split import by_hash, by_times
from truegreen.model.plan import Action, GateEntry, Plan, Reason, TestEntry, Why
from truegreen.model.shards import Shard
from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.rows import run_after_all
from truegreen.state.codec import digest

if TYPE_CHECKING:
    from truegreen.check.session import Session
    from truegreen.check.subject import Subject

# What this machine has seen for itself, and no plan can overrule.
_SEEN_HERE = (Why.ALL, Why.ALWAYS, Why.DISTRUSTED, Why.LENT, Why.OUTSIDE)
_SAME_DEPENDENCIES = "Install the same dependencies on every machine."


class Share:
    """A plan is taken at its word, as a named base is. So nothing that rests on it is stored as a pass."""

    def __init__(self, session: "Session", saved: Plan | None) -> None:
        self._session, self.saved = session, saved
        self._planned = {gate.name: gate for gate in saved.gates} if saved else {}
        terms = session.terms
        self.plan_id = saved.plan_id if saved else digest(session.tree.id, terms)
        split = digest(self.plan_id, terms, saved.times if saved else None)
        self._shard = shard = structs.replace(session.request.shard or Shard(), split=split)
        self.shard = shard if session.request.shard else None
        divided = [gate for gate in self._planned.values() if self._takes(gate.name)]
        if session.request.coverage:
            divided, self._planned = (
                [_to_run(gate) for gate in divided if gate.name in session.policy.layers],
                {},
            )
        self._times = saved.times if saved else []
        self._owners = by_times(divided, self._times, shard.count)

    def absent(self, gates: Collection[str]) -> set[str]:
        """Those of the check's gates that this shard neither has a part in nor needs."""
        session = self._session
        own = {
            name
            for name in gates
            if self._takes(name) and (self._has_files(name) or self._shard.index == 1)
        }
        needed = {
            other for name in own for other in all_needs(session, name) if self._prepares(other)
        }
        needed.update(filter(self._prepares, needs_of_guards(session)) if self._shard.leads else ())
        return set(gates) - own - needed

    def affecting(self, gate: str) -> set[TestFile]:
        """The files that every shard knows to affect others."""
        return {one.test for one in self._times if one.gate == gate and one.affects_others}

    def tests_here(
        self, gate: str, tests: Sequence[TestFile], *, undivided: bool
    ) -> list[TestFile]:
        """This shard's own tests, and its guests. The first shard takes all those of a gate that is `undivided`."""
        index, count = self._shard.index, self._shard.count
        is_known = any(one.gate == gate and one.file for one in self._times)
        # In a shared process some file mostly affects others, and each shard that found one would run them all.
        if undivided or (self._session.policy.gates[gate].shares_process and not is_known):
            return list(tests) if index == 1 else []
        affecting = self.affecting(gate)
        dealt = (test for test in tests if test not in affecting)
        own = {
            test
            for test in dealt
            if (self._owners.get((gate, test)) or by_hash((gate, test), count)) == index
        }
        if not own and index != 1:
            return []
        return [test for test in tests if test in own or test in affecting]

    def mark_affecting(self, gate: str, entries: Sequence[TestEntry]) -> None:
        """The first shard owns the files that affect others."""
        affecting = self.affecting(gate)
        for entry in entries:
            entry.affects_others = entry.test in affecting
            entry.guest = entry.affects_others and self._shard.index != 1

    def with_others(self, tests: Sequence[TestFile], own: Sequence[TestEntry]) -> list[TestEntry]:
        """Every shard lists every test, so that `merge` can tell when one has no owner."""
        entries, only = {entry.test: entry for entry in own}, self._session.request.only

        def left_out(test: TestFile) -> TestEntry:
            why = Why.FILTERED if only and not matcher(only)(test.file) else Why.ELSEWHERE
            return TestEntry(
                file=test.file, project=test.project, action=Action.SKIP, reasons=(Reason(why),)
            )

        return [entries.get(test) or left_out(test) for test in tests]

    def mismatch(self, gate: str, tests: Sequence[TestFile]) -> Diagnostic | None:
        planned = self._planned[gate].tests if gate in self._planned else []
        if lost := {test.test for test in planned}.difference(tests):
            message = f"the plan has the test {min(lost).file}, which the runner does not find on this machine"
            return Diagnostic("plan-mismatch", message, _SAME_DEPENDENCIES)
        return None

    def lost_gates(self, gates: Collection[str]) -> Iterator[Diagnostic]:
        """With no config, which gates there are depends on what is installed."""
        for name in (name for name in self._planned if name not in gates):
            message = f"the plan has the gate {name}, which is not found on this machine"
            yield Diagnostic("plan-mismatch", message, _SAME_DEPENDENCIES)

    def follow_tests(
        self, subject: "Subject", entries: Sequence[TestEntry], failed: Collection[TestFile]
    ) -> None:
        """`entries` hold this machine's own choices. They stand wherever they agree with the plan."""
        gate = self._planned.get(subject.name)
        if gate is None or subject.recall is None:
            return
        planned, same_key = {test.test: test for test in gate.tests}, gate.key == subject.key
        for entry in entries:
            if (theirs := planned.get(entry.test)) is None:
                continue
            if theirs.action in (Action.RUN, Action.PENDING):
                run_after_all([entry], {entry.test: theirs.reasons[0]})
            elif theirs.action is Action.REUSE and not same_key:
                run_after_all([entry], {entry.test: Reason(Why.PLAN_KEY)})
            elif (
                _may_yield(entry)
                and entry.test not in failed
                and (same_key or theirs.reasons[0].kind is Why.STAGE)
            ):
                _yield(entry, theirs)
                entry.passed, entry.skipped = theirs.passed, theirs.skipped
                if theirs.awaits:
                    loads = {
                        ModuleLoad(path, loader)
                        for path in theirs.awaits
                        for loader in theirs.loaders
                    }
                    subject.recall.vouched[entry.test] = loads

    def follow_command(self, subject: "Subject", entry: GateEntry, *, needed: bool) -> None:
        """`entry` holds this machine's own choice. A plan brings no outputs, so those that are needed are built."""
        theirs = self._planned.get(subject.name)
        if not (self._takes(subject.name) and self._shard.index == 1):
            entry.reasons = (Reason(Why.NEEDED), Reason(Why.ELSEWHERE))
        elif theirs is None or theirs.action is Action.PENDING:
            return
        elif theirs.action is Action.RUN:
            entry.action, entry.status, entry.reasons = Action.RUN, None, theirs.reasons
        elif theirs.key != subject.key:
            if theirs.action is Action.REUSE:
                entry.action, entry.status, entry.reasons = (
                    Action.RUN,
                    None,
                    (Reason(Why.PLAN_KEY),),
                )
        elif _may_yield(entry) and not (needed and subject.gate.outputs):
            _yield(entry, theirs)

    def _takes(self, name: str) -> bool:
        gate = self._session.policy.gates.get(name)
        return gate is not None and self._shard.exclusive in (
            None,
            "only" if gate.exclusive else "skip",
        )

    def _has_files(self, name: str) -> bool:
        gate = self._session.policy.gates[name]
        return isinstance(gate, EachGate | TestGate)

    def _prepares(self, name: str) -> bool:
        """Whether the gate leaves something for those that need it: outputs, or with the network, anything."""
        policy = self._session.policy
        gate = policy.gates[name]
        return bool(gate.outputs) or (
            not self._has_files(name) and (gate.network or policy.sandbox.network) != "none"
        )


def _to_run(gate: GateEntry) -> GateEntry:
    tests = [structs.replace(test, action=Action.RUN) for test in gate.tests]
    return structs.replace(gate, action=Action.RUN if tests else Action.PENDING, tests=tests)


def _may_yield(entry: GateEntry | TestEntry) -> bool:
    return entry.action is Action.RUN and entry.reasons[0].kind not in _SEEN_HERE


def _yield(entry: GateEntry | TestEntry, planned: GateEntry | TestEntry) -> None:
    entry.action, entry.reasons = planned.action, (Reason(Why.PLANNED), *planned.reasons)
    entry.status = Verdict.PASS if planned.action is Action.REUSE else None
