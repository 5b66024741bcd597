"""The trace of one workspace: which files of its tree were opened, and which may have been."""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from truegreen.git.slot import Slot
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, parent
from truegreen.model.trace import GIT, Trace
from truegreen.runners.protocol import JOURNALS
from truegreen.sandbox.process import supervise
from truegreen.sandbox.protocol import Engine, Sandbox
from truegreen.sandbox.tracer import Opens, Span, Tracer
from truegreen.state import log

# The file in a gate's scratch folder that a probe holds open while it lists the tree for itself.
_SURVEYING = "surveying"
# We write this last, and open it to prove that events arrive.
_OWN_FILE = f"{GIT}/HEAD"
_SECONDS_FOR_PROOF = 60


class Tracing:
    """Answers for the files of the tree and for the `built` ones, and for no others.

    `cached` is what was opened while the gate's caches were filled. A tool may know those files
    without opening them again.
    """

    def __init__(
        self, slot: Slot, tree: Tree, built: Collection[str], scratch: Path, cached: Trace
    ) -> None:
        self._root = slot.files
        self._tree = tree
        self._built = built
        self._cached = cached
        self._scratch = scratch
        self._began_ns = os.stat(self._root / _OWN_FILE).st_ctime_ns
        self._folders = set(tree.folders)
        for folder in set(map(parent, built)):
            self._folders.update(ancestors(folder))
        (scratch / _SURVEYING).touch()
        self._tracer = Tracer(self._root, self._folders, scratch / _SURVEYING)
        self._start = 0
        # Where else the gate could make a hard link. In a sandbox, none can cross a mount.
        self._link_folders: list[str] = []
        self._relinked: list[str] = []

    def prove(self, engine: Engine, sandbox: Sandbox) -> bool:
        """Whether events arrive. Some file systems give none, and so does a virtual machine."""
        with self.listening():
            if engine.image:
                _open_from_inside(sandbox)
            else:
                (self._root / _OWN_FILE).read_bytes()
        self._start = self._tracer.now()
        if not engine.is_isolated:
            self._link_folders = [sandbox.env["HOME"], sandbox.env["TMPDIR"]]
        seen = self._tracer.during((0, self._start))
        return seen is not None and GIT in seen.files

    def listening(self) -> AbstractContextManager[None]:
        """The block within which a child of the gate must run. Each journal it begins is a mark."""
        for folder in self._scratch.glob(f"{JOURNALS}*"):
            self._tracer.take_marks_from(folder)
        return self._tracer.listening()

    def mark(self, name: str) -> None:
        """Give the present position in the trace a name."""
        self._tracer.mark(name)

    def first_of(self, marks: Collection[str]) -> int:
        """The position of the earliest of these marks."""
        return min(map(self._tracer.position_of, marks))

    def now(self) -> int:
        """The position after all that has been opened so far."""
        return self._tracer.now()

    def so_far(self) -> Trace | None:
        """All that counts for a program that has run since the start. None if that is unknown."""
        self._relinked = self._find_relinked()
        return self.during((0, self.now()))

    def during(self, span: Span) -> Trace | None:
        """The same for a program that ran within a span, which ended before the last `so_far`."""
        start, end = span
        opens = self._tracer.during((max(start, self._start), end))
        if opens is None:
            log.note("the trace has lost events")
            return None
        opened = {*self._known_files(opens), *self._relinked, *self._cached.opened}
        listed = {*opens.listed, *self._cached.listed}
        return Trace(opened=tuple(sorted(opened)), listed=tuple(sorted(listed)), may_measure=True)

    def opened_outside(self, spans: Sequence[Span]) -> set[str] | None:
        """The files that were opened at some time that lies in none of these spans."""
        opens = self._tracer.outside(spans)
        if opens is None:
            return None
        return self._known_files(opens)

    def has_new_entries(self) -> bool:
        """Whether a file or a folder may have been made or moved in the tree."""
        opens = self._tracer.outside([])
        return opens is None or opens.has_new_entries

    def close(self) -> None:
        """Stop watching."""
        self._tracer.close()

    def _known_files(self, opens: Opens) -> set[str]:
        return {path for path in opens.files if self._is_known(path)}

    def _is_known(self, path: str) -> bool:
        return path == GIT or path in self._built or self._tree.find(path) is not None

    def _find_relinked(self) -> list[str]:
        """The files that may have been used under another name, or in a folder that was replaced.

        Neither gives an event under the file's own name. Both change its ctime.
        """
        if not self.has_new_entries() and not any(map(self._has_changed, self._link_folders)):
            return []
        paths = (*self._tree.blobs, *self._built)
        return [path for path in paths if self._has_changed(f"{self._root}/{path}")]

    def _has_changed(self, file: str) -> bool:
        with suppress(OSError):
            return os.lstat(file).st_ctime_ns > self._began_ns
        return True


def _open_from_inside(sandbox: Sandbox) -> None:
    command = ["/bin/sh", "-c", ': < "$0"', str(sandbox.root / _OWN_FILE)]
    deadline = time.monotonic() + _SECONDS_FOR_PROOF
    nowhere = (Path(os.devnull), Path(os.devnull))
    supervise(sandbox, command, {}, outputs=nowhere, deadline=deadline, should_stop=lambda: False)
