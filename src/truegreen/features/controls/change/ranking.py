"""Guesses which test will catch a fault soonest. The order saves time, and changes no outcome."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from truegreen.features.controls.change.candidates import Candidate
from truegreen.features.controls.change.faults import Fault
from truegreen.model.suite import TestFile

# What any file costs beside its own time.
_OVERHEAD_SECONDS = 0.2


class Ranking:
    """Orders candidates, and learns from each catch. Threads may share it.

    `texts` holds the contents of the candidates' files, and `changed` the paths that changed.
    """

    def __init__(self, texts: Mapping[str, bytes], changed: Collection[str]) -> None:
        self._texts = texts
        self._changed = changed
        # For each test and source, the functions in which it has caught a fault.
        self._catches: dict[tuple[TestFile, str], set[int | None]] = defaultdict(set)

    def note_catch(self, fault: Fault, test: TestFile) -> None:
        """A test that caught one fault is likely to catch those near it."""
        self._catches[test, fault.path].add(fault.mutation.function)

    def in_order(self, fault: Fault, candidates: Iterable[Candidate]) -> list[Candidate]:
        """By each one's chance of catching the fault, for the time that it takes."""

        def cost(candidate: Candidate) -> float:
            return (candidate.seconds + _OVERHEAD_SECONDS) / self._odds(fault, candidate)

        return sorted(candidates, key=cost)

    def _odds(self, fault: Fault, candidate: Candidate) -> int:
        file = candidate.test.file
        caught_in = self._catches.get((candidate.test, fault.path), ())
        function_name = fault.mutation.function_name.encode()
        odds = 1
        if caught_in:
            odds *= 2
        if fault.mutation.function in caught_in:
            odds *= 16
        if file in self._changed:
            odds *= 8
        if _is_named_after(file, fault.path):
            odds *= 4
        if function_name and function_name in self._texts.get(file, b""):
            odds *= 4
        if candidate.is_seen:
            odds *= 4
        return odds


def _is_named_after(test: str, source: str) -> bool:
    stem = _stem(source)
    return stem == _stem(test) or stem in re.split(r"[\W_]+", test.lower())


def _stem(path: str) -> str:
    name, _ = posixpath.splitext(posixpath.basename(path))
    return re.sub(r"^test_|[._-](test|spec)$", "", name.lower())
