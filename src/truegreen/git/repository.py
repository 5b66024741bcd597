"""The user's repository, which is only ever read."""

import os
import re
from functools import cached_property, partial
from pathlib import Path

from truegreen.git.git import Git, GitError, fields
from truegreen.git.store import Store
from truegreen.model.verdict import Diagnostic, Refusal

_ANCESTORS = 200


class Repository:
    def __init__(self, root: Path, git_dir: Path, common_dir: Path, object_format: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.object_format = object_format
        self.location = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}
        self.git = Git(root, self.location)

    @classmethod
    def at(cls, folder: Path, env: dict[str, str] | None = None) -> "Repository":
        git = Git(folder, env)
        queries = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        try:
            answers = git.text("rev-parse", "--path-format=absolute", *queries).split("\n")
            if len(answers) != len(queries):  # A path holds a newline.
                answers = [
                    git.text("rev-parse", "--path-format=absolute", query) for query in queries
                ]
        except GitError as error:
            message = f"{folder} is not inside a git working tree ({error.stderr})"
            raise Refusal(
                Diagnostic("no-repository", message, "Run truegreen in a checkout.")
            ) from error
        *paths, object_format = answers
        root, git_dir, common_dir = (Path(path).resolve() for path in paths)
        return cls(root, git_dir, common_dir, object_format)

    @classmethod
    def discover(cls) -> "Repository":
        """The repository around this folder, or the one that `GIT_DIR` names."""
        here = Path.cwd()
        given = {
            name: os.environ[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if name in os.environ
        }
        if given.keys() == {"GIT_DIR"}:
            # Hooks in a linked worktree get GIT_DIR alone, which makes any subfolder look like the root.
            try:
                if (found := cls.at(here)).git_dir == Path(given["GIT_DIR"]).resolve():
                    return found
            except Refusal:
                pass
        return cls.at(here, given)

    @cached_property
    def store(self) -> Store:
        return Store(self.common_dir, self.object_format)

    @property
    def shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def remotes(self) -> dict[str, str]:
        """Each remote's URL."""
        return {
            key[len("remote.") : -len(".url")]: url
            for key, url in self.settings(r"^remote\..*\.url$").items()
        }

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        """The id of the commit or tree that `revision` names, which may be a tree that we wrote."""
        # An id stands for the object that a push would send, whatever `git replace` shows in its place.
        real = {"GIT_NO_REPLACE_OBJECTS": "1"} if re.fullmatch(r"[0-9a-f]{40,64}", revision) else {}
        git = Git(self.root, {**self.location, **self.store.objects_env, **real})
        verify = partial(
            git.text, "rev-parse", "-q", "--verify", "--end-of-options", ok=(0, 1, 128)
        )
        name = (
            verify(revision) if ":" in revision else revision
        )  # What follows a colon is a path, or a search.
        return (name and verify(f"{name}^{{{kind}}}")) or None

    def ancestors(self, tips: list[str]) -> list[tuple[str, str]]:
        """Recent commits with their trees, nearest first. A tip that does not exist is passed over."""
        options = ("--ignore-missing", f"--max-count={_ANCESTORS}", "--format=%T")
        words = self.git.text("rev-list", *options, *tips, "--").split()
        return list(zip(words[1::3], words[2::3], strict=True))

    def refs(self) -> tuple[str, bytes]:
        """What `HEAD` and `packed-refs` would hold in a copy with the same branches and tags."""
        branch = self.git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1))
        listing = (
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/tags",
            "refs/remotes",
        )
        return f"ref: {branch}" if branch else self.git.text("rev-parse", "HEAD"), self.git.run(
            *listing
        )

    def merge_base(self, commit: str, *others: str) -> str | None:
        return self.git.text("merge-base", commit, *others, ok=(0, 1, 128)) or None

    def settings(self, pattern: str) -> dict[str, str]:
        """The git settings whose names match a regex."""
        entries = fields(self.git.run("config", "-z", "--get-regexp", pattern, ok=(0, 1)))
        return {
            name: value if newline else "true"
            for name, newline, value in (e.partition("\n") for e in entries)
        }

    def ignored(self, paths: list[str]) -> list[str]:
        """Those of `paths` that git ignores."""
        request = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
        found = fields(self.git.run("check-ignore", "-z", "--stdin", stdin=request, ok=(0, 1, 128)))
        return [path.removeprefix("./") for path in found]

    def tracks(self, folder: Path) -> bool:
        """Whether the index has a file in `folder`."""
        inside = folder.is_relative_to(self.root) and not folder.is_relative_to(self.common_dir)
        return inside and bool(self.git.run("ls-files", "-z", "--", f":(literal){folder}"))

    def hooks_folder(self) -> tuple[Path, str]:
        """Where git looks for hooks, and the scope of the `core.hooksPath` that says so, if any."""
        setting = fields(
            self.git.run("config", "-z", "--show-scope", "--get", "core.hooksPath", ok=(0, 1))
        )
        return (self.root / self.git.text("rev-parse", "--git-path", "hooks")).resolve(), "".join(
            setting[:1]
        )

    def other_worktrees(self) -> list[Path]:
        links = self.common_dir.glob("worktrees/*/gitdir")
        roots = [
            (link.parent / os.fsdecode(link.read_bytes()).removesuffix("\n")).parent
            for link in links
        ]
        if self.common_dir.name == ".git":
            roots.append(self.common_dir.parent)
        return [root for root in map(Path.resolve, roots) if root != self.root]

    def submodule(self, path: str, commit: str) -> tuple["Repository", str]:
        """A submodule's repository, and the tree of `commit` in it."""
        if (self.root / path / ".git").exists():
            inner = Repository.at(self.root / path)
            if tree := inner.resolve(commit, "tree"):
                return inner, tree
        message = f"the submodule {path} is not checked out, or lacks commit {commit[:12]}"
        hint = "Run `git submodule update --init --recursive`."
        raise Refusal(Diagnostic("submodule-missing", message, hint, path))
