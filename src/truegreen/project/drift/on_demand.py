"""The comparisons that most checks never make. Each is imported when it is first called.

Every commit waits for the hook's imports, and those for Python's packages take tens of
milliseconds. The modules that are named here must not import this one.
"""

from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.project.drift.finding import Drift, ExtensionUser, JsCopy, PythonCopy, TreeChange
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.toolset import Toolset
from truegreen.project.manifests import NATIVE_SOURCES
from truegreen.state.cache import Cache


def survey_node_modules(
    tree: Tree, root: Path, folders: list[str]
) -> tuple[list[Drift], list[JsCopy]]:
    """How `node_modules` differs from the folders' lockfiles, and the packages that it copied."""
    from truegreen.project.drift.js_lockfiles import copied_packages, lockfile_drift

    return lockfile_drift(tree, root, folders), copied_packages(tree, root)


def survey_environment(
    tree: Tree, root: Path, folders: list[str], python: Python
) -> tuple[list[Drift], list[PythonCopy]]:
    """How an environment differs from the nearest lockfile, and the packages that it copied."""
    from truegreen.project.drift.python_lockfiles import copied_packages, lockfile_drift

    return lockfile_drift(tree, python, folders), copied_packages(python, root)


def prisma_drift(tree: Tree, copies: list[Path]) -> list[Drift]:
    """Compares the schemas that Prisma clients were generated from with the tree's."""
    from truegreen.project.drift.prisma import client_drift

    return client_drift(tree, copies)


def patch_drift(root: Path, path: str, before: str, now: str) -> list[Drift]:
    """Compares an edited patch with the installed package that it is for."""
    from truegreen.project.drift import patches

    return patches.patch_drift(root, path, before, now)


def package_json_drift(change: TreeChange, path: str, root: Path) -> list[Drift]:
    """Compares an edited `package.json` with the packages that are installed below `root`."""
    from truegreen.project.drift.manifest_edits import manifest_drift
    from truegreen.project.drift.node_modules import NodeModules

    return manifest_drift(change, path, NodeModules(root, path))


def python_manifest_drift(change: TreeChange, path: str, python: Python) -> list[Drift]:
    """Compares an edited `pyproject.toml` or requirements file with an environment."""
    from truegreen.project.drift.manifest_edits import manifest_drift
    from truegreen.project.drift.python_environment import Environment

    return manifest_drift(change, path, Environment(python))


def undeclared_imports(tree: Tree, before: Tree, changed: list[str], python: Python) -> list[Drift]:
    """Finds the changed files' new imports of packages that no manifest asks for."""
    from truegreen.project.drift.imports import new_imports

    modules = new_imports(tree, before, changed)
    if not modules:
        return []
    from truegreen.project.drift.undeclared import undeclared_among

    return undeclared_among(modules, tree, before, python)


def has_native_sources(tree: Tree) -> bool:
    """A quick test of whether `with_extensions` could have anything to do."""
    return any(tree.has_suffix(ending) for ending in NATIVE_SOURCES)


def with_extensions(
    change: TreeChange, user: ExtensionUser, toolset: Toolset, cache: Cache
) -> tuple[Toolset, list[Drift]]:
    """The toolset with the binaries that may be lent, and why the gate cannot test the others."""
    from truegreen.project.drift import native

    return native.with_extensions(change, user, toolset, cache)
