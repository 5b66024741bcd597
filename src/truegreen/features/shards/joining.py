"""Joins the entries of shards' records. Whatever any of them lists must have exactly one owner."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct, structs

from truegreen.execute.running import NOTHING_TESTED
from truegreen.model.plan import (
    Action,
    ControlEntry,
    GateEntry,
    GuardEntry,
    Reason,
    RunRecord,
    TestEntry,
    Why,
    is_elsewhere,
)
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict, worst
from truegreen.model.words import some

Entry = TypeVar("Entry", ControlEntry, GuardEntry)

# Of several entries for one thing, the one with the lowest rank is shown.
_RANK = {Verdict.FAIL: 0, Verdict.INCOMPLETE: 1, Verdict.PASS: 2, None: 3}
_WAITING = (Reason(Why.WAITING),)
_MERGE_THEM_ALL = (
    "Merge every shard, and the run with `--exclusive only`. "
    "One `--plan` makes all machines agree on the work."
)


class _JoinedTests(Struct, frozen=True):
    entries: list[TestEntry]
    # The files that no shard owns, and those that several do.
    unowned: list[str]
    repeated: list[str]


def joined_gates(records: Sequence[RunRecord]) -> list[GateEntry]:
    """Each gate as if one machine had run all of it."""
    parts: dict[str, list[GateEntry]] = {}
    for record in records:
        for gate in record.gates:
            parts.setdefault(gate.name, []).append(gate)
    return [_joined_gate(entries) for entries in parts.values()]


def joined_entries(lists: Iterable[Sequence[Entry]], planned: Sequence[Entry]) -> list[Entry]:
    """The controls or the guards. Every shard lists each, and one owns it."""
    listed: dict[str, Entry] = {entry.name: entry for entry in planned}
    owners: dict[str, list[Entry]] = {}
    for entries in lists:
        for entry in entries:
            listed[entry.name] = entry
            if not is_elsewhere(entry):
                owners.setdefault(entry.name, []).append(entry)
    return [_joined_entry(entry, owners.get(name, [])) for name, entry in listed.items()]


def _joined_gate(parts: list[GateEntry]) -> GateEntry:
    """A gate that a shard ran only as it needed it can fail the check, but is no owner's run."""
    owned = [part for part in parts if part.tests or not is_elsewhere(part)]
    active = [part for part in parts if part.action is not Action.SKIP]
    shown = min([*active, *owned, *parts], key=_gate_rank)

    tests: list[TestEntry] = []
    if any(part.tests for part in parts):
        joined = _joined_tests(parts)
        tests = joined.entries
        action = _action_of(tests)
        faults = _faults_of_files(joined, active)
    else:
        action = shown.action
        faults = _faults_of_command(shown.name, owned)
    if action is Action.SKIP and (faults or active):
        action = Action.PENDING

    diagnostics: list[Diagnostic] = []
    for part in parts:
        diagnostics.extend(part.diagnostics)
    return structs.replace(
        shown,
        action=action,
        status=_joined_status(active, faults),
        seconds=max(part.seconds for part in parts),
        tests=tests,
        diagnostics=[*dict.fromkeys(diagnostics), *faults],
    )


def _gate_rank(part: GateEntry) -> tuple[int, bool]:
    return _RANK[part.status], is_elsewhere(part)


def _joined_status(active: list[GateEntry], faults: list[Diagnostic]) -> Verdict | None:
    """A gate passes only if every shard that had work in it says so."""
    verdicts = [part.status for part in active if part.status]
    is_unfinished = len(verdicts) < len(active)
    if faults:
        verdicts.append(Verdict.INCOMPLETE)
    if not verdicts:
        return None
    verdict = worst(verdicts)
    if verdict is Verdict.PASS and is_unfinished:
        return None
    return verdict


def _faults_of_command(name: str, owned: list[GateEntry]) -> list[Diagnostic]:
    if not owned:
        return [_unowned([name])]
    passes = [part for part in owned if part.status is Verdict.PASS]
    if len(passes) > 1:
        return [_repeated([name])]
    return []


