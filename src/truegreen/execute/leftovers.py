"""Looks at what a round of tests has left on disk, to tell which files affect others.

It must be called while the workspace is still as the round left it.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import structs

from truegreen.execute.workspace import Workspace
from truegreen.model.paths import ancestors, child
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage

# How a usage spells the gate's own temporary and home folders.
_TEMP = "/tmp/"
_HOME = "/home/"
_MKDTEMP_TEMPLATE = "XXXXXX"
_PYTHONS_CACHES = frozenset({"__pycache__", ".pytest_cache"})


def with_true_writes(
    workspace: Workspace, usages: Mapping[TestFile, Usage], earlier: Callable[[], Iterable[Usage]]
) -> dict[TestFile, Usage]:
    """The round's usages, with their `written` paths corrected. `earlier` gives the ledger's."""
    unexplained: set[str] = set()
    if any(usage.opaque for usage in usages.values()):
        unexplained = _unexplained_paths(workspace, usages.values(), earlier())
        if workspace.tracing:
            # One opaque file may then run without another, whose program reads what it left.
            unexplained.update(_stray_files(workspace, usages.values()))
    corrected = {}
    for test, usage in usages.items():
        written = set(usage.written)
        if usage.opaque:
            # A new file that no usage accounts for was written by a program that nobody watched.
            # What the runner keeps in the home and temporary folders is in every usage's `visited`.
            written |= unexplained - set(usage.visited)
        if workspace.gate.config.shares_process:
            # Each usage holds what the earlier files looked at. A temporary file that is gone would
            # tie them all together.
            written -= _vanished_temporaries(workspace, written)
        corrected[test] = structs.replace(usage, written=tuple(sorted(written)))
    return corrected


def who_affects_others(
    workspace: Workspace, usages: Mapping[TestFile, Usage]
) -> dict[TestFile, bool]:
    """For each file, whether it leaves state in its process, or writes where another could look."""
    is_any_opaque = any(usage.opaque for usage in usages.values())
    has_stray_files = is_any_opaque and bool(_stray_files(workspace, usages.values()))
    affects = {}
    for test, usage in usages.items():
        may_have_written = has_stray_files and usage.opaque is not None
        # Every run imports all files, so what an import leaves is met in any case.
        leaves_state = usage.leaves not in (None, "import")
        affects[test] = leaves_state or may_have_written or _writes_for_others(workspace, usage)
    return affects


def _unexplained_paths(
    workspace: Workspace, fresh: Collection[Usage], earlier: Iterable[Usage]
) -> set[str]:
    """The new paths that some test has looked for, now or before, and none was seen to write."""
    paths = set(_sought_paths(workspace, [*fresh, *earlier]))
    for path in (".git", *_mount_points(workspace), *_explained_paths(workspace, fresh)):
        paths.difference_update(ancestors(path))
    new = (path for path in paths if not workspace.tree.holds(path))
    return {path for path in new if _exists(workspace, path)}


def _mount_points(workspace: Workspace) -> list[str]:
    """A sandbox makes folders in the gate's /tmp to show it these, if they lie in the host's."""
    if not workspace.gate.engine.is_isolated:
        return []
    slot = workspace.slot
    shown = [str(workspace.sandbox.root), str(slot.folder), str(slot.kept), str(workspace.probes)]
    return [path for path in shown if path.startswith(_TEMP)]


def _stray_files(workspace: Workspace, usages: Iterable[Usage]) -> list[str]:
    """The files that the tree has gained, and that no usage accounts for."""
    explained = _explained_paths(workspace, usages)
    strays = []
    for path in workspace.slot.checkout.untracked():
        is_cache = not _PYTHONS_CACHES.isdisjoint(path.split("/"))
        if not is_cache and explained.isdisjoint(ancestors(path)):
            strays.append(path)
    return strays


def _explained_paths(workspace: Workspace, usages: Iterable[Usage]) -> set[str]:
    """What was lent, what other gates built, and what tests were seen to write."""
    paths = {*workspace.lent, *workspace.restored}
    for usage in usages:
        paths.update(usage.written)
    return paths


def _sought_paths(workspace: Workspace, usages: Iterable[Usage]) -> Iterator[str]:
    listed: set[str] = set()
    for usage in usages:
        yield from (*usage.modules, *usage.read, *usage.probed, *usage.visited)
        listed.update(usage.listed)
    for folder in listed:
        if os.path.isdir(workspace.files / folder):
            for name in os.listdir(workspace.files / folder):
                yield child(folder, name)


def _vanished_temporaries(workspace: Workspace, paths: Iterable[str]) -> set[str]:
    temporary = (path for path in paths if path.startswith(_TEMP))
    return {path for path in temporary if not _exists(workspace, path)}


def _writes_for_others(workspace: Workspace, usage: Usage) -> bool:
    tree = workspace.tree
    for path in usage.written:
        is_tracked = not path or path in tree.blobs or tree.has_folder(path)
        if not is_tracked and not _is_from_mkdtemp(path, usage):
            return True
    return False


def _is_from_mkdtemp(path: str, usage: Usage) -> bool:
    """A usage shows that call as a look at the prefix, to which six random letters are added."""
    prefix = path[: -len(_MKDTEMP_TEMPLATE)]
    return prefix in usage.visited or prefix + _MKDTEMP_TEMPLATE in usage.visited


def _exists(workspace: Workspace, path: str) -> bool:
    return os.path.lexists(_on_disk(workspace, path))


def _on_disk(workspace: Workspace, path: str) -> Path:
    if path.startswith(_TEMP):
        return workspace.temp / path.removeprefix(_TEMP)
    if path.startswith(_HOME):
        return workspace.home / path.removeprefix(_HOME)
    return workspace.files / path
