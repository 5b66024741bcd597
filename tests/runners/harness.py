"""A plain `Job` on a temporary folder, for driving the real runners."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from scripts.toolchain import toolchain
from truegreen.config.browser import Browser
from truegreen.config.gates import Gate
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import Suite
from truegreen.model.suite import TestFile as File
from truegreen.model.usage import Usage
from truegreen.runners.protocol import PROBES, Adapter
from truegreen.runners.registry import adapter_for
from truegreen.sandbox.host_ports import HostPorts

AWKWARD_NAMES = ("two words", "it's", 'say "hi"', "[id]", "a+(b)", "{a,b}", "st*r", "-dash", "$x", "é#%41")


@dataclass
class Run:
    exit: Exit
    # Every report, in order.
    reports: list[FileResult]
    log: str

    @property
    def results(self) -> dict[str, FileResult]:
        return {result.test.file: result for result in self.reports}

    @property
    def statuses(self) -> dict[str, str]:
        return {file: result.status.value for file, result in self.results.items()}

    def usage(self, file: str) -> Usage:
        result = self.results[file]
        assert result.usage, f"{result}\n{self.log}"
        return result.usage

    def text(self, file: str) -> str:
        """All that a developer is told about a file."""
        result = self.results[file]
        return "\n".join([result.problem or "", *(f"{f.title}: {f.message}" for f in result.failures)])


@dataclass
class LocalJob:
    gate: Gate
    root: Path
    scratch: Path
    path: list[Path] = field(default_factory=list)
    workers: int = 2
    partial: bool = False
    own_order: bool = False
    assumed_files: list | None = None
    reused_cases: dict = field(default_factory=dict)
    records: str = "passes"
    probes: Path = PROBES
    lent: tuple[str, ...] = ("node_modules",)
    collector: None = None
    browser: Browser = field(default_factory=Browser)
    chromium: None = None
    loopback_name: None = None
    host_ports: HostPorts = field(default_factory=HostPorts)
    # What `sandbox.env` would pass in.
    passed_in: dict[str, str] = field(default_factory=dict)

    @property
    def checkout(self) -> Path:
        return self.root.with_name("checkout")

    @property
    def env(self) -> dict[str, str]:
        path = os.pathsep.join(map(str, [*self.path, *toolchain().path, os.environ["PATH"]]))
        base = {"PATH": path, "CI": "1", "HOME": str(self.scratch), "TMPDIR": str(self.scratch)}
        return base | self.passed_in | self.gate.set_env

    @property
    def files(self) -> Path:
        return self.scratch / "files"  # A link to the root, so that an adapter cannot mix the two up.

    @property
    def artifacts(self) -> Path:
        return self.scratch / "artifacts"

    @property
    def cache(self) -> Path:
        return self.scratch / "cache"

    @property
    def runner(self) -> Adapter:
        return adapter_for(self.gate.runner)

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        stdout: Path | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        with (self.scratch / "log").open("ab") as log, (stdout or self.scratch / "log").open("ab") as out:
            try:
                child = subprocess.Popen(
                    argv,
                    cwd=self.root / self.gate.dir,
                    env={**self.env, **(env or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                return Exit(start_error=str(error))
        try:
            return self._wait(child, watch)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()

    def _wait(self, child: subprocess.Popen[bytes], watch: Callable[[], bool] | None) -> Exit:
        deadline = time.monotonic() + self.gate.timeout
        while (code := child.poll()) is None:
            if time.monotonic() > deadline:
                return Exit(signal=signal.SIGKILL, timed_out=True)
            if watch and watch():
                return Exit(signal=signal.SIGKILL, stopped=True)
            time.sleep(0.02)
        return Exit(code=code) if code >= 0 else Exit(signal=-code)

    def listing(self) -> Suite:
        return self.runner.listing(self)

    def listed(self) -> list[File]:
        return [File(file, project.name) for project in self.listing().projects for file in project.tests]

    def execute(self, *tests: str | File, stop_at_failure: bool = False) -> Run:
        """Run these files as part of the suite, or with none given, all that the runner lists."""
        wanted = [File(test) if isinstance(test, str) else test for test in tests] or self.listed()
        reports: list[FileResult] = []

        def report(result: FileResult) -> bool:
            reports.append(result)
            return stop_at_failure and bool(result.failures)

        exit_ = self.runner.run(replace(self, partial=bool(tests)), wanted, report)
        return Run(exit_, reports, (self.scratch / "log").read_text(errors="replace"))


def project(folder: Path, gate: Gate, files: Mapping[str, str], tools: str | Path | None = None) -> LocalJob:
    """Write a project. `tools` is a folder for `PATH`, or names the `node_modules` to link into it."""
    folder = Path(tempfile.mkdtemp(dir=folder)).resolve()
    gate = structs.replace(gate, timeout=min(gate.timeout, 90))
    job = LocalJob(gate, folder / "tree", folder / "scratch")
    job.cache.mkdir(parents=True)
    job.files.symlink_to(job.root)
    for name, text in files.items():
        (job.root / name).parent.mkdir(parents=True, exist_ok=True)
        (job.root / name).write_text(text)
    if isinstance(tools, str):
        (job.root / "node_modules").mkdir(exist_ok=True)
        for entry in toolchain().node_modules(tools).iterdir():
            (job.root / "node_modules" / entry.name).symlink_to(entry)
        tools = job.root / "node_modules" / ".bin"
    job.path = [tools] if tools else []
    return job


@dataclass(frozen=True)
class Example:
    """A test file, the status it must get, and words that the developer must be shown."""

    source: str
    status: str
    says: str = ""
    counts: tuple[int, int] | None = None

    def check(self, run: Run, file: str) -> None:
        result = run.results[file]
        assert result.status == self.status, result
        assert self.says in run.text(file)
        assert self.counts in (None, (result.passed, result.skipped))
