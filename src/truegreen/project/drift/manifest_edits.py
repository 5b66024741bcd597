"""Compares an edit to a manifest with what is installed, whatever a lockfile says."""

import re
from typing import NamedTuple, Protocol

from truegreen.git.tree import Tree
from truegreen.model.paths import parent
from truegreen.model.texts import text_of
from truegreen.model.words import in_folder
from truegreen.project.drift.finding import Drift, TreeChange, dependency_drift
from truegreen.project.manifests import text_in


class Wanted(NamedTuple):
    """A package that a manifest asks for."""

    name: str
    versions: str


class Installation(Protocol):
    """The packages that the code beside one manifest would find."""

    def wanted_names(self, path: str, text: str) -> set[str]:
        """The packages that a manifest asks for. One that cannot be read asks for nothing."""

    def unmet(self, path: str, earlier: str, now: str) -> set[Wanted]:
        """What an edit asks for anew, where another version is installed."""

    def version(self, name: str) -> str | None:
        """None unless the package is installed from a registry."""

    def unneeded(self, tree: Tree, names: set[str]) -> list[str]:
        """Those of some installed packages that neither the tree nor another package asks for."""

    def spellings(self, name: str) -> set[str]:
        """The names by which code imports the package."""


def manifest_drift(change: TreeChange, path: str, installation: Installation) -> list[Drift]:
    """The versions that the edit asks for in vain, and the packages that only remain installed."""
    assert change.before
    earlier = text_in(change.before, path)
    now = text_in(change.tree, path)
    place = in_folder(parent(path))
    drifts = []
    for name, versions in sorted(installation.unmet(path, earlier, now)):
        message = f"it asks for {name} {versions}, but {installation.version(name)} is installed"
        drifts.append(dependency_drift(path, message, f"Install again {place}."))

    wanted_earlier = installation.wanted_names(path, earlier)
    wanted_on_disk = installation.wanted_names(path, _text_on_disk(change, path))
    dropped = (wanted_earlier | wanted_on_disk) - installation.wanted_names(path, now)
    for name in _left_over(dropped, change.tree, installation):
        if name in wanted_earlier:
            message = f"it no longer asks for {name}, which is still installed"
            drifts.append(dependency_drift(path, message, f"Uninstall {name} {place}."))
        elif _mentions_any(change, installation.spellings(name)):
            message = (
                f"the change uses {name}, which only the unstaged version of this file asks for"
            )
            drifts.append(dependency_drift(path, message, "Stage this file."))
    return drifts


def _text_on_disk(change: TreeChange, path: str) -> str:
    file = change.repository.root / path
    if not file.is_file():
        return ""
    return text_of(file.read_bytes())


def _left_over(dropped: set[str], tree: Tree, installation: Installation) -> list[str]:
    """Those of the dropped packages that are installed, and that a fresh clone would lack."""
    installed = {name for name in dropped if installation.version(name) is not None}
    if not installed:
        return []
    return installation.unneeded(tree, installed)


def _mentions_any(change: TreeChange, words: set[str]) -> bool:
    """Whether a changed file has one of the words."""
    tree = change.tree
    patterns = [rb"(?<![\w-])%s(?![\w-])" % re.escape(word.encode()) for word in words]
    present = [path for path in change.paths if tree.find(path)]
    files = [path for path in present if path not in tree.submodules]
    for _, content in tree.read_files(files):
        if any(re.search(pattern, content) for pattern in patterns):
            return True
    return False
