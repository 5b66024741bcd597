"""Carries trees that we compare with from one machine's store to another's."""

from collections.abc import Collection, Mapping

from truegreen.git.git import Git, as_lines
from truegreen.git.store import Store

_LIST_FOLDERS = ("rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--stdin")


def pack_trees(store: Store, tree: str, others: Mapping[str, Collection[str]]) -> bytes:
    """A git pack for a clone that has `tree`, to compare it with each of the trees in `others`.

    It also holds the files at the paths that `others` gives for each. What git no longer has is
    left out.
    """
    differences = store.tree(tree).changes_from(others)
    if not differences:
        return b""
    blobs = set()
    for other, changes in differences.items():
        for path, change in changes.items():
            if change.before and path in others[other]:
                blobs.add(change.before)
    git = store.git()
    folders = git.run(*_LIST_FOLDERS, stdin=as_lines([*differences, f"^{tree}"]))
    return git.run("pack-objects", "--stdout", "-q", stdin=folders + _present(git, blobs))


def unpack_trees(store: Store, pack: bytes) -> None:
    """Add a pack's objects. Git names each by its content, so none can stand in for another."""
    store.git().run("unpack-objects", "-q", stdin=pack)


def _present(git: Git, ids: Collection[str]) -> bytes:
    """The ids that git has, a line each. It answers `ID missing` for the others."""
    answers = git.run("cat-file", "--batch-check=%(objectname)", stdin=as_lines(ids))
    return b"".join(line for line in answers.splitlines(keepends=True) if b" " not in line)
