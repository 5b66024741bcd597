"""Joins the records of shards. Every item that any of them lists must have exactly one owner."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec import structs

from truegreen.execute.files import nothing_tested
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
from truegreen.model.shards import Shard
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict, worst
from truegreen.model.words import some
from truegreen.plan.rows import gate_action

Entry = TypeVar("Entry", ControlEntry, GuardEntry)

_SAME_SPLIT = (
    "Give every shard the same tree, options and `--plan`, and merge the runs of one check only."
)
_RANK = {Verdict.FAIL: 0, Verdict.INCOMPLETE: 1, Verdict.PASS: 2, None: 3}


def shard_of(record: RunRecord) -> Shard:
    """A check that was not divided is its own only shard."""
    return record.shard or Shard(split=record.plan_id)


def belonging(
    records: Sequence[RunRecord], plan_id: str | None
) -> tuple[list[RunRecord], list[Diagnostic]]:
    """One record for each shard of the split that most of them share, the first shard first, and what is amiss."""
    splits = Counter(_split(record) for record in records if plan_id in (None, record.plan_id))
    chosen = splits.most_common(1)[0][0] if splits else None
    found: dict[Shard, RunRecord] = {}
    problems = []
    for record in sorted(records, key=lambda record: record.verdict is not Verdict.FAIL):
        shard = shard_of(record)
        if _split(record) != chosen:
            what = "tree" if chosen and record.tree != chosen[0] else "plan, or other options"
            problems.append(
                Diagnostic(
                    "shard-foreign", f"{record.run_dir} is a run of another {what}", _SAME_SPLIT
                )
            )
        elif found.setdefault(shard, record) is not record:
            message = f"{shard} is here twice: {found[shard].run_dir} and {record.run_dir}"
            problems.append(Diagnostic("shard-repeated", message, "Give each shard's run once."))
    order = sorted(
        found, key=lambda shard: (not shard.leads, shard.exclusive or "", shard.count, shard.index)
    )
    return [found[shard] for shard in order], [*problems, *_gaps(order)]


def _split(record: RunRecord) -> tuple[str | None, str]:
    return record.tree, shard_of(record).split


def _gaps(shards: Sequence[Shard]) -> Iterator[Diagnostic]:
    """A missing job for the exclusive gates shows in those gates, since a check need not have any."""
    series = list(dict.fromkeys((shard.exclusive, shard.count) for shard in shards))
    kinds = [kind for kind, _ in series]
    if len(set(kinds)) < len(kinds) or (None in kinds and len(kinds) > 1):
        message = "these runs divide the check in different ways: they differ in the N of --shard, or in --exclusive"
        yield Diagnostic("shard-foreign", message, _SAME_SPLIT)
        return
    hint = "Run it, and give its run directory too."
    if kinds == ["only"]:
        yield Diagnostic("shard-missing", "there is no run with `--exclusive skip`", hint)
    for kind, count in series:
        for index in sorted(
            set(range(1, count + 1)) - {shard.index for shard in shards if shard.exclusive == kind}
        ):
            yield Diagnostic("shard-missing", f"{Shard(index, count, kind)} is missing", hint)


def joined_gates(records: Sequence[RunRecord]) -> list[GateEntry]:
    parts: dict[str, list[GateEntry]] = {}
    for gate in (gate for record in records for gate in record.gates):
        parts.setdefault(gate.name, []).append(gate)
    return [_joined(entries) for entries in parts.values()]


def _joined(parts: list[GateEntry]) -> GateEntry:
    """A gate that a shard ran only because it needed it can fail the check, but does not stand for the owner's run."""
    owned = [part for part in parts if part.tests or not is_elsewhere(part)]
    active = [part for part in parts if part.action is not Action.SKIP]
    statuses = [part.status for part in active]
    telling = min(
        [*active, *owned, *parts], key=lambda part: (_RANK[part.status], is_elsewhere(part))
    )
    gate = structs.replace(telling, seconds=max(part.seconds for part in parts), tests=[])
    gate.diagnostics = list(dict.fromkeys(found for part in parts for found in part.diagnostics))
    is_unfinished = any(
        part.action is Action.PENDING or (part.status and not part.tests) for part in active
    )
    faults: list[Diagnostic] = []
    if any(part.tests for part in parts):
        gate.tests, unowned, repeated = _joined_tests(parts)
        gate.action = gate_action(gate.tests)
        faults += _miscounted([] if is_unfinished else unowned, repeated)
        if gate.action is not Action.SKIP and not faults and set(statuses) == {Verdict.PASS}:
            faults += (diagnostic for _, diagnostic in nothing_tested(gate.tests))
    elif not owned or sum(part.status is Verdict.PASS for part in owned) > 1:
        faults += _miscounted([] if owned else [gate.name], [gate.name] if owned else [])
    gate.diagnostics += faults
    if gate.action is Action.SKIP and (faults or active):
        gate.action = Action.PENDING
    known = [*filter(None, statuses), *(Verdict.INCOMPLETE for _ in faults)]
    gate.status = (
        None if not known or (None in statuses and worst(known) is Verdict.PASS) else worst(known)
    )
    return gate


