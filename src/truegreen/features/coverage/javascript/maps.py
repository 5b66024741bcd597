"""Follows a script's source maps to today's sources."""

import re
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import unquote

from msgspec import Struct

from truegreen.features.coverage.javascript.alignment import Point
from truegreen.features.coverage.javascript.links import Links
from truegreen.features.coverage.javascript.locations import Location, choose_twin, is_installed
from truegreen.features.coverage.javascript.marked_sources import MarkedSource
from truegreen.features.coverage.javascript.pairing import pair
from truegreen.features.coverage.javascript.placing import fits, place_entries
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.texts import Text, decoded, normalised
from truegreen.syntax.executable import comment_starts
from truegreen.syntax.sourcemaps import COMMENT, Original, SourceMap, chain, data_of, read_map

# What may follow a script's last comment: the end of a wrapper, and a runner's own comments.
_CLOSING = re.compile(r"(?:\n//[^`'\"\n]*|[\s*/});])*+")
_LONGEST_CHAIN = 8


class MappedSource(Struct, frozen=True):
    """A source that a map leads to. A map may list one more than once."""

    path: str
    points: list[Point]
    # Set if the origins are those of the source with its marks.
    marked: MarkedSource | None

    def links(self, script: Text, sources: Sources) -> Links:
        """What the points show to be the same in the script and the source."""
        if self.marked:
            return self.marked.links_through_map(script, self.points)
        return pair(script, sources.texts[self.path], self.points, script.flow.forks)


class Mapped(Struct):
    """Where the maps of one script lead, and what is wrong with them."""

    sources: list[MappedSource] = []
    # Sources that a map quotes otherwise than they are today.
    stale: list[str] = []
    # Sources that a map names without quoting them.
    unquoted: list[str] = []
    # Sources of which a map seems to quote another version, under a name that is not quite theirs.
    resembled: list[str] = []
    # Why a map could not be used.
    fault: str = ""
    # Whether a map leads to any file of the tree, such as a test or a source that has only types.
    leads_into_tree: bool = False

    def left_out(self, script: str) -> dict[str, str]:
        """For each source that the maps seem to lead to and that gets no links, why."""
        lead = f"the source map of {script}"
        found = dict.fromkeys(self.resembled, f"{lead} quotes another text of it")
        return found | dict.fromkeys(self.unquoted, f"{lead} does not hold its text")

    def links(self, script: Text, sources: Sources) -> dict[str, Links]:
        """The links to each source that has any. A script that cannot be parsed has none."""
        if not self.sources or script.flow.errors:
            return {}
        by_path: dict[str, Links] = defaultdict(Links)
        for source in self.sources:
            by_path[source.path].extend(source.links(script, sources))
        return {path: links for path, links in by_path.items() if links.nodes}


class _LocatedMap(Struct, frozen=True):
    content: SourceMap
    # What the URLs in it are relative to.
    location: Location


