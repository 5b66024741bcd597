"""Tries out whether the kernel tells which files are opened where the slots lie."""

import tempfile
from contextlib import closing
from pathlib import Path

from truegreen.execute.on_demand import why_trace_is_off
from truegreen.model.trace import GIT
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.tracer import Tracer
from truegreen.setup.findings import Finding, ok
from truegreen.state.files import make_folder
from truegreen.state.folders import cache_home


def try_trace() -> Finding:
    """A missing trace costs only time, so it is a warning."""
    why = why_trace_is_off() or _why_no_events()
    if why is None:
        return ok("trace", "the kernel tells which files a gate opens")
    message = f"{why}, so any change reruns a command, and a test that starts a program"
    hint = "Give command gates `inputs`."
    return Finding("warning", "trace", Diagnostic("trace-unavailable", message, hint))


def _why_no_events() -> str | None:
    try:
        with tempfile.TemporaryDirectory(dir=make_folder(cache_home())) as name:
            if _is_an_open_seen(Path(name)):
                return None
    except OSError as error:
        return f"{cache_home()} cannot be watched ({error.strerror})"
    return f"the file system of {cache_home()} gives no events"


def _is_an_open_seen(root: Path) -> bool:
    (root / GIT).mkdir()
    (root / "surveying").touch()
    with closing(Tracer(root, [""], root / "surveying")) as tracer:
        with tracer.listening():
            (root / "opened").touch()
        opens = tracer.outside([])
    return opens is not None and "opened" in opens.files
