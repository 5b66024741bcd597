"""One tree, its policy and this machine: what every command starts from."""

import copy
import os
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING

from truegreen.check.bases import WHOLE_CHECK, Base, Bases
from truegreen.check.policy import policy_of, require_shared_ledger
from truegreen.check.request import Request
from truegreen.execute.cancel import Cancel
from truegreen.git.capture import Snapshot
from truegreen.git.tree import Tree
from truegreen.ledger.outputs import Outputs
from truegreen.ledger.passes import Ledger
from truegreen.model.paths import parent
from truegreen.project.drift.finding import TreeChange
from truegreen.sandbox.engines import Engines
from truegreen.sandbox.toolsets import HostToolsets
from truegreen.sandbox.variables import declared_variables
from truegreen.state.cache import Cache
from truegreen.state.codec import dumps
from truegreen.state.folders import cache_home, state_home
from truegreen.state.parallel import in_background
from truegreen.state.secrets import SECRETS

if TYPE_CHECKING:
    from truegreen.features.publish.fetching import Fetcher
    from truegreen.features.shards.share import Share
    from truegreen.graph.build import GraphBuilder
    from truegreen.ledger.packs import Proof


class Session:
    def __init__(self, request: Request, snapshot: Snapshot | None = None) -> None:
        self.snapshot = snapshot = snapshot or request.snapshot()
        snapshot.require_submodules()
        saved = None
        if request.plan:
            from truegreen.features.shards.saved import load_plan, under_plan

            saved = load_plan(request.plan)
            request = under_plan(request, saved, snapshot)
        self.request = request
        self.repository = repository = snapshot.repository
        self.tree = snapshot.tree
        self.cache = Cache.shared()
        self.policy, self.config_path, left_out = policy_of(repository, self.tree)
        self._note_secrets()
        self.ledger = Ledger(state_home(), repository.root)
        self.outputs = Outputs(cache_home() / "outputs")
        # The name of each gate's outputs, once it has built them or its pass is reused.
        self.built: dict[str, str] = {}
        self.engines = Engines(
            self.policy.sandbox,
            repository,
            self.tree,
            self.cache,
            portable=bool(self.policy.ledger),
        )
        self.bases = Bases(repository, self.tree, request, self.policy.select.trust, self.ledger)
        self._earlier: Callable[[], tuple[Base | None, Base | None]] = cache(self._find_earlier)
        self.warnings = self.bases.warnings
        self.warnings += left_out
        self.fetcher: Fetcher | None = None
        if self.policy.ledger and os.environ.get("TRUEGREEN_LEDGER") != "off":
            from truegreen.features.publish import fetching

            self.fetcher = fetching.Fetcher(self, self.policy.ledger)
        if request.publish:
            require_shared_ledger(self.policy, self.config_path)
        # What is gathered for the shared ledger, by a check that publishes and by a shard.
        is_packed = (
            self.policy.ledger and not request.coverage and (request.publish or request.shard)
        )
        self.proofs: list[Proof] | None = [] if is_packed else None
        self.cancel = Cancel()
        # Held while gates' threads work out what they share, so that each thing is worked out once.
        self.lock = RLock()
        self._graphs: dict[str, GraphBuilder] = {}
        self.terms = (
            saved.terms if saved and not request.coverage else request.terms(self.bases.given)
        )
        self.share: Share | None = None
        if saved or request.shard:
            from truegreen.features.shards import share

            self.share = share.Share(self, saved)

    def _note_secrets(self) -> None:
        """Paths and the config's own words stay readable, whatever value a variable has."""
        if values := declared_variables(self.policy.sandbox).values():
            places = map(str, (self.repository.root, cache_home(), state_home()))
            SECRETS.add(values, "\n".join([*places, *self.tree.blobs, dumps(self.policy)]))

    def on(self, tree: Tree, request: Request) -> "Session":
        """The same policy, machine and base, for another request, and for this tree or an edited one."""
        other = copy.copy(self)
        other.tree, other.request, other.share = tree, request, None
        with self.lock:
            other.toolsets = self.toolsets
        return other

    def graphs(self, tree: Tree) -> "GraphBuilder":
        """Use it while holding `lock`."""
        from truegreen.graph.build import GraphBuilder

        if tree.id not in self._graphs:
            self._graphs[tree.id] = GraphBuilder(tree, self.cache)
        return self._graphs[tree.id]

    @cached_property
    def toolsets(self) -> HostToolsets:
        return HostToolsets(
            self.repository,
            self.tree,
            self.policy.sandbox,
            self.cache,
            portable=bool(self.policy.ledger),
        )

    def looking_back(self) -> "Session":
        """Have git find `base` and `before` now, while the gates work out their keys."""
        self._earlier = in_background(self._earlier)
        return self

    def _find_earlier(self) -> tuple[Base | None, Base | None]:
        base = self.bases.nearest(WHOLE_CHECK)
        return base, base or self.bases.last_commit()

    @property
    def base(self) -> Base | None:
        """The base of the check as a whole. Each gate also needs a pass there under its own key."""
        return self._earlier()[0]

    @property
    def before(self) -> Base | None:
        return self._earlier()[1]

    @cached_property
    def changes(self) -> dict[str, str]:
        """What the tree changes: since the base, or without one, since the commit before it."""
        return self.before.changes if self.before else dict.fromkeys(self.tree.blobs, "A")

    def tree_change(self) -> TreeChange:
        before = self.before.tree if self.before else None
        is_working_tree = not self.request.staged and not self.request.rev
        return TreeChange(self.repository, self.tree, before, self.changes, is_working_tree)

    @cached_property
    def outward_links(self) -> dict[str, Path]:
        """The symlinks that lead out of the tree to something that exists, which may change at any time."""
        tree, root, found = self.tree, self.repository.root, {}
        for path, content in tree.read_files(sorted(tree.links)):
            written = os.path.normpath(os.path.join(parent(path), os.fsdecode(content)))
            if (os.path.isabs(written) or written.split("/")[0] == "..") and os.path.exists(
                root / written
            ):
                found[path] = (root / written).resolve()
        return found
