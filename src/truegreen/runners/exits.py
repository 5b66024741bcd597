"""Reads the way in which a runner's process ended."""

from truegreen.model.outcome import Exit


def describe(ended: Exit) -> str:
    """How it ended, in words that follow "it" or "the process"."""
    if ended.start_error:
        return f"could not start ({ended.start_error})"
    if ended.out_of_memory:
        return "ran out of memory"
    if ended.timed_out:
        return "timed out"
    if ended.stopped:
        return "was stopped"
    if ended.signal:
        return f"was killed by signal {ended.signal}"
    return f"exited with status {ended.code}"


def ended_by_itself(ended: Exit) -> bool:
    """Whether it started, and neither truegreen nor a limit cut it short."""
    return not (ended.start_error or ended.timed_out or ended.stopped or ended.out_of_memory)
