"""The proof of a change: do its tests fail without it, and does some test hold each of its lines?"""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import structs

from truegreen.check.gates import Gates
from truegreen.check.records import INTERRUPTED, finished, recorded
from truegreen.check.session import Session
from truegreen.config.controls import Catcher, ChangeProof
from truegreen.config.gates import TestGate
from truegreen.config.globs import matcher
from truegreen.config.load import PYPROJECT
from truegreen.context.bases import Base
from truegreen.context.policy import unmatched_globs
from truegreen.context.request import Request
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.features.controls.baseline import Baseline, Part
from truegreen.features.controls.bench import Bench
from truegreen.features.controls.case import regular_files
from truegreen.features.controls.edits import unified_diff
from truegreen.features.controls.faults import Fault, as_toml, draw
from truegreen.features.controls.hunt import Hunt
from truegreen.features.controls.on_base import trials_on_base
from truegreen.features.controls.soundness import syntax_errors
from truegreen.features.controls.sources import ChangedSources, changed_sources
from truegreen.features.controls.suspects import Suspect, Suspects
from truegreen.model.controls import ChangeEntry, ControlOutcome, FaultEntry
from truegreen.model.events import Listener
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action, RunRecord
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.runners.compiling import EditedFile
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.faults import mutations_in

_Finding = tuple[Verdict, Diagnostic]


def check_change(session: Session, listener: Listener, given: Mapping[str, int]) -> RunRecord:
    """`given` holds settings from the command line. The test gates are checked first, which fills their records."""
    base, names = _base(session), _test_gates(session)
    session.request = structs.replace(session.request, gates=names)
    settings = structs.replace(session.policy.change, **given)
    run = RunDirectory(session.repository.root, session.request.run_dir)
    gates = Gates(session, run, listener)
    change = ChangeEntry(seed=settings.seed, gating=settings.is_gating)
    problems = list(
        unmatched_globs("change", {"sources": settings.sources}, session.tree, session.config_path)
    )
    findings: list[_Finding] = []
    is_green = False
    try:
        gates.go()
        is_green = all(
            one.status is Verdict.PASS or one.action is Action.SKIP
            for one in gates.entries.values()
        )
        if is_green and not problems:
            with suppress(Cancelled):
                findings += _Proof(session, gates, base, settings, run).fill(change, listener)
            findings += _shortfalls(change, settings)
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    plan = structs.replace(
        gates.plan(), base=base.commit, changes=base.changes, partial=False, rules=[], guards=[]
    )
    done = structs.replace(plan, gates=list(gates.entries.values()))
    record = recorded(done, session.snapshot, run, problems, (status for status, _ in findings))
    record.change = change if is_green else None
    record.diagnostics += [*(found for _, found in findings), *session.warnings]
    return finished(plan, record, run)


def _base(session: Session) -> Base:
    """A tree that has itself passed is its own base, which would leave nothing to prove."""
    base = (
        session.base
        if session.base and (session.base.changes or session.base.named)
        else session.bases.previous()
    )
    if base is None:
        hint = "Commit something first, or name a revision with --base."
        raise Refusal(
            Diagnostic("change-no-base", "there is no earlier commit to compare with", hint)
        )
    return base


def _test_gates(session: Session) -> tuple[str, ...]:
    stages = ("commit", session.request.stage)
    if names := tuple(
        name
        for name, gate in session.policy.gates.items()
        if isinstance(gate, TestGate) and gate.stage in stages
    ):
        return names
    hint = "Give the config a gate with a `runner`, or bring in the full ones with `--stage full`."
    raise Refusal(
        Diagnostic("nothing-to-check", "there is no test gate to prove the change with", hint)
    )