def _faults_of_files(joined: _JoinedTests, active: list[GateEntry]) -> list[Diagnostic]:
    faults = []
    # A shard that never listed its files says why, and that explains those without an owner.
    if joined.unowned and not any(map(_stopped_before_listing, active)):
        faults.append(_unowned(joined.unowned))
    if joined.repeated:
        faults.append(_repeated(joined.repeated))
    if faults or _action_of(joined.entries) is Action.SKIP:
        return faults
    have_all_passed = {part.status for part in active} == {Verdict.PASS}
    if have_all_passed and not any(map(_tests_something, joined.entries)):
        return [NOTHING_TESTED]
    return []


def _stopped_before_listing(part: GateEntry) -> bool:
    if part.action is Action.PENDING:
        return True
    return part.status is not None and not part.tests


def _tests_something(entry: TestEntry) -> bool:
    """Whether it has a case that passed, here or at the base. A failure is news enough."""
    if entry.passed:
        return True
    if entry.action is Action.SKIP:
        return not _is_filtered(entry)
    if entry.action is Action.RUN:
        return entry.status is not Verdict.PASS and not entry.quarantined
    return False


def _action_of(tests: Sequence[TestEntry]) -> Action:
    actions = {test.action for test in tests}
    if Action.RUN in actions:
        return Action.RUN
    if Action.REUSE in actions:
        return Action.REUSE
    return Action.SKIP


def _joined_tests(parts: list[GateEntry]) -> _JoinedTests:
    claims: dict[TestFile, list[TestEntry]] = {}
    for part in parts:
        for entry in part.tests:
            claims.setdefault(entry.test, [])
            if not is_elsewhere(entry):
                claims[entry.test].append(entry)

    tests = []
    unowned = []
    repeated = []
    for test, entries in claims.items():
        tests.append(_joined_test(test, entries))
        owners = [entry for entry in entries if not entry.guest]
        unfiltered = [entry for entry in owners if not _is_filtered(entry)]
        if not owners:
            unowned.append(test.file)
        elif len(unfiltered) > 1:
            repeated.append(test.file)
    return _JoinedTests(tests, unowned, repeated)


def _joined_test(test: TestFile, entries: list[TestEntry]) -> TestEntry:
    """The worst of the file's entries, so a guest's failure counts."""
    if not entries:
        return TestEntry(
            file=test.file, project=test.project, action=Action.PENDING, reasons=_WAITING
        )
    shown = min(entries, key=_test_rank)
    alike = [entry for entry in entries if entry.action is shown.action]
    affects_others = any(entry.affects_others for entry in alike)
    return structs.replace(shown, guest=False, affects_others=affects_others)


def _test_rank(entry: TestEntry) -> tuple[int, bool]:
    return _RANK[entry.status], entry.action is not Action.RUN


def _is_filtered(entry: TestEntry) -> bool:
    return entry.reasons[0].kind is Why.FILTERED


def _joined_entry(listed: Entry, owners: Sequence[Entry]) -> Entry:
    """Its log stays in the run of the shard that owns it."""
    if not owners:
        waiting: Entry = structs.replace(
            listed, action=Action.PENDING, status=None, reasons=_WAITING, log=None
        )
        return _with_fault(waiting, _unowned([listed.name]))
    shown: Entry = min(owners, key=lambda owner: _RANK[owner.status])
    shown = structs.replace(shown, log=None)
    if len(owners) > 1:
        return _with_fault(shown, _repeated([listed.name]))
    return shown


def _with_fault(entry: Entry, fault: Diagnostic) -> Entry:
    status = worst([entry.status or Verdict.INCOMPLETE, Verdict.INCOMPLETE])
    return structs.replace(entry, status=status, diagnostics=[*entry.diagnostics, fault])


def _unowned(items: list[str]) -> Diagnostic:
    return Diagnostic("item-missing", f"no shard accounts for {some(items)}", _MERGE_THEM_ALL)


def _repeated(items: list[str]) -> Diagnostic:
    message = f"more than one shard accounts for {some(items)}"
    return Diagnostic("item-repeated", message, _MERGE_THEM_ALL)
