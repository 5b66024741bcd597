"""The sidecar in a gate's life: started before the first child that needs it, and held to account afterwards."""

from truegreen.execute.endings import Finding
from truegreen.execute.workspace import Workspace
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.runners.exits import describe


def browser_findings(workspace: Workspace) -> list[Finding]:
    """A script that ignores its errors would pass without a browser."""
    sidecar = workspace.sidecar
    if sidecar is None or sidecar.crash is None:
        return []
    ended, said = sidecar.crash
    message = f"Chromium {describe(ended)} while the gate ran:\n{said}"
    hint = "If it hit a cap, raise that under [sandbox.browser]."
    return [(Verdict.INCOMPLETE, Diagnostic("browser-ended", message, hint))]


def browser_notes(workspace: Workspace) -> list[Diagnostic]:
    if not workspace.loopback_name:
        return []
    message = (
        f"here {workspace.loopback_name} leads to 127.0.0.1, since the gate has no network of its own. "
        "Its pages are still no secure context"
    )
    return [Diagnostic("hostname-loopback", message, 'For an address of its own, use a sandbox with network = "none".')]
