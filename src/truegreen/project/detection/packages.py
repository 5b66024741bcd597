"""An npm package or a Deno project, as its manifest describes it."""

import re
import shlex

from truegreen.model.paths import child
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell, Step, steps
from truegreen.project.managers import BUN
from truegreen.project.manifests import DENO_CONFIG_PATTERN

# The names of the script that runs a package's tests, the likeliest first.
_TEST_SCRIPTS = ("test", "test:unit", "test:ci", "test:run", "tests")
_ENTRY_FIELDS = ("main", "module", "types", "exports", "bin")
# In the `repr` of those fields, the first folder of a path that is a value and not a key.
_ENTRY_FOLDER = re.compile(r"'(?:\./)?(\w[\w.-]*)/[^']*'(?!:)")


class Package:
    """The scripts of one folder: those of its `package.json`, or else its Deno tasks."""

    def __init__(self, layout: Layout, folder: str) -> None:
        self.folder = folder
        self._layout = layout
        self._manifest = layout.manifest(folder)
        self.dependencies = self._manifest.direct_dependencies
        scripts = self._manifest.table("scripts")
        tasks = layout.table(layout.files_in(folder, DENO_CONFIG_PATTERN)[:1], "tasks")
        self._uses_tasks = "test" not in scripts and ("test" in tasks or not scripts)
        if self._uses_tasks:
            scripts = tasks
        self.scripts = _script_texts(scripts)
        self.test_script = next((name for name in _TEST_SCRIPTS if name in self.scripts), "test")

    @property
    def test_command(self) -> str:
        """What runs the test script, in its usual short form if there is one."""
        if self._uses_tasks or self.test_script != "test":
            return self.command(self.test_script)
        manager = self._layout.workspaces.manager_for(self.folder).manager
        if manager is BUN:  # `bun test` is not the script, but Bun's own runner.
            return self.command("test")
        return f"{manager.name} test"

    def command(self, script: str) -> str:
        """What runs a script, with the project's own package manager."""
        if self._uses_tasks:
            return f"deno task {shlex.quote(script)}"
        manager = self._layout.workspaces.manager_for(self.folder).manager
        return f"{manager.name} run {shlex.quote(script)}"

    def is_called_by_name(self, script: str) -> bool:
        """Whether it is no `pre` or `post` script, which runs as a part of another."""
        others = (script.removeprefix("pre"), script.removeprefix("post"))
        return not any(other != script and other in self.scripts for other in others)

    def built_folders(self, script: str = "build") -> set[str]:
        """The folders of its entry points that the tree lacks, if it has a script to build them."""
        if script not in self.scripts:
            return set()
        entries = repr([self._manifest.fields.get(field) for field in _ENTRY_FIELDS])
        folders = {child(self.folder, name) for name in _ENTRY_FOLDER.findall(entries)}
        return {folder for folder in folders if not self._layout.is_folder(folder)}

    def test_steps(self) -> list[Step]:
        """What `test_command` runs. Raises `NeedsShell`."""
        if self.test_script not in self.scripts:
            return []
        return steps(self.scripts, self.test_script)

    def test_texts(self) -> list[str]:
        """The same as text, or the script as it stands if it needs a shell."""
        try:
            return [" ".join(step.words) for step in self.test_steps()]
        except NeedsShell:
            return [self.scripts[self.test_script]]

    def known_steps(self, script: str) -> list[Step]:
        """What a script runs. There are none if it is missing, or if only a shell could tell."""
        if script not in self.scripts:
            return []
        try:
            return steps(self.scripts, script)
        except NeedsShell:
            return []


def _script_texts(table: dict[str, object]) -> dict[str, str]:
    texts = {}
    for name, script in table.items():
        if isinstance(script, dict):
            script = _task_text(script)
        if isinstance(script, str):
            texts[name] = script
    return texts


def _task_text(task: dict[str, object]) -> str:
    """A Deno task may be an object, with its command and the tasks that run before it."""
    commands = []
    dependencies = task.get("dependencies")
    if isinstance(dependencies, list):
        commands = [f"deno task {shlex.quote(str(name))}" for name in dependencies]
    if "command" in task:
        commands.append(str(task["command"]))
    return " && ".join(commands)
