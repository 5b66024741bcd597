"""What a full run of the package's own runner makes of an edit. truegreen plays no part in it."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.replay.edits import Edit, Editor
from benchmarks.replay.subjects import Subject, offline, restore, working_copy

_HUNG_SECONDS = {"jest": 300, "pytest": 300, "vitest": 3000}


@dataclass(frozen=True)
class Outcome:
    # The seconds that each file took.
    seconds: dict[str, float]
    failed: frozenset[str]


class Truth:
    """Outcomes are kept beside the working copy, since they take an hour to find."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._folder = working_copy(subject, "truth")
        self._kept = self._folder.with_name(f"{subject.name}-outcomes")
        self._kept.mkdir(exist_ok=True)
        self._usual: dict[str, float] = {}
        self.base = self.of(Edit("none", "", {}))
        self._usual = self.base.seconds
        assert self.base.seconds and not self.base.failed, f"{subject.name} fails unedited: {set(self.base.failed)}"

    def breaking_edits(self, seed: int) -> Iterator[tuple[Edit, frozenset[str]]]:
        """The subject's number of edits that break a test, each with the files that it breaks."""
        restore(self._folder)
        edits, found = Editor(self._subject, self._folder, seed).edits(), 0
        while found < self._subject.edits:
            edit = next(edits)
            if failed := self.of(edit).failed:
                found += 1
                yield edit, failed

    def of(self, edit: Edit) -> Outcome:
        kept = self._kept / f"{edit.id}.json"
        if not kept.exists():
            outcome = self.run(edit, [])
            kept.write_text(json.dumps({"seconds": outcome.seconds, "failed": sorted(outcome.failed)}))
        data = json.loads(kept.read_text())
        return Outcome(data["seconds"], frozenset(data["failed"]))

    def run(self, edit: Edit, files: list[str]) -> Outcome:
        """Run `files`, or all. A runner that cannot start fails every file; one that hangs shows nothing."""
        restore(self._folder)
        edit.apply(self._folder)
        runner = self._subject.runner
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report")
            try:
                return {"node": self._node, "pytest": self._pytest}.get(runner, self._jest_like)(report, files)
            except FileNotFoundError:
                return Outcome({}, frozenset(files or self.base.seconds))
            except subprocess.TimeoutExpired:
                return Outcome({}, frozenset())

    def _offline(self, *argv: str) -> subprocess.CompletedProcess[str]:
        return offline(self._folder, *argv, timeout=_HUNG_SECONDS[self._subject.runner])

    def _jest_like(self, report: Path, files: list[str]) -> Outcome:
        jest = self._subject.runner == "jest"
        command = ("jest", "--json", "-i") if jest else ("vitest", "run", "--reporter=json", "--testTimeout=120000")
        self._offline(*command, f"--outputFile={report}", *files)
        results = {
            str(Path(r["name"]).relative_to(self._folder)): r for r in json.loads(report.read_text())["testResults"]
        }
        seconds = {file: (result["endTime"] - result["startTime"]) / 1000 for file, result in results.items()}
        return Outcome(seconds, frozenset(file for file, result in results.items() if result["status"] == "failed"))

    def _pytest(self, report: Path, files: list[str]) -> Outcome:
        options = ("-q", "--tb=no", "--continue-on-collection-errors", "-o", "junit_family=xunit1")
        self._offline("pytest", *options, f"--junitxml={report}", *files)
        seconds, failed = {}, set()
        for case in ElementTree.parse(report).iter("testcase"):
            file = case.get("file", "")
            seconds[file] = seconds.get(file, 0) + float(case.get("time", 0))
            failed |= {file for child in case if child.tag in ("failure", "error")}
        return Outcome(seconds, frozenset(failed))

    def _node(self, _report: Path, files: list[str]) -> Outcome:
        """A broken server leaves many tests waiting for ever. A file that is run again by name gets longer."""

        def run_one(file: str) -> tuple[float, int]:
            started = time.monotonic()
            patience = 60 if files or not self._usual else 8 + 6 * self._usual[file]
            try:
                status = offline(self._folder, "node", "--test-force-exit", file, timeout=patience).returncode
            except subprocess.TimeoutExpired:
                status = 1
            return time.monotonic() - started, status

        names = files or sorted(str(path.relative_to(self._folder)) for path in self._folder.glob("test/**/*.test.*js"))
        with ThreadPoolExecutor(3) as pool:
            results = dict(zip(names, pool.map(run_one, names), strict=True))
        failed = frozenset(file for file, (_, status) in results.items() if status)
        return Outcome({file: seconds for file, (seconds, _) in results.items()}, failed)
