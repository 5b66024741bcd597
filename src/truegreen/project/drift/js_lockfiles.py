"""Compares `node_modules` with a lockfile. What cannot be read cannot plainly disagree."""

import posixpath
import re
from pathlib import Path

from msgspec import Struct

from truegreen.git.tree import Tree
from truegreen.model.paths import child, contains
from truegreen.model.texts import text_of
from truegreen.project.drift.finding import Drift, JsCopy, against_lockfile, mildest
from truegreen.project.installed.installed_files import packages_in
from truegreen.project.installed.node_packages import as_published, find_package, is_copy
from truegreen.project.managers import INSTALL_RECORDS, NPM, READABLE_JS_LOCKFILES
from truegreen.project.manifests import names_in, text_in
from truegreen.project.package_json import PackageJson, manifests_in
from truegreen.state.codec import loads

# For a lockfile, the record in `node_modules` that has the checksums of what was installed.
_CHECKSUM_RECORDS = {"pnpm-lock.yaml": ".pnpm/lock.yaml", "yarn.lock": ".yarn-integrity"}
_CHECKSUM = re.compile(r"sha512-[\w+/=]+|(?<=\.tgz#)\w{40}|patch_hash=\w+")
# How Bun's lockfile, and that of Yarn 2 and later, name a release.
_RELEASE = re.compile(r'(?:": \[|resolution: )"(@?[^"@]+)@(?:npm:)?(\d[^":]*)[":]')
_REGISTRY_SPEC = re.compile(r"[^:/]*|catalog:.*")
_LOCAL_PROTOCOLS = ("file:", "link:", "workspace:", "portal:")


class _NpmEntry(Struct, rename="camel"):
    """One package in npm's lockfile."""

    version: str | None = None
    link: bool = False
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}


class _NpmLockfile(Struct):
    # By the path at which each is installed. The project itself is at the empty path.
    packages: dict[str, _NpmEntry] = {}


def lockfile_drift(tree: Tree, root: Path, folders: list[str]) -> list[Drift]:
    """How the installation at `root` differs from the lockfiles in each of the folders."""
    drifts = []
    for folder in folders:
        names = names_in(tree, folder, READABLE_JS_LOCKFILES)
        drifts += mildest([_Comparison(tree, root, folder, name).drift() for name in names])
    return drifts


def copied_packages(tree: Tree, root: Path) -> list[JsCopy]:
    """The packages of the tree that are installed as copies, and not as links."""
    manifests = dict(manifests_in(tree))
    folders_by_name = {manifest.text("name"): folder for folder, manifest in manifests.items()}
    copies = set()
    for folder, manifest in manifests.items():
        for name, spec in manifest.direct_dependencies.items():
            if not spec.startswith(_LOCAL_PROTOCOLS):
                continue
            if spec.startswith("workspace:"):
                source = folders_by_name.get(name)
            else:
                source = posixpath.normpath(child(folder, spec.partition(":")[2]))
                if source == ".":
                    source = ""  # The root.
            if source is None or source not in manifests:
                continue
            installed = find_package(root, folder, name)
            if installed and is_copy(installed):
                copies.add((name, source, str(installed)))
    return [JsCopy(*copy) for copy in sorted(copies)]


