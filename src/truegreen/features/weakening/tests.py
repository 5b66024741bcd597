"""Finds the tests that ran at the base, and no longer do."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from posixpath import basename

from truegreen.check.bases import WHOLE_CHECK, Base
from truegreen.check.session import Session
from truegreen.model.plan import GateEntry, TestEntry
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.model.weakening import Loss, Weakening
from truegreen.syntax.dialects import is_module

_NAMED_AS_TEST = re.compile(
    r"(?:^|/)(?:test[_-][^/]*|[^/]*[._-](?:test|spec))\.\w+$|(?:^|/)__tests__/[^/]+$"
)
_SKIP_MARK = re.compile(
    rb"\.(?:skip|skip[Ii]f|skipUnless|skipTest|importorskip|todo|fixme|xfail|ignore)\b"
    rb"|\bx(?:it|test|describe)\s*\(|\b(?:skip|todo|ignore)\s*:"
)
# For each test, its cases that passed and that were skipped.
Counts = dict[TestFile, tuple[int, int]]


def lost_tests(session: Session, base: Base, gates: Sequence[GateEntry]) -> list[Weakening]:
    """The ledger knows what ran if the base passed here. Otherwise the names and the text of files must tell."""
    whole = session.ledger.gate_passes(WHOLE_CHECK, [base.tree.id]).get(base.tree.id)
    keys = {gate.name: gate.key for gate in gates if gate.key} | (whole.keys if whole else {})
    settled = {name: session.ledger.settled(key, base.tree.id) for name, key in keys.items()}
    counts = {
        name: {test: (p, s) for test, p, s in found.tests}
        for name, found in settled.items()
        if found
    }
    listed = {test.file for gate in gates for test in gate.tests}
    found = list(
        _removed(session, base, {test.file for own in counts.values() for test in own}, listed)
    )
    for gate in (gate for gate in gates if gate.tests):
        before = counts.get(gate.name, {})
        for file in sorted(
            {test.file for test in before if test.file in session.tree.blobs} - listed
        ):
            found.append(
                Weakening(Loss.NARROWED, file, None, f"is no longer among the files of {gate.name}")
            )
        found += _fewer_cases(base, gate.tests, before)
        found += (loss for test in gate.tests for loss in _skipped(session, base, test, before))
    return list(dict.fromkeys(found))


def _removed(
    session: Session, base: Base, known: set[str], listed: set[str]
) -> Iterator[Weakening]:
    """A test is only moved if a new test has its content or its name."""

    def is_test(path: str) -> bool:
        return is_module(path) and (
            path in known or path in listed or bool(_NAMED_AS_TEST.search(path))
        )

    added = {path for path, how in base.changes.items() if how == "A" and is_test(path)}
    by_blob, by_name = defaultdict(list), defaultdict(list)
    for path in sorted(added):
        by_blob[session.tree.blobs[path]].append(path)
        by_name[basename(path)].append(path)
    for path in (path for path, how in base.changes.items() if how == "D" and is_test(path)):
        alike = chain(by_blob[base.tree.blobs[path]], by_name[basename(path)])
        if moved := next(filter(added.__contains__, alike), None):
            added.remove(moved)
        else:
            yield Weakening(Loss.REMOVED, path, None, "is removed")


def _fewer_cases(base: Base, tests: Sequence[TestEntry], before: Counts) -> Iterator[Weakening]:
    """Cases that went to another file of the gate are not lost."""
    passed = (
        t
        for t in tests
        if t.status is Verdict.PASS and (t.test in before or base.changes.get(t.file) == "A")
    )
    lost = [
        (test.file, sum(before.get(test.test, ())) - test.passed - test.skipped) for test in passed
    ]
    gone = (sum(before[test]) for test in before.keys() - {test.test for test in tests})
    if sum(gone) + sum(number for _, number in lost) > 0:
        yield from (
            Weakening(Loss.REMOVED, file, None, f"has {_cases(n)} fewer")
            for file, n in lost
            if n > 0
        )


def _skipped(session: Session, base: Base, test: TestEntry, before: Counts) -> Iterator[Weakening]:
    if test.status is Verdict.PASS and test.test in before:
        if (number := test.skipped - before[test.test][1]) > 0:
            yield Weakening(
                Loss.SKIPPED, test.file, None, f"skips {_cases(number)} more than it did"
            )
    elif (test.skipped or test.status is not Verdict.PASS) and _is_new_mark(session, base, test):
        yield Weakening(Loss.SKIPPED, test.file, None, "has a new mark that skips tests")


def _is_new_mark(session: Session, base: Base, test: TestEntry) -> bool:
    if base.changes.get(test.file) != "M":
        return False
    then, now = (
        len(_SKIP_MARK.findall(tree.read(test.file))) for tree in (base.tree, session.tree)
    )
    return now > then


def _cases(number: int) -> str:
    return f"{number} case{'s' * (number != 1)}"
