"""What the way a child ended says about a gate. Nothing that the child printed counts."""

from collections.abc import Sequence
from signal import Signals

from msgspec import Struct

from truegreen.model.gate import GateResult
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic, Verdict

_SHELL_COULD_NOT_START = (126, 127)


class Finding(Struct, frozen=True):
    """Something that keeps a gate from passing, and the verdict that it calls for."""

    status: Verdict
    diagnostic: Diagnostic


class Ran(Struct, frozen=True):
    """A gate's result with one round's files added, and what is wrong beyond them."""

    result: GateResult
    findings: Sequence[Finding]


def failure(diagnostic: Diagnostic) -> Finding:
    """A fault of the tree."""
    return Finding(Verdict.FAIL, diagnostic)


def lack_of_evidence(diagnostic: Diagnostic) -> Finding:
    """Something that leaves it unknown whether the tree is green."""
    return Finding(Verdict.INCOMPLETE, diagnostic)


def judge_exit(ended: Exit, timeout: float, *, shell: bool = False) -> Finding | None:
    """What is wrong with this ending. None for a clean exit."""
    if ended.clean:
        return None
    if ended.out_of_memory:
        message = "ran out of memory, and a process was killed"
        hint = (
            "Find what grows, or raise `memory` under [sandbox]. "
            "Gates in one container share the cap."
        )
        return lack_of_evidence(Diagnostic("memory-kill", message, hint))
    if ended.timed_out:
        hint = "Find what hangs, or raise the gate's `timeout`."
        return lack_of_evidence(Diagnostic("timeout", f"timed out after {timeout:g} s", hint))
    if ended.stopped:
        return lack_of_evidence(Diagnostic("stopped", "was stopped before it finished"))
    if ended.start_error:
        return _never_started(ended.start_error)
    if shell and ended.code in _SHELL_COULD_NOT_START:
        return _never_started(f"the shell exited with status {ended.code}")
    if ended.signal:
        return failure(Diagnostic("signal", f"was killed by {_signal_name(ended.signal)}"))
    return failure(Diagnostic("exit-status", f"exited with status {ended.code}"))


def _never_started(cause: str) -> Finding:
    hint = "Install the program, or put it on PATH. `truegreen doctor` shows what a gate can find."
    message = f"the command never started ({cause})"
    return lack_of_evidence(Diagnostic("never-started", message, hint))


def _signal_name(number: int) -> str:
    try:
        return Signals(number).name
    except ValueError:
        return f"signal {number}"
