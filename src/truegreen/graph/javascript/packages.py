"""Tells, with nothing installed, whether a package lives in the tree or comes from a registry."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.digests import digests
from truegreen.graph.files import Files
from truegreen.graph.javascript.documents import Documents, Table, table, texts
from truegreen.graph.paths import is_relative, join
from truegreen.model.installs import JS_LOCKFILES
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.texts import text_of
from truegreen.state.cache import Cache

_MANIFESTS = ("package.json", "deno.json", "deno.jsonc")
_DEPENDENCY_FIELDS = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")
_WORKSPACE_FILES = ("pnpm-workspace.yaml", "lerna.json", "rush.json")
_LOCKED_NAME = re.compile(
    rb"""node_modules/((?:@[\w.-]+/)?[\w.-]+)": |^[ \t]*["'/]?((?:@[\w.-]+/)?[\w.-]+)(?:@|": \[")""",
    re.M,
)
_LOCAL_PROTOCOL = re.compile(r"(?:file|link|portal):|workspace:(?=\.)")
_RENAMING = re.compile(r"(?:npm|workspace):((?:@[^/@]+/)?[A-Za-z][^@]*)")
# A runner provides these, however it was itself installed.
_PROVIDED = frozenset(("vitest", "jest", "@jest/globals", "@playwright/test"))


class Location(NamedTuple):
    """Where a package may be: `folders` of the tree, and a registry, under the name `installed`."""

    folders: tuple[str, ...] = ()
    installed: str | None = None


def split_package(specifier: str) -> tuple[str, str]:
    """A bare specifier's package, and its subpath as `exports` spells it."""
    parts = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join([".", *parts[count:]])


class Packages:
    def __init__(self, files: Files, documents: Documents, cache: Cache) -> None:
        self.files = files
        self.documents = documents
        self._cache = cache
        self._scopes: dict[str, list[str]] = {}
        self._dependencies: dict[str, dict[str, str]] = {}

    def manifest(self, folder: str) -> Table:
        return self._manifests.get(folder, {})

    def scopes(self, folder: str) -> list[str]:
        """The folders with a manifest, from this one upwards."""
        if folder not in self._scopes:
            self._scopes[folder] = [
                above for above in ancestors(folder) if above in self._manifests
            ]
        return self._scopes[folder]

    def broken(self, folder: str) -> list[str]:
        """The folder's manifests that are malformed."""
        return [
            path for name in _MANIFESTS if (path := child(folder, name)) in self.documents.broken
        ]

    def dependencies(self, folder: str) -> dict[str, str]:
        """What the folder's own manifest asks for, with its overrides applied."""
        if folder not in self._dependencies:
            manifest = self.manifest(folder)
            tables = [*map(manifest.get, (*_DEPENDENCY_FIELDS, "overrides", "resolutions"))]
            tables.append(table(manifest.get("pnpm")).get("overrides"))
            pairs = (pair for found in tables for pair in table(found).items())
            self._dependencies[folder] = {
                name: spec for name, spec in pairs if isinstance(spec, str)
            }
        return self._dependencies[folder]

    def locate(self, name: str, folder: str) -> Location:
        """Find a package for a file in `folder`. An empty location means that nothing declares it."""
        scopes = self.scopes(folder)
        specs = [(scope, spec) for scope in scopes if (spec := self.dependencies(scope).get(name))]
        if linked := [
            path for scope, spec in specs if (path := _linked_folder(scope, spec)) is not None
        ]:
            return Location(tuple(linked))
        real = next((found[1] for _, spec in specs if (found := _RENAMING.match(spec))), name)
        namesakes = self._by_name.get(real, [])
        folders = [
            *self._committed(name, folder),
            *(f for f in namesakes if f in scopes or self._is_member(f)),
        ]
        if any(spec.startswith("workspace:") for _, spec in specs):
            return Location(tuple(folders or namesakes))
        if name in self._declared or name in _PROVIDED or (not folders and name in self._locked):
            return Location(tuple(folders), None if self._may_be_submodule(name, specs) else real)
        return Location(tuple(folders or namesakes))

    def has_types(self, name: str) -> bool:
        return "@types/" + name.lstrip("@").replace("/", "__") in self._declared

    @cached_property
    def _manifests(self) -> dict[str, Table]:
        manifests: dict[str, Table] = {}
        for path in self.documents.well_known:
            if basename(path) in _MANIFESTS:
                manifests[parent(path)] = {
                    **manifests.get(parent(path), {}),
                    **self.documents[path],
                }
        return manifests

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for folder, manifest in self._manifests.items():
            for name in texts(manifest.get("name")) if "node_modules/" not in folder else ():
                by_name.setdefault(name, []).append(folder)
        return by_name

    @cached_property
    def _declared(self) -> set[str]:
        return {name for folder in self._manifests for name in self.dependencies(folder)}

    @cached_property
    def _locked(self) -> set[str]:
        """Packages that are installed only because others need them."""
        lockfiles = (child(folder, name) for folder in self._manifests for name in JS_LOCKFILES)
        return set().union(*digests(self.files, self._cache, lockfiles, list[str], _locked_names))

    def _is_member(self, package: str) -> bool:
        """Any package in a workspace's folder counts: one too many costs only an edge."""
        return any(
            {"workspaces", "workspace"} & self.manifest(folder).keys()
            or any(child(folder, name) in self.files.blobs for name in _WORKSPACE_FILES)
            for folder in ancestors(package)
        )

    def _committed(self, name: str, folder: str) -> Iterator[str]:
        if "node_modules" in self.files.names:
            paths = (child(above, f"node_modules/{name}") for above in ancestors(folder))
            yield from filter(self.files.is_folder, paths)

    def _may_be_submodule(self, name: str, specs: list[tuple[str, str]]) -> bool:
        """A submodule's manifest is out of sight, so a workspace package in one looks like any other."""
        submodules = self.files.tree.submodules
        is_unversioned = any(spec == "*" for _, spec in specs)
        return bool(submodules) and (is_unversioned or basename(name) in map(basename, submodules))


def _locked_names(_name: str, lockfile: bytes) -> list[str]:
    return list(
        {
            (first or second).decode()
            for first, second in _LOCKED_NAME.findall(text_of(lockfile).encode())
        }
    )


def _linked_folder(scope: str, spec: str) -> str | None:
    protocol = _LOCAL_PROTOCOL.match(spec)
    if not (protocol or is_relative(spec)) or spec.endswith((".tgz", ".tar.gz")):
        return None
    path = spec[protocol.end() :] if protocol else spec
    return ".." if path.startswith("/") else join(scope, path)
