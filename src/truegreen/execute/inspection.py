"""Looks at what a gate did beside passing or failing: to its tree, its log and its browser."""

import os

from truegreen.config.gates import TestGate
from truegreen.config.globs import matcher, matching, unmatched
from truegreen.execute.endings import Finding, failure, lack_of_evidence
from truegreen.execute.logs import LOG_LIMIT, is_flooded
from truegreen.execute.workspace import Workspace
from truegreen.ledger.outputs import EMPTY_FOLDER, content_id
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import some
from truegreen.runners.exits import describe
from truegreen.state.secrets import SECRETS

_SNAPSHOTS = ("**/__snapshots__/**", "**/*.{snap,snapshot}", "!**/node_modules/**")
_DIFFED_FILES = 20


def browser_findings(workspace: Workspace) -> list[Finding]:
    """End the browser, and tell if it crashed. A script that ignores errors would not."""
    crash = workspace.end_browser()
    if crash is None:
        return []
    ended, last_words = crash
    message = f"Chromium {describe(ended)} while the gate ran:\n{last_words}"
    hint = "If it hit a cap, raise that under [sandbox.browser]."
    return [lack_of_evidence(Diagnostic("browser-ended", message, hint))]


def browser_notes(workspace: Workspace) -> list[Diagnostic]:
    """A warning if the configured host name could not be given an address of its own."""
    if not workspace.loopback_name:
        return []
    message = (
        f"here {workspace.loopback_name} leads to 127.0.0.1, since the gate has no network of its "
        "own. Its pages are still no secure context"
    )
    hint = 'For an address of its own, use a sandbox with network = "none".'
    return [Diagnostic("hostname-loopback", message, hint)]


def misconduct(workspace: Workspace) -> list[Finding]:
    """What the gate did that voids its run. Its sandbox must be closed."""
    return [*_flooded_log(workspace), *_changed_files(workspace), *_new_snapshots(workspace)]


def built_files(workspace: Workspace) -> list[str]:
    """The files that match the gate's `outputs`."""
    paths = [*workspace.slot.checkout.untracked(), *workspace.tree.blobs]
    candidates = matching(workspace.gate.config.outputs, paths)
    return [path for path in candidates if is_own_file(workspace, path)]


def built_empty_folders(workspace: Workspace) -> list[str]:
    """A path that stands for each empty folder among the gate's `outputs`."""
    marks = []
    for top in workspace.slot.checkout.untracked_folders():
        for folder, folders, files in os.walk(workspace.files / top):
            path = os.path.relpath(folder, workspace.files)
            if path in workspace.lent:
                folders.clear()
            elif not folders and not files:
                marks.append(f"{path}/{EMPTY_FOLDER}")
    return matching(workspace.gate.config.outputs, marks)


def missing_outputs(globs: tuple[str, ...], built: list[str]) -> list[Finding]:
    """Each glob of `outputs` must match something that was built."""
    hint = (
        "Correct the glob. "
        "What a gate writes into a lent folder, such as node_modules, is thrown away."
    )
    findings = []
    for glob in unmatched(globs, built):
        problem = Diagnostic("glob-unmatched", f"outputs: {glob!r} matches nothing", hint)
        findings.append(lack_of_evidence(problem))
    return findings


def _flooded_log(workspace: Workspace) -> list[Finding]:
    if not is_flooded(workspace.log):
        return []
    message = f"it printed more than {LOG_LIMIT >> 20} MiB"
    return [lack_of_evidence(Diagnostic("log-too-large", message, "Make the command quieter."))]


def _changed_files(workspace: Workspace) -> list[Finding]:
    """A gate that changed the tree has judged another one. The diff goes into its log."""
    checkout = workspace.slot.checkout
    is_output = matcher(workspace.gate.config.outputs)
    changed = []
    for path in checkout.modified():
        if not is_output(path) and not _is_as_restored(workspace, path):
            changed.append(path)
    if not changed:
        return []
    diff = SECRETS.hidden_in(checkout.diff(changed[:_DIFFED_FILES]))
    with workspace.log.open("a", encoding="utf-8") as log:
        log.write(f"\n{diff}")
    message = f"it changed the tracked file {some(changed, 1)}"
    hint = (
        "Make and stage that change yourself, and have the gate only check. "
        "A built file belongs in `outputs`."
    )
    return [failure(Diagnostic("tree-modified", message, hint, changed[0]))]


def _new_snapshots(workspace: Workspace) -> list[Finding]:
    if not isinstance(workspace.gate.config, TestGate):
        return []
    message = "a test wrote this snapshot, so it compared nothing"
    hint = "Write the snapshot with your runner, look at it, and stage it."
    findings = []
    for path in matching(_SNAPSHOTS, workspace.slot.checkout.untracked()):
        if not _is_as_restored(workspace, path):
            findings.append(failure(Diagnostic("snapshot-written", message, hint, path)))
    return findings


def _is_as_restored(workspace: Workspace, path: str) -> bool:
    """Whether it is another gate's output, and unchanged."""
    if path not in workspace.restored:
        return False
    return workspace.restored[path] == content_id(workspace.files / path)


def is_own_file(workspace: Workspace, path: str) -> bool:
    """A symlink among its parents could make us copy a file of the host."""
    file = workspace.files / path
    if file.parent.resolve() != file.parent:
        return False
    return file.is_symlink() or file.is_file()
