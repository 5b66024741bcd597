"""Runs an `each` gate: a child for each file, judged by its own exit status and timeout."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event, Lock

from truegreen.config.gates import EachGate
from truegreen.execute.endings import judge_exit, tail
from truegreen.execute.workspace import LOG_LIMIT, Workspace
from truegreen.model.outcome import Exit, Failure, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict


def run_each(
    workspace: Workspace, tests: Sequence[TestFile], report: Callable[[FileResult], bool]
) -> Exit:
    """Has the contract of `Adapter.run`."""
    stop, lock = Event(), Lock()
    gate = workspace.gate
    assert isinstance(gate, EachGate)

    def run_one(number: int, test: TestFile) -> Exit:
        if stop.is_set():
            return Exit(stopped=True)
        name = os.path.relpath(f"/{test.file}", f"/{gate.folder}")
        name = (
            f"./{name}" if name.startswith(("-", "+", "@")) else name
        )  # A command would take it for an option.
        argv = [
            word.replace("{file}", f"./{name}" if n == 0 else name)
            for n, word in enumerate(gate.run)
        ]
        if number:
            workspace.start_browser()  # No script gets what another left in the browser.
        output = workspace.scratch / f"{number}.log"
        started = time.monotonic()
        env = workspace.collector.env(test.file) if workspace.collector else {}
        ended = workspace.run_child(
            argv, env, (output, output), started + gate.timeout, stop.is_set
        )
        result = _result(test, ended, gate.timeout, time.monotonic() - started, tail(output, 20))
        with lock:
            is_full = output.exists() and _append(output, workspace.log, test.file) > LOG_LIMIT
            if (not ended.stopped and report(result)) or is_full:
                stop.set()
            output.unlink(missing_ok=True)
        return ended

    with ThreadPoolExecutor(workspace.workers) as pool:
        endings = list(pool.map(run_one, range(len(tests)), tests))
    return next((ended for ended in endings if not ended.clean), Exit(code=0))


def _append(output: Path, log: Path, file: str) -> int:
    """Returns the log's new size."""
    with log.open("ab") as whole, output.open("rb") as part:
        whole.write(os.fsencode(f"== {file}\n"))
        shutil.copyfileobj(part, whole)
        return whole.tell()


def _result(test: TestFile, ended: Exit, timeout: float, seconds: float, output: str) -> FileResult:
    finding = judge_exit(ended, timeout)
    if finding is None:
        return FileResult(test, Verdict.PASS, passed=1, seconds=seconds)
    status, diagnostic = finding
    if status is Verdict.INCOMPLETE:
        return FileResult(test, status, seconds=seconds, problem=diagnostic.message)
    return FileResult(
        test,
        status,
        seconds=seconds,
        failures=(Failure("", f"{diagnostic.message}\n{output}".strip()),),
    )
