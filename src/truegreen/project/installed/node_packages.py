"""Finds an installed npm package as Node would, and tells which release it is."""

from pathlib import Path

from truegreen.model.paths import ancestors
from truegreen.project.package_json import PackageJson


def find_package(root: Path, folder: str, name: str) -> Path | None:
    """The package that code in a folder of the checkout at `root` would import by this name."""
    for above in ancestors(folder):
        package = root / above / "node_modules" / name
        if package.is_dir():
            return package
    return None


def is_copy(package: Path) -> bool:
    """Whether its files really lie in a `node_modules`, unlike those of a linked package."""
    return "node_modules" in package.resolve().parts


def installed_version(package: Path) -> str:
    """The version under which the package was published. It is empty if that is unknown."""
    return as_published(PackageJson.on_disk(package).text("version"))


def as_published(version: str) -> str:
    """A manifest's version, tidied as the registry tidies it."""
    return version.lstrip("=v ").partition("+")[0]
