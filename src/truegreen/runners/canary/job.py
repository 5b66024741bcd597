"""Runs a canary beside a gate: in its sandbox and with the real adapter, but away from its tree."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from threading import Event

from msgspec import Struct

from truegreen.config.gates import TestGate
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.paths import ancestors, child
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.exits import describe
from truegreen.runners.journal_settings import python_preload
from truegreen.runners.node import NODE
from truegreen.runners.node_options import quoted
from truegreen.runners.protocol import CaptureSink, Job, Records
from truegreen.runners.pytest import PYTEST
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.registry import adapter_for
from truegreen.runners.ways import node, python
from truegreen.runners.ways.canary import Canary
from truegreen.sandbox.host_ports import HostPorts
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Launcher
from truegreen.state.files import place_for

_SECONDS = 180
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && exec "$@"')
_PLUG_AND_PLAY = {".pnp.cjs": "--require", ".pnp.loader.mjs": "--experimental-loader"}
_BARE_CANARIES = {"Node": node.BARE, "Python": python.BARE}
# A bare runtime is tried as the child of a test, in a gate of this runner.
_BARE_PARENTS = {"Node": NODE, "Python": PYTEST}


class Site(Struct, frozen=True):
    """The gate beside which a canary runs."""

    job: Job
    sandbox: Launcher
    interrupt: Event


class Unfinished(Exception):
    """The canary did not pass, so it shows nothing of the probe."""


def canary_of(runner: RunnerSpec) -> Canary:
    """Load the `canary` module in a runner's folder."""
    canary: Canary = import_module(f"truegreen.runners.{runner.name}.canary").CANARY
    return canary


class CanaryJob:
    """A `RunnerJob` whose tree is a canary, in the gate's scratch folder.

    Without a `runner`, its files are run by the bare runtime.
    """

    def __init__(self, site: Site, runtime: Runtime, runner: RunnerSpec | None) -> None:
        self._site = site
        self._runtime = runtime
        self._is_bare = runner is None
        self._deadline = time.monotonic() + _SECONDS
        self._folder = Path(tempfile.mkdtemp(prefix="canary-", dir=site.job.scratch))
        self._log = self._folder / "log"
        if runner is None:
            self.canary = _BARE_CANARIES[runtime.name]
        else:
            self.canary = canary_of(runner)

        self.gate = self._gate(runner or _BARE_PARENTS[runtime.name])
        self.root = self.files = self.checkout = self._new_folder("tree")
        self.scratch = self.artifacts = self._new_folder("scratch")
        self.cache = self._new_folder("cache")
        self.lent = ("node_modules",)
        self.env = self._env()
        self.probes = site.job.probes
        self.workers = site.job.workers
        self.own_order = site.job.own_order
        self.reused_cases: dict[TestFile, dict[str, bool]] = {}
        self.assumed_files: Sequence[str] | None = None
        self.partial = True
        self.collector: CaptureSink | None = None
        self.records: Records = "passes"
        # No canary drives a browser.
        self.browser = site.job.browser
        self.chromium: Path | None = None
        self.loopback_name: str | None = None
        self.host_ports = HostPorts()

        self.write(self.canary.configs)

    def write(self, files: Mapping[str, str]) -> None:
        """Put these texts into its tree, by path."""
        for path, text in files.items():
            place_for(self.root, path).write_text(text)

    def write_test(self, project: str, stem: str, codes: Sequence[str]) -> TestFile:
        """Add a file whose one test runs each of `codes` in turn."""
        test = TestFile(self.canary.file_name.format(stem), project)
        self.write({test.file: self.canary.test_text(codes)})
        return test

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        stdout: Path | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        """As `Job.run`. Only an interrupt stops it, and not another gate's failure."""

        def should_stop() -> bool:
            if self._site.interrupt.is_set():
                return True
            return watch is not None and watch()

        return supervise(
            self._site.sandbox,
            [*_IN_FOLDER, str(self.root), *argv],
            {**self.env, **(env or {})},
            outputs=(stdout or self._log, self._log),
            deadline=self._deadline,
            should_stop=should_stop,
        )

    def results(self, tests: Sequence[TestFile]) -> dict[TestFile, FileResult]:
        """Run these files. Raises `Unfinished` unless each passes."""
        if self._is_bare:
            return {test: self._run_bare(test) for test in tests}
        results: dict[TestFile, FileResult] = {}

        def take(result: FileResult) -> bool:
            results[result.test] = result
            return False

        ended = adapter_for(self.gate.runner).run(self, tests, take)
        for result in results.values():
            if result.failures:
                first_line = result.failures[0].message.partition("\n")[0]
                raise Unfinished(f"its test failed: {first_line}")
        self._require_clean(ended)
        for test in tests:
            if test not in results or results[test].status is not Verdict.PASS:
                raise Unfinished("a test gave no result")
        return results

    def _run_bare(self, test: TestFile) -> FileResult:
        """Start the file as a probe starts a test's child."""
        recorder = Recorder(self)
        if self.collector:
            env = self.collector.env(test.file)
        elif self._runtime.name == "Python":
            env = recorder.env(test.file) | {"PYTHONPATH": python_preload(self)}
        else:
            env = recorder.node_env(test.file)
        ended = self.run([self._runtime.executable, str(self.root / test.file)], env)
        self._require_clean(ended)
        return recorder.credit_alone(FileResult(test, Verdict.PASS), test.file)

    def _require_clean(self, ended: Exit) -> None:
        if ended.clean:
            return
        lines = []
        if self._log.exists():
            lines = self._log.read_text(errors="replace").strip().splitlines()
        if not lines:
            raise Unfinished(f"it {describe(ended)}")
        errors = [line for line in lines if "Error" in line]
        last_words = (errors or lines)[-1].strip()[:200]
        raise Unfinished(f"it {describe(ended)}: {last_words}")

    def _gate(self, runner: RunnerSpec) -> TestGate:
        command = [self._runtime.executable]
        if runner.package and runner.package.script:
            command.append(self._runtime.runner_program)
        command.extend(self.canary.command)
        beside = self._site.job.gate
        isolate = runner.shares_process and isinstance(beside, TestGate) and beside.isolate
        return TestGate(
            runner=runner, command=tuple(command), args=self.canary.args, isolate=isolate
        )

    def _env(self) -> dict[str, str]:
        """The gate's variables, without the project's preloads, which need the project's files."""
        return {
            **self._site.job.env,
            **self.canary.env,
            "HOME": str(self._new_folder("home")),
            "TMPDIR": str(self._new_folder("tmp")),
            "PATH": self._path(),
            "NODE_OPTIONS": " ".join(self._plug_and_play()),
        }

    def _path(self) -> str:
        """The gate's, on which `node` leads to the runtime that is to be tried."""
        path = self._site.job.env["PATH"]
        if self._runtime.name != "Node":
            return path
        return os.pathsep.join([os.path.dirname(self._runtime.executable), path])

    def _plug_and_play(self) -> list[str]:
        """The options with which Yarn lets Node load a runner that has no `node_modules`."""
        if self._is_bare or not self._runtime.runner_version:
            return []
        job = self._site.job
        options = []
        for folder in ancestors(job.gate.folder):
            for name, option in _PLUG_AND_PLAY.items():
                path = child(folder, name)
                if path in job.lent or (job.files / path).is_file():
                    options.append(f"{option} {quoted(job.root / path)}")
        return options

    def _new_folder(self, name: str) -> Path:
        folder = self._folder / name
        folder.mkdir()
        return folder
