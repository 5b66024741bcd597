"""Gathers all the drift that concerns one gate.

Beside what `survey` finds, that is each edit to a manifest, a patch or an import that the
installation has not followed. A fresh clone would install other code than the gate would run with.
"""

import hashlib

from msgspec import structs

from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, basename, contains, parent
from truegreen.project.drift import on_demand
from truegreen.project.drift.finding import Drift, DriftScope, TreeChange, cache_format
from truegreen.project.drift.survey import RUNTIME_DRIFT, installed_drift
from truegreen.project.installed.installed_files import packages_in
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.toolset import Toolset
from truegreen.project.managers import READABLE_JS_LOCKFILES, READABLE_PYTHON_LOCKFILES
from truegreen.project.manifests import (
    PACKAGE_JSON,
    PACKAGE_JSON_PATTERN,
    PYPROJECT_PATTERN,
    is_patch,
    python_project_of,
    text_in,
)
from truegreen.state.cache import Cache
from truegreen.state.codec import digest

_LOCKFILES = (*READABLE_JS_LOCKFILES, *READABLE_PYTHON_LOCKFILES)
_MANIFEST_PATTERNS = (PACKAGE_JSON_PATTERN, PYPROJECT_PATTERN, r"requirements[\w.-]*\.txt")


def gate_drift(
    change: TreeChange, scope: DriftScope, toolset: Toolset, cache: Cache
) -> list[Drift]:
    """Every way in which what the gate is lent differs from what a fresh clone would install."""
    drifts = []
    for drift in installed_drift(change.tree, scope, toolset, cache):
        substitutes = drift.substitutes or _is_runtime_changed(drift, change)
        drifts.append(Drift(drift.diagnostic, substitutes))
    if change.before is None:
        return drifts
    if toolset.source != change.repository.root:
        return drifts  # A container's set-up follows edits by itself.
    edits = _Edits(change, change.before, scope, toolset, cache)
    for path in dict.fromkeys([*change.paths, *_unstaged_manifests(change)]):
        drifts += edits.drift_in(path)
    return drifts + edits.undeclared_imports()


def _is_runtime_changed(drift: Drift, change: TreeChange) -> bool:
    """Another runtime than the tree names is common, but must not pass the change that names it."""
    if drift.diagnostic.id != RUNTIME_DRIFT or change.before is None:
        return False
    return drift.diagnostic.path in change.paths


class _Edits:
    """Compares the edits of one change with what one gate is lent."""

    def __init__(
        self, change: TreeChange, before: Tree, scope: DriftScope, toolset: Toolset, cache: Cache
    ) -> None:
        self._change = change
        self._tree = change.tree
        self._before = before
        self._scope = scope
        self._toolset = toolset
        self._cache = cache

    def drift_in(self, path: str) -> list[Drift]:
        """What the installation lacks of the edit to one file."""
        if is_patch(path) and self._toolset.node:
            earlier = text_in(self._before, path)
            now = text_in(self._tree, path)
            return on_demand.patch_drift(self._toolset.source, path, earlier, now)
        if basename(path) in _LOCKFILES:
            return self._inner_lockfile_drift(path)
        if not self._tree.find(path):
            return []
        if basename(path) == PACKAGE_JSON:
            return self._package_json_drift(path)
        return self._python_manifest_drift(path)

    def undeclared_imports(self) -> list[Drift]:
        """The new imports of Python packages that were installed by hand."""
        sources = self._changed_python_sources()
        if not sources:
            return []

        def search() -> list[Drift]:
            drifts = []
            for python, paths in sources.items():
                drifts += on_demand.undeclared_imports(self._tree, self._before, paths, python)
            return drifts

        key = digest(
            "imports",
            cache_format(),
            self._tree.id,
            self._before.id,
            self._scope.folder,
            self._toolset.dependencies.fingerprint,
        )
        return self._cache.remember(key, list[Drift], search)

    def _inner_lockfile_drift(self, path: str) -> list[Drift]:
        """A gate may go into a project below its own folder, as with `npm --prefix web test`."""
        folder = parent(path)
        if folder == self._scope.folder or not contains(self._scope.folder, folder):
            return []
        toolset = structs.replace(self._toolset, python=self._toolset.python_in(folder))
        if not self._has_own_modules(folder):
            toolset = structs.replace(toolset, node=None)
        scope = DriftScope(folder, self._scope.language)
        drifts = installed_drift(self._tree, scope, toolset, self._cache)
        return [drift for drift in drifts if drift.diagnostic.path == path]

    def _package_json_drift(self, path: str) -> list[Drift]:
        if not self._toolset.node or not self._scope.uses_node:
            return []
        if not self._is_installed_package(parent(path)):
            return []
        return on_demand.package_json_drift(self._change, path, self._toolset.source)

    def _is_installed_package(self, folder: str) -> bool:
        """An example's or a fixture's `package.json` says nothing about the packages above it."""
        if contains(folder, self._scope.folder) or self._has_own_modules(folder):
            return True
        root = self._toolset.source
        for above in ancestors(folder):
            modules = root / above / "node_modules"
            if not modules.is_dir():
                continue
            for package in packages_in(modules):
                if package.is_symlink() and package.resolve() == root / folder:
                    return True
        return False

    def _has_own_modules(self, folder: str) -> bool:
        return f"{folder}/node_modules" in self._toolset.dependencies.folders

    def _python_manifest_drift(self, path: str) -> list[Drift]:
        folder = python_project_of(path)
        if folder is None or not self._scope.uses_python:
            return []
        if python := self._python_installed_from(folder):
            return on_demand.python_manifest_drift(self._change, path, python)
        return []

    def _python_installed_from(self, folder: str) -> Python | None:
        """The environment that was installed from a folder's manifests, if the gate may use it."""
        gates_python = self._toolset.python
        if own := self._toolset.python_in(folder):
            if own == gates_python or contains(self._scope.folder, folder):
                return own
            return None
        if gates_python is None or contains(folder, self._scope.folder):
            return gates_python
        project = self._toolset.source / folder
        editable = gates_python.targets().values()
        if project in editable or project / "src" in editable:
            return gates_python
        return None

    def _changed_python_sources(self) -> dict[Python, list[str]]:
        """The changed modules in the gate's folder, by the virtual environment that they run in."""
        sources: dict[Python, list[str]] = {}
        if not self._scope.uses_python:
            return sources
        for path in self._change.paths:
            if not path.endswith(".py") or not contains(self._scope.folder, path):
                continue
            python = self._nearest_python(parent(path))
            if python and python.virtual and self._tree.find(path):
                sources.setdefault(python, []).append(path)
        return sources

    def _nearest_python(self, folder: str) -> Python | None:
        for above in ancestors(folder):
            if python := self._toolset.python_in(above):
                return python
        return self._toolset.python


def _unstaged_manifests(change: TreeChange) -> list[str]:
    """The manifests that differ on disk from the tree. The installation follows those on disk."""
    if change.is_working_tree:
        return []
    repository = change.repository
    unstaged = []
    for pattern in _MANIFEST_PATTERNS:
        for path, blob in change.tree.named(pattern).items():
            file = repository.root / path
            if file.is_file() and _blob_id(file.read_bytes(), repository.object_format) != blob:
                unstaged.append(path)
    return unstaged


def _blob_id(content: bytes, object_format: str) -> str:
    return hashlib.new(object_format, b"blob %d\0%s" % (len(content), content)).hexdigest()