class _Proof:
    def __init__(
        self, session: Session, gates: Gates, base: Base, settings: ChangeProof, run: RunDirectory
    ) -> None:
        self._session, self._base, self._settings, self._run = session, base, settings, run
        self._gates = session.request.gates
        cores = Cores(session.cancel, serial=session.request.serial)
        bench = Bench(
            session.on(session.tree, Request(keep_going=True)),
            run.within("baseline"),
            cores,
            session.built,
        )
        self._bench = bench
        self._baseline = Baseline(bench, gates.entries, lambda _gate: True)
        self._lines = session.tree.changed_lines(base.tree)

    def fill(self, change: ChangeEntry, listener: Listener) -> list[_Finding]:
        """Raises `Cancelled`."""
        session = self._session
        sources = changed_sources(session, self._baseline, self._gates, self._base.changes)
        contents = self._to_break(sources)
        found = {
            path: mutations_in(
                path, content, self._lines[path] - sources.test_lines.get(path, set())
            )
            for path, content in contents.items()
        }
        possible = {path: mutations for path, mutations in found.items() if mutations is not None}
        faults = draw(possible, contents, self._settings.faults, self._settings.seed)
        change.possible, change.faults = sum(map(len, possible.values())), list(map(_entry, faults))
        change.on_base += trials_on_base(
            session, self._baseline, self._base, self._gates, self._lines, sources, self._run
        )
        clock = time.monotonic()
        suspects = Suspects(session, self._baseline, self._gates, self._lines)
        work = list(
            zip(faults, change.faults, self._passing(list(map(suspects.of, faults))), strict=True)
        )
        Hunt(session, suspects, self._run, listener).go(work)
        self._confirm([piece for piece in work if piece[1].caught_by])
        self._run.note_time("faults", time.monotonic() - clock)
        prefix = "tool.truegreen." if session.config_path == PYPROJECT else ""
        for fault, entry, _ in work:
            entry.control = entry.caught_by and as_toml(fault, entry.caught_by, prefix)
        status = Verdict.PASS if self._settings.min_caught is None else Verdict.INCOMPLETE
        message, hint = (
            "it cannot be parsed, so no fault was made in it",
            "Leave it out of `change.sources`.",
        )
        return [
            (status, Diagnostic("change-unparsed", message, hint, path))
            for path in found
            if path not in possible
        ]

    def _confirm(self, caught: list[tuple[Fault, FaultEntry, list[Suspect]]]) -> None:
        """A fault is not caught if it broke its file, or if the test fails on its own without it too."""
        by_gate: dict[str, list[tuple[EditedFile, FaultEntry, TestFile]]] = {}
        for fault, entry, tried in caught:
            file = (entry.caught_by or "").partition("::")[0]
            for one in (one for one in tried if one.test.file == file):
                edited = EditedFile(fault.path, fault.original, fault.edited)
                by_gate.setdefault(one.gate, []).append((edited, entry, one.test))
        for gate, own in by_gate.items():
            errors = syntax_errors(
                self._bench.aside("compile"), gate, [edited for edited, _, _ in own]
            )
            for edited, entry, test in own:
                if doubt := errors.get(edited) or self._baseline.doubt_apart(gate, [test]):
                    entry.outcome, entry.caught_by, entry.detail = (
                        ControlOutcome.INCONCLUSIVE,
                        None,
                        doubt,
                    )

    def _to_break(self, sources: ChangedSources) -> dict[str, bytes]:
        """The changed files in which faults are made."""
        coverage = self._session.policy.coverage
        if self._settings.sources:
            chosen = set(filter(matcher(self._settings.sources), self._lines)) - sources.tests
        else:
            chosen = set(filter(matcher(coverage.sources if coverage else ("**",)), sources.paths))
        code = (
            path
            for path in self._lines
            if path in chosen and dialect_of(path) not in (None, Dialect.STYLE)
        )
        return regular_files(self._session.tree, code)

    def _passing(self, lists: list[list[Suspect]]) -> list[list[Suspect]]:
        """Only a test that has been seen to pass can catch anything."""
        parts = {
            one: Part(Catcher("", "test", ""), one.gate, (one.test,))
            for found in lists
            for one in found
        }
        self._baseline.prove(parts.values())
        sound = {one for one, part in parts.items() if not self._baseline.doubt(part)}
        return [[one for one in found if one in sound] for found in lists]


def _entry(fault: Fault) -> FaultEntry:
    diff = unified_diff({fault.path: fault.original}, {fault.path: fault.edited})
    return FaultEntry(
        path=fault.path, line=fault.mutation.line, kind=fault.mutation.kind, diff=diff
    )


def _shortfalls(change: ChangeEntry, settings: ChangeProof) -> Iterator[_Finding]:
    """Faults in doubt count as neither caught nor survived, so they can only leave the answer open."""
    outcomes, least = [fault.outcome for fault in change.faults], settings.min_caught
    caught, survived = (
        outcomes.count(ControlOutcome.CAUGHT),
        outcomes.count(ControlOutcome.SURVIVED),
    )
    if least and change.possible and not outcomes:
        yield (
            Verdict.INCOMPLETE,
            Diagnostic("change-unheld", "no fault was tried", "Raise `faults` above 0."),
        )
    elif least is not None and 100 * caught < least * len(outcomes):
        status = (
            Verdict.FAIL
            if 100 * (len(outcomes) - survived) < least * len(outcomes)
            else Verdict.INCOMPLETE
        )
        message = f"tests caught {caught} of {len(outcomes)} faults, and change.min_caught asks for {least:g}%"
        yield (
            status,
            Diagnostic(
                "change-unheld", message, "Add a test that fails on each fault that is shown above."
            ),
        )
    if settings.tests_fail_on_base and (
        idle := [trial for trial in change.on_base if trial.status is Verdict.PASS]
    ):
        message = f"{len(idle)} of the new and changed tests would pass without the change too"
        yield (
            Verdict.FAIL,
            Diagnostic("change-untested", message, "Make them assert what changed.", idle[0].file),
        )
