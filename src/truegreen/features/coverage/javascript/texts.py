"""Texts of code, and their flows, which are worked out once for each content."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import msgspec

from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.executable import code_range
from truegreen.syntax.flow.facts import Flow
from truegreen.syntax.units import Lines, in_units

BOM = "\ufeff"
# Raise it whenever the walk comes to give another flow for some text.
_FORMAT = 8
_FLOW = msgspec.msgpack.Decoder(Flow)


def decoded(data: bytes) -> str:
    return data.decode(errors="replace")


def normal(text: str) -> str:
    """Without what an editor or a checkout may change, none of which moves a line or a column."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


class Text:
    """Its offsets are in UTF-16 units, from after any byte order mark."""

    def __init__(self, text: str, cache: Cache, language: Dialect = Dialect.JAVASCRIPT) -> None:
        self.text = text.removeprefix(BOM)
        self.has_bom = len(self.text) < len(text)
        self.language = language
        self._cache = cache

    @cached_property
    def units(self) -> str:
        return in_units(self.text)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.units)

    @cached_property
    def code(self) -> str:
        return self.text[slice(*code_range(self.text))]

    @cached_property
    def code_start(self) -> int:
        return code_range(self.units)[0]

    @cached_property
    def flow(self) -> Flow:
        return flows([self], self._cache)[0]

    def offset(self, index: int) -> int:
        """Where a character of `text` is, in units."""
        return index if self.text.isascii() else len(in_units(self.text[:index]))


def flows(texts: Sequence[Text], cache: Cache) -> list[Flow]:
    """Give many texts their flows, with one look in the cache."""
    digests = (hashlib.sha256(text.text.encode(errors="replace")).hexdigest() for text in texts)
    keys = [
        f"flow {_FORMAT} {text.language} {digest}"
        for text, digest in zip(texts, digests, strict=True)
    ]
    stored, fresh = cache.get_many(keys), {}
    for key, text in zip(keys, texts, strict=True):
        with suppress(KeyError, msgspec.DecodeError):
            text.flow = _FLOW.decode(stored[key])
            continue
        from truegreen.syntax.flow.read import read_flow

        text.flow = read_flow(text.text, text.language)
        fresh[key] = msgspec.msgpack.encode(text.flow)
    if fresh:
        cache.put_many(fresh)
    return [text.flow for text in texts]
