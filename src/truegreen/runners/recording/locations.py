"""Follows a path that a child named, link by link, to what it stands for."""

import os
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from truegreen.model.paths import MOST_LINKS, ancestors
from truegreen.runners.protocol import Job


class Region(Enum):
    TREE = auto()
    LENT = auto()
    GIT = auto()
    # The user's own files, where the tree is somewhere else.
    CHECKOUT = auto()
    OUTSIDE = auto()


class Location(NamedTuple):
    region: Region
    # From the root of the tree or checkout. It is absolute if outside both.
    path: str
    # The tree's symlinks that led here.
    links: tuple[str, ...] = ()


class Locator:
    """Looks at each folder and link once."""

    def __init__(self, job: Job) -> None:
        self._root, self._checkout, self._files = str(job.root), str(job.checkout), str(job.files)
        self._lent = frozenset(job.lent)
        self._followed: dict[str, tuple[str, tuple[str, ...]]] = {"": ("", ())}

    def locate(self, path: str) -> Location:
        real, links = self._follow(path, MOST_LINKS)
        return self._classify(real)._replace(links=links)

    def inside(self, path: str) -> Location:
        return self.locate(f"{self._root}/{path}")

    def through_links(self, path: str) -> Location:
        """For a path whose links a runner has resolved: any link of the tree that leads there may have been used."""
        place = self.locate(path)
        links = (link for link, target in self._outward_links if f"{place.path}/".startswith(f"{target}/"))
        return place._replace(links=(*place.links, *links))

    @cached_property
    def _outward_links(self) -> list[tuple[str, str]]:
        found = []
        for parent, folders, files in os.walk(self._files):
            prefix = f"{parent}/"[len(self._files) + 1 :]
            folders[:] = [name for name in folders if prefix + name not in (*self._lent, ".git")]
            found += [prefix + name for name in (*folders, *files) if os.path.islink(f"{parent}/{name}")]
        return [(link, to.path) for link in found if (to := self.inside(link)).region is Region.OUTSIDE]

    def _follow(self, path: str, patience: int) -> tuple[str, tuple[str, ...]]:
        """The path without links, as children see it, and the tree's links on the way."""
        if path not in self._followed:
            above, _, name = path.rpartition("/")
            folder, links = self._follow(above, patience)
            real = folder if name in ("", ".") else folder.rpartition("/")[0] if name == ".." else f"{folder}/{name}"
            here = self._classify(real)
            if patience and (target := self._target(here)):
                real, further = self._follow(target if target.startswith("/") else f"{folder}/{target}", patience - 1)
                links += (here.path,) * (here.region is Region.TREE) + further
            self._followed[path] = real, links
        return self._followed[path]

    def _target(self, place: Location) -> str | None:
        """A lent folder may be mounted for children alone, so its links are read where it came from."""
        homes = {Region.TREE: [self._files], Region.LENT: [self._files, self._checkout], Region.OUTSIDE: [""]}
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
