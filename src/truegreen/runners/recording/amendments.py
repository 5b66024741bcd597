"""What a runner's ways add to a record, or let be taken out of it."""

import posixpath
import re
from collections.abc import Callable
from functools import lru_cache

from truegreen.runners.recording.seen import Seen

_IMPORTS_BY_NAME = frozenset({"import_module", "__import__", "runpy", "pkgutil", "spec_from_file_location"})


def read_inline_snapshots(seen: Seen, _test: str, text: Callable[[str], str]) -> None:
    """An inline snapshot is data that is kept in the source's own bytes."""
    seen.read.update(path for path in seen.modules if "InlineSnapshot" in text(path))


def leave_out_other_tests(tests: frozenset[str], seen: Seen, test: str, text: Callable[[str], str]) -> None:
    """pytest imports every test file of a run. Alone, a file would load only those that its code names.

    Its reads of the others, and its questions about them, are its own doing and stay.
    """
    others = {path for path in tests & seen.modules.keys() if path != test}
    if not _IMPORTS_BY_NAME.isdisjoint(_words(text(test))):
        return
    stems = {path: posixpath.basename(path).removesuffix(".py") for path in others}
    kept, wanted = [path for path in seen.modules if path not in others], frozenset(stems.values())
    for path in kept:  # It grows as they are named.
        if named := wanted & _words(text(path)):
            kept += (found := {other for other in others if stems[other] in named})
            others -= found
    for path in others:
        del seen.modules[path]
    seen.sought -= others


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))
