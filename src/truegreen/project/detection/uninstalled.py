"""Tells which packages of a tree the checkout's installation has passed over."""

from collections.abc import Collection
from pathlib import Path

from truegreen.model.paths import ancestors
from truegreen.project.declared import normalise
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.workspace_scripts import workspace_scripts


def is_passed_over(layout: Layout, folder: str) -> bool:
    """Whether a package below the root was left out of the install.

    Before the first install no package counts as left out, since that install is still to come.
    """
    root = layout.checkout
    if root is None or not folder:
        return False
    members = workspace_scripts(layout).members
    if any(one.folder == folder for one in members) and _lacks_distribution(layout, root, folder):
        return True
    siblings = {member.name for member in members}
    if _misses_packages(layout, root, "", siblings):
        return False
    return _misses_packages(layout, root, folder, siblings)


def _lacks_distribution(layout: Layout, root: Path, folder: str) -> bool:
    """Whether a member of a uv workspace is missing from the root's environment."""
    project = layout.pyproject(folder)
    if not project.has_build_system:
        return False
    records = root.glob(".venv/lib/*/site-packages/*.dist-info")
    installed = {normalise(record.name.partition("-")[0]) for record in records}
    return bool(installed) and normalise(project.name) not in installed


def _misses_packages(layout: Layout, root: Path, folder: str, siblings: Collection[str]) -> bool:
    """A package with a `node_modules` of its own was installed, if perhaps long ago."""
    if (root / folder / "node_modules").exists():
        return False
    places = [root / above / "node_modules" for above in ancestors(folder)]
    for name in layout.manifest(folder).direct_dependencies:
        if name not in siblings and not any((place / name).exists() for place in places):
            return True
    return False
