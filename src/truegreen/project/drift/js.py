"""`node_modules` against a lockfile."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from posixpath import normpath
from typing import TypeVar

from msgspec import Struct

from truegreen.git.tree import Tree
from truegreen.model.installs import JS_LOCKFILES
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.texts import text_of
from truegreen.project.drift.finding import Drift, against_lockfile, least, stale_copy
from truegreen.project.installed.installed_files import RECORDS, packages_in
from truegreen.state.codec import loads

_OWN_RECORDS = {"pnpm-lock.yaml": ".pnpm/lock.yaml", "yarn.lock": ".yarn-integrity"}
# How Bun's lockfile, and that of Yarn 2 and later, name a release.
_RELEASE = re.compile(r'(?:": \[|resolution: )"(@?[^"@]+)@(?:npm:)?(\d[^":]*)[":]')
_LOCAL = ("file:", "link:", "workspace:", "portal:")


class _Package(Struct, rename="camel"):
    name: str | None = None
    version: str | None = None
    link: bool = False
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}

    @property
    def wanted(self) -> dict[str, str]:
        return self.dependencies | self.dev_dependencies


class _NpmLock(Struct):
    packages: dict[str, _Package] = {}


S = TypeVar("S", _Package, _NpmLock)


def lockfile_drift(tree: Tree, root: Path, folder: str) -> list[Drift]:
    present = [name for name in JS_LOCKFILES if tree.find(child(folder, name))]
    return least([_against(tree, root, folder, name) for name in present])


def copied_packages(tree: Tree, root: Path) -> list[tuple[str, str, str]]:
    """Packages of the tree that are installed as copies, not links: name, folder and where the copy is."""
    manifests = dict(_manifests(tree))
    folders = {package.name: folder for folder, package in manifests.items()}
    copies = set()
    for folder, package in manifests.items():
        for name, spec in package.wanted.items():
            if spec.startswith(_LOCAL) and (installed := find_package(root, folder, name)):
                source = (
                    folders.get(name)
                    if spec.startswith("workspace:")
                    else normpath(child(folder, spec.partition(":")[2]))
                )
                if source in manifests and "node_modules" in installed.resolve().parts:
                    copies.add((name, str(source), str(installed)))
    return sorted(copies)


def copy_drift(tree: Tree, name: str, folder: str, installed: str) -> list[Drift]:
    inside = (
        path
        for path in tree.blobs
        if path.startswith(f"{folder}/") and not path.endswith("/package.json")
    )
    copies = {path: Path(installed, PurePosixPath(path).relative_to(folder)) for path in inside}
    return stale_copy(
        tree, name, copies, "Install again, or depend on it with `link:` or as a workspace."
    )


def _against(tree: Tree, root: Path, folder: str, name: str) -> list[Drift]:
    path = child(folder, name)
    text = text_of(tree.read(path))
    on_disk = _text_at(root / path)
    if name.endswith(".json"):
        wrong, missing = _npm(root / folder, text, on_disk)
    else:
        wrong, missing = _direct(tree, root, folder, text)
        wrong = wrong or _indirect(root / folder / "node_modules", name, text, on_disk)
    return against_lockfile(path, wrong, missing, JS_LOCKFILES[name])


def _npm(place: Path, text: str, on_disk: str) -> tuple[list[str], list[str]]:
    """A package that only the unstaged lockfile lists replaces nothing. It matters once a change uses it."""
    locked = _parse(text, _NpmLock).packages
    wrong, missing = [], []
    direct = locked.get("", _Package()).wanted
    for path, package in locked.items():
        if "node_modules/" in path and not package.link:
            name = path.rpartition("node_modules/")[2]
            version = _read(place / path / "package.json", _Package).version
            if (
                version
                and package.version
                and as_published(version) != as_published(package.version)
            ):
                wrong.append(f"{name} is {version}, not {package.version}")
            elif name in direct and path == f"node_modules/{name}" and not (place / path).exists():
                missing.append(name)
    installed = _read(place / "node_modules" / ".package-lock.json", _NpmLock).packages
    listed = locked | _parse(on_disk, _NpmLock).packages
    extra = [
        path for path in installed if locked and path not in listed and (place / path).exists()
    ]
    return wrong + [
        f"{path.rpartition('node_modules/')[2]} is not in it" for path in extra
    ], missing


def _direct(tree: Tree, root: Path, folder: str, text: str) -> tuple[list[str], list[str]]:
    """Whether the lockfile names the installed version of each direct dependency."""
    wrong: dict[str, None] = {}
    missing: list[str] = []
    for place, package in _manifests(tree):
        if place != folder and not (
            folder in ancestors(place) and _is_installed_from_above(tree, root, place)
        ):
            continue
        for name, spec in package.wanted.items():
            installed = find_package(root, place, name)
            if installed is None:
                missing += [] if (root / folder / ".pnp.cjs").exists() else [name]
            elif (
                re.fullmatch(r"[^:/]*|catalog:.*", spec)
                and "node_modules" in installed.resolve().parts
            ):
                found = _read(installed / "package.json", _Package)
                names = (
                    name,
                    found.name or name,
                )  # An override may put another package in its place.
                if found.version and not any(
                    _lists(text, one, as_published(found.version)) for one in names
                ):
                    wrong[f"{name} is {found.version}"] = None
    return list(wrong), missing


def _is_installed_from_above(tree: Tree, root: Path, place: str) -> bool:
    """A workspace's package is. An example with an install of its own, or a fixture with committed packages, is not."""
    modules = child(place, "node_modules")
    if not (root / modules).is_dir() or tree.holds(modules):
        return False
    has_own_record = any((root / modules / name).exists() for name in RECORDS)
    has_own_lockfile = any((root / place / name).exists() for name in JS_LOCKFILES)
    return not has_own_record and not has_own_lockfile


