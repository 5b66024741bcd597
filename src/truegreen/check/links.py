"""A gate's `inputs` as its command finds them: through symlinks, and inside submodules."""

from collections.abc import Callable
from functools import cached_property

from truegreen.check.session import Session
from truegreen.config.schema import Gate
from truegreen.model.globs import may_match_below
from truegreen.model.paths import ancestors
from truegreen.select.kinds import Kinds


class LinkedKinds(Kinds):
    """All that lies behind a link counts, if the link is an input or stands for a folder that may hold one."""

    def __init__(self, session: Session, gate: Gate, in_image: Callable[[str], bool] | None = None) -> None:
        super().__init__(gate, session.policy.select, session.config_path, in_image)
        self._session, self._globs = session, gate.inputs or ()

    def inputs(self) -> Callable[[str], bool]:
        is_named = super().inputs()
        return (lambda path: is_named(path) or self._is_linked(path)) if self._globs else is_named

    def _is_linked(self, path: str) -> bool:
        if self._behind and not self._behind.isdisjoint(ancestors(path)):
            return True
        if self._session.tree.find(path) or not self._may_hold(path) or not (base := self._session.base):
            return False
        return path in base.tree.links or path in base.tree.submodules

    def _may_hold(self, folder: str) -> bool:
        return may_match_below(self._globs, folder)

    @cached_property
    def _behind(self) -> set[str]:
        """The links and submodules that count, and the files and folders that they lead to."""
        tree, is_named = self._session.tree, super().inputs()
        found = set(filter(self._may_hold, tree.submodules))
        if not tree.links:
            return found
        from truegreen.graph.files import Files

        files = Files(tree)
        waiting = {link for link in tree.links if is_named(link) or (self._may_hold(link) and not files.file(link))}
        while waiting:
            found |= waiting
            reached = {node for link in waiting for node in (files.follow(link)[1], *files.anything(link))}
            waiting = {link for link in tree.links - found if not reached.isdisjoint(ancestors(link))}
            found |= reached
        return found
