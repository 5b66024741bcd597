"""Answers where pieces of compiled code came from, by one source map.

An *offset* is a place in the compiled script, and its *origin* is the place in the source that the
map gives for it. A *word* is a mapped token that is not punctuation. Compilers map punctuation to
whatever is near, so it says little.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from truegreen.features.coverage.javascript.texts import Text
from truegreen.syntax.flow.facts import Site

# An offset and its origin. It is a plain tuple for speed.
Point = tuple[int, int]

WORD_START = re.compile(r"[^\s(){}\[\];,:.?=<>&|+*/%^-]")
_TOKEN = re.compile(r"[\w$]+|.")
# What a compiler may put before a piece of code, or leave out.
_PADDING = re.compile(r"(?:[\s(]|0,)*")


def past_padding(text: Text, offset: int) -> int:
    """The offset of the code proper, after any white space, `(` and `0,`."""
    padding = _PADDING.match(text.units, offset)
    assert padding
    return padding.end()


class Alignment:
    """The points of one copy of a source in a script, in the script's order."""

    def __init__(self, script: Text, source: Text, points: Sequence[Point]) -> None:
        self._script = script
        self._source = source
        self._offsets = [offset for offset, _ in points]
        self._origins = [origin for _, origin in points]
        words = [point for point in points if WORD_START.match(script.units, point[0])]
        self._word_offsets = [offset for offset, _ in words]
        self._word_origins = [past_padding(source, origin) for _, origin in words]
        self._owners = self._find_owners()

    def _find_owners(self) -> list[int]:
        """For each word, the offset of the one that its origin really belongs to.

        Words in a row may share an origin. Babel gives the code that it makes up the origin of the
        word after that, and a map that was laid over a coarser one gives a word the origin of the
        one before.
        """
        owners: list[int] = []
        words = zip(self._word_origins, self._word_offsets, strict=True)
        for origin, run in groupby(words, key=itemgetter(0)):
            offsets = [offset for _, offset in run]
            if len(offsets) == 1:
                owners += offsets
            else:
                owners += [self._owner(origin, offsets)] * len(offsets)
        return owners

    def _owner(self, origin: int, offsets: list[int]) -> int:
        """The last of these words that is spelled as the source's is, or else the last of all."""
        if token := _TOKEN.match(self._source.units, origin):
            for offset in reversed(offsets):
                if self._script.units.startswith(token[0], offset):
                    return offset
        return offsets[-1]

    def overlaps(self, site: Site) -> bool:
        """Whether any of this code lies within the stretch of the script that the copy takes."""
        return site.start <= self._offsets[-1] and self._offsets[0] < site.end

    def origins_through(self, first: int, last: int) -> list[int]:
        """The origins of all points from one offset to another, with both included."""
        return self._origins[bisect_left(self._offsets, first) : bisect_right(self._offsets, last)]

    def word_origins(self, start: int, end: int) -> list[int]:
        """The origins of all words in a range of the script."""
        first = bisect_left(self._word_offsets, start)
        return self._word_origins[first : bisect_left(self._word_offsets, end)]

    def first_word_origin(self, start: int, end: int) -> int | None:
        """The origin of a range's first word, unless it belongs to a word beyond the range."""
        index = bisect_left(self._word_offsets, start)
        if index == len(self._word_offsets):
            return None
        if self._word_offsets[index] >= end or self._owners[index] >= end:
            return None
        return self._word_origins[index]

    def last_word_origin(self, start: int, end: int) -> int | None:
        """The origin of a range's last word, unless it belongs to a word beyond the range."""
        index = bisect_left(self._word_offsets, end) - 1
        if index < 0:
            return None
        if self._word_offsets[index] < start or self._owners[index] >= end:
            return None
        return self._word_origins[index]

    def is_made_up(self, start: int, end: int) -> bool:
        """Whether the first word of a range has borrowed its origin from code further on."""
        index = bisect_left(self._word_offsets, start)
        if index == len(self._word_offsets):
            return False
        offset = self._word_offsets[index]
        owner = self._owners[index]
        if offset >= end:
            return False
        return owner >= end or "\n" in self._script.units[offset:owner]

    def start_origins(self, start: int) -> list[int]:
        """Each place that the code which starts at this offset is said to come from."""
        code = past_padding(self._script, start)
        first = bisect_left(self._offsets, start)
        if first > 0 and self._maps_indent(first - 1, start, code):
            first -= 1
        return self._origins[first : bisect_right(self._offsets, code)]

    def _maps_indent(self, index: int, start: int, code: int) -> bool:
        """Whether the point before a statement speaks for that statement.

        esbuild maps the white space before a statement, where TypeScript maps the end of the one
        before.
        """
        if self._script.units[self._offsets[index] : start].strip(" \t"):
            return False
        origin = past_padding(self._source, self._origins[index])
        return self._source.units[origin : origin + 1] == self._script.units[code : code + 1]

    def lead(self, site: Site) -> int | None:
        """Where some code begins in the source: by its first word, or by its start without one."""
        origin = self.first_word_origin(site.start, site.end)
        if origin is not None:
            return origin
        if site.start >= site.end or self.is_made_up(site.start, site.end):
            return None
        if origins := self.start_origins(site.start):
            return past_padding(self._source, origins[-1])
        return None

    def comes_from(self, compiled: Site, original: Site) -> bool:
        """Whether all of a piece of the script has its origin within a piece of the source."""
        if origins := self.word_origins(compiled.start, compiled.end):
            return original.start <= min(origins) and max(origins) < original.end
        if lead := self.lead(compiled):
            return original.contains(lead)
        return False
