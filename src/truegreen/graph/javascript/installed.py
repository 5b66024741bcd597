"""Looks into installed packages, to tell whether one can get at the project's files by itself."""

import json
import os
import re
from pathlib import Path

from msgspec import Struct

from truegreen.graph.javascript.documents import table
from truegreen.state.cache import Cache
from truegreen.state.codec import digest

_REACHES_OUT = re.compile(
    rb"""["'`](?:node:)?(?:fs|fs/promises|child_process|cluster|module|sqlite|worker_threads)["'`]"""
    rb"""|(?<![\w$.])(?:require|import)\(\s*(?:[\w$]+\s*[.+()]|`[^`]*\$\{|["'][^"'\n]*["']\s*\+)|\bDeno\.(?:read|open)"""
)
_SCRIPTS = (".js", ".cjs", ".mjs")


class _Package(Struct, frozen=True):
    reaches_out: bool
    dependencies: list[str]


class InstalledPackages:
    """`root` is the folder whose `node_modules`, and those of the folders in it, a gate borrows."""

    def __init__(self, root: Path, cache: Cache) -> None:
        self._root, self._cache = root, cache
        self._answers: dict[tuple[str, str], bool] = {}
        self._packages: dict[Path, _Package] = {}

    def may_reach_out(self, name: str, folder: str) -> bool:
        """Whether the package, or one that it depends on, has a way to files, processes or computed imports.

        `folder` is the importer's. A package that is not found there cannot be looked into, so it may.
        """
        if (name, folder) not in self._answers:
            place = _find(name, self._root / folder)
            self._answers[name, folder] = place is None or self._any_reaches_out(place)
        return self._answers[name, folder]

    def _any_reaches_out(self, first: Path) -> bool:
        places = [first]
        for place in places:  # It grows as dependencies are found.
            package = self._package(place)
            if package.reaches_out:
                return True
            for name in package.dependencies:
                found = _find(name, place)
                if found and found not in places:
                    places.append(found)
        return False

    def _package(self, place: Path) -> _Package:
        if place not in self._packages:
            key = digest(
                "installed package", _REACHES_OUT.pattern.decode(), str(place), _installed_at(place)
            )
            self._packages[place] = self._cache.remember(key, _Package, lambda: _look_into(place))
        return self._packages[place]


def _find(name: str, start: Path) -> Path | None:
    for folder in (start, *start.parents):
        place = folder / "node_modules" / name
        if os.path.isfile(place / "package.json"):
            return place.resolve()
    return None


def _installed_at(place: Path) -> int:
    return (place / "package.json").stat().st_ctime_ns


def _look_into(place: Path) -> _Package:
    try:
        manifest = table(json.loads((place / "package.json").read_bytes()))
        sections = ("dependencies", "optionalDependencies", "peerDependencies")
        return _Package(
            _has_way_out(place),
            [name for section in sections for name in table(manifest.get(section))],
        )
    except (OSError, ValueError):
        return _Package(reaches_out=True, dependencies=[])


def _has_way_out(place: Path) -> bool:
    for folder, subfolders, names in os.walk(place):
        if "node_modules" in subfolders:
            subfolders.remove("node_modules")
        for name in names:
            if name.endswith(".node"):
                return True
            if name.endswith(_SCRIPTS) and _REACHES_OUT.search(Path(folder, name).read_bytes()):
                return True
    return False
