"""The parts of running a gate that are loaded only where they are of use."""

import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.config.browser import Browser
from truegreen.context.gate import ResolvedGate
from truegreen.git.slot import Slot
from truegreen.model.trace import Trace
from truegreen.state import log as verbose
from truegreen.state.secrets import SECRETS

if TYPE_CHECKING:
    from truegreen.execute.tracing import Tracing
    from truegreen.sandbox.protocol import Sandbox
    from truegreen.sandbox.sidecar import Sidecar


def why_trace_is_off() -> str | None:
    """Why no trace is even tried here, if that is so."""
    if sys.platform != "linux":
        return "only Linux tells which files are opened"
    if os.environ.get("TRUEGREEN_TRACE") == "off":
        return "TRUEGREEN_TRACE is off"
    return None


def start_tracing(
    gate: ResolvedGate,
    slot: Slot,
    sandbox: "Sandbox",
    built: Collection[str],
    scratch: Path,
    cached: Trace,
) -> "Tracing | None":
    """Follow what is opened in the slot from now on. None where that cannot be done."""
    if why := why_trace_is_off():
        verbose.note(f"{gate.name} has no trace: {why}")
        return None
    from truegreen.execute.tracing import Tracing

    try:
        tracing = Tracing(slot, gate.context.tree, built, scratch, cached)
    except OSError as error:
        verbose.note(f"{gate.name} has no trace: {error}")
        return None
    if tracing.prove(gate.engine, sandbox):
        return tracing
    verbose.note(f"{gate.name} has no trace: its file system gives no events")
    tracing.close()
    return None


def new_sidecar(
    sandbox: "Sandbox",
    browser: Browser,
    loopback_name: str | None,
    withheld_ports: tuple[int, ...],
    log: Path,
) -> "Sidecar":
    """The Chromium that runs beside a gate. It has yet to be started."""
    from truegreen.sandbox.chromium import common_flags
    from truegreen.sandbox.sidecar import Sidecar

    return Sidecar(sandbox, browser, common_flags(loopback_name, withheld_ports), log)


def hide_secrets_in(folder: Path) -> None:
    """Take the values of passed-in variables out of the files that a gate has left."""
    from truegreen.state.secret_files import hide_in_folder

    hide_in_folder(SECRETS, folder)
