"""Outlines, programs and texts without comments, cached by content."""

from collections.abc import Iterable

from truegreen.graph.code import on_demand
from truegreen.graph.code.files import SourceFiles
from truegreen.state.blob_cache import BlobCache, content_id
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.outline.facts import Outline
from truegreen.syntax.terms.term import Program
from truegreen.syntax.version import syntax_version


class Outlines:
    """The outline of each module of a tree, by its path."""

    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._stored = BlobCache(files.cache, "outline", syntax_version(), Outline)
        self._by_path: dict[str, Outline] = {}

    def __getitem__(self, path: str) -> Outline:
        if path not in self._by_path:
            self.load([path])
        return self._by_path[path]

    def load(self, paths: Iterable[str]) -> None:
        """Get many outlines at once, which is much faster. Paths that have none are passed over."""
        blobs = self._files.tree.blobs
        keys = {}
        for path in paths:
            if path not in self._by_path and path in blobs and self._files.has_outline(path):
                keys[path] = f"{dialect_of(path)}:{blobs[path]}"
        outlines = self._stored.get_many(keys.values())
        if missing := {key: path for path, key in keys.items() if key not in outlines}:
            encoded = self._parse(list(missing.values()))
            outlines |= self._stored.put_encoded(dict(zip(missing, encoded, strict=True)))
        for path, key in keys.items():
            self._by_path[path] = outlines[key]

    def _parse(self, paths: list[str]) -> list[bytes]:
        contents = (content for _, content in self._files.tree.read_files(paths))
        jobs = zip(contents, filter(None, map(dialect_of, paths)), strict=True)
        # The graph's worker processes may be running already.
        workers = self._files.imports.linker.builder.facts.workers
        return workers.map(on_demand.read_encoded_outline, jobs)


def program_of(content: bytes, dialect: Dialect, cache: Cache) -> Program:
    """A file as terms."""
    stored = BlobCache(cache, "program", syntax_version(), Program)
    return stored.fetch(_key(content, dialect), lambda: on_demand.read_program(content, dialect))


def text_without_comments(content: bytes, dialect: Dialect, cache: Cache) -> str:
    """A file's text with its comments blanked."""
    stored = BlobCache(cache, "uncommented", syntax_version(), str)
    key = _key(content, dialect)
    return stored.fetch(key, lambda: on_demand.without_comments(content, dialect))


def _key(content: bytes, dialect: Dialect) -> str:
    return f"{dialect}:{content_id(content)}"
