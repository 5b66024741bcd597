"""Which folders of a checkout are watched, and what a change in one of them means.

None is watched with all below it, so the size of `node_modules` costs nothing.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from truegreen.git.git import fields
from truegreen.git.repository import Repository

# With 1, git says that no path is ignored. With 128, that it cannot tell.
_ANSWERS = (0, 1, 128)


class Folders(Struct, frozen=True):
    """All that is watched at one time."""

    # Those that git does not ignore.
    own: frozenset[Path]
    # Those into which a package manager installs.
    installed: frozenset[Path]


def folders_of(repository: Repository) -> Folders:
    """Walk the checkout one level at a time, and ask git which folders to leave out."""
    own = {repository.root}
    installed: set[Path] = set()
    if active := os.environ.get("VIRTUAL_ENV"):
        installed.update(_package_folders(Path(active)))
    level = [repository.root]
    while level:
        found = [child for folder in level for child in _subfolders(folder)]
        ignored = ignored_among(repository, found)
        for folder in ignored:
            installed.update(_package_folders(folder))
        kept = [folder for folder in found if folder not in ignored and not folder.is_symlink()]
        own.update(kept)
        # Of a submodule only the commit is in the tree.
        level = [folder for folder in kept if not os.path.lexists(folder / ".git")]
    return Folders(frozenset(own), frozenset(installed))


def ignored_among(repository: Repository, paths: Collection[Path]) -> set[Path]:
    """Those of these paths in the checkout that git ignores."""
    if not paths:
        return set()
    # With `./` in front, git takes no name for a pathspec's magic.
    names = (os.fsencode(f"./{path.relative_to(repository.root)}\0") for path in paths)
    printed = repository.git.run(
        "check-ignore", "-z", "--stdin", stdin=b"".join(names), ok=_ANSWERS
    )
    return {repository.root / name for name in fields(printed)}


def _subfolders(folder: Path) -> list[Path]:
    """A folder may be gone by now. One whose name is not Unicode cannot be watched."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name != ".git" and _is_unicode(entry.name) and entry.is_dir():
                found.append(Path(entry.path))
    return found


def _is_unicode(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _package_folders(folder: Path) -> Iterable[Path]:
    if folder.name == "node_modules":
        return [folder]
    if os.path.exists(folder / "pyvenv.cfg"):
        return folder.glob("lib/*/site-packages")
    return []
