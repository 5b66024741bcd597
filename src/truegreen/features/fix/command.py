"""The work of `truegreen fix`."""

import sys
from collections.abc import Collection, Sequence

from truegreen.context.tree import TreeContext
from truegreen.features.fix.applying import ConflictError, apply_fixes
from truegreen.features.fix.choosing import fixing_gates, uncommitted_paths
from truegreen.features.fix.fixers import Scope, run_fixers
from truegreen.features.fix.fixes import Fixes
from truegreen.features.fix.report import print_diagnostics, print_fixed
from truegreen.model.verdict import Diagnostic, Refusal, Verdict, worst
from truegreen.model.words import some
from truegreen.report.text import write


def fix_files(context: TreeContext) -> Verdict:
    """Fix the tree, and say what was done. It passes if every fixer did, and nothing conflicts."""
    gates = fixing_gates(context)
    if not gates:
        raise Refusal(_no_fixer(context.request.gates))
    fixes = run_fixers(context, Scope(gates=gates, paths=_paths_to_fix(context)))
    verdicts = [Verdict.PASS, *(finding.status for finding in fixes.findings)]
    if fixes.files:
        verdicts.append(_apply(context, fixes))
    elif not fixes.findings:
        write(sys.stdout, ["nothing to fix"])
    print_diagnostics("warning", fixes.warnings)
    print_diagnostics("error", (finding.diagnostic for finding in fixes.findings))
    return worst(verdicts)


def _no_fixer(named: Sequence[str]) -> Diagnostic:
    message = "no gate of the commit stage has a `fix` command"
    if named:
        message = f"there is no `fix` command for {some(named)}"
    hint = 'Give a gate one, as in fix = ["prettier", "--write", "{files}"].'
    return Diagnostic("no-fixer", message, hint)


def _paths_to_fix(context: TreeContext) -> Collection[str]:
    if context.request.all:
        return context.tree.blobs
    paths = uncommitted_paths(context)
    if not context.request.staged:
        # A commit that skipped the hook may have brought in what fails the check.
        paths.update(context.changes)
    return paths


def _apply(context: TreeContext, fixes: Fixes) -> Verdict:
    is_staged = context.request.staged
    try:
        absent = apply_fixes(context.repository, fixes.files, context.tree if is_staged else None)
    except ConflictError as conflict:
        print_diagnostics("error", conflict.diagnostics)
        return Verdict.FAIL
    if is_staged:
        print_fixed(fixes.files, are_staged=True)
        return Verdict.PASS
    fixed = {path: fix for path, fix in fixes.files.items() if path not in absent}
    print_fixed(fixed, are_staged=False)
    message = "its fix is left out, since the checkout has no such file"
    hint = "Outside a sparse checkout, `truegreen fix --staged` can fix a file in the index."
    left_out = [Diagnostic("fix-left-out", message, hint, path) for path in absent]
    print_diagnostics("warning", left_out)
    return Verdict.PASS
