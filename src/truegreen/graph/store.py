"""Facts for a tree's files: from the cache where possible, else parsed and then cached."""

import os
from collections.abc import Iterable
from contextlib import suppress
from threading import Lock

import msgspec

from truegreen import __version__
from truegreen.snapshot.tree import Tree
from truegreen.state.cache import Cache
from truegreen.syntax.facts import FORMAT, Facts
from truegreen.syntax.languages import Language, language_of

# Each cold batch starts git. A long chain of imports would make a batch for each link, so after
# this many the rest of the tree is parsed at once.
_MOST_COLD_BATCHES = 40
_MOST_THREADS = 6
_DECODER = msgspec.msgpack.Decoder(Facts)


class _Source(msgspec.Struct, frozen=True, gc=False):
    """All that a file's facts depend on."""

    blob: str
    language: Language
    is_package: bool

    @property
    def key(self) -> str:
        return f"facts:{__version__}:{FORMAT}:{self.language}:{self.is_package:d}:{self.blob}"


class FactStore:
    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._cache = cache
        self._facts: dict[str, Facts] = {}
        self._cold_batches = 0

    def __getitem__(self, path: str) -> Facts:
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
            missing = self._from_cache(self._tree.blobs)
        encoded = {}
        for source, facts in self._parse(list(missing)):
            self._facts.update(dict.fromkeys(missing[source], facts))
            encoded[source.key] = msgspec.msgpack.encode(facts)
        self._cache.put_many(encoded)

    def _from_cache(self, paths: Iterable[str]) -> dict[_Source, list[str]]:
        """Return what is still missing. A damaged entry is a missing one."""
        wanted: dict[_Source, list[str]] = {}
        tree = self._tree
        for path in paths:
            is_new = path in tree.blobs and path not in self._facts
            if is_new and (language := language_of(path)) and not self._is_special(path):
                source = _Source(tree.blobs[path], language, path.endswith("__init__.py"))
                wanted.setdefault(source, []).append(path)
        sources = {source.key: source for source in wanted}
        for key, value in (self._cache.get_many(sources) if sources else {}).items():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                facts = _DECODER.decode(value)
                self._facts.update(dict.fromkeys(wanted.pop(sources[key]), facts))
        return wanted

    def _is_special(self, path: str) -> bool:
        return path in self._tree.links or path in self._tree.submodules

    def _parse(self, sources: list[_Source]) -> list[tuple[_Source, Facts]]:
        """Parse on threads, since tree-sitter releases the GIL. Each holds one blob at a time."""
        from concurrent.futures import ThreadPoolExecutor

        from truegreen.syntax.extract import extract_facts

        blobs = zip(sources, self._tree.read_blobs(source.blob for source in sources), strict=True)
        lock = Lock()

        def parse_next(_: object) -> tuple[_Source, Facts]:
            with lock:
                source, (_, content) = next(blobs)
            return source, extract_facts(content, source.language, is_package=source.is_package)

        with ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, _MOST_THREADS)) as pool:
            return list(pool.map(parse_next, sources))
