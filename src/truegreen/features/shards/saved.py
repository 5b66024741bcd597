"""A plan that is saved on one machine, and followed on others."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from truegreen.check.entries import plan_id
from truegreen.check.session import Session
from truegreen.context.request import Request
from truegreen.git.capture import Snapshot
from truegreen.model.plan import SCHEMA, Plan
from truegreen.model.shards import Terms, Timing
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import loads

_MOST_BYTES = 256 * 2**20
_MAKE_ONE = (
    "Make one for this tree with `truegreen plan --format json`, and keep it outside the checkout."
)


def times_of(plan: Plan, session: Session) -> list[Timing]:
    """This worktree's own times, and where it has none, those that it has read in the shared ledger."""
    names = [gate.name for gate in plan.gates]
    times = {
        (one.gate, one.test): one for one in (session.fetcher.times if session.fetcher else ())
    }
    for name in names:
        for one in session.ledger.times(name):
            times[name, one.test] = one
    found = sorted(times.values())
    return [
        one
        for one in found
        if one.gate in names and (not one.file or one.file in session.tree.blobs)
    ]


def load_plan(path: Path) -> Plan:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError(f"it is larger than {_MOST_BYTES >> 20} MiB")
        plan = loads(content, Plan)
        if plan.schema != SCHEMA or plan.terms is None:
            raise ValueError("another version of truegreen wrote it")
        if plan.plan_id != plan_id(plan.tree, plan.gates) or not all(
            test.reasons for gate in plan.gates for test in gate.tests
        ):
            raise ValueError("it has been altered, or is the result of a run")
    except (OSError, ValueError) as error:
        raise Refusal(
            Diagnostic("plan-unreadable", f"{path} is not a saved plan: {error}", _MAKE_ONE)
        ) from error
    return plan


def under_plan(request: Request, plan: Plan, snapshot: Snapshot) -> Request:
    """The request on the plan's terms. A shallow clone may lack the base, and then has only the plan to go by."""
    if plan.tree != snapshot.tree.id:
        message = f"the plan was made for the tree {plan.tree}, and this is {snapshot.tree.id}"
        raise Refusal(Diagnostic("plan-foreign", message, _MAKE_ONE))
    if request.coverage:  # It runs everything, so the plan only divides the work.
        return request
    terms, repository = plan.terms or Terms(), snapshot.repository
    given = request.base or os.environ.get("TRUEGREEN_BASE")
    asked = request.terms(
        given and (repository.resolve(given) or repository.resolve(given, "tree") or given)
    )
    if conflicts := list(_conflicts(asked, terms)):
        message = f"the plan was made with other options: it differs in {', '.join(conflicts)}"
        raise Refusal(
            Diagnostic(
                "plan-conflict", message, "Give them to `truegreen plan`: the plan carries them."
            )
        )
    base = terms.base if terms.base and repository.resolve(terms.base, "tree") else None
    return structs.replace(request, **structs.asdict(terms) | {"base": base})


def _conflicts(asked: Terms, planned: Terms) -> Iterator[str]:
    for field in structs.fields(Terms):
        if getattr(asked, field.name) not in (field.default, getattr(planned, field.name)):
            yield (
                "the gates named" if field.name == "gates" else f"--{field.name.replace('_', '-')}"
            )
