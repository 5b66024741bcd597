"""Follows symlinks and submodules, so that what a gate reaches through one counts too."""

from collections.abc import Callable, Iterable

from truegreen.config.globs import may_match_below
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors
from truegreen.plan.on_demand import tree_files


def with_targets(tree: Tree, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that the tree has, and the files that the symlinks among them lead to."""
    found = [path for path in paths if path in tree.blobs]
    links = [path for path in found if path in tree.links]
    if links:
        files = tree_files(tree)
        for link in links:
            found.extend(files.file(link))
    return list(dict.fromkeys(found))


def behind_links(tree: Tree, counts: Callable[[str], bool], globs: tuple[str, ...]) -> set[str]:
    """The links and submodules that count, and the files and folders that they lead to.

    A link counts if `counts` says so, or if it stands for a folder in which `globs` could match.
    """
    found = {path for path in tree.submodules if may_match_below(globs, path)}
    candidates = [link for link in tree.links if counts(link) or may_match_below(globs, link)]
    if not candidates:
        return found
    files = tree_files(tree)
    waiting = {link for link in candidates if counts(link) or not files.file(link)}
    while waiting:
        reached = set()
        for link in waiting:
            _, target = files.follow(link)
            reached.add(target)
            reached.update(files.anything(link))
        found |= waiting
        waiting = {link for link in tree.links - found if is_within(link, reached)}
        found |= reached
    return found


def is_within(path: str, places: set[str]) -> bool:
    """Whether the path is one of these, or lies below one."""
    return bool(places) and not places.isdisjoint(ancestors(path))
