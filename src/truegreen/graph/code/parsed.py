"""Outlines, programs and bare texts, cached by content. A parser is imported only for what is not cached."""

from contextlib import suppress
from hashlib import sha256

import msgspec

from truegreen import __version__
from truegreen.git.tree import Tree
from truegreen.graph.store import BlobStore, Source
from truegreen.graph.workers import Workers
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.outline.facts import Outline
from truegreen.syntax.terms.term import TERMS_FORMAT, Program


def outline_store(tree: Tree, cache: Cache, workers: Workers) -> BlobStore[Outline]:
    return BlobStore(tree, cache, workers, f"outline:{TERMS_FORMAT}", Outline, _read_outline)


def program_of(content: bytes, language: Dialect, cache: Cache) -> Program:
    key = _key("program", content, language)
    with suppress(KeyError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.msgpack.decode(cache.get_many([key])[key], type=Program)
    from truegreen.syntax.terms.read import read_program

    program = read_program(content, language)
    with suppress(RecursionError):
        cache.put_many({key: msgspec.msgpack.encode(program)})
    return program


def bare_text(content: bytes, language: Dialect, cache: Cache) -> str:
    """The text without its comments."""

    def strip() -> str:
        from truegreen.syntax.terms.read import without_comments

        return without_comments(content, language)

    return cache.remember(_key("bare", content, language), str, strip)


def _key(kind: str, content: bytes, language: Dialect) -> str:
    return f"{kind}:{__version__}:{TERMS_FORMAT}:{language}:{sha256(content).hexdigest()}"


def _read_outline(content: bytes, source: Source) -> bytes:
    from truegreen.syntax.outline.walk import outline_of
    from truegreen.syntax.terms.read import TOO_DEEP, read_program

    try:
        outline = outline_of(read_program(content, source.dialect))
    except RecursionError:
        outline = Outline(problem=TOO_DEEP)
    return msgspec.msgpack.encode(outline)
