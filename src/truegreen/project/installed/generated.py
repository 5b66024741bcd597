"""Finds generated packages, such as Prisma's `node_modules/.prisma`, which look like caches but are imported."""

import os
import re
from pathlib import Path

from truegreen.model.paths import ancestors, child, parent
from truegreen.project.installed.installed_files import is_unknown, packages_in
from truegreen.state.cache import Cache
from truegreen.state.codec import digest

_HIDDEN_IMPORT = rb"""(?:require\(|import\(|from|import)\s*["'](?:\.\./)*(\.\w[\w.-]*)[/"']"""
# A package hands over to its generated part in a short file at its top.
_LONGEST_STUB = 16 * 1024


def generated_packages(root: Path, folder: str, install: object, cache: Cache) -> list[str]:
    """The hidden folders that the packages of a `node_modules` import. `install` changes with those packages."""
    key = digest("hidden imports", str(root), folder, install)
    imported = cache.remember(key, list[str], lambda: _imported(root, folder))
    return [path for path in imported if (root / path).is_dir()]


def _imported(root: Path, folder: str) -> list[str]:
    """Whether they have been generated yet or not."""
    found: set[str] = set()
    for package in packages_in(root / folder):
        for stub in _stubs(package) if package.is_dir() else ():
            names = (name.decode() for name in re.findall(_HIDDEN_IMPORT, stub.read_bytes()))
            found.update(
                f"{_home(root, folder, package)}/{name}" for name in names if is_unknown(name)
            )
    return sorted(found)


def _home(root: Path, folder: str, package: Path) -> str:
    """The `node_modules` in which the package really lies. pnpm has one for each, in this folder or in one above."""
    home = next(
        (above for above in package.resolve().parents if above.name == "node_modules"), None
    )
    for above in ancestors(parent(folder)):
        modules = child(above, "node_modules")
        if home and home.is_relative_to(real := (root / modules).resolve()):
            return os.path.normpath(f"{modules}/{home.relative_to(real)}")
    return folder


def _stubs(package: Path) -> list[Path]:
    scripts = (
        entry
        for entry in os.scandir(package)
        if entry.name.endswith((".js", ".cjs", ".mjs", ".d.ts"))
    )
    return [
        Path(entry)
        for entry in scripts
        if entry.is_file() and entry.stat().st_size <= _LONGEST_STUB
    ]
