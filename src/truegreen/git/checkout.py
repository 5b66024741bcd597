"""Keeps a folder equal to a tree, with an index that nothing in that folder can reach."""

import os
import shutil
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path

from truegreen.git.filters import GIT_DIR_VARIABLE, filter_settings
from truegreen.git.git import Git, GitError, fields
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.io_errors import hint_for
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import digest
from truegreen.state.files import remove, renew

_READ_TREE = ("read-tree", "-u", "--no-recurse-submodules", "--no-sparse-checkout")
_LIST_TOUCHED = ("diff-files", "-z", "--name-only", "--ignore-submodules=all")
# Unlike `git diff`, this never records a file as clean because a filter hides how it was changed.
_COUNT_CHANGES = ("diff-files", "-z", "--numstat", "--ignore-submodules=all")
_MOST_PATHSPECS = 100


class Checkout:
    """A tree's files in the folder `files`, with git's own records of them in `records`.

    They are what a fresh clone would get: the tree's attributes and filters apply, and no setting.
    """

    def __init__(self, repository: Repository, tree: Tree, files: Path, records: Path) -> None:
        self._tree = tree
        self._files = files
        self._records = records
        self.index = records / "index"
        attributes = tree.named(r"\.gitattributes")
        filters = {}
        if attributes:
            filters = filter_settings(repository)
        # Git would not rewrite an unchanged file for a new attribute, nor empty a former submodule.
        self._layout = digest(attributes, filters, list(tree.submodules))
        self._store = repository.store
        self._users_git_dir = repository.git_dir
        self._settings = self._store.no_side_effects | filters
        self._git = self._git_with(self.index)
        self._submodules: dict[str, Checkout] = {}
        for path, commit in tree.submodules.items():
            inner, tree_id = repository.submodule(path, commit)
            self._submodules[path] = Checkout(
                inner, inner.store.tree(tree_id), files / path, records / digest(path)
            )

    def update(self) -> None:
        """Make `files` hold the tree and nothing else, whatever it held before."""
        layout_file = self._records / "layout"
        if not self._try_to_advance(layout_file):
            self._rebuild()
        for submodule in self._submodules.values():
            submodule.update()
        layout_file.write_text(self._layout)

    def updated(self) -> float:
        """When files were last written, as a time since the epoch."""
        if not self.index.exists():
            return 0.0
        return self.index.stat().st_mtime

    def modified(self) -> list[str]:
        """The tracked paths whose content or mode is no longer the tree's."""
        paths = []
        for line in fields(self._git.run(*_COUNT_CHANGES)):
            _added, _removed, path = line.split("\t", 2)
            if not self._is_as_committed(path):
                paths.append(path)
        for name, submodule in self._submodules.items():
            paths.extend(_below(name, submodule.modified()))
        return paths

    def diff(self, paths: list[str]) -> str:
        """How these files differ from the tree's, as a patch."""
        patch = self._git.run("diff-files", "--patch", "--", *_pathspecs(paths))
        return patch.decode(errors="replace")

    def untracked(self) -> list[str]:
        """The files that the tree does not have, ignored ones included."""
        paths = fields(self._git.run("ls-files", "-z", "--others"))
        for name, submodule in self._submodules.items():
            paths.extend(_below(name, submodule.untracked()))
        return paths

    def untracked_folders(self) -> list[str]:
        """The outermost folders that the tree does not have. None of them is a symlink."""
        paths = fields(self._git.run("ls-files", "-z", "--others", "--directory"))
        return [path.removesuffix("/") for path in paths if path.endswith("/")]

    def added(self) -> list[str]:
        """The files that the tree does not have, and that its `.gitignore` files do not cover."""
        return fields(self._git.run("ls-files", "-z", "--others", "--exclude-standard"))

    def original_contents(self, paths: Sequence[str]) -> dict[str, bytes]:
        """What these files held when they were checked out. None of them may be a symlink."""
        folder = renew(self._records / "originals")
        try:
            options = (f"--prefix={folder}/", "-z", "--stdin")
            self._git.run("checkout-index", *options, stdin=_listed(paths))
            return {path: (folder / path).read_bytes() for path in paths}
        finally:
            remove(folder)

    def tree_with(self, paths: Sequence[str]) -> Tree:
        """The tree in which these paths are as the folder has them now."""
        index = self._store.new_index_path()
        git = self._git_with(index)
        try:
            shutil.copy2(self.index, index)
            git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=_listed(paths))
            return self._store.tree(git.text("write-tree", "--missing-ok"))
        finally:
            index.unlink(missing_ok=True)

    def _git_with(self, index: Path) -> Git:
        env = {
            "GIT_WORK_TREE": str(self._files),
            "GIT_INDEX_FILE": str(index),
            GIT_DIR_VARIABLE: str(self._users_git_dir),
        }
        return self._store.git(self._files, env, self._settings)

    def _try_to_advance(self, layout_file: Path) -> bool:
        """Change only what differs, if the last update ended and had the same layout."""
        try:
            has_same_layout = layout_file.read_text() == self._layout
            layout_file.unlink()  # So it is missing after a kill.
            if has_same_layout:
                self._advance()
        except (OSError, ValueError, GitError):
            return False
        return has_same_layout

    def _advance(self) -> None:
        remove(self._files / ".git")
        # `--reset` looks at every file, on one thread. A merge looks only at those that it
        # replaces, and meanwhile a scan can look at the rest.
        scan = self._git.start(*_LIST_TOUCHED)
        try:
            self._git.run("clean", "-ffdxq")
            merge = self._git.start(*_READ_TREE, "-m", self._tree.id)
            merge.output(ok=(0, 128))
        finally:
            touched = fields(scan.output())
        if merge.process.returncode or self._is_any_still_touched(touched):
            self._reset()

    def _is_any_still_touched(self, paths: list[str]) -> bool:
        """The scan may have come upon files that the merge had just written."""
        if not paths:
            return False
        if len(paths) > _MOST_PATHSPECS:
            return True
        return bool(self._git.run(*_LIST_TOUCHED, "--", *_pathspecs(paths)))

    def _rebuild(self) -> None:
        renew(self._records)
        renew(self._files)
        try:
            self._reset()
        except GitError as error:
            message = f"the tree cannot be checked out: {error.stderr}"
            hint = hint_for(error.stderr) or _remedy(error.stderr)
            raise Refusal(Diagnostic("checkout-failed", message, hint)) from error

    def _reset(self) -> None:
        self._git.run(*_READ_TREE, "--reset", self._tree.id)

    def _is_as_committed(self, path: str) -> bool:
        """Git calls a file modified for ever if its attributes forbid the line ends that it has."""
        file = self._files / path
        if file.is_symlink() or not file.is_file() or path in self._tree.links:
            return False
        is_executable = bool(file.stat().st_mode & stat.S_IXUSR)
        if is_executable != (path in self._tree.executables):
            return False
        return file.read_bytes() == self._tree.read(path)


def _remedy(printed: str) -> str:
    if "filter" in printed and "lfs" not in printed:
        return "Make that filter work for `git checkout`, as by `git-crypt unlock`."
    return (
        "Fetch what is missing: `git lfs fetch`, "
        "or in a partial clone `git sparse-checkout disable`."
    )


def _pathspecs(paths: Iterable[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]


def _listed(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def _below(folder: str, paths: Iterable[str]) -> list[str]:
    return [f"{folder}/{path}" for path in paths]
