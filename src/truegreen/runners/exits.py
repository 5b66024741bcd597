"""Reads the way a runner's process ended."""

from truegreen.model.outcome import Exit


def describe(exit_: Exit) -> str:
    """Words that follow "it" or "the process"."""
    if exit_.start_error:
        return f"could not start ({exit_.start_error})"
    if exit_.out_of_memory:
        return "ran out of memory"
    if exit_.timed_out:
        return "timed out"
    if exit_.stopped:
        return "was stopped"
    return (
        f"was killed by signal {exit_.signal}"
        if exit_.signal
        else f"exited with status {exit_.code}"
    )


def ended_by_itself(exit_: Exit) -> bool:
    return not (exit_.start_error or exit_.timed_out or exit_.stopped or exit_.out_of_memory)
