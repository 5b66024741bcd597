"""Paths as a gate finds them: through symlinks, inside submodules, and named by its command."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property

from truegreen.check.named_code import NamedCode, named_code
from truegreen.check.session import Session
from truegreen.config.gates import Gate
from truegreen.git.tree import Tree
from truegreen.model.globs import may_match_below
from truegreen.model.paths import ancestors
from truegreen.plan.kinds import Kinds


def with_targets(tree: Tree, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that the tree has, and the files that the symlinks among them lead to."""
    found = [path for path in paths if path in tree.blobs]
    if links := [path for path in found if path in tree.links]:
        from truegreen.graph.files import Files

        files = Files(tree)
        found += (target for link in links for target in files.file(link))
    return list(dict.fromkeys(found))


class LinkedKinds(Kinds):
    """What lies behind a link is shared, or an input, if the link is or if it stands for a folder that may hold one."""

    def __init__(
        self, session: Session, gate: Gate, in_image: Callable[[str], bool] | None = None
    ) -> None:
        super().__init__(gate, session.policy.select, session.config_path, in_image)
        self._session, self._globs = session, gate.inputs or ()
        self.named_code = cache(lambda: named_code(session, gate, session.tree))
        self._named_at_base = cache(self._find_named_at_base)

    def shared(self, path: str) -> bool:
        return (
            super().shared(path)
            or _is_within(path, self._behind_shared)
            or self._is_named_code(path)
        )

    def _is_named_code(self, path: str) -> bool:
        """Only the base can tell that the command named a file which is gone."""
        if path in self._session.tree.blobs:
            return path in self.named_code().used
        return path in self._named_at_base().used

    def _find_named_at_base(self) -> NamedCode:
        base = self._session.base
        return named_code(self._session, self._gate, base.tree) if base else NamedCode()

    def inputs(self) -> Callable[[str], bool]:
        is_named = super().inputs()
        if not self._globs:
            return is_named
        return lambda path: (
            is_named(path) or _is_within(path, self._behind_inputs) or self._was_link(path)
        )

    def _was_link(self, path: str) -> bool:
        session = self._session
        if session.tree.find(path) or not may_match_below(self._globs, path) or not session.base:
            return False
        return path in session.base.tree.links or path in session.base.tree.submodules

    @cached_property
    def _behind_shared(self) -> set[str]:
        return _behind(self._session.tree, super().shared, self._select.shared)

    @cached_property
    def _behind_inputs(self) -> set[str]:
        return _behind(self._session.tree, super().inputs(), self._globs)


def _is_within(path: str, places: set[str]) -> bool:
    return bool(places) and not places.isdisjoint(ancestors(path))


def _behind(tree: Tree, is_named: Callable[[str], bool], globs: tuple[str, ...]) -> set[str]:
    """The links and submodules that count, and the files and folders that they lead to."""
    found = {path for path in tree.submodules if may_match_below(globs, path)}
    if not (
        links := [link for link in tree.links if is_named(link) or may_match_below(globs, link)]
    ):
        return found
    from truegreen.graph.files import Files

    files = Files(tree)
    waiting = {link for link in links if is_named(link) or not files.file(link)}
    while waiting:
        reached = {
            node for link in waiting for node in (files.follow(link)[1], *files.anything(link))
        }
        found |= waiting
        waiting = {link for link in tree.links - found if _is_within(link, reached)}
        found |= reached
    return found
