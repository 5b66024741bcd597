"""Splits a lockfile or a manifest into what it says of each package.

Whatever a lockfile says of no one package is filed under `ANY_PACKAGE`. So is all of a text that
cannot be read.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from truegreen.config.toml import parse_toml
from truegreen.model.packages import ANY_PACKAGE, distribution_name, python_name
from truegreen.model.paths import basename
from truegreen.project.managers import ALL_JS_LOCKFILES, ALL_PYTHON_LOCKFILES
from truegreen.project.manifests import PACKAGE_JSON, PYPROJECT
from truegreen.project.package_json import PackageJson
from truegreen.project.pyproject import Pyproject
from truegreen.state.codec import parsed
from truegreen.syntax.jsonc import parse_jsonc

# A package's name, and one thing that is said of it.
_Statements = Iterator[tuple[str, object]]

_REQUIREMENTS_FILE = re.compile(r"(requirements|constraints).*\.txt")
_REQUIREMENT = re.compile(r"\s*(\w[\w.-]*)\s*($|[\[(<>=!~;@])")
_NODE_NAME = re.compile(r"""["']?/?((?:@[^/@]+/)?[\w.-]+)""")
_DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "optionalDependencies")
# For each part of pnpm's lockfile, how many keys lie above a package's name.
_PNPM_DEPTHS = {
    "importers:": 3,
    "catalogs:": 2,
    "packages:": 1,
    "snapshots:": 1,
    **{f"{field}:": 1 for field in _DEPENDENCY_FIELDS},
}


def is_lockfile(path: str) -> bool:
    """Whether the file does nothing but tell a package manager what to install."""
    name = basename(path)
    if name in ALL_JS_LOCKFILES or name in ALL_PYTHON_LOCKFILES:
        return True
    return bool(_REQUIREMENTS_FILE.fullmatch(name))


def lists_packages(path: str) -> bool:
    """Whether it is a lockfile, or a manifest with lists of dependencies."""
    return is_lockfile(path) or basename(path) in (PACKAGE_JSON, PYPROJECT)


def changed_packages(path: str, before: str, after: str) -> set[str]:
    """The names of which two versions of such a file say different things."""
    earlier = _by_name(path, before)
    later = _by_name(path, after)
    return {name for name in earlier | later if earlier.get(name) != later.get(name)}


def _by_name(path: str, text: str) -> dict[str, list[object]]:
    said: dict[str, list[object]] = {}
    try:
        for name, statement in _reader_of(basename(path))(text):
            said.setdefault(name, []).append(statement)
    except (ValueError, TypeError, LookupError, AttributeError):
        return {ANY_PACKAGE: [text]}
    return said


def _reader_of(name: str) -> Callable[[str], _Statements]:
    if _REQUIREMENTS_FILE.fullmatch(name):
        return _requirements
    return _READERS[name]


def _package_json(text: str) -> _Statements:
    """The name of the manager decides which lockfile is followed."""
    manifest = PackageJson.parse(text)
    yield from _dependencies_in("", manifest.fields)
    if manifest.package_manager:
        name, _ = manifest.package_manager
        yield ANY_PACKAGE, name


def _dependencies_in(folder: str, manifest: dict[str, Any]) -> _Statements:
    for field in _DEPENDENCY_FIELDS:
        for name, spec in PackageJson(manifest).specs(field).items():
            yield name, (folder, field, spec)


def _npm(text: str) -> _Statements:
    """The rest of a workspace's entry repeats its manifest, and `dependencies` repeats it all."""
    document = parsed(text)
    if document.get("lockfileVersion") == 1:
        document["packages"] = dict(_nested_packages("", document))
    for path, entry in document.pop("packages").items():
        if "node_modules/" in path:
            yield path.rpartition("node_modules/")[2], (path, entry)
        else:
            yield from _dependencies_in(path, entry)
    yield ANY_PACKAGE, _without(document, "version", "dependencies")


def _nested_packages(folder: str, entry: dict[str, Any]) -> _Statements:
    """The first format has no paths. It lists a package under the one in which it is installed."""
    for name, inner in entry.get("dependencies", {}).items():
        path = f"{folder}node_modules/{name}"
        yield path, _without(inner, "dependencies")
        yield from _nested_packages(f"{path}/", inner)


def _bun(text: str) -> _Statements:
    """A package's key is its name, after the names of those in which it is nested."""
    document: Any = parse_jsonc(text.encode())
    for folder, entry in document.pop("workspaces").items():
        yield from _dependencies_in(folder, entry)
    for path, entry in document.pop("packages").items():
        yield re.findall(r"(?:@[^/]+/)?[^/]+", path)[-1], (path, entry)
    yield ANY_PACKAGE, document


def _pnpm(text: str) -> _Statements:
    for lines in _nested_lines(text):
        depth = _PNPM_DEPTHS.get(lines[0])
        if depth is None:
            yield ANY_PACKAGE, lines
        elif len(lines) > depth:
            yield _node_name(lines[depth]), lines


def _yarn(text: str) -> _Statements:
    """An entry is headed by the requests that it meets. With aliases, they differ in name."""
    for lines in _nested_lines(text):
        for request in lines[0].split(", "):
            if "@" in request:
                yield _node_name(request), lines
            else:
                yield ANY_PACKAGE, lines


def _nested_lines(text: str) -> Iterator[tuple[str, ...]]:
    """Each line of an indented text, after the lines under which it stands."""
    above: dict[int, str] = {}
    for line in filter(str.strip, text.splitlines()):
        indent = len(line) - len(line.lstrip())
        above = {level: other for level, other in above.items() if level < indent}
        above[indent] = line.strip()
        yield tuple(above.values())


def _node_name(line: str) -> str:
    if found := _NODE_NAME.match(line):
        return found[1]
    return ANY_PACKAGE


def _python_lockfile(text: str) -> _Statements:
    """Poetry and PDM keep a digest of the manifest, which says nothing that the entries do not."""
    document: Any = parse_toml(text)
    for entry in document.pop("package"):
        if {"editable", "virtual"}.isdisjoint(entry.get("source", ())):
            yield from _of_distribution(entry["name"], entry)
        else:  # It is a project of the tree, whose modules are not installed.
            yield distribution_name(entry["name"]), entry
    yield ANY_PACKAGE, _without(document.pop("metadata", {}), "content-hash", "content_hash")
    yield ANY_PACKAGE, document


def _pyproject(text: str) -> _Statements:
    for place, lines in Pyproject(text).dependency_lists().items():
        for line in lines:
            if found := _REQUIREMENT.match(line):
                yield from _of_distribution(found[1], (place, line))


def _requirements(text: str) -> _Statements:
    for line in text.replace("\\\n", " ").splitlines():
        statement = re.sub(r"(^|\s)#.*", "", line).strip()
        if found := _REQUIREMENT.match(statement):
            yield from _of_distribution(found[1], statement)
        elif statement:
            yield ANY_PACKAGE, statement


def _of_distribution(name: str, statement: object) -> _Statements:
    """One that is not installed has most likely been looked for as a module of its name."""
    yield distribution_name(name), statement
    yield python_name(name), statement


def _without(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


_READERS: dict[str, Callable[[str], _Statements]] = {
    PACKAGE_JSON: _package_json,
    PYPROJECT: _pyproject,
    "package-lock.json": _npm,
    "npm-shrinkwrap.json": _npm,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "bun.lock": _bun,
    "uv.lock": _python_lockfile,
    "poetry.lock": _python_lockfile,
    "pdm.lock": _python_lockfile,
}
