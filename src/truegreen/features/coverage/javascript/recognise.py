"""Works out from a script's bytes which sources it is evidence for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from truegreen.features.coverage.javascript.artifacts import Bundle, stale_original
from truegreen.features.coverage.javascript.embedded import Guests
from truegreen.features.coverage.javascript.links import Links, in_order
from truegreen.features.coverage.javascript.maps import Maps, Place
from truegreen.features.coverage.javascript.sources import Sources, choose, local_path
from truegreen.features.coverage.javascript.texts import Text, decoded
from truegreen.model.verdict import Diagnostic
from truegreen.syntax.dialects import Dialect

_BUILT = re.compile(r"^(?:dist|build|out)/|\.(?:min|user|bundle)\.js$")
# What Node puts in the place of types.
_FILLER = frozenset(" \t\r\n;()\u00a0\u2002\ufeff")
_SOURCE_URL = re.compile(r"\n\n//# sourceURL=[^\n]*\s*\Z")


@dataclass(eq=False)
class Program:
    """A script that is evidence for some sources."""

    text: Text
    # How far V8's offsets are ahead of the text's.
    shift: int
    # By path. A source that is the text itself needs no links.
    links: dict[str, Links | None]


# A program, or why the script earns nothing, or None if nobody would expect it to.
Answer = Program | str | None


class Recogniser:
    def __init__(self, sources: Sources, bundles: Sequence[Bundle]) -> None:
        self._sources, self._bundles = sources, {bundle.path: bundle for bundle in bundles}
        self._guests = Guests(sources, bundles)
        self._plain: dict[tuple[str, int], Program] = {}
        self.stale: dict[str, Diagnostic] = {}

    def by_name(self, url: str, length: int, root: str) -> Answer:
        """For a script whose text was not kept, and of which only the length is known."""
        path = local_path(url, root)
        if (
            path is None
            or path.startswith("../")
            or (path not in self._sources.texts and "node_modules/" in path)
        ):
            return None
        if not (text := self._sources.texts.get(path)):
            text = Text(decoded(_read(root, path) or b""), self._sources.cache)
            if path not in self._bundles and "sourceMappingURL=" not in text.text:
                return None
        spare = length - len(text.units)
        if text.language is Dialect.TYPESCRIPT:
            # Node names what it has stripped of types, by its URL or by its path.
            spares = (spare - len(f"\n\n//# sourceURL={name}") for name in (url, f"{root}/{path}"))
            spare = next((less for less in spares if less in (0, text.has_bom)), spare)
        if spare not in (0, text.has_bom):
            return f"its length is not that of {path}, and its text was not captured"
        if path in self._sources.texts:
            return self._itself(path, spare)
        return self._compiled(
            text, spare, Place(path, True), Maps(self._sources, root, lambda at: _read(root, at))
        )

    def by_text(self, content: str, source_map: bytes | None, place: Place, root: str) -> Answer:
        sources, script = self._sources, Text(content, self._sources.cache)
        shift = int(script.has_bom)
        if same := sources.with_content(script.text):
            if (path := choose(same, place.path)) is None:
                return (
                    None
                    if "node_modules/" in place.path
                    else f"it is the same as each of {', '.join(same[:3])}"
                )
            source = sources.texts[path]
            if source.text == script.text and source.language is not Dialect.COMPONENT:
                return self._itself(path, shift)
            if source.language is Dialect.JAVASCRIPT:
                return Program(script, shift, {path: in_order(script.flow, source.flow)})
        if (named := sources.texts.get(place.path)) and _is_stripped(script, named):
            return self._itself(place.path, shift)
        return self._compiled(script, shift, place, Maps(sources, root, sources.read), source_map)

    def _itself(self, path: str, shift: int) -> Program:
        return self._plain.setdefault(
            (path, shift), Program(self._sources.texts[path], shift, {path: None})
        )

    def _compiled(
        self, script: Text, shift: int, place: Place, maps: Maps, given: bytes | None = None
    ) -> Answer:
        mapped = maps.follow(script, place, given)
        for path in mapped.stale:
            self.stale.setdefault(path, stale_original(path, place.path))
        links = mapped.links(script, self._sources)
        through_map = set(links)
        offsets = (
            offset for path, places in mapped.places if path in through_map for offset, _ in places
        )
        held = (
            []
            if "node_modules/" in place.path
            else self._guests.within(script, place.path, offsets)
        )
        for path, found in held:
            if path not in through_map:
                links.setdefault(path, Links()).extend(found)
        if links:
            return Program(script, shift, dict(links))
        if mapped.unquoted:
            return f"its source map does not hold the text of {mapped.unquoted[0]}: turn on `sourcesContent`"
        if mapped.places and script.flow.errors:
            return (
                f"it cannot be parsed, at line {script.lines.place(min(script.flow.errors))[0] + 1}"
            )
        if "node_modules/" in place.path:
            return None
        if mapped.fault:
            return f"its source map cannot be used: {mapped.fault}"
        if mapped.is_known or self._is_bystander(script, place):
            return None
        return "it is no whole source or artifact, and no source map leads from it to one"

    def _is_bystander(self, script: Text, place: Place) -> bool:
        """A file of the tree, such as a test, unless it looks like a build of the sources."""
        path = place.path
        if (
            not place.is_exact
            or path not in self._sources.tree.blobs
            or path in self._sources.texts
        ):
            return False
        lines = _telling_lines(script.text)
        return not (
            path in self._bundles
            or _BUILT.search(path)
            or 2 * len(lines & self._source_lines) > len(lines)
        )

    @cached_property
    def _source_lines(self) -> set[str]:
        return {line for text in self._sources.texts.values() for line in _telling_lines(text.text)}


def _telling_lines(text: str) -> set[str]:
    return {line for line in map(str.strip, text.splitlines()) if len(line) > 10}


def _read(root: str, path: str) -> bytes | None:
    file = Path(root, path)
    return file.read_bytes() if file.is_file() else None


def _is_stripped(script: Text, source: Text) -> bool:
    """Node runs TypeScript with its types blanked, so every offset holds."""
    ran = _SOURCE_URL.sub("", script.units)
    if source.language is not Dialect.TYPESCRIPT or len(ran) != len(source.units):
        return False
    if not all(
        ours == theirs or ours in _FILLER for ours, theirs in zip(ran, source.units, strict=True)
    ):
        return False
    ours, theirs = script.flow, source.flow
    return (len(ours.scopes), len(ours.statements)) == (
        len(theirs.scopes),
        len(theirs.statements),
    ) and (
        [len(branch.arms) for branch in ours.branches]
        == [len(branch.arms) for branch in theirs.branches]
    )
