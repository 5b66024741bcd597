"""What pnpm keeps outside the checkout: a virtual store, and the versions of itself."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from truegreen.project.package_json import PackageJson

# The record is YAML, which newer versions write as JSON.
_VIRTUAL_STORE = re.compile(r"""^ *"?virtualStoreDir"?: (?:>-\s+)?["']?(.+?)["']?,?$""", re.M)
_RECORD = ".modules.yaml"


def virtual_store(modules: Path) -> Path | None:
    """Where the packages lie that a `node_modules` links to, unless that is within it."""
    try:
        found = _VIRTUAL_STORE.search(os.fsdecode((modules / _RECORD).read_bytes()))
    except OSError:
        return None
    if found is None:
        return None
    store = (modules / found[1]).resolve()
    if store.is_relative_to(modules.resolve()):
        return None
    return store


def pnpm_switches(projects: Iterable[Path], home: Path | None) -> dict[str, str]:
    """The variables that keep pnpm from installing anything, itself included.

    `projects` are a gate's folder and those above it, and `home` is the `PNPM_HOME` that it gets.
    """
    installed = [folder for folder in projects if _was_installed_by_pnpm(folder)]
    if not installed:
        return {}
    switches = {"pnpm_config_verify_deps_before_run": "false", "pnpm_config_pm_on_fail": "ignore"}
    # pnpm 10 has this setting instead. npm warns of it, so it is given only where it is needed.
    if any(_pins_missing_version(folder, home) for folder in installed):
        switches["npm_config_manage_package_manager_versions"] = "false"
    return switches


def _was_installed_by_pnpm(project: Path) -> bool:
    return any(os.path.exists(project / "node_modules" / name) for name in (".pnpm", _RECORD))


def _pins_missing_version(project: Path, home: Path | None) -> bool:
    name, version = PackageJson.on_disk(project).package_manager or ("", "")
    if name != "pnpm":
        return False
    return home is None or not any(home.glob(f".tools/*/{version}/bin"))