class Maps:
    """Finds source maps and follows them. A map counts only where it quotes today's source."""

    def __init__(self, sources: Sources, root: str, read: Callable[[str], bytes | None]) -> None:
        """`root` is the tree's root as the maps name it. `read` takes a path from there."""
        self._sources = sources
        self._root = root
        self._read = read

    def follow(self, script: Text, location: Location, captured: bytes | None = None) -> Mapped:
        """Follow the map that was `captured` with a script, or else those that it names."""
        mapped = Mapped()
        if captured:
            try:
                found = _LocatedMap(read_map(captured), self._captured_location(script, location))
                self._apply(script, range(len(script.units)), found, mapped)
            except ValueError as error:
                mapped.fault = str(error)
            return mapped
        for part, url in _parts_with_maps(script):
            try:
                self._apply(script, part, self._load(url, location), mapped)
            except ValueError as error:
                mapped.fault = str(error)
        return mapped

    def _captured_location(self, script: Text, location: Location) -> Location:
        url = _last_map_url(script.text)
        if url is None or url.startswith("data:"):
            return location
        return location.follow(unquote(url), self._root)

    def _load(self, url: str, named_in: Location) -> _LocatedMap:
        data = data_of(url)
        if data is not None:
            return _LocatedMap(read_map(data), named_in)
        location = named_in.follow(unquote(url.partition("?")[0]), self._root)
        data = self._read(location.path)
        if data is None:
            raise ValueError(f"{location.path} was not found")
        return _LocatedMap(read_map(data), location)

    def _apply(self, script: Text, part: range, found: _LocatedMap, mapped: Mapped) -> None:
        source_map, locations = self._chained(found, depth=0)
        paths = {}
        for index, original in enumerate(source_map.originals):
            location = locations[index]
            if location is None:
                continue
            if path := self._source_for(original, location, found.location, mapped):
                paths[index] = path
                mapped.leads_into_tree = True

        quoted = {index: source_map.originals[index].text or "" for index in paths}
        texts = {index: self._sources.as_in(path, quoted[index]) for index, path in paths.items()}
        for index, points in place_entries(script, part, source_map.entries, texts).items():
            path = paths[index]
            if fits(script, texts[index], points):
                marked = self._sources.marked_for(path, quoted[index])
                mapped.sources.append(MappedSource(path, points, marked))
            else:
                mapped.fault = (
                    f"it does not fit {path}, as if a plugin had moved code and given no map"
                )

    def _chained(self, found: _LocatedMap, depth: int) -> tuple[SourceMap, list[Location | None]]:
        """The map, led on through its originals that were compiled too, and where each lies."""
        originals = found.content.originals
        locations = [self._locate(original, found.location) for original in originals]
        if depth == _LONGEST_CHAIN:
            return found.content, locations
        inner_maps = {}
        for index, original in enumerate(originals):
            location = locations[index]
            if location is None:
                continue
            url = self._inner_map_url(original, location)
            if url is None:
                continue
            try:
                inner, inner_locations = self._chained(self._load(url, location), depth + 1)
            except ValueError:
                continue  # It stays an original, and is no source.
            inner_maps[index] = inner
            locations[index] = None
            locations += inner_locations
        if not inner_maps:
            return found.content, locations
        return chain(found.content, inner_maps), locations

    def _locate(self, original: Original, map_location: Location) -> Location | None:
        """Some tools escape the names of originals, and some do not."""
        if original.url is None:
            return None
        as_written = map_location.follow(original.url, self._root)
        if as_written.path in self._sources.texts:
            return as_written
        return map_location.follow(unquote(original.url), self._root)

    def _inner_map_url(self, original: Original, location: Location) -> str | None:
        if location.path in self._sources.texts or is_installed(location.path):
            return None
        if original.text is None:
            return _last_map_url(decoded(self._read(location.path)))
        return _last_map_url(original.text)

    def _source_for(
        self, original: Original, location: Location, map_location: Location, mapped: Mapped
    ) -> str | None:
        """The source that an original surely is. If there is none, `mapped` may be told why."""
        if location.path in self._sources.texts:
            source = self._sources.as_in(location.path, original.text or "")
            if original.text is None:
                mapped.unquoted.append(location.path)
            elif normalised(original.text) == normalised(source.text):
                return location.path
            elif not is_installed(map_location.path):
                mapped.stale.append(location.path)
            return None
        if location.is_exact and location.path in self._sources.tree.blobs:
            mapped.leads_into_tree = True
            return None
        if not original.text:
            return None
        twin = choose_twin(self._sources.with_content(original.text), location.path)
        if twin is None and not is_installed(location.path):
            resembled = self._sources.resembled_by(location.path, original.text)
            mapped.resembled.extend(filter(None, [resembled]))
        return twin


def _parts_with_maps(script: Text) -> list[tuple[range, str]]:
    """Each map's URL, and the part of the script that it is for. Joined scripts keep one each."""
    comments = _map_comments(script.text)
    if len(comments) == 1:
        return [(range(len(script.units)), comments[0][1])]
    parts = []
    start = 0
    for comment in comments:
        end = script.offset(comment.end())
        parts.append((range(start, end), comment[1]))
        start = end
    return parts


def _last_map_url(text: str) -> str | None:
    if comments := _map_comments(text):
        return comments[-1][1]
    return None


def _map_comments(text: str) -> list[re.Match[str]]:
    """The comments that name maps. One that is not at the very end may be inside a string."""
    if "sourceMappingURL=" not in text:
        return []
    found = list(COMMENT.finditer(text))
    if not found:
        return []
    if len(found) == 1 and _CLOSING.fullmatch(text, found[0].end()):
        return found
    real_starts = comment_starts(text)
    return [
        comment
        for comment in found
        if len(text[: comment.start()].encode(errors="replace")) in real_starts
    ]
