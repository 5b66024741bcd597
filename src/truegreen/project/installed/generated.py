"""Finds generated packages, which look like caches but are imported.

Prisma's `node_modules/.prisma` is one.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from truegreen.model.paths import ancestors, child, parent
from truegreen.project.installed.installed_files import is_unknown, packages_in
from truegreen.state.cache import Cache
from truegreen.state.codec import digest

_HIDDEN_IMPORT = rb"""(?:require\(|import\(|from|import)\s*["'](?:\.\./)*(\.\w[\w.-]*)[/"']"""
# A package hands over to its generated part in a short file at its top.
_LONGEST_STUB = 16 * 1024
_STUB_ENDINGS = (".js", ".cjs", ".mjs", ".d.ts")


def generated_packages(root: Path, folder: str, install: object, cache: Cache) -> list[str]:
    """The hidden folders that the packages in the `node_modules` at `folder` import.

    `install` must change whenever those packages do.
    """
    key = digest("hidden imports", str(root), folder, install)
    imported = cache.remember(key, list[str], lambda: _imported_folders(root, folder))
    return [path for path in imported if (root / path).is_dir()]


def _imported_folders(root: Path, folder: str) -> list[str]:
    """Whether they have been generated yet or not."""
    found = set()
    for package in packages_in(root / folder):
        for name in _hidden_imports(package):
            found.add(child(_modules_holding(package, root, folder), name))
    return sorted(found)


def _hidden_imports(package: Path) -> Iterator[str]:
    if not package.is_dir():
        return
    for entry in list(os.scandir(package)):
        if not _may_be_stub(entry):
            continue
        for name in re.findall(_HIDDEN_IMPORT, Path(entry).read_bytes()):
            if is_unknown(name.decode()):
                yield name.decode()


def _may_be_stub(entry: os.DirEntry[str]) -> bool:
    if not entry.name.endswith(_STUB_ENDINGS) or not entry.is_file():
        return False
    return entry.stat().st_size <= _LONGEST_STUB


def _modules_holding(package: Path, root: Path, folder: str) -> str:
    """The `node_modules` in which a package really lies.

    pnpm has one for each package, within `folder` or within a `node_modules` further up.
    """
    holders = [above for above in package.resolve().parents if above.name == "node_modules"]
    if not holders:
        return folder
    for above in ancestors(parent(folder)):
        modules = child(above, "node_modules")
        real = (root / modules).resolve()
        if holders[0].is_relative_to(real):
            return os.path.normpath(f"{modules}/{holders[0].relative_to(real)}")
    return folder
