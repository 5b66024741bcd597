"""Turns the globs of `sandbox.lend` into the ignored paths that they match in the checkout."""

import os
from collections.abc import Iterator
from pathlib import Path

from truegreen.config.globs import matcher, may_match_below
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import child, contains

# No wildcard leads into these: they are lent in their own way, or made from the working tree.
_NOT_SEARCHED = ("node_modules", ".venv", "venv", "__pycache__")


def expand_lend(repository: Repository, tree: Tree, lend: tuple[str, ...]) -> list[str]:
    """The plain paths of `lend`, and what its globs match of all that git ignores."""
    entries = [os.path.normpath(entry) for entry in lend]
    globs = [entry for entry in entries if _is_glob(repository.root, entry)]
    plain = [entry for entry in entries if entry not in globs]
    if not globs:
        return plain
    found = _ignored_matches(repository, tree, (*globs, *(f"{glob}/**" for glob in globs)))
    return plain + [path for path in found if not any(contains(one, path) for one in plain)]


def _is_glob(root: Path, entry: str) -> bool:
    """A folder may really be called `[id]`."""
    return any(sign in entry for sign in "*?[{") and not os.path.lexists(root / entry)


def _ignored_matches(repository: Repository, tree: Tree, globs: tuple[str, ...]) -> list[str]:
    """A folder that matches is lent whole if it can be, and else the ignored paths in it are."""
    root = repository.root
    found: list[str] = []
    matches = list(_outermost_matches(root, globs, ""))
    while matches:
        own = [path for path in matches if not _is_in_submodule(tree, path)]
        lendable = {path for path in repository.ignored(own) if not tree.holds(path)}
        found += lendable
        others = [path for path in own if path not in lendable]
        matches = [inner for path in others for inner in _outermost_matches(root, globs, path)]
    return sorted(found)


def _outermost_matches(root: Path, globs: tuple[str, ...], folder: str) -> Iterator[str]:
    for entry in _entries_in(root / folder):
        name = entry.name
        path = child(folder, name)
        if name in _NOT_SEARCHED and not any(glob.startswith(f"{path}/") for glob in globs):
            continue
        if matcher(globs)(path):
            yield path
        elif entry.is_dir() and may_match_below(globs, path):
            yield from _outermost_matches(root, globs, path)


def _is_in_submodule(tree: Tree, path: str) -> bool:
    """Asked whether it ignores such a path, git answers for none."""
    return any(contains(submodule, path) for submodule in tree.submodules)


def _entries_in(folder: Path) -> list[os.DirEntry[str]]:
    if folder.is_symlink():
        return []
    try:
        return [entry for entry in os.scandir(folder) if entry.name != ".git"]
    except (NotADirectoryError, PermissionError):
        return []
