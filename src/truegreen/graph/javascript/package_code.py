"""Reads the code of one installed package, from an entry through all that this can load.

It goes by spelling, since installed code is too large to parse. Any string that could be a
specifier is taken for one, so a loader under another name hides nothing.
"""

import json
import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from truegreen.graph.javascript.documents import table
from truegreen.graph.javascript.mappings import all_targets, fill, lookup
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.probe import is_declaration
from truegreen.graph.paths import is_relative
from truegreen.model.paths import basename, parent
from truegreen.project.manifests import PACKAGE_JSON
from truegreen.project.package_json import PackageJson
from truegreen.syntax.facts import GAP

_REACHES_OUT = re.compile(
    # The name of a builtin that leads to files or processes.
    rb"""["'`](?:node:)?(?:fs|fs/promises|child_process|worker_threads)["'`]"""
    # Some of those names are also ordinary words, as in `type: "module"`.
    rb"""|(?:["'`]node:|(?:from|import)\s*["'`])(?:cluster|module|sqlite)["'`]"""
    rb"""|\(\s*["'`](?:cluster|module)["'`]\s*\)"""
    # A load whose specifier is computed. `import(a) {` starts a method.
    rb"""|(?<![\w$.])(?:require\(|import\((?![\w$]+\) ?\{))"""
    rb"""\s*(?:[\w$]+\s*[.+()]|`[^`]*\$\{|["'][^"'\n]*["']\s*\+)"""
    rb"""|\bDeno\.(?:read|open)|toMatchFileSnapshot|import\.meta\.glob"""
)
# A string that may be a specifier, up to any computed part. The first group is set in a load.
_SPECIFIER = re.compile(
    rb"""((?:require\(|import\(|from|import)\s*(?:/\*.*?\*/\s*)?)?"""
    rb"""["'`]([\w.@#][^\s"'`$?]{0,255})(?=["'`$?])"""
)
_SCRIPT = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|node)$")
_DEPENDENCY_FIELDS = ("dependencies", "optionalDependencies", "peerDependencies")
_ENTRY_FIELDS = ("main", "module", "browser", "svelte", "react-native", "jsnext:main", "jsnext")


class Reach(Struct, frozen=True):
    """What some installed code can do."""

    reaches_out: bool = False
    # The specifiers by which it may load other packages.
    packages: list[str] = []


class _Script(Struct, frozen=True):
    reaches_out: bool
    # The files of its own package that it may load, and its specifiers for others.
    files: list[str]
    packages: list[str]


class PackageCode:
    """One installed package. Its files are named from its folder, `place`."""

    def __init__(self, place: Path) -> None:
        self._place = place
        self._scripts: dict[str, _Script] = {}

    def reach_of(self, subpath: str) -> Reach:
        """What importing this subpath can lead to. What cannot be read may do anything."""
        try:
            return self._follow(set(self._entries(subpath)))
        except (OSError, ValueError):
            return Reach(reaches_out=True)

    def _follow(self, entries: set[str]) -> Reach:
        if not entries:
            return Reach(reaches_out=True)
        # A bundler may put these in the place of any file or package.
        replacements = all_targets(table(self._manifest.get("browser")))
        seen = entries.union(*(self._starting_with(path) for path in replacements))
        waiting = list(seen)
        packages = set()
        while waiting:
            script = self._script(waiting.pop())
            if script.reaches_out:
                return Reach(reaches_out=True)
            packages.update(script.packages)
            waiting.extend(set(script.files) - seen)
            seen.update(script.files)
        return Reach(packages=sorted(packages))

    def _entries(self, subpath: str) -> Iterator[str]:
        """The files behind a subpath, under any condition, with or without `exports`."""
        exports = self._manifest.get("exports")
        if not any(key.startswith(".") for key in table(exports)):
            exports = {".": exports}
        paths: list[str] = []
        for target, star in lookup(table(exports), subpath):
            paths.extend(fill(written, star) for written in all_targets(target))
        if subpath == ".":
            paths.append("index")
            paths.extend(all_targets([self._manifest.get(field) for field in _ENTRY_FIELDS]))
        else:
            paths.append(subpath)
        for path in paths:
            yield from self._starting_with(path)

    def _script(self, path: str) -> _Script:
        if path not in self._scripts:
            self._scripts[path] = self._read(path)
        return self._scripts[path]

    def _read(self, path: str) -> _Script:
        if path.endswith(".node"):  # A native addon.
            return _Script(reaches_out=True, files=[], packages=[])
        if not _may_load(path):
            return _Script(reaches_out=False, files=[], packages=[])
        text = (self._place / path).read_bytes()
        if not path.endswith(".json") and _REACHES_OUT.search(text):
            return _Script(reaches_out=True, files=[], packages=[])

        files: list[str] = []
        packages = []
        for specifier, folder in self._specifiers(text, parent(path)):
            name, subpath = split_package(specifier)
            if is_relative(specifier):
                files.extend(self._at(posixpath.join(folder, specifier)))
            elif name == self._manifest.get("name"):
                files.extend(self._entries(subpath))
            else:
                packages.append(specifier)
        return _Script(reaches_out=False, files=files, packages=packages)

    def _specifiers(self, text: bytes, folder: str) -> Iterator[tuple[str, str]]:
        """What a script may load, each with the folder in which a relative one starts."""
        for in_a_load, written in set(_SPECIFIER.findall(text)):
            specifier = written.decode(errors="replace")
            name, _ = split_package(specifier)
            if specifier.startswith("#"):
                for target, star in lookup(table(self._manifest.get("imports")), specifier):
                    yield from ((fill(path, star), "") for path in all_targets(target))
            elif in_a_load or specifier.startswith(("./", "../")) or name in self._dependencies:
                yield specifier, folder

    def _at(self, path: str) -> Iterator[str]:
        if posixpath.normpath(path) == ".":
            return self._entries(".")
        return self._starting_with(path)

    def _starting_with(self, path: str) -> Iterator[str]:
        """All that a loader could make of a path: it has any ending, or it is a folder."""
        known = posixpath.normpath(path.partition(GAP)[0])
        prefix = _SCRIPT.sub(".", known.removesuffix("/"))
        if known == ".":
            prefix = ""
        index = bisect_left(self._files, prefix)
        while index < len(self._files) and self._files[index].startswith(prefix):
            yield self._files[index]
            index += 1

    @cached_property
    def _files(self) -> list[str]:
        """In order. A bundle may keep copies of other packages in a `node_modules` of its own."""
        found: list[str] = []
        for folder, subfolders, names in os.walk(self._place):
            relative = Path(folder).relative_to(self._place)
            if not relative.parts and "node_modules" in subfolders:
                subfolders.remove("node_modules")
            found.extend((relative / name).as_posix() for name in names)
        return sorted(found)

    @cached_property
    def _manifest(self) -> dict[str, object]:
        return dict(table(json.loads((self._place / PACKAGE_JSON).read_bytes())))

    @cached_property
    def _dependencies(self) -> set[str]:
        return set(PackageJson(self._manifest).specs(*_DEPENDENCY_FIELDS))


def _may_load(path: str) -> bool:
    """A script can load other files, and so can a manifest that gives a subfolder its entry."""
    if basename(path) == PACKAGE_JSON:
        return path != PACKAGE_JSON
    has_no_extension = "." not in basename(path)
    return has_no_extension or (bool(_SCRIPT.search(path)) and not is_declaration(path))
