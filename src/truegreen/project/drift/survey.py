"""Gathers the drift that concerns one gate."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from truegreen import __version__
from truegreen.config.gates import Gate
from truegreen.git.tree import Tree
from truegreen.model.installs import (
    JS_LOCKFILES,
    NODE_VERSIONS,
    PYTHON_LOCKFILES,
    PYTHON_VERSIONS,
    REQUIREMENTS,
)
from truegreen.model.paths import ancestors, child
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import Drift, stale_copy
from truegreen.project.installed.interpreters import Runtime
from truegreen.project.installed.toolset import Toolset
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import stamp

_JS_FILES = (*JS_LOCKFILES, *NODE_VERSIONS)
_PYTHON_FILES = (*PYTHON_LOCKFILES, REQUIREMENTS, *PYTHON_VERSIONS)


class _Survey(Struct):
    """What holds for as long as the manifests and the installation stay as they are."""

    drifts: list[Drift]
    js_copies: list[tuple[str, str, str]]
    python_copies: list[tuple[str, dict[str, str]]]


def find_drift(tree: Tree, root: Path, gate: Gate, toolset: Toolset, cache: Cache) -> list[Drift]:
    node = toolset.node if gate.may_run("javascript") else None
    python = toolset.python if gate.may_run("python") else None
    if not node and not python:
        return []
    folders = ancestors(gate.folder)
    # A command may have nothing to do with the system's Python and its packages.
    is_the_projects = python is not None and (python.virtual or gate.language == "python")

    def survey() -> _Survey:
        found = _Survey([], [], [])
        if node:
            from truegreen.project.drift import js

            found.drifts += _runtime(tree, folders, NODE_VERSIONS, "Node", node, 1)
            found.drifts += (
                drift for folder in folders for drift in js.lockfile_drift(tree, root, folder)
            )
            found.js_copies = js.copied_packages(tree, root)
        if python:
            from truegreen.project.drift import python as py

            found.drifts += _runtime(tree, folders, PYTHON_VERSIONS, "Python", python, 2)
            locked = py.lockfile_drift(
                tree, python, [one for one in folders if toolset.python_in(one) in (None, python)]
            )
            found.drifts += (
                Drift(one.diagnostic, one.substitutes and is_the_projects) for one in locked
            )
            found.python_copies = py.copied_packages(python, root)
        return found

    names = (*(_JS_FILES if node else ()), *(_PYTHON_FILES if python else ()))
    files = (
        tree.named(r"package\.json"),
        [tree.find(child(folder, name)) for folder in folders for name in names],
    )
    on_disk = [stamp(root / folder / name) for folder in folders for name in JS_LOCKFILES if node]
    installed = node, python, is_the_projects, toolset.dependencies.fingerprint
    found = cache.remember(
        digest("drift", __version__, str(root), folders, files, on_disk, installed), _Survey, survey
    )
    drifts = [
        *found.drifts,
        *_copies(tree, found),
        *(_clients(tree, root, toolset) if node else ()),
    ]
    return [Drift(toolset.remedy(one.diagnostic), one.substitutes) for one in drifts]


def _clients(tree: Tree, root: Path, toolset: Toolset) -> list[Drift]:
    """Prisma generates its client into `node_modules`, or into a folder that may be lent."""
    lent = toolset.dependencies
    places = [*(f"{folder}/client" for folder in lent.generated), *lent.folders]
    copies = [copy for place in places if (copy := root / place / "schema.prisma").is_file()]
    if not copies:
        return []
    from truegreen.project.drift.prisma import client_drift

    return client_drift(tree, copies)


def _copies(tree: Tree, survey: _Survey) -> Iterator[Drift]:
    for copy in survey.js_copies:
        from truegreen.project.drift import js

        yield from js.copy_drift(tree, *copy)
    for name, files in survey.python_copies:
        copies = {path: Path(copy) for path, copy in files.items()}
        yield from stale_copy(tree, name, copies, "Install it as editable: `pip install -e .`.")


def _runtime(
    tree: Tree, folders: list[str], names: tuple[str, ...], label: str, runtime: Runtime, parts: int
) -> list[Drift]:
    """Compare the first `parts` numbers of the version with the nearest version file's. An alias says nothing."""
    path = next(
        (
            child(folder, name)
            for folder in folders
            for name in names
            if tree.find(child(folder, name))
        ),
        None,
    )
    text = text_of(tree.read(path)) if path else ""
    wanted = re.findall(r"(?m)^\s*v?(\d+(?:\.\d+)*)", text)
    have = runtime.version.split(".")
    if not wanted or any(
        (numbers := version.split(".")[:parts]) == have[: len(numbers)] for version in wanted
    ):
        return []
    command = f"nvm install {wanted[0]}" if label == "Node" else f"uv venv --python {wanted[0]}"
    message = f"it asks for {label} {wanted[0]}, but the gates run on {runtime.version}"
    return [
        Drift(
            Diagnostic(
                "runtime-drift", message, f"Run `{command}`, or your version manager's like.", path
            ),
            False,
        )
    ]
