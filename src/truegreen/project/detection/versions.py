"""Tells which release of a tool a project uses, since its options depend on that."""

import re

from truegreen.model.paths import ancestors
from truegreen.project.detection.layout import Layout
from truegreen.project.installed.node_packages import find_package, installed_version

_RELEASE = re.compile(r"(\d+)(?:\.(\d+))?")


def is_older(layout: Layout, folder: str, package: str, release: tuple[int, int]) -> bool:
    """Goes by what is installed, or else by the manifest. An unknown release counts as new."""
    version = _installed(layout, folder, package) or _declared(layout, folder, package)
    found = _RELEASE.match(version.lstrip("^~"))
    if found is None:
        return False
    return (int(found[1]), int(found[2] or 0)) < release


def _installed(layout: Layout, folder: str, package: str) -> str:
    if layout.checkout is None:
        return ""
    if found := find_package(layout.checkout, folder, package):
        return installed_version(found)
    for above in ancestors(folder):
        for record in (layout.checkout / above).glob(f"*venv/lib/*/*/{package}-*.dist-info"):
            return record.name.removeprefix(f"{package}-")
    return ""


def _declared(layout: Layout, folder: str, package: str) -> str:
    for above in ancestors(folder):
        if spec := layout.manifest(above).specs("devDependencies").get(package):
            return spec
    return ""
