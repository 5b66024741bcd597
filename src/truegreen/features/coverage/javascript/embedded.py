"""Finds the artifacts and the sources that stand whole inside a larger script."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from truegreen.features.coverage.javascript.artifacts import Bundle
from truegreen.features.coverage.javascript.links import Host, Links, link_in_order
from truegreen.features.coverage.javascript.locations import choose_twin
from truegreen.features.coverage.javascript.marked_sources import MarkedSource
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.texts import Text, normalised
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.marked import MARK_NAME

# A source with less code could be part of any script by chance, so it is found only in one that has
# its name.
_DISTINCTIVE_LENGTH = 64


class _Candidate(Struct, frozen=True):
    """A file to look for, in one spelling. A plain source is a bundle without links."""

    file: Bundle
    text: Text
    # Set if the file is a source with its marks.
    marked: MarkedSource | None = None

    def is_in(self, script: Text, name: str) -> bool:
        own_text = self.marked.source if self.marked else self.text
        is_distinctive = bool(self.file.links) or len(own_text.code) >= _DISTINCTIVE_LENGTH
        if not is_distinctive and self.file.path != name:
            return False
        return self.text.code in script.text

    def to_sources(self, links: Links) -> Iterator[tuple[str, Links]]:
        """Lead the links from a script to this text on to each source behind it."""
        if self.text is not self.file.text:
            links = links.through(link_in_order(self.text.flow, self.file.text.flow))
        if self.marked:
            links = links.through(self.marked.links)
        if not self.file.links:
            yield self.file.path, links
        for path, onward in self.file.links.items():
            yield path, links.through(onward)


class EmbeddedFinder:
    """Looks for whole files in scripts that were joined, wrapped or put into a page."""

    def __init__(self, sources: Sources, bundles: Sequence[Bundle]) -> None:
        self._sources = sources
        self._bundles = bundles

    def find(self, script: Text, name: str, mapped: Iterable[int]) -> Iterator[tuple[str, Links]]:
        """Each source's path and links, once for each copy in the script with this name.

        Code with an offset in `mapped` has its source already. The longest file has the first claim
        to the rest.
        """
        candidates = self._candidates(script, name)
        if not candidates or script.flow.errors:
            return
        candidates.sort(key=lambda candidate: (-len(candidate.text.code), candidate.file.path))
        host = Host(script.flow)
        mapped_offsets = sorted(mapped)
        claimed: list[range] = []
        for candidate in candidates:
            for copy in _occurrences(script, candidate.text.code):
                if _holds_any(copy, mapped_offsets) or _overlaps_any(copy, claimed):
                    continue
                shift = copy.start - candidate.text.code_start
                if links := host.link_copy(candidate.text.flow, shift):
                    claimed.append(copy)
                    yield from candidate.to_sources(links)

    def _candidates(self, script: Text, name: str) -> list[_Candidate]:
        """The files whose code is in the script, with at most one of those that are the same."""
        by_code: dict[str, dict[str, _Candidate]] = defaultdict(dict)
        lines = {"", *script.text.split("\n")}
        indexes = [self._unmarked]
        if MARK_NAME in script.text:
            indexes.append(self._marked)
        for index in indexes:
            for line in lines & index.keys():
                for candidate in index[line]:
                    if candidate.is_in(script, name):
                        by_code[candidate.text.code][candidate.file.path] = candidate
        chosen = []
        for twins in by_code.values():
            artifacts = [twin for twin in twins.values() if twin.file.links]
            if artifacts:
                chosen.append(artifacts[0])
            elif path := choose_twin(list(twins), name):
                chosen.append(twins[path])
        return chosen

    @cached_property
    def _unmarked(self) -> dict[str, list[_Candidate]]:
        files = list(self._bundles)
        for path, text in self._sources.texts.items():
            if text.dialect is Dialect.JAVASCRIPT:
                files.append(Bundle(path, text, {}))
        return self._by_longest_line((file, None) for file in files)

    @cached_property
    def _marked(self) -> dict[str, list[_Candidate]]:
        files = []
        for path, marked in self._sources.marked.items():
            if marked.text.dialect is Dialect.JAVASCRIPT:
                files.append((Bundle(path, marked.text, {}), marked))
        return self._by_longest_line(files)

    def _by_longest_line(
        self, files: Iterable[tuple[Bundle, MarkedSource | None]]
    ) -> dict[str, list[_Candidate]]:
        """The candidates by their longest inner line, which is "" for one that has none."""
        found = defaultdict(list)
        for file, marked in files:
            for text in self._spellings(file.text):
                inner_lines = text.code.split("\n")[1:-1]
                found[max(inner_lines, key=len, default="")].append(_Candidate(file, text, marked))
        return found

    def _spellings(self, text: Text) -> Iterator[Text]:
        if text.code:
            yield text
        if "\r\n" in text.code:  # An HTML parser turns CRLF into LF.
            yield Text(normalised(text.text), self._sources.cache)


def _occurrences(script: Text, code: str) -> Iterator[range]:
    """The offsets of each copy of some code."""
    start = script.text.find(code)
    while start >= 0:
        end = start + len(code)
        yield range(script.offset(start), script.offset(end))
        start = script.text.find(code, end)


def _holds_any(copy: range, sorted_offsets: Sequence[int]) -> bool:
    return bisect_left(sorted_offsets, copy.start) < bisect_left(sorted_offsets, copy.stop)


def _overlaps_any(copy: range, others: Iterable[range]) -> bool:
    return any(copy.start < other.stop and other.start < copy.stop for other in others)
