"""Tells what was installed from what tools have left beside it since.

That goes for a `node_modules` and for a Python environment. Tools fill their caches from the
working tree, so a gate must see none of these *strays*, whatever they are called.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from truegreen.project.managers import INSTALL_RECORDS
from truegreen.project.manifests import PACKAGE_JSON

# These hold the packages themselves, each in a `node_modules` of its own.
STORES = (".pnpm", ".deno", ".bun", ".store")
# What else package managers write. One that is missing here is withheld, which at worst
# makes a gate fail.
_WRITTEN_BY_A_MANAGER = r"\.(bin|modules\.yaml|package-(lock|map)\.json|yarn-.*|pnpm-.*\.json)"
# Playwright and Puppeteer can download browsers into their own packages.
_BROWSERS_PREFIX = ".local-"
_ENTRY_FILES = (
    PACKAGE_JSON,
    "index.js",
    "index.cjs",
    "index.mjs",
    "index.json",
    "index.node",
    "index.d.ts",
)


def entries_in(modules: Path) -> list[os.DirEntry[str]]:
    """All in a `node_modules` that lies where a package would."""
    found: list[os.DirEntry[str]] = []
    for entry in os.scandir(modules):
        if entry.name.startswith("@") and entry.is_dir(follow_symlinks=False):
            found.extend(os.scandir(entry))
        elif not entry.name.startswith("."):
            found.append(entry)
    return found


def packages_in(modules: Path) -> list[Path]:
    """The packages of one `node_modules`. Where a manager has been, nothing else passes for one."""
    entries = entries_in(modules)
    if any((modules / name).exists() for name in (".bin", *INSTALL_RECORDS)):
        entries = [entry for entry in entries if _is_package(entry)]
    return sorted(map(Path, entries))


def is_unknown(name: str) -> bool:
    """Whether it is a hidden entry of a `node_modules` that no package manager made.

    Such an entry is a cache, or generated code.
    """
    if not name.startswith(".") or name in STORES:
        return False
    return not re.fullmatch(_WRITTEN_BY_A_MANAGER, name)


def strays_in_modules(modules: Path) -> list[Path]:
    """All that no manager installed: in a `node_modules`, its packages, and those nested in it."""
    records = [modules / name for name in INSTALL_RECORDS]
    times = [record.stat().st_mtime for record in records if record.is_file()]
    return list(_strays(modules, installed_at=max(times, default=None)))


def strays_in_environment(prefix: Path, sites: list[Path]) -> list[Path]:
    """The caches in a virtual environment, where a tool's `cache_dir` is often put."""
    settings = prefix / "pyvenv.cfg"
    created_at = None
    if settings.exists():
        created_at = settings.stat().st_mtime
    strays = [Path(entry) for entry in _folders(prefix) if _is_cache(entry, created_at)]
    for site in sites:
        strays += [Path(entry) for entry in _folders(site) if _is_cache(entry, None)]
    return strays


def _strays(modules: Path, installed_at: float | None) -> Iterator[Path]:
    for name in sorted(os.listdir(modules)):
        if is_unknown(name):
            yield modules / name
    packages = packages_in(modules)
    entries = {Path(entry) for entry in entries_in(modules)}
    yield from sorted(entries.difference(packages))
    for package in packages:
        if not package.is_symlink():
            yield from _strays_in_package(package, installed_at)
    for store in STORES:
        for nested in _modules_in_store(modules / store):
            yield from _strays(nested, installed_at)


def _strays_in_package(package: Path, installed_at: float | None) -> Iterator[Path]:
    for entry in _folders(package):
        if entry.name == "node_modules":
            yield from _strays(Path(entry), installed_at)
        elif _is_cache(entry, installed_at):
            yield Path(entry)


def _modules_in_store(store: Path) -> Iterator[Path]:
    """A store has a `node_modules` for each package, and one for those that it hoists."""
    for entry in _folders(store):
        modules = Path(entry)
        if entry.name != "node_modules":
            modules /= "node_modules"
        if modules.is_dir():
            yield modules


def _is_package(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink() or entry.name.endswith(".js"):
        return True
    return any(os.access(f"{entry.path}/{name}", os.F_OK) for name in _ENTRY_FILES)


def _is_cache(folder: os.DirEntry[str], installed_at: float | None) -> bool:
    """Whether a folder among installed ones is a tool's cache.

    Packages ship hidden folders too, but those do not change after the install.
    """
    is_named_cache = "cache" in folder.name.lower()
    is_hidden = folder.name.startswith(".")
    if is_named_cache and is_hidden:
        return True
    is_suspect = is_named_cache or (is_hidden and not folder.name.startswith(_BROWSERS_PREFIX))
    if not is_suspect:
        return False
    if os.path.exists(f"{folder.path}/CACHEDIR.TAG"):
        return True
    if installed_at is None or folder.stat().st_mtime <= installed_at:
        return False
    return not _is_package(folder)


def _folders(path: Path) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(path) if entry.is_dir(follow_symlinks=False)]
    except (FileNotFoundError, NotADirectoryError):
        return []
