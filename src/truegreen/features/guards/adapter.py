"""Runs guard contracts. Each is a project whose one test file is its adapter, in a process of its own."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock

from msgspec import Struct

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import Seen
from truegreen.features.guards.contract import Contract, Judgement
from truegreen.features.guards.gates import ContractGate
from truegreen.model.guards import Fault
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.paths import ancestors
from truegreen.model.suite import Suite, TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.runners.exits import describe
from truegreen.runners.protocol import RunnerJob
from truegreen.runners.recording.recorder import Recorder
from truegreen.state.codec import loads


class _Line(Struct):
    """The probe first says whether the adapter loaded, and then answers for each case in turn."""

    unloadable: str | None = None
    steps: list[Seen] = []


def listing(job: RunnerJob) -> Suite:
    return _gate(job).suite()


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    """Contracts are quick, so all run even after a failure. Each result accounts for the end of its own process."""
    recorder, reporting = Recorder(job, whole=True), Lock()

    def run_one(number: int, test: TestFile) -> None:
        if result := _run_contract(job, recorder, f"contract-{number}", test):
            with reporting:
                report(result)

    with ThreadPoolExecutor(max(job.workers, 1)) as pool:
        list(pool.map(run_one, range(len(tests)), tests))
    return Exit(code=0)


def _gate(job: RunnerJob) -> ContractGate:
    assert isinstance(job.gate, ContractGate)
    return job.gate


def _run_contract(
    job: RunnerJob, recorder: Recorder, journal: str, test: TestFile
) -> FileResult | None:
    """Nothing comes of a contract that was cancelled."""
    guard, began = _gate(job).contracts[test.project], time.monotonic()
    contract = Contract(guard)
    folder = Path(tempfile.mkdtemp(prefix="contract-", dir=job.scratch))
    answers, request = folder / "answers.jsonl", folder / "request.json"
    answers.touch()
    asked = {
        "answers": str(answers),
        "file": str(job.root / guard.file),
        "function": guard.function,
    }
    request.write_text(json.dumps(asked | {"cases": contract.calls()}))
    silence = _Silence(answers, guard.timeout)
    env = recorder.env(journal) if guard.file.endswith(".py") else recorder.node_env(journal)
    ended = job.run(
        _argv(job, guard), env | {"TRUEGREEN_REQUEST": str(request)}, watch=silence.is_too_long
    )
    if ended.stopped and not silence.is_over:
        return None
    lines = _read(answers)
    judgement = contract.judge([line.steps for line in lines[1:]])
    if len(lines) != 1 + len(contract.order) or not ended.clean:
        how = f"was silent for {guard.timeout:g} s" if silence.is_over else describe(ended)
        judgement.doubts.append(_unfinished(guard, contract, lines, how))
    return recorder.credit_alone(_result(test, judgement, time.monotonic() - began), journal)


def _argv(job: RunnerJob, guard: Guard) -> list[str]:
    if guard.file.endswith(".py"):
        return [
            *(job.gate.command or ()),
            "-B",
            str(job.probes / "python-path" / "truegreen_guard.py"),
        ]
    loader = []
    if guard.file.endswith("ts") and not guard.command:
        places = (
            job.checkout / folder / "node_modules" / "tsx" for folder in ancestors(job.gate.folder)
        )
        own = str(job.probes / "guard" / "typescript.cjs")
        loader = ["--import", "tsx"] if any(map(os.path.isdir, places)) else ["--require", own]
    return [*(job.gate.command or ()), *loader, str(job.probes / "guard" / "main.cjs")]


class _Silence:
    """Tells when the probe has written nothing for too long."""

    def __init__(self, answers: Path, seconds: float) -> None:
        self._answers, self._seconds = answers, seconds
        self._size, self._since = 0, time.monotonic()
        self.is_over = False

    def is_too_long(self) -> bool:
        if (size := self._answers.stat().st_size) != self._size:
            self._size, self._since = size, time.monotonic()
        self.is_over = time.monotonic() - self._since > self._seconds
        return self.is_over


def _read(answers: Path) -> list[_Line]:
    """Nothing counts from the first line that cannot be read."""
    lines = []
    for text in answers.read_bytes().split(b"\n")[:-1]:
        try:
            lines.append(loads(text, _Line))
        except ValueError:
            break
    return lines


def _unfinished(guard: Guard, contract: Contract, lines: Sequence[_Line], how: str) -> Diagnostic:
    if lines and (error := lines[0].unloadable):
        hint = "Correct `call`, or the file. If it needs a loader or a build, set the guard's `command` or `needs`."
        if "ERR_UNKNOWN_FILE_EXTENSION" in error or "TYPESCRIPT_SYNTAX" in error:
            hint = "This Node cannot load that by itself. Install tsx, or set the guard's `command` to a loader's."
        return Diagnostic(
            "guard-unloadable", f"{guard.function} cannot be loaded\n{error}\n", hint, guard.file
        )
    stages = [
        "while it loaded the adapter",
        *(f"in the case {case.name!r}" for case in contract.order),
    ]
    when = stages[len(lines)] if len(lines) < len(stages) else "after the last case"
    hint = "An adapter must return from every call, within the guard's `timeout`. Its output is in the log."
    return Diagnostic("guard-unfinished", f"the process {how} {when}", hint, guard.file)


def _result(test: TestFile, judgement: Judgement, seconds: float) -> FileResult:
    faults = [Fault(found.case, found.returned, found=found) for found in judgement.failures]
    faults += (Fault("", found.message, found=found) for found in judgement.doubts)
    status = Verdict.FAIL if judgement.failures else Verdict.INCOMPLETE if faults else Verdict.PASS
    return FileResult(
        test, status, judgement.kept, judgement.waived, seconds=seconds, failures=tuple(faults)
    )
