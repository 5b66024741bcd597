"""What is parsed from a tree's files, cached by blob id, so that a warm build reads none."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

import msgspec

from truegreen.git.tree import Tree
from truegreen.graph.files import Files
from truegreen.model.paths import basename
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.workers import Workers
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.facts import Facts
from truegreen.syntax.languages import language_for
from truegreen.syntax.version import syntax_version

T = TypeVar("T")

# Each cold batch starts git. A long chain of imports would make a batch for each link, so after
# this many the rest of the tree is parsed at once.
_MOST_COLD_BATCHES = 40


class _Source(msgspec.Struct, frozen=True, gc=False):
    """All that a file's facts depend on."""

    blob: str
    dialect: Dialect
    is_package: bool

    @property
    def key(self) -> str:
        return f"{self.dialect}:{self.is_package:d}:{self.blob}"


class FactStore:
    """What each module of a tree says about other files. If all is cached, no parser is loaded."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self.workers = Workers()
        self._tree = tree
        self._cache = cache
        self._facts: dict[str, Facts] = {}
        self._cold_batches = 0

    def __getitem__(self, path: str) -> Facts:
        if path not in self._facts:
            self.load([path])
        return self._facts[path]

    def load(self, paths: Iterable[str]) -> None:
        """Get the facts of those paths that are modules, which is much faster than one by one."""
        missing = self._load_cached(paths)
        if not missing:
            return
        self._cold_batches += 1
        if self._cold_batches == _MOST_COLD_BATCHES:
            missing |= self._load_cached(self._tree.blobs)
        self._parse(missing)

    @cached_property
    def _stored(self) -> BlobCache[Facts]:
        return BlobCache(self._cache, "facts", syntax_version(), Facts)

    def _load_cached(self, paths: Iterable[str]) -> dict[_Source, list[str]]:
        """Return the sources that the cache lacks, each with the paths that hold it."""
        wanted: dict[_Source, list[str]] = {}
        for path in paths:
            if path in self._facts:
                continue
            if source := self._source_at(path):
                wanted.setdefault(source, []).append(path)
        if not wanted:
            return {}

        by_key = {source.key: source for source in wanted}
        for key, facts in self._stored.get_many(by_key).items():
            self._facts.update(dict.fromkeys(wanted.pop(by_key[key]), facts))
        return wanted

    def _source_at(self, path: str) -> _Source | None:
        tree = self._tree
        if path not in tree.blobs or path in tree.links or path in tree.submodules:
            return None
        if dialect := dialect_of(path):
            return _Source(tree.blobs[path], dialect, is_package=path.endswith("__init__.py"))
        return None

    def _parse(self, missing: dict[_Source, list[str]]) -> None:
        blobs = self._tree.read_blobs(source.blob for source in missing)
        contents = (content for _, content in blobs)
        answers = self.workers.map(_encoded_facts, zip(contents, missing, strict=True))
        keys = [source.key for source in missing]
        parsed = self._stored.put_encoded(dict(zip(keys, answers, strict=True)))
        for key, paths in zip(keys, missing.values(), strict=True):
            self._facts.update(dict.fromkeys(paths, parsed[key]))


def _encoded_facts(content: bytes, source: _Source) -> bytes:
    facts = language_for(source.dialect).facts(content, is_package=source.is_package)
    return msgspec.msgpack.encode(facts)


def read_manifests(
    files: Files,
    cache: Cache,
    paths: Iterable[str],
    kind: type[T],
    read: Callable[[str, bytes], T],
    version: str,
) -> list[T]:
    """What `read` makes of each of the manifests or lockfiles that the tree has.

    It is given the file's name and content. `version` is the `code_digest` of its code.
    """
    by_key = {}
    for path in paths:
        if found := files.file(path):
            by_key[f"{basename(path)!a}:{files.blobs[found[-1]]}"] = path
    if not by_key:
        return []

    def read_missing(keys: list[str]) -> Iterable[tuple[str, T]]:
        contents = files.read(by_key[key] for key in keys)
        for key, (path, content) in zip(keys, contents, strict=True):
            yield key, read(basename(path), content)

    stored = BlobCache(cache, "manifest", version, kind)
    return list(stored.fetch_many(by_key, read_missing).values())
