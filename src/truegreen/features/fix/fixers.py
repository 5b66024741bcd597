"""Runs the fixers in the sandbox, each on the tree that the one before it has left."""

import time
from collections.abc import Collection, Sequence

from msgspec import Struct, structs

from truegreen.config.children import children_for
from truegreen.config.gates import EachGate, Gate
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.execute.cancel import Cancel
from truegreen.execute.cores import Cores
from truegreen.execute.endings import Finding, judge_exit, lack_of_evidence
from truegreen.execute.job import job_in
from truegreen.execute.logs import tail
from truegreen.execute.served import serving
from truegreen.execute.workspace import Workspace, WorkspaceLease
from truegreen.features.fix.choosing import files_for
from truegreen.features.fix.difference import difference_in
from truegreen.features.fix.fixes import FileFix, Fixes
from truegreen.features.fix.preparing import prepared_gate, without_passed
from truegreen.features.fix.report import print_start
from truegreen.git.tree import Tree
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state.parallel import map_parallel

# All fixers share the slot of this name, so that nothing which they leave can reach a check.
_SLOT = "(fix)"
# From here on, a status is a shell's or a launcher's word that a program was killed or not found.
_FIRST_ABNORMAL_STATUS = 126
_LINES_OF_OUTPUT = 30
_SMALLEST_BLOCK = 1024


class Scope(Struct, frozen=True, kw_only=True):
    """What to fix."""

    gates: Sequence[str]
    paths: Collection[str]
    # A fixer is not given the files that its gate has passed.
    spares_passed: bool = False


def run_fixers(context: TreeContext, scope: Scope) -> Fixes:
    """What the fixers make of the tree. Nothing of the user's is written."""
    fixes = Fixes(tree=context.tree)
    for name in scope.gates:
        try:
            step = _fix_for_gate(context, scope, name, fixes)
        except Refusal as refusal:
            findings = [lack_of_evidence(cause) for cause in refusal.diagnostics]
            step = Fixes(tree=fixes.tree, findings=findings)
        fixes = fixes.then(_as_work_of(name, step))
    return fixes


def _fix_for_gate(context: TreeContext, scope: Scope, name: str, earlier: Fixes) -> Fixes:
    nothing = Fixes(tree=earlier.tree)
    config = context.policy.gates[name]
    files = files_for(config, context.tree, scope.paths)
    just_fixed = files_for(config, earlier.tree, earlier.files)
    # Only the changes that a fixer may make bound one that takes no files.
    is_bounded = isinstance(config, EachGate) or context.request.staged
    if is_bounded and not files and not just_fixed:
        return nothing
    gate = prepared_gate(context, name)
    if scope.spares_passed:
        files = without_passed(gate, files)
        if not files and not just_fixed:
            return nothing
    print_start(name)
    fixable = None
    if context.request.staged:
        fixable = scope.paths
    return _run_fixer(_for_fixing(gate, earlier.tree), sorted({*files, *just_fixed}), fixable)


def _for_fixing(gate: ResolvedGate, tree: Tree) -> ResolvedGate:
    """The gate with its own tools and sandbox, on another tree. It keeps no trace and no pass."""
    return structs.replace(
        gate,
        name=_SLOT,
        # `all` starts it with no cache, in which a tool might find a file to need no fix.
        context=gate.context.for_tree(tree, structs.replace(gate.context.request, all=True)),
        config=structs.replace(gate.config, reuse=False),
    )


def _run_fixer(gate: ResolvedGate, files: list[str], fixable: Collection[str] | None) -> Fixes:
    cancel = Cancel()
    commands = _commands(gate.config, files)
    with (
        Cores(serial=False).turn(gate.config, len(commands), cancel) as workers,
        WorkspaceLease(gate, None, cancel) as lease,
    ):
        workspace = lease.open()
        workspace.start_browser()
        job = job_in(workspace)

        def run_one(argv: Sequence[str], _lane: int) -> Exit:
            outputs = (workspace.log, workspace.log)
            return job.run_child(argv, {}, outputs, time.monotonic() + gate.config.timeout)

        with serving(workspace):
            endings = map_parallel(run_one, commands, workers, cancel)
        workspace.close_sandbox()
        return _result(workspace, endings, fixable)


def _commands(gate: Gate, files: list[str]) -> list[Sequence[str]]:
    assert gate.fix
    if isinstance(gate.fix, str):
        return [("/bin/sh", "-c", gate.fix)]
    if isinstance(gate, EachGate):
        return [child.argv for child in children_for(gate.fix, gate.folder, files)]
    return [gate.fix]


def _result(workspace: Workspace, endings: list[Exit], fixable: Collection[str] | None) -> Fixes:
    """Many fixers exit with 1 after sound work. One that is cut short may leave half a file."""
    for ended in endings:
        if _was_cut_short(ended):
            return _discarded(workspace, _cause_of(workspace, ended))
    fixes = difference_in(workspace, fixable)
    failed = [ended for ended in endings if not ended.clean]
    if not failed:
        return fixes
    cause = _cause_of(workspace, failed[0])
    if any(_may_be_torn(fix) for fix in fixes.files.values()):
        return _discarded(workspace, cause)
    return structs.replace(fixes, findings=[Finding(Verdict.FAIL, _with_output(workspace, cause))])


def _was_cut_short(ended: Exit) -> bool:
    if ended.timed_out or ended.stopped or ended.out_of_memory:
        return True
    return ended.code is None or ended.code >= _FIRST_ABNORMAL_STATUS


def _may_be_torn(fix: FileFix) -> bool:
    """A crash or a full disk leaves a file empty, or ends it at the end of a block."""
    had_content = bool(fix.before and fix.before.strip())
    return had_content and len(fix.after) % _SMALLEST_BLOCK == 0


def _cause_of(workspace: Workspace, ended: Exit) -> Diagnostic:
    finding = judge_exit(ended, workspace.gate.config.timeout, shell=True)
    assert finding
    return finding.diagnostic


def _discarded(workspace: Workspace, cause: Diagnostic) -> Fixes:
    cause = structs.replace(cause, message=f"{cause.message}, so nothing that it wrote is kept")
    return Fixes(tree=workspace.tree, findings=[lack_of_evidence(_with_output(workspace, cause))])


def _with_output(workspace: Workspace, cause: Diagnostic) -> Diagnostic:
    output = tail(workspace.log, _LINES_OF_OUTPUT)
    if not output:
        return cause
    return structs.replace(cause, message=f"{cause.message}\n{output}\n")


def _as_work_of(name: str, fixes: Fixes) -> Fixes:
    """The same, with the gate's name on every part."""

    def named(diagnostic: Diagnostic) -> Diagnostic:
        return structs.replace(diagnostic, message=f"the fixer of {name}: {diagnostic.message}")

    return Fixes(
        tree=fixes.tree,
        files={path: structs.replace(fix, gates=(name,)) for path, fix in fixes.files.items()},
        findings=[Finding(found.status, named(found.diagnostic)) for found in fixes.findings],
        warnings=[named(warning) for warning in fixes.warnings],
    )
