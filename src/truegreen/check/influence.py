"""Keeps shards from parting the test files that affect each other.

A file *affects others* if it leaves state in a shared process, or writes where another file could look. Each shard
runs those that the plan knows of beside its own files. A shard that finds a new one runs the whole gate.
"""

from collections.abc import Mapping, Sequence

from truegreen.check.recall import Recall
from truegreen.check.subject import Subject
from truegreen.model.paths import ancestors
from truegreen.model.plan import Action, Reason, TestEntry, Why, is_elsewhere
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage

_TEMPLATE = "XXXXXX"
_PYTHONS_CACHES = frozenset({"__pycache__", ".pytest_cache"})


def note_influence(
    subject: Subject, ran: Sequence[TestEntry], usages: Mapping[TestFile, Usage]
) -> None:
    """Mark the files that affect others, while the workspace is still as their round left it."""
    has_stray_files = any(usage.opaque for usage in usages.values()) and _has_stray_files(
        subject, usages
    )
    for entry in ran:
        if usage := usages.get(entry.test):
            may_have_written = has_stray_files and usage.opaque is not None
            # Every run imports all files, so what an import leaves is in every shard.
            leaves_state = usage.leaves not in (None, "import")
            entry.affects_others = (
                leaves_state or may_have_written or _writes_for_others(subject, usage)
            )


def unrecorded_company(recall: Recall, entries: Sequence[TestEntry]) -> dict[TestFile, Reason]:
    """Without its record, nothing tells whom a file affects. So it runs with any other."""
    running = next((entry for entry in entries if entry.action is Action.RUN), None)
    left_out = [
        entry for entry in entries if entry.affects_others and entry.action is not Action.RUN
    ]
    if running is None or not left_out:
        return {}
    records = recall.records()
    unknown = (
        entry
        for entry in left_out
        if entry.test not in records and entry.reasons[0].kind is not Why.FILTERED
    )
    return {entry.test: Reason(Why.PRECEDES, running.file) for entry in unknown}


def whole_gate(subject: Subject, entries: Sequence[TestEntry]) -> dict[TestFile, Reason]:
    """Every file, if one has turned out to affect others and the other shards ran without it. Theirs become guests."""
    share = subject.session.share
    if share is None:
        return {}
    known = share.affecting(subject.name)
    found = (entry for entry in entries if entry.affects_others and not entry.quarantined)
    if (new := next((entry for entry in found if entry.test not in known), None)) is None:
        return {}
    quarantine = subject.session.policy.select.quarantine
    wanted = [
        entry
        for entry in entries
        if entry.file not in quarantine and entry.reasons[0].kind is not Why.FILTERED
    ]
    guests = list(filter(is_elsewhere, wanted))
    if not guests:
        return {}
    for entry in guests:
        entry.guest = True
    return dict.fromkeys((entry.test for entry in wanted), Reason(Why.FOLLOWS, new.file))


def _writes_for_others(subject: Subject, usage: Usage) -> bool:
    tree = subject.session.tree
    new = (
        path
        for path in usage.written
        if path and path not in tree.blobs and not tree.has_folder(path)
    )
    return any(not _is_from_mkdtemp(path, usage) for path in new)


def _is_from_mkdtemp(path: str, usage: Usage) -> bool:
    """A record shows that call as a look at the prefix, to which six random letters are added."""
    prefix = path[: -len(_TEMPLATE)]
    return prefix in usage.visited or prefix + _TEMPLATE in usage.visited


def _has_stray_files(subject: Subject, usages: Mapping[TestFile, Usage]) -> bool:
    """Whether the tree has gained a file that no record accounts for."""
    workspace = subject.workspace
    explained = {*workspace.restored, *workspace.lent}.union(
        *(usage.written for usage in usages.values())
    )
    for path in workspace.slot.checkout.untracked():
        if explained.isdisjoint(ancestors(path)) and _PYTHONS_CACHES.isdisjoint(path.split("/")):
            return True
    return False
