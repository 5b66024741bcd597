"""Which tests may execute a fault, the likeliest to catch it first."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache

from msgspec import Struct

from truegreen.check.session import Session
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.case import regular_files
from truegreen.features.controls.faults import Fault
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.suite import TestFile
from truegreen.plan.affected import open_tests, reaching, served


class Suspect(Struct, frozen=True):
    gate: str
    test: TestFile
    seconds: float
    # Its record shows it to run the code. Any other only might.
    is_seen: bool


class Suspects:
    def __init__(
        self, session: Session, baseline: Baseline, gates: Collection[str], changed: Collection[str]
    ) -> None:
        self._session, self._baseline, self._gates, self._changed = (
            session,
            baseline,
            gates,
            changed,
        )
        self._records = {gate: self._records_of(gate) for gate in gates}
        trees = {found.tree for records in self._records.values() for found in records.values()}
        self._differences = session.tree.changes_from(trees - {session.tree.id})
        self._differences[session.tree.id] = {}
        self._fingerprints = Fingerprints(session.tree, session.cache)
        self._of = cache(
            lambda path, function: [
                one for gate in gates for one in self._find(gate, path, function)
            ]
        )
        self._texts: dict[str, bytes] = {}
        self._catches: Counter[tuple[TestFile, str, int | None]] = Counter()

    def of(self, fault: Fault) -> list[Suspect]:
        found = self._of(fault.path, fault.mutation.function)
        self._texts |= regular_files(
            self._session.tree, {one.test.file for one in found} - self._texts.keys()
        )
        return found

    def note_catch(self, fault: Fault, test: TestFile) -> None:
        self._catches[test, fault.path, fault.mutation.function] += 1

    def in_order(self, fault: Fault, suspects: list[Suspect]) -> list[Suspect]:
        """By each one's chance of catching it, for the time that it takes."""
        stem, name = _stem(fault.path), fault.mutation.function_name.encode()
        caught_in_file = {test for test, path, _ in list(self._catches) if path == fault.path}

        def cost(one: Suspect) -> float:
            signs = (
                (16, self._catches[one.test, fault.path, fault.mutation.function] > 0),
                (2, one.test in caught_in_file),
                (8, one.test.file in self._changed),
                (
                    4,
                    stem in re.split(r"[\W_]+", one.test.file.lower())
                    or stem == _stem(one.test.file),
                ),
                (4, bool(name) and name in self._texts.get(one.test.file, b"")),
                (4, one.is_seen),
            )
            odds = 1.0
            for factor, holds in signs:
                odds *= factor if holds else 1
            return (one.seconds + 0.2) / odds

        return sorted(suspects, key=cost)

    def _records_of(self, gate: str) -> dict[TestFile, FilePass]:
        recall = self._baseline.planned(gate)[0].recall
        latest = recall.latest.items() if recall else ()
        return {
            test: found
            for test, found in latest
            if found.usage and not found.usage.opaque and self._baseline.test(gate, test)
        }

    def _find(self, gate: str, path: str, function: int | None) -> Iterator[Suspect]:
        """A test with no record is left to the graph. One that uses what is built from the file may run it anywhere."""
        subject, entry = self._baseline.planned(gate)
        builds = (self._baseline.planned(name)[0] for name in subject.upstream)
        is_built = any(build.kinds.is_input(path) for build in builds)
        records = {
            test: found
            for test, found in self._records[gate].items()
            if found.tree in self._differences
        }
        reached: Collection[TestFile] = ()
        if subject.recall and any(test.test not in records for test in entry.tests):
            scopes = subject.recall.scopes()
            reached = {
                *reaching(scopes, [path]),
                *open_tests(scopes, path),
                *served(scopes, [path]),
            }
        history = self._session.ledger.history(gate)
        for test in (test.test for test in entry.tests if not test.quarantined):
            found = records.get(test)
            is_seen = found is not None and self._runs(found, path, function)
            if is_seen or (
                test in reached or is_built
                if found is None
                else is_built and self._uses_outputs(found)
            ):
                known = found or history.get(test)
                yield Suspect(gate, test, known.seconds if known else 0.0, is_seen)

    def _runs(self, found: FilePass, path: str, function: int | None) -> bool:
        """A record numbers the functions of a file as it was in the pass's own tree."""
        assert found.usage
        ran = found.usage.modules.get(path, ())
        if path not in found.usage.modules or ran is None or function is None:
            return path in found.usage.modules
        change = self._differences[found.tree].get(path)
        if change is None:
            return function in ran
        before, now = (
            blob and self._fingerprints.get(path, blob) for blob in (change.before, change.after)
        )
        if not before or not now:
            return True
        return now.bodies[function].key in {
            body.key for index, body in enumerate(before.bodies) if index in ran
        }

    def _uses_outputs(self, found: FilePass) -> bool:
        assert found.usage
        return any(
            path not in self._session.tree.blobs
            for path in (*found.usage.modules, *found.usage.read)
        )


def _stem(path: str) -> str:
    return re.sub(
        r"^test_|[._-](test|spec)$", "", posixpath.splitext(posixpath.basename(path))[0].lower()
    )
