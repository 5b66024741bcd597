"""A run of the controls alone. It is no check of the tree, so the tree becomes no base by it."""

from msgspec import structs

from truegreen.check.records import INTERRUPTED, empty_plan, finished, recorded
from truegreen.check.session import Session
from truegreen.config.faults import nearest
from truegreen.execute.rundir import RunDirectory
from truegreen.features.controls.declared import Controls
from truegreen.model.events import Listener
from truegreen.model.plan import Action, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import digest


def check_controls(session: Session, listener: Listener, names: tuple[str, ...]) -> RunRecord:
    declared = session.policy.controls
    if unknown := {name: nearest(name, declared) for name in names if name not in declared}:
        raise Refusal(
            *(
                Diagnostic("control-unknown", f"there is no control {n!r}", unknown[n])
                for n in unknown
            )
        )
    run = RunDirectory(session.repository.root, session.request.run_dir)
    controls, problems = Controls(session, run, listener, names), []
    try:
        controls.go()
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    if all(entry.action is Action.SKIP for entry in controls.entries):
        hint = "Add a [controls.NAME] table, name one whose tests are `manual`, or try `truegreen controls --change`."
        problems.append(Diagnostic("nothing-to-check", "there is no control to check", hint))
    plan_id = digest(session.tree.id, [entry.name for entry in controls.entries])
    plan = empty_plan(session.tree.id, plan_id, partial=len(controls.entries) < len(declared))
    plan.controls = controls.planned
    done = structs.replace(plan, controls=controls.entries)
    return finished(plan, recorded(done, session.snapshot, run, problems), run)
