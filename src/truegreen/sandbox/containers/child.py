"""A child in a container.

Its output goes to files in a mounted folder, which works across a Mac's virtual machine too.
"""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty
from typing import BinaryIO

from msgspec import Struct

from truegreen.model.outcome import Exit
from truegreen.sandbox.containers.container import Container
from truegreen.sandbox.process import parse_report, supervise
from truegreen.sandbox.protocol import Child, Outputs
from truegreen.sandbox.supervisor import GRACE_SECONDS
from truegreen.sandbox.tail import read_new

_END_SECONDS = 30.0
_QUICK_COMMAND_SECONDS = 120.0
_CHUNK = 2**16


class ContainerLauncher(Struct, frozen=True):
    """A `Launcher` for a container that is ready."""

    container: Container
    env: Mapping[str, str]
    # Where children start.
    folder: Path
    # A folder that the container may write to, at the same path as we do.
    spool: Path

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        """Start a command under `supervisor.sh`."""
        return _Child(self, argv, {**self.env, **env}, outputs)

    def output_of(self, argv: Sequence[str]) -> str:
        """What a quick command prints. If it fails, nothing."""
        answer = self.spool / f"answer-{os.urandom(6).hex()}"
        ended = supervise(
            self,
            argv,
            {},
            outputs=(answer, Path(os.devnull)),
            deadline=time.monotonic() + _QUICK_COMMAND_SECONDS,
            should_stop=lambda: False,
        )
        if not ended.clean:
            return ""
        return os.fsdecode(answer.read_bytes()).strip()


class _Relay(Struct, frozen=True):
    """A file that the child writes to, and where its content is to go."""

    spooled: BinaryIO
    output: BinaryIO


class _Child:
    def __init__(
        self,
        launcher: ContainerLauncher,
        argv: Sequence[str],
        env: Mapping[str, str],
        outputs: Outputs,
    ) -> None:
        self._container = launcher.container
        self._program = argv[0]
        self._files = ExitStack()
        self._relays: list[_Relay] = []
        self._process_group: int | None = None
        self._report = ""

        stdout, stderr = outputs
        spooled_stdout = self._add_relay(launcher.spool, stdout, sys.stdout.buffer)
        if stdout is not None and stdout == stderr:
            spooled_stderr = spooled_stdout
        else:
            spooled_stderr = self._add_relay(launcher.spool, stderr, sys.stderr.buffer)
        self._mailbox = self._container.spawn(
            argv, env, launcher.folder, spooled_stdout, spooled_stderr
        )

    def wait(self, seconds: float) -> bool:
        with suppress(Empty):
            while not self._report:
                self._receive(self._mailbox.get(timeout=seconds))
        self._copy_new_output()
        return bool(self._report)

    def end(self) -> Exit:
        with self._files:
            self._terminate()
        return parse_report(self._report)

    def _receive(self, line: str) -> None:
        kind, _, detail = line.partition(" ")
        if kind == "group":
            self._process_group = int(detail)
        elif kind == "error":
            self._report = f"error {self._program}: {detail}"
        elif self._container.caps.memory:
            self._report = line
        else:
            # With no cap of its own, a container may be shown the machine's count of memory kills.
            self._report = f"status {detail}"

    def _terminate(self) -> None:
        """Send SIGTERM once, and SIGKILL after the grace period, until the supervisor reports."""
        began = time.monotonic()
        sent_term = False
        while not self._report:
            waited = time.monotonic() - began
            if waited >= _END_SECONDS:
                return
            if self._process_group and not sent_term:
                self._signal("TERM")
                sent_term = True
            elif self._process_group and waited > GRACE_SECONDS:
                self._signal("KILL")
            self.wait(0.05)

    def _signal(self, name: str) -> None:
        self._container.send(f"kill -{name} -{self._process_group} 2>/dev/null")

    def _add_relay(self, spool: Path, output: Path | None, our_own: BinaryIO) -> Path:
        """Make a file for the child to write to, from which `output` or our stream is fed."""
        path = spool / f"output-{os.urandom(6).hex()}"
        spooled = self._files.enter_context(path.open("x+b", buffering=0))
        path.chmod(0o666)  # Root's sidecar runs as another user.
        self._files.callback(path.unlink, missing_ok=True)
        target = our_own
        if output:
            target = self._files.enter_context(output.open("ab"))
        self._relays.append(_Relay(spooled, target))
        return path

    def _copy_new_output(self) -> None:
        for relay in self._relays:
            for chunk in read_new(relay.spooled, _CHUNK):
                relay.output.write(chunk)
            relay.output.flush()
