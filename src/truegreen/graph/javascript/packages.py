"""Tells, with nothing installed, whether a package lives in the tree or comes from a registry.

A *scope* is a folder with a manifest.
"""

import re
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.files import Files
from truegreen.graph.javascript.documents import Documents, Table, table, texts
from truegreen.graph.paths import is_relative, join
from truegreen.graph.store import read_manifests
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.texts import text_of
from truegreen.project.managers import READABLE_JS_LOCKFILES
from truegreen.project.manifests import JS_MANIFESTS, WORKSPACE_FILES
from truegreen.state.cache import Cache
from truegreen.state.formats import code_digest

# A later field overrides an earlier one.
_DEPENDENCY_FIELDS = (
    "peerDependencies",
    "optionalDependencies",
    "devDependencies",
    "dependencies",
    "overrides",
    "resolutions",
)
_LOCKED_NAME = re.compile(
    rb"""node_modules/((?:@[\w.-]+/)?[\w.-]+)": """
    rb"""|^[ \t]*["'/]?((?:@[\w.-]+/)?[\w.-]+)(?:@|": \[")""",
    re.M,
)
_LOCAL_PROTOCOL = re.compile(r"(?:file|link|portal):|workspace:(?=\.)")
_RENAMING = re.compile(r"(?:npm|workspace):((?:@[^/@]+/)?[A-Za-z][^@]*)")
# A runner provides these, however it was itself installed.
_PROVIDED = frozenset(("vitest", "jest", "@jest/globals", "@playwright/test"))


class Location(NamedTuple):
    """Where a package may be. It is empty if nothing declares the package."""

    # In the tree.
    folders: tuple[str, ...] = ()
    # In a registry, under this name.
    installed: str | None = None


def split_package(specifier: str) -> tuple[str, str]:
    """A bare specifier's package, and its subpath as `exports` spells it."""
    parts = specifier.split("/")
    count = 1
    if specifier.startswith("@"):
        count = 2
    return "/".join(parts[:count]), "/".join([".", *parts[count:]])


