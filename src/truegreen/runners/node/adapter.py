"""The adapter for node:test. Each file is the main module of a process, as under `node --test`."""

import posixpath
import re
import time
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Project, Suite, TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.channel import Channel, ask_for_listing
from truegreen.runners.events import End
from truegreen.runners.exits import describe
from truegreen.runners.flags import Flags
from truegreen.runners.node.options import THRESHOLDS, Options
from truegreen.runners.node_options import VALUED, has_options_in_file, with_node_options
from truegreen.runners.places import defined_tests, gate_folder, is_hidden, tree_files, walk
from truegreen.runners.protocol import Report, RunnerJob, own_probes
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.singly import run_singly
from truegreen.runners.tally import Tally

_NAMED_AS_TEST = re.compile(r"(^|/)(test|test-[^/]*|[^/]*[._-](test|spec))\.\w+$")
_FOUND_BY_DEFAULT = re.compile(
    r"(^|/)(test/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?(js|ts)$", re.S
)
# How long a file may stay silent after a failure before it is taken to hang on something left
# open. It gets longer where the cases after a failure matter too.
_SILENT_SECONDS = 1.0
_SILENT_SECONDS_FOR_ALL_CASES = 15.0


class _Features(Struct):
    """What the gate's version of Node can do."""

    # It finds tests by globs, which skip hidden files.
    globs: bool
    typescript: bool


def listing(job: RunnerJob) -> Suite:
    """Find the files that `node --test` would run, or those that the gate's `tests` name."""
    Flags(job.gate.args, VALUED).refuse_operands()
    options = Options(job)
    tests = defined_tests(job, _found_by_default(job, options))
    setup = tree_files(job, options.own_reporters())
    project = Project("", gate_folder(job), tests, setup, ignores_assets=True)
    project = with_node_options(job, project, options.flags)
    return Suite((project,), has_threshold=options.has_threshold())


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Run each file alone, and then all together if the gate's options need that."""
    return _Run(job, tests, report).run()


def _found_by_default(job: RunnerJob, options: Options) -> Iterator[str]:
    """The files that a bare `node --test` would run. Node is asked only once this is read."""
    argv = [*options.command(), str(own_probes(job) / "node-features.cjs")]
    features = ask_for_listing(job, argv, {}, _Features)
    folder = gate_folder(job)
    for path in walk(job, folder):
        inside = path.removeprefix(folder).lstrip("/")
        if path.endswith("ts") and not features.typescript:
            continue
        if features.globs and is_hidden(inside):
            continue
        if _FOUND_BY_DEFAULT.search(inside):
            yield path


class _Run:
    """One run of some files."""

    def __init__(self, job: RunnerJob, tests: Sequence[TestFile], report: Report) -> None:
        self._job = job
        self._tests = tests
        self._report = report
        self._options = Options(job)
        self._recorder = Recorder(job)

    def run(self) -> Exit:
        if self._job.collector:
            return self._run_apart(self._report)
        if self._options.shares_process():
            return self._run_apart_and_together()
        ended = self._run_apart(self._report)
        if ended.clean and not self._job.partial and self._options.has_threshold():
            return self._run_together("the run that checks coverage thresholds")
        return ended

    def _run_apart(self, report: Report) -> Exit:
        workers = self._options.workers()
        return run_singly(self._run_file, self._recorder, self._tests, workers, report)

    def _run_apart_and_together(self) -> Exit:
        """Each file runs alone for its result and its usage.

        Passes are held back, and get that usage only once the files have passed together too.
        """
        passes: list[FileResult] = []

        def hold_passes(result: FileResult) -> bool:
            if result.status is not Verdict.PASS:
                return self._report(result)
            passes.append(result)
            return False

        ended = self._run_apart(hold_passes)
        if not ended.clean or len(passes) != len(self._tests):
            for result in passes:
                self._report(replace(result, usage=None))
            return ended
        ended = self._run_together("the run of all the files in one process")
        if ended.clean:
            for result in passes:
                self._report(_as_leaving_state(result))
        return ended

    def _run_together(self, what: str) -> Exit:
        """Only `node --test` can add up coverage over files, or have them share a process."""
        command = self._options.command()
        if self._job.partial:
            command = self._options.command(*THRESHOLDS)
        files = [_as_glob(test.file, self._job.gate.dir) for test in self._tests]
        ended = self._job.run([*command, "--test", *files])
        if not ended.clean:
            problem = f"it passed, but {what} {describe(ended)}"
            for test in self._tests:
                self._report(FileResult(test, Verdict.INCOMPLETE, problem=problem))
        return ended

    def _run_file(self, tally: Tally, journal: str, should_stop: Callable[[], bool]) -> Exit:
        job = self._job
        argv = self._options.command("--experimental-test-coverage", *THRESHOLDS)
        argv.extend(self._probe_options())
        env = self._env(tally.test, journal)
        if has_options_in_file(job, self._options.flags):
            del env["NODE_OPTIONS"]
            if job.collector:
                argv.append(f"--require={job.probes / 'watch' / 'start.cjs'}")
        argv.append(str(job.root / tally.test.file))

        listener = _Listener(job, tally, should_stop)
        ended = job.run(argv, env | listener.channel.env, watch=listener.poll)
        listener.poll()
        return ended

    def _probe_options(self) -> list[str]:
        probe = own_probes(self._job) / "node-test.cjs"
        options = [f"--require={probe}"]
        for reporter in (probe.as_uri(), "spec", *self._options.own_reporters()):
            options.append(f"--test-reporter={reporter}")
            options.append("--test-reporter-destination=stdout")
        return options

    def _env(self, test: TestFile, journal: str) -> dict[str, str]:
        if self._job.collector:
            return self._job.collector.env(test.file)
        return self._recorder.node_env(journal)


class _Listener:
    """Adds the events of one file's process to its tally."""

    def __init__(self, job: RunnerJob, tally: Tally, should_stop: Callable[[], bool]) -> None:
        self.channel = Channel(job, [tally.test])
        self._tally = tally
        self._should_stop = should_stop
        self._last_heard = time.monotonic()
        self._silent_seconds = _SILENT_SECONDS
        if job.records == "all":
            self._silent_seconds = _SILENT_SECONDS_FOR_ALL_CASES

    def poll(self) -> bool:
        """Take in new events. Returns whether to end the process."""
        for event in self.channel.new_events():
            self._last_heard = time.monotonic()
            if isinstance(event, End) and not _NAMED_AS_TEST.search(self._tally.test.file):
                self._tally.add(End(helper=True))
            else:
                self._tally.add(event)
        return self._should_stop() or self._hangs_after_failure()

    def _hangs_after_failure(self) -> bool:
        silence = time.monotonic() - self._last_heard
        return bool(self._tally.failures) and silence > self._silent_seconds


def _as_leaving_state(result: FileResult) -> FileResult:
    """Nothing saw the files share a process, so each may affect all the others."""
    if result.usage is None:
        return result
    return replace(result, usage=replace(result.usage, leaves="all"))


def _as_glob(file: str, folder: str) -> str:
    """A glob that matches only this file, from `folder`."""
    relative = posixpath.relpath(file, folder)
    return "./" + re.sub(r"[*?[({]", r"[\g<0>]", relative)
