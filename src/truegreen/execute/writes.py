"""Looks at what a gate wrote into its tree."""

from truegreen.config.gates import TestGate
from truegreen.execute.endings import Finding
from truegreen.execute.workspace import Workspace
from truegreen.ledger.outputs import content_id
from truegreen.model.globs import matcher, matching, unmatched
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.words import some
from truegreen.state.secrets import SECRETS

_SNAPSHOTS = ("**/__snapshots__/**", "**/*.{snap,snapshot}", "!**/node_modules/**")
_DIFFED_FILES = 20


def forbidden_writes(workspace: Workspace) -> list[Finding]:
    """A gate that changed the tree has judged another one. The diff goes into its log."""
    checkout, is_output = workspace.slot.checkout, matcher(workspace.gate.outputs)
    changed = [
        path
        for path in checkout.modified()
        if not is_output(path) and not _as_restored(workspace, path)
    ]
    findings = []
    if changed:
        with workspace.log.open("a", encoding="utf-8") as log:
            log.write(f"\n{SECRETS.hidden_in(checkout.diff(changed[:_DIFFED_FILES]))}")
        hint = "Make and stage that change yourself, and have the gate only check. A built file belongs in `outputs`."
        findings.append(
            Diagnostic(
                "tree-modified", f"it changed the tracked file {some(changed, 1)}", hint, changed[0]
            )
        )
    for path in (
        matching(_SNAPSHOTS, checkout.untracked()) if isinstance(workspace.gate, TestGate) else ()
    ):
        if not _as_restored(workspace, path):
            hint = "Write the snapshot with your runner, look at it, and stage it."
            findings.append(
                Diagnostic(
                    "snapshot-written",
                    "a test wrote this snapshot, so it compared nothing",
                    hint,
                    path,
                )
            )
    return [(Verdict.FAIL, diagnostic) for diagnostic in findings]


def built_files(workspace: Workspace) -> tuple[list[str], list[Finding]]:
    """The files that match the gate's `outputs`, each glob of which must match one."""
    outputs = workspace.gate.outputs
    candidates = matching(outputs, [*workspace.slot.checkout.untracked(), *workspace.tree.blobs])
    built = [path for path in candidates if _is_own_file(workspace, path)]
    hint = "Correct the glob. What a gate writes into a lent folder, such as node_modules, is thrown away."
    missing = (
        Diagnostic("glob-unmatched", f"outputs: {glob!r} matches nothing", hint)
        for glob in unmatched(outputs, built)
    )
    return built, [(Verdict.INCOMPLETE, diagnostic) for diagnostic in missing]


def _as_restored(workspace: Workspace, path: str) -> bool:
    return path in workspace.restored and workspace.restored[path] == content_id(
        workspace.files / path
    )


def _is_own_file(workspace: Workspace, path: str) -> bool:
    """A symlink among its parents could make us copy a file of the host."""
    file = workspace.files / path
    return (file.is_symlink() or file.is_file()) and file.parent.resolve() == file.parent
