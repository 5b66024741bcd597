"""The slow steps before a gate can start, and the evidence that they leave."""

import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Event

from msgspec import Struct

from truegreen.model.outcome import Cancelled
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Launcher
from truegreen.state.folders import cache_home

_LONGEST_SECONDS = 3600


class Steps(Struct, frozen=True):
    """With no `run` directory, logs go to the cache, and nothing is inspected."""

    run: Path | None
    cancel: Event

    def file(self, name: str) -> Path:
        folder = self.run / "engine" if self.run else cache_home() / "engine-logs"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name

    def keep(self, name: str, text: str) -> None:
        if self.run:
            self.file(name).write_text(f"{text.rstrip()}\n", errors="replace")

    def take(
        self, step: "Step", launcher: Launcher, argv: Sequence[str], env: Mapping[str, str]
    ) -> None:
        """Raises `Refusal` unless it ends well, or `Cancelled`."""
        print(f"{step.doing[0].upper()}{step.doing[1:]}", file=sys.stderr, flush=True)
        log, deadline = self.file(step.log), time.monotonic() + _LONGEST_SECONDS
        log.write_bytes(b"")
        ended = supervise(
            launcher,
            argv,
            env,
            outputs=(log, log),
            deadline=deadline,
            should_stop=self.cancel.is_set,
        )
        if ended.stopped:
            raise Cancelled
        if not ended.clean:
            cause = (
                "the memory cap"
                if ended.out_of_memory
                else "an hour's timeout"
                if ended.timed_out
                else None
            )
            cause = cause or ended.start_error or f"status {ended.code}"
            raise step_failed(step.failure, f"{step.doing} failed, with {cause}", log, step.hint)


class Step(Struct, frozen=True):
    doing: str
    log: str
    # The diagnostic's id and hint, if it fails.
    failure: str
    hint: str


def step_failed(failure: str, what: str, log: Path, hint: str) -> Refusal:
    lines = log.read_text(errors="replace").strip().splitlines()[-20:] or ["It printed nothing."]
    return Refusal(
        Diagnostic(
            failure, "\n".join([what, *(line[:400] for line in lines), f"(from {log})"]), hint
        )
    )
