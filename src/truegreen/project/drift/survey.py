"""Compares what is installed for a gate with what the tree asks for, whatever has changed."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import in_folder
from truegreen.project.drift import on_demand
from truegreen.project.drift.finding import Drift, DriftScope, JsCopy, PythonCopy, cache_format
from truegreen.project.installed.interpreters import Python, Runtime
from truegreen.project.installed.toolset import Toolset
from truegreen.project.managers import READABLE_JS_LOCKFILES, READABLE_PYTHON_LOCKFILES
from truegreen.project.manifests import (
    NODE_VERSION_FILES,
    PACKAGE_JSON,
    PACKAGE_JSON_PATTERN,
    PYTHON_VERSION_FILES,
    REQUIREMENTS,
    nearest_file,
    text_in,
)
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import stamp

RUNTIME_DRIFT = "runtime-drift"

_JS_FILES = (*READABLE_JS_LOCKFILES, *NODE_VERSION_FILES)
_PYTHON_FILES = (*READABLE_PYTHON_LOCKFILES, REQUIREMENTS, *PYTHON_VERSION_FILES)


class _Survey(Struct):
    """What holds for as long as the manifests and the installation stay as they are."""

    drifts: list[Drift] = []
    js_copies: list[JsCopy] = []
    python_copies: list[PythonCopy] = []


def installed_drift(tree: Tree, scope: DriftScope, toolset: Toolset, cache: Cache) -> list[Drift]:
    """The drift in a gate's runtimes, locked packages, copied packages and generated clients."""
    surveyor = _Surveyor(tree, scope, toolset)
    if not surveyor.node and not surveyor.python:
        return []
    survey = cache.remember(surveyor.key(), _Survey, surveyor.survey)
    drifts = list(survey.drifts)
    for js_copy in survey.js_copies:
        drifts += _js_copy_drift(tree, js_copy)
    for python_copy in survey.python_copies:
        drifts += _python_copy_drift(tree, python_copy)
    if surveyor.node:
        drifts += _prisma_drift(tree, toolset)
    return [Drift(toolset.remedy(drift.diagnostic), drift.substitutes) for drift in drifts]


class _Surveyor:
    """Makes the costly comparisons, and the key under which their outcome can be kept."""

    def __init__(self, tree: Tree, scope: DriftScope, toolset: Toolset) -> None:
        self._tree = tree
        self._scope = scope
        self._toolset = toolset
        self._folders = ancestors(scope.folder)
        self.node: Runtime | None = None
        self.python: Python | None = None
        if scope.uses_node:
            self.node = toolset.node
        if scope.uses_python:
            self.python = toolset.python

    def key(self) -> str:
        """A digest of all that `survey` reads."""
        root = self._toolset.source
        names: list[str] = []
        on_disk = []
        if self.node:
            names += _JS_FILES
            on_disk = [stamp(root / path) for path in self._paths(list(READABLE_JS_LOCKFILES))]
        if self.python:
            names += _PYTHON_FILES
        return digest(
            "drift",
            cache_format(),
            str(root),
            self._folders,
            self._tree.named(PACKAGE_JSON_PATTERN),
            [self._tree.find(path) for path in self._paths(names)],
            on_disk,
            self.node,
            self.python,
            self._is_projects_python(),
            self._toolset.dependencies.fingerprint,
        )

    def survey(self) -> _Survey:
        survey = _Survey()
        if self.node:
            self._survey_node(self.node, survey)
        if self.python:
            self._survey_python(self.python, survey)
        return survey

    def _survey_node(self, node: Runtime, survey: _Survey) -> None:
        survey.drifts += self._runtime_drift(
            node, "Node", NODE_VERSION_FILES, parts=1, installer="nvm install"
        )
        drifts, survey.js_copies = on_demand.survey_node_modules(
            self._tree, self._toolset.source, self._folders
        )
        survey.drifts += drifts

    def _survey_python(self, python: Python, survey: _Survey) -> None:
        survey.drifts += self._runtime_drift(
            python, "Python", PYTHON_VERSION_FILES, parts=2, installer="uv venv --python"
        )
        # A folder with another environment of its own says nothing about this one.
        folders = [
            folder for folder in self._folders if self._toolset.python_in(folder) in (None, python)
        ]
        drifts, survey.python_copies = on_demand.survey_environment(
            self._tree, self._toolset.source, folders, python
        )
        for drift in drifts:
            substitutes = drift.substitutes and self._is_projects_python()
            survey.drifts.append(Drift(drift.diagnostic, substitutes))

    def _is_projects_python(self) -> bool:
        """A command may have nothing to do with the system's Python and its packages."""
        if self.python is None:
            return False
        return self.python.virtual or self._scope.language == "python"

    def _runtime_drift(
        self, runtime: Runtime, label: str, names: tuple[str, ...], *, parts: int, installer: str
    ) -> list[Drift]:
        """Compares the first `parts` numbers of the version with the nearest version file's."""
        path = nearest_file(self._tree, self._scope.folder, names)
        if path is None:
            return []
        wanted = re.findall(r"(?m)^\s*v?(\d+(?:\.\d+)*)", text_in(self._tree, path))
        if not wanted:  # An alias, such as `lts/*`, says nothing.
            return []
        if any(_agrees(version, runtime.version, parts) for version in wanted):
            return []
        message = f"it asks for {label} {wanted[0]}, but the gates run on {runtime.version}"
        place = in_folder(parent(path))
        hint = f"Run `{installer} {wanted[0]}` {place}, or your version manager's like."
        return [Drift(Diagnostic(RUNTIME_DRIFT, message, hint, path), substitutes=False)]

    def _paths(self, names: list[str]) -> list[str]:
        """Where files of these names would be, in the gate's folder and above it."""
        paths = []
        for folder in self._folders:
            paths += [child(folder, name) for name in names]
        return paths


