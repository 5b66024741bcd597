"""Runs any command on the snapshot, in the sandbox."""

import math
from collections.abc import Callable

from truegreen.check.request import Request
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.gates import CommandGate
from truegreen.execute.browsing import browser_findings, browser_notes
from truegreen.execute.endings import judge_exit
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic


def run_command(
    request: Request, command: tuple[str, ...], *, browser: bool, say: Callable[[Diagnostic], None]
) -> Exit:
    """The command starts at the tree's root and writes to our own output. It has no input and no time limit."""
    with Subject(
        Session(request), "(run)", CommandGate(run=command, browser=browser), {}, None
    ) as subject:
        workspace = subject.workspace
        workspace.start_browser()
        for note in browser_notes(workspace):
            say(note)
        ended = workspace.run_child(command, {}, (None, None), math.inf)
        memory = judge_exit(ended, math.inf) if ended.out_of_memory else None
        for _, problem in (*browser_findings(workspace), *([memory] if memory else [])):
            say(problem)
        return ended
