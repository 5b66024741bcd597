"""Fingerprints by blob id: from the cache where possible, else parsed and then cached."""

from collections.abc import Iterable
from contextlib import suppress

from truegreen import __version__
from truegreen.git.tree import Tree
from truegreen.ledger.seal import seal, unseal
from truegreen.model.verdict import Refusal
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import extension_of, is_module
from truegreen.syntax.fingerprint import FORMAT, Fingerprint
from truegreen.syntax.languages import language_of

# A path, and the id of a blob that it holds in some tree.
Version = tuple[str, str]


class Fingerprints:
    """`tree` is any tree of the repository. If all that is asked for is cached, no parser is imported."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._cache = cache
        self._known: dict[Version, Fingerprint | None] = {}

    def get(self, path: str, blob: str) -> Fingerprint | None:
        """None if the file can only be taken whole, or git no longer has it."""
        if (path, blob) not in self._known:
            self.load([(path, blob)])
        return self._known[path, blob]

    def load(self, versions: Iterable[Version]) -> None:
        """Loading many first is much faster than asking for each."""
        wanted: dict[str, list[Version]] = {}
        for path, blob in set(versions) - self._known.keys():
            self._known[path, blob] = None
            if is_module(path):
                wanted.setdefault(
                    f"fingerprint:{__version__}:{FORMAT}:{extension_of(path)}:{blob}", []
                ).append((path, blob))
        for key, stored in (self._cache.get_many(wanted) if wanted else {}).items():
            if found := unseal(stored, tuple[Fingerprint | None], key):
                self._known.update(dict.fromkeys(wanted.pop(key), found[0]))
        if wanted:
            self._parse(wanted)

    def _parse(self, wanted: dict[str, list[Version]]) -> None:
        sealed = {}
        contents = self._tree.read_blobs(versions[0][1] for versions in wanted.values())
        with suppress(Refusal):
            for (key, versions), (_, content) in zip(wanted.items(), contents, strict=True):
                fingerprint = language_of(versions[0][0]).fingerprint(content)
                self._known.update(dict.fromkeys(versions, fingerprint))
                sealed[key] = seal((fingerprint,), key)
        self._cache.put_many(sealed)
