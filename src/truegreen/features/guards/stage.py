"""Guard contracts as a part of a check.

Each contract is the one test of a gate of ours. So it is planned, stored and reused as tests are.
"""

import shlex
from collections.abc import Callable, Iterator

from msgspec import structs

from truegreen.check.entries import final_entry, planned_entry
from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turn, Turns
from truegreen.config.faults import nearest
from truegreen.config.guards import Guard, gate_of_guard
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import RunDirectory
from truegreen.features.guards.gates import contract_gates
from truegreen.model.guards import Fault, GuardFailure
from truegreen.model.plan import Action, GateEntry, GuardEntry, Plan, Reason, TestEntry, Why
from truegreen.model.verdict import Diagnostic, Refusal, Verdict, worst
from truegreen.plan.roles import Wanted


class GuardsStage(Stage):
    """Brings the contracts' gates into a check, and reports on each contract by itself."""

    def __init__(self, context: TreeContext) -> None:
        """Raises `Refusal` if the request names a guard that the config lacks."""
        self._context = context
        self._guards = _chosen_guards(context)
        self._only_guards = context.request.guards is not None
        # No shard divides them: the first takes them all.
        self._are_here = context.request.leads or self._only_guards
        runnable = {name: guard for name, guard in self._guards.items() if self._can_run(guard)}
        self._gates = contract_gates(runnable)

    def _can_run(self, guard: Guard) -> bool:
        return self._are_here and guard.file in self._context.tree.blobs

    def amend_wanted(self, wanted: Wanted) -> Wanted:
        """Add the contracts' gates, and what they need. `truegreen guards` wants nothing else."""
        if self._only_guards:
            wanted = Wanted()
        needed = list(wanted.needed)
        for guard in self._guards.values():
            needed += guard.needs
        internal = {**wanted.internal, **self._gates}
        return structs.replace(wanted, internal=internal, needed=tuple(needed))

    def after_turn(self, turn: Turn, run: RunDirectory) -> None:
        """Note how long a contract took."""
        if turn.gate.name in self._gates:
            run.note_time("guards", turn.seconds, turn.gate.name)

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """List each contract as it was planned."""
        return structs.replace(plan, guards=self._entries(turns, planned_entry))

    def describe_result(self, done: Plan, turns: Turns) -> Plan:
        """List each contract as it ended."""
        return structs.replace(done, guards=self._entries(turns, _ended_gate))

    def findings(self, turns: Turns) -> StageFindings:
        """A command that is only for guards cannot pass without any."""
        if self._guards or not self._only_guards:
            return StageFindings()
        hint = "Add a [guards.NAME] table to the config."
        nothing = Diagnostic("nothing-to-check", "there is no guard to check", hint)
        return StageFindings(problems=[nothing])

    def _entries(
        self, turns: Turns, describe_gate: Callable[[Turns, str], GateEntry]
    ) -> list[GuardEntry]:
        entries = []
        for name in self._guards:
            gate = gate_of_guard(name)
            if gate in self._gates:
                entries.append(self._contract_entry(name, describe_gate(turns, gate)))
            else:
                entries.append(self._entry_without_gate(name))
        return entries

    def _entry_without_gate(self, name: str) -> GuardEntry:
        """The entry of a contract that is another shard's, or whose adapter is missing."""
        if not self._are_here:
            return self._new_entry(name, Action.SKIP, (Reason(Why.ELSEWHERE),))
        message = f"guards.{name}.call: the tree has no file {self._guards[name].file!r}"
        hint = "Correct the path, which starts at the repository's root, or `git add` the file."
        problem = Diagnostic("guard-unloadable", message, hint, self._context.config_path)
        entry = self._new_entry(name, Action.RUN, (Reason(Why.BLOCKED, detail=problem.id),))
        return structs.replace(entry, status=Verdict.INCOMPLETE, diagnostics=[problem])

    def _contract_entry(self, name: str, gate: GateEntry) -> GuardEntry:
        test = next(iter(gate.tests), None)
        if test is None:  # The gate could not be planned.
            entry = self._new_entry(name, gate.action, gate.reasons)
            entry = structs.replace(entry, status=gate.status)
        else:
            entry = _with_result(self._new_entry(name, test.action, test.reasons), test)
        diagnostics = [*entry.diagnostics, *gate.diagnostics]
        entry = structs.replace(entry, engine=gate.engine, diagnostics=diagnostics)
        if entry.action is Action.RUN:
            entry = structs.replace(entry, log=gate.log)
        if entry.status in (Verdict.FAIL, Verdict.INCOMPLETE):
            command = ["truegreen", "guards", name, "--rev", self._context.tree.id]
            entry = structs.replace(entry, reproduce=shlex.join(command))
        return entry

    def _new_entry(self, name: str, action: Action, reasons: tuple[Reason, ...]) -> GuardEntry:
        guard = self._guards[name]
        kind = guard.kind or ""
        return GuardEntry(name=name, kind=kind, call=guard.call, action=action, reasons=reasons)


def _chosen_guards(context: TreeContext) -> dict[str, Guard]:
    guards = context.policy.guards
    names = context.request.guards
    if not names:
        return dict(guards)
    if unknown := list(_unknown_guards(context, names)):
        raise Refusal(*unknown)
    return {name: guard for name, guard in guards.items() if name in names}


def _unknown_guards(context: TreeContext, names: tuple[str, ...]) -> Iterator[Diagnostic]:
    guards = context.policy.guards
    for name in names:
        if name not in guards:
            yield Diagnostic("guard-unknown", f"there is no guard {name!r}", nearest(name, guards))


def _ended_gate(turns: Turns, name: str) -> GateEntry:
    """A contract gate as it ended. Only its contract counts towards the check's verdict."""
    entry = final_entry(turns, name)
    turn = turns.taken.get(name)
    if turn is None:
        return entry
    if turn.status is not Verdict.INCOMPLETE:
        # A broken promise explains itself, and needs no guess at what the sandbox withheld.
        diagnostics = [found for found in entry.diagnostics if found not in turn.hints]
        entry = structs.replace(entry, diagnostics=diagnostics)
    if turn.result and turn.result.has_own_fault:
        tests = [_sharing_fault(test, turn.status) for test in entry.tests]
        entry = structs.replace(entry, tests=tests)
    return entry


def _sharing_fault(test: TestEntry, gate_status: Verdict | None) -> TestEntry:
    """A fault of the whole gate, such as a write to the tree, taints its contract."""
    if test.action is not Action.RUN:
        return test
    status = worst([test.status or Verdict.INCOMPLETE, gate_status or Verdict.INCOMPLETE])
    return structs.replace(test, status=status)


def _with_result(entry: GuardEntry, test: TestEntry) -> GuardEntry:
    found = [fault.found for fault in test.failures if isinstance(fault, Fault)]
    failures = [failure for failure in found if isinstance(failure, GuardFailure)]
    doubts = [doubt for doubt in found if isinstance(doubt, Diagnostic)]
    if test.problem:
        doubts.append(Diagnostic("guard-unfinished", test.problem))
    failed_cases = [failure for failure in failures if failure.is_case]
    return structs.replace(
        entry,
        status=test.status,
        cases=test.passed + test.skipped + len(failed_cases),
        waived=test.skipped,
        seconds=test.seconds,
        failures=failures,
        diagnostics=doubts,
    )
