"""Finds the tests that may execute a fault, and so may catch it."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from msgspec import Struct

from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.change.faults import Fault
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.suite import TestFile
from truegreen.plan.affected import reaching, unforeseen


class Candidate(Struct, frozen=True):
    """A test file that may catch a fault."""

    gate: str
    test: TestFile
    seconds: float
    # Its record shows that it runs the code. Any other only might.
    is_seen: bool


class _Place(Struct, frozen=True):
    """A function of the tree under test, by its index, or with None the top level of its file."""

    path: str
    function: int | None


class CandidateFinder:
    """Goes by a test's latest pass where that has a full record, and else by the import graph."""

    def __init__(self, baseline: Baseline, gates: Collection[str]) -> None:
        self._baseline = baseline
        self._context = baseline.runner.context
        self._passes = {gate: self._recorded_passes(gate) for gate in gates}
        self._fingerprints = Fingerprints(self._context.tree, self._context.cache)
        self._found: dict[_Place, list[Candidate]] = {}

    def candidates_for(self, fault: Fault) -> list[Candidate]:
        """The tests of all the gates that may execute the fault. None is quarantined."""
        place = _Place(fault.path, fault.mutation.function)
        if place not in self._found:
            self._found[place] = []
            for gate in self._passes:
                self._found[place].extend(self._candidates_in(gate, place))
        return self._found[place]

    def _recorded_passes(self, gate: str) -> dict[TestFile, FilePass]:
        """The latest passes whose records are complete, of the tests that pass on this tree."""
        planner = self._baseline.turn(gate).files
        if planner is None:
            return {}
        passes = {}
        for test, found in planner.stored.latest.items():
            is_complete = found.usage is not None and not found.usage.opaque
            if is_complete and self._baseline.has_result(gate, test):
                passes[test] = found
        return passes

    @cached_property
    def _changes_since(self) -> dict[str, Mapping[str, Change]]:
        """How this tree differs from each pass's own. A tree that git has lost is missing."""
        tree = self._context.tree
        trees: set[str] = set()
        for passes in self._passes.values():
            trees.update(found.tree for found in passes.values())
        return {**tree.changes_from(trees - {tree.id}), tree.id: {}}

    def _candidates_in(self, gate: str, place: _Place) -> list[Candidate]:
        decisions = self._baseline.turn(gate).plan.tests
        passes = {
            test: found
            for test, found in self._passes[gate].items()
            if found.tree in self._changes_since
        }
        unrecorded = [decision.test for decision in decisions if decision.test not in passes]
        feeds_a_build = self._feeds_a_build(gate, place.path)
        reached: Collection[TestFile] = unrecorded
        if not feeds_a_build:
            reached = self._reached_by_graph(gate, unrecorded, place.path)
        history = self._context.ledger.history(gate)

        candidates = []
        for decision in decisions:
            if decision.quarantined:
                continue
            test = decision.test
            if found := passes.get(test):
                is_seen = self._has_run(found, place)
                # A test that uses what is built from the file may run the code anywhere.
                if is_seen or (feeds_a_build and self._uses_outputs(found)):
                    candidates.append(Candidate(gate, test, found.seconds, is_seen))
            elif test in reached:
                seconds = 0.0
                if test in history:
                    seconds = history[test].seconds
                candidates.append(Candidate(gate, test, seconds, is_seen=False))
        return candidates

    def _feeds_a_build(self, gate: str, path: str) -> bool:
        builds = map(self._baseline.turn, self._baseline.turn(gate).gate.upstream)
        return any(build.inputs.kinds.is_input(path) for build in builds)

    def _reached_by_graph(self, gate: str, tests: Collection[TestFile], path: str) -> set[TestFile]:
        planner = self._baseline.turn(gate).files
        if planner is None or not tests:
            return set()
        scopes = planner.scopes()
        return {*reaching(scopes, [path]), *unforeseen(scopes, [path])}.intersection(tests)

    def _has_run(self, found: FilePass, place: _Place) -> bool:
        assert found.usage
        if place.path not in found.usage.modules:
            return False
        functions = found.usage.modules[place.path]
        if functions is None or place.function is None:
            return True
        change = self._changes_since[found.tree].get(place.path)
        if change is None:
            return place.function in functions
        return self._was_among(functions, place.path, place.function, change)

    def _was_among(self, ran: Collection[int], path: str, function: int, change: Change) -> bool:
        """A record numbers the functions of a file as it was in the pass's own tree."""
        if not change.before or not change.after:
            return True
        before = self._fingerprints.get(path, change.before)
        now = self._fingerprints.get(path, change.after)
        if before is None or now is None:
            return True
        keys = {body.key for index, body in enumerate(before.bodies) if index in ran}
        return now.bodies[function].key in keys

    def _uses_outputs(self, found: FilePass) -> bool:
        assert found.usage
        used = (*found.usage.modules, *found.usage.read)
        return any(path not in self._context.tree.blobs for path in used)


def by_gate(candidates: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    """The candidates of each gate, with their order kept."""
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.gate, []).append(candidate)
    return groups


def tests_by_gate(candidates: Iterable[Candidate]) -> dict[str, list[TestFile]]:
    """The files of each gate among these candidates, in order and each once."""
    tests = {}
    for gate, own in by_gate(candidates).items():
        tests[gate] = list(dict.fromkeys(candidate.test for candidate in own))
    return tests