class Packages:
    """The packages of a tree, and those that its manifests and lockfiles ask for."""

    def __init__(self, files: Files, documents: Documents, cache: Cache) -> None:
        self.files = files
        self.documents = documents
        self._cache = cache
        self._scopes: dict[str, list[str]] = {}
        self._dependencies: dict[str, dict[str, str]] = {}

    def manifest(self, folder: str) -> Table:
        """The fields of a folder's `package.json` and Deno config, together."""
        return self._manifests.get(folder, {})

    def scopes(self, folder: str) -> list[str]:
        """The folders with a manifest, from this one upwards."""
        if folder not in self._scopes:
            scopes = [above for above in ancestors(folder) if above in self._manifests]
            self._scopes[folder] = scopes
        return self._scopes[folder]

    def nearest_scope(self, folder: str) -> str | None:
        """The folder of the package that this one lies in."""
        return next(iter(self.scopes(folder)), None)

    def broken(self, folder: str) -> list[str]:
        """The folder's manifests that are malformed."""
        paths = [child(folder, name) for name in JS_MANIFESTS]
        return [path for path in paths if path in self.documents.broken]

    def dependencies(self, folder: str) -> dict[str, str]:
        """What the folder's own manifest asks for, with its overrides applied."""
        if folder not in self._dependencies:
            self._dependencies[folder] = _dependencies_in(self.manifest(folder))
        return self._dependencies[folder]

    def locate(self, name: str, folder: str) -> Location:
        """Find a package for a file in `folder`."""
        specs = self._specs_for(name, folder)
        if linked := _linked_folders(specs):
            return Location(linked)

        real_name = _real_name(name, specs)
        namesakes = tuple(self._by_name.get(real_name, ()))
        visible = [package for package in namesakes if self._is_visible(package, folder)]
        folders = (*self._committed(name, folder), *visible)
        if any(spec.startswith("workspace:") for spec in specs.values()):
            return Location(folders or namesakes)

        if not specs and self._is_own_name(name, folder):
            return Location(folders)

        is_declared = name in self._declared or name in _PROVIDED
        if not is_declared and (folders or name not in self._locked):
            return Location(folders or namesakes)
        if self._may_be_submodule(name, specs):
            return Location(folders)
        return Location(folders, installed=real_name)

    def has_types(self, name: str) -> bool:
        """Whether some manifest declares the package's types from DefinitelyTyped."""
        return "@types/" + name.lstrip("@").replace("/", "__") in self._declared

    @cached_property
    def _manifests(self) -> dict[str, dict[str, object]]:
        manifests: dict[str, dict[str, object]] = {}
        for path in self.documents.well_known:
            if basename(path) in JS_MANIFESTS:
                manifests.setdefault(parent(path), {}).update(self.documents[path])
        return manifests

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for folder, manifest in self._manifests.items():
            if "node_modules/" in folder:
                continue
            for name in texts(manifest.get("name")):
                by_name.setdefault(name, []).append(folder)
        return by_name

    @cached_property
    def _declared(self) -> set[str]:
        names: set[str] = set()
        for folder in self._manifests:
            names.update(self.dependencies(folder))
        return names

    @cached_property
    def _locked(self) -> set[str]:
        """With the packages that are installed only because others need them."""
        lockfiles: list[str] = []
        for folder in self._manifests:
            lockfiles.extend(child(folder, name) for name in READABLE_JS_LOCKFILES)
        version = code_digest("graph/javascript/packages.py", "model/texts.py")
        names = read_manifests(
            self.files, self._cache, lockfiles, list[str], _locked_names, version
        )
        return set().union(*names)

    def _specs_for(self, name: str, folder: str) -> dict[str, str]:
        """What each scope around a folder asks of a package, the nearest first."""
        specs = {}
        for scope in self.scopes(folder):
            if spec := self.dependencies(scope).get(name):
                specs[scope] = spec
        return specs

    def _is_own_name(self, name: str, folder: str) -> bool:
        """A package with `exports` finds itself by its name, before any installed copy."""
        scope = self.nearest_scope(folder)
        if scope is None:
            return False
        manifest = self.manifest(scope)
        return manifest.get("name") == name and "exports" in manifest

    def _is_visible(self, package: str, folder: str) -> bool:
        """Whether a package of the tree is around the folder, or may be a workspace's member.

        Any package below a workspace's root counts, since one too many costs only an edge.
        """
        if package in self.scopes(folder):
            return True
        return any(self._is_workspace_root(above) for above in ancestors(package))

    def _is_workspace_root(self, folder: str) -> bool:
        manifest = self.manifest(folder)
        if "workspaces" in manifest or "workspace" in manifest:
            return True
        return any(child(folder, name) in self.files.blobs for name in WORKSPACE_FILES)

    def _committed(self, name: str, folder: str) -> list[str]:
        """The copies of a package in a `node_modules` that is part of the tree."""
        if "node_modules" not in self.files.names:
            return []
        paths = [child(above, f"node_modules/{name}") for above in ancestors(folder)]
        return [path for path in paths if self.files.is_folder(path)]

    def _may_be_submodule(self, name: str, specs: dict[str, str]) -> bool:
        """A submodule's manifest is out of sight, so a member in one looks like any package."""
        submodules = self.files.tree.submodules
        if not submodules:
            return False
        return "*" in specs.values() or basename(name) in map(basename, submodules)


def _dependencies_in(manifest: Table) -> dict[str, str]:
    tables = [table(manifest.get(field)) for field in _DEPENDENCY_FIELDS]
    tables.append(table(table(manifest.get("pnpm")).get("overrides")))
    dependencies = {}
    for specs in tables:
        for name, spec in specs.items():
            if isinstance(spec, str):
                dependencies[name] = spec
    return dependencies


def _locked_names(_file_name: str, lockfile: bytes) -> list[str]:
    matches = _LOCKED_NAME.findall(text_of(lockfile).encode())
    return list({(as_path or as_key).decode() for as_path, as_key in matches})


def _real_name(name: str, specs: dict[str, str]) -> str:
    """A spec such as `npm:other@1` installs another package under this name."""
    for spec in specs.values():
        if renamed := _RENAMING.match(spec):
            return renamed[1]
    return name


def _linked_folders(specs: dict[str, str]) -> tuple[str, ...]:
    folders = [_linked_folder(scope, spec) for scope, spec in specs.items()]
    return tuple(folder for folder in folders if folder is not None)


def _linked_folder(scope: str, spec: str) -> str | None:
    """The folder that a spec such as `file:../a` points at. An absolute one is outside the tree."""
    if spec.endswith((".tgz", ".tar.gz")):
        return None
    if protocol := _LOCAL_PROTOCOL.match(spec):
        path = spec[protocol.end() :]
    elif is_relative(spec):
        path = spec
    else:
        return None
    if path.startswith("/"):
        return ".."
    return join(scope, path)