class _Comparison:
    """One lockfile against what is installed beside it."""

    def __init__(self, tree: Tree, root: Path, folder: str, name: str) -> None:
        self._tree = tree
        self._root = root
        self._folder = folder
        self._name = name
        self._project = root / folder
        self._text = text_in(tree, child(folder, name))
        self._text_on_disk = _text_at(self._project / name)
        # What `drift` has found so far, in words for the user.
        self._wrong: list[str] = []
        self._missing: list[str] = []

    def drift(self) -> list[Drift]:
        manager = READABLE_JS_LOCKFILES[self._name]
        if manager is NPM:
            self._compare_npm_entries()
        else:
            self._compare_direct_dependencies()
            if not self._wrong:
                self._compare_indirect_dependencies()
        path = child(self._folder, self._name)
        return against_lockfile(path, self._wrong, self._missing, manager.install)

    def _compare_npm_entries(self) -> None:
        locked = _npm_entries(self._text)
        if not locked:
            return
        project = locked.get("", _NpmEntry())
        direct = project.dependencies | project.dev_dependencies
        for path, entry in locked.items():
            if "node_modules/" not in path or entry.link:
                continue
            name = _package_name(path)
            package = self._project / path
            version = PackageJson.on_disk(package).text("version")
            is_direct = name in direct and path == f"node_modules/{name}"
            if _are_different(version, entry.version):
                self._wrong.append(f"{name} is {version}, not {entry.version}")
            elif is_direct and not package.exists():
                self._missing.append(name)
        # One that only the unstaged lockfile lists replaces nothing, until a change uses it.
        listed = locked | _npm_entries(self._text_on_disk)
        for path in _npm_entries(_text_at(self._project / "node_modules/.package-lock.json")):
            if path not in listed and (self._project / path).exists():
                self._wrong.append(f"{_package_name(path)} is not in it")

    def _compare_direct_dependencies(self) -> None:
        """Looks in the lockfile for the installed version of each direct dependency."""
        has_no_modules = (self._project / ".pnp.cjs").exists()
        for folder, manifest in manifests_in(self._tree):
            if not self._installs(folder):
                continue
            for name, spec in manifest.direct_dependencies.items():
                package = find_package(self._root, folder, name)
                if package is None:
                    if not has_no_modules:
                        self._missing.append(name)
                elif _REGISTRY_SPEC.fullmatch(spec) and is_copy(package):
                    self._compare_version(name, PackageJson.on_disk(package))

    def _compare_version(self, name: str, installed: PackageJson) -> None:
        version = installed.text("version")
        if not version:
            return
        # An override may put another package in its place.
        for listed_as in (name, installed.text("name") or name):
            if _lists(self._text, listed_as, as_published(version)):
                return
        problem = f"{name} is {version}"
        if problem not in self._wrong:
            self._wrong.append(problem)

    def _installs(self, folder: str) -> bool:
        """Whether the lockfile is that of the package in a folder, as for a workspace's member.

        It is not for an example with an install of its own, or a fixture with committed packages.
        """
        if folder == self._folder:
            return True
        if not contains(self._folder, folder):
            return False
        modules = child(folder, "node_modules")
        if not (self._root / modules).is_dir() or self._tree.holds(modules):
            return False
        if any((self._root / modules / record).exists() for record in INSTALL_RECORDS):
            return False
        return not any((self._root / folder / name).exists() for name in READABLE_JS_LOCKFILES)

    def _compare_indirect_dependencies(self) -> None:
        modules = self._project / "node_modules"
        record = ""
        if self._name in _CHECKSUM_RECORDS:
            record = _text_at(modules / _CHECKSUM_RECORDS[self._name])
        if record:
            self._compare_checksums(record)
        elif modules.is_dir():
            self._compare_releases(modules)

    def _compare_checksums(self, record: str) -> None:
        listed = set(_CHECKSUM.findall(self._text))
        listed_on_disk = set(_CHECKSUM.findall(self._text_on_disk))
        if listed <= listed_on_disk:  # The unstaged lockfile only adds packages.
            listed = listed_on_disk
        if not listed.issuperset(_CHECKSUM.findall(record)):
            self._wrong.append("a package that it no longer lists")

    def _compare_releases(self, modules: Path) -> None:
        releases = set(_RELEASE.findall(self._text))
        if not releases:
            return
        names = {name for name, _ in releases}
        for package in packages_in(modules):
            manifest = PackageJson.on_disk(package)
            name = manifest.text("name")
            version = manifest.text("version")
            if name not in names or package.is_symlink():
                continue
            if (name, as_published(version)) not in releases:
                self._wrong.append(f"{name} is {version or None}")


def _npm_entries(text: str) -> dict[str, _NpmEntry]:
    try:
        return loads(text, _NpmLockfile).packages
    except ValueError:
        return {}


def _package_name(path: str) -> str:
    return path.rpartition("node_modules/")[2]


def _are_different(installed: str, locked: str | None) -> bool:
    if not installed or not locked:
        return False
    return as_published(installed) != as_published(locked)


def _lists(lockfile: str, name: str, version: str) -> bool:
    """Yarn gives the version on the line after the name, and the others give `name@version`."""
    version = re.escape(version)
    same_line = rf"[@/]{version}(?![\w.-])(?!.*\r?\n +version:? )"
    next_line = rf'@.*:\r?\n +version:? "?{version}"?\s'
    return bool(re.search(f"{re.escape(name)}(?:{same_line}|{next_line})", lockfile))


def _text_at(file: Path) -> str:
    if not file.is_file():
        return ""
    return text_of(file.read_bytes())
