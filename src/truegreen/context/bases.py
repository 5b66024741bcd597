"""Finds the base: the nearest ancestor of a tree that is known to be green."""

import os
from threading import RLock

from msgspec import Struct

from truegreen.context.request import Request
from truegreen.git.capture import revision_tree
from truegreen.git.fetching import fetch_command
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.ledger.passes import Ledger
from truegreen.model.verdict import Diagnostic
from truegreen.state.parallel import in_background

# The ledger's key for a whole check, beside those of its gates.
WHOLE_CHECK = "check"


class Base(Struct, frozen=True):
    """An earlier commit that a tree is compared with."""

    commit: str
    tree: Tree
    # The user vouches for it. Nothing that rests on that is stored as a pass.
    named: bool
    # Each path that differs from it, with git's letter for how.
    changes: dict[str, str]


class Bases:
    """The ancestors of one tree. Threads may ask about them at once.

    HEAD is not trusted for being HEAD: its commit may have skipped the hook.
    """

    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        request: Request,
        ledger: Ledger,
        trust: str | None,
    ) -> None:
        self._repository = repository
        self._tree = tree
        self._ledger = ledger
        self._lock = RLock()
        self._known: dict[tuple[str, bool], Base] = {}
        self._tips = _tips(repository, request)
        self._ancestors = in_background(lambda: repository.ancestors(self._tips))
        # The base that `--base` names. It is the base of every gate.
        self._given: Base | None = None
        # The merge base with the branch that the config trusts. A nearer pass is preferred.
        self._trusted: Base | None = None
        self.warnings: tuple[Diagnostic, ...] = ()
        if revision := named_revision(request):
            self._given = self._named(revision)
        elif trust:
            self._trusted = self._merge_base(trust)
            if self._trusted is None:
                self.warnings = (_no_merge_base(repository, trust),)
        # Git looks for these while the gates work out their keys.
        self._looking_back = in_background(self._look_back)

    @property
    def of_check(self) -> Base | None:
        """The base of the check as a whole. A gate also needs a pass there under its own key."""
        base, _ = self._looking_back()
        return base

    @property
    def before(self) -> Base | None:
        """What the change is a change to: the base, or else the commit before, green or not."""
        base, last_commit = self._looking_back()
        return base or last_commit

    @property
    def answerable(self) -> Base | None:
        """As `before`, but a commit that has not passed here answers for itself, as in CI."""
        if self.of_check is None and self.before and not self.before.changes:
            return self.previous()
        return self.before

    @property
    def given(self) -> str | None:
        """The commit that the user named."""
        if self._given is None:
            return None
        return self._given.commit

    def nearest(self, key: str | None) -> Base | None:
        """The base of the gate with this key. With no key, only the user's word counts."""
        if self._given:
            return self._given
        if key is None:
            return self._trusted
        passed = self._ledger.gate_passes(key, self.recent_trees())
        for commit, tree in self._ancestors():
            if tree in passed:
                return self._base(commit, tree, named=False)
            if self._trusted and commit == self._trusted.commit:
                break
        return self._trusted

    def recent_trees(self) -> list[str]:
        """The trees of the ancestors, the nearest first."""
        return [tree for _, tree in self._ancestors()]

    def previous(self) -> Base | None:
        """The nearest ancestor with another tree, green or not."""
        for commit, tree in self._ancestors():
            if tree != self._tree.id:
                return self._base(commit, tree, named=False)
        return None

    def _look_back(self) -> tuple[Base | None, Base | None]:
        """The base of the check, and only if there is none, the commit before."""
        if base := self.nearest(WHOLE_CHECK):
            return base, None
        return None, self._last_commit()

    def _last_commit(self) -> Base | None:
        """The commit that this tree was made from."""
        for commit, tree in self._ancestors():
            if commit not in self._tips:
                return self._base(commit, tree, named=False)
        return None

    def _named(self, revision: str) -> Base:
        commit = self._repository.resolve(revision)
        tree = revision_tree(self._repository, commit or revision)
        return self._base(commit or tree.id, tree.id, named=True)

    def _merge_base(self, ref: str) -> Base | None:
        commit = self._repository.resolve(ref)
        if not commit:
            return None
        shared = self._repository.merge_base(commit, self._tips[0])
        if not shared:
            return None
        return self._named(shared)

    def _base(self, commit: str, tree_id: str, *, named: bool) -> Base:
        with self._lock:
            if (commit, named) not in self._known:
                tree = self._repository.store.tree(tree_id)
                changes = self._tree.changes_since(tree)
                self._known[commit, named] = Base(commit, tree, named, changes)
            return self._known[commit, named]


def named_revision(request: Request) -> str | None:
    """The revision that the user says is green, by an option or by a variable."""
    return request.base or os.environ.get("TRUEGREEN_BASE")


def _tips(repository: Repository, request: Request) -> list[str]:
    """Where the search for ancestors starts."""
    if request.rev:
        commit = repository.resolve(request.rev)
        if commit:
            return [commit]
    return ["HEAD", "MERGE_HEAD"]


def _no_merge_base(repository: Repository, ref: str) -> Diagnostic:
    message = f"select.trust: there is no merge base with {ref!r}, so nothing is taken as green"
    return Diagnostic("trust-unusable", message, f"Run `{fetch_command(repository, ref)}`.")
