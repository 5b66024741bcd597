"""Ends a pass when a lockfile or a manifest asks for other packages than its test depends on.

A fresh clone installs what the tree lists, whether or not this machine's installation has followed.
"""

from collections.abc import Callable, Collection, Mapping

from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.packages import ANY_PACKAGE
from truegreen.model.paths import contains, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.verdict import Refusal
from truegreen.plan.inputs import GateInputs
from truegreen.project.listed_packages import changed_packages, is_lockfile, lists_packages

# How each of some trees differs from the one under test. It leaves out those that cannot be read.
_Differences = Callable[[Collection[str]], Mapping[str, Mapping[str, Change]]]


class ListedPackages:
    """Compares what the tree under test lists with what the trees of earlier passes did."""

    def __init__(self, inputs: GateInputs, differences: _Differences) -> None:
        self._inputs = inputs
        self._differences = differences
        # For each earlier tree, the names that have changed in each file.
        self._by_tree: dict[str, dict[str, set[str]]] = {}
        self._by_edit: dict[tuple[str, Change], set[str]] = {}
        # Those of the changed files that no install goes by.
        self._stray: set[str] = set()

    def change_since(self, found: FilePass) -> Reason | None:
        """A file that now says something else of a package that this pass needs."""
        for path, names in self._changed_since(found.tree).items():
            if found.packages is None:
                return Reason.about(Why.SHARED, path)
            if path in self._stray:
                continue
            if ANY_PACKAGE in names:
                return Reason.about(Why.SHARED, path)
            if self._is_left_to_drift(path):
                continue
            if needed := names.intersection(found.packages):
                return Reason(Why.PACKAGE, path, (path,), min(needed))
        return None

    def _is_left_to_drift(self, path: str) -> bool:
        """A manifest's range that the installation does not meet blocks the gate.

        One that it does meet leaves each test with the very packages that it had.
        """
        return not is_lockfile(path) and self._inputs.gate.context.policy.sandbox.drift == "block"

    def _changed_since(self, tree: str) -> dict[str, set[str]]:
        if tree not in self._by_tree:
            changed = {}
            for path, change in self._differences([tree]).get(tree, {}).items():
                if self._steers_install(path) and (names := self._names_in(path, change)):
                    changed[path] = names
            self._stray.update(filter(self._inputs.is_stray_lockfile, changed))
            self._by_tree[tree] = changed
        return self._by_tree[tree]

    def _steers_install(self, path: str) -> bool:
        """An example or a fixture with nothing installed gives the gate no package."""
        if not lists_packages(path) or not self._inputs.kinds.shared(path):
            return False
        gate = self._inputs.gate
        folder = parent(path)
        lent = gate.toolset.dependencies
        if folder in map(parent, (*lent.folders, *lent.environments)):
            return True
        # A requirements file may lie anywhere, and be included by another.
        return contains(folder, gate.config.folder) or path.endswith(".txt")

    def _names_in(self, path: str, change: Change) -> set[str]:
        if (path, change) not in self._by_edit:
            try:
                before = self._text_of(change.before)
                names = changed_packages(path, before, self._text_of(change.after))
            except Refusal:
                names = {ANY_PACKAGE}
            self._by_edit[path, change] = names
        return self._by_edit[path, change]

    def _text_of(self, blob: str | None) -> str:
        if blob is None:
            return ""
        content = self._inputs.gate.context.tree.read_blob(blob)
        return content.decode(errors="surrogateescape")
