"""What each file imports at run time, resolved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

import msgspec

from truegreen import __version__
from truegreen.git.tree import Tree
from truegreen.model.graph import Opening
from truegreen.state.cache import Cache
from truegreen.syntax.facts import FORMAT

if TYPE_CHECKING:
    from truegreen.graph.code.linking import Linker

# Part of the cache keys of links and of results. Raise it whenever the same tree would give others.
RULES_FORMAT = 6
# Editing one of these changes how no other file's import is resolved, unless it ends as the next do.
_NO_SAY = (
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".ts",
    ".tsx",
    ".mts",
    ".cts",
    ".vue",
    ".svelte",
    ".py",
    ".css",
    ".md",
)
_HAS_A_SAY = ("__init__.py", "setup.py")


class Link(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One import."""

    specifier: str
    line: int
    # The files that it names.
    files: tuple[str, ...] = ()
    # How it is known outside the tree: as it is written, and by the package's own name.
    packages: tuple[str, ...] = ()
    # The `__init__.py` files that run on the way.
    passes: tuple[str, ...] = ()
    is_missing: bool = False


class Linked(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    blob: str
    links: tuple[Link, ...]
    # An import whose target is computed, which `select.loads` may declare.
    unknown: Opening | None = None
    unread: Opening | None = None
    # A tool lets it use modules that it does not import.
    has_auto_imports: bool = False


class Imports:
    """Keeps all links in one cache entry for each layout of the tree, so that an edit relinks one file."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._cache = cache
        self._has_news = False

    def __getitem__(self, path: str) -> Linked:
        linked = self._known.get(path)
        if linked is None or linked.blob != self._tree.blobs[path]:
            self.load([path])
        return self._known[path]

    @cached_property
    def linker(self) -> "Linker":
        from truegreen.graph.code.linking import Linker

        return Linker(self._tree, self._cache)

    def load(self, paths: Iterable[str]) -> None:
        blobs, known = self._tree.blobs, self._known
        if stale := [
            path for path in paths if path not in known or known[path].blob != blobs[path]
        ]:
            known.update(self.linker.link(stale))
            self._has_news = True

    def save(self) -> None:
        with suppress(UnicodeEncodeError):  # A file name that is not UTF-8.
            self._cache.put_many(
                {self._key: msgspec.msgpack.encode(self._known)} if self._has_news else {}
            )

    @cached_property
    def _known(self) -> dict[str, Linked]:
        try:
            return msgspec.msgpack.decode(
                self._cache.get_many([self._key])[self._key], type=dict[str, Linked]
            )
        except (KeyError, msgspec.DecodeError, UnicodeDecodeError):
            return {}

    @cached_property
    def _key(self) -> str:
        layout = sha256("\0".join(self._layout()).encode(errors="surrogateescape")).hexdigest()
        return f"links:{__version__}:{FORMAT}:{RULES_FORMAT}:{layout}"

    def _layout(self) -> Iterator[str]:
        tree = self._tree
        for path, blob in tree.blobs.items():
            yield path if path.endswith(_NO_SAY) and not path.endswith(_HAS_A_SAY) else path + blob
        yield from sorted(path + tree.blobs[path] for path in (*tree.links, *tree.submodules))
