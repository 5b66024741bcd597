"""Finds the tests that ran at the base, and no longer do."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from posixpath import basename

from msgspec import Struct

from truegreen.context.bases import WHOLE_CHECK, Base
from truegreen.features.weakening.edits import edits_to, is_named_as_test
from truegreen.git.tree import Tree
from truegreen.ledger.passes import Ledger
from truegreen.model.plan import GateEntry, TestEntry
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.model.weakening import Loss, Weakening
from truegreen.syntax.dialects import is_module

_SKIP_MARK = re.compile(
    rb"\.(?:skip|skip[Ii]f|skipUnless|skipTest|importorskip|todo|fixme|ignore)\b"
    rb"|\bx(?:it|test|describe)\s*\(|\b(?:skip|todo|ignore)\s*:"
)


class _Cases(Struct, frozen=True):
    """How many cases a test file had at the base, and how many of those it skipped."""

    total: int
    skipped: int


_Suite = dict[TestFile, _Cases]


def lost_tests(
    ledger: Ledger, base: Base, tree: Tree, gates: Sequence[GateEntry]
) -> list[Weakening]:
    """The test files and cases that were removed, dropped from a gate, or newly skipped.

    The ledger knows what ran if the base passed here. Otherwise names and text must tell.
    """
    suites = _suites_at_base(ledger, base, gates)
    listed: set[str] = set()
    for gate in gates:
        listed.update(test.file for test in gate.tests)
    known = set(listed)
    for suite in suites.values():
        known.update(test.file for test in suite)

    losses = list(_removed_files(base, tree, known))
    for gate in gates:
        if not gate.tests:
            continue
        before = suites.get(gate.name, {})
        losses.extend(_unlisted_files(gate.name, tree, before, listed))
        losses.extend(_removed_cases(base, gate.tests, before))
        for test in gate.tests:
            if message := _new_skips(base, tree, test, before.get(test.test)):
                losses.append(Weakening(Loss.SKIPPED, test.file, None, message))
    return list(dict.fromkeys(losses))


def _suites_at_base(ledger: Ledger, base: Base, gates: Sequence[GateEntry]) -> dict[str, _Suite]:
    """A gate may have had another key at the base, which the whole check's pass remembers."""
    keys = {gate.name: gate.key for gate in gates if gate.key}
    for check in ledger.gate_passes(WHOLE_CHECK, [base.tree.id]).values():
        keys.update(check.keys)

    suites: dict[str, _Suite] = {}
    for name, key in keys.items():
        if settled := ledger.settled(key, base.tree.id):
            suites[name] = {
                test: _Cases(passed + skipped, skipped) for test, passed, skipped in settled.tests
            }
    return suites


def _removed_files(base: Base, tree: Tree, known: Collection[str]) -> Iterator[Weakening]:
    """A deleted test was only moved if a new one has its content or name, or others its cases."""
    added = set(_changed_tests(base, "A", known))
    by_blob = defaultdict(list)
    by_name = defaultdict(list)
    for path in sorted(added):
        by_blob[tree.blobs[path]].append(path)
        by_name[basename(path)].append(path)

    removed = []
    for path in _changed_tests(base, "D", known):
        for alike in by_blob[base.tree.blobs[path]] + by_name[basename(path)]:
            if alike in added:
                added.remove(alike)
                break
        else:
            removed.append(path)
    dispersed = _dispersed(removed, [*added, *_changed_tests(base, "M", known)], base, tree)
    for path in removed:
        if path not in dispersed:
            yield Weakening(Loss.REMOVED, path, None, "is removed")


def _dispersed(removed: list[str], others: list[str], base: Base, tree: Tree) -> set[str]:
    if not removed or not others:
        return set()
    from truegreen.features.weakening.assertions import dispersed_files

    return dispersed_files(edits_to([*removed, *sorted(others)], base, tree))


def _changed_tests(base: Base, letter: str, known: Collection[str]) -> Iterator[str]:
    """The test files whose change git marks with this letter."""
    for path, how in base.changes.items():
        if how != letter or not is_module(path):
            continue
        if path in known or is_named_as_test(path):
            yield path


def _unlisted_files(gate: str, tree: Tree, before: _Suite, listed: set[str]) -> Iterator[Weakening]:
    """The gate's files that are still in the tree, but which no gate runs."""
    remaining = {test.file for test in before if test.file in tree.blobs}
    for file in sorted(remaining - listed):
        yield Weakening(Loss.NARROWED, file, None, f"is no longer among the files of {gate}")


def _removed_cases(base: Base, tests: Sequence[TestEntry], before: _Suite) -> Iterator[Weakening]:
    """Cases that went to another file of the gate are not lost, so its total must have fallen."""
    fewer: dict[TestFile, int] = {}
    for test in tests:
        if test.status is not Verdict.PASS:
            continue
        total = test.passed + test.skipped
        if test.test in before:
            fewer[test.test] = before[test.test].total - total
        elif base.changes.get(test.file) == "A":
            fewer[test.test] = -total

    gone = before.keys() - {test.test for test in tests}
    in_gone_files = sum(before[file].total for file in gone)
    if in_gone_files + sum(fewer.values()) <= 0:
        return
    for file, number in fewer.items():
        if number > 0:
            yield Weakening(Loss.REMOVED, file.file, None, f"has {_cases(number)} fewer")


def _new_skips(base: Base, tree: Tree, test: TestEntry, before: _Cases | None) -> str | None:
    """Says what a file newly skips: by its counts if both are known, and else by its text."""
    has_passed = test.status is Verdict.PASS
    if has_passed and before is not None:
        if test.skipped > before.skipped:
            return f"skips {_cases(test.skipped - before.skipped)} more than it did"
        return None
    if has_passed and not test.skipped:
        return None
    if base.changes.get(test.file) != "M":
        return None
    if _skip_marks(tree, test.file) > _skip_marks(base.tree, test.file):
        return "has a new mark that skips tests"
    return None


def _skip_marks(tree: Tree, path: str) -> int:
    return len(_SKIP_MARK.findall(tree.read(path)))


def _cases(number: int) -> str:
    if number == 1:
        return "1 case"
    return f"{number} cases"
