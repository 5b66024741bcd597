"""A doctest leaves its last result in `builtins._`. This tells when no other test can mind that."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterable

import pytest
from truegreen_sharing import Sharing

_LAST_RESULT = re.compile(r"\b_\b")


class LastResults:
    """Has the results of doctests excused, unless some code may read one that is not its own."""

    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        self._are_read_by_doctests = True

    def take_suite(self, items: Iterable[pytest.Item]) -> None:
        """Learn from the whole suite's doctests."""
        self._are_read_by_doctests = any(map(_reads_a_result, items))

    def note_end(self, item: pytest.Item) -> None:
        """A case's own code has run. What can be called may be meant for others, as by gettext."""
        if not hasattr(item, "dtest") or self._are_read_by_doctests:
            return
        result = vars(builtins).get("_")
        if not callable(result) and not self._sharing.may_read_builtin("_"):
            self._sharing.state.excuse_last_result(result)


def _reads_a_result(item: pytest.Item) -> bool:
    for example in getattr(getattr(item, "dtest", None), "examples", ()):
        if _LAST_RESULT.search(example.source.replace("for _ in", "")):
            return True
    return False
