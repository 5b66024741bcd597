"""Fixes what is staged, before the commit hook checks it. The verdict is still the check's."""

import os
from collections.abc import Iterator
from typing import NoReturn

from truegreen.context.tree import TreeContext
from truegreen.features.fix.applying import ConflictError, apply_fixes
from truegreen.features.fix.choosing import fixing_gates, parent_trees, uncommitted_paths
from truegreen.features.fix.fixers import Scope, run_fixers
from truegreen.features.fix.fixes import Fixes
from truegreen.features.fix.hidden_edits import must_leave_index, require_no_hidden_edits
from truegreen.features.fix.report import print_diagnostics, print_fixed
from truegreen.git.capture import Index
from truegreen.model.verdict import Diagnostic, Refusal, Verdict


def fix_staged_files(context: TreeContext) -> bool:
    """Returns whether the index has changed. Raises `Refusal` if the commit must not go on."""
    gates = fixing_gates(context)
    if not gates or _would_git_drop_fixes():
        return False
    scope = Scope(gates=gates, paths=uncommitted_paths(context), spares_passed=True)
    fixes = run_fixers(context, scope)
    print_diagnostics("warning", _warnings(fixes))
    if not fixes.files:
        return False
    try:
        require_no_hidden_edits(context.repository, fixes.files)
        if must_leave_index():
            _fix_without_staging(context, fixes)
        apply_fixes(context.repository, fixes.files, context.tree)
    except ConflictError as conflict:
        print_diagnostics("warning", conflict.diagnostics)
        return False
    print_fixed(fixes.files, are_staged=True)
    _refuse_empty_commit(context)
    return True


def _would_git_drop_fixes() -> bool:
    """Hooks of `git merge` and `git am` may call this one, but only `commit` rereads the index."""
    is_merge = any(name.startswith("GITHEAD_") for name in os.environ)
    is_other_command = "GIT_EXEC_PATH" in os.environ and "GIT_INDEX_FILE" not in os.environ
    return is_merge or is_other_command


def _warnings(fixes: Fixes) -> Iterator[Diagnostic]:
    """A fault that a fixer could not mend is left for the check to report."""
    yield from fixes.warnings
    for finding in fixes.findings:
        if finding.status is not Verdict.FAIL:
            yield finding.diagnostic


def _fix_without_staging(context: TreeContext, fixes: Fixes) -> NoReturn:
    """That is how any fixer behaves under pre-commit."""
    apply_fixes(context.repository, fixes.files)
    print_fixed(fixes.files, are_staged=False)
    message = "under pre-commit, fixes cannot be staged without a risk to unstaged edits"
    hint = "Run `truegreen fix --staged`, and commit again. `truegreen hook install` avoids this."
    raise Refusal(Diagnostic("fix-not-staged", message, hint))


def _refuse_empty_commit(context: TreeContext) -> None:
    """Git has decided before the hook that there is something to commit."""
    parents = [tree.id for tree in parent_trees(context.repository)]
    if parents == [Index(context.repository).staged_tree().id]:
        message = "the fixes undo all that was staged, so the commit would be empty"
        hint = "If you still want it, commit again with --allow-empty or --amend."
        raise Refusal(Diagnostic("fix-empties-commit", message, hint))
