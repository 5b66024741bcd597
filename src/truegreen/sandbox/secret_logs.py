"""Stands between a child and its log, so that the log never holds a secret, even if we are killed."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from truegreen.sandbox.protocol import Launcher, Outputs
from truegreen.state.secrets import SECRETS

_CHUNK = 2**20
# Of a line that is longer than a chunk, this much waits for more, since it could be the start of a secret.
_HELD_BACK = 2**16


class FilteredChild:
    """A `Child` that writes to a file with no name. Each whole line is passed on from there to `log`."""

    def __init__(
        self,
        launcher: Launcher,
        argv: Sequence[str],
        env: Mapping[str, str],
        stdout: Path | None,
        log: Path,
    ) -> None:
        self._log = log
        self._pending = b""
        log.touch()
        descriptor, name = tempfile.mkstemp(prefix="truegreen-")
        self._raw = os.fdopen(descriptor, "rb", buffering=0)
        outputs: Outputs = (Path(name) if stdout == log else stdout, Path(name))
        try:
            self._child = launcher.start(argv, env, outputs)
        finally:
            os.unlink(name)

    def wait(self, seconds: float) -> bool:
        has_ended = self._child.wait(seconds)
        self._pass_on()
        return has_ended

    def end(self) -> str:
        with self._raw:
            report = self._child.end()
            self._pass_on()
            self._write(len(self._pending))
        return report

    def _pass_on(self) -> None:
        size = os.fstat(self._raw.fileno()).st_size
        if size < self._raw.tell():  # `> /dev/stderr` empties a file.
            self._raw.seek(0)
        while self._raw.tell() < size and (chunk := self._raw.read(_CHUNK)):
            self._pending += chunk
            self._write(self._safe_length())

    def _safe_length(self) -> int:
        """How much of what is pending can be written without cutting a secret in two."""
        whole_lines = self._pending.rfind(b"\n") + 1
        if whole_lines or len(self._pending) < _CHUNK:
            return whole_lines
        cut = len(self._pending) - _HELD_BACK
        return next((end for start, end in SECRETS.spans(self._pending) if start < cut < end), cut)

    def _write(self, length: int) -> None:
        with self._log.open("ab") as log:
            log.write(SECRETS.hidden(self._pending[:length]))
        self._pending = self._pending[length:]
