"""A text of code, with the views of it that measuring needs."""

from collections.abc import Sequence
from functools import cached_property

from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.executable import code_range
from truegreen.syntax.flow.cached import cached_flows
from truegreen.syntax.flow.facts import Flow
from truegreen.syntax.units import Lines, in_units

_BOM = "\ufeff"


def decoded(data: bytes | None) -> str:
    """A file's text as V8 reads it. A file that is missing is empty."""
    return (data or b"").decode(errors="replace")


def normalised(text: str) -> str:
    """The text without what an editor or a checkout may change. No line or column moves."""
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def distinctive_lines(text: str) -> set[str]:
    """The lines that two texts would hardly share by chance."""
    return {line for line in map(str.strip, text.splitlines()) if len(line) > 10}


class Text:
    """A script or a source. Offsets are in UTF-16 units, from after any byte order mark."""

    def __init__(self, text: str, cache: Cache, dialect: Dialect = Dialect.JAVASCRIPT) -> None:
        self.text = text.removeprefix(_BOM)
        self.bom_length = len(text) - len(self.text)
        self.dialect = dialect
        self._cache = cache

    @cached_property
    def units(self) -> str:
        """The text with one character for each unit, so that an offset is an index."""
        return in_units(self.text)

    @cached_property
    def lines(self) -> Lines:
        """Where each line starts."""
        return Lines(self.units)

    @cached_property
    def code(self) -> str:
        """The text without the comments that open and close it."""
        start, end = code_range(self.text)
        return self.text[start:end]

    @cached_property
    def code_start(self) -> int:
        """The offset at which `code` begins."""
        return code_range(self.units)[0]

    @cached_property
    def flow(self) -> Flow:
        """How control moves through it. `load_flows` is quicker for many texts."""
        [flow] = cached_flows([(self.text, self.dialect)], self._cache)
        return flow

    def offset(self, index: int) -> int:
        """The offset of the character that has this index in `text`."""
        if self.text.isascii():
            return index
        return len(in_units(self.text[:index]))

    def line_at(self, offset: int) -> int:
        """The number of the line that holds an offset, from 1."""
        return self.lines.place(offset)[0] + 1

    def first_error_line(self) -> int:
        """Where a text that cannot be parsed first goes wrong."""
        return self.line_at(min(self.flow.errors))


def load_flows(texts: Sequence[Text], cache: Cache) -> None:
    """Give many texts their flows, with one look in the cache."""
    flows = cached_flows([(text.text, text.dialect) for text in texts], cache)
    for text, flow in zip(texts, flows, strict=True):
        text.flow = flow
