"""Runs one child to its end, its deadline or its cancellation."""

import os
import select
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from truegreen.model.outcome import Exit
from truegreen.sandbox.protocol import Launcher

_TICK = 0.05
# The warden needs a second to end a child that ignores SIGTERM, and a moment for its strays.
_PATIENCE = 10.0


def supervise(
    sandbox: Launcher,
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    outputs: tuple[Path | None, Path | None],
    deadline: float,
    should_stop: Callable[[], bool],
) -> Exit:
    """When this returns, the child and all that it started are gone.

    Standard output and error are appended to `outputs`; a stream without a path is our own.
    """
    with ExitStack() as stack:
        stdout, stderr = (stack.enter_context(path.open("ab")) if path else None for path in outputs)
        status, status_end = os.pipe()
        stack.callback(os.close, status)
        launch = sandbox.launch(status_end, argv)
        try:
            process = subprocess.Popen(
                launch.argv,
                cwd=launch.cwd,
                env={**sandbox.env, **env},
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[status_end],
                start_new_session=True,
            )
        except OSError as error:
            return Exit(start_error=f"{argv[0]}: {error.strerror}")
        finally:
            os.close(status_end)
        stack.callback(_end, process)
        timed_out = stopped = False
        while not (_ready(status, _TICK) or (timed_out := time.monotonic() > deadline) or (stopped := should_stop())):
            pass
        assert process.stdin
        process.stdin.close()
        report = os.fsdecode(os.read(status, 65536)) if _ready(status, _PATIENCE) else ""
    word, _, rest = report.partition(" ")
    if word != "status":
        return Exit(timed_out=timed_out, stopped=stopped, start_error=rest or "the sandbox gave no exit status")
    code = int(rest)
    return Exit(code if code >= 0 else None, -code if code < 0 else None, timed_out, stopped)


def _ready(descriptor: int, seconds: float) -> bool:
    return bool(select.select([descriptor], [], [], seconds)[0])


def _end(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_PATIENCE)
    process.kill()
    process.wait()
