"""Turns the index, the working tree or a revision into a tree id, writing nothing of the user's."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from truegreen.git.fetching import fetch_command
from truegreen.git.git import Git, GitError, fields
from truegreen.git.hooks import hooks_off
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state import log
from truegreen.state.folders import cache_home

_TURNED_OFF = {
    "core.splitIndex": "false",
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
}


class Index:
    """The index as it was at one moment. In a hook, git names it in `GIT_INDEX_FILE`."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        try:
            with index_path(repository).open("rb") as file:
                self._mtime = os.fstat(file.fileno()).st_mtime_ns
                self._content = file.read()
        except FileNotFoundError:
            self._mtime = 0
            self._content = b""

    def staged_tree(self) -> Tree:
        """The tree that a commit of this index would have."""
        return self._repository.store.write_tree(self._write_staged)

    def working_tree(self) -> Tree:
        """Tracked files as they are on disk, and the untracked ones that git does not ignore."""
        return self._repository.store.write_tree(self._write_working)

    def still_holds(self, tree: Tree) -> bool:
        """Whether a commit made now would be of `tree`."""
        now = Index(self._repository)
        if now._content == self._content:
            return True
        try:
            return now.staged_tree().id == tree.id
        except Refusal:
            return False

    def _write_staged(self) -> str:
        with self._git_on_a_copy() as git:
            return _write_tree(git)

    def _write_working(self) -> str:
        with self._git_on_a_copy() as git:
            # Each entry is a tag and a path. The tag is in lower case if git assumes no edit.
            listing = b"\0" + git.run("ls-files", "-z", "-v")
            if b"\0M " in listing or b"\0m " in listing:
                _refuse_unmerged(git)
            self._reveal_hidden_edits(git, listing)
            git.run("add", "--all", "--sparse", "--no-warn-embedded-repo")
            return _write_tree(git)

    @contextmanager
    def _git_on_a_copy(self) -> Iterator[Git]:
        """`write-tree` rewrites the index that it is given, and fails if that is locked."""
        repository = self._repository
        store = repository.store
        copy = store.new_index_path()
        env = {**repository.location, **store.objects_env, "GIT_INDEX_FILE": str(copy)}
        try:
            if self._content:
                copy.write_bytes(self._content)
                # Git rereads the files that are as new as the index. A newer copy would hide their
                # edits.
                os.utime(copy, ns=(self._mtime, self._mtime))
            settings = store.no_side_effects | hooks_off(repository) | _TURNED_OFF
            yield Git(repository.root, env, settings, store.repair)
        finally:
            copy.unlink(missing_ok=True)

    def _reveal_hidden_edits(self, git: Git, listing: bytes) -> None:
        """Clear the flags that keep git from looking at a file.

        A file outside a sparse checkout is not on disk, and keeps its flag.
        """
        root = os.fsencode(self._repository.root)
        assumed_unchanged = []
        skipped = []
        for tag, path in re.findall(rb"\0([Ssh]) ([^\0]+)", listing):
            if tag.islower():
                assumed_unchanged.append(path)
            if tag in b"Ss" and os.path.lexists(root + b"/" + path):
                skipped.append(path)
        _clear_flag(git, "--no-assume-unchanged", assumed_unchanged)
        _clear_flag(git, "--no-skip-worktree", skipped)


class Snapshot:
    """The tree that a command is about: a revision's, the index's, or else the working tree's."""

    def __init__(self, *, staged: bool = False, revision: str | None = None) -> None:
        self.started = time.monotonic()
        with log.step("the snapshot"):
            self.repository = Repository.discover()
            _refuse_state_inside(self.repository)
            self.index = Index(self.repository)
            if revision is not None:
                self.tree = revision_tree(self.repository, revision)
            elif staged:
                self.tree = self.index.staged_tree()
            else:
                self.tree = self.index.working_tree()
            # This lists the tree now, while the main thread is still busy with imports.
            self._submodules = self.tree.submodules

    def require_submodules(self) -> None:
        """Raises `Refusal` unless the commit of every submodule can be read."""
        for path, commit in self._submodules.items():
            self.repository.submodule(path, commit)


def revision_tree(repository: Repository, revision: str) -> Tree:
    """The tree of a revision. Raises `Refusal`, with the command that would fetch it."""
    tree_id = repository.resolve(revision, "tree")
    if tree_id is None and repository.store.repair():
        tree_id = repository.resolve(revision, "tree")
    if tree_id is not None:
        return repository.store.tree(tree_id)
    fetch = fetch_command(repository, revision)
    if repository.shallow:
        hint = f"This clone is shallow: run `{fetch}`."
    else:
        hint = f"Check its spelling, or run `{fetch}`."
    raise Refusal(Diagnostic("revision-unknown", f"git knows no revision {revision!r}", hint))


def index_path(repository: Repository) -> Path:
    """The file of the index that a commit would be made of."""
    if named := os.environ.get("GIT_INDEX_FILE"):
        return repository.root / named
    return repository.git_dir / "index"


def _write_tree(git: Git) -> str:
    try:
        return git.text("write-tree", "--missing-ok")
    except GitError:
        _refuse_unmerged(git)
        raise


def _clear_flag(git: Git, option: str, paths: list[bytes]) -> None:
    if paths:
        git.run("update-index", option, "-z", "--stdin", stdin=b"\0".join(paths) + b"\0")


def _refuse_state_inside(repository: Repository) -> None:
    """A slot in the checkout would resolve the checkout's packages, and be part of its own tree."""
    home = cache_home()
    if home.is_relative_to(repository.root):
        message = f"truegreen's state folder, {home}, is inside the checkout"
        hint = "Set TRUEGREEN_HOME to a folder outside it."
        raise Refusal(Diagnostic("home-inside", message, hint))


def _refuse_unmerged(git: Git) -> None:
    entries = fields(git.run("ls-files", "-z", "--unmerged"))
    paths = dict.fromkeys(entry.partition("\t")[2] for entry in entries)
    if paths:
        hint = "Resolve the conflict and `git add` the file."
        problems = [Diagnostic("unmerged", "this path is unmerged", hint, path) for path in paths]
        raise Refusal(*problems)
