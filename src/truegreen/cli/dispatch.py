"""Finds what a command line asks for, and turns a refusal into an exit status.

click is the only parser. It takes 25 ms to import, so the few command lines that run all day are
looked up whole in a table. Each row makes the very call that click would make.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from truegreen.cli import REFUSED
from truegreen.cli.verdict import run_check, run_hook, run_rules, run_stop_hook
from truegreen.context.request import Request
from truegreen.model.agents import AGENTS, CHECK_SECONDS
from truegreen.model.io_errors import io_error
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state import log

COMMON_CALLS: dict[tuple[str, ...], Callable[[], int]] = {
    ("hook", "run", "pre-commit"): partial(run_hook, "pre-commit", ()),
    ("hook", "run", "pre-merge-commit"): partial(run_hook, "pre-merge-commit", ()),
    ("check",): partial(run_check, Request(), "human"),
    ("rules",): partial(run_rules, Request(), (), "human"),
    ("rules", "--format", "json"): partial(run_rules, Request(), (), "json"),
    **{
        ("hook", "run", "stop", name): partial(run_stop_hook, name, CHECK_SECONDS)
        for name in AGENTS
    },
}


def dispatch(argv: list[str]) -> int:
    """Run a command line, and return its exit status. Only a bug or an interrupt is raised."""
    if os.environ.get("TRUEGREEN_VERBOSE", "") not in ("", "0"):
        log.enable()
    try:
        status = _call(argv)
    except Refusal as refusal:
        status = _refuse(refusal.diagnostics, argv)
    except BrokenPipeError:
        status = REFUSED
    except OSError as error:
        status = _refuse([io_error(error)], argv)
    if status == REFUSED and argv[:3] == ["hook", "run", "stop"]:
        status = 1  # Agents take 2 for an order to go on, and this error would come every time.
    log.note(f"exit status {status}")
    return status


def _call(argv: list[str]) -> int:
    if call := COMMON_CALLS.get(tuple(argv)):
        return call()
    from truegreen.cli.group import parse_and_run

    return parse_and_run(argv)


def _refuse(diagnostics: Sequence[Diagnostic], argv: list[str]) -> int:
    from truegreen.cli.output import emit_refusal

    with suppress(OSError):  # Nobody is left to tell.
        emit_refusal(diagnostics, argv)
    return REFUSED
