"""Runs any command on a tree, in the sandbox that a gate would get."""

import math
from collections.abc import Callable

from truegreen.config.gates import CommandGate
from truegreen.context.gate import resolve_gate
from truegreen.context.request import Request
from truegreen.context.tree import open_context
from truegreen.execute.cancel import Cancel
from truegreen.execute.endings import judge_exit
from truegreen.execute.inspection import browser_findings, browser_notes
from truegreen.execute.job import job_in
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic


def run_command(
    request: Request, command: tuple[str, ...], *, browser: bool, say: Callable[[Diagnostic], None]
) -> Exit:
    """The command starts at the tree's root, and writes to our own output.

    It has no input and no time limit. `say` is told whatever the exit status would not show.
    """
    gate = resolve_gate(open_context(request), "(run)", CommandGate(run=command, browser=browser))
    with WorkspaceLease(gate, None, Cancel()) as lease:
        workspace = lease.open()
        workspace.start_browser()
        for note in browser_notes(workspace):
            say(note)
        ended = job_in(workspace).run_child(command, {}, (None, None), math.inf)
        for finding in browser_findings(workspace):
            say(finding.diagnostic)
        ending = judge_exit(ended, math.inf)
        if ending and ended.out_of_memory:
            say(ending.diagnostic)
        return ended
