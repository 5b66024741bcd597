"""The surfaces of TypeScript files by blob id. Importing this module loads a parser."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

from truegreen.git.tree import Tree
from truegreen.ledger.fingerprints import Version
from truegreen.model.paths import basename
from truegreen.model.verdict import Refusal
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.syntax.javascript.surface import Surface, surface_of
from truegreen.syntax.version import syntax_version


class Surfaces:
    """The surfaces of any version of any TypeScript file. `tree` is any tree of the repository."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._stored: BlobCache[Surface | None] = BlobCache(
            cache, "surface", syntax_version(), cast("Any", Surface | None)
        )

    def of(self, versions: Iterable[Version]) -> dict[Version, Surface | None]:
        """None stands for a file that cannot be parsed, or that git no longer has."""
        keys = {(path, blob): f"{basename(path)}:{blob}" for path, blob in versions}
        version_of = {key: version for version, key in keys.items()}
        found = self._stored.fetch_many(version_of, partial(self._parse, version_of))
        return {version: found.get(key) for version, key in keys.items()}

    def _parse(
        self, version_of: Mapping[str, Version], keys: list[str]
    ) -> Iterator[tuple[str, Surface | None]]:
        versions = [version_of[key] for key in keys]
        contents = self._tree.read_blobs(blob for _, blob in versions)
        with suppress(Refusal):
            for key, (path, _), (_, content) in zip(keys, versions, contents, strict=True):
                yield key, surface_of(path, content)
