"""Finds the line to show for a value."""

import re

from truegreen.features.rules.values.data import Place, names_of
from truegreen.graph.code.sources import Sources


def place_of(value: object, path: str, sources: Sources) -> Place:
    """Where the value is written. A document keeps no lines, so there it is the first line that spells its name."""
    place: Place = getattr(value, "place", Place(path))
    if place.line:
        return place
    text = sources.text(place.path)
    for name in filter(None, names_of(value)):
        for before, after in ((r"[\"']", r"[\"']"), (r"(?<![\w./-])", r"(?![\w./-])")):
            if found := re.search(
                rf"(?m)^(?!\s*(?:#|//)).*?{before}{re.escape(name)}{after}", text
            ):
                return Place(place.path, text.count("\n", 0, found.end()) + 1)
    return place
