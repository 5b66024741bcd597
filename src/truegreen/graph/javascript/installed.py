"""Looks into installed packages, to tell whether one can get at the project's files by itself."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path

from truegreen.graph.javascript.known import BUILTINS, is_test_tool
from truegreen.graph.javascript.package_code import PackageCode, Reach
from truegreen.graph.javascript.packages import split_package
from truegreen.project.manifests import PACKAGE_JSON
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

# An installed package's folder, and the subpath that is imported.
_Entry = tuple[Path, str]


class InstalledPackages:
    """The packages that a gate borrows: in the `node_modules` of `root` and of its subfolders."""

    def __init__(self, root: Path, cache: Cache) -> None:
        self._root = root
        self._cache = cache
        self._places: dict[tuple[str, Path], Path | None] = {}
        self._answers: dict[_Entry, bool] = {}
        self._code: dict[Path, PackageCode] = {}
        self._reaches: dict[_Entry, Reach] = {}

    def may_reach_out(self, specifier: str, folder: str, in_tree: Collection[str] = ()) -> bool:
        """Whether the code behind an import has a way to files, processes or computed imports.

        `folder` is the importer's. A package that is not found cannot be looked into, so it may.
        `in_tree` are the folders of the tree in which the graph has followed this import itself.
        """
        name, subpath = split_package(specifier)
        place = self._find(name, self._root / folder)
        if place is None:
            return True
        if any(place == (self._root / own).resolve() for own in in_tree):
            return False
        entry = (place, subpath)
        if entry not in self._answers:
            self._answers[entry] = self._any_reaches_out(entry)
        return self._answers[entry]

    def _any_reaches_out(self, first: _Entry) -> bool:
        seen = {first}
        waiting = [first]
        while waiting:
            entry = waiting.pop()
            reach = self._reach_of(entry)
            if reach.reaches_out:
                return True
            following = self._entries_for(reach.packages, entry[0]) - seen
            if any("node_modules" not in place.parts for place, _ in following):
                return True  # It loads a linked package, which may be one of the project's own.
            seen |= following
            waiting.extend(following)
        return False

    def _entries_for(self, specifiers: list[str], importer: Path) -> set[_Entry]:
        """What is not installed cannot be loaded."""
        entries = set()
        for specifier in specifiers:
            if specifier in BUILTINS or is_test_tool(specifier):
                continue
            name, subpath = split_package(specifier)
            if place := self._find(name, importer):
                entries.add((place, subpath))
        return entries

    def _reach_of(self, entry: _Entry) -> Reach:
        if entry not in self._reaches:
            place, subpath = entry
            code = self._code.setdefault(place, PackageCode(place))
            installed_at = (place / PACKAGE_JSON).stat().st_ctime_ns
            version = code_digest("graph/javascript")
            key = digest("installed package", version, str(place), subpath, installed_at)
            self._reaches[entry] = self._cache.remember(key, Reach, partial(code.reach_of, subpath))
        return self._reaches[entry]

    def _find(self, name: str, start: Path) -> Path | None:
        if (name, start) not in self._places:
            self._places[name, start] = _find(name, start)
        return self._places[name, start]


def _find(name: str, start: Path) -> Path | None:
    for folder in (start, *start.parents):
        place = folder / "node_modules" / name
        if os.path.isfile(place / PACKAGE_JSON):
            return place.resolve()
    return None
