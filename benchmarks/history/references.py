"""What a check is compared with: the full run and the peer's. Neither depends on truegreen, so they can be kept."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec

from benchmarks.history.copies import CannotReplay, Clone, Commit, Copy
from benchmarks.history.runners import Runner, TestRun
from truegreen.state.machine import usable_cores


@dataclass(frozen=True)
class Reference:
    full: TestRun
    # The files that failed in the full run, and passed when they ran again.
    flaky: frozenset[str]
    # None at the commit before the range.
    peer: TestRun | None
    # Whether an earlier replay made it.
    is_kept: bool = False

    @property
    def failures(self) -> frozenset[str]:
        return self.full.failures - self.flaky


class References:
    """Makes the reference of each commit, or reads it from the folder that keeps them."""

    def __init__(self, clone: Clone, runner: Runner, peer_command: str | None, scratch: Path, keep: Path | None):
        self._clone = clone
        self._runner = runner
        self._peer_command = peer_command
        self._scratch = scratch
        self._folder = None
        if keep:
            self._folder = keep / self._key()
            self._folder.mkdir(parents=True, exist_ok=True)
        # The commit that the peer's copy has come to.
        self._peer_at: Commit | None = None

    def first(self, commit: Commit) -> Reference:
        """The reference of the commit before the range."""
        if kept := self._read(commit):
            return kept
        full, flaky = self._run_all(commit, frozenset())
        if full.report is None:
            raise CannotReplay(f"{self._runner.name} does not run at {commit.id[:8]}:\n{full.process.last_words}")
        return self._write(commit, Reference(full, flaky, None))

    def next(self, parent: Commit, commit: Commit, failed_before: frozenset[str]) -> Reference:
        kept = self._read(commit)
        if kept and kept.peer:
            return kept
        peer = self._run_peer(parent, commit)
        full, flaky = self._run_all(commit, failed_before)
        return self._write(commit, Reference(full, flaky, peer))

    def failing_now(self, commit: Commit, failed: frozenset[str]) -> frozenset[str]:
        """Those of the files that fail in one more full run."""
        self._truth.start_at(commit)
        return failed & self._runner.run_all(self._truth).failures

    # Each side has a copy of its own, so that none warms another's caches.
    @cached_property
    def _truth(self) -> Copy:
        return Copy(self._clone, self._scratch / "truth")

    @cached_property
    def _peer(self) -> Copy:
        return Copy(self._clone, self._scratch / "peer")

    def _run_all(self, commit: Commit, failed_before: frozenset[str]) -> tuple[TestRun, frozenset[str]]:
        """The full run, and the new failures in it that a second run does not repeat."""
        self._truth.start_at(commit)
        full = self._runner.run_all(self._truth)
        new = full.failures - failed_before
        if not new:
            return full, frozenset()
        self._truth.stage(commit)
        return full, new - self._runner.run_again(self._truth, new).failures

    def _run_peer(self, parent: Commit, commit: Commit) -> TestRun:
        if self._peer_at != parent:
            self._peer.start_at(parent)
            self._runner.warm_peer(self._peer, self._peer_command)
        self._peer.stage(commit)
        selected = self._runner.run_selected(self._peer, self._peer_command)
        self._peer.commit()
        self._peer_at = commit
        return selected

    def _key(self) -> str:
        """Names all that a reference depends on, other than its commit."""
        parts = (self._runner, self._peer_command, self._clone.install, usable_cores(), _installed(self._clone.root))
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]

    def _read(self, commit: Commit) -> Reference | None:
        if self._folder is None:
            return None
        try:
            kept = msgspec.json.decode((self._folder / f"{commit.id}.json").read_bytes(), type=Reference)
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        return replace(kept, is_kept=True)

    def _write(self, commit: Commit, reference: Reference) -> Reference:
        if self._folder:
            (self._folder / f"{commit.id}.json").write_bytes(msgspec.json.encode(reference))
        return reference


def _installed(clone: Path) -> list[tuple[str, int]]:
    """The path and size of each installed file."""
    found = []
    for top in ("node_modules", ".venv"):
        for folder, below, names in os.walk(clone / top):
            below[:] = [name for name in below if not _is_cache(name)]
            for name in names:
                path = os.path.join(folder, name)
                found.append((os.path.relpath(path, clone), os.lstat(path).st_size))
    return sorted(found)


def _is_cache(name: str) -> bool:
    return name in ("__pycache__", ".cache") or name.startswith(".vite")
