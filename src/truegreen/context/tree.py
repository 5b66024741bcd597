"""One tree, its policy and this machine: what every command starts from."""

import os
from functools import cached_property
from pathlib import Path
from threading import Lock

from msgspec import Struct, structs

from truegreen.config.gates import Gate
from truegreen.config.schema import Policy
from truegreen.context.bases import Base, Bases
from truegreen.context.machine import Machine
from truegreen.context.policy import policy_of
from truegreen.context.request import Request
from truegreen.git.capture import Snapshot
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.ledger.passes import Ledger
from truegreen.model.paths import parent
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import TreeChange
from truegreen.project.installed.toolset import Toolset
from truegreen.sandbox.engines import Engines
from truegreen.sandbox.protocol import Engine
from truegreen.sandbox.toolsets import HostToolsets
from truegreen.sandbox.variables import declared_variables
from truegreen.state.cache import Cache
from truegreen.state.codec import dumps
from truegreen.state.folders import cache_home, state_home
from truegreen.state.parallel import Once
from truegreen.state.secrets import SECRETS


class Sandboxes:
    """Gives each of a tree's gates its engine and this machine's tools. Threads may ask at once."""

    def __init__(self, machine: Machine, tree: Tree, policy: Policy) -> None:
        self._machine = machine
        self._tree = tree
        self._policy = policy
        self._lock = Lock()
        self._withheld: Once[list[str]] = Once()
        self._engines = Engines(
            policy.sandbox, machine.repository, tree, machine.cache, portable=bool(policy.ledger)
        )

    @property
    def fallback(self) -> Diagnostic | None:
        """What the user should know, if `auto` has given some gate a lesser engine."""
        return self._engines.fallback

    def is_contained(self, gate: Gate) -> bool:
        """Whether the gate runs in a container."""
        return self._engines.is_contained(gate)

    def engine_for(self, gate: Gate) -> Engine:
        """Raises `Refusal` if this machine cannot give the gate what the config asks for."""
        with self._lock:
            return self._engines.for_gate(gate)

    def host_toolset_for(self, gate: Gate) -> Toolset | None:
        """The programs and dependencies that the gate is lent. None if an image has its own."""
        with self._lock:
            if self._engines.is_contained(gate):
                return None
            return self._toolsets.for_gate(gate)

    def withheld_from(self, toolset: Toolset) -> list[str]:
        """`Toolset.withheld`, which looks into every package, found once for all gates.

        It is found again once a tool has put something new at the top of a lent folder.
        """
        lent = toolset.dependencies
        folders = [toolset.source / folder for folder in (*lent.folders, *lent.environments)]
        times = [folder.stat().st_mtime_ns for folder in folders if folder.exists()]
        return self._withheld.get((lent.fingerprint, *folders, *times), toolset.withheld)

    @cached_property
    def _toolsets(self) -> HostToolsets:
        return HostToolsets(
            self._machine.repository,
            self._tree,
            self._policy.sandbox,
            self._machine.cache,
            portable=bool(self._policy.ledger),
        )


class TreeContext(Struct, frozen=True, kw_only=True, dict=True, eq=False):
    """A tree that is to be judged, with all that its gates have in common."""

    machine: Machine
    request: Request
    # How the user's tree was taken. `tree` differs from its tree only after `for_tree`.
    snapshot: Snapshot
    tree: Tree
    policy: Policy
    # None if the tree has no config.
    config_path: str | None
    sandboxes: Sandboxes
    bases: Bases
    warnings: tuple[Diagnostic, ...]

    @property
    def repository(self) -> Repository:
        """The user's repository."""
        return self.machine.repository

    @property
    def ledger(self) -> Ledger:
        """This machine's passes."""
        return self.machine.ledger

    @property
    def cache(self) -> Cache:
        """This machine's store of answers that can be worked out again."""
        return self.machine.cache

    @property
    def base(self) -> Base | None:
        """The base of the check as a whole."""
        return self.bases.of_check

    @cached_property
    def changes(self) -> dict[str, str]:
        """What the tree changes: since the base, or without one, since the commit before it."""
        before = self.bases.before
        if before is None:
            return dict.fromkeys(self.tree.blobs, "A")
        return before.changes

    @cached_property
    def change(self) -> TreeChange:
        """The change, in the form in which it is compared with what is installed."""
        earlier_tree = None
        if self.bases.before:
            earlier_tree = self.bases.before.tree
        is_working_tree = not self.request.staged and not self.request.rev
        return TreeChange(self.repository, self.tree, earlier_tree, self.changes, is_working_tree)

    @cached_property
    def outward_links(self) -> dict[str, Path]:
        """The symlinks that lead out of the tree to something real, which may change any time."""
        root = self.repository.root
        found = {}
        for path, content in self.tree.read_files(sorted(self.tree.links)):
            target = os.path.normpath(os.path.join(parent(path), os.fsdecode(content)))
            leaves_tree = os.path.isabs(target) or target.split("/")[0] == ".."
            if leaves_tree and os.path.exists(root / target):
                found[path] = (root / target).resolve()
        return found

    def for_tree(self, tree: Tree, request: Request) -> "TreeContext":
        """The context of another tree or request, with the same policy, tools and base."""
        return structs.replace(self, tree=tree, request=request)


def open_context(request: Request, snapshot: Snapshot | None = None) -> TreeContext:
    """Read the policy of the tree that was asked about. Raises `Refusal` if it cannot be judged."""
    if snapshot is None:
        snapshot = request.snapshot()
    snapshot.require_submodules()
    tree = snapshot.tree
    machine = Machine(snapshot.repository)
    found = policy_of(machine.repository, tree)
    if named := found.policy.packages.spelled_out(request.gates):
        request = structs.replace(request, gates=named)
    _note_secrets(machine.repository, tree, found.policy)
    sandboxes = Sandboxes(machine, tree, found.policy)
    bases = Bases(machine.repository, tree, request, machine.ledger, found.policy.select.trust)
    return TreeContext(
        machine=machine,
        request=request,
        snapshot=snapshot,
        tree=tree,
        policy=found.policy,
        config_path=found.path,
        sandboxes=sandboxes,
        bases=bases,
        warnings=(*bases.warnings, *found.warnings),
    )


def _note_secrets(repository: Repository, tree: Tree, policy: Policy) -> None:
    """Have the values of passed-in variables hidden. Paths and the config stay readable."""
    values = declared_variables(policy.sandbox).values()
    if not values:
        return
    folders = [str(repository.root), str(cache_home()), str(state_home())]
    SECRETS.add(values, "\n".join([*folders, *tree.blobs, dumps(policy)]))
