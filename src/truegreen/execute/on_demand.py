"""The parts of running a gate that a plain command never needs, and so does not load."""

from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.config.browser import Browser
from truegreen.state.secrets import SECRETS

if TYPE_CHECKING:
    from truegreen.sandbox.protocol import Sandbox
    from truegreen.sandbox.sidecar import Sidecar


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
