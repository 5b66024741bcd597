"""Flows by content. The parser is loaded only here, and only if some flow is not in the cache."""

from collections.abc import Iterator, Sequence

from truegreen.state.blob_cache import BlobCache, content_id
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.facts import Flow
from truegreen.syntax.version import syntax_version


def cached_flows(files: Sequence[tuple[str, Dialect]], cache: Cache) -> list[Flow]:
    """The flow of each text in its dialect, with one look in the cache. Equal texts share one."""
    keys = [f"{dialect} {content_id(text.encode(errors='replace'))}" for text, dialect in files]
    by_key = dict(zip(keys, files, strict=True))

    def read(missing: list[str]) -> Iterator[tuple[str, Flow]]:
        from truegreen.syntax.flow.read import read_flow

        for key in missing:
            text, dialect = by_key[key]
            yield key, read_flow(text, dialect)

    store = BlobCache(cache, "flow", syntax_version(), Flow)
    flows = store.fetch_many(keys, read)
    return [flows[key] for key in keys]
