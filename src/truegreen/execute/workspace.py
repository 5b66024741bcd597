"""One gate's slot and sandbox, from checkout to clean-up."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from pathlib import Path
from threading import Event
from types import TracebackType
from typing import TYPE_CHECKING, Self

from truegreen.config.gates import TestGate
from truegreen.context.gate import ResolvedGate
from truegreen.execute.cached_opens import keep_cached_opens, take_cached_opens
from truegreen.execute.cancel import Cancel
from truegreen.execute.logs import is_flooded, keep_ends
from truegreen.execute.on_demand import new_sidecar, start_tracing
from truegreen.execute.rundir import RunDirectory
from truegreen.git.slot import Slot, lease, shared_lease
from truegreen.ledger.outputs import content_id
from truegreen.model.outcome import Exit
from truegreen.model.trace import ServiceStart, Trace
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.model.words import some
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.protocol import PROBES, PROBES_ROOT
from truegreen.sandbox.host_ports import HostPorts, host_ports
from truegreen.sandbox.lending import can_share
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state.files import remove, renew
from truegreen.state.folders import cache_home
from truegreen.state.plain_paths import new_short_temp, plain_cache_home

if TYPE_CHECKING:
    from truegreen.execute.tracing import Tracing
    from truegreen.sandbox.sidecar import Sidecar


class Workspace:
    """The tree, checked out for one gate, in an open sandbox. A `Job` runs children in it."""

    def __init__(
        self,
        gate: ResolvedGate,
        toolset: Toolset,
        slot: Slot,
        run: RunDirectory | None,
        cancel: Cancel,
    ) -> None:
        self.gate = gate
        self.toolset = toolset
        self.slot = slot
        self.run = run
        self.tree = gate.context.tree
        # The checked-out tree, as this process sees it.
        self.files = slot.files
        # Only an interrupt sets this. Another gate's failure does not.
        self.interrupt = cancel.at_once
        # What ends its children.
        self.stop: Event = cancel
        if gate.must_finish:
            self.stop = cancel.at_once

        self._private = renew(slot.folder / "private")
        self.scratch = self._new_folder("scratch")
        self.temp = self._new_temp()
        self.artifacts = self._new_folder("artifacts")
        self.home = self._new_folder("home")
        # Holds a folder for each service. It is apart from those that tests are watched in.
        self.service_data = self._new_folder("services")
        # Whether a service has died, so that no child need go on.
        self.has_lost_service: Callable[[], bool] = lambda: False
        self.service_starts: list[ServiceStart] = []
        self.log = self._new_log()
        # Where in the slot its caches lie between runs.
        self._shelf = f"caches/{gate.key.for_caches}"
        # The runner's cache, and ours.
        self.cache = slot.kept / self._shelf / "runner"
        self._declared_caches = self._caches_outside_tree()

        cached_opens = self._prepare_caches()
        self._check_out()
        # The outputs of the gates that it needs, each with an id of its content.
        self.restored = self._restore_outputs()
        self.sandbox = gate.engine.open(self._sandbox_spec())
        self._is_open = True
        self.sidecar: Sidecar | None = None
        self.probes = self.sandbox.show(PROBES_ROOT) / PROBES.name
        store = gate.context.repository.store
        slot.give_git([self.sandbox.show(store.objects), self.sandbox.show(store.borrowed)])
        # None where the kernel does not tell what is opened.
        self.tracing: Tracing | None = None
        if cached_opens and (gate.reuses or self._declared_caches):
            self.tracing = start_tracing(
                gate, slot, self.sandbox, self.restored, self.scratch, cached_opens
            )

    @property
    def lent(self) -> tuple[str, ...]:
        """The paths in the tree that come from the user's checkout."""
        return self.toolset.dependencies.paths

    @property
    def loopback_name(self) -> str | None:
        """The configured host name, if a browser needs it and the engine could not provide it."""
        if self.sandbox.resolves_hostname or not self.gate.config.browses:
            return None
        return self.gate.context.policy.sandbox.hostname

    @cached_property
    def host_ports(self) -> HostPorts:
        """The ports in use on a network that the gate shares. Ask before it starts a server."""
        if not self.gate.engine.shares_host_network(self.gate.network):
            return HostPorts()
        repository = self.gate.context.repository
        return host_ports([repository.root, *repository.other_worktrees()])

    def traced(self) -> AbstractContextManager[None]:
        """What is opened within this block goes into the trace, if there is one."""
        if self.tracing is None:
            return nullcontext()
        return self.tracing.listening()

    def service_log(self, name: str) -> Path:
        """The file for the output of one of the gate's services."""
        return self.log.with_name(f"{self.log.stem}.service-{name}.log")

    def start_browser(self) -> None:
        """Start the sidecar anew, if the gate has one. Raises `Refusal` unless it answers."""
        if not self.gate.config.browser:
            return
        if self.sidecar is None:
            self.sidecar = new_sidecar(
                self.sandbox,
                self.gate.context.policy.sandbox.browser,
                self.loopback_name,
                self.host_ports.in_checkout,
                self.log.with_name(f"{self.log.stem}.chromium.log"),
            )
        self.sidecar.start(self.stop)

    def end_browser(self) -> tuple[Exit, str] | None:
        """End the sidecar. Returns how it ended, and its last words, if it ever crashed."""
        if self.sidecar is None:
            return None
        self.sidecar.settle(self.stop)
        self.sidecar.stop()
        return self.sidecar.crash

    def void_if_disturbed(self) -> bool:
        """Whether another gate has changed a package under this one. Then nothing of it is kept."""
        packages = self.sandbox.disturbed_packages()
        if not packages:
            return False
        self.close_sandbox()
        remove(self.slot.kept / "caches")
        if self.run:
            remove(self.run.captures(self.gate.name))
        self.log.write_text(f"truegreen: run again, since another gate wrote to {some(packages)}\n")
        return True

    def close_sandbox(self) -> None:
        """Take back all that was lent. The slot then holds the tree and what the gate wrote."""
        if not self._is_open:
            return
        self._is_open = False
        if self.sidecar:
            self.sidecar.stop()
        if self.tracing:
            if self._declared_caches:
                keep_cached_opens(self.slot, self.tracing.so_far())
            self.tracing.close()
            self.tracing = None
        for path in self._declared_caches:
            self.slot.park(path, self._shelf)
        self.sandbox.close()

    def close(self) -> None:
        """Remove all but the checked-out tree and the caches, which the next run starts from."""
        self.close_sandbox()
        if self.log.exists() and is_flooded(self.log):
            keep_ends(self.log)
        remove(self.temp)
        remove(self._private)

    def _new_folder(self, name: str) -> Path:
        folder = self._private / name
        folder.mkdir()
        return folder

    def _new_temp(self) -> Path:
        """An engine that isolates shows the folder under a short path of its own."""
        if not self.gate.engine.is_isolated and (short := new_short_temp(self.slot.folder)):
            return short
        return self._new_folder("tmp")

    def _new_log(self) -> Path:
        log = self._private / "log"
        if self.run:
            log = self.run.log(self.gate.name)
        log.touch()
        return log

    def _caches_outside_tree(self) -> list[str]:
        paths = dict.fromkeys(os.path.normpath(path) for path in self.gate.config.caches)
        return [path for path in paths if not self.tree.holds(path)]

    def _prepare_caches(self) -> Trace | None:
        """Drop the caches that this run may not have. Returns what went into the rest, if known."""
        if not self.cache.is_dir():
            renew(self.slot.kept / "caches")  # Those of another key go.
            self.cache.mkdir(parents=True)
        if self.gate.context.request.all:
            # As on a fresh clone, it starts with no cache of an earlier run.
            self._drop_runners_cache()
            for path in self._declared_caches:
                self.slot.drop_parked(path, self._shelf)
        if not self._declared_caches:
            return Trace()
        cached_opens = take_cached_opens(self.slot)
        if self._has_warm_cache():
            return cached_opens
        return Trace()

    def _has_warm_cache(self) -> bool:
        return any(self.slot.is_parked(path, self._shelf) for path in self._declared_caches)

    def _check_out(self) -> None:
        if self._has_warm_cache():
            self._wait_for_next_second()
        self.slot.checkout.update()
        for name in os.listdir(self.files.parent):
            if name != self.files.name:
                remove(self.files.parent / name)  # An earlier run wrote to `../`.
        for path in self._declared_caches:
            self.slot.unpark(path, self._shelf)

    def _drop_runners_cache(self) -> None:
        """The rest of the folder is ours, and cannot change a verdict."""
        if isinstance(self.gate.config, TestGate):
            for name in self.gate.config.runner.cache_folders:
                remove(self.cache / name)

    def _wait_for_next_second(self) -> None:
        """mypy takes a file for unchanged if its size and whole second are, so never reuse one."""
        next_second = int(self.slot.checkout.updated()) + 1.01
        time.sleep(min(1.0, max(0.0, next_second - time.time())))

    def _restore_outputs(self) -> dict[str, str | None]:
        restored: dict[str, str | None] = {}
        for outputs in self.gate.upstream.values():
            for path in self.gate.context.machine.outputs.restore(outputs, self.files):
                restored[path] = content_id(self.files / path)
        return restored

    def _sandbox_spec(self) -> SandboxSpec:
        config = self.gate.config
        sandbox = self.gate.context.policy.sandbox
        browser = None
        if config.browser:
            browser = sandbox.browser
        return SandboxSpec(
            self.gate.context.repository,
            self.slot,
            self.toolset,
            self.gate.network,
            config.folder,
            tuple(self._declared_caches),
            self.temp,
            self.home,
            (self.scratch, self.artifacts, self.cache, self.service_data),
            tuple(self.gate.context.sandboxes.withheld_from(self.toolset)),
            hostname=sandbox.hostname,
            browser=browser,
            has_services=bool(config.services),
            launches_browser=config.launches_browsers and sandbox.browser.own_sandbox,
        )


