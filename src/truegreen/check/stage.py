"""How a feature plugs into a check."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

from msgspec import Struct

from truegreen.check.turns import Turn, Turns
from truegreen.context.gate import ResolvedGate
from truegreen.execute.job import GateJob
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.running import Executor
from truegreen.model.gate import Basis, GatePlan, GateResult, Round
from truegreen.model.plan import Plan, RunRecord
from truegreen.model.shards import Timing
from truegreen.model.verdict import Diagnostic
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Lineup, Role, Wanted


class StageFindings(Struct, frozen=True, kw_only=True):
    """What a stage has to say of a check as a whole."""

    # Any of these fails the check.
    failures: Sequence[Diagnostic] = ()
    # Any of these makes the check incomplete.
    problems: Sequence[Diagnostic] = ()
    warnings: Sequence[Diagnostic] = ()
    # What the stage's own parts rest on. `plan.trust` weighs these with those of the gates.
    bases: Sequence[Basis] = ()


class Stage:
    """A feature overrides the steps that it needs. They are listed in the order that they happen.

    A stage is made for one check. The steps for a single gate are called on that gate's thread.
    """

    # Choosing the gates.

    def amend_wanted(self, wanted: Wanted) -> Wanted:
        """Change which gates the check calls for."""
        return wanted

    def amend_lineup(self, lineup: Lineup) -> Lineup:
        """Change the gates once their needs and triggers are known."""
        return lineup

    def before_gates(self, run: RunDirectory) -> bool:
        """Do work that comes before the gates. False means that it failed, so they need not run."""
        return True

    # For each gate.

    def around_turn(
        self, gate: ResolvedGate, executor: Executor
    ) -> AbstractContextManager[Executor]:
        """Stay open for the gate's whole turn, and give its executor. May raise `Cancelled`."""
        return nullcontext(executor)

    def before_planning(self, inputs: GateInputs, executor: Executor) -> None:
        """Add to the ledger what this gate's plan may use."""

    def amend_plan(self, gate: ResolvedGate, role: Role, plan: GatePlan) -> GatePlan:
        """Change the draft of a gate's plan. Whatever is left out must state its basis."""
        return plan

    def around_round(self, job: GateJob, this_round: Round) -> AbstractContextManager[GateJob]:
        """Stay open while a round's children run, and give the job that they run in."""
        return nullcontext(job)

    def starts_over(self, gate: ResolvedGate, result: GateResult) -> bool:
        """Have this round run anew, and forget all that it found, however it ended."""
        return False

    def next_round(self, gate: ResolvedGate, plan: GatePlan, result: GateResult) -> Round | None:
        """Call for more files after a green round."""
        return None

    def objections(self, turn: Turn) -> Sequence[Diagnostic]:
        """Why a gate that has passed, or whose pass is reused, must fail all the same."""
        return ()

    def after_turn(self, turn: Turn, run: RunDirectory) -> None:
        """Take note of a gate that has had its turn in a run, however that ended."""

    # After the gates.

    def after_gates(self, turns: Turns, executor: Executor) -> None:
        """Plan, and if the executor has a run then run, the parts that build on the gates."""

    def known_times(self, turns: Turns) -> Iterable[Timing]:
        """For `plan`: how long things took elsewhere. This worktree's own times outrank them."""
        return ()

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """Add the stage's parts to the document, as they were planned."""
        return plan

    def describe_result(self, done: Plan, turns: Turns) -> Plan:
        """Put the stage's parts, as they ended, in place of the planned ones."""
        return done

    def findings(self, turns: Turns) -> StageFindings:
        """What the stage has to say of the check as a whole."""
        return StageFindings()

    def conclude(self, record: RunRecord, turns: Turns, run: RunDirectory) -> RunRecord:
        """Make the record that is kept out of the check's own. It may be of an interrupted run."""
        return record
