"""Decides where a JavaScript package's dependencies are installed from, and by which manager.

`init` and `ci` both ask here, so a workflow installs the manager that the gates' commands start.
"""

from collections.abc import Iterable
from functools import cached_property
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
from truegreen.project.package_json import PackageJson, manifests_in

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


class Workspaces:
    """The JavaScript projects of one tree. What `checkout` has installed can break a tie."""

    def __init__(self, tree: Tree, checkout: Path | None) -> None:
        self._tree = tree
        self._checkout = checkout

    def install_root(self, folder: str) -> str | None:
        """Where the packages that `folder` sees are installed from.

        That is the nearest folder with a lockfile, or else the nearest workspace, or else the
        nearest folder with a manifest.
        """
        if lockfile := nearest_file(self._tree, folder, ALL_JS_LOCKFILES):
            return parent(lockfile)
        packages = [above for above in ancestors(folder) if self._has(above, JS_MANIFESTS)]
        for package in packages:
            if self._is_workspace(package):
                return package
        return next(iter(packages), None)

    def manager_for(self, folder: str) -> ChosenManager:
        """The manager that installs the packages for `folder`, and runs its scripts.

        `packageManager` decides, and then the lockfile. Among several lockfiles, it is the manager
        that made the checkout's installation.
        """
        root = self.install_root(folder)
        if root is None:
            return DEFAULT_MANAGER
        locked = [manager for manager in _PREFERENCE if self._has(root, manager.lockfiles)]
        if declared := self._declared_manager(root, locked):
            return declared
        if locked:
            in_use = [manager for manager in locked if self._has_installed(manager, root)]
            return ChosenManager((in_use or locked)[0], version=None, is_locked=True)
        if self._has(root, [PNPM_WORKSPACE]) or self._has_installed(PNPM, root):
            return ChosenManager(PNPM, version=None, is_locked=False)
        return DEFAULT_MANAGER

    def is_installed_by_deno(self, root: str) -> bool:
        """Whether the project at an install root is Deno's, and no other manager has a claim."""
        if self.manager_for(root) != DEFAULT_MANAGER:
            return False
        return self._has(root, (*DENO.lockfiles, *DENO_CONFIGS))

    def _declared_manager(self, root: str, locked: list[Manager]) -> ChosenManager | None:
        declared = self._manifest(root).package_manager
        if declared is None:
            return None
        name, version = declared
        for manager in NODE_MANAGERS:
            if manager.name == name:
                return ChosenManager(manager, version, is_locked=manager in locked)
        return None

    def _has_installed(self, manager: Manager, root: str) -> bool:
        if self._checkout is None:
            return False
        modules = self._checkout / root / "node_modules"
        if manager is PNPM:
            return (modules / ".pnpm").exists()
        return any((modules / record).exists() for record in manager.records)

    def _is_workspace(self, folder: str) -> bool:
        return self._has(folder, [PNPM_WORKSPACE]) or "workspaces" in self._manifest(folder).fields

    def _has(self, folder: str, names: Iterable[str]) -> bool:
        return bool(names_in(self._tree, folder, names))

    def _manifest(self, folder: str) -> PackageJson:
        return self._manifests.get(folder, PackageJson({}))

    @cached_property
    def _manifests(self) -> dict[str, PackageJson]:
        return dict(manifests_in(self._tree))
