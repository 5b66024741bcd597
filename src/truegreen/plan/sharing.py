"""Which test files can affect each other: through a shared process, or through files they write.

One file *reaches* another if the other can meet what it leaves behind. Two rules keep a partial run
as good as a whole one. A file runs together with all that reach it, and a pass counts only if it
was earned that way.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from msgspec import structs

from truegreen.model.cases import imprints_of, is_in_order_among, leaving_names
from truegreen.model.layers import united_paths
from truegreen.model.paths import ancestors, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Leaves, Usage, as_met, combined


class Sharing:
    """Works out who reaches whom from the files' usages.

    `tests` are in the runner's own order. `is_tracked` tells the tree's paths from new ones.
    """

    def __init__(
        self,
        tests: Sequence[TestFile],
        usages: Mapping[TestFile, Usage],
        is_tracked: Callable[[str], bool],
    ) -> None:
        self._positions = {test: position for position, test in enumerate(tests)}
        self._usages = {test: usages[test] for test in tests if test in usages}
        self._is_tracked = is_tracked
        # The files that leave state behind in their process, and how.
        self._leavers = {test: usage.leaves for test, usage in self._usages.items() if usage.leaves}
        self._leaving_cases = cache(self._find_leaving_cases)
        self._writers_at = cache(self._find_writers_at)
        self._imprints = {
            test.file: imprints
            for test, usage in self._usages.items()
            if (imprints := imprints_of(usage.cases))
        }
        self._reaching: dict[TestFile, dict[TestFile, Leaves]] = {}

    def reaching(self, test: TestFile) -> dict[TestFile, Leaves]:
        """The other files that reach this one, and how."""
        if test not in self._reaching:
            found = self._through_process(test)
            for writer in self._writers_for(test):
                found[writer] = "all"
            found.pop(test, None)
            self._reaching[test] = found
        return self._reaching[test]

    def companions(self, running: Iterable[TestFile]) -> dict[TestFile, Reason]:
        """The other files that must run with these."""
        waiting = deque(running)
        known = set(waiting)
        found = {}
        while waiting:
            test = waiting.popleft()
            for other, how in self.reaching(test).items():
                # Every run imports all files, so what an import leaves needs no companion.
                if how != "import" and other not in known:
                    known.add(other)
                    waiting.append(other)
                    found[other] = Reason(Why.PRECEDES, test.file)
        return found

    def unmet(self, tests: Iterable[TestFile]) -> dict[TestFile, Reason]:
        """Those of these files whose passes were not earned with all that now reach them."""
        found = {}
        for test in tests:
            if stranger := self._first_unmet(test):
                found[test] = Reason(Why.FOLLOWS, stranger.file)
            elif file := self._first_changed_imprint(test):
                found[test] = Reason(Why.FOLLOWS, file)
        return found

    def credited(self, ran: Collection[TestFile]) -> dict[TestFile, Usage]:
        """The usages of files that ran together in the runner's order, where others reached them.

        Such a file depends on all that those others used.
        """
        sums: dict[frozenset[TestFile], Usage] = {}
        found = {}
        for test in ran:
            if test not in self._usages:
                continue
            met = {other: how for other, how in self.reaching(test).items() if other in ran}
            if not met:
                continue
            usage = self._usages[test]
            group = self._group_of(test, ran)
            # It takes on what they used, so whoever reaches one of them will seem to reach it.
            met.update(dict.fromkeys(sorted(group - {test}), "all"))
            if len(group) > 1:
                if not self._leavers.get(test):
                    group -= {test}  # Its own functions must not count for each of its cases.
                if group not in sums:
                    sums[group] = combined([self._usages[member] for member in sorted(group)])
                usage = combined([usage, sums[group]])
            found[test] = self._having_met(usage, met)
        return found

    def _having_met(self, usage: Usage, others: Mapping[TestFile, Leaves]) -> Usage:
        follows = dict(usage.follows)
        met = dict(usage.met)
        imprints = dict(usage.imprints)
        whole = set()
        for other, how in others.items():
            follows[other.file] = how
            if how == "all":
                imprints.pop(other.file, None)  # All that it used counts for this file.
            elif how == "later" and other.file in self._imprints:
                imprints[other.file] = self._imprints[other.file]
            if how == "later" and self._is_known_by_its_cases(other, usage):
                met[other.file] = self._leaving_cases(other)
            elif how != "import":
                # Any edit to that file can change what it leaves, even one that adds a case.
                whole.add(other.file)
        return structs.replace(
            usage,
            read=united_paths([usage.read, tuple(sorted(whole))]),
            collected=tuple(path for path in usage.collected if path not in whole),
            follows=follows,
            met=met,
            imprints=imprints,
        )

    def _is_known_by_its_cases(self, other: TestFile, usage: Usage) -> bool:
        """Whether an edit to that file can be judged by the cases in it that leave something."""
        if not self._usages[other].cases:
            return False
        if other.file in usage.collected:
            return True
        imprints = self._imprints.get(other.file)
        return imprints is not None and len(imprints) == len(self._leaving_cases(other))

    def _first_changed_imprint(self, test: TestFile) -> str | None:
        """A file that no longer leaves just what this one met. It may leave nothing at all now."""
        usage = self._usages.get(test)
        if usage is None:
            return None
        for file, imprints in usage.imprints.items():
            if self._imprints.get(file) != imprints:
                return file
        return None

    def _has_met_cases_of(self, other: TestFile, usage: Usage) -> bool:
        """A file that is not taken whole may have gained a case that leaves something."""
        if other.file not in usage.collected and other.file not in usage.met:
            return True
        if not self._usages[other].cases or other.file not in usage.met:
            return False
        met = usage.met[other.file]
        if met == self._leaving_cases(other):
            return True
        still_there = {case.name for case in self._usages[other].cases}
        return still_there.issuperset(met) and is_in_order_among(self._leaving_cases(other), met)

    def _find_leaving_cases(self, test: TestFile) -> tuple[str, ...]:
        return leaving_names(self._usages[test].cases)

    def _first_unmet(self, test: TestFile) -> TestFile | None:
        usage = self._usages.get(test)
        if usage is None:
            # Nothing shows whom it has met. Only what is left in its process is sure to reach it.
            return next(iter(self._through_process(test)), None)
        for other, how in self.reaching(test).items():
            if usage.follows.get(other.file) not in (how, "all"):
                return other
            if how != "import" and not self._has_met_cases_of(other, usage):
                return other
        return None

    def _group_of(self, test: TestFile, ran: Collection[TestFile]) -> frozenset[TestFile]:
        """The files whose usages count for this one.

        It has those of the earlier files of its own process already.
        """
        group = {test}
        waiting = [test]
        while waiting and len(group) < len(ran):
            for other, how in self.reaching(waiting.pop()).items():
                if how == "all" and other in ran and other not in group:
                    group.add(other)
                    waiting.append(other)
        return frozenset(group)

    def _through_process(self, test: TestFile) -> dict[TestFile, Leaves]:
        """The files whose leavings in a shared process this one meets."""
        found = {}
        for other, leaves in self._leavers.items():
            if other.project != test.project:
                continue
            comes_later = self._positions[test] > self._positions[other]
            if how := as_met(leaves, by_later_file=comes_later):
                found[other] = how
        return found

    def _writers_for(self, test: TestFile) -> Iterator[TestFile]:
        """The files that write something which this one looks at."""
        if not self._writers:
            return
        usage = self._usages.get(test)
        if usage is None or usage.opaque:
            # It may read anything that another file writes into the tree.
            for path, writers in self._writers.items():
                if not path.startswith("/"):
                    yield from writers
        if usage is None:
            return
        for folder in usage.listed:
            yield from self._writers_into.get(folder, ())
        for path in (*usage.modules, *usage.read, *usage.probed, *usage.listed, *usage.visited):
            yield from self._writers_at(path)

    def _find_writers_at(self, path: str) -> list[TestFile]:
        if self._is_tracked(path):
            return []
        found = list(self._writers_into.get(path, ()))
        # To copy, move or remove a folder writes all that it holds.
        for place in ancestors(path):
            found.extend(self._writers.get(place, ()))
        return found

    @cached_property
    def _writers(self) -> dict[str, list[TestFile]]:
        """Who writes each new path. A gate that leaves a tracked file changed fails anyway."""
        found: dict[str, list[TestFile]] = {}
        for test, usage in self._usages.items():
            for path in usage.written:
                if not self._is_tracked(path):
                    found.setdefault(path, []).append(test)
        return found

    @cached_property
    def _writers_into(self) -> dict[str, set[TestFile]]:
        """Who may add an entry to each folder. A write can make the new folders on its way."""
        found: dict[str, set[TestFile]] = {}
        for path, writers in self._writers.items():
            for folder in ancestors(parent(path)):
                if path.startswith("/") and not folder:
                    break  # The home and temporary folders are not below the tree's root.
                found.setdefault(folder, set()).update(writers)
                if self._is_tracked(folder):
                    break
        return found
