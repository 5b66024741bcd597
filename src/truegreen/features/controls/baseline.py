"""The unedited tree: which gates own a control's tests, and whether those pass."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from threading import Lock

from msgspec import Struct

from truegreen.check.listing import suite_of
from truegreen.check.planning import plan_gate
from truegreen.check.request import Role
from truegreen.check.subject import Subject
from truegreen.config.controls import Catcher
from truegreen.config.gates import EachGate, TestGate
from truegreen.config.globs import matcher
from truegreen.features.controls.bench import Bench, Unbuilt
from truegreen.model.plan import GateEntry, Reason, TestEntry
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.protocol import NoListing

_STAGES = ("commit", "full", "manual")


class Part(Struct, frozen=True):
    """What one catcher comes to in one gate. A command gate has no `tests`, and a rule no `gate` either."""

    catcher: Catcher
    gate: str | None = None
    tests: tuple[TestFile, ...] = ()

    def reasons_in(self, gate: GateEntry) -> list[Reason]:
        """The main reason of each of its tests, or else of the gate."""
        own = set(self.tests)
        found = [test.reasons for test in gate.tests if test.test in own] or [gate.reasons]
        return [reasons[0] for reasons in found if reasons]


class Unowned(Exception):
    """No gate is known to run a file. One of `doubtful` might, but could not list its tests."""

    def __init__(self, catcher: Catcher, doubtful: list[str]) -> None:
        self.catcher, self.doubtful = catcher, doubtful


class Baseline:
    """`checked` holds the gates of the check that the controls are part of. Only those that it `wants` are built."""

    def __init__(
        self, bench: Bench, checked: Mapping[str, GateEntry], wants: Callable[[str], bool]
    ) -> None:
        self._bench, self._session, self._wants = bench, bench.session, wants
        self.planned = cache(self._plan)
        self._listed = cache(self._list)
        self._apart: dict[tuple[str, frozenset[TestFile]], str | None] = {}
        self._apart_lock = Lock()
        self._seen: dict[tuple[str, TestFile | None], TestEntry | GateEntry] = {}
        for gate in checked.values():
            self._take(gate)

    def parts_of(self, catcher: Catcher) -> list[Part]:
        """Raises `Unowned` and `Unbuilt`."""
        gates = self._session.policy.gates
        if catcher.kind == "rule":
            return [Part(catcher)]
        if catcher.kind == "gate":
            has_files = isinstance(gates[catcher.name], EachGate | TestGate) and self._wants(
                catcher.name
            )
            return [
                Part(
                    catcher,
                    catcher.name,
                    tuple(self._listed(catcher.name) or ()) if has_files else (),
                )
            ]
        return self._owners(catcher)

    def test(self, gate: str, test: TestFile) -> TestEntry | None:
        """What is known of a test of a gate that has been planned."""
        found = self._seen.get((gate, test))
        return found if isinstance(found, TestEntry) else None

    def prove(self, parts: Iterable[Part]) -> None:
        """Run whatever has no result yet. A test that a base vouches for may still fail on this machine."""
        waiting: dict[str, dict[TestFile | None, None]] = {}
        for part in parts:
            if part.gate and self.planned(part.gate)[1].status is not Verdict.INCOMPLETE:
                unseen = (
                    test for test in part.tests or (None,) if (part.gate, test) not in self._seen
                )
                waiting.setdefault(part.gate, {}).update(dict.fromkeys(unseen))
        for gate, tests in waiting.items():
            if tests:
                attempt = self._bench.attempt(gate, [test for test in tests if test])
                for test in attempt.entry.tests if attempt.fault else ():
                    test.status, test.problem = Verdict.INCOMPLETE, attempt.fault
                self._take(attempt.entry)
                if attempt.entry.status is Verdict.PASS:
                    self._apart[gate, frozenset(filter(None, tests))] = None

    def doubt_apart(self, gate: str, tests: Sequence[TestFile]) -> str | None:
        """Why a run of just these files fails whatever is edited. It may run them, from any thread."""
        key = gate, frozenset(tests)
        with self._apart_lock:
            if key not in self._apart and self._may_lean_on_others(gate, tests):
                entry = self._bench.attempt(gate, tests).entry
                bad = next(
                    (
                        test.file
                        for test in entry.tests
                        if test.file and test.status is not Verdict.PASS
                    ),
                    None,
                )
                self._apart[key] = (
                    bad
                    and f"{bad} does not pass without the edit when it runs apart from the other tests"
                )
            return self._apart.get(key)

    def _may_lean_on_others(self, gate: str, tests: Sequence[TestFile]) -> bool:
        """Whether another file of the gate may leave something behind that these need."""
        subject, entry = self.planned(gate)
        others = {one.test for one in entry.tests}.difference(tests)
        if (
            isinstance(subject.gate, TestGate) and subject.gate.runner.files_interact
        ) or subject.recall is None:
            return bool(others)
        records = subject.recall.latest
        usages = (records[test].usage if test in records else None for test in others)
        return any(
            usage is None or usage.opaque or usage.written or usage.leaves for usage in usages
        )

    def doubt(self, part: Part) -> str | None:
        """Why a failure of this part would prove nothing. What has not been seen to run raises no doubt."""
        if part.gate is None:
            return None
        planned = self.planned(part.gate)[1]
        if planned.status is Verdict.INCOMPLETE:
            return f"the gate {part.gate} cannot run: {planned.diagnostics[-1].message}"
        if (whole := self._seen.get((part.gate, None))) and whole.status is not Verdict.PASS:
            return f"the gate {part.gate} does not pass without the edit"
        for test in part.tests:
            seen = self.test(part.gate, test)
            if test.file in self._session.policy.select.quarantine:
                return f"{test.file} is quarantined"
            if seen and (seen.status is not Verdict.PASS or seen.flaky):
                why = seen.problem or next((failure.title for failure in seen.failures), "")
                return f"{test.file} does not pass cleanly without the edit" + (
                    f" ({why})" if why else ""
                )
        return None

    def seconds(self, gate: str, tests: Iterable[TestFile]) -> float | None:
        """How long these tests take, if that is known for all."""
        history = self._session.ledger.history(gate)
        known = [
            seen if (seen := self.test(gate, test)) and seen.seconds else history.get(test)
            for test in tests
        ]
        return None if None in known else sum(one.seconds for one in known if one)

    def _take(self, gate: GateEntry) -> None:
        for test in gate.tests:
            if test.status:
                self._seen.setdefault((gate.name, test.test), test)
        if gate.status and not gate.tests:
            self._seen.setdefault((gate.name, None), gate)

    def _plan(self, name: str) -> tuple[Subject, GateEntry]:
        """Raises `Unbuilt`."""
        with self._bench.subject(name) as subject:
            entry, _ = plan_gate(subject, Role(needed=True))
        self._take(entry)
        return subject, entry

    def _list(self, name: str) -> list[TestFile] | None:
        if self._wants(name):
            return [test.test for test in self.planned(name)[1].tests] or None
        with Subject(self._session, name, self._session.policy.gates[name], {}, None) as subject:
            try:
                projects = suite_of(subject).projects
            except NoListing:
                return None
        return [TestFile(file, project.name) for project in projects for file in project.tests]

    def _owners(self, catcher: Catcher) -> list[Part]:
        """A test gate comes before an `each` gate, which may only be checking syntax, and an earlier stage first."""
        gates, path = self._session.policy.gates, catcher.name
        is_literal = self._session.tree.find(path) is not None
        is_named: Callable[[str], bool] = path.__eq__ if is_literal else matcher((path,))
        ranks = {
            name: (not isinstance(gate, TestGate), _STAGES.index(gate.stage))
            for name, gate in gates.items()
            if isinstance(gate, TestGate) or (isinstance(gate, EachGate) and catcher.title is None)
            if not (is_literal and (globs := gate.file_globs) and not matcher(globs)(path))
        }
        doubtful, unbuilt = [], None
        for rank in sorted(set(ranks.values())):
            parts = []
            for name in (name for name in ranks if ranks[name] == rank):
                try:
                    listed = self._listed(name)
                except Unbuilt as error:
                    unbuilt = error
                    continue
                doubtful += [name] if listed is None else []
                if tests := tuple(test for test in listed or () if is_named(test.file)):
                    parts.append(Part(catcher, name, tests))
            if parts:
                return parts
            if unbuilt:
                raise unbuilt
        is_built = any(matcher(gate.outputs)(path) for gate in gates.values())
        may_exist = is_literal or is_built or any(map(is_named, self._session.tree.blobs))
        raise Unowned(catcher, doubtful if may_exist else [])
