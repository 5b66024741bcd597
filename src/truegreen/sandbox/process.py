"""Runs one child to its end, its deadline or its cancellation."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, structs

from truegreen.model.outcome import Exit
from truegreen.sandbox import on_demand
from truegreen.sandbox.protocol import Child, Launcher, Outputs
from truegreen.state import log
from truegreen.state.secrets import SECRETS

SUPERVISOR = Path(__file__).with_name("supervisor.py")
# Given the file descriptor for its report, returns the words that start the supervisor.
SupervisorCommand = Callable[[int], list[str]]

_POLL_SECONDS = 0.05
# The supervisor needs a second to end a child that ignores SIGTERM, and a moment for its strays.
_END_SECONDS = 10.0


def supervise(
    sandbox: Launcher,
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    outputs: Outputs,
    deadline: float,
    should_stop: Callable[[], bool],
) -> Exit:
    """Run a command, and say how it ended. By then it and all that it started are gone."""
    child = _start(sandbox, argv, env, outputs)
    timed_out = False
    stopped = False
    try:
        while not child.wait(_POLL_SECONDS):
            if time.monotonic() > deadline:
                timed_out = True
                break
            if should_stop():
                stopped = True
                break
    finally:
        ended = child.end()
    return structs.replace(ended, timed_out=timed_out, stopped=stopped)


def parse_report(report: str) -> Exit:
    """Read a supervisor's `status CODE`, `memory CODE` or `error CAUSE`. Only a CODE can pass."""
    kind, _, detail = report.partition(" ")
    if kind not in ("status", "memory"):
        return Exit(start_error=detail or "the sandbox gave no exit status")
    out_of_memory = kind == "memory"
    code = int(detail)
    if code < 0:
        return Exit(signal=-code, out_of_memory=out_of_memory)
    return Exit(code=code, out_of_memory=out_of_memory)


def _start(
    sandbox: Launcher, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs
) -> Child:
    stdout, stderr = outputs
    if SECRETS and stderr and stderr != Path(os.devnull):
        return on_demand.start_hiding_secrets(sandbox, argv, env, stdout, stderr)
    return sandbox.start(argv, env, outputs)


def unconfined_supervisor(status_fd: int) -> list[str]:
    """The `SupervisorCommand` where no PID namespace ends strays, so a variable marks them."""
    marker = f"TRUEGREEN_CHILD_{os.urandom(6).hex()}=1"
    no_caps = ""
    return [sys.executable, "-I", "-S", str(SUPERVISOR), str(status_fd), marker, no_caps]


class HostLauncher(Struct, frozen=True):
    """A `Launcher` of child processes on this machine.

    The defaults are for our own use of the user's programs: unconfined, with the user's variables.
    """

    env: Mapping[str, str] = os.environ
    supervisor: SupervisorCommand = unconfined_supervisor
    folder: Path = Path("/")

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        """Start a command under `supervisor.py`."""
        return _HostChild(self.supervisor, self.folder, argv, {**self.env, **env}, outputs)


class _HostChild:
    """The supervisor reports through a pipe, and ends the command when its input closes."""

    def __init__(
        self,
        supervisor: SupervisorCommand,
        folder: Path,
        argv: Sequence[str],
        env: Mapping[str, str],
        outputs: Outputs,
    ) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        with ExitStack() as stack:
            stdout = _open_output(outputs[0], stack)
            stderr = _open_output(outputs[1], stack)
            self._status, status_writer = os.pipe()
            stack.callback(os.close, status_writer)
            command = [*supervisor(status_writer), *argv]
            log.command(command)
            try:
                self._process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=[status_writer],
                    start_new_session=True,
                )
            except OSError as error:
                report = f"error {argv[0][:1000]}: {error.strerror}"
                os.write(status_writer, os.fsencode(report))

    def wait(self, seconds: float) -> bool:
        readable, _, _ = select.select([self._status], [], [], seconds)
        return bool(readable)

    def end(self) -> Exit:
        report = b""
        with ExitStack() as stack:
            stack.callback(os.close, self._status)
            if self._process and self._process.stdin:
                self._process.stdin.close()
                stack.callback(_reap, self._process)
            if self.wait(_END_SECONDS):
                report = os.read(self._status, 65536)
        return parse_report(os.fsdecode(report))


def _open_output(path: Path | None, stack: ExitStack) -> BinaryIO | None:
    if path is None:
        return None
    return stack.enter_context(path.open("ab"))


def _reap(process: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_END_SECONDS)
    process.kill()
    process.wait()
