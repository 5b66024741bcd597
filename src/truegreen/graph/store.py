"""Facts for a tree's files: from the cache where possible, else parsed and then cached."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec

from truegreen import __version__
from truegreen.git.tree import Tree
from truegreen.graph.workers import Workers
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.facts import FORMAT, Facts
from truegreen.syntax.languages import language_for

T = TypeVar("T")

# Each cold batch starts git. A long chain of imports would make a batch for each link, so after
# this many the rest of the tree is parsed at once.
_MOST_COLD_BATCHES = 40


class Source(msgspec.Struct, frozen=True, gc=False):
    """All that a file's facts depend on."""

    blob: str
    dialect: Dialect
    is_package: bool


class BlobStore(Generic[T]):
    """What `read` makes of each module. It returns a `kind` as MessagePack, and `name` versions its answers."""

    def __init__(
        self,
        tree: Tree,
        cache: Cache,
        workers: Workers,
        name: str,
        kind: type[T],
        read: Callable[[bytes, Source], bytes],
    ) -> None:
        self._tree = tree
        self._cache = cache
        self.workers = workers
        self._prefix = f"{name}:{__version__}:{FORMAT}"
        self._decoder = msgspec.msgpack.Decoder(kind)
        self._read = read
        self._facts: dict[str, T] = {}
        self._cold_batches = 0

    def __getitem__(self, path: str) -> T:
        """The facts of a module. Loading many first is much faster than asking for each."""
        if path not in self._facts:
            self.load([path])
        return self._facts[path]

    def load(self, paths: Iterable[str]) -> None:
        """Get the facts of those paths that are modules. If all are cached, no parser is imported."""
        missing = self._from_cache(paths)
        if not missing:
            return
        self._cold_batches += 1
        if self._cold_batches == _MOST_COLD_BATCHES:
            missing |= self._from_cache(self._worth_reading_ahead())
        contents = (
            content for _, content in self._tree.read_blobs(source.blob for source in missing)
        )
        answers = self.workers.map(self._read, zip(contents, missing, strict=True))
        for found, encoded in zip(missing.values(), answers, strict=True):
            self._facts.update(dict.fromkeys(found, self._decoder.decode(encoded)))
        self._cache.put_many(dict(zip(map(self._key, missing), answers, strict=True)))

    def _worth_reading_ahead(self) -> Iterable[str]:
        return ()

    def _key(self, source: Source) -> str:
        return f"{self._prefix}:{source.dialect}:{source.is_package:d}:{source.blob}"

    def _from_cache(self, paths: Iterable[str]) -> dict[Source, list[str]]:
        """Return what is still missing. A damaged entry is a missing one."""
        wanted: dict[Source, list[str]] = {}
        tree = self._tree
        for path in paths:
            is_new = path in tree.blobs and path not in self._facts
            if is_new and (language := dialect_of(path)) and not self._is_special(path):
                source = Source(tree.blobs[path], language, path.endswith("__init__.py"))
                wanted.setdefault(source, []).append(path)
        sources = {self._key(source): source for source in wanted}
        for key, value in (self._cache.get_many(sources) if sources else {}).items():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                facts = self._decoder.decode(value)
                self._facts.update(dict.fromkeys(wanted.pop(sources[key]), facts))
        return wanted

    def _is_special(self, path: str) -> bool:
        return path in self._tree.links or path in self._tree.submodules


class FactStore(BlobStore[Facts]):
    """What each module says about other files."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        super().__init__(tree, cache, Workers(), "facts", Facts, _read_facts)

    def _worth_reading_ahead(self) -> Iterable[str]:
        return self._tree.blobs


def _read_facts(content: bytes, source: Source) -> bytes:

    return msgspec.msgpack.encode(
        language_for(source.dialect).facts(content, is_package=source.is_package)
    )
