"""Folds the strings that are put together from constants of other files."""

import re
from collections.abc import Iterator

from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import Origin, Pieces, Site

_DEEPEST = 5


def joined_matches(
    sources: Sources, path: str, pattern: str
) -> Iterator[tuple[str, Site, tuple[str, ...]]]:
    """Each match that lies in no one piece, with its site and the files that gave a piece."""
    for pieces, site in sources.outlines[path].joined_strings:
        lenders: list[str] = []
        texts = _texts(sources, path, pieces, lenders)
        found = re.search(pattern, "".join(texts))
        if found and not any(found[0] in text for text in texts):
            yield found[0], site, tuple(lenders)


def _texts(
    sources: Sources, path: str, pieces: Pieces, lenders: list[str], depth: int = 0
) -> list[str]:
    return [
        piece if isinstance(piece, str) else _constant(sources, path, piece, lenders, depth)
        for piece in pieces
    ]


def _constant(sources: Sources, path: str, origin: Origin, lenders: list[str], depth: int) -> str:
    for name in sources.names.of(path, origin, certain=True):
        if name.where != FILE or depth > _DEEPEST:
            continue
        if pieces := sources.outlines[name.module].texts.get(".".join(name.path)):
            lenders.append(name.module)
            return "".join(_texts(sources, name.module, pieces, lenders, depth + 1))
    return GAP
