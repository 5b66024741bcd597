"""The adapter for node:test. Each file is the main module of its own process, as under `node --test`."""

import posixpath
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Project, Suite, TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.channel import Channel, ask_for_listing
from truegreen.runners.events import End
from truegreen.runners.exits import describe
from truegreen.runners.flags import Flags
from truegreen.runners.node_options import (
    VALUED,
    has_options_in_file,
    node_flags,
    with_node_options,
)
from truegreen.runners.places import defined_tests, gate_folder, is_hidden, tree_files, walk
from truegreen.runners.protocol import RunnerJob, own_probes
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.singly import run_singly
from truegreen.runners.tally import Tally

_THRESHOLDS = ("--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions")
# These would leave tests out, write snapshots, never end, or take the place of our reporters.
_OVERRULED = (
    *("--test", "--test-only", "--test-shard", "--test-rerun-failures", "--test-update-snapshots"),
    *("--watch", "--watch-path", "--test-reporter", "--test-reporter-destination"),
)
# These only write. Any other reporter can fail a run.
_BUILT_IN_REPORTERS = ("spec", "tap", "dot", "junit", "lcov")
_NAMED_AS_TEST = re.compile(r"(^|/)(test|test-[^/]*|[^/]*[._-](test|spec))\.\w+$")
_FOUND_BY_DEFAULT = re.compile(
    r"(^|/)(test/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?(js|ts)$", re.S
)
# How long a file may stay silent after a failure before it is taken to hang on something left open.
_PATIENCE = 1.0


class _Facts(Struct):
    globs: bool
    typescript: bool


def listing(job: RunnerJob) -> Suite:
    Flags(job.gate.args, VALUED).refuse_operands()
    flags = _all_flags(job)
    tests = defined_tests(job, _found_by_default(job))
    project = Project("", gate_folder(job), tests, setup=tree_files(job, _own_reporters(job)))
    return Suite(
        (with_node_options(job, project, flags),), has_threshold=bool(flags.values(*_THRESHOLDS))
    )


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    recorder = Recorder(job)
    flags = _all_flags(job)
    if _shares_a_process(flags) and not job.collector:
        return _run_unisolated(job, recorder, tests, report)
    exit_ = run_singly(partial(_run_file, job, recorder), recorder, tests, _workers(job), report)
    if exit_.clean and not job.partial and not job.collector and flags.values(*_THRESHOLDS):
        return _run_together(job, tests, report, "the run that checks coverage thresholds")
    return exit_


def _run_unisolated(
    job: RunnerJob,
    recorder: Recorder,
    tests: Sequence[TestFile],
    report: Callable[[FileResult], bool],
) -> Exit:
    """Each file runs alone for its result and its record. A pass counts only once they have passed together too."""
    passes: list[FileResult] = []

    def hold_passes(result: FileResult) -> bool:
        if result.status is not Verdict.PASS:
            return report(result)
        passes.append(result)
        return False

    exit_ = run_singly(partial(_run_file, job, recorder), recorder, tests, 1, hold_passes)
    is_whole = exit_.clean and len(passes) == len(tests)
    if is_whole:
        exit_ = _run_together(job, tests, report, "the run of all the files in one process")
        if not exit_.clean:
            return exit_
    for result in passes:
        usage = replace(result.usage, leaves="all") if is_whole and result.usage else None
        report(replace(result, usage=usage))
    return exit_


def _found_by_default(job: RunnerJob) -> Iterator[str]:
    """The files that a bare `node --test` would run, which depend on its version."""
    facts = ask_for_listing(
        job, [*_command(job), str(own_probes(job) / "node-features.cjs")], {}, _Facts
    )
    folder = gate_folder(job)
    for path in walk(job, folder):
        inside = path[len(folder) :].lstrip("/")
        runnable = facts.typescript or not path.endswith("ts")
        if (
            runnable
            and _FOUND_BY_DEFAULT.search(inside)
            and not (facts.globs and is_hidden(inside))
        ):
            yield path


def _run_file(
    job: RunnerJob, recorder: Recorder, tally: Tally, journal: str, should_stop: Callable[[], bool]
) -> Exit:
    channel = Channel(job, [tally.test])
    last_heard = time.monotonic()

    def watch() -> bool:
        nonlocal last_heard
        for event in channel.new_events():
            last_heard = time.monotonic()
            is_helper = isinstance(event, End) and not _NAMED_AS_TEST.search(tally.test.file)
            tally.add(End(helper=True) if is_helper else event)
        patience = _PATIENCE * (
            15 if job.records == "all" else 1
        )  # There, the cases after a failure matter too.
        return should_stop() or (bool(tally.failures) and time.monotonic() - last_heard > patience)

    probe = own_probes(job) / "node-test.cjs"
    ours = [f"--require={probe}"]
    for reporter in (probe.as_uri(), "spec", *_own_reporters(job)):
        ours += [f"--test-reporter={reporter}", "--test-reporter-destination=stdout"]
    command = _command(job, "--experimental-test-coverage", *_THRESHOLDS)
    env = job.collector.env(tally.test.file) if job.collector else recorder.node_env(journal)
    if has_options_in_file(job, _all_flags(job)):
        del env["NODE_OPTIONS"]
        ours += [f"--require={job.probes / 'watch' / 'start.cjs'}"] * bool(job.collector)
    exit_ = job.run(
        [*command, *ours, str(job.root / tally.test.file)], env | channel.env, watch=watch
    )
    watch()
    return exit_


def _run_together(
    job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool], what: str
) -> Exit:
    """Only `node --test` can add up coverage over files, or have them share a process, so it runs them once more."""
    literal = (
        re.sub(r"[*?[({]", r"[\g<0>]", posixpath.relpath(test.file, job.gate.dir)) for test in tests
    )
    command = _command(job, *_THRESHOLDS) if job.partial else _command(job)
    exit_ = job.run([*command, "--test", *(f"./{path}" for path in literal)])
    if not exit_.clean:
        problem = f"it passed, but {what} {describe(exit_)}"
        for test in tests:
            report(FileResult(test, Verdict.INCOMPLETE, problem=problem))
    return exit_


def _command(job: RunnerJob, *left_out: str) -> list[str]:
    program, *words = job.gate.command or ("node",)
    return [program, *Flags([*words, *job.gate.args], VALUED).without(*_OVERRULED, *left_out)]


def _own_reporters(job: RunnerJob) -> list[str]:
    named = Flags([*(job.gate.command or ())[1:], *job.gate.args], VALUED).values("--test-reporter")
    return [name for name in named if name not in _BUILT_IN_REPORTERS]


def _shares_a_process(flags: Flags) -> bool:
    return "none" in flags.values("--test-isolation", "--experimental-test-isolation")


def _all_flags(job: RunnerJob) -> Flags:
    return node_flags(job, _command(job)[1:])


def _workers(job: RunnerJob) -> int:
    flags = _all_flags(job)
    if _shares_a_process(flags) or flags.values(
        "--test-global-setup"
    ):  # Each process repeats the global set-up.
        return 1
    chosen = [int(value) for value in flags.values("--test-concurrency") if value.isdecimal()]
    return chosen[-1] if chosen and not job.gate.exclusive else job.workers
