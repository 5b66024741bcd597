"""Commits and their dates, as a remote will see them."""

import os
from collections.abc import Iterable

from msgspec import Struct

from truegreen.git.git import Git
from truegreen.git.repository import Repository


class Commit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    # Seconds since the epoch, for "author" and "committer".
    dates: dict[str, int]
    subject: str


class History:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        # A push sends the real objects, whatever `git replace` shows in their place.
        self._git = Git(repository.root, {**repository.location, "GIT_NO_REPLACE_OBJECTS": "1"})

    def commits(self, tip: str, known: Iterable[str]) -> list[Commit]:
        """What `tip` has and none of `known` has, parents first."""
        return self._list(["--topo-order", "--reverse"], [tip, *(f"^{commit}" for commit in known)])

    def exactly(self, ids: Iterable[str]) -> list[Commit]:
        return self._list(["--no-walk"], ids)

    def contains(self, tip: str, commit: str) -> bool:
        return not self._git.text("rev-list", "--max-count=1", commit, f"^{tip}", "--")

    def remote_tips(self, remote: str) -> list[str]:
        """Where a remote's branches were when they were last fetched or pushed. `remote` is its name or its URL."""
        names = self._repository.remotes()
        patterns = [f"refs/remotes/{name}/" for name, url in names.items() if remote in (name, url)]
        return (
            self._git.text("for-each-ref", "--format=%(objectname)", *patterns).split()
            if patterns
            else []
        )

    def cut_off(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        file = self._repository.common_dir / "shallow"
        return set(file.read_text().split()) if file.exists() else set()

    def ever_wrote(self, tip: str, known: Iterable[str], path: str, pattern: str) -> bool:
        """Whether one of `commits(tip, known)` adds or removes a line of `path` that matches a regex."""
        options = (
            "--max-count=1",
            "--format=%H",
            "--full-history",
            "--no-show-signature",
            "--no-textconv",
            "--root",
        )
        request = _lines([tip, *(f"^{commit}" for commit in known)])
        return bool(
            self._git.run(
                "log", *options, "--text", f"-G{pattern}", "--stdin", "--", path, stdin=request
            )
        )

    def _list(self, options: list[str], revisions: Iterable[str]) -> list[Commit]:
        if not (request := _lines(revisions)):
            return []
        layout = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%s%x00"
        words = os.fsdecode(
            self._git.run("rev-list", *options, layout, "--stdin", "--", stdin=request)
        ).split("\0")
        return [
            Commit(
                commit,
                tuple(parents.split()),
                {"author": int(author or 0), "committer": int(made or 0)},
                subject,
            )
            for commit, parents, author, made, subject in zip(
                *(words[n::6] for n in range(1, 6)), strict=True
            )
        ]


def _lines(revisions: Iterable[str]) -> bytes:
    return "".join(f"{revision}\n" for revision in revisions).encode()
