"""Gives entries of the user's index a new content. Only fixing does that.

Git edits a copy of the index, which then replaces it in one step.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from truegreen.git import swap_index
from truegreen.git.capture import index_path
from truegreen.git.git import Git, fields
from truegreen.git.hooks import hooks_off
from truegreen.git.repository import Repository
from truegreen.state import log
from truegreen.state.drafts import flush, new_draft

# An editor's `git status` holds the lock for a moment.
_PATIENCE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_REFRESH = ("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")


class Entry(Struct, frozen=True):
    """What an index has for a path."""

    mode: str
    blob: str


class IndexBusyError(Exception):
    """Another git holds an index's lock, or has changed an entry that was to be replaced."""


class StagingArea:
    """One index file of the user's."""

    def __init__(self, repository: Repository, file: Path) -> None:
        self._repository = repository
        self._file = file.resolve()
        self._settings = {"core.hooksPath": os.devnull, **hooks_off(repository)}

    def require(self, expected: Mapping[str, Entry]) -> None:
        """Raises `IndexBusyError` unless the index is free and has these entries."""
        for _ in self._tries():
            if not os.path.lexists(f"{self._file}.lock"):
                _tags_of(self._git_on(self._file), expected)
                return

    def replace(self, expected: Mapping[str, Entry], wanted: Mapping[str, Entry]) -> None:
        """Replace all of these entries, or raise `IndexBusyError` and replace none."""
        for _ in self._tries():
            with self._copy() as draft:
                content = draft.read_bytes()
                git = self._git_on(draft)
                _put_entries(git, wanted, _tags_of(git, expected))
                flush(draft)
                if self._swap(draft, content):
                    return

    def _tries(self) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        yield
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            yield
        raise IndexBusyError(f"another git is at work, or has left {self._file}.lock behind")

    @contextmanager
    def _copy(self) -> Iterator[Path]:
        """It has the index's time, by which git knows the files that it must read again."""
        with new_draft(self._file.parent) as draft:
            with self._file.open("rb") as source, draft.open("xb") as target:
                status = os.fstat(source.fileno())
                shutil.copyfileobj(source, target)
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            yield draft

    def _git_on(self, index: Path) -> Git:
        env = {**self._repository.location, "GIT_INDEX_FILE": str(index)}
        return Git(self._repository.root, env, self._settings)

    def _swap(self, draft: Path, expected: bytes) -> bool:
        argv = [sys.executable, "-I", "-S", swap_index.__file__, str(self._file), str(draft)]
        log.command(argv)
        child = subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True)
        child.communicate(expected)
        if child.returncode not in (0, swap_index.BUSY):
            raise OSError(f"{self._file} could not be replaced")
        return child.returncode == 0


def staging_areas(repository: Repository) -> list[StagingArea]:
    """The index that is being committed, and the one that git will keep if that is another.

    `git commit PATHS` commits a temporary index. The real one waits under the name of its lock.
    """
    committed = index_path(repository)
    files = [committed]
    waiting = repository.git_dir / "index.lock"
    if re.fullmatch(r"next-index-\d+\.lock", committed.name) and waiting.exists():
        files.append(waiting)
    return [StagingArea(repository, file) for file in files]


def add_blob(repository: Repository, path: str, content: bytes) -> str:
    """Store a file as a fresh clone has it among the user's objects, through its clean filter."""
    settings = {"core.autocrlf": "false", "core.safecrlf": "false"}
    git = Git(repository.root, repository.location, settings)
    return git.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=content).decode().strip()


def _tags_of(git: Git, expected: Mapping[str, Entry]) -> dict[str, str]:
    """The letter by which `ls-files -v` shows each one's flags. Raises `IndexBusyError`."""
    tags = {}
    for line in fields(git.run("ls-files", "-z", "--stage", "-v")):
        head, _, path = line.partition("\t")
        if path in expected:
            tag, mode, blob, stage = head.split()
            if stage == "0" and Entry(mode, blob) == expected[path]:
                tags[path] = tag
    for path in expected:
        if path not in tags:
            raise IndexBusyError(f"what is staged of {path} changed while the fixers ran")
    return tags


def _put_entries(git: Git, wanted: Mapping[str, Entry], tags: Mapping[str, str]) -> None:
    """A new entry has no flags, and a file outside a sparse checkout would then look deleted."""
    lines = [f"{entry.mode} {entry.blob}\t{path}" for path, entry in wanted.items()]
    _update_index(git, lines, "--index-info")
    git.run(*_REFRESH, ok=(0, 1))
    skipped = [path for path, tag in tags.items() if tag in "Ss"]
    _update_index(git, skipped, "--skip-worktree", "--stdin")
    assumed_unchanged = [path for path, tag in tags.items() if tag.islower()]
    _update_index(git, assumed_unchanged, "--assume-unchanged", "--stdin")


def _update_index(git: Git, lines: Collection[str], *options: str) -> None:
    if lines:
        request = os.fsencode("".join(f"{line}\0" for line in lines))
        git.run("update-index", "-z", *options, stdin=request)
