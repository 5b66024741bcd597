"""The command line, and the one place where an error becomes an exit status."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from truegreen.state.leaving import LEAVING

INTERNAL_ERROR, INTERRUPTED = 70, 130
_MOST_MENDS = 10
_signals: list[int] = []


def main() -> NoReturn:
    gc.disable()  # A run is short and makes few cycles, and collecting would slow every import.
    sys.setswitchinterval(
        0.0005
    )  # Our threads mostly wait for programs, and should not then wait for each other.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, _interrupt)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = _guarded(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    with suppress(KeyboardInterrupt):
        LEAVING.close()
    try:
        sys.stdout.flush()
    except OSError:
        status = status or 2
    except KeyboardInterrupt:
        status = INTERRUPTED
    os._exit(status)  # Freeing a large graph object by object takes longer than building it.


def _interrupt(number: int, _frame: object) -> NoReturn:
    _signals.append(number)
    raise KeyboardInterrupt


def _guarded(argv: list[str]) -> int:
    _import_msgspec()
    from truegreen.model.verdict import Diagnostic, Refusal

    try:
        return _mending(argv)
    except Refusal as refusal:
        diagnostics = refusal.diagnostics
    except BrokenPipeError:
        return 2
    except OSError as error:
        diagnostics = (
            Diagnostic(
                "io-error", str(error), "If the disk is full, `truegreen gc --all` frees space."
            ),
        )
    except Exception:
        if _signals:  # An interrupted import, for one, can come out as another error.
            return INTERRUPTED
        import traceback

        traceback.print_exc()
        print(
            "This is a bug in truegreen, not a verdict. Please report it with the lines above.",
            file=sys.stderr,
        )
        return INTERNAL_ERROR
    from truegreen.cli.output import refuse

    return refuse(diagnostics, argv)


def _import_msgspec() -> None:
    # It would import this from C, where it overlooks an interrupt, and crashes later.
    import datetime  # noqa: F401

    # Wherever this backport is installed it would load it too, which takes a tenth of a hook's time.
    hidden = sys.modules.setdefault("typing_extensions", None) is None  # type: ignore[arg-type]
    import msgspec  # noqa: F401

    if hidden:
        del sys.modules["typing_extensions"]


def _mending(argv: list[str]) -> int:
    """Start again for as long as the cause of an error is damaged state, which can be made anew."""
    from truegreen.model.verdict import Refusal

    for _ in range(_MOST_MENDS):
        try:
            return _dispatch(argv)
        except (OSError, Refusal) as error:
            from truegreen.model.words import some
            from truegreen.report.text import write
            from truegreen.setup.mending import mend

            if not (removed := mend(error)):
                raise
            write(
                sys.stderr,
                [f"warning: removed damaged state, and starting again: {some(removed, 1)}"],
            )
    return _dispatch(argv)


def _dispatch(argv: list[str]) -> int:
    """The commonest calls have nothing to parse, and do not wait for click's import."""
    from truegreen.check.request import Request
    from truegreen.cli.verdict import COMMIT_HOOKS, EXIT_STATUS, run_check, run_hook, run_rules

    if len(argv) == 3 and argv[:2] == ["hook", "run"] and argv[2] in COMMIT_HOOKS:
        return run_hook(argv[2])
    if argv == ["check"]:
        return EXIT_STATUS[run_check(Request(), "human")]
    if argv in (["rules"], ["rules", "--format", "json"]):
        return run_rules(Request(), (), argv[-1] if argv[1:] else "human")
    from truegreen.cli.group import run_command

    return run_command(argv)
