"""Which files keep their passes although their gate did not pass.

The next run leaves them out. So none is kept if that could hide a fault of the whole run.
"""

import re
from collections.abc import Collection, Sequence

from truegreen.config.gates import TestGate
from truegreen.git.tree import Tree
from truegreen.model.gate import GatePlan, GateResult
from truegreen.model.outcome import FileResult
from truegreen.model.paths import basename
from truegreen.model.suite import Suite
from truegreen.model.verdict import Verdict
from truegreen.plan.inputs import GateInputs

_TEARDOWN = rb"global(?:Setup|Teardown)"
_LOCKFILE = r"lock|shrinkwrap"


def worth_keeping(
    inputs: GateInputs, suite: Suite, plan: GatePlan, result: GateResult
) -> list[FileResult]:
    """The clean passes of a gate that failed in some file, or was stopped, that may be stored."""
    passed = result.clean_passes
    config = inputs.gate.config
    if not passed or not isinstance(config, TestGate) or config.is_internal:
        return passed
    is_whole = len(plan.running) == len(plan.tests)
    if is_whole and suite.has_threshold and config.thresholds == "full":
        return []  # A run of the rest would apply no threshold.
    settings = _settings(inputs, config, suite)
    passed = _without_late_faults(inputs, config, settings, result)
    # A stop forestalls a global teardown, and a file's failure hides its exit status. That file may
    # then be deleted. So one file must run again, for the runner to be seen through to its end.
    if _was_stopped_at_the_end(plan, result) or re.search(_TEARDOWN, settings):
        return _without_quickest(plan, passed)
    return passed


def _without_late_faults(
    inputs: GateInputs, config: TestGate, settings: bytes, result: GateResult
) -> list[FileResult]:
    """Leave out the files that may cause a fault which the runner reports only as it ends."""
    signs = config.runner.late_faults
    if signs.in_log and result.log and re.search(signs.in_log.encode(), result.log.read_bytes()):
        return []
    context = inputs.gate.context
    ran_to_the_end = context.request.keep_going and not result.was_cancelled
    if ran_to_the_end:
        return result.clean_passes
    if signs.in_settings and re.search(signs.in_settings.encode(), settings):
        return []
    if signs.in_module:
        return _without_users_of(signs.in_module, context.tree, result.clean_passes)
    return result.clean_passes


def _without_users_of(
    signs: Sequence[str], tree: Tree, passed: list[FileResult]
) -> list[FileResult]:
    """Leave out the files that use a module with all these signs. With no usage, any may."""
    every_module = {path for path in tree.blobs if path.endswith(".py")}
    used: dict[int, Collection[str]] = {}
    for position, result in enumerate(passed):
        used[position] = every_module
        if result.usage:
            used[position] = result.usage.modules
    suspect = set()
    for path, content in _contents(tree, set[str]().union(*used.values())).items():
        if all(re.search(sign.encode(), content) for sign in signs):
            suspect.add(path)
    return [passed[position] for position, paths in used.items() if suspect.isdisjoint(paths)]


def _was_stopped_at_the_end(plan: GatePlan, result: GateResult) -> bool:
    """Whether every file that counts has passed, although the gate has not."""
    blocking = (decision.test for decision in plan.running if not decision.quarantined)
    return all(result.status_of(test) is Verdict.PASS for test in blocking)


def _without_quickest(plan: GatePlan, passed: list[FileResult]) -> list[FileResult]:
    quarantined = {decision.test for decision in plan.running if decision.quarantined}
    blocking = [result for result in passed if result.test not in quarantined]
    quickest = min(blocking, key=lambda result: result.seconds, default=None)
    return [result for result in passed if result is not quickest]


def _settings(inputs: GateInputs, config: TestGate, suite: Suite) -> bytes:
    """The text of all that configures the runner: the gate's own words, and the config files."""
    tree = inputs.gate.context.tree
    paths = set(suite.configs)
    for path in inputs.kinds.shared_among(tree.blobs):
        if not re.search(_LOCKFILE, basename(path)):
            paths.add(path)
    words = " ".join([*config.stated_command, *config.args, *config.set_env.values()])
    return b"\n".join([words.encode(errors="replace"), *_contents(tree, paths).values()])


def _contents(tree: Tree, paths: Collection[str]) -> dict[str, bytes]:
    files = [path for path in paths if path in tree.blobs and path not in tree.submodules]
    return dict(tree.read_files(files))
