"""The files through which one child is told what to do, and through which its probe answers."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import in_folder
from truegreen.runners.events import Error, Event
from truegreen.runners.exits import describe
from truegreen.runners.protocol import NoListing, RunnerJob
from truegreen.state.codec import loads, parsed

Facts = TypeVar("Facts")


class Channel:
    """Asks a probe for a run of `tests`, or for a listing if there are none.

    The child needs the variables in `env`. `rounds` is the folder in which a runner that stays up
    finds its orders. `within` holds the only files that a runner may load as tests, if the gate
    leaves some out.
    """

    def __init__(
        self,
        job: RunnerJob,
        tests: Sequence[TestFile],
        *,
        rounds: Path | None = None,
        within: Sequence[str] | None = None,
    ) -> None:
        folder = Path(tempfile.mkdtemp(prefix="probe-", dir=job.scratch))
        self.answers = folder / "answers.jsonl"
        self.answers.touch()
        self._bytes_read = 0
        self._test_count = len(tests)

        request = _request(job, tests, self.answers)
        if rounds is not None:
            request["rounds"] = str(rounds)
        if within is not None:
            request["within"] = [str(job.root / path) for path in within]
        request_file = folder / "request.json"
        request_file.write_text(json.dumps(request))
        self.env = {"TRUEGREEN_REQUEST": str(request_file)}

    def new_events(self) -> list[Event]:
        """The whole lines written since the last call. A line that cannot be read is an `Error`."""
        with self.answers.open("rb") as answers:
            answers.seek(self._bytes_read)
            *lines, _unfinished = answers.read().split(b"\n")
        self._bytes_read += sum(len(line) + 1 for line in lines)
        return [self._event(line) for line in lines]

    def _event(self, line: bytes) -> Event:
        try:
            event: Event = msgspec.convert(parsed(line), Event)
        except ValueError as error:
            return _unreadable(str(error))
        if event.test is not None and not 0 <= event.test < self._test_count:
            return _unreadable("it speaks of a file that was not asked for")
        return event


def ask_for_listing(
    job: RunnerJob, argv: Sequence[str], env: dict[str, str], shape: type[Facts]
) -> Facts:
    """Run a child whose probe describes the suite.

    Raises `NoListing` unless it does so, and exits with 0.
    """
    channel = Channel(job, ())
    ended = job.run(argv, env | channel.env)
    name = job.gate.runner.name
    if ended.start_error:
        place = in_folder(job.gate.folder)
        hint = f"Install {name} {place}, or name the way to start it in the gate's `command`."
    elif not ended.clean:
        hint = "Its output is in the gate's log."
    else:
        try:
            return loads(channel.answers.read_bytes(), shape)
        except ValueError:
            hint = (
                f"Check that the gate's `command` starts a supported {name} "
                "and passes arguments on."
            )
    message = f"{name} did not list its tests: it {describe(ended)}"
    raise NoListing(Diagnostic("no-listing", message, hint))


def _request(job: RunnerJob, tests: Sequence[TestFile], answers: Path) -> dict[str, object]:
    wanted = []
    for test in tests:
        entry: dict[str, object] = {"file": str(job.root / test.file), "project": test.project}
        if test in job.reused_cases:
            entry["reused"] = job.reused_cases[test]
        wanted.append(entry)
    return {
        "answers": str(answers),
        "tests": wanted or None,
        "within": None,
        "workers": job.workers,
        "serial": job.gate.exclusive,
        "isolate": job.gate.isolate,
        "partial": job.partial,
        "own_order": job.own_order,
        "coverage": job.collector is not None,
        "rounds": None,
        "cache": str(job.cache),
        "probes": str(job.probes),
    }


def _unreadable(cause: str) -> Error:
    return Error(message=f"the runner's report cannot be read: {cause}")
