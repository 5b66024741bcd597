"""Has checks of one tree take turns, so that the later one reuses what the earlier one proves."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from truegreen.context.tree import TreeContext
from truegreen.model.events import Listener, Waiting
from truegreen.state.codec import digest
from truegreen.state.files import make_room_for
from truegreen.state.folders import cache_home

_HEX_DIGITS = 12


@contextmanager
def turn_at_tree(context: TreeContext, listener: Listener) -> Iterator[None]:
    """Wait until no other ordinary check of this worktree is at work on this tree.

    A full, partial or idle run does other work than a commit needs, so it takes no turn.
    """
    request = context.request
    if request.is_full or request.partial or request.is_idle or request.guards is not None:
        yield
        return
    # Each tree has one byte of one empty file for its lock, so nothing is left to clean up.
    place = int(digest(str(context.repository.root), context.tree.id)[:_HEX_DIGITS], 16)
    with make_room_for(cache_home() / "checks.lock").open("ab") as locks:
        try:
            fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
        except (BlockingIOError, PermissionError):
            listener(Waiting())
            fcntl.lockf(locks, fcntl.LOCK_EX, 1, place)
        yield