def _agrees(wanted: str, installed: str, parts: int) -> bool:
    numbers = wanted.split(".")[:parts]
    return numbers == installed.split(".")[: len(numbers)]


def _prisma_drift(tree: Tree, toolset: Toolset) -> list[Drift]:
    """Prisma generates its client into `node_modules`, or into a folder that may be lent."""
    lent = toolset.dependencies
    clients = [f"{folder}/client" for folder in lent.generated] + list(lent.folders)
    schemas = [f"{toolset.source}/{client}/schema.prisma" for client in clients]
    present = [Path(schema) for schema in schemas if os.path.isfile(schema)]
    if not present:
        return []
    return on_demand.prisma_drift(tree, present)


def _js_copy_drift(tree: Tree, copy: JsCopy) -> list[Drift]:
    prefix = child(copy.folder, "")
    files = {}
    for path in tree.blobs:
        if path.startswith(prefix) and basename(path) != PACKAGE_JSON:
            files[path] = Path(copy.installed_at, path.removeprefix(prefix))
    installer = copy.installed_at.partition("/node_modules/")[0]
    hint = f"Install again in {installer}, or depend on it with `link:` or as a workspace."
    return _stale_copy(tree, copy.name, files, hint)


def _python_copy_drift(tree: Tree, copy: PythonCopy) -> list[Drift]:
    files = {path: Path(file) for path, file in copy.files.items() if path in tree.blobs}
    if not files:
        return []
    project = nearest_file(tree, parent(min(files)), ("pyproject.toml", "setup.py", "setup.cfg"))
    hint = f"Install it as editable: run `pip install -e .` {in_folder(parent(project or ''))}."
    return _stale_copy(tree, copy.name, files, hint)


def _stale_copy(tree: Tree, name: str, copies: Mapping[str, Path], hint: str) -> list[Drift]:
    """`copies` gives, for paths in the tree, the installed files that were copied from them."""
    copied = [path for path in copies if copies[path].is_file()]
    for path, content in tree.read_files(copied):
        if copies[path].read_bytes() != content:
            message = (
                f"{name} is installed as a copy, which differs from this file"
                " and would be tested in its place"
            )
            return [Drift(Diagnostic("stale-copy", message, hint, path), substitutes=True)]
    return []
