"""Has each probe prove that it can see, once for each version of a runtime and of a runner."""

import hashlib
import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock

from truegreen import __version__
from truegreen.config.gates import Gate, TestGate
from truegreen.execute.workspace import Workspace
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import some
from truegreen.runners.protocol import PROBES, as_runner_job
from truegreen.runners.versions import supplied_runner
from truegreen.sandbox.process import supervise
from truegreen.state.codec import digest
from truegreen.state.files import walk, write_atomically
from truegreen.state.folders import cache_home

_REMEDY = "Upgrade truegreen, or use another version of the runtime or the runner."
_WHICH_VERSION = ("/bin/sh", "-c", 'command -v "$0" && "$0" --version')
_SECONDS_TO_ANSWER = 60

# Only passes outlast this process, so that a fault of the moment costs nothing later.
_failures: dict[tuple[str, str], str | None] = {}
_lock = Lock()


def blindness(
    workspace: Workspace,
    own: Collection[Runtime],
    children: Collection[Runtime],
    *,
    collects: bool = False,
) -> str | None:
    """Why a run's records, or with `collects` its captures, cannot be trusted. None if they can.

    The runner ran in the runtimes `own`, and its tests started `children`.
    """
    runner = _watched_runner(workspace.gate)
    if runner and runner.usage_from == "runtime":
        if (runtime := _asked_runtime(workspace, runner)) is None:
            return f"{runner.runtime} did not tell its version, so its self-test could not run"
        return _SelfTest(workspace, runtime, runner, collects).failure()
    runners = sorted(runtime for runtime in own if runner and _is_runner(runtime, runner))
    if runner and not runners and not collects:
        return f"its record does not tell which {runner.name} made it"
    tests = [_SelfTest(workspace, runtime, None, collects) for runtime in sorted({*own, *children})]
    tests += [_SelfTest(workspace, runtime, runner, collects) for runtime in runners]
    return next(filter(None, (test.failure() for test in tests)), None)


def _watched_runner(gate: Gate) -> RunnerSpec | None:
    """The gate's runner, if that has a self-test beyond the bare runtime's."""
    if isinstance(gate, TestGate) and gate.runner.usage_from and not gate.is_internal:
        return gate.runner
    return None


def _is_runner(runtime: Runtime, runner: RunnerSpec) -> bool:
    """A launcher, such as pnpm or Poetry, may run in another runtime than the runner that it starts."""
    if runner.package is None:
        return runtime.name == runner.runtime
    return bool(runtime.runner_version)


def usual_runtime(workspace: Workspace) -> Runtime | None:
    """The runtime and the runner that a test gate gets, unless its command chooses others."""
    gate = as_runner_job(workspace).gate
    if gate.runner.usage_from == "runtime":
        return _asked_runtime(workspace, gate.runner)
    toolset = workspace.order.toolset
    found = toolset.node if gate.runner.runtime == "Node" else toolset.python
    if found is None:
        return None
    version, script = supplied_runner(gate, toolset)
    runtime = Runtime(
        gate.runner.runtime, found.version, found.executable, version, str(workspace.root / script)
    )
    return runtime if _is_runner(runtime, gate.runner) else None


def blind_probe(reason: str, *, collects: bool = False) -> Diagnostic:
    effect = (
        "Coverage cannot be measured." if collects else "Every change reruns the tests that it ran."
    )
    return Diagnostic("probe-blind", reason, f"{effect} {_REMEDY}")


class _SelfTest:
    """Of the probe under `runner`, or with none, of the probe in a test's child."""

    def __init__(
        self, workspace: Workspace, runtime: Runtime, runner: RunnerSpec | None, collects: bool
    ) -> None:
        self._workspace = workspace
        self._runtime = runtime
        self._runner = runner
        self._collects = collects
        self._runner_version = runtime.runner_version if runner else ""

    def failure(self) -> str | None:
        key = self._key()
        note = _folder() / key
        if note.is_file():
            return None
        attempt = (key, self._workspace.order.cache_key)
        with _lock:
            if attempt not in _failures and not note.is_file():
                _failures[attempt] = self._run()
                if _failures[attempt] is None:
                    with suppress(OSError):  # It then runs again next time.
                        write_atomically(note, f"{self._subject()}\n")
            return _failures.get(attempt)

    def _run(self) -> str | None:
        from truegreen.runners.canary.captures import uncounted
        from truegreen.runners.canary.job import Site, Unfinished
        from truegreen.runners.canary.records import unrecorded

        site = Site(self._workspace, self._workspace.sandbox, self._workspace.interrupt)
        find = uncounted if self._collects else unrecorded
        try:
            missed = find(site, self._runtime, self._runner)
        except (Unfinished, OSError) as error:
            return f"the probe's self-test for {self._subject()} did not finish: {error}"
        return f"the probe for {self._subject()} does not see {some(missed)}" if missed else None

    def _subject(self) -> str:
        runtime = f"{self._runtime.name} {self._runtime.version}"
        if self._runner is None or self._runner.usage_from == "runtime":
            return runtime
        if self._runner.package is None:
            return f"{self._runner.title} on {runtime}"
        return f"{self._runner.title} {self._runner_version} on {runtime}"

    def _key(self) -> str:
        """It holds no path, so that a pass serves every project. What cannot be told apart serves only this gate."""
        workspace = self._workspace
        build = self._build()
        return digest(
            _our_code(),
            [os.uname().sysname, os.uname().machine],
            [self._runtime.name, self._runtime.version, build],
            [
                self._runner,
                self._runner_version,
                bool(self._runner) and workspace.gate.shares_process,
            ],
            self._collects,
            workspace.order.cache_key if build is None else None,
        )

    def _build(self) -> object:
        """Tells one vendor's build of a version from another's."""
        order = self._workspace.order
        if order.engine.image:
            return order.toolset.identity()["image"]
        try:
            return os.path.getsize(self._runtime.executable)
        except OSError:
            return None


def _folder() -> Path:
    return Path(os.environ.get("TRUEGREEN_SELF_TESTS") or cache_home() / "self-tests")


@cache
def _our_code() -> str:
    """The probes, the adapters and the canaries."""
    content = hashlib.sha256(__version__.encode())
    for path in sorted(entry.path for entry in walk(PROBES.parent, ("__pycache__",))):
        content.update(Path(path).read_bytes())
    return content.hexdigest()


def _asked_runtime(workspace: Workspace, runner: RunnerSpec) -> Runtime | None:
    """No probe enters this runner, which is its own runtime, so it is asked."""
    words = workspace.gate.stated_command
    program = next(
        (word for word in words if os.path.basename(word).startswith(runner.name)), runner.name
    )
    answer = workspace.scratch / "which-runtime"
    answer.write_bytes(b"")
    supervise(
        workspace.sandbox,
        [*_WHICH_VERSION, program],
        {},
        outputs=(answer, answer),
        deadline=time.monotonic() + _SECONDS_TO_ANSWER,
        should_stop=workspace.interrupt.is_set,
    )
    found = re.match(rf"(.+)\n{runner.name} (\S+)", answer.read_text(errors="replace"))
    return (
        Runtime(runner.runtime, found[2], str(workspace.root / workspace.gate.dir / found[1]))
        if found
        else None
    )
