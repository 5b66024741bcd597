"""Looks into installed packages, to tell whether one can get at the project's files by itself."""

import json
import os
import re
from collections import deque
from functools import partial
from pathlib import Path

from msgspec import Struct

from truegreen.project.manifests import PACKAGE_JSON
from truegreen.project.package_json import PackageJson
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

_REACHES_OUT = re.compile(
    # The name of a builtin that leads to files or processes.
    rb"""["'`](?:node:)?"""
    rb"""(?:fs|fs/promises|child_process|cluster|module|sqlite|worker_threads)["'`]"""
    # A load whose specifier is computed.
    rb"""|(?<![\w$.])(?:require|import)\("""
    rb"""\s*(?:[\w$]+\s*[.+()]|`[^`]*\$\{|["'][^"'\n]*["']\s*\+)"""
    rb"""|\bDeno\.(?:read|open)"""
)
_SCRIPTS = (".js", ".cjs", ".mjs")
_DEPENDENCY_FIELDS = ("dependencies", "optionalDependencies", "peerDependencies")


class _Package(Struct, frozen=True):
    reaches_out: bool
    dependencies: list[str]


class InstalledPackages:
    """The packages that a gate borrows: in the `node_modules` of `root` and of its subfolders."""

    def __init__(self, root: Path, cache: Cache) -> None:
        self._root = root
        self._cache = cache
        self._answers: dict[tuple[str, str], bool] = {}
        self._packages: dict[Path, _Package] = {}

    def may_reach_out(self, name: str, folder: str) -> bool:
        """Whether it, or a dependency, has a way to files, processes or computed imports.

        `folder` is the importer's. A package that is not found cannot be looked into, so it may.
        """
        if (name, folder) not in self._answers:
            place = _find(name, self._root / folder)
            self._answers[name, folder] = place is None or self._any_reaches_out(place)
        return self._answers[name, folder]

    def _any_reaches_out(self, first: Path) -> bool:
        seen = {first}
        pending = deque([first])
        while pending:
            place = pending.popleft()
            package = self._package(place)
            if package.reaches_out:
                return True
            for name in package.dependencies:
                dependency = _find(name, place)
                if dependency and dependency not in seen:
                    seen.add(dependency)
                    pending.append(dependency)
        return False

    def _package(self, place: Path) -> _Package:
        if place not in self._packages:
            version = code_digest("graph/javascript/installed.py")
            installed_at = (place / PACKAGE_JSON).stat().st_ctime_ns
            key = digest("installed package", version, str(place), installed_at)
            self._packages[place] = self._cache.remember(key, _Package, partial(_look_into, place))
        return self._packages[place]


def _find(name: str, start: Path) -> Path | None:
    for folder in (start, *start.parents):
        place = folder / "node_modules" / name
        if os.path.isfile(place / PACKAGE_JSON):
            return place.resolve()
    return None


def _look_into(place: Path) -> _Package:
    """A package that cannot be read may do anything, so a malformed manifest is not just empty."""
    try:
        manifest = PackageJson(json.loads((place / PACKAGE_JSON).read_bytes()))
        reaches_out = _has_way_out(place)
    except (OSError, ValueError):
        return _Package(reaches_out=True, dependencies=[])
    return _Package(reaches_out, list(manifest.specs(*_DEPENDENCY_FIELDS)))


def _has_way_out(place: Path) -> bool:
    for folder, subfolders, names in os.walk(place):
        if "node_modules" in subfolders:
            subfolders.remove("node_modules")
        for name in names:
            if name.endswith(".node"):  # A native addon.
                return True
            if name.endswith(_SCRIPTS) and _REACHES_OUT.search(Path(folder, name).read_bytes()):
                return True
    return False
