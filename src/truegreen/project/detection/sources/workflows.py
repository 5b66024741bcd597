"""The commands that CI runs for a push or a pull request."""

import posixpath
import re
from collections.abc import Iterator

from truegreen.project.detection.commands import WORKFLOWS
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell
from truegreen.project.detection.sources.tasks import Task, items_of, table_at
from truegreen.project.detection.yaml_configs import read_yaml_config

_GITHUB = ".github/workflows"
_FOR_CHANGES = {"push", "pull_request", "merge_group"}
_MATRIX_VALUE = re.compile(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}")
_MOST_VARIANTS = 50
# Actions that only run a checker: its command, and the inputs that add to it, with their defaults.
_ACTIONS = {
    "astral-sh/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "chartboost/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "psf/black": ("black", {"options": "--check", "src": "."}),
}
# Of the other actions, those with such a name are checks.
_CHECKING_ACTION = re.compile(r"lint|pyright|mypy|spell|typos|cypress|zizmor")
_COMMAND_KEYS = ("script", "run", "command", "bash")


def workflow_tasks(layout: Layout) -> Iterator[Task]:
    """A task for each step. A workflow that cannot be read is one whose command is its path."""
    for folder, pattern in WORKFLOWS.items():
        for path in layout.files_in(folder, pattern):
            try:
                document = read_yaml_config(layout.text([path]))
            except NeedsShell:
                yield Task("", path, [path], is_required=True)
                continue
            if folder != _GITHUB:
                yield from _tasks_anywhere_in(path, document)
            elif _runs_for_changes(document.get("on")):
                yield from _workflow_tasks(layout, path, document, callers=())


def _runs_for_changes(triggers: object) -> bool:
    if not isinstance(triggers, dict):
        return any(str(event) in _FOR_CHANGES for event in items_of(triggers))
    events = _FOR_CHANGES.intersection(triggers)
    push = table_at(triggers, "push")
    if "tags" in push and not push.keys() & {"branches", "branches-ignore"}:
        events.discard("push")
    return bool(events)


def _workflow_tasks(
    layout: Layout, path: str, document: object, callers: tuple[str, ...]
) -> Iterator[Task]:
    """A composite action is read as a workflow with one job."""
    jobs = [*table_at(document, "jobs").values(), table_at(document, "runs")]
    for job in map(table_at, jobs):
        defaults = table_at(document, "defaults", "run") | table_at(job, "defaults", "run")
        # A job that calls another workflow has no steps, and is read as one.
        for step in map(table_at, items_of(job.get("steps", job))):
            if True in (job.get("continue-on-error"), step.get("continue-on-error")):
                continue
            uses = str(step.get("uses", ""))
            if uses.startswith("./"):
                yield from _called_tasks(layout, uses, (*callers, path))
            elif script := _script_of(step, is_job="steps" not in job):
                yield from _step_tasks(path, job, defaults | step, script)


def _called_tasks(layout: Layout, uses: str, callers: tuple[str, ...]) -> Iterator[Task]:
    called = posixpath.normpath(uses)
    for path in (called, f"{called}/action.yml", f"{called}/action.yaml"):
        if not layout.is_file(path) or path in callers:
            continue
        try:
            document = read_yaml_config(layout.text([path]))
        except NeedsShell:
            yield Task("", path, [path], is_required=True)
        else:
            yield from _workflow_tasks(layout, path, document, callers)


def _script_of(step: dict[str, object], *, is_job: bool) -> str:
    """An action that checks, and another repository's workflow, go by their names."""
    action = str(step.get("uses", "")).partition("@")[0]
    if action in _ACTIONS:
        program, defaults = _ACTIONS[action]
        inputs = table_at(step, "with")
        return " ".join([program, *[str(inputs.get(key, defaults[key])) for key in defaults]])
    if action and (is_job or _CHECKING_ACTION.search(action)):
        return action
    if str(step.get("shell", "bash")).split(" ")[0] not in ("bash", "sh"):
        return ""
    script = step.get("run")
    if isinstance(script, str):
        return script
    return ""


def _step_tasks(
    path: str, job: dict[str, object], step: dict[str, object], script: str
) -> Iterator[Task]:
    matrix = table_at(job, "strategy", "matrix")
    for folder in _variants(str(step.get("working-directory", "")), matrix):
        scripts = _variants(script, matrix)
        yield Task("", path, scripts, True, folder, has_services="services" in job)


def _variants(text: str, matrix: dict[str, object]) -> list[str]:
    """The text for each value that the matrix gives it."""
    variants = [text]
    for key in dict.fromkeys(_MATRIX_VALUE.findall(text)):
        added = [table_at(entry).get(key) for entry in items_of(matrix.get("include"))]
        values = [str(value) for value in items_of(matrix.get(key)) + added if value is not None]
        if values:
            variants = [_filled(one, key, value) for one in variants for value in values]
            variants = list(dict.fromkeys(variants))[:_MOST_VARIANTS]
    return variants


def _filled(text: str, key: str, value: str) -> str:
    return re.sub(rf"\$\{{\{{\s*matrix\.{key}\s*\}}\}}", lambda _: value, text)


def _tasks_anywhere_in(path: str, value: object) -> Iterator[Task]:
    """GitLab, CircleCI, Travis and Azure nest their commands differently, under like keys."""
    if isinstance(value, list):
        for item in value:
            yield from _tasks_anywhere_in(path, item)
    for key, item in table_at(value).items():
        lines = [line for line in items_of(item) if isinstance(line, str)]
        if key in _COMMAND_KEYS and lines:
            yield Task("", path, ["\n".join(lines)], is_required=True)
        else:
            yield from _tasks_anywhere_in(path, item)
