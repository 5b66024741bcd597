"""What a runner's ways add to a record, or let be taken out of it."""

import re
from collections.abc import Callable, Iterable

from truegreen.model.paths import basename
from truegreen.runners.recording.seen import Seen

_WORD = re.compile(r"\w+")
_IMPORTS_BY_NAME = frozenset({"import_module", "__import__", "runpy", "pkgutil", "spec_from_file_location"})


def read_inline_snapshots(seen: Seen, _test: str, text: Callable[[str], str]) -> None:
    """An inline snapshot is data that is kept in the source's own bytes."""
    seen.read.update(path for path in seen.modules if "InlineSnapshot" in text(path))


class WithoutOtherTests:
    """pytest imports every test file of a run. Alone, a file would load only those that its code names.

    Its reads of the others, and its questions about them, are its own doing and stay.
    """

    def __init__(self, tests: Iterable[str]) -> None:
        self._tests = frozenset(tests)
        self._by_stem: dict[str, list[str]] = {}
        for path in self._tests:
            self._by_stem.setdefault(basename(path).removesuffix(".py"), []).append(path)
        self._named: dict[str, set[str]] = {}

    def __call__(self, seen: Seen, test: str, text: Callable[[str], str]) -> None:
        if not _IMPORTS_BY_NAME.isdisjoint(_WORD.findall(text(test))):
            return
        others = (seen.modules.keys() & self._tests) - {test}
        kept = [path for path in seen.modules if path not in others]
        for path in kept:  # It grows as they are named.
            if path not in self._named:
                stems = self._by_stem.keys() & _WORD.findall(text(path))
                self._named[path] = {named for stem in stems for named in self._by_stem[stem]}
            kept += others & self._named[path]
            others -= self._named[path]
        for path in others:
            del seen.modules[path]
        seen.sought -= others
