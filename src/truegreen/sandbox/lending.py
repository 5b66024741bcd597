"""Puts what is lent into a slot, for an engine that runs this machine's tools without overlays.

A link to the user's `node_modules` would lead, through workspace links, to the working tree's code.
So gates get copies: a shared one where that can be watched, and else one for each slot.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.model.paths import ancestors, parent
from truegreen.sandbox import on_demand
from truegreen.sandbox.copies import caches_set_aside, copy_folders, drop_copies, take_back_copies
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state.files import copy_into

if TYPE_CHECKING:
    from truegreen.sandbox.shared.pool import SharedCopy


def can_share() -> bool:
    """Whether this system can tell of the writes to a shared copy."""
    return sys.platform == "linux"


class Loan:
    """The lent files and these folders, in the slot that children see at `root`."""

    def __init__(self, spec: SandboxSpec, folders: Sequence[str], root: Path) -> None:
        self._spec = spec
        self._shared: SharedCopy | None = None
        self._copied = list(folders)
        for file in spec.toolset.dependencies.files:
            copy_into(spec.repository.root, file, spec.slot.files)
        if folders and can_share():
            self._share(root)
        try:
            copy_folders(spec, spec.repository.root, self._copied, root)
        except BaseException:
            self.take_back()
            raise

    def disturbed(self) -> list[str]:
        """The packages in which another gate may have changed a file under this one."""
        if self._shared is None:
            return []
        return self._shared.disturbed()

    def take_back(self) -> None:
        """Move the folders out of the slot's tree, and keep them for the next run."""
        take_back_copies(self._spec, self._copied)
        if self._shared:
            self._shared.give_back()

    def _share(self, root: Path) -> None:
        """A folder that lies in another is left to be copied."""
        folders = set(self._copied)
        outer = [path for path in self._copied if folders.isdisjoint(ancestors(parent(path)))]
        with caches_set_aside(self._spec, outer):
            self._shared = on_demand.share_dependencies(self._spec, outer, root)
        if self._shared:
            drop_copies(self._spec, outer)
            self._copied = sorted(folders.difference(outer))
