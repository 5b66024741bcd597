"""Puts right who wrote what, by looking at what a round of tests has left on disk."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from msgspec import structs

from truegreen.check.subject import Subject
from truegreen.execute.workspace import Workspace
from truegreen.model.paths import ancestors, child
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage


def with_known_writers(subject: Subject, usages: Mapping[TestFile, Usage]) -> dict[TestFile, Usage]:
    """The records of one round, with their `written` paths corrected.

    A new file that no record accounts for was written by a program that cannot be watched. And in a shared process,
    where each record holds what the earlier files looked at, a temporary file that is gone would tie them all.
    """
    unexplained = _unexplained(subject, usages.values())
    found = {}
    for test, usage in usages.items():
        written = set(usage.written)
        if usage.opaque:
            # What the runner itself keeps in the home and temporary folders is in every record, this one too.
            written |= unexplained - set(usage.visited)
        if subject.gate.shares_process:
            written = {
                path
                for path in written
                if not path.startswith("/tmp/") or _exists(subject.workspace, path)
            }
        found[test] = structs.replace(usage, written=tuple(sorted(written)))
    return found


def _unexplained(subject: Subject, fresh: Collection[Usage]) -> set[str]:
    """The new paths that some test has looked for, now or in its last pass, and that none was seen to write."""
    if not any(usage.opaque for usage in fresh):
        return set()
    earlier = subject.recall.records().values() if subject.recall else ()
    workspace = subject.workspace
    paths = set(_sought(workspace, [*fresh, *earlier]))
    for usage in fresh:
        for path in usage.written:
            paths.difference_update(ancestors(path))
    paths -= _given_paths(workspace)
    return {path for path in paths if not workspace.tree.holds(path) and _exists(workspace, path)}


def _sought(workspace: Workspace, usages: Collection[Usage]) -> Iterator[str]:
    for usage in usages:
        yield from (*usage.modules, *usage.read, *usage.probed, *usage.visited)
    for folder in {folder for usage in usages for folder in usage.listed}:
        if os.path.isdir(workspace.files / folder):
            yield from (child(folder, name) for name in os.listdir(workspace.files / folder))


def _given_paths(workspace: Workspace) -> set[str]:
    """What the gate found there beside the tree: its loans, and other gates' outputs."""
    paths = (".git", *workspace.lent, *workspace.restored)
    return {place for path in paths for place in ancestors(path)}


def _exists(workspace: Workspace, path: str) -> bool:
    return os.path.lexists(_on_disk(workspace, path))


def _on_disk(workspace: Workspace, path: str) -> Path:
    for prefix, folder in (("/tmp/", workspace.temp), ("/home/", workspace.home)):
        if path.startswith(prefix):
            return folder / path.removeprefix(prefix)
    return workspace.files / path