class WorkspaceLease:
    """Opens a gate's workspace when it is first needed, and closes it at the end of a `with` block.

    A gate that has nothing to list or to run touches no slot.
    """

    def __init__(self, gate: ResolvedGate, run: RunDirectory | None, cancel: Cancel) -> None:
        self.gate = gate
        self._run = run
        self._cancel = cancel
        self._closing = ExitStack()
        # The workspace, if it is open.
        self.current: Workspace | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def open(self) -> Workspace:
        """Check the tree out and open its sandbox, unless that is done. Raises `Refusal`."""
        if self.current is None:
            self.current = self._new_workspace()
        return self.current

    def close(self) -> None:
        """Give up the workspace. Another `open` starts from the tree again, without any writes."""
        self.current = None
        self._closing.close()

    def _new_workspace(self) -> Workspace:
        gate = self.gate
        _refuse_links_into_checkout(gate)
        _refuse_missing_folder(gate)
        logs = None
        if self._run:
            logs = self._run.path
        toolset = gate.installed_toolset(logs, self._cancel)
        started = time.monotonic()
        with ExitStack() as opened:
            slot = opened.enter_context(_slot_for(gate))
            workspace = Workspace(gate, toolset, slot, self._run, self._cancel)
            opened.callback(workspace.close)
            self._closing = opened.pop_all()
        if self._run:
            self._run.note_time("checkout", time.monotonic() - started, gate.name)
        return workspace


