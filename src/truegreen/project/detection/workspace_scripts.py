"""Which scripts a team runs in which packages of the workspace at the tree's root."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from truegreen.config.workspace.tables import Member
from truegreen.model.verdict import Refusal
from truegreen.project.detection import names
from truegreen.project.detection.activities import Activity, ci_activities, script_activity
from truegreen.project.detection.delegations import Delegation, read_delegation
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.member_reading import read_members
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import Step, is_delegation
from truegreen.project.detection.task_settings import TaskSettings

_BUILD = re.compile(r"(build|compile)\b.*")
_SHIPS_OR_SERVES = re.compile(r"(deploy|publish|release|version|start|serve|preview)\b.*")
_SLOW = re.compile(r"e2e|integration|browser|bench|coverage")


class WorkspaceScripts:
    """The root's commands that only run its packages' scripts, and so give way to their gates."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.members: list[Member] = []
        with suppress(Refusal):  # No install could work either, and the gates will say so.
            self.members = read_members(layout.tree, ["."])
        self.settings = TaskSettings(layout, self.members)
        self._taken: list[Step] = []
        # For each script, the folders in which it is run. The root may be among them.
        self.folders: dict[str, set[str]] = {}
        if self.members:
            self._take_all()

    def takes_over(self, step: Step) -> bool:
        """Whether the packages' gates do all that this command of the root's does."""
        return step in self._taken

    @property
    def runs_tests(self) -> bool:
        """Whether any of the scripts is named like tests."""
        return any(map(is_test_script, self.folders))

    def _take_all(self) -> None:
        """What nothing requires counts if it lints, or is all that there is to run the tests."""
        activities = list(self._activities())
        for activity in activities:
            is_linting = names.names_check(activity.name) and names.names_linting(activity.name)
            if activity.is_required or is_linting:
                self._take(activity)
        if not self.runs_tests:
            for activity in activities:
                if names.names_check(activity.name) and not _SLOW.search(activity.name):
                    self._take(activity)

    def _activities(self) -> Iterator[Activity]:
        root = Package(self._layout, "")
        for name in root.scripts:
            yield script_activity(root, name, is_required=name == root.test_script)
        for activity in ci_activities(self._layout):
            if not activity.folder and not activity.has_services:
                yield activity

    def _take(self, activity: Activity) -> None:
        for step in activity.steps or []:
            delegation = None
            if is_delegation(step.words):
                delegation = read_delegation(step)
            if delegation is None:
                continue
            folders = {name: self._folders_of(delegation, name) for name in delegation.scripts}
            is_suited = all(self._can_be_gates(activity, delegation, name) for name in folders)
            if is_suited and any(folders.values()):
                self._taken.append(step)
                for script, found in folders.items():
                    self.folders.setdefault(script, set()).update(found)

    def _can_be_gates(self, activity: Activity, delegation: Delegation, script: str) -> bool:
        if names.is_aside(script) or _SHIPS_OR_SERVES.fullmatch(script):
            return False
        if delegation.tool == "nx" and self.settings.is_more_than_a_script(script):
            return False
        tasks = [self.settings.of(member, script) for member in self.members]
        if any(task and task.is_persistent for task in tasks):
            return False
        return names.names_check(activity.name) or names.names_check(script) or is_build(script)

    def _folders_of(self, delegation: Delegation, script: str) -> set[str]:
        having = [member for member in self.members if script in member.scripts]
        folders = {member.folder for member in having if delegation.reaches(member)}
        is_at_root = script in Package(self._layout, "").scripts
        if is_at_root and self.settings.runs_at_root(delegation.tool, script):
            folders.add("")
        return folders


@lru_cache(maxsize=1)
def workspace_scripts(layout: Layout) -> WorkspaceScripts:
    """The one for this tree."""
    return WorkspaceScripts(layout)


def is_taken_over(layout: Layout, folder: str, step: Step) -> bool:
    """Whether a command needs no gate, since the packages in which it runs scripts get theirs."""
    if folder or not is_delegation(step.words):
        return False
    return workspace_scripts(layout).takes_over(step)


def may_run_other_tests(layout: Layout, step: Step) -> bool:
    """Whether a command that is not taken over may do more than run some `test` scripts.

    In a workspace it may, or else it would have been taken over.
    """
    scripts = workspace_scripts(layout)
    if step.words[0] == "nx" and scripts.settings.is_more_than_a_script("test"):
        return True
    return bool(scripts.members)


def is_build(script: str) -> bool:
    """Whether its name says that it builds."""
    return bool(_BUILD.fullmatch(script))


def is_test_script(script: str) -> bool:
    """Whether its name says that it checks, and not that it lints."""
    return names.names_check(script) and not names.names_linting(script)
