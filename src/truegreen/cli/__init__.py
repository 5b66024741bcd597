"""The command line. This module is the life of the process: signals, one command, and the exit.

It imports the rest only once an interrupt would be handled.
"""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from truegreen.state.leaving import LEAVING

REFUSED = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
# The formats that only a run has. Each is a module of `report`, with a function of the same name.
REPORTS = ("junit", "sarif")
_NEEDS_WSL = (
    "error: truegreen does not run on Windows itself\n"
    "  Install it in WSL (`wsl --install`), and run git there too."
)


class _Interrupts:
    """Turns the signals that ask us to stop into `KeyboardInterrupt`, unless they are ignored."""

    def __init__(self) -> None:
        self.arrived = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                signal.signal(number, self._raise)

    def _raise(self, _number: int, _frame: object) -> NoReturn:
        self.arrived = True
        raise KeyboardInterrupt


def main() -> NoReturn:
    """Run the command in `sys.argv`, and end the process with its status."""
    if sys.platform == "win32":
        print(_NEEDS_WSL, file=sys.stderr)
        sys.exit(REFUSED)
    # A run is short and makes few cycles, and collecting would slow every import.
    gc.disable()
    # Our threads mostly wait for programs, and should not then wait for each other.
    sys.setswitchinterval(0.0005)
    interrupts = _Interrupts()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = _run(sys.argv[1:], interrupts)
    except KeyboardInterrupt:
        status = INTERRUPTED
    with suppress(KeyboardInterrupt):
        LEAVING.close()
    try:
        sys.stdout.flush()
    except OSError:
        status = status or REFUSED
    except KeyboardInterrupt:
        status = INTERRUPTED
    # Freeing a large graph object by object would take longer than building it did.
    os._exit(status)


def _run(argv: list[str], interrupts: _Interrupts) -> int:
    _import_msgspec()
    try:
        from truegreen.cli.dispatch import dispatch

        return dispatch(argv)
    except Exception as error:
        if interrupts.arrived:  # An interrupted import, for one, can come out as another error.
            return INTERRUPTED
        from truegreen.cli.crash import report_crash

        report_crash(error, argv)
        return INTERNAL_ERROR


def _import_msgspec() -> None:
    # msgspec would import this from C, where it overlooks an interrupt, and crashes later.
    import datetime  # noqa: F401

    # Where this backport is installed msgspec would load it too, which is a tenth of a hook's time.
    is_hidden = sys.modules.setdefault("typing_extensions", None) is None  # type: ignore[arg-type]
    import msgspec  # noqa: F401

    if is_hidden:
        del sys.modules["typing_extensions"]
