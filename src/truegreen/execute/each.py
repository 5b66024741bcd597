"""Runs an `each` gate: a child for each file, judged by its own exit status and timeout."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event, Lock

from msgspec import structs

from truegreen.config.children import children_for
from truegreen.config.gates import EachGate
from truegreen.execute.each_probes import EachProbes
from truegreen.execute.endings import judge_exit
from truegreen.execute.job import GateJob
from truegreen.execute.logs import is_flooded, tail
from truegreen.model.outcome import Exit, Failure, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import Unwatched
from truegreen.model.verdict import Verdict
from truegreen.state.parallel import map_parallel

_LINES_IN_FAILURE = 20


def run_each(job: GateJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    """Has the contract of `Adapter.run`."""
    gate = job.gate
    assert isinstance(gate, EachGate)
    log = job.workspace.log
    stop = Event()
    reporting = Lock()
    probes = EachProbes(job)

    def run_one(number: int, _lane: int) -> Exit:
        test = tests[number]
        if number:
            job.workspace.start_browser()  # No script gets what another left in the browser.
        output = job.scratch / f"{number}.log"
        (child,) = children_for(gate.run, gate.folder, [test.file])
        argv = list(child.argv)
        journal = f"file-{number}"
        probe_env = probes.env(argv, journal)
        env = probe_env
        if job.collector:
            env = job.collector.env(test.file)
        if job.workspace.tracing:
            job.workspace.tracing.mark(test.file)
        started = time.monotonic()
        ended = job.run_child(argv, env, (output, output), started + gate.timeout, stop.is_set)
        result = _result(test, ended, gate.timeout, time.monotonic() - started, output)
        result = structs.replace(result, unwatched=Unwatched(after=frozenset([test.file])))
        if probe_env:
            result = probes.credit(result, journal)
        with reporting:
            _move_into_log(output, log, test.file)
            if not ended.stopped and report(result):
                stop.set()
            if is_flooded(log):
                stop.set()
        return ended

    endings = map_parallel(run_one, range(len(tests)), job.workers, stop)
    for ended in endings:
        if not ended.clean:
            return ended
    if len(endings) < len(tests):
        return Exit(stopped=True)
    return Exit(code=0)


def _move_into_log(output: Path, log: Path, file: str) -> None:
    if not output.exists():
        return
    with log.open("ab") as whole, output.open("rb") as part:
        whole.write(os.fsencode(f"== {file}\n"))
        shutil.copyfileobj(part, whole)
    output.unlink()


def _result(
    test: TestFile, ended: Exit, timeout: float, seconds: float, output: Path
) -> FileResult:
    finding = judge_exit(ended, timeout)
    if finding is None:
        return FileResult(test, Verdict.PASS, passed=1, seconds=seconds)
    message = finding.diagnostic.message
    if finding.status is Verdict.INCOMPLETE:
        return FileResult(test, finding.status, seconds=seconds, problem=message)
    failure = Failure("", f"{message}\n{tail(output, _LINES_IN_FAILURE)}".strip())
    return FileResult(test, finding.status, seconds=seconds, failures=(failure,))
