"""Commits and their dates, as a remote will see them."""

import os
from collections.abc import Iterable

from msgspec import Struct

from truegreen.git.git import Git, as_lines
from truegreen.git.repository import Repository

# A NUL before each field and after the last. Git puts a line of its own before each commit.
_COMMIT_FORMAT = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%s%x00"
_WORDS_PER_COMMIT = 6


class Commit(Struct, frozen=True):
    """What the push policy needs to know of a commit."""

    id: str
    parents: tuple[str, ...]
    # Seconds since the epoch, for "author" and "committer".
    dates: dict[str, int]
    subject: str


class History:
    """Reads the real commits, which a push sends whatever `git replace` shows in their place."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._git = Git(repository.root, {**repository.location, "GIT_NO_REPLACE_OBJECTS": "1"})

    def commits(self, tip: str, known: Iterable[str]) -> list[Commit]:
        """What `tip` has and none of `known` has, parents first."""
        return self._list(["--topo-order", "--reverse"], _range(tip, known))

    def exactly(self, ids: Iterable[str]) -> list[Commit]:
        """These commits, without their ancestors."""
        return self._list(["--no-walk"], as_lines(ids))

    def contains(self, tip: str, commit: str) -> bool:
        """Whether `commit` is `tip` or one of its ancestors."""
        return not self._git.text("rev-list", "--max-count=1", commit, f"^{tip}", "--")

    def remote_tips(self, remote: str) -> list[str]:
        """Where a remote's branches were at the last fetch or push. `remote` is a name or a URL."""
        patterns = []
        for name, url in self._repository.remotes().items():
            if remote in (name, url):
                patterns.append(f"refs/remotes/{name}/")
        if not patterns:
            return []
        return self._git.text("for-each-ref", "--format=%(objectname)", *patterns).split()

    def cut_off(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        file = self._repository.common_dir / "shallow"
        if not file.exists():
            return set()
        return set(file.read_text().split())

    def ever_wrote(self, tip: str, known: Iterable[str], path: str, pattern: str) -> bool:
        """Whether one of `commits(tip, known)` adds or removes a matching line of `path`."""
        walk = ("--max-count=1", "--full-history", "--root", "--stdin")
        search = ("--no-textconv", "--text", f"-G{pattern}")
        show = ("--format=%H", "--no-show-signature")
        found = self._git.run("log", *walk, *search, *show, "--", path, stdin=_range(tip, known))
        return bool(found)

    def _list(self, options: list[str], revisions: bytes) -> list[Commit]:
        if not revisions:
            return []
        output = self._git.run(
            "rev-list", *options, _COMMIT_FORMAT, "--stdin", "--", stdin=revisions
        )
        words = os.fsdecode(output).split("\0")
        commits = []
        for start in range(1, len(words), _WORDS_PER_COMMIT):
            commit, parents, authored, committed, subject = words[start : start + 5]
            dates = {"author": int(authored or 0), "committer": int(committed or 0)}
            commits.append(Commit(commit, tuple(parents.split()), dates, subject))
        return commits


def _range(tip: str, known: Iterable[str]) -> bytes:
    excluded = [f"^{commit}" for commit in known]
    return as_lines([tip, *excluded])