def _indirect(modules: Path, lockfile: str, text: str, on_disk: str) -> list[str]:
    """What disagrees among the dependencies of dependencies."""
    if lockfile in _OWN_RECORDS and (record := _text_at(modules / _OWN_RECORDS[lockfile])):
        listed = _checksums(text)
        if listed <= _checksums(on_disk):  # The unstaged lockfile only adds packages.
            listed = _checksums(on_disk)
        return ["a package that it no longer lists"] if _checksums(record) - listed else []
    releases = set(_RELEASE.findall(text))
    names = {name for name, _ in releases}
    wrong = []
    for package in packages_in(modules) if releases and modules.is_dir() else ():
        found = _read(package / "package.json", _Package)
        is_release = found.name in names and not package.is_symlink()
        if is_release and (found.name, as_published(found.version or "")) not in releases:
            wrong.append(f"{found.name} is {found.version}")
    return wrong


def installed_version(package: Path) -> str:
    return as_published(_read(package / "package.json", _Package).version or "")


def as_published(version: str) -> str:
    """The registry tidies the version that a manifest gives."""
    return version.lstrip("=v ").partition("+")[0]


def _lists(text: str, name: str, version: str) -> bool:
    """Yarn gives the version on the line after the name, and the others give `name@version`."""
    name, version = re.escape(name), re.escape(version)
    same_line = rf"[@/]{version}(?![\w.-])(?!.*\r?\n +version:? )"
    next_line = rf'@.*:\r?\n +version:? "?{version}"?\s'
    return bool(re.search(f"{name}(?:{same_line}|{next_line})", text))


def _checksums(text: str) -> set[str]:
    return set(re.findall(r"sha512-[\w+/=]+|(?<=\.tgz#)\w{40}|patch_hash=\w+", text))


def find_package(root: Path, folder: str, name: str) -> Path | None:
    return next(
        (
            path
            for above in ancestors(folder)
            if (path := root / above / "node_modules" / name).is_dir()
        ),
        None,
    )


def _manifests(tree: Tree) -> Iterator[tuple[str, _Package]]:
    for path, content in tree.read_files(tree.named(r"package\.json")):
        yield parent(path), _parse(content, _Package)


def _text_at(path: Path) -> str:
    return text_of(path.read_bytes()) if path.is_file() else ""


def _read(path: Path, kind: type[S]) -> S:
    return _parse(path.read_bytes() if path.is_file() else b"", kind)


def _parse(content: str | bytes, kind: type[S]) -> S:
    """What cannot be read cannot plainly disagree."""
    try:
        return loads(content, kind)
    except ValueError:
        return kind()
