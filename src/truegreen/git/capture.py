"""Turns the index, the working tree or a revision into a tree id, writing nothing of the user's."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from truegreen.git.fetching import fetch_command
from truegreen.git.git import Git, GitError, fields
from truegreen.git.hooks import hooks_off
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.folders import cache_home


class Index:
    """The index as it was at one moment. In a hook, git names it in `GIT_INDEX_FILE`."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        named = os.environ.get("GIT_INDEX_FILE")
        self._path = repository.root / named if named else repository.git_dir / "index"
        try:
            with self._path.open("rb") as file:
                self._mtime = os.fstat(file.fileno()).st_mtime_ns
                self._content = file.read()
        except FileNotFoundError:
            self._mtime, self._content = 0, b""

    def staged_tree(self) -> Tree:
        with self._copy() as git:
            return self._write_tree(git)

    def working_tree(self) -> Tree:
        """Tracked files as they are on disk, and the untracked ones that git does not ignore."""
        with self._copy() as git:
            listing = git.run("ls-files", "-z", "-v")
            if b"\0M " in b"\0" + listing.replace(b"\0m ", b"\0M "):
                _refuse_unmerged(git)
            self._look_at_hidden_edits(git, listing)
            git.run("add", "--all", "--sparse", "--no-warn-embedded-repo")
            return self._write_tree(git)

    def still_holds(self, tree: Tree) -> bool:
        """Whether a commit made now would be of `tree`."""
        now = Index(self._repository)
        try:
            return now._content == self._content or now.staged_tree().id == tree.id
        except Refusal:
            return False

    @contextmanager
    def _copy(self) -> Iterator[Git]:
        """`write-tree` rewrites the index that it is given, and fails if that is locked."""
        repository, store = self._repository, self._repository.store
        copy = store.folder / f"index-{os.urandom(6).hex()}"
        env = {**repository.location, **store.objects_env, "GIT_INDEX_FILE": str(copy)}
        off = ("core.splitIndex", "core.untrackedCache", "core.ignoreStat", "core.safecrlf")
        try:
            if self._content:
                copy.write_bytes(self._content)
                # Git rereads the files that are as new as the index. A newer copy would hide their edits.
                os.utime(copy, ns=(self._mtime, self._mtime))
            settings = store.no_side_effects | hooks_off(repository) | dict.fromkeys(off, "false")
            yield Git(repository.root, env, settings)
        finally:
            copy.unlink(missing_ok=True)

    def _write_tree(self, git: Git) -> Tree:
        try:
            return self._repository.store.tree(git.text("write-tree", "--missing-ok"))
        except GitError:
            _refuse_unmerged(git)
            raise

    def _look_at_hidden_edits(self, git: Git, listing: bytes) -> None:
        """Clear the flags that keep git from looking at a file. One outside a sparse checkout stays."""
        flagged = re.findall(rb"\0([Ssh]) ([^\0]+)", b"\0" + listing)
        root = os.fsencode(self._repository.root)
        assumed = [path for tag, path in flagged if tag != b"S"]
        skipped = [
            path for tag, path in flagged if tag != b"h" and os.path.lexists(root + b"/" + path)
        ]
        for option, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
            if paths:
                git.run("update-index", option, "-z", "--stdin", stdin=b"\0".join(paths) + b"\0")


class Snapshot:
    """The tree that a command is about: a revision's, the index's, or else the working tree's."""

    def __init__(self, *, staged: bool = False, revision: str | None = None) -> None:
        self.started = time.monotonic()
        self.repository = repository = Repository.discover()
        _refuse_state_inside(repository)
        self.index = Index(repository)
        if revision is not None:
            self.tree = revision_tree(repository, revision)
        else:
            self.tree = self.index.staged_tree() if staged else self.index.working_tree()
        self._submodules = self.tree.submodules

    def require_submodules(self) -> None:
        for path, commit in self._submodules.items():
            self.repository.submodule(path, commit)


def revision_tree(repository: Repository, revision: str) -> Tree:
    tree_id = repository.resolve(revision, "tree")
    if tree_id is None:
        advice = "This clone is shallow:" if repository.shallow else "Check its spelling, or"
        hint = f"{advice} run `{fetch_command(repository, revision)}`."
        raise Refusal(Diagnostic("revision-unknown", f"git knows no revision {revision!r}", hint))
    return repository.store.tree(tree_id)


def _refuse_state_inside(repository: Repository) -> None:
    """A slot inside the checkout would resolve the checkout's packages, and be part of its own tree."""
    if (home := cache_home()).is_relative_to(repository.root):
        message = f"truegreen's state folder, {home}, is inside the checkout"
        raise Refusal(
            Diagnostic("home-inside", message, "Set TRUEGREEN_HOME to a folder outside it.")
        )


def _refuse_unmerged(git: Git) -> None:
    paths = dict.fromkeys(
        entry.partition("\t")[2] for entry in fields(git.run("ls-files", "-z", "--unmerged"))
    )
    if paths:
        hint = "Resolve the conflict and `git add` the file."
        raise Refusal(
            *(Diagnostic("unmerged", "this path is unmerged", hint, path) for path in paths)
        )
