"""Looks paths up in a tree as a file system would, and expands folder and pattern nodes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from truegreen.config.globs import matcher
from truegreen.git.tree import Tree
from truegreen.graph.paths import join
from truegreen.model.graph import folder_node, is_file_node
from truegreen.model.paths import MOST_LINKS, ancestors, child, parent
from truegreen.syntax.facts import GAP

_WILDCARD = re.compile(rf"[*?\[{{({GAP}]")


def fixed_folder(pattern: str) -> str:
    """The folder that holds all of a pattern's matches."""
    return parent(_WILDCARD.split(pattern, 1)[0])


class Files:
    """A lookup returns nodes: the symlinks that it went through, then what it found. None found is `()`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.blobs = tree.blobs
        self._matches: dict[str, tuple[str, ...]] = {}

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """Each folder's children, as nodes."""
        folders: dict[str, list[str]] = {"": []}
        for path in self.blobs:
            node, folder = path, parent(path)
            while folder not in folders:
                folders[folder] = [node]
                node, folder = folder_node(folder), parent(folder)
            folders[folder].append(node)
        return folders

    @cached_property
    def names(self) -> frozenset[str]:
        """The name of every file and folder."""
        return frozenset("/".join(self.blobs).split("/"))

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The contents of those paths that are files, through symlinks, from one git process."""
        real = {path: found[-1] for path in paths if (found := self.file(path))}
        contents = self.tree.read_files(real.values())
        return ((path, content) for path, (_, content) in zip(real, contents, strict=True))

    def follow(self, path: str) -> tuple[tuple[str, ...], str]:
        """The symlinks on the way, and the real path. A loop or an absolute link leads out of the tree."""
        links: tuple[str, ...] = ()
        while self._link_targets and (link := self._first_link(path)):
            links += (link,)
            target = self._link_targets[link]
            if target.startswith("/") or len(links) > MOST_LINKS:
                return links, ".."
            path = join(parent(link), target + path[len(link) :])
        return links, path

    def file(self, path: str) -> tuple[str, ...]:
        if self._link_targets:
            links, path = self.follow(path)
        else:
            links = ()
        return (*links, path) if path in self.blobs and path not in self.tree.submodules else ()

    def is_folder(self, path: str) -> bool:
        return self.follow(path)[1] in self.folders

    def anything(self, path: str) -> tuple[str, ...]:
        """A file, a folder, or the submodule that the path lies in."""
        links, path = self.follow(path)
        if path in self.blobs:
            return (*links, path)
        if path in self.folders:
            return (*links, folder_node(path))
        submodules = self.tree.submodules
        return (*links, *(folder for folder in ancestors(path) if folder in submodules))

    def pattern(self, pattern: str, folder: str) -> tuple[str, ...]:
        """The node for a glob or a path with gaps that starts in `folder`, if anything matches it."""
        links, real = self.follow(folder)
        rest = pattern[len(folder) :].lstrip("/")
        if real not in self.folders:
            return ()
        if rest in (GAP, "**", "**/*"):
            return (*links, folder_node(real))
        node = "/" + child(real, rest)
        if node not in self._matches:
            self._matches[node] = tuple(self._matching(real, rest))
        return (*links, node) if self._matches[node] else ()

    def gapped(self, path: str) -> tuple[str, ...]:
        return self.pattern(path, parent(path.partition(GAP)[0]))

    def glob(self, base: str, glob: str) -> tuple[str, ...]:
        """`base` is taken literally: a folder may be named `[id]`."""
        fixed = fixed_folder(glob)
        folder = join(base, fixed)
        return self.pattern(child(folder, glob[len(fixed) :].strip("/")), folder)

    def contents(self, node: str) -> Iterable[str]:
        """Where a folder or pattern node leads."""
        return self._matches[node] if node.startswith("/") else self.folders[join("", node)]

    def below(self, node: str) -> Iterator[str]:
        """The files that a node stands for."""
        pending = [node]
        while pending:
            if is_file_node(node := pending.pop()):
                yield node
            else:
                pending.extend(reversed(list(self.contents(node))))

    @cached_property
    def _link_targets(self) -> dict[str, str]:
        return {
            link: os.fsdecode(target)
            for link, target in self.tree.read_files(sorted(self.tree.links))
        }

    def _first_link(self, path: str) -> str | None:
        return next((part for part in ancestors(path) if part in self._link_targets), None)

    def _matching(self, folder: str, pattern: str) -> Iterator[str]:
        """A linked folder or a submodule may hold matches, so each counts as one."""
        matches, start = _matcher(pattern), len(child(folder, ""))
        for path in self.below(folder_node(folder)):
            if (
                matches(path[start:])
                or path in self.tree.submodules
                or (path in self._link_targets and self.is_folder(path))
            ):
                yield path


def _matcher(pattern: str) -> Callable[[str], bool]:
    """What our glob dialect lacks or cannot afford (extglobs, ranges, many braces) becomes a gap."""
    if GAP not in pattern:
        is_plain = (
            not re.search(r"[(!\\]|\.\.", pattern) and pattern.count(",") + pattern.count("*") < 12
        )
        if is_plain:
            return matcher((pattern,))
        pattern = _WILDCARD.split(pattern, 1)[0].rstrip("!@+") + GAP
    return lambda path: _fills_gaps(pattern.split(GAP), path)


def _fills_gaps(pieces: list[str], path: str) -> bool:
    first, *middle, last = pieces
    position = len(first)
    for piece in middle:
        if (position := path.find(piece, position)) < 0:
            return False
        position += len(piece)
    return path.startswith(first) and path.endswith(last, position)
