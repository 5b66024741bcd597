"""Plans, results and facts as plain values, so that the planner's rules are tested with no I/O."""

from types import SimpleNamespace

from truegreen.ledger.passes import FilePass
from truegreen.model import gate, suite
from truegreen.model.gate import Basis, GatePlan, GateResult
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.verdict import Verdict

TREE = "this-tree"


def file(name):
    return suite.TestFile(name)


def names(tests):
    return "".join(sorted(test.file for test in tests))


def decision(name, action, basis=Basis.OBSERVED, **more):
    """Its reason is the same whatever it decides, so a rule that read reasons would go wrong."""
    return gate.TestDecision(test=file(name), action=action, basis=basis, reasons=(Reason(Why.NEEDED),), **more)


def runs(name, **more):
    return decision(name, Action.RUN, **more)


def reused(name, basis=Basis.OBSERVED, passed=1, **more):
    return decision(name, Action.REUSE, basis, passed=passed, **more)


def skipped(name, basis=Basis.OBSERVED, **more):
    return decision(name, Action.SKIP, basis, **more)


def plan_of(*decisions, **more):
    return GatePlan(tests=decisions, **more)


def running(plan):
    return names(one.test for one in plan.running)


def result_of(status, usages=None, rounds=1, **outcomes):
    """Each outcome is a verdict, or "flaky"."""
    files = {}
    for name, outcome in outcomes.items():
        verdict = Verdict.PASS if outcome == "flaky" else outcome
        usage = (usages or {}).get(name)
        files[file(name)] = FileResult(file(name), verdict, passed=1, flaky=outcome == "flaky", usage=usage)
    return GateResult(status=status, files=files, rounds=rounds)


def pass_of(name, tree=TREE, seconds=1.0, **more):
    return FilePass(file(name), tree, 1, 0, seconds, **more)


def load_facts(unproved=None, holding=(), will_prove=()):
    """A usage proves a load if it has the module. The files in `will_prove` are sure to load any."""
    unproved = {file(name): frozenset(loads) for name, loads in (unproved or {}).items()}
    return SimpleNamespace(
        holding={found.test: found for found in holding},
        unproved_loads=lambda tests: {test: unproved[test] for test in tests if test in unproved},
        proves_load=lambda test, usage, load: load.path in usage.modules,
        will_prove_load=lambda test, load: test.file in will_prove,
    )


def suite_facts(usages=None, **given):
    facts = {
        "loads": load_facts(),
        "files_can_interact": True,
        "shares_process": False,
        "shared_service": None,
        "answers_for_threshold": False,
        "passed_on_this_tree": False,
        "threshold_is_known_met": lambda: False,
        "known_usages": lambda: {file(name): usage for name, usage in (usages or {}).items()},
        "known_seconds": dict,
        "lost_module": lambda: False,
        "is_tracked": lambda path: path == "",
    }
    return SimpleNamespace(**facts | given)


def pass_facts(**given):
    """By default, the ledger had no pass."""
    facts = {
        "holding": {},
        "latest": {},
        "summary": None,
        "has_searched": True,
        "would_be_reused": tuple,
        "missed_failures": lambda plan, result: [],
    }
    return SimpleNamespace(**facts | given)
