"""Follows a script's source maps to today's sources."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from truegreen.features.coverage.javascript.links import Links
from truegreen.features.coverage.javascript.pairing import pair
from truegreen.features.coverage.javascript.sources import Sources, choose, local_path, loose_path
from truegreen.features.coverage.javascript.texts import Text, decoded, normal
from truegreen.syntax.executable import code_range, comment_starts
from truegreen.syntax.sourcemaps import (
    COMMENT,
    VITEST_WRAPPER,
    Original,
    SourceMap,
    chain,
    data_of,
    read_map,
)

# jest's, and Node's own.
_NODE_WRAPPER = re.compile(
    r'\((?:\{"Object\.<anonymous>":)?function ?\((?:exports|module)[\w, ]*\) ?\{ ?'
)
_WORD = re.compile(r"[\w$]+|\S")
_INSIDE_WORD = re.compile(r"(?<=\w)\w")
# What may follow a script's last comment: the end of a wrapper, and a runner's own comments.
_CLOSING = re.compile(r"(?:\n//[^`'\"\n]*|[\s*/});])*+")
_LONGEST_CHAIN = 8
_SAMPLE = 400

# A source's path, and its index in the map, which may list it more than once.
_Copy = tuple[str, int]
_Entry = tuple[int, int, _Copy, int, int]


@dataclass
class Mapped:
    # For each source that a map leads to, offsets in the script and in that source.
    places: list[tuple[str, list[tuple[int, int]]]] = field(default_factory=list)
    # Sources that a map quotes otherwise than they are today.
    stale: list[str] = field(default_factory=list)
    # Sources that a map names without quoting them.
    unquoted: list[str] = field(default_factory=list)
    # Why a map could not be used.
    fault: str = ""
    # Whether a map leads to any file of the tree, which may be a test, or a source that has only types.
    is_known: bool = False

    def links(self, script: Text, sources: Sources) -> dict[str, Links]:
        links: dict[str, Links] = defaultdict(Links)
        for path, places in self.places:
            if not script.flow.errors:
                links[path].extend(pair(script, sources.texts[path], places))
        return {path: found for path, found in links.items() if found.nodes}


@dataclass(frozen=True)
class Place:
    """Where a script or a map lies. `path` starts at the tree's root if `is_exact`, and otherwise may do so."""

    path: str
    is_exact: bool

    @classmethod
    def of(cls, url: str, root: str) -> "Place":
        if (path := local_path(url, root)) is not None:
            return cls(path, True)
        return cls(
            "" if url.startswith(("blob:", "data:")) else loose_path(re.split("[?#]", url)[0]),
            False,
        )

    def follow(self, url: str, root: str) -> "Place":
        if (path := local_path(url, root)) is not None and (
            url.startswith("file:") or not path.startswith("../")
        ):
            return Place(path, True)
        if url.startswith("/") or re.match(r"[\w+.-]+:", url):
            return Place(loose_path(url), False)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), url))
        return Place(path if self.is_exact else loose_path(path), self.is_exact)


