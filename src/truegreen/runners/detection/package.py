"""The proposals for one folder, from all that says what the team runs there."""

from collections.abc import Collection, Sequence

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.model.paths import ancestors, parent
from truegreen.project.detection import names
from truegreen.project.detection.activities import (
    activities_behind,
    ci_activities,
    script_activity,
    task_activities,
)
from truegreen.project.detection.by_file.gates import check_gate, staged_gate
from truegreen.project.detection.checkers import Check, read_check
from truegreen.project.detection.chores import is_chore
from truegreen.project.detection.findings import Findings, Proposal, Skipped
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.linters import configured_checks
from truegreen.project.detection.offers import Standing
from truegreen.project.detection.operands import names_folder
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell, Step, steps_of_line
from truegreen.project.detection.sources.hooks import Hook, commit_hooks
from truegreen.runners.detection.javascript import declared_gates
from truegreen.runners.detection.python import is_run_by_tests, python_gates
from truegreen.runners.detection.survey import UNKNOWN, Survey

ONLY_SET_UP = "its config"


def package_proposals(
    layout: Layout, folder: str, scripts: Collection[str] | None = None
) -> Findings:
    """The gates for one package. `scripts` are those that the team runs there, if that is known."""
    package = Package(layout, folder)
    if scripts is not None:
        survey = Survey(layout, folder, [])
        for name in filter(package.scripts.__contains__, scripts):
            survey.take_stated_script(script_activity(package, name, is_required=True))
        return survey.findings()
    tests = declared_gates(layout, folder)
    tests += [gate for gate in python_gates(layout) if gate.folder == folder]
    found = _surveyed(layout, folder, tests, reads_scripts=True)
    found.proposals += [Proposal(stem_of(gate), gate) for gate in tests]
    return found


def further_checks(layout: Layout, folder: str, tests: Sequence[GateTable]) -> Findings:
    """What is run in a folder beside these gates. An outer package's scripts speak for it."""
    if layout.holds_project(folder):
        return _surveyed(layout, folder, tests, reads_scripts=is_outermost(layout, folder))
    reason = "the folder holds examples or fixtures, or is not in the tree"
    return Findings(skipped=[Skipped(f"what CI runs in {folder}", reason)])


def is_outermost(layout: Layout, folder: str) -> bool:
    """Whether no folder above it has scripts."""
    if not folder:
        return True
    return not any(Package(layout, above).scripts for above in ancestors(parent(folder)))


def stem_of(gate: GateTable) -> str:
    """The start of the name of a gate that runs tests, or builds for them."""
    if gate.runner:
        return gate.runner
    if gate.outputs:
        return "build"
    return "test"


def _surveyed(
    layout: Layout, folder: str, tests: Sequence[GateTable], *, reads_scripts: bool
) -> Findings:
    """What is required comes first, so that the rest is seen to repeat it."""
    package = Package(layout, folder)
    survey = Survey(layout, folder, tests)
    has_tests = not folder or any(gate.folder == folder for gate in tests)
    if has_tests and package.test_script in package.scripts:
        survey.take_test_script(script_activity(package, package.test_script, is_required=True))
    tasks = task_activities(layout, folder)
    for task in tasks:
        if task.folder != folder and task.is_required and not is_run_by_tests(layout, task, tests):
            survey.skip(Skipped(task.label, "its task leaves the project's folder"))
    activities = [*ci_activities(layout), *tasks]
    if reads_scripts:
        for name in filter(package.is_called_by_name, package.scripts):
            is_required = names.is_usual_check(name)
            activities.append(script_activity(package, name, is_required=is_required))
    seen = set()
    for activity in sorted(activities, key=lambda one: not one.is_required):
        key = (activity.text, repr(activity.steps))
        if activity.folder == folder and key not in seen:
            seen.add(key)
            survey.take(activity)
    for hook in commit_hooks(layout, folder):
        if isinstance(hook, Skipped):
            survey.skip(hook)
        else:
            _take_hook(layout, package, survey, hook)
    for command in configured_checks(layout, folder):
        check = read_check(layout, folder, Step({}, command.split()))
        if check is None or survey.runs_whole(check.step.words[0]):
            continue
        if reads_scripts or check.checker.is_python:
            gate = check_gate(layout, folder, check)
            survey.offer(Standing.ONLY_SET_UP, check, gate, ONLY_SET_UP, command)
    return survey.findings()


def _take_hook(layout: Layout, package: Package, survey: Survey, hook: Hook) -> None:
    """The files' names go to the last command of the hook's line."""
    folder = package.folder
    label = f"{hook.line} ({hook.source})"
    try:
        steps = steps_of_line(package.scripts, hook.line)
    except NeedsShell:
        survey.skip(Skipped(label, UNKNOWN))
        return
    for step in steps:
        check = read_check(layout, folder, step)
        if check is None:
            activities = activities_behind(layout, folder, step)
            for activity in activities:
                survey.take(activity)
            if not activities and not is_chore(step.command):
                survey.skip(Skipped(label, UNKNOWN))
        elif hook.globs is None or step is not steps[-1] or _finds_files(layout, folder, check):
            survey.offer(
                Standing.IN_HOOK, check, check_gate(layout, folder, check), hook.source, label
            )
        elif gate := staged_gate(layout, folder, check, hook.globs):
            if hook.keeps_fixes and check.rewrites and check.checker.kind == "format":
                # It never refused a commit, so files that no commit has touched may well fail.
                gate = structs.replace(gate, stage="manual")
            survey.offer(Standing.IN_HOOK, check, gate, hook.source, label)
        else:
            survey.skip(Skipped(label, "no file matches its pattern"))


def _finds_files(layout: Layout, folder: str, check: Check) -> bool:
    """Whether it checks a whole folder or project, whichever files a hook adds."""
    if check.checker.kind == "types" and not check.checker.is_python:
        return True
    operands = [word for word in check.arguments if not word.startswith("-")]
    return any("*" in word or names_folder(layout, folder, word) for word in operands)
