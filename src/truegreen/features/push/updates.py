"""What a push would do to each ref of the remote."""

from collections.abc import Iterator

from msgspec import Struct

from truegreen.git.history import Commit, History
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal


class Update(Struct, frozen=True):
    """`ref` is the remote's name for what is to point at `tip`."""

    ref: str
    tip: str
    # Where a branch points now. None if it is new, or is a tag, or points at a commit that is not here.
    before: str | None
    tip_unknown: bool
    rewrites: bool
    # What the remote has already.
    known: list[str]
    # What it does not have, parents first.
    commits: list[Commit]
    # `before`, or else the merge base with the remote's branches.
    base: str | None

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/heads/").removeprefix("refs/")


def read_updates(repository: Repository, remote: str, hook_input: str) -> Iterator[Update]:
    """Removing a ref is no update, nor is pushing notes or a tag that names no commit."""
    history = History(repository)
    tracked = history.remote_tips(remote)
    for line in filter(str.strip, hook_input.split("\n")):
        if len(words := line.rsplit(" ", 3)) != 4:
            message = f"{line!r} is not a line that git gives to a pre-push hook"
            raise Refusal(
                Diagnostic("push-input", message, "Hand the hook's standard input on unchanged.")
            )
        _, pushed, ref, old = words
        if ref.startswith("refs/notes/") or not (tip := repository.resolve(pushed)):
            continue
        moves_branch = ref.startswith("refs/heads/") and bool(old.strip("0"))
        before = repository.resolve(old) if moves_branch else None
        known = [*tracked, *([before] if before else [])]
        commits = history.commits(tip, known)
        forks = {parent for commit in commits for parent in commit.parents} - {
            commit.id for commit in commits
        }
        base = before or (
            (repository.merge_base(tip, *forks) if forks else None) if commits else tip
        )
        rewrites = bool(before and not history.contains(tip, before))
        yield Update(ref, tip, before, moves_branch and not before, rewrites, known, commits, base)