def _slot_for(gate: ResolvedGate) -> AbstractContextManager[Slot]:
    """A container is given only its slot, and declared `caches` may go by its files' times."""
    context = gate.context
    is_contained = gate.engine.image is not None
    home = cache_home()
    if not gate.engine.is_isolated:
        home = plain_cache_home()
    if _had_better_take_turns(gate) and not is_contained and not gate.config.caches:
        return shared_lease(context.repository, context.tree, gate.name, home)
    return lease(context.repository, context.tree, gate.name, home, pooled=is_contained)


def _had_better_take_turns(gate: ResolvedGate) -> bool:
    """Whether a slot for each such gate would cost too much. They then share a few."""
    if gate.name in gate.context.policy.packages.origins or gate.config.is_internal:
        return True
    # A runner's cache goes by the tree's path, so a test gate keeps its slot.
    is_copied_for_each_slot = bool(gate.toolset.dependencies.folders) and not can_share()
    return is_copied_for_each_slot and not isinstance(gate.config, TestGate)


def _refuse_links_into_checkout(gate: ResolvedGate) -> None:
    """An engine that isolates hides the checkout. Any other would let the gate follow the link."""
    if gate.engine.is_isolated:
        return
    for path, target in gate.context.outward_links.items():
        if target.is_relative_to(gate.context.repository.root):
            message = (
                "this symlink leads back into the checkout, so a gate would see unstaged files"
            )
            hint = "Make it a relative link within the tree."
            raise Refusal(Diagnostic("link-into-checkout", message, hint, path))


def _refuse_missing_folder(gate: ResolvedGate) -> None:
    """Another gate's outputs may bring a folder that the tree lacks."""
    folder = gate.config.folder
    if folder and not gate.upstream and not gate.context.tree.has_folder(folder):
        message = f"gates.{gate.name}.dir: the tree has no folder {folder!r}"
        raise Refusal(Diagnostic("config-invalid", message, None, gate.context.config_path))
