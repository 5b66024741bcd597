"""Hands out replicas, and tells each gate whether another's write can have reached its own."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Lock

from truegreen.git.slot import first_free
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.sandbox.shared.original import Original
from truegreen.sandbox.shared.replica import Replica
from truegreen.sandbox.shared.writes import Changes
from truegreen.state import log
from truegreen.state.parallel import Once

# No gate can have this name.
_NAME = "(dependencies)"


class SharedCopy:
    """A replica, for as long as it lies in one slot."""

    def __init__(self, pool: "_Pool", replica: Replica, files: Path) -> None:
        self._pool = pool
        self.replica = replica
        self.files = files
        # The shared packages that this gate has written to, and that others have.
        self.own_writes: set[str] = set()
        self.foreign_writes: set[str] = set()

    def disturbed(self) -> list[str]:
        """The packages in which another gate may have changed a file under this one."""
        self._pool.catch_up()
        return sorted(self.foreign_writes)

    def give_back(self) -> None:
        """Take it out of the slot."""
        self._pool.take_back(self)


class _Pool:
    """A process keeps it to itself until it ends, since it hears only of its own gates' writes."""

    def __init__(self, home: Path, checkout: Path) -> None:
        self._held = ExitStack()
        self._folder = self._held.enter_context(first_free(home, checkout, _NAME))
        self._original = Original(checkout, self._folder)
        self._updated_for: Hashable = None
        self._replicas: list[Replica] = []
        self._lent: list[SharedCopy] = []
        self._has_failed = False
        self._lock = Lock()

    def lend(self, spec: SandboxSpec, folders: Sequence[str], root: Path) -> SharedCopy | None:
        with self._lock:
            if self._has_failed:
                return None
            self._catch_up()
            replica = self._free_replica()
            try:
                self._update_original(spec, folders)
                replica.update(folders)
                replica.move_into(spec.slot.files, root)
            except OSError as error:
                log.note(f"gates cannot share their dependencies: {error}")
                replica.stop_watching()
                self._has_failed = True
                return None
            self._lent.append(SharedCopy(self, replica, spec.slot.files))
            return self._lent[-1]

    def catch_up(self) -> None:
        with self._lock:
            self._catch_up()

    def take_back(self, copy: SharedCopy) -> None:
        with self._lock:
            changes = self._changes_by(copy)
            self._lent.remove(copy)
            try:
                copy.replica.move_back(copy.files, changes)
            except BaseException:
                copy.replica.stop_watching()
                raise

    def _free_replica(self) -> Replica:
        taken = [copy.replica for copy in self._lent]
        if len(taken) == len(self._replicas):
            self._replicas.append(Replica(self._original, self._folder / str(len(taken))))
        return next(replica for replica in self._replicas if replica not in taken)

    def _update_original(self, spec: SandboxSpec, folders: Sequence[str]) -> None:
        """The user's files are looked at once for each tree, and not for each gate."""
        wanted = (spec.slot.tree_id, spec.toolset.dependencies.fingerprint, folders, spec.withheld)
        if wanted != self._updated_for:
            self._updated_for = None
            self._original.update(folders, frozenset(spec.withheld))
            self._updated_for = wanted

    def _catch_up(self) -> None:
        for copy in self._lent:
            self._changes_by(copy)

    def _changes_by(self, writer: SharedCopy) -> Changes:
        """What a gate has done so far. Its writes to shared files are made known to the others."""
        changes = writer.replica.changes()
        written = writer.replica.linked - writer.own_writes
        if not changes.is_unknown:
            written &= changes.written
        if written:
            writer.own_writes |= written
            for other in self._lent:
                if other is not writer:
                    other.foreign_writes |= written & other.replica.linked
            self._updated_for = None
            self._original.give_up_sharing(written)
        return changes


_POOLS: Once[_Pool] = Once()


def share(spec: SandboxSpec, folders: Sequence[str], root: Path) -> SharedCopy | None:
    """Put the folders into the slot. None if this machine cannot link them, or watch them."""
    place = (spec.slot.home, spec.repository.root)
    return _POOLS.get(place, partial(_Pool, *place)).lend(spec, folders, root)
