"""A plan that is saved on one machine, and followed on others."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct, structs

from truegreen.check.entries import plan_id
from truegreen.context.bases import named_revision
from truegreen.context.request import Request
from truegreen.git.capture import Snapshot
from truegreen.git.repository import Repository
from truegreen.model.plan import (
    SCHEMA,
    THROUGH_LOADING,
    Action,
    GateEntry,
    Plan,
    Reason,
    TestEntry,
    Why,
)
from truegreen.model.shards import Terms
from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import loads

_MOST_BYTES = 256 * 2**20
_MAKE_ONE = (
    "Make one for this tree with `truegreen plan --format json`, and keep it outside the checkout."
)


class SavedTest(Struct, frozen=True, kw_only=True):
    """What a saved plan has decided on one test file."""

    action: Action
    reasons: tuple[Reason, ...]
    passed: int = 0
    skipped: int = 0
    # It is reused only if some test is seen to load these changed modules.
    awaits: frozenset[ModuleLoad] = frozenset()
    # It is left out for its gate's stage, which holds under any key.
    is_left_to_full_run: bool = False
    # The changed module that it runs for, and so is expected to load.
    promised_module: str | None = None
    # Its pass holds, and it runs only since it leaves something for another file.
    only_precedes: bool = False


class SavedGate(Struct, frozen=True, kw_only=True):
    """What a saved plan has decided on one gate. A command has no tests."""

    # The gate's key on the machine that made the plan.
    key: str | None
    action: Action
    reasons: tuple[Reason, ...] = ()
    tests: Mapping[TestFile, SavedTest] = {}


def load_plan(path: Path) -> Plan:
    """Read what `truegreen plan` has written. Raises `Refusal` if it is anything else."""
    try:
        return _read(path)
    except (OSError, ValueError) as error:
        message = f"{path} is not a saved plan: {error}"
        raise Refusal(Diagnostic("plan-unreadable", message, _MAKE_ONE)) from error


def saved_gates(plan: Plan) -> dict[str, SavedGate]:
    """The plan's decisions as data. No other code reads the reasons that it states."""
    return {gate.name: _saved_gate(gate) for gate in plan.gates}


def under_plan(request: Request, plan: Plan, snapshot: Snapshot) -> Request:
    """The request on the plan's terms. Raises `Refusal` if the two do not fit."""
    if plan.tree != snapshot.tree.id:
        message = f"the plan was made for the tree {plan.tree}, and this is {snapshot.tree.id}"
        raise Refusal(Diagnostic("plan-foreign", message, _MAKE_ONE))
    if request.coverage:  # It runs everything, so the plan only divides the work.
        return request

    repository = snapshot.repository
    terms = plan.terms or Terms()
    asked = request.terms(_named_base(request, repository))
    if conflicts := list(_conflicts(asked, terms)):
        message = f"the plan was made with other options: it differs in {', '.join(conflicts)}"
        hint = "Give them to `truegreen plan`: the plan carries them."
        raise Refusal(Diagnostic("plan-conflict", message, hint))

    if terms.base and not repository.resolve(terms.base, "tree"):
        # A shallow clone may lack the base, and then has only the plan to go by.
        terms = structs.replace(terms, base=None)
    return structs.replace(request, **structs.asdict(terms))


def _read(path: Path) -> Plan:
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise ValueError(f"it is larger than {_MOST_BYTES >> 20} MiB")
    plan = loads(content, Plan)
    if plan.schema != SCHEMA or plan.terms is None:
        raise ValueError("another version of truegreen wrote it")
    if plan.plan_id != plan_id(plan.tree, plan.gates) or any(map(_lacks_a_reason, plan.gates)):
        raise ValueError("it has been altered, or is the result of a run")
    return plan


def _lacks_a_reason(gate: GateEntry) -> bool:
    return not all(test.reasons for test in gate.tests)


def _saved_gate(gate: GateEntry) -> SavedGate:
    tests = {entry.test: _saved_test(entry) for entry in gate.tests}
    return SavedGate(key=gate.key, action=gate.action, reasons=gate.reasons, tests=tests)


def _saved_test(entry: TestEntry) -> SavedTest:
    awaits = set()
    for path in entry.awaits:
        for loader in entry.loaders:
            awaits.add(ModuleLoad(path, loader, must_finish=path.endswith(".py")))
    cause = entry.reasons[0]
    promised_module = None
    if cause.kind in (*THROUGH_LOADING, Why.WITNESS):
        promised_module = cause.path
    return SavedTest(
        action=entry.action,
        reasons=entry.reasons,
        passed=entry.passed,
        skipped=entry.skipped,
        awaits=frozenset(awaits),
        is_left_to_full_run=cause.kind is Why.STAGE,
        promised_module=promised_module,
        only_precedes=cause.kind is Why.PRECEDES,
    )


def _named_base(request: Request, repository: Repository) -> str | None:
    """The id of the base that the user named, or the name itself if this clone lacks it."""
    name = named_revision(request)
    if not name:
        return None
    return repository.resolve(name) or repository.resolve(name, "tree") or name


def _conflicts(asked: Terms, planned: Terms) -> Iterator[str]:
    """The options that were given here, and given otherwise to the plan."""
    for field in structs.fields(Terms):
        value = getattr(asked, field.name)
        if value in (field.default, getattr(planned, field.name)):
            continue
        if field.name == "gates":
            yield "the gates named"
        else:
            yield "--" + field.name.replace("_", "-")
