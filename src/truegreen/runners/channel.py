"""The files through which one child is told what to do, and through which its probe answers."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.runners.events import Error, Event
from truegreen.runners.exits import describe
from truegreen.runners.protocol import NoListing, RunnerJob
from truegreen.state.codec import loads, parsed

Facts = TypeVar("Facts")


class Channel:
    """Asks for a run of `tests`, or for a listing if there are none. A child needs `env`."""

    def __init__(
        self,
        job: RunnerJob,
        tests: Sequence[TestFile] | None,
        rounds: Path | None = None,
        *,
        within: Sequence[str] | None = None,
    ) -> None:
        """`within` holds the only files that a runner may load as tests, if the gate leaves some out."""
        folder = Path(tempfile.mkdtemp(prefix="probe-", dir=job.scratch))
        self.answers = folder / "answers.jsonl"
        self.answers.touch()
        wanted = [
            {"file": str(job.root / test.file), "project": test.project} for test in tests or ()
        ]
        request = {
            "answers": str(self.answers),
            "tests": wanted or None,
            "within": None if within is None else [str(job.root / path) for path in within],
            "workers": job.workers,
            "serial": job.gate.exclusive,
            "isolate": job.gate.isolate,
            "partial": job.partial,
            "own_order": job.own_order,
            "coverage": job.collector is not None,
            "rounds": rounds and str(rounds),
            "cache": str(job.cache),
            "probes": str(job.probes),
        }
        (folder / "request.json").write_text(json.dumps(request))
        self.env = {"TRUEGREEN_REQUEST": str(folder / "request.json")}
        self._read_to, self._count = 0, len(wanted)

    def new_events(self) -> list[Event]:
        """The whole lines written since the last call. A line that cannot be read is an error."""
        with self.answers.open("rb") as answers:
            answers.seek(self._read_to)
            lines = answers.read().split(b"\n")[:-1]
        self._read_to += sum(len(line) + 1 for line in lines)
        return [_event(line, self._count) for line in lines]


def ask_for_listing(
    job: RunnerJob, argv: Sequence[str], env: dict[str, str], shape: type[Facts]
) -> Facts:
    """Run a child whose probe describes the suite. Raises `NoListing` unless it does, and exits 0."""
    channel = Channel(job, None)
    exit_ = job.run(argv, env | channel.env)
    runner = job.gate.runner.name
    hint = "Its output is in the gate's log."
    if exit_.start_error:
        hint = f"Install {runner}, or name the way to start it in the gate's `command`."
    elif exit_.clean:
        try:
            return loads(channel.answers.read_bytes(), shape)
        except ValueError:
            hint = f"Check that the gate's `command` starts a supported {runner} and passes arguments on."
    message = f"{runner} did not list its tests: it {describe(exit_)}"
    raise NoListing(Diagnostic("no-listing", message, hint))


def _event(line: bytes, count: int) -> Event:
    try:
        event: Event = msgspec.convert(parsed(line), Event)
        if event.test is not None and not 0 <= event.test < count:
            raise ValueError("it speaks of a file that was not asked for")
    except ValueError as error:
        return Error(message=f"the runner's report cannot be read: {error}")
    return event
