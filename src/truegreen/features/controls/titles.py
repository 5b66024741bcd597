"""Matches a test's title as a user writes it against the full title that a runner reports."""

import re

_SEPARATOR = re.compile(r" > | \u203a |::")
_ENDS_IN_PARAMETERS = re.compile(r"\w\[.*\]$", re.DOTALL)


def has_title(full: str, wanted: str) -> bool:
    """Whether `wanted` is the title of the case, of a group around it, or of several in a row.

    It does not matter how they are joined, and the parameters of a case may be left out.
    """
    words = _SEPARATOR.sub(" ", wanted)
    titles = _consecutive_titles(full)
    if words in titles:
        return True
    if not _ENDS_IN_PARAMETERS.search(full):
        return False
    return any(title.partition("[")[0] == words for title in titles)


def _consecutive_titles(full: str) -> set[str]:
    parts = _SEPARATOR.split(full)
    titles = set()
    for end in range(1, len(parts) + 1):
        for start in range(end):
            titles.add(" ".join(parts[start:end]))
    return titles
