"""Looks paths up in a tree as a file system would, and expands folder and pattern nodes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from truegreen.config.globs import matcher
from truegreen.git.tree import Tree
from truegreen.graph.paths import join
from truegreen.model.graph import folder_node, is_file_node
from truegreen.model.paths import MOST_LINKS, ancestors, child, parent
from truegreen.syntax.facts import GAP

_WILDCARD = re.compile(rf"[*?\[{{({GAP}]")
# Our globs have no extglobs, escapes or ranges, and cannot afford many braces and stars.
_BEYOND_OUR_GLOBS = re.compile(r"[(!\\]|\.\.")
_MOST_COMMAS_AND_STARS = 11


def fixed_folder(pattern: str) -> str:
    """The folder that holds all of a pattern's matches."""
    return parent(_before_wildcard(pattern))


class Files:
    """An index of one tree's paths.

    A lookup returns nodes of the graph: the symlinks that it went through, and then what it found.
    If it finds nothing, it returns `()`.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.blobs = tree.blobs
        self._matches: dict[str, tuple[str, ...]] = {}

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """Each folder's children, as nodes."""
        folders: dict[str, list[str]] = {"": []}
        for path in self.blobs:
            node = path
            folder = parent(path)
            while folder not in folders:
                folders[folder] = [node]
                node = folder_node(folder)
                folder = parent(folder)
            folders[folder].append(node)
        return folders

    @cached_property
    def names(self) -> frozenset[str]:
        """The name of every file and folder, for a quick test before a lookup."""
        return frozenset("/".join(self.blobs).split("/"))

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The contents of those paths that are files, through symlinks, from one git process."""
        real_paths = {}
        for path in paths:
            if found := self.file(path):
                real_paths[path] = found[-1]
        contents = (content for _, content in self.tree.read_files(real_paths.values()))
        return zip(real_paths, contents, strict=True)

    def follow(self, path: str) -> tuple[tuple[str, ...], str]:
        """The symlinks on the way, and the real path.

        A loop or an absolute link leads out of the tree, to `..`.
        """
        links: tuple[str, ...] = ()
        while self._link_targets:
            link = self._link_in(path)
            if link is None:
                break
            links += (link,)
            target = self._link_targets[link]
            if target.startswith("/") or len(links) > MOST_LINKS:
                return links, ".."
            path = join(parent(link), target + path[len(link) :])
        return links, path

    def file(self, path: str) -> tuple[str, ...]:
        """Look up a file."""
        links: tuple[str, ...] = ()
        if self._link_targets:
            links, path = self.follow(path)
        if path in self.blobs and path not in self.tree.submodules:
            return (*links, path)
        return ()

    def is_folder(self, path: str) -> bool:
        """Whether the path leads to a folder, through any symlinks."""
        _, real_path = self.follow(path)
        return real_path in self.folders

    def anything(self, path: str) -> tuple[str, ...]:
        """Look up a file, a folder, or the submodule that the path lies in.

        The symlinks on the way are returned even if they lead to nothing.
        """
        links, path = self.follow(path)
        if path in self.blobs:
            return (*links, path)
        if path in self.folders:
            return (*links, folder_node(path))
        submodules = [folder for folder in ancestors(path) if folder in self.tree.submodules]
        return (*links, *submodules)

    def gapped(self, path: str) -> tuple[str, ...]:
        """Look up a path of which some parts are not known."""
        return self._pattern(path, parent(path.partition(GAP)[0]))

    def glob(self, base: str, glob: str) -> tuple[str, ...]:
        """Look up a glob. `base` is taken literally, since a folder may be named `[id]`."""
        fixed = fixed_folder(glob)
        folder = join(base, fixed)
        rest = glob[len(fixed) :].strip("/")
        return self._pattern(child(folder, rest), folder)

    def contents(self, node: str) -> Iterable[str]:
        """Where a folder or pattern node leads."""
        if node.startswith("/"):
            return self._matches[node]
        return self.folders[join("", node)]

    def below(self, node: str) -> Iterator[str]:
        """The files that a node stands for."""
        pending = [node]
        while pending:
            node = pending.pop()
            if is_file_node(node):
                yield node
            else:
                pending.extend(reversed(list(self.contents(node))))

    @cached_property
    def _link_targets(self) -> dict[str, str]:
        targets = self.tree.read_files(sorted(self.tree.links))
        return {link: os.fsdecode(target) for link, target in targets}

    def _link_in(self, path: str) -> str | None:
        for part in ancestors(path):
            if part in self._link_targets:
                return part
        return None

    def _pattern(self, pattern: str, folder: str) -> tuple[str, ...]:
        """The node for a pattern that starts in `folder`, if anything matches it."""
        links, real_folder = self.follow(folder)
        if real_folder not in self.folders:
            return ()
        rest = pattern[len(folder) :].lstrip("/")
        if rest in (GAP, "**", "**/*"):
            return (*links, folder_node(real_folder))
        node = "/" + child(real_folder, rest)
        if node not in self._matches:
            self._matches[node] = tuple(self._matching(real_folder, rest))
        if not self._matches[node]:
            return ()
        return (*links, node)

    def _matching(self, folder: str, pattern: str) -> Iterator[str]:
        matches = _matcher(pattern)
        start = len(child(folder, ""))
        for path in self.below(folder_node(folder)):
            if matches(path[start:]) or self._may_hold_matches(path):
                yield path

    def _may_hold_matches(self, path: str) -> bool:
        """A submodule or a linked folder is not looked into, so it counts as a match itself."""
        if path in self.tree.submodules:
            return True
        return path in self._link_targets and self.is_folder(path)


def _before_wildcard(pattern: str) -> str:
    return _WILDCARD.split(pattern, 1)[0]


def _matcher(pattern: str) -> Callable[[str], bool]:
    """A glob beyond ours becomes a gap from its first wildcard on, which matches more."""
    if GAP not in pattern:
        is_cheap = pattern.count(",") + pattern.count("*") <= _MOST_COMMAS_AND_STARS
        if is_cheap and not _BEYOND_OUR_GLOBS.search(pattern):
            return matcher((pattern,))
        pattern = _before_wildcard(pattern).rstrip("!@+") + GAP
    return partial(_fills_gaps, pattern.split(GAP))


def _fills_gaps(pieces: list[str], path: str) -> bool:
    first, *middle, last = pieces
    if not path.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        start = path.find(piece, position)
        if start < 0:
            return False
        position = start + len(piece)
    return path.endswith(last, position)
