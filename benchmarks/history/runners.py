"""The project's own test runner: its full run, which is the truth, and its own choice of tests."""

import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from benchmarks.history.copies import CannotReplay, Copy, Finished
from truegreen.state.machine import usable_cores

# Where each runner is installed.
PROGRAMS = {
    "vitest": "node_modules/.bin/vitest",
    "jest": "node_modules/.bin/jest",
    "mocha": "node_modules/.bin/mocha",
    "pytest": ".venv/bin/pytest",
}
# These come with the runtime. `--args` says what `python` is to start.
BUILT_IN = ("unittest",)
_IN_PYTHON = ("pytest", "unittest")
_IN_ONE_PROCESS = ("mocha", *_IN_PYTHON)
# The options with which each chooses the tests for a staged change. One that cannot choose runs them all.
_SELECTING = {
    "vitest": ("--changed", "--passWithNoTests"),
    "jest": ("--onlyChanged", "--passWithNoTests"),
    "mocha": (),
    # Plain `--testmon` selects nothing by itself if the project's config has a `-m`.
    "pytest": ("--testmon-forceselect",),
    "unittest": (),
}
# Stands for a failure that belongs to no file, such as a config that does not load.
WHOLE_RUN = "(the run as a whole)"
_PLUGIN_FOLDER = Path(__file__).with_name("plugin")


@dataclass(frozen=True)
class Unit:
    """The least that a peer can choose: a file, or under testmon one case in it."""

    file: str
    case: str = ""


@dataclass(frozen=True)
class Report:
    times: list[tuple[Unit, float]]
    failed: frozenset[str]

    @property
    def units(self) -> set[Unit]:
        return {unit for unit, _ in self.times}

    @property
    def files(self) -> set[str]:
        return {unit.file for unit in self.units} | self.failed


@dataclass(frozen=True)
class TestRun:
    process: Finished
    # None if the runner did not start, or did not get as far as writing one.
    report: Report | None

    @property
    def failures(self) -> frozenset[str]:
        if self.report and self.report.failed:
            return self.report.failed
        if self.process.status:
            return frozenset({WHOLE_RUN})
        return frozenset()


@dataclass(frozen=True)
class Runner:
    name: str
    folder: str
    arguments: tuple[str, ...]

    def run_all(self, copy: Copy) -> TestRun:
        return self._run(copy, self._command(copy))

    def run_again(self, copy: Copy, failed: frozenset[str]) -> TestRun:
        """Run what failed once more. Where files share a process, that takes a full run."""
        if self.name in _IN_ONE_PROCESS or WHOLE_RUN in failed:
            return self.run_all(copy)
        return self._run(copy, [*self._command(copy), *(str(copy.root / file) for file in sorted(failed))])

    def run_selected(self, copy: Copy, peer_command: str | None) -> TestRun:
        """Run the runner's own selection, or a shell command in which `{tests}` stands for that."""
        selecting = [*self._command(copy), *_SELECTING[self.name]]
        if peer_command is None:
            return self._run(copy, selecting)
        return self._run(copy, ["sh", "-c", peer_command.replace("{tests}", shlex.join(selecting))])

    def warm_peer(self, copy: Copy, peer_command: str | None) -> None:
        """Fill the peer's caches, as the first check fills ours. testmon's first run records every test."""
        if self.name == "jest":
            self.run_all(copy)
        first = self.run_selected(copy, peer_command)
        if peer_command is None and first.report is None and first.process.status:
            raise CannotReplay(
                f"The peer does not run. Under pytest it needs pytest-testmon.\n{first.process.last_words}"
            )

    def _command(self, copy: Copy) -> list[str]:
        if self.name == "unittest":
            return ["python", "-m", "history_unittest", *(self.arguments or ("-m", "unittest"))]
        if self.name == "pytest":
            return ["pytest", "-q", "-p", "history_report", "--continue-on-collection-errors", *self.arguments]
        if self.name == "mocha":
            return ["mocha", *self.arguments, "--reporter=json", f"--reporter-option=output={_report_path(copy)}"]
        # Left alone, vitest and jest would take one worker fewer than truegreen gives them.
        options = [f"--maxWorkers={usable_cores()}", f"--outputFile={_report_path(copy)}"]
        if self.name == "jest":
            return ["jest", *self.arguments, "--json", *options]
        return ["vitest", "run", *self.arguments, "--reporter=json", *options]

    def _run(self, copy: Copy, argv: list[str]) -> TestRun:
        path = _report_path(copy)
        path.unlink(missing_ok=True)
        process = copy.run(*argv, folder=self.folder, **self._variables(copy))
        if not path.exists():
            return TestRun(process, None)
        written = json.loads(path.read_text())
        if self.name in _IN_PYTHON:
            return TestRun(process, _pytest_report(written, self.folder))
        if self.name == "mocha":
            return TestRun(process, _mocha_report(written, copy.root))
        return TestRun(process, _jest_report(written, copy.root))

    def _variables(self, copy: Copy) -> dict[str, str]:
        if self.name not in _IN_PYTHON:
            return {}
        search = [str(_PLUGIN_FOLDER)]
        if inherited := os.environ.get("PYTHONPATH"):
            search.append(inherited)
        return {
            "HISTORY_REPORT": str(_report_path(copy)),
            "PYTHONPATH": os.pathsep.join(search),
            "PYTHONDONTWRITEBYTECODE": "",  # A gate keeps its bytecode, so the other sides may too.
        }


def installed_runner(clone: Path) -> str:
    found = [name for name, program in PROGRAMS.items() if (clone / program).exists()]
    if len(found) != 1:
        raise CannotReplay(f"Give --runner: {len(found)} of {', '.join(PROGRAMS)} are installed in {clone}.")
    return found[0]


def _report_path(copy: Copy) -> Path:
    return copy.scratch / "report.json"


def _pytest_report(written: dict, folder: str) -> Report:
    seconds = {}
    for node_id, duration in written["seconds"].items():
        file, _, case = node_id.partition("::")
        seconds[Unit(str(Path(folder, file)), case)] = duration
    return Report(list(seconds.items()), frozenset(str(Path(folder, file)) for file in written["failed"]))


def _mocha_report(written: dict, root: Path) -> Report:
    """A root hook has no file, so its failure shows only in the exit status."""
    failed = {os.path.relpath(failure["file"], root) for failure in written["failures"] if "file" in failure}
    seconds = {Unit(file): 0.0 for file in failed}
    for test in written["tests"]:
        unit = Unit(os.path.relpath(test["file"], root))
        seconds[unit] = seconds.get(unit, 0) + test.get("duration", 0) / 1000
    return Report(list(seconds.items()), frozenset(failed))


def _jest_report(written: dict, root: Path) -> Report:
    """vitest writes jest's format too. A file appears once for each project that runs it."""
    seconds: dict[Unit, float] = {}
    failed = set()
    for result in written["testResults"]:
        unit = Unit(os.path.relpath(result["name"], root))
        duration = (result["endTime"] - result["startTime"]) / 1000
        seconds[unit] = seconds.get(unit, 0) + max(duration, 0)
        if result["status"] == "failed":
            failed.add(unit.file)
    return Report(list(seconds.items()), frozenset(failed))
