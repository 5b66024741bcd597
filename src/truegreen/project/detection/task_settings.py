"""What nx's targets and turbo's tasks say of a script: what comes before it, and what it makes."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from truegreen.config.workspace.tables import UPSTREAM, Member
from truegreen.project.detection.layout import Layout

_TURBO = r"turbo\.jsonc?"
_NX = r"nx\.json"
_NX_PROJECT = r"project\.json"
# In a package's own turbo.json, it stands for what the root's has there.
_INHERITED = "$TURBO_EXTENDS$"
_FROM_ROOT = re.compile(r"\{workspaceRoot\}/|\$TURBO_ROOT\$/")
_IN_PACKAGE = re.compile(r"(\{workspaceRoot\}/)?\{projectRoot\}/")
_FILE_OR_GLOB = re.compile(r"\*|[^./]\.\w+$")
_BEYOND_A_SCRIPT = frozenset({"executor", "command", "options"})
# The name by which turbo knows the root.
ROOT = "//"


class Task(Struct, frozen=True):
    """The settings of one script in one package."""

    # Each is a script of the same package, `^SCRIPT`, or `PACKAGE#SCRIPT`.
    after: tuple[str, ...] = ()
    # Globs, as a table of `[workspace]` writes them.
    outputs: tuple[str, ...] = ()
    # It never ends.
    is_persistent: bool = False


class TaskSettings:
    """The settings of the nx or turbo at a tree's root."""

    def __init__(self, layout: Layout, members: Iterable[Member]) -> None:
        self._folders = [member.folder for member in members]
        self._layout = layout
        self._nx = layout.document(layout.files_in("", _NX))
        self._turbo = self._turbo_tasks("")

    def of(self, member: Member, script: str) -> Task | None:
        """None if nothing is said of this script. What is said of the package alone wins."""
        layers = [layer for layer in self._layers(member, script) if isinstance(layer, dict)]
        if not layers:
            return None
        after = [name for entry in _merged(layers, "dependsOn") for name in _scripts_in(entry)]
        outputs = [_as_glob(entry) for entry in _merged(layers, "outputs")]
        is_persistent = any(layer.get("persistent") or layer.get("continuous") for layer in layers)
        return Task(tuple(after), tuple(filter(None, outputs)), is_persistent)

    def runs_at_root(self, tool: str, script: str) -> bool:
        """Whether the tool takes the root for one more package that has this script."""
        if tool == "turbo":
            return f"{ROOT}#{script}" in self._turbo
        settings = self._layout.manifest("").fields.get("nx")
        if tool != "nx":
            return False
        if not isinstance(settings, dict):
            return bool(self._layout.files_in("", _NX_PROJECT))
        return script in settings.get("includedScripts", [script])

    def is_more_than_a_script(self, target: str) -> bool:
        """Whether nx may run anything under this name but the members' and the root's scripts."""
        if not self._nx:
            return False
        if self._nx.get("plugins") or self._has_other_projects:
            return True
        tables = [_table(self._nx, "targetDefaults")]
        for folder in ("", *self._folders):
            tables += self._nx_targets(folder)
        return any(_BEYOND_A_SCRIPT.intersection(_table(table, target)) for table in tables)

    @cached_property
    def _has_other_projects(self) -> bool:
        return not {"", *self._folders}.issuperset(self._layout.folders_with("project.json"))

    def _layers(self, member: Member, script: str) -> Iterator[object]:
        yield self._turbo.get(f"{member.name}#{script}", self._turbo.get(script))
        yield _table(self._nx, "targetDefaults").get(script)
        if self._turbo:
            yield self._turbo_tasks(member.folder).get(script)
        for targets in self._nx_targets(member.folder):
            yield targets.get(script)

    def _turbo_tasks(self, folder: str) -> dict[str, object]:
        config = self._layout.document(self._layout.files_in(folder, _TURBO)[:1])
        return _table(config, "tasks") or _table(config, "pipeline")

    def _nx_targets(self, folder: str) -> Iterator[dict[str, object]]:
        if self._nx:
            yield _table(self._layout.manifest(folder).table("nx"), "targets")
            yield self._layout.table(self._layout.files_in(folder, _NX_PROJECT), "targets")


def _merged(layers: list[dict[str, object]], key: str) -> list[object]:
    """The list of the last layer that has one, with the one before it where it asks for that."""
    merged: list[object] = []
    for layer in layers:
        entries = layer.get(key)
        if not isinstance(entries, list):
            continue
        if _INHERITED not in entries:
            merged = []
        merged += [entry for entry in entries if entry != _INHERITED]
    return merged


def _scripts_in(entry: object) -> Iterator[str]:
    """nx has a longer form beside the string."""
    if isinstance(entry, str) and not entry.startswith("$"):
        yield entry
    if not isinstance(entry, dict):
        return
    target = str(entry.get("target"))
    projects = entry.get("projects", "self")
    if entry.get("dependencies") or projects == "dependencies":
        yield f"{UPSTREAM}{target}"
    elif projects == "self":
        yield target
    elif isinstance(projects, list):
        yield from (f"{project}#{target}" for project in projects)
    else:
        yield f"{projects}#{target}"


def _as_glob(entry: object) -> str | None:
    """None for one that only the tool could work out, or that lies above the package."""
    if not isinstance(entry, str):
        return None
    sign = "!" if entry.startswith("!") else ""
    path = _FROM_ROOT.sub("/", _IN_PACKAGE.sub("", entry.removeprefix("!")))
    path = posixpath.normpath(path)
    if path.startswith("..") or re.search(r"\{[\w.]+\}|[()]", path):
        return None
    if not _FILE_OR_GLOB.search(path):
        path += "/**"
    return sign + path


def _table(document: dict[str, object], key: str) -> dict[str, object]:
    value = document.get(key)
    if isinstance(value, dict):
        return value
    return {}
