"""Compares a Python environment with a lockfile, or with pinned requirements."""

from importlib.metadata import Distribution
from pathlib import Path

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from truegreen.config.toml import parse_toml
from truegreen.git.tree import Tree
from truegreen.model.paths import basename, child
from truegreen.project.drift.finding import Drift, PythonCopy, against_lockfile, mildest
from truegreen.project.installed.distributions import (
    all_distributions,
    distributions_by_name,
    local_origin,
)
from truegreen.project.installed.interpreters import Python
from truegreen.project.managers import READABLE_PYTHON_LOCKFILES
from truegreen.project.manifests import REQUIREMENTS, names_in, text_in
from truegreen.project.requirements import parse_requirements

# By a package's canonical name, the versions of it that a file allows.
_Versions = dict[str, list[str]]

# Where a project's packages may lie, below its own folder.
_SOURCE_FOLDERS = ("", "src", "lib")


class _Locked(msgspec.Struct):
    name: str
    version: str | None = None


def lockfile_drift(tree: Tree, python: Python, folders: list[str]) -> list[Drift]:
    """The first of the folders with a lockfile or requirements decides."""
    for folder in folders:
        if lockfiles := names_in(tree, folder, READABLE_PYTHON_LOCKFILES):
            paths = [child(folder, name) for name in lockfiles]
            return mildest([_against_lockfile(tree, python, path) for path in paths])
        if tree.find(child(folder, REQUIREMENTS)):
            return _against_requirements(tree, python, child(folder, REQUIREMENTS))
    return []


def copied_packages(python: Python, root: Path) -> list[PythonCopy]:
    """The packages of the checkout at `root` that were installed without `-e`."""
    copies = []
    for package in all_distributions(python):
        origin = local_origin(package)
        if origin is None or origin.is_editable or not origin.path.is_relative_to(root):
            continue
        project = origin.path.relative_to(root)
        files = {}
        for file in package.files or ():
            for folder in _SOURCE_FOLDERS:
                files[str(project / folder / file)] = str(file.locate())
        copies.append(PythonCopy(package.name, files))
    return copies


def _against_lockfile(tree: Tree, python: Python, path: str) -> list[Drift]:
    """A lockfile covers other platforms and groups too, so only a wrong version counts."""
    packages = distributions_by_name(python)
    installed = {name: package for name, package in packages.items() if not _is_seed(package)}
    wrong = _wrong_versions(_locked_versions(text_in(tree, path)), installed)
    manager = READABLE_PYTHON_LOCKFILES[basename(path)]
    return against_lockfile(path, wrong, [], manager.install)


def _against_requirements(tree: Tree, python: Python, path: str) -> list[Drift]:
    pinned = _pinned_versions(text_in(tree, path))
    installed = distributions_by_name(python)
    missing = [name for name in pinned if name not in installed]
    wrong = _wrong_versions(pinned, installed)
    return against_lockfile(path, wrong, missing, f"pip install -r {path}")


def _wrong_versions(wanted: _Versions, installed: dict[str, Distribution]) -> list[str]:
    wrong = []
    for name, versions in wanted.items():
        package = installed.get(name)
        if package is None or local_origin(package):
            continue
        if not _is_among(package.version, versions):
            wrong.append(f"{name} is {package.version}, not {versions[0]}")
    return wrong


def _is_seed(package: Distribution) -> bool:
    """Whether it came with the environment.

    A lockfile's own tool leaves such a package there, unless a chosen group needs another version.
    """
    if package.name not in ("pip", "setuptools", "wheel"):
        return False
    installer = package.read_text("INSTALLER") or ""
    return installer.strip() in ("pip", "virtualenv")


def _locked_versions(text: str) -> _Versions:
    try:
        packages = msgspec.convert(parse_toml(text).get("package", []), list[_Locked])
    except ValueError:
        return {}
    versions: _Versions = {}
    for package in packages:
        if package.version:
            versions.setdefault(canonicalize_name(package.name), []).append(package.version)
    return versions


def _pinned_versions(text: str) -> _Versions:
    versions: _Versions = {}
    for requirement in parse_requirements(text.splitlines()):
        if requirement.marker is not None:
            continue
        for specifier in requirement.specifier:
            if specifier.operator == "==":
                versions.setdefault(requirement.name, []).append(specifier.version)
    return versions


def _is_among(version: str, allowed: list[str]) -> bool:
    try:
        for wanted in allowed:
            if SpecifierSet(f"=={wanted}").contains(version, prereleases=True):
                return True
    except InvalidSpecifier:
        return version in allowed
    return False
