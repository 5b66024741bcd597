"""Runs children in a workspace, with the settings of one round."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from truegreen.config.browser import Browser
from truegreen.config.gates import Gate
from truegreen.execute.logs import is_flooded
from truegreen.execute.workspace import Workspace
from truegreen.model.outcome import Exit
from truegreen.model.suite import TestFile
from truegreen.runners.protocol import BROWSER_MODULE, CaptureSink, Records
from truegreen.sandbox.host_ports import HostPorts
from truegreen.sandbox.process import supervise

# Turns a child's command and variables into those of a program that starts it.
Wrapper = Callable[[Sequence[str], Mapping[str, str]], tuple[list[str], dict[str, str]]]


class GateJob(Struct, frozen=True, kw_only=True):
    """Implements `runners.protocol.Job`, which says what each member is."""

    workspace: Workspace
    gate: Gate
    # When the gate times out, by the monotonic clock.
    deadline: float

    root: Path
    files: Path
    checkout: Path
    lent: Sequence[str]
    env: Mapping[str, str]
    probes: Path
    scratch: Path
    cache: Path
    artifacts: Path
    browser: Browser
    chromium: Path | None
    loopback_name: str | None

    workers: int = 1
    partial: bool = False
    own_order: bool = False
    reused_cases: Mapping[TestFile, Mapping[str, bool]] = {}
    assumed_files: Sequence[str] | None = None
    records: Records = "passes"
    collector: CaptureSink | None = None
    # A failure only makes the gate start over, so it stops nothing.
    is_trial: bool = False
    # What each child is started through, if anything.
    wrapper: Wrapper | None = None

    @property
    def host_ports(self) -> HostPorts:
        """The ports that were in use before the gate began."""
        return self.workspace.host_ports

    def with_new_deadline(self) -> "GateJob":
        """The same job, with all of the gate's timeout from now on."""
        return structs.replace(self, deadline=time.monotonic() + self.gate.timeout)

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        stdout: Path | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        """Run a child until it ends or the gate times out. Its output goes to the gate's log."""
        log = self.workspace.log
        return self.run_child(argv, env or {}, (stdout or log, log), self.deadline, watch)

    def run_child(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        outputs: tuple[Path | None, Path | None],
        deadline: float,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        """Run a child with a deadline and outputs of its own. An output of None is ours."""
        workspace = self.workspace
        if workspace.stop.is_set():
            return Exit(stopped=True)

        def should_stop() -> bool:
            if any(is_flooded(output) for output in outputs if output):
                return True
            if workspace.stop.is_set() or workspace.has_lost_service():
                return True
            return watch is not None and watch()

        started = time.monotonic()
        command = argv
        variables = self._variables(env)
        if self.wrapper:
            command, variables = self.wrapper(argv, variables)
        with workspace.traced():
            ended = supervise(
                workspace.sandbox,
                command,
                variables,
                outputs=outputs,
                deadline=deadline,
                should_stop=should_stop,
            )
        if workspace.run:
            seconds = time.monotonic() - started
            workspace.run.note_time("child", seconds, workspace.gate.name, argv=argv, exit=ended)
        return ended

    def _variables(self, given: Mapping[str, str]) -> dict[str, str]:
        variables = {"TRUEGREEN_ARTIFACTS": str(self.artifacts), **given}
        if self.gate.browses:
            variables.setdefault("TRUEGREEN_BROWSER", str(self.probes / BROWSER_MODULE))
        if self.workspace.sidecar:
            variables["TRUEGREEN_CDP"] = self.workspace.sidecar.endpoint
        return variables


def job_in(workspace: Workspace, gate: Gate | None = None) -> GateJob:
    """A job with one worker, whose time starts now. `gate` stands in for the workspace's own."""
    gate = gate or workspace.gate.config
    return GateJob(
        workspace=workspace,
        gate=gate,
        deadline=time.monotonic() + gate.timeout,
        root=workspace.sandbox.root,
        files=workspace.files,
        checkout=workspace.toolset.source,
        lent=workspace.lent,
        env=workspace.sandbox.env,
        probes=workspace.probes,
        scratch=workspace.scratch,
        cache=workspace.cache,
        artifacts=workspace.artifacts,
        browser=workspace.gate.context.policy.sandbox.browser,
        chromium=workspace.toolset.chromium,
        loopback_name=workspace.loopback_name,
    )
