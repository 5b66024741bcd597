"""Runs one child to its end, its deadline or its cancellation."""

import os
import select
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from truegreen.model.outcome import Exit
from truegreen.sandbox.protocol import Child, Launcher, Outputs
from truegreen.state.secrets import SECRETS

# Given the descriptor for its report: the words that start `supervisor.py`, and the folder to start it in.
Launch = Callable[[int], tuple[list[str], Path]]
_TICK = 0.05
# The supervisor needs a second to end a child that ignores SIGTERM, and a moment for its strays.
_PATIENCE = 10.0


def supervise(
    sandbox: Launcher,
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    outputs: Outputs,
    deadline: float,
    should_stop: Callable[[], bool],
) -> Exit:
    """When this returns, the child and all that it started are gone."""
    child = _start(sandbox, argv, env, outputs)
    timed_out = stopped = False
    try:
        while not (
            child.wait(_TICK)
            or (timed_out := time.monotonic() > deadline)
            or (stopped := should_stop())
        ):
            pass
    finally:
        word, _, rest = child.end().partition(" ")
    if word not in ("status", "memory"):
        return Exit(
            timed_out=timed_out,
            stopped=stopped,
            start_error=rest or "the sandbox gave no exit status",
        )
    code = int(rest)
    signal = -code if code < 0 else None
    return Exit(
        None if signal else code, signal, timed_out, stopped, out_of_memory=word == "memory"
    )


def _start(
    sandbox: Launcher, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs
) -> Child:
    stdout, log = outputs
    if SECRETS and log and log != Path(os.devnull):
        from truegreen.sandbox.secret_logs import FilteredChild

        return FilteredChild(sandbox, argv, env, stdout, log)
    return sandbox.start(argv, env, outputs)


class HostChild:
    """A child of this process, under `supervisor.py`."""

    def __init__(
        self, launch: Launch, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs
    ) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        with ExitStack() as stack:
            stdout, stderr = (
                stack.enter_context(path.open("ab")) if path else None for path in outputs
            )
            self._status, status_end = os.pipe()
            stack.callback(os.close, status_end)
            supervisor, folder = launch(status_end)
            try:
                self._process = subprocess.Popen(
                    [*supervisor, *argv],
                    cwd=folder,
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=[status_end],
                    start_new_session=True,
                )
            except OSError as error:
                os.write(status_end, os.fsencode(f"error {argv[0][:1000]}: {error.strerror}"))

    def wait(self, seconds: float) -> bool:
        return bool(select.select([self._status], [], [], seconds)[0])

    def end(self) -> str:
        with ExitStack() as stack:
            stack.callback(os.close, self._status)
            if self._process and self._process.stdin:
                self._process.stdin.close()
                stack.callback(_reap, self._process)
            return os.fsdecode(os.read(self._status, 65536)) if self.wait(_PATIENCE) else ""


def _reap(process: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_PATIENCE)
    process.kill()
    process.wait()
