"""Flows and marks by content. The parser is loaded only here, and only for what is not cached."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from truegreen.state.blob_cache import BlobCache, content_id
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.facts import Flow
from truegreen.syntax.flow.marked import MarkedScript
from truegreen.syntax.version import syntax_version

T = TypeVar("T")


def cached_flows(files: Sequence[tuple[str, Dialect]], cache: Cache) -> list[Flow]:
    """The flow of each text in its dialect, with one look in the cache. Equal texts share one."""

    def read(text: str, dialect: Dialect) -> Flow:
        from truegreen.syntax.flow.read import read_flow

        return read_flow(text, dialect)

    return _fetch(files, BlobCache(cache, "flow", syntax_version(), Flow), read)


def cached_marks(files: Sequence[tuple[str, Dialect]], cache: Cache) -> list[MarkedScript]:
    """Each text with its marks, likewise."""

    def read(text: str, dialect: Dialect) -> MarkedScript:
        from truegreen.syntax.flow.marking import mark

        return mark(text, dialect)

    return _fetch(files, BlobCache(cache, "marks", syntax_version(), MarkedScript), read)


def _fetch(
    files: Sequence[tuple[str, Dialect]], store: BlobCache[T], read: Callable[[str, Dialect], T]
) -> list[T]:
    keys = [f"{dialect} {content_id(text.encode(errors='replace'))}" for text, dialect in files]
    by_key = dict(zip(keys, files, strict=True))

    def read_all(missing: list[str]) -> Iterator[tuple[str, T]]:
        for key in missing:
            yield key, read(*by_key[key])

    found = store.fetch_many(keys, read_all)
    return [found[key] for key in keys]
