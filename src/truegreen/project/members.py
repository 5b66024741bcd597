"""Answers what a `[workspace]` asks of a tree. Every commit waits for this, so answers are kept."""

from collections.abc import Collection, Iterator
from functools import partial

from truegreen.config.workspace.tables import Member
from truegreen.git.tree import Tree
from truegreen.project.manifests import PACKAGE_JSON_PATTERN, PYPROJECT_PATTERN
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

_MANIFESTS = (PACKAGE_JSON_PATTERN, PYPROJECT_PATTERN, r"pnpm-workspace\.yaml")


class TreePackages:
    """Implements `Packages`."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._cache = cache

    def members(self, roots: Collection[str]) -> list[Member]:
        """The packages of the workspaces that have their roots in these folders."""
        manifests = [self._tree.named(pattern) for pattern in _MANIFESTS]
        version = code_digest("project/detection")
        key = digest("members", version, list(roots), manifests)
        return self._cache.remember(key, list[Member], partial(self._read, roots))

    def files_in(self, folder: str) -> Iterator[str]:
        """The paths of a package's files, from its folder."""
        prefix = f"{folder}/"
        return (path.removeprefix(prefix) for path in self._tree.blobs if path.startswith(prefix))

    def _read(self, roots: Collection[str]) -> list[Member]:
        from truegreen.project.detection.member_reading import read_members

        return read_members(self._tree, roots)
