"""Runs any command on the snapshot, in the sandbox."""

import math

from truegreen.check.request import Request
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.schema import Gate
from truegreen.model.outcome import Exit


def run_command(request: Request, command: tuple[str, ...]) -> Exit:
    """The command starts at the tree's root and writes to our own output. It has no input and no time limit."""
    with Subject(Session(request), "(run)", Gate(run=command), {}, None) as subject:
        return subject.workspace.run_child(command, {}, (None, None), math.inf)
