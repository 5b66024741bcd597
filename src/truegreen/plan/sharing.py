"""Which test files can affect each other: through a process that they share, or through files that they write.

One file *reaches* another if the other can meet what it leaves behind. Two rules keep a partial run as good as a
whole one. A file runs together with all that reach it, and a pass counts only if it was earned that way.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import structs

from truegreen.model.paths import ancestors, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Leaves, Usage, as_met, combined


class Sharing:
    """`tests` are in the runner's own order. `is_tracked` tells the files and folders of the tree from new ones."""

    def __init__(
        self,
        tests: Sequence[TestFile],
        records: Mapping[TestFile, Usage],
        is_tracked: Callable[[str], bool],
    ) -> None:
        self._positions = {test: position for position, test in enumerate(tests)}
        self._records = {test: records[test] for test in tests if test in records}
        self._is_tracked = is_tracked
        self._leavers = {
            test: usage.leaves for test, usage in self._records.items() if usage.leaves
        }
        self._reaching: dict[TestFile, dict[TestFile, Leaves]] = {}

    def reaching(self, test: TestFile) -> dict[TestFile, Leaves]:
        """The other files that reach this one, and how."""
        if test not in self._reaching:
            found = dict(self._leavers_before(test))
            for writer in self._writers_for(test):
                found[writer] = "all"
            found.pop(test, None)
            self._reaching[test] = found
        return self._reaching[test]

    def companions(self, running: Iterable[TestFile]) -> dict[TestFile, Reason]:
        """The files that must run with these. Every run imports all files, so what an import leaves needs none."""
        waiting = list(running)
        known = set(waiting)
        found = {}
        for test in waiting:  # It grows as companions are found.
            for other, how in self.reaching(test).items():
                if how != "import" and other not in known:
                    known.add(other)
                    waiting.append(other)
                    found[other] = Reason(Why.PRECEDES, test.file)
        return found

    def unmet(self, tests: Iterable[TestFile]) -> dict[TestFile, Reason]:
        """Those of these files whose records were not earned together with all that now reach them."""
        found = {}
        for test in tests:
            usage = self._records.get(test)
            reaching = self.reaching(test) if usage else dict(self._leavers_before(test))
            follows = usage.follows if usage else {}
            for other, how in reaching.items():
                if other != test and follows.get(other.file) not in (how, "all"):
                    found[test] = Reason(Why.FOLLOWS, other.file)
                    break
        return found

    def credited(self, ran: Collection[TestFile]) -> dict[TestFile, Usage]:
        """The records of files that have run together in the runner's order, each with what reached it added in."""
        sums: dict[frozenset[TestFile], Usage] = {}
        found = {}
        for test in (test for test in ran if test in self._records):
            own = self._records[test]
            met = {other: how for other, how in self.reaching(test).items() if other in ran}
            if not met:
                continue
            group = self._group_of(test, ran)
            if group not in sums:
                sums[group] = combined([self._records[member] for member in sorted(group)])
            whole = combined([own, sums[group]])
            # Any edit to such a file can change what it leaves, even one that adds a case.
            read = {*whole.read, *(other.file for other, how in met.items() if how != "import")}
            follows = own.follows | {other.file: how for other, how in met.items()}
            found[test] = structs.replace(whole, read=tuple(sorted(read)), follows=follows)
        return found

    def _group_of(self, test: TestFile, ran: Collection[TestFile]) -> frozenset[TestFile]:
        """The files whose uses count for this one. It has those of the earlier files of its own process already."""
        group = {test}
        waiting = [test]
        while waiting and len(group) < len(ran):
            for other, how in self.reaching(waiting.pop()).items():
                if how == "all" and other in ran and other not in group:
                    group.add(other)
                    waiting.append(other)
        return frozenset(group)

    def _leavers_before(self, test: TestFile) -> Iterator[tuple[TestFile, Leaves]]:
        for other, leaves in self._leavers.items():
            how = as_met(leaves, by_later_file=self._positions[other] < self._positions[test])
            if how and other.project == test.project:
                yield other, how

    def _writers_for(self, test: TestFile) -> Iterator[TestFile]:
        """A file with no record, or an opaque one, may read anything that another writes into the tree."""
        if not self._writers:
            return
        usage = self._records.get(test)
        if usage is None or usage.opaque:
            for path, writers in self._writers.items():
                if not path.startswith("/"):
                    yield from writers
        if usage is None:
            return
        for folder in usage.listed:
            yield from self._writers_into.get(folder, ())
        for path in (*usage.modules, *usage.read, *usage.probed, *usage.listed, *usage.visited):
            if not self._is_tracked(path):
                yield from self._writers_into.get(path, ())
                for place in ancestors(
                    path
                ):  # To copy, move or remove a folder writes all that it holds.
                    yield from self._writers.get(place, ())

    @cached_property
    def _writers(self) -> dict[str, list[TestFile]]:
        """Who writes each new path. A gate that leaves a tracked file changed fails anyway."""
        found: dict[str, list[TestFile]] = {}
        for test, usage in self._records.items():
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
