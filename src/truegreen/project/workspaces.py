"""Decides where a JavaScript package's dependencies are installed from, and by which manager.

`init` and `ci` both ask here, so a workflow installs the manager that the gates' commands start.
"""

from pathlib import Path

from msgspec import Struct

from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, parent
from truegreen.project.managers import (
    ALL_JS_LOCKFILES,
    BUN,
    DENO,
    NODE_MANAGERS,
    NPM,
    PNPM,
    YARN,
    Manager,
)
from truegreen.project.manifests import (
    DENO_CONFIGS,
    JS_MANIFESTS,
    PNPM_WORKSPACE,
    names_in,
    nearest_file,
)
from truegreen.project.package_json import PackageJson

# Among several lockfiles, npm's is often the one that a stray `npm install` left.
_PREFERENCE = (PNPM, YARN, NPM, BUN)


class ChosenManager(Struct, frozen=True):
    """The manager that installs one project and runs its scripts."""

    manager: Manager
    # The version that `packageManager` asks for.
    version: str | None
    # The project has a lockfile of this manager's.
    is_locked: bool


DEFAULT_MANAGER = ChosenManager(NPM, version=None, is_locked=False)


def install_root(tree: Tree, folder: str) -> str | None:
    """Where the packages that `folder` sees are installed from.

    That is the nearest folder with a lockfile, or else the nearest workspace, or else the nearest
    folder with a manifest.
    """
    if lockfile := nearest_file(tree, folder, ALL_JS_LOCKFILES):
        return parent(lockfile)
    packages = [above for above in ancestors(folder) if names_in(tree, above, JS_MANIFESTS)]
    for package in packages:
        if _is_workspace(tree, package):
            return package
    return next(iter(packages), None)


def is_installed_by_deno(tree: Tree, root: str, checkout: Path | None) -> bool:
    """Whether the project at an install root is Deno's, and nothing points to another manager."""
    if choose_manager(tree, root, checkout) != DEFAULT_MANAGER:
        return False
    return bool(names_in(tree, root, (*DENO.lockfiles, *DENO_CONFIGS)))


def choose_manager(tree: Tree, root: str, checkout: Path | None) -> ChosenManager:
    """The manager of the project at an install root.

    `packageManager` decides, and then the lockfile. With several lockfiles, or none, what
    `checkout` has installed counts too.
    """
    if declared := _declared_manager(tree, root):
        return declared
    locked = _locked_managers(tree, root)
    for manager in locked or [PNPM]:
        if checkout and _has_installed(manager, checkout / root):
            return ChosenManager(manager, version=None, is_locked=bool(locked))
    if locked:
        return ChosenManager(locked[0], version=None, is_locked=True)
    if names_in(tree, root, [PNPM_WORKSPACE]):
        return ChosenManager(PNPM, version=None, is_locked=False)
    return DEFAULT_MANAGER


def _declared_manager(tree: Tree, root: str) -> ChosenManager | None:
    declared = PackageJson.in_tree(tree, root).package_manager
    if declared is None:
        return None
    name, version = declared
    for manager in NODE_MANAGERS:
        if manager.name == name:
            is_locked = manager in _locked_managers(tree, root)
            return ChosenManager(manager, version, is_locked)
    return None


def _locked_managers(tree: Tree, root: str) -> list[Manager]:
    return [manager for manager in _PREFERENCE if names_in(tree, root, manager.lockfiles)]


def _has_installed(manager: Manager, project: Path) -> bool:
    modules = project / "node_modules"
    if manager is PNPM:
        return (modules / ".pnpm").exists()
    return any((modules / record).exists() for record in manager.records)


def _is_workspace(tree: Tree, folder: str) -> bool:
    if names_in(tree, folder, [PNPM_WORKSPACE]):
        return True
    return "workspaces" in PackageJson.in_tree(tree, folder).fields
