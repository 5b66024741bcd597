"""Follows a path that a child named, link by link, to what it stands for."""

import os
import re
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from truegreen.model.paths import MOST_LINKS, ancestors, basename, child, folded, parent
from truegreen.runners.protocol import Job

# No system takes a longer path, so what comes of one does not depend on the tree.
_LONGEST_PATH = 8192
# The variables that name the gate's own folders, and what those are called in a usage.
_COMMON_FOLDERS = {"HOME": "/home", "TMPDIR": "/tmp"}
# Compilers keep their output there by content, so it does not matter which test has it written.
_COMPILERS_CACHE = re.compile(
    r"/tmp/(tsx-\w+|jiti|node-jiti|node-compile-cache|v8-compile-cache-\w+)"
)


class Region(Enum):
    """The part of a child's file system in which a path lies."""

    TREE = auto()
    LENT = auto()
    GIT = auto()
    # The user's own files, where the tree is somewhere else.
    CHECKOUT = auto()
    # The gate's home and temporary folders, which its test files have in common.
    COMMON = auto()
    OUTSIDE = auto()


class Location(Struct, frozen=True):
    """Where a path leads."""

    region: Region
    # From the root of the tree or of the checkout. It is absolute if outside both, with `/home`
    # and `/tmp` for the gate's own.
    path: str
    # The tree's symlinks that led here.
    links: tuple[str, ...] = ()


class _Followed(Struct, frozen=True):
    # Absolute and without links, as children see it.
    real: str
    # The tree's symlinks on the way.
    links: tuple[str, ...] = ()


