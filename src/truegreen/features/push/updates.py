"""What a push would do to each ref of the remote."""

from collections.abc import Iterator

from msgspec import Struct

from truegreen.git.history import Commit, History
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal


class Update(Struct, frozen=True, kw_only=True):
    """One ref of the remote that is to point at the commit `tip`."""

    ref: str
    tip: str
    # Where a branch points now. None if it is new, is a tag, or is at a commit that is not here.
    remote_tip: str | None
    # It is a branch that points at a commit which this clone does not have.
    lacks_remote_tip: bool
    # The push would drop `remote_tip` from the branch.
    rewrites: bool
    # Commits that the remote has already, with all their ancestors.
    known: list[str]
    # What it does not have, parents first.
    commits: list[Commit]
    # `remote_tip`, or else the merge base with the remote's branches.
    base: str | None

    @property
    def name(self) -> str:
        """The ref as messages show it."""
        return self.ref.removeprefix("refs/heads/").removeprefix("refs/")


class _HookLine(Struct, frozen=True):
    """What git tells the pre-push hook of one ref. An id of zeros stands for no object."""

    local_id: str
    remote_ref: str
    remote_id: str

    @property
    def moves_branch(self) -> bool:
        exists = bool(self.remote_id.strip("0"))
        return exists and self.remote_ref.startswith("refs/heads/")


def read_updates(repository: Repository, remote: str, hook_input: str) -> Iterator[Update]:
    """The updates that the pre-push hook was told of.

    Removing a ref is no update, nor is pushing notes or a tag that names no commit.
    """
    history = History(repository)
    tracked = history.remote_tips(remote)
    for text in hook_input.split("\n"):
        if not text.strip():
            continue
        line = _parse_line(text)
        if line.remote_ref.startswith("refs/notes/"):
            continue
        if tip := repository.resolve(line.local_id):
            yield _update(repository, history, line, tip, tracked)


def outside_parents(commits: list[Commit]) -> set[str]:
    """The parents of these commits that are not among them."""
    parents: set[str] = set()
    for commit in commits:
        parents.update(commit.parents)
    return parents - {commit.id for commit in commits}


def _parse_line(text: str) -> _HookLine:
    # The local ref comes first, as the user wrote it, and may have spaces.
    words = text.rsplit(" ", 3)
    if len(words) != 4:
        message = f"{text!r} is not a line that git gives to a pre-push hook"
        hint = "Hand the hook's standard input on unchanged."
        raise Refusal(Diagnostic("push-input", message, hint))
    return _HookLine(*words[1:])


def _update(
    repository: Repository, history: History, line: _HookLine, tip: str, tracked: list[str]
) -> Update:
    remote_tip = None
    if line.moves_branch:
        remote_tip = repository.resolve(line.remote_id)
    known = list(tracked)
    if remote_tip:
        known.append(remote_tip)
    commits = history.commits(tip, known)
    return Update(
        ref=line.remote_ref,
        tip=tip,
        remote_tip=remote_tip,
        lacks_remote_tip=line.moves_branch and remote_tip is None,
        rewrites=remote_tip is not None and not history.contains(tip, remote_tip),
        known=known,
        commits=commits,
        base=remote_tip or _fork_point(repository, tip, commits),
    )


def _fork_point(repository: Repository, tip: str, commits: list[Commit]) -> str | None:
    """Where the new commits leave what the remote has. None if they share no history with it."""
    if not commits:
        return tip
    if parents := outside_parents(commits):
        return repository.merge_base(tip, *parents)
    return None