class Maps:
    def __init__(self, sources: Sources, root: str, read: Callable[[str], bytes | None]) -> None:
        """`read` gives the file at a path from the root."""
        self._sources, self._root, self._read = sources, root, read

    def follow(self, script: Text, place: Place, given: bytes | None = None) -> Mapped:
        """`given` is the script's map, if it was captured. Scripts that were joined may each have kept their own."""
        mapped, start = Mapped(), 0
        comments = [] if given else _comments(script.text)
        for comment in [*comments] if comments else (None,):
            end = (
                script.offset(comment.end()) if comment and len(comments) > 1 else len(script.units)
            )
            try:
                if comment:
                    self._use(script, range(start, end), *self._load(comment[1], place), mapped)
                elif given:
                    named = _comments(script.text)[-1:]
                    is_beside = named and not named[0][1].startswith("data:")
                    there = place.follow(unquote(named[0][1]), self._root) if is_beside else place
                    self._use(script, range(end), read_map(given), there, mapped)
            except ValueError as error:
                mapped.fault = str(error)
            start = end
        return mapped

    def _load(self, url: str, place: Place) -> tuple[SourceMap, Place]:
        if (data := data_of(url)) is None:
            place = place.follow(unquote(url.partition("?")[0]), self._root)
            if (data := self._read(place.path)) is None:
                raise ValueError(f"{place.path} was not found")
        return read_map(data), place

    def _resolved(
        self, found: SourceMap, place: Place, depth: int
    ) -> tuple[SourceMap, list[Place | None]]:
        """The map, led on through those of its originals that were compiled too, and where each original lies."""
        places = [self._place_of(original, place) for original in found.originals]
        inner = {}
        for index, (original, there) in enumerate(zip(found.originals, list(places), strict=True)):
            if not there or there.path in self._sources.texts or depth == _LONGEST_CHAIN:
                continue
            text = (
                original.text
                if original.text is not None
                else decoded(self._read(there.path) or b"")
            )
            if "node_modules/" not in there.path and (comments := _comments(text)):
                try:
                    inner[index], more = self._resolved(
                        *self._load(comments[-1][1], there), depth + 1
                    )
                except ValueError:
                    continue  # It stays an original, and is no source.
                places += more
                places[index] = None
        return chain(found, inner) if inner else found, places

    def _place_of(self, original: Original, place: Place) -> Place | None:
        if original.url is None:
            return None
        there = place.follow(original.url, self._root)
        return (
            there
            if there.path in self._sources.texts
            else place.follow(unquote(original.url), self._root)
        )

    def _use(
        self, script: Text, part: range, found: SourceMap, place: Place, mapped: Mapped
    ) -> None:
        found, places = self._resolved(found, place, 0)
        paths = {}
        for index, (original, there) in enumerate(zip(found.originals, places, strict=True)):
            if there and (path := self._source_for(original, there, place, mapped)):
                paths[index] = path
        entries = [
            (e[0], e[1], (paths[e[2]], e[2]), e[3], e[4]) for e in found.entries if e[2] in paths
        ]
        mapped.is_known |= bool(paths)
        if not entries:
            return
        sample = entries[:: len(entries) // _SAMPLE + 1]
        origin = max(
            _origins(script, part), key=lambda start: self._agreement(script, start, sample)
        )
        by_copy = defaultdict(list)
        for copy, offset, source_offset in self._offsets(script, origin, entries):
            if offset in part:
                by_copy[copy].append((offset, source_offset))
        for (path, _), offsets in by_copy.items():
            if _fits(script, self._sources.texts[path], offsets):
                mapped.places.append((path, offsets))
            else:
                mapped.fault = (
                    f"it does not fit {path}, as if a plugin had moved code and given no map"
                )

    def _source_for(
        self, original: Original, there: Place, place: Place, mapped: Mapped
    ) -> str | None:
        sources = self._sources
        if source := sources.texts.get(there.path):
            if original.text is None:
                mapped.unquoted.append(there.path)
            elif normal(original.text) == normal(source.text):
                return there.path
            elif "node_modules/" not in place.path:
                mapped.stale.append(there.path)
            return None
        if there.is_exact and there.path in sources.tree.blobs:
            mapped.is_known = True
            return None
        return choose(sources.with_content(original.text), there.path) if original.text else None

    def _offsets(
        self, script: Text, origin: int, entries: list[_Entry]
    ) -> Iterator[tuple[_Copy, int, int]]:
        """Entries that point past the end of a line or a text are left out."""
        starts = [
            origin,
            *script.lines.starts[script.lines.place(origin)[0] + 1 :],
            len(script.units),
        ]
        for line, column, copy, row, place in entries:
            source = self._sources.texts[copy[0]]
            if line + 1 < len(starts) and row < len(rows := source.lines.starts):
                offset, source_offset = starts[line] + column, rows[row] + place
                if offset < starts[line + 1] and source_offset < len(source.units):
                    yield copy, offset, source_offset

    def _agreement(self, script: Text, origin: int, entries: list[_Entry]) -> int:
        agreed = 0
        for (path, _), offset, source_offset in self._offsets(script, origin, entries):
            word = _WORD.match(self._sources.texts[path].units, source_offset)
            agreed += word is not None and script.units.startswith(word[0], offset)
        return agreed


def _fits(script: Text, source: Text, places: list[tuple[int, int]]) -> bool:
    """A map that is out of step says of many a word that it comes from the middle of another."""
    starts = [origin for offset, origin in places if not _INSIDE_WORD.match(script.units, offset)]
    return (
        sum(bool(_INSIDE_WORD.match(source.units, origin)) for origin in starts)
        <= len(starts) // 20 + 1
    )


def _comments(text: str) -> list[re.Match[str]]:
    """The comments that name maps. One that is not at the very end may be inside a string."""
    found = list(COMMENT.finditer(text)) if "sourceMappingURL=" in text else []
    if not found or (len(found) == 1 and _CLOSING.fullmatch(text, found[0].end())):
        return found
    real = comment_starts(text)
    return [
        comment
        for comment in found
        if len(text[: comment.start()].encode(errors="replace")) in real
    ]


def _origins(script: Text, part: range) -> list[int]:
    """Where the map's first line may begin: a runner's wrapper, or a userscript's header, may have been put before."""
    wrapper = VITEST_WRAPPER.match(script.units, part.start) or _NODE_WRAPPER.match(
        script.units, part.start
    )
    start = wrapper.end() if wrapper else part.start
    code = start + code_range(script.units[start : part.stop])[0]
    return [start, *(line for line in script.lines.starts if start < line <= code), part.start]
