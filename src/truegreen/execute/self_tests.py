"""Has each probe prove that it can see, once for each version of a runtime and of a runner."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from truegreen.config.gates import Gate, TestGate
from truegreen.execute.job import GateJob
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import some
from truegreen.runners.protocol import as_runner_job
from truegreen.runners.versions import supplied_runner
from truegreen.sandbox.process import supervise
from truegreen.state.codec import digest
from truegreen.state.files import write_atomically
from truegreen.state.folders import cache_home
from truegreen.state.formats import code_digest

_REMEDY = "Upgrade truegreen, or use another version of the runtime or the runner."
_WHICH_VERSION = ("/bin/sh", "-c", 'command -v "$0" && "$0" --version')
_SECONDS_TO_ANSWER = 60


def blindness(
    job: GateJob, own: Collection[Runtime], children: Collection[Runtime], *, collects: bool = False
) -> str | None:
    """Why a run's usages, or with `collects` its captures, cannot be trusted. None if they can.

    The runner ran in the runtimes `own`, and its tests started `children`.
    """
    runner = _watched_runner(job.gate)
    if runner and runner.usage_from == "runtime":
        runtime = _asked_runtime(job, runner)
        if runtime is None:
            return f"{runner.runtime} did not tell its version, so its self-test could not run"
        return _SelfTest(job, runtime, runner, collects).failure()
    tests = [_SelfTest(job, runtime, None, collects) for runtime in sorted({*own, *children})]
    if runner:
        hosts = sorted(runtime for runtime in own if _hosts_runner(runtime, runner))
        if not hosts and not collects:
            return f"its record does not tell which {runner.name} made it"
        tests.extend(_SelfTest(job, runtime, runner, collects) for runtime in hosts)
    for test in tests:
        if failure := test.failure():
            return failure
    return None


def usual_runtime(job: GateJob) -> Runtime | None:
    """The runtime and the runner that a test gate gets, unless its command chooses others."""
    gate = as_runner_job(job).gate
    if gate.runner.usage_from == "runtime":
        return _asked_runtime(job, gate.runner)
    toolset = job.workspace.toolset
    interpreter = {"Node": toolset.node, "Python": toolset.python}[gate.runner.runtime]
    if interpreter is None:
        return None
    version, script = supplied_runner(gate, toolset)
    runtime = Runtime(
        gate.runner.runtime,
        interpreter.version,
        interpreter.executable,
        version,
        str(job.root / script),
    )
    if not _hosts_runner(runtime, gate.runner):
        return None
    return runtime


def blind_probe(reason: str, *, collects: bool = False) -> Diagnostic:
    """The warning for a probe that has failed its self-test."""
    effect = "Every change reruns the tests that it ran."
    if collects:
        effect = "Coverage cannot be measured."
    return Diagnostic("probe-blind", reason, f"{effect} {_REMEDY}")


class _SelfTest:
    """The self-test of the probe under `runner`, or with none, of the probe in a test's child."""

    def __init__(
        self, job: GateJob, runtime: Runtime, runner: RunnerSpec | None, collects: bool
    ) -> None:
        self._job = job
        self._gate = job.workspace.gate
        self._runtime = runtime
        self._runner = runner
        self._collects = collects

    def failure(self) -> str | None:
        """What the probe failed to see. Only a pass outlasts this process."""
        key = self._key()
        passed = _folder() / key
        if passed.is_file():
            return None

        def attempt() -> str | None:
            if passed.is_file():
                return None  # Another gate has just seen to it.
            failure = self._run()
            if failure is None:
                with suppress(OSError):  # It then runs again next time.
                    write_atomically(passed, f"{self._describe()}\n")
            return failure

        return self._gate.context.machine.self_test(f"{key} {self._gate.key.for_caches}", attempt)

    def _run(self) -> str | None:
        # Nearly every run finds its self-tests passed, and does not wait for these imports.
        from truegreen.runners.canary.captures import uncounted
        from truegreen.runners.canary.job import Site, Unfinished
        from truegreen.runners.canary.records import unrecorded

        workspace = self._job.workspace
        site = Site(self._job, workspace.sandbox, workspace.interrupt)
        try:
            if self._collects:
                missed = uncounted(site, self._runtime, self._runner)
            else:
                missed = unrecorded(site, self._runtime, self._runner)
        except (Unfinished, OSError) as error:
            return f"the probe's self-test for {self._describe()} did not finish: {error}"
        if missed:
            return f"the probe for {self._describe()} does not see {some(missed)}"
        return None

    def _describe(self) -> str:
        runtime = f"{self._runtime.name} {self._runtime.version}"
        if self._runner is None or self._runner.usage_from == "runtime":
            return runtime
        if self._runner.package is None:
            return f"{self._runner.title} on {runtime}"
        return f"{self._runner.title} {self._runtime.runner_version} on {runtime}"

    def _key(self) -> str:
        """It holds no path, so that a pass serves every project."""
        runner = None
        if self._runner:
            runner = [self._runner, self._runtime.runner_version, self._job.gate.shares_process]
        return digest(
            code_digest("runners"),
            [os.uname().sysname, os.uname().machine],
            [self._runtime.name, self._runtime.version, self._build()],
            runner,
            self._collects,
        )

    def _build(self) -> object:
        """Tells one vendor's build of a version from another's."""
        if self._gate.engine.image:
            return self._job.workspace.toolset.identity()["image"]
        try:
            return os.path.getsize(self._runtime.executable)
        except OSError:
            return self._gate.key.for_caches  # What cannot be told apart serves only this gate.


def _folder() -> Path:
    return Path(os.environ.get("TRUEGREEN_SELF_TESTS") or cache_home() / "self-tests")


def _watched_runner(gate: Gate) -> RunnerSpec | None:
    """The gate's runner, if that has a self-test beyond the bare runtime's."""
    if isinstance(gate, TestGate) and gate.runner.usage_from and not gate.is_internal:
        return gate.runner
    return None


def _hosts_runner(runtime: Runtime, runner: RunnerSpec) -> bool:
    """A launcher, such as pnpm or Poetry, may run in another runtime than the runner it starts."""
    if runner.package is None:
        return runtime.name == runner.runtime
    return bool(runtime.runner_version)


def _asked_runtime(job: GateJob, runner: RunnerSpec) -> Runtime | None:
    """No probe enters this runner, which is its own runtime, so it is asked for its version."""
    answer = job.scratch / "which-runtime"
    answer.write_bytes(b"")
    supervise(
        job.workspace.sandbox,
        [*_WHICH_VERSION, _program(job.gate, runner)],
        {},
        outputs=(answer, answer),
        deadline=time.monotonic() + _SECONDS_TO_ANSWER,
        should_stop=job.workspace.interrupt.is_set,
    )
    found = re.match(rf"(.+)\n{runner.name} (\S+)", answer.read_text(errors="replace"))
    if found is None:
        return None
    executable, version = found.groups()
    return Runtime(runner.runtime, version, str(job.root / job.gate.dir / executable))


def _program(gate: Gate, runner: RunnerSpec) -> str:
    for word in gate.stated_command:
        if os.path.basename(word).startswith(runner.name):
            return word
    return runner.name