class Locator:
    """Locates paths for one job. It looks at each folder and link once."""

    def __init__(self, job: Job) -> None:
        self._root = str(job.root)
        self._checkout = str(job.checkout)
        self._files = str(job.files)
        self._lent = frozenset(job.lent)
        self._common = {
            job.env[name]: alias for name, alias in _COMMON_FOLDERS.items() if name in job.env
        }
        self._names: dict[str, dict[str, str]] = {}
        self._followed = {"": _Followed("")}

    def locate(self, path: str) -> Location:
        """Locate an absolute path, as a child named it."""
        if len(path) > _LONGEST_PATH:
            return Location(Region.OUTSIDE, path)
        followed = self._follow(path, MOST_LINKS)
        place = self._classify(followed.real)
        if place.region is Region.OUTSIDE:
            place = self._in_common_folder(followed.real) or place
        return Location(place.region, place.path, followed.links)

    def inside(self, path: str) -> Location:
        """Locate a path of the tree."""
        return self.locate(f"{self._root}/{path}")

    def through_links(self, path: str) -> Location:
        """Locate a path whose links a runner has resolved.

        Any link of the tree that leads there may have been used.
        """
        place = self.locate(path)
        links = list(place.links)
        for link, target in self._outward_links.items():
            if _is_within(place.path, target):
                links.append(link)
        return Location(place.region, place.path, tuple(links))

    @cached_property
    def _outward_links(self) -> dict[str, str]:
        """The links that lead out of the tree, each with its target."""
        targets = {}
        for link in self._links_of_tree():
            place = self.inside(link)
            if place.region is Region.OUTSIDE:
                targets[link] = place.path
        return targets

    def _links_of_tree(self) -> list[str]:
        links = []
        skipped = {*self._lent, ".git"}
        for above, folders, files in os.walk(self._files):
            prefix = f"{above}/".removeprefix(f"{self._files}/")
            folders[:] = [name for name in folders if prefix + name not in skipped]
            for name in (*folders, *files):
                if os.path.islink(f"{above}/{name}"):
                    links.append(prefix + name)
        return links

    def _follow(self, path: str, links_left: int) -> _Followed:
        if path not in self._followed:
            self._followed[path] = self._follow_last_part(path, links_left)
        return self._followed[path]

    def _follow_last_part(self, path: str, links_left: int) -> _Followed:
        above, _, name = path.rpartition("/")
        folder = self._follow(above, links_left)
        real = _entry(folder.real, name)
        place = self._classify(real)
        if place.region is Region.TREE and place.path:
            place = Location(Region.TREE, self._as_on_disk(place.path))
            real = f"{self._root}/{place.path}"
        target = self._link_target(place)
        if not target or not links_left:
            return _Followed(real, folder.links)

        links = folder.links
        if place.region is Region.TREE:
            links += (place.path,)
        if not target.startswith("/"):
            target = f"{folder.real}/{target}"
        beyond = self._follow(target, links_left - 1)
        return _Followed(beyond.real, links + beyond.links)

    def _as_on_disk(self, path: str) -> str:
        """A Mac's disk finds a file under other spellings, which git's changes would not match."""
        folder = parent(path)
        name = basename(path)
        if name.isascii() and not self._ignores_case(folder, name):
            return path  # To list the folder would show in the trace.
        if folder not in self._names:
            self._names[folder] = _names_in(os.path.join(self._files, folder))
        names = self._names[folder]
        own_name = names.get(name) or names.get(folded(name), name)
        if own_name != name and _is_same_entry(self._files, path, child(folder, own_name)):
            return child(folder, own_name)
        return path

    def _ignores_case(self, folder: str, name: str) -> bool:
        other = name.swapcase()
        if other == name:
            return False
        return _is_same_entry(self._files, child(folder, name), child(folder, other))

    def _link_target(self, place: Location) -> str | None:
        if not place.path:
            return None
        for home in self._homes(place.region):
            try:
                return os.readlink(os.path.join(home, place.path))
            except (OSError, ValueError):
                continue
        return None

    def _homes(self, region: Region) -> list[str]:
        """The folders in which this process can read a region's links."""
        if region is Region.TREE:
            return [self._files]
        if region is Region.LENT:
            # It may be mounted for children alone. Then its links are read where it came from.
            return [self._files, self._checkout]
        if region is Region.OUTSIDE:
            return [""]
        return []

    def _classify(self, real: str) -> Location:
        if _is_within(real, self._root):
            return self._below_root(Region.TREE, real[len(self._root) + 1 :])
        if _is_within(real, self._checkout):
            return self._below_root(Region.CHECKOUT, real[len(self._checkout) + 1 :])
        return Location(Region.OUTSIDE, real)

    def _below_root(self, region: Region, path: str) -> Location:
        is_environment = region is Region.CHECKOUT and "/site-packages/" in path
        if is_environment or not self._lent.isdisjoint(ancestors(path)):
            return Location(Region.LENT, path)
        if path.partition("/")[0] == ".git":
            return Location(Region.GIT, path)
        return Location(region, path)

    def _in_common_folder(self, real: str) -> Location | None:
        for folder, alias in self._common.items():
            if _is_within(real, folder):
                return Location(Region.COMMON, alias + real.removeprefix(folder))
        return None


def shared_place(path: str) -> str | None:
    """The entry of the home or temporary folder that holds this path.

    None if test files cannot affect each other there.
    """
    place = "/".join(path.split("/")[:3])
    if place in _COMMON_FOLDERS.values() or _COMPILERS_CACHE.fullmatch(place):
        return None
    return place


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _entry(folder: str, name: str) -> str:
    """The absolute path of an entry of a folder whose own path has no links."""
    if name in ("", "."):
        return folder
    if name == "..":
        return folder.rpartition("/")[0]
    return f"{folder}/{name}"


def _names_in(folder: str) -> dict[str, str]:
    """The folder's entries, under their own names and their folded ones."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return {}
    by_folded_name = {folded(name): name for name in names}
    return by_folded_name | {name: name for name in names}


def _is_same_entry(root: str, one: str, other: str) -> bool:
    try:
        first = os.lstat(os.path.join(root, one))
        second = os.lstat(os.path.join(root, other))
    except OSError:
        return False
    return os.path.samestat(first, second)
