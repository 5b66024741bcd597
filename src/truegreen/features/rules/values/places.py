"""Points a finding at the line of a value."""

import re

from truegreen.features.rules.values.data import Place, names_of, place_or
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding

_LINE_OF_CODE = r"(?m)^(?!\s*(?:#|//)).*?"


def finding_at(value: object, path: str, message: str, sources: Sources) -> Finding:
    """A finding about a value that was selected from the file at `path`."""
    place = place_or(value, path)
    if not place.line:
        place = _first_mention(value, place.path, sources)
    return Finding(path=place.path, line=place.line or None, message=message)


def _first_mention(value: object, path: str, sources: Sources) -> Place:
    """A document keeps no lines, so this finds the first that spells the value's name."""
    text = sources.text(path)
    for name in filter(None, names_of(value)):
        quoted = rf"[\"']{re.escape(name)}[\"']"
        bare = rf"(?<![\w./-]){re.escape(name)}(?![\w./-])"
        for spelling in (quoted, bare):
            if found := re.search(_LINE_OF_CODE + spelling, text):
                return Place(path, text.count("\n", 0, found.end()) + 1)
    return Place(path)
