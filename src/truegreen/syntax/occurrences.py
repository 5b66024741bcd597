"""Finds a pattern in a file's comments, or in its code, and never in its strings."""

import re
from collections.abc import Iterator
from typing import Literal

from truegreen.syntax.parsing import parse_leniently

_PLACES = {"comment": "comment", "string_content": "string", "string_fragment": "string"}


def occurrences(
    path: str, content: bytes, pattern: re.Pattern[bytes], place: Literal["comment", "code"]
) -> Iterator[tuple[str, int]]:
    """The text and the line of each match that starts in such a place."""
    for script in parse_leniently(path, content):
        for found in pattern.finditer(script.source):
            if _PLACES.get(script.at(found.start()).type, "code") == place:
                line = script.source.count(b"\n", 0, found.start()) + 1
                yield found[0].decode(errors="replace"), line
