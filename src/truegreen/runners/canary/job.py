"""Runs a canary beside a gate: in its sandbox, with its runner and the real adapter, but away from its tree."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any

from msgspec import Struct

from truegreen.config.gates import TestGate
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.paths import ancestors, child
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.canary.projects import configs, gate_for
from truegreen.runners.collecting.collector import Collector
from truegreen.runners.exits import describe
from truegreen.runners.protocol import Job, Records
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.registry import adapter_for
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Launcher
from truegreen.state.files import place_for

_SECONDS = 180
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && exec "$@"')
_PLUG_AND_PLAY = {".pnp.cjs": "--require", ".pnp.loader.mjs": "--experimental-loader"}
# The project's own plugins need the project's files, as its preloads do.
_PLAIN = {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


class Site(Struct, frozen=True):
    """The gate beside which a canary runs."""

    job: Job
    sandbox: Launcher
    interrupt: Event


class Unfinished(Exception):
    """The canary did not pass, so it shows nothing of the probe."""


class CanaryJob:
    """A `Job` whose tree lies in the gate's scratch folder. `runner` is empty for the bare runtime."""

    def __init__(self, site: Site, runtime: Runtime, runner: str) -> None:
        self._site = site
        self._runtime = runtime
        self._runner = runner
        self._deadline = time.monotonic() + _SECONDS
        self._folder = Path(tempfile.mkdtemp(prefix="canary-", dir=site.job.scratch))
        self._log = self._folder / "log"
        self.gate = gate_for(
            runtime, runner, isolate=isinstance(site.job.gate, TestGate) and site.job.gate.isolate
        )
        self.root = self.files = self.checkout = self._new_folder("tree")
        self.scratch = self.artifacts = self._new_folder("scratch")
        self.cache = self._new_folder("cache")
        self.lent = ("node_modules",)
        self.partial = True
        self.collector: Collector | None = None
        self.records: Records = "passes"
        own = {
            "HOME": str(self._new_folder("home")),
            "TMPDIR": str(self._new_folder("tmp")),
            "PATH": self._path(),
        }
        self.env = {**site.job.env, **_PLAIN, **own, "NODE_OPTIONS": self._plug_and_play()}
        self.write(configs())

    def __getattr__(self, name: str) -> Any:
        """In all else it is the gate's own job."""
        return getattr(self._site.job, name)

    def write(self, files: Mapping[str, str]) -> None:
        for path, text in files.items():
            place_for(self.root, path).write_text(text)

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        stdout: Path | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        return supervise(
            self._site.sandbox,
            [*_IN_FOLDER, str(self.root), *argv],
            {**self.env, **(env or {})},
            outputs=(stdout or self._log, self._log),
            deadline=self._deadline,
            should_stop=lambda: self._site.interrupt.is_set() or bool(watch and watch()),
        )

    def results(self, tests: Sequence[TestFile]) -> dict[TestFile, FileResult]:
        """Run these files. Raises `Unfinished` unless each passes."""
        if not self._runner:
            return {test: self._run_bare(test) for test in tests}
        results: dict[TestFile, FileResult] = {}

        def take(result: FileResult) -> bool:
            results[result.test] = result
            return False

        ended = adapter_for(self.gate.runner).run(self, tests, take)
        for result in results.values():
            if result.failures:
                raise Unfinished(
                    f"its test failed: {result.failures[0].message.partition(os.linesep)[0]}"
                )
        self._require_clean(ended)
        if not all(test in results and results[test].status is Verdict.PASS for test in tests):
            raise Unfinished("a test gave no result")
        return results

    def _run_bare(self, test: TestFile) -> FileResult:
        """Start the file as a probe starts a test's child."""
        recorder = Recorder(self)
        if self.collector:
            env = self.collector.env(test.file)
        elif self._runtime.name == "Python":
            env = recorder.env(test.file) | {
                "PYTHONPATH": str(self.probes / "python-path" / "at-start")
            }
        else:
            env = recorder.node_env(test.file)
        self._require_clean(self.run([self._runtime.executable, str(self.root / test.file)], env))
        return recorder.credit_alone(FileResult(test, Verdict.PASS), test.file)

    def _require_clean(self, ended: Exit) -> None:
        if ended.clean:
            return
        lines = (
            self._log.read_text(errors="replace").strip().splitlines() if self._log.exists() else []
        )
        errors = [line for line in lines if "Error" in line]
        last_words = "".join(f": {line.strip()[:200]}" for line in (errors or lines)[-1:])
        raise Unfinished(f"it {describe(ended)}{last_words}")

    def _plug_and_play(self) -> str:
        """The options with which Yarn lets Node load a runner that has no `node_modules`."""
        job = self._site.job
        options = []
        for folder in (
            ancestors(job.gate.folder) if self._runner and self._runtime.runner_version else ()
        ):
            for name, option in _PLUG_AND_PLAY.items():
                if child(folder, name) in job.lent or (job.files / folder / name).is_file():
                    options.append(
                        f"{option} {json.dumps(str(job.root / folder / name), ensure_ascii=False)}"
                    )
        return " ".join(options)

    def _new_folder(self, name: str) -> Path:
        (self._folder / name).mkdir()
        return self._folder / name

    def _path(self) -> str:
        """The gate's, on which `node` leads to the runtime that is to be tried."""
        path = self._site.job.env["PATH"]
        if self._runtime.name != "Node":
            return path
        return os.pathsep.join([os.path.dirname(self._runtime.executable), path])
