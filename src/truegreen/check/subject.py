"""One gate in one session: its key, and its workspace once that is needed."""

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.check.bases import Base
from truegreen.check.links import LinkedKinds
from truegreen.check.session import Session
from truegreen.config.gates import Gate
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.workspace import Order, Workspace, open_workspace
from truegreen.model.plan import Reason, Why
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.drift.finding import Drift, ExtensionUser
from truegreen.project.drift.on_demand import has_native_sources, with_extensions
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.protocol import Records
from truegreen.runners.registry import probes_version
from truegreen.state.codec import digest

if TYPE_CHECKING:
    from truegreen.check.recall import Recall


class Subject(ExitStack):
    """`upstream` names the outputs of the gates that this one needs."""

    def __init__(
        self,
        session: Session,
        name: str,
        gate: Gate,
        upstream: Mapping[str, str],
        run: RunDirectory | None,
    ) -> None:
        super().__init__()
        self.session, self.name, self.gate, self.upstream = session, name, gate, upstream
        self.run = run
        self._workspace: Workspace | None = None
        # What the ledger was asked while this gate's files were planned.
        self.recall: Recall | None = None
        self.records: Records = "passes"
        # Its files start in the order in which they are given.
        self.keeps_order = False
        policy = session.policy
        with session.lock:
            in_image = session.engines.is_contained(gate)
            on_host = None if in_image else session.toolsets.for_gate(gate)
            self.engine = session.engines.for_gate(gate)
        self.toolset = on_host or self._from_image(provide=False)
        self.unbuilt: list[Drift] = []
        if has_native_sources(session.tree):
            outputs = tuple(map(session.outputs.folder, upstream.values()))
            user = ExtensionUser(name, gate, gate.language, outputs, name not in policy.gates)
            self.toolset, self.unbuilt = with_extensions(
                session.tree_change(), user, self.toolset, session.cache
            )
        self.network = gate.network or policy.sandbox.network
        # Cut short, it would skip its teardown, and leave rows in a database for every later run to fail on.
        self.must_finish = self.network != "none"
        self.kinds = LinkedKinds(
            session, gate, self.engine.image.uses if self.engine.image else None
        )
        # With the network, a pass says something about the world at the time as well.
        self.reuses = self.network == "none" if gate.reuse is None else gate.reuse
        self.collects = session.request.coverage and name in policy.layers
        # While it collects, a runner's own coverage and its thresholds are off, so its pass would not serve a check.
        self.reuses &= not self.collects
        parts = {
            "settings": [structs.replace(gate, stage="commit", triggers=None), self.network],
            "platform": [sys.platform, os.uname().machine, probes_version(gate)],
            "engine": self.engine.name,
            **self.toolset.identity(),
        }
        if self.engine.caps.names:
            parts["caps"] = self.engine.caps
        if gate.browses or policy.sandbox.hostname:
            parts["browser"] = [
                policy.sandbox.hostname,
                policy.sandbox.browser if gate.browses else None,
            ]
        self.facets = {name: digest(part) for name, part in parts.items()}
        self._own_key = digest(self.facets)
        self.facets["outputs of the gates that it needs"] = digest(sorted(upstream.items()))
        self.key = digest(self.facets)

    @cached_property
    def base(self) -> Base | None:
        with self.session.lock:
            return self.session.bases.nearest(self.key if self.reuses else None)

    @property
    def workspace(self) -> Workspace:
        cancel = self.session.cancel
        # In Python 3.11, `cached_property` would make every gate wait for the others' checkouts.
        self._workspace = self._workspace or self.enter_context(
            open_workspace(self._order(), self.run, cancel.at_once if self.must_finish else cancel)
        )
        return self._workspace

    def drop_workspace(self) -> None:
        """The next one starts from the tree again, without what the tests have written."""
        self.close()
        self._workspace = None

    def _order(self) -> Order:
        session = self.session
        self._refuse_links_into_checkout()
        if self.gate.folder and not session.tree.has_folder(self.gate.folder) and not self.upstream:
            message = f"gates.{self.name}.dir: the tree has no folder {self.gate.folder!r}"
            raise Refusal(Diagnostic("config-invalid", message, None, session.config_path))
        self.provide()
        return Order(
            repository=session.repository,
            tree=session.tree,
            name=self.name,
            gate=self.gate,
            engine=self.engine,
            network=self.network,
            toolset=self.toolset,
            cache_key=self._own_key,
            outputs=session.outputs,
            upstream=tuple(self.upstream.values()),
            is_fresh=session.request.all,
            hostname=session.policy.sandbox.hostname,
            browser=session.policy.sandbox.browser,
        )

    def provide(self) -> None:
        """For a container, build the image and install the dependencies, unless that has been done."""
        if self.engine.image:
            self.toolset = self._from_image(provide=True)

    def _from_image(self, *, provide: bool) -> Toolset:
        assert self.engine.image
        return self.engine.image.for_gate(
            self.gate, self.run.path if self.run else None, self.session.cancel, provide=provide
        )

    @property
    def opened(self) -> bool:
        return self._workspace is not None

    def without_base(self) -> Reason:
        """Why no earlier pass helps."""
        if not self.reuses:
            return Reason(Why.NO_REUSE)
        before = self.session.ledger.facets(self.name)
        changed = [name for name, value in self.facets.items() if before.get(name, value) != value]
        return (
            Reason(Why.KEY_CHANGED, detail=", ".join(changed)) if changed else Reason(Why.NO_BASE)
        )

    def rebuilt_upstream(self, base: Base) -> Reason | None:
        """A named base says nothing about what was built there, so look at what the build is made from."""
        session = self.session
        for name in self.upstream if base.named else ():
            is_input = LinkedKinds(session, session.policy.gates[name]).inputs()
            if path := next(filter(is_input, base.changes), None):
                return Reason(Why.UPSTREAM, path, (path,), name)
        return None

    def _refuse_links_into_checkout(self) -> None:
        root = self.session.repository.root
        for path, target in (
            self.session.outward_links.items() if not self.engine.is_isolated else ()
        ):
            if target.is_relative_to(root):
                message = (
                    "this symlink leads back into the checkout, so a gate would see unstaged files"
                )
                raise Refusal(
                    Diagnostic(
                        "link-into-checkout",
                        message,
                        "Make it a relative link within the tree.",
                        path,
                    )
                )
