"""Caches what is worked out from a manifest or a lockfile, so that a warm build doesn't read it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import msgspec

from truegreen import __version__
from truegreen.graph.files import Files
from truegreen.model.paths import basename
from truegreen.state.cache import Cache
from truegreen.syntax.facts import FORMAT

T = TypeVar("T")


def digests(
    files: Files,
    cache: Cache,
    paths: Iterable[str],
    kind: type[T],
    digest: Callable[[str, bytes], T],
) -> list[T]:
    """Apply `digest` to the name and content of each path that is a file."""
    blobs = {path: files.blobs[found[-1]] for path in paths if (found := files.file(path))}
    keys = {
        path: f"digest:{__version__}:{FORMAT}:{basename(path)!a}:{blob}"
        for path, blob in blobs.items()
    }
    stored, known = cache.get_many(keys.values()), {}
    for path, key in keys.items():
        with suppress(KeyError, msgspec.DecodeError, UnicodeDecodeError):
            known[path] = msgspec.msgpack.decode(stored[key], type=kind)
    unread = files.read(path for path in keys if path not in known)
    fresh = {path: digest(basename(path), content) for path, content in unread}
    cache.put_many({keys[path]: msgspec.msgpack.encode(value) for path, value in fresh.items()})
    return [*known.values(), *fresh.values()]
