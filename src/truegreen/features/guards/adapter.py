"""The runner of guard contracts. Each has its own process, in which a probe makes the calls."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import Seen
from truegreen.features.guards.contract import Contract, Judgement
from truegreen.features.guards.gates import ContractGate
from truegreen.model.guards import Fault
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.paths import ancestors
from truegreen.model.suite import Suite, TestFile
from truegreen.model.verdict import Diagnostic
from truegreen.runners.exits import describe
from truegreen.runners.protocol import RunnerJob
from truegreen.runners.recording.recorder import Recorder
from truegreen.state.codec import loads

_JOURNAL = "contract"


class _Line(Struct):
    """The probe first says whether the adapter loaded, and then answers for each case in turn."""

    unloadable: str | None = None
    steps: list[Seen] = []


def listing(job: RunnerJob) -> Suite:
    """The gate's one contract. No process is needed to list it."""
    return _gate(job).fixed_suite()


def run(job: RunnerJob, tests: Sequence[TestFile], report: Callable[[FileResult], bool]) -> Exit:
    """Run the contract. Its result accounts for the end of its process, so this exit is clean."""
    [test] = tests
    if result := _run_contract(job, Recorder(job, whole=True), test):
        report(result)
    return Exit(code=0)


def _gate(job: RunnerJob) -> ContractGate:
    assert isinstance(job.gate, ContractGate)
    return job.gate


def _run_contract(job: RunnerJob, recorder: Recorder, test: TestFile) -> FileResult | None:
    """None if the contract was cancelled."""
    began = time.monotonic()
    guard = _gate(job).guard
    contract = Contract(guard)
    folder = Path(tempfile.mkdtemp(prefix="contract-", dir=job.scratch))
    answers = folder / "answers.jsonl"
    answers.touch()
    request = folder / "request.json"
    request.write_text(_request(job, guard, contract, answers))

    if guard.file.endswith(".py"):
        argv = _python_argv(job)
        env = recorder.env(_JOURNAL)
    else:
        argv = _node_argv(job, guard)
        env = recorder.node_env(_JOURNAL)
    watchdog = _Watchdog(answers, guard.timeout)
    ended = job.run(argv, env | {"TRUEGREEN_REQUEST": str(request)}, watch=watchdog.should_stop)
    if ended.stopped and not watchdog.has_fired:
        return None

    lines = _read_lines(answers)
    judgement = contract.judge([line.steps for line in lines[1:]])
    if len(lines) != 1 + len(contract.order) or not ended.clean:
        how = describe(ended)
        if watchdog.has_fired:
            how = f"was silent for {guard.timeout:g} s"
        judgement.doubts.append(_unfinished(guard, contract, lines, how))
    return recorder.credit_alone(_result(test, judgement, time.monotonic() - began), _JOURNAL)


def _request(job: RunnerJob, guard: Guard, contract: Contract, answers: Path) -> str:
    request = {
        "answers": str(answers),
        "file": str(job.root / guard.file),
        "function": guard.function,
        "has_own_loader": _preloads_by_require(guard),
        "cases": contract.calls(),
    }
    return json.dumps(request)


def _preloads_by_require(guard: Guard) -> bool:
    return any(word == "-r" or word.startswith("--require") for word in guard.command or ())


def _python_argv(job: RunnerJob) -> list[str]:
    probe = job.probes / "python-path" / "truegreen_guard.py"
    return [*(job.gate.command or ()), "-B", str(probe)]


def _node_argv(job: RunnerJob, guard: Guard) -> list[str]:
    argv = list(job.gate.command or ())
    if guard.file.endswith("ts") and not guard.command:
        argv += _typescript_loader(job)
    return [*argv, str(job.probes / "guard" / "main.cjs")]


def _typescript_loader(job: RunnerJob) -> list[str]:
    """Node's options for the project's tsx, or else for our own loader."""
    for folder in ancestors(job.gate.folder):
        if os.path.isdir(job.checkout / folder / "node_modules" / "tsx"):
            return ["--import", "tsx"]
    return ["--require", str(job.probes / "guard" / "typescript.cjs")]


class _Watchdog:
    """Tells when the probe has written nothing for too long."""

    def __init__(self, answers: Path, seconds: float) -> None:
        self.has_fired = False
        self._answers = answers
        self._seconds = seconds
        self._size = 0
        self._last_growth = time.monotonic()

    def should_stop(self) -> bool:
        size = self._answers.stat().st_size
        if size != self._size:
            self._size = size
            self._last_growth = time.monotonic()
        self.has_fired = time.monotonic() - self._last_growth > self._seconds
        return self.has_fired


def _read_lines(answers: Path) -> list[_Line]:
    """Nothing counts from the first line that is cut short or cannot be read."""
    lines = []
    for text in answers.read_bytes().split(b"\n")[:-1]:
        try:
            lines.append(loads(text, _Line))
        except ValueError:
            break
    return lines


def _unfinished(guard: Guard, contract: Contract, lines: Sequence[_Line], how: str) -> Diagnostic:
    if lines and lines[0].unloadable:
        return _unloadable(guard, lines[0].unloadable)
    answered = len(lines) - 1
    if not lines:
        when = "while it loaded the adapter"
    elif answered < len(contract.order):
        when = f"in the case {contract.order[answered].name!r}"
    else:
        when = "after the last case"
    hint = (
        "An adapter must return from every call, within the guard's `timeout`. "
        "Its output is in the log."
    )
    return Diagnostic("guard-unfinished", f"the process {how} {when}", hint, guard.file)


def _unloadable(guard: Guard, error: str) -> Diagnostic:
    if "ERR_UNKNOWN_FILE_EXTENSION" in error or "TYPESCRIPT_SYNTAX" in error:
        hint = (
            "This Node cannot load that by itself. "
            "Install tsx, or set the guard's `command` to a loader's."
        )
    else:
        hint = (
            "Correct `call`, or the file. "
            "If it needs a loader or a build, set the guard's `command` or `needs`."
        )
    message = f"{guard.function} cannot be loaded\n{error}\n"
    return Diagnostic("guard-unloadable", message, hint, guard.file)


def _result(test: TestFile, judgement: Judgement, seconds: float) -> FileResult:
    faults = [
        Fault(found.case, found.returned, in_case=found.is_case, found=found)
        for found in judgement.failures
    ]
    faults += [Fault("", found.message, found=found) for found in judgement.doubts]
    return FileResult(
        test,
        judgement.verdict,
        judgement.kept,
        judgement.waived,
        seconds=seconds,
        failures=tuple(faults),
    )
