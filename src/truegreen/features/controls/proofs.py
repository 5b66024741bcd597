"""What the ledger knows of one control, and so whether it must run.

A proof is the record of the run on the edited tree, filed under the unedited tree and a key of the control's own.
It holds as a pass does, with each edited file taken whole: two trees with the same edited files differ just as
their edited versions do.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.check.passes import passes_of
from truegreen.check.planning import inputs_id
from truegreen.check.recall import Recall
from truegreen.check.scopes import scopes_of
from truegreen.check.session import Session
from truegreen.config.globs import matcher
from truegreen.context.bases import Base
from truegreen.features.controls.baseline import Baseline, Part
from truegreen.features.controls.case import Case
from truegreen.ledger.passes import FilePass, GatePass, LastRun
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action, Reason, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.plan.affected import affected
from truegreen.state.codec import digest

if TYPE_CHECKING:
    from truegreen.ledger.packs import Proof

# Raise it when the same run would be judged otherwise.
_FORMAT = 3
_NEVER_REUSED = (Why.ALWAYS, Why.DISTRUSTED, Why.OUTSIDE)
# Gates' names have no spaces, so this is no gate's history.
_HISTORY = "the controls"


class Proofs:
    def __init__(self, session: Session, baseline: Baseline, case: Case) -> None:
        self._session, self._ledger, self._baseline, self._case = (
            session,
            session.ledger,
            baseline,
            case,
        )
        self._gates = {
            part.gate: baseline.planned(part.gate)[0] for part in case.parts if part.gate
        }
        builds = [
            baseline.planned(name)[0]
            for subject in self._gates.values()
            for name in subject.upstream
        ]
        # The edit may bring into a build what the unedited one leaves out, so equal outputs are not enough.
        parts = (
            [subject.key for subject in self._gates.values()],
            [inputs_id(build) for build in builds],
        )
        self._key = digest("control", _FORMAT, case.control, *parts)
        self._unedited_key = digest(self._key, "unedited")
        self._reuses = all(subject.reuses for subject in (*self._gates.values(), *builds))
        self._passes = cache(self._passes_of)
        self.is_on_trust = False
        if session.fetcher and not self._failed_last:
            session.fetcher.supply_under({self._key, *map(self._key_of, case.parts)})

    def choose(self, *, may_skip: bool) -> tuple[Action, Reason]:
        if forced := next(self._forcing(), None):
            return Action.RUN, forced
        if self.passed_here or self._holds():
            return Action.REUSE, Reason(Why.PASSED)
        if evidence := next(
            (cause for cause in self._causes() if cause.kind is not Why.UNKNOWN), None
        ):
            return Action.RUN, evidence
        if (base := self._session.bases.nearest(self._key) if may_skip else None) is None:
            return Action.RUN, next(self._causes(), Reason(Why.NO_BASE))
        if reached := next(self._reached_since(base), None):
            return Action.RUN, reached
        if self._failed_last:
            return Action.RUN, Reason(Why.FAILED_LAST)
        self.is_on_trust = base.named
        return Action.SKIP, Reason(Why.UNREACHED)

    @property
    def passed_here(self) -> bool:
        """It was judged on this very tree, and with these installed files."""
        if not self._ledger.gate_passes(self._key, [self._session.tree.id]):
            return False
        for part in self._case.parts:
            if any(
                self._recall(part).lent.first_changed(own[0].lent)
                for own in self._passes(part).values()
            ):
                return False
        return True

    @property
    def stood_alone_here(self) -> bool:
        """Its unedited tests were seen to pass on this tree too. A shard, or a check with a base, may not run them."""
        return self.passed_here and bool(
            self._ledger.gate_passes(self._unedited_key, [self._session.tree.id])
        )

    def note_unedited_passed(self) -> None:
        if self._reuses:
            self._ledger.add_gate_pass(self._unedited_key, [self._session.tree.id], GatePass())

    def settle(self) -> None:
        """Note that the control holds on this tree, which can then be a base for it."""
        if self._reuses and not self.is_on_trust:
            self._ledger.add_gate_pass(self._key, [self._session.tree.id], GatePass())
            if self._session.proofs is not None:
                self._session.proofs += self._packed()

    def keep(self, shown: Mapping[Part, list[FileResult]], seconds: float) -> None:
        """`shown` holds the results that the outcome rests on."""
        self._ledger.set_last_run(f"{_HISTORY}: {self._case.name}", LastRun(False, seconds))
        for part, results in shown.items() if self._reuses else ():
            if part.tests:
                entries = [_entry(result) for result in results]
                usages = {
                    result.test: self._widened(result.usage) for result in results if result.usage
                }
                passes = passes_of(self._session, self._recall(part), entries, usages)
                self._ledger.add_file_passes(self._key_of(part), passes)
            elif part.gate:
                self._ledger.add_gate_pass(
                    self._key_of(part), [self._inputs(part.gate)], GatePass()
                )
        self.settle()

    def void(self, seconds: float) -> None:
        self._ledger.set_last_run(f"{_HISTORY}: {self._case.name}", LastRun(True, seconds))
        self._ledger.void_gate_pass(self._key, [self._session.tree.id])
        for part in self._case.parts:
            self._ledger.void_file_passes(self._key_of(part), part.tests)
            if part.gate and not part.tests:
                self._ledger.void_gate_pass(self._key_of(part), [self._inputs(part.gate)])

    @property
    def _failed_last(self) -> bool:
        last = self._ledger.last_run(f"{_HISTORY}: {self._case.name}")
        return last is not None and last.failed

    def _packed(self) -> Iterator["Proof"]:
        from truegreen.features.publish.publishing import proof_under

        session, name = self._session, f"control {self._case.name}"
        yield proof_under(session, name, self._key, session.tree.id, ())
        for part in self._case.parts:
            if part.gate:
                yield proof_under(
                    session, name, self._key_of(part), self._inputs(part.gate), part.tests
                )

    def _forcing(self) -> Iterator[Reason]:
        if self._session.request.all:
            yield Reason(Why.ALL)
        if not self._reuses:
            yield Reason(Why.NO_REUSE)
        for part in self._case.parts:
            if part.gate:
                reasons = part.reasons_in(self._baseline.planned(part.gate)[1])
                yield from (reason for reason in reasons if reason.kind in _NEVER_REUSED)

    def _holds(self) -> bool:
        """Of a catcher's files, one that fails is enough to catch an edit. All must pass to accept one."""
        enough = any if self._case.control.expect == "caught" else all
        return all(
            enough(
                held
                for part in self._case.parts
                if part.catcher == catcher
                for held in self._holding(part)
            )
            for catcher in self._case.control.catchers
        )

    def _holding(self, part: Part) -> Iterator[bool]:
        if not part.tests:
            yield bool(
                part.gate
                and self._ledger.gate_passes(self._key_of(part), [self._inputs(part.gate)])
            )
        passes = self._passes(part)
        for test in part.tests:
            if held := next(filter(self._recall(part).holds, passes.get(test, ())), None):
                self._ledger.renew_file_passes(self._key_of(part), [held])
            yield held is not None

    def _causes(self) -> Iterator[Reason]:
        for part in self._case.parts:
            for own in self._passes(part).values():
                yield from self._recall(part).causes(own[0])

    def _reached_since(self, base: Base) -> Iterator[Reason]:
        """The graph's answer, for a control with no record that holds."""
        changed, gone = (
            list(base.changes),
            [path for path, how in base.changes.items() if how == "D"],
        )
        yield from (
            Reason(Why.INPUT, path, (path,)) for path in self._case.edited if path in base.changes
        )
        for part in self._case.parts if changed else ():
            if part.gate is None:
                yield Reason(Why.INPUT, changed[0], (changed[0],))
                continue
            subject = self._gates[part.gate]
            yield from filter(None, [subject.rebuilt_upstream(base)])
            inputs = list(filter(subject.kinds.is_input, changed))
            if part.tests:
                # Of a group of files, the one that caught the edit may be gone, which reaches none of the others.
                is_member = matcher((part.catcher.name if part.catcher.kind == "test" else "**",))
                yield from (Reason(Why.INPUT, path, (path,)) for path in gone if is_member(path))
                recall = self._recall(part)
                before = lambda: scopes_of(subject, recall.suite, base.tree)  # noqa: B023, E731
                found = affected(base.changes, subject.kinds, recall.scopes, before)
                yield from (
                    [found]
                    if isinstance(found, Reason)
                    else filter(None, map(found.get, part.tests))
                )
                inputs = [
                    path
                    for path in inputs
                    if not subject.kinds.harmless(path) and self._case.reaches_further
                ]
            yield from (Reason(Why.INPUT, path, (path,)) for path in inputs)

    def _widened(self, usage: Usage) -> Usage:
        """Which names a run could come by is judged from the unedited code. So new names make every module count."""
        edited = self._case.edited
        whole = {*usage.read, *edited, *(usage.modules if self._case.reaches_further else ())}
        modules = {path: None if path in edited else ran for path, ran in usage.modules.items()}
        return structs.replace(usage, modules=modules, read=tuple(sorted(whole)))

    def _passes_of(self, part: Part) -> dict[TestFile, list[FilePass]]:
        """Each test's come in the order in which they were last of use."""
        if not part.tests:
            return {}
        trees = self._ledger.passed_trees(self._key_of(part))
        wanted = [(test, tree) for test in part.tests for tree in trees.get(test, ())]
        passes: dict[TestFile, list[FilePass]] = {}
        for one in self._ledger.file_passes(self._key_of(part), wanted):
            passes.setdefault(one.test, []).append(one)
        return {test: passes[test] for test in part.tests if test in passes}

    def _recall(self, part: Part) -> Recall:
        recall = self._gates[part.gate or ""].recall
        assert recall
        return recall

    def _key_of(self, part: Part) -> str:
        return digest(self._key, part.catcher, part.gate)

    def _inputs(self, gate: str) -> str:
        return digest(
            inputs_id(self._gates[gate]),
            [self._session.tree.blobs[path] for path in self._case.edited],
        )


def _entry(result: FileResult) -> TestEntry:
    entry = TestEntry(
        file=result.test.file, project=result.test.project, action=Action.RUN, reasons=()
    )
    entry.take(result)
    return entry
