"""Finds what a fixer has done to its copy of the tree, and which part of that may be applied."""

import stat
from collections.abc import Collection

from truegreen.execute.inspection import is_own_file
from truegreen.execute.workspace import Workspace
from truegreen.features.fix.choosing import is_plain_file
from truegreen.features.fix.fixes import FileFix, Fixes
from truegreen.model.paths import ancestors
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import some


def difference_in(workspace: Workspace, fixable: Collection[str] | None) -> Fixes:
    """The edits to the `fixable` paths, or with None all edits and new files.

    The sandbox must be closed.
    """
    taken = []
    unsafe = []
    outside = []
    for path in _touched_paths(workspace):
        if not _was_and_is_plain(workspace, path):
            unsafe.append(path)
        elif fixable is not None and path not in fixable:
            outside.append(path)
        else:
            taken.append(path)
    warnings = _left_out(unsafe, outside)
    if not taken:
        return Fixes(tree=workspace.tree, warnings=warnings)
    checkout = workspace.slot.checkout
    originals = checkout.original_contents([path for path in taken if path in workspace.tree.blobs])
    files = {path: _fix_of(workspace, path, originals.get(path)) for path in taken}
    return Fixes(tree=checkout.tree_with(taken), files=files, warnings=warnings)


def _touched_paths(workspace: Workspace) -> list[str]:
    """What was lent or built for the gate is not the fixer's work, and nor is what git ignores."""
    checkout = workspace.slot.checkout
    supplied = {*workspace.lent, *workspace.restored}
    added = [path for path in checkout.added() if supplied.isdisjoint(ancestors(path))]
    if added:
        ignored = set(workspace.gate.context.repository.ignored(added))
        added = [path for path in added if path not in ignored]
    modified = [path for path in checkout.modified() if path not in supplied]
    return [*modified, *added]


def _was_and_is_plain(workspace: Workspace, path: str) -> bool:
    """Whether it is a regular file now, and took the place of nothing else."""
    if not is_own_file(workspace, path) or (workspace.files / path).is_symlink():
        return False
    tree = workspace.tree
    if is_plain_file(tree, path):
        return True
    return not tree.has_folder(path) and tree.blobs.keys().isdisjoint(ancestors(path))


def _fix_of(workspace: Workspace, path: str, before: bytes | None) -> FileFix:
    file = workspace.files / path
    is_executable = bool(file.stat().st_mode & stat.S_IXUSR)
    was_executable = path in workspace.tree.executables
    return FileFix(
        before=before,
        after=file.read_bytes(),
        makes_executable=is_executable and not was_executable,
    )


def _left_out(unsafe: list[str], outside: list[str]) -> list[Diagnostic]:
    warnings = []
    if unsafe:
        message = f"its change to {some(unsafe)} is left out"
        hint = "Fixing deletes no file, and changes no symlink or submodule. Do that yourself."
        warnings.append(Diagnostic("fix-left-out", message, hint))
    if outside:
        message = f"its change to {some(outside)} is left out, as no part of this commit"
        hint = "`truegreen fix` makes that change in the working tree."
        warnings.append(Diagnostic("fix-left-out", message, hint))
    return warnings
