"""Follows what a team runs down to its commands, through workflows, tasks and scripts."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct, structs

from truegreen.project.detection.checkers import without_launcher
from truegreen.project.detection.chores import is_chore
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import (
    NeedsShell,
    Step,
    called_script,
    commands_of_line,
    steps,
    steps_of_line,
)
from truegreen.project.detection.sources.nox import nox_tasks
from truegreen.project.detection.sources.task_files import file_tasks, hook_tasks
from truegreen.project.detection.sources.tasks import Task, lines_of
from truegreen.project.detection.sources.tox import tox_tasks
from truegreen.project.detection.sources.workflows import workflow_tasks

_BEFORE_A_SCRIPT = re.compile(r"^((ba)?sh (-\w+ )*)?(\./)?")
_OPERATOR = re.compile(r"[&|;<>]+")
_RUNS_ENVIRONMENTS = re.compile(r"\b(tox|nox)\b")


class Activity(Struct, frozen=True):
    """A package's script, or one command of a task."""

    folder: str
    # The name of the script, or of the task. A workflow's command has none.
    name: str
    # The command that runs it.
    text: str
    # What runs that command, for people.
    source: str
    # None if only a shell could tell.
    steps: list[Step] | None
    # A change must pass it: CI runs it, or tox or nox does by default.
    is_required: bool
    is_script: bool = False
    has_services: bool = False
    is_in_ci: bool = False

    @property
    def origin(self) -> str:
        """Where people would look for its commands."""
        if self.is_script:
            return self.text
        return self.source

    @property
    def label(self) -> str:
        """All that people need in order to tell it from the others."""
        label = self.text
        if not self.is_script:
            label = f"{label} ({self.source})"
        if self.folder:
            label = f"{label} in {self.folder}"
        return label


def script_activity(package: Package, name: str, *, is_required: bool) -> Activity:
    """One script of a package, with all that it calls."""
    try:
        found = steps(package.scripts, name)
    except NeedsShell:
        found = None
    command = package.command(name)
    return Activity(package.folder, name, command, command, found, is_required, is_script=True)


def reached_by(package: Package, name: str) -> dict[str, list[Step]]:
    """The scripts that one leads to, each with those of its commands that need no shell."""
    reached: dict[str, list[Step]] = {}
    waiting = [name]
    while waiting:
        script = waiting.pop()
        if script in reached or script not in package.scripts:
            continue
        reached[script] = []
        waiting += [f"pre{script}", f"post{script}"]
        for piece in _OPERATOR.split(package.scripts[script]):
            with suppress(NeedsShell):
                reached[script] += commands_of_line(package.scripts, piece)
        waiting += filter(None, [called_script(package.scripts, one) for one in reached[script]])
    return reached


@lru_cache(maxsize=1)
def ci_activities(layout: Layout) -> list[Activity]:
    """What CI runs, in whichever folder."""
    found = _Follower(layout).follow_all("", _workflow_tasks(layout))
    return [structs.replace(activity, is_in_ci=True) for activity in found]


def activities_behind(layout: Layout, folder: str, command: Step) -> list[Activity]:
    """What a hook's command runs, if it calls a task such as `make lint`."""
    follower = _Follower(layout)
    called = follower.called_tasks(folder, command)
    tasks = [structs.replace(task, is_required=True) for task in called]
    return list(follower.follow_all(folder, tasks))


def task_activities(layout: Layout, folder: str) -> list[Activity]:
    """What the task files in a folder can run."""
    scripts = [script for task in _workflow_tasks(layout) for script in task.scripts]
    named = set(re.findall(r"[\w.-]+", " ".join(filter(_RUNS_ENVIRONMENTS.search, scripts))))
    tasks = []
    for task in (*tox_tasks(layout, folder), *nox_tasks(layout, folder)):
        tasks.append(structs.replace(task, is_required=task.is_required or task.name in named))
    tasks += [*hook_tasks(layout, folder), *file_tasks(layout, folder)]
    return list(_Follower(layout).follow_all(folder, tasks))


@lru_cache(maxsize=1)
def _workflow_tasks(layout: Layout) -> list[Task]:
    return list(workflow_tasks(layout))


class _Follower:
    """Reads the tasks and scripts of each folder as a command leads there."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._tasks: dict[str, dict[str, Task]] = {}
        self._followed: set[tuple[str, str, bool]] = set()

    def follow_all(self, folder: str, tasks: Iterable[Task]) -> Iterator[Activity]:
        for task in tasks:
            yield from self._follow(_moved(folder, task.folder), task)

    def _follow(self, start: str, task: Task) -> Iterator[Activity]:
        for script in task.scripts:
            folder = start
            for line in lines_of(script):
                package = Package(self._layout, folder)
                try:
                    commands = list(commands_of_line(package.scripts, line))
                except NeedsShell:
                    if not is_chore(line):
                        yield _activity(folder, task, line, None)
                    continue
                for command in commands:
                    if command.words[0] == "cd":
                        folder = _moved(folder, command.words[-1])
                    else:
                        yield from self._follow_command(folder, task, command)

    def _follow_command(self, folder: str, task: Task, command: Step) -> Iterator[Activity]:
        package = Package(self._layout, folder)
        if script := called_script(package.scripts, command):
            try:
                found = steps_of_line(package.scripts, command.text)
            except NeedsShell:
                found = None
            activity = _activity(folder, task, package.command(script), found)
            yield structs.replace(activity, name=script, is_script=True)
        elif called := self.called_tasks(folder, command):
            for inner in called:
                yield from self._follow_once(folder, inner, task)
        elif not is_chore(command.command):
            yield _activity(folder, task, command.command, [command])

    def _follow_once(self, folder: str, task: Task, caller: Task) -> Iterator[Activity]:
        key = (folder, task.source, caller.is_required)
        if key in self._followed:
            return
        self._followed.add(key)
        task = structs.replace(
            task, is_required=caller.is_required, has_services=caller.has_services
        )
        yield from self._follow(folder, task)

    def called_tasks(self, folder: str, command: Step) -> list[Task]:
        if folder not in self._tasks:
            self._tasks[folder] = {task.source: task for task in file_tasks(self._layout, folder)}
        tasks = self._tasks[folder]
        words = without_launcher(command.words)
        calls = [f"{words[0]} {word}" for word in words[1:]]
        calls.append(" ".join(command.words[:3]))
        calls.append(_BEFORE_A_SCRIPT.sub("", " ".join(words)).partition(" ")[0])
        return [tasks[call] for call in dict.fromkeys(calls) if call in tasks]


def _activity(folder: str, task: Task, text: str, found: list[Step] | None) -> Activity:
    return Activity(
        folder, task.name, text, task.source, found, task.is_required, False, task.has_services
    )


def _moved(folder: str, destination: str) -> str:
    moved = posixpath.normpath(posixpath.join(folder, destination))
    if moved == ".":
        return ""
    return moved
