"""Phrases that messages of several layers share."""

import re
from collections.abc import Iterable

_UNSAFE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LOG_COMMANDS = re.compile(r"^(\s*:)(?=:)|(#)(?=#(?:vso|teamcity)?\[)")


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few, and how many more there are."""
    every = list(map(str, names))
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if every[most:] else "")


def plain(text: str) -> str:
    """Users' text as one line that can move no cursor, and give no command to a CI log."""
    visible = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    return _LOG_COMMANDS.sub(lambda match: f"{match[0]}\\", visible)
