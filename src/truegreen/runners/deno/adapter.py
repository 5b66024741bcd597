"""The adapter for `deno test`. Each file has its own process, so no exit can hide another file."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from truegreen.model.outcome import Exit
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners.deno.captures import DenoCapture, note_version
from truegreen.runners.deno.config import VALUED, DenoConfig, split_arguments
from truegreen.runners.deno.junit import junit_events
from truegreen.runners.deno.usage import PRELOADS, env_files, journal_facts
from truegreen.runners.events import Thrown
from truegreen.runners.exits import ended_by_itself
from truegreen.runners.flags import Flags
from truegreen.runners.places import defined_tests, gate_folder, read_text, tree_files, walk
from truegreen.runners.protocol import CaptureSink, Report, RunnerJob
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.singly import run_singly
from truegreen.runners.tally import Tally

# These would leave tests out, never end, or take the place of our report.
_OVERRULED = (
    "--watch",
    "--fail-fast",
    "--no-run",
    "--junit-path",
    "--reporter",
    "--parallel",
    "--clean",
)
_OWN_COVERAGE = ("--coverage", "--coverage-raw-data-only")
# Among the tests' own arguments, these would write snapshots.
_UPDATES = ("--update", "-u")
_NAMED_AS_TEST = re.compile(r"(^|[/._])test\.(tsx?|jsx?|[cm][tj]s)$")
_SCRIPT = re.compile(r"(?<!\.d)\.(tsx?|jsx?|[cm][tj]s)$")
_ENV = {"NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1", "RUST_BACKTRACE": "0"}
# Runs a command, keeping its output both in the file `$0` and in the log.
_KEEP_OUTPUT = ("sh", "-c", '"$@" >"$0" 2>&1; status=$?; cat "$0"; exit $status')
_COMMAND_NOT_FOUND = 127
_FILES_TO_A_CHECK = 500


def listing(job: RunnerJob) -> Suite:
    """Work out from Deno's configs which files it would run."""
    flags = _flags(job)
    flags.refuse_operands()
    config = DenoConfig(job, flags)
    has_docs = bool(flags.values("--doc"))
    tests = defined_tests(job, _found_by_default(job, config, has_docs=has_docs))
    opaque = config.opaque
    if has_docs:
        opaque = "examples in documentation are tests"
    conditions = " ".join(flags.values("--conditions")).replace(",", " ").split()
    project = Project(
        "",
        gate_folder(job),
        tuple(filter(config.allows, tests)),
        setup=tree_files(job, [*flags.values(*PRELOADS), *env_files(flags)]),
        resolution=Resolution(conditions=("deno", *conditions)),
        checks_types=_checks_types(flags),
        opaque=opaque,
    )
    return Suite((project,), config.files, by_content=has_docs)


def run(job: RunnerJob, tests: Sequence[TestFile], report: Report) -> Exit:
    """Check the types of all the files at once, and then run each alone."""
    flags = _flags(job)
    options = flags.without(*_OVERRULED)
    if len(tests) > 1 and _checks_types(flags) and _types_hold(job, options, tests):
        options = [*flags.without(*_OVERRULED, "--check", "--no-check"), "--no-check"]
    if job.collector:
        note_version(job, job.collector, _command(job)[0])
    recorder = Recorder(job)
    run_file = _FileRunner(job, recorder, [*_command(job), *options])
    return run_singly(run_file, recorder, tests, _workers(job), report)


