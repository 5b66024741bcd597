"""Follows a path that a child named, link by link, to what it stands for."""

import os
import re
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from truegreen.model.paths import MOST_LINKS, ancestors, basename, child, folded, parent
from truegreen.runners.protocol import Job

_COMMON_FOLDERS = {"HOME": "/home", "TMPDIR": "/tmp"}
# Compilers keep their output there by content, so it is the same whichever test file has it written.
_COMPILERS_CACHE = re.compile(
    r"/tmp/(tsx-\w+|jiti|node-jiti|node-compile-cache|v8-compile-cache-\w+)"
)


class Region(Enum):
    TREE = auto()
    LENT = auto()
    GIT = auto()
    # The user's own files, where the tree is somewhere else.
    CHECKOUT = auto()
    # The gate's home and temporary folders, which its test files have in common.
    COMMON = auto()
    OUTSIDE = auto()


class Location(NamedTuple):
    region: Region
    # From the root of the tree or checkout. It is absolute if outside both, with `/home` and `/tmp` for the gate's own.
    path: str
    # The tree's symlinks that led here.
    links: tuple[str, ...] = ()


class Locator:
    """Looks at each folder and link once."""

    def __init__(self, job: Job) -> None:
        self._root, self._checkout, self._files = str(job.root), str(job.checkout), str(job.files)
        self._lent = frozenset(job.lent)
        self._common = {
            job.env[name]: alias for name, alias in _COMMON_FOLDERS.items() if name in job.env
        }
        self._names: dict[str, dict[str, str]] = {}
        self._followed: dict[str, tuple[str, tuple[str, ...]]] = {"": ("", ())}

    def locate(self, path: str) -> Location:
        real, links = self._follow(path, MOST_LINKS)
        place = self._classify(real)._replace(links=links)
        for folder, alias in self._common.items():
            if place.region is Region.OUTSIDE and f"{real}/".startswith(f"{folder}/"):
                return Location(Region.COMMON, alias + real[len(folder) :], links)
        return place

    def inside(self, path: str) -> Location:
        return self.locate(f"{self._root}/{path}")

    def through_links(self, path: str) -> Location:
        """For a path whose links a runner has resolved: any link of the tree that leads there may have been used."""
        place = self.locate(path)
        links = (
            link
            for link, target in self._outward_links
            if f"{place.path}/".startswith(f"{target}/")
        )
        return place._replace(links=(*place.links, *links))

    @cached_property
    def _outward_links(self) -> list[tuple[str, str]]:
        found = []
        for above, folders, files in os.walk(self._files):
            prefix = f"{above}/"[len(self._files) + 1 :]
            folders[:] = [name for name in folders if prefix + name not in (*self._lent, ".git")]
            found += [
                prefix + name for name in (*folders, *files) if os.path.islink(f"{above}/{name}")
            ]
        return [
            (link, to.path) for link in found if (to := self.inside(link)).region is Region.OUTSIDE
        ]

    def _follow(self, path: str, patience: int) -> tuple[str, tuple[str, ...]]:
        """The path without links, as children see it, and the tree's links on the way."""
        if path not in self._followed:
            above, _, name = path.rpartition("/")
            folder, links = self._follow(above, patience)
            real = (
                folder
                if name in ("", ".")
                else folder.rpartition("/")[0]
                if name == ".."
                else f"{folder}/{name}"
            )
            here = self._classify(real)
            if here.region is Region.TREE and here.path:
                here = here._replace(path=self._as_on_disk(here.path))
                real = f"{self._root}/{here.path}"
            if patience and (target := self._target(here)):
                real, further = self._follow(
                    target if target.startswith("/") else f"{folder}/{target}", patience - 1
                )
                links += (here.path,) * (here.region is Region.TREE) + further
            self._followed[path] = real, links
        return self._followed[path]

    def _as_on_disk(self, path: str) -> str:
        """A Mac's disk finds a file under other spellings than its own, which git's changes would never match."""
        folder = parent(path)
        if folder not in self._names:
            self._names[folder] = _names_in(os.path.join(self._files, folder))
        names = self._names[folder]
        name = basename(path)
        own_name = names.get(name) or names.get(folded(name), name)
        if own_name != name and _is_same_entry(self._files, path, child(folder, own_name)):
            return child(folder, own_name)
        return path

    def _target(self, place: Location) -> str | None:
        """A lent folder may be mounted for children alone, so its links are read where it came from."""
        homes = {
            Region.TREE: [self._files],
            Region.LENT: [self._files, self._checkout],
            Region.OUTSIDE: [""],
        }
        for home in homes.get(place.region, ()) if place.path else ():
            try:
                return os.readlink(os.path.join(home, place.path))
            except (OSError, ValueError):
                continue
        return None

    def _classify(self, real: str) -> Location:
        for home, region in ((self._root, Region.TREE), (self._checkout, Region.CHECKOUT)):
            if f"{real}/".startswith(f"{home}/"):
                path = real[len(home) + 1 :]
                is_environment = region is Region.CHECKOUT and "/site-packages/" in path
                if is_environment or not self._lent.isdisjoint(ancestors(path)):
                    return Location(Region.LENT, path)
                return Location(Region.GIT if path.partition("/")[0] == ".git" else region, path)
        return Location(Region.OUTSIDE, real)


def shared_place(path: str) -> str | None:
    """The entry of the home or temporary folder that holds this path, if test files can meet there."""
    place = "/".join(path.split("/")[:3])
    if place in _COMMON_FOLDERS.values() or _COMPILERS_CACHE.fullmatch(place):
        return None
    return place


def _names_in(folder: str) -> dict[str, str]:
    """The folder's entries, under their own names and their folded ones."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return {}
    return {folded(name): name for name in names} | {name: name for name in names}


def _is_same_entry(root: str, one: str, other: str) -> bool:
    try:
        return os.path.samestat(
            os.lstat(os.path.join(root, one)), os.lstat(os.path.join(root, other))
        )
    except OSError:
        return False
