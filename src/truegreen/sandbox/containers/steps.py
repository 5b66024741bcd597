"""The slow steps before a gate can start in a container, and the evidence that they leave."""

import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Event

from msgspec import Struct

from truegreen.model.outcome import Cancelled, Exit
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Launcher
from truegreen.state.files import make_folder
from truegreen.state.folders import cache_home

_TIMEOUT_SECONDS = 3600


class Step(Struct, frozen=True):
    """How to speak of a pull, a build or an install."""

    # Such as "pulling node:22".
    doing: str
    # The name of its log file.
    log: str
    # The diagnostic's id and hint, if it fails.
    failure: str
    hint: str


class Steps(Struct, frozen=True):
    """Takes the steps of one run. With no `run` directory, logs go to the cache."""

    run: Path | None
    cancel: Event

    def file(self, name: str) -> Path:
        """The place for a log of this name."""
        folder = cache_home() / "engine-logs"
        if self.run:
            folder = self.run / "engine"
        make_folder(folder)
        return folder / name

    def keep(self, name: str, text: str) -> None:
        """Save evidence in the run directory, if there is one."""
        if self.run:
            self.file(name).write_text(f"{text.rstrip()}\n", errors="replace")

    def take(
        self, step: Step, launcher: Launcher, argv: Sequence[str], env: Mapping[str, str]
    ) -> None:
        """Announce a step and run it. Unless it ends well, raises `Refusal` or `Cancelled`."""
        print(f"{step.doing[0].upper()}{step.doing[1:]}", file=sys.stderr, flush=True)
        log = self.file(step.log)
        log.write_bytes(b"")
        ended = supervise(
            launcher,
            argv,
            env,
            outputs=(log, log),
            deadline=time.monotonic() + _TIMEOUT_SECONDS,
            should_stop=self.cancel.is_set,
        )
        if ended.stopped:
            raise Cancelled
        if not ended.clean:
            what = f"{step.doing} failed, with {_cause(ended)}"
            raise step_failed(step.failure, what, log, step.hint)


def step_failed(failure: str, what: str, log: Path, hint: str) -> Refusal:
    """A refusal with the id `failure`, which quotes the end of the log."""
    printed = log.read_text(errors="replace").strip().splitlines()
    quoted = [line[:400] for line in printed[-20:]]
    if not quoted:
        quoted = ["It printed nothing."]
    message = "\n".join([what, *quoted, f"(from {log})"])
    return Refusal(Diagnostic(failure, message, hint))


def _cause(ended: Exit) -> str:
    if ended.out_of_memory:
        return "the memory cap"
    if ended.timed_out:
        return "an hour's timeout"
    return ended.start_error or f"status {ended.code}"
