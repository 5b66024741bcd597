"""Fingerprints by blob id: from the cache where possible, else parsed and then cached."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial

from truegreen.git.tree import Tree
from truegreen.model.verdict import Refusal
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import extension_of, is_module
from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.languages import language_of
from truegreen.syntax.version import syntax_version

# A path, and the id of a blob that it holds in some tree.
Version = tuple[str, str]


class Fingerprints:
    """The fingerprints of any version of any file. `tree` is any tree of the repository.

    If all that is asked for is cached, no parser is imported.
    """

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._cache = cache
        self._known: dict[Version, Fingerprint | None] = {}

    def get(self, path: str, blob: str) -> Fingerprint | None:
        """One fingerprint. None if the file can only be taken whole, or git no longer has it."""
        if (path, blob) not in self._known:
            self.load([(path, blob)])
        return self._known[path, blob]

    def load(self, versions: Iterable[Version]) -> None:
        """Get many ready at once, which is much faster than asking for each."""
        keys = {}
        for path, blob in set(versions).difference(self._known):
            if is_module(path):
                keys[path, blob] = f"{extension_of(path)}:{blob}"
            else:
                self._known[path, blob] = None
        if not keys:
            return
        version_of = {key: version for version, key in keys.items()}
        found = self._stored.fetch_many(version_of, partial(self._parse, version_of))
        for version, key in keys.items():
            self._known[version] = found.get(key)

    @cached_property
    def _stored(self) -> BlobCache[Fingerprint | None]:
        return BlobCache(self._cache, "fingerprint", syntax_version(), Fingerprint | None)  # type: ignore[arg-type]

    def _parse(
        self, version_of: Mapping[str, Version], keys: list[str]
    ) -> Iterator[tuple[str, Fingerprint | None]]:
        """It stops at the first blob that git cannot read."""
        contents = self._tree.read_blobs(version_of[key][1] for key in keys)
        with suppress(Refusal):
            for key, (_, content) in zip(keys, contents, strict=True):
                path, _ = version_of[key]
                yield key, language_of(path).fingerprint(content)