class _FileRunner:
    """Runs one file after another with `command`, which holds Deno's options too."""

    def __init__(self, job: RunnerJob, recorder: Recorder, command: list[str]) -> None:
        self._job = job
        self._recorder = recorder
        self._command = command

    def __call__(self, tally: Tally, journal: str, should_stop: Callable[[], bool]) -> Exit:
        job = self._job
        folder = Path(tempfile.mkdtemp(prefix="deno-", dir=job.scratch))
        if job.collector:
            return self._collect(job.collector, tally, folder, should_stop)
        audit = folder / "audit.jsonl"
        env = {"DENO_AUDIT_PERMISSIONS": str(audit)}
        ended = self._run(self._command, env, tally, folder, should_stop)
        if ended.clean:
            flags = Flags(self._command, VALUED)
            facts = journal_facts(job, _command(job), flags, _url(job, tally.test), audit)
            self._recorder.write(journal, facts)
        return ended

    def _collect(
        self, collector: CaptureSink, tally: Tally, folder: Path, should_stop: Callable[[], bool]
    ) -> Exit:
        capture = DenoCapture(self._job, collector, folder)
        command = capture.command(Flags(self._command, VALUED).without(*_OWN_COVERAGE))
        ended = self._run(command, capture.env(), tally, folder, should_stop)
        if ended_by_itself(ended):
            capture.gather(tally.test.file)
        return ended

    def _run(
        self,
        command: list[str],
        env: dict[str, str],
        tally: Tally,
        folder: Path,
        should_stop: Callable[[], bool],
    ) -> Exit:
        job = self._job
        junit = folder / "junit.xml"
        output = folder / "output"
        output.touch()
        argv = [*command, f"--junit-path={junit}", _url(job, tally.test), *_tests_arguments(job)]
        ended = job.run([*_KEEP_OUTPUT, str(output), *argv], _ENV | env, watch=should_stop)
        printed = output.read_text(encoding="utf-8", errors="replace")
        if ended.code == _COMMAND_NOT_FOUND and not junit.exists():
            return Exit(start_error=printed.strip())

        tally.add(Thrown(message=printed))
        is_helper = not _NAMED_AS_TEST.search(tally.test.file)
        may_leave_out = not ended.clean or bool(_flags(job).values("--filter"))
        for event in junit_events(junit, is_helper=is_helper, may_leave_out=may_leave_out):
            tally.add(event)
        return ended


def _flags(job: RunnerJob) -> Flags:
    own, _ = split_arguments(job.gate.args)
    return Flags(own, VALUED)


def _tests_arguments(job: RunnerJob) -> list[str]:
    _, theirs = split_arguments(job.gate.args)
    return [word for word in theirs if word not in _UPDATES]


def _command(job: RunnerJob) -> list[str]:
    command = list(job.gate.command or ("deno",))
    if "test" not in command[1:]:
        command.append("test")
    return command


def _workers(job: RunnerJob) -> int:
    chosen = job.gate.set_env.get("DENO_JOBS", "")
    if chosen.isdecimal() and not job.gate.exclusive:
        return int(chosen)
    return job.workers


def _checks_types(flags: Flags) -> bool:
    """With a value, as in `--no-check=remote`, the project's own files are still checked."""
    return "" not in flags.values("--no-check")


def _found_by_default(job: RunnerJob, config: DenoConfig, *, has_docs: bool) -> Iterator[str]:
    for path in filter(config.includes, walk(job, gate_folder(job))):
        if _is_test(config, path) or (has_docs and _has_examples(job, path)):
            yield path


def _is_test(config: DenoConfig, path: str) -> bool:
    if _NAMED_AS_TEST.search(path):
        return True
    if not _SCRIPT.search(path):
        return False
    return "/__tests__/" in f"/{path}" or config.names_as_test(path)


def _has_examples(job: RunnerJob, path: str) -> bool:
    if not path.endswith(".md") and not _SCRIPT.search(path):
        return False
    return "```" in read_text(job, path)


def _url(job: RunnerJob, test: TestFile) -> str:
    """Deno would read a plain path as a glob."""
    return (job.root / test.file).as_uri()


def _types_hold(job: RunnerJob, options: list[str], tests: Sequence[TestFile]) -> bool:
    """Check shared modules once. If that fails, each file checks its own, to find the culprit."""
    for start in range(0, len(tests), _FILES_TO_A_CHECK):
        urls = [_url(job, test) for test in tests[start : start + _FILES_TO_A_CHECK]]
        ended = job.run([*_command(job), *options, "--no-run", *urls], _ENV)
        if not ended.clean:
            return False
    return True
