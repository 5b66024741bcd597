"""A child in a container. Its output goes to files in a mounted folder, which works across a Mac's virtual machine."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty
from typing import BinaryIO

from msgspec import Struct

from truegreen.sandbox.containers.container import Container
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Outputs
from truegreen.sandbox.supervisor import GRACE_SECONDS

_PATIENCE = 30.0


class Inside(Struct, frozen=True):
    """A `Launcher` for a container that is ready. `spool` is a folder that it may write to, at the same path."""

    container: Container
    env: Mapping[str, str]
    folder: Path
    spool: Path

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> "_Child":
        return _Child(self, argv, {**self.env, **env}, outputs)

    def output_of(self, argv: Sequence[str]) -> str:
        """What a quick command prints. If it fails, nothing."""
        answer = self.spool / f"answer-{os.urandom(6).hex()}"
        deadline, outputs = time.monotonic() + 4 * _PATIENCE, (answer, Path(os.devnull))
        ended = supervise(
            self, argv, {}, outputs=outputs, deadline=deadline, should_stop=lambda: False
        )
        return os.fsdecode(answer.read_bytes()).strip() if ended.clean else ""


class _Child:
    def __init__(
        self, place: Inside, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs
    ) -> None:
        self._container, self._program = place.container, argv[0]
        self._files = ExitStack()
        self._relays: list[tuple[BinaryIO, BinaryIO]] = []
        stdout = self._relay(place.spool, outputs[0], sys.stdout.buffer)
        is_joined = outputs[0] is not None and outputs[0] == outputs[1]
        stderr = stdout if is_joined else self._relay(place.spool, outputs[1], sys.stderr.buffer)
        self._group: int | None = None
        self._report = ""
        self._mailbox = self._container.spawn(argv, env, place.folder, (stdout, stderr))

    def wait(self, seconds: float) -> bool:
        with suppress(Empty):
            while not self._report:
                word, _, rest = (line := self._mailbox.get(timeout=seconds)).partition(" ")
                if word == "group":
                    self._group = int(rest)
                elif word == "error":
                    self._report = f"error {self._program}: {rest}"
                else:  # With no cap of its own, a container may be shown the whole machine's count of memory kills.
                    self._report = line if self._container.caps.memory else f"status {rest}"
        self._pass_on()
        return bool(self._report)

    def end(self) -> str:
        with self._files:
            asked, was_warned = time.monotonic(), False
            while not self._report and (waited := time.monotonic() - asked) < _PATIENCE:
                if self._group and (waited > GRACE_SECONDS or not was_warned):
                    self._container.send(
                        f"kill -{'KILL' if was_warned else 'TERM'} -{self._group} 2>/dev/null"
                    )
                    was_warned = True
                self.wait(0.05)
        return self._report

    def _relay(self, folder: Path, output: Path | None, our_own: BinaryIO) -> Path:
        path = folder / f"output-{os.urandom(6).hex()}"
        spool = self._files.enter_context(path.open("x+b", buffering=0))
        path.chmod(0o666)  # Root's sidecar runs as another user.
        self._files.callback(path.unlink, missing_ok=True)
        self._relays.append(
            (spool, self._files.enter_context(output.open("ab")) if output else our_own)
        )
        return path

    def _pass_on(self) -> None:
        for spool, output in self._relays:
            size = os.fstat(spool.fileno()).st_size
            if size < spool.tell():  # `> /dev/stderr` empties a file.
                spool.seek(0)
            while spool.tell() < size and (chunk := spool.read(1 << 16)):
                output.write(chunk)
            output.flush()
