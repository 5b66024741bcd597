"""Finds the strings that match a pattern, also those built from other files' constants."""

import re
from collections.abc import Iterator

from truegreen.features.rules.hit import Hit
from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import Origin, Pieces

_LONGEST_QUOTE = 80
_DEEPEST = 5


def string_hits(sources: Sources, path: str, pattern: str) -> Iterator[Hit]:
    """The strings of one file in which a regular expression finds something."""
    outline = sources.outlines[path]
    search = re.compile(pattern).search
    label = f"string {pattern}"
    for found in filter(None, map(search, outline.strings)):
        message = f'has a string with "{found[0][:_LONGEST_QUOTE]}"'
        for site in outline.strings[found.string]:
            yield Hit(path, site.line, label, message, site)

    for pieces, site in outline.joined_strings:
        constants = _ImportedConstants(sources)
        texts = constants.fill_in(path, pieces)
        match = search("".join(texts))
        # A match that lies within one piece is reported where that piece is written.
        if match and not any(match[0] in text for text in texts):
            message = f'puts together a string with "{match[0][:_LONGEST_QUOTE]}"'
            yield Hit(path, site.line, label, message, site, via=tuple(constants.files))


class _ImportedConstants:
    """Looks up the imported pieces of one string, and notes the files that they come from."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.files: list[str] = []

    def fill_in(self, path: str, pieces: Pieces, depth: int = 0) -> list[str]:
        texts = []
        for piece in pieces:
            if isinstance(piece, str):
                texts.append(piece)
            else:
                texts.append(self._text_of(path, piece, depth))
        return texts

    def _text_of(self, path: str, origin: Origin, depth: int) -> str:
        if depth > _DEEPEST:
            return GAP
        for name in self._sources.names.of(path, origin, certain=True):
            if name.where != FILE:
                continue
            if pieces := self._sources.outlines[name.module].texts.get(".".join(name.path)):
                self.files.append(name.module)
                return "".join(self.fill_in(name.module, pieces, depth + 1))
        return GAP
