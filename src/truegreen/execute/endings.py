"""What the way a child ended says about a gate. Nothing that the child printed counts."""

import os
from pathlib import Path
from signal import Signals

from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic, Verdict

Finding = tuple[Verdict, Diagnostic]
_SHELL_COULD_NOT_START = (126, 127)
_TAIL_BYTES = 64 * 1024
_KEPT_BYTES = 2**20


def judge_exit(ended: Exit, timeout: float, *, shell: bool = False) -> Finding | None:
    """None for a clean exit."""
    if ended.clean:
        return None
    if ended.out_of_memory:
        hint = "Find what grows, or raise `memory` under [sandbox]. Gates in one container share the cap."
        return Verdict.INCOMPLETE, Diagnostic(
            "memory-kill", "ran out of memory, and a process was killed", hint
        )
    if ended.timed_out:
        hint = "Find what hangs, or raise the gate's `timeout`."
        return Verdict.INCOMPLETE, Diagnostic("timeout", f"timed out after {timeout:g} s", hint)
    if ended.stopped:
        return Verdict.INCOMPLETE, Diagnostic("stopped", "was stopped before it finished")
    if ended.start_error or (shell and ended.code in _SHELL_COULD_NOT_START):
        cause = ended.start_error or f"the shell exited with status {ended.code}"
        hint = (
            "Install the program, or put it on PATH. `truegreen doctor` shows what a gate can find."
        )
        return Verdict.INCOMPLETE, Diagnostic(
            "never-started", f"the command never started ({cause})", hint
        )
    if ended.signal:
        name = (
            Signals(ended.signal).name if ended.signal in set(Signals) else f"signal {ended.signal}"
        )
        return Verdict.FAIL, Diagnostic("signal", f"was killed by {name}")
    return Verdict.FAIL, Diagnostic("exit-status", f"exited with status {ended.code}")


def keep_ends(log: Path) -> None:
    """Of a flood, only the start and the end say anything, and twenty runs of it would fill a disk."""
    with log.open("r+b") as file:
        left_out = file.seek(-_KEPT_BYTES, os.SEEK_END) - _KEPT_BYTES
        end = file.read(_KEPT_BYTES)
        file.truncate(file.seek(_KEPT_BYTES))
        file.write(f"\n[{left_out >> 20} MiB left out]\n".encode() + end)


def tail(log: Path, lines: int) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return "\n".join(
                file.read(_TAIL_BYTES).decode(errors="replace").rstrip().split("\n")[-lines:]
            )
    except FileNotFoundError:
        return ""
