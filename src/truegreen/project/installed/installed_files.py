"""Tells what was installed into `node_modules` or a Python environment from what tools have left there since.

Tools fill their caches from the working tree, so a gate must see none of them, whatever they are called.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

# The files in which package managers record an install.
RECORDS = (".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml")
# These hold the packages themselves, each in a `node_modules` of its own.
STORES = (".pnpm", ".deno", ".bun", ".store")
# What else package managers write. One that is missing here is withheld, which can only make a gate fail.
_OF_A_MANAGER = r"\.(bin|modules\.yaml|package-(lock|map)\.json|yarn-.*|pnpm-.*\.json)"
# Playwright and Puppeteer can download browsers into their own packages.
_BROWSERS = ".local-"
_ENTRY_FILES = (
    "package.json",
    "index.js",
    "index.cjs",
    "index.mjs",
    "index.json",
    "index.node",
    "index.d.ts",
)


def packages_in(modules: Path) -> list[Path]:
    """The packages of one `node_modules`. Where a package manager has been, nothing else passes for one."""
    is_managed = any((modules / name).exists() for name in (".bin", *RECORDS))
    return sorted(
        Path(entry) for entry in entries_in(modules) if not is_managed or _is_package(entry)
    )


def is_unknown(name: str) -> bool:
    """Whether it is a hidden entry of a `node_modules` that no package manager made: a cache, or generated code."""
    return name.startswith(".") and name not in STORES and not re.fullmatch(_OF_A_MANAGER, name)


def strays_in_modules(modules: Path) -> list[Path]:
    """All that no package manager installed, in this `node_modules`, in its packages and in those nested in it."""
    records = (modules / name for name in RECORDS if (modules / name).is_file())
    installed_at = max((record.stat().st_mtime for record in records), default=None)
    return list(_strays(modules, installed_at))


def strays_in_environment(prefix: Path, sites: list[Path]) -> list[Path]:
    """The caches in a virtual environment, where a tool's `cache_dir` is often put."""
    settings = prefix / "pyvenv.cfg"
    created_at = settings.stat().st_mtime if settings.exists() else None
    strays = [Path(entry) for entry in _folders(prefix) if _is_cache(entry, created_at)]
    for site in sites:
        strays += (Path(entry) for entry in _folders(site) if _is_cache(entry, None))
    return strays


def _strays(modules: Path, installed_at: float | None) -> Iterator[Path]:
    packages = packages_in(modules)
    yield from (modules / name for name in sorted(os.listdir(modules)) if is_unknown(name))
    yield from sorted(set(map(Path, entries_in(modules))).difference(packages))
    for package in packages:
        if package.is_symlink():
            continue
        for entry in _folders(package):
            if entry.name == "node_modules":
                yield from _strays(Path(entry), installed_at)
            elif _is_cache(entry, installed_at):
                yield Path(entry)
    for store in STORES:
        for entry in _folders(modules / store):
            # Beside a folder for each package, a store has one `node_modules` for those that it hoists.
            inner = Path(entry) if entry.name == "node_modules" else Path(entry, "node_modules")
            if inner.is_dir():
                yield from _strays(inner, installed_at)


def entries_in(modules: Path) -> list[os.DirEntry[str]]:
    """All in a `node_modules` that lies where a package would."""
    found: list[os.DirEntry[str]] = []
    for entry in os.scandir(modules):
        if entry.name.startswith("@") and entry.is_dir(follow_symlinks=False):
            found += os.scandir(entry)
        elif not entry.name.startswith("."):
            found.append(entry)
    return found


def _is_package(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink() or entry.name.endswith(".js"):
        return True
    return any(os.access(f"{entry.path}/{name}", os.F_OK) for name in _ENTRY_FILES)


def _is_cache(folder: os.DirEntry[str], installed_at: float | None) -> bool:
    """For a folder among installed ones. Packages ship hidden folders too, but those do not change afterwards."""
    if folder.name.startswith(".") and "cache" in folder.name.lower():
        return True
    is_hidden = folder.name.startswith(".") and not folder.name.startswith(_BROWSERS)
    if not is_hidden and "cache" not in folder.name.lower():
        return False
    if os.path.exists(f"{folder.path}/CACHEDIR.TAG"):
        return True
    is_newer = installed_at is not None and folder.stat().st_mtime > installed_at
    return is_newer and not _is_package(folder)


def _folders(path: Path) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(path) if entry.is_dir(follow_symlinks=False)]
    except (FileNotFoundError, NotADirectoryError):
        return []
