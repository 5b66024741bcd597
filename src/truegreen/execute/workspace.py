"""One gate's slot and sandbox, from checkout to clean-up."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from msgspec import Struct

from truegreen.config.browser import Browser
from truegreen.config.gates import Gate, Network, TestGate
from truegreen.execute.cancel import Cancel
from truegreen.execute.endings import keep_ends
from truegreen.execute.rundir import RunDirectory
from truegreen.git.repository import Repository
from truegreen.git.slot import Slot, lease
from truegreen.git.tree import Tree
from truegreen.ledger.outputs import Outputs, content_id
from truegreen.model.outcome import Exit
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.protocol import BROWSER_MODULE, PROBES, PROBES_ROOT, Records
from truegreen.sandbox.host_ports import HostPorts, host_ports
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Engine, SandboxSpec
from truegreen.state.files import remove, renew

if TYPE_CHECKING:
    from truegreen.runners.collecting.collector import Collector
    from truegreen.sandbox.sidecar import Sidecar

LOG_LIMIT = 256 * 1024 * 1024


class Order(Struct, frozen=True):
    """All that it takes to give a gate its workspace."""

    repository: Repository
    tree: Tree
    name: str
    gate: Gate
    engine: Engine
    network: Network
    toolset: Toolset
    # Caches are dropped when this changes.
    cache_key: str
    outputs: Outputs
    upstream: tuple[str, ...]
    hostname: str | None = None
    browser: Browser = Browser()
    # As on a fresh clone, it starts with no cache of an earlier run.
    is_fresh: bool = False


class Workspace:
    """The `Job` of a runner, and the place where any other gate's command runs."""

    def __init__(self, order: Order, slot: Slot, run: RunDirectory | None, cancel: Event) -> None:
        self.gate, self.name, self.tree = order.gate, order.name, order.tree
        self.slot, self.files = slot, slot.files
        self.workers, self.partial = 1, False
        self.own_order = False
        # Warnings that came up while it ran, which change no verdict.
        self.notes: list[Diagnostic] = []
        self.collector: Collector | None = None
        self.records: Records = "passes"
        self.order = order
        self._run, self._cancel = run, cancel
        # Set only by an interrupt, where `cancel` is set by another gate's failure too.
        self.interrupt = cancel.at_once if isinstance(cancel, Cancel) else cancel
        self._private = renew(slot.folder / "private")
        self.scratch, self.temp, self.artifacts, self.home = map(
            self._new_folder, ("scratch", "tmp", "artifacts", "home")
        )
        self.log = run.log(order.name) if run else self._private / "log"
        self.log.touch()
        self._shelf = f"caches/{order.cache_key}"
        self.cache = slot.folder / self._shelf / "runner"
        wanted = map(os.path.normpath, self.gate.caches)
        self._caches = [path for path in dict.fromkeys(wanted) if not self.tree.holds(path)]
        self._check_out()
        self.restored = {
            path: content_id(self.files / path)
            for name in order.upstream
            for path in order.outputs.restore(name, self.files)
        }
        writable = (self.scratch, self.artifacts, self.cache)
        setting = SandboxSpec(
            order.repository,
            slot,
            order.toolset,
            order.network,
            self.gate.folder,
            tuple(self._caches),
            self.temp,
            self.home,
            writable,
            tuple(order.toolset.withheld()),
            hostname=order.hostname,
            browser=order.browser if self.gate.browser else None,
            launches_browser=self.gate.launches_browsers and order.browser.own_sandbox,
        )
        self.sandbox = order.engine.open(setting)
        self._lent = True
        self.browser, self.chromium = order.browser, order.toolset.chromium
        self.loopback_name = (
            None if self.sandbox.resolves_hostname or not self.gate.browses else order.hostname
        )
        self.sidecar: Sidecar | None = None
        self.root, self.probes = self.sandbox.root, self.sandbox.show(PROBES_ROOT) / PROBES.name
        self.checkout, self.env = order.toolset.source, self.sandbox.env
        loans = order.toolset.dependencies
        self.lent = (*loans.folders, *loans.files, *loans.environments)
        store = order.repository.store
        slot.give_git([self.sandbox.show(objects) for objects in (store.objects, store.borrowed)])
        self.start_clock()

    @cached_property
    def host_ports(self) -> HostPorts:
        """Ask before the gate's first server starts."""
        order = self.order
        if not order.engine.shares_host_network(order.network):
            return HostPorts()
        return host_ports([order.repository.root, *order.repository.other_worktrees()])

    def start_browser(self) -> None:
        """Start the sidecar anew, if the gate has one. Raises `Refusal` unless it answers."""
        if self.gate.browser:
            from truegreen.sandbox.chromium import common_flags
            from truegreen.sandbox.sidecar import Sidecar

            log = self.log.with_name(f"{self.log.stem}.chromium.log")
            flags = common_flags(self.loopback_name, self.host_ports.in_checkout)
            self.sidecar = self.sidecar or Sidecar(self.sandbox, self.browser, flags, log)
            self.sidecar.start(self._cancel)

    def browser_crash(self) -> tuple[Exit, str] | None:
        """End the sidecar. Returns how it ended, and its last words, if it ever crashed."""
        if self.sidecar:
            self.sidecar.settle(self._cancel)
            self.sidecar.stop()
        return self.sidecar.crash if self.sidecar else None

    def start_clock(self) -> None:
        self._deadline = time.monotonic() + self.gate.timeout

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        stdout: Path | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        return self.run_child(
            argv, env or {}, (stdout or self.log, self.log), self._deadline, watch
        )

    def run_child(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        outputs: tuple[Path | None, Path | None],
        deadline: float,
        watch: Callable[[], bool] | None = None,
    ) -> Exit:
        """Run one child, and record how it ended."""
        if self._cancel.is_set():
            return Exit(stopped=True)

        def should_stop() -> bool:
            flooded = any(path and path.stat().st_size > LOG_LIMIT for path in outputs)
            return self._cancel.is_set() or flooded or bool(watch and watch())

        started = time.monotonic()
        env = {"TRUEGREEN_ARTIFACTS": str(self.artifacts), **env}
        if self.gate.browses:
            env.setdefault("TRUEGREEN_BROWSER", str(self.probes / BROWSER_MODULE))
        if self.sidecar:
            env["TRUEGREEN_CDP"] = self.sidecar.endpoint
        command = argv
        if self.sidecar and self.collector and not self.gate.launches_browsers:
            from truegreen.runners.collecting.relay import relayed

            command, env = relayed(self, self.collector, argv, env)
        ended = supervise(
            self.sandbox, command, env, outputs=outputs, deadline=deadline, should_stop=should_stop
        )
        if self._run:
            self._run.note_time(
                "child", time.monotonic() - started, self.name, argv=list(argv), exit=ended
            )
        return ended

    def take_back_loans(self) -> None:
        """Leave in the slot only the tree, and what the gate wrote."""
        if self._lent:
            self._lent = False
            if self.sidecar:
                self.sidecar.stop()
            for path in self._caches:
                self.slot.park(path, self._shelf)
            self.sandbox.close()

    def close(self) -> None:
        self.take_back_loans()
        if self.log.exists() and self.log.stat().st_size > LOG_LIMIT:
            keep_ends(self.log)
        remove(self._private)

    def _new_folder(self, name: str) -> Path:
        (self._private / name).mkdir()
        return self._private / name

    def _check_out(self) -> None:
        if not self.cache.is_dir():
            renew(self.slot.folder / "caches")
            self.cache.mkdir(parents=True)
        if self.order.is_fresh and isinstance(self.gate, TestGate):
            # The rest of the cache is ours, and cannot change a verdict.
            for name in self.gate.runner.cache_folders:
                remove(self.cache / name)
        kept = () if self.order.is_fresh else self._caches
        if kept and len(os.listdir(self.cache.parent)) > 1:
            # mypy takes a file for unchanged if its size and whole second are, so never reuse a second.
            time.sleep(min(1.0, max(0.0, int(self.slot.checkout.updated()) + 1.01 - time.time())))
        self.slot.checkout.update()
        for name in set(os.listdir(self.files.parent)) - {self.files.name}:
            remove(self.files.parent / name)  # An earlier run wrote to `../`.
        for path in kept:
            self.slot.unpark(path, self._shelf)


@contextmanager
def open_workspace(order: Order, run: RunDirectory | None, cancel: Event) -> Iterator[Workspace]:
    started = time.monotonic()
    with lease(order.repository, order.tree, order.name, pooled=bool(order.engine.image)) as slot:
        workspace = Workspace(order, slot, run, cancel)
        if run:
            run.note_time("checkout", time.monotonic() - started, order.name)
        try:
            yield workspace
        finally:
            workspace.close()
