"""A Python environment against a lockfile, or against pinned requirements."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import Distribution, PathDistribution, distributions
from pathlib import Path
from urllib.parse import unquote, urlparse

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import NormalizedName, canonicalize_name

from truegreen.config.toml import parse_toml
from truegreen.git.tree import Tree
from truegreen.model.installs import PYTHON_LOCKFILES, REQUIREMENTS
from truegreen.model.paths import child
from truegreen.model.texts import text_of
from truegreen.project.drift.finding import Drift, against_lockfile, least
from truegreen.project.installed.interpreters import Python
from truegreen.state.codec import loads


class _Locked(msgspec.Struct):
    name: str
    version: str | None = None


class _Origin(msgspec.Struct):
    url: str
    dir_info: dict[str, bool] | None = None

    @property
    def folder(self) -> Path:
        return Path(unquote(urlparse(self.url).path)).resolve()


def lockfile_drift(tree: Tree, python: Python, folders: list[str]) -> list[Drift]:
    """The nearest of the folders with a lockfile or requirements decides."""
    for folder in folders:
        if lockfiles := [name for name in PYTHON_LOCKFILES if tree.find(child(folder, name))]:
            return least([_against(tree, python, folder, name) for name in lockfiles])
        if tree.find(child(folder, REQUIREMENTS)):
            return _against(tree, python, folder, REQUIREMENTS)
    return []


def _against(tree: Tree, python: Python, folder: str, name: str) -> list[Drift]:
    """A lockfile covers other platforms and groups too, so only a wrong version counts."""
    text = text_of(tree.read(child(folder, name)))
    wanted: dict[NormalizedName, list[str]] = {}
    for package, version in _locked(text) if name in PYTHON_LOCKFILES else _pinned(text):
        wanted.setdefault(canonicalize_name(package), []).append(version)
    installed = {
        canonicalize_name(found.name): found for found in reversed(distributions_of(python))
    }
    if name in PYTHON_LOCKFILES:
        installed = {package: found for package, found in installed.items() if not _is_seed(found)}
    wrong = [
        f"{package} is {installed[package].version}, not {versions[0]}"
        for package, versions in wanted.items()
        if package in installed
        and not is_local(installed[package])
        and not _among(installed[package].version, versions)
    ]
    missing: list[str] = (
        []
        if name in PYTHON_LOCKFILES
        else [package for package in wanted if package not in installed]
    )
    command = PYTHON_LOCKFILES.get(name, f"pip install -r {child(folder, name)}")
    return against_lockfile(child(folder, name), wrong, missing, command)


def _is_seed(found: Distribution) -> bool:
    """It came with the environment. A lockfile's own tool leaves it there, unless a chosen group needs another."""
    installer = (found.read_text("INSTALLER") or "").strip()
    return found.name in ("pip", "setuptools", "wheel") and installer in ("pip", "virtualenv")


def copied_packages(python: Python, root: Path) -> list[tuple[str, dict[str, str]]]:
    """Packages of the checkout that were installed without `-e`, and the copy of each file that may be theirs."""
    copies = []
    for found in distributions_of(python):
        origin = _source(found)
        if origin is None or (origin.dir_info or {}).get("editable"):
            continue
        source = origin.folder
        if source.is_relative_to(root):
            layouts = [(source / layout).relative_to(root) for layout in ("", "src", "lib")]
            files = {
                str(layout / file): str(file.locate())
                for file in found.files or ()
                for layout in layouts
            }
            copies.append((found.name, files))
    return copies


def installed_binaries(python: Python, project: Path) -> list[Path]:
    """The extensions that installing this folder, as editable or not, put into the environment."""
    binaries: list[Path] = []
    for record in (
        record for site in python.sites for record in site.glob("*.dist-info/direct_url.json")
    ):
        found = PathDistribution(record.parent)
        if (origin := _source(found)) and origin.folder == project:
            binaries += (Path(file.locate()) for file in found.files or () if file.suffix == ".so")
    return binaries


def distributions_of(python: Python) -> list[Distribution]:
    found = distributions(path=[str(site) for site in python.sites])
    return [
        item for item in found if isinstance(item, PathDistribution) and "Name" in item.metadata
    ]


def is_local(found: Distribution) -> bool:
    return _source(found) is not None


def _source(found: Distribution) -> _Origin | None:
    """The local folder that a package was installed from."""
    with suppress(ValueError):
        origin = loads(found.read_text("direct_url.json") or "", _Origin)
        return origin if origin.dir_info is not None else None
    return None


def _locked(text: str) -> list[tuple[str, str]]:
    with suppress(ValueError):
        packages = msgspec.convert(parse_toml(text).get("package", []), list[_Locked])
        return [(package.name, package.version) for package in packages if package.version]
    return []


def _pinned(text: str) -> Iterator[tuple[str, str]]:
    for line in text.splitlines():
        with suppress(InvalidRequirement):
            requirement = Requirement(
                line.partition(" #")[0].partition(" --")[0].removesuffix("\\")
            )
            if requirement.marker is None:
                yield from (
                    (requirement.name, s.version)
                    for s in requirement.specifier
                    if s.operator == "=="
                )


def _among(version: str, versions: list[str]) -> bool:
    try:
        return any(
            SpecifierSet(f"=={wanted}").contains(version, prereleases=True) for wanted in versions
        )
    except InvalidSpecifier:
        return version in versions
