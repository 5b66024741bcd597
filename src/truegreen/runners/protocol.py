"""What an adapter offers, and what it is given to work with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol, cast

from truegreen.config.browser import Browser
from truegreen.config.gates import Gate, TestGate
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Suite, TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.host_ports import HostPorts

# How the name of a folder of journals begins, in a job's `scratch`.
JOURNALS = "journals-"
# A sandbox shows this whole folder, since a runner's own probes load the shared ones beside them.
PROBES_ROOT = Path(__file__).parent
# The probes that runners share.
PROBES = PROBES_ROOT / "probes"
# What driver scripts import, within `PROBES`. Its types lie beside it.
BROWSER_MODULE = "browser/truegreen-browser.mjs"

# Which files get their usage recorded: those that pass, those that fail too, or none.
Records = Literal["passes", "all", "none"]
# Is told of a file's result, and returns true to ask for an early stop.
Report = Callable[[FileResult], bool]


class CaptureSink(Protocol):
    """Where a gate that collects coverage leaves its captures. Threads may call it at once."""

    @property
    def folder(self) -> Path:
        """Holds the captures. It is at the same path for children, who may write to it."""

    def is_virtual(self, file: str, /) -> bool:
        """Whether this test file is listed in `coverage.virtual`, and so is not measured."""

    def env(self, test: str | None = "") -> dict[str, str]:
        """The variables that have a child, and all that it starts, collect for `test`.

        None stands for a runner that takes many files, and whose probe tells them apart.
        """

    def store(self, text: str) -> str:
        """Keep a script's text or its source map, and return its name."""

    def add(self, file: str, test: str, instance: str) -> None:
        """Take in a V8 capture that the adapter itself has put into `folder`."""

    def complete(self, test: str) -> None:
        """Say that all of one run of `test` is captured. Each file needs this or a probe's word."""

    def miss(self, diagnostic: Diagnostic) -> None:
        """Say that a capture is lacking. The diagnostic's path is the test file, if any."""

    def note_runtime(self, name: str, version: str) -> None:
        """Name a runtime that no probe enters."""


class Job(Protocol):
    """One gate's checked-out tree and sandbox, and how this round of its files is to run."""

    @property
    def gate(self) -> Gate:
        """The gate that it is for."""

    @property
    def root(self) -> Path:
        """The tree's root as children see it, free of symlinks.

        Never open it: in this process, that path may be the user's working tree.
        """

    @property
    def files(self) -> Path:
        """The same tree as this process sees it."""

    @property
    def checkout(self) -> Path:
        """The user's working tree. It is `root` where a sandbox shows the tree in its place."""

    @property
    def lent(self) -> Sequence[str]:
        """The paths, from the root, that come from the working tree and not from git."""

    @property
    def env(self) -> Mapping[str, str]:
        """The variables that every child gets."""

    @property
    def probes(self) -> Path:
        """Where children find `PROBES`. They find all of `PROBES_ROOT` in its parent."""

    @property
    def scratch(self) -> Path:
        """A new folder outside the tree, at the same path for children, as `cache` is."""

    @property
    def cache(self) -> Path:
        """A folder that lasts from run to run, for caches that are keyed by content."""

    @property
    def artifacts(self) -> Path:
        """A folder that is kept if the gate does not pass, at the same path for children."""

    @property
    def browser(self) -> Browser:
        """The config's `[sandbox.browser]`."""

    @property
    def chromium(self) -> Path | None:
        """The host's Chromium, for a gate that drives a browser."""

    @property
    def loopback_name(self) -> str | None:
        """The sandbox's host name, if the engine could not give it an address."""

    @property
    def host_ports(self) -> HostPorts:
        """The ports that were in use before the gate began, if it has the host's network."""

    @property
    def workers(self) -> int:
        """How many test files may run at once."""

    @property
    def partial(self) -> bool:
        """Whether only some of the suite's files run, so that coverage thresholds cannot apply."""

    @property
    def own_order(self) -> bool:
        """Whether the files start in the runner's own order, and not in that of the request."""

    @property
    def reused_cases(self) -> Mapping[TestFile, Mapping[str, bool]]:
        """The cases to leave out, by the probe's names for them, and whether each passed."""

    @property
    def assumed_files(self) -> Sequence[str] | None:
        """The suite's files, if no listing has shown them. The run must then find the same."""

    @property
    def collector(self) -> CaptureSink | None:
        """Set if the gate is to collect coverage. What its tests use is then not recorded."""

    @property
    def records(self) -> Records:
        """Which files get their usage recorded."""

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        stdout: Path | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        """Run a child in `gate.dir` until it ends or the gate times out.

        `env` adds to the gate's variables. Output goes to the gate's log, unless `stdout` names a
        file for that stream. `watch` is called several times a second, and ends the child by
        returning true. Threads may call this at once.
        """


class RunnerJob(Job, Protocol):
    """The job of a test gate, which is what an adapter is given."""

    @property
    def gate(self) -> TestGate:
        """The gate whose tests are to be listed or run."""


def as_runner_job(job: Job) -> RunnerJob:
    """The same job, for an adapter. It must be a test gate's."""
    assert isinstance(job.gate, TestGate)
    return cast("RunnerJob", job)


def own_probes(job: RunnerJob) -> Path:
    """Where children find the probes in the folder of the job's runner."""
    return job.probes.parent / job.gate.runner.name / "probes"


class NoListing(Exception):
    """The runner could not say which files are tests."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class WronglyAssumed(Exception):
    """A run did not find the files that its job assumed. It is ended, and counts for nothing."""


class Adapter(Protocol):
    """What the module that a spec names as its `adapter` offers."""

    def listing(self, job: RunnerJob) -> Suite:
        """Ask the runner which files are tests, without running one. Raises `NoListing`."""

    def run(self, job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
        """Run exactly `tests`, which is never empty, and report each file as soon as it ends.

        A file is never reported as passing without evidence that it ran to its end. The caller
        treats one that goes unreported as incomplete. The exit is clean only if the runner itself
        found nothing wrong, inside a file or outside.

        Calls to `report` never overlap. A file may be reported again, and the last report holds: a
        pass is taken back when a fault turns up that the file may have caused. So store no pass
        until this returns.

        Raises `WronglyAssumed`, if the job has `assumed_files`.
        """


class StandingRunner(Protocol):
    """A runner that stays up while files are edited, so that no run pays for its start.

    The module that a spec names as `standing` returns one from `start(job, tests)`.
    """

    def is_ready(self, should_stop: Callable[[], bool]) -> bool:
        """Wait until it can run tests. False if it has ended instead."""

    def run(
        self,
        tests: Sequence[TestFile],
        changed: Iterable[str],
        on_start: Callable[[], None],
        should_stop: Callable[[], bool],
    ) -> list[FileResult] | None:
        """The results until the first failure, in the order in which the files ran.

        `changed` holds the paths that were written since the last run, and `on_start` is called
        as each file starts. Returns None if the runner is of no more use.
        """

    def owns_temp_entry(self, name: str) -> bool:
        """Whether this entry of the temporary folder is the runner's own, and no test's."""

    def close(self) -> None:
        """End the runner, and wait for it."""
