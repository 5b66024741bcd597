"""Keeps a folder equal to a tree, with an index that nothing in that folder can reach."""

import os
from pathlib import Path

from truegreen.git.git import GitError, fields
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import digest
from truegreen.state.files import remove, renew

_READ_TREE = ("read-tree", "-u", "--no-recurse-submodules", "--no-sparse-checkout")
_MODIFIED = ("diff-files", "-z", "--name-only", "--ignore-submodules=all")
_MOST_PATHSPECS = 100


class Checkout:
    """`files` gets what a fresh clone would: the tree's own attributes and filters apply, and no setting."""

    def __init__(self, repository: Repository, tree: Tree, files: Path, records: Path) -> None:
        self._tree = tree
        self._files = files
        self._records = records
        self.index = records / "index"
        attributes = tree.named(r"\.gitattributes")
        filters = repository.settings(r"^filter\.") if attributes else {}
        # Git would not rewrite an unchanged file for a new attribute, nor empty a former submodule.
        self._layout = digest(attributes, filters, list(tree.submodules))
        env = {"GIT_WORK_TREE": str(files), "GIT_INDEX_FILE": str(self.index)}
        self._git = repository.store.git(
            files, env, {**repository.store.no_side_effects, **filters}
        )
        self._submodules: dict[str, Checkout] = {}
        for path, commit in tree.submodules.items():
            inner, tree_id = repository.submodule(path, commit)
            self._submodules[path] = Checkout(
                inner, inner.store.tree(tree_id), files / path, records / digest(path)
            )

    def update(self) -> None:
        """Afterwards `files` holds the tree and nothing else, whatever it held before."""
        layout = self._records / "layout"
        try:
            reusable = layout.read_text() == self._layout
            layout.unlink()  # It is missing after a kill.
            if reusable:
                self._advance()
        except (OSError, ValueError, GitError):
            reusable = False
        if not reusable:
            self._rebuild()
        for submodule in self._submodules.values():
            submodule.update()
        layout.write_text(self._layout)

    def updated(self) -> float:
        """When files were last written, as a time since the epoch."""
        return self.index.stat().st_mtime if self.index.exists() else 0.0

    def modified(self) -> list[str]:
        """The tracked paths whose content or mode is no longer the tree's."""
        # Unlike `git diff`, this never records a file as clean because a filter hides how it was changed.
        counts = fields(self._git.run("diff-files", "-z", "--numstat", "--ignore-submodules=all"))
        changed = (line.split("\t", 2)[2] for line in counts)
        own = [path for path in changed if not self._only_unnormalised(path)]
        return own + [
            f"{name}/{path}"
            for name, inner in self._submodules.items()
            for path in inner.modified()
        ]

    def diff(self, paths: list[str]) -> str:
        pathspecs = (f":(literal){path}" for path in paths)
        return self._git.run("diff-files", "--patch", "--", *pathspecs).decode(errors="replace")

    def untracked(self) -> list[str]:
        own = fields(self._git.run("ls-files", "-z", "--others"))
        return own + [
            f"{name}/{path}"
            for name, inner in self._submodules.items()
            for path in inner.untracked()
        ]

    def _advance(self) -> None:
        remove(self._files / ".git")
        # `--reset` looks at every file, on one thread. A merge looks only at those that it replaces, and
        # meanwhile a scan can look at the rest.
        scan = self._git.start(*_MODIFIED)
        try:
            self._git.run("clean", "-ffdxq")
            merge = self._git.start(*_READ_TREE, "-m", self._tree.id)
            merge.output(ok=(0, 128))
        finally:
            touched = fields(scan.output())
        if merge.process.returncode or self._still_touched(touched):
            self._git.run(*_READ_TREE, "--reset", self._tree.id)

    def _still_touched(self, paths: list[str]) -> bool:
        """The scan may have come upon files that the merge had just written."""
        if len(paths) > _MOST_PATHSPECS:
            return True
        return bool(
            paths and self._git.run(*_MODIFIED, "--", *(f":(literal){path}" for path in paths))
        )

    def _rebuild(self) -> None:
        renew(self._records)
        renew(self._files)
        try:
            self._git.run(*_READ_TREE, "--reset", self._tree.id)
        except GitError as error:
            hint = "Fetch what is missing: `git lfs fetch`, or in a partial clone `git sparse-checkout disable`."
            message = f"the tree cannot be checked out: {error.stderr}"
            raise Refusal(Diagnostic("checkout-failed", message, hint)) from error

    def _only_unnormalised(self, path: str) -> bool:
        """Git calls a file modified for ever if it was committed with line ends that its attributes forbid."""
        file = self._files / path
        if file.is_symlink() or not file.is_file() or path in self._tree.links:
            return False
        same_mode = bool(os.stat(file).st_mode & 0o100) == (path in self._tree.executables)
        return same_mode and file.read_bytes() == self._tree.read(path)
