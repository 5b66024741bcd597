"""Finds the base: the nearest ancestor that is known to be green."""

import os

from msgspec import Struct

from truegreen.check.request import Request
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
    commit: str
    tree: Tree
    # The user vouches for it. Nothing that rests on that is stored as a pass.
    named: bool
    changes: dict[str, str]


class Bases:
    """HEAD is not trusted for being HEAD: its commit may have skipped the hook."""

    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        request: Request,
        trust: str | None,
        ledger: Ledger,
    ) -> None:
        self._repository = repository
        self._tree = tree
        self._ledger = ledger
        self._known: dict[tuple[str, bool], Base] = {}
        self.warnings: list[Diagnostic] = []
        tip = repository.resolve(request.rev) if request.rev else None
        self._tips = [tip] if tip else ["HEAD", "MERGE_HEAD"]
        self._ancestors = in_background(lambda: repository.ancestors(self._tips))
        given = request.base or os.environ.get("TRUEGREEN_BASE")
        self._given = self._named(given) if given else None
        self._vouched = self._merge_base(trust) if trust and not given else None

    def nearest(self, key: str | None) -> Base | None:
        """The base for the gate with this key. With no key, only the user's word counts."""
        if self._given:
            return self._given
        passed = (
            self._ledger.gate_passes(key, [tree for _, tree in self._ancestors()]) if key else {}
        )
        for commit, tree in self._ancestors():
            if tree in passed:
                return self._base(commit, tree, named=False)
            if self._vouched and commit == self._vouched.commit:
                break
        return self._vouched

    @property
    def given(self) -> str | None:
        """The commit that the user named."""
        return self._given.commit if self._given else None

    def recent_trees(self) -> list[str]:
        return [tree for _, tree in self._ancestors()]

    def previous(self) -> Base | None:
        """The nearest ancestor with another tree, green or not."""
        others = (
            self._base(commit, tree, named=False)
            for commit, tree in self._ancestors()
            if tree != self._tree.id
        )
        return next(others, None)

    def last_commit(self) -> Base | None:
        """What this tree was made from, for when there is no base. It is not known to be green."""
        others = (
            self._base(commit, tree, named=False)
            for commit, tree in self._ancestors()
            if commit not in self._tips
        )
        return next(others, None)

    def _named(self, revision: str) -> Base:
        commit = self._repository.resolve(revision)
        tree = revision_tree(self._repository, commit or revision)
        return self._base(commit or tree.id, tree.id, named=True)

    def _merge_base(self, ref: str) -> Base | None:
        commit = self._repository.resolve(ref)
        if shared := commit and self._repository.merge_base(commit, self._tips[0]):
            return self._named(shared)
        message = f"select.trust: there is no merge base with {ref!r}, so nothing is taken as green"
        hint = f"Run `{fetch_command(self._repository, ref)}`."
        self.warnings.append(Diagnostic("trust-unusable", message, hint))
        return None

    def _base(self, commit: str, tree_id: str, *, named: bool) -> Base:
        if (commit, named) not in self._known:
            tree = self._repository.store.tree(tree_id)
            self._known[commit, named] = Base(commit, tree, named, self._tree.changes_since(tree))
        return self._known[commit, named]
