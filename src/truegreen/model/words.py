"""What the messages of every layer share: short lists, and text that is safe to print."""

import re
from collections.abc import Iterable

# Control characters but the tab, separators, the marks that reorder text, and what is no character.
_UNSAFE = (
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f"
    r"\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# How commands to GitHub Actions, Azure Pipelines and TeamCity begin.
_LOG_COMMANDS = re.compile(r"^(\s*:)(?=:)|(#)(?=#(?:vso|teamcity)?\[)")


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few, and how many more there are."""
    every = list(map(str, names))
    shown = ", ".join(every[:most])
    if len(every) > most:
        return f"{shown} and {len(every) - most} more"
    return shown


def in_folder(folder: str) -> str:
    """Where a hint tells the user to act, for a folder of the tree."""
    if folder:
        return f"in {folder}/"
    return "at the repository's root"


def plain(text: str) -> str:
    """Users' text as one line that can move no cursor, and give no command to a CI log."""
    visible = text
    if not text.isprintable():
        visible = re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text)
    return _LOG_COMMANDS.sub(lambda match: f"{match[0]}\\", visible)