def _joined_tests(parts: list[GateEntry]) -> tuple[list[TestEntry], list[str], list[str]]:
    """The tests, and the files among them that have no owner and that have several. A guest's failure counts."""
    claims: dict[TestFile, list[TestEntry]] = {}
    for entry in (entry for part in parts for entry in part.tests):
        claims.setdefault(entry.test, []).extend([] if is_elsewhere(entry) else [entry])
    tests, unowned, repeated = [], [], []
    for test, entries in claims.items():
        waiting = TestEntry(
            file=test.file,
            project=test.project,
            action=Action.PENDING,
            reasons=(Reason(Why.WAITING),),
        )
        telling = min(
            entries,
            key=lambda entry: (_RANK[entry.status], entry.action is not Action.RUN),
            default=waiting,
        )
        affects_others = any(
            entry.affects_others for entry in entries if entry.action is telling.action
        )
        tests.append(structs.replace(telling, guest=False, affects_others=affects_others))
        owners = [entry for entry in entries if not entry.guest]
        if not owners:
            unowned.append(test.file)
        elif sum(entry.reasons[0].kind is not Why.FILTERED for entry in owners) > 1:
            repeated.append(test.file)
    return tests, unowned, repeated


def joined_entries(lists: Iterable[Sequence[Entry]], planned: Sequence[Entry]) -> list[Entry]:
    """The controls or the guards. Every shard lists each, and one owns it. Its log stays in that shard's run."""
    listed: dict[str, list[Entry]] = {entry.name: [] for entry in planned}
    names = {entry.name: entry for entry in planned}
    for entries in lists:
        for one in entries:
            names[one.name] = one
            listed.setdefault(one.name, []).extend([] if is_elsewhere(one) else [one])
    return [_owned(names[name], owners) for name, owners in listed.items()]


def _owned(listed: Entry, owners: Sequence[Entry]) -> Entry:
    faults: list[Diagnostic] = list(
        _miscounted([listed.name] * (not owners), [listed.name] * (len(owners) > 1))
    )
    waiting: Entry = structs.replace(
        listed, action=Action.PENDING, status=None, reasons=(Reason(Why.WAITING),)
    )
    entry: Entry = min(owners, key=lambda owner: _RANK[owner.status], default=waiting)
    status = (
        worst([entry.status or Verdict.INCOMPLETE, Verdict.INCOMPLETE]) if faults else entry.status
    )
    return structs.replace(
        entry, status=status, diagnostics=[*entry.diagnostics, *faults], log=None
    )


def _miscounted(unowned: list[str], repeated: list[str]) -> Iterator[Diagnostic]:
    hint = "Merge every shard, and the run with `--exclusive only`. One `--plan` makes all machines agree on the work."
    for name, items, words in (
        ("missing", unowned, "no shard"),
        ("repeated", repeated, "more than one shard"),
    ):
        if items:
            yield Diagnostic(f"item-{name}", f"{words} accounts for {some(items)}", hint)
