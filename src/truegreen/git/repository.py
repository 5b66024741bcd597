"""The user's repository, which a check only ever reads."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from truegreen.git.git import Git, GitError, fields
from truegreen.git.store import Store
from truegreen.model.verdict import Diagnostic, Refusal

_MOST_ANCESTORS = 200
_LOCATE = ("rev-parse", "--path-format=absolute")
_LOCATION_QUERIES = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
# The statuses with which git says that there is no such thing.
_MAY_BE_UNKNOWN = (0, 1, 128)


class Repository:
    """One worktree of a repository. `common_dir` holds what all of its worktrees share."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, object_format: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.object_format = object_format
        self.location = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}
        self.git = Git(root, self.location)

    @classmethod
    def at(cls, folder: Path, env: dict[str, str] | None = None) -> "Repository":
        """The repository around `folder`. Raises `Refusal` if that is in no working tree."""
        git = Git(folder, env)
        try:
            answers = git.text(*_LOCATE, *_LOCATION_QUERIES).split("\n")
            if len(answers) != len(_LOCATION_QUERIES):  # A path holds a newline.
                answers = [git.text(*_LOCATE, query) for query in _LOCATION_QUERIES]
        except GitError as error:
            message = f"{folder} is not inside a git working tree ({error.stderr})"
            hint = "Run truegreen in a checkout."
            raise Refusal(Diagnostic("no-repository", message, hint)) from error
        *paths, object_format = answers
        root, git_dir, common_dir = (Path(path).resolve() for path in paths)
        return cls(root, git_dir, common_dir, object_format)

    @classmethod
    def discover(cls) -> "Repository":
        """The repository around the current folder, or the one that `GIT_DIR` names."""
        here = Path.cwd()
        given = {}
        for name in ("GIT_DIR", "GIT_WORK_TREE"):
            if name in os.environ:
                given[name] = os.environ[name]
        if given.keys() == {"GIT_DIR"}:
            # Hooks in a linked worktree get GIT_DIR alone, which makes any subfolder look like the
            # root.
            with suppress(Refusal):
                around = cls.at(here)
                if around.git_dir == Path(given["GIT_DIR"]).resolve():
                    return around
        return cls.at(here, given)

    @cached_property
    def store(self) -> Store:
        """Where the objects go that truegreen writes for this repository."""
        return Store(self.common_dir, self.object_format)

    @property
    def shallow(self) -> bool:
        """Whether this clone lacks the older part of its history."""
        return (self.common_dir / "shallow").exists()

    def remotes(self) -> dict[str, str]:
        """Each remote's URL."""
        urls = {}
        for key, url in self.settings(r"^remote\..*\.url$").items():
            name = key.removeprefix("remote.").removesuffix(".url")
            urls[name] = url
        return urls

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        """The id of the commit or tree that `revision` names, which may be a tree that we wrote."""
        env = self.location | self.store.objects_env
        if re.fullmatch(r"[0-9a-f]{40,64}", revision):
            # An id stands for the object that a push would send, whatever `git replace` shows.
            env["GIT_NO_REPLACE_OBJECTS"] = "1"
        git = Git(self.root, env)
        name = revision
        if ":" in revision:  # All that follows a colon is a path or a search, `^{tree}` included.
            name = _verified(git, revision)
        if not name:
            return None
        return _verified(git, f"{name}^{{{kind}}}") or None

    def ancestors(self, tips: list[str]) -> list[tuple[str, str]]:
        """Recent commits with their trees, nearest first. A tip that does not exist is ignored."""
        options = ("--ignore-missing", f"--max-count={_MOST_ANCESTORS}", "--format=%T")
        # Each is printed as `commit ID TREE`.
        words = self.git.text("rev-list", *options, *tips, "--").split()
        return list(zip(words[1::3], words[2::3], strict=True))

    def refs(self) -> tuple[str, bytes]:
        """What `HEAD` and `packed-refs` would hold in a copy with the same branches and tags."""
        if branch := self.git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)):
            head = f"ref: {branch}"
        else:
            head = self.git.text("rev-parse", "HEAD")
        kinds = ("refs/heads", "refs/tags", "refs/remotes")
        return head, self.git.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds)

    def merge_base(self, commit: str, *others: str) -> str | None:
        """The best common ancestor of `commit` and any of `others`, if this clone has one."""
        return self.git.text("merge-base", commit, *others, ok=_MAY_BE_UNKNOWN) or None

    def settings(self, pattern: str) -> dict[str, str]:
        """The git settings whose names match a regex. One with no value is "true"."""
        settings = {}
        for entry in fields(self.git.run("config", "-z", "--get-regexp", pattern, ok=(0, 1))):
            name, newline, value = entry.partition("\n")
            if not newline:
                value = "true"
            settings[name] = value
        return settings

    def ignored(self, paths: list[str]) -> list[str]:
        """Those of `paths` that git ignores."""
        request = b"".join(os.fsencode(f"./{path}\0") for path in paths)
        output = self.git.run("check-ignore", "-z", "--stdin", stdin=request, ok=_MAY_BE_UNKNOWN)
        return [path.removeprefix("./") for path in fields(output)]

    def tracks(self, folder: Path) -> bool:
        """Whether the index has a file in `folder`."""
        if not folder.is_relative_to(self.root) or folder.is_relative_to(self.common_dir):
            return False
        return bool(self.git.run("ls-files", "-z", "--", f":(literal){folder}"))

    def hooks_folder(self) -> tuple[Path, str]:
        """Where git looks for hooks, and the scope of the `core.hooksPath` that says so, or ""."""
        setting = self.git.run("config", "-z", "--show-scope", "--get", "core.hooksPath", ok=(0, 1))
        scope = os.fsdecode(setting).partition("\0")[0]
        folder = self.root / self.git.text("rev-parse", "--git-path", "hooks")
        return folder.resolve(), scope

    def other_worktrees(self) -> list[Path]:
        """The roots of this repository's other worktrees, the main one included."""
        roots = []
        for link in self.common_dir.glob("worktrees/*/gitdir"):
            dot_git = link.parent / os.fsdecode(link.read_bytes()).removesuffix("\n")
            roots.append(dot_git.parent.resolve())
        if self.common_dir.name == ".git":
            roots.append(self.common_dir.parent.resolve())
        return [root for root in roots if root != self.root]

    def submodule(self, path: str, commit: str) -> tuple["Repository", str]:
        """A submodule's repository, and the tree of `commit` in it. Raises `Refusal`."""
        if (self.root / path / ".git").exists():
            inner = Repository.at(self.root / path)
            if tree := inner.resolve(commit, "tree"):
                return inner, tree
        message = f"the submodule {path} is not checked out, or lacks commit {commit[:12]}"
        hint = "Run `git submodule update --init --recursive`."
        raise Refusal(Diagnostic("submodule-missing", message, hint, path))


def _verified(git: Git, name: str) -> str:
    return git.text("rev-parse", "-q", "--verify", "--end-of-options", name, ok=_MAY_BE_UNKNOWN)
