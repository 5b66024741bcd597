"""Filters a child's output, so that its log never holds a secret, even if we are killed."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from truegreen.model.outcome import Exit
from truegreen.sandbox.protocol import Launcher
from truegreen.sandbox.tail import read_new
from truegreen.state.secrets import SECRETS

_CHUNK = 2**20
# Of a line that is longer than a chunk, this much waits for more: it could start a secret.
_HELD_BACK = 2**16


class FilteredChild:
    """A `Child` that writes to a file with no name, from which whole lines are copied to `log`."""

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
        self._unfiltered = os.fdopen(descriptor, "rb", buffering=0)
        if stdout == log:
            stdout = Path(name)
        try:
            self._child = launcher.start(argv, env, (stdout, Path(name)))
        finally:
            os.unlink(name)

    def wait(self, seconds: float) -> bool:
        """Wait as any child does, and bring the log up to date."""
        has_ended = self._child.wait(seconds)
        self._copy_new_output()
        return has_ended

    def end(self) -> Exit:
        """End the child, and write out the rest of what it printed."""
        with self._unfiltered:
            ended = self._child.end()
            self._copy_new_output()
            self._write(len(self._pending))
        return ended

    def _copy_new_output(self) -> None:
        for chunk in read_new(self._unfiltered, _CHUNK):
            self._pending += chunk
            self._write(self._safe_length())

    def _safe_length(self) -> int:
        """How much of what is pending can be written without cutting a secret in two."""
        whole_lines = self._pending.rfind(b"\n") + 1
        if whole_lines or len(self._pending) < _CHUNK:
            return whole_lines
        cut = len(self._pending) - _HELD_BACK
        for start, end in SECRETS.spans(self._pending):
            if start < cut < end:
                return end
        return cut

    def _write(self, length: int) -> None:
        with self._log.open("ab") as log:
            log.write(SECRETS.hidden(self._pending[:length]))
        self._pending = self._pending[length:]
