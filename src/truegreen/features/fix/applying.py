"""Applies fixes to the user's files and index: the only place where truegreen edits those.

All is worked out before anything is written. The files go first, so that a kill leaves a fix
unstaged, where the next run finds it made. The other way round, it would look undone by the user.
"""

import stat
from collections.abc import Mapping
from functools import partial
from threading import Event

from msgspec import Struct

from truegreen.features.fix.combining import combined
from truegreen.features.fix.fixes import FileFix
from truegreen.features.fix.writing import (
    FileChangedError,
    Rewrite,
    content_of,
    is_free,
    is_replaceable,
    rewrite,
)
from truegreen.git.merging import merged
from truegreen.git.repository import Repository
from truegreen.git.staging import Entry, IndexBusyError, add_blob, staging_areas
from truegreen.git.tree import EXECUTABLE_MODE, Tree
from truegreen.model.verdict import Diagnostic
from truegreen.state.drafts import remove_drafts
from truegreen.state.folders import folder_name, state_home
from truegreen.state.locks import wait_for_lock

_NOTHING_CHANGED = "Nothing was changed."
_PARTLY_DONE = "Some files are fixed, but the index is as it was."


class ConflictError(Exception):
    """The fixes cannot be applied. Each diagnostic says whether anything was changed."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics = diagnostics


class _DiskPlan(Struct, frozen=True):
    rewrites: list[Rewrite]
    # The paths that are no regular file on disk: deleted, or outside a sparse checkout.
    absent: list[str]


def apply_fixes(
    repository: Repository, fixes: Mapping[str, FileFix], staged: Tree | None = None
) -> list[str]:
    """Fix the files, and if the fixes are to the `staged` tree, the index. Raises `ConflictError`.

    Returns the paths for which the checkout has no file to fix.
    """
    lock = state_home() / "fixing" / f"{folder_name(repository.git_dir)}.lock"
    with wait_for_lock(lock, Event()):
        remove_drafts(repository.git_dir)
        if staged is None:
            return _fix_files(repository, fixes)
        return _fix_files_and_index(repository, fixes, staged)


def _fix_files_and_index(
    repository: Repository, fixes: Mapping[str, FileFix], staged: Tree
) -> list[str]:
    areas = staging_areas(repository)
    expected = {path: Entry(staged.mode_of(path), staged.blobs[path]) for path in fixes}
    wanted = {path: _entry_for(repository, staged, path, fix) for path, fix in fixes.items()}
    state = _NOTHING_CHANGED
    try:
        for area in areas:
            area.require(expected)
        absent = _fix_files(repository, fixes)
        state = _PARTLY_DONE
        for area in areas:
            area.replace(expected, wanted)
    except IndexBusyError as busy:
        raise ConflictError(Diagnostic("fix-conflict", str(busy), f"{state} Try again.")) from busy
    return absent


def _entry_for(repository: Repository, staged: Tree, path: str, fix: FileFix) -> Entry:
    mode = staged.mode_of(path)
    if fix.makes_executable:
        mode = EXECUTABLE_MODE
    return Entry(mode, add_blob(repository, path, fix.after))


def _fix_files(repository: Repository, fixes: Mapping[str, FileFix]) -> list[str]:
    plan = _plan_for_disk(repository, fixes)
    try:
        rewrite(plan.rewrites, repository.git_dir)
    except FileChangedError as changed:
        state = _PARTLY_DONE if changed.done else _NOTHING_CHANGED
        path = str(changed.file.relative_to(repository.root))
        message = "it was saved just as it was being fixed"
        saved = Diagnostic("fix-conflict", message, f"{state} Try again.", path)
        raise ConflictError(saved) from changed
    return plan.absent


def _plan_for_disk(repository: Repository, fixes: Mapping[str, FileFix]) -> _DiskPlan:
    plan = _DiskPlan(rewrites=[], absent=[])
    conflicts: list[Diagnostic] = []
    for path, fix in fixes.items():
        on_disk = content_of(repository.root / path)
        if on_disk is None and fix.before is not None:
            plan.absent.append(path)
            continue
        try:
            if one := _rewrite_for(repository, path, fix, on_disk):
                plan.rewrites.append(one)
        except ConflictError as conflict:
            conflicts.extend(conflict.diagnostics)
    if conflicts:
        raise ConflictError(*conflicts)
    return plan


def _rewrite_for(
    repository: Repository, path: str, fix: FileFix, on_disk: bytes | None
) -> Rewrite | None:
    """None if the file has the fix already."""
    file = repository.root / path
    if fix.before is None or on_disk is None:
        new: bytes | None = fix.after
        if on_disk != new and not is_free(file):
            raise _conflict(path, "a fixer makes this file, but something is in its way", "Move it")
    else:
        new = combined(fix.before, fix.after, on_disk, partial(merged, repository.store))
    if new is None:
        message = "the fix conflicts with an edit that is not staged, or was saved meanwhile"
        raise _conflict(path, message, "Run `truegreen fix`, and stage what you mean to commit")
    if new == on_disk and (not fix.makes_executable or file.stat().st_mode & stat.S_IXUSR):
        return None
    if not is_replaceable(file):
        raise _conflict(path, "its folder cannot be written to", "Make it writable")
    return Rewrite(file=file, old=on_disk, new=new, makes_executable=fix.makes_executable)


def _conflict(path: str, message: str, remedy: str) -> ConflictError:
    return ConflictError(Diagnostic("fix-conflict", message, f"{_NOTHING_CHANGED} {remedy}.", path))
