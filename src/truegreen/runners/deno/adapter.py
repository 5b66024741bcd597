"""The adapter for `deno test`. Each file has its own process, so that one exit cannot hide another file."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Project, Resolution, Suite, TestFile
from truegreen.runners.deno import usage as deno_usage
from truegreen.runners.deno.captures import DenoCapture, note_version
from truegreen.runners.deno.config import VALUED, DenoConfig, split_arguments
from truegreen.runners.events import Case, End, Error, Event, Only, Thrown
from truegreen.runners.exits import ended_by_itself
from truegreen.runners.flags import Flags
from truegreen.runners.places import defined_tests, gate_folder, read_text, tree_files, walk
from truegreen.runners.protocol import RunnerJob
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
_NAMED_AS_TEST = re.compile(r"(^|[/._])test\.(tsx?|jsx?|[cm][tj]s)$")
_SCRIPT = re.compile(r"(?<!\.d)\.(tsx?|jsx?|[cm][tj]s)$")
_ENV = {"NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1", "RUST_BACKTRACE": "0"}
# Runs a command, keeping its output both in the file `$0` and in the log.
_KEEP_OUTPUT = ("sh", "-c", '"$@" >"$0" 2>&1; status=$?; cat "$0"; exit $status')
_FILES_TO_A_CHECK = 500


def listing(job: RunnerJob) -> Suite:
    flags = _flags(job)
    flags.refuse_operands()
    config, has_docs = DenoConfig(job, flags), bool(flags.values("--doc"))
    files = filter(config.includes, walk(job, gate_folder(job)))
    found = (path for path in files if _is_test(job, config, path, has_docs))
    env_files = [path or ".env" for path in flags.values("--env-file", "--env")]
    project = Project(
        "",
        gate_folder(job),
        tuple(filter(config.allows, defined_tests(job, found))),
        setup=tree_files(job, [*flags.values("--preload", "--import", "--require"), *env_files]),
        resolution=Resolution(
            conditions=("deno", *",".join(flags.values("--conditions")).replace(",", " ").split())
        ),
        checks_types=_checks_types(flags),
        opaque="examples in documentation are tests" if has_docs else config.opaque,
    )
    return Suite((project,), config.files, by_content=has_docs)


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    flags = _flags(job)
    chosen = job.gate.set_env.get("DENO_JOBS", "")
    workers = int(chosen) if chosen.isdecimal() and not job.gate.exclusive else job.workers
    options = flags.without(*_OVERRULED)
    if len(tests) > 1 and _checks_types(flags) and _types_hold(job, options, tests):
        options = [*flags.without(*_OVERRULED, "--check", "--no-check"), "--no-check"]
    if job.collector:
        note_version(job, job.collector, _command(job)[0])
    recorder = Recorder(job)
    return run_singly(partial(_run_file, job, recorder, options), recorder, tests, workers, report)


def _flags(job: RunnerJob) -> Flags:
    return Flags(split_arguments(job.gate.args)[0], VALUED)


def _command(job: RunnerJob) -> list[str]:
    command = list(job.gate.command or ("deno",))
    return command if "test" in command[1:] else [*command, "test"]


def _checks_types(flags: Flags) -> bool:
    return "" not in flags.values("--no-check")


def _is_test(job: RunnerJob, config: DenoConfig, path: str, has_docs: bool) -> bool:
    if _NAMED_AS_TEST.search(path):
        return True
    if _SCRIPT.search(path) and ("/__tests__/" in f"/{path}" or config.names_as_test(path)):
        return True
    may_document = has_docs and (path.endswith(".md") or bool(_SCRIPT.search(path)))
    return may_document and "```" in read_text(job, path)


def _url(job: RunnerJob, test: TestFile) -> str:
    """Deno would read a plain path as a glob."""
    return (job.root / test.file).as_uri()


def _types_hold(job: RunnerJob, options: list[str], tests: Sequence[TestFile]) -> bool:
    """Check shared modules once. If that fails, each file checks its own and so finds who is at fault."""
    for start in range(0, len(tests), _FILES_TO_A_CHECK):
        urls = [_url(job, test) for test in tests[start : start + _FILES_TO_A_CHECK]]
        if not job.run([*_command(job), *options, "--no-run", *urls], _ENV).clean:
            return False
    return True


def _run_file(
    job: RunnerJob,
    recorder: Recorder,
    options: list[str],
    tally: Tally,
    journal: str,
    should_stop: Callable[[], bool],
) -> Exit:
    folder = Path(tempfile.mkdtemp(prefix="deno-", dir=job.scratch))
    junit, output, audit = folder / "junit.xml", folder / "output", folder / "audit.jsonl"
    output.touch()
    theirs = [word for word in split_arguments(job.gate.args)[1] if word not in ("--update", "-u")]
    command, env = [*_command(job), *options], {"DENO_AUDIT_PERMISSIONS": str(audit)}
    if capture := job.collector and DenoCapture(job, job.collector, folder):
        command = [
            *capture.wrapper,
            *Flags(command, VALUED).without(*_OWN_COVERAGE),
            *capture.options,
        ]
        env = capture.env
    argv = [*command, f"--junit-path={junit}", _url(job, tally.test), *theirs]
    exit_ = job.run([*_KEEP_OUTPUT, str(output), *argv], _ENV | env, watch=should_stop)
    text = output.read_text(encoding="utf-8", errors="replace")
    if exit_.code == 127 and not junit.exists():
        return Exit(start_error=text.strip())
    tally.add(Thrown(message=text))
    is_helper = not _NAMED_AS_TEST.search(tally.test.file)
    may_leave_out = not exit_.clean or bool(_flags(job).values("--filter"))
    for event in _events(junit, is_helper, may_leave_out):
        tally.add(event)
    if capture and ended_by_itself(exit_):
        capture.gather(tally.test.file)
    elif exit_.clean:
        flags = Flags([*_command(job), *options], VALUED)
        recorder.write(
            journal, deno_usage.facts(job, _command(job), flags, _url(job, tally.test), audit)
        )
    return exit_


def _events(junit: Path, is_helper: bool, may_leave_out: bool) -> Iterator[Event]:
    """Deno writes its report last of all, so a whole one shows that the file ran to its end."""
    try:
        cases = ElementTree.fromstring(
            re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", b"", junit.read_bytes())
        )
    except (OSError, ElementTree.ParseError):
        return
    for case in cases.iter("testcase"):
        title, faults = case.get("name", ""), [*case.iter("failure"), *case.iter("error")]
        if not faults and "time" not in case.attrib and not may_leave_out:
            yield Only()  # This case was filtered out. Deno exits 0 if the `only` is one of node:test.
        elif not faults:
            yield Case(outcome="passed" if case.find("skipped") is None else "skipped", title=title)
        for fault in faults:
            message = f"{fault.text or fault.get('message')}\n    in {case.get('classname')}:{case.get('line')}"
            is_case = fault.tag == "failure"
            yield (
                Case(outcome="failed", title=title, message=message)
                if is_case
                else Error(message, title)
            )
    yield End(helper=is_helper)
