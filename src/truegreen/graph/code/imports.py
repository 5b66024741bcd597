"""The resolved imports of a tree's files, cached so that an edit resolves only that file again."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.git.tree import Tree
from truegreen.graph.code import on_demand
from truegreen.graph.code.edges import FileImports
from truegreen.state.blob_cache import BlobCache, content_id
from truegreen.state.cache import Cache
from truegreen.state.formats import code_digest
from truegreen.syntax.version import syntax_version

if TYPE_CHECKING:
    from truegreen.graph.code.linking import ImportLinker

# What such a file holds has no effect on how another file's imports are resolved...
_ORDINARY_FILES = (
    *(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    *(".vue", ".svelte", ".py", ".css", ".md"),
)
# ...unless it is one of these.
_RESOLUTION_FILES = ("__init__.py", "setup.py")


class Imports:
    """Each file's imports, by its path.

    One cache entry holds those of all files for as long as the tree's layout stays the same: its
    paths, and the contents of the files that resolution reads.
    """

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._cache = cache
        version = syntax_version() + code_digest("graph", "project", "model")
        self._stored = BlobCache(cache, "imports", version, dict[str, FileImports])
        self._has_changed = False

    def __getitem__(self, path: str) -> FileImports:
        if self._is_stale(path):
            self.load([path])
        return self._by_path[path]

    @cached_property
    def linker(self) -> "ImportLinker":
        """Resolves what the cache does not hold."""
        return on_demand.import_linker(self._tree, self._cache)

    def load(self, paths: Iterable[str]) -> None:
        """Resolve many files' imports at once, which is much faster than one by one."""
        if stale := list(filter(self._is_stale, paths)):
            self._by_path.update(self.linker.link(stale))
            self._has_changed = True

    def save(self) -> None:
        """Keep what has been resolved for the next run."""
        if self._has_changed:
            self._stored.put_many({self._layout_id: self._by_path})

    def _is_stale(self, path: str) -> bool:
        known = self._by_path.get(path)
        return known is None or known.blob != self._tree.blobs[path]

    @cached_property
    def _by_path(self) -> dict[str, FileImports]:
        return self._stored.get_many([self._layout_id]).get(self._layout_id, {})

    @cached_property
    def _layout_id(self) -> str:
        tree = self._tree
        entries = []
        for path, blob in tree.blobs.items():
            if path.endswith(_ORDINARY_FILES) and not path.endswith(_RESOLUTION_FILES):
                entries.append(path)
            else:
                entries.append(path + blob)
        for path in sorted((*tree.links, *tree.submodules)):
            entries.append(path + tree.blobs[path])
        return content_id("\0".join(entries).encode(errors="surrogateescape"))
